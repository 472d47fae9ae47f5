#include "run/alerts/mr-action.h"

#include "base/mr-duration.h"
#include "base/mr-secret.h"
#include "drivers/mr-location.h"
#include "run/alerts/mr-attempt.h"
#include "run/http/mr-deadline.h"
#include "run/http/mr-http.h"
#include "run/http/mr-json.h"

#define DEFAULT_TIMEOUT (30 * G_TIME_SPAN_SECOND)

static char *
fill_body (MrAttempt *self, GError **error)
{
  const char *template = mr_object_get (self->action, "body");
  g_autofree char *body = NULL;
  g_autoptr (GVariant) parsed = NULL;

  if (template == NULL)
    return mr_attempt_to_json (self);
  if ((body = mr_attempt_fill (self, template, MR_FILL_JSON, error)) == NULL)
    return NULL;
  if ((parsed = mr_json_parse (body, NULL)) == NULL)
    return mr_fail_null (error, MR_ERROR_SYNTAX, _ ("Its body is not JSON. Correct it."));
  return g_steal_pointer (&body);
}

static gboolean
attempt_webhook (MrAttempt *self, GError **error)
{
  g_autofree char *url =
      mr_attempt_fill (self, mr_object_get (self->action, "url"), MR_FILL_URL, error);
  g_autofree char *body = url != NULL ? fill_body (self, error) : NULL;
  g_autofree char *token = NULL;
  g_autofree char *certificate = NULL;
  guint status;

  if (body == NULL || !mr_attempt_read (self, "token", &token, error)
      || !mr_attempt_read_certificate (self, &certificate, error))
    return FALSE;
  status = mr_http_send (&(MrRequest){ "POST", url, token, certificate, body, self->call.id }, NULL,
                         self->cancellable, error);
  if (status == 0 || status / 100 == 2)
    return status != 0;
  if (status / 100 == 3)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The webhook redirects, with status %u. Set the URL that it leads to."),
                    status);
  return mr_fail (error, status == 429 || status > 501 ? MR_ERROR_TRANSIENT : MR_ERROR_FAILED,
                  _ ("The webhook answered with status %u. See its server’s log."), status);
}

static gboolean
attempt_workflow (MrAttempt *self, GError **error)
{
  g_autoptr (GHashTable) variables = g_hash_table_new (g_str_hash, g_str_equal);
  MrRunOptions options = { .context = self->options->context,
                           .variables = variables,
                           .history = self->options->history };
  const char *names[] = { mr_object_get (self->action, "workflow"), NULL };
  MrRowCell cell;

  for (gsize i = 0; mr_row_get (self->call.row, i, &cell); i++)
    {
      const MrObject *variable =
          mr_project_find (self->project, MR_OBJECT_VARIABLE, cell.name, NULL);

      if (variable != NULL && cell.text != NULL)
        g_hash_table_insert (variables, variable->name, (gpointer) cell.text);
    }
  if (mr_project_get (self->project, MR_OBJECT_VARIABLE, "idempotency_key") != NULL)
    g_hash_table_insert (variables, "idempotency_key", (gpointer) self->call.id);
  return mr_run (self->project, names, &options, self->cancellable, error);
}

static gboolean
check_template (const char *template, GVariant *parameters, GError **error)
{
  while (template != NULL)
    {
      g_autofree char *name = NULL;
      const char *start = mr_placeholder_find (template, &name, &template);

      if (start == NULL)
        break;
      if (*start == '{' && !mr_row_find (parameters, name, &(MrRowCell){ 0 }, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
check_bound (const char *name, GString *out, gpointer parameters, GError **error)
{
  return g_str_equal (name, "idempotency_key")
         || mr_row_find (parameters, name, &(MrRowCell){ 0 }, error);
}

static gboolean
check_sql (const MrProject *project, const MrObject *action, GVariant *parameters, GError **error)
{
  const char *connection = mr_object_get (action, "connection");
  const MrDriver *driver;
  g_autofree char *sql = NULL;

  if (mr_project_find (project, MR_OBJECT_CONNECTION, connection, error) == NULL)
    return FALSE;
  driver = mr_connection_get_driver (project, connection, NULL, NULL);
  if (parameters == NULL || driver == NULL || driver->syntax == NULL)
    return TRUE;
  sql = mr_sql_replace_parameters (mr_object_get (action, "sql"), driver->syntax->script_rules,
                                   check_bound, parameters, error);
  return sql != NULL;
}

static gboolean
check_uses (const MrProject *project, const MrObject *action, GVariant *row, GError **error)
{
  static const char *const templates[] = { "url", "to", "subject", "body", "command" };
  g_autoptr (GVariant) parameters = NULL;

  if (row != NULL
      && (parameters = mr_row_pick (row, mr_object_get (action, "parameters"), error)) == NULL)
    return FALSE;
  for (gsize i = 0; row != NULL && i < G_N_ELEMENTS (templates); i++)
    if (mr_action_uses (action, templates[i])
        && !check_template (mr_object_get (action, templates[i]), parameters, error))
      return FALSE;
  if (mr_action_get_type (action) == MR_ACTION_SQL)
    return check_sql (project, action, parameters, error);
  return mr_action_get_type (action) != MR_ACTION_WORKFLOW
         || mr_project_find (project, MR_OBJECT_WORKFLOW, mr_object_get (action, "workflow"), error)
                != NULL;
}

gboolean
mr_action_check (const MrProject *project, const MrObject *action, GVariant *row, GError **error)
{
  if (!mr_action_check_complete (action, error))
    return FALSE;
  if (check_uses (project, action, row, error))
    return TRUE;
  g_prefix_error (error, _ ("Action “%s”: "), action->name);
  return FALSE;
}

gboolean
mr_action_perform (const MrProject *project, const MrObject *action, const MrCall *call,
                   const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  static gboolean (*const attempts[]) (MrAttempt *, GError **) = {
    [MR_ACTION_WEBHOOK] = attempt_webhook,   [MR_ACTION_COMMAND] = mr_attempt_command,
    [MR_ACTION_EMAIL] = mr_attempt_email,    [MR_ACTION_SQL] = mr_attempt_sql,
    [MR_ACTION_WORKFLOW] = attempt_workflow,
  };
  MrActionType type = mr_action_get_type (action);
  gint64 limit = type == MR_ACTION_WORKFLOW ? 0 : DEFAULT_TIMEOUT;
  g_autoptr (GPtrArray) secrets = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GVariant) parameters = NULL;
  g_autoptr (GError) cause = NULL;
  MrAttempt self = { project, action, *call, options, .secrets = secrets };
  MrDeadline *deadline;

  if (!mr_action_check (project, action, call->row, error))
    return FALSE;
  if (mr_object_get (action, "timeout") != NULL)
    mr_duration_parse (mr_object_get (action, "timeout"), &limit, NULL);
  parameters = mr_row_pick (call->row, mr_object_get (action, "parameters"), NULL);
  self.call.row = parameters;
  self.call.event = call->event != NULL ? call->event : "invoked";
  self.call.time = call->time != 0 ? call->time : g_get_real_time ();

  deadline = mr_deadline_new (limit, cancellable);
  self.cancellable = mr_deadline_get_cancellable (deadline);
  if (mr_deadline_finish (deadline, attempts[type](&self, &cause), &cause))
    return TRUE;
  if (!mr_check_cancelled (cancellable, error))
    return FALSE;

  g_ptr_array_add (secrets, NULL);
  for (guint i = 0; i < secrets->len; i++)
    {
      g_autofree char *told = cause->message;

      cause->message = mr_secret_scrub (told, secrets->pdata[i]);
    }
  return mr_fail (error, cause->domain == MR_ERROR ? (MrError) cause->code : MR_ERROR_TRANSIENT,
                  _ ("Action “%s” failed. %s"), action->name, cause->message);
}
