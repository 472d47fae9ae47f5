#include "base/mr-duration.h"

#include "base/mr-error.h"

#define MAX_DURATION (366 * G_TIME_SPAN_DAY)

/* Returns: the length of the unit at *@text, which it passes, or 0. */
static gint64
read_unit (char **text)
{
  static const struct
  {
    const char *name;
    gint64 length;
  } units[] = {
    { "ms", G_TIME_SPAN_MILLISECOND }, { "s", G_TIME_SPAN_SECOND }, { "m", G_TIME_SPAN_MINUTE },
    { "h", G_TIME_SPAN_HOUR },         { "d", G_TIME_SPAN_DAY },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
    if (g_str_has_prefix (*text, units[i].name))
      {
        *text += strlen (units[i].name);
        return units[i].length;
      }
  return 0;
}

gboolean
mr_duration_parse (const char *text, gint64 *out_duration, GError **error)
{
  char *rest = (char *) text;
  gint64 total = 0;

  do
    {
      gboolean has_number = g_ascii_isdigit (*rest);
      guint64 count = g_ascii_strtoull (rest, &rest, 10);
      gint64 unit = read_unit (&rest);

      if (!has_number || unit == 0)
        return mr_fail (error, MR_ERROR_SYNTAX,
                        _ ("“%s” is not a length of time. Write one such as 500ms, 5s, 10m, "
                           "1h30m or 1d."),
                        text);
      if (count > (guint64) ((MAX_DURATION - total) / unit))
        return mr_fail (error, MR_ERROR_LIMIT, _ ("“%s” is longer than the limit of 366d."), text);
      total += (gint64) count * unit;
    }
  while (*rest != '\0');

  if (total == 0)
    return mr_fail (error, MR_ERROR_INVALID, _ ("“%s” is no time at all. Write 1ms or more."),
                    text);
  *out_duration = total;
  return TRUE;
}

char *
mr_duration_describe (gint64 duration)
{
  int seconds = (int) (duration / G_TIME_SPAN_SECOND);
  int milliseconds = (int) (duration % G_TIME_SPAN_SECOND / G_TIME_SPAN_MILLISECOND);

  if (seconds < 1)
    return g_strdup_printf (_ ("%d ms"), milliseconds);
  if (seconds < 60)
    return g_strdup_printf (_ ("%d.%d s"), seconds, milliseconds / 100);
  if (seconds < 3600)
    return g_strdup_printf (_ ("%d min %02d s"), seconds / 60, seconds % 60);
  return g_strdup_printf (_ ("%d h %02d min"), seconds / 3600, seconds / 60 % 60);
}
