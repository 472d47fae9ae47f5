#include "run/query/mr-write-route.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"

/* Where the values of a column are stored. */
typedef struct
{
  const MrNode *source;
  const MrColumn *column;
  gboolean may_repeat;
} Origin;

/* Returns: (nullable): the target of @mapping that is @datastore. */
static const MrNode *
find_target (const MrWriteRoute *self, const MrMapping *mapping, const MrDatastore *datastore)
{
  MrAnalysis *analysis = g_hash_table_lookup (self->analyses, mapping);
  const GPtrArray *nodes;

  if (analysis == NULL)
    {
      analysis = mr_analysis_new (self->project, mapping);
      g_hash_table_insert (self->analyses, (MrMapping *) mapping, analysis);
    }
  nodes = mr_analysis_get_nodes (analysis);
  for (guint i = 0; i < nodes->len; i++)
    {
      const MrNode *node = nodes->pdata[i];

      if (node->component->kind == MR_COMPONENT_TARGET && node->datastore == datastore)
        return node->valid ? node : NULL;
    }
  return NULL;
}

/* Returns: (nullable): the mappings that @node stands for, if it is a virtual source. */
static const GPtrArray *
get_virtual (const MrWriteRoute *self, const MrNode *node)
{
  return node->component->kind == MR_COMPONENT_SOURCE
             ? mr_project_get_virtual (self->project, node->datastore->object.name)
             : NULL;
}

static const char *
name_column (const MrNode *node, guint column)
{
  return g_array_index (node->columns, MrScopeColumn, column).name;
}

const MrDatastore *
mr_write_find_shown (const MrProject *project, const MrChangeStatement *statement, GError **error)
{
  g_autofree char *name = NULL;
  g_autoptr (GPtrArray) targets = NULL;
  const MrMapping *mapping;

  if (statement->connection != NULL)
    {
      name = g_strconcat (statement->connection, ".", statement->table, NULL);
      return mr_project_find (project, MR_OBJECT_DATASTORE, name, error);
    }
  if ((mapping = mr_project_find (project, MR_OBJECT_MAPPING, statement->table, error)) == NULL)
    return NULL;
  targets = mr_mapping_list_targets (project, mapping);
  if (targets->len != 1)
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("Mapping “%s” does not have exactly one target. Name the target to "
                            "write to."),
                         mapping->object.name);
  return mr_project_find (project, MR_OBJECT_DATASTORE, targets->pdata[0], error);
}

const MrColumn *
mr_write_find_column (const MrDatastore *shown, const char *name, GError **error)
{
  const MrColumn *column = mr_datastore_find_column (shown, name);
  g_autofree char *hint = NULL;

  if (column != NULL)
    return column;
  hint = mr_name_suggest (shown->columns, mr_column_get_name, name);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no column “%s”.%s"),
                       shown->object.name, name, hint);
}

static gboolean
find_mapping (MrWriteRoute *self, GError **error)
{
  const char *name = self->shown->object.name;
  const GPtrArray *mappings = mr_project_get_virtual (self->project, name);

  if (mappings == NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Cannot write to “%s”: it is not virtual. A query changes a table only "
                       "through a virtual mapping that has “write-through” set."),
                    name);
  if (mappings->len > 1)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Cannot write to “%s”: it is the union of several mappings."), name);
  self->mapping = mappings->pdata[0];
  if (!mr_properties_get_boolean (self->mapping->object.properties, "write-through"))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Mapping “%s” is read-only. To let queries change its source, set its "
                       "property “write-through” to true."),
                    self->mapping->object.name);
  if (!mr_virtual_check_mapping (self->project, self->mapping, error))
    return FALSE;
  self->output = find_target (self, self->mapping, self->shown);
  return mr_analysis_check (g_hash_table_lookup (self->analyses, self->mapping), error);
}

/* Whether the condition of @join ties each key column of the input at @port to one value for each
 * row of the other input. */
static gboolean
joins_on_key (const MrNode *join, guint port)
{
  const MrNode *input = join->inputs->pdata[port];
  g_autoptr (GPtrArray) terms = mr_exprs_new ();
  g_autofree gboolean *tied = g_new0 (gboolean, input->columns->len + 1);

  if (join->condition != NULL)
    mr_expr_split_and (join->condition, terms);
  for (guint i = 0; i < terms->len * 2; i++)
    {
      const MrExpr *term = terms->pdata[i / 2], *side, *other;
      guint side_port = 0, other_port = 1 - port;
      MrNodeColumn column;

      if (!mr_expr_is_call (term, "="))
        continue;
      side = term->args->pdata[i % 2];
      other = term->args->pdata[1 - i % 2];
      if (side->kind != MR_EXPR_COLUMN || other->kind == MR_EXPR_CALL)
        continue;
      column = mr_node_locate_slot (join, (guint) side->slot, &side_port);
      if (other->kind == MR_EXPR_COLUMN)
        mr_node_locate_slot (join, (guint) other->slot, &other_port);
      if (side_port == port && other_port != port)
        tied[column.column] = TRUE;
    }
  for (guint i = 0; input->key != NULL && i < input->key->len; i++)
    if (!tied[g_array_index (input->key, int, i)])
      return FALSE;
  return input->key != NULL;
}

static gboolean
pass_join (const MrNode *node, guint port, Origin *origin, GError **error)
{
  const char *type = mr_component_get (node->component, "type");

  if (g_str_equal (type, "semi") || g_str_equal (type, "anti"))
    return TRUE;
  if (g_str_equal (type, "full") || g_str_equal (type, port == 0 ? "right" : "left"))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("comes from the side of the outer join “%s” that may have no row"),
                    node->component->name);
  if (joins_on_key (node, 1 - port))
    return TRUE;
  origin->may_repeat = TRUE;
  return !joins_on_key (node, port)
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("comes from the “one” side of the join “%s”, where one row may stand in "
                        "many of the mapping’s"),
                     node->component->name);
}

/* Whether each row that comes out of @node is one row of its input, whatever the others hold. */
static gboolean
keeps_rows_apart (const MrNode *node, GError **error)
{
  const MrComponent *component = node->component;

  switch (component->kind)
    {
    case MR_COMPONENT_SORT:
      return (mr_component_get (component, "limit") == NULL
              && !mr_properties_is_set (component->properties, "offset"))
             || mr_fail (error, MR_ERROR_REFUSED, _ ("comes through the limit of “%s”"),
                         component->name);
    case MR_COMPONENT_TARGET:
      return mr_component_count_items (component, MR_ITEM_ORDER) == 0
             || mr_fail (error, MR_ERROR_REFUSED,
                         _ ("comes from whichever row wins in the order of “%s”"), component->name);
    case MR_COMPONENT_SOURCE:
    case MR_COMPONENT_OUTPUT:
    case MR_COMPONENT_FILTER:
    case MR_COMPONENT_EXPRESSION:
    case MR_COMPONENT_SPLIT:
    case MR_COMPONENT_JOIN:
    case MR_COMPONENT_LOOKUP:
    case MR_COMPONENT_REUSE:
      return TRUE;
    default:
      return mr_fail (error, MR_ERROR_REFUSED,
                      _ ("comes through the %s component “%s”, whose rows are not those of one "
                         "table"),
                      mr_component_kind_get_spec (component->kind)->name, component->name);
    }
}

static gboolean trace (const MrWriteRoute *self, const MrNode *node, guint column, Origin *origin,
                       GError **error);

static gboolean
trace_target (const MrWriteRoute *self, const MrNode *target, const char *name, Origin *origin,
              GError **error)
{
  for (guint i = 0; target != NULL && i < target->columns->len; i++)
    if (g_str_equal (name_column (target, i), name))
      return trace (self, target, i, origin, error);
  return mr_fail (error, MR_ERROR_REFUSED, _ ("comes from a mapping that does not pass “check”"));
}

/* The error is the end of a sentence about the column. */
static gboolean
trace (const MrWriteRoute *self, const MrNode *node, guint column, Origin *origin, GError **error)
{
  const GPtrArray *virtual = get_virtual (self, node);
  const MrExpr *expr;
  MrNodeColumn below;
  guint port = 0;
  int slot;

  if (!keeps_rows_apart (node, error))
    return FALSE;
  if (node->reused != NULL)
    return trace (self, mr_analysis_get_output (node->reused), column, origin, error);
  if (virtual != NULL && virtual->len > 1)
    return mr_fail (error, MR_ERROR_REFUSED, _ ("comes from “%s”, the union of several mappings"),
                    node->datastore->object.name);
  if (virtual != NULL)
    return trace_target (self, find_target (self, virtual->pdata[0], node->datastore),
                         name_column (node, column), origin, error);
  if (node->component->kind == MR_COMPONENT_SOURCE)
    {
      origin->source = node;
      origin->column = mr_datastore_find_column (node->datastore, name_column (node, column));
      return TRUE;
    }

  slot = g_array_index (node->passes, int, column);
  expr = slot < 0 ? mr_node_get_column_expr (node, column) : NULL;
  if (slot < 0 && (expr == NULL || expr->kind != MR_EXPR_COLUMN))
    {
      /* What lies below may be the better reason, as an aggregate is. */
      return keeps_rows_apart (node->inputs->pdata[0], error)
             && mr_fail (error, MR_ERROR_REFUSED, _ ("is computed in “%s”"), node->component->name);
    }
  below = mr_node_locate_slot (node, (guint) (slot < 0 ? expr->slot : slot), &port);
  if (node->component->kind == MR_COMPONENT_LOOKUP && port > 0)
    return mr_fail (error, MR_ERROR_REFUSED, _ ("is looked up in “%s”"), node->component->name);
  return (node->component->kind != MR_COMPONENT_JOIN || pass_join (node, port, origin, error))
         && trace (self, below.node, below.column, origin, error);
}

static gboolean
trace_column (const MrWriteRoute *self, const MrColumn *column, Origin *origin, GError **error)
{
  g_autoptr (GError) cause = NULL;

  *origin = (Origin){ 0 };
  if (trace_target (self, self->output, column->name, origin, &cause))
    return TRUE;
  mr_fail (error, MR_ERROR_REFUSED, _ ("its column “%s” %s."), column->name, cause->message);
  return FALSE;
}

static gboolean
choose_table (MrWriteRoute *self, const Origin *origin, GError **error)
{
  const MrDatastore *table = origin->source->datastore;

  if (self->table != NULL && self->table != table)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("the columns come from both “%s” and “%s”. Change one table at a time, "
                       "through a mapping that shows it alone."),
                    self->table->object.name, table->object.name);
  self->table = table;
  self->may_repeat |= origin->may_repeat;
  return TRUE;
}

static gboolean
route_columns (MrWriteRoute *self, const GPtrArray *names, GError **error)
{
  for (guint i = 0; i < (names->len > 0 ? names->len : self->shown->columns->len); i++)
    {
      const MrColumn *column = names->len > 0
                                   ? mr_write_find_column (self->shown, names->pdata[i], error)
                                   : self->shown->columns->pdata[i];
      Origin origin;

      if (column == NULL || !trace_column (self, column, &origin, error)
          || !choose_table (self, &origin, error))
        return FALSE;
      if (g_ptr_array_find (self->columns, origin.column, NULL))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("column “%s” of “%s” would get two values. Give it one."),
                        origin.column->name, self->table->object.name);
      g_ptr_array_add (self->columns, (MrColumn *) origin.column);
    }
  return TRUE;
}

/* Returns: (nullable): the name under which the mapping shows @column unchanged. */
static const char *
find_shown_name (const MrWriteRoute *self, const MrColumn *column)
{
  Origin origin;

  for (guint i = 0; i < self->shown->columns->len; i++)
    if (trace_column (self, self->shown->columns->pdata[i], &origin, NULL)
        && origin.column == column)
      return mr_column_get_name (self->shown->columns->pdata[i]);
  return NULL;
}

static gboolean
shows_key (const MrWriteRoute *self, const MrDatastore *table)
{
  g_auto (GStrv) key = mr_datastore_dup_key (table);

  for (char **name = key; *name != NULL; name++)
    if (find_shown_name (self, mr_datastore_find_column (table, *name)) == NULL)
      return FALSE;
  return *key != NULL;
}

/* A row is deleted from the only table whose rows are the mapping's, and whose key it shows. Where
 * there is none, the first column leads to the reason. */
static gboolean
route_rows (MrWriteRoute *self, GError **error)
{
  const GPtrArray *columns = self->shown->columns;
  Origin origin;

  for (guint i = 0; i < columns->len; i++)
    if (trace_column (self, columns->pdata[i], &origin, NULL)
        && origin.source->datastore != self->table && shows_key (self, origin.source->datastore)
        && !choose_table (self, &origin, error))
      return FALSE;
  return self->table != NULL
         || (trace_column (self, columns->pdata[0], &origin, error)
             && choose_table (self, &origin, error));
}

static gboolean
route_key (MrWriteRoute *self, GError **error)
{
  g_auto (GStrv) key = mr_datastore_dup_key (self->table);

  if (*key == NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” has no key to tell its rows apart. Set its property “key”."),
                    self->table->object.name);
  for (char **name = key; *name != NULL; name++)
    {
      MrColumn *column = mr_datastore_find_column (self->table, *name);
      const char *shown = find_shown_name (self, column);

      if (shown == NULL)
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("it does not show “%s”, which is in the key of “%s”. Add that column."),
                        *name, self->table->object.name);
      g_ptr_array_add (self->key, column);
      g_ptr_array_add (self->key_names, (char *) shown);
    }
  return TRUE;
}

/* Counts the ways from @node down to @table, up to two. Native SQL may read it too. */
static guint
count_reads (const MrWriteRoute *self, const MrNode *node, const char *connection, GHashTable *seen)
{
  const GPtrArray *virtual;
  gpointer known;
  guint n = 0;

  if (node == NULL)
    return 0;
  if (g_hash_table_lookup_extended (seen, node, NULL, &known))
    return GPOINTER_TO_UINT (known);
  virtual = get_virtual (self, node);
  for (guint i = 0; virtual != NULL && i < virtual->len; i++)
    n += count_reads (self, find_target (self, virtual->pdata[i], node->datastore), connection,
                      seen);
  if (node->reused != NULL)
    n += count_reads (self, mr_analysis_get_output (node->reused), connection, seen);
  else if (node->component->kind == MR_COMPONENT_SOURCE)
    n += node->datastore == self->table;
  else if (node->component->kind == MR_COMPONENT_NATIVE)
    n += mr_name_equal (mr_component_get (node->component, "connection"), connection);
  for (guint i = 0; i < node->inputs->len; i++)
    n += count_reads (self, node->inputs->pdata[i], connection, seen);
  g_hash_table_insert (seen, (MrNode *) node, GUINT_TO_POINTER (MIN (n, 2)));
  return MIN (n, 2);
}

static gboolean
check_table (const MrWriteRoute *self, const MrProject *project, const char *context,
             GError **error)
{
  const char *name = self->table->object.name;
  g_autofree char *connection = mr_datastore_dup_connection (self->table);
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);
  const MrDriver *driver = mr_connection_get_driver (project, connection, context, error);

  if (driver == NULL)
    return FALSE;
  if (!mr_driver_is_engine (driver) || driver->syntax->final_insert == NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” is in a “%s:” connection, where single rows cannot be changed in a "
                       "transaction."),
                    name, driver->technology);
  if (mr_properties_get_boolean (self->table->object.properties, "view"))
    return mr_fail (error, MR_ERROR_REFUSED, _ ("“%s” is a view. Map its table instead."), name);
  if (mr_properties_get_boolean (self->table->object.properties, "generated"))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("another mapping fills “%s”, and would undo the change. Change its source."),
                    name);
  return count_reads (self, self->output, connection, seen) < 2
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("it reads “%s” more than once, or has native SQL that may, so a change to "
                        "one row could show or hide others."),
                     name);
}

static gboolean
takes_any_row (const MrDatastore *datastore)
{
  return datastore->rules->len == 0 && !mr_datastore_rejects_bad_rows (datastore);
}

static gboolean
shows_all (const MrWriteRoute *self)
{
  const MrNode *node = self->output->inputs->pdata[0];

  /* A key that the user gave another type may not fit it. */
  for (guint i = 0; i < self->key->len; i++)
    if (!mr_type_equal (((const MrColumn *) self->key->pdata[i])->type,
                        mr_datastore_find_column (self->shown, self->key_names->pdata[i])->type))
      return FALSE;
  while (node->component->kind == MR_COMPONENT_EXPRESSION)
    node = node->inputs->pdata[0];
  return node->component->kind == MR_COMPONENT_SOURCE && node->datastore == self->table
         && takes_any_row (self->table) && takes_any_row (self->shown);
}

MrWriteRoute *
mr_write_route_new (const MrProject *project, const char *context,
                    const MrChangeStatement *statement, GError **error)
{
  g_autoptr (MrWriteRoute) self = g_new0 (MrWriteRoute, 1);
  g_autoptr (GError) cause = NULL;

  self->columns = g_ptr_array_new ();
  self->key = g_ptr_array_new ();
  self->key_names = g_ptr_array_new ();
  self->project = project;
  self->analyses = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) mr_analysis_unref);
  self->shown = mr_write_find_shown (project, statement, error);
  if (self->shown == NULL || !find_mapping (self, error))
    return NULL;
  if ((statement->kind == MR_CHANGE_DELETE ? route_rows (self, &cause)
                                           : route_columns (self, statement->columns, &cause))
      && check_table (self, project, context, &cause) && route_key (self, &cause))
    {
      self->shows_all = shows_all (self);
      return g_steal_pointer (&self);
    }
  if (cause->code == MR_ERROR_REFUSED)
    g_prefix_error (&cause, _ ("Cannot write through mapping “%s”: "), self->mapping->object.name);
  g_propagate_error (error, g_steal_pointer (&cause));
  return NULL;
}

void
mr_write_route_free (MrWriteRoute *self)
{
  g_hash_table_unref (self->analyses);
  g_ptr_array_unref (self->columns);
  g_ptr_array_unref (self->key);
  g_ptr_array_unref (self->key_names);
  g_free (self);
}
