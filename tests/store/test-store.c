#include "base/mr-error.h"
#include "mr-test-files.h"
#include "store/mr-export.h"
#include "store/mr-object-xml.h"
#include "store/mr-repository.h"

#include <libxml/xmlschemas.h>
#include <sqlite3.h>

#define HEAD "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
#define ODD "a < b & \"c\"\r\n\t]]> \x01 \xEF\xBF\xBF ␛41 é "

static const char *
get_sample (const MrPropertySpec *spec)
{
  switch (spec->kind)
    {
    case MR_PROPERTY_BOOLEAN:
      return g_strcmp0 (spec->fallback, "true") == 0 ? "false" : "true";
    case MR_PROPERTY_COUNT:
      return "7";
    case MR_PROPERTY_CHOICE:
      return spec->choices[g_strv_length ((char **) spec->choices) - 1];
    case MR_PROPERTY_TYPE:
      return "decimal(10,2)";
    case MR_PROPERTY_CRON:
      return "30 2 * * *";
    case MR_PROPERTY_HOURS:
      return "22:00-06:00";
    case MR_PROPERTY_ZONE:
      return "+05:30";
    case MR_PROPERTY_INTERVAL:
    case MR_PROPERTY_DURATION:
      return "5m";
    case MR_PROPERTY_NAMES:
      return "a,b";
    default:
      return ODD;
    }
}

static void
fill (MrProperties *properties)
{
  for (const MrPropertySpec *spec = mr_properties_get_specs (properties); spec->name != NULL;
       spec++)
    mr_properties_set (properties, spec->name, get_sample (spec));
}

static void
add_every_component (MrMapping *mapping)
{
  for (guint kind = 0; kind < MR_N_COMPONENT_KINDS; kind++)
    {
      MrComponent *component = mr_mapping_add (mapping, kind, NULL);

      fill (component->properties);
      for (guint port = 0; port < component->inputs->len; port++)
        mr_component_set_input (component, port, "source");
      for (guint role = 0; role < MR_N_ITEM_ROLES; role++)
        if ((mr_component_kind_get_spec (kind)->roles & (1U << role)) != 0)
          mr_component_add_item (component, role, "n", ODD "\xFF");
      component->placed = TRUE;
      component->x = -(int) kind;
    }
}

/* Every kind of object and component, with every property set. */
static MrProject *
full_project_new (void)
{
  MrProject *project = mr_project_new (".");

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    {
      MrObject *object = mr_object_new (kind, kind == MR_OBJECT_DATASTORE ? "x.x" : "x");
      const char *const names[] = { "a, b", NULL };

      if (kind == MR_OBJECT_MODULE)
        ((MrUserModule *) object)->source = g_strdup ("<module name='x'>\r\n half typed");
      else
        fill (object->properties);
      if (kind == MR_OBJECT_CONNECTION)
        g_hash_table_insert (((MrConnection *) object)->urls, g_strdup ("test"),
                             g_strdup ("file:."));
      if (kind == MR_OBJECT_MAPPING)
        add_every_component ((MrMapping *) object);
      if (kind == MR_OBJECT_DATASTORE)
        {
          mr_datastore_add_column ((MrDatastore *) object, ODD, mr_type_decimal (0, 2))->required =
              TRUE;
          g_ptr_array_add (((MrDatastore *) object)->references,
                           mr_reference_new (names, "x.y", names));
        }
      mr_project_put (project, object);
    }
  return project;
}

static void
assert_same (const MrProject *a, const MrProject *b)
{
  g_autoptr (GArray) changes = mr_project_diff (a, b);

  for (guint i = 0; i < changes->len; i++)
    g_assert_true (mr_object_equal (g_array_index (changes, MrChange, i).before,
                                    g_array_index (changes, MrChange, i).after));
}

static void
test_round_trip (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrProject) project = full_project_new ();
  g_autofree char *long_name = g_strnfill (400, 'n');
  const char *const names[] = { "Sales", "sales", "../up",   ".hidden", "a%2Fb",
                                "a/b",   "é",     "e\u0301", long_name };
  g_autoptr (MrProject) read = NULL;
  g_autoptr (GError) error = NULL;
  const MrComponent *target;
  MrExportCounts counts;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    mr_project_put (project, mr_mapping_new (names[i]));
  mr_project_to_export (project, folder, &counts, &error);
  g_assert_no_error (error);
  g_assert_cmpuint (counts.written, ==, 2 + MR_N_OBJECT_KINDS + G_N_ELEMENTS (names));

  read = mr_project_from_export (folder, &error);
  g_assert_no_error (error);
  assert_same (project, read);
  target = mr_mapping_find (mr_project_get (read, MR_OBJECT_MAPPING, "x"), "target");
  g_assert_cmpstr (mr_component_get (target, "description"), ==, ODD);
  g_assert_cmpstr (((MrItem *) target->items->pdata[0])->text, ==, ODD "\xFF");
  g_assert_cmpint (target->x, ==, -1);

  g_assert_true (mr_project_to_export (read, folder, &counts, NULL));
  g_assert_cmpuint (counts.written + counts.removed, ==, 0);
}

static void
test_canonical (void)
{
  static const char typed[] = "<mapping strategy='batch' name='m'><!-- note --><filter input='s' "
                              "name='f'><![CDATA[a < 1\n  AND b > 2]]></filter>"
                              "<target module='sync' name='t'><column "
                              "name='a'>f.a</column><scope>a = 1</scope></target></mapping>";
  g_autoptr (MrObject) mapping =
      mr_object_from_xml (MR_OBJECT_MAPPING, NULL, "m.xml", typed, strlen (typed), NULL);
  g_autofree char *xml = mr_object_to_xml (mapping);

  g_assert_cmpstr (xml, ==,
                   HEAD "<mapping name=\"m\">\n"
                        "  <filter name=\"f\" input=\"s\">a &lt; 1\n  AND b > 2</filter>\n"
                        "  <target name=\"t\">\n"
                        "    <scope>a = 1</scope>\n"
                        "    <column name=\"a\">f.a</column>\n"
                        "  </target>\n"
                        "</mapping>\n");
}

static void
test_schema (void)
{
  static const char *const files[] = { "millrace.xml",    "contexts/x.xml",     "connections/x.xml",
                                       "variables/x.xml", "datastores/x.x.xml", "mappings/x.xml",
                                       "layouts/x.xml" };
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autoptr (MrProject) project = full_project_new ();
  xmlSchemaParserCtxt *parser = xmlSchemaNewParserCtxt (
      g_test_get_filename (G_TEST_DIST, "..", "data", "millrace.xsd", NULL));
  xmlSchema *schema = xmlSchemaParse (parser);
  xmlSchemaValidCtxt *validator = xmlSchemaNewValidCtxt (schema);

  g_assert_nonnull (schema);
  g_assert_true (mr_project_to_export (project, folder, NULL, NULL));
  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *path = g_build_filename (folder, files[i], NULL);

      g_assert_cmpint (xmlSchemaValidateFile (validator, path, 0), ==, 0);
    }
  xmlSchemaFreeValidCtxt (validator);
  xmlSchemaFree (schema);
  xmlSchemaFreeParserCtxt (parser);
}

static void
test_bad_files (void)
{
  static const struct
  {
    const char *file, *text, *message;
  } cases[] = {
    { "mappings/m.xml", "", "m.xml, line 1: It is empty" },
    { "mappings/m.xml", HEAD "<mapping name='m'>\n<filter name='f'>",
      "m.xml, line 3: The XML is damaged" },
    { "mappings/m.xml", HEAD "<mapping name='m'>\n<sieve name='f'/></mapping>",
      "line 3: The element <sieve>" },
    { "mappings/m.xml", HEAD "<mapping name='m' colour='red'/>",
      "line 2: <mapping> takes no attribute “colour”" },
    { "mappings/m.xml", HEAD "<mapping name='m'>\n<<<<<<< HEAD\n</mapping>",
      "line 3: A merge left conflict markers" },
    { "mappings/m.xml", "<mapping name='m'><join name='j' type='outer'/></mapping>",
      "cannot be “outer”" },
    { "mappings/m.xml", "<mapping name='m'><join name='j'/><sort name='J'/></mapping>",
      "cannot be named “J”" },
    { "mappings/m.xml", "<mapping name='m'>=======</mapping>", "stray text" },
    { "mappings/m.xml",
      "<!DOCTYPE mapping [<!ENTITY e SYSTEM '../millrace.xml'>]><mapping name='m'>&e;</mapping>",
      "DOCTYPE" },
    { "mappings/m.xml", "<mapping name='&e;'/>", "The XML is damaged" },
    { "mappings/m.xml", "<a><a><a><a><a><a><a><a><a><a>", "nested" },
    { "mappings/m.xml", "<datastore name='a.b'/>", "where <mapping> belongs" },
    { "datastores/d.xml", "<datastore name='a.b'><column name='c'/></datastore>",
      "lacks the attribute “type”" },
    { "modules/m.xml", "<module>\n<<<<<<< HEAD\n", "line 2: A merge" },
    { "millrace.xml", "<millrace version='2' new='1'/>", "A newer Millrace" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
      g_autoptr (GError) error = NULL;

      mr_test_write (folder, "millrace.xml", "<millrace version='1'/>", -1);
      mr_test_write (folder, cases[i].file, cases[i].text, -1);
      g_assert_null (mr_project_from_export (folder, &error));
      mr_assert_error_has (error, cases[i].message);
    }
}

static void
test_foreign_files (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *inner = g_build_filename (folder, "design", NULL);
  g_autoptr (MrProject) project = full_project_new ();
  g_autoptr (GError) error = NULL;
  g_autofree char *kept = NULL;
  MrExportCounts counts;

  g_assert_true (mr_project_to_export (project, inner, NULL, NULL));
  g_assert_false (mr_project_to_export (project, folder, NULL, &error));
  g_assert_error (error, MR_ERROR, MR_ERROR_REFUSED);

  mr_test_write (inner, "mappings/notes.xml", "<notes/>", -1);
  mr_project_remove (project, MR_OBJECT_MAPPING, "x");
  g_assert_true (mr_project_to_export (project, inner, &counts, NULL));
  g_assert_cmpuint (counts.removed, ==, 2);
  kept = mr_test_read (inner, "mappings/notes.xml");
  g_assert_cmpstr (kept, ==, "<notes/>");
}

static void
test_repository (void)
{
  static const struct
  {
    const char *sql, *message;
  } damage[] = {
    { "UPDATE object SET xml = '<mapping' WHERE kind = 'mapping'", "mapping “x”, line 1" },
    { "DROP TABLE object", "is damaged" },
    { "PRAGMA user_version = 2", "A newer Millrace" },
    { "PRAGMA application_id = 0", "not a Millrace repository" },
  };
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *path = g_build_filename (folder, "w.millrace", NULL);
  g_autoptr (MrProject) empty = mr_project_new (".");
  g_autoptr (MrProject) project = full_project_new ();
  g_autoptr (GArray) changes = mr_project_diff (empty, project);
  g_autoptr (MrRepository) writer = NULL;
  g_autoptr (MrRepository) reader = NULL;
  g_autoptr (MrProject) read = NULL;
  sqlite3 *db = NULL;

  g_assert_null (mr_repository_open (path, NULL));
  g_assert_false (g_file_test (path, G_FILE_TEST_EXISTS));
  writer = mr_repository_create (path, NULL);
  g_assert_null (mr_repository_create (path, NULL));
  g_assert_true (mr_repository_save (writer, changes, NULL));
  reader = mr_repository_open (path, NULL);
  read = mr_repository_load (reader, empty, TRUE, NULL);
  assert_same (project, read);

  sqlite3_open (path, &db);
  for (gsize i = 0; i < G_N_ELEMENTS (damage); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autoptr (MrRepository) damaged = NULL;

      g_assert_cmpint (sqlite3_exec (db, damage[i].sql, NULL, NULL, NULL), ==, SQLITE_OK);
      damaged = mr_repository_open (path, &error);
      g_assert_true (damaged == NULL || mr_repository_load (damaged, empty, TRUE, &error) == NULL);
      mr_assert_error_has (error, damage[i].message);
    }
  sqlite3_close (db);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/store/round-trip", test_round_trip);
  g_test_add_func ("/store/canonical", test_canonical);
  g_test_add_func ("/store/schema", test_schema);
  g_test_add_func ("/store/bad-files", test_bad_files);
  g_test_add_func ("/store/foreign-files", test_foreign_files);
  g_test_add_func ("/store/repository", test_repository);
  return g_test_run ();
}
