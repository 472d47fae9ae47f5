#include "editors/component/mr-form-section.h"

static void
fill_once (GtkExpander *self, GParamSpec *property, MrSubject *subject)
{
  MrFillFunc fill = (MrFillFunc) g_object_get_data (G_OBJECT (self), "fill");
  GtkBox *box;

  if (gtk_expander_get_child (self) != NULL)
    return;
  box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 12,
                      "margin-top", 6, NULL);
  gtk_widget_add_css_class (GTK_WIDGET (box), "subfields");
  fill (box, subject, g_object_get_data (G_OBJECT (self), "data"));
  gtk_expander_set_child (self, GTK_WIDGET (box));
}

GtkWidget *
mr_form_section_new (MrSubject *subject, const char *title, gboolean open, MrFillFunc fill,
                     gconstpointer data)
{
  GtkWidget *self = gtk_expander_new (NULL);
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", title, "ellipsize", PANGO_ELLIPSIZE_END, NULL);

  gtk_widget_add_css_class (label, "field-title");
  gtk_expander_set_label_widget (GTK_EXPANDER (self), label);
  mr_widget_set_label (self, title);
  g_object_set_data (G_OBJECT (self), "fill", (gpointer) fill);
  g_object_set_data (G_OBJECT (self), "data", (gpointer) data);
  g_signal_connect_object (self, "notify::expanded", G_CALLBACK (fill_once), subject, 0);
  gtk_expander_set_expanded (GTK_EXPANDER (self), open);
  return self;
}
