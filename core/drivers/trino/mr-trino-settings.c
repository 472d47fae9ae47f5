/* The parts of a URL: what they mean, and the form that asks for them. */
#include "drivers/mr-address.h"
#include "drivers/trino/mr-trino-protocol.h"
#include "drivers/trino/mr-trino.h"

#define PLAIN_PORT 8080
#define TLS_PORT 443
#define DEFAULT_RETRY_SECONDS 60
#define PROPERTY "session."

static const MrAddressChoice encrypting[] = {
  { "", N_ ("With a password, an authority or port 443") },
  { "1", N_ ("Always") },
  { "0", N_ ("Never") },
  { 0 },
};

static const MrAddressChoice signing_in[] = {
  { "", N_ ("A password") },
  { "token", N_ ("An access token") },
  { 0 },
};

static const MrAddressField fields[] = {
  { MR_ADDRESS_HOST, N_ ("Host"), "127.0.0.1" },
  { MR_ADDRESS_PORT, N_ ("Port"), G_STRINGIFY (PLAIN_PORT) },
  { MR_ADDRESS_PATH, N_ ("Catalog/Schema") },
  { MR_ADDRESS_USER, N_ ("User") },
  { "auth", N_ ("The Password Is"), .choices = signing_in },
  { "staging", N_ ("Staging Folder") },
  { "staging-uri", N_ ("Its Address in the Cluster") },
  { "staging-catalog", N_ ("Hive Catalog for Staging") },
  { "tls", N_ ("Encrypt"), .choices = encrypting, .is_for_tls = TRUE },
  { "ca", N_ ("Authority’s Certificate"), .is_file = TRUE, .is_for_tls = TRUE },
  { 0 },
};

const MrAddressForm mr_trino_form = { fields };

static gboolean
refuse (const MrLocation *location, const char *why, GError **error)
{
  return mr_fail (error, MR_ERROR_INVALID, _ ("The URL of connection “%s” cannot be used. %s"),
                  location->connection, why);
}

/* Each of these goes into a header. */
static gboolean
is_word (const char *text)
{
  for (const char *p = text; *p != '\0'; p++)
    if (!g_ascii_isprint (*p))
      return FALSE;
  return *text != '\0';
}

static gboolean
take_option (MrTrinoSettings *self, const MrLocation *location, const char *name, const char *value,
             GError **error)
{
  g_autofree char *unknown = NULL;
  gint64 seconds;

  if (g_str_has_prefix (name, PROPERTY) && is_word (name + strlen (PROPERTY)))
    g_hash_table_insert (self->properties, g_strdup (name + strlen (PROPERTY)), g_strdup (value));
  else if (g_str_equal (name, "tls") && (g_str_equal (value, "0") || g_str_equal (value, "1")))
    self->tls = *value == '1';
  else if (g_str_equal (name, "auth")
           && (g_str_equal (value, "token") || g_str_equal (value, "password")))
    self->has_token = *value == 't';
  else if (g_str_equal (name, "retry")
           && g_ascii_string_to_signed (value, 10, 0, G_MAXINT32, &seconds, NULL))
    self->patience = seconds * G_USEC_PER_SEC;
  else if (g_str_equal (name, "ca"))
    self->authorities = g_canonicalize_filename (value, location->home);
  else if (g_str_equal (name, "staging"))
    self->staging = g_canonicalize_filename (value, location->home);
  else if (g_str_equal (name, "staging-uri"))
    self->staging_uri = g_strdup (value);
  else if (g_str_equal (name, "staging-catalog"))
    self->staging_catalog = g_strdup (value);
  else
    unknown = g_strdup_printf (
        _ ("The option “%s” is unknown, or has a wrong value. There are tls=0|1, ca=FILE, "
           "auth=password|token, retry=SECONDS, staging=FOLDER, staging-uri=URI, "
           "staging-catalog=NAME and session.NAME=VALUE."),
        name);
  return unknown == NULL || refuse (location, unknown, error);
}

static gboolean
take_options (MrTrinoSettings *self, const MrLocation *location, const char *query, GError **error)
{
  g_autoptr (GHashTable) options =
      g_uri_parse_params (query != NULL ? query : "", -1, "&", G_URI_PARAMS_NONE, NULL);
  GHashTableIter iter;
  gpointer name, value;

  if (options == NULL)
    return refuse (location, _ ("Write its options as ?name=value&name=value."), error);
  self->tls =
      location->password != NULL || self->port == TLS_PORT || g_hash_table_contains (options, "ca");
  for (g_hash_table_iter_init (&iter, options); g_hash_table_iter_next (&iter, &name, &value);)
    if (!take_option (self, location, name, value, error))
      return FALSE;
  if (self->staging != NULL && self->staging_uri == NULL)
    self->staging_uri = g_strconcat ("file://", self->staging, NULL);
  if (self->staging_catalog == NULL)
    self->staging_catalog = g_strdup ("hive");
  return TRUE;
}

static gboolean
take_address (MrTrinoSettings *self, const MrLocation *location, GError **error)
{
  g_autofree char *url = g_strconcat ("trino:", location->address, NULL);
  g_autoptr (GUri) uri = g_uri_parse (url, G_URI_FLAGS_ENCODED_QUERY, NULL);
  g_auto (GStrv) path = g_strsplit (uri != NULL ? g_uri_get_path (uri) : "", "/", -1);
  const char *user = uri != NULL && g_strcmp0 (g_uri_get_userinfo (uri), "") != 0
                         ? g_uri_get_userinfo (uri)
                         : NULL;

  if (uri == NULL || g_uri_get_host (uri) == NULL || *g_uri_get_host (uri) == '\0'
      || g_strv_length (path) != 3 || !is_word (path[1]) || !is_word (path[2])
      || (user != NULL && !is_word (user)))
    return refuse (location, _ ("Write trino://user@host:port/catalog/schema, in ASCII."), error);
  self->host = g_ascii_strdown (g_uri_get_host (uri), -1);
  self->port = g_uri_get_port (uri);
  self->user = g_strdup (user);
  self->catalog = g_ascii_strdown (path[1], -1);
  self->schema = g_ascii_strdown (path[2], -1);
  return take_options (self, location, g_uri_get_query (uri), error);
}

MrTrinoSettings *
mr_trino_settings_new (const MrLocation *location, GError **error)
{
  g_autoptr (MrTrinoSettings) self = g_new0 (MrTrinoSettings, 1);

  self->patience = (gint64) DEFAULT_RETRY_SECONDS * G_USEC_PER_SEC;
  self->properties = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (!take_address (self, location, error))
    return NULL;
  if (self->port < 0)
    self->port = self->tls ? TLS_PORT : PLAIN_PORT;
  /* A token names its own user. */
  if (self->user == NULL && !self->has_token)
    self->user = g_strdup (g_get_user_name ());
  return g_steal_pointer (&self);
}

void
mr_trino_settings_free (MrTrinoSettings *self)
{
  g_free (self->host);
  g_free (self->user);
  g_free (self->catalog);
  g_free (self->schema);
  g_free (self->authorities);
  g_free (self->staging);
  g_free (self->staging_uri);
  g_free (self->staging_catalog);
  g_hash_table_unref (self->properties);
  g_free (self);
}
