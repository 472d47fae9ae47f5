/* The statistics that the storage engines keep. */
#pragma once

#include "drivers/mr-statistics.h"

gboolean mr_mariadb_measure (MrSession *session, const GPtrArray *tables, GError **error);
