#include "run/target/mr-heir.h"

#include "base/mr-names.h"
#include "run/target/mr-owner-table.h"

typedef enum
{
  MATCH_NONE,
  MATCH_FORMER_NAME,
  MATCH_NAME,
  MATCH_SCOPE, /* and either name */
} Match;

static Match
match (const MrMapping *mapping, const char *scope, const MrValue *row)
{
  const char *formerly = mr_object_get (mapping, "formerly");
  g_auto (GStrv) names = mr_name_list_parse (formerly != NULL ? formerly : "");
  g_autofree char *name = mr_value_to_string (&row[MR_OWNER_MAPPING]);
  g_autofree char *recorded = mr_value_to_string (&row[MR_OWNER_SCOPE]);
  gboolean named = g_str_equal (mapping->object.name, name);

  if (!named && !g_strv_contains ((const char *const *) names, name))
    return MATCH_NONE;
  if (g_strcmp0 (scope, recorded) == 0)
    return MATCH_SCOPE;
  return named ? MATCH_NAME : MATCH_FORMER_NAME;
}

static const MrComponent *
find_part (const MrMapping *mapping, const MrTarget *target, gint64 part)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const char *datastore =
          component->kind == MR_COMPONENT_TARGET ? mr_component_get (component, "datastore") : NULL;

      if (datastore != NULL && mr_name_equal (datastore, target->datastore->object.name)
          && part-- == 0)
        return component;
    }
  return NULL;
}

MrHeirs
mr_heirs_gather (const MrProject *project)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  MrHeirs self = { project, g_ptr_array_new () };

  for (guint i = 0; i < mappings->len; i++)
    if (mr_object_get (mappings->pdata[i], "formerly") != NULL)
      g_ptr_array_add (self.renamed, mappings->pdata[i]);
  return self;
}

void
mr_heirs_clear (MrHeirs *self)
{
  g_ptr_array_unref (self->renamed);
}

MrHeir
mr_heir_find (const MrHeirs *heirs, const MrTarget *target, const MrValue *row)
{
  g_autofree char *name = mr_value_to_string (&row[MR_OWNER_MAPPING]);
  Match best = MATCH_NONE;
  MrHeir heir = { 0 };

  /* Of two that fit alike, the one that was renamed is the older, so those come first. */
  for (guint i = 0; i <= heirs->renamed->len; i++)
    {
      const MrMapping *mapping = i < heirs->renamed->len
                                     ? heirs->renamed->pdata[i]
                                     : mr_project_get (heirs->project, MR_OBJECT_MAPPING, name);
      const MrComponent *component =
          mapping != NULL ? find_part (mapping, target, row[MR_OWNER_PART].integer) : NULL;
      Match found = component != NULL ? match (mapping, mr_component_get (component, "scope"), row)
                                      : MATCH_NONE;

      if (found > best)
        {
          best = found;
          heir = (MrHeir){ mapping, component };
        }
    }
  return heir;
}

gboolean
mr_heir_is (const MrHeir *self, const MrTarget *target)
{
  return self->mapping != NULL
         && g_str_equal (self->mapping->object.name, target->mapping->object.name)
         && g_str_equal (self->component->name, target->component);
}

const MrValue *
mr_heir_find_record (const MrHeirs *heirs, const MrTarget *target, gint64 part,
                     const MrBatch *owners)
{
  const MrValue *record = NULL;
  Match best = MATCH_NONE;

  for (guint i = 0; i < owners->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (owners, i);
      Match found = row[MR_OWNER_PART].integer == part ? match (target->mapping, target->scope, row)
                                                       : MATCH_NONE;
      MrHeir heir;

      if (found <= best)
        continue;
      heir = mr_heir_find (heirs, target, row);
      if (heir.mapping != NULL
          && !g_str_equal (heir.mapping->object.name, target->mapping->object.name))
        continue;
      best = found;
      record = row;
    }
  return record;
}
