/* Steps of SQL. Unlike a load, such a step is not harmless to repeat. So it commits with a receipt,
 * by which a retry or a resumed run knows of a commit that nobody lived to record. */
#include "run/workflow/mr-workflow-private.h"

#include "drivers/mr-location.h"
#include "model/mr-variable-calls.h"
#include "plan/target/mr-procedures.h"
#include "run/load/mr-variables.h"
#include "run/target/mr-own-table.h"

static const MrOwnTable receipts = { "mr_workflow_step",
                                     "id",
                                     { { "id", MR_KIND_TEXT }, { "run", MR_KIND_TEXT } } };

#define THIS_STEP "id = :mr_step"

char *
mr_workflow_step_compile (const MrWorkflowStep *step, const MrProject *project, const char *context,
                          GError **error)
{
  const MrDriver *driver =
      mr_connection_get_driver (project, mr_workflow_step_get_subject (step), context, error);
  const char *sql = mr_workflow_step_get (step, "sql");
  g_autoptr (MrPool) pool = mr_pool_new ();

  if (driver == NULL)
    return NULL;
  if (sql == NULL)
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("It has no “%s”. Set that."), "sql");
  return g_strdup (mr_procedure_compile (project, pool, driver->syntax, sql, error));
}

typedef struct
{
  MrStepTry *attempt;
  MrSessions *sessions;
  GError *failure;
} Fetch;

static char *
fetch_variable (const char *name, gpointer data)
{
  Fetch *self = data;
  const MrVariable *variable =
      mr_project_find (self->attempt->project, MR_OBJECT_VARIABLE, name, NULL);

  if (self->failure == NULL && variable != NULL && mr_object_get (variable, "query") != NULL
      && !g_hash_table_contains (self->attempt->options.variables, variable->object.name))
    mr_variable_fetch (self->attempt->project, variable, self->sessions, &self->failure);
  return NULL;
}

static gboolean
fetch_variables (MrStepTry *self, MrSessions *sessions, GError **error)
{
  Fetch fetch = { self, sessions };

  g_free (
      mr_variable_calls_replace (mr_workflow_step_get (self->step, "sql"), fetch_variable, &fetch));
  if (fetch.failure != NULL)
    g_propagate_error (error, fetch.failure);
  return fetch.failure == NULL;
}

/* In a transaction of its own, as DDL may commit; and in turn, as two at once may clash. */
static gboolean
make_receipts (MrSession *session, GError **error)
{
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  g_autoptr (MrBatch) rows = mr_own_table_select (&receipts, session, THIS_STEP, NULL);

  return rows != NULL
         || (session->driver->begin (session, error)
             && mr_own_table_create (&receipts, session, error)
             && session->driver->commit (session, error));
}

static gboolean
run_with_receipt (MrStepTry *self, MrSessions *sessions, MrSession *session, const char *sql,
                  GError **error)
{
  g_autofree char *whole =
      g_strjoin ("/", self->run->report->context, self->run->report->mapping, self->path, NULL);
  g_autofree char *id = g_compute_checksum_for_string (G_CHECKSUM_SHA256, whole, -1);
  g_autofree char *table = mr_own_table_dup_name (&receipts, session);
  g_autofree char *last = NULL, *write = NULL;
  g_autoptr (MrBatch) rows = NULL;

  mr_sessions_bind (sessions, "mr_step", id);
  mr_sessions_bind (sessions, "mr_token", self->run->token);
  if (!make_receipts (session, error) || !session->driver->begin (session, error)
      || (rows = mr_own_table_select (&receipts, session, THIS_STEP, error)) == NULL)
    return FALSE;
  last = rows->n_rows > 0 ? mr_value_to_string (&rows->values[1]) : NULL;
  if (g_strcmp0 (last, self->run->token) == 0)
    return TRUE;
  write = g_strdup_printf (last != NULL ? "UPDATE %s SET run = :mr_token WHERE " THIS_STEP
                                        : "INSERT INTO %s VALUES (:mr_step, :mr_token)",
                           table);
  return session->driver->execute (session, sql, &self->rows, error)
         && session->driver->execute (session, write, NULL, error)
         && session->driver->commit (session, error);
}

gboolean
mr_step_try_run_sql (MrStepTry *self, GError **error)
{
  const char *context = self->options.context;
  g_autofree char *sql = mr_workflow_step_compile (self->step, self->project, context, error);
  g_autoptr (MrSessions) sessions =
      sql != NULL ? mr_sessions_new (self->project, &self->options, self->cancellable, error)
                  : NULL;
  g_autoptr (MrLocation) location =
      sessions != NULL ? mr_location_new (self->project, mr_workflow_step_get_subject (self->step),
                                          context, error)
                       : NULL;
  MrSession *session;

  if (location == NULL || !fetch_variables (self, sessions, error))
    return FALSE;
  session = mr_sessions_get (sessions,
                             &(MrPlace){ .connection = location->connection,
                                         .identity = location->connection,
                                         .driver = location->driver,
                                         .written = TRUE },
                             error);
  if (session == NULL)
    return FALSE;
  if (!mr_properties_get_boolean (self->step->properties, "transaction"))
    return session->driver->execute (session, sql, &self->rows, error);
  if (!self->exceptional && mr_driver_is_engine (session->driver))
    return run_with_receipt (self, sessions, session, sql, error);
  return session->driver->begin (session, error)
         && session->driver->execute (session, sql, &self->rows, error)
         && session->driver->commit (session, error);
}
