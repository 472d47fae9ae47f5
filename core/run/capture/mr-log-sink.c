#include "run/capture/mr-log-sink.h"

#include "base/mr-row-record.h"
#include "run/load/mr-step-run.h"

static MrBatch *
recall (MrNetSink *self, const MrFeed *feed, const MrValue *row, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, feed->recall->place, error);

  mr_sessions_bind_row (
      self->sessions,
      &(MrBatch){ .n_columns = feed->n_identity, .n_rows = 1, .values = (MrValue *) row });
  return session != NULL
             ? mr_session_fetch (session, feed->recall->sql, feed->recall->fields, 1, error)
             : NULL;
}

MrNetFinding
mr_net_sink_find (MrNetSink *self, guint table, const MrValue *row, GError **error)
{
  MrNetFinding finding = mr_net_find (self->net, table, row, self->held, error);

  if (finding != MR_NET_UNTOUCHED)
    return finding;
  if (mr_log_find_kind (row, ((MrFeed *) self->feeds->pdata[table])->n_identity, MR_LOG_MISFIT)
      >= 0)
    return MR_NET_ABSENT;
  g_clear_pointer (&self->recalled, mr_batch_free);
  if ((self->recalled = recall (self, self->feeds->pdata[table], row, error)) == NULL)
    return MR_NET_FAILED;
  if (self->recalled->n_rows == 0)
    return MR_NET_ABSENT;
  memcpy (self->held, self->recalled->values, self->recalled->n_columns * sizeof *self->held);
  return MR_NET_PRESENT;
}

/* Returns: @new_row, with the values that the log left out taken from the row that it replaces. */
static const MrValue *
complete (MrNetSink *self, guint table, const MrValue *old_row, const MrValue *new_row,
          GError **error)
{
  const MrFeed *feed = self->feeds->pdata[table];
  MrNetFinding finding = MR_NET_ABSENT;

  if (old_row != NULL && feed->n_identity > 0)
    finding = mr_net_sink_find (self, table, old_row, error);
  if (finding == MR_NET_FAILED)
    return NULL;
  if (finding != MR_NET_PRESENT)
    return mr_fail_null (error, MR_ERROR_GAP, _ ("the log of “%s” leaves out a long value"),
                         feed->datastore->object.name);
  for (guint i = 0; i < feed->columns->len; i++)
    self->whole[i] = new_row[i].kind == MR_LOG_UNCHANGED ? self->held[i] : new_row[i];
  return self->whole;
}

static gboolean
take_change (MrLogSink *sink, guint table, const MrValue *old_row, const MrValue *new_row,
             GError **error)
{
  MrNetSink *self = (MrNetSink *) sink;
  const MrFeed *feed = self->feeds->pdata[table];
  gboolean stays = feed->n_identity > 0 && old_row != NULL && new_row != NULL
                   && (old_row == new_row || mr_rows_equal (old_row, new_row, feed->n_identity));

  if (new_row != NULL && mr_log_find_kind (new_row, feed->columns->len, MR_LOG_UNCHANGED) >= 0
      && (new_row = complete (self, table, old_row, new_row, error)) == NULL)
    return FALSE;
  /* The new row goes first, as it may borrow from the record of the old one. */
  return (new_row == NULL
          || (stays ? mr_net_add : mr_net_insert) (self->net, table, new_row, error))
         && (old_row == NULL || stays || mr_net_remove (self->net, table, old_row, error));
}

static gboolean
take_truncation (MrLogSink *sink, guint table, GError **error)
{
  MrNetSink *self = (MrNetSink *) sink;
  const MrFeed *feed = self->feeds->pdata[table];
  g_autoptr (MrReader) rows = mr_sessions_read (self->sessions, feed->held, NULL, error);
  g_autoptr (MrBatch) batch = mr_batch_new (feed->columns->len);

  if (rows == NULL || !mr_net_forget (self->net, table, error))
    return FALSE;
  do
    {
      if (!rows->read (rows, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        if (!mr_net_remove (self->net, table, mr_batch_get_row (batch, i), error))
          return FALSE;
    }
  while (batch->n_rows > 0);
  return TRUE;
}

/* Gives the net's rows, but for those with a value that did not fit. */
typedef struct
{
  MrReader reader;
  MrReader *rows;
  const MrFeed *feed;
  MrNetPart part;
  const GArray *order; /* (nullable) */
  MrBatch *unordered;
} Screen;

static gboolean
fail_misfit (const MrFeed *feed, const MrValue *row, guint index, GError **error)
{
  g_autoptr (GString) place = g_string_new (NULL);

  for (guint i = 0; index >= feed->n_identity && i < feed->n_identity; i++)
    {
      g_autofree char *value = mr_value_describe (&row[i]);

      g_string_append_printf (place, "%s = %s, ", mr_column_get_name (feed->columns->pdata[i]),
                              value);
    }
  return mr_fail (error, MR_ERROR_MISFIT, _ ("“%s”, %scolumn “%s”: %.*s"),
                  feed->datastore->object.name, place->str,
                  mr_column_get_name (feed->columns->pdata[index]), (int) row[index].length,
                  row[index].text);
}

static gboolean
screen_batch (const Screen *self, MrBatch *batch, GError **error)
{
  guint width = batch->n_columns, n_kept = 0;

  for (guint r = 0; r < batch->n_rows; r++)
    {
      const MrValue *row = mr_batch_get_row (batch, r);
      int misfit = mr_log_find_kind (row, width, MR_LOG_MISFIT);

      /* The target cannot have held a row with such a value, so its removal is nothing. */
      if (misfit >= 0 && self->part != MR_NET_SEVERED && row[width - 1].integer > 0)
        return fail_misfit (self->feed, row, (guint) misfit, error);
      if (misfit < 0 && n_kept++ < r)
        memcpy (mr_batch_get_row (batch, n_kept - 1), row, width * sizeof *row);
    }
  batch->n_rows = n_kept;
  return TRUE;
}

static void
put_in_order (const Screen *self, MrBatch *batch)
{
  mr_batch_clear (batch);
  for (guint r = 0; r < self->unordered->n_rows; r++)
    {
      const MrValue *row = mr_batch_get_row (self->unordered, r);
      MrValue *ordered = mr_batch_add_row (batch);

      for (guint i = 0; i < self->order->len; i++)
        ordered[i] = row[g_array_index (self->order, guint, i)];
    }
}

static gboolean
screen_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Screen *self = (Screen *) reader;
  MrBatch *rows = self->order != NULL ? self->unordered : batch;
  gboolean ended;

  do
    {
      if (!self->rows->read (self->rows, rows, error))
        return FALSE;
      ended = rows->n_rows == 0;
      if (!screen_batch (self, rows, error))
        return FALSE;
    }
  while (!ended && rows->n_rows == 0);
  if (self->order != NULL)
    put_in_order (self, batch);
  return TRUE;
}

static void
screen_free (MrReader *reader)
{
  mr_reader_free (((Screen *) reader)->rows);
  mr_batch_free (((Screen *) reader)->unordered);
  g_free (reader);
}

MrReader *
mr_net_sink_read (MrNetSink *self, guint table, MrNetPart part, const GArray *order, GError **error)
{
  MrReader *rows = mr_net_read (self->net, table, part, error);
  Screen *screen;

  if (rows == NULL)
    return NULL;
  screen = g_new (Screen, 1);
  *screen =
      (Screen){ { screen_read, screen_free, order != NULL ? order->len : rows->n_columns, -1 },
                rows,
                self->feeds->pdata[table],
                part,
                order,
                order != NULL ? mr_batch_new (rows->n_columns) : NULL };
  return &screen->reader;
}

MrNetSink *
mr_net_sink_new (MrSessions *sessions, const GPtrArray *feeds)
{
  MrNetSink *self = g_new0 (MrNetSink, 1);
  g_autofree MrNetShape *tables = g_new (MrNetShape, feeds->len);
  guint width = 0;

  for (guint i = 0; i < feeds->len; i++)
    {
      const MrFeed *feed = feeds->pdata[i];

      tables[i] = (MrNetShape){ feed->columns->len, feed->n_identity };
      width = MAX (width, tables[i].width);
    }
  self->sink = (MrLogSink){ take_change, take_truncation };
  self->sessions = sessions;
  self->feeds = feeds;
  self->net =
      mr_net_new (tables, feeds->len, MR_NET_BUDGET, mr_sessions_get_cancellable (sessions));
  self->held = g_new (MrValue, width);
  self->whole = g_new (MrValue, width);
  return self;
}

void
mr_net_sink_free (MrNetSink *self)
{
  mr_net_free (self->net);
  g_clear_pointer (&self->recalled, mr_batch_free);
  g_free (self->held);
  g_free (self->whole);
  g_free (self);
}
