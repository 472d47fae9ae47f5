#include "shell/mr-start-page.h"

struct _MrStartPage
{
  AdwBin parent_instance;
  AdwStatusPage *status;
  GtkWidget *steps, *data_mark, *mapping_mark, *add_files, *new_mapping;
};

G_DEFINE_FINAL_TYPE (MrStartPage, mr_start_page, ADW_TYPE_BIN)

static void
show_step (GtkWidget *mark, GtkWidget *button, MrObjectKind kind, gboolean done, gboolean next)
{
  gtk_image_set_from_icon_name (GTK_IMAGE (mark),
                                done ? "object-select-symbolic" : mr_object_kind_get_icon (kind));
  (done ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (mark, "success");
  (next ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (button, "suggested-action");
}

static void
refresh (MrStartPage *self, MrDocument *document)
{
  const MrProject *project = mr_document_get_project (document);
  gboolean data = mr_project_list (project, MR_OBJECT_DATASTORE)->len > 0;
  gboolean mappings = mr_project_list (project, MR_OBJECT_MAPPING)->len > 0;

  show_step (self->data_mark, self->add_files, MR_OBJECT_CONNECTION, data, !data);
  show_step (self->mapping_mark, self->new_mapping, MR_OBJECT_MAPPING, mappings, data && !mappings);
  adw_status_page_set_title (self->status, mappings ? _ ("Open a Mapping")
                                           : data   ? _ ("Draw Your First Mapping")
                                                    : _ ("Start With Your Data"));
  adw_status_page_set_description (
      self->status, mappings ? _ ("Pick one on the left, or search with Ctrl+K.")
                             : _ ("Everything that you do is saved at once, and can be undone."));
}

static void
mr_start_page_class_init (MrStartPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/shell/mr-start-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, status);
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, steps);
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, data_mark);
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, mapping_mark);
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, add_files);
  gtk_widget_class_bind_template_child (widget_class, MrStartPage, new_mapping);
}

static void
mr_start_page_init (MrStartPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_start_page_new (MrDocument *document)
{
  MrStartPage *self = g_object_new (MR_TYPE_START_PAGE, NULL);

  gtk_widget_set_visible (self->steps, !mr_document_is_read_only (document));
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  refresh (self, document);
  return GTK_WIDGET (self);
}
