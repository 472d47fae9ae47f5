#include "review/mr-review-panel.h"

#include "review/mr-changes-view.h"
#include "review/mr-link-view.h"
#include "review/mr-releases-view.h"
#include "review/mr-test-results.h"

#define MR_TYPE_REVIEW_PANEL (mr_review_panel_get_type ())
G_DECLARE_FINAL_TYPE (MrReviewPanel, mr_review_panel, MR, REVIEW_PANEL, GtkBox)

struct _MrReviewPanel
{
  GtkBox parent_instance;
  GtkStack *views;
};

G_DEFINE_FINAL_TYPE (MrReviewPanel, mr_review_panel, GTK_TYPE_BOX)

static void
mr_review_panel_class_init (MrReviewPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-review-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrReviewPanel, views);
}

static void
mr_review_panel_init (MrReviewPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
compare (GtkStack *views, const char *before, const char *after)
{
  mr_changes_view_choose (MR_CHANGES_VIEW (gtk_stack_get_child_by_name (views, "changes")), before,
                          after);
  gtk_stack_set_visible_child_name (views, "changes");
}

GtkWidget *
mr_review_panel_new (MrDocument *document)
{
  MrReviewPanel *self = g_object_new (MR_TYPE_REVIEW_PANEL, NULL);
  GtkStack *views = self->views;
  GtkWidget *releases = mr_releases_view_new (document);

  gtk_stack_add_titled (views, mr_changes_view_new (document), "changes", _ ("Changes"));
  if (!mr_document_is_read_only (document))
    gtk_stack_add_titled (views, mr_link_view_new (document), "link", _ ("Linked Folder"));
  gtk_stack_add_titled (views, mr_test_results_new (document, NULL), "tests", _ ("Tests"));
  gtk_stack_add_titled (views, releases, "releases", _ ("Releases"));
  g_signal_connect_object (releases, "compare", G_CALLBACK (compare), views, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
mr_review_panel_show (GtkWidget *panel, const char *view)
{
  GtkStack *views = MR_REVIEW_PANEL (panel)->views;

  if (gtk_stack_get_child_by_name (views, view) != NULL)
    gtk_stack_set_visible_child_name (views, view);
}
