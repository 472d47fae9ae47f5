/* The services of one state of the design, with their tokens and their query engine. It never
 * changes, so a request ends under the design that it began with. */
#pragma once

#include "run/query/mr-navigator.h"
#include "run/service/mr-service.h"

typedef struct
{
  char *context;
  GTimeZone *zone; /* (nullable) */
  MrQueryEngine *engine;
  MrQueryEngine *writer; /* without the navigator, as a change must find the rows as they are */
  GPtrArray *open;       /* MrService */
  GPtrArray *tokens;     /* for each of those, an array of MrTokenDigest */
  GPtrArray *problems;   /* a message for each published mapping that is closed */
} MrServiceSet;

/* No service may have the token @reserved. Where two have one name or token, both are closed, but
 * for one that was open in @before (nullable). It borrows @navigator. */
MrServiceSet *mr_service_set_new (const MrProject *project, const char *context,
                                  MrNavigator *navigator, const char *reserved,
                                  const MrServiceSet *before);
MrServiceSet *mr_service_set_ref (MrServiceSet *self);
void mr_service_set_unref (MrServiceSet *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrServiceSet, mr_service_set_unref)

/* Returns: (nullable): the service called @name, if @token is one of its own. */
const MrService *mr_service_set_unlock (const MrServiceSet *self, const char *name,
                                        const char *token);
