#include "run/http/mr-api.h"

#include "mr-config.h"
#include "run/agent/mr-channel.h"
#include "run/http/mr-api-form.h"
#include "run/http/mr-data-api.h"
#include "run/http/mr-gate.h"
#include "run/http/mr-json.h"
#include "run/http/mr-operator.h"
#include "run/service/mr-service-token.h"

#define MAX_BODY 4096
#define DEFAULT_RUNS 100
/* An agent whose main loop has not come round for this many seconds is not healthy. */
#define STALL_SECONDS 30

struct _MrApi
{
  MrOperator *local;
  MrTokenDigest token;
  MrDataApi *services;
  MrGate *gate;
  guint timer;
  int beat; /* atomic: seconds on the monotonic clock */
};

static int
get_seconds (void)
{
  return (int) (g_get_monotonic_time () / G_USEC_PER_SEC);
}

static gboolean
beat (gpointer data)
{
  g_atomic_int_set (&((MrApi *) data)->beat, get_seconds ());
  return G_SOURCE_CONTINUE;
}

static void
set_header (MrApi *self, SoupServerMessage *message, const char *name, const char *value)
{
  soup_message_headers_replace (soup_server_message_get_response_headers (message), name, value);
}

/* Takes @text. */
static void
reply_text (MrApi *self, SoupServerMessage *message, guint status, const char *type, char *text)
{
  set_header (self, message, "Connection", "close");
  set_header (self, message, "Cache-Control", "no-store");
  soup_server_message_set_status (message, status, NULL);
  soup_server_message_set_response (message, type, SOUP_MEMORY_TAKE, text, strlen (text));
}

static void
reply (MrApi *self, SoupServerMessage *message, guint status, GVariant *body)
{
  GString *text = g_string_new (NULL);

  mr_json_append_variant (text, body);
  reply_text (self, message, status, "application/json",
              g_string_free (g_string_append_c (text, '\n'), FALSE));
}

static void
refuse (MrApi *self, SoupServerMessage *message, guint status, const char *why)
{
  reply (self, message, status, mr_body_new ("s", "error", why));
}

static gboolean
is_authorized (MrApi *self, SoupServerMessage *message)
{
  const char *header = soup_message_headers_get_one (
      soup_server_message_get_request_headers (message), "Authorization");
  MrTokenDigest digest;

  if (header == NULL || g_ascii_strncasecmp (header, "Bearer ", strlen ("Bearer ")) != 0)
    return FALSE;
  digest = mr_token_digest (header + strlen ("Bearer "));
  return mr_token_digest_equal (&digest, &self->token);
}

static const char *
get_argument (GHashTable *query, const char *name)
{
  const char *value = query != NULL ? g_hash_table_lookup (query, name) : NULL;

  return value != NULL && *value != '\0' ? value : NULL;
}

static void
serve_jobs (MrApi *self, SoupServerMessage *message, gboolean as_metrics, GError **error)
{
  g_autoptr (GPtrArray) jobs = mr_operator_list_jobs (self->local, NULL);

  if (jobs == NULL)
    mr_fail (error, MR_ERROR_TRANSIENT, _ ("The agent does not answer. Try again."));
  else if (as_metrics)
    reply_text (self, message, SOUP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                mr_api_format_metrics (jobs));
  else
    reply_text (self, message, SOUP_STATUS_OK, "application/json", mr_api_format_status (jobs));
}

static void
serve_runs (MrApi *self, SoupServerMessage *message, GHashTable *query, GError **error)
{
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("av"));
  const char *text = get_argument (query, "limit");
  g_autoptr (GPtrArray) runs = NULL;
  guint64 limit = DEFAULT_RUNS;

  if (text != NULL && !g_ascii_string_to_unsigned (text, 10, 1, MR_API_MAX_RUNS, &limit, NULL))
    mr_fail (error, MR_ERROR_USAGE, _ ("The limit must be from 1 to %d."), MR_API_MAX_RUNS);
  else
    runs =
        mr_operator_list_runs (self->local, get_argument (query, "mapping"), (guint) limit, error);
  if (runs == NULL)
    return;
  for (guint i = 0; i < runs->len; i++)
    g_variant_builder_add (&all, "v", mr_report_to_variant (runs->pdata[i]));
  reply (self, message, SOUP_STATUS_OK, mr_body_new ("v", "runs", g_variant_builder_end (&all)));
}

static void
serve_run (MrApi *self, SoupServerMessage *message, const char *number, GError **error)
{
  g_autoptr (MrReport) run = NULL;
  gint64 id;

  if (!g_ascii_string_to_signed (number, 10, 1, G_MAXINT64, &id, NULL))
    mr_fail (error, MR_ERROR_USAGE, _ ("A run is named by its number."));
  else if ((run = mr_operator_get_run (self->local, id, error)) != NULL)
    reply (self, message, SOUP_STATUS_OK, mr_report_to_variant (run));
}

static void
serve_control (MrApi *self, SoupServerMessage *message, MrControl control, const char *job,
               GError **error)
{
  if (job == NULL || !g_utf8_validate (job, -1, NULL))
    mr_fail (error, MR_ERROR_USAGE, _ ("Name the job, as ?job=NAME."));
  else if (mr_operator_control (self->local, job, control, error))
    reply (self, message, SOUP_STATUS_ACCEPTED, mr_body_new ("s", "job", job));
}

/* Whether the request is for @method. If not, it is refused. */
static gboolean
expect (MrApi *self, SoupServerMessage *message, const char *method)
{
  const char *used = soup_server_message_get_method (message);

  if (g_str_equal (g_str_equal (used, "HEAD") ? "GET" : used, method))
    return TRUE;
  set_header (self, message, "Allow", method);
  refuse (self, message, SOUP_STATUS_METHOD_NOT_ALLOWED, _ ("This path takes another method."));
  return FALSE;
}

static void
route (MrApi *self, SoupServerMessage *message, const char *path, GHashTable *query, GError **error)
{
  gboolean is_run = g_str_has_prefix (path, "/v1/runs/");

  for (MrControl control = 0; control <= MR_CONTROL_RESTART; control++)
    if (g_str_has_prefix (path, "/v1/")
        && g_str_equal (path + strlen ("/v1/"), mr_api_get_verb (control)))
      {
        if (expect (self, message, "POST"))
          serve_control (self, message, control, get_argument (query, "job"), error);
        return;
      }
  if (!is_run
      && !g_strv_contains ((const char *const[]){ "/v1/status", "/v1/runs", "/metrics", NULL },
                           path))
    mr_fail (error, MR_ERROR_NOT_FOUND, _ ("The agent’s API has no such path."));
  else if (!expect (self, message, "GET"))
    return;
  else if (is_run)
    serve_run (self, message, path + strlen ("/v1/runs/"), error);
  else if (g_str_equal (path, "/v1/runs"))
    serve_runs (self, message, query, error);
  else
    serve_jobs (self, message, g_str_equal (path, "/metrics"), error);
}

static void
serve (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
       gpointer data)
{
  MrApi *self = data;
  g_autoptr (GError) failure = NULL;

  if (g_str_equal (path, "/healthz"))
    {
      gboolean well = get_seconds () - g_atomic_int_get (&self->beat) < STALL_SECONDS;

      if (expect (self, message, "GET"))
        reply_text (self, message, well ? SOUP_STATUS_OK : SOUP_STATUS_SERVICE_UNAVAILABLE,
                    "text/plain", g_strdup (well ? "ok\n" : "stalled\n"));
    }
  else if (!is_authorized (self, message))
    {
      set_header (self, message, "WWW-Authenticate", "Bearer");
      refuse (self, message, SOUP_STATUS_UNAUTHORIZED,
              _ ("The agent’s token is missing or wrong. Send it as a bearer token."));
    }
  else
    route (self, message, path, query, &failure);

  if (failure != NULL)
    refuse (self, message,
            failure->code == MR_ERROR_USAGE       ? SOUP_STATUS_BAD_REQUEST
            : failure->code == MR_ERROR_NOT_FOUND ? SOUP_STATUS_NOT_FOUND
            : failure->code == MR_ERROR_REFUSED   ? SOUP_STATUS_CONFLICT
                                                  : SOUP_STATUS_SERVICE_UNAVAILABLE,
            failure->message);
}

/* No call on the agent needs a body, so none is kept. */
static void
screen_headers (SoupServerMessage *message, gpointer data)
{
  MrApi *self = data;
  SoupMessageHeaders *headers = soup_server_message_get_request_headers (message);

  if (!mr_data_api_screen (self->services, message) && soup_server_message_get_status (message) == 0
      && (soup_message_headers_get_one (headers, "Transfer-Encoding") != NULL
          || (guint64) soup_message_headers_get_content_length (headers) > MAX_BODY))
    refuse (self, message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
            _ ("The request is too large. Send it without a body."));
}

static void
on_request (SoupServer *server, SoupServerMessage *message, gpointer data)
{
  MrApi *self = data;

  soup_message_body_set_accumulate (soup_server_message_get_request_body (message), FALSE);
  g_signal_connect (message, "got-headers", G_CALLBACK (screen_headers), self);
}

static void
set_up (SoupServer *server, gpointer data)
{
  MrApi *self = data;

  soup_server_add_handler (server, NULL, serve, self, NULL);
  g_signal_connect (server, "request-started", G_CALLBACK (on_request), self);
  mr_data_api_set_up (self->services, server);
}

static void
wind_up (gpointer data)
{
  mr_data_api_drain (((MrApi *) data)->services);
}

MrApi *
mr_api_start (MrAgent *agent, const MrApiOptions *options, GError **error)
{
  const char *token = g_getenv (MR_API_TOKEN_VARIABLE);
  g_autoptr (MrApi) self = g_new0 (MrApi, 1);

  if (token == NULL || strlen (token) < MR_TOKEN_MIN_LENGTH
      || !g_regex_match_simple ("^[!-~]+\\z", token, G_REGEX_RAW, 0))
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("The API needs a token. Set the environment variable %s to at least %d "
                            "random ASCII characters, without spaces."),
                         MR_API_TOKEN_VARIABLE, MR_TOKEN_MIN_LENGTH);
  if (!mr_library_require (MR_LIBSOUP, "HTTP", error))
    return NULL;
  self->token = mr_token_digest (token);
  self->services = mr_data_api_new (agent);
  self->local =
      mr_operator_new_local (mr_agent_get_state_folder (agent), mr_agent_get_history_path (agent));
  beat (self);
  self->timer = g_timeout_add_seconds (STALL_SECONDS / 6, beat, self);
  self->gate = mr_gate_open (options, set_up, wind_up, self, error);
  if (self->gate == NULL)
    return NULL;
  mr_agent_emit (agent, MR_EVENT_AGENT, MR_LEVEL_INFO, NULL, _ ("The API is at %s"),
                 mr_gate_get_url (self->gate));
  mr_data_api_follow (self->services);
  return g_steal_pointer (&self);
}

void
mr_api_free (MrApi *self)
{
  g_clear_pointer (&self->gate, mr_gate_free);
  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_pointer (&self->local, mr_operator_free);
  g_clear_pointer (&self->services, mr_data_api_free);
  g_free (self);
}
