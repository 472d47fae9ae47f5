/* A target: its datastore, the types of its columns, its key and its scope. */
#include "model/analysis/mr-analysis-private.h"

static gboolean
is_generated (const MrDatastore *datastore)
{
  return datastore == NULL || mr_properties_get_boolean (datastore->object.properties, "generated");
}

/* A datastore that does not exist yet needs only a connection. */
static gboolean
check_new_datastore (const MrProject *project, const char *name, GError **error)
{
  g_autofree char *connection = g_strndup (name, strcspn (name, "."));

  if (mr_name_find (mr_project_list (project, MR_OBJECT_DATASTORE), mr_object_get_name, name)
      == MR_NAME_AMBIGUOUS)
    return mr_project_find (project, MR_OBJECT_DATASTORE, name, error) != NULL;
  return mr_object_check_name (MR_OBJECT_DATASTORE, name, error)
         && mr_project_find (project, MR_OBJECT_CONNECTION, connection, error) != NULL;
}

static void
check_rivals (MrWork *self, const char *name)
{
  const GPtrArray *nodes = self->analysis->nodes;

  for (guint i = 0; nodes->pdata[i] != self; i++)
    {
      const MrWork *other = nodes->pdata[i];

      if (other->node.component->kind != MR_COMPONENT_TARGET
          || other->node.datastore != self->node.datastore
          || mr_work_get (other, "datastore") == NULL
          || !mr_name_equal (mr_work_get (other, "datastore"), name))
        continue;
      if (mr_is_blank (mr_work_get (self, "scope")) || mr_is_blank (mr_work_get (other, "scope")))
        {
          mr_work_fail (
              self, mr_work_at_property (self, "datastore"), MR_ERROR_INVALID,
              _ ("Target “%s” fills “%s” too. Give each a scope, or stack their rows with a set."),
              other->node.component->name, name);
          return;
        }
    }
}

static void
find_datastore (MrWork *self)
{
  const MrProject *project = self->analysis->project;
  const char *name = mr_work_require (self, "datastore");
  MrPlace place = mr_work_at_property (self, "datastore");
  const MrDatastore *datastore;
  g_autoptr (GError) error = NULL;

  if (name == NULL)
    return;

  self->node.datastore = datastore = mr_project_find (project, MR_OBJECT_DATASTORE, name, NULL);
  if (datastore == NULL && !check_new_datastore (project, name, &error))
    mr_work_fail_with (self, place, error);
  else if (datastore != NULL && mr_properties_get_boolean (datastore->object.properties, "view"))
    mr_work_fail (self, place, MR_ERROR_INVALID,
                  _ ("“%s” is a view, which cannot be written. Choose a table or a file."),
                  datastore->object.name);
  check_rivals (self, name);
}

/* A length holds for the source of today, not for all that the target will ever get. */
static MrType
derive_type (MrType type)
{
  return type.kind == MR_KIND_TEXT || type.kind == MR_KIND_INTERVAL ? mr_type_of (MR_KIND_TEXT)
                                                                    : type;
}

/* @stored is the datastore's column, if it has one. */
static void
add_target_column (MrWork *self, guint item, const MrColumn *stored)
{
  gboolean generated = is_generated (self->node.datastore);
  gboolean fixed = stored != NULL && (stored->declared || !generated);
  MrPlace place = mr_work_at_item (self, item);
  MrExpr *expr =
      mr_work_read (self, place, (MrReading){ .wanted = fixed ? stored->type.kind : MR_KIND_NULL });
  MrScopeColumn *column;

  mr_work_add_term (self, item, expr);
  column = mr_column_at (self->node.columns, self->node.columns->len - 1);
  column->type = fixed ? stored->type : derive_type (column->type);
  if (stored != NULL && !generated)
    column->name = stored->name;

  if (fixed && expr != NULL && !mr_type_can_fit (expr->type, stored->type))
    {
      g_autofree char *type = mr_type_to_string (stored->type);

      mr_work_fail (self, place, MR_ERROR_INVALID,
                    _ ("A value of type %s cannot go into this column, which is of type %s in "
                       "“%s”. Convert it, or change the column’s type."),
                    mr_kind_get_name (expr->type.kind), type, self->node.datastore->object.name);
    }
}

static void
add_target_columns (MrWork *self)
{
  const MrDatastore *datastore = self->node.datastore;
  g_autoptr (GArray) stored = g_array_new (FALSE, FALSE, sizeof (MrScopeColumn));
  g_autoptr (MrColumnIndex) index = NULL;

  for (guint i = 0; datastore != NULL && i < datastore->columns->len; i++)
    {
      MrScopeColumn column = { .qualifier = datastore->object.name,
                               .name = ((MrColumn *) datastore->columns->pdata[i])->name };

      g_array_append_val (stored, column);
    }
  index = mr_column_index_new (stored);

  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      const MrItem *item = mr_work_get_item (self, i);
      int found;

      if (item->role != MR_ITEM_COLUMN)
        continue;
      found = item->name != NULL ? mr_column_index_find (index, NULL, item->name, NULL) : -1;
      add_target_column (self, i, found >= 0 ? datastore->columns->pdata[found] : NULL);
    }
}

static void
take_key (MrWork *self, GStrv names, const MrColumnIndex *index, gboolean from_datastore)
{
  g_autoptr (GArray) key = mr_ints_new ();
  g_autofree gboolean *taken = g_new0 (gboolean, self->node.columns->len + 1);
  MrPlace place = mr_work_at_property (self, "key");

  for (guint i = 0; names[i] != NULL; i++)
    {
      int first = mr_column_index_first (index, names[i]);

      if (first < 0 && from_datastore)
        mr_work_fail (self, place, MR_ERROR_INVALID,
                      _ ("Column “%s”, of the key of “%s”, is not mapped. Map it, or give this "
                         "target another key."),
                      names[i], self->node.datastore->object.name);
      else if (first < 0)
        mr_work_fail (self, place, MR_ERROR_INVALID,
                      _ ("Key column “%s” is not mapped. Map it, or take it out of the key."),
                      names[i]);
      if (first < 0)
        return;

      if (!taken[first])
        g_array_append_val (key, first);
      taken[first] = TRUE;
    }
  self->node.key = g_steal_pointer (&key);
}

static void
find_key (MrWork *self, const MrColumnIndex *index)
{
  const MrDatastore *datastore = self->node.datastore;
  g_auto (GStrv) own = mr_name_list_parse (mr_work_get (self, "key"));
  g_auto (GStrv) stored = NULL;

  if (datastore != NULL
      && (!is_generated (datastore)
          || mr_properties_get_boolean (datastore->object.properties, "key-declared")))
    stored = mr_datastore_dup_key (datastore);

  if (own[0] != NULL)
    take_key (self, own, index, FALSE);
  else if (stored != NULL && stored[0] != NULL)
    take_key (self, stored, index, TRUE);
  else if (self->node.valid)
    {
      self->facts = mr_work_project_facts (self);
      self->node.key = mr_facts_dup_key (self->facts);
      if (self->node.key != NULL && self->node.key->len == 0)
        g_clear_pointer (&self->node.key, g_array_unref);
    }
}

void
mr_analyse_target (MrWork *self)
{
  MrPlace scope = mr_work_at_property (self, "scope");
  g_autoptr (MrColumnIndex) index = NULL;

  find_datastore (self);
  if (!mr_work_require_items (self, MR_ITEM_COLUMN))
    return;

  add_target_columns (self);
  mr_work_read_order (self);
  index = mr_column_index_new (self->node.columns);
  if (!mr_is_blank (scope.text))
    self->node.condition =
        mr_work_read_condition (self, scope,
                                (MrReading){ .index = index,
                                             .columns = self->node.columns,
                                             .synonym = mr_work_get (self, "datastore") });
  find_key (self, index);

  if (self->node.valid && self->node.key == NULL && self->node.order->len > 0)
    mr_work_fail (self, mr_work_at_property (self, "key"), MR_ERROR_INVALID,
                  _ ("Its order picks the winner among rows of one key, but it has no key. Set "
                     "one, or remove the order."));
}
