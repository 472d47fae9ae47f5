/* Numbers and times for people, in the user's locale. All return (transfer full). */
#pragma once

#include <glib.h>

/* With its thousands grouped. */
char *mr_count_describe (gint64 count);
/* "1 row", "1,200 rows". */
char *mr_rows_describe (gint64 count);
/* Microseconds since 1970, in local time. Today's date is left out. */
char *mr_moment_describe (gint64 moment);
