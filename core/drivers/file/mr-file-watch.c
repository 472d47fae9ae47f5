#include "drivers/file/mr-file-watch.h"

#include "drivers/mr-file-mark.h"

#include <sys/inotify.h>
#include <unistd.h>

/* A file that is still being written is not announced. A timer finds those that stay open, and what
 * no event tells of: subfolders, links and other machines. It takes at most this share of the time.
 */
#define EVENTS (IN_CLOSE_WRITE | IN_MOVE | IN_DELETE | IN_ATTRIB | IN_DELETE_SELF | IN_MOVE_SELF)
#define LOOK_EVERY (G_TIME_SPAN_SECOND / 2)
#define LOOK_SHARE 200

typedef struct
{
  MrDatastore *table;
  GArray *files;
} Listing;

struct _MrFileWatch
{
  char *folder;
  MrFileFinder find;
  GHashTable *listings; /* by the datastore's name */
  gint64 version;
  gint64 next_look; /* on the monotonic clock; 0 before the first */
  int fd;
};

static void
listing_free (gpointer data)
{
  Listing *self = data;

  mr_object_unref (self->table);
  g_array_unref (self->files);
  g_free (self);
}

static void
listed_file_clear (gpointer data)
{
  MrListedFile *self = data;

  g_free (self->path);
  g_free (self->mark);
}

GArray *
mr_listed_files_new (GPtrArray *paths)
{
  GArray *files = g_array_sized_new (FALSE, FALSE, sizeof (MrListedFile), paths->len);

  g_array_set_clear_func (files, listed_file_clear);
  for (guint i = 0; i < paths->len; i++)
    g_array_append_vals (files, &(MrListedFile){ .path = g_steal_pointer (&paths->pdata[i]) }, 1);
  return files;
}

MrFileWatch *
mr_file_watch_new (const char *folder, MrFileFinder find)
{
  MrFileWatch *self = g_new0 (MrFileWatch, 1);

  self->folder = g_strdup (folder);
  self->listings = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, listing_free);
  self->find = find;
  self->fd = -1;
  return self;
}

void
mr_file_watch_free (MrFileWatch *self)
{
  if (self->fd >= 0)
    close (self->fd);
  g_hash_table_unref (self->listings);
  g_free (self->folder);
  g_free (self);
}

static gint64
identify (GChecksum *checksum, const char *name)
{
  guint64 digest[2];
  gsize length = sizeof digest;

  g_checksum_reset (checksum);
  g_checksum_update (checksum, (const guchar *) name, -1);
  g_checksum_get_digest (checksum, (guint8 *) digest, &length);
  return (gint64) (GUINT64_FROM_LE (digest[0]) >> 1);
}

static GArray *
list_files (const MrFileWatch *self, const MrDatastore *table, GError **error)
{
  g_autoptr (GPtrArray) paths = self->find (self->folder, table, error);
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  gboolean patient = TRUE;
  GArray *files;

  if (paths == NULL)
    return NULL;
  files = mr_listed_files_new (paths);
  for (guint i = 0; i < files->len; i++)
    {
      MrListedFile *file = &g_array_index (files, MrListedFile, i);

      file->id = identify (checksum, file->path + strlen (self->folder));
      file->mark = mr_file_mark_new (file->path, patient);
      /* A file that nothing can be said of counts as changed, now and the next time. */
      if (file->mark == NULL)
        {
          file->mark = g_uuid_string_random ();
          patient = FALSE;
        }
    }
  return files;
}

GArray *
mr_file_watch_list (MrFileWatch *self, const MrDatastore *table, GError **error)
{
  GArray *files = list_files (self, table, error);
  Listing *listing;

  if (files == NULL)
    return NULL;
  listing = g_new (Listing, 1);
  *listing = (Listing){ mr_object_copy (table), g_array_ref (files) };
  g_hash_table_replace (self->listings, listing->table->object.name, listing);
  return files;
}

static gboolean
has_changed (gpointer name, gpointer value, gpointer data)
{
  const Listing *listing = value;
  g_autoptr (GArray) files = list_files (data, listing->table, NULL);
  gboolean same = files != NULL && files->len == listing->files->len;

  for (guint i = 0; same && i < files->len; i++)
    {
      const MrListedFile *now = &g_array_index (files, MrListedFile, i);
      const MrListedFile *then = &g_array_index (listing->files, MrListedFile, i);

      same = now->id == then->id && g_str_equal (now->mark, then->mark);
    }
  return !same;
}

static gboolean
take_events (MrFileWatch *self)
{
  char buffer[4096];
  gboolean any = FALSE;

  if (self->next_look == 0 && (self->fd = inotify_init1 (IN_NONBLOCK | IN_CLOEXEC)) >= 0)
    inotify_add_watch (self->fd, self->folder, EVENTS);
  while (self->fd >= 0 && read (self->fd, buffer, sizeof buffer) > 0)
    any = TRUE;
  return any;
}

gint64
mr_file_watch_get_version (MrFileWatch *self)
{
  gint64 started = g_get_monotonic_time ();

  if (g_hash_table_size (self->listings) == 0 || (!take_events (self) && started < self->next_look))
    return self->version;
  /* One that has changed is listed again by the load that follows. */
  self->version += g_hash_table_foreach_remove (self->listings, has_changed, self);
  self->next_look =
      started
      + CLAMP (LOOK_SHARE * (g_get_monotonic_time () - started), LOOK_EVERY, 10 * LOOK_EVERY);
  return self->version;
}
