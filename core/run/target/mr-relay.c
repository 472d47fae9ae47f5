#include "run/target/mr-relay.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/delta/mr-events-design.h"
#include "plan/target/mr-outbox.h"
#include "run/capture/mr-capture.h"
#include "run/load/mr-step-run.h"

/* At most so many messages await their confirms, and so are sent again after a crash. */
#define WINDOW 2000

typedef struct
{
  gint64 count;
  gint64 oldest;    /* when the first of them was made */
  gint64 confirmed; /* when the last that has gone was made, or 0 */
} Backlog;

typedef struct
{
  const MrOutbox *outbox;
  MrSession *keeper; /* (nullable): it holds the lock that keeps other relays away */
  MrSession *broker; /* (nullable) */
  gboolean drained;  /* the outbox was empty at the last look */
  gboolean waits;    /* this cycle found messages there, and has not tried them yet */
} Lane;

struct _MrRelay
{
  MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  gboolean stays_open;
  GPtrArray *outboxes;
  Lane *lanes;
};

static MrSession *
open_session (const MrProject *project, const char *connection, const MrRunOptions *options,
              MrAccess access, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrLocation) location = mr_location_new (project, connection, options->context, error);

  return location != NULL ? location->driver->open (location, access, cancellable, error) : NULL;
}

static char *
name_table (const MrOutbox *outbox, const MrSession *keeper)
{
  return keeper->driver->syntax->table_name (mr_datastore_get_resource (outbox->messages),
                                             MR_TABLE_STATE);
}

static MrBatch *
fetch_head (const MrOutbox *outbox, MrSession *keeper, GError **error)
{
  g_autofree char *table = name_table (outbox, keeper);
  g_autofree char *sql = g_strdup_printf (
      "SELECT (SELECT max(\"number\") FROM %s) - \"number\" + 1, \"made\", \"id\"\n"
      "FROM %s ORDER BY \"number\" LIMIT 2",
      table, table);

  return mr_session_fetch (keeper, sql, NULL, 0, error);
}

/* An outbox is missing until its first load. What cannot be planned is left for the plan to say. */
static gboolean
measure (const MrProject *project, const MrOutbox *outbox, const MrRunOptions *options,
         GCancellable *cancellable, Backlog *out, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrSession) keeper =
      open_session (project, outbox->keeper, options, MR_ACCESS_READ, cancellable, &failure);
  g_autoptr (MrBatch) head = keeper != NULL && mr_driver_is_engine (keeper->driver)
                                 ? fetch_head (outbox, keeper, &failure)
                                 : NULL;

  *out = (Backlog){ 0 };
  for (guint i = 0; head != NULL && i < head->n_rows && out->count == 0; i++)
    {
      const MrValue *row = mr_batch_get_row (head, i);

      if (row[2].kind == MR_KIND_NULL)
        out->confirmed = row[1].integer;
      else
        *out = (Backlog){ row[0].integer, row[1].integer, out->confirmed };
    }
  if (failure == NULL || failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_prefixed_error (error, g_steal_pointer (&failure), _ ("The outbox of “%s”: "),
                              outbox->target->object.name);
  return FALSE;
}

static gint64
get_limit (const MrOutbox *outbox)
{
  return g_ascii_strtoll (mr_object_get (outbox->target, "outbox-limit"), NULL, 10);
}

MrRelay *
mr_relay_new (const MrProject *project, const GPtrArray *mappings, const MrRunOptions *options,
              gboolean stays_open, GCancellable *cancellable)
{
  MrRelay *self = g_new (MrRelay, 1);

  *self = (MrRelay){ mr_project_ref (project), options, cancellable, stays_open,
                     mr_outboxes_list (project, options->context, mappings) };
  if (options->dry_run)
    g_ptr_array_set_size (self->outboxes, 0);
  self->lanes = g_new0 (Lane, self->outboxes->len);
  for (guint i = 0; i < self->outboxes->len; i++)
    self->lanes[i].outbox = self->outboxes->pdata[i];
  return self;
}

static void
close_lane (Lane *lane)
{
  g_clear_pointer (&lane->broker, mr_session_close);
  g_clear_pointer (&lane->keeper, mr_session_close);
}

void
mr_relay_close (MrRelay *self)
{
  for (guint i = 0; i < self->outboxes->len; i++)
    close_lane (&self->lanes[i]);
}

void
mr_relay_free (MrRelay *self)
{
  mr_relay_close (self);
  g_free (self->lanes);
  g_ptr_array_unref (self->outboxes);
  mr_project_unref (self->project);
  g_free (self);
}

/* A removal that a crash undoes only has its messages sent again. */
static gboolean
open_keeper (const MrRelay *self, Lane *lane, GError **error)
{
  MrSession *keeper;

  if (lane->keeper != NULL)
    return TRUE;
  keeper = lane->keeper = open_session (self->project, lane->outbox->keeper, self->options,
                                        MR_ACCESS_WRITE, self->cancellable, error);
  return keeper != NULL
         && keeper->driver->lock (keeper, mr_datastore_get_resource (lane->outbox->messages), error)
         && (keeper->driver->commit_lazily == NULL
             || keeper->driver->commit_lazily (keeper, error));
}

/* Reads one batch, which bounds the memory whatever the size of the messages. */
static gboolean
read_window (const Lane *lane, MrBatch *rows, GError **error)
{
  const GPtrArray *columns = lane->outbox->messages->columns;
  g_autofree char *table = name_table (lane->outbox, lane->keeper);
  g_autofree char *sql = g_strdup_printf (
      "SELECT * FROM %s WHERE \"id\" IS NOT NULL ORDER BY \"number\" LIMIT %d", table, WINDOW);
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrReader) reader = NULL;

  for (guint i = 0; i < columns->len; i++)
    mr_fields_add (fields, mr_column_get_name (columns->pdata[i]),
                   ((MrColumn *) columns->pdata[i])->type);
  reader = lane->keeper->driver->query (lane->keeper, sql, fields, error);
  return reader != NULL && reader->read (reader, rows, error);
}

static gboolean
remove_up_to (const Lane *lane, gint64 number, GError **error)
{
  MrSession *keeper = lane->keeper;
  g_autofree char *table = name_table (lane->outbox, keeper);

  return keeper->driver->begin (keeper, error)
         && mr_session_run (keeper, error,
                            "DELETE FROM %s WHERE \"number\" < %lld;\n"
                            "UPDATE %s SET \"id\" = NULL, \"row_key\" = NULL, \"body\" = NULL\n"
                            "WHERE \"number\" = %lld",
                            table, (long long) number, table, (long long) number)
         && keeper->driver->commit (keeper, error);
}

static gboolean
send_window (const MrRelay *self, Lane *lane, const MrBatch *rows, GError **error)
{
  const MrDatastore *target = lane->outbox->target;
  g_autofree char *connection = mr_datastore_dup_connection (target);
  g_autofree MrMessage *messages = g_new (MrMessage, rows->n_rows);
  guint confirmed;
  gboolean sent;

  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *id = &mr_batch_get_row (rows, i)[MR_OUTBOX_ID];
      const MrValue *key = &mr_batch_get_row (rows, i)[MR_OUTBOX_KEY];
      const MrValue *body = &mr_batch_get_row (rows, i)[MR_OUTBOX_BODY];
      gboolean has_body = body->kind != MR_KIND_NULL;

      messages[i] = (MrMessage){
        id->text,    key->length > 0 ? key->text : "", has_body ? body->text : NULL, id->length,
        key->length, has_body ? body->length : 0
      };
    }
  if (lane->broker == NULL
      && (lane->broker = open_session (self->project, connection, self->options, MR_ACCESS_WRITE,
                                       self->cancellable, error))
             == NULL)
    return FALSE;
  sent = lane->broker->driver->events->publish (lane->broker, target, messages, rows->n_rows,
                                                &confirmed, error);
  return (confirmed == 0
          || remove_up_to (lane, mr_batch_get_row (rows, confirmed - 1)[MR_OUTBOX_NUMBER].integer,
                           sent ? error : NULL))
         && sent;
}

static gboolean
drain_once (const MrRelay *self, Lane *lane, GError **error)
{
  g_autoptr (MrBatch) rows = mr_batch_new (MR_OUTBOX_N_COLUMNS);
  gboolean well = open_keeper (self, lane, error);

  while (well && (well = read_window (lane, rows, error)) && rows->n_rows > 0)
    well = send_window (self, lane, rows, error);
  if (!well || !self->stays_open)
    close_lane (lane);
  return lane->drained = well;
}

/* A connection that lay idle may have been lost long ago, and says nothing of the broker now. */
static gboolean
drain (const MrRelay *self, Lane *lane, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if ((lane->keeper != NULL && drain_once (self, lane, NULL)) || drain_once (self, lane, &failure))
    return TRUE;
  if (mr_check_cancelled (self->cancellable, error))
    g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
mr_relay_make_room (MrRelay *self, GError **error)
{
  for (guint i = 0; i < self->outboxes->len; i++)
    {
      Lane *lane = &self->lanes[i];
      const MrOutbox *outbox = lane->outbox;
      Backlog backlog;

      if (lane->drained)
        continue;
      if (!measure (self->project, outbox, self->options, self->cancellable, &backlog, error))
        return FALSE;
      lane->drained = backlog.count == 0;
      lane->waits = !lane->drained && backlog.count < get_limit (outbox);
      if (!lane->drained && !lane->waits && !drain (self, lane, error))
        {
          g_prefix_error (error,
                          _ ("Mapping “%s”: the outbox of “%s” has reached its “outbox-limit”, so "
                             "further changes wait in their sources. "),
                          outbox->mapping, outbox->target->object.name);
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
mr_relay_publish (MrRelay *self, gboolean committed, GError **error)
{
  gboolean well = TRUE;

  for (guint i = 0; i < self->outboxes->len; i++)
    {
      Lane *lane = &self->lanes[i];
      /* The first failure is told, and one broker does not hold up the others. */
      gboolean first = well;

      if (committed || lane->waits)
        well &= drain (self, lane, first ? error : NULL);
      if (first && !well)
        g_prefix_error (error, _ ("Mapping “%s”: messages for “%s” wait in the outbox. "),
                        lane->outbox->mapping, lane->outbox->target->object.name);
      lane->waits = FALSE;
    }
  return well;
}

gboolean
mr_relay_list (const MrProject *project, const char *connection, const MrRunOptions *options,
               GPtrArray *journals, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) outboxes =
      mr_outboxes_list (project, options->context, mr_project_list (project, MR_OBJECT_MAPPING));

  for (guint i = 0; i < outboxes->len; i++)
    {
      const MrOutbox *outbox = outboxes->pdata[i];
      g_autofree char *broker = mr_datastore_dup_connection (outbox->target);
      MrSubscriber *subscriber;
      MrJournal *journal;
      Backlog backlog;

      if (!mr_name_equal (broker, connection))
        continue;
      if (!measure (project, outbox, options, cancellable, &backlog, error))
        return FALSE;
      journal = mr_journal_new (broker, mr_datastore_get_resource (outbox->target));
      journal->is_outbox = TRUE;
      journal->entries = backlog.count;
      journal->bound = get_limit (outbox);
      subscriber = g_new (MrSubscriber, 1);
      *subscriber = (MrSubscriber){
        g_strdup (mr_datastore_get_resource (outbox->messages)),
        g_strconcat (outbox->mapping, MR_LABEL_ARROW, broker, NULL),
        .backlog = backlog.count,
        .lag = backlog.count > 0 ? g_get_real_time () - backlog.oldest : 0,
        .seen = backlog.confirmed,
      };
      g_ptr_array_add (journal->subscribers, subscriber);
      g_ptr_array_add (journals, journal);
    }
  return TRUE;
}

gboolean
mr_relay_check_empty (const MrProject *project, const GPtrArray *mappings,
                      const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) outboxes = mr_outboxes_list (project, options->context, mappings);

  for (guint i = 0; i < outboxes->len; i++)
    {
      const MrOutbox *outbox = outboxes->pdata[i];
      Backlog backlog;

      if (!measure (project, outbox, options, cancellable, &backlog, error))
        return FALSE;
      if (backlog.count > 0)
        return mr_fail (error, MR_ERROR_UNLOADED,
                        _ ("“%s” has not confirmed all its messages: %lld in the outbox. Run the "
                           "mapping “%s” to publish them."),
                        outbox->target->object.name, (long long) backlog.count, outbox->mapping);
    }
  return TRUE;
}

static gboolean
is_same_outbox (gconstpointer a, gconstpointer b)
{
  const MrOutbox *first = a, *second = b;

  return g_str_equal (first->rows, second->rows) && g_str_equal (first->keeper, second->keeper);
}

static void
tell_stranded (const MrProject *project, const MrOutbox *outbox, const MrRunOptions *options,
               GCancellable *cancellable)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *message = NULL;
  Backlog backlog;

  if (!measure (project, outbox, options, cancellable, &backlog, &failure))
    message = g_strdup_printf (_ ("Messages may be left unpublished. %s"), failure->message);
  else if (backlog.count > 0)
    message = g_strdup_printf (
        _ ("Messages for “%s” are left unpublished in the context “%s”: %lld in the outbox “%s” of "
           "“%s”. To publish them, run a mapping whose target has that “journal” and that "
           "“outbox”."),
        outbox->target->object.name, options->context, (long long) backlog.count,
        mr_events_get_journal (outbox->target), outbox->keeper);
  if (message != NULL)
    options->callbacks.notice (message, options->callbacks.data);
}

void
mr_relay_tell_stranded (const MrProject *before, const MrProject *after,
                        const MrRunCallbacks *callbacks, GCancellable *cancellable)
{
  g_autofree const char **contexts = mr_project_list_contexts (before);

  for (guint c = 0; contexts[c] != NULL; c++)
    {
      MrRunOptions options = { .context = contexts[c], .callbacks = *callbacks };
      g_autoptr (GPtrArray) old =
          mr_outboxes_list (before, contexts[c], mr_project_list (before, MR_OBJECT_MAPPING));
      g_autoptr (GPtrArray) kept =
          old->len == 0
              ? NULL
              : mr_outboxes_list (after, contexts[c], mr_project_list (after, MR_OBJECT_MAPPING));

      for (guint i = 0; i < old->len; i++)
        if (!g_ptr_array_find_with_equal_func (kept, old->pdata[i], is_same_outbox, NULL))
          tell_stranded (before, old->pdata[i], &options, cancellable);
    }
}
