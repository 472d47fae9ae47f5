#include "warehouse/mr-patterns.h"

#include "base/mr-names.h"
#include "common/mr-worker.h"
#include "edit/mr-edit-dimension.h"
#include "model/mr-dependency.h"
#include "model/mr-proposal.h"
#include "run/rejects/mr-cross-reference.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

#define CALENDAR_YEARS 10

static const MrProject *
get_project (MrFormDialog *dialog)
{
  return mr_document_get_project (mr_form_dialog_get_document (dialog));
}

static void
add_place (MrFormDialog *dialog, const char *table)
{
  const MrProject *project = get_project (dialog);
  const MrConnection *likely = mr_propose_target_connection (project);

  mr_form_dialog_add_entry (dialog, "table", _ ("Table"), table);
  mr_form_dialog_add_list (dialog, "connection", _ ("In the connection"));
  mr_form_dialog_set_choices (dialog, "connection", mr_project_list (project, MR_OBJECT_CONNECTION),
                              mr_object_get_name, likely != NULL ? likely->object.name : NULL);
}

static char *
dup_place (MrFormDialog *dialog)
{
  return g_strjoin (".", mr_form_dialog_get_text (dialog, "connection"),
                    mr_form_dialog_get_text (dialog, "table"), NULL);
}

static void
make_calendar (MrFormDialog *dialog)
{
  g_autoptr (MrDocument) document = g_object_ref (mr_form_dialog_get_document (dialog));
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("New Date Dimension"));
  g_autofree char *into = dup_place (dialog);
  g_autofree char *name =
      mr_name_make_unique (mr_project_list (get_project (dialog), MR_OBJECT_MAPPING),
                           mr_object_get_name, mr_form_dialog_get_text (dialog, "table"));
  g_autoptr (GError) error = NULL;

  mr_edit_calendar (edit, name, into, mr_form_dialog_get_text (dialog, "first"),
                    mr_form_dialog_get_text (dialog, "last"),
                    (int) gtk_drop_down_get_selected (mr_form_dialog_find (dialog, "fiscal")) + 1,
                    &error);
  if (mr_form_dialog_commit (dialog, edit, error))
    mr_document_show (document, MR_OBJECT_MAPPING, name, NULL, -1);
}

void
mr_calendar_ask (GtkWidget *parent, MrDocument *document)
{
  static const MrFormSpec spec = { N_ ("New Date Dimension"),
                                   N_ ("A mapping that fills a table with a row for each day: its "
                                       "week, month, quarter and fiscal year."),
                                   N_ ("Create"), make_calendar };
  MrFormDialog *dialog = mr_form_dialog_new (parent, document, NULL, &spec);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  g_autofree char *first =
      g_strdup_printf ("%d-01-01", g_date_time_get_year (now) - CALENDAR_YEARS);
  g_autofree char *last = g_strdup_printf ("%d-12-31", g_date_time_get_year (now) + CALENDAR_YEARS);
  g_autoptr (GPtrArray) months = g_ptr_array_new_with_free_func (g_free);

  for (int month = G_DATE_JANUARY; month <= G_DATE_DECEMBER; month++)
    {
      g_autoptr (GDateTime) day = g_date_time_new_utc (2000, month, 1, 0, 0, 0);

      g_ptr_array_add (months, g_date_time_format (day, "%OB"));
    }
  add_place (dialog, "dates");
  mr_form_dialog_add_entry (dialog, "first", _ ("First day"), first);
  mr_form_dialog_add_entry (dialog, "last", _ ("Last day"), last);
  mr_form_dialog_add_list (dialog, "fiscal", _ ("The fiscal year starts in"));
  mr_form_dialog_set_choices (dialog, "fiscal", months, NULL, NULL);
  mr_form_dialog_present (dialog);
}

static MrEdit *
draft_cross_reference (MrFormDialog *dialog, GError **error)
{
  MrEdit *edit = mr_document_edit (mr_form_dialog_get_document (dialog), _ ("New Cross-Reference"));
  g_autofree char *name = dup_place (dialog);
  MrDatastore *table = mr_cross_reference_new (get_project (dialog), name,
                                               mr_form_dialog_get_text (dialog, "columns"),
                                               mr_form_dialog_get_text (dialog, "key"), error);

  if (table != NULL)
    mr_edit_add (edit, table, error);
  return edit;
}

static gpointer
make_table (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  mr_cross_reference_edit (errand->project, errand->name, NULL, 0, &errand->options, cancellable,
                           error);
  return NULL;
}

static void
add_cross_reference (gpointer dialog, gpointer result, const GError *failure, gpointer errand)
{
  g_autoptr (MrDocument) document = g_object_ref (mr_form_dialog_get_document (dialog));
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = draft_cross_reference (dialog, &error);

  if (mr_form_dialog_commit (dialog, edit, failure != NULL ? failure : error))
    mr_document_show (document, MR_OBJECT_DATASTORE, ((MrErrand *) errand)->name, NULL, -1);
}

/* The table comes first, so that a place where it cannot be made leaves no datastore behind. */
static void
make_cross_reference (MrFormDialog *dialog)
{
  static const MrWork work = { make_table, add_cross_reference, mr_errand_free };
  g_autoptr (GError) error = NULL;
  g_autoptr (MrEdit) edit = draft_cross_reference (dialog, &error);
  g_autofree char *name = dup_place (dialog);
  MrErrand *errand;

  if (error != NULL)
    {
      mr_form_dialog_show_result (dialog, NULL, error);
      return;
    }
  errand = mr_errand_new (mr_form_dialog_get_document (dialog), name, dialog);
  mr_project_unref (errand->project);
  errand->project = mr_project_ref (mr_edit_finish (edit));
  mr_form_dialog_show_progress (dialog, _ ("Making the table…"), -1);
  mr_worker_run (dialog, &work, errand, NULL);
}

void
mr_cross_reference_ask (GtkWidget *parent, MrDocument *document)
{
  static const MrFormSpec spec = {
    N_ ("New Cross-Reference"),
    N_ ("A small table that you fill in by hand, such as of codes that no source explains. "
        "Mappings and rules read it like any other."),
    N_ ("Create"), make_cross_reference
  };
  MrFormDialog *dialog = mr_form_dialog_new (parent, document, NULL, &spec);

  add_place (dialog, "codes");
  mr_form_dialog_add_entry (dialog, "columns", _ ("Columns and their types"),
                            "code text, id integer");
  mr_form_dialog_add_entry (dialog, "key", _ ("Key, if not the first column"), NULL);
  mr_form_dialog_present (dialog);
}

/* The lists of the facts' columns have the ids “key NAME”, for each column of the key. */
static char *
dup_list_id (const char *column)
{
  return g_strconcat ("key ", column, NULL);
}

static void
infer (MrFormDialog *dialog)
{
  MrDocument *document = mr_form_dialog_get_document (dialog);
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Infer Members"));
  g_autoptr (GPtrArray) names = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  g_autofree char *columns = NULL;
  g_autoptr (GError) error = NULL;

  for (char **key = g_object_get_data (G_OBJECT (dialog), "key"); *key != NULL; key++)
    {
      g_autofree char *id = dup_list_id (*key);

      g_ptr_array_add (names, (char *) mr_form_dialog_get_text (dialog, id));
    }
  columns = mr_name_list_format ((const char *const *) names->pdata);
  mr_edit_infer (edit, mr_form_dialog_get_subject (dialog),
                 mr_form_dialog_get_text (dialog, "facts"), columns, &error);
  /* The new components push the target aside. */
  if (mr_form_dialog_commit (dialog, edit, error))
    mr_document_show (document, MR_OBJECT_MAPPING, mr_form_dialog_get_subject (dialog),
                      g_object_get_data (G_OBJECT (dialog), "target"), -1);
}

static void
follow_facts (MrFormDialog *dialog)
{
  const MrDatastore *facts = mr_project_get (get_project (dialog), MR_OBJECT_DATASTORE,
                                             mr_form_dialog_get_text (dialog, "facts"));

  for (char **key = g_object_get_data (G_OBJECT (dialog), "key"); facts != NULL && *key != NULL;
       key++)
    {
      g_autofree char *id = dup_list_id (*key);

      mr_form_dialog_set_choices (dialog, id, facts->columns, mr_column_get_name, *key);
    }
}

/* Returns: (nullable) */
static const MrNode *
find_target (const MrAnalysis *analysis)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  for (guint i = nodes->len; i > 0; i--)
    if (((const MrNode *) nodes->pdata[i - 1])->component->kind == MR_COMPONENT_TARGET)
      return nodes->pdata[i - 1];
  return NULL;
}

static GStrv
dup_key (const MrNode *target)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();

  for (guint i = 0; target != NULL && target->key != NULL && i < target->key->len; i++)
    g_strv_builder_add (
        names,
        g_array_index (target->columns, MrScopeColumn, g_array_index (target->key, int, i)).name);
  return g_strv_builder_end (names);
}

void
mr_inference_ask (GtkWidget *parent, MrDocument *document, const char *mapping)
{
  static const MrFormSpec spec = {
    N_ ("Infer Members"),
    N_ ("A fact may arrive before its member. The dimension then gets a row with just that key, "
        "which is completed when the real one comes."),
    N_ ("Add to Mapping"), infer
  };
  MrFormDialog *dialog = mr_form_dialog_new (parent, document, mapping, &spec);
  const MrNode *target = find_target (mr_document_get_analysis (document, mapping));
  GStrv key = dup_key (target);
  GtkWidget *facts = mr_form_dialog_add_list (dialog, "facts", _ ("Table of facts"));

  if (target != NULL)
    g_object_set_data_full (G_OBJECT (dialog), "target", g_strdup (target->component->name),
                            g_free);
  g_object_set_data_full (G_OBJECT (dialog), "key", key, (GDestroyNotify) g_strfreev);
  for (guint i = 0; key[i] != NULL; i++)
    {
      g_autofree char *id = dup_list_id (key[i]);
      g_autofree char *title = g_strdup_printf (_ ("Its column that holds “%s”"), key[i]);

      mr_form_dialog_add_list (dialog, id, title);
    }
  mr_form_dialog_set_choices (dialog, "facts",
                              mr_project_list (get_project (dialog), MR_OBJECT_DATASTORE),
                              mr_object_get_name, NULL);
  follow_facts (dialog);
  g_signal_connect_object (facts, "notify::selected", G_CALLBACK (follow_facts), dialog,
                           G_CONNECT_SWAPPED);
  mr_form_dialog_present (dialog);
}
