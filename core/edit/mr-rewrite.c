/* Changing names within expressions. Only their spans are replaced, so the rest stays as typed. */
#include "base/mr-names.h"
#include "edit/mr-edit-private.h"
#include "edit/mr-edit-test.h"
#include "model/mr-variable-calls.h"
#include "model/mr-workflow.h"
#include "sql/mr-parse.h"

typedef struct
{
  MrSpan span;
  char *text;
} Splice;

struct _MrSplices
{
  GArray *list; /* Splice */
  const char *text;
  const char *property;
  MrRewriteFunc rewrite;
  gpointer data;
};

void
mr_splices_add (MrSplices *self, MrSpan span, char *text)
{
  Splice splice = { span, text };

  g_array_append_val (self->list, splice);
}

static void
clear_splice (gpointer splice)
{
  g_free (((Splice *) splice)->text);
}

static int
compare_splices (gconstpointer a, gconstpointer b)
{
  return ((const Splice *) a)->span.start - ((const Splice *) b)->span.start;
}

static gboolean
visit (MrExpr *expr, gpointer data)
{
  MrSplices *self = data;

  self->rewrite (expr, self->text, self->property, self, self->data);
  return TRUE;
}

/* Returns: (transfer full) (nullable): the new text, if it is to change. */
static char *
rewrite_text (MrSplices splices, gboolean is_order)
{
  g_autoptr (GArray) list = g_array_new (FALSE, FALSE, sizeof (Splice));
  g_autoptr (GArray) order = NULL;
  g_autoptr (GPtrArray) exprs = NULL;
  GString *result;
  int done = 0;

  if (mr_is_empty (splices.text))
    return NULL;
  g_array_set_clear_func (list, clear_splice);
  splices.list = list;
  if (is_order)
    order = mr_parse_order (splices.text, NULL, NULL);
  else
    exprs = mr_parse_expr_list (splices.text, NULL, NULL);
  for (guint i = 0; order != NULL && i < order->len; i++)
    mr_expr_walk (g_array_index (order, MrOrder, i).expr, visit, &splices);
  for (guint i = 0; exprs != NULL && i < exprs->len; i++)
    mr_expr_walk (exprs->pdata[i], visit, &splices);
  if (list->len == 0)
    return NULL;

  result = g_string_new (NULL);
  g_array_sort (list, compare_splices);
  for (guint i = 0; i < list->len; i++)
    {
      const Splice *splice = &g_array_index (list, Splice, i);

      /* The operand of a simple CASE is in the tree once for each WHEN. */
      if (splice->span.start < done)
        continue;
      g_string_append_len (result, splices.text + done, splice->span.start - done);
      g_string_append (result, splice->text);
      done = splice->span.end;
    }
  return g_string_free (g_string_append (result, splices.text + done), FALSE);
}

static gboolean
holds_expression (const MrComponent *component, const MrItem *item)
{
  return item->role != MR_ITEM_OPTION && component->kind != MR_COMPONENT_INPUT
         && component->kind != MR_COMPONENT_NATIVE;
}

gboolean
mr_component_rewrite (MrComponent *component, MrRewriteFunc rewrite, gpointer data)
{
  gboolean changed = FALSE;

  for (const MrPropertySpec *spec = mr_properties_get_specs (component->properties);
       spec->name != NULL; spec++)
    {
      MrSplices splices = { NULL, mr_component_get (component, spec->name), spec->name, rewrite,
                            data };
      g_autofree char *text =
          spec->kind == MR_PROPERTY_EXPRESSION ? rewrite_text (splices, FALSE) : NULL;

      if (text != NULL)
        mr_properties_set (component->properties, spec->name, text);
      changed |= text != NULL;
    }

  for (guint i = 0; i < component->items->len; i++)
    {
      MrItem *item = component->items->pdata[i];
      MrSplices splices = { NULL, item->text, NULL, rewrite, data };
      g_autofree char *text = holds_expression (component, item)
                                  ? rewrite_text (splices, item->role == MR_ITEM_ORDER)
                                  : NULL;

      if (text != NULL)
        mr_set_string (&item->text, text);
      changed |= text != NULL;
    }
  return changed;
}

static const char *
look_up (GHashTable *names, const char *name, gsize length)
{
  g_autofree char *head = g_strndup (name, length);
  g_autofree char *folded = mr_name_fold (head);

  return g_hash_table_lookup (names, folded);
}

static void
rewrite_qualifier (const MrExpr *expr, const char *text, const char *property, MrSplices *splices,
                   gpointer names)
{
  MrSpan span = { expr->span.start, expr->span.start };
  gboolean quoted = FALSE;
  const char *name;

  if (expr->kind != MR_EXPR_COLUMN || expr->qualifier == NULL)
    return;
  name = look_up (names, expr->qualifier, strlen (expr->qualifier));
  if (name == NULL)
    return;
  for (; span.end < expr->span.end && (quoted || text[span.end] != '.'); span.end++)
    quoted ^= text[span.end] == '"';
  mr_splices_add (splices, span, mr_format_name (name));
}

/* Returns: (transfer full): @reference, which may be SPLIT.BRANCH, under its new name. */
static char *
dup_renamed (GHashTable *names, const char *reference)
{
  gsize length = strcspn (reference, ".");
  const char *name = look_up (names, reference, length);

  return name != NULL ? g_strconcat (name, reference + length, NULL) : g_strdup (reference);
}

void
mr_mapping_rename_components (MrMapping *mapping, GHashTable *names)
{
  for (guint i = 0; g_hash_table_size (names) > 0 && i < mapping->components->len; i++)
    {
      MrComponent *component = mapping->components->pdata[i];
      g_autofree char *name = dup_renamed (names, component->name);

      mr_set_string (&component->name, name);
      for (guint port = 0; port < component->inputs->len; port++)
        {
          g_autofree char *input = dup_renamed (names, component->inputs->pdata[port]);

          mr_component_set_input (component, port, input);
        }
      for (const MrPropertySpec *spec = mr_properties_get_specs (component->properties);
           spec->name != NULL; spec++)
        if (spec->kind == MR_PROPERTY_COMPONENT
            && mr_properties_is_set (component->properties, spec->name))
          {
            g_autofree char *other = dup_renamed (names, mr_component_get (component, spec->name));

            mr_properties_set (component->properties, spec->name, other);
          }
      mr_component_rewrite (component, rewrite_qualifier, names);
    }
}

typedef struct
{
  const char *name, *new_name;
  gboolean found;
} VariableSearch;

static void
rewrite_variable (const MrExpr *expr, const char *text, const char *property, MrSplices *splices,
                  gpointer data)
{
  VariableSearch *search = data;
  g_autoptr (GString) name = NULL;
  const MrExpr *argument;

  if (!mr_expr_is_call (expr, "var") || expr->args->len != 1)
    return;
  argument = expr->args->pdata[0];
  if (argument->kind != MR_EXPR_LITERAL)
    return;
  name = g_string_new (NULL);
  mr_value_append (argument->value, name);
  if (!mr_name_equal (name->str, search->name))
    return;
  search->found = TRUE;
  if (search->new_name != NULL)
    mr_splices_add (splices, argument->span, g_strdup_printf ("'%s'", search->new_name));
}

/* Spares the parser nearly all components. A variable's name is ASCII. */
static gboolean
mentions (const MrComponent *component, const char *name)
{
  for (guint i = 0; i < component->items->len; i++)
    if (strcasestr (((const MrItem *) component->items->pdata[i])->text, name) != NULL)
      return TRUE;
  for (const MrPropertySpec *spec = mr_properties_get_specs (component->properties);
       spec->name != NULL; spec++)
    if (mr_properties_is_set (component->properties, spec->name)
        && strcasestr (mr_component_get (component, spec->name), name) != NULL)
      return TRUE;
  return FALSE;
}

static char *
rewrite_call (const char *name, gpointer data)
{
  VariableSearch *search = data;

  if (!mr_name_equal (name, search->name))
    return NULL;
  search->found = TRUE;
  return search->new_name != NULL ? g_strdup_printf ("var('%s')", search->new_name) : NULL;
}

static void
rewrite_calls (MrProperties *properties, MrPropertyKind kind, VariableSearch *search)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (spec->kind == kind && mr_properties_is_set (properties, spec->name))
      {
        g_autofree char *text = mr_variable_calls_replace (
            mr_properties_get (properties, spec->name), rewrite_call, search);

        if (search->new_name != NULL)
          mr_properties_set (properties, spec->name, text);
      }
}

static void
rewrite_step (MrProperties *properties, VariableSearch *search)
{
  rewrite_calls (properties, MR_PROPERTY_SQL, search);
  rewrite_calls (properties, MR_PROPERTY_EXPRESSION, search);
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    if (spec->kind == MR_PROPERTY_VARIABLE
        && mr_names (mr_properties_get (properties, spec->name), search->name))
      {
        search->found = TRUE;
        if (search->new_name != NULL)
          mr_properties_set (properties, spec->name, search->new_name);
      }
}

gboolean
mr_object_rewrite_variable (MrObject *object, const char *name, const char *new_name)
{
  MrMapping *mapping = (MrMapping *) object;
  MrWorkflow *workflow = (MrWorkflow *) object;
  VariableSearch search = { name, new_name };

  if (object->kind == MR_OBJECT_TEST)
    return mr_mapping_test_rewrite_variable (object, name, new_name);
  rewrite_calls (object->properties, MR_PROPERTY_SQL, &search);
  rewrite_calls (object->properties, MR_PROPERTY_EXPRESSION, &search);
  for (guint i = 0; object->kind == MR_OBJECT_MAPPING && i < mapping->components->len; i++)
    if (mentions (mapping->components->pdata[i], name))
      {
        MrComponent *component = mapping->components->pdata[i];

        mr_component_rewrite (component, rewrite_variable, &search);
        rewrite_calls (component->properties, MR_PROPERTY_SQL, &search);
      }
  for (guint i = 0; object->kind == MR_OBJECT_WORKFLOW && i < workflow->steps->len; i++)
    rewrite_step (((MrWorkflowStep *) workflow->steps->pdata[i])->properties, &search);
  return search.found;
}

char *
mr_name_list_replace (const char *list, const char *name, const char *new_name)
{
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");

  for (char **each = names; *each != NULL; each++)
    if (mr_name_equal (*each, name))
      {
        mr_set_string (each, new_name);
        return mr_name_list_format ((const char *const *) names);
      }
  return NULL;
}
