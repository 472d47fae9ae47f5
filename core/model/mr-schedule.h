/* When a mapping or a workflow runs unattended. A schedule is some of its properties. */
#pragma once

#include "base/mr-cron.h"
#include "model/mr-object.h"

/* For an interval: three times what a cycle takes. */
#define MR_EVERY_AUTO (-1)

#define MR_WINDOW_SPEC                                                                             \
  {                                                                                                \
    .name = "window", .kind = MR_PROPERTY_HOURS, .title = N_ ("Time window"),                      \
    .help = N_ ("When loads may start, such as 22:00-06:00 or “mon-fri 18:00-08:00, sat-sun”.")    \
  }

#define MR_SCHEDULE_SPECS                                                                          \
  { .name = "every",                                                                               \
    .kind = MR_PROPERTY_INTERVAL,                                                                  \
    .title = N_ ("Run every"),                                                                     \
    .help = N_ ("The agent runs it at this interval, such as 5m. The word auto keeps to three "    \
                "times what a cycle takes.") },                                                    \
      { .name = "cron",                                                                            \
        .kind = MR_PROPERTY_CRON,                                                                  \
        .title = N_ ("Cron line"),                                                                 \
        .help = N_ ("The agent runs it at these times, such as “30 2 * * mon-fri”.") },            \
      { .name = "timezone",                                                                        \
        .kind = MR_PROPERTY_ZONE,                                                                  \
        .title = N_ ("Time zone of the schedule"),                                                 \
        .help = N_ ("The zone of its cron line and window. Unset, it is the context’s.") },        \
      { .name = "missed",                                                                          \
        .kind = MR_PROPERTY_CHOICE,                                                                \
        .fallback = "once",                                                                        \
        .choices = (const char *const[]){ "once", "skip", NULL },                                  \
        .title = N_ ("Missed runs"),                                                               \
        .help = N_ ("Whether runs that could not start on time are made up for by one run.") },    \
      MR_WINDOW_SPEC,                                                                              \
  {                                                                                                \
    .name = "timeout", .kind = MR_PROPERTY_DURATION, .title = N_ ("Time-out"),                     \
    .help = N_ ("The agent takes a run or cycle that lasts longer than this to be hung.")          \
  }

/* The names of those, up to a NULL. */
extern const char *const mr_schedule_properties[];

typedef struct
{
  gint64 every; /* microseconds, MR_EVERY_AUTO, or 0 */
  gboolean has_cron;
  MrCron cron;
  GTimeZone *zone;
  gboolean skips_missed;
  gint64 timeout; /* microseconds, or 0 */
  char *text;     /* "every 5m", "cron 0 2 * * *" or "" */
} MrSchedule;

/* mr_duration_parse(), or MR_EVERY_AUTO for the word auto. */
gboolean mr_every_parse (const char *text, gint64 *out_every, GError **error);
/* Returns: (transfer full): the zone with that IANA name or offset. */
GTimeZone *mr_schedule_parse_zone (const char *name, GError **error);

/* Returns: (transfer full): the one schedule of @objects, which run together. They must agree in
 * what they set. @zone is the context's. */
MrSchedule *mr_schedule_new (const GPtrArray *objects, GTimeZone *zone, GError **error);
void mr_schedule_free (MrSchedule *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrSchedule, mr_schedule_free)

/* Returns: the first moment after @after at which it is due. An interval counts from @origin. Only
 * for a cron line or a fixed interval. Moments are microseconds since 1970. */
gint64 mr_schedule_next (const MrSchedule *self, gint64 origin, gint64 after);
