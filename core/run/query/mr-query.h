/* Single queries, for callers that keep no engine. Each blocks, and writes nothing. */
#pragma once

#include "run/mr-run.h"

/* Whether @sql parses and type-checks. @name stands for it in messages. Does no I/O. */
gboolean mr_query_check (const MrProject *project, const char *name, const char *sql,
                         GError **error);
/* Returns: (transfer full): its first @limit (0: all) rows. */
MrRows *mr_query (const MrProject *project, const char *name, const char *sql, guint limit,
                  const MrRunOptions *options, GCancellable *cancellable, GError **error);
/* Returns: (transfer full): @datastore as it is typed after FROM. */
char *mr_query_format_datastore (const MrDatastore *datastore);

#define MR_QUERY_READER "rows"
/* Returns: (transfer full): a mapping whose only component, MR_QUERY_READER, reads @datastore. */
MrMapping *mr_query_new_reader (const char *name, const char *datastore);
/* Returns: (transfer full): all columns and rows of @datastore, virtual or not. */
MrReader *mr_query_read_datastore (const MrProject *project, const MrDatastore *datastore,
                                   const MrRunOptions *options, GCancellable *cancellable,
                                   GError **error);
