#include "mr-test-design.h"

static const char *const tables[][4] = {
  { "c", "customers", "id", "id!integer name:text(20) city:text boss:integer" },
  { "o", "orders", "id", "id!integer customer_id:integer day!date total:decimal(10,2)" },
  { "l", "lines", "order_id,n", "order_id!integer n!integer qty!integer weight:float" },
  { "e", "events", NULL, "Order_Id:integer what:text" },
  { NULL, "codes", "code", "code:text" },
  { NULL, "report", NULL, "id:integer" },
};

static MrDatastore *
make_table (const char *const *table)
{
  MrDatastore *datastore = mr_datastore_new ("shop", table[1]);
  g_auto (GStrv) columns = g_strsplit (table[3], " ", -1);

  mr_properties_set (datastore->object.properties, "key", table[2]);
  for (guint i = 0; columns[i] != NULL; i++)
    {
      g_auto (GStrv) parts = g_strsplit_set (columns[i], ":!", 2);
      MrType type;

      g_assert_true (mr_type_parse (parts[1], &type, NULL));
      mr_datastore_add_column (datastore, parts[0], type)->required =
          strchr (columns[i], '!') != NULL;
    }
  if (g_str_equal (table[1], "report"))
    mr_properties_set (datastore->object.properties, "view", "true");
  if (g_str_equal (table[1], "customers"))
    g_ptr_array_add (datastore->references,
                     mr_reference_new ((const char *[]){ "boss", NULL }, "shop.customers",
                                       (const char *[]){ "id", NULL }));
  if (g_str_equal (table[1], "lines"))
    g_ptr_array_add (datastore->references,
                     mr_reference_new ((const char *[]){ "order_id", NULL }, "shop.orders",
                                       (const char *[]){ "id", NULL }));
  return datastore;
}

MrProject *
mr_test_shop_new (void)
{
  MrProject *project = mr_project_new (".");

  mr_project_put (project, mr_object_new (MR_OBJECT_CONNECTION, "shop"));
  mr_project_put (project, mr_object_new (MR_OBJECT_CONNECTION, "dw"));
  mr_project_put (project, mr_object_new (MR_OBJECT_VARIABLE, "Region"));
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    mr_project_put (project, make_table (tables[i]));
  mr_project_put (project, mr_test_mapping_new (
                               "per_city", "input people|column city=text|column id=integer\n"
                                           "aggregate a people|group city=city|column top=max(id)\n"
                                           "output out a|column city=city|column top=top"));
  mr_project_put (project,
                  mr_test_mapping_new ("loop", "reuse r|mapping=loop\noutput out r|column x=1"));
  return project;
}

static void
add_setting (MrComponent *component, const char *setting)
{
  g_auto (GStrv) sides = g_strsplit (setting, "=", 2);
  g_auto (GStrv) words = g_strsplit (sides[0], " ", 2);

  for (MrItemRole role = 0; role < MR_N_ITEM_ROLES; role++)
    if (g_str_equal (words[0], mr_item_role_get_name (role)))
      {
        mr_component_add_item (component, role, words[1], sides[1]);
        return;
      }
  mr_properties_set (component->properties, sides[0], sides[1]);
}

static void
add_source (MrMapping *mapping, const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (tables); i++)
    if (g_strcmp0 (tables[i][0], name) == 0 && mr_mapping_find (mapping, name) == NULL)
      {
        g_autofree char *datastore = g_strconcat ("shop.", tables[i][1], NULL);

        mr_properties_set (mr_mapping_add (mapping, MR_COMPONENT_SOURCE, name)->properties,
                           "datastore", datastore);
      }
}

MrMapping *
mr_test_mapping_new (const char *name, const char *lines)
{
  MrMapping *mapping = mr_mapping_new (name);
  g_auto (GStrv) list = g_strsplit (lines, "\n", -1);

  for (guint i = 0; list[i] != NULL && *list[i] != '\0'; i++)
    {
      g_auto (GStrv) settings = g_strsplit (list[i], "|", -1);
      g_auto (GStrv) words = g_strsplit (settings[0], " ", -1);
      MrComponentKind kind = 0;
      MrComponent *component;

      while (!g_str_equal (mr_component_kind_get_spec (kind)->name, words[0]))
        kind++;
      component = mr_component_new (kind, words[1]);
      for (guint j = 2; words[j] != NULL; j++)
        {
          add_source (mapping, words[j]);
          mr_component_set_input (component, j - 2, words[j]);
        }
      for (guint j = 1; settings[j] != NULL; j++)
        add_setting (component, settings[j]);
      g_ptr_array_add (mapping->components, component);
    }
  return mapping;
}

MrAnalysis *
mr_test_analyse (const char *lines)
{
  g_autoptr (MrProject) project = mr_test_shop_new ();
  g_autoptr (MrMapping) mapping = mr_test_mapping_new ("m", lines);

  g_test_message ("%.300s", lines);
  return mr_analysis_new (project, mapping);
}

const MrNode *
mr_test_get_last_node (const MrAnalysis *analysis)
{
  const GPtrArray *components = mr_analysis_get_mapping (analysis)->components;

  return mr_analysis_find_node (analysis,
                                mr_component_get_name (components->pdata[components->len - 1]));
}
