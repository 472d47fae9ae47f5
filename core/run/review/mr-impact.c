/* Follows each change through the lineage of the new version, to the targets that it can reach. */
#include "model/mr-dependency.h"
#include "model/mr-lineage.h"
#include "run/review/mr-review.h"

typedef struct
{
  const MrReview *review;
  const MrLineage *lineage;
  GPtrArray *starts;   /* MrLineageField */
  GHashTable *started; /* the same */
  MrLineage *former; /* (nullable): that of the old version, which alone knows removed columns… */
  GPtrArray *lost;   /* …and its MrLineageField for each */
} Seeds;

static void
add_field (Seeds *self, const MrLineageField *field)
{
  if (field != NULL && g_hash_table_add (self->started, (gpointer) field))
    g_ptr_array_add (self->starts, (gpointer) field);
}

static void
add_targets (Seeds *self, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->review->after, mapping);

  for (guint i = 0; i < targets->len; i++)
    add_field (self, mr_lineage_get_field (self->lineage, targets->pdata[i], NULL));
}

static gboolean
has_column (const MrComponent *component, const char *name)
{
  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      if (item->role == MR_ITEM_COLUMN && g_strcmp0 (item->name, name) == 0)
        return TRUE;
    }
  return FALSE;
}

static void
add_lost (Seeds *self, const char *datastore, const char *column)
{
  const MrObject *holder =
      mr_project_find (self->review->before, MR_OBJECT_DATASTORE, datastore, NULL);
  const MrLineageField *field;

  if (self->former == NULL)
    self->former = mr_lineage_new (self->review->before);
  if (holder != NULL && (field = mr_lineage_get_field (self->former, holder->name, column)) != NULL)
    g_ptr_array_add (self->lost, (gpointer) field);
}

/* Whether a column may count in @mapping without being named. */
static gboolean
takes_whole_rows (const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponentKind kind = ((const MrComponent *) mapping->components->pdata[i])->kind;

      if (kind == MR_COMPONENT_DISTINCT || kind == MR_COMPONENT_SET || kind == MR_COMPONENT_UNPIVOT
          || kind == MR_COMPONENT_RECURSIVE || kind == MR_COMPONENT_REUSE
          || kind == MR_COMPONENT_OUTPUT)
        return TRUE;
    }
  return FALSE;
}

/* A removed component shows in the inputs of those that it fed. */
static void
add_component (Seeds *self, const MrComparison *comparison, const MrAlteration *alteration)
{
  const MrMapping *mapping = (const MrMapping *) comparison->after;
  const MrComponent *now = mr_mapping_find (mapping, alteration->part);
  const MrComponent *was =
      mr_mapping_find ((const MrMapping *) comparison->before, alteration->part);
  const char *item = alteration->item;
  const char *old_item = alteration->fate == MR_FATE_RENAMED ? alteration->before : item;
  gboolean is_column = now != NULL && item != NULL && has_column (now, item);
  gboolean is_lost = was != NULL && item != NULL && has_column (was, old_item)
                     && (now == NULL || !has_column (now, old_item));
  const char *filled =
      was != NULL && was->kind == MR_COMPONENT_TARGET ? mr_component_get (was, "datastore") : NULL;
  g_autoptr (GPtrArray) fed = NULL;

  if (filled != NULL && is_lost)
    add_lost (self, filled, old_item);
  else if (filled != NULL && !is_column)
    add_field (self, mr_lineage_get_field (self->lineage, filled, NULL));
  if (now == NULL || (is_lost && !is_column && (filled != NULL || !takes_whole_rows (mapping))))
    return;
  fed = mr_lineage_list_fed (self->lineage, comparison->name, now->name, is_column ? item : NULL);
  for (guint i = 0; i < fed->len; i++)
    add_field (self, fed->pdata[i]);
}

/* Whether the mapping that generates the datastore made this change, which is then traced from it.
 */
static gboolean
is_derived (const MrComparison *comparison, const MrAlteration *alteration)
{
  const MrProperties *properties = comparison->after->properties;
  const MrColumn *column =
      alteration->part != NULL
          ? mr_datastore_find_column ((const MrDatastore *) comparison->after, alteration->part)
          : NULL;

  if (!mr_properties_get_boolean (properties, "generated")
      || g_strcmp0 (alteration->property, "declared") == 0)
    return FALSE;
  if (column == NULL && alteration->fate == MR_FATE_REMOVED)
    return mr_datastore_find_column ((const MrDatastore *) comparison->before, alteration->part)
           != NULL;
  return column != NULL ? !column->declared && !column->required_declared
                        : g_strcmp0 (alteration->property, "key") == 0
                              && !mr_properties_get_boolean (properties, "key-declared");
}

static void
add_datastore (Seeds *self, const MrComparison *comparison, const MrAlteration *alteration)
{
  const MrObject *datastore = comparison->after;
  const MrLineageField *column =
      alteration->part != NULL
          ? mr_lineage_get_field (self->lineage, datastore->name, alteration->part)
          : NULL;
  gboolean was_column =
      alteration->part != NULL
      && mr_datastore_find_column ((const MrDatastore *) comparison->before, alteration->part)
             != NULL;

  if (column != NULL)
    add_field (self, column);
  else if (was_column)
    add_lost (self, datastore->name, alteration->part);
  else if (alteration->part != NULL || alteration->property != NULL)
    add_field (self, mr_lineage_get_field (self->lineage, datastore->name, NULL));
}

static void
add_connection (Seeds *self, const char *name)
{
  const GPtrArray *datastores = mr_project_list (self->review->after, MR_OBJECT_DATASTORE);

  for (guint i = 0; i < datastores->len; i++)
    {
      g_autofree char *connection = mr_datastore_dup_connection (datastores->pdata[i]);

      if (g_str_equal (connection, name))
        add_field (self, mr_lineage_get_field (self->lineage,
                                               mr_object_get_name (datastores->pdata[i]), NULL));
    }
}

/* Lineage knows nothing of modules and time zones, but the plans that they alter show. */
static void
add_replanned (Seeds *self)
{
  for (guint i = 0; i < self->review->effects->len; i++)
    {
      const MrEffect *effect = self->review->effects->pdata[i];
      const MrMapping *mapping =
          mr_project_get (self->review->after, MR_OBJECT_MAPPING, effect->mapping);

      if (mapping != NULL && (effect->sql != NULL || effect->reload == MR_RELOAD_FULL))
        add_targets (self, mapping);
    }
}

/* A zone is bound to the SQL rather than written in it, and counts wherever text becomes a time. */
static void
add_zone (Seeds *self, const MrComparison *comparison)
{
  const GPtrArray *mappings = mr_project_list (self->review->after, MR_OBJECT_MAPPING);
  const MrObject *before = comparison->before, *after = comparison->after;

  if ((before == NULL || after == NULL) && !g_str_equal (comparison->name, MR_DEFAULT_CONTEXT))
    return;
  if (g_strcmp0 (before != NULL ? mr_object_get (before, "timezone") : NULL,
                 after != NULL ? mr_object_get (after, "timezone") : NULL)
      != 0)
    for (guint i = 0; i < mappings->len; i++)
      add_targets (self, mappings->pdata[i]);
}

static void
add_alteration (Seeds *self, const MrComparison *comparison, const MrAlteration *alteration)
{
  gboolean in_both = comparison->before != NULL && comparison->after != NULL;

  if (comparison->kind == MR_OBJECT_CONTEXT)
    add_zone (self, comparison);
  if (comparison->kind == MR_OBJECT_MAPPING && !in_both)
    add_targets (self, (const MrMapping *) (comparison->after != NULL ? comparison->after
                                                                      : comparison->before));
  else if (comparison->kind == MR_OBJECT_MAPPING && alteration->part != NULL)
    add_component (self, comparison, alteration);
  else if (comparison->kind == MR_OBJECT_DATASTORE && in_both
           && !is_derived (comparison, alteration))
    add_datastore (self, comparison, alteration);
  else if (comparison->kind == MR_OBJECT_VARIABLE)
    add_field (self, mr_lineage_get_variable (self->lineage, comparison->name));
  else if (comparison->kind == MR_OBJECT_CONNECTION && in_both
           && (alteration->part != NULL || g_strcmp0 (alteration->property, "url") == 0))
    add_connection (self, comparison->name);
  else if (comparison->kind == MR_OBJECT_MODULE || comparison->kind == MR_OBJECT_CONTEXT
           || (comparison->kind == MR_OBJECT_MAPPING && alteration->property == NULL))
    add_replanned (self);
}

static void
impact_free (gpointer data)
{
  MrImpact *self = data;

  g_free (self->datastore);
  g_ptr_array_unref (self->columns);
  g_free (self);
}

static int
compare_impacts (gconstpointer a, gconstpointer b)
{
  const MrImpact *one = *(MrImpact *const *) a, *other = *(MrImpact *const *) b;

  return one->downstream != other->downstream ? one->downstream - other->downstream
                                              : strcmp (one->datastore, other->datastore);
}

/* Whether a mapping fills it. */
static gboolean
is_filled (const MrLineageField *field)
{
  return (field->kind == MR_FIELD_COLUMN || field->kind == MR_FIELD_ROWS)
         && field->sources->len > 0;
}

static void
gather (GPtrArray *impacts, const GArray *steps)
{
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < steps->len; i++)
    {
      const MrTraceStep *step = &g_array_index (steps, MrTraceStep, i);
      MrImpact *impact;

      if (!is_filled (step->field))
        continue;
      if ((impact = g_hash_table_lookup (by_name, step->field->owner)) == NULL)
        {
          impact = g_new (MrImpact, 1);
          *impact = (MrImpact){ g_strdup (step->field->owner),
                                g_ptr_array_new_with_free_func (g_free), .downstream = TRUE };
          g_ptr_array_add (impacts, impact);
          g_hash_table_insert (by_name, impact->datastore, impact);
        }
      impact->downstream &= step->edge != NULL && is_filled (step->edge->from);
      impact->rows |= step->field->kind == MR_FIELD_ROWS;
      if (step->field->column != NULL && g_hash_table_add (seen, (char *) step->field->name))
        g_ptr_array_add (impact->columns, g_strdup (step->field->column));
    }
  g_ptr_array_sort (impacts, compare_impacts);
}

GPtrArray *
mr_review_list_impacts (const MrReview *self)
{
  GPtrArray *impacts = g_ptr_array_new_with_free_func (impact_free);
  g_autoptr (MrLineage) lineage = self->comparisons->len > 0 ? mr_lineage_new (self->after) : NULL;
  g_autoptr (GPtrArray) starts = g_ptr_array_new ();
  g_autoptr (GHashTable) started = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  Seeds seeds = { self, lineage, starts, started, .lost = lost };
  g_autoptr (MrLineage) former = NULL;
  g_autoptr (GArray) steps = NULL;

  for (guint i = 0; i < self->comparisons->len; i++)
    {
      const MrComparison *comparison = self->comparisons->pdata[i];

      for (guint a = 0; a < comparison->alterations->len; a++)
        if (!((MrAlteration *) comparison->alterations->pdata[a])->cosmetic)
          add_alteration (&seeds, comparison, comparison->alterations->pdata[a]);
    }
  if (lineage == NULL)
    return impacts;
  steps = mr_lineage_trace (lineage, starts, MR_TRACE_DOWNSTREAM, 0);
  if ((former = seeds.former) != NULL)
    {
      g_autoptr (GArray) more = mr_lineage_trace (former, lost, MR_TRACE_DOWNSTREAM, 0);

      g_array_append_vals (steps, more->data, more->len);
    }
  gather (impacts, steps);
  return impacts;
}
