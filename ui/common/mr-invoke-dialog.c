#include "common/mr-invoke-dialog.h"

#include "common/mr-worker.h"
#include "run/alerts/mr-action.h"
#include "run/alerts/mr-alerts.h"
#include "run/mr-state-folder.h"

typedef struct
{
  MrProject *project;
  const MrObject *action;
  MrRunOptions options;
  char *state;
  GVariant *row;

  /* Only while the dialog is open. */
  MrDocument *document;
  AdwMessageDialog *dialog;
  GtkDropDown *list;
  GtkLabel *error;
} Call;

static void
call_clear (gpointer data)
{
  Call *call = data;

  mr_project_unref (call->project);
  g_free (call->state);
  g_variant_unref (call->row);
}

static void
call_release (gpointer call)
{
  g_rc_box_release_full (call, call_clear);
}

/* The workbench carries its document, and everything in the window is within that. */
static MrDocument *
find_document (GtkWidget *widget)
{
  while (widget != NULL && g_object_get_data (G_OBJECT (widget), "document") == NULL)
    widget = gtk_widget_get_parent (widget);
  return widget != NULL ? g_object_get_data (G_OBJECT (widget), "document") : NULL;
}

gboolean
mr_widget_can_invoke (GtkWidget *widget)
{
  MrDocument *document = find_document (widget);

  return document != NULL
         && mr_project_list (mr_document_get_project (document), MR_OBJECT_ACTION)->len > 0;
}

static gpointer
invoke (gpointer data, GCancellable *cancellable, GError **error)
{
  const Call *call = data;

  mr_alerts_invoke (&(MrAlerts){ call->project, call->state, &call->options, cancellable },
                    call->action->name, call->row, error);
  return NULL;
}

static void
invoked (gpointer document, gpointer result, const GError *error, gpointer data)
{
  g_autofree char *message =
      g_strdup_printf (_ ("Action “%s” is done."), ((Call *) data)->action->name);

  mr_document_notify (document, error != NULL ? error->message : message);
  mr_document_release (document);
}

static void
accept_call (Call *call)
{
  mr_document_hold (call->document);
  mr_worker_run (call->document, &(MrWork){ invoke, invoked, call_release },
                 g_rc_box_acquire (call), NULL);
}

static void
choose (Call *call)
{
  g_autoptr (GError) error = NULL;

  call->action = mr_project_list (call->project, MR_OBJECT_ACTION)
                     ->pdata[gtk_drop_down_get_selected (call->list)];
  adw_message_dialog_set_response_enabled (
      call->dialog, "invoke", mr_action_check (call->project, call->action, call->row, &error));
  mr_label_show_error (call->error, error);
}

static GtkWidget *
form_new (Call *call, const char *action)
{
  const GPtrArray *actions = mr_project_list (call->project, MR_OBJECT_ACTION);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  GtkStringList *names = gtk_string_list_new (NULL);

  call->list = GTK_DROP_DOWN (gtk_drop_down_new (G_LIST_MODEL (names), NULL));
  call->error = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                              "max-width-chars", 30, NULL);
  for (guint i = 0; i < actions->len; i++)
    {
      gtk_string_list_append (names, mr_object_get_name (actions->pdata[i]));
      if (g_strcmp0 (mr_object_get_name (actions->pdata[i]), action) == 0)
        gtk_drop_down_set_selected (call->list, i);
    }
  mr_widget_set_label (call->list, _ ("Action"));
  mr_widget_label_parts (call->list, GTK_TYPE_TOGGLE_BUTTON, _ ("Action"));
  gtk_widget_add_css_class (GTK_WIDGET (call->error), "error");
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (call->list));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (call->error));
  return box;
}

void
mr_invoke_dialog_present (GtkWidget *widget, GVariant *row, const char *action)
{
  g_autofree char *values = mr_row_describe (row);
  Call *call;

  if (!mr_widget_can_invoke (widget))
    return;
  call = g_rc_box_new0 (Call);
  call->document = find_document (widget);
  call->project = mr_project_ref (mr_document_get_project (call->document));
  call->options = mr_document_get_run_options (call->document);
  call->state = mr_state_folder_dup (mr_document_get_path (call->document));
  call->row = g_variant_ref (row);
  call->dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (widget)), _ ("Invoke an Action"), values));
  g_object_set_data_full (G_OBJECT (call->dialog), "call", call, call_release);
  g_object_set_data_full (G_OBJECT (call->dialog), "document", g_object_ref (call->document),
                          g_object_unref);
  mr_widget_set_label (call->dialog, _ ("Invoke an Action"));
  adw_message_dialog_add_responses (call->dialog, "cancel", _ ("_Cancel"), "invoke", _ ("_Invoke"),
                                    NULL);
  adw_message_dialog_set_close_response (call->dialog, "cancel");
  adw_message_dialog_set_response_appearance (call->dialog, "invoke", ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_extra_child (call->dialog, form_new (call, action));
  g_signal_connect_swapped (call->list, "notify::selected", G_CALLBACK (choose), call);
  g_signal_connect_swapped (call->dialog, "response::invoke", G_CALLBACK (accept_call), call);
  choose (call);
  gtk_window_present (GTK_WINDOW (call->dialog));
}
