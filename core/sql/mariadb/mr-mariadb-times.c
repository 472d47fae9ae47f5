/* Dates and times. MariaDB has no intervals, so one is taken apart where it is used. */
#include "base/mr-calendar.h"
#include "sql/mariadb/mr-mariadb-spelling.h"
#include "sql/mr-interval-parts.h"
#include "sql/mr-time-unit.h"

#define DAY "86400000000"

static gboolean
take_difference_apart (MrTemplates *t, const MrExpr *call, const char *later, const char *earlier,
                       MrIntervalParts *out)
{
  MrKind kind = mr_call_arg (call, 0)->type.kind;
  const char *span = mr_templates_fill (
      t,
      kind == MR_KIND_TIME ? "((time_to_sec({1}) - time_to_sec({2})) * 1000000 DIV 1)"
                           : "timestampdiff(MICROSECOND, {2}, {1})",
      later, earlier, NULL);

  out->of[MR_PART_DAYS] =
      kind == MR_KIND_TIME ? NULL : mr_templates_fill (t, "({1} DIV " DAY ")", span, NULL);
  out->of[MR_PART_MICROSECONDS] =
      kind == MR_KIND_TIME ? span : mr_templates_fill (t, "mod({1}, " DAY ")", span, NULL);
  return mr_expr_is_call (call, "-");
}

static gboolean
take_arg_apart (MrTemplates *t, const MrExpr *call, guint index, MrIntervalParts *out)
{
  return mr_interval_take_apart (&(MrIntervalSpeller){ t, "{1}", take_difference_apart }, call,
                                 index, out);
}

/* The microseconds by which intervals compare, or NULL if a part is. */
static const char *
spell_span (MrTemplates *t, const MrIntervalParts *parts)
{
  return mr_templates_fill (t, "(({1} * 30. + {2}) * " DAY " + {3})",
                            mr_interval_get_part (parts, MR_PART_MONTHS),
                            mr_interval_get_part (parts, MR_PART_DAYS),
                            mr_interval_get_part (parts, MR_PART_MICROSECONDS), NULL);
}

static const char *
spell_dated (MrTemplates *t, const char *given, const char *moment)
{
  return mr_mariadb_guard (
      t, mr_templates_fill (t, "coalesce(year({1}), 0) = 0 AND {2}", moment, given, NULL),
      "A date is out of range: years run from 1 to 9999.", moment);
}

static const char *
spell_shift (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  static const char *const units[MR_N_PARTS] = { "MONTH", "DAY", "MICROSECOND" };
  guint at = mr_call_arg (call, 0)->type.kind == MR_KIND_INTERVAL ? 0 : 1;
  const char *moment = at == 0 ? "%2" : "%1", *given;
  MrIntervalParts parts;

  if (!take_arg_apart (t, call, at, &parts)
      || (call->type.kind == MR_KIND_TIMESTAMPTZ && !utc
          && (parts.of[MR_PART_MONTHS] != NULL || parts.of[MR_PART_DAYS] != NULL)))
    return NULL;
  if (call->type.kind == MR_KIND_TIME)
    return mr_templates_fill (t,
                              "CAST(sec_to_time(mod(mod(time_to_sec({1}) {2} {3} * 0.000001 + 0 * "
                              "{4}, 86400) + 86400, 86400)) AS TIME(6))",
                              moment, call->name,
                              mr_interval_get_part (&parts, MR_PART_MICROSECONDS),
                              spell_span (t, &parts), NULL);
  given = mr_templates_fill (
      t,
      mr_call_arg (call, at)->nullable ? "{1} IS NOT NULL AND {2} IS NOT NULL" : "{1} IS NOT NULL",
      moment, spell_span (t, &parts), NULL);
  moment = mr_templates_fill (t, "CAST({1} AS DATETIME(6))", moment, NULL);
  for (int i = 0; i < MR_N_PARTS; i++)
    if (parts.of[i] != NULL)
      moment = mr_templates_fill (t, "({1} {2} INTERVAL {3} {4})", moment, call->name, parts.of[i],
                                  units[i], NULL);
  return spell_dated (t, given, moment);
}

static const char *
spell_arithmetic (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  static const MrTemplateRow shifts[] = {
    { "+", "di:d", "(%1 + INTERVAL %2 DAY)" }, { "+", "id:d", "(%2 + INTERVAL %1 DAY)" },
    { "-", "di:d", "(%1 - INTERVAL %2 DAY)" }, { "+", "dh:s", "timestamp($1, $2)" },
    { "+", "hd:s", "timestamp($2, $1)" },      { NULL },
  };
  const char *found = mr_template_find (shifts, call);

  if (found != NULL)
    return spell_dated (t, mr_mariadb_spell_given (t, call), found);
  if (g_str_equal (call->function->signature, "dd:i"))
    return "datediff";
  return call->type.kind >= MR_KIND_TIME && call->type.kind <= MR_KIND_TIMESTAMPTZ
             ? spell_shift (t, call, utc)
             : NULL;
}

static const char *
spell_interval_field (MrTemplates *t, const MrExpr *call, MrTimeUnit unit)
{
  static const char *const fields[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_SECOND] = "mod({3}, 60000000) * 0.000001",
    [MR_UNIT_MINUTE] = "mod({3} DIV 60000000, 60)",
    [MR_UNIT_HOUR] = "{3} DIV 3600000000",
    [MR_UNIT_DAY] = "{2}",
    [MR_UNIT_MONTH] = "mod({1}, 12)",
    [MR_UNIT_YEAR] = "{1} DIV 12",
    [MR_UNIT_EPOCH] = "{1} DIV 12 * 31557600 + (mod({1}, 12) * 30 + {2}) * 86400 + {3} * 0.000001",
  };
  const char *field;
  MrIntervalParts parts;

  if (fields[unit] == NULL || !take_arg_apart (t, call, 1, &parts))
    return NULL;
  field = mr_templates_fill (t, fields[unit], mr_interval_get_part (&parts, MR_PART_MONTHS),
                             mr_interval_get_part (&parts, MR_PART_DAYS),
                             mr_interval_get_part (&parts, MR_PART_MICROSECONDS), NULL);
  return unit == MR_UNIT_EPOCH || !call->nullable
             ? field
             : mr_templates_fill (t, "{1} + 0 * {2}", field, spell_span (t, &parts), NULL);
}

static const char *
spell_moment_field (const MrExpr *call, MrTimeUnit unit, gboolean utc)
{
  static const char *const fields[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_MICROSECOND] = "second($2) * 1000000 + microsecond($2)",
    [MR_UNIT_MILLISECOND] = "second($2) * 1000 + microsecond($2) * 0.001",
    [MR_UNIT_SECOND] = "second($2) + microsecond($2) * 0.000001",
    [MR_UNIT_MINUTE] = "minute($2)",
    [MR_UNIT_HOUR] = "hour($2)",
    [MR_UNIT_DAY] = "dayofmonth($2)",
    [MR_UNIT_WEEK] = "week($2, 3)",
    [MR_UNIT_MONTH] = "month($2)",
    [MR_UNIT_QUARTER] = "quarter($2)",
    [MR_UNIT_YEAR] = "year($2)",
    [MR_UNIT_DECADE] = "year($2) DIV 10",
    [MR_UNIT_CENTURY] = "(year($2) + 99) DIV 100",
    [MR_UNIT_MILLENNIUM] = "(year($2) + 999) DIV 1000",
    [MR_UNIT_DOW] = "dayofweek($2) - 1",
    [MR_UNIT_ISODOW] = "weekday($2) + 1",
    [MR_UNIT_DOY] = "dayofyear($2)",
    [MR_UNIT_ISOYEAR] = "yearweek($2, 3) DIV 100",
    [MR_UNIT_EPOCH] = "timestampdiff(MICROSECOND, DATE '1970-01-01', $2) * 0.000001",
  };
  MrKind kind = mr_call_arg (call, 1)->type.kind;

  if (kind == MR_KIND_TIME && unit > MR_UNIT_HOUR)
    return unit == MR_UNIT_EPOCH ? "time_to_sec($2)" : NULL;
  if ((kind == MR_KIND_DATE && unit <= MR_UNIT_HOUR && mr_expr_is_call (call, "extract"))
      || (kind == MR_KIND_TIMESTAMPTZ && !utc && unit != MR_UNIT_EPOCH))
    return NULL;
  return fields[unit];
}

static const char *
spell_truncation (MrTemplates *t, const MrExpr *call, MrTimeUnit unit, gboolean utc)
{
  static const char *const starts[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_MICROSECOND] = "$2",
    [MR_UNIT_MILLISECOND] = "%2 - INTERVAL mod(microsecond($2), 1000) MICROSECOND",
    [MR_UNIT_SECOND] = "date_format($2, '%%Y-%%m-%%d %%T')",
    [MR_UNIT_MINUTE] = "date_format($2, '%%Y-%%m-%%d %%H:%%i:00')",
    [MR_UNIT_HOUR] = "date_format($2, '%%Y-%%m-%%d %%H:00:00')",
    [MR_UNIT_DAY] = "date($2)",
    [MR_UNIT_WEEK] = "date($2) - INTERVAL weekday($2) DAY",
    [MR_UNIT_MONTH] = "date_format($2, '%%Y-%%m-01')",
    [MR_UNIT_QUARTER] = "concat(date_format($2, '%%Y-'), quarter($2) * 3 - 2, '-01')",
    [MR_UNIT_YEAR] = "date_format($2, '%%Y-01-01')",
  };

  if (starts[unit] == NULL || call->args->len > 2 || call->type.kind == MR_KIND_INTERVAL
      || (call->type.kind == MR_KIND_TIMESTAMPTZ && !utc))
    return NULL;
  return mr_templates_fill (t, "CAST({1} AS DATETIME(6))", starts[unit], NULL);
}

static const char *
spell_with_unit (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *name = mr_call_get_text (call, 0), *field;
  g_autofree char *type = mr_mariadb_name_type (call->type);
  MrTimeUnit unit;

  if (name == NULL || !mr_time_unit_parse (name, strlen (name), &unit, NULL))
    return NULL;
  if (mr_expr_is_call (call, "date_trunc"))
    return spell_truncation (t, call, unit, utc);
  field = mr_call_arg (call, 1)->type.kind == MR_KIND_INTERVAL
              ? spell_interval_field (t, call, unit)
              : spell_moment_field (call, unit, utc);
  return field != NULL ? mr_templates_fill (t, "CAST({1} AS {2})", field, type, NULL) : NULL;
}

/* Only patterns made of these, punctuation and spaces. */
static const char *
spell_format (MrTemplates *t, const char *pattern)
{
  static const char *const codes[][2] = {
    { "YYYY", "%Y" },  { "yyyy", "%Y" }, { "MM", "%m" },   { "mm", "%m" },   { "DDD", "%j" },
    { "DD", "%d" },    { "dd", "%d" },   { "HH24", "%H" }, { "hh24", "%H" }, { "HH12", "%h" },
    { "MI", "%i" },    { "mi", "%i" },   { "SS", "%s" },   { "ss", "%s" },   { "US", "%f" },
    { "AM", "%p" },    { "PM", "%p" },   { "IYYY", "%x" }, { "IW", "%v" },   { "FMMonth", "%M" },
    { "FMDay", "%W" }, { "Mon", "%b" },  { "Dy", "%a" },   { "\"T\"", "T" }, { "\"W\"", "W" },
  };
  g_autoptr (GString) format = g_string_new (NULL);

  /* Longer codes that start like those above. */
  if (pattern == NULL || *pattern == '\0' || strstr (pattern, "SSSS") != NULL
      || strstr (pattern, "ssss") != NULL || strstr (pattern, "dddd") != NULL)
    return NULL;
  while (*pattern != '\0')
    {
      gsize i = 0;

      while (i < G_N_ELEMENTS (codes) && !g_str_has_prefix (pattern, codes[i][0]))
        i++;
      if (i == G_N_ELEMENTS (codes) && strchr (" -/:.,_()", *pattern) == NULL)
        return NULL;
      g_string_append_len (format, i < G_N_ELEMENTS (codes) ? codes[i][1] : pattern,
                           i < G_N_ELEMENTS (codes) ? -1 : 1);
      pattern += i < G_N_ELEMENTS (codes) ? strlen (codes[i][0]) : 1;
    }
  return mr_templates_fill (t, "date_format($1, {1}, 'en_US')", mr_templates_quote (t, format->str),
                            NULL);
}

static const char *
spell_make_date (MrTemplates *t, const MrExpr *call)
{
  const char *first = "concat(lpad($1, 4, '0'), '-', $2, '-01')";

  return mr_mariadb_guard (
      t,
      mr_templates_fill (t,
                         "{1} AND (%1 NOT BETWEEN 1 AND 9999 OR %2 NOT BETWEEN 1 AND 12 OR %3 NOT "
                         "BETWEEN 1 AND dayofmonth(last_day({2})))",
                         mr_mariadb_spell_given (t, call), first, NULL),
      "make_date was given a day that is not in the calendar.",
      "CAST(concat(lpad($1, 4, '0'), '-', $2, '-', $3) AS DATE)");
}

static const char *
spell_comparison (MrTemplates *t, const MrExpr *call)
{
  MrIntervalParts a, b;

  if (!take_arg_apart (t, call, 0, &a) || !take_arg_apart (t, call, 1, &b))
    return NULL;
  return mr_templates_fill (t, "({1} {2} {3})", spell_span (t, &a), call->name, spell_span (t, &b),
                            NULL);
}

const char *
mr_mariadb_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  static const char *const comparisons[] = { "=", "<>", "<", "<=", ">", ">=", NULL };
  MrKind first = call->args->len > 0 ? mr_call_arg (call, 0)->type.kind : MR_KIND_NULL;

  if (mr_expr_is_call (call, "+") || mr_expr_is_call (call, "-"))
    return spell_arithmetic (t, call, utc);
  if (call->function->flags & MR_FUNCTION_UNIT)
    return spell_with_unit (t, call, utc);
  if (first == MR_KIND_INTERVAL && g_strv_contains (comparisons, call->name))
    return spell_comparison (t, call);
  if (mr_expr_is_call (call, "to_char")
      && (first == MR_KIND_TIMESTAMP || (first == MR_KIND_TIMESTAMPTZ && utc)))
    return spell_format (t, mr_call_get_text (call, 1));
  if (mr_expr_is_call (call, "timezone") && mr_call_get_text (call, 0) != NULL)
    return g_ascii_strcasecmp (mr_call_get_text (call, 0), "utc") == 0 ? "%2" : NULL;
  return mr_expr_is_call (call, "make_date") ? spell_make_date (t, call) : NULL;
}
