/* A lookup of the version that was valid at some time. */
#include "model/analysis/mr-analysis-private.h"

#include "sql/mr-parse.h"

#define VALID_FROM "valid_from"
#define VALID_TO "valid_to"

/* Returns: (transfer full) (nullable): the table's column @name, as it is typed. */
static char *
spell_bound (const MrNode *lookup, const char *name)
{
  const GArray *columns = ((const MrNode *) lookup->inputs->pdata[1])->columns;
  int index = mr_scope_find (columns, NULL, name, NULL);
  g_autofree char *qualifier = NULL;
  g_autofree char *column = NULL;

  if (index < 0)
    return NULL;
  qualifier = mr_format_name (g_array_index (columns, MrScopeColumn, index).qualifier);
  column = mr_format_name (g_array_index (columns, MrScopeColumn, index).name);
  return g_strconcat (qualifier, ".", column, NULL);
}

char *
mr_lookup_dup_validity (const MrNode *lookup)
{
  const char *text = mr_component_get (lookup->component, "at");
  g_autofree char *from = NULL;
  g_autofree char *to = NULL;
  g_autofree char *at = NULL;

  if (mr_is_blank (text) || (from = spell_bound (lookup, VALID_FROM)) == NULL
      || (to = spell_bound (lookup, VALID_TO)) == NULL)
    return NULL;
  at = mr_format_operand (text);
  return g_strdup_printf ("%s >= %s AND (%s IS NULL OR %s < %s)", at, from, to, at, to);
}

static gboolean
check_time (MrWork *self, MrPlace place)
{
  g_autoptr (MrExpr) at = mr_work_read (self, place, (MrReading){ .wanted = MR_KIND_TIMESTAMPTZ });
  MrKind kind = at != NULL ? at->type.kind : MR_KIND_NULL;

  if (kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ)
    return TRUE;
  if (at != NULL)
    mr_work_fail (
        self, place, MR_ERROR_INVALID,
        _ ("A version is found by a date or a timestamp, but this is of type %s. Cast it."),
        mr_kind_get_name (kind));
  return FALSE;
}

void
mr_analyse_as_of (MrWork *self)
{
  MrPlace place = mr_work_at_property (self, "at");
  g_autofree char *validity = NULL;
  MrExpr *valid;

  if (mr_is_blank (place.text) || !check_time (self, place) || !self->node.valid)
    return;
  validity = mr_lookup_dup_validity (&self->node);
  if (validity == NULL)
    {
      mr_work_fail (self, place, MR_ERROR_INVALID,
                    _ ("To be read as of a time, the table needs the columns “%s” and “%s”, as the "
                       "module scd2 gives them. Pass those on, or remove the time."),
                    VALID_FROM, VALID_TO);
      return;
    }
  place.text = validity;
  valid = mr_work_read_condition (self, place, (MrReading){ 0 });
  if (valid != NULL)
    self->node.condition = self->node.condition != NULL
                               ? mr_expr_call ("and", self->node.condition, valid, NULL)
                               : valid;
}
