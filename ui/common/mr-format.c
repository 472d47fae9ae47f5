#include "common/mr-format.h"

#include <glib/gi18n.h>

char *
mr_count_describe (gint64 count)
{
  return g_strdup_printf ("%'" G_GINT64_FORMAT, count);
}

char *
mr_rows_describe (gint64 count)
{
  g_autofree char *number = mr_count_describe (count);

  return g_strdup_printf (ngettext ("%s row", "%s rows", (gulong) count), number);
}

char *
mr_moment_describe (gint64 moment)
{
  g_autoptr (GDateTime) then = g_date_time_new_from_unix_local (moment / G_USEC_PER_SEC);
  g_autoptr (GDateTime) now = g_date_time_new_now_local ();
  gboolean today;

  if (then == NULL)
    return g_strdup ("");
  today = g_date_time_get_year (then) == g_date_time_get_year (now)
          && g_date_time_get_day_of_year (then) == g_date_time_get_day_of_year (now);
  return g_date_time_format (then, today ? "%X" : "%x %X");
}
