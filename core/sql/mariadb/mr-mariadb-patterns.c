/* LIKE, and the regular expressions that PostgreSQL and MariaDB's PCRE read alike. */
#include "sql/mariadb/mr-mariadb-spelling.h"

static gboolean
ends_in_escape (const char *pattern, char escape)
{
  for (const char *p = pattern; *p != '\0'; p++)
    if (*p == escape && *++p == '\0')
      return TRUE;
  return FALSE;
}

static const char *
spell_like (MrTemplates *t, const MrExpr *call)
{
  const char *escape = call->args->len > 2 ? mr_call_get_text (call, 2) : "\\";
  const char *constant = mr_call_get_text (call, 1);
  const char *side = mr_expr_is_call (call, "like") ? "{1}"
                                                    : "(lower({1}" MR_MARIADB_UNICODE
                                                      ")" MR_MARIADB_BYTEWISE ")";
  const char *text = mr_templates_fill (t, side, "%1", NULL),
             *pattern = mr_templates_fill (t, side, "%2", NULL);
  const char *result;

  if (escape != NULL && *escape == '\0')
    return mr_templates_fill (t, "({1} LIKE replace({2}, '\\', '\\\\') ESCAPE '\\')", text, pattern,
                              NULL);
  if (escape == NULL || escape[1] != '\0' || !g_ascii_ispunct (*escape)
      || strchr ("%_", *escape) != NULL
      || (constant != NULL ? ends_in_escape (constant, *escape) : *escape != '\\'))
    return NULL;
  result = mr_templates_fill (t, "({1} LIKE {2} ESCAPE {3})", text, pattern,
                              mr_templates_quote (t, escape), NULL);
  if (constant != NULL)
    return result;
  return mr_mariadb_guard (
      t, "right(replace($2, '\\\\', ''), 1) = '\\' AND right($2, 1) = '\\' AND %1 IS NOT NULL",
      "A LIKE pattern must not end with its escape character.", result);
}

/* Returns: (transfer full) (nullable): @pattern for PCRE, with its flags. */
static char *
translate (const char *pattern, gboolean caseless)
{
  g_autoptr (GString) out = g_string_new (caseless ? "(?si:" : "(?s:");
  const char *set = NULL;

  for (const char *p = pattern; *p != '\0'; p++)
    {
      if (*p == '\\')
        {
          if (p[1] == '\0' || (g_ascii_isalnum (p[1]) && strchr ("dDsSwWnrt", p[1]) == NULL))
            return NULL;
          g_string_append_len (out, p++, 2);
          continue;
        }
      if (set == NULL && *p == '(' && (p[1] == '*' || (p[1] == '?' && p[2] != ':')))
        return NULL;
      if (set != NULL && *p == '[' && p[1] == ':' && strstr (p, ":]") != NULL)
        {
          const char *end = strstr (p, ":]") + 1;

          g_string_append_len (out, p, end - p);
          p = end;
        }
      else if (set == NULL && *p == '[')
        set = p + 1 + (p[1] == '^');
      else if (set != NULL && *p == ']' && p > set)
        set = NULL;
      if (set == NULL && *p == '$')
        g_string_append (out, "\\z");
      else
        g_string_append_c (out, *p);
    }
  return g_strconcat (out->str, ")", NULL);
}

/* Returns: (transfer full) (nullable): the constant pattern of @call, if it is valid. */
static GRegex *
compile (const MrExpr *call, const char *flags)
{
  const char *given = mr_call_get_text (call, 1);
  g_autoptr (GRegex) alone = given != NULL ? g_regex_new (given, 0, 0, NULL) : NULL;
  g_autofree char *pattern = NULL;

  if (alone == NULL || flags == NULL
      || strspn (flags, mr_expr_is_call (call, "regexp_replace") ? "gi" : "i") != strlen (flags))
    return NULL;
  pattern = translate (given, strchr (flags, 'i') != NULL);
  return pattern != NULL ? g_regex_new (pattern, 0, 0, NULL) : NULL;
}

/* Where a pattern matches nothing at all, MariaDB stops replacing. */
static const char *
spell_replace (MrTemplates *t, const MrExpr *call, const GRegex *regex, const char *flags)
{
  const char *new = mr_call_get_text (call, 2);
  const char *pattern = g_regex_get_pattern (regex);

  if (new == NULL || g_regex_match (regex, "", 0, NULL))
    return NULL;
  for (const char *p = strchr (new, '\\'); p != NULL; p = strchr (p + 2, '\\'))
    if (p[1] != '\\' && (p[1] < '1' || p[1] > '9'))
      return NULL;
  if (strchr (flags, 'g') == NULL)
    pattern = mr_templates_fill (t, "\\A(?s:.*?)\\K{1}", pattern, NULL);
  return mr_templates_fill (t, "regexp_replace($1, {1}, $3)", mr_templates_quote (t, pattern),
                            NULL);
}

static const char *
spell_regexp (MrTemplates *t, const MrExpr *call, guint n_args)
{
  const char *flags = g_str_has_suffix (call->name, "*") ? "i" : "";
  g_autoptr (GRegex) regex = NULL;
  const char *pattern;

  if (call->args->len > n_args)
    flags = call->args->len == n_args + 1 ? mr_call_get_text (call, n_args) : NULL;
  regex = compile (call, flags);
  if (regex == NULL)
    return NULL;
  pattern = mr_templates_quote (t, g_regex_get_pattern (regex));
  if (mr_expr_is_call (call, "regexp_replace"))
    return spell_replace (t, call, regex, flags);
  if (call->type.kind == MR_KIND_BOOLEAN)
    return mr_templates_fill (t, "(%1 {1}REGEXP {2})", call->name[0] == '!' ? "NOT " : "", pattern,
                              NULL);
  if (mr_expr_is_call (call, "substring") && g_regex_get_capture_count (regex) > 0)
    return NULL;
  return mr_templates_fill (t, "if(%1 REGEXP {1}, regexp_substr($1, {1}), NULL)", pattern, NULL);
}

const char *
mr_mariadb_spell_pattern (MrTemplates *t, const MrExpr *call)
{
  static const char *const tests[] = {
    "~", "~*", "!~", "!~*", "regexp_like", "regexp_substr", NULL
  };

  if (mr_expr_is_call (call, "like") || mr_expr_is_call (call, "ilike"))
    return spell_like (t, call);
  if (mr_expr_is_call (call, "regexp_replace"))
    return spell_regexp (t, call, 3);
  if (g_strv_contains (tests, call->name)
      || (mr_expr_is_call (call, "substring") && call->args->len == 2))
    return spell_regexp (t, call, 2);
  return NULL;
}
