#include "edit/mr-edit-workflow.h"

#include "edit/mr-edit-private.h"

static MrWorkflowStep *
change_step (MrEdit *self, const char *workflow, const char *step, MrWorkflow **out_workflow,
             GError **error)
{
  *out_workflow = mr_edit_change (self, MR_OBJECT_WORKFLOW, workflow, error);
  return *out_workflow != NULL ? mr_workflow_find (*out_workflow, step, error) : NULL;
}

static gboolean
check_order (const MrWorkflow *workflow, GError **error)
{
  g_autoptr (GPtrArray) order = mr_workflow_order (workflow, error);

  return order != NULL;
}

/* Among the links of @step, puts @names (nullable) in place of @name. With a NULL @name, adds them.
 */
static void
replace_link (MrWorkflowStep *step, MrLink link, const char *name, const char *const *names)
{
  g_auto (GStrv) old = mr_workflow_step_dup_links (step, link);
  g_autoptr (GPtrArray) kept = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  gboolean found = name == NULL;

  for (char **each = old; *each != NULL; each++)
    if (mr_names (name, *each))
      found = TRUE;
    else
      g_ptr_array_add (kept, *each);
  if (!found)
    return;
  for (; names != NULL && *names != NULL; names++)
    if (mr_name_find (kept, NULL, *names) == MR_NAME_MISSING)
      g_ptr_array_add (kept, (gpointer) *names);
  mr_workflow_step_set_links (step, link, (const char *const *) kept->pdata);
}

const MrWorkflowStep *
mr_edit_add_step (MrEdit *self, const char *workflow, MrWorkKind kind, const char *name,
                  GError **error)
{
  MrWorkflow *own = mr_edit_change (self, MR_OBJECT_WORKFLOW, workflow, error);
  g_autofree char *unique =
      own != NULL ? mr_name_make_unique (own->steps, mr_workflow_step_get_name, name) : NULL;

  if (own == NULL || !mr_workflow_check_free (own, unique, NULL, error))
    return NULL;
  g_ptr_array_add (own->steps, mr_workflow_step_new (kind, unique));
  return own->steps->pdata[own->steps->len - 1];
}

gboolean
mr_edit_convert_step (MrEdit *self, const char *workflow, const char *step, MrWorkKind kind,
                      GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);
  MrProperties *old;

  if (own == NULL)
    return FALSE;
  old = own->properties;
  own->kind = kind;
  own->properties = mr_properties_new (mr_work_kind_get_spec (kind)->properties);
  for (const MrPropertySpec *spec = mr_properties_get_specs (old); spec->name != NULL; spec++)
    if (mr_properties_is_set (old, spec->name)
        && mr_property_spec_find (mr_work_kind_get_spec (kind)->properties, spec->name, NULL)
               != NULL)
      mr_properties_set (own->properties, spec->name, mr_properties_get (old, spec->name));
  mr_properties_free (old);
  return TRUE;
}

gboolean
mr_edit_set_step (MrEdit *self, const char *workflow, const char *step, const char *property,
                  const char *value, GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);

  if (own == NULL || !mr_properties_set_by_spec (own->properties, property, value, error))
    return FALSE;
  /* Unsetting is how a cycle from an edited export is mended, so it is never refused. */
  if (mr_is_empty (value))
    return TRUE;
  if (mr_names (property, "after") || mr_names (property, "catches"))
    return check_order (holder, error);
  return !mr_names (property, "workflow")
         || mr_workflow_check_nesting (holder, mr_edit_get_draft (self), error);
}

gboolean
mr_edit_link_steps (MrEdit *self, const char *workflow, const char *earlier, const char *step,
                    MrLink link, gboolean linked, GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);

  if (own == NULL)
    return FALSE;
  replace_link (own, link, linked ? NULL : earlier,
                linked ? (const char *const[]){ earlier, NULL } : NULL);
  return !linked || check_order (holder, error);
}

gboolean
mr_edit_append_step (MrEdit *self, const char *workflow, const char *step, GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);
  g_autoptr (GPtrArray) order = own != NULL ? mr_workflow_order (holder, error) : NULL;
  g_autoptr (GHashTable) followed = g_hash_table_new (NULL, NULL);

  if (order == NULL)
    return FALSE;
  for (guint i = 0; i < order->len; i++)
    {
      const MrStepNode *node = order->pdata[i];

      for (guint j = 0; !node->exceptional && j < node->links[MR_LINK_AFTER]->len; j++)
        g_hash_table_add (followed, node->links[MR_LINK_AFTER]->pdata[j]);
    }
  for (guint i = 0; i < order->len; i++)
    {
      const MrStepNode *node = order->pdata[i];

      if (!node->exceptional && node->step != own && !g_hash_table_contains (followed, node))
        replace_link (own, MR_LINK_AFTER, NULL, (const char *const[]){ node->step->name, NULL });
    }
  return check_order (holder, error);
}

gboolean
mr_edit_move_step (MrEdit *self, const char *workflow, const char *step, int x, int y,
                   GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);

  if (own == NULL)
    return FALSE;
  own->placed = TRUE;
  own->x = x;
  own->y = y;
  return TRUE;
}

gboolean
mr_edit_rename_step (MrEdit *self, const char *workflow, const char *step, const char *new_name,
                     GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);

  if (own == NULL || !mr_workflow_check_free (holder, new_name, own, error))
    return FALSE;
  for (guint i = 0; i < holder->steps->len; i++)
    for (MrLink link = 0; link < MR_N_LINKS; link++)
      replace_link (holder->steps->pdata[i], link, own->name,
                    (const char *const[]){ new_name, NULL });
  mr_set_string (&own->name, new_name);
  return TRUE;
}

gboolean
mr_edit_remove_step (MrEdit *self, const char *workflow, const char *step, GError **error)
{
  MrWorkflow *holder;
  MrWorkflowStep *own = change_step (self, workflow, step, &holder, error);
  g_auto (GStrv) after = NULL;
  g_auto (GStrv) caught = NULL;

  if (own == NULL)
    return FALSE;
  after = mr_workflow_step_dup_links (own, MR_LINK_AFTER);
  caught = mr_workflow_step_dup_links (own, MR_LINK_CATCHES);
  for (guint i = 0; i < holder->steps->len; i++)
    {
      MrWorkflowStep *other = holder->steps->pdata[i];
      g_auto (GStrv) waits = mr_workflow_step_dup_links (other, MR_LINK_AFTER);
      gboolean catches = mr_workflow_step_get (other, "catches") != NULL;

      if (other == own)
        continue;
      replace_link (other, MR_LINK_CATCHES, own->name, NULL);
      if (catches && mr_workflow_step_get (other, "catches") == NULL)
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("Step “%s” cannot be removed: “%s” catches only its failure. Change or "
                           "remove that first."),
                        own->name, other->name);
      /* What only followed an exception step must not start to run every time. */
      if (g_strv_length (waits) == 1 && mr_names (*waits, own->name))
        replace_link (other, MR_LINK_CATCHES, NULL, (const char *const *) caught);
      replace_link (other, MR_LINK_AFTER, own->name, (const char *const *) after);
    }
  return g_ptr_array_remove (holder->steps, own);
}

gboolean
mr_edit_lay_out_workflow (MrEdit *self, const char *workflow, gboolean all, GError **error)
{
  MrWorkflow *own = mr_edit_change (self, MR_OBJECT_WORKFLOW, workflow, error);

  if (own != NULL)
    mr_workflow_lay_out (own, all);
  return own != NULL;
}
