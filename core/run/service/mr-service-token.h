/* The tokens of a service. The name of their variable follows from that of the service, so a design
 * has no place for a token, and cannot make one of another variable. */
#pragma once

#include "base/mr-error.h"

#define MR_TOKEN_MIN_LENGTH 16

gboolean mr_service_name_is_valid (const char *name);
/* Returns: (transfer full): the name of the environment variable. */
char *mr_service_dup_variable (const char *name);
/* Returns: (transfer full): the tokens in it, one at least. An error repeats none of them. */
GStrv mr_service_dup_tokens (const char *name, GError **error);

typedef struct
{
  guint8 bytes[32];
} MrTokenDigest;

MrTokenDigest mr_token_digest (const char *token);
/* It takes the same time wherever they differ. */
gboolean mr_token_digest_equal (const MrTokenDigest *a, const MrTokenDigest *b);
