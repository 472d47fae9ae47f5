/* Linking components in and out. */
#include "edit/mr-edit-gesture.h"

#include "edit/mr-edit-private.h"
#include "model/mr-diagram.h"
#include "model/mr-proposal.h"

MrAnalysis *
mr_edit_analyse (MrEdit *self, const char *mapping, GError **error)
{
  g_autoptr (MrProject) project = mr_edit_snapshot (self);
  const MrMapping *found = mr_project_find (project, MR_OBJECT_MAPPING, mapping, error);

  return found != NULL ? mr_analysis_new (project, found) : NULL;
}

static gboolean
propose_condition (MrEdit *self, const char *mapping, const char *join, GError **error)
{
  g_autoptr (MrAnalysis) analysis = mr_edit_analyse (self, mapping, NULL);
  const MrNode *node = mr_analysis_find_node (analysis, join);
  g_autofree char *condition = NULL;

  if (node == NULL || g_ptr_array_find (node->inputs, NULL, NULL))
    return TRUE;
  condition = mr_propose_join (node->inputs->pdata[0], node->inputs->pdata[1]);
  return condition == NULL
         || mr_edit_set_component (self, mapping, join, "condition", condition, error);
}

static gboolean
lacks_condition (const MrComponent *component)
{
  if (component->kind == MR_COMPONENT_JOIN
      && g_str_equal (mr_component_get (component, "type"), "cross"))
    return FALSE;
  return (component->kind == MR_COMPONENT_JOIN || component->kind == MR_COMPONENT_LOOKUP)
         && mr_is_empty (mr_component_get (component, "condition"));
}

/* The columns that the user picked for a new table stay as they are. */
static gboolean
lacks_columns (const MrComponent *component, const MrProject *project)
{
  const MrDatastore *datastore = mr_component_find_datastore (component, project);

  if (component->kind != MR_COMPONENT_TARGET && component->kind != MR_COMPONENT_OUTPUT)
    return FALSE;
  return mr_component_count_items (component, MR_ITEM_COLUMN) == 0
         || (datastore != NULL && !mr_datastore_is_generated (datastore));
}

static int
find_free_port (const MrComponent *component)
{
  for (guint port = 0; port < component->inputs->len; port++)
    if (mr_is_empty (component->inputs->pdata[port]))
      return (int) port;
  return component->kind == MR_COMPONENT_SET ? (int) component->inputs->len : -1;
}

gboolean
mr_edit_attach (MrEdit *self, const char *mapping, const char *output, const char *component,
                int port, GError **error)
{
  const MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);

  if (own == NULL)
    return FALSE;
  if (port < 0)
    port = own->inputs->len == 1 ? 0 : find_free_port (own);
  if (port < 0 && own->inputs->len == 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("“%s” has no input. To combine its rows with others, use a join or a set."),
                    own->name);
  if (port < 0)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Every input of “%s” is connected. Link to the one to replace."), own->name);

  if (!mr_edit_link (self, mapping, output, component, (guint) port, error))
    return FALSE;
  if (lacks_condition (own))
    return propose_condition (self, mapping, component, error);
  return !lacks_columns (own, mr_edit_get_draft (self))
         || mr_edit_auto_map (self, mapping, component, error);
}

/* Returns: whether @output fed any component but @except. Those now read @replacement. */
static gboolean
hand_over (MrMapping *mapping, const char *output, const char *replacement,
           const MrComponent *except)
{
  gboolean found = FALSE;

  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *reader = mapping->components->pdata[i];

      for (guint port = 0; reader != except && port < reader->inputs->len; port++)
        if (mr_name_equal (reader->inputs->pdata[port], output)
            && !mr_mapping_depends_on (mapping, except, reader))
          {
            mr_component_set_input (reader, port, replacement);
            found = TRUE;
          }
    }
  return found;
}

/* Moves all that is downstream of @component right, until it is clear of it. */
static void
make_room (MrMapping *mapping, const MrComponent *component)
{
  g_autoptr (GPtrArray) later = g_ptr_array_new ();
  gint64 x = component->placed ? component->x : G_MININT;
  gint64 distance = 0;

  for (guint port = 0; !component->placed && port < component->inputs->len; port++)
    {
      const MrComponent *input = mr_mapping_find (mapping, component->inputs->pdata[port]);

      if (input != NULL && input->placed)
        x = MAX (x, (gint64) input->x + MR_CARD_PITCH);
    }
  for (guint i = 0; i < mapping->components->len; i++)
    {
      MrComponent *other = mapping->components->pdata[i];

      if (other == component || !other->placed
          || !mr_mapping_depends_on (mapping, other, component))
        continue;
      g_ptr_array_add (later, other);
      distance = MAX (distance, x + MR_CARD_PITCH - other->x);
    }
  for (guint i = 0; i < later->len; i++)
    {
      MrComponent *other = later->pdata[i];

      other->x = (int) MIN (other->x + distance, G_MAXINT);
    }
}

/* Settings under which a new component breaks nothing that follows it. */
static void
furnish (MrComponent *component)
{
  if (component->kind == MR_COMPONENT_EXPRESSION)
    mr_properties_set (component->properties, "keep", "true");
  if (component->kind == MR_COMPONENT_SPLIT)
    {
      mr_component_add_item (component, MR_ITEM_BRANCH, "matching", "true");
      mr_component_add_item (component, MR_ITEM_BRANCH, "rest", "");
    }
}

static gboolean
feed_readers (MrEdit *self, const char *mapping, const char *name, const MrSpot *spot,
              GError **error)
{
  MrMapping *holder = NULL;
  MrComponent *own = mr_edit_change_component (self, mapping, name, &holder, NULL);
  g_autofree char *output =
      g_strconcat (name, own->kind == MR_COMPONENT_SPLIT ? ".matching" : "", NULL);

  if (spot->forks || own->kind == MR_COMPONENT_TARGET || own->kind == MR_COMPONENT_OUTPUT)
    return TRUE;
  if (spot->before != NULL
      && !mr_edit_link (self, mapping, output, spot->before, spot->port, error))
    return FALSE;
  for (guint i = 0; spot->before == NULL && i < own->inputs->len; i++)
    if (!mr_is_empty (own->inputs->pdata[i])
        && hand_over (holder, own->inputs->pdata[i], output, own))
      break;
  make_room (holder, own);
  return TRUE;
}

char *
mr_edit_insert (MrEdit *self, const char *mapping, MrComponentKind kind, const char *subject,
                const MrSpot *spot, GError **error)
{
  g_autofree char *name =
      mr_edit_add_component (self, mapping, kind, NULL, subject, spot->x, spot->y, error);
  MrComponent *own =
      name != NULL ? mr_edit_change_component (self, mapping, name, NULL, error) : NULL;
  guint n_ports;
  guint port = 0;

  if (own == NULL)
    return NULL;
  own->placed = spot->placed;
  furnish (own);
  n_ports = kind == MR_COMPONENT_SET ? G_MAXUINT : own->inputs->len;

  for (; spot->after != NULL && spot->after[port] != NULL && port < n_ports; port++)
    if (!mr_edit_attach (self, mapping, spot->after[port], name, (int) port, error))
      return NULL;
  if (port > 0 && !feed_readers (self, mapping, name, spot, error))
    return NULL;
  return g_steal_pointer (&name);
}

gboolean
mr_edit_extract (MrEdit *self, const char *mapping, const char *component, GError **error)
{
  MrMapping *holder = NULL;
  const MrComponent *own = mr_edit_change_component (self, mapping, component, &holder, error);

  if (own != NULL && own->inputs->len == 1)
    hand_over (holder, own->name, own->inputs->pdata[0], own);
  return own != NULL && mr_edit_remove_component (self, mapping, component, error);
}

gboolean
mr_edit_turn_round (MrEdit *self, const char *mapping, const char *component, GError **error)
{
  const MrComponent *own = mr_edit_change_component (self, mapping, component, NULL, error);
  g_autoptr (MrComponent) old = own != NULL ? mr_component_copy (own) : NULL;
  g_autofree char *name = NULL;

  if (old == NULL)
    return FALSE;
  if (old->kind != MR_COMPONENT_SOURCE && old->kind != MR_COMPONENT_TARGET)
    return mr_fail (error, MR_ERROR_INVALID, _ ("“%s” is neither a source nor a target."),
                    old->name);
  mr_edit_remove_component (self, mapping, old->name, NULL);
  name = mr_edit_add_component (
      self, mapping, old->kind == MR_COMPONENT_SOURCE ? MR_COMPONENT_TARGET : MR_COMPONENT_SOURCE,
      old->name, mr_component_get (old, "datastore"), old->x, old->y, error);
  return name != NULL;
}

gboolean
mr_edit_lay_out (MrEdit *self, const char *mapping, MrLayoutMode mode, MrMeasureFunc measure,
                 gpointer data, GError **error)
{
  g_autoptr (MrProject) project = mr_edit_snapshot (self);
  MrMapping *own = mr_edit_change (self, MR_OBJECT_MAPPING, mapping, error);

  if (own != NULL)
    mr_mapping_lay_out (own, project, mode, measure, data);
  return own != NULL;
}
