/* Trino's failures, as errors that name a remedy. */
#include "base/mr-secret.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "drivers/trino/mr-trino-protocol.h"

#define SHOWN_BYTES 200

#define NODE_LOST                                                                                  \
  N_ ("A node of the cluster was lost or is not ready, and the statement changed nothing. Run it " \
      "again.")

/* The first row with a part of the error's name, or with its type, applies. */
static const struct
{
  const char *part;
  MrError code;
  const char *remedy; /* (nullable) */
} kinds[] = {
  { "CATALOG_NOT_FOUND", MR_ERROR_INVALID, N_ ("Name one of its catalogs in the URL.") },
  { "TABLE_NOT_FOUND", MR_ERROR_NOT_FOUND },
  { "SCHEMA_NOT_FOUND", MR_ERROR_NOT_FOUND },
  { "COLUMN_NOT_FOUND", MR_ERROR_DRIFT },
  { "ALREADY_EXISTS", MR_ERROR_EXISTS },
  { "PERMISSION_DENIED", MR_ERROR_REFUSED, N_ ("Have the right granted, or name another user.") },
  { "SYNTAX_ERROR", MR_ERROR_SYNTAX },
  { "DIVISION_BY_ZERO", MR_ERROR_MISFIT },
  { "NUMERIC_VALUE_OUT_OF_RANGE", MR_ERROR_MISFIT },
  { "INVALID_CAST_ARGUMENT", MR_ERROR_MISFIT },
  { "INVALID_FUNCTION_ARGUMENT", MR_ERROR_MISFIT },
  { "CONSTRAINT_VIOLATION", MR_ERROR_CONSTRAINT },
  { "COMMIT_ERROR", MR_ERROR_DEADLOCK, N_ ("Another writer may have come first. Run it again.") },
  { "TRANSACTION_CONFLICT", MR_ERROR_DEADLOCK, N_ ("Another writer came first. Run it again.") },
  { "MEMORY", MR_ERROR_LIMIT,
    N_ ("The statement changed nothing. Give the cluster more memory or nodes, let it spill to "
        "disk, or narrow the mapping.") },
  { "REMOTE_", MR_ERROR_TRANSIENT, NODE_LOST },
  { "PAGE_TRANSPORT", MR_ERROR_TRANSIENT, NODE_LOST },
  { "TOO_MANY_REQUESTS_FAILED", MR_ERROR_TRANSIENT, NODE_LOST },
  { "NO_NODES_AVAILABLE", MR_ERROR_TRANSIENT, NODE_LOST },
  { "SERVER_S", MR_ERROR_TRANSIENT, NODE_LOST },
  { "ABANDONED", MR_ERROR_TRANSIENT,
    N_ ("Its rows were not fetched for too long. Run it again, or raise query.client.timeout.") },
  { "QUEUE_FULL", MR_ERROR_TRANSIENT, N_ ("Run it again once the cluster is less busy.") },
  { "INSUFFICIENT_RESOURCES", MR_ERROR_LIMIT,
    N_ ("The statement changed nothing. Raise the cluster’s limit, or narrow the mapping.") },
};

gboolean
mr_trino_fail_query (const MrLocation *location, const MrTrinoPage *page, GError **error)
{
  const char *given = mr_trino_page_get (page, "error.message");
  const char *name = mr_trino_page_get (page, "error.errorName");
  g_autofree char *kind =
      g_strjoin (" ", name != NULL ? name : "", mr_trino_page_get (page, "error.errorType"), NULL);
  g_autofree char *message = mr_secret_scrub (given != NULL ? given : kind, location->password);
  g_autofree char *own = mr_dialect_find_failure (message);
  MrError code = g_strcmp0 (name, "NOT_FOUND") == 0 ? MR_ERROR_NOT_FOUND : MR_ERROR_FAILED;
  const char *remedy = NULL;

  if (own != NULL && g_strcmp0 (name, "GENERIC_USER_ERROR") == 0)
    return mr_fail (error, MR_ERROR_MISFIT, "%s", own);
  if (g_str_equal (message, MR_CLUSTER_CONFLICT))
    return mr_fail (error, MR_ERROR_DEADLOCK,
                    _ ("Another writer changed the target after it was compared, so the statement "
                       "changed nothing."));
  /* Trino takes the remainder of a division by zero for a fault of its own. */
  if (g_str_equal (message, "/ by zero"))
    return mr_fail (error, MR_ERROR_MISFIT, _ ("Division by zero."));
  for (gsize i = 0; code == MR_ERROR_FAILED && i < G_N_ELEMENTS (kinds); i++)
    if (strstr (kind, kinds[i].part) != NULL)
      {
        code = kinds[i].code;
        remedy = kinds[i].remedy;
      }
  if (g_str_has_suffix (message, "."))
    message[strlen (message) - 1] = '\0';
  return mr_fail (error, code, _ ("Trino at “%s” says: %s (query %s).%s%s"), location->connection,
                  message, mr_trino_page_get (page, "id"), remedy != NULL ? " " : "",
                  remedy != NULL ? _ (remedy) : "");
}

gboolean
mr_trino_fail_status (const MrLocation *location, guint status, const GString *body, gboolean later,
                      GError **error)
{
  const char *name = location->connection;
  g_autofree char *start = NULL;

  if (status == 401)
    {
      mr_location_tell_refusal (location);
      return mr_fail (error, MR_ERROR_REFUSED,
                      _ ("Trino at “%s” does not accept the user with that password or token. Give "
                         "them as trino://user:${VARIABLE}@host, with auth=token for a token."),
                      name);
    }
  if (later && (status == 404 || status == 410))
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("The coordinator of “%s” no longer knows the statement, as after a restart. "
                       "It took effect wholly or not at all, so run it again."),
                    name);
  if (status == 200 || status == 429 || (status >= 502 && status <= 504))
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("Trino at “%s” stays busy or out of reach (HTTP %u). Run it again later, or "
                       "wait for longer with retry=SECONDS in the URL."),
                    name, status);
  /* A proxy's page may quote the request, and with it the credentials in any encoding. */
  start =
      location->password == NULL && *body->str != '<'
          ? g_utf8_make_valid (body->str, (gssize) MIN (strcspn (body->str, "\r\n"), SHOWN_BYTES))
          : g_strdup ("");
  return mr_fail (error, status == 403 ? MR_ERROR_REFUSED : MR_ERROR_FAILED,
                  _ ("Trino at “%s” answers with HTTP %u%s%s. Check that the URL names its "
                     "coordinator, and a user whom it admits."),
                  name, status, *start != '\0' ? ": " : "", start);
}
