/* Ticking and unticking in a schema tree. */
#include "run/inspect/mr-path-picks.h"

#include "base/mr-names.h"

#include <glib/gstdio.h>

static const char schema[] =
    "<schema xmlns='http://www.w3.org/2001/XMLSchema'><element name='o'><complexType><sequence>"
    "<element name='id' type='int'/><element name='ids' type='int'/>"
    "<element name='l' maxOccurs='9'><complexType><sequence>"
    "<element name='a' type='int'/><element name='b' type='int'/>"
    "</sequence></complexType></element></sequence></complexType></element></schema>";

static void
check_click (MrSchemaTree *tree, const char *before, const char *path, MrPickState state,
             const char *after)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autoptr (GPtrArray) entries = mr_schema_tree_list (tree, parent, NULL);
  g_autoptr (GPtrArray) picks = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) paths = mr_name_list_parse (before);
  g_autofree char *result = NULL;
  guint index = 0;

  while (!g_str_equal (((MrSchemaEntry *) entries->pdata[index])->path, path))
    index++;
  for (guint i = 0; paths[i] != NULL; i++)
    g_ptr_array_add (picks, g_strdup (paths[i]));
  g_assert_cmpint (mr_path_picks_get_state (picks, entries->pdata[index]), ==, state);
  mr_path_picks_set (picks, tree, entries->pdata[index], state != MR_PICK_WHOLLY);
  g_ptr_array_add (picks, NULL);
  result = g_strjoinv (",", (GStrv) picks->pdata);
  g_assert_cmpstr (result, ==, after);
}

static void
test_clicks (void)
{
  g_autofree char *folder = g_dir_make_tmp (NULL, NULL);
  g_autofree char *path = g_build_filename (folder, "o.xsd", NULL);
  g_autoptr (MrProject) project = mr_project_new (folder);
  g_autoptr (MrSchemaTree) tree = NULL;

  g_assert_true (g_file_set_contents (path, schema, -1, NULL));
  tree = mr_schema_tree_new (project, "o.xsd", NULL);
  check_click (tree, "/o/id", "/o/ids", MR_PICK_NONE, "/o/id,/o/ids");
  check_click (tree, "/o/id,/o/ids", "/o/id", MR_PICK_WHOLLY, "/o/ids");
  check_click (tree, "/o/l/a,/o/id", "/o/l", MR_PICK_PARTLY, "/o/id,/o/l");
  check_click (tree, "/o", "/o/l/a", MR_PICK_WHOLLY, "/o/id,/o/ids,/o/l/b");
  check_click (tree, "/o/*", "/o/id", MR_PICK_WHOLLY, "/o/ids");
  check_click (tree, "/o/*", "/o/l", MR_PICK_NONE, "/o/*,/o/l");
  g_remove (path);
  g_rmdir (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/path-picks/clicks", test_clicks);
  return g_test_run ();
}
