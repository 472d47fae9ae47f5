/* Requests, their retries, and the headers in which client and coordinator pass a session's state.
 */
#include "base/mr-names.h"
#include "base/mr-secret.h"
#include "drivers/mr-authorities.h"
#include "drivers/mr-location.h"
#include "drivers/trino/mr-trino-protocol.h"
#include "mr-config.h"
#include "mr-libsoup.h"

#define SHORTEST_PAUSE (50 * G_TIME_SPAN_MILLISECOND)
#define LONGEST_PAUSE (2 * G_TIME_SPAN_SECOND)
/* A coordinator answers each request within about a second, with rows or without. */
#define ANSWER_SECONDS 120
#define CANCEL_SECONDS 5
#define TOO_MANY_REQUESTS 429

/* What the coordinator sets and clears by one header each, and is sent back by a third. */
static const struct
{
  const char *sent, *set, *cleared;
  gboolean is_list; /* of name=value */
} states[] = {
  { "X-Trino-Session", "X-Trino-Set-Session", "X-Trino-Clear-Session", TRUE },
  { "X-Trino-Role", "X-Trino-Set-Role", NULL, TRUE },
  { "X-Trino-Prepared-Statement", "X-Trino-Added-Prepare", "X-Trino-Deallocated-Prepare", TRUE },
  { "X-Trino-Catalog", "X-Trino-Set-Catalog" },
  { "X-Trino-Schema", "X-Trino-Set-Schema" },
  { "X-Trino-Path", "X-Trino-Set-Path" },
};

enum
{
  STATE_SESSION = 0,
  STATE_CATALOG = 3,
  STATE_SCHEMA = 4,
};

struct _MrTrinoLink
{
  const MrLocation *location;
  const MrTrinoSettings *settings;
  GMainContext *context; /* libsoup attaches sources, which no other thread must run */
  SoupSession *session;
  GUri *start;
  char *authorization;                      /* (nullable) */
  GHashTable *state[G_N_ELEMENTS (states)]; /* a name, or "" -> its part of the header */
};

typedef struct
{
  guint status; /* 0: there was no whole answer, for @failure */
  GString *body;
  gint64 pause; /* that the server asks for, or -1 */
  GError *failure;
} Answer;

static void
answer_clear (Answer *self)
{
  if (self->body != NULL)
    g_string_free (self->body, TRUE);
  g_clear_error (&self->failure);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Answer, answer_clear)

static gboolean
authorize (MrTrinoLink *self, GError **error)
{
  const char *password = self->location->password;
  g_autofree char *pair = NULL;
  g_autofree char *latin = NULL;
  g_autofree char *encoded = NULL;

  if (password == NULL)
    return TRUE;
  if (!self->settings->tls)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” has a password or token, which is never sent unencrypted. "
                       "Remove that, or tls=0."),
                    self->location->connection);
  if (self->settings->has_token && strpbrk (password, " \t\r\n") != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The token of connection “%s” holds a space or a line break. Remove it."),
                    self->location->connection);
  pair = g_strconcat (self->settings->user, ":", password, NULL);
  /* Trino reads it as Latin-1. */
  if (pair != NULL
      && (latin = g_convert (pair, -1, "ISO-8859-1", "UTF-8", NULL, NULL, NULL)) != NULL)
    mr_set_string (&pair, latin);
  encoded = pair != NULL ? g_base64_encode ((const guchar *) pair, strlen (pair)) : NULL;
  self->authorization = self->settings->has_token ? g_strconcat ("Bearer ", password, NULL)
                                                  : g_strconcat ("Basic ", encoded, NULL);
  return TRUE;
}

static void
set_first_state (MrTrinoLink *self)
{
  GHashTableIter iter;
  gpointer name, value;

  for (gsize i = 0; i < G_N_ELEMENTS (states); i++)
    self->state[i] = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_hash_table_insert (self->state[STATE_CATALOG], g_strdup (""),
                       g_strdup (self->settings->catalog));
  g_hash_table_insert (self->state[STATE_SCHEMA], g_strdup (""), g_strdup (self->settings->schema));
  g_hash_table_iter_init (&iter, self->settings->properties);
  while (g_hash_table_iter_next (&iter, &name, &value))
    {
      g_autofree char *escaped = g_uri_escape_string (value, NULL, FALSE);

      g_hash_table_insert (self->state[STATE_SESSION], g_strdup (name),
                           g_strconcat (name, "=", escaped, NULL));
    }
}

MrTrinoLink *
mr_trino_link_new (const MrLocation *location, const MrTrinoSettings *settings, GError **error)
{
  MrTrinoLink *self = g_new0 (MrTrinoLink, 1);
  g_autoptr (GProxyResolver) direct = g_simple_proxy_resolver_new (NULL, NULL);
  g_autoptr (GTlsDatabase) authorities = NULL;

  *self = (MrTrinoLink){ location, settings, g_main_context_new () };
  self->start = g_uri_build (SOUP_HTTP_URI_FLAGS, settings->tls ? "https" : "http", NULL,
                             settings->host, settings->port, "/v1/statement", NULL, NULL);
  set_first_state (self);
  if (!mr_library_require (MR_LIBSOUP, "Trino", error) || !authorize (self, error)
      || (settings->authorities != NULL
          && (authorities = mr_authorities_load (settings->authorities, error)) == NULL))
    {
      mr_trino_link_free (self);
      return NULL;
    }
  g_main_context_push_thread_default (self->context);
  self->session =
      soup_session_new_with_options ("proxy-resolver", direct, "timeout", ANSWER_SECONDS,
                                     "idle-timeout", 0, "user-agent", "millrace/" MR_VERSION, NULL);
  if (authorities != NULL)
    g_object_set (self->session, "tls-database", authorities, NULL);
  g_main_context_pop_thread_default (self->context);
  return self;
}

static void
leave_context (MrTrinoLink *self)
{
  while (g_main_context_iteration (self->context, FALSE))
    ;
  g_main_context_pop_thread_default (self->context);
}

void
mr_trino_link_free (MrTrinoLink *self)
{
  g_main_context_push_thread_default (self->context);
  g_clear_object (&self->session);
  leave_context (self);
  g_main_context_unref (self->context);
  g_uri_unref (self->start);
  g_free (self->authorization);
  for (gsize i = 0; i < G_N_ELEMENTS (states); i++)
    g_hash_table_unref (self->state[i]);
  g_free (self);
}

static void
send_state (const MrTrinoLink *self, SoupMessageHeaders *headers)
{
  const char *fixed[][2] = {
    { "X-Trino-Source", "millrace" },
    { "X-Trino-Language", "en-US" },
    { "X-Trino-Time-Zone", g_time_zone_get_identifier (self->location->zone) },
    /* Without this, times are rounded to milliseconds. */
    { "X-Trino-Client-Capabilities", "PARAMETRIC_DATETIME,PATH" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (fixed); i++)
    soup_message_headers_replace (headers, fixed[i][0], fixed[i][1]);
  for (gsize i = 0; i < G_N_ELEMENTS (states); i++)
    {
      g_autoptr (GString) list = g_string_new (NULL);
      GHashTableIter iter;
      gpointer part;

      g_hash_table_iter_init (&iter, self->state[i]);
      while (g_hash_table_iter_next (&iter, NULL, &part))
        g_string_append_printf (list, "%s%s", list->len > 0 ? "," : "", (char *) part);
      if (list->len > 0)
        soup_message_headers_replace (headers, states[i].sent, list->str);
    }
}

static GStrv
split_header (const MrTrinoLink *self, SoupMessageHeaders *headers, const char *name,
              gboolean is_list)
{
  const char *value = name != NULL ? soup_message_headers_get_list (headers, name) : NULL;
  GStrv parts = g_strsplit (value != NULL ? value : "", ",", is_list ? -1 : 1);

  for (GStrv part = parts; *part != NULL; part++)
    g_strstrip (*part);
  return parts;
}

static void
take_state (MrTrinoLink *self, SoupMessageHeaders *headers)
{
  for (gsize i = 0; i < G_N_ELEMENTS (states); i++)
    {
      g_auto (GStrv) set = split_header (self, headers, states[i].set, states[i].is_list);
      g_auto (GStrv) cleared = split_header (self, headers, states[i].cleared, TRUE);

      for (GStrv part = set; *part != NULL; part++)
        g_hash_table_insert (self->state[i],
                             g_strndup (*part, states[i].is_list ? strcspn (*part, "=") : 0),
                             g_strdup (*part));
      for (GStrv name = cleared; *name != NULL; name++)
        g_hash_table_remove (self->state[i], *name);
    }
}

/* Retry-After holds seconds, or a date. */
static gint64
read_pause (const MrTrinoLink *self, SoupMessageHeaders *headers)
{
  const char *text = soup_message_headers_get_one (headers, "Retry-After");
  g_autoptr (GDateTime) date = NULL;
  gint64 seconds;

  if (text == NULL)
    return -1;
  if (g_ascii_string_to_signed (text, 10, 0, G_MAXINT32, &seconds, NULL))
    return seconds * G_USEC_PER_SEC;
  date = soup_date_time_new_from_http_string (text);
  return date != NULL ? MAX (g_date_time_to_unix (date) * G_USEC_PER_SEC - g_get_real_time (), 0)
                      : -1;
}

static SoupMessage *
compose (const MrTrinoLink *self, const char *method, GUri *uri, const char *sql)
{
  SoupMessage *message = soup_message_new_from_uri (method, uri);
  SoupMessageHeaders *headers = soup_message_get_request_headers (message);

  soup_message_set_flags (message, SOUP_MESSAGE_NO_REDIRECT);
  if (self->authorization != NULL)
    soup_message_headers_replace (headers, "Authorization", self->authorization);
  if (self->settings->user != NULL)
    soup_message_headers_replace (headers, "X-Trino-User", self->settings->user);
  if (sql != NULL)
    {
      g_autoptr (GBytes) body = g_bytes_new (sql, strlen (sql));

      send_state (self, headers);
      soup_message_set_request_body_from_bytes (message, "text/plain; charset=utf-8", body);
    }
  return message;
}

static gboolean
read_body (GInputStream *stream, GString *body, GCancellable *cancellable, GError **error)
{
  char buffer[1 << 16];
  gssize length;

  while ((length = g_input_stream_read (stream, buffer, sizeof buffer, cancellable, error)) > 0)
    if (g_string_append_len (body, buffer, length)->len > (gsize) MR_TRINO_MAX_PAGE_MB << 20)
      return mr_fail (error, MR_ERROR_LIMIT, _ ("its answer is over %d MB"), MR_TRINO_MAX_PAGE_MB);
  return length == 0;
}

static Answer
exchange (MrTrinoLink *self, const char *method, GUri *uri, const char *sql,
          GCancellable *cancellable)
{
  Answer answer = { 0, g_string_new (NULL), -1 };
  SoupMessage *message;
  GInputStream *stream;

  g_main_context_push_thread_default (self->context);
  message = compose (self, method, uri, sql);
  stream = soup_session_send (self->session, message, cancellable, &answer.failure);
  if (stream != NULL && read_body (stream, answer.body, cancellable, &answer.failure))
    {
      SoupMessageHeaders *headers = soup_message_get_response_headers (message);

      answer.status = soup_message_get_status (message);
      answer.pause = read_pause (self, headers);
      if (answer.status == SOUP_STATUS_OK)
        take_state (self, headers);
    }
  else if (stream != NULL)
    {
      /* Closing would otherwise read the body to its end. */
      g_autoptr (GCancellable) at_once = g_cancellable_new ();

      g_cancellable_cancel (at_once);
      g_input_stream_close (stream, at_once, NULL);
    }
  g_clear_object (&stream);
  g_object_unref (message);
  leave_context (self);
  return answer;
}

/* Credentials go with each request, so all go to the coordinator that the URL names. */
static GUri *
parse_next (const MrTrinoLink *self, const char *text, GError **error)
{
  g_autoptr (GUri) uri = g_uri_parse (text, SOUP_HTTP_URI_FLAGS, NULL);
  int port = uri != NULL ? g_uri_get_port (uri) : -1;

  if (port < 0)
    port = self->settings->tls ? 443 : 80;
  if (uri != NULL && g_str_equal (g_uri_get_scheme (uri), g_uri_get_scheme (self->start))
      && g_uri_get_host (uri) != NULL && g_uri_get_userinfo (uri) == NULL
      && g_ascii_strcasecmp (g_uri_get_host (uri), self->settings->host) == 0
      && port == self->settings->port)
    return g_steal_pointer (&uri);
  return mr_fail_null (
      error, MR_ERROR_REFUSED,
      _ ("Trino at “%s” points to another address for its results, which is not followed. If it is "
         "behind a proxy, set http-server.process-forwarded=true on the coordinator."),
      self->location->connection);
}

/* A statement starts only once its first link is followed, and a page can be fetched twice. So
 * either request can be repeated, but a coordinator that was never reached is not waited for: only
 * a kept connection that has closed meanwhile is worth a second try. */
static gboolean
may_pass (const Answer *answer, gboolean later, gboolean is_first_try)
{
  if (answer->status != 0)
    return answer->status == TOO_MANY_REQUESTS || answer->status == SOUP_STATUS_BAD_GATEWAY
           || answer->status == SOUP_STATUS_SERVICE_UNAVAILABLE
           || answer->status == SOUP_STATUS_GATEWAY_TIMEOUT
           || (answer->status == SOUP_STATUS_OK && answer->body->len == 0);
  if (answer->failure->domain != G_IO_ERROR)
    return later && answer->failure->domain != MR_ERROR;
  return later
         || (is_first_try
             && (answer->failure->code == G_IO_ERROR_PARTIAL_INPUT
                 || answer->failure->code == G_IO_ERROR_CONNECTION_CLOSED));
}

static void
pause_for (gint64 span, GCancellable *cancellable)
{
  GPollFD fd;
  gboolean watched = g_cancellable_make_pollfd (cancellable, &fd);

  g_poll (&fd, watched ? 1 : 0, (int) MIN (span / G_TIME_SPAN_MILLISECOND, G_MAXINT));
  if (watched)
    g_cancellable_release_fd (cancellable);
}

static void
give_up (const MrTrinoLink *self, const Answer *answer, gboolean later, GError **error)
{
  g_autofree char *cause = NULL;

  if (answer->status != 0)
    {
      mr_trino_fail_status (self->location, answer->status, answer->body, later, error);
      return;
    }
  cause = mr_secret_scrub (answer->failure->message, self->location->password);
  if (answer->failure->domain == G_TLS_ERROR)
    mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("Cannot encrypt the connection “%s”: %s. Check that its port serves HTTPS, and name "
           "the authority of its certificate with ca=FILE."),
        self->location->connection, cause);
  else
    mr_fail (error, answer->failure->domain == MR_ERROR ? MR_ERROR_LIMIT : MR_ERROR_TRANSIENT,
             later ? _ ("Lost the coordinator of “%s”: %s. The statement took effect wholly or not "
                        "at all, so run it again once Trino is back.")
                   : _ ("Cannot reach the coordinator of “%s”: %s. Check the URL, and that Trino "
                        "runs."),
             self->location->connection, cause);
}

GString *
mr_trino_link_ask (MrTrinoLink *self, const char *uri, const char *sql, GCancellable *cancellable,
                   GError **error)
{
  gboolean later = sql == NULL;
  g_autoptr (GUri) parsed = later ? parse_next (self, uri, error) : g_uri_ref (self->start);
  gint64 deadline = 0;

  for (gint64 pause = SHORTEST_PAUSE; parsed != NULL && mr_check_cancelled (cancellable, error);
       pause = MIN (pause * 3 / 2, LONGEST_PAUSE))
    {
      g_auto (Answer) answer = exchange (self, later ? "GET" : "POST", parsed, sql, cancellable);
      gint64 span = MAX (answer.pause, pause);

      if (answer.status == SOUP_STATUS_OK && answer.body->len > 0)
        return g_steal_pointer (&answer.body);
      if (g_cancellable_is_cancelled (cancellable))
        continue;
      if (deadline == 0)
        deadline = g_get_monotonic_time () + self->settings->patience;
      if (!may_pass (&answer, later, pause == SHORTEST_PAUSE)
          || g_get_monotonic_time () + span > deadline)
        {
          give_up (self, &answer, later, error);
          break;
        }
      pause_for (span, cancellable);
    }
  return NULL;
}

void
mr_trino_link_cancel (MrTrinoLink *self, const char *uri)
{
  g_autoptr (GUri) parsed = parse_next (self, uri, NULL);
  g_auto (Answer) answer = { 0 };

  g_object_set (self->session, "timeout", CANCEL_SECONDS, NULL);
  if (parsed != NULL)
    answer = exchange (self, "DELETE", parsed, NULL, NULL);
  g_object_set (self->session, "timeout", ANSWER_SECONDS, NULL);
}
