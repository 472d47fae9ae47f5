#include "mr-test-database.h"

#include "mr-config.h"
#include "mr-test-mariadb.h"
#include "mr-test-postgres.h"
#include "mr-test-sqlite.h"
#include "run/inspect/mr-reverse.h"

#ifdef MR_WITH_POSTGRESQL
#include <libpq-fe.h>
#endif
#ifdef MR_WITH_MARIADB
#include <mysql.h>
#endif

typedef struct
{
  const char *technology;
  const char *create, *drop; /* the words around a database's name */
  /* Returns: (nullable): the URL of a database that is always there. */
  const char *(*start) (void);
  gpointer (*connect) (const char *url);
  /* Adds the rows of the last statement to @rows, unless that is NULL. */
  void (*run) (gpointer connection, const char *sql, GPtrArray *rows);
  GDestroyNotify disconnect;
  const char *url;
  gpointer connection;
} Server;

struct _MrTestDatabase
{
  Server *server;
  char *name;
  char *url;
  gpointer connection;
};

static MrTestPostgres *postgres;
static MrTestMariadb *mariadb;

#ifdef MR_WITH_POSTGRESQL
static const char *
start_postgres (void)
{
  postgres = mr_test_postgres_start ();
  return postgres != NULL ? mr_test_postgres_get_url (postgres) : NULL;
}

static void
ignore_notice (void *data, const char *message)
{
}

static gpointer
connect_postgres (const char *url)
{
  PGconn *connection = PQconnectdb (url);

  g_assert_cmpstr (PQerrorMessage (connection), ==, "");
  PQsetNoticeProcessor (connection, ignore_notice, NULL);
  return connection;
}

static void
run_postgres (gpointer connection, const char *sql, GPtrArray *rows)
{
  PGresult *result = PQexec (connection, sql);
  g_autofree char **values = g_new0 (char *, PQnfields (result));

  if (*PQresultErrorMessage (result) != '\0')
    g_error ("%s: %s", sql, PQresultErrorMessage (result));
  for (int row = 0; rows != NULL && row < PQntuples (result); row++)
    {
      for (int i = 0; i < PQnfields (result); i++)
        values[i] = PQgetisnull (result, row, i) ? NULL : PQgetvalue (result, row, i);
      mr_test_rows_add (rows, PQnfields (result), values, NULL);
    }
  PQclear (result);
}
#endif

#ifdef MR_WITH_MARIADB
static const char *
start_mariadb (void)
{
  mariadb = mr_test_mariadb_start ();
  return mariadb != NULL ? mr_test_mariadb_get_url (mariadb) : NULL;
}

static gpointer
connect_mariadb (const char *url)
{
  MYSQL *connection = mysql_init (NULL);

  mysql_options (connection, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_real_connect (connection, "127.0.0.1", "root", NULL, strrchr (url, '/') + 1,
                      (guint) mr_test_mariadb_get_port (mariadb), NULL, CLIENT_MULTI_STATEMENTS);
  g_assert_cmpstr (mysql_error (connection), ==, "");
  return connection;
}

static void
run_mariadb (gpointer connection, const char *sql, GPtrArray *rows)
{
  int status = mysql_query (connection, sql);

  for (; status == 0; status = mysql_next_result (connection))
    {
      MYSQL_RES *result = mysql_store_result (connection);
      MYSQL_ROW values;

      while (rows != NULL && result != NULL && (values = mysql_fetch_row (result)) != NULL)
        mr_test_rows_add (rows, (int) mysql_num_fields (result), values, NULL);
      mysql_free_result (result);
    }
  if (status > 0)
    g_error ("%s: %s", sql, mysql_error (connection));
}
#endif

static Server servers[] = {
#ifdef MR_WITH_POSTGRESQL
  { "postgresql", "", " WITH (FORCE)", start_postgres, connect_postgres, run_postgres,
    (GDestroyNotify) PQfinish },
#endif
#ifdef MR_WITH_MARIADB
  { "mariadb", " COLLATE utf8mb4_nopad_bin", "", start_mariadb, connect_mariadb, run_mariadb,
    (GDestroyNotify) mysql_close },
#endif
  { NULL },
};

static Server *
find_server (const char *technology)
{
  Server *server = servers;

  while (server->technology != NULL && !g_str_equal (server->technology, technology))
    server++;
  return server;
}

gboolean
mr_test_server_need (const char *technology)
{
  Server *server = find_server (technology);

  if (server->technology == NULL)
    g_test_skip_printf ("the %s driver is not built", technology);
  else if (server->url == NULL && (server->url = server->start ()) != NULL)
    server->connection = server->connect (server->url);
  return server->url != NULL;
}

void
mr_test_servers_stop (void)
{
  for (Server *server = servers; server->technology != NULL; server++)
    if (g_steal_pointer (&server->url) != NULL)
      server->disconnect (server->connection);
  g_clear_pointer (&postgres, mr_test_postgres_stop);
  g_clear_pointer (&mariadb, mr_test_mariadb_stop);
}

MrTestDatabase *
mr_test_database_new (const char *technology)
{
  static guint n_made;
  MrTestDatabase *self = g_new0 (MrTestDatabase, 1);
  Server *server = find_server (technology);
  g_autofree char *sql = NULL;

  self->server = server;
  self->name = g_strdup_printf ("db%u", ++n_made);
  self->url = g_strdup_printf ("%.*s/%s", (int) (strrchr (server->url, '/') - server->url),
                               server->url, self->name);
  sql = g_strconcat ("CREATE DATABASE ", self->name, server->create, NULL);
  server->run (server->connection, sql, NULL);
  self->connection = server->connect (self->url);
  return self;
}

void
mr_test_database_free (MrTestDatabase *self)
{
  g_autofree char *sql = g_strconcat ("DROP DATABASE ", self->name, self->server->drop, NULL);

  self->server->disconnect (self->connection);
  self->server->run (self->server->connection, sql, NULL);
  g_free (self->name);
  g_free (self->url);
  g_free (self);
}

const char *
mr_test_database_get_url (const MrTestDatabase *self)
{
  return self->url;
}

gboolean
mr_test_database_is (const MrTestDatabase *self, const char *technology)
{
  return g_str_equal (self->server->technology, technology);
}

void
mr_test_database_run (MrTestDatabase *self, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  self->server->run (self->connection, sql, NULL);
}

char *
mr_test_database_list (MrTestDatabase *self, const char *sql)
{
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (g_free);

  self->server->run (self->connection, sql, rows);
  return mr_test_rows_join (rows);
}

void
mr_test_database_reverse (MrTestDatabase *self, MrEdit *edit, const char *connection)
{
  g_autoptr (MrReversal) reversal = NULL;
  g_autoptr (GError) error = NULL;

  mr_edit_connect (edit, connection, self->url, NULL, &error);
  g_assert_no_error (error);
  reversal = mr_reverse_read (mr_edit_get_draft (edit), connection, NULL, NULL, NULL, NULL, &error);
  g_assert_no_error (error);
  g_ptr_array_unref (mr_reverse_merge (edit, reversal, &error));
  g_assert_no_error (error);
}
