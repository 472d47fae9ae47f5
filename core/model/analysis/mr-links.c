/* The shape of a mapping: which node feeds which, in what order, and where recursion may go. */
#include "model/analysis/mr-analysis-private.h"

static MrWork *
find_work (const MrAnalysis *analysis, const char *name)
{
  return (MrWork *) mr_analysis_find_node (analysis, name);
}

static void
fail_missing (MrWork *self, MrPlace place, const char *name)
{
  g_autofree char *suggestion =
      mr_name_suggest (self->analysis->mapping->components, mr_component_get_name, name);

  mr_work_fail (self, place, MR_ERROR_NOT_FOUND,
                _ ("There is no component “%s”.%s Connect one that exists."), name, suggestion);
}

static int
find_branch (MrWork *self, const MrComponent *from, const char *input)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;
  const char *dot = strchr (input, '.');
  int branch;

  if (dot == NULL)
    {
      if (from->kind == MR_COMPONENT_SPLIT)
        mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                      _ ("“%s” is a split. Connect one of its branches, as %s.BRANCH."), from->name,
                      from->name);
      return -1;
    }

  for (guint i = 0; i < from->items->len; i++)
    {
      const MrItem *item = from->items->pdata[i];

      if (item->role == MR_ITEM_BRANCH)
        g_ptr_array_add (names, item->name != NULL ? item->name : "");
    }
  branch = mr_name_find (names, NULL, dot + 1);
  if (branch >= 0)
    return branch;

  suggestion = mr_name_suggest (names, NULL, dot + 1);
  mr_work_fail (self, MR_WHOLE, MR_ERROR_NOT_FOUND,
                _ ("“%s” has no branch “%s”.%s Connect one that exists."), from->name, dot + 1,
                suggestion);
  return -1;
}

static void
connect_port (MrWork *self, guint port)
{
  const MrComponent *component = self->node.component;
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  const char *name = port < component->inputs->len ? component->inputs->pdata[port] : "";
  MrWork *input = *name != '\0' ? find_work (self->analysis, name) : NULL;
  int branch = input != NULL ? find_branch (self, input->node.component, name) : -1;

  if (*name == '\0' && spec->variadic)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Its input %u is not connected. Link a component to it."), port + 1);
  else if (*name == '\0')
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("Its port “%s” is not connected. Link a component to it."), spec->ports[port]);
  else if (input == NULL)
    fail_missing (self, MR_WHOLE, name);
  else if (input->node.component->kind == MR_COMPONENT_TARGET)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("“%s” is a target, which feeds nothing. Connect its input instead."), name);

  if (input != NULL)
    input->used = TRUE;
  g_ptr_array_add (self->node.inputs, input);
  g_array_append_val (self->branches, branch);
}

static void
connect_previous (MrWork *self)
{
  const char *name = mr_work_require (self, "of");
  MrWork *recursive = name != NULL ? find_work (self->analysis, name) : NULL;
  MrPlace place = mr_work_at_property (self, "of");

  if (recursive != NULL && recursive->node.component->kind == MR_COMPONENT_RECURSIVE)
    self->node.recursion = &recursive->node;
  else if (recursive != NULL)
    mr_work_fail (self, place, MR_ERROR_INVALID,
                  _ ("“%s” is not a recursive component. Name one that is."), name);
  else if (name != NULL)
    fail_missing (self, place, name);
}

static void
connect_node (MrWork *self)
{
  const MrComponent *component = self->node.component;
  const MrComponentSpec *spec = mr_component_kind_get_spec (component->kind);
  guint n_ports = spec->variadic ? component->inputs->len : g_strv_length ((char **) spec->ports);

  if (component->kind == MR_COMPONENT_SET)
    n_ports = MAX (n_ports, 2);
  for (guint port = 0; port < n_ports; port++)
    connect_port (self, port);
  if (component->kind == MR_COMPONENT_PREVIOUS)
    connect_previous (self);
}

/* Cuts the link that closes a cycle, so that everything after this can take the order for granted.
 */
static void
put_in_order (MrWork *self)
{
  MrWork *seed = self->node.recursion != NULL ? self->node.recursion->inputs->pdata[0] : NULL;

  if (self->entered)
    return;
  self->entered = TRUE;

  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      MrWork *input = mr_work_get_input (self, port);

      if (input != NULL)
        put_in_order (input);
      if (input == NULL || input->ordered)
        continue;
      mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                    _ ("It reads “%s”, which is made from its own rows. Remove a link of this "
                       "cycle; to repeat a step, use a recursive component."),
                    input->node.component->name);
      self->node.inputs->pdata[port] = NULL;
    }

  if (seed != NULL)
    put_in_order (seed);
  if (seed != NULL && !seed->ordered)
    {
      mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                    _ ("It feeds the seed of “%s”. Use it only in the step."),
                    self->node.recursion->component->name);
      self->node.recursion = NULL;
    }

  self->ordered = TRUE;
  g_ptr_array_add (self->analysis->nodes, self);
}

/* Whether the rows of one round can come in at @port: a database extends them one row at a time. */
static gboolean
can_repeat (const MrWork *self, guint port)
{
  MrComponentKind kind = self->node.component->kind;
  const char *type;

  if (kind != MR_COMPONENT_JOIN)
    return kind == MR_COMPONENT_FILTER || kind == MR_COMPONENT_EXPRESSION;

  type = mr_work_get (self, "type");
  return g_str_equal (type, "inner") || g_str_equal (type, "cross")
         || (g_str_equal (type, "left") && port == 0);
}

static void
follow_round (MrWork *self)
{
  if (self->node.recursion != NULL)
    self->round = self;

  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      const MrWork *input = mr_work_get_input (self, port);
      MrWork *round = input != NULL ? input->round : NULL;

      if (round == NULL || (port == 1 && round->node.recursion == &self->node))
        continue;

      if (self->round != NULL)
        mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                      _ ("Both its inputs read a previous round, but a step can read only one, "
                         "once. Change one input."));
      else
        self->round = round;
    }
}

static void
mark_step (MrWork *self)
{
  if (self == NULL || self->round == NULL || self->in_step)
    return;
  self->in_step = TRUE;
  for (guint port = 0; port < self->node.inputs->len; port++)
    {
      MrWork *input = mr_work_get_input (self, port);
      const MrWork *round = self->round;

      if (input == NULL || input->round != round)
        continue;
      if (!can_repeat (self, port))
        mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                      _ ("It reads “%s”, the previous round of “%s”. That can go only to the step, "
                         "through filters, "
                         "expressions, inner joins and the left side of left joins. Move this "
                         "component after “%s”."),
                      round->node.component->name, round->node.recursion->component->name,
                      round->node.recursion->component->name);
      mark_step (input);
    }
}

static void
check_step (MrWork *self)
{
  MrWork *step = mr_work_get_input (self, 1);

  if (step != NULL && step->round != NULL && step->round->node.recursion == &self->node)
    mark_step (step);
}

/* Reports the first node on each path that takes a round anywhere but to its step. */
static void
check_stray (MrWork *self)
{
  gboolean first = self->round == self;

  if (self->round == NULL || self->in_step || !self->node.valid)
    return;

  for (guint port = 0; port < self->node.inputs->len; port++)
    first |= mr_work_get_input (self, port) != NULL && mr_work_get_input (self, port)->in_step;
  if (first)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("It has the previous round of “%s” outside its step. Lead it to the step of "
                     "“%s”, or remove it."),
                  self->round->node.recursion->component->name,
                  self->round->node.recursion->component->name);
}

static void
check_name (MrWork *self)
{
  const MrComponent *component = self->node.component;
  const GPtrArray *components = self->analysis->mapping->components;

  if (*component->name == '\0' || strchr (component->name, '.') != NULL)
    mr_work_fail (self, MR_WHOLE, MR_ERROR_INVALID,
                  _ ("A component needs a name without a dot. Rename it."));
  for (guint i = 0; components->pdata[i] != component; i++)
    if (mr_name_equal (mr_component_get_name (components->pdata[i]), component->name))
      {
        mr_work_fail (self, MR_WHOLE, MR_ERROR_EXISTS,
                      _ ("Another component has this name. Rename one of them."));
        return;
      }
}

void
mr_analysis_link (MrAnalysis *self)
{
  const GPtrArray *components = self->mapping->components;
  g_autoptr (GPtrArray) works = g_ptr_array_new ();

  for (guint i = 0; i < components->len; i++)
    {
      g_ptr_array_add (works, mr_work_new (self, components->pdata[i]));
      g_hash_table_insert (self->by_component, components->pdata[i], works->pdata[i]);
      check_name (works->pdata[i]);
    }
  for (guint i = 0; i < works->len; i++)
    connect_node (works->pdata[i]);

  /* Starting from the seeds blames a cycle through one on the previous node that closes it. */
  for (guint i = 0; i < works->len; i++)
    if (((MrNode *) works->pdata[i])->component->kind == MR_COMPONENT_RECURSIVE
        && mr_work_get_input (works->pdata[i], 0) != NULL)
      put_in_order (mr_work_get_input (works->pdata[i], 0));
  for (guint i = 0; i < works->len; i++)
    put_in_order (works->pdata[i]);

  for (guint i = 0; i < self->nodes->len; i++)
    {
      MrWork *work = self->nodes->pdata[i];

      follow_round (work);
      if (work->node.component->kind == MR_COMPONENT_RECURSIVE)
        check_step (work);
    }
  for (guint i = 0; i < self->nodes->len; i++)
    check_stray (self->nodes->pdata[i]);
}
