/* The date dimension, as an ordinary mapping that its user can add columns to. */
#include "edit/mr-edit-dimension.h"

#include "base/mr-calendar.h"
#include "base/mr-error.h"

#define MONTHS 12

/* A fiscal year has the number of the year in which it ends. */
static const char select_days[] =
    "SELECT CAST(extract(year FROM day) * 10000 + extract(month FROM day) * 100"
    " + extract(day FROM day) AS bigint) AS date_key,\n"
    "  day AS date,\n"
    "  CAST(extract(year FROM day) AS bigint) AS year,\n"
    "  CAST(extract(quarter FROM day) AS bigint) AS quarter,\n"
    "  CAST(extract(month FROM day) AS bigint) AS month,\n"
    "  trim(to_char(CAST(day AS timestamp), 'Month')) AS month_name,\n"
    "  CAST(extract(day FROM day) AS bigint) AS day_of_month,\n"
    "  CAST(extract(doy FROM day) AS bigint) AS day_of_year,\n"
    "  CAST(extract(isodow FROM day) AS bigint) AS day_of_week,\n"
    "  trim(to_char(CAST(day AS timestamp), 'Day')) AS day_name,\n"
    "  extract(isodow FROM day) > 5 AS is_weekend,\n"
    "  extract(day FROM day + 1) = 1 AS is_month_end,\n"
    "  CAST(extract(isoyear FROM day) AS bigint) AS iso_year,\n"
    "  CAST(extract(week FROM day) AS bigint) AS iso_week,\n"
    "  CAST(extract(year FROM day) AS bigint)"
    " + (CAST(extract(month FROM day) AS bigint) + %d) / 12 AS fiscal_year,\n"
    "  (CAST(extract(month FROM day) AS bigint) + %d) %% 12 / 3 + 1 AS fiscal_quarter,\n"
    "  (CAST(extract(month FROM day) AS bigint) + %d) %% 12 + 1 AS fiscal_month\n"
    "FROM (SELECT DATE '%s' + n AS day FROM generate_series(0, DATE '%s' - DATE '%s') AS n) AS "
    "days";

static gboolean
read_day (const char *text, gint32 *out_days, GError **error)
{
  return (mr_date_is_canonical (text, strlen (text))
          && mr_date_parse (text, strlen (text), out_days))
         || mr_fail (error, MR_ERROR_USAGE, _ ("“%s” is not a date. Write it as in 2031-04-02."),
                     text);
}

gboolean
mr_edit_calendar (MrEdit *self, const char *name, const char *into, const char *first,
                  const char *last, int fiscal_start, GError **error)
{
  const MrTargetSettings settings = { .key = "date_key" };
  g_autofree char *sql = NULL;
  gint32 from = 0, to = 0;
  int shift;

  if (!read_day (first, &from, error) || !read_day (last, &to, error))
    return FALSE;
  if (to < from || to - from >= MR_CALENDAR_MAX_DAYS)
    return mr_fail (
        error, MR_ERROR_USAGE,
        _ ("A calendar has from 1 to %d days, and %s to %s makes %d. Choose other dates."),
        MR_CALENDAR_MAX_DAYS, first, last, MAX (to - from + 1, 0));
  if (fiscal_start < 1 || fiscal_start > MONTHS)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Give the first month of the fiscal year as a number from 1 to 12."));
  shift = (MONTHS + 1 - fiscal_start) % MONTHS - 1;
  sql = g_strdup_printf (select_days, shift, shift + MONTHS, shift + MONTHS, first, last, first);
  return mr_edit_map (self, name, sql, into, &settings, error);
}
