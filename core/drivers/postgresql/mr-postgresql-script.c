#include "drivers/postgresql/mr-postgresql-script.h"

#include "drivers/mr-parameters.h"
#include "drivers/mr-sql-scan.h"
#include "drivers/postgresql/mr-postgresql-ddl.h"
#include "drivers/postgresql/mr-postgresql-value.h"

#define MOST_SCRIPTS 2048
#define QUOTED "\"(?:[^\"]|\"\")+\""

static void
statement_free (gpointer data)
{
  MrPostgresqlStatement *self = data;

  g_free (self->text);
  g_ptr_array_unref (self->names);
  g_array_unref (self->types);
  g_free (self);
}

static void
script_free (gpointer data)
{
  MrPostgresqlScript *self = data;

  g_ptr_array_unref (self->statements);
  PQclear (self->shape);
  g_free (self);
}

GHashTable *
mr_postgresql_scripts_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, script_free);
}

static gboolean
number_parameter (const char *name, GString *out, gpointer names, GError **error)
{
  guint index = ((GPtrArray *) names)->len;

  if (!g_ptr_array_find_with_equal_func (names, name, g_str_equal, &index))
    g_ptr_array_add (names, g_strdup (name));
  g_string_append_printf (out, "$%u", index + 1);
  return TRUE;
}

/* PostgreSQL demands the right to create a thing even where it exists, so that is looked up first.
 */
static char *
spare_rights (const char *text)
{
  g_autoptr (GRegex) regex = NULL;
  g_autoptr (GMatchInfo) match = NULL;
  g_autofree char *name = NULL;
  g_autofree char *literal = NULL;
  g_autofree char *body = NULL;

  if (!g_str_has_prefix (text, "CREATE "))
    return g_strdup (text);
  regex = g_regex_new ("^CREATE (?:SCHEMA|TABLE) IF NOT EXISTS ((?:\\.?(?:" QUOTED "|\\w+))+)",
                       G_REGEX_RAW, 0, NULL);
  if (!g_regex_match (regex, text, 0, &match))
    return g_strdup (text);
  name = g_match_info_fetch (match, 1);
  literal = mr_dialect_quote_text (mr_dialect_postgresql (), name);
  /* Loads that start together may each find their schema missing. The later waits for the first. */
  if (g_str_has_prefix (text, "CREATE SCHEMA"))
    body = g_strdup_printf ("IF to_regnamespace(%s) IS NULL THEN BEGIN %s; "
                            "EXCEPTION WHEN unique_violation THEN NULL; END; END IF;",
                            literal, text);
  else
    body = g_strdup_printf ("IF to_regclass(%s) IS NULL THEN %s; END IF;", literal, text);
  return mr_postgresql_format_block (body);
}

static gboolean
starts_with_any (const char *text, const char *const *keywords)
{
  for (; *keywords != NULL; keywords++)
    if (mr_sql_starts_with (text, *keywords))
      return TRUE;
  return FALSE;
}

static void
add_statement (MrPostgresqlScript *script, const char *text)
{
  static const char *const plain[] = { "SELECT", "INSERT", "UPDATE", "DELETE", "WITH",
                                       "VALUES", "MERGE",  "TABLE",  NULL };
  static const char *const unguarded[] = { "BEGIN",    "START",           "COMMIT",
                                           "ROLLBACK", "SAVEPOINT",       "RELEASE",
                                           "VACUUM",   "SET TRANSACTION", NULL };
  MrPostgresqlStatement *statement = g_new0 (MrPostgresqlStatement, 1);
  gboolean is_plain = *text == '(' || starts_with_any (text, plain);
  g_autofree char *numbered = NULL;

  statement->names = g_ptr_array_new_with_free_func (g_free);
  numbered =
      mr_sql_replace_parameters (text, MR_SQL_POSTGRESQL, number_parameter, statement->names, NULL);
  statement->text = statement->names->len == 0 ? spare_rights (text) : g_strdup (numbered);
  statement->types = g_array_new (FALSE, TRUE, sizeof (Oid));
  g_array_set_size (statement->types, statement->names->len);
  g_ptr_array_add (script->statements, statement);
  script->is_plain &= is_plain;
  script->unguarded |= starts_with_any (text, unguarded);
  script->makes_work |=
      !is_plain && (strstr (text, "pg_temp") != NULL || g_str_has_prefix (text, "CREATE TEMP"));
}

MrPostgresqlScript *
mr_postgresql_get_script (MrPostgresql *self, const char *sql, GError **error)
{
  MrPostgresqlScript *script = g_hash_table_lookup (self->scripts, sql);
  g_autofree char *long_name = NULL;
  g_auto (GStrv) texts = NULL;

  if (!(script != NULL && script->is_plain ? mr_postgresql_clear_wire
                                           : mr_postgresql_take_wire) (self, error))
    return NULL;
  if (script != NULL)
    return script;
  /* The server would cut it short, and might then take it for another. */
  long_name = mr_sql_find_long_name (sql, MR_SQL_POSTGRESQL, MR_POSTGRESQL_LONGEST_NAME);
  if (long_name != NULL)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("The name %s is longer than the %d bytes that PostgreSQL allows. Give "
                            "that table or column a shorter name."),
                         long_name, MR_POSTGRESQL_LONGEST_NAME);
  if (g_hash_table_size (self->scripts) >= MOST_SCRIPTS
      && PQtransactionStatus (self->conn) != PQTRANS_INERROR)
    {
      g_hash_table_remove_all (self->scripts);
      mr_postgresql_tidy (self, "DEALLOCATE ALL");
    }
  script = g_new0 (MrPostgresqlScript, 1);
  script->statements = g_ptr_array_new_with_free_func (statement_free);
  script->is_plain = TRUE;
  texts = mr_sql_split (sql, MR_SQL_POSTGRESQL);
  for (guint i = 0; texts[i] != NULL; i++)
    add_statement (script, texts[i]);
  if (texts[0] == NULL)
    add_statement (script, "");
  g_hash_table_insert (self->scripts, g_strdup (sql), script);
  return script;
}

/* Text and NULL leave the type to the server, so that a position kept as text can meet a number. */
static gboolean
settle_types (MrPostgresqlScript *script, GHashTable *parameters, GError **error)
{
  for (guint s = 0; s < script->statements->len; s++)
    {
      MrPostgresqlStatement *statement = script->statements->pdata[s];

      for (guint i = 0; i < statement->names->len; i++)
        {
          const char *name = statement->names->pdata[i];
          const MrValue *value = mr_parameters_get (parameters, name, error);
          Oid *type = &g_array_index (statement->types, Oid, i);
          Oid now;

          if (value == NULL)
            return FALSE;
          now = mr_postgresql_get_working_oid (value->kind);
          if (now == MR_OID_TEXT && memchr (value->text, 0, value->length) != NULL)
            return mr_fail (error, MR_ERROR_MISFIT,
                            _ ("The parameter “%s” holds a NUL, which PostgreSQL's text cannot."),
                            name);
          if (value->kind == MR_KIND_NULL || now == *type || (now == MR_OID_TEXT && *type == 0))
            continue;
          *type = now == MR_OID_TEXT ? 0 : now;
          mr_postgresql_unprepare (script);
        }
    }
  return TRUE;
}

gboolean
mr_postgresql_adjust (MrPostgresqlScript *script, const PGresult *result)
{
  const char *message = PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY);
  const char *dollar = message != NULL ? strchr (message, '$') : NULL;
  guint64 number = dollar != NULL ? g_ascii_strtoull (dollar + 1, NULL, 10) : 0;
  gboolean untyped =
      mr_postgresql_has_state (result, "42P18") || mr_postgresql_has_state (result, "42P08");

  if (script->unguarded)
    return FALSE;
  /* A table has changed the types of a prepared query. Whatever else the server does not support
   * has that state too, and would fail again. */
  if (script->shape != NULL && mr_postgresql_has_state (result, "0A000")
      && g_strcmp0 (PQresultErrorField (result, PG_DIAG_SOURCE_FUNCTION), "RevalidateCachedQuery")
             == 0)
    {
      mr_postgresql_unprepare (script);
      script->n_uses = 0;
      return TRUE;
    }
  for (guint s = 0; untyped && number > 0 && s < script->statements->len; s++)
    {
      GArray *types = ((MrPostgresqlStatement *) script->statements->pdata[s])->types;

      if (number <= types->len && g_array_index (types, Oid, number - 1) == 0)
        {
          g_array_index (types, Oid, number - 1) = MR_OID_TEXT;
          mr_postgresql_unprepare (script);
          return TRUE;
        }
    }
  return FALSE;
}

/* Failures to send show when the exchange is settled. Returns: the number of results to come. */
static int
send_text (MrPostgresql *self, const char *text)
{
  PQsendQueryParams (self->conn, text, 0, NULL, NULL, NULL, NULL, 0);
  return 1;
}

int
mr_postgresql_open_exchange (MrPostgresql *self, const MrPostgresqlScript *script)
{
  /* The first exchange of a transaction has no earlier work to guard. */
  self->guarded = !script->unguarded && !self->owes_begin && mr_postgresql_in_transaction (self);
  PQenterPipelineMode (self->conn);
  if (self->owes_begin)
    {
      send_text (self, MR_POSTGRESQL_BEGIN);
      return 1 + send_text (self, MR_POSTGRESQL_DEFER);
    }
  return self->guarded ? send_text (self, "SAVEPOINT " MR_POSTGRESQL_GUARD) : 0;
}

void
mr_postgresql_close_exchange (MrPostgresql *self)
{
  if (self->guarded)
    send_text (self, "RELEASE " MR_POSTGRESQL_GUARD);
  PQpipelineSync (self->conn);
}

static PGresult *
try_to_prepare (MrPostgresql *self, MrPostgresqlScript *script)
{
  int count = mr_postgresql_open_exchange (self, script);
  MrPostgresqlStatement *statement = NULL;

  for (guint i = 0; i < script->statements->len; i++, count++)
    {
      statement = script->statements->pdata[i];
      if (statement->name[0] != '\0')
        {
          g_autofree char *drop = g_strconcat ("DEALLOCATE ", statement->name, NULL);

          count += send_text (self, drop);
        }
      g_snprintf (statement->name, sizeof statement->name, "mr_%x", ++self->n_prepared);
      PQsendPrepare (self->conn, statement->name, statement->text, (int) statement->types->len,
                     (const Oid *) statement->types->data);
    }
  PQsendDescribePrepared (self->conn, statement->name);
  mr_postgresql_close_exchange (self);
  return mr_postgresql_settle (self, NULL, count);
}

gboolean
mr_postgresql_prepare (MrPostgresql *self, MrPostgresqlScript *script, GHashTable *parameters,
                       GError **error)
{
  if (!settle_types (script, parameters, error))
    return FALSE;
  while (script->shape == NULL)
    {
      g_autoptr (PGresult) result = try_to_prepare (self, script);

      if (!mr_postgresql_has_failed (result))
        {
          script->shape = g_steal_pointer (&result);
          break;
        }
      for (guint i = 0; i < script->statements->len; i++)
        ((MrPostgresqlStatement *) script->statements->pdata[i])->name[0] = '\0';
      if (!mr_postgresql_adjust (script, result))
        return mr_postgresql_explain (self, result, error);
    }
  return TRUE;
}

static void
send_statement (MrPostgresql *self, const MrPostgresqlStatement *statement, gboolean prepared,
                GHashTable *parameters, gboolean binary)
{
  int count = (int) statement->names->len;
  g_autoptr (GPtrArray) texts = g_ptr_array_new_full ((guint) count, g_free);

  for (int i = 0; i < count; i++)
    g_ptr_array_add (
        texts, mr_value_to_string (g_hash_table_lookup (parameters, statement->names->pdata[i])));
  if (prepared)
    PQsendQueryPrepared (self->conn, statement->name, count, (const char *const *) texts->pdata,
                         NULL, NULL, binary);
  else
    PQsendQueryParams (self->conn, statement->text, count, (const Oid *) statement->types->data,
                       (const char *const *) texts->pdata, NULL, NULL, binary);
}

int
mr_postgresql_send (MrPostgresql *self, MrPostgresqlScript *script, GHashTable *parameters,
                    gboolean binary, GError **error)
{
  int count;

  if (!settle_types (script, parameters, error))
    return -1;
  script->n_uses++;
  count = mr_postgresql_open_exchange (self, script);
  if (self->access == MR_ACCESS_READ && !script->makes_work && !script->unguarded)
    count += send_text (self, MR_POSTGRESQL_READ_ONLY);
  for (guint i = 0; i < script->statements->len; i++, count++)
    send_statement (self, script->statements->pdata[i], script->shape != NULL, parameters, binary);
  mr_postgresql_close_exchange (self);
  return count - 1;
}
