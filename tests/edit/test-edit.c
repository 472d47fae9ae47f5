#include "base/mr-error.h"
#include "edit/mr-edit-canvas.h"
#include "edit/mr-successor.h"
#include "mr-test-files.h"
#include "store/mr-object-xml.h"

static const struct
{
  MrObjectKind kind;
  const char *xml;
} fixture[] = {
  { MR_OBJECT_CONNECTION, "<connection name='shop'><url>sqlite:shop.db</url></connection>" },
  { MR_OBJECT_CONNECTION, "<connection name='dw'><url>sqlite:dw.db</url></connection>" },
  { MR_OBJECT_VARIABLE, "<variable name='least' type='integer'><value>1</value></variable>" },
  { MR_OBJECT_DATASTORE, "<datastore name='shop.client' key='id'><column name='id' type='integer' "
                         "required='true'/><column name='city' type='text'/></datastore>" },
  { MR_OBJECT_DATASTORE,
    "<datastore name='shop.sale' key='id'><column name='id' type='integer' "
    "required='true'/><column name='buyer' type='integer'/><column name='qty' type='integer'/>"
    "<reference columns='buyer' datastore='shop.client' referenced='id'/></datastore>" },
  { MR_OBJECT_MAPPING, "<mapping name='big'><source name='s' datastore='shop.sale'/><source "
                       "name='c' datastore='shop.client'/>"
                       "<join name='j' left='s' right='c'>s.buyer =  c.id /* c.id */ AND qty > "
                       "var('least') AND city != 'qty'</join>"
                       "<target name='t' input='j' datastore='dw.big' key='id'><column "
                       "name='id'>s.id</column><column name='n'>qty</column></target></mapping>" },
  { MR_OBJECT_MAPPING,
    "<mapping name='after'><source name='b' datastore='dw.big'/><target name='t' input='b' "
    "datastore='dw.after'><column name='m'>b.n</column></target></mapping>" },
};

static MrProject *
project_new (void)
{
  g_autoptr (MrProject) empty = mr_project_new (".");
  g_autoptr (MrEdit) edit = mr_edit_new (empty, "");

  for (gsize i = 0; i < G_N_ELEMENTS (fixture); i++)
    g_assert_true (mr_edit_add (edit,
                                mr_object_from_xml (fixture[i].kind, NULL, "", fixture[i].xml,
                                                    strlen (fixture[i].xml), NULL),
                                NULL));
  return mr_project_ref (mr_edit_finish (edit));
}

static gboolean
run_command (MrEdit *edit, const char *line, GError **error)
{
  g_auto (GStrv) word = g_strsplit (line, "|", -1);
  g_auto (GStrv) names = NULL;
  g_autofree char *name = NULL;

  if (g_str_equal (word[0], "set"))
    return mr_edit_set (edit, word[1], word[2], word[3], error);
  if (g_str_equal (word[0], "rename"))
    return mr_edit_rename (edit, word[1], word[2], error);
  if (g_str_equal (word[0], "remove"))
    return mr_edit_remove (edit, word[1], word[2] != NULL, error);
  if (g_str_equal (word[0], "connect"))
    return mr_edit_connect (edit, word[1], word[2], word[3], error);
  if (g_str_equal (word[0], "map"))
    return mr_edit_map (edit, word[1], word[3], word[2], NULL, error);
  if (g_str_equal (word[0], "move"))
    return mr_edit_move (edit, word[1], word[2], 3, 4, error);
  if (g_str_equal (word[0], "target"))
    return (name = mr_edit_add_component (edit, word[1], MR_COMPONENT_TARGET, NULL, word[3], 0, 0,
                                          error))
               != NULL
           && mr_edit_link (edit, word[1], word[2], name, 0, error)
           && mr_edit_auto_map (edit, word[1], name, error);
  names = mr_edit_replicate (edit, word[1], word[2], word[3], error);
  return names != NULL;
}

/* Runs each line of @script as an edit. Returns: the first error, or else all XML. */
static char *
run_script (const char *script)
{
  g_autoptr (MrProject) project = project_new ();
  g_auto (GStrv) lines = g_strsplit (script, "\n", -1);
  GString *all;

  for (char **line = lines; *line != NULL; line++)
    {
      g_autoptr (MrEdit) edit = mr_edit_new (project, "");
      g_autoptr (GError) error = NULL;

      if (!run_command (edit, *line, &error))
        return g_strdup (error->message);
      mr_project_unref (project);
      project = mr_project_ref (mr_edit_finish (edit));
    }

  all = g_string_new (NULL);
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (project, kind)->len; i++)
      {
        g_autofree char *xml = mr_object_to_xml (mr_project_list (project, kind)->pdata[i]);
        g_autofree char *layout =
            mr_object_layout_to_xml (mr_project_list (project, kind)->pdata[i]);

        g_string_append_printf (all, "%s%s", xml, layout != NULL ? layout : "");
      }
  return g_strdelimit (g_string_free (all, FALSE), "\"", '\'');
}

typedef struct
{
  const char *script, *present, *absent;
} Case;

static const Case cases[] = {
  { "", "'dw.big' key='id' generated='true'>\n  <column name='id' type='integer' "
        "required='true'/>\n  <column name='n' type='integer'/>" },
  { "set|SHOP.sale.QTY|type|numeric(9,2)", "<column name='m' type='decimal(9,2)'/>" },
  { "set|dw.big.n|type|float\nset|shop.sale.qty|type|numeric(9,2)",
    "<column name='m' type='float'/>" },
  { "set|dw.big.n|type|float\nset|dw.big.n|type|", "<column name='m' type='integer'/>" },
  { "set|big.t.n|expression|nonsense", "<column name='n' type='integer'/>" },
  { "remove|big.t.n", "name='dw.big'", "<column name='n' type" },
  { "set|shop.sale|key|BUYER,id", "key='buyer,id' key-declared='true'" },
  { "set|shop.sale|key|byer", "Did you mean “buyer”?" },
  { "set|shop.sael|key|id", "Did you mean “shop.sale”?" },
  { "set|shop.sale|generated|true", "cannot be set" },
  { "set|big|option.flag|a\nset|big|option.flag|b", "<option name='flag'>b</option>",
    ">a</option>" },
  { "set|big|key|", "datastore='dw.big'>" },
  { "set|big.j|left|t", "in a loop" },
  { "set|least|value|many", "Variable “least”" },
  { "set|variable:day|type|date\nset|day|value.test|2031-04-02",
    "<value context='test'>2031-04-02</value>" },
  { "set|context:test|timezone|Mars/Olympus", "no time zone" },
  { "rename|big|shop\nset|shop|description|x", "“connection:shop” or “mapping:shop”" },
  { "rename|big|shop\nset|mapping:shop|description|x", "formerly='big' description='x'" },
  { "connect|p|postgresql://me:tr0ut@/x@host/db", "holds a password", "tr0ut" },
  { "connect|p|postgresql://host/db?user=me&password=tr0ut", "holds a password", "tr0ut" },
  { "connect|p|odbc:DSN=a;PWD=tr0ut", "holds a password", "tr0ut" },
  { "connect|p|postgresql://me:${PW}@host:5432/db?password=${PW}", "me:${PW}@host" },
  { "connect|dw|sqlite:t.db|test\nrename|test|trial", "<url context='trial'>", "'test'" },
  { "rename|shop|store", "<source name='s' datastore='store.sale'/>", "'shop." },
  { "rename|shop.client|person", "<datastore name='shop.person' resource='client'",
    "'shop.client'" },
  { "rename|shop.client|sale", "already" },
  { "rename|least|most", "qty > var('most') AND" },
  { "rename|big.c|who", "left='s' right='who'>s.buyer =  who.id /* c.id */ AND" },
  { "rename|shop.client.id|no", "s.buyer =  c.no /* c.id */", "referenced='id'" },
  { "rename|shop.sale.qty|amount", "AND amount > var('least') AND city != 'qty'" },
  { "rename|shop.sale.qty|city", "AND s.city > var('least') AND c.city != 'qty'" },
  { "rename|big.t.n|total", "<column name='m'>b.total</column>", "name='n'" },
  { "rename|dw.big.id|sale", "datastore='dw.big' key='sale'" },
  { "remove|shop.sale", "used by “big”" },
  { "remove|shop.sale.qty", "used by “big”" },
  { "remove|least", "used by “big”" },
  { "remove|shop|force", "name='dw.big'", "name='shop" },
  { "remove|after", "name='dw.big'", "dw.after" },
  { "remove|big", "name='dw.big'" },
  { "target|big|j|dw.all", "<column name='c_id' type='integer'/>" },
  { "replicate|shop|*|dw", "<mapping name='client' group='shop_to_dw'>" },
  { "replicate|shop|s*|dw", "name='dw.sale' key='id' generated='true'", "dw.client" },
  { "replicate|shop|s*|dw\nrename|sale|copy\nset|copy|group|g\nreplicate|shop|*|dw",
    "<mapping name='client' group='g'>", "<mapping name='sale'" },
  { "replicate|shop|z*|dw", "No datastore" },
  { "replicate|shop|*|shop", "onto itself" },
  { "map|m|nowhere.t|SELECT 1 AS a", "no connection “nowhere”" },
  { "map|m|dw.t|SELECT city, count(*) AS n FROM shop.client GROUP BY 1",
    "name='dw.t' key='city' generated='true'" },
  { "map|m|dw.t|SELECT c.id FROM shop.client c\nrename|m.c|who\nmove|m|who\nmap|m|dw.t|SELECT "
    "c.id, c.city FROM shop.client c WHERE c.id > 1",
    "<place component='who' x='3' y='4'/>" },
  { "map|m|dw.t|SELECT c.id FROM shop.client c\nset|m|module|merge\nmap|m|dw.u|SELECT c.id FROM "
    "shop.client c",
    "datastore='dw.u' module='merge'", "'dw.t'" },
  { "map|m|dw.t|SELECT id, 1 AS k, city FROM shop.client\nset|m|scope|k = 1\nmap|n|dw.t|SELECT id, "
    "2 AS k, id AS qty FROM shop.sale\nset|n|scope|k = 2",
    "<column name='city' type='text'/>\n  <column name='qty' type='integer'/>" },
};

static void
test_script (gconstpointer data)
{
  const Case *each = data;
  g_autofree char *result = run_script (each->script);

  mr_assert_contains (result, each->present);
  g_assert_true (each->absent == NULL || strstr (result, each->absent) == NULL);
}

static void
test_paste (void)
{
  g_autoptr (MrProject) project = project_new ();
  g_autoptr (MrEdit) edit = mr_edit_new (project, "");
  g_autofree char *text = mr_components_to_xml (mr_project_get (project, MR_OBJECT_MAPPING, "big"),
                                                (const char *const[]){ "s", "j", NULL });
  g_autoptr (MrMapping) copied = mr_components_from_xml ("", text, NULL);
  g_auto (GStrv) names = mr_edit_add_components (edit, "big", copied->components, 1, 1, NULL);
  g_autofree char *xml =
      mr_object_to_xml (mr_project_get (mr_edit_finish (edit), MR_OBJECT_MAPPING, "big"));

  g_assert_cmpstrv (names, ((const char *const[]){ "s_2", "j_2", NULL }));
  mr_assert_contains (xml, "<join name=\"j_2\" left=\"s_2\">s_2.buyer =  c.id");
}

static void
test_items (void)
{
  g_autoptr (MrProject) project = project_new ();
  g_autoptr (MrEdit) edit = mr_edit_new (project, "");
  g_autofree char *split =
      mr_edit_add_component (edit, "big", MR_COMPONENT_SPLIT, NULL, NULL, 0, 0, NULL);
  const MrMapping *mapping = mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, "big");

  g_assert_cmpint (mr_edit_add_item (edit, "big", split, MR_ITEM_COLUMN, "a", "", NULL), ==, -1);
  g_assert_cmpint (mr_edit_add_item (edit, "big", split, MR_ITEM_BRANCH, "a", "qty > 1", NULL), ==,
                   0);
  g_assert_cmpint (mr_edit_add_item (edit, "big", split, MR_ITEM_BRANCH, "A", "", NULL), ==, 1);
  g_assert_true (mr_edit_link (edit, "big", "split.a_2", "t", 0, NULL));
  g_assert_cmpstr (mr_mapping_find (mapping, "t")->inputs->pdata[0], ==, "split.A_2");
  g_assert_true (mr_edit_move_item (edit, "big", split, 1, 0, NULL));
  g_assert_true (mr_edit_rename_item (edit, "big", split, 0, "rest", NULL));

  mapping = mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, "big");
  g_assert_cmpstr (mr_mapping_find (mapping, "t")->inputs->pdata[0], ==, "split.rest");
  g_assert_true (mr_edit_remove_item (edit, "big", split, 0, NULL));
  g_assert_cmpstr (mr_mapping_find (mapping, "t")->inputs->pdata[0], ==, "");
  g_assert_null (mr_mapping_find (mr_project_get (project, MR_OBJECT_MAPPING, "big"), split));
}

static void
test_duplicate (void)
{
  g_autoptr (MrProject) project = project_new ();
  g_autoptr (MrEdit) edit = mr_edit_new (project, "");
  const MrProject *result;

  g_assert_true (mr_edit_duplicate (edit, MR_OBJECT_MAPPING, "big", "twin", NULL));
  g_assert_true (mr_edit_duplicate (edit, MR_OBJECT_DATASTORE, "shop.sale", "shop.again", NULL));
  result = mr_edit_finish (edit);
  g_assert_cmpstr (
      mr_component_get (mr_mapping_find (mr_project_get (result, MR_OBJECT_MAPPING, "twin"), "t"),
                        "datastore"),
      ==, "dw.twin");
  g_assert_cmpstr (
      mr_datastore_get_resource (mr_project_get (result, MR_OBJECT_DATASTORE, "shop.again")), ==,
      "sale");
  g_assert_false (mr_edit_duplicate (edit, MR_OBJECT_MAPPING, "big", "after", NULL));
}

static void
test_successors (void)
{
  static const struct
  {
    const char *command;
    MrObjectKind kind;
    const char *gone, *heir;
  } rows[] = {
    { "rename|mapping:big|large", MR_OBJECT_MAPPING, "big", "large" },
    { "rename|shop|store", MR_OBJECT_DATASTORE, "shop.sale", "store.sale" },
    { "remove|mapping:after", MR_OBJECT_MAPPING, "after", NULL },
  };
  g_autoptr (MrProject) project = project_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (rows); i++)
    {
      g_autoptr (MrEdit) edit = mr_edit_new (project, "");
      g_autoptr (GArray) changes = NULL;
      g_autoptr (GHashTable) successors = NULL;
      const MrObject *heir;

      g_assert_true (run_command (edit, rows[i].command, NULL));
      changes = mr_project_diff (project, mr_edit_finish (edit));
      successors = mr_changes_find_successors (changes);
      g_assert_true (g_hash_table_lookup_extended (
          successors, mr_project_get (project, rows[i].kind, rows[i].gone), NULL,
          (gpointer *) &heir));
      g_assert_cmpstr (heir != NULL ? heir->name : NULL, ==, rows[i].heir);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  for (guint i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *path = g_strdup_printf ("/edit/script/%u", i);

      g_test_add_data_func (path, &cases[i], test_script);
    }
  g_test_add_func ("/edit/paste", test_paste);
  g_test_add_func ("/edit/items", test_items);
  g_test_add_func ("/edit/duplicate", test_duplicate);
  g_test_add_func ("/edit/successors", test_successors);
  return g_test_run ();
}
