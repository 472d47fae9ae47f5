#include "plan/optimizer/mr-optimization.h"

static const char *const names[] = { "filters", "projections", "joins",     "aggregates",
                                     "windows", "limits",      "keys",      "implied",
                                     "reorder", "grouping",    "stitching", NULL };

gboolean
mr_optimizations_parse (const char *text, guint *out_flags, GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (text, ", ", -1);

  *out_flags = 0;
  for (guint w = 0; words[w] != NULL; w++)
    {
      g_autofree char *known = NULL;
      guint i = 0;

      while (names[i] != NULL && g_ascii_strcasecmp (names[i], words[w]) != 0)
        i++;
      if (names[i] != NULL)
        *out_flags |= 1U << i;
      else if (g_ascii_strcasecmp (words[w], "all") == 0)
        *out_flags = MR_OPTIMIZE_ALL;
      else if (*words[w] != '\0')
        {
          known = mr_optimizations_to_string (MR_OPTIMIZE_ALL);
          return mr_fail (error, MR_ERROR_INVALID,
                          _ ("There is no optimisation “%s”. Use “all”, or some of: %s."), words[w],
                          known);
        }
    }
  return TRUE;
}

char *
mr_optimizations_to_string (guint flags)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; names[i] != NULL; i++)
    if ((flags & 1U << i) != 0)
      g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", names[i]);
  return g_string_free (text, FALSE);
}

const char *
mr_flow_get_shown_sql (const MrFlow *flow)
{
  return flow->drive != NULL ? flow->drive->queries[(1U << flow->drive->n_keys) - 1] : flow->sql;
}
