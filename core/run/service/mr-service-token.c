#include "run/service/mr-service-token.h"

#define MAX_NAME 64

gboolean
mr_service_name_is_valid (const char *name)
{
  gsize length = strspn (name, G_CSET_a_2_z G_CSET_DIGITS "_");

  return length > 0 && length <= MAX_NAME && name[length] == '\0';
}

char *
mr_service_dup_variable (const char *name)
{
  g_autofree char *upper = g_ascii_strup (name, -1);

  return g_strconcat ("MILLRACE_SERVICE_TOKEN_", upper, NULL);
}

GStrv
mr_service_dup_tokens (const char *name, GError **error)
{
  g_autofree char *variable = mr_service_dup_variable (name);
  const char *value = g_getenv (variable);
  g_auto (GStrv) tokens = g_strsplit (value != NULL ? value : "", " ", -1);
  gboolean good = tokens[0] != NULL;

  for (guint i = 0; tokens[i] != NULL; i++)
    good &= strlen (tokens[i]) >= MR_TOKEN_MIN_LENGTH
            && g_regex_match_simple ("^[!-~]+\\z", tokens[i], G_REGEX_RAW, 0);
  if (!good)
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("It needs a token of at least %d ASCII characters in the environment "
                            "variable %s."),
                         MR_TOKEN_MIN_LENGTH, variable);
  return g_steal_pointer (&tokens);
}

MrTokenDigest
mr_token_digest (const char *token)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);
  MrTokenDigest digest;
  gsize length = sizeof digest.bytes;

  g_checksum_update (checksum, (const guchar *) token, -1);
  g_checksum_get_digest (checksum, digest.bytes, &length);
  return digest;
}

gboolean
mr_token_digest_equal (const MrTokenDigest *a, const MrTokenDigest *b)
{
  volatile guint8 difference = 0;

  for (gsize i = 0; i < sizeof a->bytes; i++)
    difference |= a->bytes[i] ^ b->bytes[i];
  return difference == 0;
}
