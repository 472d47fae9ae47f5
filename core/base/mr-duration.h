/* Lengths of time as users type and read them. All are in microseconds. */
#pragma once

#include <glib.h>

/* Reads whole numbers with the units ms, s, m, h and d, as in 500ms, 5s and 1h30m. The total must
 * be above zero and at most 366 days. */
gboolean mr_duration_parse (const char *text, gint64 *out_duration, GError **error);
/* Returns: (transfer full): "12 ms", "3.4 s", "2 min 05 s" or "1 h 30 min". */
char *mr_duration_describe (gint64 duration);
