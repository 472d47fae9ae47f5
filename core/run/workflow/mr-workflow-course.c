/* Which steps of a workflow run when. Each try has a thread; all else happens here, under the lock.
 */
#include "run/workflow/mr-workflow-private.h"

#include "base/mr-duration.h"
#include "run/mr-notice.h"

/* A handler of the cancellable could not take the lock, which is held while steps are cancelled. */
#define CANCEL_POLL (100 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_BACK_OFF G_TIME_SPAN_HOUR

/* The first four are of a step that has not started, and are worked out afresh in each round. */
typedef enum
{
  WAITING,
  HELD,    /* behind a failure, which may yet be resolved */
  DORMANT, /* an exception step without a failure */
  READY,
  RUNNING,
  PAUSED, /* before a retry */
  PASSED,
  FAILED,
} State;

/* Times are on the monotonic clock. */
typedef struct
{
  const MrStepNode *node;
  char *path;
  char *key; /* (nullable) until its first try */
  gboolean catches_any;
  State state;
  GPtrArray *files;  /* (nullable) until it is first ready */
  GPtrArray *caught; /* the Slot whose failures it was started for */
  MrStepTry *attempt;
  GThread *thread;
  gboolean ended, timed_out;
  MrStepReport *entry; /* of its last try */
  guint tries;
  gint64 started, due;        /* of the time-out or the retry; 0: never */
  guint failed_in, caught_in; /* rounds */
  GError *failure;
} Slot;

typedef struct
{
  MrWorkflowRun *run;
  const MrWorkflow *workflow;
  gboolean exceptional;
  Slot *slots;
  guint n_slots, n_running, most_running, round;
} Course;

static const char *
get (const Slot *slot, const char *property)
{
  return mr_workflow_step_get (slot->node->step, property);
}

static gint64
get_duration (const Slot *slot, const char *property)
{
  gint64 duration = 0;

  if (get (slot, property) != NULL)
    mr_duration_parse (get (slot, property), &duration, NULL);
  return duration;
}

static Slot *
linked (const Course *self, const Slot *slot, MrLink link, guint index)
{
  return &self->slots[((MrStepNode *) slot->node->links[link]->pdata[index])->index];
}

static gboolean
is_active (const Slot *slot)
{
  return slot->state == WAITING || slot->state == READY || slot->state == RUNNING
         || slot->state == PAUSED;
}

/* Fills @slot->caught with the failures that are new to it. Any failure counts only once nothing
 * else can run, as a more particular exception step may resolve it. */
static gboolean
find_caught (Course *self, Slot *slot, gboolean still)
{
  g_ptr_array_set_size (slot->caught, 0);
  for (guint i = 0; i < slot->node->links[MR_LINK_CATCHES]->len; i++)
    if (linked (self, slot, MR_LINK_CATCHES, i)->failed_in > slot->caught_in)
      g_ptr_array_add (slot->caught, linked (self, slot, MR_LINK_CATCHES, i));
  for (guint i = 0; still && slot->catches_any && i < self->n_slots; i++)
    if (self->slots[i].state == FAILED && self->slots[i].failed_in > slot->caught_in
        && !self->slots[i].node->exceptional)
      g_ptr_array_add (slot->caught, &self->slots[i]);
  return slot->caught->len > 0;
}

static State
judge (Course *self, Slot *slot, gboolean still)
{
  gboolean waits = FALSE, follows = FALSE, held = FALSE;

  for (guint i = 0; i < slot->node->links[MR_LINK_AFTER]->len; i++)
    {
      const Slot *earlier = linked (self, slot, MR_LINK_AFTER, i);

      if (earlier->state == FAILED || earlier->state == HELD)
        return HELD;
      waits |= is_active (earlier);
      follows |= earlier->state == PASSED;
    }
  for (guint i = 0; i < slot->node->links[MR_LINK_CATCHES]->len; i++)
    {
      waits |= is_active (linked (self, slot, MR_LINK_CATCHES, i));
      held |= linked (self, slot, MR_LINK_CATCHES, i)->state == HELD;
    }
  if (waits)
    return WAITING;
  if (get (slot, "catches") != NULL)
    return find_caught (self, slot, still) ? READY : held ? HELD : DORMANT;
  return follows || !slot->node->exceptional ? READY : DORMANT;
}

/* An exception step that has run is run again for a later failure, and so is what follows it. */
static void
rearm (Course *self)
{
  for (Slot *slot = self->slots; slot < self->slots + self->n_slots; slot++)
    {
      gboolean again =
          slot->state == PASSED && slot->node->exceptional && find_caught (self, slot, TRUE);

      for (guint i = 0; slot->state == PASSED && slot->node->exceptional
                        && i < slot->node->links[MR_LINK_AFTER]->len;
           i++)
        again |= linked (self, slot, MR_LINK_AFTER, i)->state == WAITING;
      if (again)
        {
          slot->state = WAITING;
          slot->tries = 0;
        }
    }
}

static gpointer
work (gpointer data)
{
  Slot *slot = data;
  MrWorkflowRun *run = slot->attempt->run;

  mr_step_try_make (slot->attempt);
  g_mutex_lock (&run->lock);
  slot->ended = TRUE;
  g_cond_broadcast (&run->changed);
  g_mutex_unlock (&run->lock);
  return NULL;
}

/* Steps that write one file take turns here, rather than time out on each other's lock. */
static gboolean
take_files (MrWorkflowRun *run, Slot *slot)
{
  if (slot->files == NULL)
    slot->files =
        mr_workflow_step_list_files (slot->node->step, run->project, run->options->context);
  for (guint i = 0; i < slot->files->len; i++)
    if (g_hash_table_contains (run->busy, slot->files->pdata[i]))
      return FALSE;
  for (guint i = 0; i < slot->files->len; i++)
    g_hash_table_add (run->busy, g_strdup (slot->files->pdata[i]));
  return TRUE;
}

/* Returns: (transfer full): the failure of @slot, unless that may quote rows: the variable is made
 * to be sent out. */
static char *
dup_harmless_failure (const Slot *slot)
{
  int code = slot->failure->code;

  if (slot->timed_out || slot->node->step->kind == MR_WORK_FAIL || code == MR_ERROR_NOT_FOUND
      || code == MR_ERROR_UNLOADED || code == MR_ERROR_UNOWNED || code == MR_ERROR_MASS_DELETE
      || code == MR_ERROR_BUSY || code == MR_ERROR_TRANSIENT)
    return g_utf8_make_valid (slot->entry->error, -1);
  return g_strdup_printf (
      _ ("The step “%s” failed. Millrace’s own history and log have the cause."),
      slot->node->step->name);
}

static void
hand_over_failure (Course *self, Slot *slot)
{
  const char *name = get (slot, "error-into");
  const MrObject *variable =
      name != NULL ? mr_project_find (self->run->project, MR_OBJECT_VARIABLE, name, NULL) : NULL;
  const Slot *first = slot->caught->pdata[0];

  slot->caught_in = self->round;
  if (variable != NULL)
    g_hash_table_insert (self->run->variables, g_strdup (variable->name),
                         dup_harmless_failure (first));
}

/* An exception step has a new one for each failure that it is started for. */
static char *
dup_key (const Course *self, const Slot *slot)
{
  g_autofree char *seed = g_strconcat (self->run->token, slot->path, NULL);
  g_autofree char *hex = g_compute_checksum_for_string (G_CHECKSUM_SHA256, seed, -1);

  if (self->exceptional || slot->node->exceptional)
    return g_uuid_string_random ();
  return g_strdup_printf ("%.8s-%.4s-4%.3s-8%.3s-%.12s", hex, hex + 8, hex + 12, hex + 15,
                          hex + 18);
}

static void
start (Course *self, Slot *slot)
{
  gint64 timeout = get_duration (slot, "timeout");

  if (self->n_running >= self->most_running || !take_files (self->run, slot))
    return;
  if (slot->tries == 0)
    {
      g_free (slot->key);
      slot->key = dup_key (self, slot);
    }
  if (slot->tries++ == 0 && slot->caught->len > 0)
    hand_over_failure (self, slot);
  self->n_running++;
  slot->state = RUNNING;
  slot->ended = slot->timed_out = FALSE;
  slot->started = g_get_monotonic_time ();
  slot->due = timeout > 0 ? slot->started + timeout : 0;
  slot->entry = mr_workflow_run_add (self->run, slot->path, slot->node->step);
  mr_workflow_run_note (self->run, slot->entry, MR_OUTCOME_RUNNING);
  slot->attempt = mr_step_try_new (self->run, slot->node->step, slot->path);
  slot->attempt->key = slot->key;
  slot->attempt->exceptional = self->exceptional || slot->node->exceptional;
  slot->thread = g_thread_new ("step", work, slot);
}

static void
pass (Course *self, Slot *slot, MrStepOutcome outcome)
{
  slot->state = PASSED;
  g_hash_table_add (self->run->settled, g_strdup (slot->path));
  mr_workflow_run_note (self->run, slot->entry, outcome);
}

static void
succeed (Course *self, Slot *slot)
{
  const MrStepTry *attempt = slot->attempt;

  if (attempt->variable != NULL)
    g_hash_table_insert (self->run->variables, g_strdup (attempt->variable->object.name),
                         g_strdup (attempt->value));
  pass (self, slot, attempt->skipped ? MR_OUTCOME_SKIPPED : MR_OUTCOME_DONE);
  if (attempt->skipped || !mr_properties_get_boolean (slot->node->step->properties, "resolves"))
    return;
  for (guint i = 0; i < slot->caught->len; i++)
    if (((Slot *) slot->caught->pdata[i])->state == FAILED)
      pass (self, slot->caught->pdata[i], MR_OUTCOME_RESOLVED);
}

static void
pause_for_retry (Course *self, Slot *slot)
{
  gint64 first = get_duration (slot, "back-off");
  gint64 pause = first;
  g_autofree char *shown = NULL;

  for (guint i = 1; i < slot->tries; i++)
    pause = MIN (2 * pause, MAX (first, LONGEST_BACK_OFF));
  shown = mr_duration_describe (pause);
  slot->state = PAUSED;
  slot->due = g_get_monotonic_time () + pause;
  mr_workflow_run_note (self->run, slot->entry, MR_OUTCOME_RETRIED);
  mr_notice (self->run->options, _ ("Step “%s” failed, and is tried again in %s. %s"), slot->path,
             shown, slot->failure->message);
}

static void
fail (Course *self, Slot *slot, gboolean stopping)
{
  g_clear_error (&slot->failure);
  if (slot->timed_out)
    mr_fail (&slot->failure, MR_ERROR_FAILED, _ ("It was stopped at its time-out of %s."),
             get (slot, "timeout"));
  else
    slot->failure = g_steal_pointer (&slot->attempt->failure);
  mr_set_string (&slot->entry->error, slot->failure->message);

  slot->state = FAILED;
  if (stopping)
    mr_workflow_run_note (self->run, slot->entry, MR_OUTCOME_STOPPED);
  else if (slot->tries <= g_ascii_strtoull (get (slot, "retries"), NULL, 10))
    pause_for_retry (self, slot);
  else
    {
      slot->failed_in = self->round;
      if (g_str_equal (get (slot, "failure"), "continue"))
        pass (self, slot, MR_OUTCOME_IGNORED);
      else
        mr_workflow_run_note (self->run, slot->entry, MR_OUTCOME_FAILED);
    }
}

static void
collect (Course *self, Slot *slot, gboolean stopping)
{
  g_thread_join (slot->thread);
  self->n_running--;
  for (guint i = 0; i < slot->files->len; i++)
    g_hash_table_remove (self->run->busy, slot->files->pdata[i]);
  g_cond_broadcast (&self->run->changed);
  slot->entry->duration = g_get_monotonic_time () - slot->started;
  slot->entry->rows = slot->attempt->rows;
  /* A step that committed as its time ran out is done. */
  if (slot->attempt->failure == NULL)
    succeed (self, slot);
  else
    fail (self, slot, stopping);
  g_clear_pointer (&slot->attempt, mr_step_try_free);
}

static void
tend_running (Course *self, gboolean stopping)
{
  for (Slot *slot = self->slots; slot < self->slots + self->n_slots; slot++)
    if (slot->state == RUNNING && slot->ended)
      collect (self, slot, stopping);
    else if (slot->state == RUNNING
             && (stopping || (slot->due != 0 && g_get_monotonic_time () >= slot->due)))
      {
        slot->timed_out |= !stopping;
        slot->due = 0;
        g_cancellable_cancel (slot->attempt->cancellable);
      }
}

/* Starts what can start, and brings *@until forward to the next time-out or retry.
 * Returns: whether any step runs or is yet to. */
static gboolean
advance (Course *self, gboolean still, gint64 *until)
{
  gint64 now = g_get_monotonic_time ();
  gboolean active = FALSE;

  for (Slot *slot = self->slots; slot < self->slots + self->n_slots; slot++)
    {
      if (slot->state < READY)
        slot->state = judge (self, slot, still);
      if (slot->state == READY || (slot->state == PAUSED && now >= slot->due))
        start (self, slot);
      if ((slot->state == RUNNING || slot->state == PAUSED) && slot->due > now)
        *until = MIN (*until, slot->due);
      active |= is_active (slot);
    }
  return active;
}

static void
drive (Course *self, GCancellable *cancellable)
{
  while (TRUE)
    {
      gboolean stopping = g_cancellable_is_cancelled (cancellable);
      gint64 until = g_get_monotonic_time () + CANCEL_POLL;

      self->round++;
      tend_running (self, stopping);
      if (stopping && self->n_running == 0)
        return;
      if (!stopping && !advance (self, FALSE, &until))
        {
          rearm (self);
          if (!advance (self, FALSE, &until) && !advance (self, TRUE, &until))
            return;
        }
      g_cond_wait_until (&self->run->changed, &self->run->lock, until);
    }
}

static gboolean
conclude (Course *self, GCancellable *cancellable, GError **error)
{
  const Slot *first = NULL;
  gboolean unfinished = FALSE;

  for (Slot *slot = self->slots; slot < self->slots + self->n_slots; slot++)
    {
      if (slot->state < RUNNING && !slot->node->exceptional)
        mr_workflow_run_note (self->run,
                              mr_workflow_run_add (self->run, slot->path, slot->node->step),
                              MR_OUTCOME_UNREACHED);
      if (slot->state == FAILED && (first == NULL || slot->failed_in < first->failed_in))
        first = slot;
      unfinished |= slot->state == FAILED || is_active (slot);
    }
  if (unfinished && !mr_check_cancelled (cancellable, error))
    return FALSE;
  if (first == NULL)
    return TRUE;
  /* No other code is passed on, or a caller might run all steps again for a passing fault of one.
   */
  return mr_fail (error,
                  first->failure->code == MR_ERROR_UNOWNED
                          || first->failure->code == MR_ERROR_MASS_DELETE
                      ? first->failure->code
                      : MR_ERROR_FAILED,
                  _ ("Workflow “%s” failed at step “%s”. %s"), self->workflow->object.name,
                  first->node->step->name, first->failure->message);
}

gboolean
mr_workflow_follow (MrWorkflowRun *run, const MrWorkflow *workflow, const MrStepTry *outer,
                    GCancellable *cancellable, GError **error)
{
  g_autoptr (GPtrArray) order = mr_workflow_order (workflow, error);
  Course self = { run, workflow, outer != NULL && outer->exceptional };
  gboolean done;

  if (order == NULL)
    return FALSE;
  self.most_running = (guint) g_ascii_strtoull (mr_object_get (workflow, "parallel"), NULL, 10);
  self.n_slots = order->len;
  self.slots = g_new0 (Slot, order->len);

  g_mutex_lock (&run->lock);
  for (guint i = 0; i < self.n_slots; i++)
    {
      Slot *slot = &self.slots[i];

      slot->node = order->pdata[i];
      slot->path = outer != NULL ? g_strjoin ("/", outer->path, slot->node->step->name, NULL)
                                 : g_strdup (slot->node->step->name);
      slot->catches_any = mr_workflow_step_catches_any (slot->node->step);
      slot->caught = g_ptr_array_new ();
      if (!self.exceptional && !slot->node->exceptional
          && g_hash_table_contains (run->settled, slot->path))
        slot->state = PASSED;
    }
  drive (&self, cancellable);
  done = conclude (&self, cancellable, error);
  g_mutex_unlock (&run->lock);

  for (Slot *slot = self.slots; slot < self.slots + self.n_slots; slot++)
    {
      g_free (slot->path);
      g_free (slot->key);
      g_clear_pointer (&slot->files, g_ptr_array_unref);
      g_ptr_array_unref (slot->caught);
      g_clear_error (&slot->failure);
    }
  g_free (self.slots);
  return done;
}
