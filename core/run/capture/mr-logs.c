#include "run/capture/mr-logs.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "run/capture/mr-arbiter.h"
#include "run/capture/mr-capture.h"
#include "run/capture/mr-two-way.h"

typedef struct
{
  const MrPlace *place;
  GPtrArray *feeds; /* MrFeed, by table */
  gboolean alone;   /* no other feed reads the place */
  char *name;       /* under which its position is stored */
  char *origin;     /* (nullable): its name, if the load is two-way */
  MrLogRequest request;
  MrLog *log;       /* (nullable) */
  MrNetSink *sink;  /* (nullable): this cycle's changes */
  char *committed;  /* (nullable): the position that the target has */
  char *reached;    /* (nullable): the one that this cycle reaches */
  gboolean syncing; /* it subscribed for a full sync, which has not committed */
} Source;

struct _MrLogs
{
  const MrLoad *load;
  const MrPlan *plan;
  MrSessions *sessions;
  GPtrArray *sources;
  guint *tables;      /* by feed: its index in its source */
  gboolean lazy;      /* the target's commits do not wait for its disk */
  gboolean unflushed; /* one of those has stored a position */
  gboolean more;      /* the only source has given the first part of this cycle's changes */
};

static Source *
find_source (const MrLogs *self, const MrPlace *place)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (((Source *) self->sources->pdata[i])->place == place)
      return self->sources->pdata[i];
  return NULL;
}

static void
source_free (gpointer data)
{
  Source *source = data;

  g_clear_pointer (&source->sink, mr_net_sink_free);
  g_clear_pointer (&source->log, mr_log_close);
  g_ptr_array_unref (source->feeds);
  g_free ((gpointer) source->request.subscriber);
  g_free ((gpointer) source->request.label);
  g_free ((gpointer) source->request.tables);
  g_free ((gpointer) source->request.peer);
  g_free (source->origin);
  g_free (source->name);
  g_free (source->committed);
  g_free (source->reached);
  g_free (source);
}

static void
add_source (MrLogs *self, const MrPlace *place)
{
  const GPtrArray *feeds = self->plan->feeds;
  MrLogTable *tables = g_new (MrLogTable, feeds->len);
  Source *source = g_new0 (Source, 1);

  source->place = place;
  source->feeds = g_ptr_array_new ();
  source->alone = TRUE;
  source->name = g_strdup_printf (MR_LOGS_POSITION, self->sources->len + 1);
  for (guint i = 0; i < feeds->len; i++)
    {
      MrFeed *feed = feeds->pdata[i];

      if (feed->place != place)
        continue;
      source->alone &= feed->logged;
      if (!feed->logged)
        continue;
      self->tables[i] = source->feeds->len;
      tables[source->feeds->len] =
          (MrLogTable){ feed->datastore, feed->columns, feed->n_identity, feed->is_parent };
      g_ptr_array_add (source->feeds, feed);
    }
  source->request.tables = tables;
  source->request.n_tables = source->feeds->len;
  source->request.follows = self->plan->strategy == MR_STRATEGY_REALTIME
                            && !mr_sessions_get_options (self->sessions)->until_idle;
  g_ptr_array_add (self->sources, source);
}

static MrNetPart
find_part (const MrLogs *self, const MrFlow *flow)
{
  const MrFeed *feed = self->plan->feeds->pdata[flow->log_feed];

  if (flow->log_part == MR_LOG_PART_ROWS)
    return feed->new_order != NULL ? MR_NET_OLD_ROWS : MR_NET_ROWS;
  return flow->log_part == MR_LOG_PART_NEW ? MR_NET_NEW_ROWS : MR_NET_SEVERED;
}

static MrReader *
supply (const MrFlow *flow, gpointer data, GError **error)
{
  const MrLogs *self = data;
  const Source *source = find_source (self, flow->place);
  const MrFeed *feed = self->plan->feeds->pdata[flow->log_feed];

  if (source == NULL || source->sink == NULL)
    return mr_fail_null (
        error, MR_ERROR_INVALID,
        _ ("A full sync has no changes from the log. Give the step that reads them "
           "pass=\"changes\"."));
  return mr_net_sink_read (source->sink, self->tables[flow->log_feed], find_part (self, flow),
                           flow->log_part == MR_LOG_PART_NEW ? feed->new_order : NULL, error);
}

MrLogs *
mr_logs_new (const MrLoad *load)
{
  const GPtrArray *feeds = load->plan->feeds;
  MrLogs *self = g_new0 (MrLogs, 1);

  *self = (MrLogs){ load, load->plan, load->sessions, g_ptr_array_new_with_free_func (source_free),
                    g_new0 (guint, feeds->len) };
  for (guint i = 0; i < feeds->len; i++)
    {
      const MrFeed *feed = feeds->pdata[i];

      if (feed->logged && find_source (self, feed->place) == NULL)
        add_source (self, feed->place);
    }
  mr_sessions_set_log_supplier (self->sessions, supply, self);
  return self;
}

static void
abandon (MrLogs *self, Source *source)
{
  const MrDriver *driver = source->place->driver;
  MrSession *session = mr_sessions_get (self->sessions, source->place, NULL);
  g_autoptr (MrSession) writer = NULL;

  if (driver->log->leave == NULL || session == NULL)
    return;
  g_clear_pointer (&source->log, mr_log_close);
  driver->rollback (session);
  writer = driver->open (session->location, MR_ACCESS_WRITE, NULL, NULL);
  if (writer != NULL)
    driver->log->leave (writer, source->request.subscriber, NULL);
}

void
mr_logs_free (MrLogs *self)
{
  for (guint i = 0; i < self->sources->len; i++)
    if (((Source *) self->sources->pdata[i])->syncing)
      abandon (self, self->sources->pdata[i]);
  mr_sessions_set_log_supplier (self->sessions, NULL, NULL);
  g_ptr_array_unref (self->sources);
  g_free (self->tables);
  g_free (self);
}

gboolean
mr_logs_cover (const MrLogs *self, const MrPlace *place)
{
  return find_source (self, place) != NULL;
}

gboolean
mr_logs_cover_all (const MrLogs *self, const MrPlace *place)
{
  return mr_logs_cover (self, place) && find_source (self, place)->alone;
}

static gboolean
identify_sides (MrLogs *self, Source *source, MrSession *session, GError **error)
{
  MrSession *engine = mr_sessions_get (self->sessions, self->plan->engine, error);

  if (engine == NULL
      || (source->request.peer = engine->driver->log->identify (engine, error)) == NULL
      || (source->origin = session->driver->log->identify (session, error)) == NULL)
    return FALSE;
  return !g_str_equal (source->origin, source->request.peer)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("“%s” and “%s” are one database, so their changes cannot be told apart. "
                        "Two-way replication needs two."),
                     source->place->connection, self->plan->engine->connection);
}

/* Returns: the session of the source, once its log is open too. */
static MrSession *
open_source (MrLogs *self, Source *source, const MrGroup *group, GError **error)
{
  MrSession *session = mr_sessions_get (self->sessions, source->place, error);

  if (session == NULL || source->log != NULL)
    return session;
  if (source->request.subscriber == NULL)
    {
      source->request.subscriber =
          group != NULL ? g_strdup (group->subscriber) : mr_group_dup_subscriber (NULL, self->plan);
      source->request.label = mr_capture_dup_label (self->plan);
      if (mr_two_way_is_declared (self->plan) && !identify_sides (self, source, session, error))
        return NULL;
    }
  source->log = session->driver->log->open (session->location, &source->request,
                                            mr_sessions_get_cancellable (self->sessions), error);
  return source->log != NULL ? session : NULL;
}

static void
roll_back_targets (MrLogs *self)
{
  for (guint i = 0; i < self->plan->places->len; i++)
    {
      const MrPlace *place = self->plan->places->pdata[i];
      MrSession *session = place->written ? mr_sessions_get (self->sessions, place, NULL) : NULL;

      if (session != NULL)
        session->driver->rollback (session);
    }
}

gboolean
mr_logs_install (MrLogs *self, const MrGroup *group, gboolean *out_interrupted, GError **error)
{
  *out_interrupted = FALSE;
  for (guint i = 0; i < self->sources->len; i++)
    {
      Source *source = self->sources->pdata[i];
      const MrLogDriver *driver = source->place->driver->log;
      gboolean installed;

      if (driver->is_installed == NULL)
        continue;
      if (open_source (self, source, group, error) == NULL
          || !driver->is_installed (source->log, &installed, error))
        return FALSE;
      if (installed)
        continue;
      /* The target may be on the same server, and the install would wait for it for ever. */
      roll_back_targets (self);
      *out_interrupted = TRUE;
      source->syncing = TRUE;
      if (!driver->install (source->log, error))
        return FALSE;
      source->syncing = FALSE;
    }
  return TRUE;
}

gboolean
mr_logs_start (MrLogs *self, const MrPlace *place, const MrGroup *group, GError **error)
{
  Source *source = find_source (self, place);
  MrSession *session = open_source (self, source, group, error);

  if (session == NULL)
    return FALSE;
  source->syncing = TRUE;
  g_clear_pointer (&source->committed, g_free);
  g_free (source->reached);
  source->reached = source->log->driver->start (source->log, session, error);
  return source->reached != NULL;
}

/* A full sync is not marked. It comes back as changes, which cancel those that it overwrote. */
static gboolean
read_two_way (MrLogs *self, Source *source, MrSession *session, const MrGroup *group,
              GHashTable *stored, GError **error)
{
  MrSession *engine = mr_sessions_get (self->sessions, self->plan->engine, NULL);
  g_autofree char *name = g_strconcat ("disputes with ", source->place->connection, NULL);
  g_autoptr (MrDisputes) disputes = mr_disputes_new (g_hash_table_lookup (stored, name));
  g_autoptr (MrArbiter) arbiter = mr_arbiter_new (self->load, source->sink, disputes);
  const char *from = g_hash_table_lookup (stored, source->name);
  g_autofree char *text = NULL;

  source->reached =
      source->log->driver->read (source->log, session, from, mr_arbiter_get_sink (arbiter), error);
  if (source->reached == NULL || g_str_equal (source->reached, from))
    return source->reached != NULL;
  mr_arbiter_tell (arbiter);
  text = mr_disputes_to_string (disputes);
  return engine->driver->log->mark (engine, source->origin, error)
         && (text == NULL
             || mr_group_set_position (group, self->sessions, engine, name, text, error));
}

/* Only plain copies keep no trace of the state in between, such as a version or a message. */
static gboolean
may_take_parts (const MrLogs *self, const Source *source)
{
  const MrPlan *plan = self->plan;

  if (source->log->driver->read_part == NULL || source->feeds->len != plan->feeds->len
      || plan->targets->len != plan->feeds->len || self->load->options->dry_run)
    return FALSE;
  for (guint i = 0; i < plan->feeds->len; i++)
    if (((MrFeed *) plan->feeds->pdata[i])->new_order == NULL
        || ((MrTarget *) plan->targets->pdata[i])->place != plan->engine)
      return FALSE;
  return TRUE;
}

gboolean
mr_logs_read (MrLogs *self, const MrPlace *place, const MrGroup *group, GHashTable *stored,
              gboolean whole, GError **error)
{
  Source *source = find_source (self, place);
  g_autofree char *part = self->more ? g_steal_pointer (&source->reached) : NULL;
  const char *from = g_hash_table_lookup (stored, source->name);
  MrSession *session;

  if (from == NULL)
    return mr_fail (error, MR_ERROR_GAP, _ ("its place in the log of “%s” is not known"),
                    place->connection);
  if ((session = open_source (self, source, group, error)) == NULL)
    return FALSE;
  mr_set_string (&source->committed, from);
  g_clear_pointer (&source->sink, mr_net_sink_free);
  source->sink = mr_net_sink_new (self->sessions, source->feeds);
  g_clear_pointer (&source->reached, g_free);
  if (source->origin != NULL)
    return read_two_way (self, source, session, group, stored, error);
  self->more = FALSE;
  if (part == NULL && !whole && may_take_parts (self, source))
    source->reached =
        source->log->driver->read_part (source->log, from, &source->sink->sink, &self->more, error);
  else
    source->reached = source->log->driver->read (source->log, session, part != NULL ? part : from,
                                                 &source->sink->sink, error);
  return source->reached != NULL;
}

gboolean
mr_logs_have_more (const MrLogs *self)
{
  return self->more;
}

gboolean
mr_logs_have_rows (const MrLogs *self, const MrFlow *flow)
{
  const Source *source = find_source (self, flow->place);

  return source->sink != NULL
         && mr_net_may_have (source->sink->net, self->tables[flow->log_feed],
                             find_part (self, flow));
}

void
mr_logs_drop_rows (MrLogs *self)
{
  for (guint i = 0; i < self->sources->len; i++)
    g_clear_pointer (&((Source *) self->sources->pdata[i])->sink, mr_net_sink_free);
}

/* What a crash of the target undoes is read again, as a log is told only of what has been flushed.
 */
static gboolean
may_be_lazy (const MrLogs *self)
{
  for (guint i = 0; i < self->plan->feeds->len; i++)
    {
      const MrFeed *feed = self->plan->feeds->pdata[i];

      if (!feed->logged || find_source (self, feed->place)->syncing)
        return FALSE;
    }
  for (guint i = 0; i < self->plan->places->len; i++)
    if (((MrPlace *) self->plan->places->pdata[i])->written
        && self->plan->places->pdata[i] != self->plan->engine)
      return FALSE;
  /* A message that has been published cannot be undone with its commit. */
  for (guint i = 0; i < self->plan->targets->len; i++)
    if (((MrTarget *) self->plan->targets->pdata[i])->outbox != NULL)
      return FALSE;
  return self->sources->len > 0 && ((Source *) self->sources->pdata[0])->request.follows
         && self->plan->engine->driver->commit_lazily != NULL;
}

gboolean
mr_logs_store (MrLogs *self, const MrGroup *group, GError **error)
{
  MrSession *engine = mr_sessions_get (self->sessions, self->plan->engine, NULL);

  for (guint i = 0; i < self->sources->len; i++)
    {
      const Source *source = self->sources->pdata[i];

      if (g_strcmp0 (source->committed, source->reached) == 0)
        continue;
      if (!mr_group_set_position (group, self->sessions, engine, source->name, source->reached,
                                  error))
        return FALSE;
      if (!self->lazy && (self->lazy = may_be_lazy (self))
          && !engine->driver->commit_lazily (engine, error))
        return FALSE;
      self->unflushed = self->lazy;
    }
  return TRUE;
}

void
mr_logs_settle (MrLogs *self)
{
  for (guint i = 0; i < self->sources->len; i++)
    {
      Source *source = self->sources->pdata[i];

      mr_set_string (&source->committed, source->reached);
      g_clear_pointer (&source->sink, mr_net_sink_free);
      source->syncing = FALSE;
    }
}

gboolean
mr_logs_acknowledge (MrLogs *self, gboolean last, GError **error)
{
  MrSession *engine = mr_sessions_get (self->sessions, self->plan->engine, NULL);

  if (self->unflushed && !engine->driver->flush (engine, error))
    return FALSE;
  self->unflushed = FALSE;
  for (guint i = 0; i < self->sources->len; i++)
    {
      Source *source = self->sources->pdata[i];
      MrLog *log = source->log;

      if (log == NULL || log->driver->acknowledge == NULL || source->committed == NULL)
        continue;
      log->cancellable = mr_sessions_get_cancellable (self->sessions);
      if (!log->driver->acknowledge (log, source->committed, last, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_logs_expect_news (MrLogs *self, MrWaker *waker)
{
  gboolean any = FALSE;

  for (guint i = 0; i < self->sources->len; i++)
    {
      MrLog *log = ((Source *) self->sources->pdata[i])->log;
      int descriptor = -1;

      if (log == NULL)
        continue;
      any |= log->driver->has_news (log, &descriptor);
      if (waker != NULL && descriptor >= 0)
        mr_waker_expect (waker, descriptor);
    }
  return any;
}
