#include "km/mr-module-private.h"

#include "km/mr-sandbox.h"

static void
free_step (gpointer data)
{
  MrModuleStep *step = data;

  for (guint i = 0; i < MR_N_PARTS; i++)
    g_free (step->parts[i]);
  g_free (step->name);
  g_free (step);
}

/* Returns: (transfer floating): the normalized @value, which may be NULL, with its type. */
static GVariant *
type_option (const MrPropertySpec *spec, const char *value)
{
  if (value == NULL)
    return g_variant_new_maybe (G_VARIANT_TYPE_STRING, NULL);
  if (spec->kind == MR_PROPERTY_BOOLEAN)
    return g_variant_new_boolean (g_str_equal (value, "true"));
  if (spec->kind == MR_PROPERTY_COUNT)
    return g_variant_new_int64 (g_ascii_strtoll (value, NULL, 10));
  return g_variant_new_string (value);
}

static gboolean
set_option (const MrModule *self, GVariantDict *typed, const char *name, const char *value,
            GError **error)
{
  const MrPropertySpec *spec;
  g_autofree char *normal = NULL;

  if (self->options[0].name == NULL)
    return mr_fail (error, MR_ERROR_INVALID, _ ("The module “%s” has no options. Remove “%s”."),
                    self->name, name);

  spec = mr_property_spec_find (self->options, name, error);
  normal = spec != NULL ? mr_property_spec_normalize (spec, value, error) : NULL;
  if (normal == NULL)
    {
      g_prefix_error (error, _ ("Options of the module “%s”: "), self->name);
      return FALSE;
    }
  g_variant_dict_insert_value (typed, spec->name, type_option (spec, normal));
  return TRUE;
}

GVariant *
mr_module_type_options (const MrModule *self, GHashTable *options, GError **error)
{
  g_auto (GVariantDict) typed = G_VARIANT_DICT_INIT (NULL);
  GHashTableIter iter;
  gpointer name, value;

  for (const MrPropertySpec *spec = self->options; spec->name != NULL; spec++)
    g_variant_dict_insert_value (&typed, spec->name, type_option (spec, spec->fallback));

  if (options != NULL)
    for (g_hash_table_iter_init (&iter, options); g_hash_table_iter_next (&iter, &name, &value);)
      if (!set_option (self, &typed, name, value, error))
        return NULL;
  return g_variant_ref_sink (g_variant_dict_end (&typed));
}

static gboolean
render_step (MrSandbox *sandbox, const MrStepCode *code, GPtrArray *steps, MrFault *fault)
{
  gboolean holds = TRUE;
  MrModuleStep *step;

  if (code->condition != 0 && !mr_sandbox_test (sandbox, code->condition, &holds, fault))
    return FALSE;
  if (!holds)
    return TRUE;

  step = g_memdup2 (&code->step, sizeof code->step);
  step->name = g_strdup (code->step.name);
  g_ptr_array_add (steps, step);
  for (guint i = 0; i < MR_N_PARTS; i++)
    if (code->parts[i] != 0
        && (step->parts[i] = mr_sandbox_print (sandbox, code->parts[i], fault)) == NULL)
      return FALSE;
  return TRUE;
}

static gboolean
render_steps (const MrModule *self, guint whens, MrSandbox *sandbox, GPtrArray *steps,
              GError **error)
{
  /* Running out of memory leaves no line, so each fault starts with the nearest one known. */
  MrFault fault = { .line = 1 };

  if (!mr_sandbox_start (sandbox, &fault))
    return mr_module_fail (self, NULL, &fault, error);

  for (guint i = 0; i < self->code->steps->len; i++)
    {
      const MrStepCode *code = &g_array_index (self->code->steps, MrStepCode, i);

      fault.line = code->line;
      if ((whens & 1U << code->step.when) != 0 && !render_step (sandbox, code, steps, &fault))
        return mr_module_fail (self, code->step.name, &fault, error);
    }
  return TRUE;
}

GPtrArray *
mr_module_render (const MrModule *self, GVariant *globals, GHashTable *options, GError **error)
{
  return mr_module_render_part (self, G_MAXUINT, globals, options, error);
}

GPtrArray *
mr_module_render_part (const MrModule *self, guint whens, GVariant *globals, GHashTable *options,
                       GError **error)
{
  g_autoptr (GVariant) held_globals = g_variant_ref_sink (globals);
  g_autoptr (GVariant) typed_options = mr_module_type_options (self, options, error);
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func (free_step);
  g_autoptr (MrSandbox) sandbox = NULL;

  if (typed_options == NULL)
    return NULL;

  sandbox = mr_sandbox_begin (self->code->program, held_globals, typed_options);
  return render_steps (self, whens, sandbox, steps, error) ? g_steal_pointer (&steps) : NULL;
}
