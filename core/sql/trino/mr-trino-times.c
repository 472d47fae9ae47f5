/* Dates, times and their zones. */
#include "base/mr-calendar.h"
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
mr_trino_spell_clock (MrTemplates *t, const char *instant, const char *zone)
{
  return mr_templates_fill (t, "CAST(at_timezone({1}, {2}) AS timestamp(6))", instant,
                            zone != NULL ? zone : "'UTC'", NULL);
}

const char *
mr_trino_spell_local (MrTemplates *t, MrKind kind, const char *value)
{
  return kind == MR_KIND_TIMESTAMPTZ ? mr_trino_spell_clock (t, value, MR_TRINO_ZONE (FALSE))
                                     : value;
}

/* The seconds that @zone is ahead of UTC, @shift seconds after the clocks there show mr_l. */
static const char *
spell_offset (MrTemplates *t, const char *shift, const char *zone)
{
  const char *moment = mr_templates_fill (t, "date_add('second', {1}, mr_l)", shift, NULL);

  return mr_templates_fill (
      t, "date_diff('second', {1}, {2})", moment,
      mr_trino_spell_clock (t, mr_templates_fill (t, "with_timezone({1}, 'UTC')", moment, NULL),
                            zone),
      NULL);
}

/* Trino would take the other side of an hour that the clocks repeat. */
const char *
mr_trino_spell_instant (MrTemplates *t, const char *local, const char *zone)
{
  if (zone != NULL)
    local = mr_trino_let (
        t, "mr_l", local,
        mr_trino_let (t, "mr_o", spell_offset (t, "86400", zone),
                      mr_templates_fill (t, "date_add('second', -if({1} = mr_o, mr_o, {2}), mr_l)",
                                         spell_offset (t, "-mr_o", zone),
                                         spell_offset (t, "-86400", zone), NULL)));
  local = mr_templates_fill (t, "with_timezone({1}, 'UTC')", local, NULL);
  return zone != NULL ? mr_trino_spell_dated (t, local) : local;
}

const char *
mr_trino_spell_ticks (MrTemplates *t, MrKind kind, const char *value)
{
  return mr_trino_let (
      t, "mr_t",
      kind == MR_KIND_TIMESTAMPTZ
          ? mr_trino_spell_clock (t, value, NULL)
          : mr_trino_cast (t, value, mr_type_of (kind == MR_KIND_TIME ? kind : MR_KIND_TIMESTAMP)),
      mr_templates_fill (t,
                         "({1}hour(mr_t) * 3600 + minute(mr_t) * 60 + second(mr_t)) * 1000000 + "
                         "CAST(substr(CAST(mr_t AS varchar), -6) AS bigint)",
                         kind == MR_KIND_TIME
                             ? ""
                             : "date_diff('day', DATE '1970-01-01', CAST(mr_t AS date)) * 86400 + ",
                         NULL));
}

/* Only a text can give a timestamp its microseconds, and date_add() takes 32 bits. */
const char *
mr_trino_spell_from_ticks (MrTemplates *t, MrKind kind, const char *ticks)
{
  const char *local = mr_trino_spell_dated (
      t, mr_trino_let (t, "mr_t", ticks,
                       "date_add('hour', mr_t / 3600000000, date_add('second', mod(mr_t, "
                       "3600000000) / 1000000 - if(mod(mr_t, 1000000) < 0, 1, 0),"
                       " CAST('1970-01-01 00:00:00.' || substr(CAST(mod(mr_t, 1000000) + 2000000 "
                       "AS varchar), 2) AS timestamp(6))))"));

  return kind == MR_KIND_TIMESTAMPTZ ? mr_trino_spell_instant (t, local, NULL) : local;
}

/* Returns: whether the argument at @index is UTC, or a constant that names a place. */
static gboolean
read_zone (MrTemplates *t, const MrExpr *call, guint index, const char **out_zone)
{
  const char *name = mr_call_get_text (call, index);
  g_autoptr (GTimeZone) known = NULL;

  *out_zone = NULL;
  if (name == NULL || g_ascii_strcasecmp (name, "utc") == 0)
    return name != NULL;
  if (g_regex_match_simple ("\\A(?!Etc|posix|right)[A-Za-z]+(/[A-Za-z_-]+)+\\z", name, 0, 0))
    known = g_time_zone_new_identifier (name);
  *out_zone = mr_templates_quote (t, name);
  return known != NULL;
}

/* A table would otherwise take a year that nothing can read back. */
const char *
mr_trino_spell_dated (MrTemplates *t, const char *moment)
{
  return mr_trino_let (t, "mr_t", moment,
                       mr_trino_guard (t, "year(mr_t) NOT BETWEEN 1 AND 9999",
                                       "A date is out of range: years go from 1 to 9999.", "mr_t"));
}

static const char *
spell_truncation (MrTemplates *t, const MrExpr *call, MrTimeUnit unit, gboolean utc)
{
  static const char *const units[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_SECOND] = "second",   [MR_UNIT_MINUTE] = "minute", [MR_UNIT_HOUR] = "hour",
    [MR_UNIT_DAY] = "day",         [MR_UNIT_WEEK] = "week",     [MR_UNIT_MONTH] = "month",
    [MR_UNIT_QUARTER] = "quarter", [MR_UNIT_YEAR] = "year",
  };
  const char *zone = MR_TRINO_ZONE (utc), *clock;

  if (units[unit] == NULL || call->type.kind == MR_KIND_INTERVAL
      || (call->args->len > 2 && !read_zone (t, call, 2, &zone)))
    return NULL;
  if (call->type.kind != MR_KIND_TIMESTAMPTZ || zone == NULL)
    return mr_templates_fill (
        t, "date_trunc('{1}', {2})", units[unit],
        call->type.kind == MR_KIND_TIMESTAMPTZ ? "at_timezone($2, 'UTC')" : "$2", NULL);
  if (unit > MR_UNIT_HOUR)
    return mr_trino_spell_instant (t,
                                   mr_templates_fill (t, "date_trunc('{1}', {2})", units[unit],
                                                      mr_trino_spell_clock (t, "$2", zone), NULL),
                                   zone);
  clock = mr_trino_spell_clock (t, "mr_t", zone);
  return mr_trino_let (
      t, "mr_t", "date_trunc('second', at_timezone($2, 'UTC'))",
      mr_templates_fill (
          t, "date_add('second', date_diff('second', {2}, date_trunc('{1}', {2})), mr_t)",
          units[unit], clock, NULL));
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

  if (kind == MR_KIND_DATE && unit < MR_UNIT_DAY && call->type.kind == MR_KIND_FLOAT)
    return "if(%2 IS NOT NULL, 0e0)";
  if ((kind == MR_KIND_DATE && unit < MR_UNIT_DAY) || (kind == MR_KIND_TIME && unit > MR_UNIT_HOUR))
    return NULL;
  if (kind == MR_KIND_INTERVAL)
    field = mr_trino_spell_interval_field (t, call, unit);
  else if (unit == MR_UNIT_EPOCH)
    field = mr_templates_fill (t, "{1} * 0.000001", mr_trino_spell_ticks (t, kind, "$2"), NULL);
  else if (field != NULL)
    field = mr_templates_fill (t, field, mr_trino_spell_local (t, kind, "$2"), NULL);
  if (field != NULL && call->type.kind == MR_KIND_FLOAT)
    field = mr_templates_fill (t, "CAST({1} AS varchar)", field, NULL);
  if (field == NULL || call->type.kind == MR_KIND_FLOAT)
    return field != NULL ? mr_trino_cast (t, field, call->type) : NULL;
  return mr_trino_cast (t, field, mr_type_decimal (18, MAX (call->type.scale, 0)));
}

static const char *
spell_from_epoch (MrTemplates *t)
{
  return mr_trino_spell_from_ticks (
      t, MR_KIND_TIMESTAMPTZ,
      mr_trino_let (
          t, "mr_s", "greatest(least($1, 1e12), -1e12)",
          mr_templates_fill (t, "CAST(truncate(mr_s) AS bigint) * 1000000 + " MR_TRINO_NEAREST,
                             "((mr_s - truncate(mr_s)) * 1e6)", NULL)));
}

static const char *
spell_made (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *date = mr_trino_spell_dated (t, "CAST(CAST($1 AS varchar) || '-' || CAST($2 AS "
                                              "varchar) || '-' || CAST($3 AS varchar) AS date)");
  const char *zone = MR_TRINO_ZONE (utc), *local;

  if (call->type.kind == MR_KIND_DATE)
    return date;
  if (call->args->len > 6 && !read_zone (t, call, 6, &zone))
    return NULL;
  local = mr_trino_spell_from_ticks (
      t, MR_KIND_TIMESTAMP,
      mr_trino_let (
          t, "mr_a",
          mr_templates_fill (
              t, "if(%4 IS NOT NULL AND %5 IS NOT NULL AND %6 IS NOT NULL, ROW({1}, $4, $5, $6))",
              date, NULL),
          mr_trino_guard (
              t,
              "mr_a[1] IS NOT NULL AND NOT (mr_a[2] BETWEEN 0 AND 23 AND mr_a[3] BETWEEN 0 AND 59 "
              "AND mr_a[4] BETWEEN 0 AND 60)",
              "There is no time with that hour, minute and second.",
              mr_templates_fill (t,
                                 "((date_diff('day', DATE '1970-01-01', mr_a[1]) * 24 + mr_a[2]) * "
                                 "60 + mr_a[3]) * 60000000 + " MR_TRINO_NEAREST,
                                 "(mr_a[4] * 1e6)", NULL))));
  return call->type.kind == MR_KIND_TIMESTAMP ? local : mr_trino_spell_instant (t, local, zone);
}

const char *
mr_trino_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  const char *name = mr_call_get_text (call, 0), *zone;
  MrTimeUnit unit;

  if (mr_template_find (spellings, call) != NULL)
    return mr_template_find (spellings, call);
  if (mr_template_find (day_shifts, call) != NULL)
    return mr_trino_spell_dated (t, mr_template_find (day_shifts, call));
  if ((call->function->flags & MR_FUNCTION_UNIT) && name != NULL
      && mr_time_unit_parse (name, strlen (name), &unit, NULL))
    return mr_expr_is_call (call, "date_trunc") ? spell_truncation (t, call, unit, utc)
                                                : spell_field (t, call, unit);
  if (mr_expr_is_call (call, "timezone") && read_zone (t, call, 0, &zone))
    return call->type.kind == MR_KIND_TIMESTAMP ? mr_trino_spell_clock (t, "$2", zone)
                                                : mr_trino_spell_instant (t, "$2", zone);
  if (mr_expr_is_call (call, "to_timestamp") && call->args->len == 1)
    return spell_from_epoch (t);
  if (mr_expr_is_call (call, "make_date")
      || g_str_has_prefix (call->function->name, "make_timestamp"))
    return spell_made (t, call, utc);
  return NULL;
}
