#include "run/http/mr-http.h"

#include "drivers/mr-authorities.h"
#include "mr-config.h"
#include "mr-libsoup.h"

static GUri *
parse_url (const MrRequest *request, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (request->url, SOUP_HTTP_URI_FLAGS, NULL);
  gboolean secure = uri != NULL && g_str_equal (g_uri_get_scheme (uri), "https");

  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0'
      || g_uri_get_user (uri) != NULL || !(secure || g_str_equal (g_uri_get_scheme (uri), "http")))
    return mr_fail_null (error, MR_ERROR_SYNTAX,
                         _ ("The URL is not of the form https://HOST:PORT/PATH. Correct it."));
  if (request->token != NULL && !secure && !mr_host_is_loopback (g_uri_get_host (uri)))
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("The token would go to “%s” unencrypted. Use https://."),
                         g_uri_get_host (uri));
  for (const char *p = request->token; p != NULL && *p != '\0'; p++)
    if (!g_ascii_isgraph (*p))
      return mr_fail_null (error, MR_ERROR_SYNTAX,
                           _ ("The token holds a space, a line break or a character that is not "
                              "ASCII. Correct it."));
  return g_steal_pointer (&uri);
}

static SoupMessage *
compose (const MrRequest *request, GUri *uri)
{
  SoupMessage *message = soup_message_new_from_uri (request->method, uri);
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);

  soup_message_set_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  if (request->token != NULL)
    {
      g_autofree char *bearer = g_strconcat ("Bearer ", request->token, NULL);

      soup_message_headers_replace (headers, "Authorization", bearer);
    }
  if (request->key != NULL)
    soup_message_headers_replace (headers, "Idempotency-Key", request->key);
  if (request->json != NULL)
    {
      g_autoptr (GBytes) body = g_bytes_new (request->json, strlen (request->json));

      soup_message_set_request_body_from_bytes (message, "application/json", body);
    }
  return message;
}

static gboolean
read_answer (GInputStream *stream, GString *answer, GCancellable *cancellable, GError **error)
{
  char buffer[16384];
  gssize length;

  while ((length = g_input_stream_read (stream, buffer, sizeof buffer, cancellable, error)) > 0)
    if (g_string_append_len (answer, buffer, length)->len > (gsize) MR_HTTP_MAX_ANSWER_MB << 20)
      return mr_fail (error, MR_ERROR_LIMIT, _ ("its answer is over %d MB"), MR_HTTP_MAX_ANSWER_MB);
  return length == 0;
}

guint
mr_http_send (const MrRequest *request, GString *answer, GCancellable *cancellable, GError **error)
{
  g_autoptr (GUri) uri =
      mr_library_require (MR_LIBSOUP, "HTTP", error) ? parse_url (request, error) : NULL;
  g_autoptr (GProxyResolver) direct = g_simple_proxy_resolver_new (NULL, NULL);
  g_autoptr (GTlsDatabase) authorities = NULL;
  g_autoptr (GMainContext) context = g_main_context_new ();
  g_autoptr (GError) cause = NULL;
  SoupSession *session;
  SoupMessage *message;
  GInputStream *stream;
  guint status = 0;

  if (uri == NULL
      || (request->certificate != NULL
          && (authorities = mr_authorities_load (request->certificate, error)) == NULL))
    return 0;

  /* A session attaches sources to the thread's context, which may be another thread's to run. */
  g_main_context_push_thread_default (context);
  session = soup_session_new_with_options ("proxy-resolver", direct, "timeout", 0, "user-agent",
                                           "millrace/" MR_VERSION, NULL);
  if (authorities != NULL)
    g_object_set (session, "tls-database", authorities, NULL);
  message = compose (request, uri);
  stream = soup_session_send (session, message, cancellable, &cause);
  if (stream != NULL && (answer == NULL || read_answer (stream, answer, cancellable, &cause)))
    status = soup_message_get_status (message);
  else
    mr_fail (error, MR_ERROR_TRANSIENT,
             g_error_matches (cause, G_TLS_ERROR, G_TLS_ERROR_BAD_CERTIFICATE)
                 ? _ ("Cannot trust “%s”: %s. Check the URL, and name a PEM file with the "
                      "certificate to trust.")
                 : _ ("Cannot reach “%s”: %s. Check the URL, and that the server runs."),
             g_uri_get_host (uri), cause->message);

  if (stream != NULL)
    {
      /* Closing would otherwise read a body that is not wanted to its end. */
      g_autoptr (GCancellable) at_once = g_cancellable_new ();

      g_cancellable_cancel (at_once);
      g_input_stream_close (stream, at_once, NULL);
      g_object_unref (stream);
    }
  g_object_unref (message);
  g_object_unref (session);
  while (g_main_context_iteration (context, FALSE))
    ;
  g_main_context_pop_thread_default (context);
  return status;
}
