/* How SELECTs are drawn and refused. tests/run/test-select.c checks what they give. */
#include "base/mr-error.h"
#include "model/mr-select-import.h"
#include "mr-test-design.h"
#include "mr-test-files.h"

/* Returns: a line for each component, in the notation of mr_test_mapping_new(). */
static char *
describe (const MrMapping *mapping)
{
  GString *out = g_string_new (NULL);

  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *component = mapping->components->pdata[i];
      const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);

      g_string_append_printf (out, "%s %s", spec->name, component->name);
      for (guint port = 0; port < component->inputs->len; port++)
        g_string_append_printf (out, " %s", (char *) component->inputs->pdata[port]);
      for (const MrPropertySpec *property = spec->properties; property->name != NULL; property++)
        if (mr_properties_is_set (component->properties, property->name))
          g_string_append_printf (out, "|%s=%s", property->name,
                                  mr_component_get (component, property->name));
      for (guint j = 0; j < component->items->len; j++)
        {
          const MrItem *item = component->items->pdata[j];

          g_string_append_printf (out, "|%s%s%s=%s", mr_item_role_get_name (item->role),
                                  item->name != NULL ? " " : "",
                                  item->name != NULL ? item->name : "", item->text);
        }
      g_string_append_c (out, '\n');
    }
  return g_string_free (out, FALSE);
}

static void
test_graphs (void)
{
  static const char *const cases[][2] = {
    { "SELECT C.City AS Town, SUM( o.total )/2 AS half FROM SHOP.Orders o, customers C "
      "WHERE o.customer_id = C.id AND total>1 GROUP BY 1 HAVING count(*) > 1",
      "source o|datastore=shop.orders\n"
      "source C|datastore=shop.customers\n"
      "join with_customers o C|condition=o.customer_id = C.id\n"
      "filter where_total with_customers|condition=total>1\n"
      "aggregate by_Town where_total|having=count(*) > 1|group Town=C.City|column half=SUM( "
      "o.total )/2\n"
      "target t by_Town|datastore=dw.t|column Town=Town|column half=half\n" },
    { "SELECT o.id, c.id, 1 + 1, upper(name) FROM orders o JOIN customers c ON c.id = customer_id",
      "|column id=o.id|column id_2=c.id|column ?column?=1 + 1|column upper=upper(name)\n" },
    { "SELECT name FROM customers c WHERE NOT EXISTS (SELECT 1 FROM orders c2 WHERE customer_id = "
      "c.id)",
      "join without_orders c c2|type=anti|condition=customer_id = c.id\n"
      "target t without_orders|datastore=dw.t|column name=name\n" },
    { "SELECT id, (SELECT count(*) FROM orders WHERE customer_id = c.id) AS n FROM customers c",
      "aggregate by_customer_id orders|group customer_id=customer_id|column count=count(*)\n"
      "lookup with_orders c by_customer_id|condition=by_customer_id.customer_id = c.id\n"
      "target t with_orders|datastore=dw.t|column id=id|column n=coalesce(count, 0)\n" },
    { "SELECT (SELECT day FROM orders o WHERE customer_id = c.id ORDER BY total DESC LIMIT 1), id "
      "FROM customers c",
      "|multiple=first|order=total DESC\ntarget t with_orders|datastore=dw.t|column day=day|column "
      "id=c.id\n" },
    { "WITH spend AS (SELECT customer_id, sum(total) AS s FROM orders GROUP BY 1) SELECT spend.s "
      "FROM spend",
      "aggregate spend orders|group customer_id=customer_id|column s=sum(total)\n"
      "target t spend|datastore=dw.t|column s=spend.s\n" },
    { "SELECT rank() OVER w AS r FROM orders WINDOW w AS (ORDER BY total DESC)",
      "window window_r orders|column r=rank() OVER (ORDER BY total DESC)\n" },
    { "SELECT * FROM (VALUES (1, 'a')) AS v (n, s)", "values v|column n=|column s=|row=1, 'a'\n" },
  };
  g_autoptr (MrProject) project = mr_test_shop_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (MrMapping) mapping =
          mr_mapping_from_select (project, "m", cases[i][0], "dw.t", &error);
      g_autofree char *drawn = NULL;

      g_assert_no_error (error);
      drawn = describe (mapping);
      mr_assert_contains (drawn, cases[i][1]);
    }
}

static void
test_reuse (void)
{
  g_autoptr (MrProject) project = mr_test_shop_new ();
  g_autoptr (MrMapping) mapping = NULL;
  g_autofree char *drawn = NULL;

  mr_project_put (
      project,
      mr_mapping_from_select (project, "towns", "SELECT DISTINCT city FROM customers", NULL, NULL));
  mapping = mr_mapping_from_select (project, "m", "SELECT * FROM Towns a", "dw.t", NULL);
  drawn = describe (mapping);
  g_assert_cmpstr (drawn, ==,
                   "reuse a|mapping=towns\ntarget t a|datastore=dw.t|column city=city\n");
}

/* Returns: the text above the marks of an error's excerpt. */
static char *
dup_marked (const char *message)
{
  g_auto (GStrv) lines = g_strsplit (message, "\n", -1);
  guint n = g_strv_length (lines);
  gsize start = strspn (lines[n - 1], " ");

  g_assert_cmpuint (n, >=, 3);
  return g_strndup (g_utf8_offset_to_pointer (lines[n - 2], (glong) start),
                    strlen (lines[n - 1]) - start);
}

static void
test_errors (void)
{
  /* The SQL, the place that is marked, and part of the message. */
  static const char *const cases[][3] = {
    { "SELECT id,\n  nme\nFROM customers", "nme",
      "line 2 of the SQL: There is no column “nme”. Did you mean “name”?" },
    { "SELECT 1 FROM shop.custmers", "shop.custmers", "“shop.customers”" },
    { "SELECT 1 FROM custmers", "custmers", "Did you mean “customers”?" },
    { "SELECT id FROM customers, orders", "id", "ambiguous" },
    { "SELECT 1 FROM orders, orders", "orders", "another alias" },
    { "SELECT x.* FROM orders", "x.*", "“x”" },
    { "SELECT 1 FROM orders o WHERE EXISTS (SELECT 1 WHERE o.totl > 1)", "o.totl", "“total”" },
    { "SELECT 1 FROM orders JOIN customers USING (city)", "city", "Each side" },
    { "SELECT uper(name) FROM customers", "uper(name)", "upper" },
    { "SELECT rank() OVER (), 2 * (max(name) + 1) FROM customers", "max(name) + 1", "text" },
    { "SELECT 1 FROM customers c WHERE id IN (SELECT day FROM orders)", "id IN (SELECT day",
      "date" },
    { "SELECT id FROM orders WHERE sum(total) > 1", "sum(total)", "aggregate" },
    { "SELECT day, count(*) FROM orders GROUP BY customer_id", "day", "GROUP BY" },
    { "SELECT id FROM orders ORDER BY 2", "2", "from 1 to 1" },
    { "SELECT DISTINCT id FROM orders ORDER BY day", "day", "select list" },
    { "SELECT id AS a, day AS A FROM orders", "A", "Two columns" },
    { "SELECT 1 UNION SELECT 1, 2", "1, 2", "number of columns" },
    { "SELECT (SELECT 1, 2)", "(SELECT 1, 2)", "number of columns" },
    { "SELECT (SELECT sum(o.total) FROM customers) FROM orders o", "sum(o.total)", "outer query" },
    { "SELECT (WITH w AS (SELECT o.id) SELECT * FROM w) FROM orders o", "o.id", "outer query" },
    { "SELECT id FROM orders LIMIT 1 + 1", "1 + 1", "whole number" },
    { "SELECT * FROM json_each('{}')", "json_each", "WITH RECURSIVE" },
    { "SELECT * FROM generate_series(1, 3, 0)", "0", "never" },
    { "WITH RECURSIVE r AS (SELECT * FROM r) SELECT 1", "r", "UNION" },
    { "SELECT id FORM orders", "orders", "Syntax error" },
  };
  g_autoptr (MrProject) project = mr_test_shop_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *marked = NULL;

      g_assert_null (mr_mapping_from_select (project, "m", cases[i][0], "dw.t", &error));
      mr_assert_error_has (error, cases[i][2]);
      marked = dup_marked (error->message);
      g_assert_cmpstr (marked, ==, cases[i][1]);
    }
}

static void
test_limits (void)
{
  static const struct
  {
    const char *before, *after;
    int times;
  } cases[] = {
    { "SELECT * FROM (", ") t", 200 },
    { "SELECT (", ") FROM orders", 200 },
    { "WITH w AS (", ") SELECT * FROM w a, w b", 40 },
  };
  g_autoptr (MrProject) project = mr_test_shop_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) sql = g_string_new ("SELECT 1");
      g_autoptr (GError) error = NULL;

      for (int j = 0; j < cases[i].times; j++)
        g_string_append (g_string_prepend (sql, cases[i].before), cases[i].after);
      g_assert_null (mr_mapping_from_select (project, "m", sql->str, "dw.t", &error));
      g_assert_error (error, MR_ERROR, MR_ERROR_LIMIT);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/select-import/graphs", test_graphs);
  g_test_add_func ("/select-import/reuse", test_reuse);
  g_test_add_func ("/select-import/errors", test_errors);
  g_test_add_func ("/select-import/limits", test_limits);
  return g_test_run ();
}
