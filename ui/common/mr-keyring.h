/* Passwords, by the URL that they open. They are kept in memory, and in the session's keyring if it
 * has one. Any thread may call these; those that block are for workers. */
#pragma once

#include <gio/gio.h>

/* Returns: (transfer full) (nullable). It blocks, unless @at_once limits it to what is in memory.
 */
char *mr_keyring_look_up (const char *url, gboolean at_once);
/* Until the program ends. */
void mr_keyring_remember (const char *url, const char *password);
/* Blocks. Puts what is remembered for @url into the keyring. */
gboolean mr_keyring_save (const char *url, GCancellable *cancellable, GError **error);
/* Blocks. */
gboolean mr_keyring_is_present (GCancellable *cancellable);
