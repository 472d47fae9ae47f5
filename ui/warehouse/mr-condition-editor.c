#include "warehouse/mr-condition-editor.h"

#include "base/mr-names.h"
#include "edit/mr-edit-rule.h"
#include "editors/component/mr-choices.h"
#include "editors/component/mr-picker.h"
#include "editors/mr-completer.h"
#include "run/query/mr-query.h"

struct _MrConditionEditor
{
  GtkBox parent_instance;

  GtkBox *header;
  MrCodeView *view;

  MrProject *project;
  MrDatastore *datastore;
  MrNode node; /* only its scope, which is all that these recipes read */
  GtkEditable *name;
};

G_DEFINE_FINAL_TYPE (MrConditionEditor, mr_condition_editor, GTK_TYPE_BOX)

static GPtrArray *
complete (gpointer data, const char *text, guint cursor)
{
  MrConditionEditor *self = data;

  return mr_complete_rule (self->project, self->node.scope, text, cursor);
}

static GPtrArray *
list_columns (gpointer self, const MrRecipe *recipe)
{
  return mr_choose_slots (&MR_CONDITION_EDITOR (self)->node, recipe);
}

static void
use_recipe (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  MrConditionEditor *self = data;
  GtkTextBuffer *buffer = gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view));
  guint back;
  g_autofree char *text = mr_recipe_format (recipe, &self->node, entry->id, &back);
  g_autoptr (GString) name = g_string_new (recipe->name);
  GtkTextIter iter;

  g_string_replace (name, "{column}",
                    mr_column_get_name (self->datastore->columns->pdata[entry->id]), 1);
  if (*gtk_editable_get_text (self->name) == '\0')
    {
      g_autofree char *unique =
          mr_name_make_unique (self->datastore->rules, mr_rule_get_name, name->str);

      gtk_editable_set_text (self->name, unique);
    }
  gtk_text_buffer_delete_selection (buffer, TRUE, TRUE);
  gtk_text_buffer_insert_at_cursor (buffer, text, -1);
  gtk_text_buffer_get_iter_at_mark (buffer, &iter, gtk_text_buffer_get_insert (buffer));
  gtk_text_iter_backward_chars (&iter, (int) back);
  gtk_text_buffer_place_cursor (buffer, &iter);
  gtk_widget_grab_focus (GTK_WIDGET (self->view));
}

static GPtrArray *
list_tables (gpointer self, const MrRecipe *recipe)
{
  const GPtrArray *all = mr_project_list (MR_CONDITION_EDITOR (self)->project, MR_OBJECT_DATASTORE);
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < all->len; i++)
    mr_entries_add (entries, (int) i, mr_object_get_name (all->pdata[i]), NULL);
  return entries;
}

static void
insert_table (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  MrConditionEditor *self = data;
  g_autofree char *text = mr_query_format_datastore (
      mr_project_list (self->project, MR_OBJECT_DATASTORE)->pdata[entry->id]);

  gtk_text_buffer_insert_at_cursor (gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view)), text,
                                    -1);
  gtk_widget_grab_focus (GTK_WIDGET (self->view));
}

static void
add_picker (MrConditionEditor *self, const char *label, const MrPickerFuncs *funcs,
            const MrRecipe *recipes)
{
  GtkWidget *button = mr_picker_button_new (label, funcs, recipes, self);

  g_object_set (button, "label", label, "has-frame", FALSE, "tooltip-text", NULL, NULL);
  gtk_box_append (self->header, button);
}

char *
mr_condition_editor_dup_text (MrConditionEditor *self)
{
  return g_strstrip (mr_code_view_dup_text (self->view));
}

static void
mr_condition_editor_finalize (GObject *object)
{
  mr_project_unref (MR_CONDITION_EDITOR (object)->project);
  mr_object_unref (MR_CONDITION_EDITOR (object)->datastore);
  g_array_unref (MR_CONDITION_EDITOR (object)->node.scope);
  G_OBJECT_CLASS (mr_condition_editor_parent_class)->finalize (object);
}

static void
mr_condition_editor_class_init (MrConditionEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_condition_editor_finalize;
  g_type_ensure (MR_TYPE_CODE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-condition-editor.ui");
  gtk_widget_class_bind_template_child (widget_class, MrConditionEditor, header);
  gtk_widget_class_bind_template_child (widget_class, MrConditionEditor, view);
}

static void
mr_condition_editor_init (MrConditionEditor *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_condition_editor_new (const MrProject *project, const MrDatastore *datastore, const char *text,
                         GtkEditable *name)
{
  static const MrPickerFuncs checks = { list_columns, use_recipe };
  static const MrPickerFuncs tables = { list_tables, insert_table };
  MrConditionEditor *self = g_object_new (MR_TYPE_CONDITION_EDITOR, NULL);

  self->project = mr_project_ref (project);
  self->datastore = mr_datastore_dup_judged (datastore, project);
  self->name = name;
  self->node.scope = mr_scope_columns_new ();
  for (guint i = 0; i < self->datastore->columns->len; i++)
    {
      const MrColumn *column = self->datastore->columns->pdata[i];
      MrScopeColumn entry = { .name = g_strdup (column->name), .type = column->type };

      g_array_append_val (self->node.scope, entry);
    }
  mr_code_view_set_text (self->view, text != NULL ? text : "");
  mr_completer_attach (self->view, complete, self);
  add_picker (self, _ ("Pick a Check"), &checks, mr_recipes_get (MR_RECIPES_RULE));
  add_picker (self, _ ("Insert Table"), &tables, NULL);
  return GTK_WIDGET (self);
}
