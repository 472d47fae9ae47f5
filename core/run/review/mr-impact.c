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

/* A removed component shows in the inputs of those that it fed, and a removed column of a target in
 * the errors of those who read it. */
static void
add_component (Seeds *self, const MrComparison *comparison, const MrAlteration *alteration)
{
  const MrComponent *now =
      mr_mapping_find ((const MrMapping *) comparison->after, alteration->part);
  const MrComponent *was =
      mr_mapping_find ((const MrMapping *) comparison->before, alteration->part);
  gboolean is_column =
      now != NULL && alteration->item != NULL && has_column (now, alteration->item);
  g_autoptr (GPtrArray) fed = NULL;

  if (was != NULL && was->kind == MR_COMPONENT_TARGET && mr_component_get (was, "datastore") != NULL
      && !is_column)
    add_field (self,
               mr_lineage_get_field (self->lineage, mr_component_get (was, "datastore"),
                                     alteration->item != NULL && has_column (was, alteration->item)
                                         ? alteration->item
                                         : NULL));
  if (now == NULL
      || (now->kind == MR_COMPONENT_TARGET && was != NULL && !is_column
          && alteration->item != NULL))
    return;
  fed = mr_lineage_list_fed (self->lineage, comparison->name, now->name,
                             is_column ? alteration->item : NULL);
  for (guint i = 0; i < fed->len; i++)
    add_field (self, fed->pdata[i]);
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

  if (column != NULL || was_column)
    add_field (self, column);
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

static void
add_alteration (Seeds *self, const MrComparison *comparison, const MrAlteration *alteration)
{
  gboolean in_both = comparison->before != NULL && comparison->after != NULL;

  if (comparison->kind == MR_OBJECT_MAPPING && !in_both)
    add_targets (self, (const MrMapping *) (comparison->after != NULL ? comparison->after
                                                                      : comparison->before));
  else if (comparison->kind == MR_OBJECT_MAPPING && alteration->part != NULL)
    add_component (self, comparison, alteration);
  else if (comparison->kind == MR_OBJECT_DATASTORE && in_both)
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
  g_autoptr (GHashTable) seen = g_hash_table_new (NULL, NULL);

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
      if (step->field->column != NULL && g_hash_table_add (seen, (gpointer) step->field))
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
  Seeds seeds = { self, lineage, starts, started };
  g_autoptr (GArray) steps = NULL;

  for (guint i = 0; i < self->comparisons->len; i++)
    {
      const MrComparison *comparison = self->comparisons->pdata[i];

      for (guint a = 0; a < comparison->alterations->len; a++)
        if (!((MrAlteration *) comparison->alterations->pdata[a])->cosmetic)
          add_alteration (&seeds, comparison, comparison->alterations->pdata[a]);
    }
  if (starts->len == 0)
    return impacts;
  steps = mr_lineage_trace (lineage, starts, MR_TRACE_DOWNSTREAM, 0);
  gather (impacts, steps);
  return impacts;
}
