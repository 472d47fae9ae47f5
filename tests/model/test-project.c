#include "model/mr-dependency.h"
#include "mr-test-design.h"
#include "mr-test-files.h"

static void
test_normalize (void)
{
  static const char *const cases[][3] = {
    { "header", "YES", "true" }, { "header", "maybe", NULL },     { "skip", "007", "7" },
    { "skip", "-1", NULL },      { "decimal", "Comma", "comma" }, { "decimal", "dot", NULL },
    { "key", " a , b", "a,b" },  { "separator", " ", " " },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const MrPropertySpec *spec =
          mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_DATASTORE), cases[i][0], NULL);
      g_autofree char *value = mr_property_spec_normalize (spec, cases[i][1], NULL);

      g_assert_cmpstr (value, ==, cases[i][2]);
    }
}

static void
test_snapshots (void)
{
  g_autoptr (MrProject) before = mr_test_shop_new ();
  g_autoptr (MrProject) after = mr_project_copy (before);
  const MrDatastore *orders = mr_project_find (after, MR_OBJECT_DATASTORE, "SHOP.Orders", NULL);
  MrDatastore *changed = mr_object_copy (orders);
  g_autoptr (GArray) changes = NULL;
  g_autoptr (GError) error = NULL;

  mr_datastore_add_column (changed, "note", mr_type_of (MR_KIND_TEXT));
  mr_project_put (after, changed);
  mr_project_put (after, mr_datastore_new ("shop", "ORDERS"));
  mr_project_remove (after, MR_OBJECT_CONNECTION, "dw");

  changes = mr_project_diff (before, after);
  g_assert_cmpuint (changes->len, ==, 3);
  g_assert_null (g_array_index (changes, MrChange, 0).after);
  g_assert_null (g_array_index (changes, MrChange, 1).before);
  g_assert_true (g_array_index (changes, MrChange, 2).after == &changed->object);
  g_assert_cmpuint (orders->columns->len, ==, 4);
  g_assert_null (mr_project_find (after, MR_OBJECT_DATASTORE, "shop.Orders", &error));
  mr_assert_error_has (error, "letter case");
}

static void
test_order (void)
{
  /* "Ab" is a mapping A that fills dw.A from dw.B. */
  static const char *const cases[][2] = {
    { "Ax Bx Cx", "ABC" },
    { "Ac Bx Cb", "BCA" },
    { "Aa Ba", "AB" },
    { "Ab Bc Ca", "“A” → “C” → “B” → “A”" },
  };
  g_autoptr (MrProject) project = mr_test_shop_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GPtrArray) mappings = g_ptr_array_new_with_free_func (mr_object_unref);
      g_auto (GStrv) words = g_strsplit (cases[i][0], " ", -1);
      g_autoptr (GString) names = g_string_new (NULL);
      g_autoptr (GPtrArray) ordered = NULL;
      g_autoptr (GError) error = NULL;

      for (guint j = 0; words[j] != NULL; j++)
        {
          g_autofree char *lines =
              g_strdup_printf ("source s|datastore=dw.%c\ntarget t s|datastore=dw.%c",
                               g_ascii_toupper (words[j][1]), words[j][0]);

          g_ptr_array_add (mappings, mr_test_mapping_new ((char[]){ words[j][0], '\0' }, lines));
        }
      ordered = mr_mappings_order (project, mappings, &error);
      for (guint j = 0; ordered != NULL && j < ordered->len; j++)
        g_string_append (names, mr_object_get_name (ordered->pdata[j]));
      mr_assert_contains (error != NULL ? error->message : names->str, cases[i][1]);
    }
}

static void
test_sources_through_reuse (void)
{
  g_autoptr (MrProject) project = mr_test_shop_new ();
  g_autoptr (MrMapping) mapping =
      mr_test_mapping_new ("m", "reuse r|mapping=inner\nreuse q|mapping=loop");
  g_autoptr (GPtrArray) sources = NULL;

  mr_project_put (project,
                  mr_test_mapping_new ("inner", "source s|datastore=SHOP.ORDERS\noutput out o"));
  sources = mr_mapping_list_sources (project, mapping);
  g_assert_cmpuint (sources->len, ==, 1);
  g_assert_cmpstr (sources->pdata[0], ==, "shop.orders");
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/project/normalize", test_normalize);
  g_test_add_func ("/project/snapshots", test_snapshots);
  g_test_add_func ("/project/order", test_order);
  g_test_add_func ("/project/sources-through-reuse", test_sources_through_reuse);
  return g_test_run ();
}
