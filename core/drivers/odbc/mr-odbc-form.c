/* The parts of a connection string that a form asks for. */
#include "drivers/mr-address.h"
#include "drivers/odbc/mr-odbc-session.h"
#include "drivers/odbc/mr-odbc.h"

#define NAME_SIZE 256

static GStrv
list_sources (void)
{
  g_autoptr (GStrvBuilder) names = g_strv_builder_new ();
  SQLHANDLE environment = NULL;
  char name[NAME_SIZE];
  char driver[NAME_SIZE];

  if (!SQL_SUCCEEDED (SQLAllocHandle (SQL_HANDLE_ENV, SQL_NULL_HANDLE, &environment)))
    return g_strv_builder_end (names);
  SQLSetEnvAttr (environment, SQL_ATTR_ODBC_VERSION, MR_ODBC_NUMBER (SQL_OV_ODBC3), 0);
  for (SQLUSMALLINT step = SQL_FETCH_FIRST;
       SQL_SUCCEEDED (SQLDataSources (environment, step, (SQLCHAR *) name, sizeof name, NULL,
                                      (SQLCHAR *) driver, sizeof driver, NULL));
       step = SQL_FETCH_NEXT)
    if (g_utf8_validate (name, -1, NULL))
      g_strv_builder_add (names, name);
  SQLFreeHandle (SQL_HANDLE_ENV, environment);
  return g_strv_builder_end (names);
}

static const MrAddressChoice no_source[] = {
  { "", N_ ("None; use a connection string") },
  { 0 },
};

static const MrAddressField fields[] = {
  { "DSN", N_ ("Data Source"), .choices = no_source, .list = list_sources },
  { "UID", N_ ("User") },
  { 0 },
};

const MrAddressForm mr_odbc_form = { fields, .first_key = "DSN", .password_file = "odbc.ini" };
