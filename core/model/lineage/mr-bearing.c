#include "model/lineage/mr-lineage-private.h"

MrBearing *
mr_bearing_new (void)
{
  return g_hash_table_new (NULL, NULL);
}

void
mr_bearing_add (MrBearing *self, MrLineageField *field, guint uses)
{
  if (field != NULL)
    g_hash_table_insert (
        self, field,
        GUINT_TO_POINTER (uses | GPOINTER_TO_UINT (g_hash_table_lookup (self, field))));
}

/* An indirect use replaces all before it, and of direct ones the stronger counts. */
static guint
chain_uses (guint inner, MrUse outer)
{
  guint weaker = inner & (outer - 1);

  if (!(outer & MR_USE_DIRECT))
    return outer;
  return (inner & ~weaker) | (weaker != 0 ? outer : 0);
}

void
mr_bearing_merge (MrBearing *self, MrBearing *other, MrUse use)
{
  GHashTableIter iter;
  gpointer field, uses;

  g_hash_table_iter_init (&iter, other);
  while (g_hash_table_iter_next (&iter, &field, &uses))
    mr_bearing_add (self, field, chain_uses (GPOINTER_TO_UINT (uses), use));
}

MrNodeReach *
mr_node_reach_new (void)
{
  MrNodeReach *self = g_new (MrNodeReach, 1);

  self->rows = mr_bearing_new ();
  self->columns = g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  self->formulas = g_ptr_array_new ();
  return self;
}

void
mr_node_reach_free (gpointer data)
{
  MrNodeReach *self = data;

  g_hash_table_unref (self->rows);
  g_ptr_array_unref (self->columns);
  g_ptr_array_unref (self->formulas);
  g_free (self);
}

MrBearing *
mr_node_reach_add_column (MrNodeReach *self, const char *formula)
{
  MrBearing *bearing = mr_bearing_new ();

  g_ptr_array_add (self->columns, bearing);
  g_ptr_array_add (self->formulas, (gpointer) formula);
  return bearing;
}

void
mr_node_reach_share_column (MrNodeReach *self, const MrNodeReach *other, guint column)
{
  g_ptr_array_add (self->columns, g_hash_table_ref (other->columns->pdata[column]));
  g_ptr_array_add (self->formulas, other->formulas->pdata[column]);
}

MrBearing *
mr_node_reach_unshare_column (MrNodeReach *self, guint column)
{
  g_autoptr (GHashTable) shared = self->columns->pdata[column];

  self->columns->pdata[column] = mr_bearing_new ();
  mr_bearing_merge (self->columns->pdata[column], shared, MR_USE_COPY);
  return self->columns->pdata[column];
}
