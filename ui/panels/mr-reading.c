#include "panels/mr-reading.h"

#include "common/mr-passwords.h"

struct _MrReading
{
  GtkBox parent_instance;

  GtkLabel *title, *status, *message;
  GtkWidget *spinner, *stop_button, *refresh_button, *notice, *icon;
  GtkBox *tools;
  GtkStack *stack;

  GtkWidget *content;
  GCancellable *request;
  guint timer;
  gboolean outdated;
};

static guint read_signal;

G_DEFINE_FINAL_TYPE (MrReading, mr_reading, GTK_TYPE_BOX)

static void
show_status (MrReading *self, const char *status, gboolean busy)
{
  gtk_label_set_text (self->status, status);
  gtk_widget_set_visible (self->spinner, busy);
  gtk_widget_set_visible (self->stop_button, busy);
  gtk_widget_set_visible (self->refresh_button, !busy);
  gtk_widget_set_opacity (GTK_WIDGET (self->stack), busy ? 0.5 : 1);
}

void
mr_reading_show_content (MrReading *self, const char *status)
{
  show_status (self, status, FALSE);
  gtk_stack_set_visible_child (self->stack, self->content);
}

void
mr_reading_show_message (MrReading *self, const char *message, gboolean failed)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  show_status (self, "", FALSE);
  gtk_label_set_text (self->message, text);
  gtk_widget_set_visible (self->icon, failed);
  gtk_stack_set_visible_child (self->stack, self->notice);
}

void
mr_reading_start (MrReading *self, const MrWork *work, gpointer data)
{
  show_status (self, _ ("Reading…"), TRUE);
  mr_worker_run_latest (self, &self->request, work, data);
}

static void
drop_request (MrReading *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  mr_worker_cancel (&self->request);
}

static gboolean
read_now (gpointer data)
{
  MrReading *self = data;

  self->timer = 0;
  self->outdated = FALSE;
  g_signal_emit (self, read_signal, 0);
  return G_SOURCE_REMOVE;
}

void
mr_reading_outdate (MrReading *self, guint delay)
{
  drop_request (self);
  self->outdated = TRUE;
  if (!gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  show_status (self, _ ("Reading…"), TRUE);
  self->timer = g_timeout_add (delay, read_now, self);
}

static void
refresh (MrReading *self)
{
  mr_reading_outdate (self, 0);
}

static void
retry (MrReading *self)
{
  if (gtk_stack_get_visible_child (self->stack) == self->notice
      && gtk_widget_get_visible (self->icon))
    refresh (self);
}

static void
stop (MrReading *self)
{
  drop_request (self);
  mr_reading_show_message (self, _ ("Stopped. Refresh to read again."), FALSE);
}

static void
appear (MrReading *self)
{
  if (self->outdated)
    refresh (self);
}

static void
disappear (MrReading *self)
{
  self->outdated |= self->request != NULL;
  drop_request (self);
}

void
mr_reading_set_title (MrReading *self, const char *title)
{
  gtk_label_set_text (self->title, title != NULL ? title : "");
  gtk_widget_set_visible (GTK_WIDGET (self->title), title != NULL);
}

GtkBox *
mr_reading_get_tools (MrReading *self)
{
  return self->tools;
}

static void
mr_reading_dispose (GObject *object)
{
  drop_request (MR_READING (object));
  G_OBJECT_CLASS (mr_reading_parent_class)->dispose (object);
}

static void
mr_reading_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  MrReading *self = MR_READING (object);

  self->content = g_value_get_object (value);
  gtk_stack_add_child (self->stack, self->content);
  gtk_stack_set_visible_child (self->stack, self->content);
}

static void
mr_reading_class_init (MrReadingClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_reading_dispose;
  G_OBJECT_CLASS (klass)->set_property = mr_reading_set_property;
  g_object_class_install_property (G_OBJECT_CLASS (klass), 1,
                                   g_param_spec_object ("content", NULL, NULL, GTK_TYPE_WIDGET,
                                                        G_PARAM_WRITABLE | G_PARAM_STATIC_STRINGS));
  read_signal = g_signal_new ("read", MR_TYPE_READING, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                              G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-reading.ui");
  gtk_widget_class_bind_template_child (widget_class, MrReading, title);
  gtk_widget_class_bind_template_child (widget_class, MrReading, status);
  gtk_widget_class_bind_template_child (widget_class, MrReading, message);
  gtk_widget_class_bind_template_child (widget_class, MrReading, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrReading, stop_button);
  gtk_widget_class_bind_template_child (widget_class, MrReading, refresh_button);
  gtk_widget_class_bind_template_child (widget_class, MrReading, notice);
  gtk_widget_class_bind_template_child (widget_class, MrReading, icon);
  gtk_widget_class_bind_template_child (widget_class, MrReading, tools);
  gtk_widget_class_bind_template_child (widget_class, MrReading, stack);
  gtk_widget_class_bind_template_callback (widget_class, refresh);
  gtk_widget_class_bind_template_callback (widget_class, stop);
  gtk_widget_class_bind_template_callback (widget_class, appear);
  gtk_widget_class_bind_template_callback (widget_class, disappear);
}

static void
mr_reading_init (MrReading *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->outdated = TRUE;
  g_signal_connect_object (mr_passwords_get_default (), "changed", G_CALLBACK (retry), self,
                           G_CONNECT_SWAPPED);
}

GtkWidget *
mr_reading_new (GtkWidget *content)
{
  return g_object_new (MR_TYPE_READING, "content", content, NULL);
}
