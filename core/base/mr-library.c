#include "base/mr-library.h"

#include <dlfcn.h>
#include <unistd.h>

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

gboolean
mr_library_require (const char *soname, const char *use, GError **error)
{
  return dlopen (soname, RTLD_LAZY) != NULL
         || mr_fail (error, MR_ERROR_NOT_FOUND,
                     _ ("%s needs a library that cannot be loaded: %s. Install it."), use,
                     dlerror ());
}

gpointer
mr_library_find (const char *soname, const char *name, gpointer *out_address)
{
  void *library = dlopen (soname, RTLD_LAZY);
  void *address = library != NULL ? dlsym (library, name) : NULL;

  if (address == NULL)
    {
      g_printerr ("millrace: %s\n", dlerror ());
      _exit (EXIT_FAILURE);
    }
  g_atomic_pointer_set (out_address, address);
  return address;
}
