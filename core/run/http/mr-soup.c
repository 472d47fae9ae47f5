#include "run/http/mr-soup.h"

#include <dlfcn.h>

#define LIBRARY "libsoup-3.0.so.0"
#define ENTRY(name) { "soup_" #name, G_STRUCT_OFFSET (MrSoup, name) },

static MrSoup soup;

/* Returns: (nullable): why it cannot be used. */
static gpointer
load (gpointer unused)
{
  static const struct
  {
    const char *name;
    glong offset;
  } entries[] = { MR_SOUP_FUNCTIONS (ENTRY) };
  void *library = dlopen (LIBRARY, RTLD_NOW);

  if (library == NULL)
    return g_strdup (dlerror ());
  for (gsize i = 0; i < G_N_ELEMENTS (entries); i++)
    {
      void *function = dlsym (library, entries[i].name);

      if (function == NULL)
        return g_strdup (dlerror ());
      G_STRUCT_MEMBER (void *, &soup, entries[i].offset) = function;
    }
  return NULL;
}

const MrSoup *
mr_soup_get (GError **error)
{
  static GOnce once = G_ONCE_INIT;
  const char *failure = g_once (&once, load, NULL);

  if (failure != NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("HTTP needs libsoup 3.2 or later: %s. Install it."), failure);
  return &soup;
}
