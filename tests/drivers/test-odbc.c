/* The ways in which ODBC lets a driver report a failure, played by SQLite's driver. */
#include "drivers/mr-location.h"
#include "drivers/odbc/mr-odbc.h"
#include "mr-test-files.h"

#include <sql.h>
#include <sqlext.h>

typedef enum
{
  TELLS_BY_WARNING,
  TELLS_IN_LATER_RESULT,
} Manner;

static Manner manner;
static gboolean untold;

/* NOLINTBEGIN(bugprone-reserved-identifier): the names are the linker's. */
gpointer __real_mr_library_find (const char *soname, const char *name, gpointer *out_address);
gpointer __wrap_mr_library_find (const char *soname, const char *name, gpointer *out_address);
/* NOLINTEND(bugprone-reserved-identifier) */

static gpointer real_set_attribute, real_execute;

/* No status of a row is given. */
static SQLRETURN
set_attribute (SQLHSTMT handle, SQLINTEGER attribute, SQLPOINTER value, SQLINTEGER length)
{
  if (attribute == SQL_ATTR_PARAM_STATUS_PTR)
    return SQL_SUCCESS;
  return ((__typeof__ (set_attribute) *) real_set_attribute) (handle, attribute, value, length);
}

static SQLRETURN
execute (SQLHSTMT handle)
{
  SQLRETURN result = ((__typeof__ (execute) *) real_execute) (handle);

  if (result != SQL_ERROR)
    return result;
  untold = manner == TELLS_IN_LATER_RESULT;
  return untold ? SQL_SUCCESS : SQL_SUCCESS_WITH_INFO;
}

static SQLRETURN
more_results (SQLHSTMT handle)
{
  return untold ? SQL_ERROR : SQL_NO_DATA;
}

/* Puts those three before the driver manager's own. */
gpointer
__wrap_mr_library_find (const char *soname, const char *name, gpointer *out_address)
{
  if (g_str_equal (name, "SQLSetStmtAttr")
      && __real_mr_library_find (soname, name, &real_set_attribute) != NULL)
    return set_attribute;
  if (g_str_equal (name, "SQLExecute")
      && __real_mr_library_find (soname, name, &real_execute) != NULL)
    return execute;
  if (g_str_equal (name, "SQLMoreResults"))
    return more_results;
  return __real_mr_library_find (soname, name, out_address);
}

static void
test_failed_row (gconstpointer data)
{
  const MrDriver *driver = &mr_odbc_driver;
  MrTestFolder *folder = mr_test_folder_new ();
  g_autofree char *address = g_strdup_printf ("Driver=libsqlite3odbc.so;Database=%s/a.db", folder);
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (GError) error = NULL;
  g_autoptr (MrDatastore) table = mr_datastore_new ("db", "t");
  g_autoptr (MrBatch) rows = mr_batch_new (1);
  MrLocation location = { driver, "db", address, zone };
  MrSession *session = driver->open (&location, MR_ACCESS_WRITE, NULL, &error);
  MrWriter *writer;

  manner = (Manner) GPOINTER_TO_INT (data);
  untold = FALSE;
  g_assert_no_error (error);
  g_assert_true (
      driver->execute (session, "CREATE TABLE t (n integer CHECK (n <> 2))", NULL, NULL));
  mr_datastore_add_column (table, "n", mr_type_of (MR_KIND_INTEGER));
  for (int n = 1; n <= 3; n++)
    *mr_batch_add_row (rows) = mr_value_integer (n);
  writer = driver->write (session, table, MR_TABLE_USER, table->columns, &error);
  g_assert_no_error (error);
  g_assert_false (writer->write (writer, rows, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_CONSTRAINT);
  writer->free (writer);
  mr_session_close (session);
  mr_test_folder_free (folder);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_data_func ("/odbc/failure-as-warning", GINT_TO_POINTER (TELLS_BY_WARNING),
                        test_failed_row);
  g_test_add_data_func ("/odbc/failure-in-later-result", GINT_TO_POINTER (TELLS_IN_LATER_RESULT),
                        test_failed_row);
  return g_test_run ();
}
