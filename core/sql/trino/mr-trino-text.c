/* Text, bytes and LIKE. */
#include "sql/trino/mr-trino-spelling.h"

static const MrTemplateRow spellings[] = {
  { "length", NULL, "length" },
  { "octet_length", "t:i", "length(to_utf8($1))" },
  { "octet_length", "y:i", "length" },
  { "lower", NULL, "lower" },
  { "upper", NULL, "upper" },
  { "initcap", NULL,
    "regexp_replace($1, '([^\\p{L}\\p{N}]*[\\p{L}\\p{N}]?)([\\p{L}\\p{N}]*(?s:.?))', mr_g -> "
    "upper(mr_g[1]) || lower(mr_g[2]))" },
  { "reverse", NULL, "reverse" },
  { "position", "tt:i", "strpos" },
  { "starts_with", NULL, "starts_with" },
  { "translate", NULL, "translate" },
  { "output", NULL, "substr(CAST($1 AS varchar), 1, 1)" },
  { "concat", NULL, "array_join(ARRAY[$*], '')" },
  { "to_hex", NULL, "lower(regexp_replace(to_hex(to_big_endian_64($1)), '\\A0+(?=.)'))" },
  { "md5", "t:t", "lower(to_hex(md5(to_utf8($1))))" },
  { "md5", "y:t", "lower(to_hex(md5($1)))" },
  { "sha256", NULL, "sha256" },
  { "sha512", NULL, "sha512" },
  { NULL },
};

/* These use an argument more than once. */
static const MrTemplateRow repeating[] = {
  { "left", NULL, "substr({1}, 1, if({2} < 0, greatest(length({1}) + {2}, 0), {2}))" },
  { "right", NULL,
    "substr({1}, if({2} < 0, 1 - greatest({2}, -length({1})), length({1}) - least({2}, "
    "length({1})) + 1))" },
  { "replace", NULL, "if({2} = '' AND {3} IS NOT NULL, {1}, replace({1}, {2}, {3}))" },
  { "repeat", NULL,
    "if({1} = '' AND {2} IS NOT NULL, '', replace(rpad('', greatest({2}, 0), 'x'), 'x', {1}))" },
  { "ascii", NULL,
    "CAST(if({1} = '', 0, codepoint(CAST(substr({1}, 1, 1) AS varchar(1)))) AS bigint)" },
  { NULL },
};

/* Trino counts a start below 1 from the end. */
static const char *
spell_substring (MrTemplates *t, const MrExpr *call)
{
  gboolean counted = call->args->len > 2;

  if (mr_call_arg (call, 1)->type.kind != MR_KIND_INTEGER)
    return NULL;
  if (mr_call_is_within (call, 1, 1, G_MAXINT32 / 2)
      && (!counted || mr_call_is_within (call, 2, 0, G_MAXINT32 / 2)))
    return "substr";
  if (!counted)
    return "substr($1, greatest(least($2, 1000000000), 1))";
  return mr_trino_bind (
      t, call,
      mr_trino_guard (t, "{3} < 0 AND {1} IS NOT NULL AND {2} IS NOT NULL",
                      "A substring cannot have a negative length.",
                      "substr({1}, greatest(least({2}, 1000000000), 1),"
                      " greatest(least({3} + (least({2}, 1) - 1), 1000000000), 0))"));
}

static const char *
spell_trim (MrTemplates *t, const MrExpr *call)
{
  const char *side = mr_expr_is_call (call, "btrim")   ? "BOTH"
                     : mr_expr_is_call (call, "ltrim") ? "LEADING"
                                                       : "TRAILING";

  return mr_templates_fill (t, "trim({1} {2} FROM %1)", side, call->args->len > 1 ? "%2" : "' '",
                            NULL);
}

static const char *
spell_padding (MrTemplates *t, const MrExpr *call)
{
  const char *fill = call->args->len > 2 ? mr_call_get_text (call, 2) : " ";

  if (fill == NULL)
    return NULL;
  if (*fill == '\0')
    return "substr($1, 1, $2)";
  return mr_templates_fill (t, "{1}($1, greatest($2, 0), {2})", call->function->name,
                            mr_templates_quote (t, fill), NULL);
}

static const char *
spell_overlay (MrTemplates *t, const MrExpr *call)
{
  return mr_trino_let (
      t, "mr_a", "ROW($*)",
      mr_templates_fill (
          t,
          "concat(substr(mr_a[1], 1, {1}), mr_a[2], substr(mr_a[1], "
          "CAST(greatest(least(CAST(mr_a[3] AS decimal(20,0)) + {2}, 1000000000), 1) AS bigint)))",
          mr_trino_guard (t, "mr_a[3] < 1", "The start of an overlay must be 1 or more.",
                          "least(mr_a[3], 1000000000) - 1"),
          call->args->len > 3 ? "mr_a[4]" : "length(mr_a[2])", NULL));
}

static const char *
spell_split (MrTemplates *t, const MrExpr *call)
{
  return mr_trino_bind (
      t, call,
      mr_templates_fill (
          t, "if({1}, coalesce(element_at({2}, {3}), ''))",
          "{1} IS NOT NULL AND {2} IS NOT NULL AND {3} IS NOT NULL",
          "if({2} = '', ARRAY[{1}], split({1}, {2}))",
          mr_trino_guard (t, "{3} = 0",
                          "The fields of split_part count from 1, or from -1 at the end.",
                          "greatest(least({3}, 1000000000), -1000000000)"),
          NULL));
}

/* Trino has no escape by default, and allows one only before itself or a wildcard. */
static const char *
spell_like (MrTemplates *t, const MrExpr *call)
{
  const char *pattern = mr_call_get_text (call, 1);
  const char *escape = call->args->len > 2 ? mr_call_get_text (call, 2) : "\\";
  gboolean folds = mr_expr_is_call (call, "ilike");
  g_autoptr (GString) plain = g_string_new (NULL);

  if (escape == NULL || strlen (escape) > 1)
    return NULL;
  if (pattern == NULL)
    return *escape != '\\' ? NULL
           : folds ? "(lower($1) LIKE regexp_replace(lower($2), '(?s)(\\\\[%%_\\\\])|\\\\(.)', "
                     "'$$1$$2') ESCAPE '\\')"
                   : "(%1 LIKE regexp_replace($2, '(?s)(\\\\[%%_\\\\])|\\\\(.)', '$$1$$2') "
                     "ESCAPE '\\')";
  for (const char *p = pattern; *p != '\0'; p++)
    {
      gboolean escaped = *p == *escape;

      if (escaped && *++p == '\0')
        return NULL;
      if (*p == '\\' || (escaped && (*p == '%' || *p == '_')))
        g_string_append_c (plain, '\\');
      g_string_append_c (plain, *p);
    }
  return mr_templates_fill (t, folds ? "(lower($1) LIKE lower({1}){2})" : "(%1 LIKE {1}{2})",
                            mr_templates_quote (t, plain->str),
                            strchr (plain->str, '\\') != NULL ? " ESCAPE '\\'" : "", NULL);
}

static const char *
spell_encoding (const MrExpr *call)
{
  const char *format = mr_call_get_text (call, 1);

  if (format != NULL && mr_expr_is_call (call, "encode") && g_ascii_strcasecmp (format, "hex") == 0)
    return "lower(to_hex($1))";
  if (format != NULL && mr_expr_is_call (call, "encode")
      && g_ascii_strcasecmp (format, "base64") == 0)
    return "regexp_replace(to_base64($1), '.{76}(?=.)', '$$0' || chr(10))";
  if (format != NULL && mr_expr_is_call (call, "decode") && g_ascii_strcasecmp (format, "hex") == 0)
    return "from_hex($1)";
  if (format != NULL && mr_expr_is_call (call, "convert_to")
      && g_ascii_strcasecmp (format, "utf8") == 0)
    return "to_utf8($1)";
  return NULL;
}

const char *
mr_trino_spell_text (MrTemplates *t, const MrExpr *call)
{
  const char *name = call->function->name;

  if (mr_template_find (spellings, call) != NULL)
    return mr_template_find (spellings, call);
  if (mr_template_find (repeating, call) != NULL)
    return mr_trino_bind (t, call, mr_template_find (repeating, call));
  if (g_str_has_prefix (name, "substr"))
    return spell_substring (t, call);
  if (g_str_has_suffix (name, "trim"))
    return spell_trim (t, call);
  if (g_str_has_suffix (name, "pad"))
    return spell_padding (t, call);
  if (mr_expr_is_call (call, "like") || mr_expr_is_call (call, "ilike"))
    return spell_like (t, call);
  if (mr_expr_is_call (call, "overlay"))
    return spell_overlay (t, call);
  if (mr_expr_is_call (call, "chr"))
    return mr_trino_bind (
        t, call,
        mr_trino_guard (t, "{1} NOT BETWEEN 1 AND 1114111 OR {1} BETWEEN 55296 AND 57343",
                        "There is no character with that code.", "CAST(chr({1}) AS varchar)"));
  if (mr_expr_is_call (call, "split_part"))
    return spell_split (t, call);
  if (mr_expr_is_call (call, "concat_ws"))
    return mr_templates_fill (t, "array_join(ARRAY[{1}], $1)",
                              mr_templates_join (t, call, 1, "{1}", ", "), NULL);
  return spell_encoding (call);
}
