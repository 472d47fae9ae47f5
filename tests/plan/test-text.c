/* What plans say. Nothing here is opened or run. */
#include "edit/mr-edit.h"
#include "mr-test-files.h"
#include "plan/mr-plan.h"

#define FETCH "Fetch rows from a database"
#define LOAD "Load all rows"
#define SOLD "FROM shop.sale s JOIN shop.item i ON i.id = s.item"
#define ABROAD "FROM shop.sale s JOIN crm.customer c ON c.id = s.customer"

typedef struct
{
  const char *name;
  const char *sql;
  const char *step;  /* only the steps of this name are looked at; NULL: all the plan */
  const char *has;   /* texts, with a bar between them, from which double quotes are left out */
  const char *lacks; /* (nullable): the same */
} Case;

static const Case batch_cases[] = {
  { "filter-at-source", "SELECT id FROM shop.sale WHERE qty > 5", LOAD, "sale.qty > 5" },
  { "one-source-is-not-staged", "SELECT s.id, title " SOLD, NULL,
    "JOIN main.item AS i ON s.item = i.id|Load all rows [shop → dw; first load]", FETCH },
  { "aggregate-at-source", "SELECT title, count(*) AS n " SOLD " GROUP BY title", LOAD,
    "count(*)|GROUP BY|main.sale" },
  { "two-sources-are-staged", "SELECT s.id, city " ABROAD, NULL,
    FETCH " [shop → dw|" FETCH " [crm → dw|Load all rows [dw; first load]" },
  { "filters-pass-a-join", "SELECT s.id " ABROAD " WHERE qty > 5 AND city = 'Oslo'", FETCH,
    "s.qty > 5|'Oslo'", "JOIN" },
  { "join-within-a-source", "SELECT title, city " SOLD " JOIN crm.customer c ON c.id = s.customer",
    FETCH, "JOIN main.item" },
  { "filter-stays-above-an-outer-join",
    "SELECT s.id FROM shop.sale s LEFT JOIN crm.customer c ON c.id = s.customer WHERE city IS NULL",
    FETCH, "c.city", "IS NULL" },
  { "columns-are-pruned", "SELECT id, city FROM (SELECT s.*, city " ABROAD ") x", NULL,
    "s.customer|c.city", "qty|weight|phone" },
  { "limit-breaks-ties", "SELECT id, qty FROM shop.sale ORDER BY qty LIMIT 3", LOAD,
    "ORDER BY sale.qty NULLS LAST, sale.id" },
  { "row-number-breaks-ties", "SELECT id, row_number() OVER (ORDER BY qty) AS n FROM shop.sale",
    LOAD, "ORDER BY sale.qty NULLS LAST, sale.id" },
};

static const Case following_cases[] = {
  { "replica", "SELECT item, sum(qty) AS n FROM shop.sale GROUP BY item", NULL,
    "captured by the module query, into the replica|added to totals kept for each group",
    "weight|distinct values" },
  { "extremes", "SELECT item, max(qty) AS n FROM shop.sale GROUP BY item", NULL,
    "Its distinct values are kept too" },
  { "float-sum", "SELECT item, sum(weight) AS n FROM shop.sale GROUP BY item", NULL,
    "at a cost that grows with that partition" },
  { "join", "SELECT s.id, city " ABROAD, NULL, "by an index on the join's keys|CREATE INDEX",
    "reads all of the other" },
  { "join-on-no-equality", "SELECT s.id, title FROM shop.sale s JOIN shop.item i ON i.id < qty",
    NULL, "a change on one side reads all of the other" },
  { "window", "SELECT id, rank() OVER (PARTITION BY item ORDER BY qty) AS n FROM shop.sale", NULL,
    "each partition that a change touches is computed again" },
  { "whole-window", "SELECT id, rank() OVER (ORDER BY qty) AS n FROM shop.sale", NULL,
    "it has no partitions" },
  { "top", "SELECT id FROM shop.sale ORDER BY qty LIMIT 3", NULL, "from an index on its order" },
  { "clock", "SELECT id FROM shop.sale WHERE day > current_date - 7", NULL, "it reads the clock" },
  { "recursion",
    "WITH RECURSIVE r (id) AS (SELECT id FROM shop.item UNION "
    "SELECT s.id FROM r JOIN shop.sale s ON s.item = r.id) SELECT id FROM r",
    NULL, "it is recursive" },
};

static const char *const tables[][3] = {
  { "shop", "sale", "id integer item integer customer integer qty integer weight float day date" },
  { "shop", "item", "id integer title text" },
  { "crm", "customer", "id integer city text phone text" },
};

static void
add_table (MrEdit *edit, const char *const *table)
{
  MrDatastore *datastore = mr_datastore_new (table[0], table[1]);
  g_auto (GStrv) words = g_strsplit (table[2], " ", -1);

  mr_properties_set (datastore->object.properties, "key", "id");
  for (guint i = 0; words[i] != NULL; i += 2)
    {
      MrType type;

      g_assert_true (mr_type_parse (words[i + 1], &type, NULL));
      mr_datastore_add_column (datastore, words[i], type)->required = i == 0;
    }
  g_assert_true (mr_edit_add (edit, datastore, NULL));
}

static GString *
describe (const MrPlan *plan, const char *step_name)
{
  g_autofree char *whole = step_name == NULL ? mr_plan_to_string (plan) : NULL;
  GString *text = g_string_new (whole);

  for (guint i = 0; i < plan->steps->len; i++)
    if (g_strcmp0 (((MrStep *) plan->steps->pdata[i])->name, step_name) == 0)
      {
        g_autofree char *sql = mr_step_describe_sql (plan->steps->pdata[i]);

        g_string_append_printf (text, "%s\n", sql);
      }
  g_string_replace (text, "\"", "", 0);
  return text;
}

static void
assert_texts (const char *plan, const char *list, gboolean wanted)
{
  g_auto (GStrv) texts = g_strsplit (list != NULL ? list : "", "|", -1);

  for (guint i = 0; texts[i] != NULL; i++)
    if ((strstr (plan, texts[i]) != NULL) != wanted)
      {
        g_test_message ("expected %s“%s” in:\n%s", wanted ? "" : "no ", texts[i], plan);
        g_test_fail ();
      }
}

static void
check (const Case *self, MrStrategy strategy)
{
  g_autoptr (MrProject) empty = mr_project_new (".");
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (GError) error = NULL;
  g_autoptr (MrPlan) plan = NULL;
  g_autoptr (GString) text = NULL;
  const MrProject *project;

  g_assert_true (mr_edit_connect (edit, "shop", "sqlite:shop.db", NULL, NULL)
                 && mr_edit_connect (edit, "crm", "sqlite:crm.db", NULL, NULL)
                 && mr_edit_connect (edit, "dw", "sqlite:dw.db", NULL, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    add_table (edit, tables[i]);
  mr_edit_map (edit, "m", self->sql, "dw.result", NULL, &error);
  g_assert_no_error (error);
  project = mr_edit_finish (edit);
  g_ptr_array_add (mappings, (gpointer) mr_project_get (project, MR_OBJECT_MAPPING, "m"));
  plan = mr_plan_new (project, mappings, &(MrPlanOptions){ .strategy = strategy }, &error);
  g_assert_no_error (error);
  text = describe (plan, self->step);
  assert_texts (text->str, self->has, TRUE);
  assert_texts (text->str, self->lacks, FALSE);
}

static void
test_batch (gconstpointer data)
{
  check (data, MR_STRATEGY_BATCH);
}

static void
test_following (gconstpointer data)
{
  check (data, MR_STRATEGY_MINI);
}

static void
add_cases (const char *prefix, const Case *cases, gsize n_cases, GTestDataFunc test)
{
  for (gsize i = 0; i < n_cases; i++)
    {
      g_autofree char *path = g_strconcat (prefix, cases[i].name, NULL);

      g_test_add_data_func (path, &cases[i], test);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  add_cases ("/plan/batch/", batch_cases, G_N_ELEMENTS (batch_cases), test_batch);
  add_cases ("/plan/following/", following_cases, G_N_ELEMENTS (following_cases), test_following);
  return g_test_run ();
}
