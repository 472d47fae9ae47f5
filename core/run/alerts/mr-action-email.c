/* An e-mail. Nothing from a row reaches a header or the protocol unencoded, but for an address,
 * which is checked. */
#include "run/alerts/mr-attempt.h"
#include "run/alerts/mr-smtp.h"

#define MAX_SUBJECT 200 /* characters */
#define WORD_BYTES 39   /* in an encoded word, so that no header line has over 76 characters */
#define LINE_BYTES 57

/* Returns: (transfer full): the one address that @template gives. */
static char *
fill_address (MrAttempt *self, const char *template, GError **error)
{
  g_autofree char *address = mr_attempt_fill (self, template, MR_FILL_TEXT, error);

  if (address != NULL
      && !g_regex_match_simple ("^[\\w.'+=#&/-]{1,64}@[A-Za-z0-9.-]{1,250}\\z", address,
                                G_REGEX_RAW, 0))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("“%s” is not one address of the form name@host. Correct it."),
                         template);
  return g_steal_pointer (&address);
}

/* The list is split before it is filled in, so that a value cannot add a recipient. */
static GStrv
fill_recipients (MrAttempt *self, GError **error)
{
  g_auto (GStrv) templates = g_strsplit (mr_object_get (self->action, "to"), ",", -1);
  g_auto (GStrv) addresses = g_new0 (char *, g_strv_length (templates) + 1);

  for (guint i = 0; templates[i] != NULL; i++)
    if ((addresses[i] = fill_address (self, g_strstrip (templates[i]), error)) == NULL)
      return NULL;
  return g_steal_pointer (&addresses);
}

static void
append_subject (GString *out, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  g_autofree char *subject =
      g_utf8_substring (valid, 0, MIN (g_utf8_strlen (valid, -1), MAX_SUBJECT));

  for (char *p = subject; *p != '\0'; p++)
    if (g_ascii_iscntrl (*p))
      *p = ' ';
  g_string_append (out, "Subject:");
  if (g_str_is_ascii (subject) && strstr (subject, "=?") == NULL)
    {
      g_string_append_printf (out, " %s\r\n", subject);
      return;
    }
  for (const char *start = subject, *end = start; *start != '\0'; start = end)
    {
      g_autofree char *word = NULL;

      while (*end != '\0' && g_utf8_next_char (end) - start <= WORD_BYTES)
        end = g_utf8_next_char (end);
      word = g_base64_encode ((const guchar *) start, (gsize) (end - start));
      g_string_append_printf (out, " =?UTF-8?B?%s?=\r\n", word);
    }
}

static void
append_body (GString *out, const char *text)
{
  g_autoptr (GString) body = g_string_new (text);

  g_string_replace (body, "\r\n", "\n", 0);
  g_string_replace (body, "\n", "\r\n", 0);
  for (gsize at = 0; at < body->len; at += LINE_BYTES)
    {
      g_autofree char *line =
          g_base64_encode ((const guchar *) body->str + at, MIN (LINE_BYTES, body->len - at));

      g_string_append_printf (out, "%s\r\n", line);
    }
}

static char *
list_parameters (GVariant *row)
{
  GString *out = g_string_new (NULL);
  MrRowCell cell;

  for (gsize i = 0; mr_row_get (row, i, &cell); i++)
    g_string_append_printf (out, "%s: %s\n", cell.name, cell.text != NULL ? cell.text : "");
  return g_string_free (out, FALSE);
}

static char *
compose (MrAttempt *self, const char *from, GStrv to, GError **error)
{
  static const char months[] = "JanFebMarAprMayJunJulAugSepOctNovDec";
  const MrCall *call = &self->call;
  g_autoptr (GDateTime) moment = g_date_time_new_from_unix_utc (call->time / G_USEC_PER_SEC);
  g_autofree char *rest = g_date_time_format (moment, "%Y %H:%M:%S +0000");
  g_autofree char *recipients = g_strjoinv (",\r\n ", to);
  g_autofree char *subject = NULL;
  g_autofree char *body = NULL;
  GString *out;

  if (!mr_attempt_read (self, "subject", &subject, error)
      || !mr_attempt_read (self, "body", &body, error))
    return NULL;
  if (subject == NULL)
    subject = g_strdup_printf ("Millrace: %s %s",
                               call->condition != NULL ? call->condition : self->action->name,
                               call->event);
  if (body == NULL)
    body = list_parameters (call->row);

  out = g_string_new (NULL);
  g_string_append_printf (out, "Date: %d %.3s %s\r\nFrom: %s\r\nTo: %s\r\nMessage-ID: <%s%s>\r\n",
                          g_date_time_get_day_of_month (moment),
                          months + (gsize) 3 * (gsize) (g_date_time_get_month (moment) - 1), rest,
                          from, recipients, call->id, strchr (from, '@'));
  append_subject (out, subject);
  g_string_append (out, "Auto-Submitted: auto-generated\r\nMIME-Version: 1.0\r\n"
                        "Content-Type: text/plain; charset=UTF-8\r\n"
                        "Content-Transfer-Encoding: base64\r\n\r\n");
  append_body (out, body);
  return g_string_free (out, FALSE);
}

gboolean
mr_attempt_email (MrAttempt *self, GError **error)
{
  g_autofree char *from = fill_address (self, mr_object_get (self->action, "from"), error);
  g_auto (GStrv) to = from != NULL ? fill_recipients (self, error) : NULL;
  g_autofree char *text = to != NULL ? compose (self, from, to, error) : NULL;
  g_autofree char *url = NULL;
  g_autofree char *user = NULL;
  g_autofree char *password = NULL;
  g_autofree char *certificate = NULL;

  if (text == NULL
      || (url = mr_attempt_fill (self, mr_object_get (self->action, "url"), MR_FILL_URL, error))
             == NULL
      || !mr_attempt_read (self, "user", &user, error)
      || !mr_attempt_read (self, "password", &password, error)
      || !mr_attempt_read_certificate (self, &certificate, error))
    return FALSE;
  return mr_smtp_send (&(MrMail){ url, user, password, certificate, from, to, text },
                       self->cancellable, error);
}
