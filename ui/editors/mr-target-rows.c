#include "editors/mr-target-rows.h"

#include "base/mr-names.h"
#include "common/mr-property-rows.h"
#include "edit/mr-edit-canvas.h"

struct _MrTargetRows
{
  AdwBin parent_instance;

  MrDocument *document;
  MrPropertyRows *choice, *options;
  GtkLabel *description;
  GtkButton *open;
  char *mapping, *target;
  GStrv names;
  MrModule *module; /* (nullable): it holds the specs of @options */
};

G_DEFINE_FINAL_TYPE (MrTargetRows, mr_target_rows, ADW_TYPE_BIN)

GStrv
mr_list_module_names (const MrProject *project, MrModuleKind kind, MrStrategy strategy)
{
  g_autoptr (GPtrArray) modules = mr_module_list (project);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; i < modules->len; i++)
    {
      const MrModule *module = modules->pdata[i];

      if (module->kind == kind
          && (kind != MR_MODULE_CAPTURE || mr_module_serves (module, strategy)))
        g_strv_builder_add (names, module->name);
    }
  return g_strv_builder_end (names);
}

static gboolean
edit_module (MrEdit *edit, const char *property, const char *value, gpointer data, GError **error)
{
  const MrTargetRows *self = data;

  return mr_workspace_set_target_module (edit, self->mapping, self->target, value, error);
}

static gboolean
edit_option (MrEdit *edit, const char *option, const char *value, gpointer data, GError **error)
{
  const MrTargetRows *self = data;
  const MrPropertySpec *spec = mr_property_spec_find (self->module->options, option, error);
  g_autofree char *property = g_strconcat ("option.", option, NULL);
  g_autofree char *normal = NULL;

  if (spec == NULL
      || (value != NULL && (normal = mr_property_spec_normalize (spec, value, error)) == NULL))
    return FALSE;
  return mr_edit_set_component (edit, self->mapping, self->target, property, normal, error);
}

static void
show_choice (MrTargetRows *self, const MrComponent *target)
{
  const char *datastore = mr_component_get (target, "datastore");
  g_autofree char *title =
      g_markup_printf_escaped (_ ("Writing to %s"), datastore != NULL ? datastore : target->name);
  g_auto (GStrv) names = mr_list_module_names (mr_document_get_project (self->document),
                                               MR_MODULE_INTEGRATE, MR_STRATEGY_UNSET);

  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->choice), title);
  if (self->names == NULL
      || !g_strv_equal ((const char *const *) names, (const char *const *) self->names))
    {
      g_strfreev (self->names);
      self->names = g_steal_pointer (&names);
      mr_property_rows_set_specs (self->choice, NULL, NULL);
      mr_property_rows_add (
          self->choice,
          mr_property_spec_find (mr_properties_get_specs (target->properties), "module", NULL),
          (const char *const *) self->names);
    }
  mr_property_rows_set_value (self->choice, "module", mr_component_get (target, "module"));
}

static const char *
find_option (const MrComponent *target, const char *name)
{
  for (guint i = 0; i < target->items->len; i++)
    {
      const MrItem *item = target->items->pdata[i];

      if (item->role == MR_ITEM_OPTION && mr_name_equal (item->name, name))
        return item->text;
    }
  return NULL;
}

static void
show_options (MrTargetRows *self, const MrComponent *target)
{
  g_autoptr (MrModule) module = mr_module_find (mr_document_get_project (self->document),
                                                mr_component_get (target, "module"), NULL);

  if (module == NULL || self->module == NULL || !g_str_equal (module->source, self->module->source))
    {
      mr_property_rows_set_specs (self->options, module != NULL ? module->options : NULL, NULL);
      g_clear_pointer (&self->module, mr_module_unref);
      self->module = g_steal_pointer (&module);
    }
  gtk_widget_set_visible (GTK_WIDGET (self->open), self->module != NULL);
  gtk_widget_set_visible (GTK_WIDGET (self->options),
                          self->module != NULL && self->module->options[0].name != NULL);
  gtk_label_set_text (self->description, self->module != NULL && *self->module->description != '\0'
                                             ? _ (self->module->description)
                                             : "");
  for (guint i = 0; self->module != NULL && self->module->options[i].name != NULL; i++)
    mr_property_rows_set_value (self->options, self->module->options[i].name,
                                find_option (target, self->module->options[i].name));
}

void
mr_target_rows_show (MrTargetRows *self, const char *mapping, const MrComponent *target)
{
  mr_set_string (&self->mapping, mapping);
  mr_set_string (&self->target, target->name);
  show_choice (self, target);
  show_options (self, target);
}

static void
on_open (MrTargetRows *self)
{
  mr_document_show (self->document, MR_OBJECT_MODULE, self->module->name, NULL, -1);
}

static void
mr_target_rows_finalize (GObject *object)
{
  MrTargetRows *self = MR_TARGET_ROWS (object);

  g_object_unref (self->document);
  g_clear_pointer (&self->module, mr_module_unref);
  g_strfreev (self->names);
  g_free (self->mapping);
  g_free (self->target);
  G_OBJECT_CLASS (mr_target_rows_parent_class)->finalize (object);
}

static void
mr_target_rows_class_init (MrTargetRowsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_target_rows_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-target-rows.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTargetRows, description);
  gtk_widget_class_bind_template_child (widget_class, MrTargetRows, open);
  gtk_widget_class_bind_template_callback (widget_class, on_open);
}

static void
mr_target_rows_init (MrTargetRows *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_target_rows_new (MrDocument *document)
{
  MrTargetRows *self = g_object_new (MR_TYPE_TARGET_ROWS, NULL);
  GtkBox *box = GTK_BOX (adw_bin_get_child (ADW_BIN (self)));

  self->document = g_object_ref (document);
  self->choice = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_module, self));
  self->options = MR_PROPERTY_ROWS (mr_property_rows_new (document, edit_option, self));
  gtk_box_prepend (box, GTK_WIDGET (self->choice));
  gtk_box_append (box, GTK_WIDGET (self->options));
  return GTK_WIDGET (self);
}
