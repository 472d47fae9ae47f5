/* Whom a TLS client trusts. */
#pragma once

#include "base/mr-error.h"

/* Returns: (transfer full): the authorities in the PEM file @path. */
GTlsDatabase *mr_authorities_load (const char *path, GError **error);
/* Whether @host is localhost or a loopback address, to which a secret may go without TLS. It asks
 * no name server. */
gboolean mr_host_is_loopback (const char *host);
