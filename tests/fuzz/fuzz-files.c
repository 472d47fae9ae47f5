/* Files, through the file driver: what it infers from a file, it must be able to read. */
#include "../drivers/file-fixture.h"
#include "fuzz.h"

#include <unistd.h>
#include <zip.h>

/* Between the parts of an input that stands for several files. */
#define DIVIDER "\n--\n"

static gboolean
read_all (Fixture *fixture, const MrDatastore *table)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *rows = fixture_read_text (fixture, table, &error);

  /* Some things are refused on purpose: a row of totals, or the day that only Excel has. */
  if (rows == NULL && error->code != MR_ERROR_REFUSED && error->code != MR_ERROR_LIMIT
      && strstr (error->message, "1900-02-29") == NULL)
    g_error ("%s", error->message);
  return rows != NULL;
}

static gboolean
read_sheet (Fixture *fixture, const char *properties)
{
  g_autoptr (MrDatastore) table = fixture_examine (fixture, properties, NULL);

  return table != NULL && table->columns->len > 0 && read_all (fixture, table);
}

/* The first byte picks the properties. */
gboolean
fuzz_csv (const char *text, gsize size)
{
  static const char *const choices[] = {
    "",
    "header=false",
    "quote=none separator=tab",
    "skip=1 null=NULL",
    "encoding=windows-1252",
    "decimal=comma date-order=dmy",
    "bad-rows=reject",
    "spreadsheet=true",
  };
  g_autoptr (Fixture) fixture = NULL;

  if (size == 0)
    return FALSE;
  fixture = fixture_new (NULL);
  mr_test_write (fixture->folder, "t.csv", text + 1, (gssize) size - 1);
  return read_sheet (fixture, choices[(guint8) *text % G_N_ELEMENTS (choices)]);
}

static void
add_part (zip_t *archive, const char *name, const char *text)
{
  zip_int64_t index =
      zip_file_add (archive, name, zip_source_buffer (archive, text, strlen (text), 0), 0);

  g_assert_cmpint (zip_set_file_compression (archive, (zip_uint64_t) index, ZIP_CM_STORE, 0), ==,
                   0);
}

#define RELATION(id, type, target)                                                                 \
  "<Relationship Id='" id "' Type='relationships/" type "' Target='" target "'/>"

/* The parts are packed here, as the checksums of an archive would stop any mutation. */
gboolean
fuzz_excel (const char *text, gsize size)
{
  static const char *const names[] = { "xl/sheet.xml", "xl/strings.xml", "xl/styles.xml",
                                       "xl/workbook.xml", "xl/table.xml" };
  g_auto (GStrv) parts = g_strsplit (text, DIVIDER, G_N_ELEMENTS (names));
  g_autoptr (Fixture) fixture = fixture_new (NULL);
  g_autofree char *path = g_build_filename (fixture->folder, "t.xlsx", NULL);
  zip_t *archive = zip_open (path, ZIP_CREATE, NULL);

  add_part (
      archive, "_rels/.rels",
      "<Relationships>" RELATION ("w", "officeDocument", "xl/workbook.xml") "</Relationships>");
  add_part (archive, "xl/_rels/workbook.xml.rels",
            "<Relationships>" RELATION ("a", "worksheet", "sheet.xml")
                RELATION ("b", "sharedStrings", "strings.xml")
                    RELATION ("c", "styles", "styles.xml") "</Relationships>");
  if (g_strv_length (parts) == G_N_ELEMENTS (names))
    add_part (archive, "xl/_rels/sheet.xml.rels",
              "<Relationships>" RELATION ("t", "table", "table.xml") "</Relationships>");
  for (guint i = 0; parts[i] != NULL; i++)
    add_part (archive, names[i], parts[i]);
  g_assert_cmpint (zip_close (archive), ==, 0);
  return read_sheet (fixture, "resource=t.xlsx");
}

static gboolean
read_document (Fixture *fixture, const MrDatastore *known)
{
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  g_autoptr (GPtrArray) family =
      mr_file_driver.describe_family (fixture->session, known, others, NULL);
  gboolean good = family != NULL;

  for (guint i = 0; good && i < family->len; i++)
    good = read_all (fixture, family->pdata[i]);
  return good;
}

/* A document, and then its schema if it has one. */
gboolean
fuzz_xsd (const char *text, gsize size)
{
  g_auto (GStrv) parts = g_strsplit (text, DIVIDER, 2);
  g_autoptr (Fixture) fixture = fixture_new (NULL);
  g_autoptr (MrDatastore) known = table_new ("resource=t.xml", NULL);
  /* Each path of a schema keeps a place in a cache, so there is only one. */
  g_autofree char *schema =
      g_strdup_printf ("%s/millrace-fuzz-%d.xsd", g_get_tmp_dir (), getpid ());
  gboolean good;

  /* An input must not lead to files outside the scratch folder. */
  if (parts[0] == NULL || strstr (text, "schemaLocation") != NULL)
    return FALSE;
  mr_test_write (fixture->folder, "t.xml", parts[0], -1);
  if (parts[1] != NULL)
    {
      g_assert_true (
          g_file_set_contents_full (schema, parts[1], -1, G_FILE_SET_CONTENTS_NONE, 0600, NULL));
      mr_properties_set (known->object.properties, "schema", schema);
    }
  good = read_document (fixture, known);
  unlink (schema);
  return good;
}

gboolean
fuzz_json (const char *text, gsize size)
{
  g_autoptr (Fixture) fixture = fixture_new (NULL);
  g_autoptr (MrDatastore) known = table_new ("resource=t.json", NULL);

  mr_test_write (fixture->folder, "t.json", text, (gssize) size);
  return read_document (fixture, known);
}
