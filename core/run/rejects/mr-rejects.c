#include "run/rejects/mr-rejects.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "model/mr-rules.h"
#include "model/mr-select-import.h"
#include "plan/target/mr-outbox.h"
#include "run/load/mr-variables.h"
#include "run/load/mr-widen.h"
#include "run/mr-selection.h"
#include "run/rejects/mr-sifter.h"
#include "sql/mr-parse.h"

#define IDS_PER_STATEMENT 500

/* The columns that are shown. The target's name takes the place of the source's. */
static const MrRejectColumn shown[] = {
  MR_REJECT_ID,   MR_REJECT_SOURCE, MR_REJECT_RULE,   MR_REJECT_REASON, MR_REJECT_ORIGINAL,
  MR_REJECT_PART, MR_REJECT_LINE,   MR_REJECT_COPIES, MR_REJECT_RUN,    MR_REJECT_TIME,
};

typedef struct
{
  const MrRejectFilter *filter;
  MrRejectTaker *taker;
  const MrMapping *mapping; /* that is previewed */
} Stream;

GArray *
mr_rejects_fields_new (void)
{
  g_autoptr (GArray) kept = mr_reject_fields_new ();
  GArray *fields = mr_fields_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (shown); i++)
    {
      const MrField *field = &g_array_index (kept, MrField, shown[i]);

      mr_fields_add (fields,
                     shown[i] == MR_REJECT_SOURCE ? "target"
                     : shown[i] == MR_REJECT_PART ? "file"
                                                  : field->name,
                     field->type);
    }
  return fields;
}

static gboolean
holds (const MrValue *value, const char *text)
{
  return value->kind == MR_KIND_TEXT && g_strstr_len (value->text, value->length, text) != NULL;
}

static gboolean
breaks (const MrValue *rules, const char *rule)
{
  g_autofree char *text = mr_value_to_string (rules);
  g_auto (GStrv) names = g_strsplit (text != NULL ? text : "", ", ", -1);

  for (char **name = names; *name != NULL; name++)
    if (mr_name_equal (*name, rule))
      return TRUE;
  return FALSE;
}

static gboolean
matches (const MrRejectFilter *filter, const MrValue *row)
{
  return (filter->rule == NULL || breaks (&row[MR_REJECT_RULE], filter->rule))
         && (filter->text == NULL || holds (&row[MR_REJECT_ORIGINAL], filter->text)
             || holds (&row[MR_REJECT_REASON], filter->text)
             || holds (&row[MR_REJECT_PART], filter->text));
}

static gboolean
pour (Stream *self, const MrTarget *target, MrReader *reader, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  MrRejectTaker *taker = self->taker;

  do
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows && !taker->more; i++)
        {
          const MrValue *kept = mr_batch_get_row (batch, i);
          MrValue row[G_N_ELEMENTS (shown)];

          if (self->filter != NULL && !matches (self->filter, kept))
            continue;
          for (gsize c = 0; c < G_N_ELEMENTS (shown); c++)
            row[c] = shown[c] == MR_REJECT_SOURCE ? mr_value_text (target->datastore->object.name)
                                                  : kept[shown[c]];
          taker->more = taker->limit > 0 && taker->n_taken == taker->limit;
          if (!taker->more && !taker->take (row, taker->data, error))
            return FALSE;
          taker->n_taken += !taker->more;
        }
    }
  while (batch->n_rows > 0 && !taker->more);
  return TRUE;
}

static void
append_ids (GString *sql, const GArray *ids, guint start, guint end)
{
  for (guint i = start; i < end; i++)
    g_string_append_printf (sql, "%s%" G_GINT64_FORMAT, i > start ? ", " : "id IN (",
                            g_array_index (ids, gint64, i));
  g_string_append_c (sql, ')');
}

/* A table that no run has made yet has no rejects. */
static gboolean
pour_kept (Stream *self, const MrTarget *target, MrSessions *sessions, GError **error)
{
  const MrRejectFilter *filter = self->filter;
  g_autoptr (GString) condition = g_string_new (filter->discarded ? "discarded" : "NOT discarded");
  g_autoptr (GArray) fields = mr_reject_fields_new ();
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrReader) reader = NULL;
  g_autofree char *sql = NULL;
  MrSession *session = mr_sessions_get (sessions, target->engine, &failure);

  if (filter->run != 0)
    g_string_append_printf (condition, " AND run = %" G_GINT64_FORMAT, filter->run);
  if (filter->ids != NULL && filter->ids->len > 0)
    append_ids (g_string_append (condition, " AND "), filter->ids, 0, filter->ids->len);
  g_string_append (condition, " ORDER BY rejected_at, part, line, original");
  sql = mr_reject_select (target->check, condition->str);
  if (session != NULL && (reader = session->driver->query (session, sql, fields, &failure)) != NULL)
    pour (self, target, reader, &failure);
  if (failure == NULL || failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Returns: (transfer container): the mappings that @name stands for. *@out_only is its datastore.
 */
static GPtrArray *
select_mappings (const MrProject *project, const char *name, const MrObject **out_only,
                 GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  GPtrArray *mappings;

  *out_only = NULL;
  if (strchr (name, '.') == NULL
      || mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) != NULL)
    return mr_select_mappings (project, (const char *const[]){ name, NULL }, FALSE, error);
  if ((*out_only = mr_project_find (project, MR_OBJECT_DATASTORE, name, error)) == NULL)
    return NULL;
  mappings = g_ptr_array_new ();
  for (guint i = 0; i < all->len; i++)
    {
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, all->pdata[i]);

      if (g_ptr_array_find_with_equal_func (targets, (*out_only)->name, g_str_equal, NULL))
        g_ptr_array_add (mappings, all->pdata[i]);
    }
  return mappings;
}

/* A table in a cluster that follows changes has its rejects there. */
static gboolean
has_outbox (const MrProject *project, const GPtrArray *mappings, const char *context)
{
  g_autoptr (GPtrArray) outboxes =
      mr_outboxes_list_for_clusters (project, context, mappings, MR_STRATEGY_UNSET);

  return outboxes->len > 0;
}

/* Returns: (transfer full): a plan whose targets have a check only where @name means them, and
 * whose places are only read. */
static MrPlan *
find_checks (const MrProject *project, const char *name, MrSessions *sessions, GError **error)
{
  MrPlanOptions options = mr_sessions_get_plan_options (sessions);
  const MrObject *only;
  g_autoptr (GPtrArray) mappings = select_mappings (project, name, &only, error);
  MrPlan *plan;

  options.outline = TRUE;
  options.strategy = mappings != NULL && has_outbox (project, mappings, options.context)
                         ? MR_STRATEGY_UNSET
                         : MR_STRATEGY_BATCH;
  plan = mappings != NULL ? mr_plan_new (project, mappings, &options, error) : NULL;
  for (guint i = 0; plan != NULL && i < plan->targets->len; i++)
    {
      MrTarget *target = plan->targets->pdata[i];

      target->engine->written = FALSE;
      if (only != NULL && !g_str_equal (only->name, target->datastore->object.name))
        target->check = NULL;
      if (target->check == NULL || !target->place->driver->is_plain)
        continue;
      mr_sessions_notice (
          sessions,
          _ ("“%s” gets only plain SQL, and keeps no rejects. “millrace preview %s --rejects” "
             "finds them."),
          target->place->connection, target->mapping->object.name);
      target->check = NULL;
    }
  return plan;
}

gboolean
mr_rejects_list (const MrProject *project, const char *name, const MrRejectFilter *filter,
                 MrRejectTaker *taker, const MrRunOptions *options, GCancellable *cancellable,
                 GError **error)
{
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, error);
  g_autoptr (MrPlan) plan = sessions != NULL ? find_checks (project, name, sessions, error) : NULL;
  Stream self = { filter, taker };

  for (guint i = 0; plan != NULL && i < plan->targets->len && !taker->more; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->check != NULL && !pour_kept (&self, target, sessions, error))
        return FALSE;
    }
  return plan != NULL;
}

typedef struct
{
  GArray *ids;
  gint64 n_rows;
} Picked;

static gboolean
pick (const MrValue *row, gpointer data, GError **error)
{
  Picked *self = data;

  g_array_append_val (self->ids, row[0].integer);
  self->n_rows += row[MR_REJECTS_COPIES].integer;
  return TRUE;
}

static gboolean
mark (const MrTarget *target, const GArray *ids, gboolean discarded, MrSessions *sessions,
      GError **error)
{
  MrSession *session = mr_sessions_get_writer (sessions, target->engine, error);

  if (session == NULL || !session->driver->begin (session, error))
    return FALSE;
  for (guint i = 0; i < ids->len; i += IDS_PER_STATEMENT)
    {
      g_autoptr (GString) condition = g_string_new (NULL);

      append_ids (condition, ids, i, MIN (i + IDS_PER_STATEMENT, ids->len));
      if (!mr_session_run (session, error, "UPDATE %s SET discarded = %s WHERE %s",
                           target->check->table->name, discarded ? "true" : "false",
                           condition->str))
        return FALSE;
    }
  return session->driver->commit (session, error);
}

gint64
mr_rejects_discard (const MrProject *project, const char *name, const MrRejectFilter *filter,
                    const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, cancellable, error);
  g_autoptr (MrPlan) plan = sessions != NULL ? find_checks (project, name, sessions, error) : NULL;
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  Picked picked = { ids };
  Stream self = { filter, &(MrRejectTaker){ pick, &picked } };

  for (guint i = 0; plan != NULL && i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      g_array_set_size (ids, 0);
      if (target->check != NULL
          && (!pour_kept (&self, target, sessions, error)
              || (ids->len > 0 && !mark (target, ids, !filter->discarded, sessions, error))))
        return -1;
    }
  return plan != NULL ? picked.n_rows : -1;
}

static gboolean
drain (MrSessions *sessions, const MrFlow *flow, GError **error)
{
  g_autoptr (MrReader) reader = mr_sessions_read (sessions, flow, NULL, error);
  g_autoptr (MrBatch) batch = mr_batch_new (flow->fields->len);

  while (reader != NULL && reader->read (reader, batch, error))
    if (batch->n_rows == 0)
      return TRUE;
  return FALSE;
}

static gboolean
preview_once (const MrProject *project, MrSessions *sessions, gpointer data, MrPlan **out_plan,
              GError **error)
{
  Stream *self = data;
  MrPlanOptions options = mr_sessions_get_plan_options (sessions);
  MrPlan *plan = *out_plan = mr_plan_new_for_rejects (project, self->mapping, &options, error);
  MrValue never = mr_value_text (NULL);

  if (plan == NULL || !mr_sessions_check_sources (sessions, plan, error)
      || !mr_variables_fetch_all (project, plan, sessions, error)
      || !mr_sessions_snapshot (sessions, plan, error))
    return FALSE;
  mr_sessions_start_sifting (sessions, plan);
  for (guint i = 0; i < plan->steps->len; i++)
    {
      MrProgress progress = { .step_index = i, .n_steps = plan->steps->len };
      MrStepResult result;

      if (!mr_step_run (plan->steps->pdata[i], sessions, &progress, 0, &result, error))
        return FALSE;
    }
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];

      if (target->check != NULL && !drain (sessions, target->result, error))
        return FALSE;
    }
  for (guint i = 0; i < plan->targets->len; i++)
    {
      const MrTarget *target = plan->targets->pdata[i];
      g_autoptr (MrReader) reader =
          target->check != NULL
              ? mr_sifter_take (mr_sessions_get_sifter (sessions), target->check, 0, &never)
              : NULL;

      if (reader != NULL && !pour (self, target, reader, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_rejects_preview (const MrProject *project, const MrMapping *mapping, MrRejectTaker *taker,
                    const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrProject) current = mr_project_ref (project);
  Stream self = { NULL, taker, mapping };

  return mr_with_widening (&current, preview_once, &self, options, cancellable, error);
}

gboolean
mr_rejects_find_in_table (const MrProject *project, const char *datastore, MrRejectTaker *taker,
                          const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const MrDatastore *found = mr_project_find (project, MR_OBJECT_DATASTORE, datastore, error);
  g_autoptr (MrProject) copy = mr_project_copy (project);
  g_autoptr (MrMapping) mapping = NULL;
  g_autofree char *connection = NULL, *table = NULL, *sql = NULL;
  MrDatastore *writable;

  if (found == NULL)
    return FALSE;
  /* The table is planned as the target of a copy of itself, which is never loaded. */
  writable = mr_object_copy (found);
  mr_properties_set (writable->object.properties, "view", NULL);
  mr_properties_set (writable->object.properties, "generated", NULL);
  mr_project_put (copy, writable);
  connection = mr_datastore_dup_connection (found);
  table = mr_format_column (connection, mr_datastore_get_short_name (found));
  sql = g_strconcat ("SELECT * FROM ", table,
                     mr_datastore_holds_versions (found) ? " WHERE is_current" : NULL, NULL);
  mapping = mr_mapping_from_select (copy, found->object.name, sql, found->object.name, error);
  return mapping != NULL && mr_rejects_preview (copy, mapping, taker, options, cancellable, error);
}
