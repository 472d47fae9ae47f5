#include "model/mr-property.h"

#include "base/mr-duration.h"
#include "base/mr-error.h"
#include "base/mr-hours.h"
#include "base/mr-names.h"
#include "base/mr-type.h"
#include "model/mr-schedule.h"

struct _MrProperties
{
  const MrPropertySpec *specs;
  guint n_values;
  char *values[]; /* by the index of the spec; NULL while unset */
};

const MrPropertySpec *
mr_property_spec_find (const MrPropertySpec *specs, const char *name, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;
  g_autofree char *list = NULL;

  for (const MrPropertySpec *spec = specs; spec->name != NULL; spec++)
    {
      if (g_ascii_strcasecmp (spec->name, name) == 0)
        return spec;
      if ((spec->flags & MR_PROPERTY_INTERNAL) == 0)
        g_ptr_array_add (names, (gpointer) spec->name);
    }

  suggestion = mr_name_suggest (names, NULL, name);
  g_ptr_array_add (names, NULL);
  list = g_strjoinv (", ", (char **) names->pdata);
  return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                       _ ("There is no property “%s”.%s The properties are: %s."), name, suggestion,
                       list);
}

static gpointer
refuse (const MrPropertySpec *spec, const char *value, const char *expected, GError **error)
{
  return mr_fail_null (error, MR_ERROR_INVALID, _ ("Property “%s” cannot be “%s”. It takes: %s."),
                       spec->name, value, expected);
}

static char *
normalize_boolean (const MrPropertySpec *spec, const char *value, GError **error)
{
  static const char *const words[] = { "false", "true", "no", "yes", "off", "on", "0", "1" };

  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    if (g_ascii_strcasecmp (words[i], value) == 0)
      return g_strdup (words[i % 2]);
  return refuse (spec, value, "true, false", error);
}

static char *
normalize_count (const MrPropertySpec *spec, const char *value, GError **error)
{
  guint64 count = 0;
  g_autofree char *range = NULL;

  if (g_ascii_string_to_unsigned (value, 10, spec->least, spec->most > 0 ? spec->most : G_MAXINT64,
                                  &count, NULL))
    return g_strdup_printf ("%" G_GUINT64_FORMAT, count);
  if (spec->most > 0)
    range = g_strdup_printf (_ ("a whole number from %u to %u"), spec->least, spec->most);
  return refuse (spec, value, range != NULL ? range : _ ("a whole number, 0 or more"), error);
}

static char *
normalize_choice (const MrPropertySpec *spec, const char *value, GError **error)
{
  g_autofree char *list = NULL;

  for (const char *const *choice = spec->choices; *choice != NULL; choice++)
    if (g_ascii_strcasecmp (*choice, value) == 0)
      return g_strdup (*choice);

  list = g_strjoinv (", ", (char **) spec->choices);
  return refuse (spec, value, list, error);
}

char *
mr_property_spec_normalize (const MrPropertySpec *spec, const char *value, GError **error)
{
  g_auto (GStrv) names = NULL;
  g_autoptr (GTimeZone) zone = NULL;
  MrType type;

  if (!g_utf8_validate (value, -1, NULL))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The value of property “%s” is not UTF-8 text. Type it again."),
                         spec->name);

  switch (spec->kind)
    {
    case MR_PROPERTY_BOOLEAN:
      return normalize_boolean (spec, value, error);
    case MR_PROPERTY_COUNT:
      return normalize_count (spec, value, error);
    case MR_PROPERTY_CHOICE:
      return normalize_choice (spec, value, error);
    case MR_PROPERTY_TYPE:
      return mr_type_parse (value, &type, error) ? mr_type_to_string (type) : NULL;
    case MR_PROPERTY_DURATION:
      return mr_duration_parse (value, &(gint64){ 0 }, error) ? g_strdup (value) : NULL;
    case MR_PROPERTY_INTERVAL:
      return mr_every_parse (value, &(gint64){ 0 }, error) ? g_strdup (value) : NULL;
    case MR_PROPERTY_CRON:
      return mr_cron_parse (value, &(MrCron){ 0 }, error) ? g_strdup (value) : NULL;
    case MR_PROPERTY_HOURS:
      return mr_hours_parse (value, &(MrHours){ 0 }, error) ? g_strdup (value) : NULL;
    case MR_PROPERTY_ZONE:
      zone = mr_schedule_parse_zone (value, error);
      return zone != NULL ? g_strdup (value) : NULL;
    case MR_PROPERTY_NAMES:
      names = mr_name_list_parse (value);
      return mr_name_list_format ((const char *const *) names);
    default:
      return g_strdup (value);
    }
}

MrProperties *
mr_properties_new (const MrPropertySpec *specs)
{
  MrProperties *self;
  guint n_values = 0;

  while (specs[n_values].name != NULL)
    n_values++;

  self = g_malloc0 (sizeof *self + n_values * sizeof (char *));
  self->specs = specs;
  self->n_values = n_values;
  return self;
}

MrProperties *
mr_properties_copy (const MrProperties *self)
{
  MrProperties *copy = mr_properties_new (self->specs);

  for (guint i = 0; i < self->n_values; i++)
    copy->values[i] = g_strdup (self->values[i]);
  return copy;
}

void
mr_properties_free (MrProperties *self)
{
  for (guint i = 0; i < self->n_values; i++)
    g_free (self->values[i]);
  g_free (self);
}

const MrPropertySpec *
mr_properties_get_specs (const MrProperties *self)
{
  return self->specs;
}

static guint
index_of (const MrProperties *self, const char *name)
{
  for (guint i = 0; i < self->n_values; i++)
    if (g_str_equal (self->specs[i].name, name))
      return i;
  g_error ("No property “%s” among the specs", name);
}

const char *
mr_properties_get (const MrProperties *self, const char *name)
{
  guint index = index_of (self, name);

  return self->values[index] != NULL ? self->values[index] : self->specs[index].fallback;
}

gboolean
mr_properties_get_boolean (const MrProperties *self, const char *name)
{
  return g_strcmp0 (mr_properties_get (self, name), "true") == 0;
}

gboolean
mr_properties_is_set (const MrProperties *self, const char *name)
{
  return self->values[index_of (self, name)] != NULL;
}

void
mr_properties_set (MrProperties *self, const char *name, const char *value)
{
  mr_set_string (&self->values[index_of (self, name)], value);
}
