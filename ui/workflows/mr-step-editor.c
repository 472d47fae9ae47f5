#include "workflows/mr-step-editor.h"

#include "base/mr-names.h"
#include "common/mr-code-group.h"
#include "edit/mr-edit-workflow.h"

typedef enum
{
  WORK,
  ORDER,
  TRIES,
  EXCEPTION,
  N_GROUPS,
} Group;

static const struct
{
  const char *title;
  const char *properties[5];
} groups[N_GROUPS] = {
  [ORDER] = { N_ ("When It Runs"), { "when", "after" } },
  [TRIES] = { N_ ("If It Fails"), { "retries", "back-off", "timeout", "failure" } },
  [EXCEPTION] = { N_ ("As an Exception Step"), { "catches", "resolves", "error-into" } },
};

static const MrPropertySpec name_spec = { .name = "name", .title = N_ ("Name") };

struct _MrStepEditor
{
  GtkBox parent_instance;
  MrPage *page;
  MrPropertyRows *rows[N_GROUPS];
  MrCodeGroup *sql;
  char *step;
  MrWorkKind kind;
  GStrv choices; /* (nullable): of its mapping or load group */
};

G_DEFINE_FINAL_TYPE (MrStepEditor, mr_step_editor, GTK_TYPE_BOX)

/* A new step is called by its kind, until it has a mapping or the like to be called after. */
static gboolean
takes_name (MrStepEditor *self, const char *property, const char *value)
{
  const MrWorkflow *workflow = mr_page_get_object (self->page);
  const MrWorkSpec *work = mr_work_kind_get_spec (self->kind);
  const MrWorkflowStep *step =
      workflow != NULL ? mr_workflow_find (workflow, self->step, NULL) : NULL;

  return step != NULL && value != NULL && g_str_equal (property, work->name)
         && self->kind != MR_WORK_SQL && mr_workflow_step_get_subject (step) == NULL
         && g_str_has_prefix (step->name, work->name)
         && mr_workflow_check_free (workflow, value, step, NULL);
}

static gboolean
edit_step (MrEdit *edit, const char *property, const char *value, gpointer data, GError **error)
{
  MrStepEditor *self = data;
  const char *workflow = mr_page_get_name (self->page);

  if (property == name_spec.name)
    return mr_edit_rename_step (edit, workflow, self->step, value != NULL ? value : "", error);
  return mr_edit_set_step (edit, workflow, self->step, property, value, error)
         && (!takes_name (self, property, value)
             || mr_edit_rename_step (edit, workflow, self->step, value, error));
}

static GStrv
list_choices (MrStepEditor *self, MrWorkKind kind)
{
  const GPtrArray *mappings = mr_project_list (
      mr_document_get_project (mr_page_get_document (self->page)), MR_OBJECT_MAPPING);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < mappings->len && (kind == MR_WORK_MAPPING || kind == MR_WORK_GROUP); i++)
    {
      const MrObject *mapping = mappings->pdata[i];
      const char *name = kind == MR_WORK_GROUP ? mr_object_get (mapping, "group") : mapping->name;

      if (name != NULL && !mr_mapping_is_reusable (mappings->pdata[i])
          && g_hash_table_add (seen, (gpointer) name))
        g_strv_builder_add (names, name);
    }
  return g_strv_builder_end (names);
}

static Group
find_group (const MrPropertySpec *spec)
{
  Group group = N_GROUPS - 1;

  while (group != WORK && !g_strv_contains (groups[group].properties, spec->name))
    group--;
  return group;
}

static void
make_rows (MrStepEditor *self)
{
  const MrWorkSpec *work = mr_work_kind_get_spec (self->kind);
  gboolean lists = self->kind == MR_WORK_MAPPING || self->kind == MR_WORK_GROUP;

  for (Group group = WORK; group < N_GROUPS; group++)
    mr_property_rows_set_specs (self->rows[group], NULL, NULL);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->rows[WORK]), _ (work->title));
  mr_property_rows_add (self->rows[WORK], &name_spec, NULL);
  mr_code_group_set_spec (self->sql, mr_property_spec_find (work->properties, "sql", NULL),
                          MR_CODE_SQL);
  for (const MrPropertySpec *spec = work->properties; spec->name != NULL; spec++)
    if (spec->kind != MR_PROPERTY_SQL)
      mr_property_rows_add (self->rows[find_group (spec)], spec,
                            lists && spec == work->properties ? (const char *const *) self->choices
                                                              : NULL);
}

void
mr_step_editor_show (MrStepEditor *self, const MrWorkflowStep *step)
{
  g_auto (GStrv) earlier = self->choices;
  gboolean same = g_strcmp0 (self->step, step->name) == 0 && self->kind == step->kind;

  self->choices = list_choices (self, step->kind);
  self->kind = step->kind;
  mr_set_string (&self->step, step->name);
  if (!same || !g_strv_equal ((const char *const *) earlier, (const char *const *) self->choices))
    make_rows (self);
  mr_property_rows_set_value (self->rows[WORK], name_spec.name, step->name);
  for (Group group = WORK; group < N_GROUPS; group++)
    mr_property_rows_set_values (self->rows[group], step->properties);
  mr_code_group_set_values (self->sql, step->properties);
}

void
mr_step_editor_flush (MrStepEditor *self)
{
  mr_code_group_flush (self->sql);
  for (Group group = N_GROUPS; group-- > WORK;)
    mr_property_rows_flush (self->rows[group]);
}

static void
mr_step_editor_finalize (GObject *object)
{
  g_free (MR_STEP_EDITOR (object)->step);
  g_strfreev (MR_STEP_EDITOR (object)->choices);
  G_OBJECT_CLASS (mr_step_editor_parent_class)->finalize (object);
}

static void
mr_step_editor_class_init (MrStepEditorClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_step_editor_finalize;
}

static void
mr_step_editor_init (MrStepEditor *self)
{
}

GtkWidget *
mr_step_editor_new (MrPage *page)
{
  MrStepEditor *self = g_object_new (MR_TYPE_STEP_EDITOR, "orientation", GTK_ORIENTATION_VERTICAL,
                                     "spacing", 18, NULL);
  MrDocument *document = mr_page_get_document (page);

  self->page = page;
  for (Group group = WORK; group < N_GROUPS; group++)
    {
      self->rows[group] = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_step, self));
      if (group != WORK)
        adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->rows[group]),
                                         _ (groups[group].title));
      gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->rows[group]));
    }
  self->sql = MR_CODE_GROUP (mr_code_group_new (document, edit_step, self));
  gtk_box_insert_child_after (GTK_BOX (self), GTK_WIDGET (self->sql),
                              GTK_WIDGET (self->rows[WORK]));
  return GTK_WIDGET (self);
}
