#include "editors/component/mr-tick-field.h"

#include "base/mr-names.h"
#include "edit/mr-edit-recipe.h"
#include "editors/component/mr-entry-list.h"

struct _MrTickField
{
  MrFormField parent_instance;

  MrEntryList *list;
};

G_DEFINE_FINAL_TYPE (MrTickField, mr_tick_field, MR_TYPE_FORM_FIELD)

static GPtrArray *
dup_ticked (MrFormField *field)
{
  g_autofree char *value = mr_form_field_dup_value (field);
  g_autofree GStrv names = mr_name_list_parse (value);
  GPtrArray *ticked = g_ptr_array_new_null_terminated (1, g_free, TRUE);

  for (guint i = 0; names[i] != NULL; i++)
    g_ptr_array_add (ticked, names[i]);
  return ticked;
}

static void
add_entry (GPtrArray *entries, const char *name, gboolean ticked, gboolean faulty)
{
  MrEntry *entry = mr_entries_add (entries, (int) entries->len, name, NULL);

  entry->tickable = TRUE;
  entry->ticked = ticked;
  entry->faulty = faulty;
}

/* A name that is no longer among the columns stays listed, so that it can be unticked. */
static void
mr_tick_field_refresh (MrFormField *field)
{
  const MrNode *node = mr_subject_get_node (mr_form_field_get_subject (field));
  g_autoptr (GPtrArray) ticked = dup_ticked (field);
  GPtrArray *entries = mr_entries_new ();

  for (guint i = 0; i < node->columns->len; i++)
    {
      const char *name = g_array_index (node->columns, MrScopeColumn, i).name;
      int index = mr_name_find (ticked, NULL, name);

      if (mr_node_has_key_column (node, i))
        continue;
      add_entry (entries, name, index >= 0, FALSE);
      if (index >= 0)
        g_ptr_array_remove_index (ticked, (guint) index);
    }
  for (guint i = 0; i < ticked->len; i++)
    add_entry (entries, ticked->pdata[i], TRUE, TRUE);
  mr_entry_list_set_entries (MR_TICK_FIELD (field)->list, entries);
}

static void
toggle (MrFormField *field, const MrEntry *entry)
{
  g_autoptr (GPtrArray) ticked = dup_ticked (field);
  int index = mr_name_find (ticked, NULL, entry->title);
  g_autofree char *value = NULL;

  if (index >= 0)
    g_ptr_array_remove_index (ticked, (guint) index);
  else
    g_ptr_array_add (ticked, g_strdup (entry->title));
  value = mr_name_list_format ((const char *const *) ticked->pdata);
  mr_form_field_save (field, value);
}

static void
mr_tick_field_class_init (MrTickFieldClass *klass)
{
  MR_FORM_FIELD_CLASS (klass)->refresh = mr_tick_field_refresh;
}

static void
mr_tick_field_init (MrTickField *self)
{
}

GtkWidget *
mr_tick_field_new (MrSubject *subject, MrSlot slot)
{
  MrTickField *self = mr_form_field_new (MR_TYPE_TICK_FIELD, subject, slot, NULL);
  MrFormField *field = MR_FORM_FIELD (self);

  self->list = MR_ENTRY_LIST (mr_entry_list_new (mr_form_field_get_title (field),
                                                 _ ("There are no columns outside the key.")));
  gtk_widget_set_sensitive (GTK_WIDGET (self->list), mr_form_field_is_editable (field));
  g_signal_connect_object (self->list, "activated", G_CALLBACK (toggle), self, G_CONNECT_SWAPPED);
  return mr_form_field_start (field, GTK_WIDGET (self->list));
}
