#include "review/mr-review-actions.h"

#include "base/mr-error.h"
#include "common/mr-chooser.h"
#include "common/mr-worker.h"
#include "run/lineage/mr-site.h"
#include "run/testing/mr-tests.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

static gpointer
write_site (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  MrExportCounts counts;

  mr_site_write (errand->project, errand->data, errand->name, &counts, error);
  return NULL;
}

static void
site_written (gpointer document, gpointer result, const GError *error, gpointer data)
{
  g_autofree char *name = g_filename_display_basename (((MrErrand *) data)->name);
  g_autofree char *message =
      g_strdup_printf (_ ("Wrote the documentation. Open “%s/index.html” in a browser."), name);

  mr_document_notify (document, error != NULL ? error->message : message);
}

static void
folder_chosen (gpointer parent, GSList *files)
{
  MrDocument *document = g_object_get_data (parent, "site-document");
  char *title = g_filename_display_basename (mr_document_get_path (document));

  if (g_str_has_suffix (title, ".millrace"))
    *strrchr (title, '.') = '\0';
  mr_worker_run (document, &(MrWork){ write_site, site_written, mr_errand_free },
                 mr_errand_carry (mr_errand_new (document, g_file_peek_path (files->data), NULL),
                                  title, g_free),
                 NULL);
}

void
mr_site_ask (GtkWidget *parent, MrDocument *document)
{
  g_object_set_data_full (G_OBJECT (parent), "site-document", g_object_ref (document),
                          g_object_unref);
  mr_chooser_show (mr_chooser_new (parent, _ ("Write to an Empty Folder or an Earlier Site"),
                                   GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Write"),
                                   folder_chosen),
                   mr_project_get_folder (mr_document_get_project (document)));
}

typedef struct
{
  guint n_rows;
  char name[];
} Sample;

static gpointer
make_test (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  const Sample *sample = errand->data;

  return mr_mapping_test_new_from_preview (errand->project, errand->name,
                                           *sample->name != '\0' ? sample->name : NULL,
                                           sample->n_rows, &errand->options, cancellable, error);
}

static void
test_made (gpointer dialog, gpointer test, const GError *error, gpointer data)
{
  g_autoptr (MrDocument) document = g_object_ref (mr_form_dialog_get_document (dialog));
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("New Test"));
  g_autoptr (GError) failure = NULL;

  if (error == NULL)
    mr_edit_add (edit, mr_object_ref (test), &failure);
  if (mr_form_dialog_commit (dialog, edit, error != NULL ? error : failure))
    mr_document_show (document, MR_OBJECT_TEST, mr_object_get_name (test), NULL, -1);
}

static void
accept_test (MrFormDialog *dialog)
{
  const char *name = mr_form_dialog_get_text (dialog, "name");
  Sample *sample;
  guint64 n_rows;

  if (!g_ascii_string_to_unsigned (mr_form_dialog_get_text (dialog, "rows"), 10, 1,
                                   MR_TEST_MAX_SAMPLE_ROWS, &n_rows, NULL))
    {
      g_autoptr (GError) error = g_error_new (MR_ERROR, MR_ERROR_INVALID,
                                              _ ("Ask for 1 to %d rows."), MR_TEST_MAX_SAMPLE_ROWS);

      mr_form_dialog_show_result (dialog, NULL, error);
      return;
    }
  sample = g_malloc (sizeof *sample + strlen (name) + 1);
  sample->n_rows = (guint) n_rows;
  g_strlcpy (sample->name, name, strlen (name) + 1);
  mr_form_dialog_show_progress (dialog, _ ("Reading the sources…"), -1);
  mr_worker_run (dialog, &(MrWork){ make_test, test_made, mr_errand_free, mr_object_unref },
                 mr_errand_carry (mr_errand_new (mr_form_dialog_get_document (dialog),
                                                 mr_form_dialog_get_subject (dialog), NULL),
                                  sample, g_free),
                 NULL);
}

void
mr_test_ask (GtkWidget *parent, MrDocument *document, const char *mapping)
{
  static const MrFormSpec spec = {
    N_ ("New Test"),
    N_ ("The test is given the source rows behind the first rows of the result, and expects what "
        "they give now. These are real rows, and they are exported with the design."),
    N_ ("Create"),
    accept_test,
  };
  MrFormDialog *dialog = mr_form_dialog_new (parent, document, mapping, &spec);

  mr_form_dialog_add_entry (dialog, "name", _ ("Name (optional)"), NULL);
  mr_form_dialog_add_entry (dialog, "rows", _ ("Rows"), G_STRINGIFY (MR_TEST_SAMPLE_ROWS));
  mr_form_dialog_present (dialog);
}
