#include "query/mr-query-panel.h"

#include "common/mr-chooser.h"
#include "common/mr-format.h"
#include "common/mr-state.h"
#include "common/mr-worker.h"
#include "drivers/mr-location.h"
#include "editors/mr-select-editor.h"
#include "panels/mr-question.h"
#include "query/mr-answer-view.h"
#include "query/mr-parameter-bar.h"
#include "query/mr-save-dialog.h"
#include "run/query/mr-write-through.h"

/* No mapping has this name. */
#define DRAFT ""
#define SPREADSHEET "spreadsheet"

/* In the order of the list. */
static const struct
{
  gboolean live;
  gint64 max_age;
} ages[] = {
  { FALSE, 0 },
  { FALSE, -1 },
  { FALSE, G_TIME_SPAN_MINUTE },
  { FALSE, 10 * G_TIME_SPAN_MINUTE },
  { FALSE, G_TIME_SPAN_HOUR },
  { FALSE, G_TIME_SPAN_DAY },
  { TRUE, -1 },
};

struct _MrQueryPanel
{
  GtkBox parent_instance;

  GtkWidget *run_button, *stop_button;
  GtkDropDown *age, *engine;
  MrSelectEditor *editor;
  MrParameterBar *parameters;
  MrAnswerView *answer;

  MrDocument *document;
  GCancellable *running; /* (nullable) */
  MrAsking *asked;       /* (nullable): the last that was run */
  GStrv engines;         /* (nullable): those in the list */
  const char *format;    /* of the export whose file is being chosen */
};

G_DEFINE_FINAL_TYPE (MrQueryPanel, mr_query_panel, GTK_TYPE_BOX)

typedef struct
{
  MrAsking *asking;
  MrAskDepth depth;
  char *path; /* (nullable): of an export */
  const char *format;
  gboolean dry_run;
  MrDocument *held; /* (nullable), weak */
  MrQueryAnswer *answer;
} Request;

static Request *
request_new (MrAsking *asking)
{
  Request *request = g_new0 (Request, 1);

  request->asking = mr_asking_ref (asking);
  return request;
}

static void
request_free (gpointer data)
{
  Request *request = data;

  if (request->held != NULL)
    mr_document_release (request->held);
  g_clear_weak_pointer (&request->held);
  g_clear_pointer (&request->answer, mr_query_answer_free);
  mr_asking_unref (request->asking);
  g_free (request->path);
  g_free (request);
}

static char *
dup_sql (MrQueryPanel *self)
{
  return mr_code_view_dup_text (mr_select_editor_get_view (self->editor));
}

static MrAsking *
read_form (MrQueryPanel *self)
{
  const MrRunOptions options = mr_document_get_run_options (self->document);
  g_autofree char *sql = dup_sql (self);
  MrAsking *asking = mr_asking_new (mr_document_get_project (self->document), &options, sql);
  guint age = gtk_drop_down_get_selected (self->age);
  guint engine = gtk_drop_down_get_selected (self->engine);

  mr_parameter_bar_bind (self->parameters, asking);
  asking->live = ages[age].live;
  asking->max_age = ages[age].max_age;
  asking->cluster = engine > 0 ? g_strdup (self->engines[engine]) : NULL;
  return asking;
}

static gboolean
check (gpointer self, MrEdit *edit, const char *sql, GError **error)
{
  g_autoptr (MrAsking) asking = read_form (self);

  return mr_asking_check (asking, error);
}

static void
update_actions (MrQueryPanel *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  g_autofree char *sql = dup_sql (self);
  gboolean idle = self->running == NULL, typed = *g_strstrip (sql) != '\0';
  gboolean selects = typed && !mr_write_is_statement (sql);

  gtk_widget_action_set_enabled (widget, "query.run", idle && typed);
  gtk_widget_action_set_enabled (widget, "query.stop", !idle);
  gtk_widget_action_set_enabled (widget, "query.count", idle);
  gtk_widget_action_set_enabled (widget, "query.explain", idle && selects);
  gtk_widget_action_set_enabled (widget, "query.export", idle && selects);
  gtk_widget_action_set_enabled (widget, "query.save",
                                 selects && !mr_document_is_read_only (self->document));
  gtk_widget_set_visible (self->run_button, idle);
  gtk_widget_set_visible (self->stop_button, !idle);
}

static void
follow_text (MrQueryPanel *self)
{
  g_autofree char *sql = dup_sql (self);

  mr_parameter_bar_follow (self->parameters, sql);
  update_actions (self);
}

static void
check_again (MrQueryPanel *self)
{
  mr_select_editor_check (self->editor);
}

static void
keep_draft (MrQueryPanel *self)
{
  g_autofree char *sql = dup_sql (self);

  mr_state_set_draft (mr_document_get_path (self->document), DRAFT, *sql != '\0' ? sql : NULL);
}

static void
start (MrQueryPanel *self, const MrWork *work, Request *request, const char *status)
{
  if (self->running != NULL)
    {
      request_free (request);
      return;
    }
  self->running = g_cancellable_new ();
  mr_answer_view_set_busy (self->answer, status);
  update_actions (self);
  mr_worker_run (self, work, request, self->running);
}

static void
end (MrQueryPanel *self)
{
  g_clear_object (&self->running);
  mr_answer_view_set_busy (self->answer, NULL);
  update_actions (self);
}

static gboolean
was_stopped (const GError *error)
{
  return g_error_matches (error, MR_ERROR, MR_ERROR_CANCELLED);
}

static gpointer
ask (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *request = data;

  request->answer = mr_asking_answer (request->asking, request->depth, cancellable, error);
  return NULL;
}

static void
show_answer (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrQueryPanel *self = owner;
  Request *request = data;

  end (self);
  if (error == NULL)
    mr_answer_view_show (self->answer, g_steal_pointer (&request->answer));
  else if (was_stopped (error))
    mr_answer_view_tell (self->answer, _ ("The query was stopped."), FALSE);
  else
    mr_answer_view_tell (self->answer, error->message, TRUE);
}

static void
start_query (MrQueryPanel *self, MrAsking *asking, MrAskDepth depth)
{
  static const MrWork work = { ask, show_answer, request_free };
  g_autoptr (MrAsking) earlier = self->asked;
  Request *request = request_new (asking);

  self->asked = mr_asking_ref (asking);
  request->depth = depth;
  start (self, &work, request, _ ("Running…"));
}

static gpointer
change (gpointer data, GCancellable *cancellable, GError **error)
{
  const Request *request = data;

  return mr_asking_write (request->asking, request->dry_run, cancellable, error);
}

static void start_change (MrQueryPanel *self, MrAsking *asking, gboolean dry_run);

static void
confirmed (MrQueryPanel *self, const char *response, GObject *question)
{
  if (g_str_equal (response, "accept"))
    start_change (self, g_object_get_data (question, "asking"), FALSE);
}

static void
confirm (MrQueryPanel *self, MrAsking *asking, const MrChangeTally *tally)
{
  const char *const headings[] = { _ ("Insert %s?"), _ ("Update %s?"), _ ("Delete %s?") };
  const char *const verbs[] = { _ ("_Insert"), _ ("_Update"), _ ("_Delete") };
  g_autofree char *rows = mr_rows_describe (tally->n_rows);
  g_autofree char *heading = g_strdup_printf (headings[tally->kind], rows);
  g_autofree char *body = g_strdup_printf (
      _ ("That is what a trial did, which was rolled back. The statement will run again on “%s” "
         "in the context “%s”, and cannot be undone."),
      tally->table, asking->options.context);
  AdwMessageDialog *question =
      mr_question_new (GTK_WIDGET (self), heading, body, verbs[tally->kind], TRUE);

  g_object_set_data_full (G_OBJECT (question), "asking", mr_asking_ref (asking),
                          (GDestroyNotify) mr_asking_unref);
  g_signal_connect_object (question, "response", G_CALLBACK (confirmed), self, G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (question));
}

static void
show_change (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  const char *const reports[] = { _ ("Inserted %s into “%s”."), _ ("Updated %s of “%s”."),
                                  _ ("Deleted %s from “%s”.") };
  MrQueryPanel *self = owner;
  const Request *request = data;
  const MrChangeTally *tally = result;

  end (self);
  if (error != NULL)
    mr_answer_view_tell (self->answer, error->message, !was_stopped (error));
  else if (!request->dry_run)
    {
      g_autofree char *rows = mr_rows_describe (tally->n_rows);
      g_autofree char *text = g_strdup_printf (reports[tally->kind], rows, tally->table);

      mr_answer_view_tell (self->answer, text, FALSE);
    }
  else if (tally->n_rows == 0)
    mr_answer_view_tell (self->answer, _ ("The statement finds no rows to change."), FALSE);
  else
    {
      mr_answer_view_tell (self->answer, _ ("Nothing has been changed."), FALSE);
      confirm (self, request->asking, tally);
    }
}

static void
start_change (MrQueryPanel *self, MrAsking *asking, gboolean dry_run)
{
  static const MrWork work = { change, show_change, request_free, g_free };
  Request *request = request_new (asking);

  request->dry_run = dry_run;
  if (!dry_run)
    {
      g_set_weak_pointer (&request->held, self->document);
      mr_document_hold (self->document);
    }
  start (self, &work, request, dry_run ? _ ("Trying the change…") : _ ("Writing…"));
}

/* Returns: (transfer full) (nullable): the statement, unless the page shows a fault in it. */
static MrAsking *
read_checked (MrQueryPanel *self)
{
  g_autoptr (MrAsking) asking = read_form (self);
  g_autoptr (GError) error = NULL;
  gboolean sound = mr_asking_check (asking, &error);

  gtk_source_completion_hide (
      gtk_source_view_get_completion (GTK_SOURCE_VIEW (mr_select_editor_get_view (self->editor))));
  keep_draft (self);
  mr_select_editor_show_error (self->editor, error);
  if (!sound)
    mr_code_view_go_to_fault (mr_select_editor_get_view (self->editor));
  else if (mr_parameter_bar_require (self->parameters, &error))
    return g_steal_pointer (&asking);
  mr_answer_view_tell (self->answer,
                       sound ? error->message : _ ("The statement has a fault, and was not run."),
                       FALSE);
  return NULL;
}

static void
run (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrQueryPanel *self = MR_QUERY_PANEL (widget);
  g_autoptr (MrAsking) asking = read_checked (self);

  if (asking == NULL)
    return;
  if (mr_write_is_statement (asking->sql))
    start_change (self, asking, TRUE);
  else
    start_query (self, asking, g_str_equal (action, "query.run") ? MR_ASK_FIRST_ROWS : MR_ASK_PLAN);
}

static void
submit (GtkWidget *self)
{
  gtk_widget_activate_action (self, "query.run", NULL);
}

static void
count (GtkWidget *widget, const char *action, GVariant *parameter)
{
  start_query (MR_QUERY_PANEL (widget), MR_QUERY_PANEL (widget)->asked, MR_ASK_COUNT);
}

/* The worker is still awaited, since a change may be committed all the same. */
static void
stop (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_cancellable_cancel (MR_QUERY_PANEL (widget)->running);
  mr_answer_view_set_busy (MR_QUERY_PANEL (widget)->answer, _ ("Stopping…"));
}

static void
save (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_autoptr (MrAsking) asking = read_checked (MR_QUERY_PANEL (widget));

  if (asking != NULL)
    mr_save_dialog_present (widget, MR_QUERY_PANEL (widget)->document, asking);
}

static MrReplyFormat
parse_format (const char *name)
{
  for (MrReplyFormat format = 0; format < MR_N_REPLY_FORMATS; format++)
    if (g_str_equal (name, mr_reply_format_get_name (format)))
      return format;
  return MR_REPLY_CSV;
}

static gpointer
write_file (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *request = data;

  request->answer =
      mr_asking_export (request->asking, request->path, parse_format (request->format),
                        g_str_equal (request->format, SPREADSHEET), cancellable, error);
  return NULL;
}

static void
tell_export (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrQueryPanel *self = owner;
  const Request *request = data;
  g_autofree char *name = g_filename_display_basename (request->path);
  g_autofree char *rows = error == NULL ? mr_rows_describe (request->answer->n_rows) : NULL;
  g_autofree char *text = error == NULL ? g_strdup_printf (_ ("Exported %s to “%s”."), rows, name)
                                        : g_strdup_printf (_ ("“%s” was not written."), name);
  g_autofree char *whole =
      g_strjoin (" ", text, error == NULL ? request->answer->age : error->message, NULL);

  end (self);
  if (error == NULL || was_stopped (error))
    mr_document_notify (self->document, whole);
  else
    mr_answer_view_tell (self->answer, whole, TRUE);
}

static void
start_export (gpointer parent, GSList *files)
{
  static const MrWork work = { write_file, tell_export, request_free };
  MrQueryPanel *self = parent;
  g_autoptr (MrAsking) asking = read_form (self);
  Request *request = request_new (asking);

  request->path = g_file_get_path (files->data);
  request->format = self->format;
  start (self, &work, request, _ ("Exporting…"));
}

static void
ask_to_export (GtkWidget *widget, const char *action, GVariant *format)
{
  MrQueryPanel *self = MR_QUERY_PANEL (widget);
  g_autoptr (MrAsking) asking = read_checked (self);
  g_autofree char *name = NULL;
  GtkFileChooser *chooser;

  if (asking == NULL)
    return;
  self->format = g_intern_string (g_variant_get_string (format, NULL));
  name = g_strconcat ("result.", mr_reply_format_get_name (parse_format (self->format)), NULL);
  chooser = mr_chooser_new (self, _ ("Export All Rows"), GTK_FILE_CHOOSER_ACTION_SAVE,
                            _ ("_Export"), start_export);
  gtk_file_chooser_set_current_name (chooser, name);
  mr_chooser_show (chooser, mr_project_get_folder (asking->project));
}

static void
list_engines (MrQueryPanel *self)
{
  const MrProject *project = mr_document_get_project (self->document);
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  g_autoptr (GtkStringList) list = NULL;
  g_auto (GStrv) earlier = self->engines;

  g_strv_builder_add (names, _ ("Embedded engine"));
  for (guint i = 0; i < connections->len; i++)
    {
      const char *name = mr_object_get_name (connections->pdata[i]);
      const MrDriver *driver =
          mr_connection_get_driver (project, name, mr_document_get_context (self->document), NULL);

      if (driver != NULL && driver->cluster != NULL)
        g_strv_builder_add (names, name);
    }
  self->engines = g_strv_builder_end (names);
  if (earlier != NULL
      && g_strv_equal ((const char *const *) earlier, (const char *const *) self->engines))
    return;
  list = gtk_string_list_new ((const char *const *) self->engines);
  gtk_drop_down_set_model (self->engine, G_LIST_MODEL (list));
  gtk_widget_set_visible (GTK_WIDGET (self->engine), self->engines[1] != NULL);
}

static void
follow_document (MrQueryPanel *self)
{
  list_engines (self);
  if (gtk_widget_get_mapped (GTK_WIDGET (self)))
    check_again (self);
}

/* Rows of another context would pass for those of the one that the window names. */
static void
follow_context (MrQueryPanel *self)
{
  g_cancellable_cancel (self->running);
  if (self->asked != NULL)
    mr_answer_view_tell (self->answer, _ ("The context has changed. Run the query again."), FALSE);
  follow_document (self);
}

static gboolean
mr_query_panel_grab_focus (GtkWidget *widget)
{
  return gtk_widget_grab_focus (
      GTK_WIDGET (mr_select_editor_get_view (MR_QUERY_PANEL (widget)->editor)));
}

static void
mr_query_panel_dispose (GObject *object)
{
  MrQueryPanel *self = MR_QUERY_PANEL (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  mr_worker_cancel (&self->running);
  g_clear_object (&self->document);
  g_clear_pointer (&self->asked, mr_asking_unref);
  g_clear_pointer (&self->engines, g_strfreev);
  G_OBJECT_CLASS (mr_query_panel_parent_class)->dispose (object);
}

static void
mr_query_panel_class_init (MrQueryPanelClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_query_panel_dispose;
  widget_class->grab_focus = mr_query_panel_grab_focus;
  gtk_widget_class_install_action (widget_class, "query.run", NULL, run);
  gtk_widget_class_install_action (widget_class, "query.explain", NULL, run);
  gtk_widget_class_install_action (widget_class, "query.count", NULL, count);
  gtk_widget_class_install_action (widget_class, "query.stop", NULL, stop);
  gtk_widget_class_install_action (widget_class, "query.save", NULL, save);
  gtk_widget_class_install_action (widget_class, "query.export", "s", ask_to_export);
  g_type_ensure (MR_TYPE_SELECT_EDITOR);
  g_type_ensure (MR_TYPE_PARAMETER_BAR);
  g_type_ensure (MR_TYPE_ANSWER_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/query/mr-query-panel.ui");
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, run_button);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, stop_button);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, age);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, engine);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, editor);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, parameters);
  gtk_widget_class_bind_template_child (widget_class, MrQueryPanel, answer);
  gtk_widget_class_bind_template_callback (widget_class, check_again);
  gtk_widget_class_bind_template_callback (widget_class, submit);
  gtk_widget_class_bind_template_callback (widget_class, keep_draft);
}

static void
mr_query_panel_init (MrQueryPanel *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_widget_label_parts (self->age, GTK_TYPE_TOGGLE_BUTTON, _ ("Allowed Age"));
  mr_widget_label_parts (self->engine, GTK_TYPE_TOGGLE_BUTTON, _ ("Engine"));
}

GtkWidget *
mr_query_panel_new (MrDocument *document)
{
  MrQueryPanel *self = g_object_new (MR_TYPE_QUERY_PANEL, NULL);
  MrCodeView *view = mr_select_editor_get_view (self->editor);
  g_autofree char *draft = mr_state_dup_draft (mr_document_get_path (document), DRAFT);

  self->document = g_object_ref (document);
  mr_select_editor_start (self->editor, document, check, self);
  mr_code_view_set_text (view, draft != NULL ? draft : "");
  list_engines (self);
  follow_text (self);
  g_signal_connect_object (view, "edited", G_CALLBACK (follow_text), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_document), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (follow_context), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
