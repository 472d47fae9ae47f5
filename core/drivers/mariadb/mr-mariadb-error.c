/* The server's errors and warnings, as Millrace's errors. */
#include "base/mr-secret.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-types.h"
#include "drivers/mr-location.h"

#include <errmsg.h>
#include <mysqld_error.h>

#define MAX_CODES 20

/* Each message takes the connection's name, then what the server said. */
static const struct
{
  MrError error;
  const char *message;
  guint codes[MAX_CODES];
} causes[] = {
  { MR_ERROR_TRANSIENT,
    N_ ("Cannot reach the server of connection “%s”: %s. Start it, or correct the URL."),
    { CR_CONNECTION_ERROR, CR_CONN_HOST_ERROR, CR_UNKNOWN_HOST, ER_CON_COUNT_ERROR,
      ER_TOO_MANY_USER_CONNECTIONS } },
  { MR_ERROR_TRANSIENT,
    N_ ("Connection “%s” was cut: %s. Run again when its server answers."),
    { CR_SERVER_GONE_ERROR, CR_SERVER_LOST, CR_SERVER_LOST_EXTENDED, ER_SERVER_SHUTDOWN,
      ER_CONNECTION_KILLED, ER_NET_READ_ERROR, ER_NET_READ_INTERRUPTED, ER_NET_ERROR_ON_WRITE,
      CR_ERR_NET_READ, CR_ERR_NET_WRITE } },
  { MR_ERROR_TRANSIENT,
    N_ ("The server of connection “%s” stopped a statement: %s. Run again."),
    { ER_QUERY_INTERRUPTED } },
  { MR_ERROR_DEADLOCK,
    N_ ("The server of connection “%s” gave up a transaction: %s. Run again."),
    { ER_LOCK_DEADLOCK, ER_TABLE_DEF_CHANGED, ER_CHECKREAD } },
  { MR_ERROR_REFUSED,
    N_ ("Cannot set up TLS for connection “%s”: %s. Check the ssl options of its URL, and the "
        "server's certificate."),
    { CR_SSL_CONNECTION_ERROR } },
  { MR_ERROR_REFUSED,
    N_ ("The server of connection “%s” refused the login: %s. Check the user, and give the "
        "password as ${VARIABLE} in the URL, or in ~/.my.cnf."),
    { ER_ACCESS_DENIED_ERROR, ER_ACCESS_DENIED_NO_PASSWORD_ERROR, ER_HOST_NOT_PRIVILEGED } },
  { MR_ERROR_REFUSED,
    N_ ("The user of connection “%s” lacks a right: %s. Have it granted."),
    { ER_DBACCESS_DENIED_ERROR, ER_TABLEACCESS_DENIED_ERROR, ER_COLUMNACCESS_DENIED_ERROR,
      ER_SPECIFIC_ACCESS_DENIED_ERROR, ER_PROCACCESS_DENIED_ERROR } },
  { MR_ERROR_REFUSED,
    N_ ("The user of connection “%s” may make no trigger: %s. Have the server's "
        "log_bin_trust_function_creators set to ON."),
    { ER_BINLOG_CREATE_ROUTINE_NEED_SUPER } },
  { MR_ERROR_REFUSED,
    N_ ("Connection “%s” is read-only here: %s. It is open as a source, or its server takes no "
        "writes."),
    { ER_CANT_EXECUTE_IN_READ_ONLY_TRANSACTION, ER_OPTION_PREVENTS_STATEMENT, ER_READ_ONLY_MODE } },
  { MR_ERROR_INVALID,
    N_ ("Connection “%s” leads nowhere: %s. Create the database, or correct the URL."),
    { ER_BAD_DB_ERROR } },
  { MR_ERROR_NOT_FOUND,
    N_ ("Connection “%s” lacks a table: %s. Restore it, or run `millrace reverse` to see what is "
        "there."),
    { ER_NO_SUCH_TABLE, ER_BAD_TABLE_ERROR } },
  { MR_ERROR_DRIFT,
    N_ ("Connection “%s” reports: %s. If the table has changed, run `millrace reverse`."),
    { ER_BAD_FIELD_ERROR, ER_VIEW_INVALID } },
  { MR_ERROR_BUSY,
    N_ ("Another program holds a lock that connection “%s” needs: %s. Try again when that has "
        "finished, or set MILLRACE_LOCK_WAIT to the seconds to wait."),
    { ER_LOCK_WAIT_TIMEOUT } },
  { MR_ERROR_DUPLICATE,
    N_ ("Two rows have the same key in connection “%s”: %s."),
    { ER_DUP_ENTRY, ER_DUP_ENTRY_WITH_KEY_NAME, ER_DUP_KEY, ER_DUP_UNIQUE } },
  { MR_ERROR_CONSTRAINT,
    N_ ("A row breaks a constraint in connection “%s”: %s. Correct the data, or the constraint."),
    { ER_BAD_NULL_ERROR, ER_WARN_NULL_TO_NOTNULL, ER_NO_DEFAULT_FOR_FIELD, ER_NO_REFERENCED_ROW,
      ER_NO_REFERENCED_ROW_2, ER_ROW_IS_REFERENCED, ER_ROW_IS_REFERENCED_2, ER_CONSTRAINT_FAILED,
      ER_SIGNAL_EXCEPTION, ER_NO_PARTITION_FOR_GIVEN_VALUE } },
  { MR_ERROR_MISFIT,
    N_ ("A value does not fit in connection “%s”: %s. Correct the value, or change its type."),
    { ER_WARN_DATA_OUT_OF_RANGE, WARN_DATA_TRUNCATED, ER_TRUNCATED_WRONG_VALUE,
      ER_TRUNCATED_WRONG_VALUE_FOR_FIELD, ER_DATA_TOO_LONG, ER_DATA_OUT_OF_RANGE,
      ER_DIVISION_BY_ZERO, ER_INVALID_CHARACTER_STRING, ER_CANNOT_CONVERT_CHARACTER,
      ER_DATETIME_FUNCTION_OVERFLOW, ER_DATA_OVERFLOW, ER_DATA_TRUNCATED, ER_BAD_DATA,
      ER_WRONG_VALUE_FOR_TYPE, ER_WRONG_VALUE, ER_SUBQUERY_NO_1_ROW, ER_REGEXP_ERROR,
      ER_ILLEGAL_VALUE_FOR_TYPE, ER_CANT_CREATE_GEOMETRY_OBJECT } },
  { MR_ERROR_LIMIT,
    N_ ("A value is too large for connection “%s”: %s. Raise the server's max_allowed_packet."),
    { ER_NET_PACKET_TOO_LARGE, CR_NET_PACKET_TOO_LARGE, ER_WARN_ALLOWED_PACKET_OVERFLOWED,
      ER_CUT_VALUE_GROUP_CONCAT } },
  { MR_ERROR_LIMIT,
    N_ ("A statement in connection “%s” is past a limit of MariaDB: %s. Shorten the name, or split "
        "the mapping in two."),
    { ER_TOO_LONG_IDENT, ER_TOO_MANY_TABLES, ER_TOO_MANY_FIELDS, ER_TOO_BIG_ROWSIZE,
      ER_TOO_HIGH_LEVEL_OF_NESTING_FOR_SELECT, ER_STACK_OVERRUN_NEED_MORE, ER_OUT_OF_SORTMEMORY,
      ER_TOO_MANY_DEFINITIONS_IN_WITH_CLAUSE, ER_TOO_MANY_KEYS } },
  { MR_ERROR_LIMIT,
    N_ ("A recursion in connection “%s” may never end: %s. Look for a cycle in the data, add a "
        "condition that stops it, or raise MILLRACE_RECURSION_ROWS."),
    { ER_QUERY_RESULT_INCOMPLETE } },
  { MR_ERROR_IO,
    N_ ("The server of connection “%s” cannot write: %s. Free some space on its disk."),
    { ER_DISK_FULL, ER_RECORD_FILE_FULL, ER_ERROR_ON_WRITE } },
};

/* Fails with the text of an error that an expression has raised, if @message holds one. */
static gboolean
check_raised (const char *message, GError **error)
{
  const char *start = strstr (message, "'" MR_MARIADB_RAISED);
  g_autofree char *text = NULL;

  if (start == NULL)
    return TRUE;
  text = g_utf8_make_valid (start + strlen ("'" MR_MARIADB_RAISED), -1);
  if (g_str_has_suffix (text, "'"))
    text[strlen (text) - 1] = '\0';
  if (g_str_has_suffix (text, "."))
    return mr_fail (error, MR_ERROR_MISFIT, "%s", text);
  return mr_fail (error, MR_ERROR_MISFIT, _ ("%s. Correct the value, or change its type."), text);
}

gboolean
mr_mariadb_explain_code (const MrLocation *location, guint code, const char *message,
                         GError **error)
{
  g_autofree char *said = mr_secret_scrub (message, location->password);
  g_autofree char *failure = mr_dialect_find_failure (said);

  if (failure != NULL)
    return mr_fail (error, MR_ERROR_MISFIT, "%s", failure);
  if (!check_raised (said, error))
    return FALSE;
  if (code == ER_ACCESS_DENIED_ERROR)
    mr_location_tell_refusal (location);
  for (gsize i = 0; code != 0 && i < G_N_ELEMENTS (causes); i++)
    for (gsize j = 0; j < MAX_CODES; j++)
      if (causes[i].codes[j] == code)
        return mr_fail (error, causes[i].error, _ (causes[i].message), location->connection, said);
  return mr_fail (error, code == ER_PARSE_ERROR ? MR_ERROR_SYNTAX : MR_ERROR_FAILED,
                  _ ("Connection “%s” refused a statement: %s."), location->connection, said);
}

gboolean
mr_mariadb_explain (const MrLocation *location, MYSQL *handle, GError **error)
{
  return mr_mariadb_explain_code (location, mysql_errno (handle), mysql_error (handle), error);
}

/* A mere note tells of rounded digits, and of spaces cut off. */
static gboolean
is_harmful (const char *level, guint code)
{
  if (g_str_equal (level, "Note"))
    return code == WARN_DATA_TRUNCATED || code == ER_TRUNCATED_WRONG_VALUE;
  return code != ER_BINLOG_UNSAFE_STATEMENT && code != ER_WARN_DEPRECATED_SYNTAX
         && code != ER_WARN_DEPRECATED_SYNTAX_NO_REPLACEMENT && code != ER_SIGNAL_WARN;
}

gboolean
mr_mariadb_check_warnings (MrMariadb *self, GError **error)
{
  g_autoptr (GPtrArray) rows = NULL;

  if (mysql_warning_count (self->handle) == 0)
    return TRUE;
  rows = mr_mariadb_fetch (self, error, "SHOW WARNINGS");
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    if (!check_raised (((GStrv) rows->pdata[i])[2], error))
      return FALSE;
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    {
      GStrv row = rows->pdata[i];
      guint code = (guint) g_ascii_strtoull (row[1], NULL, 10);
      g_autoptr (GError) failure = NULL;

      if (!is_harmful (row[0], code))
        continue;
      mr_mariadb_explain_code (self->session.location, code, row[2], &failure);
      if (failure->code == MR_ERROR_FAILED)
        failure->code = MR_ERROR_MISFIT;
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  return rows != NULL;
}
