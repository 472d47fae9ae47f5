/* The rows that a range of events makes in one datastore. They are kept in a scratch file once they
 * are many, so that each event is parsed once however many datastores are read. */
#pragma once

#include "base/mr-batch.h"
#include "model/mr-datastore.h"

typedef struct _MrEventRows MrEventRows;

/* What the columns of mr_column_is_of_event() show. */
typedef struct
{
  gint64 number;
  MrValue id, time;
  gboolean doubtful; /* it may be an earlier one again; no column shows this */
} MrEventLabel;

/* Rows will have the columns of @table, which must outlive the result. */
MrEventRows *mr_event_rows_new (const MrDatastore *table, gsize budget);
void mr_event_rows_free (MrEventRows *self);
gboolean mr_event_rows_add (MrEventRows *self, const MrEventLabel *label, const MrBatch *rows,
                            GError **error);
/* Takes back all rows of the event @number. */
void mr_event_rows_withdraw (MrEventRows *self, gint64 number);
/* Streams @columns (MrColumn), and with @counted then a 1. @self must stay as it is meanwhile. */
MrReader *mr_event_rows_read (MrEventRows *self, const GPtrArray *columns, gboolean counted);
