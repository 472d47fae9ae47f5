/* From a connection and a context to the place that a driver opens. */
#pragma once

#include "drivers/mr-driver.h"
#include "model/mr-project.h"

/* A connection that every project has without saying so: an embedded database in its folder, one
 * for each context, which keeps the outboxes that name no other. */
#define MR_OUTBOX_CONNECTION "(outbox)"

/* Expands ${VARIABLE} from the environment, and fails on one that is unset. @context may be NULL;
 * one that the project does not have is an error. */
MrLocation *mr_location_new (const MrProject *project, const char *connection, const char *context,
                             GError **error);
/* An embedded database at @path. With NULL, it is private and goes when it is closed. */
MrLocation *mr_location_new_embedded (const char *connection, const char *path, GTimeZone *zone);
MrLocation *mr_location_copy (const MrLocation *self);
void mr_location_free (MrLocation *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLocation, mr_location_free)

/* How long a driver waits for a server to answer a new connection, unless its URL says. */
#define MR_CONNECT_SECONDS 10
/* A silent connection is probed after this long, and given up after about as long again. */
#define MR_KEEPALIVE_SECONDS 30

/* The microseconds for which a driver awaits a lock: 10 seconds, or MILLRACE_LOCK_WAIT. */
gboolean mr_location_read_lock_wait (gint64 *out_wait, GError **error);

/* Returns: (transfer full) (nullable): the password for @url, which is expanded and has none. Any
 * thread may call it. */
typedef char *(*MrPasswordFunc) (const char *url);
/* Makes @func (nullable) the source of passwords that URLs do not give. Where it has none, drivers
 * turn to their own password files. Call it before any other thread starts. */
void mr_location_set_password_func (MrPasswordFunc func);
/* Returns: (transfer full): the URL by which that knows @self. */
char *mr_location_dup_url (const MrLocation *self);

/* Hears, on any thread, that a server wants a password for @location, or another one. */
typedef void (*MrRefusalFunc) (const MrLocation *location);
/* @func is (nullable). Call it before any other thread starts. */
void mr_location_set_refusal_func (MrRefusalFunc func);
/* For drivers, which then fail as usual. */
void mr_location_tell_refusal (const MrLocation *self);

/* Returns: (transfer full): the time zone of @context. */
GTimeZone *mr_context_dup_zone (const MrProject *project, const char *context, GError **error);
/* The driver of a connection, found without the environment. */
const MrDriver *mr_connection_get_driver (const MrProject *project, const char *connection,
                                          const char *context, GError **error);
