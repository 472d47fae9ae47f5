#include "review/mr-test-results.h"

#include "panels/mr-reading.h"
#include "review/mr-review-widgets.h"
#include "run/testing/mr-tests.h"
#include "warehouse/mr-errand.h"

#define EDIT_DELAY 200
/* In the list of all. Those that fail come first. */
#define MAX_DETAILED 10
#define MAX_LISTED 300
#define MAX_SHOWN_ROWS 1000

struct _MrTestResults
{
  AdwBin parent_instance;
  MrReading *reading;
  GtkBox *column;
  MrDocument *document;
  MrPage *page; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MrTestResults, mr_test_results, ADW_TYPE_BIN)

static void
add_rows (GPtrArray *table, const char *verdict, const GPtrArray *rows)
{
  for (guint i = 0; rows != NULL && i < MIN (rows->len, MAX_SHOWN_ROWS); i++)
    {
      GPtrArray *row = g_ptr_array_new ();

      g_ptr_array_add (row, (char *) verdict);
      g_ptr_array_extend (row, rows->pdata[i], NULL, NULL);
      g_ptr_array_add (table, row);
    }
}

static void
add_failure (GtkBox *box, const MrTestFailure *failure)
{
  g_autoptr (GPtrArray) header = g_ptr_array_new ();
  g_autoptr (GPtrArray) table = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  g_autofree char *strategies = mr_strategies_to_string (failure->strategies);
  g_autofree char *under = g_strdup_printf (_ ("Strategies: %s"), strategies);
  g_autofree char *counts = NULL;

  if (failure->place != NULL)
    mr_box_add (box, mr_text_new (failure->place, "heading"));
  if (failure->strategies != 0)
    mr_box_add (box, mr_text_new (under, "dim-label"));
  if (failure->error != NULL)
    {
      mr_box_add (box, mr_text_new (failure->error, "error"));
      return;
    }
  counts = g_strdup_printf (_ ("Rows missing: %u. Extra rows: %u."), failure->missing->len,
                            failure->extra->len);
  mr_box_add (box, mr_text_new (counts, "error"));
  g_ptr_array_add (header, (char *) _ ("row"));
  for (guint i = 0; failure->columns[i] != NULL; i++)
    g_ptr_array_add (header, failure->columns[i]);
  add_rows (table, _ ("missing"), failure->missing);
  add_rows (table, _ ("extra"), failure->extra);
  mr_box_add (box, mr_text_grid_new (header, table));
}

static void
open_test (GObject *button, MrDocument *document)
{
  mr_document_show (document, MR_OBJECT_TEST, g_object_get_data (button, "test"), NULL, -1);
}

static void
add_result (MrTestResults *self, const MrTestResult *result, gboolean detailed)
{
  gboolean passed = result->failures->len == 0;
  const char *name = result->test->object.name;
  g_autofree char *strategies = mr_strategies_to_string (result->strategies);
  g_autofree char *verdict =
      passed ? g_strdup_printf (_ ("Passed under: %s"), strategies) : g_strdup (_ ("Failed"));
  GtkBox *line = mr_box_add (self->column, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 6, NULL));

  gtk_widget_add_css_class (
      mr_box_add (line,
                  g_object_new (GTK_TYPE_IMAGE, "accessible-role", GTK_ACCESSIBLE_ROLE_PRESENTATION,
                                "icon-name",
                                passed ? "object-select-symbolic" : "dialog-error-symbolic", NULL)),
      passed ? "success" : "error");
  if (self->page == NULL)
    {
      gpointer button =
          mr_box_add_button (line, name, NULL, G_CALLBACK (open_test), self->document);

      gtk_widget_set_css_classes (button, (const char *[]){ "flat", "review-link", NULL });
      g_object_set_data_full (button, "test", g_strdup (name), g_free);
    }
  mr_box_add (line, mr_text_new (verdict, NULL));
  for (guint i = 0; detailed && i < result->failures->len; i++)
    add_failure (self->column, result->failures->pdata[i]);
}

static gpointer
run (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_tests_run (errand->project, errand->data, cancellable, error);
}

/* Returns: how many there are. */
static guint
add_results (MrTestResults *self, const GPtrArray *results, gboolean failed)
{
  guint count = 0;

  for (guint i = 0; i < results->len; i++)
    if ((((const MrTestResult *) results->pdata[i])->failures->len > 0) == failed
        && count++ < MAX_LISTED)
      add_result (self, results->pdata[i], count <= MAX_DETAILED);
  return count;
}

static void
show_results (gpointer reading, gpointer results, const GError *error, gpointer data)
{
  MrTestResults *self = ((MrErrand *) data)->widget;
  g_autofree char *status = NULL;
  guint n_failed;

  mr_box_empty (self->column);
  if (error != NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  n_failed = add_results (self, results, TRUE);
  status =
      g_strdup_printf (_ ("%u passed, %u failed."), add_results (self, results, FALSE), n_failed);
  mr_reading_show_content (reading, status);
}

static void
start (MrTestResults *self)
{
  static const MrWork work = { run, show_results, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };
  const GPtrArray *all = mr_project_list (mr_document_get_project (self->document), MR_OBJECT_TEST);
  g_autoptr (GPtrArray) tests = g_ptr_array_new ();

  for (guint i = 0; i < all->len; i++)
    if (self->page == NULL || all->pdata[i] == mr_page_get_object (self->page))
      g_ptr_array_add (tests, all->pdata[i]);
  if (tests->len == 0)
    mr_reading_show_message (self->reading,
                             _ ("There are no tests yet. Make one from the preview of a mapping."),
                             FALSE);
  else
    mr_reading_start (self->reading, &work,
                      mr_errand_carry (mr_errand_new (self->document, NULL, self),
                                       g_steal_pointer (&tests),
                                       (GDestroyNotify) g_ptr_array_unref));
}

static void
outdate (MrTestResults *self)
{
  mr_reading_outdate (self->reading, EDIT_DELAY);
}

static void
mr_test_results_finalize (GObject *object)
{
  g_object_unref (MR_TEST_RESULTS (object)->document);
  G_OBJECT_CLASS (mr_test_results_parent_class)->finalize (object);
}

static void
mr_test_results_class_init (MrTestResultsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_test_results_finalize;
  g_type_ensure (MR_TYPE_READING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-test-results.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTestResults, reading);
  gtk_widget_class_bind_template_child (widget_class, MrTestResults, column);
  gtk_widget_class_bind_template_callback (widget_class, start);
}

static void
mr_test_results_init (MrTestResults *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_test_results_new (MrDocument *document, MrPage *page)
{
  MrTestResults *self = g_object_new (MR_TYPE_TEST_RESULTS, NULL);

  self->document = g_object_ref (document);
  self->page = page;
  g_signal_connect_object (document, "changed", G_CALLBACK (outdate), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
