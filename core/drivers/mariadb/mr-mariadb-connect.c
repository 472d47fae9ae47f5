/* From a URL to a connection, and ways to get away from one that does not answer. */
#include "base/mr-secret.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mr-authorities.h"
#include "drivers/mr-errand.h"
#include "drivers/mr-keep-alive.h"
#include "drivers/mr-location.h"

#include <errmsg.h>
#include <errno.h>
#include <sys/socket.h>

#define LONGEST_TIMEOUT 86400

typedef enum
{
  OPTION_TEXT,
  OPTION_PATH,
  OPTION_SWITCH,
  OPTION_SECONDS,
} OptionKind;

/* Named as in the option files. */
static const struct
{
  const char *name;
  enum mysql_option option;
  OptionKind kind;
} options[] = {
  { "socket", MARIADB_OPT_UNIXSOCKET, OPTION_PATH },
  { "defaults-file", MYSQL_READ_DEFAULT_FILE, OPTION_PATH },
  { "defaults-group", MYSQL_READ_DEFAULT_GROUP },
  { "connect-timeout", MYSQL_OPT_CONNECT_TIMEOUT, OPTION_SECONDS },
  { "ssl", MYSQL_OPT_SSL_ENFORCE, OPTION_SWITCH },
  { "ssl-verify-server-cert", MYSQL_OPT_SSL_VERIFY_SERVER_CERT, OPTION_SWITCH },
  { "ssl-ca", MYSQL_OPT_SSL_CA, OPTION_PATH },
  { "ssl-capath", MYSQL_OPT_SSL_CAPATH, OPTION_PATH },
  { "ssl-cert", MYSQL_OPT_SSL_CERT, OPTION_PATH },
  { "ssl-key", MYSQL_OPT_SSL_KEY, OPTION_PATH },
  { "ssl-passphrase", MARIADB_OPT_TLS_PASSPHRASE },
  { "ssl-cipher", MYSQL_OPT_SSL_CIPHER },
  { "ssl-crl", MYSQL_OPT_SSL_CRL, OPTION_PATH },
  { "tls-version", MARIADB_OPT_TLS_VERSION },
};

typedef struct
{
  MYSQL *handle;
  const char *connection;
  GUri *uri;
  const char *home;
  const char *host;
  char *socket; /* (nullable) */
  gboolean needs_tls, declines_tls;
  gboolean has_ca;
  gboolean chose_verifying;
} Dial;

static void
dial_clear (Dial *self)
{
  g_free (self->socket);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Dial, dial_clear)

static gboolean
fail_option (const Dial *self, const char *name, const char *wanted, GError **error)
{
  return mr_fail (error, MR_ERROR_INVALID, _ ("The option “%s” of connection “%s” must be %s."),
                  name, self->connection, wanted);
}

static gboolean
set_known_option (Dial *self, gsize index, const char *value, GError **error)
{
  const char *name = options[index].name;
  my_bool on = g_str_equal (value, "1") || g_str_equal (value, "true");
  guint64 number = 0;
  g_autofree char *path =
      options[index].kind == OPTION_PATH ? g_canonicalize_filename (value, self->home) : NULL;

  if (options[index].kind == OPTION_SWITCH && !on && !g_str_equal (value, "0")
      && !g_str_equal (value, "false"))
    return fail_option (self, name, _ ("true or false"), error);
  if (options[index].kind == OPTION_SECONDS
      && !g_ascii_string_to_unsigned (value, 10, 1, LONGEST_TIMEOUT, &number, NULL))
    return fail_option (self, name, _ ("a number of seconds"), error);
  if (g_str_equal (name, "defaults-file") && !g_file_test (path, G_FILE_TEST_EXISTS))
    return fail_option (self, name, _ ("a file that exists"), error);

  /* Set as an option, it would lose to the system's option file, and lead to another server. */
  if (options[index].option == MARIADB_OPT_UNIXSOCKET)
    {
      g_free (self->socket);
      self->socket = g_steal_pointer (&path);
    }
  else if (options[index].kind == OPTION_SWITCH)
    mysql_options (self->handle, options[index].option, &on);
  else if (options[index].kind == OPTION_SECONDS)
    mysql_options (self->handle, options[index].option, &(guint){ (guint) number });
  else
    mysql_options (self->handle, options[index].option, path != NULL ? path : value);
  self->needs_tls |= (g_str_has_prefix (name, "ssl") || g_str_has_prefix (name, "tls"))
                     && (on || options[index].kind != OPTION_SWITCH);
  self->declines_tls |= options[index].option == MYSQL_OPT_SSL_ENFORCE && !on;
  self->has_ca |= g_str_has_prefix (name, "ssl-ca");
  self->chose_verifying |= options[index].option == MYSQL_OPT_SSL_VERIFY_SERVER_CERT;
  return TRUE;
}

static gboolean
set_option (Dial *self, char *name, const char *value, GError **error)
{
  g_autoptr (GString) known = g_string_new (NULL);

  g_strdelimit (name, "_", '-');
  for (gsize i = 0; i < G_N_ELEMENTS (options); i++)
    {
      if (g_str_equal (name, options[i].name))
        return set_known_option (self, i, value, error);
      g_string_append_printf (known, "%s%s", i > 0 ? ", " : "", options[i].name);
    }
  return mr_fail (error, MR_ERROR_INVALID,
                  _ ("The URL of connection “%s” has the unknown option “%s”. Use one of %s."),
                  self->connection, name, known->str);
}

static gboolean
fail_malformed (const Dial *self, GError **error)
{
  return mr_fail (error, MR_ERROR_INVALID,
                  _ ("The URL of connection “%s” is malformed. Write it as "
                     "mariadb://user@host:port/database?option=value."),
                  self->connection);
}

static gboolean
set_options (Dial *self, GError **error)
{
  const char *query = g_uri_get_query (self->uri);
  g_autoptr (GError) failure = NULL;
  gboolean remote = !mr_host_is_loopback (self->host);
  GUriParamsIter iter;

  mysql_options (self->handle, MYSQL_READ_DEFAULT_GROUP, "millrace");
  mysql_options (self->handle, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  mysql_options (self->handle, MYSQL_OPT_CONNECT_TIMEOUT, &(guint){ MR_CONNECT_SECONDS });
  mysql_options (self->handle, MYSQL_OPT_LOCAL_INFILE, &(guint){ 1 });
  mysql_optionsv (self->handle, MYSQL_OPT_CONNECT_ATTR_ADD, "program_name", "millrace");
  g_uri_params_iter_init (&iter, query != NULL ? query : "", -1, "&", G_URI_PARAMS_NONE);
  for (;;)
    {
      g_autofree char *name = NULL;
      g_autofree char *value = NULL;

      if (!g_uri_params_iter_next (&iter, &name, &value, &failure))
        break;
      if (!set_option (self, name, value, error))
        return FALSE;
    }
  self->needs_tls |= remote && !self->declines_tls;
  if (self->needs_tls)
    mysql_options (self->handle, MYSQL_OPT_SSL_ENFORCE, &(my_bool){ TRUE });
  /* Unless it verifies, the library logs in without TLS where the server offers none. */
  if (!self->chose_verifying)
    mysql_options (self->handle, MYSQL_OPT_SSL_VERIFY_SERVER_CERT,
                   &(my_bool){ (my_bool) (self->has_ca || (remote && self->needs_tls)) });
  return failure == NULL || fail_malformed (self, error);
}

/* The name that the server asks for is never looked at. @data is the session, or NULL. */
static int
infile_open (void **out_state, const char *name, void *data)
{
  const MrMariadb *self = data;

  *out_state = data;
  return self == NULL || self->infile == NULL;
}

static int
infile_read (void *state, char *buffer, unsigned int size)
{
  MrMariadb *self = state;
  gsize count = MIN (size, self->infile->len - self->infile_sent);

  memcpy (buffer, self->infile->str + self->infile_sent, count);
  self->infile_sent += count;
  return (int) count;
}

static void
infile_close (void *state)
{
}

static int
infile_explain (void *state, char *buffer, unsigned int size)
{
  g_strlcpy (buffer, _ ("Millrace sends no local file to a server"), size);
  return CR_UNKNOWN_ERROR;
}

void
mr_mariadb_serve_infile (MrMariadb *self)
{
  mysql_set_local_infile_handler (self->handle, infile_open, infile_read, infile_close,
                                  infile_explain, self);
}

/* The library's own wait, but for the thread's cancellable. Returns: as poll() does. */
static int
wait_for_socket (my_socket socket, my_bool reading, int timeout)
{
  GCancellable *cancellable = g_cancellable_get_current ();
  GPollFD watched[2] = { { socket, reading ? G_IO_IN : G_IO_OUT } };
  gboolean both = g_cancellable_make_pollfd (cancellable, &watched[1]);
  int ready;

  do
    ready = g_poll (watched, both ? 2 : 1, timeout > 0 ? timeout : -1);
  while (ready < 0 && errno == EINTR);
  if (both)
    g_cancellable_release_fd (cancellable);
  if (ready >= 0 && watched[0].revents == 0)
    {
      errno = ETIMEDOUT;
      return 0;
    }
  return ready;
}

static const char *
unless_empty (const char *text)
{
  return text != NULL && *text != '\0' ? text : NULL;
}

static gboolean
fail_unproven (const Dial *self, const MrLocation *location, GError **error)
{
  g_autofree char *cause = mr_secret_scrub (mysql_error (self->handle), location->password);

  return mr_fail (error, MR_ERROR_REFUSED,
                  _ ("Connection “%s” leads to another computer, which did not prove who it is: "
                     "%s. Add ssl-ca=FILE to the URL, with its authority's certificate, or "
                     "ssl=false if you trust the network."),
                  self->connection, cause);
}

static gboolean
dial (const Dial *self, const MrLocation *location, GCancellable *cancellable, GError **error)
{
  const char *path = g_uri_get_path (self->uri);
  const char *database = unless_empty (path + (*path == '/'));
  gboolean connected;

  if (database == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” names no database. Add one after the host, as "
                       "in mariadb://user@host/shop."),
                    self->connection);
  mysql_set_local_infile_handler (self->handle, infile_open, infile_read, infile_close,
                                  infile_explain, NULL);
  mysql_optionsv (self->handle, MARIADB_OPT_IO_WAIT, wait_for_socket);
  if (cancellable != NULL)
    g_cancellable_push_current (cancellable);
  connected =
      mysql_real_connect (self->handle, self->host, unless_empty (g_uri_get_userinfo (self->uri)),
                          location->password, database, (guint) MAX (g_uri_get_port (self->uri), 0),
                          self->socket, CLIENT_FOUND_ROWS | CLIENT_MULTI_RESULTS)
      != NULL;
  if (cancellable != NULL)
    g_cancellable_pop_current (cancellable);
  if (!mr_check_cancelled (cancellable, error))
    return FALSE;
  if (!connected && mysql_errno (self->handle) == CR_SSL_CONNECTION_ERROR && !self->has_ca
      && !mr_host_is_loopback (self->host))
    return fail_unproven (self, location, error);
  if (!connected)
    return mr_mariadb_explain (location, self->handle, error);
  if (self->needs_tls && mysql_get_ssl_cipher (self->handle) == NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The server of connection “%s” offers no TLS. Give it a certificate, or "
                       "put ssl=false in the URL if you trust the network."),
                    self->connection);
  /* An option file may ask for it, and a new connection would have no transaction and no locks. */
  mysql_options (self->handle, MYSQL_OPT_RECONNECT, &(my_bool){ FALSE });
  mr_keep_alive (mysql_get_socket (self->handle));
  return TRUE;
}

static GUri *
parse_url (const MrLocation *location)
{
  g_autofree char *url = g_strconcat ("mariadb:", location->address, NULL);

  return g_str_has_prefix (location->address, "//")
             ? g_uri_parse (url, G_URI_FLAGS_ENCODED_QUERY, NULL)
             : NULL;
}

char *
mr_mariadb_identify (const MrLocation *location)
{
  g_autoptr (GUri) uri = parse_url (location);
  g_autofree char *host = uri != NULL ? g_ascii_strdown (g_uri_get_host (uri), -1) : NULL;

  if (uri == NULL)
    return NULL;
  return g_uri_join (G_URI_FLAGS_ENCODED_QUERY, "mariadb", g_uri_get_userinfo (uri), host,
                     g_uri_get_port (uri) != MARIADB_PORT ? g_uri_get_port (uri) : -1,
                     g_uri_get_path (uri), g_uri_get_query (uri), NULL);
}

MYSQL *
mr_mariadb_connect (const MrLocation *location, GCancellable *cancellable, GError **error)
{
  static gsize ready;
  g_autoptr (GUri) uri = parse_url (location);
  g_autoptr (MYSQL) handle = NULL;
  g_auto (Dial) self = { NULL, location->connection, uri, location->home };

  if (g_once_init_enter (&ready))
    {
      mysql_library_init (0, NULL, NULL);
      g_once_init_leave (&ready, 1);
    }
  if (uri == NULL)
    {
      fail_malformed (&self, error);
      return NULL;
    }
  /* A host from an option file would be reached before it could be judged. */
  self.host = unless_empty (g_uri_get_host (uri)) != NULL ? g_uri_get_host (uri) : "localhost";
  self.handle = handle = mysql_init (NULL);
  if (!set_options (&self, error) || !dial (&self, location, cancellable, error))
    return NULL;
  return g_steal_pointer (&handle);
}

typedef struct
{
  MrLocation *location;
  char *sql;
} Kill;

static void
send_kill (gpointer data)
{
  g_autofree Kill *self = data;
  g_autoptr (MYSQL) other = mr_mariadb_connect (self->location, NULL, NULL);

  if (other != NULL)
    mysql_query (other, self->sql);
  mr_location_free (self->location);
  g_free (self->sql);
}

/* A request that is still on its way could hit any later statement, so there is none. */
static void
kill_on_server (MrMariadb *self, const char *what)
{
  Kill kill = { mr_location_copy (self->session.location),
                g_strdup_printf ("KILL %s %lu", what, mysql_thread_id (self->handle)) };

  if (!mr_errand_run (send_kill, g_memdup2 (&kill, sizeof kill)))
    shutdown (self->socket, SHUT_RDWR);
}

void
mr_mariadb_interrupt (MrMariadb *self)
{
  kill_on_server (self, "QUERY");
}

static void
on_cancelled (GCancellable *cancellable, gpointer data)
{
  MrMariadb *self = data;

  self->cut = TRUE;
  shutdown (self->socket, SHUT_RDWR);
}

gulong
mr_mariadb_enter (MrMariadb *self)
{
  if (self->session.cancellable == NULL)
    return 0;
  return g_cancellable_connect (self->session.cancellable, G_CALLBACK (on_cancelled), self, NULL);
}

gboolean
mr_mariadb_leave (MrMariadb *self, gulong entry, GError **error)
{
  g_cancellable_disconnect (self->session.cancellable, entry);
  if (!self->cut)
    return TRUE;
  self->cut = FALSE;
  /* The server would finish the statement first, and hold the session's locks until then. */
  kill_on_server (self, "CONNECTION");
  return mr_check_cancelled (self->session.cancellable, error);
}
