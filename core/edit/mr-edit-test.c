#include "edit/mr-edit-test.h"

#include "edit/mr-edit-private.h"
#include "model/mr-dependency.h"
#include "model/mr-mapping-test.h"

static gboolean
is_about (const MrProject *project, const MrMappingTest *test, const MrRowSet *set,
          const MrObject *holder, const char *input)
{
  const char *name = mr_object_get (test, "mapping");
  const MrMapping *mapping =
      name != NULL ? mr_project_find (project, MR_OBJECT_MAPPING, name, NULL) : NULL;
  g_autoptr (GPtrArray) targets = NULL;

  if (set->datastore != NULL)
    return mr_project_find (project, MR_OBJECT_DATASTORE, set->datastore, NULL) == holder;
  if (holder->kind == MR_OBJECT_MAPPING)
    return (gconstpointer) mapping == holder
           && (input != NULL ? mr_names (set->input, input) : set->input == NULL);
  if (mapping == NULL || set->input != NULL)
    return FALSE;
  targets = mr_mapping_list_targets (project, mapping);
  return targets->len == 1 && g_str_equal (targets->pdata[0], holder->name);
}

static gboolean
replace (GStrv names, const char *name, const char *new_name)
{
  gboolean found = FALSE;

  for (; *names != NULL; names++)
    if (mr_name_equal (*names, name))
      {
        mr_set_string (names, new_name);
        found = TRUE;
      }
  return found;
}

void
mr_edit_follow_column_into_tests (MrEdit *self, const MrProject *before, gconstpointer holder,
                                  const char *input, const char *name, const char *new_name)
{
  const GPtrArray *tests = mr_project_list (before, MR_OBJECT_TEST);

  for (guint t = 0; t < tests->len; t++)
    {
      g_autoptr (MrMappingTest) copy = mr_object_copy (tests->pdata[t]);
      g_autoptr (GPtrArray) sets = mr_mapping_test_list_sets (copy);
      gboolean changed = FALSE;

      for (guint i = 0; i < sets->len; i++)
        {
          MrRowSet *set = sets->pdata[i];

          if (!is_about (before, copy, set, holder, input))
            continue;
          changed |= replace (set->columns, name, new_name);
          changed |= replace (set->key, name, new_name);
        }
      if (changed)
        mr_edit_store (self, g_steal_pointer (&copy));
    }
}

void
mr_edit_follow_input_into_tests (MrEdit *self, const char *mapping, const char *name,
                                 const char *new_name)
{
  g_autoptr (GPtrArray) tests = mr_project_list_tests (mr_edit_get_draft (self), mapping);

  for (guint t = 0; t < tests->len; t++)
    {
      g_autoptr (GPtrArray) sets = mr_mapping_test_list_sets (mr_edit_own (self, tests->pdata[t]));

      for (guint i = 0; i < sets->len; i++)
        if (mr_names (((MrRowSet *) sets->pdata[i])->input, name))
          mr_set_string (&((MrRowSet *) sets->pdata[i])->input, new_name);
    }
}

gboolean
mr_mapping_test_rewrite_variable (MrObject *test, const char *name, const char *new_name)
{
  GHashTable *variables = ((MrMappingTest *) test)->variables;
  g_autoptr (GList) names = g_hash_table_get_keys (variables);

  for (GList *l = names; l != NULL; l = l->next)
    if (mr_name_equal (l->data, name))
      {
        g_autofree char *text = g_strdup (g_hash_table_lookup (variables, l->data));

        if (new_name != NULL && g_hash_table_remove (variables, l->data))
          g_hash_table_insert (variables, g_strdup (new_name), g_steal_pointer (&text));
        return TRUE;
      }
  return FALSE;
}
