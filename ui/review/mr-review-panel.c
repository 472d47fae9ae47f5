#include "review/mr-review-panel.h"

#include "review/mr-changes-view.h"
#include "review/mr-link-view.h"
#include "review/mr-releases-view.h"
#include "review/mr-review-widgets.h"
#include "review/mr-test-results.h"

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
  GtkBox *panel = mr_box_new (GTK_ORIENTATION_VERTICAL, 0, NULL);
  GtkBox *bar = mr_box_add (panel, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 0, "toolbar"));
  GtkStack *views = g_object_new (GTK_TYPE_STACK, "vexpand", TRUE, "hhomogeneous", FALSE, NULL);
  GtkWidget *releases = mr_releases_view_new (document);

  gtk_stack_add_titled (views, mr_changes_view_new (document), "changes", _ ("Changes"));
  if (!mr_document_is_read_only (document))
    gtk_stack_add_titled (views, mr_link_view_new (document), "link", _ ("Linked Folder"));
  gtk_stack_add_titled (views, mr_test_results_new (document, NULL), "tests", _ ("Tests"));
  gtk_stack_add_titled (views, releases, "releases", _ ("Releases"));
  g_signal_connect_object (releases, "compare", G_CALLBACK (compare), views, G_CONNECT_SWAPPED);
  mr_widget_set_label (
      mr_box_add (bar, g_object_new (GTK_TYPE_STACK_SWITCHER, "stack", views, NULL)),
      _ ("Views of the review"));
  mr_box_add (panel, gtk_separator_new (GTK_ORIENTATION_HORIZONTAL));
  mr_box_add (panel, views);
  return GTK_WIDGET (panel);
}

void
mr_review_panel_show (GtkWidget *panel, const char *view)
{
  GtkStack *views = GTK_STACK (gtk_widget_get_last_child (panel));

  if (gtk_stack_get_child_by_name (views, view) != NULL)
    gtk_stack_set_visible_child_name (views, view);
}
