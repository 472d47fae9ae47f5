#include "editors/component/mr-kept-columns.h"

#include "editors/component/mr-entry-list.h"
#include "km/mr-audit-columns.h"

struct _MrKeptColumns
{
  MrFormField parent_instance;

  MrEntryList *list;
};

G_DEFINE_FINAL_TYPE (MrKeptColumns, mr_kept_columns, MR_TYPE_FORM_FIELD)

static void
add_column (GPtrArray *entries, const char *name, const MrModuleColumn *column)
{
  MrEntry *entry = mr_entries_add (entries, (int) entries->len, name, NULL);

  entry->note = mr_type_to_string (column->type);
  entry->key = column->is_key;
}

static void
mr_kept_columns_refresh (MrFormField *field)
{
  MrSubject *subject = mr_form_field_get_subject (field);
  const MrComponent *target = mr_subject_get_node (subject)->component;
  const MrModule *module = mr_subject_get_module (subject);
  g_autoptr (GHashTable) options = mr_component_dup_options (target);
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; module != NULL && module->columns[i].name != NULL; i++)
    {
      const char *name = mr_module_name_column (module, &module->columns[i], options);

      if (name != NULL)
        add_column (entries, name, &module->columns[i]);
    }
  for (const MrModuleColumn *column = mr_audit_columns_get (target); column->name != NULL; column++)
    add_column (entries, column->name, column);
  gtk_widget_set_visible (GTK_WIDGET (field), entries->len > 0);
  mr_entry_list_set_entries (MR_KEPT_COLUMNS (field)->list, entries);
}

static void
mr_kept_columns_class_init (MrKeptColumnsClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_kept_columns_refresh;
}

static void
mr_kept_columns_init (MrKeptColumns *self)
{
}

GtkWidget *
mr_kept_columns_new (MrSubject *subject)
{
  const char *title = _ ("Filled by Millrace");
  MrKeptColumns *self =
      mr_form_field_new (MR_TYPE_KEPT_COLUMNS, subject, MR_PROPERTY_SLOT (NULL), title);

  self->list = MR_ENTRY_LIST (mr_entry_list_new (title, ""));
  mr_form_field_set_hint (MR_FORM_FIELD (self),
                          _ ("These columns are added, and cannot be mapped."));
  return mr_form_field_start (MR_FORM_FIELD (self), GTK_WIDGET (self->list));
}
