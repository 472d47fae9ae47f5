/* From a connection and a context to the place that a driver opens. */
#pragma once

#include "drivers/mr-driver.h"
#include "model/mr-project.h"

/* Expands ${VARIABLE} from the environment, and fails on one that is unset. @context may be NULL;
 * one that the project does not have is an error. */
MrLocation *mr_location_new (const MrProject *project, const char *connection, const char *context,
                             GError **error);
/* An embedded database at @path. With NULL, it is private and goes when it is closed. */
MrLocation *mr_location_new_embedded (const char *connection, const char *path, GTimeZone *zone);
MrLocation *mr_location_copy (const MrLocation *self);
void mr_location_free (MrLocation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLocation, mr_location_free)

/* Returns: (transfer full): the time zone of @context. */
GTimeZone *mr_context_dup_zone (const MrProject *project, const char *context, GError **error);
/* The driver of a connection, found without the environment. */
const MrDriver *mr_connection_get_driver (const MrProject *project, const char *connection,
                                          const char *context, GError **error);
