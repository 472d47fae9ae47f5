#include "drivers/file/mr-csv-scanner.h"
#include "file-fixture.h"

#include <glib/gstdio.h>
#include <yajl/yajl_tree.h>
#include <zlib.h>

static char *
examine_and_read (Fixture *fixture, const char *properties, GError **error)
{
  g_autoptr (MrDatastore) table = fixture_examine (fixture, properties, error);

  return table != NULL ? fixture_read_text (fixture, table, error) : NULL;
}

static void
assert_rows (Fixture *fixture, const MrDatastore *table, const char *wanted)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *rows = fixture_read_text (fixture, table, &error);

  g_assert_no_error (error);
  g_assert_cmpstr (rows, ==, wanted);
}

static void
assert_read_fails (Fixture *fixture, const MrDatastore *table, MrError code, const char *message)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (fixture_read (fixture, table, &error));
  mr_assert_error_has (error, message);
  g_assert_error (error, MR_ERROR, (int) code);
}

/* Each gives the same rows, whether it is read in afresh or under the first one's datastore. */
static void
test_layouts (void)
{
  static const char *const files[] = {
    "id,name,price\n1,Ann,1.5\n2,Bo,22.0\n",
    "id,name,price\r\n1,Ann,1.5\r\n2,Bo,22.0",
    "id,name,price\r1,Ann,1.5\r2,Bo,22.0\r",
    "\xef\xbb\xbf\"id\",name,price\n1,Ann,1.5\n2,Bo,22.0\n",
    "id;name;price\n1;Ann;1.5\n2;Bo;22.0\n",
    "id\tname\tprice\n1\tAnn\t1.5\n2\tBo\t22.0\n",
    "id|name|price\n1|Ann|1.5\n2|Bo|22.0\n",
    "sep=:\nid:name:price\n1:Ann:1.5\n2:Bo:22.0\n",
    "Prices, March\n\nid;name;price\n1;Ann;1.5\n2;Bo;22.0\n",
    "Prices,,\nid,name,price\n1,Ann,1.5\n2,Bo,22.0\n",
    "By,Jo\nOn,2024-01-01\n\nid,name,price\n1,Ann,1.5\n2,Bo,22.0\n",
    "\n\nid,name,price\n\n1,Ann,1.5\n  \n,,\n2,Bo,22.0\n,,\n\n",
    "id,name,price,,\n1,Ann,1.5,,\n2,Bo,22.0\n",
    "id,name,price\n1,Ann,1.5,\n2,Bo,22.0,\n",
    "id, name, price\n1, \"Ann\", 1.5\n2, Bo, 22.0\n",
    "ID ,Name ,PRICE \n 1 ,Ann,  1.5\n\"2\",\"Bo\",\"22.0\"\n",
  };
  g_autoptr (Fixture) fixture = fixture_new (files[0]);
  g_autoptr (MrDatastore) first = fixture_examine (fixture, NULL, NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    {
      g_autofree char *rows = NULL;

      g_test_message ("file %zu", i);
      mr_test_write (fixture->folder, "t.csv", files[i], -1);
      rows = examine_and_read (fixture, NULL, NULL);
      g_assert_cmpstr (rows, ==, "1|Ann|1.5/2|Bo|22.0");
      assert_rows (fixture, first, rows);
    }
}

static void
test_types (void)
{
  static const struct
  {
    const char *file, *properties, *columns, *rows, *warning;
  } cases[] = {
    { "a,b\n", NULL, "a text empty;b text empty", "" },
    { "a,b\n-9223372036854775808,9223372036854775808\n", NULL, "a integer!;b text!",
      "-9223372036854775808|9223372036854775808" },
    { "zip,tel,n\n01234,+4112,+1.5\n90210,+4113,(2.25)\n", NULL,
      "zip text!;tel text!;n decimal(15,2)!", "01234|+4112|1.50/90210|+4113|-2.25" },
    { "a\n70123456789.000000000000000321\n", NULL, "a decimal(38,18)!",
      "70123456789.000000000000000321" },
    { "a,b,c\n1e3,Nan,12e999\nNaN,Inf,1e1\n-Infinity,nan,x\n", NULL, "a float!;b text!;c text!",
      "1000|Nan|12e999/NaN|Inf|1e1/-Infinity|nan|x" },
    { "a,b,c\n,\"\",\"\"\n1,NULL,2\n2,\\N, \n", NULL, "a integer;b text!;c integer",
      "~||~/1|NULL|2/2|\\N|~" },
    { "a,b\nNA,\"NA\"\n1,NA\n", "null=NA", "a integer;b text", "~|NA/1|~" },
    { "a\n1\n\n2\n\n", NULL, "a integer", "1/~/2" },
    { "a,b\nTRUE,A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11\nFalse,\n", NULL, "a boolean!;b uuid",
      "true|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11/false|~" },
    { "a;b\n1.234,5;1.000\n-0,25;2\n", NULL, "a decimal(15,2)! 1.234,5;b integer! 1.234,5",
      "1234.50|1000/-0.25|2" },
    { "a;b\n1\xc2\xa0"
      "234,5;555 123\n\xe2\x88\x92"
      "1;1\n",
      NULL, "a decimal(15,1)! 1234,5;b text!", "1234.5|555 123/-1.0|1" },
    { "a,b\n\"1,234,567\",1.234\n", NULL, "a integer! 1,234.5;b decimal(15,3)!", "1234567|1.234" },
    { "a;b\nx;1.234\n", NULL, "a text!;b text!", "x|1.234",
      "line 2: in column “b”, '1.234' is ambiguous" },
    { "a;b\nx;1.234\n", "decimal=comma", "a text!;b integer! 1.234,5", "x|1234" },
    { "a;b\nx;1.234\n", "decimal=point", "a text!;b decimal(15,3)! 1234.5", "x|1.234" },
    { "a\n\"1,234\"\n", NULL, "a text!", "1,234", "millrace set files.t decimal comma" },
    { "ip\n192.168.100.200\n", NULL, "ip text!", "192.168.100.200", "decimal" },
    { "a,b\n31/01/2024,01.02.2024 1:05 PM\n", NULL, "a date! DD/MM/YYYY;b timestamp! DD.MM.YYYY",
      "2024-01-31|2024-02-01 13:05:00" },
    { "a\n1/2/2024\n1/31/2024\n", NULL, "a date! MM/DD/YYYY", "2024-01-02/2024-01-31" },
    { "a\n01/02/2024\n", NULL, "a text!", "01/02/2024", "millrace set files.t date-order dmy" },
    { "a\n01/02/24\n", "date-order=mdy", "a date! MM/DD/YY", "2024-01-02" },
    { "a\n31 Jan 2024\n\"March 5, 2024\"\n2024/4/1\n1-May-99\n", NULL, "a date!",
      "2024-01-31/2024-03-05/2024-04-01/1999-05-01" },
    { "a,b,c\n2024-01-31T08:00:00.250+05:30,8:05,2024-02-30\n", NULL,
      "a timestamptz!;b time!;c text!", "2024-01-31 02:30:00.25+00:00|08:05:00|2024-02-30" },
    { "a\n2024-01-31 08:00:00.1234567\n", NULL, "a text!", "2024-01-31 08:00:00.1234567" },
    { "a\n1\nmany\n3\n", NULL, "a text!", "1/many/3", "line 3: in column “a”, 'many'" },
    { "a,b\nx,1\nTotal,1\n", "total-rows=keep", "a text!;b integer!", "x|1/Total|1" },
    { "a,b\n7,1\nTotal,1\n", "total-rows=skip", "a integer!;b integer!", "7|1" },
    { "# By: Jo\na,b\nx,y\n", NULL, "a text!;b text!", "x|y", "line 2 is taken for the header" },
    { "Title,\na,b\nx,y\n", NULL, "a text!;b text!", "x|y", "line 2 is taken for the header" },
    { ",b\nx,y\n", NULL, "column_1 text!;b text!", "x|y" },
    { "a,A,,a,\n1,2,3,4,\n", NULL, "a integer!;A_2 integer!;column_3 integer!;a_3 integer!",
      "1|2|3|4" },
    { "order,mass [kg],\"6\"\" pipe\",it's\na,b,c,d\n", NULL,
      "order text!;mass [kg] text!;6\" pipe text!;it's text!", "a|b|c|d" },
    { "\"x\n1,\"a\n", "skip=1 header=false quote=none", "column_1 integer!;column_2 text!",
      "1|\"a" },
    { "a\n1,5\n", "separator=;", "a decimal(15,1)! 1234,5", "1.5" },
    { ",ok\nok,ok\n", NULL, "column_1 text!;ok text!", "ok|ok" },
    { "n\nta", "encoding=windows-1258", "n text!", "ta" },
    { "n\nM\xfcller \x80\n", "encoding=windows-1252", "n text!", "Müller €" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Fixture) fixture = fixture_new (cases[i].file);
      g_autoptr (GError) error = NULL;
      g_autoptr (MrDatastore) table = fixture_examine (fixture, cases[i].properties, &error);
      g_autofree char *columns = NULL;

      g_test_message ("case %zu", i);
      g_assert_no_error (error);
      columns = table_to_string (table);
      g_assert_cmpstr (columns, ==, cases[i].columns);
      assert_rows (fixture, table, cases[i].rows);
      g_assert_cmpuint (fixture->warnings->len, ==, cases[i].warning != NULL);
      if (cases[i].warning != NULL)
        mr_assert_contains (fixture->warnings->pdata[0], cases[i].warning);
    }
}

static void
test_inferred_types_fit (void)
{
  static const char *const cells[] = {
    "",
    "0",
    "-7",
    "007",
    "+5",
    "1.5",
    "1,5",
    "1.234",
    "1,234",
    "0.001",
    "1.234,5",
    "1,234.5",
    "1.234.567",
    "1 234",
    "(2.5)",
    "1e3",
    "1,5e-400",
    "NaN",
    "99999999999999999999",
    " ",
    "2024-01-31",
    "01/02/2024",
    "31/01/2024",
    "01/31/2024",
    "03/03/2024",
    "1/2/24",
    "31.01.24",
    "2024-01-31 08:00:00",
    "2024-01-31 24:00:00",
    "2024-01-31T08:00Z",
    "8:05",
    "true",
  };
  static const char *const settings[] = { NULL, NULL, NULL, "decimal=comma", "date-order=mdy" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (3);
  g_autoptr (Fixture) fixture = fixture_new (NULL);

  for (guint round = 0; round < 2000; round++)
    {
      char separator = ",;\t"[round % 3];
      g_autoptr (GString) file = g_string_new (NULL);
      g_autoptr (GError) error = NULL;
      g_autofree char *rows = NULL;
      guint32 near = g_rand_int (rand) % G_N_ELEMENTS (cells);

      g_string_append_printf (file, "a%cb\n", separator);
      for (guint i = 0; i < 4; i++)
        g_string_append_printf (file, "\"%s\"%c",
                                cells[(near + g_rand_int (rand) % 8) % G_N_ELEMENTS (cells)],
                                i % 2 == 0 ? separator : '\n');
      mr_test_write (fixture->folder, "t.csv", file->str, -1);
      rows = examine_and_read (fixture, settings[round % G_N_ELEMENTS (settings)], &error);
      g_assert_no_error (error);
    }
}

static void
test_bad_files (void)
{
  static const struct
  {
    const char *file, *properties;
    MrError code;
    const char *message;
  } cases[] = {
    { "", NULL, MR_ERROR_DAMAGED, "t.csv” is empty" },
    { "\n\n", NULL, MR_ERROR_DAMAGED, "no header line" },
    { "id,note\n1,\"open\n2,fine\n", NULL, MR_ERROR_SYNTAX, "t.csv”, line 2: a quote" },
    { "id,note\n1,\"open\n2,\"fine\"\n", NULL, MR_ERROR_SYNTAX, "line 2: a quote" },
    { "a,b\n1,2\n3\n4,5,6\n7,8\n", NULL, MR_ERROR_SYNTAX, "line 3: the row has 1 field" },
    { "a,b\n1,2,3\n4,5,6\n", NULL, MR_ERROR_SYNTAX, "line 2: the row has 3 fields" },
    { "a,b\n\"x\r\ny\",2\n4,5,\n", NULL, MR_ERROR_SYNTAX, "line 4" },
    { "name\nSmith, Jo\nDoe, Al\n", NULL, MR_ERROR_SYNTAX, "line 2" },
    { "a\nx\nM\xfcller\n", NULL, MR_ERROR_DAMAGED, "line 3: the byte 0xFC" },
    { "a\nx\xc3", NULL, MR_ERROR_DAMAGED, "millrace set files.t encoding" },
    { "a\n", "encoding=klingon", MR_ERROR_INVALID, "klingon" },
    { "a\n", "separator=ab", MR_ERROR_INVALID, "separator" },
    { "a\n", "resource=ordres", MR_ERROR_NOT_FOUND, "ordres.csv" },
    { "a\n", "resource=x*.csv", MR_ERROR_NOT_FOUND, "No file matches" },
    { "a\n", "resource=../t.csv", MR_ERROR_INVALID, "outside" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Fixture) fixture = fixture_new (cases[i].file);
      g_autoptr (GError) error = NULL;

      g_assert_null (fixture_examine (fixture, cases[i].properties, &error));
      mr_assert_error_has (error, cases[i].message);
      g_assert_error (error, MR_ERROR, (int) cases[i].code);
    }
}

static void
test_next_month (void)
{
  static const struct
  {
    const char *before, *after, *misfit, *widened, *rows;
  } cases[] = {
    { "a,b\n1,2\n", "a,b\n1,\n", "line 2: in column “b”, the value is missing",
      "a integer!;b integer", "1|~" },
    { "a\n1\n", "a\n007\n", "'007'", "a text!", "007" },
    { "a\n1\n", "a\n1.5\n", "'1.5'", "a decimal(15,1)!", "1.5" },
    { "a\n1\n", "a\n9223372036854775808\n", "integer", "a decimal(38,0)!", "9223372036854775808" },
    { "a\n1.50\n", "a\n1.2345\n", "decimal(15,2)", "a decimal(15,4)!", "1.2345" },
    { "a\n1.50\n", "a\n12345678901234\n", "decimal", "a decimal(38,2)!", "12345678901234.00" },
    { "a,b\n1.50,x\n", "a;b\n1,5;x\n", "'1,5'", "a decimal(15,2)! 1234,5;b text!", "1.50|x" },
    { "a\n2024-01-31\n", "a\n2024-01-31 08:00\n", "date", "a timestamp!", "2024-01-31 08:00:00" },
    { "a\n31/01/2024\n", "a\n01/02/2024\n01/31/2024\n", "line 3", "a date! MM/DD/YYYY",
      "2024-01-02/2024-01-31" },
    { "a,b\n1,\n", "a,b\n1,2\n", "first value", "a integer!;b integer", "1|2" },
    { "id,qty\n1,4\n", "id,qty\n1,4\n2,many\n", "line 3: in column “qty”, 'many'" },
    { "a\n1\n", "a\n007\nmany\n", "millrace reverse files" },
    { "a\n1\n", "a\n1.23457E+11\n", "integer" },
    { "a\n1.5\n", "a\n007\n", "'007'" },
    { "a\n2024-01-31\n", "a\n01/02/2024\n", "date-order" },
    { "a,b\n1,x\n", "a;b\n1.000;x\n", "decimal comma" },
    { "a,b\n1.234,x\n", "a;b\n1,234;x\n", "decimal comma" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Fixture) fixture = fixture_new (cases[i].before);
      g_autoptr (MrDatastore) table = fixture_examine (fixture, NULL, NULL);
      g_autoptr (MrDatastore) widened = NULL;
      g_autoptr (GError) error = NULL;
      g_autofree char *columns = NULL;

      g_test_message ("case %zu", i);
      mr_test_write (fixture->folder, "t.csv", cases[i].after, -1);
      assert_read_fails (fixture, table, MR_ERROR_MISFIT, cases[i].misfit);
      widened = mr_file_driver.widen (fixture->session, table, &error);
      g_assert_no_error (error);
      columns = widened != NULL ? table_to_string (widened) : NULL;
      g_assert_cmpstr (columns, ==, cases[i].widened);
      if (widened != NULL)
        assert_rows (fixture, widened, cases[i].rows);
    }
}

static void
test_declared_types_stay (void)
{
  g_autoptr (Fixture) fixture = fixture_new ("a,b,c\n007,12,2024-01-31 08:00\n");
  g_autoptr (MrDatastore) known = table_new (NULL, "a integer;b text;c timestamptz");
  g_autoptr (MrDatastore) table = NULL;

  for (guint i = 0; i < known->columns->len; i++)
    ((MrColumn *) known->columns->pdata[i])->declared = TRUE;
  table = mr_file_driver.describe (fixture->session, known, TRUE, NULL);
  assert_rows (fixture, table, "7|12|2024-01-31 07:00:00+00:00");

  mr_test_write (fixture->folder, "t.csv", "a,b,c\n1.5,x,2024-01-31\n", -1);
  assert_read_fails (fixture, table, MR_ERROR_MISFIT, "declared type integer");
  g_assert_null (mr_file_driver.widen (fixture->session, table, NULL));
}

static void
append_gzip (const char *path, const char *text)
{
  gzFile file = gzopen (path, "ab");

  gzputs (file, text);
  gzclose (file);
}

static void
test_globs_and_gzip (void)
{
  g_autoptr (Fixture) fixture = fixture_new (NULL);
  g_autofree char *path = g_build_filename (fixture->folder, "m3.csv.gz", NULL);
  g_autoptr (MrDatastore) table = NULL;
  GStatBuf status;

  mr_test_write (fixture->folder, "m2.CSV", "B;extra;a\ny;0;2.5\n", -1);
  mr_test_write (fixture->folder, "m1.csv", "a,b\n1,x\n", -1);
  append_gzip (path, "a,b\n3,z\n");
  append_gzip (path, "4,w\n");
  table = fixture_examine (fixture, "resource=m?.csv*", NULL);
  assert_rows (fixture, table, "1.0|x/2.5|y/3.0|z/4.0|w");

  g_assert_no_errno (g_stat (path, &status));
  g_assert_no_errno (truncate (path, status.st_size - 4));
  assert_read_fails (fixture, table, MR_ERROR_DAMAGED, "m3.csv.gz”, line 4: the gzip data");

  mr_test_write (fixture->folder, "m2.CSV", "a\n1\n", -1);
  assert_read_fails (fixture, table, MR_ERROR_DRIFT,
                     "m2.CSV”, line 1: the header has no column “b”");
}

static void
test_list (void)
{
  static const char *const files[] = { "orders.csv", "orders.tsv",  "B.CSV.GZ", ".hidden.csv",
                                       "notes.txt",  "picture.png", "sub/x.csv" };
  static const struct
  {
    const char *pattern, *found;
  } cases[] = {
    { NULL, "files.B=B.CSV.GZ files.orders=orders.csv files.orders_tsv=orders.tsv " },
    { "b", "files.B=B.CSV.GZ " },
    { "*.csv", "files.orders=orders.csv " },
    { "*.txt", "files.notes=notes.txt " },
    { "*/x", "files.sub_x=sub/x.csv " },
    { "none", "" },
  };
  g_autoptr (Fixture) fixture = fixture_new (NULL);

  for (gsize i = 0; i < G_N_ELEMENTS (files); i++)
    mr_test_write (fixture->folder, files[i], "a\n", -1);
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GPtrArray) list = mr_file_driver.list (fixture->session, cases[i].pattern, NULL);
      g_autoptr (GString) found = g_string_new (NULL);

      for (guint j = 0; j < list->len; j++)
        g_string_append_printf (found, "%s=%s ", mr_object_get_name (list->pdata[j]),
                                mr_datastore_get_resource (list->pdata[j]));
      g_assert_cmpstr (found->str, ==, cases[i].found);
    }
}

/* Slides the end of the buffer over every byte of the rows that are hardest to split. */
static void
test_buffer_boundaries (void)
{
  static const char tail[] = "\r\n2,\"a\"\"\r\n€\" \r\n3,é\r\n";
  g_autoptr (Fixture) fixture = fixture_new (NULL);
  g_autoptr (MrDatastore) table = table_new (NULL, "id integer;note text");

  for (gsize shift = 0; shift < sizeof tail + 40; shift++)
    {
      g_autofree char *filler = g_strnfill (MR_CSV_BUFFER_BYTES - shift, 'x');
      g_autofree char *good = g_strconcat ("id,note\n1,", filler, tail, NULL);
      g_autofree char *bad = g_strconcat (good, "4,\"open\n5,fine\n", NULL);
      g_autofree char *rows = g_strconcat ("1|", filler, "/2|a\"\r\n€/3|é", NULL);

      mr_test_write (fixture->folder, "t.csv", good, -1);
      assert_rows (fixture, table, rows);
      mr_test_write (fixture->folder, "t.csv", bad, -1);
      assert_read_fails (fixture, table, MR_ERROR_SYNTAX, "line 6: a quote");
    }
}

static void
test_limits (void)
{
  g_autofree char *filler = g_strnfill (MR_CSV_MAX_ROW_BYTES + 9, 'x');
  g_autofree char *long_row = g_strconcat ("a\n\"", filler, filler, NULL);
  g_autofree char *wide_row = g_strnfill (MR_CSV_MAX_FIELDS, ',');
  g_autoptr (Fixture) fixture = fixture_new (long_row);
  g_autoptr (MrDatastore) table = table_new ("separator=,", "a text");

  assert_read_fails (fixture, table, MR_ERROR_LIMIT, "line 2: a quote");
  mr_test_write (fixture->folder, "t.csv", wide_row, -1);
  assert_read_fails (fixture, table, MR_ERROR_LIMIT, "16384 fields");
}

static void
test_changed_while_read (void)
{
  g_autofree char *filler = g_strnfill ((gsize) 3 * MR_CSV_BUFFER_BYTES, 'x');
  g_autofree char *contents = g_strconcat ("a\n", filler, "\n", NULL);
  g_autoptr (Fixture) fixture = fixture_new (contents);
  g_autofree char *path = g_build_filename (fixture->folder, "t.csv", NULL);
  g_autoptr (MrDatastore) table = table_new (NULL, "a text");
  g_autoptr (MrReader) reader = mr_file_driver.read (fixture->session, table, table->columns, NULL);
  g_autoptr (GError) error = NULL;

  g_assert_no_errno (truncate (path, 2));
  g_assert_null (mr_reader_collect (reader, 0, &error));
  mr_assert_error_has (error, "changed while it was being read");
}

static void
assert_equals_json (const char *spectrum, const char *name)
{
  g_autofree char *csv_name = g_strdup_printf ("csvs/%s.csv", name);
  g_autofree char *json_name = g_strdup_printf ("json/%s.json", name);
  g_autofree char *csv = mr_test_read (spectrum, csv_name);
  g_autofree char *json = mr_test_read (spectrum, json_name);
  g_autoptr (Fixture) fixture = fixture_new (csv);
  g_autoptr (MrDatastore) bare = table_new (NULL, NULL);
  g_autoptr (MrDatastore) table = mr_file_driver.describe (fixture->session, bare, FALSE, NULL);
  g_autoptr (MrBatch) batch = fixture_read (fixture, table, NULL);
  yajl_val rows = yajl_tree_parse (json, NULL, 0);

  g_assert_cmpuint (batch->n_rows, ==, rows->u.array.len);
  for (guint i = 0; i < batch->n_rows; i++)
    {
      yajl_val row = rows->u.array.values[i];

      g_assert_cmpuint (batch->n_columns, ==, row->u.object.len);
      for (guint j = 0; j < batch->n_columns; j++)
        {
          g_autofree char *text = mr_value_to_string (&mr_batch_get_row (batch, i)[j]);

          g_assert_cmpstr (mr_column_get_name (table->columns->pdata[j]), ==,
                           row->u.object.keys[j]);
          g_assert_cmpstr (text, ==, row->u.object.values[j]->u.string);
        }
    }
  yajl_tree_free (rows);
}

static void
test_csv_spectrum (void)
{
  static const char *const names[] = { "comma_in_quotes",
                                       "empty",
                                       "empty_crlf",
                                       "escaped_quotes",
                                       "json",
                                       "newlines",
                                       "newlines_crlf",
                                       "quotes_and_newlines",
                                       "simple",
                                       "simple_crlf",
                                       "utf8" };
  g_autofree char *spectrum = mr_test_dup_data_path ("csv-spectrum");

  for (gsize i = 0; spectrum != NULL && i < G_N_ELEMENTS (names); i++)
    assert_equals_json (spectrum, names[i]);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/file/layouts", test_layouts);
  g_test_add_func ("/file/types", test_types);
  g_test_add_func ("/file/inferred-types-fit", test_inferred_types_fit);
  g_test_add_func ("/file/bad-files", test_bad_files);
  g_test_add_func ("/file/next-month", test_next_month);
  g_test_add_func ("/file/declared-types-stay", test_declared_types_stay);
  g_test_add_func ("/file/globs-and-gzip", test_globs_and_gzip);
  g_test_add_func ("/file/list", test_list);
  g_test_add_func ("/file/buffer-boundaries", test_buffer_boundaries);
  g_test_add_func ("/file/limits", test_limits);
  g_test_add_func ("/file/changed-while-read", test_changed_while_read);
  g_test_add_func ("/file/csv-spectrum", test_csv_spectrum);
  return g_test_run ();
}
