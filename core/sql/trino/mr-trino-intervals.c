/* Trino's intervals are of two kinds and end at milliseconds, so an interval is taken apart where
 * it is added, compared or read. */
#include "base/mr-calendar.h"
#include "sql/mr-interval-parts.h"
#include "sql/trino/mr-trino-spelling.h"

#define DAY "86400000000"

static const char *
spell_age_part (MrTemplates *t, const char *pair, const char *part)
{
  /* mr_b has the later, the earlier, the sign, and whether a day is borrowed for the time. */
  return mr_trino_let (
      t, "mr_p", pair,
      mr_trino_let (t, "mr_b",
                    "ROW(array_max(mr_p), array_min(mr_p), if(mr_p[1] < mr_p[2], -1, 1),"
                    " if(substr(CAST(array_max(mr_p) AS varchar), -15) < "
                    "substr(CAST(array_min(mr_p) AS varchar), -15), 1, 0))",
                    mr_templates_fill (t, "mr_b[3] * ({1})", part, NULL)));
}

/* As in PostgreSQL, a borrowed month is as long as that of the earlier date. */
static void
take_age_apart (MrTemplates *t, MrKind kind, const char *later, const char *earlier,
                MrIntervalParts *out)
{
  const char *pair = mr_templates_fill (t, "ARRAY[{1}, {2}]", mr_trino_spell_local (t, kind, later),
                                        mr_trino_spell_local (t, kind, earlier), NULL);

  out->of[MR_PART_MONTHS] =
      spell_age_part (t, pair,
                      "(year(mr_b[1]) - year(mr_b[2])) * 12 + month(mr_b[1]) - month(mr_b[2]) - "
                      "if(day(mr_b[1]) - mr_b[4] < day(mr_b[2]), 1, 0)");
  out->of[MR_PART_DAYS] =
      spell_age_part (t, pair,
                      "day(mr_b[1]) - mr_b[4] - day(mr_b[2]) + if(day(mr_b[1]) - mr_b[4] < "
                      "day(mr_b[2]), day(last_day_of_month(CAST(mr_b[2] AS date))), 0)");
  out->of[MR_PART_MICROSECONDS] = spell_age_part (
      t, pair,
      mr_templates_fill (t, "mod({1} - {2}, " DAY ")",
                         mr_trino_spell_ticks (t, MR_KIND_TIMESTAMP, "mr_b[1]"),
                         mr_trino_spell_ticks (t, MR_KIND_TIMESTAMP, "mr_b[2]"), NULL));
}

static gboolean
take_difference_apart (MrTemplates *t, const MrExpr *call, const char *later, const char *earlier,
                       MrIntervalParts *out)
{
  MrKind kind = mr_call_arg (call, 0)->type.kind;
  const char *span = mr_templates_fill (t, "({1} - {2})", mr_trino_spell_ticks (t, kind, later),
                                        mr_trino_spell_ticks (t, kind, earlier), NULL);

  if (mr_expr_is_call (call, "age"))
    take_age_apart (t, kind, later, earlier, out);
  else
    {
      out->of[MR_PART_DAYS] = mr_templates_fill (t, "({1} / " DAY ")", span, NULL);
      out->of[MR_PART_MICROSECONDS] = mr_templates_fill (t, "mod({1}, " DAY ")", span, NULL);
    }
  return TRUE;
}

static gboolean
take_apart (MrTemplates *t, const MrExpr *call, guint index, MrIntervalParts *out)
{
  return mr_interval_take_apart (&(MrIntervalSpeller){ t, "BIGINT '{1}'", take_difference_apart },
                                 call, index, out);
}

/* The microseconds by which intervals compare, or NULL if a part is. */
static const char *
spell_span (MrTemplates *t, const MrIntervalParts *parts)
{
  return mr_templates_fill (t, "(({1} * 30 + {2}) * DECIMAL '" DAY "' + {3})",
                            mr_interval_get_part (parts, MR_PART_MONTHS),
                            mr_interval_get_part (parts, MR_PART_DAYS),
                            mr_interval_get_part (parts, MR_PART_MICROSECONDS), NULL);
}

/* Months and days move the local clock. Trino takes a count of 32 bits. */
static const char *
add_to_calendar (MrTemplates *t, const char *unit, const char *count, const char *moment,
                 const char *zone)
{
  const char *added = "date_add('{1}', greatest(least({2}, 9999999), -9999999), {3})";

  if (zone == NULL)
    return mr_templates_fill (t, added, unit, count, moment, NULL);
  added = mr_templates_fill (t, added, unit, "mr_c[2]", mr_trino_spell_clock (t, "mr_c[1]", zone),
                             NULL);
  return mr_trino_let (t, "mr_c", mr_templates_fill (t, "ROW({1}, {2})", moment, count, NULL),
                       mr_templates_fill (t, "if(mr_c[2] = 0, mr_c[1], {1})",
                                          mr_trino_spell_instant (t, added, zone), NULL));
}

static const char *
spell_shift (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  guint at = mr_call_arg (call, 0)->type.kind == MR_KIND_INTERVAL ? 0 : 1;
  MrKind kind = call->type.kind;
  const char *moment = mr_trino_cast (t, at == 0 ? "$2" : "$1", call->type);
  const char *zone = kind == MR_KIND_TIMESTAMPTZ ? MR_TRINO_ZONE (utc) : NULL, *time;
  MrIntervalParts parts;

  if (!take_apart (t, call, at, &parts) || (kind == MR_KIND_TIME && parts.fine))
    return NULL;
  for (int i = 0; i < MR_N_PARTS; i++)
    if (parts.of[i] != NULL && mr_expr_is_call (call, "-"))
      parts.of[i] = mr_templates_fill (t, "(0 - {1})", parts.of[i], NULL);
  time = parts.of[MR_PART_MICROSECONDS];
  if (kind == MR_KIND_TIME)
    return mr_templates_fill (
        t, "date_add('millisecond', CAST(mod({1}, " DAY ") AS bigint) / 1000, {2})",
        spell_span (t, &parts), moment, NULL);
  if (kind == MR_KIND_TIMESTAMPTZ)
    moment = mr_templates_fill (t, "at_timezone({1}, 'UTC')", moment, NULL);
  if (parts.of[MR_PART_MONTHS] != NULL)
    moment = add_to_calendar (t, "month", parts.of[MR_PART_MONTHS], moment, zone);
  if (parts.of[MR_PART_DAYS] != NULL)
    moment = add_to_calendar (t, "day", parts.of[MR_PART_DAYS], moment, zone);
  if (time != NULL && parts.fine)
    return mr_trino_spell_from_ticks (
        t, kind,
        mr_templates_fill (t, "{1} + {2}", mr_trino_spell_ticks (t, kind, moment), time, NULL));
  if (time != NULL)
    moment = mr_templates_fill (t,
                                "date_add('hour', {1} / 3600000000, date_add('millisecond', "
                                "mod({1}, 3600000000) / 1000, {2}))",
                                time, moment, NULL);
  return mr_trino_spell_dated (t, moment);
}

const char *
mr_trino_spell_interval_field (MrTemplates *t, const MrExpr *call, MrTimeUnit unit)
{
  static const char *const fields[MR_UNIT_TIMEZONE_MINUTE + 1] = {
    [MR_UNIT_SECOND] = "mod({3}, 60000000) * 0.000001",
    [MR_UNIT_MINUTE] = "mod({3} / 60000000, 60)",
    [MR_UNIT_HOUR] = "{3} / 3600000000",
    [MR_UNIT_DAY] = "{2}",
    [MR_UNIT_MONTH] = "mod({1}, 12)",
    [MR_UNIT_YEAR] = "{1} / 12",
    [MR_UNIT_EPOCH] =
        "{1} / 12 * 31557600 + (mod({1}, 12) * 30 + {2}) * BIGINT '86400' + {3} * 0.000001",
  };
  MrIntervalParts parts;
  const char *field;

  if (fields[unit] == NULL || !take_apart (t, call, 1, &parts))
    return NULL;
  field = mr_templates_fill (t, fields[unit], mr_interval_get_part (&parts, MR_PART_MONTHS),
                             mr_interval_get_part (&parts, MR_PART_DAYS),
                             mr_interval_get_part (&parts, MR_PART_MICROSECONDS), NULL);
  /* Each part of an age is NULL if one is. */
  return unit == MR_UNIT_EPOCH || !call->nullable || mr_expr_is_call (mr_call_arg (call, 1), "age")
             ? field
             : mr_templates_fill (t, "if({2} IS NOT NULL, {1})", field, spell_span (t, &parts),
                                  NULL);
}

/* mr_p has the years, months, days and microseconds. A positive part shows its sign after a
 * negative one. */
const char *
mr_trino_spell_interval_text (MrTemplates *t, const MrExpr *call)
{
  const char *pieces =
      "zip_with(slice(mr_p, 1, 3), ARRAY[' year', ' mon', ' day'], (mr_n, mr_u) ->"
      " if(mr_n <> 0, CAST(mr_n AS varchar) || mr_u || if(mr_n = 1, '', 's')))"
      " || ARRAY[if(mr_p[4] <> 0 OR all_match(mr_p, mr_n -> mr_n = 0), "
      "rtrim(rtrim(format('%%s%%02d:%%02d:%%02d.%%06d',"
      " if(mr_p[4] < 0, '-', ''), abs(mr_p[4]) / 3600000000, mod(abs(mr_p[4]) / 60000000, 60),"
      " mod(abs(mr_p[4]) / 1000000, 60), mod(abs(mr_p[4]), 1000000)), '0'), '.'))]";
  MrIntervalParts parts;

  if (!take_apart (t, call, 0, &parts))
    return NULL;
  return mr_trino_let (
      t, "mr_p",
      mr_templates_fill (t, "CAST(ARRAY[{1} / 12, mod({1}, 12), {2}, {3}] AS array(bigint))",
                         mr_interval_get_part (&parts, MR_PART_MONTHS),
                         mr_interval_get_part (&parts, MR_PART_DAYS),
                         mr_interval_get_part (&parts, MR_PART_MICROSECONDS), NULL),
      mr_templates_fill (t,
                         "if(none_match(mr_p, mr_n -> mr_n IS NULL), "
                         "regexp_replace(array_join({1}, ' '), '(-\\d+ [a-z]+ )(?=\\d)', '$$1+'))",
                         pieces, NULL));
}

gint64
mr_trino_get_stride (const MrExpr *expr)
{
  const MrValue *value = mr_expr_get_constant (expr);
  MrInterval span;

  if (value == NULL || value->kind != MR_KIND_INTERVAL
      || !mr_interval_parse (value->text, value->length, &span) || span.months != 0
      || ABS (span.days) > 1000000 || ABS (span.microseconds / MR_USEC_PER_DAY) > 1000000)
    return -1;
  return span.days * MR_USEC_PER_DAY + span.microseconds;
}

static const char *
spell_bin (MrTemplates *t, const MrExpr *call)
{
  gint64 stride = mr_trino_get_stride (mr_call_arg (call, 0));
  MrKind kind = call->type.kind;

  if (stride <= 0)
    return NULL;
  return mr_trino_spell_from_ticks (
      t, kind,
      mr_trino_let (t, "mr_b",
                    mr_templates_fill (t, "ARRAY[{1}, {2}]", mr_trino_spell_ticks (t, kind, "$2"),
                                       mr_trino_spell_ticks (t, kind, "$3"), NULL),
                    mr_templates_fill (t, "mr_b[1] - mod(mod(mr_b[1] - mr_b[2], {1}) + {1}, {1})",
                                       mr_templates_number (t, stride), NULL)));
}

const char *
mr_trino_spell_with_interval (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  static const char *const comparisons[] = { "=", "<>", "<", "<=", ">", ">=", NULL };
  MrIntervalParts a, b;

  if (mr_expr_is_call (call, "date_bin"))
    return spell_bin (t, call);
  if (mr_expr_is_call (call, "+") || mr_expr_is_call (call, "-"))
    return spell_shift (t, call, utc);
  if (!g_strv_contains (comparisons, call->name) || !take_apart (t, call, 0, &a)
      || !take_apart (t, call, 1, &b))
    return NULL;
  return mr_templates_fill (t, "({1} {2} {3})", spell_span (t, &a), call->name, spell_span (t, &b),
                            NULL);
}
