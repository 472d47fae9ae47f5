/* Statistics from ANALYZE where it was run, and else from the ends of tables and indexes. */
#pragma once

#include "drivers/mr-statistics.h"

gboolean mr_sqlite_measure (MrSession *session, const GPtrArray *tables, GError **error);
