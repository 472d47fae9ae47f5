#include "review/mr-changes-view.h"

#include "base/mr-names.h"
#include "common/mr-chooser.h"
#include "panels/mr-reading.h"
#include "review/mr-change-list.h"
#include "review/mr-mapping-change.h"
#include "review/mr-review-widgets.h"
#include "run/review/mr-known-versions.h"
#include "warehouse/mr-errand.h"

#define EDIT_DELAY 300

/* Counted, so that a report can be saved from it while the next one is made. */
typedef struct
{
  char *path;
  char *ids[2]; /* each (nullable) */
  gboolean with_rows;

  GPtrArray *versions;
  guint chosen[2];
  MrReview *review; /* (nullable) */
} Outcome;

struct _MrChangesView
{
  GtkBox parent_instance;
  GtkDropDown *before, *after;
  GtkWidget *rows_button, *save_button;
  MrReading *reading;
  GtkScrolledWindow *list;
  AdwBin *detail;

  MrDocument *document;
  char *ids[2];     /* each (nullable): what the user chose */
  char *mapping;    /* (nullable): the one in @detail */
  Outcome *outcome; /* (nullable) */
  gboolean filling;
};

G_DEFINE_FINAL_TYPE (MrChangesView, mr_changes_view, GTK_TYPE_BOX)

static void
outcome_clear (gpointer data)
{
  Outcome *self = data;

  g_free (self->path);
  g_free (self->ids[0]);
  g_free (self->ids[1]);
  g_clear_pointer (&self->versions, g_ptr_array_unref);
  g_clear_pointer (&self->review, mr_review_free);
}

static void
outcome_release (gpointer data)
{
  g_rc_box_release_full (data, outcome_clear);
}

static gpointer
compare (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  Outcome *self = errand->data;

  self->versions = mr_known_versions_list (self->path, errand->project);
  if (self->versions->len < 2)
    return NULL;
  self->chosen[0] = mr_known_versions_find (self->versions, self->ids[0], 1);
  self->chosen[1] = mr_known_versions_find (self->versions, self->ids[1], 0);
  self->review =
      mr_known_versions_compare (errand->project, self->versions->pdata[self->chosen[0]],
                                 self->versions->pdata[self->chosen[1]], &errand->options, error);
  if (self->review != NULL && self->with_rows)
    mr_review_add_results (self->review, &errand->options, cancellable, error);
  return NULL;
}

static void
show_mapping (gpointer owner, const char *mapping, const char *component)
{
  MrChangesView *self = owner;

  if (g_strcmp0 (mapping, self->mapping) != 0)
    {
      mr_set_string (&self->mapping, mapping);
      adw_bin_set_child (self->detail, mr_mapping_change_new (self->outcome->review, mapping));
    }
  if (component != NULL)
    mr_mapping_change_reveal (MR_MAPPING_CHANGE (adw_bin_get_child (self->detail)), component);
}

/* Returns: (nullable): @last (nullable) if it still differs, or else the first that does. */
static const char *
pick_mapping (const MrReview *review, const char *last)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  guint index = 0;

  for (guint i = 0; i < review->comparisons->len; i++)
    if (((const MrComparison *) review->comparisons->pdata[i])->kind == MR_OBJECT_MAPPING)
      g_ptr_array_add (names, ((const MrComparison *) review->comparisons->pdata[i])->name);
  for (guint i = 0; i < review->effects->len; i++)
    g_ptr_array_add (names, ((const MrEffect *) review->effects->pdata[i])->mapping);
  if (last != NULL)
    g_ptr_array_find_with_equal_func (names, last, g_str_equal, &index);
  return names->len > 0 ? names->pdata[index] : NULL;
}

static void
show_review (MrChangesView *self, const MrReview *review)
{
  g_autofree char *last = g_steal_pointer (&self->mapping);
  g_autofree char *summary = mr_review_summarize (review);
  const char *mapping = pick_mapping (review, last);

  gtk_scrolled_window_set_child (self->list, mr_change_list_new (review, show_mapping, self));
  if (mapping != NULL)
    show_mapping (self, mapping, NULL);
  else
    adw_bin_set_child (self->detail, gtk_label_new (_ ("No mapping is affected.")));
  mr_reading_show_content (self->reading, summary);
}

static void
show_versions (MrChangesView *self, const Outcome *outcome)
{
  g_autofree const char **labels = g_new0 (const char *, outcome->versions->len + 1);

  for (guint i = 0; i < outcome->versions->len; i++)
    labels[i] = ((const MrKnownVersion *) outcome->versions->pdata[i])->label;
  self->filling = TRUE;
  mr_choice_set (self->before, labels, outcome->chosen[0]);
  mr_choice_set (self->after, labels, outcome->chosen[1]);
  self->filling = FALSE;
}

static void
show_outcome (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  const MrErrand *errand = data;
  MrChangesView *self = errand->widget;
  const MrReview *review = ((Outcome *) errand->data)->review;

  g_clear_pointer (&self->outcome, outcome_release);
  self->outcome = g_rc_box_acquire (errand->data);
  show_versions (self, self->outcome);
  gtk_widget_set_sensitive (self->save_button, error == NULL && review != NULL);
  if (error != NULL)
    mr_reading_show_message (reading, error->message, TRUE);
  else if (review == NULL)
    mr_reading_show_message (
        reading, _ ("There is nothing to compare with yet. Export the design, or link a folder."),
        FALSE);
  else if (review->comparisons->len == 0)
    mr_reading_show_message (reading, _ ("The designs do not differ."), FALSE);
  else
    show_review (self, review);
}

static void
read_versions (MrChangesView *self)
{
  static const MrWork work = { compare, show_outcome, mr_errand_free };
  Outcome *outcome = g_rc_box_new0 (Outcome);

  *outcome = (Outcome){ g_strdup (mr_document_get_path (self->document)),
                        { g_strdup (self->ids[0]), g_strdup (self->ids[1]) },
                        gtk_check_button_get_active (GTK_CHECK_BUTTON (self->rows_button)) };
  mr_reading_start (
      self->reading, &work,
      mr_errand_carry (mr_errand_new (self->document, NULL, self), outcome, outcome_release));
}

static void
outdate (MrChangesView *self)
{
  gtk_widget_set_sensitive (self->save_button, FALSE);
  mr_reading_outdate (self->reading, 0);
}

/* Rows take a reading of all sources, which must be asked for each time. */
static void
follow_edit (MrChangesView *self)
{
  gtk_check_button_set_active (GTK_CHECK_BUTTON (self->rows_button), FALSE);
  gtk_widget_set_sensitive (self->save_button, FALSE);
  mr_reading_outdate (self->reading, EDIT_DELAY);
}

/* An export or a commit may have been made meanwhile. */
static void
look_again (MrChangesView *self)
{
  if (!gtk_check_button_get_active (GTK_CHECK_BUTTON (self->rows_button)))
    outdate (self);
}

static void
version_chosen (MrChangesView *self, GParamSpec *spec, GtkDropDown *choice)
{
  guint index = gtk_drop_down_get_selected (choice);

  if (self->filling || self->outcome == NULL || index >= self->outcome->versions->len)
    return;
  mr_set_string (&self->ids[choice == self->after],
                 ((const MrKnownVersion *) self->outcome->versions->pdata[index])->id);
  outdate (self);
}

void
mr_changes_view_choose (MrChangesView *self, const char *before, const char *after)
{
  mr_set_string (&self->ids[0], before);
  mr_set_string (&self->ids[1], after);
  follow_edit (self);
}

static gpointer
write_report (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  const MrReview *review = ((const Outcome *) errand->data)->review;
  g_autofree char *text =
      g_str_has_suffix (errand->name, ".json")
          ? mr_review_to_json (review)
          : mr_review_to_page (review, g_str_has_suffix (errand->name, ".md")    ? MR_PAGE_MARKDOWN
                                       : g_str_has_suffix (errand->name, ".txt") ? MR_PAGE_TEXT
                                                                                 : MR_PAGE_HTML);

  g_file_set_contents (errand->name, text, -1, error);
  return NULL;
}

static void
report_written (gpointer document, gpointer result, const GError *error, gpointer data)
{
  g_autofree char *name = g_filename_display_basename (((MrErrand *) data)->name);
  g_autofree char *message = g_strdup_printf (_ ("Saved the report as “%s”."), name);

  mr_document_notify (document, error != NULL ? error->message : message);
}

static void
file_chosen (gpointer parent, GSList *files)
{
  MrChangesView *self = parent;

  if (self->outcome->review == NULL)
    {
      mr_document_notify (self->document, _ ("There is no comparison to save."));
      return;
    }
  mr_worker_run (
      self->document, &(MrWork){ write_report, report_written, mr_errand_free },
      mr_errand_carry (mr_errand_new (self->document, g_file_peek_path (files->data), NULL),
                       g_rc_box_acquire (self->outcome), outcome_release),
      NULL);
}

static void
save (GtkButton *button, MrChangesView *self)
{
  GtkFileChooser *chooser =
      mr_chooser_new (self, _ ("Save the Report as .html, .md, .txt or .json"),
                      GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Save"), file_chosen);

  gtk_file_chooser_set_current_name (chooser, "changes.html");
  mr_chooser_show (chooser, mr_project_get_folder (mr_document_get_project (self->document)));
}

static void
mr_changes_view_finalize (GObject *object)
{
  MrChangesView *self = MR_CHANGES_VIEW (object);

  g_clear_pointer (&self->outcome, outcome_release);
  g_free (self->ids[0]);
  g_free (self->ids[1]);
  g_free (self->mapping);
  g_object_unref (self->document);
  G_OBJECT_CLASS (mr_changes_view_parent_class)->finalize (object);
}

static void
mr_changes_view_class_init (MrChangesViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_changes_view_finalize;
  g_type_ensure (MR_TYPE_READING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-changes-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, before);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, after);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, rows_button);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, save_button);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, reading);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, list);
  gtk_widget_class_bind_template_child (widget_class, MrChangesView, detail);
  gtk_widget_class_bind_template_callback (widget_class, outdate);
  gtk_widget_class_bind_template_callback (widget_class, save);
  gtk_widget_class_bind_template_callback (widget_class, read_versions);
  gtk_widget_class_bind_template_callback (widget_class, look_again);
}

static void
mr_changes_view_init (MrChangesView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_choice_set_up (self->before, _ ("Version before"), G_CALLBACK (version_chosen), self);
  mr_choice_set_up (self->after, _ ("Version after"), G_CALLBACK (version_chosen), self);
}

GtkWidget *
mr_changes_view_new (MrDocument *document)
{
  MrChangesView *self = g_object_new (MR_TYPE_CHANGES_VIEW, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_edit), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (follow_edit), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::busy", G_CALLBACK (look_again), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
