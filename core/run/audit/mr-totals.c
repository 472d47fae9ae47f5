#include "run/audit/mr-totals.h"

#include "model/mr-analysis.h"
#include "model/mr-select-import.h"
#include "run/audit/mr-reconcile.h"
#include "run/query/mr-query.h"
#include "sql/mr-parse.h"

#include <math.h>

/* A sum of floats depends on the order of its rows. */
#define FLOAT_TOLERANCE 1e-9

void
mr_totals_query_free (MrTotalsQuery *self)
{
  g_free (self->sql);
  g_ptr_array_unref (self->labels);
  g_array_unref (self->kinds);
  g_free (self);
}

static const char *
get_setting (const MrObject *control, MrSide side, const char *name)
{
  g_autofree char *own = g_strconcat ("against-", name, NULL);

  if (side == MR_SIDE_AGAINST
      && (mr_object_get (control, own) != NULL || g_str_equal (name, "where")))
    return mr_object_get (control, own);
  return mr_object_get (control, name);
}

static gboolean
split_list (const char *text, GPtrArray *items, GError **error)
{
  g_autoptr (GPtrArray) exprs = text != NULL ? mr_parse_expr_list (text, NULL, error) : NULL;

  for (guint i = 0; exprs != NULL && i < exprs->len; i++)
    {
      MrSpan span = ((MrExpr *) exprs->pdata[i])->span;

      g_ptr_array_add (items, g_strndup (text + span.start, span.end - span.start));
    }
  return text == NULL || exprs != NULL;
}

static char *
write_select (const MrTotalsQuery *self, const GPtrArray *groups, const char *where)
{
  g_autofree char *table = mr_query_format_datastore (self->datastore);
  GString *sql = g_string_new ("SELECT");

  for (guint i = 0; i < groups->len + self->labels->len; i++)
    g_string_append_printf (
        sql, "%s\n  %s AS mr_%u", i > 0 ? "," : "",
        (char *) (i < groups->len ? groups->pdata[i] : self->labels->pdata[i - groups->len]),
        i + 1);
  g_string_append_printf (sql, "\nFROM %s", table);
  if (where != NULL)
    g_string_append_printf (sql, "\nWHERE (%s\n)", where);
  for (guint i = 0; i < groups->len; i++)
    g_string_append_printf (sql, "%s%u", i > 0 ? ", " : "\nGROUP BY ", i + 1);
  return g_string_free (sql, FALSE);
}

static gboolean
find_kinds (MrTotalsQuery *self, const MrProject *project, GError **error)
{
  g_autoptr (MrMapping) mapping =
      mr_mapping_from_select (project, self->control->name, self->sql, NULL, error);
  g_autoptr (MrAnalysis) analysis = mapping != NULL ? mr_analysis_new (project, mapping) : NULL;
  gboolean aggregates = FALSE;

  if (analysis == NULL || !mr_analysis_check (analysis, error))
    return FALSE;
  for (guint n = 0; n < mr_analysis_get_nodes (analysis)->len; n++)
    {
      const MrNode *node = mr_analysis_get_nodes (analysis)->pdata[n];

      aggregates |= node->component->kind == MR_COMPONENT_AGGREGATE;
      for (guint i = 0; node->component->kind == MR_COMPONENT_OUTPUT && i < node->columns->len; i++)
        {
          MrKind kind = g_array_index (node->columns, MrScopeColumn, i).type.kind;

          g_array_append_val (self->kinds, kind);
        }
    }
  return aggregates
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("Its totals must be aggregates, such as count(*) or sum(amount)."));
}

MrTotalsQuery *
mr_totals_query_new (const MrProject *project, const MrObject *control, MrSide side, GError **error)
{
  const char *property = side == MR_SIDE_TARGET ? "target" : "against";
  const char *name = mr_object_get (control, property);
  g_autoptr (MrTotalsQuery) self = g_new0 (MrTotalsQuery, 1);
  g_autoptr (GPtrArray) groups = g_ptr_array_new_with_free_func (g_free);

  self->control = control;
  self->labels = g_ptr_array_new_with_free_func (g_free);
  self->kinds = g_array_new (FALSE, FALSE, sizeof (MrKind));
  if (name == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Its property “%s” is unset. Name a datastore."), property);
  if ((self->datastore = mr_project_find (project, MR_OBJECT_DATASTORE, name, error)) == NULL
      || !split_list (get_setting (control, side, "by"), groups, error)
      || !split_list (get_setting (control, side, "totals"), self->labels, error))
    return NULL;
  self->n_groups = groups->len;
  self->sql = write_select (self, groups, get_setting (control, side, "where"));
  return find_kinds (self, project, error) ? g_steal_pointer (&self) : NULL;
}

void
mr_totals_free (MrTotals *self)
{
  g_hash_table_unref (self->groups);
  mr_rows_free (self->rows);
  g_free (self);
}

/* One side may have as an integer what the other has as a decimal of any scale. */
static char *
identify_group (const MrValue *row, guint n_groups)
{
  GString *key = g_string_new (NULL);

  for (guint i = 0; i < n_groups; i++)
    {
      MrValue value = row[i];
      g_autofree char *text = NULL;

      for (; value.kind == MR_KIND_DECIMAL && value.scale > 0 && value.digits % 10 == 0;
           value.scale--)
        value.digits /= 10;
      text = mr_value_to_string (&value);
      g_string_append_printf (key, "%08zx%s", text != NULL ? strlen (text) + 1 : 0,
                              text != NULL ? text : "");
    }
  return g_string_free (key, FALSE);
}

MrTotals *
mr_totals_read (const MrProject *project, const MrTotalsQuery *query, const MrRunOptions *options,
                GCancellable *cancellable, GError **error)
{
  g_autoptr (MrRows) rows = mr_query (project, query->control->name, query->sql,
                                      MR_CONTROL_MAX_GROUPS, options, cancellable, error);
  MrTotals *self;

  if (rows == NULL)
    return NULL;
  if (rows->more)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("“%s” has over %d groups. Group by something coarser, such as a day."),
                         query->datastore->object.name, MR_CONTROL_MAX_GROUPS);
  self = g_new0 (MrTotals, 1);
  self->rows = g_steal_pointer (&rows);
  self->groups = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < self->rows->rows->n_rows; i++)
    {
      MrValue *row = mr_batch_get_row (self->rows->rows, i);

      g_hash_table_insert (self->groups, identify_group (row, query->n_groups),
                           row + query->n_groups);
    }
  return self;
}

static double
get_real (const MrValue *value)
{
  MrScratch scratch;

  return value->kind == MR_KIND_FLOAT
             ? value->real
             : g_ascii_strtod (mr_value_spell (value, &scratch).text, NULL);
}

gboolean
mr_total_equal (const MrValue *a, const MrValue *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  if (mr_value_compare (a, b) == 0)
    return TRUE;
  return (a->kind == MR_KIND_FLOAT || b->kind == MR_KIND_FLOAT) && a->kind != MR_KIND_NULL
         && b->kind != MR_KIND_NULL
         && fabs (get_real (a) - get_real (b))
                <= FLOAT_TOLERANCE * MIN (fabs (get_real (a)), fabs (get_real (b)));
}
