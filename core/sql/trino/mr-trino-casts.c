/* Casts and fits. */
#include "base/mr-decimal.h"
#include "sql/trino/mr-trino-spelling.h"

#define TRIMMED "trim(BOTH U&' \\0009\\000A\\000B\\000C\\000D' FROM {1})"
#define WITHOUT_ZEROS "regexp_replace(CAST({1} AS varchar), '[.]?0*$$')"

/* Returns: (nullable): {1}, of @type, as PostgreSQL prints it. */
static const char *
spell_printed (MrTemplates *t, MrType type, gboolean utc)
{
  switch (type.kind)
    {
    case MR_KIND_TEXT:
    case MR_KIND_JSON:
      return "{1}";
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
    case MR_KIND_DATE:
    case MR_KIND_UUID:
      return "CAST({1} AS varchar)";
    case MR_KIND_DECIMAL:
      return mr_templates_fill (t,
                                type.scale == MR_SCALE_ANY ? WITHOUT_ZEROS : "CAST({1} AS varchar)",
                                mr_trino_cast (t, "{1}", type), NULL);
    case MR_KIND_FLOAT:
      return mr_trino_spell_float_text (t, "{1}");
    case MR_KIND_BYTES:
      return "('\\x' || lower(to_hex({1})))";
    case MR_KIND_TIME:
    case MR_KIND_TIMESTAMP:
      return WITHOUT_ZEROS;
    case MR_KIND_TIMESTAMPTZ:
      return utc ? mr_templates_fill (t, "(" WITHOUT_ZEROS " || '+00')",
                                      mr_trino_spell_local (t, type.kind, "{1}"), NULL)
                 : NULL;
    default:
      return NULL;
    }
}

const char *
mr_trino_spell_printed (MrTemplates *t, MrType type, const char *value, gboolean utc)
{
  const char *printed = spell_printed (t, type, utc);

  return printed != NULL ? mr_templates_fill (t, printed, value, NULL) : NULL;
}

/* The error that {1} does not fit, with {2} as its label if @call has one. */
static const char *
spell_complaint (MrTemplates *t, const MrExpr *call)
{
  MrType from = mr_call_arg (call, 0)->type;
  g_autofree char *type = mr_type_to_string (call->type);
  g_autofree char *message = g_strdup_printf ("The value %s does not fit type %s.", "\n", type);
  g_auto (GStrv) halves = g_strsplit (message, "\n", 2);
  const char *printed = spell_printed (t, from, TRUE);
  const char *text;

  if (printed == NULL)
    printed = "CAST({1} AS varchar)";
  text = mr_templates_fill (
      t,
      mr_kind_is_spelled (from.kind) ? "{1}{2} || '''' || substr({3}, 1, 40) || '''' || {4}"
                                     : "{1}{2} || {3} || {4}",
      call->args->len > 1 ? "{2} || ': ' || " : "", mr_templates_quote (t, halves[0]), printed,
      mr_templates_quote (t, halves[1]), NULL);
  return mr_trino_spell_failure (t, text);
}

static const char *
spell_misfit (MrTemplates *t, const MrExpr *call, const char *wrong, const char *value)
{
  return mr_trino_bind (
      t, call,
      mr_templates_fill (t, "if({1}, {2}, {3})", wrong, spell_complaint (t, call), value, NULL));
}

static const char *
spell_plainly (MrTemplates *t, const char *value)
{
  return mr_templates_fill (t, value, "%1", NULL);
}

static const char *
spell_to_text (MrTemplates *t, const MrExpr *call, gboolean fits, gboolean utc)
{
  MrType from = mr_call_arg (call, 0)->type;
  const char *text = spell_printed (t, from, utc);
  const char *length = mr_templates_number (t, call->type.length);

  if (text == NULL || (fits && (from.kind == MR_KIND_BYTES || from.kind == MR_KIND_TIMESTAMPTZ)))
    return NULL;
  if (call->type.length == 0 || mr_type_holds (call->type, from))
    return spell_plainly (t, text);
  if (!fits)
    return spell_plainly (t, mr_templates_fill (t, "substr({1}, 1, {2})", text, length, NULL));
  return spell_misfit (t, call, mr_templates_fill (t, "length({1}) > {2}", text, length, NULL),
                       text);
}

static const char *
spell_from_text (MrTemplates *t, const MrExpr *call, gboolean fits, gboolean utc)
{
  const char *value = mr_trino_spell_reading (t, "mr_v", call->type, fits, utc);

  if (call->type.kind == MR_KIND_JSON)
    value = "if(try(json_parse({1})) IS NOT NULL, {1})";
  else if (call->type.kind == MR_KIND_BYTES)
    value = "try(from_hex(if(starts_with({1}, '\\x'), substr({1}, 3), regexp_replace({1}, "
            "'([^\\\\]+)|\\\\(\\\\)|\\\\([0-3][0-7][0-7])',"
            " mr_g -> if(mr_g[3] IS NULL, to_hex(to_utf8(coalesce(mr_g[1], mr_g[2]))), "
            "lpad(to_base(from_base(mr_g[3], 8), 16), 2, '0'))))))";
  else if (value != NULL)
    value = mr_trino_let (t, "mr_v", TRIMMED, value);
  else
    return NULL;
  return mr_trino_bind (t, call,
                        mr_templates_fill (t, "if({1} IS NOT NULL, coalesce({2}, {3}))", "{1}",
                                           value, spell_complaint (t, call), NULL));
}

static const char *
spell_from_float (MrTemplates *t, const MrExpr *call, gboolean fits)
{
  MrType to = call->type;
  const char *beyond = "NOT ({1} >= -9223372036854775808e0 AND {1} < 9223372036854775808e0)";

  if (to.kind == MR_KIND_INTEGER && fits)
    return spell_misfit (t, call,
                         mr_templates_fill (t, "{1} OR {2}", beyond, "{1} <> truncate({1})", NULL),
                         "CAST({1} AS bigint)");
  if (to.kind == MR_KIND_INTEGER)
    return spell_misfit (t, call, beyond, MR_TRINO_NEAREST);
  if (to.kind != MR_KIND_DECIMAL || fits || to.scale > MR_TRINO_FREE_SCALE)
    return NULL;
  return to.scale == MR_SCALE_ANY ? mr_trino_spell_near (t, "$1")
                                  : mr_trino_cast (t, mr_trino_spell_digits (t, "$1"), to);
}

static const char *
spell_from_exact (MrTemplates *t, const MrExpr *call, gboolean fits)
{
  const MrExpr *arg = mr_call_arg (call, 0);
  MrType to = call->type;
  int places = mr_trino_count_places (arg);
  int scale = to.scale != MR_SCALE_ANY ? to.scale : MR_TRINO_FREE_SCALE;
  const char *value = mr_trino_cast (t, "{1}", to);

  if (to.kind == MR_KIND_BOOLEAN)
    return fits ? spell_misfit (t, call, "{1} NOT IN (0, 1)", "{1} <> 0") : "(%1 <> 0)";
  /* Trino's own cast of a long decimal is not always the nearest float. */
  if (to.kind == MR_KIND_FLOAT)
    return fits                                ? NULL
           : arg->type.kind == MR_KIND_INTEGER ? "CAST($1 AS double)"
                                               : "CAST(CAST($1 AS varchar) AS double)";
  if (to.kind != MR_KIND_DECIMAL && to.kind != MR_KIND_INTEGER)
    return NULL;
  /* A narrow type leaves room for the result of arithmetic. */
  if (to.kind == MR_KIND_DECIMAL && to.precision == 0 && places <= scale)
    return arg->type.kind == MR_KIND_INTEGER ? "CAST($1 AS decimal(19,0))" : "%1";
  if (to.kind == MR_KIND_DECIMAL && to.scale == MR_SCALE_ANY)
    return mr_trino_spell_free (t, "$1", places);
  if (!fits || mr_type_holds (to, arg->type))
    return spell_plainly (t, value);
  return spell_misfit (
      t, call,
      mr_templates_fill (t, "{1} IS NOT NULL AND (TRY_{2} IS NULL OR round({1}, {3}) <> {1})",
                         "{1}", value, mr_templates_number (t, scale), NULL),
      value);
}

static const char *
spell_from_time (MrTemplates *t, const MrExpr *call, gboolean fits, gboolean utc)
{
  MrKind from = mr_call_arg (call, 0)->type.kind, to = call->type.kind;
  const char *local = mr_trino_spell_local (t, from, "{1}");

  if (to < MR_KIND_DATE || to > MR_KIND_TIMESTAMPTZ || from == MR_KIND_TIME)
    return NULL;
  if (to == MR_KIND_TIMESTAMPTZ)
    return mr_trino_spell_instant (t, "CAST($1 AS timestamp(6))", MR_TRINO_ZONE (utc));
  /* Its own cast is a second early before 1970, where there is a fraction. */
  if (to == MR_KIND_TIME)
    return fits ? NULL
                : spell_plainly (
                    t, mr_templates_fill (t, "CAST(substr(CAST({1} AS varchar), -15) AS time(6))",
                                          local, NULL));
  if (fits && from == MR_KIND_TIMESTAMP && to == MR_KIND_DATE)
    return spell_misfit (t, call, "date_trunc('day', {1}) <> {1}", "CAST({1} AS date)");
  return fits && from != MR_KIND_DATE ? NULL
                                      : spell_plainly (t, mr_trino_cast (t, local, call->type));
}

const char *
mr_trino_spell_conversion (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  MrKind from = mr_call_arg (call, 0)->type.kind, to = call->type.kind;
  gboolean fits = mr_expr_is_call (call, "fit");

  if (to == MR_KIND_TEXT && from == MR_KIND_INTERVAL)
    return call->type.length == 0 ? mr_trino_spell_interval_text (t, call) : NULL;
  if (to == MR_KIND_TEXT)
    return spell_to_text (t, call, fits, utc);
  if (from == to && to != MR_KIND_DECIMAL)
    return "%1";
  if (from == MR_KIND_TEXT
      || (from == MR_KIND_JSON && !fits
          && (to == MR_KIND_DECIMAL || to == MR_KIND_FLOAT || to == MR_KIND_BOOLEAN)))
    return spell_from_text (t, call, fits, utc);
  if (from == MR_KIND_FLOAT)
    return spell_from_float (t, call, fits);
  if (from == MR_KIND_INTEGER || from == MR_KIND_DECIMAL)
    return spell_from_exact (t, call, fits);
  if (from == MR_KIND_BOOLEAN && to == MR_KIND_INTEGER)
    return "CAST($1 AS bigint)";
  if (from >= MR_KIND_DATE && from <= MR_KIND_TIMESTAMPTZ)
    return spell_from_time (t, call, fits, utc);
  return NULL;
}
