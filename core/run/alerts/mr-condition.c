#include "run/alerts/mr-condition.h"

#include "base/mr-names.h"
#include "base/mr-scratch-file.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "model/mr-select-import.h"
#include "run/alerts/mr-run-tables.h"

/* Returns: (transfer full): the analysis of its query, in @wider. */
static MrAnalysis *
analyse (const MrProject *wider, const MrObject *condition, GError **error)
{
  const char *query = mr_object_get (condition, "query");
  g_autoptr (MrMapping) mapping = NULL;
  g_autoptr (MrAnalysis) analysis = NULL;

  if (query == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("It has no query. Set one."));
  mapping = mr_mapping_from_select (wider, condition->name, query, NULL, error);
  analysis = mapping != NULL ? mr_analysis_new (wider, mapping) : NULL;
  return analysis != NULL && mr_analysis_check (analysis, error) ? g_steal_pointer (&analysis)
                                                                 : NULL;
}

static gboolean
check_uses (const MrProject *project, const MrObject *condition, const MrNode *output,
            GError **error)
{
  static const char *const properties[] = { "action", "cleared" };
  g_autofree const char **names = g_new0 (const char *, output->columns->len + 1);
  g_autoptr (GVariant) row = NULL;
  g_autoptr (GVariant) key = NULL;

  for (guint i = 0; i < output->columns->len; i++)
    names[i] = g_array_index (output->columns, MrScopeColumn, i).name;
  row = mr_row_from_pairs (names, names);
  key = mr_row_pick (row, mr_object_get (condition, "key"), error);
  for (gsize i = 0; key != NULL && i < G_N_ELEMENTS (properties); i++)
    {
      const char *name = mr_object_get (condition, properties[i]);
      const MrObject *action =
          name != NULL ? mr_project_find (project, MR_OBJECT_ACTION, name, error) : NULL;

      if (name != NULL && (action == NULL || !mr_action_check (project, action, row, error)))
        return FALSE;
    }
  return key != NULL;
}

gboolean
mr_condition_check (const MrProject *project, const MrObject *condition, GError **error)
{
  g_autoptr (MrProject) wider = mr_run_tables_declare (project, "runs.db");
  g_autoptr (MrAnalysis) analysis = analyse (wider, condition, error);

  if (analysis != NULL && check_uses (project, condition, mr_analysis_get_output (analysis), error))
    return TRUE;
  g_prefix_error (error, _ ("Condition “%s”: "), condition->name);
  return FALSE;
}

static void
finding_free (gpointer data)
{
  MrFinding *self = data;

  g_free (self->subject);
  g_variant_unref (self->row);
  g_free (self);
}

/* Only values count, so that a column can be renamed. @derived (nullable) indexes those in @key. */
static char *
digest_key (GVariant *key, const GArray *derived)
{
  g_autoptr (GString) text = g_string_new (NULL);
  MrRowCell cell;

  for (gsize i = 0; i < (derived != NULL ? derived->len : g_variant_n_children (key)); i++)
    if (mr_row_get (key, derived != NULL ? (gsize) g_array_index (derived, int, i) : i, &cell))
      mr_row_cell_append_json (&cell, g_string_append_c (text, ','));
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, text->str, -1);
}

/* Of rows with one key, the first stands for all. */
static GPtrArray *
list_findings (const MrObject *condition, const MrNode *output, const MrRows *rows, GError **error)
{
  g_autoptr (GPtrArray) findings = g_ptr_array_new_with_free_func (finding_free);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  const char *declared = mr_object_get (condition, "key");

  if (rows->more)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("It is true for over %d rows. Narrow its query, or count them there."),
                         MR_CONDITION_MAX_ROWS);
  for (guint i = 0; i < rows->rows->n_rows; i++)
    {
      g_autoptr (GVariant) row = mr_row_new (rows->fields, mr_batch_get_row (rows->rows, i));
      g_autoptr (GVariant) key = mr_row_pick (row, declared, error);
      g_autofree char *subject = NULL;

      if (key == NULL)
        return NULL;
      subject = digest_key (key, declared == NULL ? output->key : NULL);
      if (g_hash_table_contains (seen, subject))
        continue;
      g_hash_table_add (seen, subject);
      g_ptr_array_add (
          findings, g_memdup2 (&(MrFinding){ g_steal_pointer (&subject), g_steal_pointer (&row) },
                               sizeof (MrFinding)));
    }
  return g_steal_pointer (&findings);
}

static GPtrArray *
find_with (const char *scratch, const MrProject *project, const MrObject *condition,
           const GPtrArray *jobs, const MrRunOptions *options, GCancellable *cancellable,
           GError **error)
{
  g_autofree char *path = g_build_filename (scratch, "runs.db", NULL);
  g_autoptr (MrProject) wider = mr_run_tables_declare (project, path);
  g_autoptr (MrAnalysis) analysis = analyse (wider, condition, error);
  MrRunOptions quiet = { .context = options->context, .variables = options->variables };
  g_autoptr (GPtrArray) sources = NULL;
  g_autoptr (MrRows) rows = NULL;

  if (analysis == NULL)
    return NULL;
  sources = mr_mapping_list_sources (wider, mr_analysis_get_mapping (analysis));
  if (!mr_run_tables_fill (project, path, sources,
                           options->context != NULL ? options->context : MR_DEFAULT_CONTEXT,
                           options->history, jobs, error))
    return NULL;
  rows = mr_preview (wider, mr_analysis_get_mapping (analysis), NULL, MR_CONDITION_MAX_ROWS, &quiet,
                     cancellable, error);
  return rows != NULL ? list_findings (condition, mr_analysis_get_output (analysis), rows, error)
                      : NULL;
}

GPtrArray *
mr_condition_find (const MrProject *project, const MrObject *condition, const GPtrArray *jobs,
                   const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autofree char *scratch = g_dir_make_tmp ("millrace-XXXXXX", error);
  GPtrArray *findings = NULL;

  if (scratch != NULL)
    {
      findings = find_with (scratch, project, condition, jobs, options, cancellable, error);
      mr_scratch_folder_remove (scratch);
    }
  if (findings == NULL)
    g_prefix_error (error, _ ("Condition “%s”: "), condition->name);
  return findings;
}
