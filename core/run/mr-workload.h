/* Workload control for one load: its time windows, and the limits of the connections that it uses.
 */
#pragma once

#include "run/mr-run.h"

typedef struct _MrWindows MrWindows;

/* @objects are mappings, or a workflow. Their own windows count, and those of their connections. */
MrWindows *mr_windows_new (const MrProject *project, const GPtrArray *objects, const char *context,
                           GError **error);
void mr_windows_free (MrWindows *self);
/* Returns: @moment if all are open then, or else when they next are, in microseconds since 1970. */
gint64 mr_windows_next_open (const MrWindows *self, gint64 moment);
/* Returns: (transfer full): "waiting for its time window, which opens…" */
char *mr_windows_describe_wait (gint64 opening);

/* Returns: (transfer container): the MrConnection that the mappings among @objects use, by name. */
GPtrArray *mr_list_connections (const MrProject *project, const GPtrArray *objects);
/* Returns: the whole number in a property of @object, or 0. */
gint64 mr_object_get_count (gconstpointer object, const char *property);

/* Borrows @options. */
MrWorkload *mr_workload_new (const MrProject *project, const GPtrArray *mappings,
                             const MrRunOptions *options, GError **error);
void mr_workload_free (MrWorkload *self);

/* Returns: for how long it must not start a cycle, at the least, or 0. The caller is told once. */
gint64 mr_workload_get_delay (MrWorkload *self);
/* Waits for its windows, and for a place at each connection. */
gboolean mr_workload_enter (MrWorkload *self, GCancellable *cancellable, GError **error);
void mr_workload_leave (MrWorkload *self, gboolean for_good);
/* Waits as the rate of @connection asks, for @n_rows. @self and @connection may be NULL. */
gboolean mr_workload_pace (MrWorkload *self, const char *connection, gint64 n_rows,
                           GCancellable *cancellable, GError **error);
