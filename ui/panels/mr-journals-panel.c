#include "panels/mr-journals-panel.h"

#include "common/mr-passwords.h"
#include "common/mr-worker.h"
#include "panels/mr-job-news.h"
#include "panels/mr-journal-group.h"
#include "panels/mr-question.h"

/* From the end of one reading to the next, so a slow source is never asked twice at once. */
#define PAUSE_MS 2000

struct _MrJournalsPanel
{
  AdwBin parent_instance;

  GtkStack *stack;
  GtkWidget *empty_page, *list_page;
  GtkLabel *notices;
  GtkBox *journals;

  MrDocument *document;
  GCancellable *listing;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrJournalsPanel, mr_journals_panel, ADW_TYPE_BIN)

typedef struct
{
  MrProject *project;
  MrRunOptions options;
  MrJobNews *news;
  char *connection, *table, *subscriber; /* (nullable): what to stop */
  gint64 bound;                          /* or else, the one to give the connection */
} Request;

static Request *
request_new (MrJournalsPanel *self)
{
  Request *request = g_new0 (Request, 1);

  request->project = mr_project_ref (mr_document_get_project (self->document));
  request->news = mr_job_news_new ();
  request->options = mr_document_get_run_options (self->document);
  request->options.callbacks = mr_job_news_get_callbacks (request->news);
  return request;
}

static void
request_free (gpointer data)
{
  Request *self = data;

  mr_project_unref (self->project);
  mr_job_news_free (self->news);
  g_free (self->connection);
  g_free (self->table);
  g_free (self->subscriber);
  g_free (self);
}

static gpointer
list_journals (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;

  /* A prompt would come back with each reading. */
  mr_passwords_keep_quiet (NULL);
  return mr_journals_list (request->project, NULL, &request->options, cancellable, error);
}

/* Groups are reused, which keeps the focus and the place scrolled to. */
static void
show_groups (MrJournalsPanel *self, const GPtrArray *journals)
{
  GtkWidget *group = gtk_widget_get_first_child (GTK_WIDGET (self->journals));

  for (guint i = 0; i < journals->len; i++)
    {
      if (group == NULL)
        {
          group = g_object_new (MR_TYPE_JOURNAL_GROUP, NULL);
          gtk_box_append (self->journals, group);
        }
      mr_journal_group_show (MR_JOURNAL_GROUP (group), journals->pdata[i]);
      group = gtk_widget_get_next_sibling (group);
    }
  for (GtkWidget *next; group != NULL; group = next)
    {
      next = gtk_widget_get_next_sibling (group);
      gtk_box_remove (self->journals, group);
    }
  gtk_stack_set_visible_child (self->stack, journals->len > 0 ? self->list_page : self->empty_page);
}

static void refresh (MrJournalsPanel *self);

static gboolean
end_pause (gpointer data)
{
  MR_JOURNALS_PANEL (data)->timer = 0;
  refresh (data);
  return G_SOURCE_REMOVE;
}

static void
show_journals (gpointer owner, gpointer journals, const GError *error, gpointer data)
{
  MrJournalsPanel *self = owner;
  GString *notices = ((Request *) data)->news->notices;

  if (error != NULL)
    mr_string_add_paragraph (notices, error->message);
  else
    show_groups (self, journals);
  mr_label_update (self->notices, notices->str);
  gtk_widget_set_visible (GTK_WIDGET (self->notices), notices->len > 0);
  self->timer = g_timeout_add (PAUSE_MS, end_pause, self);
}

static void
stop_reading (MrJournalsPanel *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  mr_worker_cancel (&self->listing);
}

static void
refresh (MrJournalsPanel *self)
{
  static const MrWork work = { list_journals, show_journals, request_free,
                               (GDestroyNotify) g_ptr_array_unref };

  stop_reading (self);
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    mr_worker_run_latest (self, &self->listing, &work, request_new (self));
}

static gpointer
change_capture (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *self = data;

  if (self->connection == NULL)
    mr_journals_start (self->project, NULL, &self->options, cancellable, error);
  else if (self->bound > 0)
    mr_journals_set_bound (self->project, self->connection, self->bound, &self->options,
                           cancellable, error);
  else
    mr_journals_stop (self->project, self->connection, self->table, self->subscriber,
                      &self->options, cancellable, error);
  return NULL;
}

static void
tell_change (gpointer document, gpointer result, const GError *error, gpointer data)
{
  const GString *notices = ((Request *) data)->news->notices;

  if (error != NULL || notices->len > 0)
    mr_document_notify (document, error != NULL ? error->message : notices->str);
  mr_document_release (document);
}

/* The document owns the work, so that closing the tab does not cancel it. */
static void
take_answer (AdwMessageDialog *dialog, const char *response, MrJournalsPanel *self)
{
  static const MrWork work = { change_capture, tell_change, request_free };

  mr_document_hold (self->document);
  mr_worker_run (self->document, &work, g_object_steal_data (G_OBJECT (dialog), "request"), NULL);
}

/* Takes @request. */
static void
ask (MrJournalsPanel *self, AdwMessageDialog *dialog, Request *request)
{
  g_object_set_data_full (G_OBJECT (dialog), "request", request, request_free);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (take_answer), self, 0);
  gtk_window_present (GTK_WINDOW (dialog));
}

static void
ask_start (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrJournalsPanel *self = MR_JOURNALS_PANEL (widget);
  g_autofree char *body = g_strdup_printf (
      _ ("The sources of every micro-batch and real-time mapping in context “%s” start to keep "
         "their changes: in a server’s log where that can be read, or else in journals, by "
         "triggers. Nothing is loaded."),
      mr_document_get_context (self->document));

  ask (self, mr_question_new (widget, _ ("Start Capture?"), body, _ ("_Start"), FALSE),
       request_new (self));
}

static void
ask_stop (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrJournalsPanel *self = MR_JOURNALS_PANEL (widget);
  Request *request = request_new (self);
  const char *table, *subscriber, *label;
  gboolean is_log;
  g_autofree char *body = NULL;

  g_variant_get (parameter, "(s&s&s&sb)", &request->connection, &table, &subscriber, &label,
                 &is_log);
  if (*subscriber == '\0')
    {
      request->table = g_strdup (table);
      body = g_strdup_printf (
          is_log ? _ ("The slot “%s” is removed from “%s” with all its subscribers, and the server "
                      "frees its log. A mapping that runs again syncs in full.")
                 : _ ("The journal of “%s” and its triggers are removed from “%s”. A mapping that "
                      "runs again puts them back, and syncs in full."),
          table, request->connection);
      ask (self,
           mr_question_new (widget, is_log ? _ ("Remove the Slot?") : _ ("Remove the Journal?"),
                            body, _ ("_Remove"), TRUE),
           request);
      return;
    }
  request->subscriber = g_strdup (subscriber);
  body =
      g_strdup_printf (_ ("No journal of “%s” keeps changes for “%s” any longer, and one that has "
                          "no other subscriber is removed. If it runs again, it syncs in full."),
                       request->connection, label);
  ask (self, mr_question_new (widget, _ ("End the Subscription?"), body, _ ("_Unsubscribe"), TRUE),
       request);
}

static void
take_bound (GtkEditable *entry, AdwMessageDialog *dialog)
{
  Request *request = g_object_get_data (G_OBJECT (dialog), "request");

  if (request != NULL)
    adw_message_dialog_set_response_enabled (
        dialog, "accept",
        g_ascii_string_to_signed (gtk_editable_get_text (entry), 10, 1, G_MAXINT64, &request->bound,
                                  NULL));
}

static void
ask_limit (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrJournalsPanel *self = MR_JOURNALS_PANEL (widget);
  Request *request = request_new (self);
  g_autofree char *body = NULL;
  g_autofree char *bound = NULL;
  AdwMessageDialog *dialog;
  GtkWidget *entry;

  g_variant_get (parameter, "(sx)", &request->connection, &request->bound);
  request->bound = MAX (request->bound, 1);
  body = g_strdup_printf (_ ("Each journal of “%s” purges its oldest entries past this many. A "
                             "subscriber that still needed them syncs in full."),
                          request->connection);
  bound = g_strdup_printf ("%" G_GINT64_FORMAT, request->bound);
  dialog = mr_question_new (widget, _ ("Limit the Journals"), body, _ ("_Limit"), FALSE);
  entry = g_object_new (GTK_TYPE_ENTRY, "text", bound, "activates-default", TRUE, NULL);
  mr_widget_set_label (entry, _ ("Entries"));
  adw_message_dialog_set_extra_child (dialog, entry);
  g_signal_connect (entry, "changed", G_CALLBACK (take_bound), dialog);
  ask (self, dialog, request);
  gtk_widget_grab_focus (entry);
}

/* The buttons of one context must not be left to act on another. */
static void
follow_context (MrJournalsPanel *self)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();

  show_groups (self, none);
  refresh (self);
}

static void
mr_journals_panel_dispose (GObject *object)
{
  stop_reading (MR_JOURNALS_PANEL (object));
  g_clear_object (&MR_JOURNALS_PANEL (object)->document);
  G_OBJECT_CLASS (mr_journals_panel_parent_class)->dispose (object);
}

static void
mr_journals_panel_class_init (MrJournalsPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_journals_panel_dispose;
  gtk_widget_class_install_action (widget_class, "journals.start", NULL, ask_start);
  gtk_widget_class_install_action (widget_class, "journals.stop", "(ssssb)", ask_stop);
  gtk_widget_class_install_action (widget_class, "journals.limit", "(sx)", ask_limit);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-journals-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrJournalsPanel, stack);
  gtk_widget_class_bind_template_child (widget_class, MrJournalsPanel, empty_page);
  gtk_widget_class_bind_template_child (widget_class, MrJournalsPanel, list_page);
  gtk_widget_class_bind_template_child (widget_class, MrJournalsPanel, notices);
  gtk_widget_class_bind_template_child (widget_class, MrJournalsPanel, journals);
}

static void
mr_journals_panel_init (MrJournalsPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_after (self, "map", G_CALLBACK (refresh), NULL);
}

GtkWidget *
mr_journals_panel_new (MrDocument *document)
{
  MrJournalsPanel *self = g_object_new (MR_TYPE_JOURNALS_PANEL, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "activity", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (follow_context), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
