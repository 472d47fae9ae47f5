#include "panels/mr-repeat-dialog.h"

#include "base/mr-duration.h"
#include "panels/mr-question.h"

static gboolean
read_interval (AdwMessageDialog *dialog, gint64 *out_interval)
{
  GtkEditable *entry = GTK_EDITABLE (adw_message_dialog_get_extra_child (dialog));
  g_autoptr (GString) text = g_string_new (gtk_editable_get_text (entry));

  g_string_replace (text, " ", "", 0);
  return mr_duration_parse (text->str, out_interval, NULL);
}

static void
check_interval (GtkWidget *entry, AdwMessageDialog *dialog)
{
  gint64 interval;
  gboolean good = read_interval (dialog, &interval);

  adw_message_dialog_set_response_enabled (dialog, "accept", good);
  gtk_widget_set_css_classes (entry, (const char *[]){ good ? NULL : "error", NULL });
}

static void
start (AdwMessageDialog *dialog, const char *response, MrJob *job)
{
  gint64 interval;

  if (read_interval (dialog, &interval))
    mr_job_repeat (job, interval, GTK_WIDGET (gtk_window_get_transient_for (GTK_WINDOW (dialog))));
}

void
mr_repeat_dialog_present (GtkWidget *parent, MrJob *job)
{
  AdwMessageDialog *dialog = mr_question_new (
      parent, _ ("Repeat the Run"),
      _ ("It repeats until you stop it or close the repository. Give the time from "
         "one start to the next, such as 30s, 5m or 1h."),
      _ ("_Start"), FALSE);
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "text", "5s", "activates-default", TRUE, NULL);

  mr_widget_set_label (entry, _ ("Interval"));
  adw_message_dialog_set_extra_child (dialog, entry);
  g_signal_connect (entry, "changed", G_CALLBACK (check_interval), dialog);
  g_signal_connect_object (dialog, "response::accept", G_CALLBACK (start), job, 0);
  gtk_window_present (GTK_WINDOW (dialog));
  gtk_widget_grab_focus (entry);
}
