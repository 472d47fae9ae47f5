#include "run/load/mr-backfill.h"

#include "base/mr-calendar.h"
#include "model/mr-virtual.h"
#include "run/load/mr-loader.h"
#include "run/mr-recorder.h"
#include "run/target/mr-group.h"
#include "run/target/mr-own-table.h"

#define DEFAULT_CHUNK "7 days"
#define MAX_CHUNK_MONTHS (100 * 12)

enum
{
  PROGRESS_TARGET,
  PROGRESS_RANGE,
  PROGRESS_REACHED, /* the first day that is not loaded */
  N_PROGRESS_COLUMNS,
};

static const MrOwnTable progress_table = {
  "mr_backfill",
  NULL,
  { { "target", MR_KIND_TEXT }, { "days", MR_KIND_TEXT }, { "reached", MR_KIND_TEXT } },
};

/* Days are counted as in mr-calendar.h. */
typedef struct
{
  gint32 next, end;
  MrInterval step;
  char *range;
} Course;

/* @range is NULL for all. */
static char *
select_progress (const MrTarget *target, const char *range)
{
  const MrDialect *dialect = target->engine->driver->syntax->get_dialect ();
  g_autofree char *claim = mr_dialect_quote_text (dialect, target->claim);

  if (range == NULL)
    return g_strconcat ("\"target\" = ", claim, NULL);
  return g_strdup_printf ("\"target\" = %s AND days = '%s'", claim, range);
}

gboolean
mr_backfill_forget (const MrTarget *target, MrSession *session, GError **error)
{
  g_autofree char *condition = select_progress (target, NULL);

  return mr_own_table_create (&progress_table, session, error)
         && mr_own_table_delete (&progress_table, session, condition, error);
}

/* The rows before `since` are none of the live load's, so writing them must not disturb it. */
gboolean
mr_backfill_enter (MrLoad *load, GError **error)
{
  const MrTarget *target = load->plan->targets->pdata[0];
  MrSession *session;

  if (load->options->chunk == NULL)
    return TRUE;
  session = mr_sessions_get (load->sessions, target->engine, NULL);
  if (!mr_own_table_create (&progress_table, session, error))
    return FALSE;
  if (target->since == NULL)
    return TRUE;
  if (!mr_group_create_tables (session, error)
      || (load->spared = mr_group_list_for (session, load->plan, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < load->spared->len; i++)
    if (!mr_group_exempt (((MrGroup *) load->spared->pdata[i])->id, load->plan, session, error))
      return FALSE;
  return TRUE;
}

gboolean
mr_backfill_leave (MrLoad *load, GError **error)
{
  const MrChunk *chunk = load->options->chunk;
  const MrTarget *target = load->plan->targets->pdata[0];
  g_autoptr (MrBatch) row = NULL;
  g_autofree char *condition = NULL;
  MrSession *session;

  if (chunk == NULL)
    return TRUE;
  session = mr_sessions_get (load->sessions, target->engine, NULL);
  for (guint i = 0; load->spared != NULL && i < load->spared->len; i++)
    if (!((MrGroup *) load->spared->pdata[i])->disturbed
        && !mr_group_settle (load->spared->pdata[i], session, error))
      return FALSE;
  row = mr_batch_new (N_PROGRESS_COLUMNS);
  mr_batch_copy_row (row,
                     (const MrValue[]){ mr_value_text (target->claim), mr_value_text (chunk->range),
                                        mr_value_text (chunk->to) });
  condition = select_progress (target, chunk->range);
  return mr_own_table_delete (&progress_table, session, condition, error)
         && mr_own_table_insert (&progress_table, session, row, error);
}

static gboolean
parse_day (const char *text, gint32 *out_day, GError **error)
{
  return (mr_date_is_canonical (text, strlen (text))
          && mr_date_parse (text, strlen (text), out_day))
         || mr_fail (error, MR_ERROR_USAGE, _ ("“%s” is no day. Write one as YYYY-MM-DD."), text);
}

static gboolean
parse_step (const char *text, MrInterval *out_step, GError **error)
{
  return (mr_interval_parse (text, strlen (text), out_step) && out_step->microseconds == 0
          && out_step->months >= 0 && out_step->days >= 0
          && (out_step->months > 0 || out_step->days > 0)
          && mr_interval_compare (*out_step, (MrInterval){ MAX_CHUNK_MONTHS }) <= 0)
         || mr_fail (error, MR_ERROR_USAGE,
                     _ ("“%s” is no size for a chunk. Write whole days or months, such as “7 days” "
                        "or “1 month”, of at most 100 years."),
                     text);
}

static gboolean
set_course (Course *self, const MrBackfill *backfill, const MrTarget *target, GError **error)
{
  const char *name = target->mapping->object.name;
  const char *to = backfill->to != NULL ? backfill->to : target->since;

  if (to == NULL)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Say up to which day to backfill “%s”, which has no “since”."), name);
  if (!parse_day (backfill->from, &self->next, error) || !parse_day (to, &self->end, error)
      || !parse_step (backfill->chunk != NULL ? backfill->chunk : DEFAULT_CHUNK, &self->step,
                      error))
    return FALSE;
  if (self->next >= self->end)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("No day lies from %s to before %s. Start earlier, or end later."),
                    backfill->from, to);
  if (target->since != NULL && strcmp (to, target->since) > 0)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The runs of “%s” keep the rows from %s on. End the backfill on that day."),
                    name, target->since);
  self->range = g_strconcat (backfill->from, "/", to, NULL);
  return TRUE;
}

/* The progress of a table that has since been dropped says nothing. */
static gboolean
resume (Course *self, const MrTarget *target, MrSessions *sessions, GError **error)
{
  g_autofree char *condition = select_progress (target, self->range);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrDatastore) table = mr_sessions_describe_target (sessions, target, &failure);
  g_autoptr (MrBatch) rows =
      table != NULL ? mr_own_table_select (
          &progress_table, mr_sessions_get (sessions, target->engine, NULL), condition, &failure)
                    : NULL;
  g_autofree char *reached = NULL;

  if (failure != NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  if (rows == NULL || rows->n_rows == 0)
    return TRUE;
  reached = mr_value_to_string (&rows->values[PROGRESS_REACHED]);
  if (!parse_day (reached, &self->next, error))
    return FALSE;
  mr_sessions_notice (
      sessions,
      self->next < self->end
          ? _ ("%s: carrying on from %s.")
          : _ ("%s: the days before %s are backfilled already. Restart the backfill "
               "to load them again."),
      target->mapping->object.name, reached);
  return TRUE;
}

static gboolean
start (Course *self, const MrProject *project, const GPtrArray *mappings,
       const MrBackfill *backfill, const MrRunOptions *options, GCancellable *cancellable,
       GError **error)
{
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, error);
  g_autoptr (MrPlan) plan = NULL;
  MrPlanOptions planning;

  if (sessions == NULL)
    return FALSE;
  planning = mr_sessions_get_plan_options (sessions);
  planning.outline = TRUE;
  if ((plan = mr_plan_new (project, mappings, &planning, error)) == NULL)
    return FALSE;
  if (plan->targets->len > 1)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Mapping “%s” has several targets, and a backfill loads one. Split it."),
                    mr_object_get_name (mappings->pdata[0]));
  return set_course (self, backfill, plan->targets->pdata[0], error)
         && (backfill->restart || resume (self, plan->targets->pdata[0], sessions, error));
}

static gboolean
load_chunk (MrProject **project, GPtrArray *mappings, const MrBackfill *backfill,
            const MrRunOptions *options, MrRecorder *recorder, GCancellable *cancellable,
            GError **error)
{
  MrLoader *loader = mr_loader_new (mappings, options, cancellable);
  g_autoptr (GPtrArray) reports = mr_recorder_begin (recorder, mappings, MR_STRATEGY_BATCH);
  g_autoptr (GError) failure = NULL;
  gboolean done = mr_loader_cycle (loader, project, reports, &failure);

  mr_loader_free (loader);
  mr_recorder_finish (recorder, reports, failure);
  if (done && backfill->done != NULL)
    backfill->done (options->chunk, reports->pdata[0], options->callbacks.data);
  if (!done)
    g_propagate_prefixed_error (error, g_steal_pointer (&failure),
                                _ ("The backfill stopped at %s, and will carry on from there. "),
                                options->chunk->from);
  return done;
}

gboolean
mr_backfill (const MrProject *project, const char *mapping, const MrBackfill *backfill,
             const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const MrMapping *found = mr_project_find (project, MR_OBJECT_MAPPING, mapping, error);
  g_autoptr (MrProject) current = mr_project_ref (project);
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  MrRunOptions batch = *options;
  Course course = { 0 };
  MrRecorder recorder;
  gboolean done;

  if (found == NULL || !mr_mapping_require_stored (found, error))
    return FALSE;
  g_ptr_array_add (mappings, (gpointer) found);
  batch.strategy = MR_STRATEGY_BATCH;
  done = start (&course, project, mappings, backfill, &batch, cancellable, error);
  mr_recorder_init (&recorder, project, &batch);
  while (done && course.next < course.end)
    {
      MrScratch from, to;
      MrChunk chunk = { from.text, to.text, course.range };

      from.text[mr_date_format (course.next, from.text)] = '\0';
      course.next =
          MIN (course.end, mr_days_add_months (course.next, course.step.months) + course.step.days);
      to.text[mr_date_format (course.next, to.text)] = '\0';
      batch.chunk = &chunk;
      done = load_chunk (&current, mappings, backfill, &batch, &recorder, cancellable, error);
    }
  mr_recorder_clear (&recorder);
  g_free (course.range);
  return done;
}
