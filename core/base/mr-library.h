/* Shared libraries that are loaded when first needed, so that no command pays for them at start. */
#pragma once

#include "base/mr-error.h"

typedef struct
{
  const char *name;
  glong offset; /* of its pointer in the table */
} MrLibraryEntry;

/* Fills @table with the functions of @soname, which stays loaded.
 * Returns: (transfer full) (nullable): why that failed. */
char *mr_library_load (const char *soname, const MrLibraryEntry *entries, gsize n_entries,
                       gpointer table);

/* Whether @soname can be loaded. The error names @use as what needs it. */
gboolean mr_library_require (const char *soname, const char *use, GError **error);

/* Stores the address of a function in @out_address. A missing one ends the process, as it would
 * at the start if its library were linked. */
gpointer mr_library_find (const char *soname, const char *name, gpointer *out_address);

/* The function @name. The headers that `wrap-library` writes make each of a library's names this.
 */
#define MR_LIBRARY_FUNCTION(soname, name)                                                          \
  (__extension__({                                                                                 \
    static gpointer mr_address;                                                                    \
    (__typeof__ (name) *) (g_atomic_pointer_get (&mr_address)                                      \
                               ?: mr_library_find (soname, #name, &mr_address));                   \
  }))
