#include "run/http/mr-operator.h"

#include "run/agent/mr-agent-client.h"
#include "run/agent/mr-channel.h"
#include "run/http/mr-api-form.h"
#include "run/http/mr-deadline.h"
#include "run/http/mr-http.h"
#include "run/http/mr-json.h"
#include "run/mr-history.h"

#define PATIENCE (15 * G_TIME_SPAN_SECOND)

struct _MrOperator
{
  char *state, *history;
  char *url, *token, *certificate; /* for a remote one */
};

MrOperator *
mr_operator_new_local (const char *state, const char *history)
{
  MrOperator *self = g_new0 (MrOperator, 1);

  self->state = g_strdup (state);
  self->history = history != NULL ? g_strdup (history) : g_build_filename (state, "history", NULL);
  return self;
}

MrOperator *
mr_operator_new_remote (const char *url, const char *token, const char *certificate, GError **error)
{
  MrOperator *self;

  if (token == NULL && (token = g_getenv (MR_API_TOKEN_VARIABLE)) == NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("The agent’s API needs its token. Set the environment variable %s."),
                         MR_API_TOKEN_VARIABLE);
  self = g_new0 (MrOperator, 1);
  self->url = g_strndup (url, strlen (url) - (g_str_has_suffix (url, "/") ? 1 : 0));
  self->token = g_strdup (token);
  self->certificate = g_strdup (certificate);
  return self;
}

void
mr_operator_free (MrOperator *self)
{
  g_free (self->state);
  g_free (self->history);
  g_free (self->url);
  g_free (self->token);
  g_free (self->certificate);
  g_free (self);
}

/* Takes @path. Returns: (transfer full): the answer, an object that has the member @expected. */
static GVariant *
ask (const MrOperator *self, const char *method, char *path, const char *expected, GError **error)
{
  g_autofree char *url = g_strconcat (self->url, "/v1/", path, NULL);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (GVariant) answer = NULL;
  g_autoptr (GVariant) member = NULL;
  MrDeadline *deadline = mr_deadline_new (PATIENCE, NULL);
  guint status = mr_http_send (&(MrRequest){ method, url, self->token, self->certificate }, text,
                               mr_deadline_get_cancellable (deadline), error);

  g_free (path);
  if (!mr_deadline_finish (deadline, status != 0, error))
    {
      g_prefix_error_literal (error, _ ("The agent’s API: "));
      return NULL;
    }
  answer = mr_json_parse (text->str, NULL);
  if (answer != NULL && g_variant_is_of_type (answer, G_VARIANT_TYPE_VARDICT))
    member = g_variant_lookup_value (answer, status < 300 ? expected : "error", NULL);
  if (member == NULL)
    return mr_fail_null (error, MR_ERROR_FAILED,
                         _ ("The server gave status %u, and does not answer as a Millrace agent. "
                            "Check the URL."),
                         status);
  if (status >= 300)
    return mr_fail_null (error,
                         status == 404  ? MR_ERROR_NOT_FOUND
                         : status < 500 ? MR_ERROR_REFUSED
                                        : MR_ERROR_TRANSIENT,
                         "%s", mr_body_get_text (answer, "error"));
  return g_steal_pointer (&answer);
}

GPtrArray *
mr_operator_list_jobs (const MrOperator *self, GError **error)
{
  g_autoptr (GVariant) answer = NULL;
  g_autoptr (GPtrArray) objects = NULL;
  GPtrArray *jobs;

  if (self->url == NULL)
    return mr_agents_list_jobs (self->state, error);
  if ((answer = ask (self, "GET", g_strdup ("status"), "jobs", error)) == NULL)
    return NULL;
  objects = mr_api_list_objects (answer, "jobs");
  jobs = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_job_status_free);
  for (guint i = 0; i < objects->len; i++)
    g_ptr_array_add (jobs, mr_job_status_from_variant (objects->pdata[i]));
  return jobs;
}

gboolean
mr_operator_control (const MrOperator *self, const char *job, MrControl control, GError **error)
{
  g_autofree char *escaped = g_uri_escape_string (job, NULL, FALSE);
  g_autoptr (GVariant) answer = NULL;

  if (self->url == NULL)
    return mr_agents_control (self->state, job, control, error);
  answer = ask (self, "POST", g_strconcat (mr_api_get_verb (control), "?job=", escaped, NULL),
                "job", error);
  return answer != NULL;
}

GPtrArray *
mr_operator_list_runs (const MrOperator *self, const char *mapping, guint limit, GError **error)
{
  g_autofree char *escaped = g_uri_escape_string (mapping != NULL ? mapping : "", NULL, FALSE);
  g_autoptr (GVariant) answer = NULL;
  g_autoptr (GPtrArray) objects = NULL;
  GPtrArray *runs;

  if (self->url == NULL)
    {
      g_autoptr (MrHistory) history = mr_history_open (self->history, error);

      return history != NULL ? mr_history_list (history, mapping, limit, error) : NULL;
    }
  answer = ask (self, "GET", g_strdup_printf ("runs?limit=%u&mapping=%s", limit, escaped), "runs",
                error);
  if (answer == NULL)
    return NULL;
  objects = mr_api_list_objects (answer, "runs");
  runs = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_report_free);
  for (guint i = 0; i < objects->len; i++)
    g_ptr_array_add (runs, mr_report_from_variant (objects->pdata[i]));
  return runs;
}

MrReport *
mr_operator_get_run (const MrOperator *self, gint64 id, GError **error)
{
  g_autoptr (GVariant) answer = NULL;

  if (self->url == NULL)
    {
      g_autoptr (MrHistory) history = mr_history_open (self->history, error);

      return history != NULL ? mr_history_get (history, id, error) : NULL;
    }
  answer = ask (self, "GET", g_strdup_printf ("runs/%" G_GINT64_FORMAT, id), "steps", error);
  return answer != NULL ? mr_report_from_variant (answer) : NULL;
}
