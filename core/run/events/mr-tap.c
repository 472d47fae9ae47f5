#include "run/events/mr-tap.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "plan/delta/mr-events-design.h"
#include "run/events/mr-portion.h"

#define PORTION 2000
#define BULK_PORTION 250
/* A broker takes a moment to notice that a consumer has died, and a preview to end. */
#define CLAIM_PATIENCE (1500 * G_TIME_SPAN_MILLISECOND)
#define CLAIM_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
/* For so long after its acknowledgement an event outlasts any retention, to be known again. */
#define SETTLE_TIME (5 * G_TIME_SPAN_SECOND)

struct _MrTap
{
  MrProject *project;
  const MrDatastore *head;
  char *keeper;
  const MrRunOptions *options;
  GCancellable *cancellable;
  const MrDriver *driver;

  /* Each is NULL until it is needed, and again after a failure. */
  MrSession *source, *target;
  MrStaging *staging;
  MrConsumer *consumer;
  MrPortion *portion;

  gboolean defers; /* another runner has the queue */
  gboolean more;
  gboolean recovers; /* what a consumer that died had stored may still come again */
  gint64 last;
  gint64 checkpoint, checked; /* an entry that was acknowledged, and when */
};

MrTap *
mr_tap_new (const MrProject *project, const MrDatastore *head, const char *keeper,
            const MrRunOptions *options, GCancellable *cancellable)
{
  MrTap *self = g_new (MrTap, 1);

  *self = (MrTap){ mr_project_ref (project),
                   head,
                   g_strdup (keeper),
                   options,
                   cancellable,
                   mr_events_find_driver (project, options->context, head) };
  return self;
}

static void
close_all (MrTap *self)
{
  g_clear_pointer (&self->portion, mr_portion_free);
  g_clear_pointer (&self->staging, mr_staging_free);
  g_clear_pointer (&self->target, mr_session_close);
  g_clear_pointer (&self->consumer, mr_consumer_free);
  g_clear_pointer (&self->source, mr_session_close);
  self->more = FALSE;
}

void
mr_tap_free (MrTap *self)
{
  close_all (self);
  mr_project_unref (self->project);
  g_free (self->keeper);
  g_free (self);
}

const MrDatastore *
mr_tap_get_head (const MrTap *self)
{
  return self->head;
}

const char *
mr_tap_get_keeper (const MrTap *self)
{
  return self->keeper;
}

gboolean
mr_tap_has_more (const MrTap *self)
{
  return self->more;
}

gint64
mr_tap_get_last (const MrTap *self)
{
  return self->last;
}

int
mr_tap_get_descriptor (const MrTap *self)
{
  return self->consumer != NULL ? self->consumer->descriptor : -1;
}

static void
notice (const char *message, gpointer data)
{
  const MrRunCallbacks *callbacks = &((MrTap *) data)->options->callbacks;

  if (callbacks->notice != NULL)
    callbacks->notice (message, callbacks->data);
}

static GArray *
recall (const char *id, gpointer data, GError **error)
{
  return mr_staging_recall (((MrTap *) data)->staging, id, error);
}

static MrConsumerOptions
get_consumer_options (MrTap *self)
{
  return (MrConsumerOptions){
    self->head, self->staging->offsets, 0, self->options->allow_deletes, recall, notice, self
  };
}

/* A new journal is empty, and so would be the targets that were loaded from an earlier one. */
static gboolean
check_succession (MrTap *self, GError **error)
{
  g_autoptr (GPtrArray) family = mr_events_find_family (self->project, self->head);
  g_autoptr (GArray) marks = mr_staging_list_marks (self->staging, error);

  for (guint i = 0; marks != NULL && !self->options->allow_deletes && i < marks->len; i++)
    {
      const MrStagingMark *mark = &g_array_index (marks, MrStagingMark, i);

      if (mark->reached > 0 && mr_name_find (family, mr_object_get_name, mark->feed) >= 0)
        return mr_fail (
            error, MR_ERROR_REFUSED,
            _ ("“%s” has loaded the events 1 to %lld of the journal “%s”, and “%s” would "
               "start an empty one. To carry on with that journal, if it is still "
               "there, name it in the property “journal”. To rebuild without its "
               "events, run with --allow-deletes."),
            self->keeper, (long long) mark->reached, mark->journal, self->head->object.name);
    }
  return marks != NULL;
}

static gboolean
open_all (MrTap *self, GError **error)
{
  const char *context = self->options->context;
  g_autofree char *connection = mr_datastore_dup_connection (self->head);
  g_autoptr (MrLocation) source = mr_location_new (self->project, connection, context, error);
  g_autoptr (MrLocation) target =
      source != NULL ? mr_location_new (self->project, self->keeper, context, error) : NULL;

  if (target == NULL || !mr_events_check (self->project, context, self->head, self->keeper, error)
      || (self->source = self->driver->open (source, MR_ACCESS_READ, self->cancellable, error))
             == NULL
      || (self->target = target->driver->open (target, MR_ACCESS_WRITE, self->cancellable, error))
             == NULL)
    return FALSE;
  self->staging = mr_staging_new (self->target, mr_events_get_journal (self->head));
  self->portion = mr_portion_new (self->staging, self->head, self->driver->events->has_files);
  return mr_staging_look (self->staging, error)
         && (self->staging->exists
             || (check_succession (self, error) && mr_staging_create (self->staging, error)));
}

/* The offsets are those that the consumer has just accepted, less any that it found gone. */
static gboolean
hold (MrTap *self, GError **error)
{
  MrStaging *staging = self->staging;
  g_autoptr (GPtrArray) accepted = g_ptr_array_new_with_free_func (g_free);
  GHashTableIter iter;
  gpointer part;

  mr_portion_restart (self->portion);
  self->checkpoint = 0;
  self->checked = g_get_monotonic_time ();
  if (self->consumer->stop == NULL && !self->options->allow_deletes)
    return TRUE;
  for (g_hash_table_iter_init (&iter, staging->offsets);
       g_hash_table_iter_next (&iter, &part, NULL);)
    g_ptr_array_add (accepted, g_strdup (part));
  if (!mr_staging_begin (staging, error))
    return FALSE;
  self->recovers = staging->held;
  for (g_hash_table_iter_init (&iter, staging->offsets);
       g_hash_table_iter_next (&iter, &part, NULL);)
    if (!g_ptr_array_find_with_equal_func (accepted, part, g_str_equal, NULL))
      g_hash_table_iter_remove (&iter);
  staging->held = self->consumer->stop != NULL;
  return mr_staging_commit (staging, error);
}

/* Where another runner fills this journal, there is no consumer afterwards, and no error. */
static gboolean
claim (MrTap *self, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + CLAIM_PATIENCE;
  MrConsumerOptions options = get_consumer_options (self);
  g_autoptr (GError) failure = NULL;
  g_autofree char *message = NULL;

  /* A queue may drop what it has delivered too often, so a target that is locked must fail first.
   */
  if (self->driver->events->removes && !self->defers)
    {
      if (!mr_staging_begin (self->staging, error))
        return FALSE;
      self->target->driver->rollback (self->target);
    }
  for (;; g_clear_error (&failure))
    {
      if (!mr_staging_look (self->staging, error))
        return FALSE;
      self->consumer = self->driver->events->consume (self->source, &options, &failure);
      if (self->consumer != NULL || failure->code != MR_ERROR_BUSY
          || (self->defers && self->staging->held) || g_get_monotonic_time () > deadline)
        break;
      g_usleep (CLAIM_PAUSE);
    }
  if (self->consumer != NULL)
    {
      self->defers = FALSE;
      return hold (self, error);
    }
  if (failure->code == MR_ERROR_BUSY && !self->staging->held)
    return mr_fail (error, MR_ERROR_BUSY,
                    _ ("%s It would get a share of the messages. Stop it, or bind a second queue "
                       "to the same exchange."),
                    failure->message);
  if (failure->code != MR_ERROR_BUSY)
    return mr_fail (error, failure->code, "%s", failure->message);
  message = g_strdup_printf (_ ("Another runner is consuming “%s”. This one loads what that stores "
                                "in “%s”."),
                             self->head->object.name, self->keeper);
  if (!self->defers)
    notice (message, self);
  self->defers = TRUE;
  return TRUE;
}

/* For within a transaction. */
static void
settle (MrTap *self)
{
  MrStaging *staging = self->staging;
  gint64 now = g_get_monotonic_time ();

  if (!staging->held)
    staging->settled = staging->last;
  if (now < self->checked + SETTLE_TIME || self->recovers)
    return;
  staging->settled = MAX (staging->settled, self->checkpoint);
  self->checkpoint = self->last;
  self->checked = now;
}

/* Adds to *@count the events that it takes. */
static gboolean
draw_portion (MrTap *self, gboolean thorough, guint most, gint64 *count, GError **error)
{
  MrConsumer *consumer = self->consumer;
  gint64 before = self->staging->last;
  guint n_events;
  MrNext end = mr_portion_gather (self->portion, consumer, thorough, most, &n_events, error);

  *count += n_events;
  self->more = end != MR_NEXT_NONE;
  if (end == MR_NEXT_FAILED)
    return FALSE;
  if (n_events > 0 || (consumer->mark != NULL && consumer->mark (consumer, self->staging->offsets)))
    {
      if (!mr_staging_begin (self->staging, error)
          || (self->staging->last != before && consumer->confirm != NULL
              && !consumer->confirm (consumer, error))
          || (n_events > 0 && !mr_portion_store (self->portion, consumer, error)))
        return FALSE;
      if (consumer->mark != NULL)
        consumer->mark (consumer, self->staging->offsets);
      settle (self);
      if (!mr_staging_commit (self->staging, error))
        return FALSE;
    }
  self->last = self->staging->last;
  self->recovers &= !mr_portion_ends_fresh (self->portion) && (self->more || !thorough);
  return consumer->acknowledge == NULL || consumer->acknowledge (consumer, error);
}

static gboolean
draw (MrTap *self, MrDraw how, GError **error)
{
  gboolean is_bulk = g_str_equal (mr_object_get (self->head, "priority"), "bulk");
  gint64 goal = G_MAXINT64, count = 0;
  MrConsumerOptions options;

  if (self->source == NULL && !open_all (self, error))
    return FALSE;
  if (how == MR_DRAW_NOTHING)
    return TRUE;
  options = get_consumer_options (self);
  /* Otherwise a sender that is quicker than the target would keep this from ending. */
  if (how == MR_DRAW_ALL && !self->driver->events->has_files
      && (self->consumer == NULL || self->consumer->stop == NULL)
      && (goal = self->driver->events->count (self->source, &options, error)) < 0)
    return FALSE;
  if (self->consumer == NULL && !claim (self, error))
    return FALSE;
  self->last = self->staging->last;
  while (self->consumer != NULL)
    {
      if (!draw_portion (self, how != MR_DRAW_READY,
                         is_bulk && how != MR_DRAW_ALL ? BULK_PORTION : PORTION, &count, error))
        return FALSE;
      if (how != MR_DRAW_ALL || !self->more || count >= goal)
        break;
    }
  self->more &= how != MR_DRAW_ALL;
  return TRUE;
}

static gboolean
conclude (MrTap *self, gboolean well)
{
  guint n_doubts = self->portion != NULL ? mr_portion_take_doubts (self->portion) : 0;
  g_autofree char *message = NULL;

  if (n_doubts > 0 && well)
    notice (message = g_strdup_printf (_ ("“%s”: redelivered messages without an id that equal "
                                          "stored ones, and are marked as doubtful: %u."),
                                       self->head->object.name, n_doubts),
            self);
  if (!well)
    close_all (self);
  return well;
}

gboolean
mr_tap_draw (MrTap *self, MrDraw how, GError **error)
{
  return conclude (self, draw (self, how, error));
}

static void
ignore_cancelling (MrTap *self)
{
  if (!g_cancellable_is_cancelled (self->cancellable))
    return;
  g_clear_object (&self->source->cancellable);
  g_clear_object (&self->target->cancellable);
}

/* What is under way is stored rather than handed back, where it would count as redelivered. */
static gboolean
release (MrTap *self, GError **error)
{
  gboolean recovers = self->recovers;
  gint64 count = 0;

  ignore_cancelling (self);
  if (!self->consumer->stop (self->consumer, error))
    return FALSE;
  for (gint64 before = -1; count > before;)
    {
      before = count;
      if (!draw_portion (self, TRUE, PORTION, &count, error))
        return FALSE;
    }
  g_clear_pointer (&self->consumer, mr_consumer_free);
  if (recovers)
    return TRUE;
  if (!mr_staging_begin (self->staging, error))
    return FALSE;
  self->staging->held = FALSE;
  settle (self);
  return mr_staging_commit (self->staging, error);
}

gboolean
mr_tap_release (MrTap *self, GError **error)
{
  return self->consumer == NULL || self->consumer->stop == NULL
         || conclude (self, release (self, error));
}

static gboolean
tidy (MrTap *self, GError **error)
{
  const char *text = mr_object_get (self->head, "retention");
  gint64 retention;

  ignore_cancelling (self);
  if (self->consumer != NULL && self->staging->settled < self->last
      && g_get_monotonic_time () >= self->checked + SETTLE_TIME)
    {
      if (!mr_staging_begin (self->staging, error))
        return FALSE;
      settle (self);
      if (!mr_staging_commit (self->staging, error))
        return FALSE;
    }
  return text == NULL
         || (mr_duration_parse (text, &retention, error)
             && mr_staging_purge (self->staging, retention, self->driver->events->has_files,
                                  error));
}

gboolean
mr_tap_tidy (MrTap *self, GError **error)
{
  return self->staging == NULL || conclude (self, tidy (self, error));
}
