#include "run/alerts/mr-smtp.h"

#include "drivers/mr-authorities.h"

#define MAX_REPLY 16384

typedef struct
{
  const MrMail *mail;
  GCancellable *cancellable;
  GSocketConnectable *server;
  GIOStream *stream;
  GString *reply;
  gboolean needs_tls;
  gboolean is_secret; /* replies may repeat the password, in some encoding */
} Talk;

/* Byte by byte, so that nothing that came before TLS is read as if it came within it. */
static gboolean
read_reply (Talk *self, GError **error)
{
  GString *reply = g_string_truncate (self->reply, 0);
  gsize line = 0;
  char byte;

  while (reply->len < MAX_REPLY)
    {
      gssize length = g_input_stream_read (g_io_stream_get_input_stream (self->stream), &byte, 1,
                                           self->cancellable, error);

      if (length <= 0)
        return length == 0 && mr_fail (error, MR_ERROR_TRANSIENT, _ ("It hung up"));
      g_string_append_c (reply, byte);
      if (byte != '\n')
        continue;
      if (reply->len - line < 4 || reply->str[line + 3] != '-')
        return TRUE;
      line = reply->len;
    }
  return mr_fail (error, MR_ERROR_TRANSIENT, _ ("Its reply is over %d bytes"), MAX_REPLY);
}

/* Sends @head and @tail as a line, unless they are NULL. The reply must start with @expected. */
static gboolean
say (Talk *self, const char *head, const char *tail, char expected, GError **error)
{
  g_autofree char *line = head != NULL ? g_strconcat (head, tail, "\r\n", NULL) : NULL;

  if ((line != NULL
       && !g_output_stream_write_all (g_io_stream_get_output_stream (self->stream), line,
                                      strlen (line), NULL, self->cancellable, error))
      || !read_reply (self, error))
    return FALSE;
  if (*self->reply->str == expected)
    return TRUE;
  if (self->is_secret)
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("It refused the user or password, with code %.3s"), self->reply->str);
  return mr_fail (error, MR_ERROR_FAILED, _ ("It answered “%.*s”"),
                  (int) MIN (strcspn (self->reply->str, "\r\n"), 300), self->reply->str);
}

static gboolean
offers (const Talk *self, const char *pattern)
{
  return g_regex_match_simple (pattern, self->reply->str,
                               G_REGEX_CASELESS | G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static gboolean
encrypt_stream (Talk *self, GError **error)
{
  g_autoptr (GIOStream) plain = g_steal_pointer (&self->stream);
  g_autoptr (GTlsDatabase) authorities = NULL;

  if ((self->stream = g_tls_client_connection_new (plain, self->server, error)) == NULL)
    return FALSE;
  if (self->mail->certificate != NULL)
    {
      if ((authorities = mr_authorities_load (self->mail->certificate, error)) == NULL)
        return FALSE;
      g_tls_connection_set_database (G_TLS_CONNECTION (self->stream), authorities);
    }
  return g_tls_connection_handshake (G_TLS_CONNECTION (self->stream), self->cancellable, error);
}

static gboolean
start_tls (Talk *self, GError **error)
{
  if (!offers (self, "^250.STARTTLS"))
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("It offers no TLS. To send in clear, end the URL in ?tls=off"));
  return say (self, "STARTTLS", "", '2', error) && encrypt_stream (self, error)
         && say (self, "EHLO ", g_get_host_name (), '2', error);
}

static gboolean
say_encoded (Talk *self, const char *head, const char *text, gsize length, char expected,
             GError **error)
{
  g_autofree char *encoded = g_base64_encode ((const guchar *) text, length);

  return say (self, head, encoded, expected, error);
}

static gboolean
log_in (Talk *self, const char *host, GError **error)
{
  const char *user = self->mail->user != NULL ? self->mail->user : self->mail->from;
  const char *password = self->mail->password;
  g_autoptr (GString) plain = g_string_new (NULL);
  gboolean done;

  if (!G_IS_TLS_CONNECTION (self->stream) && !mr_host_is_loopback (host))
    return mr_fail (error, MR_ERROR_TRANSIENT, _ ("Without TLS the password would go unencrypted"));
  g_string_append (g_string_append_c (plain, '\0'), user);
  g_string_append (g_string_append_c (plain, '\0'), password);
  self->is_secret = TRUE;
  if (offers (self, "^250.AUTH.*\\bPLAIN\\b"))
    done = say_encoded (self, "AUTH PLAIN ", plain->str, plain->len, '2', error);
  else
    done = say (self, "AUTH LOGIN", "", '3', error)
           && say_encoded (self, "", user, strlen (user), '3', error)
           && say_encoded (self, "", password, strlen (password), '2', error);
  self->is_secret = FALSE;
  return done;
}

static gboolean
say_address (Talk *self, const char *head, const char *address, GError **error)
{
  g_autofree char *path = g_strconcat ("<", address, ">", NULL);

  return say (self, head, path, '2', error);
}

static gboolean
converse (Talk *self, const char *host, gboolean secure, GError **error)
{
  const MrMail *mail = self->mail;

  if ((secure && !encrypt_stream (self, error)) || !say (self, NULL, NULL, '2', error)
      || !say (self, "EHLO ", g_get_host_name (), '2', error))
    return FALSE;
  if (!secure && self->needs_tls && !start_tls (self, error))
    return FALSE;
  if ((mail->password != NULL && !log_in (self, host, error))
      || !say_address (self, "MAIL FROM:", mail->from, error))
    return FALSE;
  for (char **to = mail->to; *to != NULL; to++)
    if (!say_address (self, "RCPT TO:", *to, error))
      return FALSE;
  if (!say (self, "DATA", "", '3', error) || !say (self, mail->text, ".", '2', error))
    return FALSE;
  say (self, "QUIT", "", '2', NULL);
  return TRUE;
}

gboolean
mr_smtp_send (const MrMail *mail, GCancellable *cancellable, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (mail->url, G_URI_FLAGS_NONE, NULL);
  gboolean secure = uri != NULL && g_str_equal (g_uri_get_scheme (uri), "smtps");
  g_autoptr (GSocketClient) client = g_socket_client_new ();
  g_autoptr (GString) reply = g_string_new (NULL);
  g_autoptr (GError) cause = NULL;
  Talk self = { mail, cancellable, .reply = reply };
  const char *host = uri != NULL ? g_uri_get_host (uri) : NULL;
  const char *query = uri != NULL ? g_uri_get_query (uri) : NULL;
  int port;

  if (host == NULL || !(secure || g_str_equal (g_uri_get_scheme (uri), "smtp")))
    return mr_fail (error, MR_ERROR_SYNTAX,
                    _ ("Its URL is not of the form smtp://HOST:PORT. Correct it."));
  if (query != NULL && (secure || mail->certificate != NULL || !g_str_equal (query, "tls=off")))
    return mr_fail (
        error, MR_ERROR_SYNTAX,
        _ ("Its URL takes only ?tls=off, and not with smtps:// or a certificate. Correct it."));
  /* A relay on this machine seldom has a certificate that anyone vouches for. */
  self.needs_tls = mail->certificate != NULL || (query == NULL && !mr_host_is_loopback (host));
  port = g_uri_get_port (uri) > 0 ? g_uri_get_port (uri) : secure ? 465 : 25;
  self.server = g_network_address_new (host, (guint16) port);
  g_socket_client_set_enable_proxy (client, FALSE);
  self.stream = (GIOStream *) g_socket_client_connect (client, self.server, cancellable, &cause);
  if (self.stream != NULL)
    converse (&self, host, secure, &cause);
  g_clear_object (&self.stream);
  g_object_unref (self.server);
  return cause == NULL
         || mr_fail (error, cause->domain == MR_ERROR ? (MrError) cause->code : MR_ERROR_TRANSIENT,
                     _ ("Mail server “%s”: %s. Check the action, and that the server runs."), host,
                     cause->message);
}
