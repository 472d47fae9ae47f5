#include "edit/mr-edit-rule.h"

#include "edit/mr-edit-private.h"
#include "model/mr-rules.h"

#define MAX_NAME_BYTES 200

/* A reject lists the rules that it breaks, with commas between. */
static gboolean
check_name (const char *name, GError **error)
{
  if (mr_is_empty (name) || strlen (name) > MAX_NAME_BYTES || !g_utf8_validate (name, -1, NULL)
      || g_regex_match_simple ("[,\\p{Cc}]", name, 0, 0))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("A rule needs a name of 1 to %d bytes, on one line and without a comma."),
                    MAX_NAME_BYTES);
  return TRUE;
}

static gboolean
fail_taken (const MrDatastore *datastore, const char *name, GError **error)
{
  return mr_fail (error, MR_ERROR_EXISTS, _ ("“%s” has a “%s” already. Choose another name."),
                  datastore->object.name, name);
}

static int
require_rule (const MrDatastore *datastore, const char *name, GError **error)
{
  int index = mr_name_find (datastore->rules, mr_rule_get_name, name);
  g_autofree char *near = mr_name_suggest (datastore->rules, mr_rule_get_name, name);

  if (index < 0)
    mr_fail (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no rule “%s”.%s"), datastore->object.name,
             name, near);
  return index;
}

static gboolean
is_mapped (const MrProject *project, const MrDatastore *datastore, const char *column)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  gboolean loaded = FALSE;

  for (guint m = 0; m < mappings->len; m++)
    {
      const GPtrArray *components = ((MrMapping *) mappings->pdata[m])->components;

      for (guint i = 0; i < components->len; i++)
        {
          const MrComponent *each = components->pdata[i];

          if (each->kind != MR_COMPONENT_TARGET
              || mr_component_find_datastore (each, project) != datastore)
            continue;
          if (mr_component_count_items (each, MR_ITEM_COLUMN) == 0
              || mr_component_find_item (each, MR_ITEM_COLUMN, column) != NULL)
            return TRUE;
          loaded = TRUE;
        }
    }
  return !loaded;
}

static gboolean
has_its_key (const MrDatastore *datastore)
{
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);

  for (char **name = key; *name != NULL; name++)
    if (mr_datastore_find_column (datastore, *name) == NULL)
      return FALSE;
  return TRUE;
}

MrDatastore *
mr_datastore_dup_judged (const MrDatastore *datastore, const MrProject *project)
{
  MrDatastore *judged = mr_object_copy (datastore);

  for (guint i = judged->columns->len; mr_datastore_is_generated (datastore) && i > 0; i--)
    if (!is_mapped (project, datastore, mr_column_get_name (judged->columns->pdata[i - 1])))
      g_ptr_array_remove_index (judged->columns, i - 1);
  if (!has_its_key (judged))
    mr_properties_set (judged->object.properties, "key", NULL);
  return judged;
}

static gboolean
check_rule (const MrProject *project, const MrDatastore *datastore, const MrRule *rule,
            GError **error)
{
  g_autoptr (MrDatastore) judged = mr_datastore_dup_judged (datastore, project);

  return mr_rule_check (project, judged, rule, error);
}

gboolean
mr_edit_set_rule (MrEdit *self, const char *datastore, const char *name, const char *condition,
                  GError **error)
{
  const MrProject *draft = mr_edit_get_draft (self);
  const MrDatastore *found = mr_project_find (draft, MR_OBJECT_DATASTORE, datastore, error);
  MrDatastore *own;
  int index;

  if (found == NULL || !check_name (name, error)
      || !check_rule (draft, found, &(MrRule){ (char *) name, (char *) condition }, error))
    return FALSE;
  own = mr_edit_own (self, found);
  index = mr_name_find (own->rules, mr_rule_get_name, name);
  if (index >= 0)
    mr_set_string (&((MrRule *) own->rules->pdata[index])->condition, condition);
  else
    g_ptr_array_add (own->rules, mr_rule_new (name, condition));
  return own->rules->len <= MR_RULES_MAX
         || mr_fail (error, MR_ERROR_LIMIT,
                     _ ("“%s” has %d rules, which is the limit. Join some with AND."),
                     own->object.name, MR_RULES_MAX);
}

gboolean
mr_edit_add_rule (MrEdit *self, const char *datastore, const char *name, const char *condition,
                  GError **error)
{
  const MrDatastore *found =
      mr_project_find (mr_edit_get_draft (self), MR_OBJECT_DATASTORE, datastore, NULL);

  if (found != NULL && mr_name_find (found->rules, mr_rule_get_name, name) != MR_NAME_MISSING)
    return fail_taken (found, name, error);
  return mr_edit_set_rule (self, datastore, name, condition, error);
}

gboolean
mr_edit_rename_rule (MrEdit *self, const char *datastore, const char *name, const char *new_name,
                     GError **error)
{
  MrDatastore *own = mr_edit_change (self, MR_OBJECT_DATASTORE, datastore, error);
  int index = own != NULL ? require_rule (own, name, error) : -1;
  int other;

  if (index < 0 || !check_name (new_name, error))
    return FALSE;
  other = mr_name_find (own->rules, mr_rule_get_name, new_name);
  if (other != MR_NAME_MISSING && other != index)
    return fail_taken (own, new_name, error);
  mr_set_string (&((MrRule *) own->rules->pdata[index])->name, new_name);
  return TRUE;
}

gboolean
mr_edit_remove_rule (MrEdit *self, const char *datastore, const char *name, GError **error)
{
  MrDatastore *own = mr_edit_change (self, MR_OBJECT_DATASTORE, datastore, error);
  int index = own != NULL ? require_rule (own, name, error) : -1;

  if (index >= 0)
    g_ptr_array_remove_index (own->rules, (guint) index);
  return index >= 0;
}

typedef struct
{
  const MrObject *object;
  const char *column;
  const char *new_name;
} Rename;

static char *
rename_mention (MrMentionKind kind, const char *name, const MrDatastore *holder, gpointer data)
{
  const Rename *self = data;
  const MrObject *object = self->object;
  g_autofree char *head = g_strndup (name, strcspn (name, "."));
  gboolean meant;

  if (self->column != NULL)
    meant = kind == MR_MENTION_COLUMN && g_str_equal (holder->object.name, object->name)
            && mr_name_equal (name, self->column);
  else if (object->kind == MR_OBJECT_CONNECTION)
    return kind == MR_MENTION_DATASTORE && name[strlen (head)] == '.'
                   && g_str_equal (head, object->name)
               ? g_strconcat (self->new_name, name + strlen (head), NULL)
               : NULL;
  else if (object->kind == MR_OBJECT_DATASTORE)
    meant = kind == MR_MENTION_DATASTORE && g_str_equal (name, object->name);
  else
    meant = object->kind == MR_OBJECT_VARIABLE && kind == MR_MENTION_VARIABLE
            && mr_name_equal (name, object->name);
  return meant ? g_strdup (self->new_name) : NULL;
}

void
mr_edit_follow_into_rules (MrEdit *self, const MrProject *before, gconstpointer object,
                           const char *column, const char *new_name)
{
  const GPtrArray *datastores = mr_project_list (before, MR_OBJECT_DATASTORE);
  Rename rename = { object, column, new_name };

  for (guint d = 0; d < datastores->len; d++)
    {
      const MrDatastore *user = datastores->pdata[d];

      for (guint i = 0; i < user->rules->len; i++)
        {
          g_autofree char *text =
              mr_rule_visit (before, user, user->rules->pdata[i], rename_mention, &rename);

          if (text != NULL)
            {
              MrRule *own = ((MrDatastore *) mr_edit_own (self, user))->rules->pdata[i];

              mr_set_string (&own->condition, text);
            }
        }
    }
}

void
mr_project_add_rule_users (const MrProject *before, gconstpointer object, const char *column,
                           GPtrArray *users)
{
  const GPtrArray *datastores = mr_project_list (before, MR_OBJECT_DATASTORE);
  Rename rename = { object, column, "any.other" };

  for (guint d = 0; d < datastores->len; d++)
    {
      MrDatastore *user = datastores->pdata[d];
      g_autofree char *goes =
          rename_mention (MR_MENTION_DATASTORE, user->object.name, NULL, &rename);

      for (guint i = 0; goes == NULL && i < user->rules->len; i++)
        {
          g_autofree char *text =
              mr_rule_visit (before, user, user->rules->pdata[i], rename_mention, &rename);

          if (text != NULL && !g_ptr_array_find (users, user, NULL))
            g_ptr_array_add (users, user);
        }
    }
}
