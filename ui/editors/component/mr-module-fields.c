#include "editors/component/mr-module-fields.h"

#include "editors/component/mr-form-section.h"
#include "editors/component/mr-pick-field.h"
#include "editors/component/mr-switch-field.h"
#include "editors/component/mr-text-field.h"
#include "editors/component/mr-tick-field.h"

struct _MrModuleFields
{
  AdwBin parent_instance;

  MrSubject *subject;
  MrModule *module; /* (nullable): the one that has fields */
};

G_DEFINE_FINAL_TYPE (MrModuleFields, mr_module_fields, ADW_TYPE_BIN)

static MrSlot
get_slot (const MrPropertySpec *option)
{
  g_autofree char *property = g_strconcat (MR_OPTION_PREFIX, option->name, NULL);

  return MR_PROPERTY_SLOT (g_intern_string (property));
}

static GtkWidget *
choice_field_new (MrSubject *subject, const MrPropertySpec *option)
{
  MrWording *wordings = g_new0 (MrWording, g_strv_length ((GStrv) option->choices) + 1);
  GtkWidget *field;

  for (guint i = 0; option->choices[i] != NULL; i++)
    wordings[i] = (MrWording){ option->choices[i], option->choices[i], option->help };
  field = mr_pick_field_new_worded (subject, get_slot (option).property, wordings);
  g_object_set_data_full (G_OBJECT (field), "wordings", wordings, g_free);
  return field;
}

static GtkWidget *
field_new (MrSubject *subject, const MrPropertySpec *option, MrOptionPick pick)
{
  if (pick == MR_PICK_VALUES)
    return mr_tick_field_new (subject, get_slot (option));
  if (pick != MR_PICK_NOTHING)
    return mr_pick_field_new (subject, get_slot (option), NULL,
                              pick == MR_PICK_TIME ? mr_choose_times : mr_choose_flags);
  if (option->kind == MR_PROPERTY_BOOLEAN)
    return mr_switch_field_new (subject, get_slot (option), NULL);
  if (option->kind == MR_PROPERTY_CHOICE)
    return choice_field_new (subject, option);
  return mr_text_field_new (subject, get_slot (option), NULL, NULL, NULL);
}

static void
fill (GtkBox *box, MrSubject *subject, gconstpointer data)
{
  MrModule *module = mr_subject_get_module (subject);

  for (guint i = 0; module->options[i].name != NULL; i++)
    {
      GtkWidget *field = field_new (subject, &module->options[i], mr_module_get_pick (module, i));

      g_object_set_data_full (G_OBJECT (field), "module", mr_module_ref (module),
                              (GDestroyNotify) mr_module_unref);
      gtk_box_append (box, field);
    }
}

static void
refresh (MrModuleFields *self)
{
  MrModule *module = mr_subject_get_module (self->subject);
  const MrComponent *target = mr_subject_get_node (self->subject)->component;
  g_autoptr (GHashTable) options = mr_component_dup_options (target);
  g_autofree char *title = NULL;
  gboolean usual;

  if (module != NULL && self->module != NULL && g_str_equal (module->source, self->module->source))
    return;
  g_clear_pointer (&self->module, mr_module_unref);
  adw_bin_set_child (ADW_BIN (self), NULL);
  gtk_widget_set_visible (GTK_WIDGET (self), module != NULL && module->options[0].name != NULL);
  if (module == NULL)
    return;
  self->module = mr_module_ref (module);
  title = g_strdup_printf (_ ("Options of “%s”"), module->name);
  usual = g_str_equal (module->name, mr_subject_get_spec (self->subject, "module")->fallback);
  adw_bin_set_child (ADW_BIN (self),
                     mr_form_section_new (self->subject, title,
                                          !usual || g_hash_table_size (options) > 0, fill, NULL));
}

static void
mr_module_fields_finalize (GObject *object)
{
  g_clear_pointer (&MR_MODULE_FIELDS (object)->module, mr_module_unref);
  g_object_unref (MR_MODULE_FIELDS (object)->subject);
  G_OBJECT_CLASS (mr_module_fields_parent_class)->finalize (object);
}

static void
mr_module_fields_class_init (MrModuleFieldsClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_module_fields_finalize;
}

static void
mr_module_fields_init (MrModuleFields *self)
{
}

GtkWidget *
mr_module_fields_new (MrSubject *subject)
{
  MrModuleFields *self = g_object_new (MR_TYPE_MODULE_FIELDS, NULL);

  self->subject = g_object_ref (subject);
  mr_subject_watch (subject, self, G_CALLBACK (refresh));
  return GTK_WIDGET (self);
}
