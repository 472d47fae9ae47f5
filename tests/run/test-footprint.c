#include "run/mr-footprint.h"

static void
add_mapping (MrProject *project, const char *name, const char *group)
{
  MrMapping *mapping = mr_mapping_new (name);
  MrDatastore *source = mr_datastore_new ("shop", name);

  mr_properties_set (mr_mapping_add (mapping, MR_COMPONENT_SOURCE, "rows")->properties, "datastore",
                     source->object.name);
  mr_properties_set (mapping->object.properties, "strategy", "realtime");
  mr_properties_set (mapping->object.properties, "group", group);
  mr_project_put (project, source);
  mr_project_put (project, mapping);
}

static void
test_outdated (void)
{
  static const struct
  {
    MrObjectKind kind;
    gboolean outdated;
    const char *name;
    const char *property, *value; /* without these, a component is moved */
  } cases[] = {
    { MR_OBJECT_MAPPING, FALSE, "orders" },
    { MR_OBJECT_MAPPING, TRUE, "orders", "capture", "query" },
    { MR_OBJECT_MAPPING, TRUE, "lines", "capture", "query" },
    { MR_OBJECT_MAPPING, TRUE, "lines", "group", NULL },
    { MR_OBJECT_MAPPING, FALSE, "stock", "capture", "query" },
    { MR_OBJECT_MAPPING, TRUE, "stock", "group", "sales" },
    { MR_OBJECT_DATASTORE, TRUE, "shop.lines", "generated", "true" },
    { MR_OBJECT_DATASTORE, FALSE, "shop.stock", "generated", "true" },
  };
  g_autoptr (MrProject) started = mr_project_new ("/");

  add_mapping (started, "orders", "sales");
  add_mapping (started, "lines", "sales");
  add_mapping (started, "stock", NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrProject) present = mr_project_copy (started);
      MrObject *object = mr_object_copy (mr_project_get (started, cases[i].kind, cases[i].name));

      if (cases[i].property != NULL)
        mr_properties_set (object->properties, cases[i].property, cases[i].value);
      else
        ((MrComponent *) ((MrMapping *) object)->components->pdata[0])->placed = TRUE;
      mr_project_put (present, object);
      g_assert_cmpint (mr_run_is_outdated (started, present, "orders"), ==, cases[i].outdated);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/run/footprint/outdated", test_outdated);
  return g_test_run ();
}
