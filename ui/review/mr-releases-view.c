#include "review/mr-releases-view.h"

#include "panels/mr-question.h"
#include "panels/mr-reading.h"
#include "review/mr-review-widgets.h"
#include "run/release/mr-releases.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

struct _MrReleasesView
{
  AdwBin parent_instance;
  MrReading *reading;
  GtkBox *column;
  GtkWidget *new_button;
  MrDocument *document;
  GPtrArray *entries; /* (nullable): MrReleaseEntry, those shown */
};

static guint compare_signal;

G_DEFINE_FINAL_TYPE (MrReleasesView, mr_releases_view, ADW_TYPE_BIN)

static void
outdate (MrReleasesView *self)
{
  mr_reading_outdate (self->reading, 0);
}

static gpointer
freeze (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  const char *const *answers = errand->data;

  return mr_releases_add (errand->project, errand->name, *answers[0] != '\0' ? answers[0] : NULL,
                          answers[1] != NULL, error);
}

static void
frozen (gpointer dialog, gpointer result, const GError *error, gpointer data)
{
  if (error != NULL)
    mr_form_dialog_show_result (dialog, NULL, error);
  else
    gtk_window_close (dialog);
}

static void
accept_freezing (MrFormDialog *dialog)
{
  static const MrWork work = { freeze, frozen, mr_errand_free,
                               (GDestroyNotify) mr_release_entry_free };
  MrDocument *document = mr_form_dialog_get_document (dialog);
  MrErrand *errand = mr_errand_new (document, mr_form_dialog_get_text (dialog, "name"), NULL);
  const char *answers[] = {
    mr_form_dialog_get_text (dialog, "version"),
    gtk_switch_get_active (mr_form_dialog_find (dialog, "current")) ? NULL : "hold", NULL
  };

  mr_form_dialog_show_progress (dialog, _ ("Freezing…"), -1);
  mr_errand_carry (errand, g_strdupv ((GStrv) answers), (GDestroyNotify) g_strfreev);
  mr_worker_run (dialog, &work, mr_errand_hold (errand, document), NULL);
}

static GPtrArray *
list_freezable (const MrProject *project)
{
  const GPtrArray *workflows = mr_project_list (project, MR_OBJECT_WORKFLOW);
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  GPtrArray *names = g_ptr_array_new ();

  for (guint i = 0; i < workflows->len; i++)
    g_ptr_array_add (names, ((MrObject *) workflows->pdata[i])->name);
  for (guint i = 0; i < mappings->len; i++)
    {
      const char *group = mr_object_get (mappings->pdata[i], "group");

      if (group != NULL && !g_ptr_array_find_with_equal_func (names, group, g_str_equal, NULL))
        g_ptr_array_add (names, (char *) group);
      if (!mr_mapping_is_reusable (mappings->pdata[i]))
        g_ptr_array_add (names, ((MrObject *) mappings->pdata[i])->name);
    }
  return names;
}

static void
ask_to_freeze (GtkButton *button, MrReleasesView *self)
{
  static const MrFormSpec spec = {
    N_ ("New Release"),
    N_ ("A release is one file with all that a run needs. Later edits do not change it. Without a "
        "version, it gets the next number."),
    N_ ("Freeze"),
    accept_freezing,
  };
  g_autoptr (GPtrArray) names = list_freezable (mr_document_get_project (self->document));
  MrFormDialog *dialog = mr_form_dialog_new (GTK_WIDGET (self), self->document, NULL, &spec);

  mr_form_dialog_add_list (dialog, "name", _ ("Mapping, Group or Workflow"));
  mr_form_dialog_set_choices (dialog, "name", names, NULL, NULL);
  mr_form_dialog_add_entry (dialog, "version", _ ("Version"), NULL);
  gtk_switch_set_active (
      GTK_SWITCH (mr_form_dialog_add_switch (dialog, "current", _ ("Make It Current"))), TRUE);
  mr_form_dialog_present (dialog);
}

static gpointer
switch_release (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_releases_switch (mr_project_get_folder (errand->project), errand->name, errand->data,
                             error);
}

static void
switched (gpointer document, gpointer result, const GError *error, gpointer data)
{
  if (error != NULL)
    mr_document_notify (document, error->message);
}

static void
confirm_switch (GObject *question, const char *response, MrDocument *document)
{
  static const MrWork work = { switch_release, switched, mr_errand_free,
                               (GDestroyNotify) mr_release_entry_free };

  mr_worker_run (document, &work,
                 mr_errand_hold (g_object_steal_data (question, "errand"), document), NULL);
}

static void
ask_to_switch (GObject *button, MrReleasesView *self)
{
  const MrReleaseEntry *entry = g_object_get_data (button, "entry");
  g_autofree char *heading =
      g_strdup_printf (_ ("Make Release %s of “%s” Current?"), entry->version, entry->name);
  AdwMessageDialog *question = mr_question_new (
      GTK_WIDGET (self), heading,
      _ ("Whatever runs the current release will run this one, and bring the targets in line with "
         "it. The design that you edit stays as it is."),
      _ ("_Switch"), FALSE);

  g_object_set_data_full (G_OBJECT (question), "errand",
                          mr_errand_carry (mr_errand_new (self->document, entry->name, NULL),
                                           g_strdup (entry->version), g_free),
                          mr_errand_free);
  g_signal_connect_object (question, "response::accept", G_CALLBACK (confirm_switch),
                           self->document, 0);
  gtk_window_present (GTK_WINDOW (question));
}

static void
compare (GObject *button, MrReleasesView *self)
{
  const MrReleaseEntry *entry = g_object_get_data (button, "entry");

  g_signal_emit (self, compare_signal, 0, entry->path, "");
}

/* @is_older: than the current one. */
static void
add_entry (MrReleasesView *self, MrReleaseEntry *entry, gboolean is_older)
{
  GtkBox *card =
      mr_box_add (self->column, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 6, "review-card"));
  GtkBox *words = mr_box_add (card, mr_box_new (GTK_ORIENTATION_VERTICAL, 2, NULL));
  g_autofree char *subject = g_strdup_printf ("%s@%s", entry->name, entry->version);
  g_autofree char *title = g_strdup_printf (
      entry->is_current ? _ ("Release %s (current)") : _ ("Release %s"), entry->version);

  gtk_widget_add_css_class (GTK_WIDGET (card), "card");
  gtk_widget_set_hexpand (GTK_WIDGET (words), TRUE);
  mr_box_add (words, mr_text_new (title, entry->is_current ? "heading" : NULL));
  if (entry->error != NULL)
    {
      mr_box_add (words, mr_text_new (entry->error, "error"));
      return;
    }
  gtk_widget_add_css_class (mr_box_add (words, mr_text_new (entry->checksum, "review-lines")),
                            "dim-label");
  if (!entry->is_current)
    g_object_set_data (
        G_OBJECT (mr_box_add_button (card, is_older ? _ ("Roll Back…") : _ ("Make Current…"),
                                     subject, G_CALLBACK (ask_to_switch), self)),
        "entry", entry);
  g_object_set_data (
      G_OBJECT (mr_box_add_button (card, _ ("Compare"), subject, G_CALLBACK (compare), self)),
      "entry", entry);
}

static gpointer
list (gpointer data, GCancellable *cancellable, GError **error)
{
  return mr_releases_list (mr_project_get_folder (((MrErrand *) data)->project), NULL);
}

/* Adds those of the name at @first, the newest on top. Returns: the place after them. */
static guint
add_series (MrReleasesView *self, guint first)
{
  MrReleaseEntry **entries = (MrReleaseEntry **) self->entries->pdata;
  gboolean is_older = FALSE;
  guint end = first;

  while (end < self->entries->len && g_str_equal (entries[end]->name, entries[first]->name))
    end++;
  mr_box_add (self->column, mr_text_new (entries[first]->name, "title-4"));
  for (guint i = end; i-- > first;)
    {
      add_entry (self, entries[i], is_older);
      is_older |= entries[i]->is_current;
    }
  return end;
}

static void
show_entries (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrReleasesView *self = ((MrErrand *) data)->widget;

  mr_box_empty (self->column);
  g_clear_pointer (&self->entries, g_ptr_array_unref);
  self->entries = g_ptr_array_ref (result);
  for (guint i = 0; i < self->entries->len;)
    i = add_series (self, i);
  if (self->entries->len > 0)
    mr_reading_show_content (reading,
                             _ ("In the folder “releases”, with their checksums verified"));
  else
    mr_reading_show_message (reading, _ ("Nothing has been released yet."), FALSE);
}

static void
read_entries (MrReleasesView *self)
{
  static const MrWork work = { list, show_entries, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };

  mr_reading_start (self->reading, &work, mr_errand_new (self->document, NULL, self));
}

static void
mr_releases_view_finalize (GObject *object)
{
  g_clear_pointer (&MR_RELEASES_VIEW (object)->entries, g_ptr_array_unref);
  g_object_unref (MR_RELEASES_VIEW (object)->document);
  G_OBJECT_CLASS (mr_releases_view_parent_class)->finalize (object);
}

static void
mr_releases_view_class_init (MrReleasesViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_releases_view_finalize;
  compare_signal = g_signal_new ("compare", MR_TYPE_RELEASES_VIEW, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);
  g_type_ensure (MR_TYPE_READING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-releases-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrReleasesView, reading);
  gtk_widget_class_bind_template_child (widget_class, MrReleasesView, column);
  gtk_widget_class_bind_template_child (widget_class, MrReleasesView, new_button);
  gtk_widget_class_bind_template_callback (widget_class, outdate);
  gtk_widget_class_bind_template_callback (widget_class, read_entries);
  gtk_widget_class_bind_template_callback (widget_class, ask_to_freeze);
}

static void
mr_releases_view_init (MrReleasesView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_box_append (mr_reading_get_tools (self->reading), self->new_button);
}

GtkWidget *
mr_releases_view_new (MrDocument *document)
{
  MrReleasesView *self = g_object_new (MR_TYPE_RELEASES_VIEW, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "activity", G_CALLBACK (outdate), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
