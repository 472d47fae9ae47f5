#include "model/mr-workflow.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

#define COLUMN_WIDTH 260
#define ROW_HEIGHT 100

/* The property that holds such links. */
static const char *
get_link_property (MrLink link)
{
  return link == MR_LINK_AFTER ? "after" : "catches";
}

MrWorkflowStep *
mr_workflow_step_new (MrWorkKind kind, const char *name)
{
  MrWorkflowStep *self = g_new0 (MrWorkflowStep, 1);

  self->kind = kind;
  self->name = g_strdup (name);
  self->properties = mr_properties_new (mr_work_kind_get_spec (kind)->properties);
  return self;
}

MrWorkflowStep *
mr_workflow_step_copy (const MrWorkflowStep *self)
{
  MrWorkflowStep *copy = g_memdup2 (self, sizeof *self);

  copy->name = g_strdup (self->name);
  copy->properties = mr_properties_copy (self->properties);
  return copy;
}

void
mr_workflow_step_free (MrWorkflowStep *self)
{
  g_free (self->name);
  mr_properties_free (self->properties);
  g_free (self);
}

const char *
mr_workflow_step_get_name (gconstpointer self)
{
  return ((const MrWorkflowStep *) self)->name;
}

const char *
mr_workflow_step_get (const MrWorkflowStep *self, const char *property)
{
  return mr_properties_get (self->properties, property);
}

const char *
mr_workflow_step_get_subject (const MrWorkflowStep *self)
{
  return mr_workflow_step_get (self, mr_work_kind_get_spec (self->kind)->properties->name);
}

GStrv
mr_workflow_step_dup_links (const MrWorkflowStep *self, MrLink link)
{
  const char *list = mr_workflow_step_get (self, get_link_property (link));

  return mr_name_list_parse (list != NULL ? list : "");
}

void
mr_workflow_step_set_links (MrWorkflowStep *self, MrLink link, const char *const *names)
{
  g_autofree char *list = names != NULL && *names != NULL ? mr_name_list_format (names) : NULL;

  mr_properties_set (self->properties, get_link_property (link), list);
}

gboolean
mr_workflow_step_catches_any (const MrWorkflowStep *self)
{
  g_auto (GStrv) names = mr_workflow_step_dup_links (self, MR_LINK_CATCHES);

  return g_strv_contains ((const char *const *) names, MR_ANY_STEP);
}

MrWorkflowStep *
mr_workflow_find (const MrWorkflow *self, const char *name, GError **error)
{
  int index = mr_name_find (self->steps, mr_workflow_step_get_name, name);
  g_autofree char *suggestion = NULL;

  if (index >= 0 || error == NULL)
    return index >= 0 ? self->steps->pdata[index] : NULL;
  suggestion = mr_name_suggest (self->steps, mr_workflow_step_get_name, name);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("Workflow “%s” has no step “%s”.%s"),
                       self->object.name, name, suggestion);
}

gboolean
mr_workflow_check_free (const MrWorkflow *self, const char *name, const MrWorkflowStep *except,
                        GError **error)
{
  g_autofree char *shown = g_utf8_make_valid (name, -1);
  const MrWorkflowStep *other = mr_workflow_find (self, shown, NULL);

  if (!mr_object_check_name (MR_OBJECT_WORKFLOW, name, NULL) || strpbrk (name, "/*") != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("A step cannot be named “%s”. Give it a name of one line, without / or *."),
                    shown);
  if (except == NULL && self->steps->len >= MR_WORKFLOW_MAX_STEPS)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("Workflow “%s” cannot have over %d steps. Move some to a workflow within it."),
        self->object.name, MR_WORKFLOW_MAX_STEPS);
  return other == NULL || other == except
         || mr_fail (error, MR_ERROR_EXISTS,
                     _ ("Workflow “%s” has a step “%s” already. Choose another name."),
                     self->object.name, other->name);
}

static void
node_free (gpointer data)
{
  MrStepNode *self = data;

  for (MrLink link = 0; link < MR_N_LINKS; link++)
    g_ptr_array_unref (self->links[link]);
  g_free (self);
}

typedef struct
{
  const MrWorkflow *workflow;
  GHashTable *named;  /* the name of a step -> the step */
  GHashTable *placed; /* step -> its node */
  GPtrArray *path;    /* the steps being visited */
  GPtrArray *order;
} Search;

/* @path holds what has a name, each waiting for the next, and the last for the one at @start. */
static char *
describe_cycle (const GPtrArray *path, guint start, MrNameFunc get_name)
{
  GString *text = g_string_new (NULL);

  for (guint i = start; i < path->len; i++)
    g_string_append_printf (text, "“%s” → ", get_name (path->pdata[i]));
  g_string_append_printf (text, "“%s”", get_name (path->pdata[start]));
  return g_string_free (text, FALSE);
}

static MrStepNode *visit (Search *self, const MrWorkflowStep *step, GError **error);

static gboolean
visit_links (Search *self, MrStepNode *node, MrLink link, GError **error)
{
  g_auto (GStrv) names = mr_workflow_step_dup_links (node->step, link);

  for (char **name = names; *name != NULL; name++)
    {
      const MrWorkflowStep *step = g_hash_table_lookup (self->named, *name);
      MrStepNode *earlier;

      if (link == MR_LINK_CATCHES && g_str_equal (*name, MR_ANY_STEP))
        continue;
      if (step == NULL && (step = mr_workflow_find (self->workflow, *name, error)) == NULL)
        return FALSE;
      if ((earlier = visit (self, step, error)) == NULL)
        return FALSE;
      g_ptr_array_add (node->links[link], earlier);
      node->stage = MAX (node->stage, earlier->stage + 1);
    }
  return TRUE;
}

static MrStepNode *
visit (Search *self, const MrWorkflowStep *step, GError **error)
{
  MrStepNode *node = g_hash_table_lookup (self->placed, step);
  g_autofree char *cycle = NULL;
  guint start;

  if (node != NULL)
    return node;
  if (g_ptr_array_find (self->path, step, &start))
    {
      cycle = describe_cycle (self->path, start, mr_workflow_step_get_name);
      return mr_fail_null (
          error, MR_ERROR_INVALID,
          _ ("Steps of workflow “%s” wait for each other in a cycle, so none of them "
             "can start: %s. Remove one of these links."),
          self->workflow->object.name, cycle);
    }

  node = g_new (MrStepNode, 1);
  *node = (MrStepNode){ step, { g_ptr_array_new (), g_ptr_array_new () } };
  g_ptr_array_add (self->path, (gpointer) step);
  if (!visit_links (self, node, MR_LINK_AFTER, error)
      || !visit_links (self, node, MR_LINK_CATCHES, error))
    {
      node_free (node);
      return NULL;
    }
  g_ptr_array_remove_index (self->path, self->path->len - 1);

  node->exceptional = node->links[MR_LINK_AFTER]->len > 0;
  for (guint i = 0; i < node->links[MR_LINK_AFTER]->len; i++)
    node->exceptional &= ((MrStepNode *) node->links[MR_LINK_AFTER]->pdata[i])->exceptional;
  node->exceptional |= mr_workflow_step_get (step, "catches") != NULL;
  node->index = self->order->len;
  g_ptr_array_add (self->order, node);
  g_hash_table_insert (self->placed, (gpointer) step, node);
  return node;
}

/* What catches any failure waits for all ordinary steps, so only exception steps can follow it. */
static gboolean
link_catchers (const MrWorkflow *workflow, GPtrArray *order, GError **error)
{
  g_autoptr (GHashTable) late = g_hash_table_new (NULL, NULL);
  guint stages = 0;

  for (guint i = 0; i < order->len; i++)
    if (!((MrStepNode *) order->pdata[i])->exceptional)
      stages = MAX (stages, ((MrStepNode *) order->pdata[i])->stage + 1);
  for (guint i = 0; i < order->len; i++)
    {
      MrStepNode *node = order->pdata[i];

      if (mr_workflow_step_catches_any (node->step))
        {
          g_hash_table_add (late, node);
          node->stage = MAX (node->stage, stages);
        }
      for (MrLink link = 0; link < MR_N_LINKS; link++)
        for (guint j = 0; j < node->links[link]->len; j++)
          {
            const MrStepNode *earlier = node->links[link]->pdata[j];

            if (g_hash_table_contains (late, earlier))
              g_hash_table_add (late, node);
            node->stage = MAX (node->stage, earlier->stage + 1);
          }
      if (!node->exceptional && g_hash_table_contains (late, node))
        return mr_fail (
            error, MR_ERROR_INVALID,
            _ ("Step “%s” of workflow “%s” is in a cycle: it comes after a step that catches "
               "any failure, which waits for it. Name the steps to catch."),
            node->step->name, workflow->object.name);
    }
  return TRUE;
}

GPtrArray *
mr_workflow_order (const MrWorkflow *self, GError **error)
{
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) placed = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  g_autoptr (GPtrArray) order = g_ptr_array_new_with_free_func (node_free);
  Search search = { self, named, placed, path, order };

  for (guint i = 0; i < self->steps->len; i++)
    g_hash_table_insert (named, ((MrWorkflowStep *) self->steps->pdata[i])->name,
                         self->steps->pdata[i]);
  for (guint i = 0; i < self->steps->len; i++)
    if (visit (&search, self->steps->pdata[i], error) == NULL)
      return NULL;
  return link_catchers (self, order, error) ? g_steal_pointer (&order) : NULL;
}

/* @budget counts down the steps met, as a few workflows that call each other often multiply. */
static gboolean
descend (const MrWorkflow *self, const MrProject *project, GPtrArray *path, int *budget,
         GError **error)
{
  g_autofree char *cycle = NULL;
  guint start;

  if (g_ptr_array_find (path, self, &start))
    {
      cycle = describe_cycle (path, start, mr_object_get_name);
      return mr_fail (
          error, MR_ERROR_INVALID,
          _ ("These workflows run each other in a cycle: %s. Remove one of those steps."), cycle);
    }
  *budget -= (int) self->steps->len;
  if (path->len >= MR_WORKFLOW_MAX_NESTING || *budget < 0)
    return mr_fail (
        error, MR_ERROR_LIMIT,
        _ ("Workflow “%s” nests over %d deep, or comes to over %d steps in all. Split it."),
        mr_object_get_name (path->len > 0 ? path->pdata[0] : self), MR_WORKFLOW_MAX_NESTING,
        MR_WORKFLOW_MAX_STEPS * 10);
  g_ptr_array_add (path, (gpointer) self);
  for (guint i = 0; i < self->steps->len; i++)
    {
      const MrWorkflowStep *step = self->steps->pdata[i];
      const char *name =
          step->kind == MR_WORK_WORKFLOW ? mr_workflow_step_get_subject (step) : NULL;
      const MrWorkflow *inner =
          name != NULL ? mr_project_find (project, MR_OBJECT_WORKFLOW, name, NULL) : NULL;

      if (inner != NULL && !descend (inner, project, path, budget, error))
        return FALSE;
    }
  g_ptr_array_remove_index (path, path->len - 1);
  return TRUE;
}

gboolean
mr_workflow_check_nesting (const MrWorkflow *self, const MrProject *project, GError **error)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new ();
  int budget = MR_WORKFLOW_MAX_STEPS * 10;

  return descend (self, project, path, &budget, error);
}

static void
place_below_others (MrWorkflow *self, MrWorkflowStep *step, guint stage, int top)
{
  step->x = (int) stage * COLUMN_WIDTH;
  step->y = top;
  for (guint i = 0; i < self->steps->len; i++)
    {
      const MrWorkflowStep *other = self->steps->pdata[i];

      if (other->placed && ABS ((gint64) other->x - step->x) < COLUMN_WIDTH)
        step->y = MAX (step->y, MIN (other->y, G_MAXINT - ROW_HEIGHT) + ROW_HEIGHT);
    }
  step->placed = TRUE;
}

/* Returns: the height of the topmost step that @node follows or catches. */
static int
get_level (const MrStepNode *node)
{
  int level = G_MAXINT;

  for (guint link = 0; link < MR_N_LINKS; link++)
    for (guint i = 0; i < node->links[link]->len; i++)
      level = MIN (level, ((const MrStepNode *) node->links[link]->pdata[i])->step->y);
  return level < G_MAXINT ? level : 0;
}

/* Ordinary steps are on top. Each keeps the level of those before it, so that few links cross. */
static int
compare_levels (gconstpointer a, gconstpointer b)
{
  const MrStepNode *one = *(MrStepNode *const *) a, *other = *(MrStepNode *const *) b;

  if (one->exceptional != other->exceptional)
    return one->exceptional - other->exceptional;
  return (get_level (one) > get_level (other)) - (get_level (one) < get_level (other));
}

/* Returns: whether there is such a stage. */
static gboolean
lay_out_stage (MrWorkflow *self, const GPtrArray *order, guint stage)
{
  g_autoptr (GPtrArray) column = g_ptr_array_new ();

  for (guint i = 0; i < order->len; i++)
    if (((MrStepNode *) order->pdata[i])->stage == stage)
      g_ptr_array_add (column, order->pdata[i]);
  g_ptr_array_sort (column, compare_levels);
  for (guint i = 0; i < column->len; i++)
    {
      const MrStepNode *node = column->pdata[i];

      if (!node->step->placed)
        place_below_others (self, (MrWorkflowStep *) node->step, stage, get_level (node));
    }
  return column->len > 0;
}

void
mr_workflow_lay_out (MrWorkflow *self, gboolean all)
{
  g_autoptr (GPtrArray) order = mr_workflow_order (self, NULL);
  guint stage = 0;

  for (guint i = 0; all && i < self->steps->len; i++)
    ((MrWorkflowStep *) self->steps->pdata[i])->placed = FALSE;
  while (order != NULL && lay_out_stage (self, order, stage))
    stage++;
  /* Steps with a cycle or a broken link have no order. */
  for (guint i = 0; i < self->steps->len; i++)
    if (!((MrWorkflowStep *) self->steps->pdata[i])->placed)
      place_below_others (self, self->steps->pdata[i], 0, 0);
}
