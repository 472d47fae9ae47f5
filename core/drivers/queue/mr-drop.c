#include "drivers/queue/mr-drop.h"

#include "base/mr-duration.h"
#include "drivers/file/mr-folder.h"
#include "drivers/queue/mr-growth.h"
#include "drivers/queue/mr-queue.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <linux/magic.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Where the kernel cannot tell whether a file is still being written. */
#define DEFAULT_QUIET (5 * G_TIME_SPAN_SECOND)

typedef struct
{
  char *path, *mark;
  gint64 changed;
  guint n_known; /* the events of its name that it was given as the next of… */
  gint64 sum;    /* …and with which sum, or 0 if it was not */
} File;

typedef struct
{
  MrConsumer consumer;
  MrSession *session;
  MrConsumerOptions options;
  GHashTable *seen;       /* a path -> the mark with which it was given, or passed over */
  GHashTable *unfinished; /* the paths that the user was told to be left for later */
  GArray *waiting;        /* File, newest first */
  GArray *given;          /* File, to be archived */
  gboolean listed;        /* since next() last gave none */
  File file;              /* the one that is open */
  int fd;
  gint64 size, done;
  MrGrowth growth; /* it has the bytes that are left out */
  char *id, *piece;
} Drop;

static void
file_clear (gpointer data)
{
  g_clear_pointer (&((File *) data)->path, g_free);
  g_clear_pointer (&((File *) data)->mark, g_free);
}

static GArray *
files_new (void)
{
  GArray *files = g_array_new (FALSE, FALSE, sizeof (File));

  g_array_set_clear_func (files, file_clear);
  return files;
}

static gint64
to_microseconds (struct timespec time)
{
  return time.tv_sec * G_USEC_PER_SEC + time.tv_nsec / 1000;
}

static char *
mark_new (const struct stat *status)
{
  return g_strdup_printf ("%lld %lld %lld", (long long) status->st_size,
                          (long long) to_microseconds (status->st_mtim),
                          (long long) to_microseconds (status->st_ctim));
}

static gboolean
is_unchanged (const File *file)
{
  struct stat status;
  g_autofree char *mark = stat (file->path, &status) == 0 ? mark_new (&status) : NULL;

  return g_strcmp0 (mark, file->mark) == 0;
}

static int
compare_files (gconstpointer a, gconstpointer b)
{
  const File *first = a, *second = b;

  if (first->changed != second->changed)
    return first->changed < second->changed ? 1 : -1;
  return strcmp (second->path, first->path);
}

static char *
dup_archive (const Drop *self)
{
  const char *name = mr_object_get (self->options.head, "archive");

  return name != NULL ? g_canonicalize_filename (name, self->session->location->address) : NULL;
}

/* Only the folder must be there. An empty one is as usual as an empty queue. */
static gboolean
list_files (Drop *self, GError **error)
{
  const MrLocation *location = self->session->location;
  g_autoptr (GHashTable) before = g_steal_pointer (&self->seen);
  g_autofree char *archive = dup_archive (self);
  g_autofree char *archived = archive != NULL ? g_strconcat (archive, "/", NULL) : NULL;
  g_autoptr (GError) failure = NULL;
  g_autoptr (GPtrArray) paths = NULL;
  char events[4096];

  self->seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  while (read (self->consumer.descriptor, events, sizeof events) > 0)
    continue;
  if (!g_file_test (location->address, G_FILE_TEST_IS_DIR))
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The folder “%s” of connection “%s” does not exist. Check the "
                       "connection’s URL."),
                    location->address, location->connection);
  if (archived != NULL && g_str_equal (archive, location->address))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The archive of “%s” is its drop folder. Name another, such as done."),
                    self->options.head->object.name);
  paths = mr_folder_find_sources (location->address, self->options.head, &failure);
  if (paths == NULL && failure->code != MR_ERROR_NOT_FOUND)
    return mr_fail (error, failure->code, "%s", failure->message);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      const char *path = paths->pdata[i];
      struct stat status;
      char *mark;

      if (stat (path, &status) != 0 || !S_ISREG (status.st_mode) || status.st_size == 0
          || (archived != NULL && g_str_has_prefix (archive, location->address)
              && g_str_has_prefix (path, archived)))
        continue;
      mark = mark_new (&status);
      if (g_strcmp0 (g_hash_table_lookup (before, path), mark) == 0)
        g_hash_table_insert (self->seen, g_strdup (path), mark);
      else
        g_array_append_vals (self->waiting,
                             &(File){ g_strdup (path), mark, to_microseconds (status.st_mtim) }, 1);
    }
  g_array_sort (self->waiting, compare_files);
  self->listed = TRUE;
  return TRUE;
}

/* Those who write there from other machines are not known here. */
static gboolean
is_shared (int fd)
{
  static const guint32 kinds[] = { NFS_SUPER_MAGIC,  CIFS_SUPER_MAGIC, SMB2_SUPER_MAGIC,
                                   CEPH_SUPER_MAGIC, FUSE_SUPER_MAGIC, V9FS_MAGIC };
  struct statfs system;
  gboolean shared = fstatfs (fd, &system) != 0;

  for (gsize i = 0; !shared && i < G_N_ELEMENTS (kinds); i++)
    shared = (guint32) system.f_type == kinds[i];
  return shared;
}

/* A lease for reading is refused while anyone has the file open for writing. Whoever opens it
 * during the lease sets off a signal, so that is made one which is ignored. */
static gboolean
is_complete (const Drop *self)
{
  const char *chosen = mr_object_get (self->options.head, "quiet");
  gint64 quiet = DEFAULT_QUIET;
  struct stat status;

  if (!is_shared (self->fd) && fcntl (self->fd, F_SETSIG, SIGURG) == 0)
    {
      if (fcntl (self->fd, F_SETLEASE, F_RDLCK) == 0 && fcntl (self->fd, F_SETLEASE, F_UNLCK) == 0)
        quiet = 0;
      else if (errno == EAGAIN)
        return FALSE;
    }
  if (chosen != NULL)
    mr_duration_parse (chosen, &quiet, NULL);
  return quiet == 0
         || (fstat (self->fd, &status) == 0
             && g_get_real_time () - to_microseconds (status.st_ctim) >= quiet);
}

static gboolean
fail_reading (const Drop *self, GError **error)
{
  return mr_fail (error, MR_ERROR_IO, _ ("Cannot open the file “%s”: %s."), self->file.path,
                  g_strerror (errno));
}

static gboolean
read_bytes (Drop *self, char *buffer, gint64 offset, gsize length, GError **error)
{
  ssize_t got = pread (self->fd, buffer, length, offset);

  if (got < 0)
    return fail_reading (self, error);
  if ((gsize) got < length || (offset + got == self->size && !is_unchanged (&self->file)))
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("The file “%s” changed while it was being read. Run again once the program "
                       "that writes it has finished."),
                    self->file.path);
  return mr_check_cancelled (self->session->cancellable, error);
}

static gboolean
sum_up (Drop *self, gint64 size, gint64 *out_sum, GError **error)
{
  *out_sum = 0;
  for (gint64 at = 0; at < size; at += (gint64) MR_EVENT_PIECE)
    {
      gsize length = MIN ((gsize) (size - at), MR_EVENT_PIECE);

      if (!read_bytes (self, self->piece, at, length, error))
        return FALSE;
      *out_sum = mr_event_sum (*out_sum, self->piece, length);
    }
  return TRUE;
}

static void
tell (const Drop *self, const char *format)
{
  g_autoptr (GString) message = g_string_new (format);

  g_string_replace (message, "{file}", self->file.path, 1);
  if (self->options.notice != NULL)
    self->options.notice (message->str, self->options.data);
}

typedef enum
{
  VERDICT_FAILED,
  VERDICT_NEW,
  VERDICT_KNOWN,
} Verdict;

static char *
dup_id (const Drop *self, const char *path)
{
  const char *name = path + strlen (self->session->location->address);

  return g_utf8_make_valid (name + strspn (name, "/"), -1);
}

static GArray *
recall (const Drop *self, const char *id, GError **error)
{
  return self->options.recall != NULL ? self->options.recall (id, self->options.data, error)
                                      : g_array_new (FALSE, FALSE, sizeof (MrKnownEvent));
}

/* The journal takes an id and a sum only once, and a file may go back to earlier contents. */
static gint64
number_sum (gint64 sum, guint index)
{
  guint32 bytes = GUINT32_TO_LE (index);

  return mr_event_sum (sum, (const char *) &bytes, sizeof bytes);
}

/* Under a key, rows that come again replace themselves. */
static gboolean
has_key (const Drop *self)
{
  g_autoptr (GPtrArray) key = mr_events_list_key (self->options.head);

  return key->len > 0;
}

/* Nothing tells a corrected file from the next delivery under its name. */
static Verdict
judge_rewritten (const Drop *self, GError **error)
{
  const char *name = self->options.head->object.name;

  if (has_key (self) || g_str_equal (mr_object_get (self->options.head, "same-name"), "add"))
    return VERDICT_NEW;
  mr_fail (error, MR_ERROR_REFUSED,
           _ ("The file “%s” was stored before with other contents, and any row that it repeats or "
              "corrects would be doubled. Give “%s” a key, so that rows replace each other. If it "
              "has only new rows, rename it, or run “millrace set %s same-name add”."),
           self->file.path, name, name);
  return VERDICT_FAILED;
}

static Verdict
judge_growth (Drop *self, const GArray *known, GError **error)
{
  const MrKnownEvent *last = &g_array_index (known, MrKnownEvent, known->len - 1);
  gint64 before = g_ascii_strtoll (last->part, NULL, 10), sum;

  if (before >= self->size)
    return judge_rewritten (self, error);
  if (!sum_up (self, before, &sum, error))
    return VERDICT_FAILED;
  if (number_sum (sum, known->len - 1) != last->sum)
    return judge_rewritten (self, error);
  self->growth = mr_growth_find (self->options.head, self->file.path, before);
  /* That says nothing of a file that has changed meanwhile, which reading its end shows. */
  if (!read_bytes (self, self->piece, self->size - 1, 1, error))
    return VERDICT_FAILED;
  if (self->growth.kind != MR_GROWTH_TORN || has_key (self))
    return self->growth.kind == MR_GROWTH_NOTHING ? VERDICT_KNOWN : VERDICT_NEW;
  mr_fail (error, MR_ERROR_REFUSED,
           _ ("The file “%s” has grown since its first %lld bytes were stored, and its new rows "
              "cannot be told from those. Take it away and drop the rows that are missing under "
              "another name, or give “%s” a key."),
           self->file.path, (long long) before, self->options.head->object.name);
  return VERDICT_FAILED;
}

static Verdict
judge (Drop *self, GError **error)
{
  g_autoptr (GArray) known = recall (self, self->id, error);
  gint64 sum;

  for (guint i = 0; known != NULL && i < known->len; i++)
    if (g_strcmp0 (g_array_index (known, MrKnownEvent, i).part, self->file.mark) == 0)
      return VERDICT_KNOWN;
  if (known == NULL || !sum_up (self, self->size, &sum, error))
    return VERDICT_FAILED;
  for (guint i = known->len > 0 && has_key (self) ? known->len - 1 : 0; i < known->len; i++)
    if (g_array_index (known, MrKnownEvent, i).sum == number_sum (sum, i))
      {
        tell (self, _ ("The file “{file}” was loaded before, with the same contents."));
        return VERDICT_KNOWN;
      }
  self->file.n_known = known->len;
  self->file.sum = number_sum (sum, known->len);
  return known->len > 0 ? judge_growth (self, known, error) : VERDICT_NEW;
}

static MrNext
give_piece (Drop *self, MrEvent *event, GError **error)
{
  event->body = self->piece;
  event->length = 0;
  while (event->length < MR_EVENT_PIECE && self->done < self->size)
    {
      gint64 end;
      gsize length;

      if (self->done == self->growth.from)
        self->done = self->growth.to;
      end = self->done < self->growth.from ? self->growth.from : self->size;
      length = MIN ((gsize) (end - self->done), MR_EVENT_PIECE - event->length);
      if (!read_bytes (self, self->piece + event->length, self->done, length, error))
        return MR_NEXT_FAILED;
      self->done += (gint64) length;
      event->length += length;
    }
  return MR_NEXT_EVENT;
}

static MrNext
try_file (Drop *self, gboolean thorough, MrEvent *event, GError **error)
{
  struct stat status;
  Verdict verdict;

  self->fd = open (self->file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (self->fd < 0 || fstat (self->fd, &status) != 0)
    return errno == ENOENT ? MR_NEXT_NONE : fail_reading (self, error);
  if (!is_complete (self))
    {
      if (thorough && g_hash_table_add (self->unfinished, g_strdup (self->file.path)))
        tell (self, _ ("The file “{file}” is left for later, as it may not be complete."));
      return MR_NEXT_NONE;
    }
  if (!is_unchanged (&self->file))
    return MR_NEXT_NONE;
  g_hash_table_remove (self->unfinished, self->file.path);
  self->done = self->size = status.st_size;
  g_free (self->id);
  self->id = dup_id (self, self->file.path);
  self->growth = (MrGrowth){ 0 };
  if ((verdict = judge (self, error)) == VERDICT_FAILED)
    return MR_NEXT_FAILED;
  g_hash_table_insert (self->seen, g_strdup (self->file.path), g_strdup (self->file.mark));
  g_array_append_vals (self->given,
                       &(File){ g_strdup (self->file.path), g_strdup (self->file.mark), 0,
                                self->file.n_known, verdict == VERDICT_NEW ? self->file.sum : 0 },
                       1);
  if (verdict != VERDICT_NEW)
    return MR_NEXT_NONE;
  self->done = 0;
  *event = (MrEvent){ self->id, self->file.mark, -1,
                      self->size - (self->growth.to - self->growth.from), self->file.sum };
  return give_piece (self, event, error);
}

static void
close_file (Drop *self)
{
  if (self->fd >= 0)
    close (self->fd);
  self->fd = -1;
  file_clear (&self->file);
}

static MrNext
drop_next (MrConsumer *consumer, gboolean thorough, MrEvent *event, GError **error)
{
  Drop *self = (Drop *) consumer;
  MrNext next = MR_NEXT_NONE;

  if (self->done < self->size)
    return give_piece (self, event, error);
  if (!self->listed && !list_files (self, error))
    return MR_NEXT_FAILED;
  while (next == MR_NEXT_NONE && self->waiting->len > 0)
    {
      File *oldest = &g_array_index (self->waiting, File, self->waiting->len - 1);

      close_file (self);
      self->file = *oldest;
      *oldest = (File){ NULL };
      g_array_set_size (self->waiting, self->waiting->len - 1);
      next = try_file (self, thorough, event, error);
    }
  self->listed = next != MR_NEXT_NONE;
  return next;
}

/* A file that grew between the looks of two runners would give both some of the same rows. */
static gboolean
drop_confirm (MrConsumer *consumer, GError **error)
{
  Drop *self = (Drop *) consumer;

  for (guint i = 0; i < self->given->len; i++)
    {
      const File *file = &g_array_index (self->given, File, i);
      g_autofree char *id = dup_id (self, file->path);
      g_autoptr (GArray) known = recall (self, id, error);

      if (known == NULL)
        return FALSE;
      if (file->sum != 0 && known->len > file->n_known
          && g_array_index (known, MrKnownEvent, file->n_known).sum != file->sum)
        return mr_fail (error, MR_ERROR_TRANSIENT,
                        _ ("Another runner has just stored the file “%s”, as it was at another "
                           "moment. Run again."),
                        file->path);
    }
  return TRUE;
}

/* Nothing in the archive is overwritten: a second orders.csv becomes 2-orders.csv. */
static gboolean
archive_file (const File *file, const char *archive, GError **error)
{
  g_autoptr (GFile) from = g_file_new_for_path (file->path);
  g_autofree char *base = g_path_get_basename (file->path);

  g_mkdir_with_parents (archive, 0777);
  for (guint n = 1; is_unchanged (file); n++)
    {
      g_autofree char *name = n > 1 ? g_strdup_printf ("%u-%s", n, base) : g_strdup (base);
      g_autoptr (GFile) to = g_file_new_build_filename (archive, name, NULL);
      g_autoptr (GError) failure = NULL;

      if (g_file_move (from, to, G_FILE_COPY_NOFOLLOW_SYMLINKS, NULL, NULL, NULL, &failure))
        break;
      if (failure->code != G_IO_ERROR_EXISTS && is_unchanged (file))
        return mr_fail (error, MR_ERROR_IO,
                        _ ("The file “%s” is stored, but cannot be moved to “%s”. %s."), file->path,
                        archive, failure->message);
    }
  return TRUE;
}

static gboolean
drop_acknowledge (MrConsumer *consumer, GError **error)
{
  Drop *self = (Drop *) consumer;
  g_autofree char *archive = dup_archive (self);

  for (guint i = 0; archive != NULL && i < self->given->len; i++)
    if (!archive_file (&g_array_index (self->given, File, i), archive, error))
      return FALSE;
  g_array_set_size (self->given, 0);
  return TRUE;
}

static void
drop_free (MrConsumer *consumer)
{
  Drop *self = (Drop *) consumer;

  close_file (self);
  if (consumer->descriptor >= 0)
    close (consumer->descriptor);
  g_hash_table_unref (self->seen);
  g_hash_table_unref (self->unfinished);
  g_array_unref (self->waiting);
  g_array_unref (self->given);
  g_free (self->id);
  g_free (self->piece);
  g_free (self);
}

static MrConsumer *
drop_consume (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  Drop *self = g_new (Drop, 1);

  *self = (Drop){ { drop_next, drop_acknowledge, NULL, drop_free,
                    inotify_init1 (IN_NONBLOCK | IN_CLOEXEC), drop_confirm },
                  session,
                  *options,
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                  files_new (),
                  files_new (),
                  .fd = -1,
                  .piece = g_malloc (MR_EVENT_PIECE) };
  inotify_add_watch (self->consumer.descriptor, session->location->address,
                     IN_CLOSE_WRITE | IN_MOVED_TO);
  return &self->consumer;
}

static gint64
drop_count (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  g_autoptr (MrConsumer) consumer = drop_consume (session, options, error);
  Drop *self = (Drop *) consumer;
  gint64 count = 0;
  MrEvent event;
  MrNext next;

  for (; (next = drop_next (consumer, TRUE, &event, error)) == MR_NEXT_EVENT; count++)
    self->done = self->size;
  return next == MR_NEXT_FAILED ? -1 : count;
}

static MrSession *
drop_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  return mr_queue_session_new (sizeof (MrSession), &mr_drop_driver, location, cancellable);
}

static const MrEventDriver events = { drop_consume, drop_count, .has_files = TRUE };

const MrDriver mr_drop_driver = {
  .technology = "drop",
  .title = N_ ("Drop folder"),
  .events = &events,
  .open = drop_open,
  .close = mr_queue_session_free,
  MR_QUEUE_CALLS,
};
