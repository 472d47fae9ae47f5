#include "editors/component/mr-column-list.h"

#include "editors/component/mr-choices.h"
#include "editors/component/mr-entry-list.h"

struct _MrColumnList
{
  MrFormField parent_instance;

  MrEntryList *list;
};

G_DEFINE_FINAL_TYPE (MrColumnList, mr_column_list, MR_TYPE_FORM_FIELD)

static void
mr_column_list_refresh (MrFormField *field)
{
  const MrNode *node = mr_subject_get_node (mr_form_field_get_subject (field));
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < node->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (node->columns, MrScopeColumn, i);
      MrEntry *entry = mr_entries_add (entries, (int) i, column->name, NULL);

      entry->note = column->type.kind != MR_KIND_NULL ? mr_type_to_string (column->type) : NULL;
      entry->key = mr_node_has_key_column (node, i);
    }
  mr_entry_list_set_entries (MR_COLUMN_LIST (field)->list, entries);
}

static void
mr_column_list_class_init (MrColumnListClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_column_list_refresh;
}

static void
mr_column_list_init (MrColumnList *self)
{
}

GtkWidget *
mr_column_list_new (MrSubject *subject)
{
  MrColumnList *self =
      mr_form_field_new (MR_TYPE_COLUMN_LIST, subject, MR_PROPERTY_SLOT (NULL), _ ("Columns"));

  self->list = MR_ENTRY_LIST (mr_entry_list_new (_ ("Columns"), _ ("None yet.")));
  return mr_form_field_start (MR_FORM_FIELD (self), GTK_WIDGET (self->list));
}
