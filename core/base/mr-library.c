#include "base/mr-library.h"

#include <dlfcn.h>

char *
mr_library_load (const char *soname, const MrLibraryEntry *entries, gsize n_entries, gpointer table)
{
  void *library = dlopen (soname, RTLD_NOW);

  if (library == NULL)
    return g_strdup (dlerror ());
  for (gsize i = 0; i < n_entries; i++)
    {
      void *function = dlsym (library, entries[i].name);

      if (function == NULL)
        return g_strdup (dlerror ());
      G_STRUCT_MEMBER (void *, table, entries[i].offset) = function;
    }
  return NULL;
}
