/* Gives core the passwords of the keyring, and asks the user for one that a server wants. */
#pragma once

#include "common/mr-document.h"

#define MR_TYPE_PASSWORDS (mr_passwords_get_type ())
G_DECLARE_FINAL_TYPE (MrPasswords, mr_passwords, MR, PASSWORDS, GObject)

/* Returns: (transfer none). The first call, on the main thread, comes before any worker.
 * Signal: changed (), after which what has failed is worth another try. */
MrPasswords *mr_passwords_get_default (void);

/* Keeps @password for the place that @connection leads to in @context of @project. */
gboolean mr_passwords_keep (MrDocument *document, const MrProject *project, const char *connection,
                            const char *context, const char *password, GError **error);

/* For the rest of a worker's thread: the user is asked for no password, and @trial (nullable) is
 * used in the place of those that are kept. */
void mr_passwords_keep_quiet (const char *trial);

/* Makes @label say where a password goes, once that has been found out. */
void mr_passwords_explain_in (GtkLabel *label);
