#include "review/mr-test-page.h"

#include "common/mr-property-rows.h"
#include "common/mr-worker.h"
#include "review/mr-review-widgets.h"
#include "review/mr-test-results.h"
#include "review/mr-test-steps.h"
#include "run/testing/mr-tests.h"
#include "warehouse/mr-errand.h"

#define RESULT_WIDTH 440

struct _MrTestPage
{
  MrPage parent_instance;
  MrTestSteps *steps;
  MrPropertyRows *properties;
};

G_DEFINE_FINAL_TYPE (MrTestPage, mr_test_page, MR_TYPE_PAGE)

static gpointer
find_results (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_mapping_test_accept (errand->project, errand->data, cancellable, error);
}

static void
keep_results (gpointer page, gpointer test, const GError *error, gpointer data)
{
  MrDocument *document = mr_page_get_document (page);
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Accept Results"));
  g_autoptr (GError) failure = NULL;

  if (((MrErrand *) data)->data != mr_page_get_object (page))
    {
      mr_document_notify (document, _ ("The test has changed meanwhile. Try again."));
      return;
    }
  if (error == NULL)
    mr_edit_put (edit, mr_object_ref (test), &failure);
  mr_document_commit (document, edit, error != NULL ? error : failure);
}

static void
accept_results (GtkButton *button, MrPage *page)
{
  mr_test_steps_flush (MR_TEST_PAGE (page)->steps);
  mr_worker_run (page, &(MrWork){ find_results, keep_results, mr_errand_free, mr_object_unref },
                 mr_errand_carry (mr_errand_new (mr_page_get_document (page), NULL, NULL),
                                  mr_object_ref (mr_page_get_object (page)), mr_object_unref),
                 NULL);
}

static void
open_mapping (GtkButton *button, MrPage *page)
{
  const char *mapping = mr_object_get (mr_page_get_object (page), "mapping");

  if (mapping != NULL)
    mr_document_show (mr_page_get_document (page), MR_OBJECT_MAPPING, mapping, NULL, -1);
}

static void
refresh (MrPage *page)
{
  mr_test_steps_refresh (MR_TEST_PAGE (page)->steps);
  mr_property_rows_set_values (MR_TEST_PAGE (page)->properties,
                               ((const MrObject *) mr_page_get_object (page))->properties);
}

static void
fill_bar (MrPage *page, GtkBox *bar)
{
  GtkWidget *help = mr_box_add (
      bar, mr_text_new (_ ("The first line names the columns, and each further one is a row, such "
                           "as: 1, 'text', NULL"),
                        "dim-label"));
  GtkWidget *accept;

  g_object_set (help, "hexpand", TRUE, "margin-start", 6, NULL);
  mr_box_add_button (bar, _ ("Open Mapping"), NULL, G_CALLBACK (open_mapping), page);
  accept = mr_box_add_button (bar, _ ("Accept Results"), NULL, G_CALLBACK (accept_results), page);
  gtk_widget_set_tooltip_text (accept, _ ("Expect what the mapping gives now"));
  gtk_widget_set_sensitive (accept, !mr_document_is_read_only (mr_page_get_document (page)));
}

static void
mr_test_page_constructed (GObject *object)
{
  MrTestPage *self = MR_TEST_PAGE (object);
  MrPage *page = MR_PAGE (object);
  MrDocument *document = mr_page_get_document (page);
  GtkBox *box = mr_box_new (GTK_ORIENTATION_VERTICAL, 0, NULL), *column;
  GtkWidget *rows = mr_scrolled_column_new (0, &column);
  GtkWidget *results = mr_test_results_new (document, page);

  G_OBJECT_CLASS (mr_test_page_parent_class)->constructed (object);
  self->steps = mr_box_add (column, mr_test_steps_new (page));
  self->properties =
      mr_box_add (column, mr_property_rows_new (document, mr_property_edit_page, self));
  mr_property_rows_set_specs (self->properties, mr_object_kind_get_specs (MR_OBJECT_TEST), NULL);
  gtk_widget_set_size_request (results, RESULT_WIDTH, -1);
  fill_bar (page, mr_box_add (box, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 0, "toolbar")));
  mr_box_add (box, gtk_separator_new (GTK_ORIENTATION_HORIZONTAL));
  mr_box_add (box, g_object_new (GTK_TYPE_PANED, "start-child", rows, "end-child", results,
                                 "resize-end-child", FALSE, "shrink-start-child", FALSE,
                                 "shrink-end-child", FALSE, NULL));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (box));
}

static void
mr_test_page_class_init (MrTestPageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mr_test_page_constructed;
  MR_PAGE_CLASS (klass)->refresh = refresh;
}

static void
mr_test_page_init (MrTestPage *self)
{
}

MrPage *
mr_test_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_TEST_PAGE, document, MR_OBJECT_TEST, name);
}
