#include "run/target/mr-post.h"

#include "base/mr-names.h"
#include "drivers/queue/mr-change-message.h"
#include "plan/target/mr-outbox.h"
#include "run/load/mr-step-run.h"

typedef struct
{
  const MrStep *step;
  MrSession *session;
  MrChangeWriter *writer;
  GStrv key;
  GArray *indexes; /* guint: where that is in a row */
  MrBatch *gone;   /* an old row, until the next shows whether its key has a new one */
  MrBatch *messages;
  /* Ids start with it, as a database that was restored gives the same numbers to other changes. */
  char *token;
  gint64 now, last, limit;
  gboolean tombstones;
} Post;

static void
post_clear (Post *self)
{
  g_clear_pointer (&self->writer, mr_change_writer_free);
  g_strfreev (self->key);
  g_array_unref (self->indexes);
  mr_batch_free (self->gone);
  mr_batch_free (self->messages);
  g_free (self->token);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Post, post_clear)

/* A new outbox counts on from the clock, and so from above any that it replaces. */
static gboolean
read_last (Post *self, GError **error)
{
  g_autofree char *sql = g_strdup_printf ("SELECT max(\"number\") FROM %s", self->step->into->name);
  g_autoptr (MrBatch) row = mr_session_fetch (self->session, sql, NULL, 1, error);

  if (row != NULL)
    self->last = row->values[0].kind != MR_KIND_NULL ? row->values[0].integer : self->now;
  return row != NULL;
}

static gboolean
store (Post *self, GError **error)
{
  const MrTable *table = self->step->into;
  g_autoptr (MrWriter) writer = self->session->driver->write (self->session, table->datastore,
                                                              table->role, table->columns, error);
  gboolean done = writer != NULL && writer->write (writer, self->messages, error)
                  && writer->finish (writer, error);

  mr_batch_clear (self->messages);
  return done;
}

static void
keep (Post *self, MrValue *cell, MrKind kind, const char *text, gsize length)
{
  *cell = (MrValue){ .kind = kind, .text = text, .length = (guint32) length };
  mr_batch_keep (self->messages, cell);
}

static gboolean
blame (Post *self, const MrValue *row, GError **error)
{
  g_autofree char *key =
      g_utf8_make_valid (mr_change_writer_write_key (self->writer, row)->str, -1);

  if (self->indexes->len > 0)
    g_prefix_error (error, _ ("The row %.200s of “%s”: "), key,
                    self->step->target->datastore->object.name);
  else
    g_prefix_error (error, _ ("A row of “%s”: "), self->step->target->datastore->object.name);
  return FALSE;
}

static gboolean
add (Post *self, const char *operation, const MrValue *row, GError **error)
{
  MrValue *cells = mr_batch_add_row (self->messages);
  g_autofree char *id = g_strdup_printf ("%s-%" G_GINT64_FORMAT, self->token, ++self->last);
  const GString *text = mr_change_writer_write_key (self->writer, row);

  cells[MR_OUTBOX_NUMBER] = mr_value_integer (self->last);
  cells[MR_OUTBOX_TIME] = mr_value_integer (self->now);
  cells[MR_OUTBOX_BODY] = mr_value_text (NULL);
  keep (self, &cells[MR_OUTBOX_ID], MR_KIND_TEXT, id, strlen (id));
  keep (self, &cells[MR_OUTBOX_KEY], MR_KIND_BYTES, text->str, text->len);
  if (!self->tombstones || !g_str_equal (operation, "delete"))
    {
      text = mr_change_writer_write (self->writer, operation, self->last, row, error);
      if (text != NULL && (gint64) text->len > self->limit)
        text = mr_fail_null (error, MR_ERROR_MISFIT,
                             _ ("its message has %zu bytes. Shorten its values, or raise "
                                "“message-limit” if the broker takes so many."),
                             text->len);
      if (text == NULL)
        return blame (self, row, error);
      keep (self, &cells[MR_OUTBOX_BODY], MR_KIND_BYTES, text->str, text->len);
    }
  return !mr_batch_is_full (self->messages) || store (self, error);
}

/* Without a key, a row may come or go several times. */
static gboolean
add_copies (Post *self, const MrValue *row, GError **error)
{
  gint64 count = row[self->gone->n_columns - 1].integer;

  if (count < 0 && !self->step->target->module->deletes)
    return TRUE;
  for (gint64 i = 0; i < ABS (count); i++)
    if (!add (self, count > 0 ? "insert" : "delete", row, error))
      return FALSE;
  return TRUE;
}

static gboolean
have_one_key (const Post *self, const MrValue *a, const MrValue *b)
{
  for (guint i = 0; i < self->indexes->len; i++)
    {
      guint index = g_array_index (self->indexes, guint, i);

      if (mr_value_compare (&a[index], &b[index]) != 0)
        return FALSE;
    }
  return self->indexes->len > 0;
}

/* @row is NULL at the end. */
static gboolean
take (Post *self, const MrValue *row, GError **error)
{
  const MrValue *gone = self->gone->n_rows > 0 ? self->gone->values : NULL;
  gboolean came = row != NULL && row[self->gone->n_columns - 1].integer > 0;
  gboolean updated = came && gone != NULL && have_one_key (self, gone, row);

  if (gone != NULL && !updated && !add_copies (self, gone, error))
    return FALSE;
  mr_batch_clear (self->gone);
  if (updated)
    return !self->step->target->module->updates || add (self, "update", row, error);
  if (row != NULL && !came)
    mr_batch_copy_row (self->gone, row);
  return !came || add_copies (self, row, error);
}

gboolean
mr_post_changes (const MrStep *step, MrSession *session, MrReader *reader, gint64 *out_rows,
                 GError **error)
{
  const MrTarget *target = step->target;
  const MrDatastore *table = target->outbox->target;
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  g_auto (Post) self = {
    step,
    session,
    .key = mr_name_list_parse (target->keyed ? target->key : ""),
    .indexes = g_array_new (FALSE, FALSE, sizeof (guint)),
    .gone = mr_batch_new (reader->n_columns),
    .messages = mr_batch_new (MR_OUTBOX_N_COLUMNS),
    .token = g_uuid_string_random (),
    .now = g_get_real_time (),
    .limit = g_ascii_strtoll (mr_object_get (table, "message-limit"), NULL, 10),
    .tombstones = mr_properties_get_boolean (table->object.properties, "tombstones"),
  };
  gint64 before;

  for (guint i = 0; self.key[i] != NULL; i++)
    {
      guint index = (guint) mr_name_find (target->table->columns, mr_column_get_name, self.key[i]);

      g_array_append_val (self.indexes, index);
    }
  self.writer =
      mr_change_writer_new (table, target->table->columns, (const char *const *) self.key, error);
  if (self.writer == NULL || !read_last (&self, error))
    return FALSE;
  before = self.last;
  do
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        if (!take (&self, mr_batch_get_row (batch, i), error))
          return FALSE;
    }
  while (batch->n_rows > 0);
  if (!take (&self, NULL, error))
    return FALSE;
  *out_rows = self.last - before;
  return self.messages->n_rows == 0 || store (&self, error);
}
