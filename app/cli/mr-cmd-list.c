#include "mr-commands.h"

#include "km/mr-module.h"
#include "model/mr-dependency.h"

static gboolean
parse_kind (const char *text, MrObjectKind *out_kind, GError **error)
{
  if (text == NULL)
    return TRUE;

  for (*out_kind = 0; *out_kind < MR_N_OBJECT_KINDS; ++*out_kind)
    {
      g_autofree char *plural = g_strconcat (mr_object_kind_get_name (*out_kind), "s", NULL);

      if (g_str_equal (text, plural) || g_str_equal (text, mr_object_kind_get_name (*out_kind)))
        return TRUE;
    }
  return mr_fail (error, MR_ERROR_USAGE,
                  _ ("Cannot list “%s”. Use contexts, connections, variables, modules, datastores, "
                     "mappings, workflows, tests, controls, actions or conditions."),
                  text);
}

/* Takes @names. */
static char *
join_names (GPtrArray *names)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < names->len; i++)
    g_string_append_printf (text, "%s%s", i > 0 ? ", " : "", (const char *) names->pdata[i]);
  g_ptr_array_unref (names);
  return g_string_free (text, FALSE);
}

static char *
describe_mapping (const MrProject *project, const MrMapping *mapping)
{
  g_autofree char *sources = join_names (mr_mapping_list_named_sources (project, mapping));
  g_autofree char *targets = join_names (mr_mapping_list_targets (project, mapping));

  return g_strconcat (mr_mapping_is_reusable (mapping) ? _ ("reusable") : targets,
                      *sources != '\0' ? " ← " : "", sources, NULL);
}

static char *
describe_datastore (const MrDatastore *datastore)
{
  guint count = datastore->columns->len;
  const char *key = mr_object_get (datastore, "key");

  if (key == NULL)
    return g_strdup_printf (ngettext ("%u column", "%u columns", count), count);
  return g_strdup_printf (ngettext ("%u column, key %s", "%u columns, key %s", count), count, key);
}

static char *
describe (MrCli *cli, gconstpointer object)
{
  const char *context = cli->context != NULL ? cli->context : MR_DEFAULT_CONTEXT;

  switch (((const MrObject *) object)->kind)
    {
    case MR_OBJECT_CONTEXT:
      return g_strdup (mr_object_get (object, "timezone"));
    case MR_OBJECT_CONNECTION:
      return g_strdup (mr_context_lookup (((const MrConnection *) object)->urls, context));
    case MR_OBJECT_VARIABLE:
      return g_strdup (mr_context_lookup (((const MrVariable *) object)->values, context));
    case MR_OBJECT_ACTION:
      return g_strdup (mr_object_get (object, "type"));
    case MR_OBJECT_TEST:
      return g_strdup (mr_object_get (object, "mapping"));
    case MR_OBJECT_CONDITION:
      return g_strdup (mr_object_get (object, "query"));
    case MR_OBJECT_DATASTORE:
      return describe_datastore (object);
    case MR_OBJECT_MAPPING:
      return describe_mapping (cli->project, object);
    case MR_OBJECT_WORKFLOW:
      return g_strdup_printf (
          ngettext ("%u step", "%u steps", ((const MrWorkflow *) object)->steps->len),
          ((const MrWorkflow *) object)->steps->len);
    default:
      return g_strdup (mr_object_get (object, "description"));
    }
}

static void
add_objects (MrCli *cli, MrListing *listing, MrObjectKind kind)
{
  const GPtrArray *objects = mr_project_list (cli->project, kind);

  for (guint i = 0; i < objects->len; i++)
    {
      mr_listing_add_text (listing, mr_object_kind_get_name (kind));
      mr_listing_add_text (listing, mr_object_get_name (objects->pdata[i]));
      mr_listing_take_text (listing, describe (cli, objects->pdata[i]));
    }
}

static void
add_built_in_modules (MrCli *cli, MrListing *listing)
{
  g_autoptr (GPtrArray) modules = mr_module_list_built_in ();

  for (guint i = 0; i < modules->len; i++)
    {
      const MrModule *module = modules->pdata[i];

      if (mr_project_get (cli->project, MR_OBJECT_MODULE, module->path) != NULL)
        continue;
      mr_listing_add_text (listing, mr_object_kind_get_name (MR_OBJECT_MODULE));
      mr_listing_add_text (listing, module->path);
      mr_listing_take_text (listing, g_strdup_printf (_ ("built-in %s module"),
                                                      mr_module_kind_get_name (module->kind)));
    }
}

static gboolean
run (MrCli *cli, GError **error)
{
  const MrOption options[] = { MR_OPTION_CONTEXT (cli), { NULL } };
  g_autoptr (MrListing) listing = NULL;
  MrObjectKind only = MR_N_OBJECT_KINDS;

  if (!mr_cli_parse (cli, options, error)
      || !parse_kind (mr_cli_get_argument (cli, 0), &only, error)
      || !mr_cli_open (cli, NULL, error))
    return FALSE;
  if (cli->context != NULL && !g_str_equal (cli->context, MR_DEFAULT_CONTEXT)
      && mr_project_find (cli->project, MR_OBJECT_CONTEXT, cli->context, error) == NULL)
    return FALSE;

  listing = mr_listing_new (cli->format, "kind name detail");
  for (MrObjectKind kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    if (only == kind || only == MR_N_OBJECT_KINDS)
      add_objects (cli, listing, kind);
  if (only == MR_OBJECT_MODULE)
    add_built_in_modules (cli, listing);
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_list = {
  .name = "list",
  .synopsis = "[KIND]",
  .summary = N_ ("List the objects of the repository"),
  .details = N_ ("KIND is contexts, connections, variables, modules, datastores, mappings, "
                 "workflows,\ncontrols, actions or conditions. "
                 "“list modules” includes the built-in ones."),
  .examples = "mappings\n"
              "datastores --format csv",
  .min_arguments = 0,
  .max_arguments = 1,
  .run = run,
};
