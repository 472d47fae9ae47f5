/* Dates and times. Trino's intervals are of two kinds and end at milliseconds, so only a constant
 * one is added, part by part. */
#include "base/mr-calendar.h"
#include "sql/mr-time-unit.h"
#include "sql/trino/mr-trino-spelling.h"

#define SECONDS "CAST(substr(CAST({1} AS varchar), -9) AS decimal(8,6))"

static const MrTemplateRow spellings[] = {
  { "-", "dd:i", "date_diff('day', $2, $1)" },
  { "+", "dh:s", "CAST(CAST($1 AS varchar) || ' ' || CAST($2 AS varchar) AS timestamp(6))" },
  { "+", "hd:s", "CAST(CAST($2 AS varchar) || ' ' || CAST($1 AS varchar) AS timestamp(6))" },
  { NULL },
};

static const MrTemplateRow day_shifts[] = {
  { "+", "di:d", "date_add('day', $2, $1)" },
  { "+", "id:d", "date_add('day', $1, $2)" },
  { "-", "di:d", "date_add('day', -%2, $1)" },
  { NULL },
};

const char *
mr_trino_spell_local (MrTemplates *t, MrKind kind, const char *value)
{
  if (kind != MR_KIND_TIMESTAMPTZ)
    return value;
  return mr_templates_fill (t, "CAST(at_timezone({1}, current_timezone()) AS timestamp(6))", value,
                            NULL);
}

/* A table would otherwise take a year that nothing can read back. */
static const char *
spell_dated (MrTemplates *t, const char *moment)
{
  return mr_trino_let (t, "mr_t", moment,
                       mr_trino_guard (t, "year(mr_t) NOT BETWEEN 1 AND 9999",
                                       "A date is out of range: years go from 1 to 9999.", "mr_t"));
}

static const char *
add_part (MrTemplates *t, const char *unit, gint64 count, const char *moment)
{
  return count == 0 ? moment
                    : mr_templates_fill (t, "date_add('{1}', {2}, {3})", unit,
                                         mr_templates_number (t, count), moment, NULL);
}

static const char *
spell_shift (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  guint at = mr_call_arg (call, 0)->type.kind == MR_KIND_INTERVAL ? 0 : 1;
  const MrValue *value = mr_expr_get_constant (mr_call_arg (call, at));
  const char *moment = mr_trino_cast (t, at == 0 ? "$2" : "$1", call->type);
  gint64 sign = mr_expr_is_call (call, "-") ? -1 : 1;
  MrInterval span;

  if (value == NULL || value->kind != MR_KIND_INTERVAL
      || !mr_interval_parse (value->text, value->length, &span) || span.microseconds % 1000 != 0)
    return NULL;
  if (call->type.kind == MR_KIND_TIME)
    return add_part (t, "millisecond", sign * (span.microseconds / 1000), moment);
  if (call->type.kind == MR_KIND_TIMESTAMPTZ && !utc && (span.months != 0 || span.days != 0))
    return NULL;
  if (call->type.kind == MR_KIND_TIMESTAMPTZ)
    moment = mr_templates_fill (t, "at_timezone({1}, 'UTC')", moment, NULL);
  moment = add_part (t, "month", sign * span.months, moment);
  moment = add_part (t, "day", sign * span.days, moment);
  return spell_dated (t, add_part (t, "millisecond", sign * (span.microseconds / 1000), moment));
}

static const char *
spell_truncation (MrTemplates *t, const MrExpr *call, MrTimeUnit unit, gboolean utc)
{
  static const char *const units[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_SECOND] = "second",   [MR_UNIT_MINUTE] = "minute", [MR_UNIT_HOUR] = "hour",
    [MR_UNIT_DAY] = "day",         [MR_UNIT_WEEK] = "week",     [MR_UNIT_MONTH] = "month",
    [MR_UNIT_QUARTER] = "quarter", [MR_UNIT_YEAR] = "year",
  };
  gboolean instant = call->type.kind == MR_KIND_TIMESTAMPTZ;

  if (units[unit] == NULL || call->args->len > 2 || (instant && !utc))
    return NULL;
  return mr_templates_fill (t, "date_trunc('{1}', {2})", units[unit],
                            instant ? "at_timezone($2, 'UTC')" : "$2", NULL);
}

static const char *
spell_field (MrTemplates *t, const MrExpr *call, MrTimeUnit unit)
{
  static const char *const fields[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_MICROSECOND] = SECONDS " * 1000000",
    [MR_UNIT_MILLISECOND] = SECONDS " * 1000",
    [MR_UNIT_SECOND] = SECONDS,
    [MR_UNIT_MINUTE] = "minute({1})",
    [MR_UNIT_HOUR] = "hour({1})",
    [MR_UNIT_DAY] = "day({1})",
    [MR_UNIT_WEEK] = "week({1})",
    [MR_UNIT_MONTH] = "month({1})",
    [MR_UNIT_QUARTER] = "quarter({1})",
    [MR_UNIT_YEAR] = "year({1})",
    [MR_UNIT_DECADE] = "year({1}) / 10",
    [MR_UNIT_CENTURY] = "(year({1}) + 99) / 100",
    [MR_UNIT_MILLENNIUM] = "(year({1}) + 999) / 1000",
    [MR_UNIT_DOW] = "mod(day_of_week({1}), 7)",
    [MR_UNIT_ISODOW] = "day_of_week({1})",
    [MR_UNIT_DOY] = "day_of_year({1})",
    [MR_UNIT_ISOYEAR] = "year_of_week({1})",
  };
  MrKind kind = mr_call_arg (call, 1)->type.kind;
  const char *field = fields[unit];

  if ((kind == MR_KIND_DATE && unit < MR_UNIT_DAY) || (kind == MR_KIND_TIME && unit > MR_UNIT_HOUR))
    return NULL;
  if (unit == MR_UNIT_EPOCH)
    field = mr_trino_let (
        t, "mr_t",
        kind == MR_KIND_TIMESTAMPTZ ? "CAST(at_timezone($2, 'UTC') AS timestamp(6))"
                                    : "CAST($2 AS timestamp(6))",
        mr_templates_fill (t,
                           "date_diff('day', DATE '1970-01-01', CAST({1} AS date)) * 86400"
                           " + hour({1}) * 3600 + minute({1}) * 60 + " SECONDS,
                           "mr_t", NULL));
  else if (field != NULL)
    field = mr_templates_fill (t, field, mr_trino_spell_local (t, kind, "$2"), NULL);
  if (field != NULL && call->type.kind == MR_KIND_FLOAT)
    field = mr_templates_fill (t, "CAST({1} AS varchar)", field, NULL);
  if (field == NULL || call->type.kind == MR_KIND_FLOAT)
    return field != NULL ? mr_trino_cast (t, field, call->type) : NULL;
  return mr_trino_cast (t, field, mr_type_decimal (18, MAX (call->type.scale, 0)));
}

/* Only patterns of numbers, English names and punctuation. */
static const char *
spell_format (MrTemplates *t, const MrExpr *call)
{
  static const char *const patterns[][2] = {
    { "YYYY", "%Y" }, { "FMMonth", "%M" }, { "FMDay", "%W" }, { "HH24", "%H" },
    { "HH12", "%h" }, { "MM", "%m" },      { "MI", "%i" },    { "DDD", "%j" },
    { "DD", "%d" },   { "SSSS", NULL },    { "SS", "%s" },
  };
  const char *format = mr_call_get_text (call, 1);
  g_autoptr (GString) out = g_string_new (NULL);

  while (format != NULL && *format != '\0')
    {
      gsize i = 0;

      while (i < G_N_ELEMENTS (patterns) && !g_str_has_prefix (format, patterns[i][0]))
        i++;
      if (i == G_N_ELEMENTS (patterns) && strchr ("-/:., ", *format) != NULL)
        g_string_append_c (out, *format++);
      else if (i == G_N_ELEMENTS (patterns) || patterns[i][1] == NULL)
        return NULL;
      else
        {
          g_string_append (out, patterns[i][1]);
          format += strlen (patterns[i][0]);
        }
    }
  if (out->len == 0)
    return NULL;
  return mr_templates_fill (t, "date_format(date_trunc('second', {1}), {2})",
                            mr_trino_spell_local (t, mr_call_arg (call, 0)->type.kind, "$1"),
                            mr_templates_quote (t, out->str), NULL);
}

const char *
mr_trino_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *name = mr_call_get_text (call, 0);
  MrKind kind = call->type.kind;
  MrTimeUnit unit;

  if (mr_template_find (spellings, call) != NULL)
    return mr_template_find (spellings, call);
  if (mr_template_find (day_shifts, call) != NULL)
    return spell_dated (t, mr_template_find (day_shifts, call));
  if ((mr_expr_is_call (call, "+") || mr_expr_is_call (call, "-")) && kind >= MR_KIND_TIME
      && kind <= MR_KIND_TIMESTAMPTZ)
    return spell_shift (t, call, utc);
  if ((call->function->flags & MR_FUNCTION_UNIT) && name != NULL
      && mr_time_unit_parse (name, strlen (name), &unit, NULL))
    return mr_expr_is_call (call, "date_trunc") ? spell_truncation (t, call, unit, utc)
                                                : spell_field (t, call, unit);
  if (mr_expr_is_call (call, "to_char") && !mr_kind_is_number (mr_call_arg (call, 0)->type.kind))
    return spell_format (t, call);
  if (mr_expr_is_call (call, "timezone") && name != NULL && g_ascii_strcasecmp (name, "utc") == 0)
    return kind == MR_KIND_TIMESTAMP ? "CAST(at_timezone($2, 'UTC') AS timestamp(6))"
                                     : "with_timezone($2, 'UTC')";
  if (mr_expr_is_call (call, "make_date"))
    return spell_dated (t, "CAST(CAST($1 AS varchar) || '-' || CAST($2 AS varchar) || '-' || "
                           "CAST($3 AS varchar) AS date)");
  return NULL;
}
