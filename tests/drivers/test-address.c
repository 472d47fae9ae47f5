/* URLs as the fields of a form. */
#include "base/mr-secret.h"
#include "drivers/mr-address.h"

static void
test_round_trip (void)
{
  static const struct
  {
    const char *url, *stored, *secret, *field, *value;
  } cases[] = {
    { "postgresql://me@h:1/db?sslmode=require&x=a%26b", NULL, NULL, "x", "a&b" },
    { "postgres://me:a%40b@h/my%20db", "postgresql://me@h/my%20db", "a@b", MR_ADDRESS_PATH,
      "my db" },
    { "postgresql://me:p@ss/w?rd@h/db", "postgresql://me@h/db", "p@ss/w?rd", MR_ADDRESS_HOST, "h" },
    { "postgresql://h/db?password=p&a=1", "postgresql://h/db?a=1", "p", "a", "1" },
    { "postgresql://me:${P}@${H}:${N}/db", NULL, NULL, MR_ADDRESS_PORT, "${N}" },
    { "postgresql://a:1,b:2/db", NULL, NULL, MR_ADDRESS_HOST, "a:1,b" },
    { "postgresql://[::1]/db", NULL, NULL, MR_ADDRESS_HOST, "[::1]" },
    { "postgresql://%2Frun%2Fpg/db", NULL, NULL, MR_ADDRESS_HOST, "/run/pg" },
    { "mariadb://a%40b@h/db", NULL, NULL, MR_ADDRESS_USER, "a@b" },
    { "amqp://h/%2F", NULL, NULL, MR_ADDRESS_PATH, "/" },
    { "odbc:ERP", NULL, NULL, "DSN", "ERP" },
    { "odbc:dsn=ERP; UID=me;PWD={a;b}}}", "odbc:ERP;UID=me", "a;b}", "DSN", "ERP" },
    { "odbc:Driver={SQL Server};Server=db1;PWD=${P}", NULL, NULL, "Driver", "SQL Server" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const MrDriver *driver = mr_driver_for_url (cases[i].url, NULL);
      g_autoptr (MrAddress) address = driver != NULL ? mr_address_new (driver, cases[i].url) : NULL;
      g_autofree char *url = address != NULL ? mr_address_dup_url (address) : NULL;

      /* A build may leave a driver out. */
      if (address == NULL)
        continue;
      g_assert_cmpstr (url, ==, cases[i].stored != NULL ? cases[i].stored : cases[i].url);
      g_assert_cmpstr (mr_address_get_secret (address), ==, cases[i].secret);
      g_assert_cmpstr (mr_address_get (address, cases[i].field), ==, cases[i].value);
    }
}

static void
test_fields (void)
{
  static const struct
  {
    const char *field, *value, *url; /* NULL: it is not fit to store */
  } cases[] = {
    { MR_ADDRESS_HOST, "::1", "postgresql://[::1]:5432" },
    { MR_ADDRESS_PATH, "a?b=c", "postgresql://localhost:5432/a%3Fb%3Dc" },
    { "sslrootcert", "my ca/a.crt", "postgresql://localhost:5432?sslrootcert=my%20ca/a.crt" },
    { MR_ADDRESS_USER, "me:secret", NULL },
    { MR_ADDRESS_HOST, "me:secret@h", NULL },
  };
  const MrDriver *driver = mr_driver_for_url ("postgresql://", NULL);

  for (gsize i = 0; driver != NULL && i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrAddress) address = mr_address_new (driver, NULL);
      g_autofree char *url = NULL;

      mr_address_set (address, cases[i].field, cases[i].value);
      url = mr_address_dup_url (address);
      g_assert_cmpstr (mr_secret_check_address ("c", strchr (url, ':') + 1, NULL) ? url : NULL, ==,
                       cases[i].url);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/address/round-trip", test_round_trip);
  g_test_add_func ("/address/fields", test_fields);
  return g_test_run ();
}
