/* Components without inputs: source, input, native SQL and values. */
#include "model/analysis/mr-analysis-private.h"
#include "sql/mr-parse.h"

static void
add_source_key (MrWork *self)
{
  const MrDatastore *datastore = self->node.datastore;
  g_auto (GStrv) names = mr_datastore_dup_key (datastore);
  g_autoptr (GArray) key = mr_ints_new ();

  for (guint i = 0; names[i] != NULL; i++)
    {
      int column = mr_name_find (datastore->columns, mr_column_get_name, names[i]);

      if (column < 0)
        {
          mr_work_fail (
              self, mr_work_at_property (self, "datastore"), MR_ERROR_INVALID,
              _ ("The key of “%s” names a column “%s” that it does not have. Set its key again."),
              datastore->object.name, names[i]);
          return;
        }
      g_array_append_val (key, column);
    }

  self->facts = mr_facts_new (datastore->columns->len);
  if (key->len > 0)
    mr_facts_add_key (self->facts, key);
}

void
mr_analyse_source (MrWork *self)
{
  const MrDatastore *datastore = mr_work_require_object (self, "datastore", MR_OBJECT_DATASTORE);

  self->node.datastore = datastore;
  self->partial = datastore == NULL;
  if (datastore == NULL)
    return;
  if (datastore->columns->len == 0
      && !mr_properties_get_boolean (datastore->object.properties, "generated"))
    mr_work_fail (self, mr_work_at_property (self, "datastore"), MR_ERROR_INVALID,
                  _ ("“%s” has no columns. Read them in with “millrace reverse”."),
                  datastore->object.name);

  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];

      /* No database enforces what is only declared here. */
      mr_work_add_column (self, column->name, column->type,
                          !column->required || column->required_declared, NULL);
    }
  add_source_key (self);
}

void
mr_analyse_declared (MrWork *self)
{
  self->partial = !mr_work_require_items (self, MR_ITEM_COLUMN);
  for (guint i = 0; i < self->node.component->items->len; i++)
    {
      g_autoptr (GError) error = NULL;
      MrType type;

      if (!mr_type_parse (mr_work_get_item (self, i)->text, &type, &error))
        {
          mr_work_fail_with (self, mr_work_at_item (self, i), error);
          type = mr_type_of (MR_KIND_NULL);
        }
      mr_work_add_column (self, mr_work_require_name (self, i), type, TRUE, NULL);
    }
}

void
mr_analyse_native (MrWork *self)
{
  mr_work_require_object (self, "connection", MR_OBJECT_CONNECTION);
  mr_work_require (self, "sql");
  mr_analyse_declared (self);
}

/* Returns: (transfer full) (nullable): one checked constant for each of @width columns. */
static GPtrArray *
read_row (MrWork *self, MrPlace place, guint width)
{
  g_autoptr (GError) error = NULL;
  MrSpan where = { 0 };
  g_autoptr (GPtrArray) parsed = mr_parse_expr_list (place.text, &where, &error);
  g_autoptr (GPtrArray) row = mr_exprs_new ();

  if (parsed == NULL)
    {
      mr_work_fail_with (self, place, error)->where = where;
      return NULL;
    }
  if (parsed->len != width)
    {
      mr_work_fail (self, place, MR_ERROR_INVALID,
                    _ ("The number of values is %u, but that of columns is %u. Give one value for "
                       "each column."),
                    parsed->len, width);
      return NULL;
    }

  for (guint i = 0; i < width; i++)
    {
      MrExpr *value = mr_work_check (self, place, parsed->pdata[i], mr_reading_of_constants ());

      if (value == NULL)
        return NULL;
      g_ptr_array_add (row, value);
    }
  return g_steal_pointer (&row);
}

/* @items holds the index of the item that each row came from. */
static void
add_values_column (MrWork *self, const char *name, const GArray *items)
{
  guint column = self->node.columns->len;
  GPtrArray **rows = (GPtrArray **) self->node.rows->pdata;
  g_autoptr (GArray) feeds = g_array_new (FALSE, FALSE, sizeof (MrFeed));
  g_autoptr (GError) error = NULL;
  gboolean nullable = FALSE;
  MrType type;
  guint fault;

  for (guint i = 0; i < items->len; i++)
    {
      const MrExpr *value = rows[i]->pdata[column];
      MrFeed feed = { value->type, value };

      nullable |= value->nullable;
      g_array_append_val (feeds, feed);
    }

  if (!mr_find_common_type (feeds, &type, &fault, &error))
    mr_work_fail_with (self, mr_work_at_item (self, g_array_index (items, guint, fault)), error)
        ->where = g_array_index (feeds, MrFeed, fault).expr->span;
  for (guint i = 0; i < items->len && error == NULL; i++)
    rows[i]->pdata[column] = mr_convert_feed (rows[i]->pdata[column], type);

  if (items->len == 0 && !self->node.valid)
    type = mr_type_of (MR_KIND_NULL);
  mr_work_add_column (self, name, type, nullable, NULL);
}

void
mr_analyse_values (MrWork *self)
{
  const MrComponent *component = self->node.component;
  guint width = mr_component_count_items (component, MR_ITEM_COLUMN);
  g_autoptr (GArray) items = g_array_new (FALSE, FALSE, sizeof (guint));

  if (component->items->len == 0)
    g_ptr_array_add (self->node.rows, mr_exprs_new ());

  for (guint i = 0; i < component->items->len; i++)
    {
      GPtrArray *row = mr_work_get_item (self, i)->role == MR_ITEM_ROW
                           ? read_row (self, mr_work_at_item (self, i), width)
                           : NULL;

      if (row == NULL)
        continue;
      g_ptr_array_add (self->node.rows, row);
      g_array_append_val (items, i);
    }
  for (guint i = 0; i < component->items->len; i++)
    if (mr_work_get_item (self, i)->role == MR_ITEM_COLUMN)
      add_values_column (self, mr_work_require_name (self, i), items);

  self->facts = mr_facts_new (width);
  if (self->node.valid && self->node.rows->len <= 1)
    mr_facts_add_leading_key (self->facts, 0);
}
