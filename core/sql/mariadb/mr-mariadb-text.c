/* Text and bytes. */
#include "sql/mariadb/mr-mariadb-spelling.h"

/* MariaDB reads a larger count as another number. */
#define MAX_COUNT G_MAXINT32

static const MrTemplateRow spellings[] = {
  { "concat", NULL, "concat_ws('', $*)" },
  { "concat_ws", NULL, "concat_ws" },
  { "length", "t:i", "char_length" },
  { "length", "y:i", "octet_length" },
  { "octet_length", NULL, "octet_length" },
  { "lower", NULL, "(lower(%1" MR_MARIADB_UNICODE ")" MR_MARIADB_BYTEWISE ")" },
  { "upper", NULL, "(upper(%1" MR_MARIADB_UNICODE ")" MR_MARIADB_BYTEWISE ")" },

  { "position", NULL, "locate($2, $1)" },
  { "starts_with", NULL, "(left($1, char_length($2)) = %2)" },
  { "reverse", NULL, "reverse" },
  { "ascii", NULL, "ord(convert(left($1, 1) USING utf32))" },
  { "to_hex", NULL, "lower(hex($1))" },
  { "output", NULL, "elt(%1 + 1, 'f', 't')" },
  { "md5", NULL, "md5" },
  { "sha256", NULL, "unhex(sha2($1, 256))" },
  { "sha384", NULL, "unhex(sha2($1, 384))" },
  { "sha512", NULL, "unhex(sha2($1, 512))" },
  { NULL },
};

/* MariaDB counts a start below 1 from the end. */
static const char *
spell_substring (MrTemplates *t, const MrExpr *call)
{
  gboolean plain = mr_call_is_within (call, 1, 1, MAX_COUNT);

  if (call->args->len == 2)
    return plain ? "substr($1, $2)" : "substr($1, greatest($2, 1))";
  if (plain && mr_call_is_within (call, 2, 0, MAX_COUNT))
    return "substr($1, $2, $3)";
  return mr_mariadb_guard (
      t, mr_templates_fill (t, "%3 < 0 AND {1}", mr_mariadb_spell_given (t, call), NULL),
      "The length of a substring must not be negative.",
      "substr($1, greatest($2, 1), greatest(greatest($3, 0) - 1 + least(greatest($2, "
      "-9223372036854775807), 1), 0))");
}

static const char *
spell_side (MrTemplates *t, const MrExpr *call)
{
  return mr_templates_fill (t,
                            mr_call_is_within (call, 1, 0, MAX_COUNT)
                                ? "{1}($1, $2)"
                                : "{1}($1, if(%2 < 0, char_length($1) + %2, $2))",
                            call->function->name, NULL);
}

/* MariaDB trims a whole text, not any of its characters. */
static const char *
spell_trim (MrTemplates *t, const MrExpr *call)
{
  const char *characters = call->args->len > 1 ? mr_call_get_text (call, 1) : " ";
  g_autoptr (GString) set = g_string_new (NULL);
  int side = (int) (strchr ("blr", call->name[0]) - "blr");

  if (characters == NULL)
    return NULL;
  if (*characters == '\0')
    return "%1";
  if (characters[1] == '\0')
    return mr_templates_fill (t, "trim({1} {2} FROM $1)",
                              (const char *[]){ "BOTH", "LEADING", "TRAILING" }[side],
                              mr_templates_quote (t, characters), NULL);
  for (const char *p = characters; *p != '\0'; p = g_utf8_next_char (p))
    g_string_append_printf (set, "\\x{%02x}", g_utf8_get_char (p));
  return mr_templates_fill (
      t, "regexp_replace($1, '{1}', '')",
      mr_templates_fill (t,
                         (const char *[]){ "\\A[{1}]+|[{1}]+\\z", "\\A[{1}]+", "[{1}]+\\z" }[side],
                         set->str, NULL),
      NULL);
}

/* A text longer than max_allowed_packet would be NULL. */
static const char *
spell_growing (MrTemplates *t, const MrExpr *call, const char *value)
{
  return mr_mariadb_guard (
      t,
      mr_templates_fill (t, "{1} IS NULL AND {2}", value, mr_mariadb_spell_given (t, call), NULL),
      "A text would be longer than max_allowed_packet.", value);
}

static const char *
spell_pad (MrTemplates *t, const MrExpr *call)
{
  const char *fill = call->args->len > 2 ? mr_call_get_text (call, 2) : " ";
  const char *name = call->function->name;

  if (fill == NULL || *fill == '\0')
    return spell_growing (
        t, call,
        mr_templates_fill (t, "if(%3 = '', left($1, $2), {1}($1, greatest($2, 0), $3))", name,
                           NULL));
  if (mr_call_is_within (call, 1, 0, G_MAXUINT16))
    return mr_templates_fill (t, "{1}($1, $2, {2})", name, mr_templates_quote (t, fill), NULL);
  return spell_growing (t, call,
                        mr_templates_fill (t, "{1}($1, greatest($2, 0), {2})", name,
                                           mr_templates_quote (t, fill), NULL));
}

/* One replacement after the other, unless a later one would change the result of an earlier one. */
static const char *
spell_translate (MrTemplates *t, const MrExpr *call)
{
  const char *old = mr_call_get_text (call, 1), *new = mr_call_get_text (call, 2);
  const char *result = "%1";

  if (old == NULL || new == NULL || g_utf8_strlen (old, -1) > 64)
    return NULL;
  for (const char *p = old; *p != '\0'; p = g_utf8_next_char (p))
    {
      g_autofree char *from = g_utf8_substring (p, 0, 1);
      g_autofree char *to = g_utf8_substring (new, 0, *new != '\0');

      new += strlen (to);
      if (strstr (old, from) < p)
        continue;
      if (*to != '\0' && strstr (g_utf8_next_char (p), to) != NULL)
        return NULL;
      result = mr_templates_fill (t, "replace({1}, {2}, {3})", result, mr_templates_quote (t, from),
                                  mr_templates_quote (t, to), NULL);
    }
  return result;
}

/* A field is what follows the fields before it. A separator of one character reads the same from
 * the end. */
static const char *
spell_split_part (MrTemplates *t, const MrExpr *call)
{
  const char *separator = mr_call_get_text (call, 1);
  const char *forwards =
      "substr(substring_index($1, $2, $3), char_length(substring_index($1, $2, %3 - 1))"
      " + if(%3 > 1, char_length($2), 0) + 1)";
  const char *backwards = "if(char_length($1) - char_length(replace($1, $2, '')) < -1 - %3, '', "
                          "substring_index(substring_index($1, $2, $3), $2, 1))";

  if (separator == NULL || *separator == '\0')
    return NULL;
  if (mr_call_is_within (call, 2, 1, 1))
    return "substring_index($1, $2, 1)";
  if (mr_call_is_within (call, 2, 2, MAX_COUNT))
    return forwards;
  return g_utf8_strlen (separator, -1) == 1 && mr_call_is_within (call, 2, -MAX_COUNT, -1)
             ? backwards
             : NULL;
}

static const char *
spell_coding (const MrExpr *call)
{
  const char *format = mr_call_get_text (call, 1);

  if (format != NULL && mr_expr_is_call (call, "encode") && g_ascii_strcasecmp (format, "hex") == 0)
    return "lower(hex($1))";
  if (format != NULL && mr_expr_is_call (call, "convert_to")
      && (g_ascii_strcasecmp (format, "utf8") == 0 || g_ascii_strcasecmp (format, "utf-8") == 0))
    return "CAST($1 AS BINARY)";
  return NULL;
}

const char *
mr_mariadb_spell_text (MrTemplates *t, const MrExpr *call)
{
  const char *found = mr_template_find (spellings, call);

  if (found != NULL)
    return found;
  if (mr_expr_is_call (call, "substring") || mr_expr_is_call (call, "substr"))
    return mr_call_arg (call, 1)->type.kind == MR_KIND_INTEGER ? spell_substring (t, call) : NULL;
  if (mr_expr_is_call (call, "left") || mr_expr_is_call (call, "right"))
    return spell_side (t, call);
  if (g_str_has_suffix (call->name, "trim"))
    return spell_trim (t, call);
  if (mr_expr_is_call (call, "lpad") || mr_expr_is_call (call, "rpad"))
    return spell_pad (t, call);
  if (mr_expr_is_call (call, "repeat"))
    return spell_growing (t, call, "repeat($1, greatest($2, 0))");
  if (mr_expr_is_call (call, "replace"))
    return mr_call_arg (call, 2)->nullable ? "if(isnull($3), NULL, replace($*))" : "replace";
  if (mr_expr_is_call (call, "translate"))
    return spell_translate (t, call);
  if (mr_expr_is_call (call, "split_part"))
    return spell_split_part (t, call);
  if (mr_expr_is_call (call, "chr"))
    return mr_mariadb_guard (
        t, "%1 NOT BETWEEN 1 AND 1114111 OR %1 BETWEEN 55296 AND 57343",
        "There is no character with this code.",
        "(nullif(convert(char($1 USING utf32) USING utf8mb4), '')" MR_MARIADB_BYTEWISE ")");
  if (mr_expr_is_call (call, "overlay") && mr_call_is_within (call, 2, 1, MAX_COUNT))
    return call->args->len == 3 ? "concat(left($1, %3 - 1), $2, substr($1, %3 + char_length($2)))"
                                : "concat(left($1, %3 - 1), $2, substr($1, greatest(%3 + least($4, "
                                  "2147483647), 1)))";
  return spell_coding (call);
}
