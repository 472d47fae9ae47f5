/* Whom a TLS client trusts. */
#pragma once

#include "base/mr-error.h"

/* Returns: (transfer full): the authorities in the PEM file @path. */
GTlsDatabase *mr_authorities_load (const char *path, GError **error);
/* Whether @host is localhost or a loopback address, to which a secret may go without TLS. It asks
 * no name server. */
gboolean mr_host_is_loopback (const char *host);
/* Returns: the PEM file of the system's authorities, for a library that does not find it itself. */
const char *mr_authorities_get_system_file (void);
