/* A list that stays quick at any length: it shows one page of entries, and a search. One entry can
 * be open, with a widget below it. Rows are reused, so new entries never take the focus away. */
#pragma once

#include "editors/component/mr-entry-row.h"

#define MR_TYPE_ENTRY_LIST (mr_entry_list_get_type ())
G_DECLARE_FINAL_TYPE (MrEntryList, mr_entry_list, MR, ENTRY_LIST, GtkBox)

/* Both signals pass an MrEntry: "activated", and "prepare" before it is shown, to fill in what
 * would cost too much for every entry. */
GtkWidget *mr_entry_list_new (const char *label, const char *empty_text);
/* Makes it scroll by itself and always show its search, as in a popover. */
void mr_entry_list_set_floating (MrEntryList *self);
/* Takes @entries. */
void mr_entry_list_set_entries (MrEntryList *self, GPtrArray *entries);

/* Turns to the entry @id and shows @detail below it. A NULL @detail closes the open one. */
void mr_entry_list_open (MrEntryList *self, int id, GtkWidget *detail);
/* Focuses the entry @id if it is shown, or else the search or the last entry. */
gboolean mr_entry_list_focus (MrEntryList *self, int id);
