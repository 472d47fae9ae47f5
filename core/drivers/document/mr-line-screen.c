#include "drivers/document/mr-line-screen.h"

struct _MrLineScreen
{
  MrDocumentSink sink;
  MrDocumentParser *trial;
  MrBadLineFunc on_bad;
  gpointer data;
  gint64 n_lines;
  GString *line, *passed;
};

static gboolean
ignore_open (MrDocumentSink *sink, const MrNodeName *name, GError **error)
{
  return TRUE;
}

static gboolean
ignore_close (MrDocumentSink *sink, const MrToken *value, GError **error)
{
  return TRUE;
}

static gboolean
ignore_announce (MrDocumentSink *sink, const MrNodeName *name, MrTokenKind kind)
{
  return FALSE;
}

MrLineScreen *
mr_line_screen_new (MrBadLineFunc on_bad, gpointer data)
{
  MrLineScreen *self = g_new (MrLineScreen, 1);

  *self = (MrLineScreen){ { ignore_open, ignore_close, ignore_announce },
                          mr_document_parser_new (MR_DOCUMENT_JSON_LINES, NULL, &self->sink),
                          on_bad,
                          data,
                          .line = g_string_new (NULL),
                          .passed = g_string_new (NULL) };
  return self;
}

void
mr_line_screen_free (MrLineScreen *self)
{
  mr_document_parser_free (self->trial);
  g_string_free (self->line, TRUE);
  g_string_free (self->passed, TRUE);
  g_free (self);
}

static gboolean
end_line (MrLineScreen *self, GError **error)
{
  g_autoptr (GError) fault = NULL;
  GString *line = self->line;

  self->trial->begin (self->trial, MR_PARSE_PLAIN);
  /* Only the first line may start with a byte-order mark. */
  if (self->n_lines++ > 0)
    self->trial->feed (self->trial, " ", 1, FALSE, NULL);
  if (self->trial->feed (self->trial, line->str, line->len, TRUE, &fault))
    g_string_append_len (self->passed, line->str, (gssize) line->len);
  else if (self->on_bad != NULL && !self->on_bad (self->n_lines, line, self->data, error))
    return FALSE;
  g_string_append_c (self->passed, '\n');
  g_string_truncate (line, 0);
  return TRUE;
}

const GString *
mr_line_screen_feed (MrLineScreen *self, const char *bytes, gsize length, gboolean last,
                     GError **error)
{
  const char *end = bytes + length;

  g_string_truncate (self->passed, 0);
  for (const char *stop; (stop = memchr (bytes, '\n', (gsize) (end - bytes))) != NULL;
       bytes = stop + 1)
    {
      g_string_append_len (self->line, bytes, stop - bytes);
      if (!end_line (self, error))
        return NULL;
    }
  g_string_append_len (self->line, bytes, end - bytes);
  if (self->line->len > MR_DOCUMENT_MAX_ROW)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("line %lld: it is longer than the limit of 32 MiB."),
                         (long long) self->n_lines + 1);
  return !last || end_line (self, error) ? self->passed : NULL;
}
