/* What the server drivers share: scanning SQL, naming tables in schemas, and finding passwords. */
#include "base/mr-secret.h"
#include "drivers/mr-resource.h"
#include "drivers/mr-sql-scan.h"

static gboolean
bracket (const char *name, GString *out, gpointer data, GError **error)
{
  g_string_append_printf (out, "<%s>", name);
  return TRUE;
}

static void
test_scan (void)
{
  static const struct
  {
    MrSqlRules rules;
    const char *sql, *expected;
  } cases[] = {
    { MR_SQL_STANDARD, " a :x ; ; -- :c;\n b=:y_2 /* ; */", "a <x>|b=<y_2>" },
    { MR_SQL_STANDARD, "'it''s :a;' \":b;\" '\\' :c", "'it''s :a;' \":b;\" '\\' <c>" },
    { MR_SQL_STANDARD, ":a::text, b[1:n], c[(d):e]", "<a>::text, b[1:n], c[(d):e]" },
    { MR_SQL_STANDARD, "a 'open; :b", "a 'open; :b" },
    { MR_SQL_STANDARD, "BEGIN; a (b; c); END", "BEGIN|a (b; c)|END" },
    { MR_SQL_POSTGRESQL, "DO $a$ ; $$ :x $a$; $1 a$b$ :y; c", "DO $a$ ; $$ :x $a$|$1 a$b$ <y>|c" },
    { MR_SQL_POSTGRESQL, "E'\\'; :a' type'\\'; :b", "E'\\'; :a' type'\\'|<b>" },
    { MR_SQL_POSTGRESQL, "a /* /* ; */ :x; */ #> :y", "a /* /* ; */ :x; */ #> <y>" },
    { MR_SQL_MARIADB, "`:a;` 1--:b # :c;\n; d", "`:a;` 1--<b>|d" },
    { MR_SQL_MARIADB,
      "CREATE t BEGIN IF new.end THEN a; END IF; CASE b; END CASE; SET c = CASE d END; END; e",
      "CREATE t BEGIN IF new.end THEN a; END IF; CASE b; END CASE; SET c = CASE d END; END|e" },
    { MR_SQL_MARIADB, "BEGIN NOT ATOMIC a; END; b", "BEGIN NOT ATOMIC a; END|b" },
  };
  g_autofree char *name =
      mr_sql_find_long_name ("'\"long\"' \"a\"\"b\" \"four\"", MR_SQL_STANDARD, 3);

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *bound =
          mr_sql_replace_parameters (cases[i].sql, cases[i].rules, bracket, NULL, NULL);
      g_auto (GStrv) statements = mr_sql_split (bound, cases[i].rules);
      g_autofree char *joined = g_strjoinv ("|", statements);

      g_assert_cmpstr (joined, ==, cases[i].expected);
    }
  g_assert_cmpstr (name, ==, "\"four\"");
}

static void
test_resources (void)
{
  static const struct
  {
    const char *resource, *schema, *table;
  } cases[] = {
    { "orders", NULL, "orders" },     { "sales.orders", "sales", "orders" },
    { "\"a.b\"", NULL, "a.b" },       { "\"v1.2\".\"x.\"\"y\"", "v1.2", "x.\"y" },
    { "6\" pipe", NULL, "6\" pipe" }, { "\"\"\"q\"\"\"", NULL, "\"q\"" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *schema = NULL;
      g_autofree char *table = mr_resource_split (cases[i].resource, &schema);
      g_autofree char *joined = mr_resource_join (schema, table);

      g_assert_cmpstr (schema, ==, cases[i].schema);
      g_assert_cmpstr (table, ==, cases[i].table);
      g_assert_cmpstr (joined, ==, cases[i].resource);
    }
  g_assert_true (mr_resource_matches ("Sales.*", "sales", FALSE, "orders"));
  g_assert_true (mr_resource_matches ("public.ord*", "public", TRUE, "orders"));
  g_assert_false (mr_resource_matches ("ord*", "sales", FALSE, "orders"));
}

static void
test_passwords (void)
{
  static const struct
  {
    const char *address, *rest, *password;
    gboolean storable;
  } cases[] = {
    { "//me@host:5432/db", "//me@host:5432/db", NULL, TRUE },
    { "//[::1]:5,b:${P}/db?user=a@b", "//[::1]:5,b:${P}/db?user=a@b", NULL, TRUE },
    { "//me:${PW}@host/db?a=b@c", "//me@host/db?a=b@c", "${PW}", TRUE },
    { "//me:tr0ut@/x@host/db", "//me@host/db", "tr0ut@/x", FALSE },
    { "//me:t?r=t@host/db", "//me@host/db", "t?r=t", FALSE },
    { "me:tr0ut@host", "me@host", "tr0ut", FALSE },
    { "//me:tr0ut/db", "//me:tr0ut/db", NULL, FALSE },
    { "//h/db?password=a&b&x=1", "//h/db?x=1", "a&b", FALSE },
    { "//h/db?x=1&password=${PW}", "//h/db?x=1", "${PW}", TRUE },
    { "//me:tr0ut@h/db?password=${PW}", "//me@h/db", "${PW}", FALSE },
    { "//h/db?sslpassword=tr0ut", "//h/db?sslpassword=tr0ut", NULL, FALSE },
    { "Server=tcp:h;Uid=a@b;PWD={a;b=}}};X=1", "Server=tcp:h;Uid=a@b;X=1", "a;b=}", FALSE },
    { "Pwd={${PW}};DSN=a", "DSN=a", "${PW}", TRUE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *password = NULL;
      g_autofree char *rest = mr_secret_split (cases[i].address, &password, NULL);

      g_test_message ("%s", cases[i].address);
      g_assert_cmpstr (rest, ==, cases[i].rest);
      g_assert_cmpstr (password, ==, cases[i].password);
      g_assert_cmpint (mr_secret_check_address ("c", cases[i].address, NULL), ==,
                       cases[i].storable);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/server-text/scan", test_scan);
  g_test_add_func ("/server-text/resources", test_resources);
  g_test_add_func ("/server-text/passwords", test_passwords);
  return g_test_run ();
}
