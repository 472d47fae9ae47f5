#include "fuzz-sink.h"

#include "fuzz.h"

static void
touch_row (const MrValue *row, guint n_values)
{
  for (guint i = 0; row != NULL && i < n_values; i++)
    {
      MrValue value = row[i];

      if (value.kind == MR_LOG_MISFIT)
        value.kind = MR_KIND_TEXT;
      if (value.kind != MR_LOG_UNCHANGED)
        fuzz_touch (&value);
    }
}

static gboolean
take_change (MrLogSink *sink, guint table, const MrValue *old_row, const MrValue *new_row,
             GError **error)
{
  FuzzSink *self = (FuzzSink *) sink;
  guint width = self->table->columns->len;

  touch_row (old_row, self->table->n_identity > 0 ? self->table->n_identity : width);
  touch_row (new_row, width);
  self->n_changes++;
  return TRUE;
}

static gboolean
take_truncation (MrLogSink *sink, guint table, GError **error)
{
  ((FuzzSink *) sink)->n_changes++;
  return TRUE;
}

FuzzSink
fuzz_sink_for (const MrLogTable *table)
{
  return (FuzzSink){ { take_change, take_truncation }, table };
}

void
fuzz_add_column (MrDatastore *table, const char *name, const char *type)
{
  MrType parsed;

  g_assert_true (mr_type_parse (type, &parsed, NULL));
  mr_datastore_add_column (table, name, parsed);
}
