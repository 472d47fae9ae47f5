/* Events of a binary log, each a piece, for a table with a column of each packing. */
#include "drivers/mariadb/binlog/mr-binlog-reader.h"
#include "fuzz-sink.h"
#include "fuzz.h"

/* Where the header of an event has its size. */
#define SIZE_AT 9

static const struct
{
  const char *declared, *type;
} columns[] = {
  { "int", "integer" },     { "bigint", "decimal" },     { "float", "float" },
  { "decimal", "decimal" }, { "bit", "integer" },        { "date", "date" },
  { "time", "text" },       { "datetime", "timestamp" }, { "timestamp", "timestamptz" },
  { "char", "text" },       { "varchar", "text" },       { "text", "text" },
  { "enum", "text" },       { "set", "text" },           { "binary", "bytes" },
  { "inet6", "text" },      { "uuid", "uuid" },          { "point", "bytes" },
  { "year", "integer" },    { "inet4", "text" },
};

static void
add_column (MrBinlogTable *table, const char *declared)
{
  MrBinlogColumn *column = mr_binlog_column_new (declared, declared);

  column->is_unsigned = g_str_equal (declared, "bigint");
  column->is_text = g_str_has_suffix (declared, "char") || g_str_equal (declared, "text");
  column->is_unique = g_str_equal (declared, "decimal");
  if (g_str_equal (declared, "enum") || g_str_equal (declared, "set"))
    {
      column->labels = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
      g_ptr_array_add (column->labels, g_bytes_new_static ("up", 2));
      g_ptr_array_add (column->labels, g_bytes_new_static ("down", 4));
    }
  g_ptr_array_add (table->columns, column);
}

static gboolean
feed (const GPtrArray *tables, const char *text, gsize size, FuzzSink *sink)
{
  g_auto (MrBinlogPosition) position = { 0 };
  g_autoptr (MrBinlogReader) reader = mr_binlog_reader_new (tables, &position, 0);

  mr_binlog_position_init (&position, "", "", 4);
  for (;;)
    {
      gsize length;
      g_autofree guint8 *event = (guint8 *) fuzz_take_piece (&text, &size, &length);

      if (event == NULL)
        return TRUE;
      /* A mutation could hardly change both lengths alike. */
      if (length >= SIZE_AT + 4)
        memcpy (event + SIZE_AT, &(guint32){ GUINT32_TO_LE ((guint32) length) }, 4);
      if (!mr_binlog_reader_feed (reader, (MrBytes){ event, event + length }, NULL)
          || (mr_binlog_reader_get_state (reader) >= MR_BINLOG_READY
              && !mr_binlog_reader_deliver (reader, &sink->sink, NULL)))
        return FALSE;
    }
}

gboolean
fuzz_binlog (const char *text, gsize size)
{
  g_autoptr (MrDatastore) datastore = mr_datastore_new ("shop", "t");
  g_autoptr (GPtrArray) tables =
      g_ptr_array_new_with_free_func ((GDestroyNotify) mr_binlog_table_free);
  MrLogTable wanted = { datastore, datastore->columns, size % 2, size % 3 == 0 };
  FuzzSink sink = fuzz_sink_for (&wanted);

  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    fuzz_add_column (datastore, columns[i].declared, columns[i].type);
  g_ptr_array_add (tables, mr_binlog_table_new (0, &wanted, "shop", "t"));
  for (gsize i = 0; i < G_N_ELEMENTS (columns); i++)
    add_column (tables->pdata[0], columns[i].declared);
  return feed (tables, text, size, &sink) && sink.n_changes > 0;
}
