#include "editors/mr-capture-view.h"

#include "common/mr-chooser.h"
#include "common/mr-code-view.h"
#include "editors/mr-reversals.h"
#include "panels/mr-reading.h"
#include "run/capture/mr-log-outlook.h"

struct _MrCaptureView
{
  AdwBin parent_instance;

  GtkWidget *content, *icon;
  GtkLabel *verdict, *consequence, *detail;
  GtkScrolledWindow *script_slot;

  MrReading *reading;
  MrCodeView *script;
};

G_DEFINE_FINAL_TYPE (MrCaptureView, mr_capture_view, ADW_TYPE_BIN)

static MrPage *
get_page (gpointer widget)
{
  return MR_PAGE (gtk_widget_get_ancestor (widget, MR_TYPE_PAGE));
}

static gpointer
examine (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrInquiry *inquiry = data;

  return mr_log_outlook_new (inquiry->project, inquiry->connection, inquiry->context, cancellable,
                             error);
}

static void
show_verdict (MrCaptureView *self, const MrLogOutlook *outlook)
{
  gboolean ready = outlook->obstacle == NULL;
  char *detail = ready ? outlook->warning : outlook->obstacle;

  g_object_set (self->icon, "icon-name", ready ? "emblem-ok-symbolic" : "dialog-warning-symbolic",
                "css-classes", (const char *[]){ ready ? "success" : "warning", NULL }, NULL);
  gtk_label_set_text (self->verdict, ready ? _ ("Changes can be read from the server’s log")
                                           : _ ("The server’s log cannot be read yet"));
  gtk_label_set_text (
      self->consequence,
      ready ? _ ("Micro-batch and real-time mappings use it, so your tables need no triggers.")
            : _ ("Micro-batch and real-time mappings use triggers instead, which takes the right "
                 "to create them on your tables. Batch and mini-batch mappings only read."));
  mr_label_show_error (self->detail, detail != NULL ? &(GError){ .message = detail } : NULL);
}

static void
show_outlook (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrCaptureView *self = MR_CAPTURE_VIEW (gtk_widget_get_parent (reading));
  const MrLogOutlook *outlook = result;
  g_autofree char *status = NULL;

  if (outlook == NULL || outlook->n_tables == 0)
    {
      mr_reading_show_message (reading,
                               outlook == NULL
                                   ? error->message
                                   : _ ("Read in some tables to see how they can be captured."),
                               outlook == NULL);
      return;
    }
  status = g_strdup_printf (ngettext ("For the %u table that is read in",
                                      "For the %u tables that are read in", outlook->n_tables),
                            outlook->n_tables);
  show_verdict (self, outlook);
  mr_code_view_set_text (self->script, outlook->script);
  mr_reading_show_content (reading, status);
}

static void
read_outlook (MrCaptureView *self)
{
  static const MrWork work = { examine, show_outlook, mr_inquiry_free,
                               (GDestroyNotify) mr_log_outlook_free };
  MrDocument *document = mr_page_get_document (get_page (self));

  mr_reading_start (self->reading, &work,
                    mr_inquiry_new (mr_document_get_project (document),
                                    mr_page_get_name (get_page (self)),
                                    mr_document_get_context (document), NULL));
}

void
mr_capture_view_outdate (MrCaptureView *self)
{
  mr_reading_outdate (self->reading, 0);
}

static void
copy_script (MrCaptureView *self)
{
  g_autofree char *script = mr_code_view_dup_text (self->script);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (GTK_WIDGET (self)), script);
  mr_document_notify (mr_page_get_document (get_page (self)), _ ("Copied the script"));
}

static void
tell_saving (GObject *file, GAsyncResult *result, gpointer data)
{
  g_autoptr (MrDocument) document = data;
  g_autoptr (GError) error = NULL;

  g_file_replace_contents_finish (G_FILE (file), result, NULL, &error);
  mr_document_notify (document, error != NULL ? error->message : _ ("Saved the script"));
}

static void
write_script (gpointer parent, GSList *files)
{
  char *script = mr_code_view_dup_text (MR_CAPTURE_VIEW (parent)->script);
  g_autoptr (GBytes) bytes = g_bytes_new_take (script, strlen (script));

  g_file_replace_contents_bytes_async (files->data, bytes, NULL, FALSE, G_FILE_CREATE_NONE, NULL,
                                       tell_saving,
                                       g_object_ref (mr_page_get_document (get_page (parent))));
}

static void
save_script (MrCaptureView *self)
{
  MrPage *page = get_page (self);
  g_autofree char *name = g_strconcat (mr_page_get_name (page), "-capture.sql", NULL);
  GtkFileChooser *chooser = mr_chooser_new (
      self, _ ("Save the Script"), GTK_FILE_CHOOSER_ACTION_SAVE, _ ("_Save"), write_script);

  gtk_file_chooser_set_current_name (chooser, name);
  mr_chooser_show (chooser,
                   mr_project_get_folder (mr_document_get_project (mr_page_get_document (page))));
}

static void
mr_capture_view_class_init (MrCaptureViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-capture-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, content);
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, icon);
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, verdict);
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, consequence);
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, detail);
  gtk_widget_class_bind_template_child (widget_class, MrCaptureView, script_slot);
  gtk_widget_class_bind_template_callback (widget_class, copy_script);
  gtk_widget_class_bind_template_callback (widget_class, save_script);
}

static void
mr_capture_view_init (MrCaptureView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->script = MR_CODE_VIEW (mr_code_view_new (MR_CODE_SQL, FALSE));
  mr_widget_set_label (self->script, _ ("Set-Up Script"));
  gtk_scrolled_window_set_child (self->script_slot, GTK_WIDGET (self->script));
  self->reading = MR_READING (mr_reading_new (self->content));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_outlook), self);
}
