#include "mr-test-postgres.h"

#include "mr-test-files.h"

#include <pwd.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#define INITDB "/usr/lib/postgresql/15/bin/initdb"
#define POSTGRES "/usr/lib/postgresql/15/bin/postgres"
#define FIRST_PORT 55420
#define LAST_PORT 55449
#define QUIET (G_SPAWN_STDOUT_TO_DEV_NULL | G_SPAWN_STDERR_TO_DEV_NULL)

struct _MrTestPostgres
{
  MrTestFolder *folder;
  uid_t user;
  gid_t group;
  GPid pid;
  char *url;
};

static void
prepare_child (gpointer data)
{
  const MrTestPostgres *self = data;

  if (setgid (self->group) != 0 || setuid (self->user) != 0
      || prctl (PR_SET_PDEATHSIG, SIGQUIT) != 0)
    _exit (1);
}

static void
create_cluster (MrTestPostgres *self)
{
  const char *argv[] = {
    INITDB, "-D",          self->folder,         "-U",        "postgres", "-A", "trust", "-E",
    "UTF8", "--no-locale", "--lc-ctype=C.UTF-8", "--no-sync", NULL
  };
  g_autoptr (GError) error = NULL;
  int status;

  if (g_spawn_sync (self->folder, (char **) argv, NULL, G_SPAWN_STDOUT_TO_DEV_NULL, prepare_child,
                    self, NULL, NULL, &status, &error))
    g_spawn_check_wait_status (status, &error);
  g_assert_no_error (error);
}

static gboolean
is_ready (const MrTestPostgres *self)
{
  g_autofree char *path = g_build_filename (self->folder, "postmaster.pid", NULL);
  g_autofree char *state = NULL;

  return g_file_get_contents (path, &state, NULL, NULL) && strstr (state, "\nready") != NULL;
}

/* The server exits at once if the port is taken. */
static gboolean
try_port (MrTestPostgres *self, int port)
{
  g_autofree char *number = g_strdup_printf ("%d", port);
  const char *argv[] = {
    POSTGRES, "-D", self->folder, "-h", "127.0.0.1",           "-p",
    number,   "-k", "",           "-F", "--wal_level=logical", "--max_slot_wal_keep_size=100GB",
    NULL
  };
  g_autoptr (GError) error = NULL;

  g_spawn_async (self->folder, (char **) argv, NULL, QUIET | G_SPAWN_DO_NOT_REAP_CHILD,
                 prepare_child, self, &self->pid, &error);
  g_assert_no_error (error);
  while (!is_ready (self))
    {
      if (waitpid (self->pid, NULL, WNOHANG) != 0)
        return FALSE;
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
    }
  self->url = g_strdup_printf ("postgresql://postgres@127.0.0.1:%d/postgres", port);
  return TRUE;
}

MrTestPostgres *
mr_test_postgres_start (void)
{
  /* PostgreSQL refuses to run as root. */
  const struct passwd *account = getuid () == 0 ? getpwnam ("postgres") : NULL;
  MrTestPostgres *self;

  if (!g_file_test (POSTGRES, G_FILE_TEST_IS_EXECUTABLE) || (getuid () == 0 && account == NULL))
    {
      g_test_skip ("PostgreSQL 15 is not installed");
      return NULL;
    }
  self = g_new0 (MrTestPostgres, 1);
  self->folder = mr_test_folder_new ();
  self->user = account != NULL ? account->pw_uid : getuid ();
  self->group = account != NULL ? account->pw_gid : getgid ();
  g_assert_no_errno (chown (self->folder, self->user, self->group));
  create_cluster (self);
  for (int port = FIRST_PORT; !try_port (self, port); port++)
    g_assert_cmpint (port, <, LAST_PORT);
  return self;
}

void
mr_test_postgres_stop (MrTestPostgres *self)
{
  kill (self->pid, SIGINT);
  waitpid (self->pid, NULL, 0);
  mr_test_folder_free (self->folder);
  g_free (self->url);
  g_free (self);
}

const char *
mr_test_postgres_get_url (const MrTestPostgres *self)
{
  return self->url;
}
