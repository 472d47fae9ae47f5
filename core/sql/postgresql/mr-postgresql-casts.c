/* Casts, fits, and the limits that PostgreSQL's own types lack. */
#include "base/mr-error.h"
#include "sql/postgresql/mr-postgresql-spelling.h"

const char *
mr_postgresql_name_type (MrKind kind)
{
  static const char *const names[] = {
    [MR_KIND_NULL] = "text",
    [MR_KIND_BOOLEAN] = "boolean",
    [MR_KIND_INTEGER] = "bigint",
    [MR_KIND_DECIMAL] = "numeric",
    [MR_KIND_FLOAT] = "float8",
    [MR_KIND_TEXT] = "text",
    [MR_KIND_BYTES] = "bytea",
    [MR_KIND_DATE] = "date",
    [MR_KIND_TIME] = "time",
    [MR_KIND_TIMESTAMP] = "timestamp",
    [MR_KIND_TIMESTAMPTZ] = "timestamptz",
    [MR_KIND_UUID] = "uuid",
    [MR_KIND_JSON] = "text",
    [MR_KIND_INTERVAL] = "interval",
  };

  return names[kind];
}

/* The subquery keeps the server from evaluating a constant message while it plans. */
const char *
mr_postgresql_spell_failure (MrTemplates *t, const char *message, MrKind kind)
{
  return mr_templates_fill (t,
                            kind == MR_KIND_BOOLEAN
                                ? "concat('" MR_FAILURE_START "', {1}, (SELECT '" MR_FAILURE_END
                                  "'))::boolean"
                                : "concat('" MR_FAILURE_START "', {1}, (SELECT '" MR_FAILURE_END
                                  "'))::boolean::text::{2}",
                            message, mr_postgresql_name_type (kind), NULL);
}

/* Scientific notation is the one way to round to significant digits that names the number once. */
const char *
mr_postgresql_spell_inexact (MrTemplates *t, const char *number)
{
  return mr_templates_fill (t, "trim_scale(to_char({1}, '9.99999999999999EEEE')::numeric(76, 38))",
                            number, NULL);
}

/* A quotient has the scale of its dividend: enough here not to be rounded twice. */
const char *
mr_postgresql_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor)
{
  return mr_postgresql_spell_inexact (
      t, mr_templates_fill (t, "round({1}, 60) / {2}", dividend, divisor, NULL));
}

static const char *
spell_within_38_digits (MrTemplates *t, const char *number, gboolean may_repeat)
{
  g_autofree char *message = g_strconcat (
      MR_FAILURE_START, "A decimal is out of range: it holds 38 digits.", MR_FAILURE_END, NULL);
  const char *checked = mr_templates_fill (
      t,
      "regexp_replace(trim_scale({1})::text, '^-?(0[.]|(?!0))([.]?[0-9]){39}.*|.*[NI].*', {2})"
      "::numeric",
      number, mr_templates_quote (t, message), NULL);

  return may_repeat
             ? mr_templates_fill (t, "CASE WHEN octet_length({1}::text) > 38 THEN {2} ELSE {1} END",
                                  number, checked, NULL)
             : checked;
}

const char *
mr_postgresql_spell_limited (MrTemplates *t, const MrExpr *call, const char *number)
{
  if (mr_call_inherits_rounding (call))
    return mr_postgresql_spell_inexact (t, number);
  if (call->type.scale != MR_SCALE_ANY
      && mr_expr_count_whole_digits (call) + call->type.scale <= MR_DECIMAL_MAX_DIGITS)
    return number;
  return spell_within_38_digits (t, number, mr_expr_is_short (call));
}

/* The cast to numeric keeps 15 digits only. Most floats are two integers, for the parts before and
 * after the point; any other is an integer times a power of two. */
const char *
mr_postgresql_spell_expansion (MrTemplates *t, const char *real)
{
  const char *exponent =
      mr_templates_fill (t, "greatest((ln(abs({1})) / ln(2))::integer - 55, -1074)", real, NULL);

  return mr_templates_fill (
      t,
      "CASE WHEN abs({1}) BETWEEN 0.001 AND 1e18 THEN trunc({1})::bigint"
      " + (({1} - trunc({1})) * 2 ^ 62)::bigint * (trim_scale(5.0 ^ 62) * 1e-62)"
      " WHEN abs({1}) IN (0, 'Infinity', 'NaN') THEN {1}::numeric"
      " ELSE ({1} / 2 ^ {2})::bigint * trim_scale(CASE WHEN abs({1}) > 1 THEN 2.0 ELSE 5.0 END"
      " ^ abs({2})) * ('1e' || least({2}, 0))::numeric END",
      real, exponent, NULL);
}

const char *
mr_postgresql_spell_text (MrTemplates *t, MrType type, const char *value)
{
  if (type.kind == MR_KIND_TEXT || type.kind == MR_KIND_JSON)
    return value;
  if (type.kind != MR_KIND_DECIMAL)
    return mr_templates_fill (t, "{1}::text", value, NULL);
  return mr_templates_fill (
      t, type.scale == MR_SCALE_ANY ? "trim_scale({1})::text" : "round({1}, {2})::text", value,
      mr_templates_number (t, type.scale), NULL);
}

/* An array or object is no key, and neither is the NULL that stands for it. */
const char *
mr_postgresql_spell_key (MrTemplates *t, const MrExpr *call, guint index)
{
  return mr_templates_fill (t,
                            mr_expr_is_call (mr_call_arg (call, index), "to_json")
                                ? "%{1}::json ##>> '{}'"
                                : "CASE WHEN json_typeof(%{1}::json) NOT IN ('array', 'object') "
                                  "THEN %{1}::json ##>> '{}' END",
                            mr_templates_number (t, index + 1), NULL);
}

static gboolean
has_date (MrKind kind)
{
  return kind == MR_KIND_DATE || kind == MR_KIND_TIMESTAMP || kind == MR_KIND_TIMESTAMPTZ;
}

/* PostgreSQL would also read 'today', and guess at '01/02/03'. */
static const char *
spell_parsed (MrTemplates *t, MrKind kind, const char *text)
{
  const char *start = NULL;

  if (kind == MR_KIND_DECIMAL)
    return spell_within_38_digits (t, mr_templates_fill (t, "{1}::numeric", text, NULL), FALSE);
  if (kind == MR_KIND_JSON)
    return mr_templates_fill (t, "{1}::json::text", text, NULL);
  if (has_date (kind))
    start = "\\d\\d\\d\\d-?\\d";
  else if (kind == MR_KIND_TIME || kind == MR_KIND_INTERVAL)
    start = kind == MR_KIND_TIME ? "\\d\\d?:" : "[-+.@Pp0-9]";
  if (start != NULL)
    text =
        mr_templates_fill (t, "regexp_replace({1} COLLATE \"C\", '^(?!\\s*{2})', 'not ISO 8601: ')",
                           text, start, NULL);
  return mr_templates_fill (t, "{1}::{2}", text, mr_postgresql_name_type (kind), NULL);
}

static const char *
spell_decimal (MrTemplates *t, MrType from, MrType to, const char *value)
{
  if (from.kind == MR_KIND_FLOAT)
    value = mr_templates_fill (t, "trim_scale({1}::numeric(76, 38))", value, NULL);
  else if (from.kind != MR_KIND_DECIMAL)
    value = mr_templates_fill (t, "{1}::numeric", value, NULL);
  if (mr_type_holds (to, from) || to.scale == MR_SCALE_ANY)
    return value;
  return mr_templates_fill (
      t, "{1}::numeric({2}, {3})::numeric", value,
      mr_templates_number (t, to.precision > 0 ? to.precision : MR_DECIMAL_MAX_DIGITS + to.scale),
      mr_templates_number (t, to.scale), NULL);
}

static const char *
spell_cast (MrTemplates *t, MrType from, MrType to, const char *value)
{
  if (to.kind == MR_KIND_TEXT)
    {
      value = mr_postgresql_spell_text (t, from, value);
      return to.length == 0 || mr_type_holds (to, from)
                 ? value
                 : mr_templates_fill (t, "left({1}, {2})", value,
                                      mr_templates_number (t, to.length), NULL);
    }
  if (from.kind != to.kind && (from.kind == MR_KIND_TEXT || from.kind == MR_KIND_JSON))
    {
      from = mr_type_of (from.kind == MR_KIND_JSON && to.kind == MR_KIND_INTEGER ? MR_KIND_DECIMAL
                                                                                 : to.kind);
      value = spell_parsed (t, from.kind, value);
    }
  if (to.kind == MR_KIND_DECIMAL)
    return spell_decimal (t, from, to, value);
  if (from.kind == to.kind)
    return value;
  if (to.kind == MR_KIND_BOOLEAN)
    return mr_templates_fill (t, "({1} <> 0)", value, NULL);
  return mr_templates_fill (t, from.kind == MR_KIND_BOOLEAN ? "{1}::integer::{2}" : "{1}::{2}",
                            value, mr_postgresql_name_type (to.kind), NULL);
}

/* Returns: (nullable): the condition under which a number would not survive the cast. */
static const char *
spell_number_loss (MrTemplates *t, MrType from, MrType to, const char *value)
{
  int scale = to.scale != MR_SCALE_ANY ? to.scale : MR_DECIMAL_MAX_DIGITS;

  if (to.kind == MR_KIND_BOOLEAN)
    return mr_templates_fill (t, "{1} NOT IN (0, 1)", value, NULL);
  if (to.kind == MR_KIND_INTEGER)
    return mr_templates_fill (
        t, "{1} <> trunc({1}) OR {1} < -9223372036854775808 OR {1} >= 9223372036854775808", value,
        NULL);
  if (to.kind == MR_KIND_FLOAT)
    return mr_templates_fill (
        t, "{1}::float8::text::numeric <> {1} AND ({1} <> trunc({1}::numeric) OR {2} <> {1})",
        value, mr_postgresql_spell_expansion (t, mr_templates_fill (t, "{1}::float8", value, NULL)),
        NULL);
  return mr_templates_fill (
      t,
      (from.kind < MR_KIND_FLOAT && from.scale != MR_SCALE_ANY && from.scale <= scale)
          ? "abs({1}::numeric) >= 1e{2}"
          : "abs({1}::numeric) >= 1e{2} OR min_scale({1}::numeric) > {3}",
      value,
      mr_templates_number (t, to.precision > 0 ? to.precision - to.scale : MR_DECIMAL_MAX_DIGITS),
      mr_templates_number (t, scale), NULL);
}

static const char *
spell_loss (MrTemplates *t, MrType from, MrType to, const char *text)
{
  if (from.kind == MR_KIND_BYTES && to.kind == MR_KIND_TEXT)
    return "%1 IS NOT NULL";
  if (mr_type_holds (to, from))
    return NULL;
  if (to.kind == MR_KIND_TEXT)
    return mr_templates_fill (t, "length({1}) > {2}", text, mr_templates_number (t, to.length),
                              NULL);
  if (mr_kind_is_number (from.kind) || to.kind == MR_KIND_DECIMAL)
    return spell_number_loss (t, from, to, "%1");
  /* An offset, a time of day or digits past the microsecond, which the cast would drop. */
  if (from.kind == MR_KIND_TEXT && to.kind >= MR_KIND_DATE && to.kind <= MR_KIND_TIMESTAMPTZ)
    return mr_templates_fill (t, "%1 COLLATE \"C\" ~ '[.]\\d{6}0*[1-9]{1}{2}'",
                              to.kind != MR_KIND_TIMESTAMPTZ ? "|:.*[-+A-Za-z]" : "",
                              to.kind == MR_KIND_DATE ? "|[1-9]\\d?:|:.*[1-9]" : "", NULL);
  return to.kind == MR_KIND_DATE ? "%1::time <> '00:00'" : NULL;
}

const char *
mr_postgresql_spell_conversion (MrTemplates *t, const MrExpr *call)
{
  MrType from = mr_call_arg (call, 0)->type, to = call->type;
  const char *text = mr_postgresql_spell_text (t, from, "%1");
  const char *result = spell_cast (t, from, to, "%1");
  const char *loss = NULL;

  if (mr_expr_is_call (call, "fit"))
    {
      if (from.kind == MR_KIND_TIMESTAMPTZ && to.kind == MR_KIND_TEXT)
        result = text = "(timezone('UTC', %1)::text || '+00:00')";
      loss = spell_loss (t, from, to, text);
    }
  else if (from.kind == MR_KIND_FLOAT && to.kind == MR_KIND_DECIMAL)
    loss = to.scale == MR_SCALE_ANY ? spell_number_loss (t, from, to, "%1") : "%1 = 'NaN'";
  else if (from.kind == MR_KIND_TEXT && to.kind == MR_KIND_TIME)
    result = mr_templates_fill (
        t, "CASE WHEN %1 COLLATE \"C\" ~ '^\\s*\\d\\d\\d\\d' THEN {1}::time ELSE {2} END",
        spell_parsed (t, MR_KIND_TIMESTAMP, "%1"), result, NULL);
  if (loss == NULL)
    return result;
  return mr_templates_fill (
      t, "CASE WHEN {1} THEN {2} ELSE {3} END", loss,
      mr_postgresql_spell_failure (t, mr_templates_misfit (t, call, text), to.kind), result, NULL);
}
