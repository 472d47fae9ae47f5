#include "drivers/mr-soup.h"

#include "base/mr-library.h"

#define LIBRARY "libsoup-3.0.so.0"
#define ENTRY(name) { "soup_" #name, G_STRUCT_OFFSET (MrSoup, name) },

static MrSoup soup;

/* Returns: (nullable): why it cannot be used. */
static gpointer
load (gpointer unused)
{
  static const MrLibraryEntry entries[] = { MR_SOUP_FUNCTIONS (ENTRY) };

  return mr_library_load (LIBRARY, entries, G_N_ELEMENTS (entries), &soup);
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
