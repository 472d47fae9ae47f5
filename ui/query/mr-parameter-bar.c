#include "query/mr-parameter-bar.h"

struct _MrParameterBar
{
  AdwBin parent_instance;

  GStrv names;
  GHashTable *values;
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
  GtkWidget *entry =
      g_object_new (GTK_TYPE_ENTRY, "text", value != NULL ? value : "", "placeholder-text", "NULL",
                    "width-chars", 14, "margin-end", 9, NULL);

  mr_widget_set_label (entry, label);
  g_object_set_data_full (G_OBJECT (entry), "name", g_strdup (name), g_free);
  g_signal_connect_swapped (entry, "changed", G_CALLBACK (take_value), self);
  g_signal_connect_swapped (entry, "activate", G_CALLBACK (submit), self);
  gtk_box_append (box, gtk_label_new (title));
  gtk_box_append (box, entry);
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
  box = g_object_new (GTK_TYPE_BOX, "spacing", 6, "margin-start", 12, "margin-top", 6,
                      "margin-bottom", 6, NULL);
  for (GStrv name = self->names; *name != NULL; name++)
    add_entry (self, box, *name);
  adw_bin_set_child (ADW_BIN (self), g_object_new (GTK_TYPE_SCROLLED_WINDOW, "vscrollbar-policy",
                                                   GTK_POLICY_NEVER, "child", box, NULL));
}

void
mr_parameter_bar_bind (MrParameterBar *self, MrAsking *asking)
{
  for (GStrv name = self->names; *name != NULL; name++)
    {
      const char *value = g_hash_table_lookup (self->values, *name);

      mr_asking_bind (asking, *name, value != NULL && *value != '\0' ? value : NULL);
    }
}

static void
mr_parameter_bar_finalize (GObject *object)
{
  g_strfreev (MR_PARAMETER_BAR (object)->names);
  g_hash_table_unref (MR_PARAMETER_BAR (object)->values);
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
}
