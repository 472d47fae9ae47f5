/* From the arguments in a URL to a SELECT. Its text is made of the design's names, fixed words and
 * the two counts of a page; each value is a parameter. No I/O. */
#pragma once

#include "base/mr-batch.h"
#include "run/query/mr-query-engine.h"
#include "run/service/mr-service.h"

#define MR_SERVICE_MAX_VALUES 900

typedef struct
{
  const char *name;
  const char *sql;
  const char *help; /* untranslated: it is for the OpenAPI description */
} MrFilterSpec;

/* Up to one without a name. */
const MrFilterSpec *mr_filter_get_specs (void);

typedef struct
{
  const MrService *service;
  GTimeZone *zone;
  GPtrArray *columns; /* MrColumn: those that are selected. The reply has the first @n_shown. */
  guint n_shown;
  GArray *order;
  GString *condition;
  GPtrArray *ranges;  /* conditions, of which each row after the last page meets one */
  GArray *parameters; /* MrField */
  MrBatch *values;    /* of one column, so that they lie in a row */
  GPtrArray *equal;   /* MrColumn: each that a filter sets equal to a value */
  guint n_filters;
  guint limit; /* rows of the reply; one more is selected */
  guint64 offset;
  char *after;        /* (nullable) */
  GString *kept;      /* the arguments that the next page shares */
  gboolean any_order; /* none was asked for, so the source's own will do */
  gboolean has_limit, has_options, nulls_low, fresh, spreadsheet;
} MrServiceQuery;

/* @arguments is what follows the question mark, or NULL. A fault in it is MR_ERROR_USAGE. */
MrServiceQuery *mr_service_query_new (const MrService *service, const char *arguments,
                                      GTimeZone *zone, GError **error);
void mr_service_query_free (MrServiceQuery *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrServiceQuery, mr_service_query_free)

/* Whether its filters give a value for each column of the key. */
gboolean mr_service_query_is_keyed (const MrServiceQuery *self);
/* Returns: (transfer full) */
MrPrepared *mr_service_query_prepare (const MrServiceQuery *self, MrQueryEngine *engine,
                                      GError **error);
/* Returns: (transfer full): the arguments of the page after a full one that ends in @last. */
char *mr_service_query_dup_next (const MrServiceQuery *self, const MrValue *last);
