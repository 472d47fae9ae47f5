/* Statements: their text in the product's spelling, and their parameters. */
#include "drivers/mr-sql-scan.h"

#include "drivers/odbc/mr-odbc-session.h"
#include "sql/mr-sql-skip.h"

MrOdbcStatement *
mr_odbc_statement_new (MrOdbc *self, GError **error)
{
  MrOdbcStatement statement = { self };

  if (!mr_odbc_check_usable (self, error))
    return NULL;
  if (SQL_SUCCEEDED (SQLAllocHandle (SQL_HANDLE_STMT, self->link, &statement.handle)))
    return g_memdup2 (&statement, sizeof statement);
  mr_odbc_fail (self, SQL_HANDLE_DBC, self->link, error);
  return NULL;
}

static void
free_handle (gpointer data)
{
  g_autofree MrOdbcStatement *statement = data;

  SQLFreeHandle (SQL_HANDLE_STMT, statement->handle);
}

void
mr_odbc_statement_free (MrOdbcStatement *statement)
{
  mr_odbc_release (statement->session, free_handle, statement);
}

static SQLRETURN
call_prepare (MrOdbcStatement *statement, gpointer text)
{
  return SQLPrepare (statement->handle, text, SQL_NTS);
}

static SQLRETURN
call_directly (MrOdbcStatement *statement, gpointer text)
{
  return SQLExecDirect (statement->handle, text, SQL_NTS);
}

gboolean
mr_odbc_prepare (MrOdbcStatement *statement, const char *text, GError **error)
{
  return mr_odbc_call (statement, call_prepare, g_strdup (text), g_free, error);
}

/* Appends the name in the quotes at @start, in the product's own. Returns: what follows it. */
static const char *
append_name (const MrOdbc *self, const char *start, GString *out)
{
  const char *quote = self->quote != NULL ? self->quote : "\"";
  const char *closing = *quote == '[' ? "]" : quote;
  const char *p = start + 1;

  g_string_append (out, quote);
  for (; *p != '\0' && (*p != '"' || p[1] == '"'); p += *p == '"' ? 2 : 1)
    {
      if (*p == *closing)
        g_string_append_c (out, *p);
      g_string_append_c (out, *p);
    }
  g_string_append (out, closing);
  return *p != '\0' ? p + 1 : p;
}

/* Returns: (nullable): what follows the type at @start. */
static const char *
append_type (MrOdbc *self, const char *start, GString *out, GError **error)
{
  const char *name = strchr (start, ' ') + 1;
  gsize length = strcspn (name, "}");
  g_autofree char *text = g_strndup (name, length);
  g_autofree char *spelled = NULL;
  MrType type;

  if (!mr_type_parse (text, &type, error)
      || (spelled =
              mr_odbc_spell_type (self, type, g_str_has_prefix (start, MR_ODBC_KEY_TYPE), error))
             == NULL)
    return NULL;
  g_string_append (out, spelled);
  return name + length + (name[length] != '\0');
}

/* Returns: the length of the string or comment at @p, or else 1. */
static gsize
measure_verbatim (const char *p)
{
  const char *end = *p == '\'' || *p == '`' ? mr_sql_skip_quoted (p, FALSE)
                                            : mr_sql_skip_comment (p, MR_COMMENTS_PLAIN);

  return MAX ((gsize) (end - p), 1);
}

char *
mr_odbc_translate (MrOdbc *self, const char *sql, GError **error)
{
  g_autoptr (GString) out = g_string_new (NULL);

  while (sql != NULL && *sql != '\0')
    if (*sql == '"')
      sql = append_name (self, sql, out);
    else if (g_str_has_prefix (sql, MR_ODBC_TYPE) || g_str_has_prefix (sql, MR_ODBC_KEY_TYPE))
      sql = append_type (self, sql, out, error);
    else
      {
        gsize length = measure_verbatim (sql);

        g_string_append_len (out, sql, (gssize) length);
        sql += length;
      }
  return sql != NULL ? g_string_free (g_steal_pointer (&out), FALSE) : NULL;
}

typedef struct
{
  GHashTable *known;
  GArray *parameters, *values;
} Binding;

static gboolean
bind_parameter (const char *name, GString *out, gpointer data, GError **error)
{
  Binding *self = data;
  const MrValue *value = self->known != NULL ? g_hash_table_lookup (self->known, name) : NULL;

  if (value == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The parameter “:%s” has no value. Give the variable one, or use --set."),
                    name);
  g_array_append_vals (self->parameters, &(MrOdbcParameter){ self->values->len }, 1);
  g_array_append_vals (self->values, value, 1);
  g_string_append_c (out, '?');
  return TRUE;
}

gboolean
mr_odbc_run (MrOdbc *self, MrOdbcStatement *statement, const char *sql, GError **error)
{
  g_autoptr (GArray) parameters = g_array_new (FALSE, FALSE, sizeof (MrOdbcParameter));
  g_autoptr (GArray) values = g_array_new (FALSE, FALSE, sizeof (MrValue));
  g_autoptr (GPtrArray) rows = g_ptr_array_new ();
  Binding binding = { self->session.parameters, parameters, values };
  g_autofree char *marked =
      mr_sql_replace_parameters (sql, MR_SQL_BACKTICKS, bind_parameter, &binding, error);
  g_autofree char *text = marked != NULL ? mr_odbc_translate (self, marked, error) : NULL;

  if (text == NULL)
    return FALSE;
  if (values->len == 0)
    return mr_odbc_call (statement, call_directly, g_steal_pointer (&text), g_free, error);
  g_ptr_array_add (rows, values->data);
  return mr_odbc_prepare (statement, text, error)
         && mr_odbc_execute_rows (self, statement, parameters, rows, error);
}
