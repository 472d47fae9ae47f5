#include "run/target/mr-row-sample.h"

#include "base/mr-names.h"
#include "base/mr-row-record.h"
#include "drivers/mr-events.h"

/* Their text fits in the 255 characters that any product allows. */
#define SAMPLE_SIZE 12
#define HASH " %016" G_GINT64_MODIFIER "x"

/* Returns: whether to go on. */
typedef gboolean (*HashFunc) (guint64 hash, gpointer data);

static gboolean
hash_rows (MrSession *session, const MrDatastore *table, const char *list, HashFunc func,
           gpointer data, GError **error)
{
  g_auto (GStrv) names = mr_name_list_parse (list != NULL ? list : "");
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrBatch) batch = NULL;
  MrRecordBuffer buffer = { 0 };
  gboolean well, goes_on = TRUE;

  for (GStrv name = names; *name != NULL; name++)
    if (mr_datastore_find_column (table, *name) != NULL)
      g_ptr_array_add (columns, (gpointer) mr_datastore_find_column (table, *name));
  if ((reader = session->driver->read (session, table, columns, error)) == NULL)
    return FALSE;
  batch = mr_batch_new (columns->len);
  do
    {
      well = reader->read (reader, batch, error);
      for (guint i = 0; well && goes_on && i < batch->n_rows; i++)
        {
          const MrRecord *record = mr_row_encode (&buffer, mr_batch_get_row (batch, i),
                                                  columns->len, columns->len, columns->len);

          goes_on = func (
              (guint64) mr_event_sum (0, (const char *) record->bytes, record->key_length), data);
        }
    }
  while (well && goes_on && batch->n_rows > 0);
  g_free (buffer.record);
  return well;
}

static gboolean
keep_lowest (guint64 hash, gpointer data)
{
  GArray *lowest = data;
  guint at = lowest->len;

  while (at > 0 && g_array_index (lowest, guint64, at - 1) > hash)
    at--;
  if (at < SAMPLE_SIZE)
    g_array_insert_val (lowest, at, hash);
  g_array_set_size (lowest, MIN (lowest->len, SAMPLE_SIZE));
  return TRUE;
}

static gboolean
keep_first (guint64 hash, gpointer data)
{
  return g_array_append_vals (data, &hash, 1)->len < SAMPLE_SIZE;
}

char *
mr_row_sample_take (MrSession *session, const MrDatastore *table, const char *columns,
                    gboolean quick, GError **error)
{
  g_autoptr (GArray) lowest = g_array_new (FALSE, FALSE, sizeof (guint64));
  GString *text;

  if (!hash_rows (session, table, columns, quick ? keep_first : keep_lowest, lowest, error))
    return NULL;
  text = g_string_new (MR_ROW_SAMPLE);
  for (guint i = 0; i < lowest->len; i++)
    g_string_append_printf (text, HASH, g_array_index (lowest, guint64, i));
  return g_string_free (text, FALSE);
}

/* *@data is the sample, until one of its rows is found. */
static gboolean
search (guint64 hash, gpointer data)
{
  const char **sample = data;
  char text[20];

  g_snprintf (text, sizeof text, HASH, hash);
  if (strstr (*sample, text) != NULL)
    *sample = NULL;
  return *sample != NULL;
}

gboolean
mr_row_sample_find (MrSession *session, const MrDatastore *table, const char *columns,
                    const char *sample, gboolean *out_found, GError **error)
{
  gboolean well = hash_rows (session, table, columns, search, &sample, error);

  *out_found = sample == NULL;
  return well;
}
