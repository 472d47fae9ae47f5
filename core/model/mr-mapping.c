#include "model/mr-mapping.h"

#include "base/mr-error.h"
#include "base/mr-names.h"

static const MrPropertySpec *
get_strategy_spec (void)
{
  return mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_MAPPING), "strategy", NULL);
}

const MrStrategySpec *
mr_strategy_get_spec (MrStrategy strategy)
{
  static const MrStrategySpec specs[MR_N_STRATEGIES] = {
    [MR_STRATEGY_BATCH] = { N_ ("Batch"),
                            N_ ("Computes the whole result, and writes what differs."),
                            N_ ("Hours or a day"), N_ ("Read access"), "full" },
    [MR_STRATEGY_MINI] = { N_ ("Mini-batch"),
                           N_ ("Asks the sources what changed, and works on that alone."),
                           N_ ("Minutes"), N_ ("Read access"), "query" },
    [MR_STRATEGY_MICRO] = { N_ ("Micro-batch"), N_ ("Reads a journal of changes at intervals."),
                            N_ ("Seconds"), N_ ("The right to add triggers and a journal"),
                            "trigger" },
    [MR_STRATEGY_REALTIME] = { N_ ("Real-time"), N_ ("Keeps running, and is woken by each commit."),
                               N_ ("Milliseconds"), N_ ("The right to add triggers and a journal"),
                               "trigger" },
    [MR_STRATEGY_VIRTUAL] = { N_ ("Virtual"),
                              N_ ("Stores nothing, and reads the sources when it is queried."),
                              N_ ("None"), N_ ("Read access"), "full" },
  };

  return &specs[MAX (strategy, MR_STRATEGY_BATCH)];
}

/* The choices of the property are in the order of MrStrategy. */
const char *
mr_strategy_get_name (MrStrategy strategy)
{
  return strategy != MR_STRATEGY_UNSET ? get_strategy_spec ()->choices[strategy - MR_STRATEGY_BATCH]
                                       : NULL;
}

gboolean
mr_strategy_parse (const char *text, MrStrategy *out_strategy, GError **error)
{
  const char *const *names = get_strategy_spec ()->choices;
  g_autofree char *list = NULL;

  for (guint i = 0; names[i] != NULL; i++)
    if (g_ascii_strcasecmp (names[i], text) == 0)
      {
        *out_strategy = (MrStrategy) (MR_STRATEGY_BATCH + i);
        return TRUE;
      }

  list = g_strjoinv (", ", (char **) names);
  return mr_fail (error, MR_ERROR_INVALID, _ ("There is no strategy “%s”. Choose among: %s."), text,
                  list);
}

MrItem *
mr_item_new (MrItemRole role, const char *name, const char *text)
{
  MrItem *self = g_new0 (MrItem, 1);

  self->role = role;
  self->name = g_strdup (name);
  self->text = g_strdup (text != NULL ? text : "");
  return self;
}

static void
item_free (MrItem *self)
{
  g_free (self->name);
  g_free (self->text);
  g_free (self);
}

MrComponent *
mr_component_new (MrComponentKind kind, const char *name)
{
  const MrComponentSpec *spec = mr_component_kind_get_spec (kind);
  guint n_ports = kind == MR_COMPONENT_SET ? 2 : g_strv_length ((char **) spec->ports);
  MrComponent *self = g_new0 (MrComponent, 1);

  self->kind = kind;
  self->name = g_strdup (name);
  self->inputs = g_ptr_array_new_with_free_func (g_free);
  self->properties = mr_properties_new (spec->properties);
  self->items = g_ptr_array_new_with_free_func ((GDestroyNotify) item_free);
  if (n_ports > 0)
    mr_component_set_input (self, n_ports - 1, "");
  return self;
}

MrComponent *
mr_component_copy (const MrComponent *self)
{
  MrComponent *copy = g_memdup2 (self, sizeof *self);

  copy->name = g_strdup (self->name);
  copy->properties = mr_properties_copy (self->properties);
  copy->inputs = g_ptr_array_new_full (self->inputs->len, g_free);
  copy->items = g_ptr_array_new_full (self->items->len, (GDestroyNotify) item_free);

  for (guint i = 0; i < self->inputs->len; i++)
    mr_component_set_input (copy, i, self->inputs->pdata[i]);
  for (guint i = 0; i < self->items->len; i++)
    {
      const MrItem *item = self->items->pdata[i];

      mr_component_add_item (copy, item->role, item->name, item->text);
    }
  return copy;
}

void
mr_component_free (MrComponent *self)
{
  g_free (self->name);
  g_ptr_array_unref (self->inputs);
  mr_properties_free (self->properties);
  g_ptr_array_unref (self->items);
  g_free (self);
}

const char *
mr_component_get_name (gconstpointer self)
{
  return ((const MrComponent *) self)->name;
}

const char *
mr_component_get (const MrComponent *self, const char *property)
{
  return mr_properties_get (self->properties, property);
}

void
mr_component_set_input (MrComponent *self, guint port, const char *input)
{
  while (self->inputs->len <= port)
    g_ptr_array_add (self->inputs, g_strdup (""));
  mr_set_string ((char **) &self->inputs->pdata[port], input != NULL ? input : "");
}

MrItem *
mr_component_add_item (MrComponent *self, MrItemRole role, const char *name, const char *text)
{
  MrItem *item = mr_item_new (role, name, text);

  g_ptr_array_add (self->items, item);
  return item;
}

guint
mr_component_count_items (const MrComponent *self, MrItemRole role)
{
  guint count = 0;

  for (guint i = 0; i < self->items->len; i++)
    count += ((const MrItem *) self->items->pdata[i])->role == role;
  return count;
}

MrMapping *
mr_mapping_new (const char *name)
{
  return mr_object_new (MR_OBJECT_MAPPING, name);
}

MrComponent *
mr_mapping_find (const MrMapping *self, const char *name)
{
  g_autofree char *head = g_strndup (name, strcspn (name, "."));
  int index = mr_name_find (self->components, mr_component_get_name, head);

  return index >= 0 ? self->components->pdata[index] : NULL;
}

MrComponent *
mr_mapping_add (MrMapping *self, MrComponentKind kind, const char *name)
{
  gboolean named = name != NULL && *name != '\0';
  g_autofree char *base = g_strdup (named ? name : mr_component_kind_get_spec (kind)->name);
  g_autofree char *unique =
      mr_name_make_unique (self->components, mr_component_get_name, g_strdelimit (base, ".", '_'));
  MrComponent *component = mr_component_new (kind, unique);

  g_ptr_array_add (self->components, component);
  return component;
}

gboolean
mr_mapping_is_reusable (const MrMapping *self)
{
  for (guint i = 0; i < self->components->len; i++)
    if (((const MrComponent *) self->components->pdata[i])->kind == MR_COMPONENT_OUTPUT)
      return TRUE;
  return FALSE;
}

MrStrategy
mr_mapping_get_strategy (const MrMapping *self)
{
  MrStrategy strategy = MR_STRATEGY_BATCH;

  mr_strategy_parse (mr_object_get (self, "strategy"), &strategy, NULL);
  return strategy;
}
