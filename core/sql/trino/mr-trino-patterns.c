/* Constant regular expressions, rewritten for Joni, Trino's default library. Its classes are
 * ASCII's, and it folds one letter into several, so both are spelled out. */
#include "sql/mr-similar.h"
#include "sql/trino/mr-trino-spelling.h"

#define WORD "\\p{L}\\p{N}_"
#define SPACE "\\p{Z}\\t-\\r\\u0085\\u180e"
#define AFTER_WORD "(?<=[" WORD "])"
#define AFTER_OTHER "(?<![" WORD "])"
#define BEFORE_WORD "(?=[" WORD "])"
#define BEFORE_OTHER "(?![" WORD "])"
#define LAST_CASED 0x1e943

typedef struct
{
  const char *given, *written;
} Row;

/* Parts of a set. */
static const Row classes[] = {
  { "\\d", "\\p{Nd}" },
  { "\\D", "\\P{Nd}" },
  { "\\w", WORD },
  { "\\W", "[^" WORD "]" },
  { "\\s", SPACE },
  { "\\S", "[^" SPACE "]" },
  { "[:digit:]", "\\p{Nd}" },
  { "[:alpha:]", "\\p{L}" },
  { "[:alnum:]", "\\p{L}\\p{N}" },
  { "[:word:]", WORD },
  { "[:upper:]", "\\p{Lu}" },
  { "[:lower:]", "\\p{Ll}" },
  { "[:space:]", SPACE },
  { "[:blank:]", "\\p{Zs}\\t\\u180e" },
  { "[:cntrl:]", "\\p{Cc}" },
  { "[:punct:]", "\\p{P}$+<=>^`|~" },
  { "[:xdigit:]", "0-9A-Fa-f" },
  { "[:ascii:]", "\\x00-\\x7f" },
  { NULL },
};

static const Row anchors[] = {
  { "^", "\\A" },
  { "$", "\\z" },
  { "\\A", "\\A" },
  { "\\Z", "\\z" },
  { "\\m", AFTER_OTHER BEFORE_WORD },
  { "\\M", AFTER_WORD BEFORE_OTHER },
  { "\\y", "(?:" AFTER_OTHER BEFORE_WORD "|" AFTER_WORD BEFORE_OTHER ")" },
  { "\\Y", "(?:" AFTER_OTHER BEFORE_OTHER "|" AFTER_WORD BEFORE_WORD ")" },
  { "(?:", "(?:" },
  { "(?=", "(?=" },
  { "(?!", "(?!" },
  { "|", "|" },
  { NULL },
};

typedef struct
{
  const char *p;
  gboolean caseless;
  GString *out;
  int n_groups;
} Translation;

static gboolean
take_row (Translation *self, const Row *rows, GString *out)
{
  for (; rows->given != NULL; rows++)
    if (g_str_has_prefix (self->p, rows->given))
      {
        self->p += strlen (rows->given);
        g_string_append (out, rows->written);
        return TRUE;
      }
  return FALSE;
}

/* Returns 0 for an escape that is no character. */
static gunichar
take_char (Translation *self)
{
  static const char letters[] = "ntrfv", controls[] = "\n\t\r\f\v";
  gboolean escaped = *self->p == '\\';
  gunichar c = g_utf8_get_char (self->p += escaped);

  if (c == 0)
    return 0;
  self->p = g_utf8_next_char (self->p);
  if (!escaped || c >= 0x80 || !g_ascii_isalnum (c))
    return c;
  if (c != 'u' || strspn (self->p, G_CSET_DIGITS "abcdefABCDEF") < 4)
    return strchr (letters, (int) c) != NULL
               ? (gunichar) controls[strchr (letters, (int) c) - letters]
               : 0;
  c = 0;
  for (int i = 0; i < 4; i++)
    c = c * 16 + (gunichar) g_ascii_xdigit_value (*self->p++);
  return g_unichar_validate (c) ? c : 0;
}

static void
append_char (gunichar c, GString *out)
{
  if (c < ' ')
    g_string_append_printf (out, "\\x%02x", c);
  else
    g_string_append_unichar (c < 0x80 && strchr ("\\^$.|?*+()[]{}-&", (int) c) != NULL
                                 ? g_string_append_c (out, '\\')
                                 : out,
                             c);
}

static gpointer
list_cased (gpointer data)
{
  /* It has no other case, but is that of another letter. */
  GString *cased = g_string_new ("ß");

  for (gunichar c = 1; c <= LAST_CASED; c++)
    if (g_unichar_toupper (c) != c || g_unichar_tolower (c) != c)
      g_string_append_unichar (cased, c);
  return g_string_free (cased, FALSE);
}

/* GRegex, which runs patterns elsewhere, tells which letters count as the same. */
static void
append_other_cases (gunichar low, gunichar high, GString *out)
{
  static GOnce cased = G_ONCE_INIT;
  g_autofree char *pattern =
      g_strdup_printf ("(?![\\x{%x}-\\x{%x}])(?i)[\\x{%x}-\\x{%x}]", low, high, low, high);
  g_autoptr (GRegex) regex = g_regex_new (pattern, 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  int start;

  for (g_regex_match (regex, g_once (&cased, list_cased, NULL), 0, &match);
       g_match_info_matches (match) && g_match_info_fetch_pos (match, 0, &start, NULL);
       g_match_info_next (match, NULL))
    append_char (g_utf8_get_char (g_match_info_get_string (match) + start), out);
}

static gboolean
take_member (Translation *self, GString *out)
{
  gunichar low, high;

  if (take_row (self, classes, out))
    return *self->p != '-' || self->p[1] == ']';
  if (*self->p == '[' && self->p[1] != '\0' && strchr (":.=", self->p[1]) != NULL)
    return FALSE;
  high = low = take_char (self);
  if (*self->p == '-' && self->p[1] != ']')
    high = *++self->p != '[' ? take_char (self) : 0;
  if (low == 0 || high < low)
    return FALSE;
  append_char (low, out);
  if (high != low)
    append_char (high, g_string_append_c (out, '-'));
  if (self->caseless)
    append_other_cases (low, high, out);
  return TRUE;
}

static gboolean
take_set (Translation *self)
{
  gboolean negated = *++self->p == '^';

  if (*self->p != '\0' && strchr (":.=", *self->p) != NULL
      && strchr (self->p + 1, *self->p) != NULL)
    return FALSE;
  self->p += negated;
  g_string_append (self->out, negated ? "[^" : "[");
  do
    if (!take_member (self, self->out))
      return FALSE;
  while (*self->p != ']');
  g_string_append_c (self->out, *self->p++);
  return TRUE;
}

static gboolean
take_atom (Translation *self)
{
  g_autoptr (GString) set = g_string_new (NULL);
  gsize alone = 0;
  gunichar c;

  if (*self->p == '[')
    return take_set (self);
  if (*self->p == '.' || *self->p == ')')
    {
      g_string_append (self->out, *self->p++ == '.' ? "(?s:.)" : ")");
      return TRUE;
    }
  if (!take_row (self, classes, set))
    {
      if (strchr ("*+?{", *self->p) != NULL || (c = take_char (self)) == 0)
        return FALSE;
      append_char (c, set);
      alone = set->len;
      if (self->caseless)
        append_other_cases (c, c, set);
    }
  g_string_append_printf (self->out, set->len == alone ? "%s" : "[%s]", set->str);
  return TRUE;
}

/* To Joni, {2}? is optional and not lazy, so a count always has both bounds. */
static gboolean
take_repeat (Translation *self)
{
  const char *start = self->p;
  int length = *start == '{' ? (int) strspn (start + 1, G_CSET_DIGITS) : 0;

  if (*start == '\0' || strchr ("*+?{", *start) == NULL)
    return TRUE;
  self->p += *start == '{' ? 1 + strspn (start + 1, G_CSET_DIGITS ",") : 0;
  if (*start == '{'
      && (length == 0 || *self->p != '}'
          || memchr (start, ',', (gsize) (self->p - start))
                 != g_strrstr_len (start, self->p - start, ",")))
    return FALSE;
  g_string_append_len (self->out, start, self->p - start);
  if (*start == '{' && start[1 + length] == '}')
    g_string_append_printf (self->out, ",%.*s", length, start + 1);
  g_string_append_c (self->out, *self->p++);
  if (*self->p == '?' && (*start != '{' || start[1 + length] != '}'))
    g_string_append_c (self->out, '?');
  self->p += *self->p == '?';
  return TRUE;
}

/* Returns: (nullable): the pattern for Joni, if it is valid and has only what is known to agree. */
static const char *
translate (MrTemplates *t, const char *pattern, gboolean caseless, int *out_n_groups)
{
  g_autoptr (GString) out = g_string_new (NULL);
  Translation self = { pattern, caseless, out };
  g_autoptr (GRegex) valid = NULL;
  g_autoptr (GString) checked = NULL;

  if (g_str_has_prefix (pattern, "(?i)"))
    self = (Translation){ pattern + strlen ("(?i)"), TRUE, out };
  while (*self.p != '\0')
    {
      if (take_row (&self, anchors, out))
        continue;
      if (*self.p == '(')
        {
          g_string_append_c (out, *self.p++);
          self.n_groups++;
        }
      else if (!take_atom (&self) || !take_repeat (&self))
        return NULL;
    }
  /* That leaves brackets and counts to be checked. GRegex knows no \u. */
  g_string_replace (checked = g_string_new (out->str), "\\u", "\\x", 0);
  valid = g_regex_new (checked->str, 0, 0, NULL);
  *out_n_groups = self.n_groups;
  return valid != NULL ? g_string_chunk_insert (t, out->str) : NULL;
}

/* The pattern's groups come @shift later, and the whole match is group @shift. */
static const char *
translate_replacement (MrTemplates *t, const char *given, int n_groups, int shift)
{
  g_autoptr (GString) out = g_string_new (shift > 0 ? "$1" : "");

  for (const char *p = given; *p != '\0'; p++)
    {
      int group = *p != '\\' ? -1 : p[1] == '&' ? 0 : p[1] != '0' ? g_ascii_digit_value (p[1]) : -1;

      p += group >= 0 || (p[0] == '\\' && p[1] == '\\');
      if (group >= 0 && group <= n_groups)
        g_string_append_printf (out, "$%d", group + shift);
      else if (group < 0)
        g_string_append_c (
            strchr ("\\${" G_CSET_DIGITS, *p) != NULL ? g_string_append_c (out, '\\') : out, *p);
    }
  return mr_templates_quote (t, out->str);
}

static const char *
spell_replace (MrTemplates *t, const MrExpr *call, const char *pattern, int n_groups, gboolean all)
{
  const char *replacement = mr_call_get_text (call, 2);

  if (replacement == NULL)
    return NULL;
  if (!all)
    pattern = mr_templates_fill (t, "\\A((?s:.*?))({1})", pattern, NULL);
  return mr_templates_fill (t, "regexp_replace($1, {1}, {2})", mr_templates_quote (t, pattern),
                            translate_replacement (t, replacement, n_groups, all ? 0 : 2), NULL);
}

/* Returns: the constant at @index, @otherwise if there is no such argument, or else -1. */
static gint64
get_count (const MrExpr *call, guint index, gint64 otherwise)
{
  if (index >= call->args->len)
    return otherwise;
  return mr_call_is_within (call, index, 0, G_MAXINT32) ? mr_call_arg (call, index)->value->integer
                                                        : -1;
}

static const char *
spell_search (MrTemplates *t, const MrExpr *call, const char *pattern, int n_groups)
{
  gint64 n = get_count (call, 3, 1);
  gint64 group = mr_expr_is_call (call, "substring") ? 1 : get_count (call, 5, 0);

  if (get_count (call, 2, 1) != 1)
    return NULL;
  if (mr_expr_is_call (call, "regexp_count"))
    return mr_templates_fill (t, "regexp_count($1, {1})", pattern, NULL);
  if (mr_expr_is_call (call, "regexp_instr"))
    return call->args->len > 3
               ? NULL
               : mr_templates_fill (t, "CAST(greatest(regexp_position($1, {1}), 0) AS bigint)",
                                    pattern, NULL);
  group = group == 1 && n_groups == 0 ? 0 : group;
  if (n < 1 || group < 0 || group > n_groups)
    return NULL;
  return mr_templates_fill (
      t,
      n == 1 ? "regexp_extract($1, {1}, {2})" : "element_at(regexp_extract_all($1, {1}, {2}), {3})",
      pattern, mr_templates_number (t, group), mr_templates_number (t, n), NULL);
}

static char *
dup_similar (const MrExpr *call)
{
  const char *pattern = mr_call_get_text (call, 1);
  const char *escape = call->args->len > 2 ? mr_call_get_text (call, 2) : "\\";
  g_autofree char *regex = pattern != NULL && escape != NULL && g_utf8_strlen (escape, -1) <= 1
                               ? mr_similar_translate (pattern, g_utf8_get_char (escape))
                               : NULL;

  return regex != NULL ? g_strdup (regex + strlen (MR_SIMILAR_UNGREEDY)) : NULL;
}

const char *
mr_trino_spell_pattern (MrTemplates *t, const MrExpr *call)
{
  /* Where each has its flags. */
  static const struct
  {
    const char *name, *signature;
    guint flags;
  } forms[] = {
    { "~", "tt:b", 2 },
    { "~*", "tt:b", 2 },
    { "!~", "tt:b", 2 },
    { "!~*", "tt:b", 2 },
    { "similar to", "tt?t:b", 3 },
    { "substring", "tt:t", 2 },
    { "regexp_like", "tt?t:b", 2 },
    { "regexp_replace", "ttt?t:t", 3 },
    { "regexp_substr", "tt?iiti:t", 4 },
    { "regexp_count", "tt?it:i", 3 },
    { "regexp_instr", "tt?iiiti:i", 5 },
  };
  const char *flags = NULL, *pattern = NULL;
  gboolean replaces = mr_expr_is_call (call, "regexp_replace");
  g_autofree char *given = NULL;
  int n_groups = 0;

  for (gsize i = 0; i < G_N_ELEMENTS (forms); i++)
    if (mr_expr_is_call (call, forms[i].name)
        && g_str_equal (call->function->signature, forms[i].signature))
      flags = call->args->len > forms[i].flags     ? mr_call_get_text (call, forms[i].flags)
              : g_str_has_suffix (call->name, "*") ? "i"
                                                   : "";
  if (flags == NULL || flags[strspn (flags, replaces ? "gi" : "i")] != '\0')
    return NULL;
  given = mr_expr_is_call (call, "similar to") ? dup_similar (call)
                                               : g_strdup (mr_call_get_text (call, 1));
  if (given == NULL
      || (pattern = translate (t, given, strchr (flags, 'i') != NULL, &n_groups)) == NULL)
    return NULL;
  if (replaces)
    return spell_replace (t, call, pattern, n_groups, strchr (flags, 'g') != NULL);
  if (call->type.kind != MR_KIND_BOOLEAN)
    return spell_search (t, call, mr_templates_quote (t, pattern), n_groups);
  return mr_templates_fill (
      t, *call->name == '!' ? "(NOT regexp_like($1, {1}))" : "regexp_like($1, {1})",
      mr_templates_quote (t, pattern), NULL);
}
