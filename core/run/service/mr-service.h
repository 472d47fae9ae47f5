/* A data service: a mapping that has the property “service”. No I/O. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

#define MR_SERVICE_PATH "/v1/data/"

/* It borrows from its project. */
typedef struct
{
  const char *name;
  const MrMapping *mapping;
  const MrDatastore *shown; /* the mapping's target */
  char *table;              /* that, as it is typed after FROM */
  GPtrArray *key;           /* MrColumn */
  gboolean writes;
  guint max_rows, max_requests;
  gint64 time_limit, max_age; /* microseconds */
} MrService;

/* What the mappings of a project, which it borrows, lay claim to. No two may share a claim. */
typedef struct
{
  const MrProject *project;
  GHashTable *targets, *names; /* from mr_claims_new() */
} MrServiceIndex;

MrServiceIndex *mr_service_index_new (const MrProject *project);
void mr_service_index_free (MrServiceIndex *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrServiceIndex, mr_service_index_free)

/* Returns: (transfer full): a table from a text to the mappings that claim it. */
GHashTable *mr_claims_new (void);
void mr_claims_add (GHashTable *claims, const char *text, const MrMapping *mapping);
/* Returns: (nullable): the first other than @mapping that claims @text. */
const MrMapping *mr_claims_find_rival (GHashTable *claims, const char *text,
                                       const MrMapping *mapping);

gboolean mr_mapping_is_published (const MrMapping *mapping);
/* Fails with the reason why the published @mapping cannot be served. */
MrService *mr_service_new (const MrServiceIndex *index, const MrMapping *mapping, GError **error);
void mr_service_free (MrService *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrService, mr_service_free)

/* The same as a check, which any mapping that is not published passes. It also fails where another
 * mapping is published under the same name. */
gboolean mr_service_check (const MrServiceIndex *index, const MrMapping *mapping, GError **error);
/* Fails with MR_ERROR_USAGE, and suggests a near name. */
const MrColumn *mr_service_find_column (const MrService *self, const char *name, GError **error);

/* mr-openapi.c. Both append JSON. */

void mr_service_append_openapi (const MrService *self, GString *out);
/* Its columns with their types, its key and its limits. */
void mr_service_append_columns (const MrService *self, GString *out);
