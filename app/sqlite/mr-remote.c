/* Reaching a service: its address and token, its columns, and single requests. */
#include "mr-remote.h"

#include "base/mr-names.h"
#include "run/http/mr-deadline.h"
#include "run/http/mr-http.h"
#include "run/http/mr-json-scan.h"
#include "run/service/mr-service-token.h"
#include "run/service/mr-service.h"

#define AGENTS_VARIABLE "MILLRACE_SERVICE_AGENTS"
/* Beyond the service's own limit, whose error is the better one. */
#define GRACE_SECONDS 15

/* The agents that statements of this process have named. */
static GHashTable *typed_agents;
G_LOCK_DEFINE_STATIC (typed_agents);

static gboolean
keep_message (guint depth, const char *key, const MrValue *value, gpointer message, GError **error)
{
  if (value != NULL && g_strcmp0 (key, "error") == 0)
    mr_value_append (value, g_string_truncate (message, 0));
  return TRUE;
}

gboolean
mr_remote_send (const MrRemote *self, const char *method, const char *rest, const char *json,
                GString *answer, GError **error)
{
  g_autofree char *url = g_strconcat (self->url, rest, NULL);
  g_autoptr (GString) message = g_string_new (NULL);
  MrDeadline *deadline =
      mr_deadline_new (((gint64) self->timeout + GRACE_SECONDS) * G_TIME_SPAN_SECOND, NULL);
  guint status = mr_http_send (&(MrRequest){ method, url, self->token, self->certificate, json },
                               answer, mr_deadline_get_cancellable (deadline), error);

  if (!mr_deadline_finish (deadline, status != 0, error))
    return FALSE;
  if (status / 100 == 2)
    return TRUE;
  g_string_printf (message, _ ("It answered with status %u."), status);
  mr_json_scan (answer->str, answer->len, 1, keep_message, message, NULL);
  return mr_fail (error, status == 409 ? MR_ERROR_CONSTRAINT : MR_ERROR_FAILED, "%s", message->str);
}

int
mr_remote_report (MrRemote *self, const GError *error)
{
  g_autofree char *message = g_strdup_printf (_ ("Service “%s”: %s"), self->name, error->message);

  sqlite3_free (self->base.zErrMsg);
  self->base.zErrMsg = sqlite3_mprintf ("%s", message);
  return error->code == MR_ERROR_CONSTRAINT ? SQLITE_CONSTRAINT : SQLITE_ERROR;
}

static char *
unquote (const char *text)
{
  g_autofree char *bare = g_strstrip (g_strdup (text));
  gsize length = strlen (bare);
  GString *inner;

  if (length < 2 || *bare != '\'' || bare[length - 1] != '\'')
    return g_steal_pointer (&bare);
  inner = g_string_new_len (bare + 1, (gssize) length - 2);
  g_string_replace (inner, "''", "'", 0);
  return g_string_free (inner, FALSE);
}

static gboolean
read_option (MrRemote *self, const char *option, GError **error)
{
  const char *equals = strchr (option, '=');
  g_autofree char *name = g_strstrip (g_strndup (option, strcspn (option, "=")));
  g_autofree char *value = unquote (equals != NULL ? equals + 1 : "");

  if (g_str_equal (name, "certificate") && *value != '\0')
    mr_set_string (&self->certificate, value);
  else if (g_str_equal (name, "writes") && g_str_equal (value, "immediate"))
    self->immediate = TRUE;
  else
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("The options are certificate='FILE' and writes=immediate. The token comes "
                       "from the environment."));
  return TRUE;
}

/* Otherwise a database file from anywhere could have the token sent to a host of its choice. */
static gboolean
check_agent (const char *agent, gboolean typed, GError **error)
{
  const char *listed = g_getenv (AGENTS_VARIABLE);
  g_auto (GStrv) agents = g_strsplit (listed != NULL ? listed : "", " ", -1);
  gboolean known;

  G_LOCK (typed_agents);
  if (typed_agents == NULL)
    typed_agents = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (typed)
    g_hash_table_add (typed_agents, g_strdup (agent));
  known = g_hash_table_contains (typed_agents, agent);
  G_UNLOCK (typed_agents);
  return known || g_strv_contains ((const char *const *) agents, agent)
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("This database would send a token to %s. If that is your agent, put it in "
                        "the environment variable %s."),
                     agent, AGENTS_VARIABLE);
}

static gboolean
read_arguments (MrRemote *self, const char *const *arguments, gboolean typed, GError **error)
{
  g_autofree char *agent = NULL;
  g_auto (GStrv) tokens = NULL;
  const char *path;

  self->url = unquote (arguments[0] != NULL ? arguments[0] : "");
  path = g_strrstr (self->url, MR_SERVICE_PATH);
  if (path == NULL || strpbrk (self->url, "?#@") != NULL
      || !mr_service_name_is_valid (path + strlen (MR_SERVICE_PATH)))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Give the URL of a service, as in "
                       "millrace('https://HOST:PORT/v1/data/NAME')."));
  self->name = g_strdup (path + strlen (MR_SERVICE_PATH));
  agent = g_strndup (self->url, (gsize) (path - self->url));
  for (guint i = 1; arguments[i] != NULL; i++)
    if (!read_option (self, arguments[i], error))
      return FALSE;
  if (!check_agent (agent, typed, error)
      || (tokens = mr_service_dup_tokens (self->name, error)) == NULL)
    return FALSE;
  self->token = g_strdup (tokens[0]);
  return TRUE;
}

static void
column_clear (gpointer column)
{
  g_free (((MrRemoteColumn *) column)->name);
}

/* The last of the columns is the one that is being filled. */
static gboolean
note_fact (guint depth, const char *key, const MrValue *value, gpointer data, GError **error)
{
  MrRemote *self = data;
  MrRemoteColumn *column = &g_array_index (self->columns, MrRemoteColumn, self->columns->len - 1);
  g_autofree char *text = value != NULL ? mr_value_to_string (value) : NULL;
  gboolean flag = g_strcmp0 (text, "true") == 0;

  if (value == NULL && column->name != NULL)
    g_array_set_size (self->columns, self->columns->len + 1);
  if (key == NULL || text == NULL)
    return TRUE;
  if (g_str_equal (key, "max_rows"))
    self->max_rows = (guint) g_ascii_strtoull (text, NULL, 10);
  else if (g_str_equal (key, "timeout"))
    self->timeout = (guint) g_ascii_strtoull (text, NULL, 10);
  else if (g_str_equal (key, "writes"))
    self->writes = flag;
  else if (g_str_equal (key, "name"))
    mr_set_string (&column->name, text);
  else if (g_str_equal (key, "key"))
    self->has_key |= column->identifies = flag;
  else if (g_str_equal (key, "type") && !mr_type_parse (text, &column->type, NULL))
    column->type = mr_type_of (MR_KIND_JSON);
  return TRUE;
}

static gboolean
fetch_columns (MrRemote *self, GError **error)
{
  g_autoptr (GString) answer = g_string_new (NULL);

  g_array_set_size (self->columns, 1);
  if (!mr_remote_send (self, "GET", "/columns", NULL, answer, error))
    return FALSE;
  if (!mr_json_scan (answer->str, answer->len, 3, note_fact, self, NULL) || self->columns->len < 2
      || self->max_rows == 0)
    return mr_fail (error, MR_ERROR_SYNTAX, _ ("Its answer is not that of a data service."));
  g_array_set_size (self->columns, self->columns->len - 1);
  for (guint i = 0; !self->has_key && i < self->columns->len; i++)
    g_array_index (self->columns, MrRemoteColumn, i).identifies = TRUE;
  return TRUE;
}

MrRemote *
mr_remote_new (const char *const *arguments, gboolean typed, GError **error)
{
  g_autoptr (MrRemote) self = g_new0 (MrRemote, 1);

  self->columns = g_array_new (FALSE, TRUE, sizeof (MrRemoteColumn));
  g_array_set_clear_func (self->columns, column_clear);
  if (read_arguments (self, arguments, typed, error) && fetch_columns (self, error))
    return g_steal_pointer (&self);
  if (self->name != NULL)
    g_prefix_error (error, _ ("Service “%s”: "), self->name);
  return NULL;
}

void
mr_remote_free (MrRemote *self)
{
  sqlite3_free (self->base.zErrMsg);
  g_array_unref (self->columns);
  g_free (self->name);
  g_free (self->url);
  g_free (self->token);
  g_free (self->certificate);
  g_free (self);
}
