#include "run/events/mr-replay.h"

#include "base/mr-calendar.h"
#include "drivers/queue/mr-unpacker.h"
#include "plan/delta/mr-events-design.h"
#include "run/events/mr-staging.h"

#define MAX_PEEKED 1000

typedef struct
{
  const MrDatastore *head;
  MrSession *source;
  MrStaging *staging; /* (nullable): there is none yet to be previewed */
  MrUnpacker *unpacker;
  gint64 from, to;
  gboolean unpacked; /* the unpacker has the rows of that range */
} Journal;

struct _MrReplay
{
  const MrProject *project;
  MrSessions *sessions;
  GHashTable *journals; /* "HEAD KEEPER" -> Journal */
  GHashTable *found;    /* "DATASTORE KEEPER" -> the same, borrowed */
  gboolean peeks, answers;
};

static void
journal_free (gpointer data)
{
  Journal *self = data;

  g_clear_pointer (&self->staging, mr_staging_free);
  g_clear_pointer (&self->unpacker, mr_unpacker_free);
  g_free (self);
}

MrReplay *
mr_replay_new (const MrProject *project, MrSessions *sessions)
{
  MrReplay *self = g_new (MrReplay, 1);

  *self = (MrReplay){ project, sessions,
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, journal_free),
                      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  return self;
}

void
mr_replay_free (MrReplay *self)
{
  g_hash_table_unref (self->found);
  g_hash_table_unref (self->journals);
  g_free (self);
}

void
mr_replay_peek (MrReplay *self)
{
  self->peeks = TRUE;
}

void
mr_replay_answer (MrReplay *self)
{
  self->answers = TRUE;
}

static gboolean
open_journal (MrReplay *self, Journal *journal, const GPtrArray *family, const MrPlace *place,
              const MrPlace *keeper, GError **error)
{
  g_autoptr (GError) failure = NULL;
  MrSession *session = keeper != NULL ? mr_sessions_get (self->sessions, keeper, &failure) : NULL;

  if (failure != NULL && failure->code != MR_ERROR_NOT_FOUND)
    return mr_fail (error, failure->code, "%s", failure->message);
  journal->head = family->pdata[0];
  if (session != NULL)
    journal->staging = mr_staging_new (session, mr_events_get_journal (journal->head));
  if ((session != NULL && !mr_staging_look (journal->staging, error))
      || (journal->source = mr_sessions_get (self->sessions, place, error)) == NULL)
    return FALSE;
  journal->to = session != NULL ? journal->staging->last : 0;
  journal->unpacker = mr_unpacker_new (journal->source, family, error);
  return journal->unpacker != NULL;
}

static Journal *
get_journal (MrReplay *self, const MrDatastore *datastore, const MrPlace *place,
             const MrPlace *keeper, GError **error)
{
  const char *where = keeper != NULL ? keeper->identity : NULL;
  g_autofree char *asked = g_strjoin (" ", datastore->object.name, where, NULL);
  Journal *journal = g_hash_table_lookup (self->found, asked);
  g_autoptr (GPtrArray) family = NULL;
  g_autofree char *key = NULL;

  if (journal != NULL)
    return journal;
  family = mr_events_find_family (self->project, datastore);
  key = g_strjoin (" ", mr_object_get_name (family->pdata[0]), where, NULL);
  if ((journal = g_hash_table_lookup (self->journals, key)) == NULL)
    {
      journal = g_new0 (Journal, 1);
      if (!open_journal (self, journal, family, place, keeper, error))
        {
          journal_free (journal);
          return NULL;
        }
      g_hash_table_insert (self->journals, g_steal_pointer (&key), journal);
    }
  g_hash_table_insert (self->found, g_steal_pointer (&asked), journal);
  return journal;
}

gboolean
mr_replay_look (MrReplay *self, const MrPlan *plan, const MrPlace *place, gboolean full,
                MrFeedPosition *positions, char **out_resync, GError **error)
{
  g_autoptr (GPtrArray) seen = g_ptr_array_new ();

  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];
      Journal *journal;

      if (feed->place != place)
        continue;
      if ((journal = get_journal (self, feed->datastore, place, plan->engine, error)) == NULL)
        return FALSE;
      if (!g_ptr_array_find (seen, journal, NULL) && !mr_staging_look (journal->staging, error))
        return FALSE;
      g_ptr_array_add (seen, journal);
      journal->from = full ? 0 : mr_staging_parse_position (journal->staging, positions[i].from);
      journal->to = journal->staging->last;
      journal->unpacked = FALSE;
      positions[i].to = mr_staging_dup_position (journal->staging, journal->to);
      if (!full && *out_resync == NULL
          && (journal->from < journal->staging->first - 1 || journal->from > journal->to))
        *out_resync =
            g_strdup_printf (_ ("the journal of “%s” does not go on from where it stands"),
                             journal->head->object.name);
    }
  return TRUE;
}

static gboolean
fail_missing (const Journal *journal, gint64 from, gint64 to, GError **error)
{
  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("The events %lld to %lld of “%s” are needed, but are no longer in its journal "
                     "in “%s”. The target stays as it is. To rebuild it from the events that are "
                     "left, and lose what came of the others, run with --allow-deletes."),
                  (long long) from, (long long) to, journal->head->object.name,
                  journal->staging->session->location->connection);
}

/* A purge may have cut into the pieces of an event, whose rest is then passed over. */
static gboolean
unpack_stored (Journal *journal, gint64 from, GError **error)
{
  g_autoptr (MrReader) reader = mr_staging_read (journal->staging, from, journal->to, error);
  g_autoptr (MrBatch) batch = reader != NULL ? mr_batch_new (reader->n_columns) : NULL;
  gboolean begun = FALSE;

  do
    {
      if (reader == NULL || !mr_check_cancelled (journal->source->cancellable, error)
          || !reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (batch, i);

          if (row[0].integer != ++from || row[4].kind == MR_KIND_NULL)
            return fail_missing (journal, from, MAX (from, row[0].integer - 1), error);
          begun |= row[3].kind != MR_KIND_NULL;
          if (row[3].kind != MR_KIND_NULL)
            mr_unpacker_begin (journal->unpacker,
                               &(MrEventLabel){ from, row[2], row[1], row[5].kind != MR_KIND_NULL },
                               row[3].integer);
          if (begun && !mr_unpacker_feed (journal->unpacker, row[4].text, row[4].length, error))
            return FALSE;
        }
    }
  while (batch->n_rows > 0);
  return from == journal->to || fail_missing (journal, from + 1, journal->to, error);
}

static GArray *
recall (const char *id, gpointer data, GError **error)
{
  return mr_staging_recall (data, id, error);
}

/* A queue that a runner is consuming has nothing waiting to speak of. */
static gboolean
unpack_waiting (MrReplay *self, Journal *journal, GError **error)
{
  MrStaging *staging = journal->staging;
  MrConsumerOptions options = {
    journal->head, staging != NULL ? staging->offsets : NULL, MAX_PEEKED,
    TRUE,          staging != NULL ? recall : NULL,           .data = staging
  };
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrConsumer) consumer =
      journal->source->driver->events->consume (journal->source, &options, &failure);
  MrScratch scratch;
  MrEventLabel label = { journal->to,
                         .time = { .kind = MR_KIND_TIMESTAMPTZ, .text = scratch.text } };
  gint64 left = 0;
  MrEvent event;

  label.time.length = (guint32) mr_timestamptz_format (g_get_real_time (), scratch.text);
  while (consumer != NULL && failure == NULL
         && (left > 0 || label.number - journal->to < MAX_PEEKED)
         && consumer->next (consumer, TRUE, &event, &failure) == MR_NEXT_EVENT)
    {
      if (left == 0)
        {
          label.number++;
          label.id = mr_value_text (
              event.id != NULL && g_utf8_validate (event.id, -1, NULL) ? event.id : NULL);
          mr_unpacker_begin (journal->unpacker, &label, left = event.size);
        }
      left -= (gint64) event.length;
      mr_unpacker_feed (journal->unpacker, event.body, event.length, &failure);
    }
  if (label.number - journal->to == MAX_PEEKED)
    mr_sessions_notice (self->sessions,
                        _ ("Of the events that wait in “%s”, only the first %d are read."),
                        journal->head->object.name, MAX_PEEKED);
  if (failure != NULL && failure->code == MR_ERROR_CONSTRAINT)
    mr_sessions_notice (self->sessions, "%s", failure->message);
  return failure == NULL || failure->code == MR_ERROR_BUSY || failure->code == MR_ERROR_CONSTRAINT
         || mr_fail (error, failure->code, "%s", failure->message);
}

/* A query reads only the journal, which must not pass for all that there is. */
static gboolean
tell_what_is_lacking (MrReplay *self, Journal *journal, gint64 n_expired, GError **error)
{
  MrStaging *staging = journal->staging;
  MrConsumerOptions options = { journal->head, staging != NULL ? staging->offsets : NULL,
                                .recall = staging != NULL ? recall : NULL, .data = staging };
  const char *name = journal->head->object.name;
  gint64 n_waiting = journal->source->driver->events->count (journal->source, &options, NULL);

  if (journal->to == 0 && n_waiting != 0)
    return mr_fail (error, MR_ERROR_UNLOADED,
                    _ ("A query reads the events of “%s” from its journal, which has none yet. Run "
                       "a stored mapping that reads them, or preview it."),
                    name);
  if (n_waiting > 0)
    mr_sessions_notice (self->sessions,
                        _ ("Events that wait in “%s” are left out until a load takes them: %lld."),
                        name, (long long) n_waiting);
  if (n_expired > 0)
    mr_sessions_notice (self->sessions, _ ("Events of “%s” that have expired are left out: %lld."),
                        name, (long long) n_expired);
  return TRUE;
}

static gboolean
unpack (MrReplay *self, Journal *journal, GError **error)
{
  const MrRunOptions *options = mr_sessions_get_options (self->sessions);
  MrRejectSink *rejects = journal->source->rejects;
  gint64 from = MAX (journal->from, journal->staging != NULL ? journal->staging->first - 1 : 0);

  if (self->answers && !tell_what_is_lacking (self, journal, from, error))
    return FALSE;
  if (from > journal->from && !self->peeks && !self->answers && !options->allow_deletes)
    return fail_missing (journal, journal->from + 1, from, error);
  if (rejects != NULL && journal->from == 0)
    rejects->begin_part (rejects, journal->head->object.name, "");
  mr_unpacker_restart (journal->unpacker, rejects);
  if ((from < journal->to && !unpack_stored (journal, from, error))
      || ((self->peeks || options->dry_run) && !unpack_waiting (self, journal, error)))
    return FALSE;
  if ((self->peeks || self->answers) && mr_unpacker_count_rejects (journal->unpacker) > 0)
    mr_sessions_notice (
        self->sessions, _ ("Events of “%s” that cannot be read are left out: %lld."),
        journal->head->object.name, (long long) mr_unpacker_count_rejects (journal->unpacker));
  journal->unpacked = TRUE;
  return TRUE;
}

MrReader *
mr_replay_read (MrReplay *self, const MrFlow *flow, GError **error)
{
  Journal *journal = get_journal (self, flow->file, flow->place, flow->staging, error);

  if (journal == NULL || (!journal->unpacked && !unpack (self, journal, error)))
    return NULL;
  return mr_unpacker_read (journal->unpacker, flow->file, flow->columns,
                           flow->fields->len > flow->columns->len);
}
