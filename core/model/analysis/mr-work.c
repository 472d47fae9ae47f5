/* Building one node: its problems, columns and terms. */
#include "model/analysis/mr-analysis-private.h"

GArray *
mr_ints_new (void)
{
  return g_array_new (FALSE, FALSE, sizeof (int));
}

gboolean
mr_is_blank (const char *text)
{
  return text == NULL || text[strspn (text, " \t\r\n")] == '\0';
}

static void
clear_term (gpointer data)
{
  g_clear_pointer (&((MrTerm *) data)->expr, mr_expr_unref);
}

static GArray *
terms_new (void)
{
  GArray *terms = g_array_new (FALSE, FALSE, sizeof (MrTerm));

  g_array_set_clear_func (terms, clear_term);
  return terms;
}

MrWork *
mr_work_new (MrAnalysis *analysis, const MrComponent *component)
{
  MrWork *self = g_new0 (MrWork, 1);

  self->analysis = analysis;
  self->branches = mr_ints_new ();
  self->exprs = g_ptr_array_new ();
  self->node = (MrNode){
    .component = component,
    .valid = TRUE,
    .inputs = g_ptr_array_new (),
    .scope = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn)),
    .columns = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn)),
    .passes = mr_ints_new (),
    .groups = terms_new (),
    .terms = terms_new (),
    .order = mr_order_new (),
    .rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref),
    .feeds = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref),
  };
  return self;
}

void
mr_work_free (MrWork *self)
{
  g_array_unref (self->branches);
  g_ptr_array_unref (self->exprs);
  g_clear_pointer (&self->facts, mr_facts_free);
  g_clear_pointer (&self->index, mr_column_index_free);
  g_ptr_array_unref (self->node.inputs);
  g_array_unref (self->node.scope);
  g_array_unref (self->node.columns);
  g_array_unref (self->node.passes);
  g_clear_pointer (&self->node.key, g_array_unref);
  g_clear_pointer (&self->node.condition, mr_expr_unref);
  g_array_unref (self->node.groups);
  g_array_unref (self->node.terms);
  g_array_unref (self->node.order);
  g_ptr_array_unref (self->node.rows);
  g_ptr_array_unref (self->node.feeds);
  g_clear_pointer (&self->node.reused, mr_analysis_unref);
  g_free (self);
}

MrPlace
mr_work_at_item (const MrWork *self, guint index)
{
  return (MrPlace){ NULL, (int) index, mr_work_get_item (self, index)->text };
}

MrPlace
mr_work_at_property (const MrWork *self, const char *property)
{
  const MrPropertySpec *spec = mr_property_spec_find (
      mr_properties_get_specs (self->node.component->properties), property, NULL);

  return (MrPlace){ spec->name, -1,
                    spec->kind == MR_PROPERTY_EXPRESSION ? mr_work_get (self, property) : NULL };
}

static char *
describe_item (const MrItem *item)
{
  const char *role = mr_item_role_get_name (item->role);

  return mr_is_blank (item->name) ? g_strdup (role) : g_strdup_printf ("%s “%s”", role, item->name);
}

MrProblem *
mr_work_fail (MrWork *self, MrPlace place, MrError code, const char *format, ...)
{
  g_autofree char *message = NULL;
  MrProblem *problem;
  va_list args;

  va_start (args, format);
  message = g_strdup_vprintf (format, args);
  va_end (args);

  problem = mr_problem_new (self->analysis->mapping->object.name, code, message);
  problem->component = g_strdup (self->node.component->name);
  problem->property = place.property;
  problem->item = place.item;
  if (place.item >= 0)
    problem->item_name = describe_item (mr_work_get_item (self, (guint) place.item));
  problem->text = g_strdup (place.text);
  problem->where.end = place.text != NULL ? (int) strlen (place.text) : 0;

  g_ptr_array_add (self->analysis->problems, problem);
  self->node.valid = FALSE;
  return problem;
}

MrProblem *
mr_work_fail_with (MrWork *self, MrPlace place, const GError *error)
{
  return mr_work_fail (self, place, (MrError) error->code, "%s", error->message);
}

const char *
mr_work_require (MrWork *self, const char *property)
{
  const char *value = mr_work_get (self, property);

  if (!mr_is_blank (value))
    return value;
  mr_work_fail (self, mr_work_at_property (self, property), MR_ERROR_INVALID,
                _ ("It is not set. Fill it in."));
  return NULL;
}

gconstpointer
mr_work_require_object (MrWork *self, const char *property, MrObjectKind kind)
{
  const char *name = mr_work_require (self, property);
  g_autoptr (GError) error = NULL;
  gconstpointer object =
      name != NULL ? mr_project_find (self->analysis->project, kind, name, &error) : NULL;

  if (error != NULL)
    mr_work_fail_with (self, mr_work_at_property (self, property), error);
  return object;
}

gboolean
mr_work_require_items (MrWork *self, MrItemRole role)
{
  if (mr_component_count_items (self->node.component, role) > 0)
    return TRUE;
  mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID, _ ("It has no %s. Add at least one."),
                mr_item_role_get_name (role));
  return FALSE;
}

const char *
mr_work_require_name (MrWork *self, guint item)
{
  const char *name = mr_work_get_item (self, item)->name;

  if (name != NULL && *name != '\0')
    return name;
  mr_work_fail (self, (MrPlace){ NULL, (int) item, NULL }, MR_ERROR_INVALID,
                _ ("It has no name. Give it one."));
  return "";
}

static void
append_column (MrWork *self, const MrScopeColumn *column, int slot, MrExpr *expr)
{
  g_array_append_vals (self->node.columns, column, 1);
  g_array_append_val (self->node.passes, slot);
  g_ptr_array_add (self->exprs, expr);
}

void
mr_work_pass_slot (MrWork *self, guint slot)
{
  append_column (self, mr_column_at (self->node.scope, slot), (int) slot, NULL);
}

void
mr_work_pass_input (MrWork *self, guint port, gboolean padded)
{
  const MrWork *input = mr_work_get_input (self, port);
  guint offset = 0;

  self->partial |= input == NULL || input->partial;
  if (input == NULL)
    return;

  for (guint i = 0; i < port; i++)
    if (mr_work_get_input (self, i) != NULL)
      offset += mr_work_get_input (self, i)->node.columns->len;
  for (guint i = 0; i < input->node.columns->len; i++)
    {
      mr_work_pass_slot (self, offset + i);
      mr_column_at (self->node.columns, self->node.columns->len - 1)->nullable |= padded;
    }
}

void
mr_work_add_column (MrWork *self, const char *name, MrType type, gboolean nullable, MrExpr *expr)
{
  MrScopeColumn column = { .qualifier = self->node.component->name,
                           .name = (char *) name,
                           .type = type,
                           .nullable = nullable };

  append_column (self, &column, -1, expr);
}

void
mr_work_add_term (MrWork *self, guint item, MrExpr *expr)
{
  MrTerm term = { mr_work_get_item (self, item), expr };

  g_array_append_val (term.item->role == MR_ITEM_GROUP ? self->node.groups : self->node.terms,
                      term);
  mr_work_add_column (self, mr_work_require_name (self, item),
                      expr != NULL ? expr->type : mr_type_of (MR_KIND_NULL),
                      expr == NULL || expr->nullable, expr);
}

void
mr_work_add_terms (MrWork *self, MrItemRole role, MrReading reading)
{
  for (guint i = 0; i < self->node.component->items->len; i++)
    if (mr_work_get_item (self, i)->role == role)
      mr_work_add_term (self, i, mr_work_read (self, mr_work_at_item (self, i), reading));
}

MrFacts *
mr_work_project_facts (const MrWork *self)
{
  g_autoptr (GArray) origins = g_array_copy (self->node.passes);

  for (guint i = 0; i < origins->len; i++)
    {
      const MrExpr *expr = self->exprs->pdata[i];

      if (expr != NULL
          && mr_facts_keeps_apart (expr->type, mr_column_at (self->node.columns, i)->type))
        g_array_index (origins, int, i) = mr_facts_get_origin (expr);
    }
  return mr_facts_project (mr_work_get_input (self, 0)->facts, origins);
}
