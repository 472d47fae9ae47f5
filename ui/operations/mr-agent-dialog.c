#include "operations/mr-agent-dialog.h"

#include "common/mr-worker.h"

struct _MrAgentDialog
{
  AdwWindow parent_instance;
  GtkEditable *url, *token, *certificate;
  GtkWidget *button;
  GtkLabel *error;
  GCancellable *request;
};

static guint connected;

G_DEFINE_FINAL_TYPE (MrAgentDialog, mr_agent_dialog, ADW_TYPE_WINDOW)

static gpointer
look (gpointer console, GCancellable *cancellable, GError **error)
{
  return mr_console_look (console, NULL, 0, error);
}

static void
answered (gpointer owner, gpointer result, const GError *error, gpointer console)
{
  MrAgentDialog *self = owner;

  mr_label_show_error (self->error, error);
  gtk_widget_set_sensitive (self->button, TRUE);
  if (error != NULL)
    return;
  g_signal_emit (self, connected, 0, console);
  gtk_window_close (owner);
}

static void
try_agent (MrAgentDialog *self)
{
  static const MrWork work = { look, answered, (GDestroyNotify) mr_console_unref,
                               (GDestroyNotify) mr_overview_free };
  const char *token = gtk_editable_get_text (self->token);
  const char *certificate = gtk_editable_get_text (self->certificate);
  g_autoptr (GError) error = NULL;
  MrConsole *console =
      mr_console_new_remote (gtk_editable_get_text (self->url), *token != '\0' ? token : NULL,
                             *certificate != '\0' ? certificate : NULL, &error);

  mr_label_show_error (self->error, error);
  if (console == NULL)
    return;
  gtk_widget_set_sensitive (self->button, FALSE);
  mr_worker_run_latest (self, &self->request, &work, console);
}

static void
mr_agent_dialog_dispose (GObject *object)
{
  mr_worker_cancel (&MR_AGENT_DIALOG (object)->request);
  G_OBJECT_CLASS (mr_agent_dialog_parent_class)->dispose (object);
}

static void
mr_agent_dialog_class_init (MrAgentDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_agent_dialog_dispose;
  connected = g_signal_new ("connected", MR_TYPE_AGENT_DIALOG, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                            NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/operations/mr-agent-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrAgentDialog, url);
  gtk_widget_class_bind_template_child (widget_class, MrAgentDialog, token);
  gtk_widget_class_bind_template_child (widget_class, MrAgentDialog, certificate);
  gtk_widget_class_bind_template_child (widget_class, MrAgentDialog, button);
  gtk_widget_class_bind_template_child (widget_class, MrAgentDialog, error);
  gtk_widget_class_bind_template_callback (widget_class, try_agent);
}

static void
connect_enter (MrAgentDialog *self, GtkEditable *row)
{
  g_signal_connect_swapped (gtk_editable_get_delegate (row), "activate", G_CALLBACK (try_agent),
                            self);
}

static void
mr_agent_dialog_init (MrAgentDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_window_guard_passwords (self);
  mr_widget_label_parts (self->token, GTK_TYPE_BUTTON, _ ("Show Token"));
  connect_enter (self, self->url);
  connect_enter (self, self->token);
  connect_enter (self, self->certificate);
}

GtkWindow *
mr_agent_dialog_new (GtkWidget *parent, const char *url)
{
  MrAgentDialog *self =
      g_object_new (MR_TYPE_AGENT_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);

  gtk_editable_set_text (self->url, url != NULL ? url : "");
  gtk_widget_grab_focus (GTK_WIDGET (self->url));
  return GTK_WINDOW (self);
}
