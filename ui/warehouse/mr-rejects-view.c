#include "warehouse/mr-rejects-view.h"

#include "common/mr-chooser.h"
#include "common/mr-format.h"
#include "common/mr-rows-grid.h"
#include "panels/mr-reading.h"
#include "run/rejects/mr-reject-sheet.h"
#include "warehouse/mr-errand.h"

struct _MrRejectsView
{
  GtkBox parent_instance;

  GtkEditable *search;
  GtkDropDown *rules;
  GtkStringList *rule_names;
  GtkToggleButton *discarded;
  GtkWidget *tools;
  GtkButton *discard_button;

  MrPage *page;
  MrDatastore *shown;
  MrReading *reading;
  MrRowsGrid *grid;
  GArray *ids; /* (nullable): of the rows in @grid */
};

G_DEFINE_FINAL_TYPE (MrRejectsView, mr_rejects_view, GTK_TYPE_BOX)

typedef struct
{
  MrRejectFilter filter; /* it owns what it points to */
  char *path;            /* (nullable): to export to */
  gint64 count;
} Choice;

static void
choice_free (gpointer data)
{
  Choice *self = data;

  g_free ((char *) self->filter.rule);
  g_free ((char *) self->filter.text);
  if (self->filter.ids != NULL)
    g_array_unref ((GArray *) self->filter.ids);
  g_free (self->path);
  g_free (self);
}

/* The first entry of the list stands for all. */
static const char *
get_rule (MrRejectsView *self)
{
  guint index = gtk_drop_down_get_selected (self->rules);

  return index > 0 ? gtk_string_list_get_string (self->rule_names, index) : NULL;
}

static MrErrand *
errand_new (MrRejectsView *self)
{
  const char *text = gtk_editable_get_text (self->search);
  Choice *choice = g_new0 (Choice, 1);

  choice->filter.rule = g_strdup (get_rule (self));
  choice->filter.text = *text != '\0' ? g_strdup (text) : NULL;
  choice->filter.discarded = gtk_toggle_button_get_active (self->discarded);
  return mr_errand_carry (
      mr_errand_new (mr_page_get_document (self->page), mr_page_get_name (self->page), self),
      choice, choice_free);
}

/* The tools go until the rows are back, as they would act on other rows than those in sight. */
static void
outdate (MrRejectsView *self)
{
  if (self->reading == NULL)
    return;
  gtk_widget_hide (self->tools);
  mr_reading_outdate (self->reading, 0);
}

static void
follow_selection (MrRejectsView *self)
{
  g_autoptr (GtkBitset) selected =
      gtk_selection_model_get_selection (mr_rows_grid_get_selection (self->grid));
  gboolean all = gtk_bitset_is_empty (selected);

  if (gtk_toggle_button_get_active (self->discarded))
    gtk_button_set_label (self->discard_button, all ? _ ("Restore All") : _ ("Restore Selected"));
  else
    gtk_button_set_label (self->discard_button, all ? _ ("Discard All") : _ ("Discard Selected"));
}

static gpointer
list (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_reject_sheet_list (errand->project, errand->name, &((Choice *) errand->data)->filter,
                               &errand->options, cancellable, error);
}

static const char *
describe_none (const MrRejectFilter *filter)
{
  if (filter->rule != NULL || filter->text != NULL)
    return _ ("No reject matches.");
  return filter->discarded ? _ ("No reject is discarded.")
                           : _ ("No reject is waiting. Rows that break a rule wait here, and load "
                                "by themselves once they pass.");
}

static void
show_rows (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  const MrErrand *errand = data;
  MrRejectsView *self = errand->widget;
  const MrRejectSheet *sheet = result;
  g_autofree char *count = NULL, *status = NULL;

  if (sheet == NULL || sheet->ids->len == 0)
    {
      gtk_widget_hide (self->tools);
      mr_reading_show_message (reading,
                               sheet == NULL ? error->message
                                             : describe_none (&((Choice *) errand->data)->filter),
                               sheet == NULL);
      return;
    }
  g_clear_pointer (&self->ids, g_array_unref);
  self->ids = g_array_ref (sheet->ids);
  mr_rows_grid_set_rows (self->grid, sheet->rows);
  follow_selection (self);
  gtk_widget_show (self->tools);
  count = mr_rows_describe (sheet->copies);
  status =
      g_strdup_printf (sheet->rows->more ? _ ("First %s. Export writes them all.") : "%s", count);
  mr_reading_show_content (reading, status);
}

static void
read_rows (MrRejectsView *self)
{
  static const MrWork work = { list, show_rows, mr_errand_free,
                               (GDestroyNotify) mr_reject_sheet_free };

  mr_reading_start (self->reading, &work, errand_new (self));
}

static gpointer
act (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  Choice *choice = errand->data;

  if (choice->path != NULL)
    choice->count = mr_rejects_export (errand->project, errand->name, &choice->filter, choice->path,
                                       &errand->options, cancellable, error);
  else
    choice->count = mr_rejects_discard (errand->project, errand->name, &choice->filter,
                                        &errand->options, cancellable, error);
  return NULL;
}

static void
tell (gpointer document, gpointer result, const GError *error, gpointer errand)
{
  const Choice *choice = ((MrErrand *) errand)->data;
  g_autofree char *count = mr_rows_describe (choice->count);
  g_autofree char *message = g_strdup_printf (choice->path != NULL       ? _ ("Exported %s")
                                              : choice->filter.discarded ? _ ("Restored %s")
                                                                         : _ ("Discarded %s"),
                                              count);

  mr_document_notify (document, error != NULL ? error->message : message);
}

/* The release of the document has the rows read again. */
static void
start (MrRejectsView *self, MrErrand *errand)
{
  static const MrWork work = { act, tell, mr_errand_free };
  MrDocument *document = mr_page_get_document (self->page);

  mr_worker_run (document, &work, mr_errand_hold (errand, document), NULL);
}

static void
discard (MrRejectsView *self)
{
  g_autoptr (GtkBitset) selected =
      gtk_selection_model_get_selection (mr_rows_grid_get_selection (self->grid));
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  MrErrand *errand = errand_new (self);

  for (guint i = 0; i < self->ids->len; i++)
    if (gtk_bitset_contains (selected, i))
      g_array_append_val (ids, g_array_index (self->ids, gint64, i));
  if (ids->len > 0)
    ((Choice *) errand->data)->filter.ids = g_steal_pointer (&ids);
  start (self, errand);
}

static void
export_to (gpointer self, GSList *files)
{
  MrErrand *errand = errand_new (self);

  ((Choice *) errand->data)->path = g_file_get_path (files->data);
  start (self, errand);
}

static void
choose_file (MrRejectsView *self)
{
  GtkFileChooser *chooser = mr_chooser_new (self, _ ("Export Rejects"),
                                            GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Export"), export_to);

  gtk_file_chooser_set_current_name (chooser, _ ("rejects.csv"));
  mr_chooser_show (
      chooser, mr_project_get_folder (mr_document_get_project (mr_page_get_document (self->page))));
}

static void
refresh (MrRejectsView *self)
{
  const MrDatastore *datastore = mr_page_get_object (self->page);
  g_autofree char *chosen = g_strdup (get_rule (self));
  g_auto (GStrv) names = NULL;
  guint n_listed = g_list_model_get_n_items (G_LIST_MODEL (self->rule_names));

  if (datastore == NULL || datastore == self->shown)
    return;
  g_clear_pointer (&self->shown, mr_object_unref);
  self->shown = mr_object_ref (datastore);
  names = mr_rejects_list_rules (datastore);
  gtk_drop_down_set_selected (self->rules, 0);
  gtk_string_list_splice (self->rule_names, 1, n_listed - 1, (const char *const *) names);
  for (guint i = 0; names[i] != NULL; i++)
    if (g_strcmp0 (names[i], chosen) == 0)
      gtk_drop_down_set_selected (self->rules, i + 1);
  outdate (self);
}

static void
mr_rejects_view_dispose (GObject *object)
{
  MrRejectsView *self = MR_REJECTS_VIEW (object);

  self->reading = NULL;
  g_clear_pointer (&self->shown, mr_object_unref);
  g_clear_pointer (&self->ids, g_array_unref);
  G_OBJECT_CLASS (mr_rejects_view_parent_class)->dispose (object);
}

static void
mr_rejects_view_class_init (MrRejectsViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_rejects_view_dispose;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-rejects-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, search);
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, rules);
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, rule_names);
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, discarded);
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, tools);
  gtk_widget_class_bind_template_child (widget_class, MrRejectsView, discard_button);
  gtk_widget_class_bind_template_callback (widget_class, outdate);
  gtk_widget_class_bind_template_callback (widget_class, discard);
  gtk_widget_class_bind_template_callback (widget_class, choose_file);
}

static void
mr_rejects_view_init (MrRejectsView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_string_list_append (self->rule_names, _ ("All rules"));
  mr_widget_label_parts (self->rules, GTK_TYPE_TOGGLE_BUTTON, _ ("Rule"));
  self->grid = g_object_new (MR_TYPE_ROWS_GRID, NULL);
  self->reading = MR_READING (mr_reading_new (GTK_WIDGET (self->grid)));
  gtk_box_append (mr_reading_get_tools (self->reading), self->tools);
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_rows), self);
  g_signal_connect_after (self, "unmap", G_CALLBACK (outdate), NULL);
  g_signal_connect_object (mr_rows_grid_get_selection (self->grid), "selection-changed",
                           G_CALLBACK (follow_selection), self, G_CONNECT_SWAPPED);
}

GtkWidget *
mr_rejects_view_new (MrPage *page)
{
  MrRejectsView *self = g_object_new (MR_TYPE_REJECTS_VIEW, NULL);
  MrDocument *document = mr_page_get_document (page);

  self->page = page;
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (outdate), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "activity", G_CALLBACK (outdate), self, G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
