/* From a URL to an open connection, and what its driver tells of itself. */
#include "drivers/mr-authorities.h"
#include "drivers/mr-location.h"
#include "drivers/odbc/mr-odbc-session.h"

#define TEXT_SIZE 1024

/* Returns: (transfer full) (nullable): the value of @key in a connection string. */
static char *
find_option (const char *options, const char *key)
{
  g_autoptr (GRegex) regex = g_regex_new (
      "\\s*([^=;]*?)\\s*=\\s*(?|\\{((?:[^}]|\\}\\})*)\\}|([^;]*))", G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;

  for (g_regex_match (regex, options, 0, &match); g_match_info_matches (match);
       g_match_info_next (match, NULL))
    {
      g_autofree char *name = g_match_info_fetch (match, 1);

      if (g_ascii_strcasecmp (name, key) == 0)
        return g_strstrip (g_match_info_fetch (match, 2));
    }
  return NULL;
}

/* Returns: (transfer full): the driver that the section @name of @file names, or else @name. */
static char *
look_up_driver (const char *name, const char *file)
{
  char text[TEXT_SIZE] = "";

  SQLGetPrivateProfileString (name, "Driver", "", text, sizeof text, file);
  return g_strdup (*text != '\0' ? text : name);
}

static const MrOdbcProduct *
find_product (const char *options)
{
  g_autofree char *source = find_option (options, "DSN");
  g_autofree char *driver = find_option (options, "Driver");
  g_autofree char *library = NULL;

  if (driver == NULL)
    driver = source != NULL ? look_up_driver (source, "odbc.ini") : g_strdup ("");
  library = look_up_driver (driver, "odbcinst.ini");
  return mr_odbc_find_product (library);
}

static void
append_option (GString *options, const char *option)
{
  g_string_append_printf (options, "%s%s", g_str_has_suffix (options->str, ";") ? "" : ";", option);
}

/* Adds each of @defaults, which may be NULL, that @options does not set. */
static void
add_defaults (GString *options, const char *defaults)
{
  g_auto (GStrv) list = g_strsplit (defaults != NULL ? defaults : "", ";", -1);

  for (guint i = 0; list[i] != NULL; i++)
    {
      g_autofree char *key = g_strndup (list[i], strcspn (list[i], "="));
      g_autofree char *value = find_option (options->str, key);

      if (value == NULL)
        append_option (options, list[i]);
    }
}

/* Returns: (transfer full): the value of @key in @options or else in their DSN; "" if none. */
static char *
find_setting (const char *options, const char *key)
{
  g_autofree char *source = find_option (options, "DSN");
  char *value = find_option (options, key);
  char text[TEXT_SIZE] = "";

  if (value == NULL && source != NULL)
    SQLGetPrivateProfileString (source, key, "", text, sizeof text, "odbc.ini");
  return value != NULL ? value : g_strdup (text);
}

static gboolean
names_remote_host (const char *options, const char *key)
{
  g_autofree char *host = find_setting (options, key);

  return *host != '\0' && *host != '/' && !mr_host_is_loopback (host);
}

/* Left alone, these drivers hand the password to whoever answers. */
static gboolean
must_verify (const MrOdbcProduct *product, const char *options)
{
  const char *option = product->to_verify;
  g_autofree char *key = option != NULL ? g_strndup (option, strcspn (option, "=")) : NULL;
  g_autofree char *chosen = key != NULL ? find_setting (options, key) : NULL;

  return g_strcmp0 (chosen, "") == 0
         && (names_remote_host (options, "Server") || names_remote_host (options, "Servername"));
}

static char *
write_options (MrOdbc *self)
{
  const MrLocation *location = self->session.location;
  const char *address = location->address;
  GString *options = g_string_new (address[strcspn (address, "=;")] != '=' ? "DSN=" : NULL);

  g_string_append (options, address);
  self->product = find_product (options->str);
  add_defaults (options, self->product->options);
  self->verifies = must_verify (self->product, options->str);
  add_defaults (options, self->verifies ? self->product->to_verify : NULL);
  add_defaults (options, self->writes ? NULL : self->product->to_read);
  if (self->product->wait_option != NULL)
    {
      g_autofree char *wait = g_strdup_printf ("%s=%d", self->product->wait_option,
                                               (int) CLAMP (self->lock_wait / 1000, 1, G_MAXINT));

      add_defaults (options, wait);
    }
  if (location->password != NULL)
    {
      g_autoptr (GString) password = g_string_new (location->password);

      g_string_replace (password, "}", "}}", 0);
      append_option (options, "PWD={");
      g_string_append_printf (options, "%s}", password->str);
    }
  return g_string_free (options, FALSE);
}

/* Returns: (transfer full) (nullable): the text of SQLGetInfo, unless it is blank. */
static char *
dup_info (const MrOdbc *self, SQLUSMALLINT what)
{
  char text[TEXT_SIZE] = "";

  SQLGetInfo (self->link, what, text, sizeof text, NULL);
  return *g_strchomp (text) != '\0' ? g_strdup (text) : NULL;
}

static SQLUINTEGER
get_mask (const MrOdbc *self, SQLUSMALLINT what)
{
  SQLUINTEGER mask = 0;

  SQLGetInfo (self->link, what, &mask, sizeof mask, NULL);
  return mask;
}

char *
mr_odbc_ask (MrOdbc *self, const char *sql)
{
  g_autoptr (MrReader) reader =
      sql != NULL ? mr_odbc_query (&self->session, sql, NULL, NULL) : NULL;
  g_autoptr (MrBatch) rows = reader != NULL ? mr_reader_collect (reader, 1, NULL) : NULL;

  if (rows == NULL || rows->n_rows == 0 || rows->values[0].kind != MR_KIND_TEXT)
    return NULL;
  return g_strchomp (mr_value_to_string (&rows->values[0]));
}

/* ODBC has no call for this. Where no query is known to tell, each user has a schema. */
static char *
ask_schema (MrOdbc *self)
{
  const char *queries[] = { self->product->ask_schema, "SELECT CURRENT_SCHEMA",
                            "VALUES CURRENT_SCHEMA" };
  char *schema = NULL;

  for (gsize i = 0; schema == NULL && i < G_N_ELEMENTS (queries); i++)
    schema = mr_odbc_ask (self, queries[i]);
  return schema != NULL || self->abandoned ? schema : dup_info (self, SQL_USER_NAME);
}

static gboolean
start_session (MrOdbc *self, GError **error)
{
  const MrOdbcProduct *product = self->product;

  self->quote = dup_info (self, SQL_IDENTIFIER_QUOTE_CHAR);
  self->escape = dup_info (self, SQL_SEARCH_PATTERN_ESCAPE);
  SQLGetInfo (self->link, SQL_TXN_CAPABLE, &self->transactions, sizeof self->transactions, NULL);
  SQLGetFunctions (self->link, SQL_API_SQLMORERESULTS, &self->gives_more);
  if (product->set_up != NULL
      && !self->session.driver->execute (&self->session, product->set_up, NULL, error))
    return FALSE;
  if (!product->untyped && get_mask (self, SQL_CATALOG_USAGE) != 0)
    self->catalog = dup_info (self, SQL_DATABASE_NAME);
  if (!product->untyped && get_mask (self, SQL_SCHEMA_USAGE) != 0)
    self->schema = ask_schema (self);
  if (!mr_odbc_check_usable (self, error))
    return FALSE;
  if (!self->writes)
    SQLSetConnectAttr (self->link, SQL_ATTR_ACCESS_MODE, MR_ODBC_NUMBER (SQL_MODE_READ_ONLY), 0);
  return product->isolation == 0
         || SQL_SUCCEEDED (SQLSetConnectAttr (self->link, SQL_ATTR_TXN_ISOLATION,
                                              MR_ODBC_NUMBER (product->isolation), 0))
         || mr_odbc_fail (self, SQL_HANDLE_DBC, self->link, error);
}

typedef struct
{
  MrOdbc *session;
  char *options;
} Dial;

static void
dial (gpointer data)
{
  g_autofree Dial *self = data;
  g_autofree char *options = self->options;

  self->session->connected = SQL_SUCCEEDED (SQLDriverConnect (
      self->session->link, NULL, (SQLCHAR *) options, SQL_NTS, NULL, 0, NULL, SQL_DRIVER_NOPROMPT));
}

gboolean
mr_odbc_connect (MrOdbc *self, GError **error)
{
  if (!SQL_SUCCEEDED (SQLAllocHandle (SQL_HANDLE_ENV, SQL_NULL_HANDLE, &self->environment))
      || !SQL_SUCCEEDED (SQLSetEnvAttr (self->environment, SQL_ATTR_ODBC_VERSION,
                                        MR_ODBC_NUMBER (SQL_OV_ODBC3), 0))
      || !SQL_SUCCEEDED (SQLAllocHandle (SQL_HANDLE_DBC, self->environment, &self->link)))
    return mr_odbc_fail (self, SQL_HANDLE_ENV, self->environment, error);
  SQLSetConnectAttr (self->link, SQL_ATTR_LOGIN_TIMEOUT, MR_ODBC_NUMBER (MR_CONNECT_SECONDS), 0);
  self->abandoned =
      !mr_odbc_await (self, dial, g_memdup2 (&(Dial){ self, write_options (self) }, sizeof (Dial)));
  if (!mr_odbc_check_usable (self, error))
    return FALSE;
  if (!self->connected)
    return mr_odbc_fail (self, SQL_HANDLE_DBC, self->link, error);
  return start_session (self, error);
}
