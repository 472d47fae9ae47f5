/* One SELECT over the datastores of a project. */
#pragma once

#include "run/mr-run.h"

/* Whether @sql parses and type-checks. @name stands for it in messages. Does no I/O. */
gboolean mr_query_check (const MrProject *project, const char *name, const char *sql,
                         GError **error);
/* Returns: (transfer full): its first @limit (0: all) rows. Blocks, and writes nothing. */
MrRows *mr_query (const MrProject *project, const char *name, const char *sql, guint limit,
                  const MrRunOptions *options, GCancellable *cancellable, GError **error);
/* Returns: (transfer full): @datastore as it is typed after FROM. */
char *mr_query_format_datastore (const MrDatastore *datastore);
