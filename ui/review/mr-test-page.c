#include "review/mr-test-page.h"

#include "common/mr-property-rows.h"
#include "common/mr-worker.h"
#include "edit/mr-edit-test-rows.h"
#include "review/mr-review-widgets.h"
#include "review/mr-test-results.h"
#include "review/mr-test-steps.h"
#include "run/testing/mr-tests.h"
#include "warehouse/mr-errand.h"

struct _MrTestPage
{
  MrPage parent_instance;
  GtkBox *column;
  AdwBin *results_slot;
  GtkWidget *accept_button;

  MrTestSteps *steps;
  MrPropertyRows *properties, *variables;
  GArray *variable_specs; /* MrPropertySpec, with interned names */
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

static gboolean
edit_variable (MrEdit *edit, const char *variable, const char *value, gpointer page, GError **error)
{
  return mr_edit_set_test_variable (edit, mr_page_get_name (page), variable, value, error);
}

static gboolean
offers (MrTestPage *self, const GPtrArray *variables)
{
  for (guint i = 0; i < MIN (variables->len, self->variable_specs->len); i++)
    if (!g_str_equal (g_array_index (self->variable_specs, MrPropertySpec, i).name,
                      mr_object_get_name (variables->pdata[i])))
      return FALSE;
  return variables->len == self->variable_specs->len;
}

static void
show_variables (MrTestPage *self, const MrMappingTest *test)
{
  const GPtrArray *all = mr_project_list (
      mr_document_get_project (mr_page_get_document (MR_PAGE (self))), MR_OBJECT_VARIABLE);

  if (!offers (self, all))
    {
      mr_property_rows_set_specs (self->variables, NULL, NULL);
      g_array_set_size (self->variable_specs, all->len);
      for (guint i = 0; i < all->len; i++)
        g_array_index (self->variable_specs, MrPropertySpec, i).name =
            g_intern_string (mr_object_get_name (all->pdata[i]));
      mr_property_rows_set_specs (self->variables, (MrPropertySpec *) self->variable_specs->data,
                                  NULL);
    }
  for (guint i = 0; i < all->len; i++)
    mr_property_rows_set_value (
        self->variables, mr_object_get_name (all->pdata[i]),
        g_hash_table_lookup (test->variables, mr_object_get_name (all->pdata[i])));
  gtk_widget_set_visible (GTK_WIDGET (self->variables), all->len > 0);
}

static void
refresh (MrPage *page)
{
  MrTestPage *self = MR_TEST_PAGE (page);
  const MrMappingTest *test = mr_page_get_object (page);

  mr_test_steps_refresh (self->steps);
  mr_property_rows_set_values (self->properties, test->object.properties);
  show_variables (self, test);
}

static void
mr_test_page_constructed (GObject *object)
{
  MrTestPage *self = MR_TEST_PAGE (object);
  MrPage *page = MR_PAGE (object);
  MrDocument *document = mr_page_get_document (page);

  G_OBJECT_CLASS (mr_test_page_parent_class)->constructed (object);
  self->steps = mr_box_add (self->column, mr_test_steps_new (page));
  self->properties =
      mr_box_add (self->column, mr_property_rows_new (document, mr_property_edit_page, self));
  mr_property_rows_set_specs (self->properties, mr_object_kind_get_specs (MR_OBJECT_TEST), NULL);
  self->variables = mr_box_add (self->column, mr_property_rows_new (document, edit_variable, self));
  g_object_set (self->variables, "title", _ ("Variables"), "description",
                _ ("An empty one has its value in the default context."), NULL);
  adw_bin_set_child (self->results_slot, mr_test_results_new (document, page));
  gtk_widget_set_sensitive (self->accept_button, !mr_document_is_read_only (document));
}

static void
mr_test_page_finalize (GObject *object)
{
  g_array_unref (MR_TEST_PAGE (object)->variable_specs);
  G_OBJECT_CLASS (mr_test_page_parent_class)->finalize (object);
}

static void
mr_test_page_class_init (MrTestPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->constructed = mr_test_page_constructed;
  MR_PAGE_CLASS (klass)->refresh = refresh;
  G_OBJECT_CLASS (klass)->finalize = mr_test_page_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-test-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTestPage, column);
  gtk_widget_class_bind_template_child (widget_class, MrTestPage, results_slot);
  gtk_widget_class_bind_template_child (widget_class, MrTestPage, accept_button);
  gtk_widget_class_bind_template_callback (widget_class, open_mapping);
  gtk_widget_class_bind_template_callback (widget_class, accept_results);
}

static void
mr_test_page_init (MrTestPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->variable_specs = g_array_new (TRUE, TRUE, sizeof (MrPropertySpec));
}

MrPage *
mr_test_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_TEST_PAGE, document, MR_OBJECT_TEST, name);
}
