#include "canvas/mr-subject-dialog.h"

struct _MrSubjectDialog
{
  AdwWindow parent_instance;

  GtkEditable *search;
  GtkLabel *empty;
  GtkFilterListModel *matches;
};

G_DEFINE_FINAL_TYPE (MrSubjectDialog, mr_subject_dialog, ADW_TYPE_WINDOW)

static gboolean
is_zero (MrSubjectDialog *self, guint count)
{
  return count == 0;
}

static void
bind_match (MrSubjectDialog *self, GtkListItem *row)
{
  const char *name = gtk_string_object_get_string (gtk_list_item_get_item (row));
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", 0.0, "ellipsize",
                                   PANGO_ELLIPSIZE_MIDDLE, NULL);

  gtk_list_item_set_child (row, label);
  mr_widget_set_label (gtk_widget_get_parent (label), name);
}

static void
choose (MrSubjectDialog *self, guint position)
{
  g_autoptr (GtkStringObject) match =
      g_list_model_get_item (G_LIST_MODEL (self->matches), position);

  if (match == NULL)
    return;
  g_signal_emit_by_name (self, "chosen", gtk_string_object_get_string (match));
  gtk_window_close (GTK_WINDOW (self));
}

static void
choose_first (MrSubjectDialog *self)
{
  choose (self, 0);
}

static void
mr_subject_dialog_class_init (MrSubjectDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_signal_new ("chosen", MR_TYPE_SUBJECT_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 1, G_TYPE_STRING);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/canvas/mr-subject-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrSubjectDialog, search);
  gtk_widget_class_bind_template_child (widget_class, MrSubjectDialog, empty);
  gtk_widget_class_bind_template_child (widget_class, MrSubjectDialog, matches);
  gtk_widget_class_bind_template_callback (widget_class, is_zero);
  gtk_widget_class_bind_template_callback (widget_class, bind_match);
  gtk_widget_class_bind_template_callback (widget_class, choose);
  gtk_widget_class_bind_template_callback (widget_class, choose_first);
  gtk_widget_class_bind_template_callback (widget_class, gtk_window_close);
}

static void
mr_subject_dialog_init (MrSubjectDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWindow *
mr_subject_dialog_new (MrDocument *document, MrObjectKind kind)
{
  gboolean reuses = kind == MR_OBJECT_MAPPING;
  MrSubjectDialog *self = g_object_new (MR_TYPE_SUBJECT_DIALOG, "title",
                                        reuses ? _ ("Reuse a Mapping") : _ ("Add a Source"), NULL);
  const GPtrArray *objects = mr_project_list (mr_document_get_project (document), kind);
  g_autoptr (GtkStringList) names = gtk_string_list_new (NULL);

  for (guint i = 0; i < objects->len; i++)
    if (!reuses || mr_mapping_is_reusable (objects->pdata[i]))
      gtk_string_list_append (names, mr_object_get_name (objects->pdata[i]));
  gtk_filter_list_model_set_model (self->matches, G_LIST_MODEL (names));
  gtk_label_set_text (
      self->empty,
      reuses ? _ ("No reusable mapping was found. One that ends in an Output can be reused.")
             : _ ("No datastore was found. Add a connection and read its tables in."));
  gtk_widget_grab_focus (GTK_WIDGET (self->search));
  return GTK_WINDOW (self);
}
