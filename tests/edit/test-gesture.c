/* What the gestures of drawing do to a mapping, and what its diagram then shows. */
#include "../model/mr-test-design.h"
#include "edit/mr-edit-gesture.h"
#include "model/mr-diagram.h"
#include "model/mr-proposal.h"

#define SOURCE_C "source c|datastore=shop.customers\n"
#define SOURCE_O "source o|datastore=shop.orders\n"
#define SOURCE_L "source l|datastore=shop.lines\n"
#define SOURCE_E "source e|datastore=shop.events\n"

static MrEdit *
begin (const char *lines)
{
  g_autoptr (MrProject) project = mr_test_shop_new ();

  mr_project_put (project, mr_test_mapping_new ("m", lines));
  return mr_edit_new (project, "test");
}

static const MrMapping *
get_mapping (MrEdit *edit)
{
  return mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, "m");
}

/* All but the sources, as NAME(INPUT,…)|CONDITION|ITEM=TEXT. */
static void
assert_drawn (MrEdit *edit, const char *expected)
{
  const GPtrArray *components = get_mapping (edit)->components;
  g_autoptr (GString) out = g_string_new (NULL);

  for (guint i = 0; i < components->len; i++)
    {
      const MrComponent *component = components->pdata[i];
      const char *body = mr_component_kind_get_spec (component->kind)->body;

      if (component->kind == MR_COMPONENT_SOURCE)
        continue;
      g_string_append_printf (out, "%s%s(", out->len > 0 ? "; " : "", component->name);
      for (guint port = 0; port < component->inputs->len; port++)
        g_string_append_printf (out, "%s%s", port > 0 ? "," : "",
                                (char *) component->inputs->pdata[port]);
      g_string_append_c (out, ')');
      if (body != NULL && mr_component_get (component, body) != NULL)
        g_string_append_printf (out, "|%s", mr_component_get (component, body));
      for (guint j = 0; j < component->items->len; j++)
        {
          const MrItem *item = component->items->pdata[j];

          g_string_append_printf (out, "|%s%s=%s", item->role == MR_ITEM_GROUP ? "by " : "",
                                  item->name != NULL ? item->name : "order", item->text);
        }
    }
  g_assert_cmpstr (out->str, ==, expected);
}

static void
test_drop_column (void)
{
  static const struct
  {
    const char *lines, *from, *column, *to, *onto, *drawn, *refusal;
  } cases[] = {
    { SOURCE_C SOURCE_O, "o", "customer_id", "c", "id", "join(o,c)|o.customer_id = c.id" },
    { SOURCE_O "filter f c|condition=true\ntarget t f|datastore=dw.t|column id=id", "o",
      "customer_id", "c", "id", "f(c)|true; t(join)|id=id; join(f,o)|c.id = o.customer_id" },
    { SOURCE_L "join j o c|condition=o.customer_id = c.id", "l", "order_id", "o", "id",
      "j(o,c)|o.customer_id = c.id; join(j,l)|o.id = l.order_id" },
    { "join j o c|condition=o.id = 1 or c.id = 2", "c", "boss", "o", "id",
      "j(o,c)|(o.id = 1 or c.id = 2) AND o.id = c.boss" },
    { "join j o c|condition=true -- all", "o", "id", "c", "id",
      "j(o,c)|true -- all\n AND o.id = c.id" },
    { SOURCE_C "join j o", "c", "id", "o", "customer_id", "j(o,c)|o.customer_id = c.id" },
    { SOURCE_C "aggregate a o|group who=customer_id", "c", "id", "a", "who",
      "a(o)|by who=customer_id; join(c,a)|c.id = a.who" },
    { "join j o c|condition=c.id=o.customer_id", "o", "customer_id", "c", "id", NULL, "already" },
    { "aggregate a o", "o", "total", "a", NULL, "a(o)|total=sum(o.total)" },
    { "aggregate a o|column n=count(*)", "o", "day", "a", "n", "a(o)|by day=o.day|n=count(*)" },
    { "aggregate a l|column n=", "l", "qty", "a", "n", "a(l)|n=sum(l.qty)" },
    { "expression x o|column a=id", "o", "total", "x", "a", "x(o)|a=o.total" },
    { "expression x o|column a=id + 1", "o", "total", "x", "a", "x(o)|a=id + 1|total=o.total" },
    { "sort s o", "o", "day", "s", NULL, "s(o)|order=o.day" },
    { "filter f o|condition=true\ntarget t|datastore=dw.t", "o", "id", "t", NULL,
      "f(o)|true; t(f)|id=o.id" },
    { "target t c|datastore=shop.codes", "c", "city", "t", "code", "t(c)|code=c.city" },
    { "target t c|datastore=shop.codes", "c", "city", "t", NULL, NULL, "has no column “city”" },
    { SOURCE_O "target t l|datastore=dw.t|column n=n", "o", "day", "t", NULL,
      "t(join)|n=n|day=o.day; join(l,o)|l.order_id = o.id" },
    { SOURCE_E "target t c|datastore=dw.t|column id=id", "e", "what", "t", NULL, NULL,
      "is not joined" },
    { "aggregate a o|column n=count(*)\ntarget t a|datastore=dw.t", "o", "day", "t", NULL, NULL,
      "does not get as far" },
    { "expression x o|column a=id", "x", "a", "o", "id", NULL, "towards the target" },
    { "filter f o", "o", "id", "f", NULL, NULL, "takes no columns" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrEdit) edit = begin (cases[i].lines);
      g_autoptr (GError) error = NULL;
      g_autofree char *outcome = mr_edit_drop_column (edit, "m", cases[i].from, cases[i].column,
                                                      cases[i].to, cases[i].onto, NULL, &error);

      g_test_message ("%s: %s", cases[i].lines, outcome != NULL ? outcome : error->message);
      if (cases[i].refusal != NULL)
        g_assert_true (error != NULL && strstr (error->message, cases[i].refusal) != NULL);
      else
        assert_drawn (edit, cases[i].drawn);
    }
}

static void
test_insert (void)
{
  static const struct
  {
    const char *lines;
    MrComponentKind kind;
    const char *subject, *after[3], *before;
    gboolean forks;
    const char *drawn;
  } cases[] = {
    { "sort a o\nsort b o",
      MR_COMPONENT_FILTER,
      NULL,
      { "o" },
      NULL,
      FALSE,
      "a(filter); b(filter); filter(o)" },
    { "sort a o\nsort b o",
      MR_COMPONENT_FILTER,
      NULL,
      { "o" },
      "b",
      FALSE,
      "a(o); b(filter); filter(o)" },
    { "sort a o", MR_COMPONENT_FILTER, NULL, { "o" }, NULL, TRUE, "a(o); filter(o)" },
    { "sort a o",
      MR_COMPONENT_SPLIT,
      NULL,
      { "o" },
      NULL,
      FALSE,
      "a(split.matching); split(o)|matching=true|rest=" },
    { "sort a o", MR_COMPONENT_VALUES, NULL, { "o" }, NULL, FALSE, "a(o); values()" },
    { SOURCE_O SOURCE_L,
      MR_COMPONENT_JOIN,
      NULL,
      { "o", "l" },
      NULL,
      FALSE,
      "join(o,l)|o.id = l.order_id" },
    { "sort a o", MR_COMPONENT_SET, NULL, { "o", "a" }, NULL, FALSE, "a(o); set(o,a)" },
    { "sort a e",
      MR_COMPONENT_TARGET,
      "dw.t",
      { "e" },
      NULL,
      FALSE,
      "a(e); t(e)|Order_Id=e.Order_Id|what=e.what" },
    { SOURCE_L,
      MR_COMPONENT_TARGET,
      "shop.events",
      { "l" },
      NULL,
      FALSE,
      "events(l)|Order_Id=l.order_id" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrEdit) edit = begin (cases[i].lines);
      MrSpot spot = { .after = cases[i].after, .before = cases[i].before, .forks = cases[i].forks };
      g_autofree char *name =
          mr_edit_insert (edit, "m", cases[i].kind, cases[i].subject, &spot, NULL);

      g_assert_nonnull (name);
      assert_drawn (edit, cases[i].drawn);
    }
}

static void
test_make_room (void)
{
  g_autoptr (MrEdit) edit = begin ("sort a o");

  mr_edit_move (edit, "m", "o", 0, 50, NULL);
  mr_edit_move (edit, "m", "a", 300, 50, NULL);
  g_free (mr_edit_insert (edit, "m", MR_COMPONENT_FILTER, NULL,
                          &(MrSpot){ .after = (const char *[]){ "o", NULL } }, NULL));
  g_assert_true (mr_edit_lay_out (edit, "m", MR_LAYOUT_UNPLACED, NULL, NULL, NULL));
  g_assert_cmpint (mr_mapping_find (get_mapping (edit), "a")->x, ==, 600);
  g_assert_cmpint (mr_mapping_find (get_mapping (edit), "filter")->y, ==, 50);
}

static void
test_attach_and_extract (void)
{
  g_autoptr (MrEdit) edit =
      begin (SOURCE_L "filter f o\njoin j f\ntarget t|datastore=dw.t|column n=1");

  g_assert_true (mr_edit_attach (edit, "m", "l", "j", -1, NULL));
  g_assert_true (mr_edit_attach (edit, "m", "j", "t", -1, NULL));
  g_assert_true (mr_edit_extract (edit, "m", "f", NULL));
  assert_drawn (edit, "j(o,l)|o.id = l.order_id; t(j)|n=1");
  g_assert_false (mr_edit_attach (edit, "m", "l", "j", -1, NULL));
  g_assert_false (mr_edit_attach (edit, "m", "l", "o", -1, NULL));
  g_assert_true (mr_edit_turn_round (edit, "m", "l", NULL));
  assert_drawn (edit, "j(o,)|o.id = l.order_id; t(j)|n=1; l()");
  g_assert_cmpstr (mr_object_get_name (mr_propose_target_connection (mr_edit_get_draft (edit))), ==,
                   "dw");
}

static const MrCard *
find_card (const MrDiagram *diagram, const char *name)
{
  const GPtrArray *cards = mr_diagram_get_cards (diagram);
  guint i = 0;

  while (!g_str_equal (((const MrCard *) cards->pdata[i])->name, name))
    i++;
  return cards->pdata[i];
}

static void
test_diagram (void)
{
  g_autoptr (MrAnalysis) analysis =
      mr_test_analyse ("join j o c|condition=o.customer_id = c.id\n"
                       "aggregate a j|group city=city|column spent=sum(total)\n"
                       "target t a|datastore=shop.events|column what=spent::text\n"
                       "expression x c|column bad=nope");
  g_autoptr (MrDiagram) diagram = mr_diagram_new (analysis);
  const GPtrArray *orders = find_card (diagram, "o")->columns;
  const GPtrArray *stored = find_card (diagram, "t")->columns;
  g_autoptr (GPtrArray) path = mr_card_column_list_path (stored->pdata[0]);
  g_autoptr (GArray) hops = mr_flow_list_hops (path->pdata[1]);

  g_assert_cmpuint (find_card (diagram, "j")->columns->len, ==, 0);
  g_assert_cmpstr (find_card (diagram, "j")->summary, ==, "o.customer_id = c.id");
  g_assert_true (((const MrCardColumn *) orders->pdata[0])->key);
  for (guint i = 0; i < orders->len; i++)
    g_assert_cmpint (mr_card_column_is_in_use (orders->pdata[i]), ==, i == 1 || i == 3);
  g_assert_true (((const MrCardColumn *) stored->pdata[1])->unmapped);

  g_assert_cmpuint (path->len, ==, 2);
  g_assert_true (((const MrFlow *) path->pdata[1])->from == orders->pdata[3]);
  g_assert_cmpuint (hops->len, ==, 2);
  g_assert_cmpstr (g_array_index (hops, MrHop, 1).node->component->name, ==, "j");

  g_assert_true (find_card (diagram, "x")->failed);
  g_assert_nonnull (strstr (find_card (diagram, "x")->problem, "nope"));
  g_assert_true (((const MrCardColumn *) find_card (diagram, "x")->columns->pdata[0])->faulty);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/gesture/drop-column", test_drop_column);
  g_test_add_func ("/gesture/insert", test_insert);
  g_test_add_func ("/gesture/make-room", test_make_room);
  g_test_add_func ("/gesture/attach-and-extract", test_attach_and_extract);
  g_test_add_func ("/gesture/diagram", test_diagram);
  return g_test_run ();
}
