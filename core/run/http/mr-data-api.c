#include "run/http/mr-data-api.h"

#include "run/http/mr-exchange.h"
#include "run/http/mr-operator.h"

#define MAX_BODY (1 << 20)
#define USAGE_SECONDS 2

struct _MrDataApi
{
  MrAgent *agent;
  GHashTable *said; /* the messages about the last design, which are not logged again */
  MrNavigator *navigator;
  guint usage_timer;
  GMutex mutex;
  MrServiceSet *set; /* under the lock */
  GThreadPool *threads;
  MrMishaps *mishaps;
  GHashTable *lines; /* the name of a service -> MrExchangeLine */
  gboolean draining;
};

/* Takes @message. */
static void
say_once (MrDataApi *self, GHashTable *before, MrLevel level, char *message)
{
  if (!g_hash_table_contains (before, message))
    mr_agent_emit (self->agent, MR_EVENT_AGENT, level, NULL, "%s", message);
  g_hash_table_add (self->said, message);
}

static void
announce (MrDataApi *self)
{
  g_autoptr (GHashTable) before = self->said;

  self->said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < self->set->open->len; i++)
    {
      const MrService *service = self->set->open->pdata[i];

      say_once (self, before, MR_LEVEL_INFO,
                g_strdup_printf (_ ("Mapping “%s” is served at %s%s"),
                                 service->mapping->object.name, MR_SERVICE_PATH, service->name));
    }
  for (guint i = 0; i < self->set->problems->len; i++)
    say_once (self, before, MR_LEVEL_ERROR, g_strdup (self->set->problems->pdata[i]));
}

static void
take_design (MrDataApi *self)
{
  g_autoptr (MrServiceSet) before = self->set;
  MrServiceSet *set =
      mr_service_set_new (mr_agent_get_project (self->agent), mr_agent_get_context (self->agent),
                          self->navigator, g_getenv (MR_API_TOKEN_VARIABLE), before);

  g_mutex_lock (&self->mutex);
  self->set = set;
  g_mutex_unlock (&self->mutex);
}

static void
on_event (const MrEvent *event, gpointer data)
{
  MrDataApi *self = data;

  if (event->kind != MR_EVENT_DESIGN || event->level != MR_LEVEL_INFO)
    return;
  take_design (self);
  announce (self);
}

static gboolean
write_usage (gpointer navigator)
{
  mr_navigator_flush (navigator);
  return G_SOURCE_CONTINUE;
}

MrDataApi *
mr_data_api_new (MrAgent *agent)
{
  MrDataApi *self = g_new0 (MrDataApi, 1);

  self->agent = agent;
  self->said = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->navigator = mr_navigator_new (mr_agent_get_history_path (agent), MR_NAVIGATE_ALL);
  self->usage_timer = g_timeout_add_seconds (USAGE_SECONDS, write_usage, self->navigator);
  g_mutex_init (&self->mutex);
  self->threads = g_thread_pool_new (mr_exchange_work, NULL, -1, FALSE, NULL);
  self->mishaps = mr_mishaps_new (agent);
  self->lines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  take_design (self);
  return self;
}

void
mr_data_api_follow (MrDataApi *self)
{
  announce (self);
  mr_agent_listen (self->agent, on_event, self);
}

void
mr_data_api_free (MrDataApi *self)
{
  mr_agent_unlisten (self->agent, self);
  g_thread_pool_free (self->threads, FALSE, TRUE);
  mr_mishaps_free (self->mishaps);
  g_hash_table_unref (self->lines);
  g_hash_table_unref (self->said);
  mr_service_set_unref (self->set);
  g_source_remove (self->usage_timer);
  mr_navigator_free (self->navigator);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

static const char *
get_header (MrDataApi *self, SoupServerMessage *message, const char *name)
{
  return soup_message_headers_get_one (soup_server_message_get_request_headers (message), name);
}

/* Returns: (nullable): the path after that of all services. */
static const char *
get_subpath (MrDataApi *self, SoupServerMessage *message)
{
  GUri *uri = soup_server_message_get_uri (message);

  return uri != NULL && g_str_has_prefix (g_uri_get_path (uri), MR_SERVICE_PATH)
             ? g_uri_get_path (uri) + strlen (MR_SERVICE_PATH)
             : NULL;
}

/* A service that does not exist looks like one whose token is wrong. Returns: (nullable): the
 * service, which lasts as long as @out_set. */
static const MrService *
authorize (MrDataApi *self, SoupServerMessage *message, MrServiceSet **out_set)
{
  const char *subpath = get_subpath (self, message);
  const char *header = get_header (self, message, "Authorization");
  g_autofree char *name = subpath != NULL ? g_strndup (subpath, strcspn (subpath, "./")) : NULL;
  const MrService *service = NULL;

  g_mutex_lock (&self->mutex);
  *out_set = mr_service_set_ref (self->set);
  g_mutex_unlock (&self->mutex);
  if (name != NULL && header != NULL
      && g_ascii_strncasecmp (header, "Bearer ", strlen ("Bearer ")) == 0)
    service = mr_service_set_unlock (*out_set, name, header + strlen ("Bearer "));
  if (service != NULL)
    return service;
  mr_message_set_header (message, "WWW-Authenticate", "Bearer");
  mr_message_set_header (message, "Connection", "close");
  mr_message_refuse (message, SOUP_STATUS_UNAUTHORIZED,
                     _ ("No open service has this name and token. Send its token as a bearer "
                        "token."));
  return NULL;
}

gboolean
mr_data_api_screen (MrDataApi *self, SoupServerMessage *message)
{
  g_autoptr (MrServiceSet) set = NULL;
  gboolean chunked = get_header (self, message, "Transfer-Encoding") != NULL;
  guint64 length = (guint64) soup_message_headers_get_content_length (
      soup_server_message_get_request_headers (message));

  if (get_subpath (self, message) == NULL)
    return FALSE;
  /* A body is kept only for one who has the token. */
  if (soup_server_message_get_status (message) != 0
      || ((chunked || length > 0) && authorize (self, message, &set) == NULL))
    return TRUE;
  if (chunked || length > MAX_BODY)
    {
      mr_message_set_header (message, "Connection", "close");
      mr_message_refuse (message, SOUP_STATUS_REQUEST_ENTITY_TOO_LARGE,
                         _ ("A body needs a Content-Length, of 1 MB at most."));
    }
  else
    soup_message_body_set_accumulate (soup_server_message_get_request_body (message), TRUE);
  return TRUE;
}

static MrReplyFormat
negotiate (MrDataApi *self, const char *accept)
{
  GSList *types = accept != NULL ? soup_header_parse_quality_list (accept, NULL) : NULL;
  MrReplyFormat chosen = MR_N_REPLY_FORMATS;

  for (const GSList *type = types; type != NULL && chosen == MR_N_REPLY_FORMATS; type = type->next)
    for (MrReplyFormat format = 0; format < MR_N_REPLY_FORMATS; format++)
      if (g_str_has_prefix (type->data, mr_reply_format_get_type (format)))
        chosen = format;
  g_slist_free_full (types, g_free);
  return chosen < MR_N_REPLY_FORMATS ? chosen : MR_REPLY_JSON;
}

/* Returns: the format of the rows at @rest of a path, or MR_N_REPLY_FORMATS if it has none. */
static MrReplyFormat
choose_format (MrDataApi *self, SoupServerMessage *message, const char *rest)
{
  MrReplyFormat format = 0;

  if (*rest == '\0')
    return negotiate (self, get_header (self, message, "Accept"));
  while (format < MR_N_REPLY_FORMATS
         && (*rest != '.' || !g_str_equal (rest + 1, mr_reply_format_get_name (format))))
    format++;
  return format;
}

static MrExchangeLine *
get_line (MrDataApi *self, const MrService *service)
{
  MrExchangeLine *line = g_hash_table_lookup (self->lines, service->name);

  if (line == NULL)
    {
      line = g_new0 (MrExchangeLine, 1);
      line->threads = self->threads;
      line->mishaps = self->mishaps;
      g_hash_table_insert (self->lines, g_strdup (service->name), line);
    }
  return line;
}

static void
describe (SoupServerMessage *message, const MrService *service,
          void (*append) (const MrService *, GString *))
{
  GString *text = g_string_new (NULL);

  append (service, text);
  mr_message_reply (message, SOUP_STATUS_OK, MR_REPLY_JSON, text);
}

static void
serve (SoupServer *server, SoupServerMessage *message, const char *path, GHashTable *query,
       gpointer data)
{
  static const char *const changes[] = { "POST", "PATCH", "DELETE", NULL };
  MrDataApi *self = data;
  g_autoptr (MrServiceSet) set = NULL;
  const MrService *service = authorize (self, message, &set);
  const char *method = soup_server_message_get_method (message);
  const char *rest;
  MrReplyFormat format;
  gboolean writes;

  if (service == NULL)
    return;
  rest = get_subpath (self, message) + strlen (service->name);
  format = choose_format (self, message, rest);
  writes = service->writes && format < MR_N_REPLY_FORMATS;
  if (!g_str_equal (method, "GET") && !(writes && g_strv_contains (changes, method)))
    {
      mr_message_set_header (message, "Allow", writes ? "GET, POST, PATCH, DELETE" : "GET");
      mr_message_refuse (message, SOUP_STATUS_METHOD_NOT_ALLOWED,
                         service->writes
                             ? _ ("This path takes another method.")
                             : _ ("The service is read-only. To take changes, its mapping must be "
                                  "virtual, and have “write-through” and “service-writes” set."));
    }
  else if (g_str_equal (rest, "/openapi.json"))
    describe (message, service, mr_service_append_openapi);
  else if (g_str_equal (rest, "/columns"))
    describe (message, service, mr_service_append_columns);
  else if (format == MR_N_REPLY_FORMATS)
    mr_message_refuse (message, SOUP_STATUS_NOT_FOUND, _ ("The service has no such path."));
  else if (self->draining)
    mr_message_refuse (message, SOUP_STATUS_SERVICE_UNAVAILABLE, _ ("The agent is stopping."));
  else
    mr_exchange_begin (get_line (self, service), set, service, message, format);
}

void
mr_data_api_set_up (MrDataApi *self, SoupServer *server)
{
  soup_server_add_handler (server, MR_SERVICE_PATH, serve, self, NULL);
}

void
mr_data_api_drain (MrDataApi *self)
{
  g_autoptr (GList) lines = g_hash_table_get_values (self->lines);

  self->draining = TRUE;
  for (const GList *link = lines; link != NULL; link = link->next)
    mr_exchange_line_cancel (link->data);
  for (const GList *link = lines; link != NULL; link = link->next)
    while (((MrExchangeLine *) link->data)->running.length > 0)
      g_main_context_iteration (g_main_context_get_thread_default (), TRUE);
}
