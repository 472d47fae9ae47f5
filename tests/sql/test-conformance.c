/* Each line of conformance/ is an expression over the sample table, which must have PostgreSQL's
 * type and values. After a "!" it must be an error on both sides. */
#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "mr-test-mariadb.h"
#include "mr-test-postgres.h"
#include "sample-server.h"

#include <libpq-fe.h>
#include <math.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGconn, PQfinish)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (PGresult, PQclear)

static GPtrArray *servers;

static MrKind
get_kind (Oid type)
{
  static const struct
  {
    Oid type;
    MrKind kind;
  } kinds[] = {
    { 16, MR_KIND_BOOLEAN },     { 17, MR_KIND_BYTES },         { 20, MR_KIND_INTEGER },
    { 21, MR_KIND_INTEGER },     { 23, MR_KIND_INTEGER },       { 114, MR_KIND_JSON },
    { 701, MR_KIND_FLOAT },      { 1082, MR_KIND_DATE },        { 1083, MR_KIND_TIME },
    { 1114, MR_KIND_TIMESTAMP }, { 1184, MR_KIND_TIMESTAMPTZ }, { 1186, MR_KIND_INTERVAL },
    { 1700, MR_KIND_DECIMAL },   { 2950, MR_KIND_UUID },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
    if (kinds[i].type == type)
      return kinds[i].kind;
  return MR_KIND_TEXT;
}

/* Floats and quotients agree to 14 digits; anything else has the same text. */
static gboolean
agrees (const MrValue *value, MrType type, const char *expected)
{
  g_autofree char *given = mr_value_to_string (value);
  MrScratch scratch;
  MrValue wanted;

  if (given == NULL || expected == NULL || g_str_equal (given, expected))
    return g_strcmp0 (given, expected) == 0;
  if (type.kind == MR_KIND_FLOAT || type.inexact)
    return fabs (g_ascii_strtod (given, NULL) - g_ascii_strtod (expected, NULL))
           <= 1e-14 * fabs (g_ascii_strtod (expected, NULL));
  return (type.kind == MR_KIND_DECIMAL || type.kind == MR_KIND_BOOLEAN
          || type.kind == MR_KIND_TIMESTAMPTZ)
         && mr_value_parse (mr_type_of (type.kind), expected, strlen (expected), NULL, &scratch,
                            &wanted, NULL)
         && mr_value_compare (value, &wanted) == 0;
}

static char *
compare_rows (const GPtrArray *values, MrType type, const PGresult *result)
{
  MrKind kind = get_kind (PQftype (result, 0));

  /* PostgreSQL sums bigints as a numeric. */
  if (kind != type.kind && !(kind == MR_KIND_DECIMAL && type.kind == MR_KIND_INTEGER))
    return g_strdup_printf ("%s, not %s", mr_kind_get_name (type.kind), mr_kind_get_name (kind));
  g_assert_cmpint (values->len, ==, PQntuples (result));
  for (int row = 0; row < PQntuples (result); row++)
    {
      const char *expected = PQgetisnull (result, row, 0) ? NULL : PQgetvalue (result, row, 0);
      g_autofree char *given = mr_value_to_string (values->pdata[row]);

      if (!agrees (values->pdata[row], type, expected))
        return g_strdup_printf ("row %d is [%s], not [%s]", row + 1, given != NULL ? given : "NULL",
                                expected != NULL ? expected : "NULL");
    }
  return NULL;
}

/* Returns: (transfer full) (nullable): how the two sides differ. */
static char *
compare_case (PGconn *server, sqlite3 *db, const char *line)
{
  gboolean must_fail = line[0] == '!';
  g_autoptr (GError) error = NULL;
  g_autoptr (MrExpr) expr = sample_check (line + must_fail, NULL, &error);
  g_autoptr (GPtrArray) values = expr != NULL ? sample_evaluate (db, expr, &error) : NULL;
  g_autofree char *query = sample_make_query (line + must_fail, expr);
  g_autoptr (PGresult) result = PQexec (server, query);

  for (guint i = 0; expr != NULL && i < servers->len; i++)
    {
      char *difference = sample_server_compare (servers->pdata[i], expr, values);

      if (difference != NULL)
        return difference;
    }
  if ((PQresultStatus (result) != PGRES_TUPLES_OK) != must_fail)
    return g_strdup_printf ("PostgreSQL says: %.80s",
                            must_fail ? "no error"
                                      : PQresultErrorField (result, PG_DIAG_MESSAGE_PRIMARY));
  if (values == NULL)
    return must_fail && error->code != MR_ERROR_FAILED ? NULL : g_strdup (error->message);
  return must_fail ? g_strdup ("no error") : compare_rows (values, expr->type, result);
}

static void
execute (PGconn *server, const char *sql)
{
  g_autoptr (PGresult) result = PQexec (server, sql);

  g_assert_cmpstr (PQresultErrorMessage (result), ==, "");
}

static void
compare_file (PGconn *server, const char *name, const char *zone_name)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier (zone_name);
  g_autoptr (sqlite3) db = sample_open (zone);
  g_autofree char *setting = g_strdup_printf ("SET timezone = '%s'", zone_name);
  g_autofree char *text = NULL;
  g_auto (GStrv) lines = NULL;

  execute (server, setting);
  for (guint i = 0; i < servers->len; i++)
    sample_server_set_zone (servers->pdata[i], zone_name);
  g_assert_true (g_file_get_contents (
      g_test_get_filename (G_TEST_DIST, "sql", "conformance", name, NULL), &text, NULL, NULL));
  lines = g_strsplit (text, "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_autofree char *difference = **line != '\0' ? compare_case (server, db, *line) : NULL;

      if (difference == NULL)
        continue;
      g_test_message ("%s in %s: %s", *line, zone_name, difference);
      g_test_fail ();
    }
}

static void
test_conformance (void)
{
  static const char *const files[] = { "logic.txt", "numbers.txt", "text.txt",
                                       "times.txt", "json.txt",    "aggregates.txt" };
  g_autoptr (MrTestPostgres) postgres = mr_test_postgres_start ();
  g_autoptr (MrTestMariadb) mariadb = mr_test_mariadb_start ();
  g_autoptr (PGconn) server =
      postgres != NULL ? PQconnectdb (mr_test_postgres_get_url (postgres)) : NULL;
  g_autofree char *script = sample_dup_script (NULL, NULL);

  if (postgres == NULL || mariadb == NULL)
    return;
  execute (server, script);
  servers = g_ptr_array_new_with_free_func ((GDestroyNotify) sample_server_free);
  g_ptr_array_add (servers, sample_server_open_postgresql (mr_test_postgres_get_url (postgres)));
  g_ptr_array_add (servers, sample_server_open_mariadb (mr_test_mariadb_get_port (mariadb)));
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    compare_file (server, files[i], "UTC");
  compare_file (server, "times.txt", "America/New_York");
  compare_file (server, "times.txt", "Asia/Kolkata");
  g_clear_pointer (&servers, g_ptr_array_unref);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/sql/conformance", test_conformance);
  return g_test_run ();
}
