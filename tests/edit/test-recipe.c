#include "../model/mr-test-design.h"
#include "base/mr-error.h"
#include "edit/mr-edit-recipe.h"

static MrEdit *
start (const MrAnalysis *analysis)
{
  g_autoptr (MrProject) project = mr_project_copy (mr_analysis_get_project (analysis));

  mr_project_put (project, mr_object_ref (mr_analysis_get_mapping (analysis)));
  return mr_edit_new (project, "test");
}

static const MrComponent *
find (MrEdit *edit, const char *name)
{
  return mr_mapping_find (mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, "m"), name);
}

static void
test_recipes_check (void)
{
  static const char *const designs[] = { [MR_RECIPES_SUMMARY] = "aggregate x o",
                                         [MR_RECIPES_WINDOW] = "window x o",
                                         [MR_RECIPES_ORDER] = "sort x o" };

  for (MrRecipeUse use = 0; use < G_N_ELEMENTS (designs); use++)
    {
      g_autoptr (MrAnalysis) before = mr_test_analyse (designs[use]);
      const MrNode *node = mr_analysis_find_node (before, "x");
      g_autoptr (MrEdit) edit = start (before);
      g_autoptr (MrAnalysis) after = NULL;

      for (const MrRecipe *recipe = mr_recipes_get (use); recipe->title != NULL; recipe++)
        for (int slot = MR_ALL_ROWS; slot < (int) node->scope->len; slot++)
          if (mr_recipe_takes (recipe, node, slot))
            g_assert_cmpint (
                mr_edit_add_recipe (edit, "m", node,
                                    use == MR_RECIPES_ORDER ? MR_ITEM_ORDER : MR_ITEM_COLUMN,
                                    recipe, slot, NULL),
                >=, 0);
      after = mr_analysis_new (mr_edit_get_draft (edit),
                               mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, "m"));
      g_assert_true (mr_analysis_find_node (after, "x")->valid);
    }
}

static void
test_pick (void)
{
  g_autoptr (MrAnalysis) analysis = mr_test_analyse ("aggregate x o|group d=DAY");
  const MrNode *node = mr_analysis_find_node (analysis, "x");
  g_autofree gboolean *picked = mr_node_dup_picked (node, MR_ITEM_GROUP);
  g_autoptr (MrEdit) edit = start (analysis);

  g_assert_true (picked[2] && !picked[1]);
  g_assert_true (mr_edit_pick_column (edit, "m", node, MR_ITEM_GROUP, 2, FALSE, NULL));
  g_assert_true (mr_edit_pick_column (edit, "m", node, MR_ITEM_GROUP, 1, TRUE, NULL));
  g_assert_cmpuint (find (edit, "x")->items->len, ==, 1);
  g_assert_cmpstr (((MrItem *) find (edit, "x")->items->pdata[0])->text, ==, "o.customer_id");
}

static void
test_target (void)
{
  g_autoptr (MrAnalysis) analysis =
      mr_test_analyse ("target t o|datastore=dw.t|column id=id|column day=day");
  const MrNode *node = mr_analysis_find_node (analysis, "t");
  g_autoptr (MrEdit) edit = start (analysis);
  g_autoptr (GError) error = NULL;

  g_assert_false (mr_edit_mark_key (edit, "m", node, 0, FALSE, NULL));
  g_assert_true (mr_edit_mark_key (edit, "m", node, 1, TRUE, NULL));
  g_assert_cmpstr (mr_component_get (find (edit, "t"), "key"), ==, "id,day");
  g_assert_false (mr_edit_redraw (edit, "m", "select\nnope from shop.orders", &error));
  g_assert_cmpuint (mr_error_get_place (error).line, ==, 2);
  g_assert_cmpint (mr_error_get_place (error).start, ==, 7);
}

static void
test_extend (void)
{
  g_autofree char *both = mr_condition_extend ("a OR b", "c");

  g_assert_cmpstr (both, ==, "(a OR b)\nAND c");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/recipe/check", test_recipes_check);
  g_test_add_func ("/recipe/pick", test_pick);
  g_test_add_func ("/recipe/target", test_target);
  g_test_add_func ("/recipe/extend", test_extend);
  return g_test_run ();
}
