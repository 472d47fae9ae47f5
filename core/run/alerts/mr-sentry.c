#include "run/alerts/mr-sentry.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "run/alerts/mr-alert-copy.h"
#include "run/http/mr-deadline.h"

#define TICK G_TIME_SPAN_SECOND
#define QUERIES_AT_ONCE 4
#define LONGEST_QUERY (5 * G_TIME_SPAN_MINUTE)

typedef enum
{
  DUTY_EVALUATE, /* a condition */
  DUTY_DELIVER,  /* for an action */
  DUTY_SCAN,     /* the store, for what is due */
  N_DUTIES,
} Duty;

/* While it is busy, a thread has all but @busy and @next. */
typedef struct
{
  Duty duty;
  char *name;
  gboolean busy;
  gint64 next; /* on the monotonic clock */
  MrProject *project;
  GPtrArray *jobs; /* (nullable) */
  GPtrArray *due;  /* (nullable): the MrDelivery that a scan found */
  char *failure;   /* (nullable): the last that was told */
} Post;

/* From a thread: something to tell, or a post that is done. */
typedef struct
{
  MrLevel level;
  char *message;
  Post *done;
} News;

struct _MrSentry
{
  GSource source;
  MrAgent *agent;
  const char *state;
  MrRunOptions options;
  GCancellable *cancellable;
  GHashTable *posts[N_DUTIES]; /* name -> Post */
  GThreadPool *queries, *couriers;
  GAsyncQueue *news;
};

static void
post_free (gpointer data)
{
  Post *self = data;

  g_clear_pointer (&self->project, mr_project_unref);
  g_clear_pointer (&self->jobs, g_ptr_array_unref);
  g_clear_pointer (&self->due, g_ptr_array_unref);
  g_free (self->failure);
  g_free (self->name);
  g_free (self);
}

static void
send_news (MrSentry *self, MrLevel level, const char *message, Post *done)
{
  g_async_queue_push (self->news,
                      g_memdup2 (&(News){ level, g_strdup (message), done }, sizeof (News)));
  g_source_set_ready_time (&self->source, 0);
}

static void
on_notice (const char *message, gpointer self)
{
  send_news (self, MR_LEVEL_INFO, message, NULL);
}

static void
evaluate (MrAlerts alerts, const Post *post, GError **error)
{
  const MrObject *condition = mr_project_get (post->project, MR_OBJECT_CONDITION, post->name);
  g_autoptr (MrAlertCopy) copy = mr_alert_copy_open (&alerts, condition);
  MrDeadline *deadline = mr_deadline_new (LONGEST_QUERY, alerts.cancellable);
  g_autoptr (GPtrArray) findings = NULL;
  gboolean timed_out;

  if (copy != NULL)
    mr_alert_copy_take_over (copy);
  alerts.cancellable = mr_deadline_get_cancellable (deadline);
  findings = mr_alerts_evaluate (&alerts, condition, post->jobs, error);
  if (copy != NULL)
    mr_alert_copy_update (copy);
  timed_out = g_cancellable_is_cancelled (alerts.cancellable);
  if (!mr_deadline_finish (deadline, findings != NULL, error) && timed_out)
    g_prefix_error (error, _ ("Condition “%s”: "), post->name);
}

static void
deliver (const MrAlerts *alerts, const char *action, GError **error)
{
  const GPtrArray *conditions = mr_project_list (alerts->project, MR_OBJECT_CONDITION);

  mr_alerts_deliver (alerts, action, FALSE, error);
  for (guint i = 0; i < conditions->len; i++)
    {
      const MrObject *condition = conditions->pdata[i];
      gboolean calls = g_strcmp0 (mr_object_get (condition, "action"), action) == 0
                       || g_strcmp0 (mr_object_get (condition, "cleared"), action) == 0;
      g_autoptr (MrAlertCopy) copy = calls ? mr_alert_copy_open (alerts, condition) : NULL;

      if (copy != NULL)
        mr_alert_copy_update (copy);
    }
}

static void
scan (MrSentry *self, Post *post, GError **error)
{
  g_autoptr (MrAlertStore) store = mr_alert_store_open (self->state, self->options.context, error);

  post->due = store != NULL ? mr_alert_store_list_due (store, g_get_real_time (), error) : NULL;
}

static void
work (gpointer task, gpointer data)
{
  MrSentry *self = data;
  Post *post = task;
  MrAlerts alerts = { post->project, self->state, &self->options, self->cancellable };
  g_autoptr (GError) failure = NULL;
  const char *message;

  if (post->duty == DUTY_EVALUATE)
    evaluate (alerts, post, &failure);
  else if (post->duty == DUTY_DELIVER)
    deliver (&alerts, post->name, &failure);
  else
    scan (self, post, &failure);

  message = failure != NULL ? failure->message : NULL;
  if (message != NULL && g_strcmp0 (message, post->failure) != 0
      && !g_cancellable_is_cancelled (self->cancellable))
    send_news (self, MR_LEVEL_ERROR, message, NULL);
  mr_set_string (&post->failure, message);
  send_news (self, MR_LEVEL_INFO, NULL, post);
}

static Post *
get_post (MrSentry *self, Duty duty, const char *name)
{
  Post *post = g_hash_table_lookup (self->posts[duty], name);

  if (post == NULL)
    {
      post = g_memdup2 (&(Post){ duty, g_strdup (name) }, sizeof (Post));
      g_hash_table_insert (self->posts[duty], post->name, post);
    }
  return post;
}

/* Starts it unless it is busy or not due. It is then next due after @interval. */
static void
start (MrSentry *self, Post *post, gint64 interval)
{
  gint64 now = g_get_monotonic_time ();

  if (post->busy || post->next > now)
    return;
  post->busy = TRUE;
  post->next = now + interval;
  post->project = mr_project_ref (mr_agent_get_project (self->agent));
  if (post->duty == DUTY_EVALUATE)
    post->jobs = mr_agent_list_jobs (self->agent);
  g_thread_pool_push (post->duty == DUTY_EVALUATE ? self->queries : self->couriers, post, NULL);
}

static void
finish (MrSentry *self, Post *post)
{
  g_autoptr (GPtrArray) due = g_steal_pointer (&post->due);

  post->busy = FALSE;
  g_clear_pointer (&post->project, mr_project_unref);
  g_clear_pointer (&post->jobs, g_ptr_array_unref);
  /* The store may have failed to note the attempt, and then nothing else would space them. */
  if (post->duty == DUTY_DELIVER && post->failure != NULL)
    post->next = g_get_monotonic_time () + TICK / 2;
  for (guint i = 0; due != NULL && i < due->len; i++)
    start (self, get_post (self, DUTY_DELIVER, ((MrDelivery *) due->pdata[i])->action), 0);
}

static void
hear_news (MrSentry *self)
{
  for (News *news; (news = g_async_queue_try_pop (self->news)) != NULL; g_free (news))
    {
      if (news->message != NULL)
        mr_agent_emit (self->agent, MR_EVENT_ALERT, news->level, NULL, "%s", news->message);
      else if (!g_cancellable_is_cancelled (self->cancellable))
        finish (self, news->done);
      g_free (news->message);
    }
}

static gboolean
dispatch (GSource *source, GSourceFunc callback, gpointer data)
{
  MrSentry *self = (MrSentry *) source;
  const MrProject *project = mr_agent_get_project (self->agent);
  const GPtrArray *conditions = mr_project_list (project, MR_OBJECT_CONDITION);
  gboolean leads = conditions->len > 0 && mr_agent_is_leading (self->agent);

  g_source_set_ready_time (source, g_get_monotonic_time () + TICK);
  hear_news (self);
  for (guint i = 0; leads && i < conditions->len; i++)
    {
      gint64 every = TICK;

      mr_duration_parse (mr_object_get (conditions->pdata[i], "every"), &every, NULL);
      start (self, get_post (self, DUTY_EVALUATE, mr_object_get_name (conditions->pdata[i])),
             MAX (every, TICK / 2));
    }
  if (mr_project_list (project, MR_OBJECT_ACTION)->len > 0)
    start (self, get_post (self, DUTY_SCAN, ""), TICK / 2);
  return G_SOURCE_CONTINUE;
}

/* A failure may be over before the next evaluation, so conditions on runs are brought forward. */
static void
on_event (const MrEvent *event, gpointer data)
{
  MrSentry *self = data;
  const GPtrArray *conditions =
      mr_project_list (mr_agent_get_project (self->agent), MR_OBJECT_CONDITION);

  if (event->kind != MR_EVENT_FAILED && event->kind != MR_EVENT_RECOVERED
      && event->kind != MR_EVENT_DESIGN)
    return;
  for (guint i = 0; i < conditions->len; i++)
    {
      const char *query = mr_object_get (conditions->pdata[i], "query");

      if (event->kind == MR_EVENT_DESIGN || (query != NULL && strcasestr (query, "millrace")))
        get_post (self, DUTY_EVALUATE, mr_object_get_name (conditions->pdata[i]))->next = 0;
    }
  g_source_set_ready_time (&self->source, 0);
}

MrSentry *
mr_sentry_start (MrAgent *agent)
{
  static GSourceFuncs funcs = { .dispatch = dispatch };
  MrSentry *self = (MrSentry *) g_source_new (&funcs, sizeof (MrSentry));

  self->agent = agent;
  self->state = mr_agent_get_state_folder (agent);
  self->options = (MrRunOptions){ .context = mr_agent_get_context (agent),
                                  .history = mr_agent_get_history_path (agent),
                                  .callbacks = { .notice = on_notice, .data = self } };
  self->cancellable = g_cancellable_new ();
  self->news = g_async_queue_new ();
  for (Duty duty = 0; duty < N_DUTIES; duty++)
    self->posts[duty] = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, post_free);
  self->queries = g_thread_pool_new (work, self, QUERIES_AT_ONCE, FALSE, NULL);
  self->couriers = g_thread_pool_new (work, self, -1, FALSE, NULL);
  mr_agent_listen (agent, on_event, self);
  g_source_set_ready_time (&self->source, 0);
  g_source_attach (&self->source, NULL);
  return self;
}

void
mr_sentry_free (MrSentry *self)
{
  mr_agent_unlisten (self->agent, self);
  g_cancellable_cancel (self->cancellable);
  g_thread_pool_free (self->queries, TRUE, TRUE);
  g_thread_pool_free (self->couriers, TRUE, TRUE);
  hear_news (self);
  for (Duty duty = 0; duty < N_DUTIES; duty++)
    g_hash_table_unref (self->posts[duty]);
  g_async_queue_unref (self->news);
  g_object_unref (self->cancellable);
  g_source_destroy (&self->source);
  g_source_unref (&self->source);
}
