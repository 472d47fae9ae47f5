/* The tables or files of a connection, to search and to tick. Signal: changed (). */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_TABLE_PICKER (mr_table_picker_get_type ())
G_DECLARE_FINAL_TYPE (MrTablePicker, mr_table_picker, MR, TABLE_PICKER, GtkBox)

/* Lists @connection in the background, in the document's context. Ticks stay. */
void mr_table_picker_browse (MrTablePicker *self, MrDocument *document, const char *connection);
/* Returns: (transfer full): the ticked MrDatastore, as from mr_reverse_browse(). */
GPtrArray *mr_table_picker_dup_chosen (MrTablePicker *self);
