/* What the design says of a source of events. The first datastore of a family, its head, has the
 * settings for all. */
#pragma once

#include "drivers/mr-events.h"
#include "model/mr-project.h"

/* Returns: (nullable): the driver that gives the events of @datastore, if it holds any. */
const MrDriver *mr_events_find_driver (const MrProject *project, const char *context,
                                       const MrDatastore *datastore);
/* Returns: (transfer container): the datastores that the same events make, head first. */
GPtrArray *mr_events_find_family (const MrProject *project, const MrDatastore *datastore);
const char *mr_events_get_journal (const MrDatastore *head);

/* Returns: (transfer container): the head of each source of events that @mapping reads. */
GPtrArray *mr_events_list_heads (const MrProject *project, const char *context,
                                 const MrMapping *mapping);
/* Returns: (transfer full) (nullable): the connection that keeps the events which @mapping reads.
 * That is the first database among its targets, or else that of the first outbox. */
char *mr_events_dup_keeper (const MrProject *project, const char *context,
                            const MrMapping *mapping);
/* Returns: (transfer full): each connection that keeps the events of @head for some mapping. */
GPtrArray *mr_events_list_keepers (const MrProject *project, const char *context,
                                   const MrDatastore *head);
/* Fails if @head is a broker's target, whose columns are those of rows and not of messages. */
gboolean mr_events_check_unpublished (const MrProject *project, const char *context,
                                      const MrDatastore *head, GError **error);
/* Fails on settings that would lose or mix up events once @keeper takes those of @head. */
gboolean mr_events_check (const MrProject *project, const char *context, const MrDatastore *head,
                          const char *keeper, GError **error);
