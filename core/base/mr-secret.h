/* Keeping passwords out of what is stored and shown. An address is what follows the scheme of a
 * server's URL: //user:password@host/database?option=value, or Key=value;Key=value. */
#pragma once

#include <glib.h>

/* Returns: (transfer full): @address without its password, however badly that was escaped.
 * @out_password gets (transfer full) the password as written, or NULL. @out_escaped, which may be
 * NULL, says whether %40 in it stands for @. */
char *mr_secret_split (const char *address, char **out_password, gboolean *out_escaped);

/* Whether @text is one ${VARIABLE}, and so no secret itself. */
gboolean mr_secret_is_variable (const char *text);

/* Fails, without repeating any of it, on an @address of @connection that may hold a secret: a
 * password, passphrase or token that is not a ${VARIABLE}, or a port that is no number. */
gboolean mr_secret_check_address (const char *connection, const char *address, GError **error);

/* Returns: (transfer full): a library's @message as valid UTF-8, without @password (nullable). */
char *mr_secret_scrub (const char *message, const char *password);
