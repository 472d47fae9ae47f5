/* One line of an MrEntryList. */
#pragma once

#include "common/mr-ui.h"

typedef struct
{
  int id;
  char *title;
  char *note;    /* (nullable): at the end of the line, such as a type */
  char *detail;  /* (nullable): a second line */
  gboolean code; /* the detail, or without one the title, is an expression */
  gboolean tickable, ticked;
  gboolean key;
  gboolean faulty;
} MrEntry;

/* Returns: (transfer full): an empty array that owns its MrEntry. */
GPtrArray *mr_entries_new (void);
/* Returns: (transfer none): the new last entry. */
MrEntry *mr_entries_add (GPtrArray *entries, int id, const char *title, const char *detail);

#define MR_TYPE_ENTRY_ROW (mr_entry_row_get_type ())
G_DECLARE_FINAL_TYPE (MrEntryRow, mr_entry_row, MR, ENTRY_ROW, GtkListBoxRow)

void mr_entry_row_show (MrEntryRow *self, const MrEntry *entry, gboolean open);
