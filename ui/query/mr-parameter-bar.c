#include "query/mr-parameter-bar.h"

struct _MrParameterBar
{
  AdwBin parent_instance;

  GStrv names;
  GHashTable *values; /* name -> text; they outlast the entries */
  GHashTable *nulls;  /* the names whose NULL is ticked */
  GPtrArray *entries; /* one for each of @names */
};

static guint changed_signal, submitted_signal;

G_DEFINE_FINAL_TYPE (MrParameterBar, mr_parameter_bar, ADW_TYPE_BIN)

static void
take_value (MrParameterBar *self, GtkEditable *entry)
{
  g_hash_table_insert (self->values, g_strdup (g_object_get_data (G_OBJECT (entry), "name")),
                       g_strdup (gtk_editable_get_text (entry)));
  g_signal_emit (self, changed_signal, 0);
}

static void
take_null (MrParameterBar *self, GtkCheckButton *check)
{
  const char *name = g_object_get_data (G_OBJECT (check), "name");

  if (gtk_check_button_get_active (check))
    g_hash_table_add (self->nulls, g_strdup (name));
  else
    g_hash_table_remove (self->nulls, name);
  g_signal_emit (self, changed_signal, 0);
}

static void
submit (MrParameterBar *self)
{
  g_signal_emit (self, submitted_signal, 0);
}

static void
add_entry (MrParameterBar *self, GtkBox *box, const char *name)
{
  const char *value = g_hash_table_lookup (self->values, name);
  g_autofree char *title = g_strconcat (":", name, NULL);
  g_autofree char *label = g_strdup_printf (_ ("Parameter %s"), name);
  g_autofree char *null_label = g_strdup_printf (_ ("Parameter %s is NULL"), name);
  GtkWidget *entry =
      g_object_new (GTK_TYPE_ENTRY, "text", value != NULL ? value : "", "width-chars", 14, NULL);
  GtkWidget *check =
      g_object_new (GTK_TYPE_CHECK_BUTTON, "label", "NULL", "active",
                    g_hash_table_contains (self->nulls, name), "margin-end", 12, NULL);

  gtk_accessible_reset_relation (GTK_ACCESSIBLE (check), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  mr_widget_set_label (check, null_label);
  g_object_set_data_full (G_OBJECT (check), "name", g_strdup (name), g_free);
  g_object_bind_property (check, "active", entry, "sensitive",
                          G_BINDING_SYNC_CREATE | G_BINDING_INVERT_BOOLEAN);
  g_signal_connect_swapped (check, "toggled", G_CALLBACK (take_null), self);
  mr_widget_set_label (entry, label);
  g_object_set_data_full (G_OBJECT (entry), "name", g_strdup (name), g_free);
  g_signal_connect_swapped (entry, "changed", G_CALLBACK (take_value), self);
  g_signal_connect_swapped (entry, "activate", G_CALLBACK (submit), self);
  gtk_box_append (box, gtk_label_new (title));
  gtk_box_append (box, entry);
  gtk_box_append (box, check);
  g_ptr_array_add (self->entries, entry);
}

void
mr_parameter_bar_follow (MrParameterBar *self, const char *sql)
{
  g_auto (GStrv) earlier = self->names;
  GtkBox *box;

  self->names = mr_query_list_parameters (sql);
  gtk_widget_set_visible (GTK_WIDGET (self), self->names[0] != NULL);
  if (g_strv_equal ((const char *const *) earlier, (const char *const *) self->names))
    return;
  g_ptr_array_set_size (self->entries, 0);
  box = g_object_new (GTK_TYPE_BOX, "spacing", 6, "margin-start", 12, "margin-top", 6,
                      "margin-bottom", 6, NULL);
  for (GStrv name = self->names; *name != NULL; name++)
    add_entry (self, box, *name);
  adw_bin_set_child (ADW_BIN (self), g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy",
                                                   GTK_POLICY_NEVER, "child", box, NULL));
}

/* Returns: (nullable) */
static const char *
get_value (MrParameterBar *self, const char *name)
{
  const char *value = g_hash_table_lookup (self->values, name);

  return value != NULL && *value != '\0' && !g_hash_table_contains (self->nulls, name) ? value
                                                                                       : NULL;
}

void
mr_parameter_bar_bind (MrParameterBar *self, MrAsking *asking)
{
  for (GStrv name = self->names; *name != NULL; name++)
    mr_asking_bind (asking, *name, get_value (self, *name));
}

gboolean
mr_parameter_bar_require (MrParameterBar *self, GError **error)
{
  for (guint i = 0; self->names[i] != NULL; i++)
    if (get_value (self, self->names[i]) == NULL
        && !g_hash_table_contains (self->nulls, self->names[i]))
      {
        gtk_widget_grab_focus (self->entries->pdata[i]);
        return mr_fail (error, MR_ERROR_USAGE,
                        _ ("The parameter “%s” has no value. Type one, or tick NULL."),
                        self->names[i]);
      }
  return TRUE;
}

static void
mr_parameter_bar_finalize (GObject *object)
{
  g_strfreev (MR_PARAMETER_BAR (object)->names);
  g_hash_table_unref (MR_PARAMETER_BAR (object)->values);
  g_hash_table_unref (MR_PARAMETER_BAR (object)->nulls);
  g_ptr_array_unref (MR_PARAMETER_BAR (object)->entries);
  G_OBJECT_CLASS (mr_parameter_bar_parent_class)->finalize (object);
}

static void
mr_parameter_bar_class_init (MrParameterBarClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_parameter_bar_finalize;
  changed_signal = g_signal_new ("changed", MR_TYPE_PARAMETER_BAR, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);
  submitted_signal = g_signal_new ("submitted", MR_TYPE_PARAMETER_BAR, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 0);
}

static void
mr_parameter_bar_init (MrParameterBar *self)
{
  self->names = g_new0 (char *, 1);
  self->values = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->nulls = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->entries = g_ptr_array_new ();
}
