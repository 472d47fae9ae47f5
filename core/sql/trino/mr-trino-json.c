/* JSON, which is text here as everywhere. Trino's own functions respell what they extract, and take
 * the first of two fields with one key. So values are cut out as written, by a pattern. */
#include "sql/trino/mr-trino-spelling.h"

/* A pattern cannot count brackets, so it has a part for each level. */
#define MAX_DEPTH 20

#define STRING "\"(?:[^\"\\\\]++|\\\\.)*+\""
#define KEY STRING "\\s*:\\s*"
#define TRIMMED "trim(BOTH U&' \\0009\\000A\\000D' FROM {1})"
#define WITH_TEXT_FORM                                                                             \
  "\\A(?:[^\\\\]++|\\\\[^u]|\\\\u(?!0000|[dD][89a-fA-F])|\\\\u[dD][89abAB]..\\\\u[dD][c-fC-F])*+"  \
  "\\z"

/* The elements of the array @json, or the keys and values of the object, each pair as one text. */
static const char *
spell_items (MrTemplates *t, const char *json)
{
  g_autoptr (GString) pattern =
      g_string_new ("[\\[{,]\\s*+(?:((?:" KEY ")?+(?:" STRING "|[^\\s,\"\\[\\]{}]++|");

  for (int i = 0; i < MAX_DEPTH; i++)
    g_string_append_printf (pattern, "%s[\\[{](?:[^\"\\[\\]{}]++|" STRING, i > 0 ? "|" : "");
  for (int i = 0; i < MAX_DEPTH; i++)
    g_string_append (pattern, ")*+[\\]}]");
  g_string_append (pattern, "))|[^\\]}])");
  return mr_trino_let (t, "mr_i",
                       mr_templates_fill (t, "regexp_extract_all({1}, {2}, 1)", json,
                                          mr_templates_quote (t, pattern->str), NULL),
                       mr_trino_guard (t, "any_match(mr_i, mr_v -> mr_v IS NULL)",
                                       "A JSON document has over " G_STRINGIFY (
                                           MAX_DEPTH) " levels, which Trino cannot take apart.",
                                       "mr_i"));
}

static const char *
spell_unquoted (MrTemplates *t, const char *string)
{
  return mr_templates_fill (
      t, "if(strpos({1}, '\\') = 0, substr({1}, 2, length({1}) - 2), {2})", string,
      mr_trino_guard (t,
                      mr_templates_fill (t, "NOT regexp_like({1}, {2})", string,
                                         mr_templates_quote (t, WITH_TEXT_FORM), NULL),
                      "A JSON escape has no form as text.",
                      mr_templates_fill (t, "json_extract_scalar({1}, '$$')", string, NULL)),
      NULL);
}

/* Whether the item mr_v starts with the string @text. */
static const char *
spell_has_string (MrTemplates *t, const char *text)
{
  return mr_templates_fill (
      t, "{1} = {2}",
      mr_trino_let (t, "mr_s", "regexp_extract(mr_v, '\\A" STRING "')", spell_unquoted (t, "mr_s")),
      text, NULL);
}

static const char *
spell_field (MrTemplates *t, const char *items, const char *key)
{
  return mr_templates_fill (
      t, "regexp_replace(element_at(filter({1}, mr_v -> {2}), -1), '\\A" KEY "')", items,
      spell_has_string (t, key), NULL);
}

static const char *
spell_element (MrTemplates *t, const char *items, const char *index)
{
  return mr_templates_fill (
      t, "if({2} BETWEEN -2000000000 AND 2000000000, element_at({1}, {2} + if({2} < 0, 0, 1)))",
      items, index, NULL);
}

/* @body has the document as mr_j, and the second argument as mr_a[2]. */
static const char *
spell_with_document (MrTemplates *t, const MrExpr *call, const char *body)
{
  return mr_trino_let (
      t, "mr_a", "ROW($*)",
      mr_trino_let (t, "mr_j", mr_templates_fill (t, TRIMMED, "mr_a[1]", NULL), body));
}

static const char *
spell_path (MrTemplates *t, const char *steps)
{
  const char *step = mr_trino_let (
      t, "mr_l", spell_items (t, "mr_j"),
      mr_templates_fill (
          t, "if(starts_with(mr_j, '{'), {1}, {2})", spell_field (t, "mr_l", "mr_k"),
          spell_element (t, "mr_l",
                         "TRY_CAST(regexp_extract(mr_k, '\\A[-+]?[0-9]+\\z') AS bigint)"),
          NULL));

  return mr_templates_fill (
      t,
      "reduce(CAST(ARRAY[{1}] AS array(varchar)), CAST({2} AS varchar), (mr_j, mr_k) -> "
      "if(substr(mr_j, 1, 1) IN ('{', '['), {3}), mr_j -> mr_j)",
      steps, mr_templates_fill (t, TRIMMED, "%1", NULL), step, NULL);
}

/* Returns: (nullable): the steps of a constant path such as '{a,"b",0}', if it has no escapes. */
static const char *
list_steps (MrTemplates *t, const char *path)
{
#define STEP "\\s*(?:\\w[\\w -]*|-\\d+|\"[^\"\\\\,]*\")\\s*"
  g_auto (GStrv) steps = NULL;
  const char *list = NULL;

  if (path == NULL || !g_regex_match_simple ("\\A\\{(?:" STEP "(?:," STEP ")*)?\\}\\z", path, 0, 0))
    return NULL;
  steps = g_strsplit (g_string_chunk_insert_len (t, path + 1, (gssize) strlen (path) - 2), ",", -1);
  for (GStrv step = steps; *step != NULL; step++)
    {
      gboolean quoted = *g_strstrip (*step) == '"';

      (*step)[strlen (*step) - quoted] = '\0';
      list = mr_trino_join (t, list, ", ", mr_templates_quote (t, *step + quoted));
    }
  return list != NULL ? list : "";
}

static const char *
spell_extraction (MrTemplates *t, const MrExpr *call)
{
  const char *steps;

  if (g_str_has_prefix (call->function->name, "json_extract_path"))
    return spell_path (t, mr_templates_join (t, call, 1, "{1}", ", "));
  if (*call->function->name == '#')
    return (steps = list_steps (t, mr_call_get_text (call, 1))) != NULL ? spell_path (t, steps)
                                                                        : NULL;
  if (mr_call_arg (call, 1)->type.kind == MR_KIND_TEXT)
    return spell_with_document (
        t, call,
        mr_templates_fill (t, "if(starts_with(mr_j, '{'), {1})",
                           spell_field (t, spell_items (t, "mr_j"), "mr_a[2]"), NULL));
  return spell_with_document (
      t, call,
      mr_templates_fill (t, "if(starts_with(mr_j, '['), {1})",
                         spell_element (t, spell_items (t, "mr_j"), "mr_a[2]"), NULL));
}

static const char *
spell_quoted (MrTemplates *t, const char *text)
{
  return mr_templates_fill (t,
                            "('\"' || regexp_replace({1}, '([\"\\\\\\x00-\\x1f])', mr_g -> '\\' || "
                            "if(regexp_like(mr_g[1], '[\"\\\\\\x08\\f\\n\\r\\t]'),"
                            " translate(mr_g[1], U&'\\0008\\000C\\000A\\000D\\0009', 'bfnrt'), "
                            "'u00' || lower(to_hex(to_utf8(mr_g[1]))))) || '\"')",
                            text, NULL);
}

static const char *
spell_to_json (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  MrType type = mr_call_arg (call, 0)->type;
  const char *text = mr_trino_spell_printed (t, type, "%1", utc);

  if (text == NULL || type.kind == MR_KIND_JSON)
    return text;
  if (type.kind == MR_KIND_FLOAT)
    return mr_templates_fill (t, "regexp_replace({1}, '\\A-?[IN].*', '\"$$0\"')", text, NULL);
  if (type.kind == MR_KIND_TIMESTAMP || type.kind == MR_KIND_TIMESTAMPTZ)
    text = mr_templates_fill (t, "regexp_replace(replace({1}, ' ', 'T'), '[-+]..\\z', '$$0:00')",
                              text, NULL);
  return mr_kind_is_spelled (type.kind) ? spell_quoted (t, text) : text;
}

const char *
mr_trino_spell_json_key (MrTemplates *t, const char *key)
{
  return mr_trino_let (
      t, "mr_k", key,
      mr_trino_guard (t, "coalesce(substr(mr_k, 1, 1) IN ('{', '['), TRUE)",
                      "The key of a JSON object must be a single value, and not NULL.",
                      "if(starts_with(mr_k, '\"'), mr_k, '\"' || mr_k || '\"') || ' : '"));
}

static const char *
spell_building (MrTemplates *t, const MrExpr *call)
{
  gboolean object = mr_expr_is_call (call, "json_build_object");
  const char *items = NULL;

  for (guint i = 0; i < call->args->len; i++)
    {
      const char *arg = mr_templates_fill (t, "${1}", mr_templates_number (t, i + 1), NULL);

      items = mr_trino_join (t, items, object && i % 2 == 1 ? " || " : ", ",
                             object && i % 2 == 0
                                 ? mr_trino_spell_json_key (t, arg)
                                 : mr_templates_fill (t, "coalesce({1}, 'null')", arg, NULL));
    }
  return mr_templates_fill (t, "('{2}' || array_join(ARRAY[{1}], ', ') || '{3}')",
                            items != NULL ? items : "''", object ? "{" : "[", object ? "}" : "]",
                            NULL);
}

const char *
mr_trino_spell_json (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *value;

  if (mr_expr_is_call (call, "to_json"))
    return spell_to_json (t, call, utc);
  if (g_str_has_prefix (call->function->name, "json_build_"))
    return spell_building (t, call);
  if (*call->function->signature != 'j')
    return NULL;
  if (mr_expr_is_call (call, "json_typeof"))
    return mr_templates_fill (t,
                              "ARRAY['number', 'object', 'array', 'string', 'boolean', 'boolean', "
                              "'null'][strpos('{[\"tfn', substr({1}, 1, 1)) + 1]",
                              mr_templates_fill (t, TRIMMED, "%1", NULL), NULL);
  if (mr_expr_is_call (call, "json_array_length"))
    return spell_with_document (
        t, call,
        mr_trino_guard (t, "NOT starts_with(mr_j, '[')",
                        "json_array_length needs an array. Test for one with json_typeof.",
                        "json_array_length(mr_j)"));
  if (mr_expr_is_call (call, "?"))
    return spell_with_document (
        t, call,
        mr_templates_fill (
            t,
            "if(mr_a[2] IS NOT NULL, any_match(if(substr(mr_j, 1, 1) IN ('{', '['), {1}, if(mr_j "
            "IS NOT NULL, ARRAY[mr_j])), mr_v -> coalesce({2}, FALSE)))",
            spell_items (t, "mr_j"), spell_has_string (t, "mr_a[2]"), NULL));
  if ((value = spell_extraction (t, call)) == NULL || call->type.kind == MR_KIND_JSON)
    return value;
  return mr_trino_let (t, "mr_s", value,
                       mr_templates_fill (t,
                                          "if(starts_with(mr_s, '\"'), {1}, nullif(mr_s, 'null'))",
                                          spell_unquoted (t, "mr_s"), NULL));
}
