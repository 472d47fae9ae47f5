#include "file-fixture.h"

Fixture *
fixture_new (const char *contents)
{
  Fixture *self = g_new0 (Fixture, 1);
  g_autoptr (GTimeZone) zone = g_time_zone_new_offset (3600);
  MrLocation location = { &mr_file_driver, "files", NULL, zone };

  location.address = self->folder = mr_test_folder_new ();
  self->session = mr_file_driver.open (&location, MR_ACCESS_WRITE, NULL, NULL);
  self->session->warnings = self->warnings = g_ptr_array_new_with_free_func (g_free);
  if (contents != NULL)
    mr_test_write (self->folder, "t.csv", contents, -1);
  return self;
}

void
fixture_free (Fixture *self)
{
  mr_session_close (self->session);
  g_ptr_array_unref (self->warnings);
  mr_test_folder_free (self->folder);
  g_free (self);
}

MrDatastore *
table_new (const char *properties, const char *columns)
{
  MrDatastore *table = mr_datastore_new ("files", "t");
  g_auto (GStrv) settings = g_strsplit (properties != NULL ? properties : "", " ", -1);
  g_auto (GStrv) definitions = g_strsplit (columns != NULL ? columns : "", ";", -1);

  for (char **setting = settings; *setting != NULL; setting++)
    {
      g_auto (GStrv) pair = g_strsplit (*setting, "=", 2);

      mr_properties_set (table->object.properties, pair[0], pair[1]);
    }
  for (char **definition = definitions; *definition != NULL; definition++)
    {
      g_auto (GStrv) pair = g_strsplit (*definition, " ", 2);
      MrType type;

      g_assert_true (mr_type_parse (pair[1], &type, NULL));
      mr_datastore_add_column (table, pair[0], type);
    }
  return table;
}

char *
table_to_string (const MrDatastore *table)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autofree char *type = mr_type_to_string (column->type);

      g_string_append_printf (text, "%s%s %s%s", i > 0 ? ";" : "", column->name, type,
                              column->required ? "!" : "");
      if (column->format != NULL)
        g_string_append_printf (text, " %s", column->format);
    }
  return g_string_free (text, FALSE);
}

MrDatastore *
fixture_examine (Fixture *self, const char *properties, GError **error)
{
  g_autoptr (MrDatastore) table = table_new (properties, NULL);

  return mr_file_driver.describe (self->session, table, TRUE, error);
}

MrBatch *
fixture_read (Fixture *self, const MrDatastore *table, GError **error)
{
  g_autoptr (MrReader) reader = mr_file_driver.read (self->session, table, table->columns, error);

  return reader != NULL ? mr_reader_collect (reader, 0, error) : NULL;
}

char *
fixture_read_text (Fixture *self, const MrDatastore *table, GError **error)
{
  g_autoptr (MrBatch) batch = fixture_read (self, table, error);
  GString *text;

  if (batch == NULL)
    return NULL;
  text = g_string_new (NULL);
  for (guint i = 0; i < batch->n_rows * batch->n_columns; i++)
    {
      if (i > 0)
        g_string_append_c (text, i % batch->n_columns == 0 ? '/' : '|');
      if (batch->values[i].kind == MR_KIND_NULL)
        g_string_append_c (text, '~');
      mr_value_append (&batch->values[i], text);
    }
  return g_string_free (text, FALSE);
}

gboolean
fixture_write (Fixture *self, const MrDatastore *table, const MrBatch *batch, GError **error)
{
  g_autoptr (MrWriter) writer =
      mr_file_driver.write (self->session, table, MR_TABLE_USER, table->columns, error);

  return writer != NULL && writer->write (writer, batch, error) && writer->finish (writer, error);
}

gboolean
fixture_write_text (Fixture *self, const MrDatastore *table, const char *rows, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (table->columns->len);
  g_auto (GStrv) cells = g_strsplit_set (rows, "|/", -1);
  MrValue *value = NULL;

  for (guint i = 0; cells[i] != NULL; i++)
    {
      const MrColumn *column = table->columns->pdata[i % batch->n_columns];
      MrScratch scratch;

      value = i % batch->n_columns == 0 ? mr_batch_add_row (batch) : value + 1;
      *value = mr_value_text (NULL);
      if (!g_str_equal (cells[i], "~"))
        g_assert_true (mr_value_parse (column->type, cells[i], strlen (cells[i]), NULL, &scratch,
                                       value, NULL));
      mr_batch_keep (batch, value);
    }
  return fixture_write (self, table, batch, error);
}
