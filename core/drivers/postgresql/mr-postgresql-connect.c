/* From a URL to a connection that is ready for use. */
#include "base/mr-secret.h"
#include "drivers/mr-authorities.h"
#include "drivers/mr-location.h"
#include "drivers/postgresql/mr-postgresql-session.h"

#include <poll.h>
#include <sys/socket.h>

#define NAP_MS 100
#define OLDEST_SERVER 150000

G_DEFINE_AUTOPTR_CLEANUP_FUNC (PQconninfoOption, PQconninfoFree)

/* Whatever the server and the role prefer, values must have one spelling. The search path is fixed,
 * or a role named millrace would find its tables in Millrace's own schema once that exists. A
 * server that checks on its client frees the locks of a killed runner in the middle of a statement.
 * Rows that a policy hides would pass for deleted, so that fails unless someone has asked for it.
 * An idle session holds a runner's lock.
 */
static const char settings[] =
    "SET DateStyle = 'ISO, YMD'; SET IntervalStyle = postgres; SET extra_float_digits = 3;"
    "SET bytea_output = hex; SET standard_conforming_strings = on; SET array_nulls = on;"
    "SET transform_null_equals = off; SET quote_all_identifiers = off; SET xmloption = content;"
    "SET client_min_messages = error; SET jit = off; SET TimeZone = %s; SET lock_timeout = %d;"
    "SET tcp_keepalives_idle = %d; SET tcp_keepalives_interval = 10; SET tcp_keepalives_count = 3;"
    "SET idle_session_timeout = 0; SELECT " MR_POSTGRESQL_COMMIT_SAFELY (
        "false") ";"
                 "SELECT set_config(name, 'off', false) FROM pg_settings"
                 " WHERE name = 'row_security' AND source = 'default';"
                 "SELECT set_config('search_path', coalesce(string_agg(quote_ident(name), ', '), "
                 "''), false),"
                 " CASE WHEN version() LIKE '%%linux%%'"
                 " THEN set_config('client_connection_check_interval', '1s', false) END"
                 " FROM unnest(current_schemas(false)) AS name WHERE name <> 'millrace'";

static const char *
get_option (const PQconninfoOption *options, const char *keyword)
{
  for (; options->keyword != NULL; options++)
    if (g_str_equal (options->keyword, keyword))
      return options->val;
  return NULL;
}

/* libpq's own complaint repeats the URL, of which a variable may have given a secret part. */
static PQconninfoOption *
parse_url (const MrLocation *location, GError **error)
{
  g_autofree char *url = g_strconcat ("postgresql:", location->address, NULL);
  char *complaint = NULL;
  g_autoptr (PQconninfoOption) options = PQconninfoParse (url, &complaint);
  const char *port = options != NULL ? get_option (options, "port") : NULL;
  const char *unknown =
      complaint != NULL ? strstr (complaint, "invalid URI query parameter: ") : NULL;
  g_autofree char *option = unknown != NULL ? g_strdup (strchr (unknown, ':') + 2) : NULL;

  PQfreemem (complaint);
  if (option != NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The URL of connection “%s” has the option %s, which libpq does not "
                            "know. Correct it, or leave it out."),
                         location->connection, g_strchomp (option));
  if (options == NULL || !g_str_has_prefix (location->address, "//")
      || (port != NULL && port[strspn (port, "0123456789,")] != '\0'))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("The URL of connection “%s” is malformed. Write it as "
                            "postgresql://user@host:port/database."),
                         location->connection);
  return g_steal_pointer (&options);
}

/* Another user, search path or demand on TLS makes another place, as one session serves a place. */
char *
mr_postgresql_identify (const MrLocation *location)
{
  static const char *const immaterial[] = { "application_name", "connect_timeout", "passfile",
                                            "password",         "sslpassword",     NULL };
  g_autoptr (PQconninfoOption) options = parse_url (location, NULL);
  GString *identity;

  if (options == NULL)
    return NULL;
  identity = g_string_new (NULL);
  for (const PQconninfoOption *each = options; each->keyword != NULL; each++)
    {
      const char *value = each->val;

      if (value == NULL && each->envvar != NULL && get_option (options, "service") == NULL)
        value = g_getenv (each->envvar);
      if (g_strcmp0 (value, each->compiled) == 0 || value == NULL
          || g_strv_contains (immaterial, each->keyword))
        continue;
      if (g_str_equal (each->keyword, "host") && g_ascii_strcasecmp (value, "localhost") == 0)
        value = "127.0.0.1";
      g_string_append_printf (identity, "%s='%s' ", each->keyword, value);
    }
  return g_string_free (identity, FALSE);
}

/* Returns: (transfer none) (nullable): a file that the URL names, from the repository's folder. */
static const char *
find_file (const MrLocation *location, const PQconninfoOption *options, const char *keyword,
           GPtrArray *paths)
{
  const char *path = get_option (options, keyword);

  if (path == NULL || location->home == NULL || *path == '\0' || g_str_equal (path, "system"))
    return NULL;
  g_ptr_array_add (paths, g_canonicalize_filename (path, location->home));
  return paths->pdata[paths->len - 1];
}

/* What Millrace adds to the user's settings. Each is NULL where those stand. */
typedef struct
{
  const char *mode, *authorities;
} Tls;

/* Returns: (transfer full): the options after the environment and a service file have had their
 * say. Only a connection tells those, so this one is given a value that stops it from dialling. */
static PQconninfoOption *
settle_options (const MrLocation *location)
{
  g_autofree char *url = g_strconcat ("postgresql:", location->address, NULL);
  g_autoptr (PGconn) conn =
      PQconnectStartParams ((const char *[]){ "dbname", "password", "channel_binding", NULL },
                            (const char *[]){ url, "-", "-", NULL }, TRUE);

  return PQconninfo (conn);
}

static char **
split_option (const PQconninfoOption *options, const char *keyword)
{
  const char *list = get_option (options, keyword);

  return g_strsplit (list != NULL ? list : "", ",", -1);
}

/* A host's address, where one is given, counts rather than its name. */
static gboolean
stays_local (const PQconninfoOption *options)
{
  g_auto (GStrv) names = split_option (options, "host");
  g_auto (GStrv) addresses = split_option (options, "hostaddr");
  guint n_names = g_strv_length (names), n_addresses = g_strv_length (addresses);

  for (guint i = 0; i < MAX (n_names, n_addresses); i++)
    {
      const char *host = i < n_addresses && *addresses[i] != '\0' ? addresses[i]
                         : i < n_names                            ? names[i]
                                                                  : "";

      if (strchr ("/@", *host) == NULL && !mr_host_is_loopback (host))
        return FALSE;
    }
  return TRUE;
}

/* libpq's default would hand the password to whoever answers. The system's authorities serve only
 * where the name is checked too, as anyone can have a certificate from them. */
static Tls
choose_tls (const MrLocation *location, const PQconninfoOption *options)
{
  g_autoptr (PQconninfoOption) settled = settle_options (location);
  g_autofree char *own = g_build_filename (g_get_home_dir (), ".postgresql", "root.crt", NULL);
  const char *mode = get_option (settled, "sslmode");
  const char *root = get_option (settled, "sslrootcert");
  gboolean stated = get_option (options, "sslmode") != NULL || g_getenv ("PGSSLMODE") != NULL
                    || g_strcmp0 (mode, "prefer") != 0;
  gboolean system = g_strcmp0 (root, "system") == 0;
  Tls tls = { 0 };

  if (!stated && (system || !stays_local (settled)))
    mode = tls.mode = "verify-full";
  if (g_strcmp0 (mode, "verify-full") == 0
      && (system || (root == NULL && !g_file_test (own, G_FILE_TEST_EXISTS))))
    tls.authorities = mr_authorities_get_system_file ();
  return tls;
}

static PGconn *
start (const MrLocation *location, const PQconninfoOption *options, Tls tls, const char *keyword,
       const char *value)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *url = g_strconcat ("postgresql:", location->address, NULL);
  /* The URL overrides what comes before it, and is overridden by what follows. */
  const char *pairs[][2] = {
    { "fallback_application_name", "millrace" },
    { "keepalives_idle", G_STRINGIFY (MR_KEEPALIVE_SECONDS) },
    { "keepalives_interval", "10" },
    { "keepalives_count", "3" },
    { "dbname", url },
    { "client_encoding", "UTF8" },
    { "password", location->password },
    { "passfile", find_file (location, options, "passfile", paths) },
    { "sslrootcert", find_file (location, options, "sslrootcert", paths) },
    { "sslcert", find_file (location, options, "sslcert", paths) },
    { "sslkey", find_file (location, options, "sslkey", paths) },
    { "sslcrl", find_file (location, options, "sslcrl", paths) },
    { "sslmode", tls.mode },
    { "sslrootcert", tls.authorities },
    { keyword, value },
  };
  const char *keywords[G_N_ELEMENTS (pairs) + 1] = { 0 };
  const char *values[G_N_ELEMENTS (pairs) + 1] = { 0 };

  for (gsize i = 0; i < G_N_ELEMENTS (pairs); i++)
    {
      keywords[i] = pairs[i][0];
      values[i] = pairs[i][1];
    }
  return PQconnectStartParams (keywords, values, TRUE);
}

static gint64
get_timeout (PGconn *conn)
{
  g_autoptr (PQconninfoOption) options = PQconninfo (conn);
  const char *text = options != NULL ? get_option (options, "connect_timeout") : NULL;
  gint64 seconds = text != NULL ? g_ascii_strtoll (text, NULL, 10) : MR_CONNECT_SECONDS;

  return (seconds > 0 ? MIN (seconds, G_MAXINT32) : G_MAXINT32) * G_USEC_PER_SEC;
}

/* libpq keeps no time here. A socket that is shut makes it fail, or try the URL's next host. */
static gboolean
await_socket (PGconn *conn, short events, gboolean *late, GCancellable *cancellable, GError **error)
{
  struct pollfd socket = { PQsocket (conn), events, 0 };
  gint64 deadline = g_get_monotonic_time () + get_timeout (conn);

  while (poll (&socket, 1, NAP_MS) <= 0)
    {
      if (!mr_check_cancelled (cancellable, error))
        return FALSE;
      if (g_get_monotonic_time () >= deadline)
        {
          *late = TRUE;
          shutdown (socket.fd, SHUT_RDWR);
          break;
        }
    }
  return TRUE;
}

/* The server's refusal comes as text only, with its code as long as errors are verbose. */
static gboolean
explain_refusal (const MrLocation *location, PGconn *conn, Tls tls, gboolean late, GError **error)
{
  g_autofree char *text = mr_secret_scrub (PQerrorMessage (conn), location->password);
  g_autoptr (GRegex) noise = g_regex_new ("(?<=  )[0-9A-Z]{5}: |\\n(\\t|LOCATION).*", 0, 0, NULL);
  g_autofree char *cause = g_regex_replace_literal (noise, text, -1, 0, "", 0, NULL);
  gboolean answered = g_regex_match_simple ("  (?!57P|53300|08006)[0-9A-Z]{5}: ", text, 0, 0);
  gboolean local =
      g_regex_match_simple ("SSL|certificate|invalid .*value|service|authentication", text, 0, 0)
      && strstr (text, "SYSCALL") == NULL && strstr (text, "translate host") == NULL;
  gboolean login = PQconnectionNeedsPassword (conn) || strstr (text, " 28P01: ") != NULL;
  const char *name = location->connection;

  g_strdelimit (g_strchomp (cause), "\n", ' ');
  if (login)
    mr_location_tell_refusal (location);
  if (login)
    return mr_fail (error, MR_ERROR_REFUSED,
                    PQconnectionNeedsPassword (conn)
                        ? _ ("Connection “%s” needs the password of user “%s”. Put it in "
                             "~/.pgpass, or write user:${VARIABLE}@ in the URL.")
                        : _ ("Connection “%s”: the server refused the password of user “%s”. Check "
                             "the variable, ~/.pgpass or keyring entry that gives it."),
                    name, PQuser (conn));
  if (tls.mode != NULL && local && !answered
      && g_regex_match_simple ("SSL|certificate", text, 0, 0))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” leads to another computer, which did not prove who it is: "
                       "%s. Add sslrootcert=FILE to the URL, with its authority's certificate, or "
                       "sslmode=prefer if you trust the network."),
                    name, cause);
  if (answered || local)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” was refused: %s. Check its URL and the server's settings."),
                    name, cause);
  if (late)
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("Connection “%s”: the server at %s, port %s, did not answer in time. Check "
                       "the URL and the network, or raise the URL's connect_timeout."),
                    name, PQhost (conn), PQport (conn));
  return mr_fail (error, MR_ERROR_TRANSIENT,
                  _ ("Connection “%s” cannot reach its server: %s. Start the server, or correct "
                     "the URL."),
                  name, cause);
}

/* In the name of a zone, PostgreSQL counts an offset westwards. */
static char *
quote_zone (GTimeZone *zone)
{
  const char *name = g_time_zone_get_identifier (zone);
  int east = g_time_zone_get_offset (zone, 0);
  int size = ABS (east);

  if (strchr ("+-Z", name[0]) == NULL || g_ascii_isalpha (name[1]))
    return mr_dialect_quote_text (mr_dialect_postgresql (), name);
  return g_strdup_printf ("'<%c%02d%02d>%c%02d:%02d:%02d'", east < 0 ? '-' : '+', size / 3600,
                          size / 60 % 60, east < 0 ? '+' : '-', size / 3600, size / 60 % 60,
                          size % 60);
}

static gboolean
configure (const MrLocation *location, PGconn *conn, GCancellable *cancellable, GError **error)
{
  MrPostgresql borrowed = { { .location = (MrLocation *) location, .cancellable = cancellable },
                            conn };
  g_autofree char *zone = quote_zone (location->zone);
  g_autofree char *sql = NULL;
  g_autoptr (PGresult) result = NULL;
  gint64 wait;

  if (PQserverVersion (conn) < OLDEST_SERVER)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” leads to PostgreSQL %s, but version 15 or later is needed. "
                       "Reach an older server through ODBC."),
                    location->connection, PQparameterStatus (conn, "server_version"));
  if (!mr_location_read_lock_wait (&wait, error))
    return FALSE;
  sql = g_strdup_printf (settings, zone, (int) CLAMP (wait / 1000, 1, G_MAXINT32),
                         MR_KEEPALIVE_SECONDS);
  if (location->tag != NULL)
    {
      g_autofree char *tag = mr_dialect_quote_text (mr_dialect_postgresql (), location->tag);
      g_autofree char *rest = sql;

      sql = g_strdup_printf ("%s; SELECT pg_advisory_lock_shared(hashtextextended(%s, 0))", rest,
                             tag);
    }
  result = mr_postgresql_exec (&borrowed, sql, error);
  return result != NULL;
}

static void
ignore_notice (void *data, const char *message)
{
}

PGconn *
mr_postgresql_connect (const MrLocation *location, const char *keyword, const char *value,
                       GCancellable *cancellable, GError **error)
{
  g_autoptr (PQconninfoOption) options = parse_url (location, error);
  g_autoptr (PGconn) conn = NULL;
  PostgresPollingStatusType state = PGRES_POLLING_WRITING;
  gboolean late = FALSE;
  Tls tls;

  if (options == NULL)
    return NULL;
  tls = choose_tls (location, options);
  conn = start (location, options, tls, keyword, value);
  PQsetNoticeProcessor (conn, ignore_notice, NULL);
  PQsetErrorVerbosity (conn, PQERRORS_VERBOSE);
  while (PQstatus (conn) != CONNECTION_BAD && state != PGRES_POLLING_OK)
    {
      if (!await_socket (conn, state == PGRES_POLLING_READING ? POLLIN : POLLOUT, &late,
                         cancellable, error))
        return NULL;
      state = PQconnectPoll (conn);
    }
  if (PQstatus (conn) != CONNECTION_OK)
    {
      explain_refusal (location, conn, tls, late, error);
      return NULL;
    }
  PQsetErrorVerbosity (conn, PQERRORS_TERSE);
  PQsetnonblocking (conn, TRUE);
  return configure (location, conn, cancellable, error) ? g_steal_pointer (&conn) : NULL;
}
