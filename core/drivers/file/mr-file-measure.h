/* How many rows files hold, judged by their sizes. */
#pragma once

#include "drivers/mr-statistics.h"

gboolean mr_file_measure (MrSession *session, const GPtrArray *tables, GError **error);
