#include "base/mr-secret.h"

#include "base/mr-error.h"

#include <string.h>

#define VARIABLE "\\$\\{\\w+\\}"
#define HOST "(?:\\[[^\\]]*\\]|[^:,/?@]*)(?::(?:\\d{0,5}|" VARIABLE "))?"
#define HOSTS "^" HOST "(?:," HOST ")*(?:[/?]|$)"
/* A value runs to the next option, as it may hold a separator that nobody escaped. */
#define QUERY_PASSWORD "[?&](?:password|passwd|pwd)=(.*?)(?=&[\\w-]+=|$)"
#define PAIR_PASSWORD                                                                              \
  "(?:^|[;\\s])\\s*(?:password|passwd|pwd)\\s*=\\s*"                                               \
  "(\\{(?:[^}]|\\}\\})*\\}(?=\\s*(?:;|$))|.*?(?=;\\s*\\w[\\w ]*=|;?$))"
#define NAMED_SECRET                                                                               \
  "(?:^|[?&;: ])[\\w.-]*(?:password|passphrase|passwd|pwd|secret|token) *=(?! *(?:" VARIABLE       \
  "|\\{" VARIABLE "\\})?(?:[&; ]|$))"
#define FLAGS (G_REGEX_CASELESS | G_REGEX_RAW | G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY)

/* Finds the first match of @pattern. @out gets its start and end, then those of its group. */
static gboolean
find (const char *pattern, const char *text, int out[4])
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, FLAGS, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  if (!g_regex_match (regex, text, 0, &match))
    return FALSE;
  if (out != NULL)
    {
      g_match_info_fetch_pos (match, 0, &out[0], &out[1]);
      g_match_info_fetch_pos (match, 1, &out[2], &out[3]);
    }
  return TRUE;
}

static gboolean
is_pairs (const char *address)
{
  return find ("^[^:/@?]*[=;]", address, NULL);
}

/* Returns: (nullable): the @ before the host. One in an option's value counts only if what comes
 * before the options makes no sense without it. */
static const char *
find_host (const char *authority)
{
  int query[4] = { 0 };
  const char *at = NULL;

  if (find ("\\?([\\w-]+)=", authority, query))
    at = g_strrstr_len (authority, query[0], "@");
  if (at != NULL ? find (HOSTS, at + 1, NULL) : query[1] > 0 && find (HOSTS, authority, NULL))
    return at;
  return strrchr (authority, '@');
}

static void
take_from_user (GString *address, char **password)
{
  const char *authority = address->str + strspn (address->str, "/");
  const char *at = find_host (authority);
  const char *colon = at != NULL ? memchr (authority, ':', (gsize) (at - authority)) : NULL;

  if (colon == NULL)
    return;
  *password = g_strndup (colon + 1, (gsize) (at - colon - 1));
  g_string_erase (address, colon - address->str, at - colon);
}

static void
take_from_options (GString *address, const char *pattern, char **password)
{
  int found[4];

  while (find (pattern, address->str, found))
    {
      gboolean first = found[0] == 0 || address->str[found[0]] == '?';
      /* The first option takes the separator after it along, and the others that before them. */
      int shift = first && address->str[found[1]] != '\0';
      int from = found[0] + (shift && found[0] > 0);

      g_free (*password);
      *password = g_strndup (address->str + found[2], (gsize) (found[3] - found[2]));
      g_string_erase (address, from, found[1] + shift - from);
    }
}

static char *
remove_braces (char *text)
{
  g_autofree char *owned = text;
  GString *inner;

  if (text == NULL || text[0] != '{' || !g_str_has_suffix (text + 1, "}"))
    return g_steal_pointer (&owned);
  inner = g_string_new_len (text + 1, (gssize) strlen (text) - 2);
  g_string_replace (inner, "}}", "}", 0);
  return g_string_free (inner, FALSE);
}

char *
mr_secret_split (const char *address, char **out_password, gboolean *out_escaped)
{
  GString *rest = g_string_new (address);
  gboolean pairs = is_pairs (address);

  *out_password = NULL;
  if (!pairs)
    take_from_user (rest, out_password);
  take_from_options (rest, pairs ? PAIR_PASSWORD : QUERY_PASSWORD, out_password);
  if (pairs)
    *out_password = remove_braces (*out_password);
  if (*out_password != NULL && **out_password == '\0')
    g_clear_pointer (out_password, g_free);
  if (out_escaped != NULL)
    *out_escaped = !pairs;
  return g_string_free (rest, FALSE);
}

gboolean
mr_secret_is_variable (const char *text)
{
  return find ("^" VARIABLE "$", text, NULL);
}

/* An option may give a second password, which then hides this one from mr_secret_split(). */
static gboolean
has_user_secret (const char *address)
{
  g_autoptr (GString) rest = g_string_new (address);
  g_autofree char *password = NULL;

  if (!is_pairs (address))
    take_from_user (rest, &password);
  return password != NULL && *password != '\0' && !mr_secret_is_variable (password);
}

gboolean
mr_secret_check_address (const char *connection, const char *address, GError **error)
{
  g_autofree char *password = NULL;
  g_autofree char *rest = mr_secret_split (address, &password, NULL);
  const char *authority = rest + strspn (rest, "/");
  const char *at = find_host (authority);

  if (find (NAMED_SECRET, address, NULL) || has_user_secret (address))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The URL of connection “%s” holds a password, which Millrace never stores. "
                       "Write ${VARIABLE} in its place, within single quotes in a shell, and set "
                       "that variable in the environment."),
                    connection);
  if (!is_pairs (address) && !find (HOSTS, at != NULL ? at + 1 : authority, NULL))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” is malformed, and is not shown as it may hold a "
                       "password. After the scheme, write //user@host:port/database."),
                    connection);
  return TRUE;
}

char *
mr_secret_scrub (const char *message, const char *password)
{
  g_autoptr (GString) text = g_string_new (message);

  if (password != NULL && *password != '\0')
    g_string_replace (text, password, "…", 0);
  return g_utf8_make_valid (text->str, -1);
}
