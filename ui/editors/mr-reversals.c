#include "editors/mr-reversals.h"

MrInquiry *
mr_inquiry_new (const MrProject *project, const char *connection, const char *context,
                GPtrArray *chosen)
{
  MrInquiry self = { mr_project_ref (project), g_strdup (connection), g_strdup (context),
                     chosen != NULL ? g_ptr_array_ref (chosen) : NULL };

  return g_memdup2 (&self, sizeof self);
}

void
mr_inquiry_free (gpointer data)
{
  MrInquiry *self = data;

  mr_project_unref (self->project);
  g_free (self->connection);
  g_free (self->context);
  g_clear_pointer (&self->chosen, g_ptr_array_unref);
  g_free (self);
}

gpointer
mr_inquiry_browse (gpointer data, GCancellable *cancellable, GError **error)
{
  MrInquiry *self = data;

  return mr_reverse_browse (self->project, self->connection, self->context, NULL, cancellable,
                            error);
}

gpointer
mr_inquiry_describe (gpointer data, GCancellable *cancellable, GError **error)
{
  MrInquiry *self = data;

  return mr_reverse_describe (self->project, self->connection, self->context, self->chosen,
                              cancellable, error);
}

static GString *
next_paragraph (GString *text)
{
  return g_string_append (text, text->len > 0 ? "\n\n" : "");
}

static void
append_doubts (const MrReversal *reversal, GString *text)
{
  for (guint i = 0; i < reversal->failures->len; i++)
    g_string_append (next_paragraph (text), reversal->failures->pdata[i]);
  for (guint i = 0; i < reversal->warnings->len; i++)
    g_string_append (next_paragraph (text), reversal->warnings->pdata[i]);
  for (guint i = 0; i < reversal->gone->len; i++)
    g_string_append_printf (
        next_paragraph (text),
        _ ("The table or file of “%s” is not there. Restore it, or remove the datastore."),
        (char *) reversal->gone->pdata[i]);
}

gboolean
mr_reversal_merge (const MrReversal *reversal, MrEdit *edit, GString *news, GError **error)
{
  g_autoptr (GPtrArray) reports = mr_reverse_merge (edit, reversal, error);

  if (reports == NULL)
    return FALSE;
  append_doubts (reversal, news);
  for (guint i = 0; i < reports->len; i++)
    {
      const MrReversed *report = reports->pdata[i];

      if (*report->detail != '\0')
        g_string_append_printf (next_paragraph (news), "%s: %s.", report->datastore,
                                report->detail);
    }
  return TRUE;
}

void
mr_reversal_announce (MrDocument *document, guint count)
{
  g_autofree char *text =
      g_strdup_printf (ngettext ("Read in %u datastore", "Read in %u datastores", count), count);

  mr_document_notify (document, text);
}

void
mr_reversal_show_news (GtkWidget *parent, const char *heading, const char *news)
{
  GtkWidget *dialog =
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (parent)), heading, NULL);
  g_autofree char *text = g_utf8_make_valid (news, -1);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "wrap", TRUE, "wrap-mode",
                                   PANGO_WRAP_WORD_CHAR, "xalign", 0.0, NULL);

  adw_message_dialog_set_extra_child (
      ADW_MESSAGE_DIALOG (dialog),
      g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", label, "hscrollbar-policy", GTK_POLICY_NEVER,
                    "min-content-height", 140, "width-request", 400, NULL));
  adw_message_dialog_add_response (ADW_MESSAGE_DIALOG (dialog), "close", _ ("_Close"));
  gtk_window_present (GTK_WINDOW (dialog));
}
