#include "common/mr-keyring.h"

#include <glib/gi18n.h>
#include <libsecret/secret.h>

static const SecretSchema schema = {
  .name = "org.millrace.Connection",
  .attributes = { { "place", SECRET_SCHEMA_ATTRIBUTE_STRING } },
};

/* URL -> password, or NULL once the keyring is known to have none. */
static GHashTable *known;
G_LOCK_DEFINE_STATIC (known);
/* Held across a call to the keyring, so that one request to unlock it is shown at a time. */
G_LOCK_DEFINE_STATIC (service);

/* A keyring encrypts no attribute, and a variable may have put a second secret into the URL. */
static char *
dup_place (const char *url)
{
  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, url, -1);
}

static gboolean
recall (const char *url, char **out_password)
{
  gpointer password = NULL;
  gboolean found;

  G_LOCK (known);
  found = known != NULL && g_hash_table_lookup_extended (known, url, NULL, &password);
  *out_password = g_strdup (password);
  G_UNLOCK (known);
  return found;
}

static void
note (const char *url, const char *password, gboolean replace)
{
  G_LOCK (known);
  if (known == NULL)
    known = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  if (replace || !g_hash_table_contains (known, url))
    g_hash_table_insert (known, g_strdup (url), g_strdup (password));
  G_UNLOCK (known);
}

void
mr_keyring_remember (const char *url, const char *password)
{
  note (url, password, TRUE);
}

char *
mr_keyring_look_up (const char *url, gboolean at_once)
{
  g_autofree char *place = dup_place (url);
  char *password = NULL;
  char *stored;

  if (recall (url, &password) || at_once)
    return password;
  G_LOCK (service);
  stored = secret_password_lookup_sync (&schema, NULL, NULL, "place", place, NULL);
  G_UNLOCK (service);
  /* One that was typed meanwhile is the newer. */
  note (url, stored, FALSE);
  secret_password_free (stored);
  recall (url, &password);
  return password;
}

gboolean
mr_keyring_save (const char *url, GCancellable *cancellable, GError **error)
{
  g_autofree char *place = dup_place (url);
  g_autofree char *start = g_utf8_make_valid (url, (gssize) strcspn (url, "?;"));
  g_autofree char *label = g_strdup_printf (_ ("Millrace: %s"), start);
  g_autofree char *password = NULL;
  gboolean saved;

  G_LOCK (service);
  recall (url, &password);
  saved = password != NULL
          && secret_password_store_sync (&schema, SECRET_COLLECTION_DEFAULT, label, password,
                                         cancellable, error, "place", place, NULL);
  G_UNLOCK (service);
  return saved;
}

gboolean
mr_keyring_is_present (GCancellable *cancellable)
{
  g_autoptr (GError) error = NULL;

  G_LOCK (service);
  secret_password_free (
      secret_password_lookup_sync (&schema, cancellable, &error, "place", "", NULL));
  G_UNLOCK (service);
  return error == NULL;
}
