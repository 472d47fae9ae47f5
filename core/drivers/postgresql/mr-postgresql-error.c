/* The server's errors, as messages that name the object, the cause and the remedy. */
#include "base/mr-secret.h"
#include "drivers/postgresql/mr-postgresql-session.h"

#define LONGEST_CAUSE 600

typedef struct
{
  const char *state; /* an SQLSTATE, or its class */
  MrError code;
  const char *remedy;
} Kind;

/* The server gives this the state of any lack of memory, and tells them apart by its hint. */
#define OUT_OF_LOCKS "53 locks"

static const Kind kinds[] = {
  { "08P01", MR_ERROR_FAILED, NULL },
  { "08", MR_ERROR_TRANSIENT, N_ ("Try again when the server is back.") },
  { "21", MR_ERROR_MISFIT, NULL },
  { "22", MR_ERROR_MISFIT, N_ ("Correct the data, or the type or expression that takes it.") },
  { "23505", MR_ERROR_DUPLICATE,
    N_ ("Mend the source, choose another key, or give the target an order that picks the "
        "winner.") },
  { "23", MR_ERROR_CONSTRAINT, N_ ("Correct the data, or the constraint.") },
  { "25006", MR_ERROR_REFUSED,
    N_ ("The database is read-only here: it is open as a source, or it is a standby.") },
  { "25P03", MR_ERROR_TRANSIENT, N_ ("Raise idle_in_transaction_session_timeout for this user.") },
  { "25P04", MR_ERROR_FAILED, N_ ("Raise transaction_timeout for this user.") },
  { "2BP01", MR_ERROR_REFUSED, N_ ("Remove what depends on it first.") },
  { "3F000", MR_ERROR_NOT_FOUND, N_ ("Create the schema, or name another.") },
  { "40", MR_ERROR_DEADLOCK, N_ ("Another transaction got in the way. Try again.") },
  { "42501", MR_ERROR_REFUSED, NULL },
  { "42703", MR_ERROR_DRIFT, N_ ("If the table has changed, run `millrace reverse`.") },
  { "42704", MR_ERROR_FAILED, N_ ("Create it there, or the extension that has it.") },
  { "42P01", MR_ERROR_NOT_FOUND,
    N_ ("Restore it, or run `millrace reverse` to see what is there.") },
  { "53100", MR_ERROR_IO, N_ ("Free some space on the server.") },
  { OUT_OF_LOCKS, MR_ERROR_LIMIT,
    N_ ("A load holds up to ten locks for each of its tables. Raise max_locks_per_transaction and "
        "restart the server, or put the mappings in several load groups.") },
  { "53", MR_ERROR_TRANSIENT, N_ ("Try again when the server is less busy.") },
  { "54", MR_ERROR_LIMIT, N_ ("That is past a limit of PostgreSQL.") },
  { "55P03", MR_ERROR_BUSY,
    N_ ("Another program holds a lock. Try again when that has finished, or set "
        "MILLRACE_LOCK_WAIT to the seconds to wait.") },
  { "57014", MR_ERROR_FAILED,
    N_ ("If it ran out of time, raise statement_timeout for this user.") },
  { "57P", MR_ERROR_TRANSIENT, N_ ("Try again when the server is back.") },
  { "58", MR_ERROR_IO, N_ ("Check the server's log.") },
  { "XX00", MR_ERROR_DAMAGED, N_ ("Check the server's log.") },
  { "", MR_ERROR_FAILED, NULL },
};

gboolean
mr_postgresql_has_state (const PGresult *result, const char *sqlstate)
{
  return g_strcmp0 (PQresultErrorField (result, PG_DIAG_SQLSTATE), sqlstate) == 0;
}

gboolean
mr_postgresql_fail_no_table (MrPostgresql *self, const MrDatastore *table, GError **error)
{
  return mr_fail (error, MR_ERROR_NOT_FOUND,
                  _ ("Database “%s” has no table “%s”. Restore it, or run `millrace reverse %s` to "
                     "see what is there."),
                  PQdb (self->conn), mr_datastore_get_resource (table),
                  self->session.location->connection);
}

static void
append_sentence (GString *out, const char *text)
{
  g_autofree char *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;
  g_autofree char *start = NULL;
  glong length;

  if (text == NULL || *g_strstrip (valid) == '\0')
    return;
  length = g_utf8_strlen (valid, -1);
  start = g_utf8_substring (valid, 0, MIN (length, LONGEST_CAUSE));
  g_string_append_printf (out, " %s%s", g_strdelimit (start, "\n\t", ' '),
                          length > LONGEST_CAUSE                             ? "…"
                          : strchr (".?", start[strlen (start) - 1]) != NULL ? ""
                                                                             : ".");
}

static gboolean
explain_loss (MrPostgresql *self, const PGresult *result, GError **error)
{
  const MrLocation *location = self->session.location;
  const char *text = PQresultErrorMessage (result);
  g_autofree char *cause =
      mr_secret_scrub (*text != '\0' ? text : PQerrorMessage (self->conn), location->password);

  cause[strcspn (cause, "\n")] = '\0';
  if (PQstatus (self->conn) == CONNECTION_OK)
    return mr_fail (error, MR_ERROR_FAILED, _ ("Connection “%s” failed: %s."), location->connection,
                    cause);
  return mr_fail (error, MR_ERROR_TRANSIENT,
                  _ ("Connection “%s” to database “%s” was lost%s%s. Try again when the server is "
                     "back."),
                  location->connection, PQdb (self->conn), *cause != '\0' ? ": " : "", cause);
}

/* The server says what was denied on which object, but not which right it wanted. */
static char *
suggest_grant (MrPostgresql *self, const char *message)
{
  g_autoptr (GRegex) regex = g_regex_new (
      "^permission denied (?:for|to create temporary tables in) (table|view|materialized "
      "view|schema|database) \"?(.+?)\"?$",
      0, 0, NULL);
  g_autofree char *user = mr_dialect_quote_name (mr_dialect_postgresql (), PQuser (self->conn));
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *kind = NULL;
  g_autofree char *name = NULL;
  g_autofree char *quoted = NULL;
  gboolean reads = self->access == MR_ACCESS_READ;
  const char *rights = reads ? "SELECT ON" : "SELECT, INSERT, UPDATE, DELETE ON";

  if (strstr (message, "row-level security") != NULL)
    return g_strdup_printf (_ ("Give %s BYPASSRLS. To work with just the rows that it may see, add "
                               "?options=-crow_security%%3Don to the URL."),
                            user);
  if (!g_regex_match (regex, message, 0, &match))
    return g_strdup_printf (_ ("Have that right granted to %s."), user);
  kind = g_match_info_fetch (match, 1);
  name = g_match_info_fetch (match, 2);
  quoted = mr_dialect_quote_name (mr_dialect_postgresql (), name);
  if (g_str_equal (kind, "schema"))
    rights = reads ? "USAGE ON SCHEMA" : "USAGE, CREATE ON SCHEMA";
  else if (g_str_equal (kind, "database"))
    rights = strstr (message, "temporary tables") != NULL ? "TEMPORARY ON DATABASE"
                                                          : "CREATE ON DATABASE";
  return g_strdup_printf (_ ("Have its owner run: GRANT %s %s TO %s;"), rights, quoted, user);
}

gboolean
mr_postgresql_explain (MrPostgresql *self, const PGresult *result, GError **error)
{
  const char *state = PQresultErrorField (result, PG_DIAG_SQLSTATE);
  const char *primary = PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY);
  const char *context = PQresultErrorField (result, PG_DIAG_CONTEXT);
  const char *hint = PQresultErrorField (result, PG_DIAG_MESSAGE_HINT);
  g_autoptr (GString) cause = g_string_new (NULL);
  g_autofree char *message = NULL;
  g_autofree char *remedy = NULL;
  const Kind *kind = kinds;
  g_autofree char *own = NULL;

  if (!mr_check_cancelled (self->session.cancellable, error))
    return FALSE;
  if (state == NULL || primary == NULL)
    return explain_loss (self, result, error);
  message = g_utf8_make_valid (primary, -1);
  if ((own = mr_dialect_find_failure (message)) != NULL)
    return mr_fail (error, MR_ERROR_MISFIT, "%s", own);
  /* Two sessions have made the same table at once. */
  if (g_str_equal (state, "23505")
      && g_strcmp0 (PQresultErrorField (result, PG_DIAG_SCHEMA_NAME), "pg_catalog") == 0)
    state = "40001";
  if (hint != NULL && strstr (hint, "max_locks_per_transaction") != NULL)
    state = OUT_OF_LOCKS;
  while (!g_str_has_prefix (state, kind->state))
    kind++;
  append_sentence (cause, message);
  append_sentence (cause, PQresultErrorField (result, PG_DIAG_MESSAGE_DETAIL));
  if (context != NULL && g_str_has_prefix (context, "COPY "))
    append_sentence (cause, context);
  if (g_str_equal (state, "42501"))
    remedy = suggest_grant (self, message);
  else if (g_strcmp0 (PQresultErrorField (result, PG_DIAG_SOURCE_FUNCTION), "enum_in") == 0)
    remedy = g_strdup (_ ("Add the label there with ALTER TYPE … ADD VALUE."));
  return mr_fail (error, kind->code,
                  kind->code == MR_ERROR_DUPLICATE
                      ? _ ("Two rows have the same key in database “%s”:%s%s%s")
                      : _ ("Database “%s” reports:%s%s%s"),
                  PQdb (self->conn), cause->str, remedy != NULL || kind->remedy != NULL ? " " : "",
                  remedy != NULL         ? remedy
                  : kind->remedy != NULL ? _ (kind->remedy)
                                         : "");
}
