/* What a user lacks to load a table. */
#pragma once

#include "drivers/mr-driver.h"

/* As in MrLogDriver. */
char *mr_postgresql_list_target_grants (MrSession *session, const MrDatastore *table,
                                        GError **error);
