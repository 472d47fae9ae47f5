/* One thread that cancels work whose time is up. Setting an alarm costs no system call, as a rule.
 */
#pragma once

#include <gio/gio.h>

typedef struct _MrWatchdog MrWatchdog;

/* The caller owns it, and starts with all 0. */
typedef struct
{
  GCancellable *cancellable;
  gint64 deadline;
  gboolean rang;
} MrAlarm;

MrWatchdog *mr_watchdog_new (void);
void mr_watchdog_free (MrWatchdog *self);

/* Cancels @cancellable in @span microseconds, unless the alarm is cleared before. */
void mr_watchdog_set (MrWatchdog *self, MrAlarm *alarm, GCancellable *cancellable, gint64 span);
/* Returns: whether it has rung. It need not be set. */
gboolean mr_watchdog_clear (MrWatchdog *self, MrAlarm *alarm);
