#include "mr-test-mariadb.h"

#include "mr-test-files.h"

#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#define INSTALL "/usr/bin/mariadb-install-db"
#define SERVER "/usr/sbin/mariadbd"
#define ATTEMPTS 5
#define QUIET (G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL)
#define SMALL_AND_QUICK                                                                            \
  "--innodb-log-file-size=16M", "--innodb-buffer-pool-size=64M", "--innodb-doublewrite=0",         \
      "--innodb-flush-log-at-trx-commit=2", "--innodb-flush-method=nosync", "--debug-no-sync",     \
      "--skip-name-resolve"

struct _MrTestMariadb
{
  MrTestFolder *folder;
  GPid pid;
  int port;
  char *url;
};

static void
die_with_parent (gpointer data)
{
  if (prctl (PR_SET_PDEATHSIG, SIGKILL) != 0)
    _exit (1);
}

static void
install (const MrTestMariadb *self, const char *datadir)
{
  g_autofree char *temporary = g_strconcat ("--tmpdir=", self->folder, NULL);
  const char *argv[] = { INSTALL,          "--no-defaults",
                         datadir,          "--auth-root-authentication-method=normal",
                         "--skip-test-db", temporary,
                         SMALL_AND_QUICK,  NULL };
  g_autoptr (GError) error = NULL;
  int status;

  if (g_spawn_sync (self->folder, (char **) argv, NULL, QUIET, NULL, NULL, NULL, NULL, &status,
                    &error))
    g_spawn_check_wait_status (status, &error);
  g_assert_no_error (error);
  mr_test_write (self->folder, "init.sql", "CREATE DATABASE IF NOT EXISTS test;\n", -1);
}

static int
find_free_port (void)
{
  g_autoptr (GSocket) probe =
      g_socket_new (G_SOCKET_FAMILY_IPV4, G_SOCKET_TYPE_STREAM, G_SOCKET_PROTOCOL_DEFAULT, NULL);
  g_autoptr (GSocketAddress) any = g_inet_socket_address_new_from_string ("127.0.0.1", 0);
  g_autoptr (GSocketAddress) bound = NULL;

  g_assert_true (g_socket_bind (probe, any, FALSE, NULL));
  bound = g_socket_get_local_address (probe, NULL);
  return g_inet_socket_address_get_port (G_INET_SOCKET_ADDRESS (bound));
}

static gboolean
is_ready (const MrTestMariadb *self)
{
  g_autofree char *path = g_build_filename (self->folder, "log.err", NULL);
  g_autofree char *log = NULL;

  return g_file_get_contents (path, &log, NULL, NULL) && strstr (log, "ready for connections");
}

/* The server exits at once if another program has taken the port meanwhile. */
static gboolean
try_start (MrTestMariadb *self, const char *datadir)
{
  g_autofree char *port = g_strdup_printf ("--port=%d", self->port = find_free_port ());
  g_autofree char *user = g_strconcat ("--user=", g_get_user_name (), NULL);
  g_autofree char *init = g_strconcat ("--init-file=", self->folder, "/init.sql", NULL);
  g_autofree char *temporary = g_strconcat ("--tmpdir=", self->folder, NULL);
  const char *argv[] = { SERVER,
                         "--no-defaults",
                         datadir,
                         port,
                         user,
                         init,
                         temporary,
                         "--bind-address=127.0.0.1",
                         "--socket=socket",
                         "--log-error=../log.err",
                         "--default-time-zone=+05:30",
                         "--log-bin=bin",
                         "--binlog-format=ROW",
                         "--binlog-row-metadata=FULL",
                         "--server-id=1",
                         SMALL_AND_QUICK,
                         NULL };
  g_autoptr (GError) error = NULL;

  g_spawn_async (self->folder, (char **) argv, NULL, QUIET | G_SPAWN_DO_NOT_REAP_CHILD,
                 die_with_parent, NULL, &self->pid, &error);
  g_assert_no_error (error);
  while (!is_ready (self))
    {
      if (waitpid (self->pid, NULL, WNOHANG) != 0)
        return FALSE;
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  return TRUE;
}

MrTestMariadb *
mr_test_mariadb_start (void)
{
  g_autofree char *datadir = NULL;
  MrTestMariadb *self;

  if (!g_file_test (SERVER, G_FILE_TEST_IS_EXECUTABLE))
    {
      g_test_skip ("MariaDB is not installed");
      return NULL;
    }
  self = g_new0 (MrTestMariadb, 1);
  self->folder = mr_test_folder_new ();
  datadir = g_strconcat ("--datadir=", self->folder, "/data", NULL);
  install (self, datadir);
  for (int attempt = 1; !try_start (self, datadir); attempt++)
    g_assert_cmpint (attempt, <, ATTEMPTS);
  self->url = g_strdup_printf ("mariadb://root@127.0.0.1:%d/test", self->port);
  return self;
}

void
mr_test_mariadb_stop (MrTestMariadb *self)
{
  kill (self->pid, SIGKILL);
  waitpid (self->pid, NULL, 0);
  mr_test_folder_free (self->folder);
  g_free (self->url);
  g_free (self);
}

const char *
mr_test_mariadb_get_url (const MrTestMariadb *self)
{
  return self->url;
}

int
mr_test_mariadb_get_port (const MrTestMariadb *self)
{
  return self->port;
}
