/* The bodies of the site's pages, those of datastores aside. */
#include "run/lineage/mr-site-private.h"

#include "base/mr-names.h"
#include "base/mr-secret.h"
#include "model/mr-dependency.h"
#include "model/mr-drawing.h"
#include "model/mr-select-export.h"

static gboolean
is_shown (const MrProperties *properties, const MrPropertySpec *spec)
{
  return mr_properties_is_set (properties, spec->name) && !(spec->flags & MR_PROPERTY_INTERNAL);
}

/* A line for each that is set, but for @except (nullable). */
static void
add_properties (MrSite *self, const MrProperties *properties, const char *except)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    {
      const char *value = mr_properties_get (properties, spec->name);

      if (!is_shown (properties, spec) || g_strcmp0 (spec->name, except) == 0)
        continue;
      mr_html_append (self->out, "<div><span class=\"quiet\">%s:</span> ", _ (spec->title));
      if (mr_property_spec_get_object_kind (spec) != MR_N_OBJECT_KINDS)
        mr_site_link (self, mr_property_spec_get_object_kind (spec), value);
      else
        mr_html_append (self->out, "<code class=\"prose\">%s</code>", value);
      g_string_append (self->out, "</div>\n");
    }
}

void
mr_site_add_overview (MrSite *self)
{
  const GPtrArray *incomplete = mr_lineage_get_incomplete (self->lineage);
  gboolean by_connection;
  char *svg = mr_site_draw_project (self, &by_connection);

  mr_html_append (self->out, "<h1>%s</h1>\n", self->title);
  for (guint i = 0; i < incomplete->len; i++)
    {
      if (i == 0)
        mr_html_append (self->out, "<p class=\"notice\">%s ",
                        _ ("Lineage is incomplete, as these have errors:"));
      mr_site_link (self, MR_OBJECT_MAPPING, incomplete->pdata[i]);
      g_string_append (self->out, i + 1 < incomplete->len ? ", " : "</p>\n");
    }
  if (by_connection)
    mr_html_append (self->out, "<p class=\"quiet\">%s</p>\n",
                    _ ("The project is too large for one graph, so this shows its connections. "
                       "Each datastore’s page shows what is near it."));
  mr_site_add_drawing (self, svg);
}

static char *
link_node (const MrNode *node, gpointer data)
{
  if (node->datastore != NULL)
    return mr_site_dup_href (data, MR_OBJECT_DATASTORE, node->datastore->object.name);
  return node->reused != NULL ? mr_site_dup_href (
             data, MR_OBJECT_MAPPING, mr_analysis_get_mapping (node->reused)->object.name)
                              : NULL;
}

static void
add_components (MrSite *self, const MrAnalysis *analysis)
{
  const GPtrArray *nodes = mr_analysis_get_nodes (analysis);

  mr_site_add_heading (self, _ ("Components"));
  mr_site_open_table (self, _ ("Name"), _ ("Kind"), _ ("Settings"), NULL);
  for (guint n = 0; n < nodes->len; n++)
    {
      const MrComponent *component = ((const MrNode *) nodes->pdata[n])->component;

      mr_html_append (self->out, "<tr><td>%s</td><td>%s</td><td>", component->name,
                      _ (mr_component_kind_get_spec (component->kind)->title));
      add_properties (self, component->properties, NULL);
      for (guint i = 0; i < component->items->len; i++)
        {
          const MrItem *item = component->items->pdata[i];

          if (component->kind != MR_COMPONENT_TARGET || item->role != MR_ITEM_COLUMN)
            mr_html_append (self->out,
                            "<div><span class=\"quiet\">%s</span> <code>%s%s%s</code></div>",
                            mr_item_role_get_name (item->role), item->name,
                            item->name != NULL && *item->text != '\0' ? " = " : "", item->text);
        }
      g_string_append (self->out, "</td></tr>\n");
    }
  mr_site_close_table (self);
}

static void
add_mapping (MrSite *self, const MrMapping *mapping)
{
  MrAnalysis *analysis = mr_lineage_get_analysis (self->lineage, mapping->object.name);
  const GPtrArray *problems = mr_analysis_get_problems (analysis);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (self->project, mapping);
  g_autofree char *sql = mr_analysis_to_select (analysis, NULL, NULL);

  for (guint i = 0; i < problems->len; i++)
    {
      g_autofree char *text = mr_problem_to_string (problems->pdata[i]);

      mr_html_append (self->out, "<pre class=\"notice prose\">%s</pre>\n", text);
    }
  mr_site_add_drawing (self, mr_mapping_to_svg (analysis, link_node, self));
  for (guint i = 0; i < targets->len; i++)
    mr_site_add_filled (self, targets->pdata[i], mapping->object.name);
  if (sql != NULL)
    mr_html_append (self->out, "<h2>SQL</h2>\n<pre>%s</pre>\n", sql);
  add_components (self, analysis);
}

static void
add_workflow (MrSite *self, const MrWorkflow *workflow)
{
  mr_site_add_drawing (self, mr_site_draw_workflow (self, workflow));
  mr_site_add_heading (self, _ ("Steps"));
  mr_site_open_table (self, _ ("Name"), _ ("Kind"), _ ("Settings"), NULL);
  for (guint i = 0; i < workflow->steps->len; i++)
    {
      const MrWorkflowStep *step = workflow->steps->pdata[i];

      mr_html_append (self->out, "<tr><td>%s</td><td>%s</td><td>", step->name,
                      _ (mr_work_kind_get_spec (step->kind)->title));
      add_properties (self, step->properties, NULL);
      g_string_append (self->out, "</td></tr>\n");
    }
  mr_site_close_table (self);
}

/* A repository holds no password, but a site is more public, so one is looked for once more. */
static void
add_url (MrSite *self, const char *context, const char *url)
{
  int scheme = (int) strcspn (url, ":") + (strchr (url, ':') != NULL);
  g_autofree char *password = NULL;
  g_autofree char *address = mr_secret_split (url + scheme, &password, NULL);
  g_autofree char *shown = g_strdup_printf ("%.*s%s", scheme, url, address);

  mr_html_append (self->out, "<tr><td>%s</td><td><code>%s</code></td></tr>\n", context, shown);
}

static void
add_connection (MrSite *self, const MrConnection *connection)
{
  g_autoptr (GList) contexts =
      g_list_sort (g_hash_table_get_keys (connection->urls), (GCompareFunc) strcmp);
  const GPtrArray *datastores = mr_project_list (self->project, MR_OBJECT_DATASTORE);

  mr_site_open_table (self, _ ("Context"), _ ("URL"), NULL);
  for (GList *at = contexts; at != NULL; at = at->next)
    add_url (self, at->data, g_hash_table_lookup (connection->urls, at->data));
  mr_site_close_table (self);
  mr_site_add_heading (self, _ ("Datastores"));
  for (guint i = 0; i < datastores->len; i++)
    {
      g_autofree char *own = mr_datastore_dup_connection (datastores->pdata[i]);

      if (!mr_name_equal (own, connection->object.name))
        continue;
      g_string_append (self->out, "<div>");
      mr_site_link (self, MR_OBJECT_DATASTORE, mr_object_get_name (datastores->pdata[i]));
      g_string_append (self->out, "</div>\n");
    }
}

/* Its values are left out, as they may not be for everyone. */
static void
add_variable (MrSite *self, const MrObject *variable)
{
  const MrLineageField *field = mr_lineage_get_variable (self->lineage, variable->name);

  if (field->sources->len > 0)
    mr_site_add_heading (self, _ ("Comes from"));
  mr_site_add_edges (self, field, FALSE, NULL);
  if (field->readers->len > 0)
    mr_site_add_heading (self, _ ("Affects"));
  mr_site_add_edges (self, field, TRUE, NULL);
}

void
mr_site_add_object (MrSite *self, const MrObject *object)
{
  const GPtrArray *users = g_hash_table_lookup (self->users, object);

  if (mr_object_get (object, "description") != NULL)
    mr_html_append (self->out, "<p class=\"prose\">%s</p>\n",
                    mr_object_get (object, "description"));
  add_properties (self, object->properties, "description");
  for (guint i = 0; users != NULL && i < users->len; i++)
    {
      const MrObject *user = users->pdata[i];

      if (i == 0)
        mr_html_append (self->out, "<div><span class=\"quiet\">%s</span> ", _ ("Used by:"));
      mr_site_link (self, user->kind, user->name);
      g_string_append (self->out, i + 1 < users->len ? ", " : "</div>\n");
    }
  if (object->kind == MR_OBJECT_MAPPING)
    add_mapping (self, (const MrMapping *) object);
  else if (object->kind == MR_OBJECT_DATASTORE)
    mr_site_add_datastore (self, (const MrDatastore *) object);
  else if (object->kind == MR_OBJECT_WORKFLOW)
    add_workflow (self, (const MrWorkflow *) object);
  else if (object->kind == MR_OBJECT_CONNECTION)
    add_connection (self, (const MrConnection *) object);
  else if (object->kind == MR_OBJECT_VARIABLE)
    add_variable (self, object);
}
