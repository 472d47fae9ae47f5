/* One line for each execution, with tabs between its fields. Lines are only appended, a batch in
 * one write, so no query waits for a lock or for the disk. */
#include "run/query/mr-usage.h"

#include "sql/mr-sql-skip.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

#define BATCH_BYTES (64 << 10)
#define BATCH_TIME (5 * G_TIME_SPAN_SECOND)
/* A file of this size becomes the older one. */
#define FILE_BYTES (4 << 20)
#define MAX_SHAPE 8000
#define LIST_SEPARATOR "\037"

enum
{
  FIELD_STARTED,
  FIELD_DURATION,
  FIELD_ROWS,
  FIELD_OUTCOME, /* failed, answered, live, or partial if it was not read to its end */
  FIELD_CONTEXT,
  FIELD_SHAPE,
  FIELD_SOURCES,
  FIELD_AGGREGATES,
  FIELD_WISHES,
  FIELD_END, /* empty; a line that was cut short lacks it */
  N_FIELDS,
};

struct _MrUsageLog
{
  char *history;
  GMutex mutex;
  GString *pending;
  gint64 written; /* on the monotonic clock */
};

static char *
dup_path (const char *history, gboolean older)
{
  return g_strconcat (history, older ? "-usage.1" : "-usage", NULL);
}

static const char *
skip_space (const char *at)
{
  return mr_sql_skip_blanks (at, MR_COMMENTS_NEST | MR_COMMENTS_END_AT_RETURN);
}

/* Returns: what follows the literal at @at, or @at if there is none. */
static const char *
skip_literal (const char *at)
{
  const char *end = at + 1;

  if (*at == '\'' || (strchr ("eEbBxXnN", *at) != NULL && at[1] == '\''))
    {
      /* A string goes on in any that follows it, under the same rules. */
      for (const char *next = strchr (at, '\''); *next == '\''; next = skip_space (end))
        end = mr_sql_skip_quoted (next, g_ascii_tolower (*at) == 'e');
      return end;
    }
  if (g_ascii_isdigit (*at) || (*at == '.' && g_ascii_isdigit (at[1])))
    {
      while (g_ascii_isdigit (*end) || *end == '.' || g_ascii_tolower (*end) == 'e'
             || (g_ascii_tolower (end[-1]) == 'e' && (*end == '+' || *end == '-')))
        end++;
      return end;
    }
  return mr_sql_skip_dollar_quoted (at);
}

/* Returns: (transfer full): @sql on one line, without its literals and comments. */
static char *
dup_shape (const char *sql)
{
  g_autoptr (GString) shape = g_string_new (NULL);

  for (const char *at = skip_space (sql), *end; *at != '\0' && shape->len < MAX_SHAPE; at = end)
    if ((end = skip_space (at)) != at)
      g_string_append (shape, *end != '\0' ? " " : "");
    else if ((end = skip_literal (at)) != at)
      g_string_append_c (shape, '?');
    else
      {
        end = *at == '"' ? mr_sql_skip_quoted (at, FALSE) : at + 1;
        while (mr_sql_is_word_byte (*at) && mr_sql_is_word_byte (*end))
          end++;
        g_string_append_len (shape, at, MIN (end - at, MAX_SHAPE));
        /* Lists of any length have one shape. */
        if (*at == ',' && g_str_has_suffix (shape->str, "?,") && *skip_space (end) != '\0'
            && skip_literal (skip_space (end)) != skip_space (end))
          {
            g_string_truncate (shape, shape->len - 2);
            end = skip_space (end);
          }
      }
  return g_utf8_make_valid (shape->str, (gssize) shape->len);
}

MrUsageLog *
mr_usage_log_new (const char *history)
{
  MrUsageLog *self = g_new0 (MrUsageLog, 1);

  self->history = g_strdup (history);
  g_mutex_init (&self->mutex);
  self->pending = g_string_new (NULL);
  self->written = g_get_monotonic_time ();
  return self;
}

void
mr_usage_log_free (MrUsageLog *self)
{
  mr_usage_log_flush (self);
  g_string_free (self->pending, TRUE);
  g_mutex_clear (&self->mutex);
  g_free (self->history);
  g_free (self);
}

void
mr_usage_log_flush (MrUsageLog *self)
{
  g_autofree char *path = dup_path (self->history, FALSE);
  g_autofree char *older = dup_path (self->history, TRUE);
  g_autoptr (GString) batch = NULL;
  GStatBuf status;
  int file;

  g_mutex_lock (&self->mutex);
  batch = self->pending;
  self->pending = g_string_new (NULL);
  self->written = g_get_monotonic_time ();
  g_mutex_unlock (&self->mutex);
  if (batch->len == 0
      || (g_stat (path, &status) == 0 && status.st_size >= FILE_BYTES
          && g_rename (path, older) != 0)
      || (file = g_open (path, O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC | O_NONBLOCK, 0644)) < 0)
    return;
  if (write (file, batch->str, batch->len) < 0)
    g_debug ("Usage was not recorded: %s", g_strerror (errno));
  close (file);
}

static void
append_list (GString *line, const char *const *texts)
{
  for (guint i = 0; texts != NULL && texts[i] != NULL; i++)
    {
      g_autofree char *escaped = g_strescape (texts[i], "\"");

      g_string_append (line, i > 0 ? LIST_SEPARATOR : "");
      g_string_append (line, escaped);
    }
  g_string_append_c (line, '\t');
}

void
mr_usage_log_add (MrUsageLog *self, const MrPrepared *asked, const char *context,
                  const char *const *wishes, const MrQueryStats *stats, gboolean failed)
{
  const char *sql = mr_prepared_get_sql (asked);
  const GPtrArray *reads = mr_prepared_get_plan (asked)->reads;
  g_autofree char *shape =
      sql != NULL ? dup_shape (sql) : g_strdup (mr_prepared_get_mapping (asked)->object.name);
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GString) line = g_string_new (NULL);
  gboolean due;

  for (guint i = 0; i < reads->len; i++)
    if (!g_ptr_array_find (sources, ((MrRead *) reads->pdata[i])->datastore->object.name, NULL))
      g_ptr_array_add (sources, ((MrRead *) reads->pdata[i])->datastore->object.name);
  g_ptr_array_add (sources, NULL);
  g_string_printf (line, "%" G_GINT64_FORMAT "\t%" G_GINT64_FORMAT "\t%" G_GINT64_FORMAT "\t%c\t",
                   stats->started, stats->duration, stats->rows,
                   failed                       ? 'f'
                   : stats->answered_by != NULL ? 'a'
                   : stats->complete            ? 'l'
                                                : 'p');
  append_list (line, (const char *[]){ context != NULL ? context : MR_DEFAULT_CONTEXT, NULL });
  append_list (line, (const char *[]){ shape, NULL });
  append_list (line, (const char *const *) sources->pdata);
  append_list (line, (const char *const *) stats->aggregates);
  append_list (line, wishes);
  g_mutex_lock (&self->mutex);
  if (line->len < BATCH_BYTES)
    g_string_append_c (g_string_append (self->pending, line->str), '\n');
  due = self->pending->len >= BATCH_BYTES || g_get_monotonic_time () - self->written > BATCH_TIME;
  g_mutex_unlock (&self->mutex);
  if (due)
    mr_usage_log_flush (self);
}

static void
usage_free (gpointer data)
{
  MrUsage *self = data;

  g_free (self->shape);
  g_free (self->context);
  g_strfreev (self->sources);
  g_strfreev (self->aggregates);
  g_strfreev (self->wishes);
  g_free (self);
}

static char *
dup_text (const char *field)
{
  g_autofree char *escaped = g_strconcat (field, " ", NULL);
  g_autofree char *text = g_strcompress (escaped);

  return g_strchomp (g_utf8_make_valid (text, -1));
}

/* Adds the items of @field that @list lacks. */
static void
merge_list (GStrv *list, const char *field)
{
  g_auto (GStrv) items = g_strsplit (field, LIST_SEPARATOR, 0);

  if (*list == NULL)
    *list = g_new0 (char *, 1);
  for (guint i = 0, length = g_strv_length (*list); items[i] != NULL; i++)
    {
      g_autofree char *item = dup_text (items[i]);

      if (g_strv_contains ((const char *const *) *list, item))
        continue;
      *list = g_renew (char *, *list, length + 2);
      (*list)[length++] = g_steal_pointer (&item);
      (*list)[length] = NULL;
    }
}

static void
add_line (GPtrArray *all, GHashTable *shapes, const char *line, gint64 since)
{
  g_auto (GStrv) fields = g_strsplit (line, "\t", 0);
  gint64 started, duration, rows;
  g_autofree char *key = NULL;
  MrUsage *usage;

  if (g_strv_length (fields) != N_FIELDS
      || !g_ascii_string_to_signed (fields[FIELD_STARTED], 10, since, G_MAXINT64, &started, NULL)
      || !g_ascii_string_to_signed (fields[FIELD_DURATION], 10, 0, G_MAXINT64 >> 20, &duration,
                                    NULL)
      || !g_ascii_string_to_signed (fields[FIELD_ROWS], 10, 0, G_MAXINT64 >> 20, &rows, NULL))
    return;
  key = g_strjoin ("\t", fields[FIELD_CONTEXT], fields[FIELD_SHAPE], NULL);
  if ((usage = g_hash_table_lookup (shapes, key)) == NULL)
    {
      usage = g_new (MrUsage, 1);
      *usage = (MrUsage){ dup_text (fields[FIELD_SHAPE]), dup_text (fields[FIELD_CONTEXT]),
                          .first = started };
      g_hash_table_insert (shapes, g_steal_pointer (&key), usage);
      g_ptr_array_add (all, usage);
    }
  merge_list (&usage->sources, fields[FIELD_SOURCES]);
  merge_list (&usage->aggregates, fields[FIELD_AGGREGATES]);
  merge_list (&usage->wishes, fields[FIELD_WISHES]);
  usage->n_runs++;
  usage->n_failed += *fields[FIELD_OUTCOME] == 'f';
  usage->n_answered += *fields[FIELD_OUTCOME] == 'a';
  usage->live += *fields[FIELD_OUTCOME] == 'l' ? duration : 0;
  usage->rows += rows;
  usage->total += duration;
  usage->longest = MAX (usage->longest, duration);
  usage->first = MIN (usage->first, started);
  usage->last = MAX (usage->last, started);
}

static int
compare_costs (gconstpointer a, gconstpointer b)
{
  gint64 x = (*(MrUsage *const *) a)->total, y = (*(MrUsage *const *) b)->total;

  return (x < y) - (x > y);
}

GPtrArray *
mr_usage_list (const char *history, gint64 since, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (usage_free);
  g_autoptr (GHashTable) shapes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);

  for (int older = 1; history != NULL && older >= 0; older--)
    {
      g_autofree char *path = dup_path (history, older);
      g_autoptr (GError) failure = NULL;
      g_autofree char *text = NULL;
      gsize length = 0;

      if (!g_file_get_contents (path, &text, &length, &failure)
          && failure->code != G_FILE_ERROR_NOENT)
        return mr_fail_null (error, MR_ERROR_IO, _ ("The record of queries cannot be read: %s"),
                             failure->message);
      for (char *line = text, *end;
           length > 0 && (end = memchr (line, '\n', length - (gsize) (line - text))) != NULL;
           line = end + 1)
        {
          *end = '\0';
          add_line (all, shapes, line, since);
        }
    }
  g_ptr_array_sort (all, compare_costs);
  return g_steal_pointer (&all);
}

gboolean
mr_usage_clear (const char *history, GError **error)
{
  for (int older = 1; history != NULL && older >= 0; older--)
    {
      g_autofree char *path = dup_path (history, older);

      if (g_unlink (path) != 0 && errno != ENOENT)
        return mr_fail (error, MR_ERROR_IO, _ ("Cannot remove “%s”: %s."), path,
                        g_strerror (errno));
    }
  return TRUE;
}
