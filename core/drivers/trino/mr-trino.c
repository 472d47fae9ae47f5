/* Sessions, and what stands in for transactions and locks. */
#include "base/mr-names.h"
#include "drivers/mr-cluster.h"
#include "drivers/mr-location.h"
#include "drivers/trino/mr-trino-session.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#define LOCK_PAUSE (50 * G_TIME_SPAN_MILLISECOND)

static void
trino_rollback (MrSession *session)
{
  MrTrino *self = (MrTrino *) session;

  mr_trino_work_clear (self);
  g_hash_table_remove_all (self->comments);
}

static gboolean
trino_commit (MrSession *session, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  gboolean done = TRUE;
  MrTrinoComment *comment;
  GHashTableIter iter;

  g_hash_table_iter_init (&iter, self->comments);
  while (done && g_hash_table_iter_next (&iter, NULL, (gpointer *) &comment))
    {
      g_autofree char *text = comment->pending ? mr_trino_comment_quote (comment) : NULL;

      done = text == NULL
             || mr_trino_run (self, NULL, error, "COMMENT ON TABLE %s IS %s", comment->table, text);
    }
  trino_rollback (session);
  return done;
}

static gboolean
trino_begin (MrSession *session, GError **error)
{
  return TRUE;
}

/* Each statement reads each table at one snapshot, and no more can be had. */
static gboolean
trino_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  return TRUE;
}

static char *
identify_cluster (const MrLocation *location)
{
  g_autoptr (MrTrinoSettings) settings = mr_trino_settings_new (location, NULL);

  /* Only its token tells who such a user is. */
  if (settings == NULL || (settings->user == NULL && location->password == NULL))
    return NULL;
  return g_strdup_printf ("%s/%x@%s:%d", settings->user != NULL ? settings->user : "",
                          settings->user != NULL ? 0 : g_str_hash (location->password),
                          settings->host, settings->port);
}

static char *
name_table (const MrLocation *location, const char *resource)
{
  g_autoptr (MrTrinoSettings) settings = mr_trino_settings_new (location, NULL);

  return settings != NULL ? mr_trino_name_table (settings, resource) : NULL;
}

static int
open_lock (const MrTrino *self, const char *name)
{
  const MrTrinoSettings *settings = self->settings;
  g_autofree char *full = g_strdup_printf ("%s:%d/%s/%s/%s", settings->host, settings->port,
                                           settings->catalog, settings->schema, name);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, full, -1);
  g_autofree char *folder = g_build_filename (g_get_user_runtime_dir (), "millrace", NULL);
  g_autofree char *path = g_strdup_printf ("%s/trino-%.32s.lock", folder, hash);

  g_mkdir_with_parents (folder, 0700);
  return open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

/* Trino has no locks, so this keeps out only the runners of one user on one machine. */
static gboolean
trino_lock (MrSession *session, const char *name, GError **error)
{
  MrTrino *self = (MrTrino *) session;
  gint64 started = g_get_monotonic_time (), wait;
  int fd;

  if (g_hash_table_contains (self->locks, name))
    return TRUE;
  if (!mr_location_read_lock_wait (&wait, error))
    return FALSE;
  if ((fd = open_lock (self, name)) < 0)
    return mr_fail (
        error, MR_ERROR_IO,
        _ ("Cannot make a lock file in “%s”: %s. Set XDG_RUNTIME_DIR to another folder."),
        g_get_user_runtime_dir (), g_strerror (errno));
  while (flock (fd, LOCK_EX | LOCK_NB) != 0)
    {
      if (!g_cancellable_is_cancelled (session->cancellable)
          && g_get_monotonic_time () < started + (session->patience > 0 ? session->patience : wait))
        {
          g_usleep (LOCK_PAUSE);
          continue;
        }
      close (fd);
      return mr_check_cancelled (session->cancellable, error)
             && mr_fail (error, MR_ERROR_BUSY,
                         _ ("Another runner is loading it in “%s”. Stop that one, or leave the "
                            "work to it."),
                         session->location->connection);
    }
  g_hash_table_insert (self->locks, g_strdup (name), GINT_TO_POINTER (fd));
  return TRUE;
}

static void
close_lock (gpointer fd)
{
  close (GPOINTER_TO_INT (fd));
}

static const char *
get_note (MrSession *session, const MrDatastore *table)
{
  return mr_trino_get_comment ((MrTrino *) session, table)->note;
}

static void
set_note (MrSession *session, const MrDatastore *table, const char *note)
{
  MrTrinoComment *comment = mr_trino_get_comment ((MrTrino *) session, table);

  mr_set_string (&comment->note, note);
  comment->pending = TRUE;
}

static gboolean
trino_recognize (MrSession *session, const MrDatastore *table, gboolean *out_marked, GError **error)
{
  *out_marked = get_note (session, table) != NULL;
  return TRUE;
}

static GStrv
list_unique_columns (MrSession *session, const MrDatastore *table, GError **error)
{
  return g_new0 (char *, 1);
}

static void
trino_close (MrSession *session)
{
  MrTrino *self = (MrTrino *) session;

  mr_trino_work_clear (self);
  g_clear_pointer (&self->link, mr_trino_link_free);
  g_clear_pointer (&self->settings, mr_trino_settings_free);
  g_hash_table_unref (self->work);
  g_hash_table_unref (self->comments);
  g_hash_table_unref (self->locks);
  g_clear_object (&session->cancellable);
  mr_location_free (session->location);
  g_free (self);
}

/* The protocol has no connection, so the first statement is the first to meet the coordinator. */
static MrSession *
trino_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  MrTrino *self = g_new0 (MrTrino, 1);
  g_autoptr (MrSession) session = &self->session;

  session->driver = &mr_trino_driver;
  session->location = mr_location_copy (location);
  g_set_object (&session->cancellable, cancellable);
  self->work = mr_trino_work_tables_new ();
  self->comments = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, mr_trino_comment_free);
  self->locks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, close_lock);
  if ((self->settings = mr_trino_settings_new (location, error)) == NULL
      || (self->link = mr_trino_link_new (session->location, self->settings, error)) == NULL)
    return NULL;
  return g_steal_pointer (&session);
}

static const MrClusterDriver cluster = {
  .identify = identify_cluster,
  .name_table = name_table,
  .reads = mr_trino_reads,
  .get_note = get_note,
  .set_note = set_note,
  .trace = mr_trino_trace,
  .compact = mr_trino_compact,
  .weigh = mr_trino_weigh,
};

const MrDriver mr_trino_driver = {
  .technology = "trino",
  .title = "Trino",
  .address = &mr_trino_form,
  .syntax = &mr_trino_syntax,
  .cluster = &cluster,
  .open = trino_open,
  .adapt_property = mr_trino_adapt_property,
  .close = trino_close,
  .list = mr_trino_list,
  .describe = mr_trino_describe,
  .measure = mr_trino_measure,
  .read = mr_trino_read,
  .write = mr_trino_write,
  .begin = trino_begin,
  .commit = trino_commit,
  .rollback = trino_rollback,
  .snapshot = trino_snapshot,
  .execute = mr_trino_execute,
  .query = mr_trino_query,
  .alter = mr_trino_alter,
  .list_unique_columns = list_unique_columns,
  .recognize = trino_recognize,
  .lock = trino_lock,
};
