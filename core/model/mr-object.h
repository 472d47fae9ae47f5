/* Design objects. An object is immutable once a project holds it: to change one, copy it. That lets
 * a worker thread keep a snapshot while the user edits, and makes undo a swap of pointers. */
#pragma once

#include "model/mr-property.h"

typedef enum
{
  MR_OBJECT_CONTEXT,    /* an environment, with its time zone and limits */
  MR_OBJECT_CONNECTION, /* MrConnection */
  MR_OBJECT_VARIABLE,   /* MrVariable; properties: type, query, refresh */
  MR_OBJECT_MODULE,     /* MrUserModule */
  MR_OBJECT_DATASTORE,  /* MrDatastore */
  MR_OBJECT_MAPPING,    /* MrMapping */
  MR_OBJECT_CONTROL,    /* control totals: two datastores, and what to compare */
  MR_OBJECT_WORKFLOW,   /* MrWorkflow */
  MR_OBJECT_ACTION,     /* see mr-alert.h */
  MR_OBJECT_CONDITION,  /* likewise */
  MR_OBJECT_TEST,       /* MrMappingTest */
  MR_N_OBJECT_KINDS,
} MrObjectKind;

#define MR_DEFAULT_CONTEXT "default"

/* The first member of every object. All kinds have the property "description". */
typedef struct
{
  MrObjectKind kind;
  char *name;
  MrProperties *properties;
} MrObject;

/* In a connection and a variable, a context without an entry uses the default context's. */
typedef struct
{
  MrObject object;
  GHashTable *urls; /* context -> URL as typed, with any ${VARIABLE} unexpanded */
} MrConnection;

typedef struct
{
  MrObject object;
  GHashTable *values; /* context -> text */
} MrVariable;

/* A knowledge module kept in the repository. It hides a built-in module of the same name. */
typedef struct
{
  MrObject object;
  char *source; /* the module's XML, as its author wrote it */
} MrUserModule;

/* Returns: (transfer full): an empty object of the struct that goes with @kind. */
gpointer mr_object_new (MrObjectKind kind, const char *name);
/* Returns: (transfer full): a deep copy, which may be changed. */
gpointer mr_object_copy (gconstpointer self);
gpointer mr_object_ref (gconstpointer self);
void mr_object_unref (gpointer self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrObject, mr_object_unref)

/* An MrNameFunc. */
const char *mr_object_get_name (gconstpointer self);
/* Shorthand for mr_properties_get(). */
const char *mr_object_get (gconstpointer self, const char *property);

/* "datastore", "mapping": untranslated, as in the XML and on the command line. */
const char *mr_object_kind_get_name (MrObjectKind kind);
const MrPropertySpec *mr_object_kind_get_specs (MrObjectKind kind);
/* Whether @name can name an object of @kind. A connection has no dot, and a variable is made of
 * ASCII letters, digits and underscores. */
gboolean mr_object_check_name (MrObjectKind kind, const char *name, GError **error);

/* Returns: (nullable): the entry of @context in a table of URLs or values, or the default one. */
const char *mr_context_lookup (GHashTable *table, const char *context);
