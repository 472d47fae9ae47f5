/* Named settings of design objects. Tables of specs drive the XML, `set` and the editors. */
#pragma once

#include <glib/gi18n.h>

typedef enum
{
  MR_PROPERTY_TEXT,
  MR_PROPERTY_BOOLEAN, /* true or false */
  MR_PROPERTY_COUNT,   /* a whole number, 0 or more */
  MR_PROPERTY_CHOICE,
  MR_PROPERTY_TYPE,
  MR_PROPERTY_EXPRESSION,
  MR_PROPERTY_SQL,      /* whole statements */
  MR_PROPERTY_DURATION, /* for mr_duration_parse() */
  MR_PROPERTY_INTERVAL, /* for mr_every_parse() */
  MR_PROPERTY_CRON,     /* for mr_cron_parse() */
  MR_PROPERTY_HOURS,    /* for mr_hours_parse() */
  MR_PROPERTY_ZONE,     /* a time zone */
  MR_PROPERTY_NAMES,    /* a list for mr_name_list_parse() */
  MR_PROPERTY_CONNECTION,
  MR_PROPERTY_DATASTORE,
  MR_PROPERTY_MAPPING,
  MR_PROPERTY_MODULE,
  MR_PROPERTY_COMPONENT,
  MR_PROPERTY_VARIABLE,
  MR_PROPERTY_WORKFLOW,
  MR_PROPERTY_ACTION,
} MrPropertyKind;

typedef enum
{
  MR_PROPERTY_PLAIN = 0,
  MR_PROPERTY_FOR_FILES = 1 << 0,  /* it means something only for a datastore that is a file */
  MR_PROPERTY_INTERNAL = 1 << 1,   /* Millrace keeps it; editors do not offer it */
  MR_PROPERTY_FOR_EVENTS = 1 << 2, /* it means something only for a queue or a drop folder */
} MrPropertyFlags;

/* Tables of these end in one without a name. */
typedef struct
{
  const char *name;
  MrPropertyKind kind;
  const char *fallback;       /* the value while it is unset, or NULL */
  const char *const *choices; /* MR_PROPERTY_CHOICE */
  const char *title;          /* untranslated, as is @help */
  const char *help;
  MrPropertyFlags flags;
  guint least, most; /* MR_PROPERTY_COUNT, unless @most is 0 */
} MrPropertySpec;

/* The spec that every object and component has. */
#define MR_DESCRIPTION_SPEC                                                                        \
  {                                                                                                \
    .name = "description", .title = N_ ("Description"),                                            \
    .help = N_ ("What this is for, in your own words.")                                            \
  }

/* Returns: (nullable): the spec, or an error that lists the names and suggests the near one. */
const MrPropertySpec *mr_property_spec_find (const MrPropertySpec *specs, const char *name,
                                             GError **error);
/* Returns: (transfer full) (nullable): @value in its one stored spelling, if it suits the kind.
 * References and expressions are not followed: a half-drawn design can be saved. */
char *mr_property_spec_normalize (const MrPropertySpec *spec, const char *value, GError **error);

typedef struct _MrProperties MrProperties;

MrProperties *mr_properties_new (const MrPropertySpec *specs);
MrProperties *mr_properties_copy (const MrProperties *self);
void mr_properties_free (MrProperties *self);
const MrPropertySpec *mr_properties_get_specs (const MrProperties *self);

/* @name must be in the specs. Returns: (nullable): the value, or else the fallback. */
const char *mr_properties_get (const MrProperties *self, const char *name);
gboolean mr_properties_get_boolean (const MrProperties *self, const char *name);
gboolean mr_properties_is_set (const MrProperties *self, const char *name);
/* NULL unsets it. */
void mr_properties_set (MrProperties *self, const char *name, const char *value);
