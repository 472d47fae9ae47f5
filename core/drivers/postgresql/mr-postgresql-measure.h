/* The statistics that ANALYZE has gathered. */
#pragma once

#include "drivers/mr-statistics.h"

gboolean mr_postgresql_measure (MrSession *session, const GPtrArray *tables, GError **error);
