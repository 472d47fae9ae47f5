/* Messages of pgoutput, each a piece, for a table with a column of each type. */
#include "drivers/postgresql/mr-postgresql-changes.h"
#include "fuzz-sink.h"
#include "fuzz.h"

#define RELATION 7

gboolean
fuzz_pgoutput (const char *text, gsize size)
{
  static const char *const types[] = { "integer", "text",  "boolean", "decimal",   "decimal(10,2)",
                                       "float",   "bytes", "date",    "timestamp", "timestamptz",
                                       "time",    "uuid",  "json",    "text" };
  g_autoptr (MrDatastore) datastore = mr_datastore_new ("shop", "t");
  MrLogTable table = { datastore, datastore->columns, size % 2 };
  MrLogRequest request = { .tables = &table, .n_tables = 1 };
  FuzzSink sink = fuzz_sink_for (&table);
  MrPostgresqlChanges *changes;
  gboolean good = TRUE;

  for (gsize i = 0; i < G_N_ELEMENTS (types); i++)
    fuzz_add_column (datastore, (char[]){ (char) ('a' + i), 0 }, types[i]);
  changes = mr_postgresql_changes_new (&request, "shop");
  changes->money_scale = 2;
  g_hash_table_insert (changes->leaves, GUINT_TO_POINTER (RELATION), NULL);
  g_assert_true (mr_postgresql_position_parse (&changes->position, "0/10 1 s 0/50 690:705:700"));
  while (good)
    {
      gsize length;
      g_autofree char *message = fuzz_take_piece (&text, &size, &length);
      gboolean left;

      if (message == NULL)
        break;
      good = mr_postgresql_changes_take (changes, message, length, &sink.sink, &left, NULL);
    }
  mr_postgresql_changes_free (changes);
  return good && sink.n_changes > 0;
}
