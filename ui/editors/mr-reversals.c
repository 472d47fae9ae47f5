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
