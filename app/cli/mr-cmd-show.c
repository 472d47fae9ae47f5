#include "mr-commands.h"

#include "km/mr-module.h"
#include "model/mr-select-export.h"
#include "mr-terminal.h"
#include "mr-workflow-listing.h"
#include "store/mr-object-xml.h"

static void
show_text (MrCli *cli, const char *name, const char *language, const char *text)
{
  g_autoptr (MrListing) listing = NULL;

  if (cli->format == MR_FORMAT_TABLE)
    {
      mr_terminal_print_text (text);
      return;
    }
  listing = mr_listing_add_column (mr_listing_new (cli->format, "name"), language);
  mr_listing_add_text (listing, name);
  mr_listing_add_text (listing, text);
  mr_listing_print (listing);
}

/* Clears *@error, which says that the project has no such object, if there is such a module. */
static gboolean
show_built_in_module (MrCli *cli, const char *name, GError **error)
{
  g_autoptr (MrModule) module = NULL;

  if (g_str_has_prefix (name, "module:"))
    {
      g_clear_error (error);
      module = mr_module_find (cli->project, name + strlen ("module:"), error);
    }
  else if (g_error_matches (*error, MR_ERROR, MR_ERROR_NOT_FOUND))
    module = mr_module_find (cli->project, name, NULL);
  if (module == NULL)
    return FALSE;

  g_clear_error (error);
  show_text (cli, module->name, "xml", module->source);
  return TRUE;
}

static gboolean
show_sql (MrCli *cli, const MrPath *path, GError **error)
{
  g_autoptr (MrAnalysis) analysis = NULL;
  g_autofree char *sql = NULL;

  if (path->object->kind != MR_OBJECT_MAPPING)
    return mr_fail (error, MR_ERROR_USAGE, _ ("--sql shows mappings, and “%s” is not one."),
                    path->object->name);

  analysis = mr_analysis_new (cli->project, (const MrMapping *) path->object);
  sql = mr_analysis_to_select (analysis, path->component != NULL ? path->component->name : NULL,
                               error);
  if (sql == NULL)
    return FALSE;
  show_text (cli, path->object->name, "sql", sql);
  return TRUE;
}

static MrListing *
list_by_context (MrCli *cli, const char *columns, GHashTable *table)
{
  MrListing *listing = mr_listing_new (cli->format, columns);
  g_autoptr (GList) contexts = NULL;

  contexts = g_list_sort (g_hash_table_get_keys (table), (GCompareFunc) g_strcmp0);
  for (GList *context = contexts; context != NULL; context = context->next)
    {
      mr_listing_add_text (listing, context->data);
      mr_listing_add_text (listing, g_hash_table_lookup (table, context->data));
    }
  return listing;
}

/* @only may be NULL, here and below. */
static MrListing *
list_columns (MrCli *cli, const MrDatastore *datastore, const MrColumn *only)
{
  MrListing *listing = mr_listing_new (
      cli->format, "column type key required declared native format path description");
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);

  for (guint i = 0; i < datastore->columns->len; i++)
    {
      const MrColumn *column = datastore->columns->pdata[i];

      if (only != NULL && only != column)
        continue;
      mr_listing_add_text (listing, column->name);
      mr_listing_take_text (listing, mr_type_to_string (column->type));
      mr_listing_add_boolean (listing, g_strv_contains ((const char *const *) key, column->name));
      mr_listing_add_boolean (listing, column->required);
      mr_listing_add_boolean (listing, column->declared);
      mr_listing_add_text (listing, column->native);
      mr_listing_add_text (listing, column->format);
      mr_listing_add_text (listing, column->path);
      mr_listing_add_text (listing, column->description);
    }
  return listing;
}

/* A table names each component once, and the other formats on every row. */
static void
add_setting (MrCli *cli, MrListing *listing, const MrComponent *component, guint *count,
             const char *setting, const char *name, const char *value)
{
  gboolean named = (*count)++ == 0 || cli->format != MR_FORMAT_TABLE;

  mr_listing_add_text (listing, named ? component->name : NULL);
  mr_listing_add_text (listing, named ? mr_component_kind_get_spec (component->kind)->name : NULL);
  mr_listing_add_text (listing, setting);
  mr_listing_add_text (listing, name);
  mr_listing_add_text (listing, value);
}

static void
add_component (MrCli *cli, MrListing *listing, const MrComponent *component)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  guint count = 0;

  for (guint i = 0; i < component->inputs->len; i++)
    add_setting (cli, listing, component, &count, spec->variadic ? "input" : spec->ports[i], NULL,
                 component->inputs->pdata[i]);
  for (const MrPropertySpec *property = spec->properties; property->name != NULL; property++)
    if (mr_component_get (component, property->name) != NULL)
      add_setting (cli, listing, component, &count, property->name, NULL,
                   mr_component_get (component, property->name));
  for (guint i = 0; i < component->items->len; i++)
    {
      const MrItem *item = component->items->pdata[i];

      add_setting (cli, listing, component, &count, mr_item_role_get_name (item->role), item->name,
                   item->text);
    }
  if (count == 0)
    add_setting (cli, listing, component, &count, NULL, NULL, NULL);
}

static MrListing *
list_components (MrCli *cli, const MrMapping *mapping, const MrComponent *only)
{
  MrListing *listing = mr_listing_new (cli->format, "component kind setting name value");

  for (guint i = 0; i < mapping->components->len; i++)
    if (only == NULL || only == mapping->components->pdata[i])
      add_component (cli, listing, mapping->components->pdata[i]);
  return listing;
}

static MrListing *
list_properties (MrCli *cli, const MrObject *object)
{
  MrListing *facts = mr_listing_new (cli->format, "kind name");

  mr_listing_add_text (facts, mr_object_kind_get_name (object->kind));
  mr_listing_add_text (facts, object->name);
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (object->kind); spec->name != NULL;
       spec++)
    if (mr_properties_is_set (object->properties, spec->name)
        || (spec->fallback != NULL && object->kind != MR_OBJECT_DATASTORE))
      mr_listing_add_text (mr_listing_add_column (facts, spec->name),
                           mr_object_get (object, spec->name));
  return facts;
}

static void
show_object (MrCli *cli, const MrPath *path)
{
  g_autoptr (MrListing) listing = NULL;
  const char *name;

  switch (path->object->kind)
    {
    case MR_OBJECT_CONNECTION:
      listing = list_by_context (cli, "context url", ((const MrConnection *) path->object)->urls);
      name = "urls";
      break;
    case MR_OBJECT_VARIABLE:
      listing = list_by_context (cli, "context value", ((const MrVariable *) path->object)->values);
      name = "values";
      break;
    case MR_OBJECT_DATASTORE:
      listing = list_columns (cli, (const MrDatastore *) path->object, path->column);
      name = "columns";
      break;
    case MR_OBJECT_MAPPING:
      listing = list_components (cli, (const MrMapping *) path->object, path->component);
      name = "components";
      break;
    case MR_OBJECT_WORKFLOW:
      listing =
          mr_listing_new_for_steps (cli->format, (const MrWorkflow *) path->object, path->step);
      name = "steps";
      break;
    default:
      listing = list_properties (cli, path->object);
      name = NULL;
      break;
    }

  if (name != NULL)
    mr_listing_set_facts (listing, list_properties (cli, path->object), name);
  mr_listing_print (listing);
}

static gboolean
run (MrCli *cli, GError **error)
{
  gboolean sql = FALSE;
  const MrOption options[] = {
    { "sql", NULL, N_ ("Show a mapping, or the rows at a component, as a SELECT"), &sql },
    { NULL },
  };
  MrPath path;

  if (!mr_cli_parse (cli, options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;
  if (!mr_path_resolve (cli->project, mr_cli_get_argument (cli, 0), &path, error))
    return !sql && show_built_in_module (cli, mr_cli_get_argument (cli, 0), error);
  if (sql)
    return show_sql (cli, &path, error);

  if (path.object->kind == MR_OBJECT_MODULE || path.object->kind == MR_OBJECT_TEST)
    {
      g_autofree char *xml = mr_object_to_xml (path.object);

      show_text (cli, path.object->name, "xml", xml);
    }
  else
    show_object (cli, &path);
  return TRUE;
}

const MrCommand mr_command_show = {
  .name = "show",
  .synopsis = "OBJECT [--sql]",
  .summary = N_ ("Show one object, column or component"),
  .details = N_ ("OBJECT is named as for “set”. A module or test is shown as its XML."),
  .examples = "shop.orders\n"
              "sales\n"
              "sales --sql\n"
              "module:sync > my_sync.xml",
  .min_arguments = 1,
  .max_arguments = 1,
  .run = run,
};
