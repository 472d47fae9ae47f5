#include "run/capture/mr-registry.h"

#include "run/capture/mr-capture.h"
#include "run/load/mr-step-run.h"

#define JOURNALS "mr_capture"
#define SUBSCRIBERS "mr_subscriber"
#define FLAGS "mr_flag"

typedef struct
{
  MrJournal journal;
  char *literal; /* its source, in SQL */
  char *purging, *removal, *closing;
} Record;

static void
subscriber_free (gpointer data)
{
  MrSubscriber *self = data;

  g_free (self->id);
  g_free (self->label);
  g_free (self);
}

MrJournal *
mr_journal_new (const char *connection, const char *table)
{
  Record *self = g_new0 (Record, 1);

  self->journal.connection = g_strdup (connection);
  self->journal.table = g_strdup (table);
  self->journal.full_name = g_strdup (table);
  self->journal.subscribers = g_ptr_array_new_with_free_func (subscriber_free);
  return &self->journal;
}

void
mr_journal_free (MrJournal *journal)
{
  Record *self = (Record *) journal;

  g_free (self->journal.connection);
  g_free (self->journal.table);
  g_free (self->journal.full_name);
  g_ptr_array_unref (self->journal.subscribers);
  g_free (self->literal);
  g_free (self->purging);
  g_free (self->removal);
  g_free (self->closing);
  g_free (self);
}

static gint64
get_integer (const MrValue *value)
{
  MrScratch scratch;
  MrValue whole;

  return value->kind != MR_KIND_NULL
                 && mr_value_fit (value, mr_type_of (MR_KIND_INTEGER), &scratch, &whole, NULL)
             ? whole.integer
             : 0;
}

static char *
dup_text (const MrValue *value)
{
  return value->kind != MR_KIND_NULL ? mr_value_to_string (value) : g_strdup ("");
}

static char *
quote (const MrSession *session, const char *text)
{
  return mr_dialect_quote_text (session->driver->syntax->get_dialect (), text);
}

static char *
name_table (const MrSession *session, const char *name)
{
  return session->driver->syntax->table_name (name, MR_TABLE_STATE);
}

/* *@out_rows stays NULL where a table is missing, which is no error. */
G_GNUC_PRINTF (4, 5)
static gboolean
fetch (MrSession *session, MrBatch **out_rows, GError **error, const char *format, ...)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  *out_rows = mr_session_fetch (session, sql, NULL, 0, &failure);
  if (*out_rows != NULL || g_error_matches (failure, MR_ERROR, MR_ERROR_NOT_FOUND))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
read_subscribers (MrSession *session, Record *record, GError **error)
{
  g_autofree char *table = name_table (session, SUBSCRIBERS);
  g_autoptr (MrBatch) rows = NULL;

  if (!fetch (session, &rows, error,
              "SELECT id, label, seen FROM %s WHERE source = %s ORDER BY label, id", table,
              record->literal))
    return FALSE;
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      MrSubscriber *subscriber = g_new0 (MrSubscriber, 1);

      g_ptr_array_add (record->journal.subscribers, subscriber);
      subscriber->id = dup_text (&row[0]);
      subscriber->label = dup_text (&row[1]);
      subscriber->dropped = TRUE;
      subscriber->seen =
          CLAMP (get_integer (&row[2]), 0, G_MAXINT64 / G_USEC_PER_SEC) * G_USEC_PER_SEC;
    }
  return TRUE;
}

static void
note_survey (MrJournal *journal, const MrValue *row, guint n_columns)
{
  g_autofree char *id = mr_value_to_string (&row[0]);

  if (id == NULL)
    journal->entries = get_integer (&row[1]);
  if (id == NULL && n_columns > 3 && row[3].kind != MR_KIND_NULL)
    {
      g_free (journal->table);
      journal->table = dup_text (&row[3]);
    }
  for (guint i = 0; row[1].kind != MR_KIND_NULL && i < journal->subscribers->len; i++)
    {
      MrSubscriber *subscriber = journal->subscribers->pdata[i];

      if (g_strcmp0 (subscriber->id, id) != 0)
        continue;
      subscriber->dropped = FALSE;
      subscriber->backlog = get_integer (&row[1]);
      subscriber->lag = MAX (get_integer (&row[2]), 0);
    }
}

static gboolean
read_record (MrSession *session, const MrValue *row, Record *record, GError **error)
{
  g_autofree char *survey = dup_text (&row[2]);
  g_autoptr (MrBatch) found = NULL;

  record->journal.bound = get_integer (&row[1]);
  record->literal = quote (session, record->journal.full_name);
  record->purging = dup_text (&row[3]);
  record->removal = dup_text (&row[4]);
  record->closing = dup_text (&row[5]);
  if (!read_subscribers (session, record, error) || !fetch (session, &found, error, "%s", survey))
    return FALSE;
  for (guint i = 0; found != NULL && found->n_columns >= 3 && i < found->n_rows; i++)
    note_survey (&record->journal, mr_batch_get_row (found, i), found->n_columns);
  return TRUE;
}

/* @literal (nullable) picks one. */
static GPtrArray *
read_records (MrSession *session, const char *literal, GError **error)
{
  g_autoptr (GPtrArray) records = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_journal_free);
  g_autofree char *table = name_table (session, JOURNALS);
  g_autoptr (MrBatch) rows = NULL;

  if (!fetch (session, &rows, error,
              "SELECT source, bound, survey, purging, removal, closing FROM %s WHERE source = %s"
              " ORDER BY source",
              table, literal != NULL ? literal : "source"))
    return NULL;
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      g_autofree char *source = dup_text (mr_batch_get_row (rows, i));

      g_ptr_array_add (records, mr_journal_new (session->location->connection, source));
      if (!read_record (session, mr_batch_get_row (rows, i), records->pdata[i], error))
        return NULL;
    }
  return g_steal_pointer (&records);
}

GPtrArray *
mr_registry_read (const MrLocation *source, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) no_tables = g_ptr_array_new ();
  g_autoptr (MrSession) session = NULL;

  if (source->driver->describe_source == NULL || source->driver->is_plain)
    return g_steal_pointer (&no_tables);
  session = source->driver->open (source, MR_ACCESS_READ, cancellable, error);
  if (session == NULL || !source->driver->snapshot (session, no_tables, error))
    return NULL;
  return read_records (session, NULL, error);
}

typedef struct
{
  MrSubscriptionTest test;
  gconstpointer data;
  const char *literal; /* (nullable): the only journal to look at */
} Ending;

static gboolean
is_concerned (const MrJournal *journal, const Ending *ending)
{
  for (guint i = 0; i < journal->subscribers->len; i++)
    if (ending->test (journal, journal->subscribers->pdata[i], ending->data))
      return TRUE;
  return ending->test (journal, NULL, ending->data);
}

static gboolean
remove_journal (MrSession *session, const Record *record, GError **error)
{
  g_autofree char *journals = name_table (session, JOURNALS);
  g_autofree char *subscribers = name_table (session, SUBSCRIBERS);
  g_autoptr (MrBatch) left = NULL;

  return mr_session_run (session, error, "%s", record->removal)
         && mr_session_run (session, error, "DELETE FROM %s WHERE source = %s", journals,
                            record->literal)
         && (record->journal.subscribers->len == 0
             || mr_session_run (session, error, "DELETE FROM %s WHERE source = %s", subscribers,
                                record->literal))
         && fetch (session, &left, error, "SELECT 1 FROM %s LIMIT 1", journals)
         && (left == NULL || left->n_rows > 0
             || mr_session_run (session, error, "%s", record->closing));
}

/* Subscribers that were dropped keep no journal alive: they start afresh in any case. */
static gboolean
unsubscribe (MrSession *session, const Record *record, const Ending *ending, GError **error)
{
  const GPtrArray *subscribers = record->journal.subscribers;
  g_autofree char *table = name_table (session, SUBSCRIBERS);
  gboolean needed = FALSE;

  for (guint i = 0; i < subscribers->len; i++)
    {
      const MrSubscriber *subscriber = subscribers->pdata[i];
      g_autofree char *id = quote (session, subscriber->id);

      if (!ending->test (&record->journal, subscriber, ending->data))
        needed |= !subscriber->dropped;
      else if (!mr_session_run (session, error, "DELETE FROM %s WHERE source = %s AND id = %s",
                                table, record->literal, id))
        return FALSE;
    }
  return needed ? mr_session_run (session, error, "%s", record->purging)
                : remove_journal (session, record, error);
}

/* Others may have subscribed before the transaction began. */
static gboolean
end_subscriptions (MrSession *session, gconstpointer data, GError **error)
{
  const Ending *ending = data;
  g_autoptr (GPtrArray) records = read_records (session, ending->literal, error);

  for (guint i = 0; records != NULL && i < records->len; i++)
    if (is_concerned (records->pdata[i], ending)
        && !unsubscribe (session, records->pdata[i], ending, error))
      return FALSE;
  return records != NULL;
}

int
mr_registry_unsubscribe (const MrLocation *source, MrSubscriptionTest test, gconstpointer data,
                         GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) seen = mr_registry_read (source, cancellable, error);
  g_autoptr (MrSession) session = NULL;
  Ending ending = { test, data };

  if (seen == NULL)
    return -1;
  for (guint i = seen->len; i-- > 0;)
    if (!is_concerned (seen->pdata[i], &ending))
      g_ptr_array_remove_index (seen, i);
  if (seen->len == 0)
    return 0;
  session = source->driver->open (source, MR_ACCESS_WRITE, cancellable, error);
  if (session == NULL)
    return -1;
  /* A server locks each table by itself, and one that is held must not wait for the next. */
  for (guint i = 0; i < (source->driver->is_path ? 1 : seen->len); i++)
    {
      ending.literal = source->driver->is_path ? NULL : ((Record *) seen->pdata[i])->literal;
      if (!mr_capture_transact (session, end_subscriptions, &ending, error))
        return -1;
    }
  return (int) seen->len;
}

/* Returns: (transfer full) (nullable): as literals, the flags that @ending picks. */
static GPtrArray *
pick_flags (MrSession *session, const Ending *ending, gboolean *out_all, GError **error)
{
  g_autoptr (MrBatch) rows = NULL;
  GPtrArray *picked;

  if (!fetch (session, &rows, error, "SELECT flag, subscriber, label FROM " FLAGS))
    return NULL;
  picked = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      g_autofree char *flag = dup_text (&row[0]);
      g_autofree char *id = dup_text (&row[1]);
      g_autofree char *label = dup_text (&row[2]);
      const char *dot = strrchr (flag, '.');
      g_autofree char *table = g_strndup (flag, dot != NULL ? (gsize) (dot - flag) : 0);
      MrJournal *journal = mr_journal_new (session->location->connection, table);

      if (ending->test (journal, &(MrSubscriber){ .id = id, .label = label }, ending->data))
        g_ptr_array_add (picked, quote (session, flag));
      mr_journal_free (journal);
    }
  *out_all = rows != NULL && picked->len == rows->n_rows;
  return picked;
}

static gboolean
release_flags (MrSession *session, gconstpointer ending, GError **error)
{
  gboolean all;
  g_autoptr (GPtrArray) picked = pick_flags (session, ending, &all, error);

  for (guint i = 0; picked != NULL && i < picked->len; i++)
    if (!mr_session_run (session, error, "DELETE FROM " FLAGS " WHERE flag = %s",
                         (const char *) picked->pdata[i]))
      return FALSE;
  return picked != NULL && (!all || mr_session_run (session, error, "DROP TABLE " FLAGS));
}

int
mr_registry_release_flags (const MrLocation *source, MrSubscriptionTest test, gconstpointer data,
                           GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSession) session = NULL;
  g_autoptr (GPtrArray) seen = NULL;
  Ending ending = { test, data };
  gboolean all;

  /* A server has checksums in place of the record. */
  if (source->driver->describe_source == NULL || source->driver->is_plain
      || !source->driver->is_path)
    return 0;
  if ((session = source->driver->open (source, MR_ACCESS_READ, cancellable, error)) == NULL
      || (seen = pick_flags (session, &ending, &all, error)) == NULL)
    return -1;
  if (seen->len == 0)
    return 0;
  g_clear_pointer (&session, mr_session_close);
  session = source->driver->open (source, MR_ACCESS_WRITE, cancellable, error);
  return session != NULL && mr_capture_transact (session, release_flags, &ending, error)
             ? (int) seen->len
             : -1;
}

static gboolean
set_bound (MrSession *session, gconstpointer bound, GError **error)
{
  g_autofree char *table = name_table (session, JOURNALS);
  g_autoptr (GPtrArray) records = NULL;

  if (!mr_session_run (session, error, "UPDATE %s SET bound = %" G_GINT64_FORMAT, table,
                       *(const gint64 *) bound)
      || (records = read_records (session, NULL, error)) == NULL)
    return FALSE;
  /* That is when a journal takes note of its bound. */
  for (guint i = 0; i < records->len; i++)
    if (!mr_session_run (session, error, "%s", ((Record *) records->pdata[i])->purging))
      return FALSE;
  return TRUE;
}

gboolean
mr_registry_set_bound (const MrLocation *source, gint64 bound, GCancellable *cancellable,
                       GError **error)
{
  g_autoptr (GPtrArray) records = mr_registry_read (source, cancellable, error);
  g_autoptr (MrSession) session = NULL;

  if (records == NULL)
    return FALSE;
  if (records->len == 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no journal. Start capture there first."),
                    source->connection);
  session = source->driver->open (source, MR_ACCESS_WRITE, cancellable, error);
  return session != NULL && mr_capture_transact (session, set_bound, &bound, error);
}
