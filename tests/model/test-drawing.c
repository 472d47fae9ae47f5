#include "model/mr-layout.h"
#include "model/mr-proposal.h"
#include "mr-test-design.h"

#define SIDE 100

static MrSize
measure (const MrNode *node G_GNUC_UNUSED, gpointer data G_GNUC_UNUSED)
{
  return (MrSize){ SIDE, SIDE };
}

static void
assert_tidy (const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    {
      const MrComponent *a = mapping->components->pdata[i];

      g_assert_true (a->placed);
      for (guint port = 0; port < a->inputs->len; port++)
        g_assert_cmpint (mr_mapping_find (mapping, a->inputs->pdata[port])->x + SIDE, <, a->x);
      for (guint j = 0; j < i; j++)
        {
          const MrComponent *b = mapping->components->pdata[j];

          g_assert_true (ABS (a->x - b->x) >= SIDE || ABS (a->y - b->y) >= SIDE);
        }
    }
}

static void
test_layout (void)
{
  g_autoptr (MrProject) project = mr_test_shop_new ();
  g_autoptr (MrMapping) mapping = mr_test_mapping_new (
      "m", "filter f c\njoin j l o\njoin k j f\njoin m k l\ntarget t m\ntarget u j");
  MrComponent *join = mr_mapping_find (mapping, "j");
  int x, y;

  mr_mapping_lay_out (mapping, project, MR_LAYOUT_ALL, measure, NULL);
  assert_tidy (mapping);
  g_assert_cmpint (join->y, <, mr_mapping_find (mapping, "f")->y);

  x = join->x;
  y = join->y;
  mr_component_set_input (mr_mapping_add (mapping, MR_COMPONENT_FILTER, "new"), 0, "l");
  mr_mapping_add (mapping, MR_COMPONENT_SOURCE, "alone");
  mr_mapping_lay_out (mapping, project, MR_LAYOUT_UNPLACED, measure, NULL);
  assert_tidy (mapping);
  g_assert_true (join->x == x && join->y == y);
}

static void
test_join (void)
{
  static const char *const cases[][2] = {
    { "join j o l", "o.id = l.order_id" },
    { "expression x o|column ref=id\njoin j l x", "l.order_id = x.ref" },
    { "source b|datastore=shop.customers\njoin j c b", "c.boss = b.id" },
    { "join j c o", "c.id = o.customer_id" },
    { "aggregate a l|group orderid=order_id + 0\njoin j e a", "e.Order_Id = a.orderid" },
    { "join j c l", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAnalysis) analysis = mr_test_analyse (cases[i][0]);
      const GPtrArray *inputs = mr_test_get_last_node (analysis)->inputs;
      g_autofree char *condition = mr_propose_join (inputs->pdata[0], inputs->pdata[1]);

      g_assert_cmpstr (condition, ==, cases[i][1]);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/drawing/layout", test_layout);
  g_test_add_func ("/drawing/join", test_join);
  return g_test_run ();
}
