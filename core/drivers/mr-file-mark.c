#include "drivers/mr-file-mark.h"

#include <sys/stat.h>
#include <time.h>

/* The coarsest steps among file systems that keep fractions of a second, and among the others. */
#define FINE_TICK (10 * G_TIME_SPAN_MILLISECOND)
#define COARSE_TICK (2 * G_TIME_SPAN_SECOND)

static gint64
to_microseconds (struct timespec time)
{
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

/* Returns: how long a change to the file could still leave its times as they are, or 0. */
static gint64
look (const char *path, struct stat *status)
{
  struct timespec now;

  /* The kernel stamps files by this clock, which lags behind the precise one. */
  clock_gettime (CLOCK_REALTIME_COARSE, &now);
  if (stat (path, status) != 0)
    return G_MAXINT64;
  return MAX (0, to_microseconds (status->st_ctim) - to_microseconds (now)
                     + (status->st_ctim.tv_nsec != 0 ? FINE_TICK : COARSE_TICK));
}

char *
mr_file_mark_new (const char *path, gboolean patient)
{
  struct stat status;
  gint64 left = look (path, &status);

  if (patient && left > 0 && left <= 2 * FINE_TICK)
    {
      g_usleep ((gulong) (left + FINE_TICK));
      left = look (path, &status);
    }
  if (left > 0)
    return NULL;
  return g_strdup_printf ("%lld %lld %lld %llu", (long long) status.st_size,
                          (long long) to_microseconds (status.st_mtim),
                          (long long) to_microseconds (status.st_ctim),
                          (unsigned long long) status.st_ino);
}
