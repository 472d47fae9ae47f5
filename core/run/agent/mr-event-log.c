#include "run/agent/mr-event-log.h"

#include "base/mr-calendar.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <yajl/yajl_gen.h>

#define SUFFIX ".jsonl"
#define LONGEST_TEXT 4000

struct _MrEventLog
{
  char *folder;
  gboolean failing;
};

MrEventLog *
mr_event_log_new (const char *folder)
{
  return g_memdup2 (&(MrEventLog){ g_strdup (folder) }, sizeof (MrEventLog));
}

void
mr_event_log_free (MrEventLog *self)
{
  g_free (self->folder);
  g_free (self);
}

gboolean
mr_event_is_notable (const MrEvent *self)
{
  const MrReport *report = self->report;

  if (report == NULL || report->status != MR_STATUS_DONE || report->strategy < MR_STRATEGY_MICRO)
    return self->kind != MR_EVENT_CYCLE;
  return report->counts.inserted + report->counts.updated + report->counts.deleted
             + report->counts.rejected
         > 0;
}

static void
add_key (yajl_gen json, const char *key)
{
  yajl_gen_string (json, (const unsigned char *) key, strlen (key));
}

static void
add_text (yajl_gen json, const char *key, const char *text)
{
  g_autofree char *valid =
      text != NULL ? g_utf8_make_valid (text, (gssize) strnlen (text, LONGEST_TEXT)) : NULL;

  if (text == NULL)
    return;
  add_key (json, key);
  add_key (json, valid);
}

static void
add_number (yajl_gen json, const char *key, gint64 number)
{
  add_key (json, key);
  yajl_gen_integer (json, number);
}

static void
add_report (yajl_gen json, const MrReport *report)
{
  add_text (json, "mapping", report->mapping);
  add_number (json, "run", report->id);
  add_text (json, "status", mr_status_get_name (report->status));
  add_number (json, "duration_ms", report->duration / G_TIME_SPAN_MILLISECOND);
  add_number (json, "read", report->counts.read);
  add_number (json, "inserted", report->counts.inserted);
  add_number (json, "updated", report->counts.updated);
  add_number (json, "deleted", report->counts.deleted);
  add_number (json, "rejected", report->counts.rejected);
  add_text (json, "error", report->error);
}

char *
mr_event_to_json (const MrEvent *self)
{
  static const char *const levels[] = { "info", "warning", "error" };
  static const char *const kinds[] = {
    [MR_EVENT_AGENT] = "agent",     [MR_EVENT_DESIGN] = "design",
    [MR_EVENT_LEASE] = "lease",     [MR_EVENT_WORKER] = "worker",
    [MR_EVENT_CONTROL] = "control", [MR_EVENT_NOTICE] = "notice",
    [MR_EVENT_CYCLE] = "cycle",     [MR_EVENT_RUN] = "run",
    [MR_EVENT_FAILED] = "failed",   [MR_EVENT_RECOVERED] = "recovered",
    [MR_EVENT_ALERT] = "alert",
  };
  g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (self->time / G_USEC_PER_SEC);
  g_autofree char *second = g_date_time_format (utc, "%FT%T");
  g_autofree char *time =
      g_strdup_printf ("%s.%03dZ", second, (int) (self->time % G_USEC_PER_SEC / 1000));
  yajl_gen json = yajl_gen_alloc (NULL);
  const unsigned char *text;
  size_t length;
  char *line;

  yajl_gen_map_open (json);
  add_text (json, "time", time);
  add_text (json, "level", levels[self->level]);
  add_text (json, "event", kinds[self->kind]);
  add_number (json, "agent", getpid ());
  add_text (json, "job", self->job);
  add_text (json, "message", self->message);
  if (self->report != NULL)
    add_report (json, self->report);
  yajl_gen_map_close (json);
  yajl_gen_get_buf (json, &text, &length);
  line = g_strdup_printf ("%.*s\n", (int) length, text);
  yajl_gen_free (json);
  return line;
}

/* Returns: 0, or an error number. The file is opened for each line, so that it can be moved away.
 */
static int
append (const char *path, const MrEvent *event)
{
  g_autofree char *line = mr_event_to_json (event);
  int fd = open (path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
  off_t size = fd >= 0 ? lseek (fd, 0, SEEK_END) : 0;
  ssize_t written;
  int cause = 0;

  if (fd < 0)
    return errno;
  if (size >> 20 >= (event->level == MR_LEVEL_INFO ? MR_LOG_QUIET_MB : MR_LOG_FULL_MB))
    cause = EFBIG;
  else if ((written = write (fd, line, strlen (line))) < 0)
    cause = errno;
  /* Half a line would spoil the next one too. */
  else if ((gsize) written < strlen (line))
    cause = ftruncate (fd, size) == 0 ? ENOSPC : errno;
  close (fd);
  return cause;
}

gboolean
mr_event_log_write (MrEventLog *self, const MrEvent *event, GError **error)
{
  gboolean was_failing = self->failing;
  g_autofree char *path = NULL;
  char day[64];
  int cause;

  mr_date_format (mr_timestamp_split (event->time, NULL), day);
  path = g_strdup_printf ("%s/%s" SUFFIX, self->folder, day);
  g_mkdir_with_parents (self->folder, 0777);
  cause = append (path, event);
  if (cause != 0 || event->level == MR_LEVEL_INFO)
    self->failing = cause != 0;
  return cause == 0 || was_failing
         || mr_fail (error, MR_ERROR_IO,
                     _ ("Cannot write the log “%s”: %s. Make room there; the loads go on."), path,
                     g_strerror (cause));
}

void
mr_event_log_prune (const char *folder, gint64 moment)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  const char *name;
  gint32 day;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    if (g_str_has_suffix (name, SUFFIX)
        && mr_date_parse (name, strlen (name) - strlen (SUFFIX), &day)
        && day < mr_timestamp_split (moment, NULL))
      {
        g_autofree char *path = g_build_filename (folder, name, NULL);

        g_unlink (path);
      }
}
