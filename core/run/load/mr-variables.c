#include "run/load/mr-variables.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "run/query/mr-query.h"

/* How many queries may each need the variable of the next. */
#define MAX_NESTING 8

static gboolean
mentions (const char *sql, const char *parameter)
{
  gsize length = strlen (parameter);

  for (const char *at = sql; at != NULL && (at = strstr (at, parameter)) != NULL; at++)
    if (!g_ascii_isalnum (at[length]) && at[length] != '_')
      return TRUE;
  return FALSE;
}

static gboolean
flow_mentions (const MrFlow *flow, const char *parameter)
{
  return flow != NULL && mentions (flow->sql, parameter);
}

static gboolean
is_used (const MrPlan *plan, const MrVariable *variable)
{
  g_autofree char *parameter = g_strconcat (":" MR_PARAMETER_VARIABLE, variable->object.name, NULL);
  gboolean used = flow_mentions (plan->rows, parameter);

  for (guint i = 0; !used && i < plan->targets->len; i++)
    used = flow_mentions (((MrTarget *) plan->targets->pdata[i])->result, parameter)
           || flow_mentions (((MrTarget *) plan->targets->pdata[i])->rows, parameter);
  for (guint i = 0; !used && i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];

      used = mentions (step->sql, parameter) || flow_mentions (step->read, parameter)
             || flow_mentions (step->except, parameter);
    }
  return used;
}

static gboolean
is_named (gpointer key, gpointer value, gpointer name)
{
  return mr_name_equal (key, name);
}

GPtrArray *
mr_variables_list_queried (const MrProject *project, const MrPlan *plan,
                           const MrRunOptions *options)
{
  const GPtrArray *variables = mr_project_list (project, MR_OBJECT_VARIABLE);
  GPtrArray *queried = g_ptr_array_new ();

  for (guint i = 0; i < variables->len; i++)
    {
      MrVariable *variable = variables->pdata[i];

      if (mr_object_get (variable, "query") != NULL && is_used (plan, variable)
          && (options->variables == NULL
              || g_hash_table_find (options->variables, is_named, variable->object.name) == NULL))
        g_ptr_array_add (queried, variable);
    }
  return queried;
}

/* A table that no load has made yet gives NULL, so that a first load can start from nothing. */
static gboolean
ask (const MrProject *project, const MrVariable *variable, MrSessions *sessions, MrRows **out_rows,
     GError **error)
{
  MrRunOptions options = *mr_sessions_get_options (sessions);
  g_autoptr (GError) failure = NULL;

  if (++options.nesting > MAX_NESTING)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The queries of variables depend on each other in a circle, or over %d "
                       "deep. Give one of them a plain value."),
                    MAX_NESTING);
  *out_rows = mr_query (project, variable->object.name, mr_object_get (variable, "query"), 1,
                        &options, mr_sessions_get_cancellable (sessions), &failure);
  if (failure != NULL && failure->code != MR_ERROR_UNLOADED)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return *out_rows == NULL || ((*out_rows)->fields->len == 1 && !(*out_rows)->more)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("Its query gives more than one value. Select one column of one row, as "
                        "with max() or LIMIT 1."));
}

static gboolean
convert (const MrProject *project, const MrVariable *variable, MrSessions *sessions,
         const MrRows *rows, const char *parameter, GError **error)
{
  const char *context = mr_sessions_get_options (sessions)->context;
  const MrObject *known =
      context != NULL ? mr_project_find (project, MR_OBJECT_CONTEXT, context, NULL) : NULL;
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (project, context, NULL);
  g_autofree char *found =
      rows != NULL && rows->rows->n_rows > 0 ? mr_value_to_string (rows->rows->values) : NULL;
  const char *text =
      found != NULL
          ? found
          : mr_context_lookup (variable->values, known != NULL ? known->name : MR_DEFAULT_CONTEXT);
  MrValue value = { .kind = MR_KIND_NULL };
  MrScratch scratch;
  MrType type;

  if (!mr_type_parse (mr_object_get (variable, "type"), &type, error)
      || (text != NULL
          && !mr_value_parse (type, text, strlen (text), zone, &scratch, &value, error)))
    return FALSE;
  mr_sessions_bind_value (sessions, parameter, &value);
  return TRUE;
}

const MrValue *
mr_variable_fetch (const MrProject *project, const MrVariable *variable, MrSessions *sessions,
                   GError **error)
{
  g_autofree char *parameter = g_strconcat (MR_PARAMETER_VARIABLE, variable->object.name, NULL);
  g_autoptr (MrRows) rows = NULL;

  if (ask (project, variable, sessions, &rows, error)
      && convert (project, variable, sessions, rows, parameter, error))
    return mr_sessions_get_parameter (sessions, parameter);
  if (mr_sessions_get_options (sessions)->nesting == 0)
    g_prefix_error (error, _ ("Variable “%s”: "), variable->object.name);
  return NULL;
}

gboolean
mr_variables_fetch_all (const MrProject *project, const MrPlan *plan, MrSessions *sessions,
                        GError **error)
{
  const MrRunOptions *options = mr_sessions_get_options (sessions);
  g_autoptr (GPtrArray) variables = mr_variables_list_queried (project, plan, options);

  for (guint i = 0; i < variables->len; i++)
    if (mr_variable_fetch (project, variables->pdata[i], sessions, error) == NULL)
      return FALSE;
  return TRUE;
}

gboolean
mr_variable_check (const MrProject *project, const MrVariable *variable, GError **error)
{
  const char *query = mr_object_get (variable, "query");

  return query == NULL || mr_query_check (project, variable->object.name, query, error);
}
