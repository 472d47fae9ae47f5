/* Shared libraries that are loaded when first needed, so that no command pays for them at start. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *name;
  glong offset; /* of its pointer in the table */
} MrLibraryEntry;

/* Fills @table with the functions of @soname, which stays loaded.
 * Returns: (transfer full) (nullable): why that failed. */
char *mr_library_load (const char *soname, const MrLibraryEntry *entries, gsize n_entries,
                       gpointer table);
