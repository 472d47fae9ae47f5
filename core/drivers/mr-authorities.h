/* Whom a TLS client trusts. */
#pragma once

#include "base/mr-error.h"

/* Returns: (transfer full): the authorities in the PEM file @path. */
GTlsDatabase *mr_authorities_load (const char *path, GError **error);
