#include "file-fixture.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <sys/resource.h>

static guint
count_entries (const char *folder)
{
  g_autoptr (GDir) dir = g_dir_open (folder, 0, NULL);
  guint n = 0;

  while (g_dir_read_name (dir) != NULL)
    n++;
  return n;
}

static void
assert_untouched (Fixture *fixture)
{
  g_autofree char *contents = mr_test_read (fixture->folder, "t.csv");

  g_assert_cmpstr (contents, ==, "old\n");
  g_assert_cmpuint (count_entries (fixture->folder), ==, 1);
}

static void
test_round_trips (void)
{
  static const struct
  {
    const char *properties, *columns, *rows, *file;
  } cases[] = {
    { NULL, "id integer;v text", "1|/2|~/3|NULL/4|\\N", "id,v\n1,\"\"\n2,\n3,NULL\n4,\\N\n" },
    { NULL, "v text;n integer", "~|~/ a |1/\"\r\n|2", "v,n\n,\"\"\n\" a \",1\n\"\"\"\r\n\",2\n" },
    { NULL, "a text;b text", "~|~/x|y/~|~", "a,b\n,\nx,y\n,\n" },
    { NULL, "a text", "~/x;y//~", "a\n\n\"x;y\"\n\"\"\n\n" },
    { NULL, "a integer", "~/1/~", "a\n\"\"\n1\n\"\"\n" },
    { "repeated-headers=keep", "a text;b text;c text", "Title|~|~/~|~|~/a|b|c/1|2|3" },
    { NULL, "a text", "", "a\n" },
    { "header=false", "a text", "" },
    { "header=false", "a text", "sep=;/x" },
    { "null=NA", "a text;b text", "NA|~/~|~", "a,b\n\"NA\",NA\nNA,NA\n" },
    { "separator=; decimal=comma quote='", "a decimal(9,3);b text;c float", "1.234|it's|0.5",
      "a;b;c\n1,234;'it''s';0,5\n" },
    { "separator=; generated=true", "a decimal(9,3);b text", "1.234|x", "a;b\n1.234;x\n" },
    { "decimal=comma skip=2", "a decimal(9,1)", "-1.5", "\n\na\n\"-1,5\"\n" },
    { "encoding=latin1", "a text", "é", "a\n\xe9\n" },
    { "encoding=UTF-16", "a text;b text", "é|€/x|y" },
    { "resource=new/deep/t.tsv.gz", "a text;b text", "x,y|\t" },
    { NULL, "a float;b boolean;c bytes;d json;e timestamptz;f time;g date",
      "1e+300|true|\\x00ff| {\"a\": 1}|2031-04-02 08:00:00.25+00:00|08:00:00|0007-06-21/"
      "-Infinity|false|\\x|1|~|~|~/NaN|~|~|~|~|~|~" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Fixture) fixture = fixture_new (NULL);
      g_autoptr (MrDatastore) table = table_new (cases[i].properties, cases[i].columns);
      g_autoptr (GError) error = NULL;
      g_autofree char *rows = NULL;
      g_autofree char *file = NULL;

      g_test_message ("case %zu", i);
      if (fixture_write_text (fixture, table, cases[i].rows, &error)
          && mr_file_driver.commit (fixture->session, &error))
        rows = fixture_read_text (fixture, table, &error);
      g_assert_no_error (error);
      g_assert_cmpstr (rows, ==, cases[i].rows);
      file = cases[i].file != NULL ? mr_test_read (fixture->folder, "t.csv") : NULL;
      g_assert_cmpstr (file, ==, cases[i].file);
    }
}

static void
fill_randomly (MrBatch *batch, GRand *rand)
{
  static const char alphabet[] = "a1 ,;\t|\"\n\r\0";

  for (guint n_rows = g_rand_int (rand) % 6; n_rows > 0; n_rows--)
    {
      MrValue *row = mr_batch_add_row (batch);

      for (guint i = 0; i < batch->n_columns; i++)
        {
          guint32 length = g_rand_int (rand) % 4;
          char *text = mr_batch_alloc (batch, 4);

          for (guint32 j = 0; j < length; j++)
            text[j] = alphabet[g_rand_int (rand) % (sizeof alphabet - 1)];
          row[i] = (MrValue){ .kind = g_rand_int (rand) % 4 == 0 ? MR_KIND_NULL : MR_KIND_TEXT,
                              .length = length,
                              .text = text };
        }
    }
}

static void
test_random_round_trips (void)
{
  static const char *const shapes[] = { "a text", "a text;b text", "a text;1 text;c,d text" };
  static const char *const settings[] = { NULL, "header=false", "separator=tab", "null=a" };
  g_autoptr (GRand) rand = g_rand_new_with_seed (11);
  g_autoptr (Fixture) fixture = fixture_new (NULL);

  for (guint round = 0; round < 360; round++)
    {
      g_autoptr (MrDatastore) table = table_new (settings[round % 4], shapes[round % 3]);
      g_autoptr (MrBatch) written = mr_batch_new (table->columns->len);
      g_autoptr (MrBatch) read = NULL;
      g_autoptr (GError) error = NULL;

      /* As for a mapping’s target, where a row that looks like the header is data. */
      mr_properties_set (table->object.properties, "generated", "true");
      fill_randomly (written, rand);
      if (fixture_write (fixture, table, written, &error)
          && mr_file_driver.commit (fixture->session, &error))
        read = fixture_read (fixture, table, &error);
      g_assert_no_error (error);
      g_assert_cmpuint (read->n_rows, ==, written->n_rows);
      for (guint i = 0; i < read->n_rows * read->n_columns; i++)
        g_assert_cmpint (mr_value_compare (&read->values[i], &written->values[i]), ==, 0);
    }
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *properties, *rows;
    MrError code;
    const char *message;
  } cases[] = {
    { "resource=*.csv", "1|a", MR_ERROR_REFUSED, "is a pattern" },
    { "key=id", "9|x/1|z/9|y", MR_ERROR_DUPLICATE, "(id) = (9)" },
    { "key=v,id", "~|x/~|x", MR_ERROR_DUPLICATE, "('x', NULL)" },
    { "quote=none", "1|a,b", MR_ERROR_MISFIT, "column “v”, 'a,b'" },
    { "encoding=latin1", "1|a/2|€", MR_ERROR_MISFIT, "row 2" },
    { "null=0", "0|a", MR_ERROR_MISFIT, "would read back as NULL" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (Fixture) fixture = fixture_new ("old\n");
      g_autoptr (MrDatastore) table = table_new (cases[i].properties, "id integer;v text");
      g_autoptr (GError) error = NULL;

      g_assert_false (fixture_write_text (fixture, table, cases[i].rows, &error));
      mr_assert_error_has (error, cases[i].message);
      g_assert_error (error, MR_ERROR, (int) cases[i].code);
      g_assert_true (mr_file_driver.commit (fixture->session, NULL));
      assert_untouched (fixture);
    }
}

static void
test_whole_or_not_at_all (void)
{
  g_autoptr (Fixture) fixture = fixture_new ("old\n");
  g_autofree char *path = g_build_filename (fixture->folder, "t.csv", NULL);
  g_autoptr (MrDatastore) table = table_new (NULL, "a integer");
  g_autoptr (MrDatastore) nested = table_new ("resource=new/deep/t", "a integer");
  GStatBuf status;

  g_assert_no_errno (g_chmod (path, 0640));
  g_assert_true (fixture_write_text (fixture, table, "1", NULL));
  g_assert_true (fixture_write_text (fixture, nested, "1", NULL));
  mr_file_driver.rollback (fixture->session);
  assert_untouched (fixture);

  g_assert_true (fixture_write_text (fixture, table, "1/2", NULL));
  g_assert_true (mr_file_driver.commit (fixture->session, NULL));
  g_assert_no_errno (g_stat (path, &status));
  g_assert_cmpint (status.st_size, ==, 6);
  g_assert_cmpuint (status.st_mode & 0777, ==, 0640);
  g_assert_cmpuint (count_entries (fixture->folder), ==, 1);
}

/* A limit on the size of files makes writes fail part of the way, as a full disk does. */
static void
test_full_disk (void)
{
  g_autoptr (Fixture) fixture = fixture_new ("old\n");
  g_autoptr (MrDatastore) table = table_new (NULL, "a text");
  g_autofree char *row = g_strnfill (5000, 'x');
  g_autoptr (GError) error = NULL;
  struct rlimit before;

  g_assert_true (signal (SIGXFSZ, SIG_IGN) != SIG_ERR);
  g_assert_no_errno (getrlimit (RLIMIT_FSIZE, &before));
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &(struct rlimit){ 4096, before.rlim_max }));
  fixture_write_text (fixture, table, row, &error);
  g_assert_no_errno (setrlimit (RLIMIT_FSIZE, &before));

  mr_assert_error_has (error, "t.csv”: the disk is full");
  assert_untouched (fixture);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/file/round-trips", test_round_trips);
  g_test_add_func ("/file/random-round-trips", test_random_round_trips);
  g_test_add_func ("/file/refusals", test_refusals);
  g_test_add_func ("/file/whole-or-not-at-all", test_whole_or_not_at_all);
  g_test_add_func ("/file/full-disk", test_full_disk);
  return g_test_run ();
}
