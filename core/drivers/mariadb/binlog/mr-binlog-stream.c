#include "drivers/mariadb/binlog/mr-binlog-stream.h"

#include "drivers/mariadb/mr-mariadb-session.h"

#include <errmsg.h>
#include <fcntl.h>
#include <mysqld_error.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define READ_AHEAD (2u << 20)
/* The server notices that a reader has left only when it next sends. */
#define HEARTBEAT_SECONDS 2
#define SILENT_SECONDS 120
#define DUMP_TO_END 1

struct _MrBinlogStream
{
  const MrLocation *location;
  MYSQL *handle;
  int socket; /* a copy of its descriptor, to shut down under the thread */
  int signal;
  GThread *thread;
  GByteArray *taken; /* each event after its length */
  MrBytes unread;    /* of those */

  GMutex mutex;
  GCond room;
  GByteArray *arrived;
  GError *failure; /* (nullable): what came after them */
  gboolean closing;
};

static void
explain_end (MrBinlogStream *self)
{
  if (mysql_errno (self->handle) == ER_MASTER_FATAL_ERROR_READING_BINLOG)
    mr_fail (&self->failure, MR_ERROR_GAP, _ ("the binary log of “%s” was purged or reset"),
             self->location->connection);
  else if (mysql_errno (self->handle) != 0)
    mr_mariadb_explain (self->location, self->handle, &self->failure);
  else
    mr_mariadb_explain_code (self->location, CR_SERVER_LOST, _ ("its binary log ended"),
                             &self->failure);
}

/* Connector/C's own parser is left out: it copies each event, and trusts its lengths. */
static gpointer
receive (gpointer data)
{
  MrBinlogStream *self = data;
  gboolean ended = FALSE;

  while (!ended)
    {
      gulong length = mysql_net_read_packet (self->handle);
      g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
      guint32 size = GUINT32_TO_LE ((guint32) length - 1);

      while (self->arrived->len >= READ_AHEAD && !self->closing)
        g_cond_wait (&self->room, &self->mutex);
      if (self->arrived->len == 0)
        eventfd_write (self->signal, 1);
      ended = self->closing || length > MR_BINLOG_MAX_EVENT || length == 0
              || self->handle->net.read_pos[0] != 0;
      if (ended)
        explain_end (self);
      else
        g_byte_array_append (g_byte_array_append (self->arrived, (guint8 *) &size, sizeof size),
                             self->handle->net.read_pos + 1, (guint) length - 1);
    }
  return NULL;
}

/* A server drops a replica when another comes under the same number, but for 0. */
static gboolean
request (MrBinlogStream *self, const MrBinlogPosition *from, gboolean follows)
{
  g_autofree char *gtids = mr_binlog_position_dup_gtids (from);
  g_autofree char *state = g_strdup_printf (", @slave_connect_state = '%s'", gtids);
  g_autofree char *sql =
      g_strdup_printf ("SET @master_binlog_checksum = 'CRC32', @mariadb_slave_capability = 4,"
                       " @master_heartbeat_period = %d000000000, net_write_timeout = 31536000%s",
                       HEARTBEAT_SECONDS, *from->file == '\0' ? state : "");
  MARIADB_RPL *replica;
  int failed;

  if (mysql_query (self->handle, sql) != 0 || (replica = mariadb_rpl_init (self->handle)) == NULL)
    return FALSE;
  mariadb_rpl_optionsv (replica, MARIADB_RPL_FILENAME, from->file, strlen (from->file));
  mariadb_rpl_optionsv (replica, MARIADB_RPL_START, (gulong) MAX (from->anchor, 4));
  mariadb_rpl_optionsv (replica, MARIADB_RPL_SERVER_ID, follows ? g_random_int () | 1u << 31 : 0);
  mariadb_rpl_optionsv (replica, MARIADB_RPL_FLAGS, follows ? 0 : DUMP_TO_END);
  failed = mariadb_rpl_open (replica);
  mariadb_rpl_close (replica);
  return failed == 0;
}

MrBinlogStream *
mr_binlog_stream_open (const MrLocation *location, const MrBinlogPosition *from, gboolean follows,
                       GCancellable *cancellable, GError **error)
{
  MYSQL *handle = mr_mariadb_connect (location, cancellable, error);
  g_autoptr (MrBinlogStream) self = NULL;

  if (handle == NULL)
    return NULL;
  self = g_new (MrBinlogStream, 1);
  *self = (MrBinlogStream){ location,
                            handle,
                            fcntl (mysql_get_socket (handle), F_DUPFD_CLOEXEC, 0),
                            eventfd (0, EFD_NONBLOCK | EFD_CLOEXEC),
                            .taken = g_byte_array_new (),
                            .arrived = g_byte_array_new () };
  g_mutex_init (&self->mutex);
  g_cond_init (&self->room);
  if (self->socket < 0 || self->signal < 0)
    return mr_fail_null (error, MR_ERROR_LIMIT,
                         _ ("Too many files are open to read the log of “%s”. Raise ulimit -n."),
                         location->connection);
  if (!request (self, from, follows))
    {
      mr_mariadb_explain (location, handle, error);
      return NULL;
    }
  self->thread = g_thread_new ("binlog", receive, self);
  return g_steal_pointer (&self);
}

void
mr_binlog_stream_close (MrBinlogStream *self)
{
  g_mutex_lock (&self->mutex);
  self->closing = TRUE;
  g_cond_signal (&self->room);
  g_mutex_unlock (&self->mutex);
  shutdown (self->socket, SHUT_RD);
  if (self->thread != NULL)
    g_thread_join (self->thread);
  mysql_close (self->handle);
  close (self->socket);
  close (self->signal);
  g_byte_array_unref (self->taken);
  g_byte_array_unref (self->arrived);
  g_clear_error (&self->failure);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->room);
  g_free (self);
}

gboolean
mr_binlog_stream_is_ready (MrBinlogStream *self)
{
  g_autoptr (GMutexLocker) locker = NULL;
  GByteArray *emptied = self->taken;
  eventfd_t count;

  if (self->unread.at != self->unread.end)
    return TRUE;
  locker = g_mutex_locker_new (&self->mutex);
  eventfd_read (self->signal, &count);
  self->taken = self->arrived;
  self->arrived = g_byte_array_set_size (emptied, 0);
  g_cond_signal (&self->room);
  if (self->taken->len > 0)
    self->unread = (MrBytes){ self->taken->data, self->taken->data + self->taken->len };
  return self->taken->len > 0 || self->failure != NULL;
}

int
mr_binlog_stream_get_fd (const MrBinlogStream *self)
{
  return self->signal;
}

static gboolean
wait_for_event (MrBinlogStream *self, GCancellable *cancellable, GError **error)
{
  struct pollfd watched[] = { { self->signal, POLLIN },
                              { g_cancellable_get_fd (cancellable), POLLIN } };
  int n_ready = poll (watched, G_N_ELEMENTS (watched), SILENT_SECONDS * 1000);

  if (watched[1].fd >= 0)
    g_cancellable_release_fd (cancellable);
  return n_ready != 0
         || mr_mariadb_explain_code (self->location, CR_SERVER_LOST,
                                     _ ("its binary log stopped coming"), error);
}

gboolean
mr_binlog_stream_next (MrBinlogStream *self, GCancellable *cancellable, MrBytes *out_event,
                       GError **error)
{
  if (!mr_check_cancelled (cancellable, error))
    return FALSE;
  while (!mr_binlog_stream_is_ready (self))
    if (!wait_for_event (self, cancellable, error) || !mr_check_cancelled (cancellable, error))
      return FALSE;
  if (self->unread.at == self->unread.end)
    {
      g_propagate_error (error, g_error_copy (self->failure));
      return FALSE;
    }
  *out_event = mr_bytes_take (&self->unread, mr_bytes_little (&self->unread, 4));
  return TRUE;
}
