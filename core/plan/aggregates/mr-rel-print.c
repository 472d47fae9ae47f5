/* Fingerprints of relational trees. */
#include "plan/aggregates/mr-flat.h"

typedef struct
{
  MrRelPrinter *printer;
  GHashTable *done; /* MrRel -> its hash, as subtrees are shared */
} Printing;

/* One node. A column is written as its place among those of the inputs. */
typedef struct
{
  MrRelPrinter *printer;
  const MrProject *project;
  GHashTable *places;
  GString *out;
} Node;

static void
put_text (Node *self, const char *text)
{
  if (text != NULL)
    g_string_append_printf (self->out, "%zu:%s", strlen (text), text);
  g_string_append_c (self->out, ' ');
}

static void
put_type (Node *self, MrType type)
{
  g_string_append_printf (self->out, "<%u %u %d %u>", type.kind, type.precision, type.scale,
                          type.length);
}

static void
put_value (Node *self, const MrValue *value)
{
  g_autofree char *text = value != NULL ? mr_value_to_string (value) : NULL;

  put_text (self, text);
}

static void
put_parameter (Node *self, const char *name)
{
  MrRelPrinter *printer = self->printer;
  const MrObject *variable = g_str_has_prefix (name, MR_PARAMETER_VARIABLE)
                                 ? mr_project_get (self->project, MR_OBJECT_VARIABLE,
                                                   name + strlen (MR_PARAMETER_VARIABLE))
                                 : NULL;

  printer->unsteady |= variable == NULL || mr_object_get (variable, "query") != NULL;
  if (variable == NULL)
    return;
  put_text (self, mr_object_get (variable, "query"));
  put_value (self, printer->lookup != NULL ? printer->lookup (printer->data, name) : NULL);
}

static void put_expr (Node *self, const MrExpr *expr);

static void
put_exprs (Node *self, const GPtrArray *exprs)
{
  g_string_append_c (self->out, '(');
  for (guint i = 0; exprs != NULL && i < exprs->len; i++)
    put_expr (self, exprs->pdata[i]);
  g_string_append_c (self->out, ')');
}

static void
put_order (Node *self, const GArray *order)
{
  g_string_append_c (self->out, '[');
  for (guint i = 0; order != NULL && i < order->len; i++)
    {
      const MrOrder *term = &g_array_index (order, MrOrder, i);

      put_expr (self, term->expr);
      g_string_append_printf (self->out, "%d%d", !term->descending, !term->nulls_first);
    }
  g_string_append_c (self->out, ']');
}

static void
put_expr (Node *self, const MrExpr *expr)
{
  g_string_append_c (self->out, ',');
  if (expr == NULL)
    return;
  if (expr->kind == MR_EXPR_COLUMN)
    {
      g_string_append_printf (
          self->out, "#%u",
          GPOINTER_TO_UINT (g_hash_table_lookup (self->places, GINT_TO_POINTER (expr->slot))));
      return;
    }
  put_type (self, expr->type);
  put_text (self, expr->name);
  if (expr->kind == MR_EXPR_LITERAL)
    put_value (self, expr->value);
  if (expr->kind == MR_EXPR_PARAMETER)
    put_parameter (self, expr->name);
  if (expr->kind != MR_EXPR_CALL)
    return;
  g_string_append_c (self->out, expr->distinct ? 'd' : 'a');
  put_exprs (self, expr->args);
  put_order (self, expr->order);
  put_expr (self, expr->filter);
  if (expr->over == NULL)
    return;
  put_exprs (self, expr->over->partition);
  put_order (self, expr->over->order);
  g_string_append_printf (self->out, "%d%d%d%d", expr->over->mode, expr->over->start,
                          expr->over->end, expr->over->exclusion);
  put_expr (self, expr->over->start_offset);
  put_expr (self, expr->over->end_offset);
}

static void
put_source (Node *self, const MrRel *rel)
{
  MrPlanner *planner = self->printer->planner;
  const MrPlace *place =
      planner != NULL ? mr_planner_get_place_of (planner, rel->datastore, NULL) : NULL;

  put_text (self, place != NULL ? place->identity : rel->datastore->object.name);
  put_text (self, mr_datastore_get_resource (rel->datastore));
  put_text (self, mr_object_get (rel->datastore, "bad-rows"));
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (MR_OBJECT_DATASTORE);
       spec->name != NULL; spec++)
    if ((spec->flags & MR_PROPERTY_FOR_FILES) != 0)
      put_text (self, mr_object_get (rel->datastore, spec->name));
  for (guint i = 0; i < rel->stored->len; i++)
    {
      const MrColumn *column = rel->stored->pdata[i];

      put_text (self, column->name);
      put_type (self, column->type);
      put_text (self, column->format);
      put_text (self, column->path);
    }
}

static const char *
print (Printing *self, const MrRel *rel)
{
  const char *hash = g_hash_table_lookup (self->done, rel);
  g_autoptr (GHashTable) places = NULL;
  g_autoptr (GString) out = NULL;
  guint n_places = 0;
  Node node;

  if (hash != NULL)
    return hash;
  places = g_hash_table_new (NULL, NULL);
  out = g_string_new (NULL);
  node = (Node){ self->printer, mr_pool_get_project (rel->pool), places, out };
  for (guint i = 0; i < rel->inputs->len; i++)
    {
      const MrRel *input = mr_rel_input (rel, i);

      put_text (&node, print (self, input));
      for (guint c = 0; c < input->columns->len; c++)
        g_hash_table_insert (places, GINT_TO_POINTER (((MrExpr *) input->columns->pdata[c])->slot),
                             GUINT_TO_POINTER (++n_places));
    }
  self->printer->unsteady |= rel->tied || rel->kind == MR_REL_NATIVE;
  g_string_append_printf (out, "%d %d %u %d %" G_GINT64_FORMAT " %" G_GINT64_FORMAT " ", rel->kind,
                          rel->join, rel->n_groups, !rel->distinct, rel->limit, rel->offset);
  put_text (&node, rel->sql);
  if (rel->datastore != NULL)
    put_source (&node, rel);
  for (guint i = 0; rel->kind == MR_REL_VALUES && i < rel->exprs->len; i++)
    put_exprs (&node, rel->exprs->pdata[i]);
  put_exprs (&node, rel->kind != MR_REL_VALUES ? rel->exprs : NULL);
  put_expr (&node, rel->condition);
  put_order (&node, rel->order);
  hash = mr_pool_text (
      rel->pool, g_compute_checksum_for_string (G_CHECKSUM_SHA256, out->str, (gssize) out->len));
  g_hash_table_insert (self->done, (gpointer) rel, (gpointer) hash);
  return hash;
}

const char *
mr_rel_print (const MrRel *rel, MrRelPrinter *printer)
{
  g_autoptr (GHashTable) done = g_hash_table_new (NULL, NULL);

  return print (&(Printing){ printer, done }, rel);
}
