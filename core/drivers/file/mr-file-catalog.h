/* The columns that the files of a datastore have: the driver's describe() and widen(). */
#pragma once

#include "drivers/mr-driver.h"

MrDatastore *mr_file_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                               GError **error);
MrDatastore *mr_file_widen (MrSession *session, const MrDatastore *known, GError **error);
