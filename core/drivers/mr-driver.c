#include "drivers/mr-driver.h"

#include "drivers/file/mr-file.h"
#include "drivers/kafka/mr-kafka.h"
#include "drivers/mail/mr-mail.h"
#include "drivers/mariadb/mr-mariadb.h"
#include "drivers/odbc/mr-odbc.h"
#include "drivers/postgresql/mr-postgresql.h"
#include "drivers/rabbitmq/mr-rabbitmq.h"
#include "drivers/sqlite/mr-sqlite.h"
#include "drivers/text/mr-text.h"
#include "drivers/trino/mr-trino.h"
#include "mr-config.h"

/* The first is the embedded one. */
static const MrDriver *const built_in[] = {
  &mr_sqlite_driver,
  &mr_file_driver,
#ifdef MR_WITH_POSTGRESQL
  &mr_postgresql_driver,
#endif
#ifdef MR_WITH_MARIADB
  &mr_mariadb_driver,
#endif
#ifdef MR_WITH_ODBC
  &mr_odbc_driver,
#endif
#ifdef MR_WITH_TRINO
  &mr_trino_driver,
#endif
#ifdef MR_WITH_RABBITMQ
  &mr_rabbitmq_driver,
  &mr_rabbitmq_tls_driver,
#endif
#ifdef MR_WITH_KAFKA
  &mr_kafka_driver,
#endif
  &mr_text_driver,
#ifdef MR_WITH_MAIL
  &mr_mail_driver,
#endif
  NULL,
};

static const MrDriver *const *drivers = built_in;

void
mr_drivers_replace (const MrDriver *const *others)
{
  drivers = others != NULL ? others : built_in;
}

const MrDriver *const *
mr_drivers_get (void)
{
  return drivers;
}

static gboolean
has_scheme (const char *url, const char *scheme)
{
  return scheme != NULL && g_ascii_strncasecmp (url, scheme, strlen (scheme)) == 0
         && url[strlen (scheme)] == ':';
}

const MrDriver *
mr_driver_for_url (const char *url, GError **error)
{
  g_autoptr (GString) schemes = g_string_new (NULL);
  gsize length = strcspn (url, ":");

  for (const MrDriver *const *driver = drivers; *driver != NULL; driver++)
    {
      const char *scheme = (*driver)->technology;

      g_string_append_printf (schemes, "%s“%s:”", schemes->len > 0 ? ", " : "", scheme);
      if (!has_scheme (url, scheme) && !has_scheme (url, (*driver)->alias))
        continue;
      if (url[length + 1] == '\0')
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("The URL names no place. Add a path after “%s:”."), scheme);
      return *driver;
    }
  return mr_fail_null (
      error, MR_ERROR_INVALID,
      _ ("No driver takes this URL. Start it with one of %s, as in sqlite:shop.db."), schemes->str);
}

const MrDriver *
mr_driver_get_embedded (void)
{
  return drivers[0];
}

void
mr_source_facts_free (MrSourceFacts *self)
{
  g_ptr_array_unref (self->identity);
  g_clear_pointer (&self->details, g_variant_unref);
  g_clear_pointer (&self->cascades, g_ptr_array_unref);
  g_free (self->unlogged);
  g_free (self);
}
