#include "run/capture/mr-net.h"

#include "base/mr-row-record.h"
#include "drivers/mr-location.h"
#include "run/load/mr-step-run.h"

#define FIRST_SLOTS 16
/* From this many on, rows are given in the order of their keys. */
#define ROWS_WORTH_SORTING 1000

/* With an identity, the count of a record holds these. */
enum
{
  PRESENT = 1,
  SEVERED = 2,
  NEW = 4,
};

typedef struct
{
  guint32 hash;
  guint32 number; /* of the record, from 1; 0: free */
} Slot;

typedef struct
{
  guint width, n_identity;
  GPtrArray *records; /* (nullable): MrRecord, in the order of their first change */
  Slot *slots;
  guint n_slots; /* a power of two */
  gboolean spilled;
  gboolean has_old, has_new;
} Table;

struct _MrNet
{
  Table *tables;
  guint n_tables;
  gsize budget, used;
  GCancellable *cancellable;
  MrBatch *memory; /* holds the records */
  MrRecordBuffer buffer;
  MrSession *scratch; /* (nullable) */
  MrBatch *found;     /* (nullable): the last row that was looked up there */
};

MrNet *
mr_net_new (const MrNetShape *tables, guint n_tables, gsize budget, GCancellable *cancellable)
{
  MrNet *self = g_new0 (MrNet, 1);

  *self = (MrNet){ g_new0 (Table, n_tables), n_tables, budget, 0, cancellable, mr_batch_new (0) };
  for (guint i = 0; i < n_tables; i++)
    self->tables[i] = (Table){ tables[i].width, tables[i].n_identity };
  return self;
}

static void
empty_table (Table *table)
{
  g_clear_pointer (&table->records, g_ptr_array_unref);
  g_clear_pointer (&table->slots, g_free);
  table->n_slots = 0;
}

void
mr_net_free (MrNet *self)
{
  for (guint i = 0; i < self->n_tables; i++)
    empty_table (&self->tables[i]);
  if (self->scratch != NULL)
    g_hash_table_unref (g_steal_pointer (&self->scratch->parameters));
  g_clear_pointer (&self->scratch, mr_session_close);
  g_clear_pointer (&self->found, mr_batch_free);
  mr_batch_free (self->memory);
  g_free (self->buffer.record);
  g_free (self->tables);
  g_free (self);
}

gboolean
mr_net_may_have (const MrNet *self, guint index, MrNetPart part)
{
  const Table *table = &self->tables[index];

  return (table->has_old && part != MR_NET_NEW_ROWS) || (table->has_new && part != MR_NET_OLD_ROWS);
}

/* The scratch database. */

static MrValue
bytes_of (const guint8 *bytes, gsize length)
{
  return (
      MrValue){ .kind = MR_KIND_BYTES, .length = (guint32) length, .text = (const char *) bytes };
}

static gboolean
open_scratch (MrNet *self, GError **error)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autoptr (MrLocation) location = mr_location_new_embedded (_ ("captured changes"), NULL, zone);

  self->scratch = location->driver->open (location, MR_ACCESS_WRITE, self->cancellable, error);
  if (self->scratch == NULL)
    return FALSE;
  self->scratch->parameters = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  return location->driver->begin (self->scratch, error)
         && mr_session_run (self->scratch, error,
                            "CREATE TABLE net (t INTEGER, k BLOB, r BLOB, n INTEGER);"
                            " CREATE UNIQUE INDEX net_key ON net (t, k);"
                            " CREATE TEMP TABLE arrivals (k BLOB, r BLOB, n INTEGER)");
}

static gboolean
write_arrivals (MrNet *self, const GPtrArray *records, GError **error)
{
  g_autoptr (MrDatastore) shape = mr_datastore_new ("scratch", "arrivals");
  g_autoptr (MrBatch) batch = mr_batch_new (3);
  g_autoptr (MrWriter) writer = NULL;

  mr_datastore_add_column (shape, "k", mr_type_of (MR_KIND_BYTES));
  mr_datastore_add_column (shape, "r", mr_type_of (MR_KIND_BYTES));
  mr_datastore_add_column (shape, "n", mr_type_of (MR_KIND_INTEGER));
  writer =
      self->scratch->driver->write (self->scratch, shape, MR_TABLE_WORK, shape->columns, error);
  for (guint i = 0; writer != NULL && i < records->len; i++)
    {
      const MrRecord *record = records->pdata[i];
      MrValue *row = mr_batch_add_row (batch);

      row[0] = bytes_of (record->bytes, record->key_length);
      row[1] = bytes_of (record->bytes, record->size - sizeof *record);
      row[2] = mr_value_integer (record->count);
      if (!mr_batch_is_full (batch) && i + 1 < records->len)
        continue;
      if (!writer->write (writer, batch, error))
        return FALSE;
      mr_batch_clear (batch);
    }
  return writer != NULL && writer->finish (writer, error);
}

static gboolean
spill (MrNet *self, GError **error)
{
  if (self->scratch == NULL && !open_scratch (self, error))
    return FALSE;
  for (guint i = 0; i < self->n_tables; i++)
    {
      Table *table = &self->tables[i];

      if (table->records == NULL)
        continue;
      if (!write_arrivals (self, table->records, error)
          || !mr_session_run (
              self->scratch, error,
              "INSERT INTO net SELECT %u, k, r, n FROM arrivals WHERE true"
              " ON CONFLICT (t, k) DO UPDATE SET r = excluded.r, n = %s;"
              " DELETE FROM arrivals",
              i, table->n_identity > 0 ? "(excluded.n & ~4) | (n & ~1)" : "excluded.n + n"))
        return FALSE;
      empty_table (table);
      table->spilled = TRUE;
    }
  mr_batch_clear (self->memory);
  self->used = 0;
  return TRUE;
}

/* Memory. */

static Slot *
find_slot (const Table *table, const MrRecord *record)
{
  guint32 hash = (guint32) record->hash;

  for (guint i = hash;; i++)
    {
      Slot *slot = &table->slots[i & (table->n_slots - 1)];
      const MrRecord *other;

      if (slot->number == 0)
        return slot;
      if (slot->hash != hash)
        continue;
      other = table->records->pdata[slot->number - 1];
      if (other->key_length == record->key_length
          && memcmp (other->bytes, record->bytes, record->key_length) == 0)
        return slot;
    }
}

static void
grow (MrNet *self, Table *table)
{
  guint n_slots = MAX (2 * table->n_slots, FIRST_SLOTS);
  Slot *slots = g_new0 (Slot, n_slots);

  for (const Slot *slot = table->slots; table->n_slots > 0 && slot < table->slots + table->n_slots;
       slot++)
    {
      guint i = slot->hash;

      while (slot->number != 0 && slots[i & (n_slots - 1)].number != 0)
        i++;
      if (slot->number != 0)
        slots[i & (n_slots - 1)] = *slot;
    }
  self->used += (n_slots - table->n_slots) * sizeof *slots;
  g_free (table->slots);
  table->slots = slots;
  table->n_slots = n_slots;
  if (table->records == NULL)
    table->records = g_ptr_array_new ();
}

static gboolean
put (MrNet *self, Table *table, const MrValue *row, int state, GError **error)
{
  gboolean present = (state & PRESENT) != 0;
  gboolean keyed = table->n_identity > 0;
  MrRecord *record =
      mr_row_encode (&self->buffer, row, keyed ? table->n_identity : table->width,
                     keyed && !present ? table->n_identity : table->width, table->width);
  MrRecord **held;
  gint64 before = 0;
  Slot *slot;

  if (table->records == NULL || table->records->len >= table->n_slots / 4 * 3)
    grow (self, table);
  slot = find_slot (table, record);
  if (slot->number == 0)
    {
      g_ptr_array_add (table->records, NULL);
      *slot = (Slot){ (guint32) record->hash, table->records->len };
    }
  held = (MrRecord **) &table->records->pdata[slot->number - 1];
  if (*held != NULL)
    before = (*held)->count;
  else if (keyed && (state & NEW) != 0)
    table->has_new = TRUE;
  else
    table->has_old = TRUE;
  if (keyed)
    record->count = *held != NULL ? (state & ~NEW) | (before & ~PRESENT) : state;
  else
    record->count = before + (present ? 1 : -1);
  if (*held == NULL || (*held)->size < record->size)
    {
      /* Sizes are multiples of 8, so each record is aligned as the first is. */
      *held = (gpointer) mr_batch_alloc (self->memory, record->size);
      self->used += record->size + sizeof (gpointer);
    }
  memcpy (*held, record, record->size);
  return self->used < self->budget || spill (self, error);
}

gboolean
mr_net_add (MrNet *self, guint table, const MrValue *row, GError **error)
{
  return put (self, &self->tables[table], row, PRESENT, error);
}

gboolean
mr_net_insert (MrNet *self, guint table, const MrValue *row, GError **error)
{
  return put (self, &self->tables[table], row, PRESENT | NEW, error);
}

gboolean
mr_net_remove (MrNet *self, guint table, const MrValue *row, GError **error)
{
  return put (self, &self->tables[table], row, SEVERED, error);
}

gboolean
mr_net_forget (MrNet *self, guint table, GError **error)
{
  gboolean spilled = self->tables[table].spilled;

  empty_table (&self->tables[table]);
  self->tables[table].spilled = FALSE;
  return !spilled || mr_session_run (self->scratch, error, "DELETE FROM net WHERE t = %u", table);
}

static MrNetFinding
open_record (const Table *table, const void *bytes, gint64 count, MrValue *out_row)
{
  mr_row_decode (bytes, table->width, out_row);
  return (count & PRESENT) != 0 ? MR_NET_PRESENT : MR_NET_ABSENT;
}

MrNetFinding
mr_net_find (MrNet *self, guint index, const MrValue *row, MrValue *out_row, GError **error)
{
  const Table *table = &self->tables[index];
  const MrRecord *record =
      mr_row_encode (&self->buffer, row, table->n_identity, table->n_identity, table->n_identity);
  guint number = table->records != NULL ? find_slot (table, record)->number : 0;
  MrValue key = bytes_of (record->bytes, record->key_length);
  g_autofree char *sql = NULL;

  if (number > 0)
    {
      record = table->records->pdata[number - 1];
      return open_record (table, record->bytes, record->count, out_row);
    }
  if (!table->spilled)
    return MR_NET_UNTOUCHED;
  sql = g_strdup_printf ("SELECT r, n FROM net WHERE t = %u AND k = :k", index);
  g_hash_table_insert (self->scratch->parameters, "k", mr_value_dup (&key));
  g_clear_pointer (&self->found, mr_batch_free);
  if ((self->found = mr_session_fetch (self->scratch, sql, NULL, 1, error)) == NULL)
    return MR_NET_FAILED;
  if (self->found->n_rows == 0)
    return MR_NET_UNTOUCHED;
  return open_record (table, self->found->values[0].text, self->found->values[1].integer, out_row);
}

/* Reading. */

typedef struct
{
  guint64 rank;
  const MrRecord *record;
} Ranked;

typedef struct
{
  MrReader reader;
  const Table *table;
  MrNetPart part;
  guint next;
  GArray *sorted;    /* (nullable): Ranked, in the place of the table's records */
  MrReader *spilled; /* (nullable) */
  MrBatch *records;  /* from that */
} Rows;

static inline gboolean
belongs (MrNetPart part, gint64 count)
{
  switch (part)
    {
    case MR_NET_OLD_ROWS:
      return (count & NEW) == 0;
    case MR_NET_NEW_ROWS:
      return (count & NEW) != 0 && (count & PRESENT) != 0;
    case MR_NET_SEVERED:
      return (count & SEVERED) != 0;
    default:
      return count != 0;
    }
}

static void
give (const Rows *self, MrBatch *batch, const void *bytes, gint64 count)
{
  const Table *table = self->table;
  MrValue *row;

  if (!belongs (self->part, count))
    return;
  row = mr_batch_add_row (batch);
  if (self->part == MR_NET_SEVERED)
    {
      g_autofree MrValue *whole = g_new (MrValue, table->width);

      mr_row_decode (bytes, table->width, whole);
      memcpy (row, whole, table->n_identity * sizeof *row);
      return;
    }
  mr_row_decode (bytes, table->width, row);
  row[table->width] = table->n_identity > 0
                          ? (MrValue){ .kind = MR_KIND_BOOLEAN, .integer = count & PRESENT }
                          : mr_value_integer (count);
}

/* Follows the order of the first column closely enough for neighbours to meet. */
static guint64
rank (const MrValue *first)
{
  guint64 start = 0;

  if (first->kind == MR_KIND_INTEGER)
    return (guint64) first->integer ^ (guint64) G_MININT64;
  if (first->kind == MR_KIND_TEXT || first->kind == MR_KIND_UUID)
    memcpy (&start, first->text, MIN (first->length, sizeof start));
  return GUINT64_FROM_BE (start);
}

static int
compare_ranks (gconstpointer a, gconstpointer b)
{
  guint64 first = ((const Ranked *) a)->rank, second = ((const Ranked *) b)->rank;

  return (first > second) - (first < second);
}

/* The target finds rows much sooner when one search after another leads to the same pages. */
static GArray *
sort_records (const Table *table, MrNetPart part)
{
  g_autofree MrValue *row = NULL;
  GArray *sorted;

  if (table->records == NULL || table->records->len < ROWS_WORTH_SORTING || table->n_identity == 0
      || part == MR_NET_NEW_ROWS)
    return NULL;
  sorted = g_array_new (FALSE, FALSE, sizeof (Ranked));
  row = g_new (MrValue, table->width);
  for (guint i = 0; i < table->records->len; i++)
    {
      const MrRecord *record = table->records->pdata[i];

      if (!belongs (part, record->count))
        continue;
      mr_row_decode (record->bytes, table->width, row);
      g_array_append_vals (sorted, &(Ranked){ rank (row), record }, 1);
    }
  g_array_sort (sorted, compare_ranks);
  return sorted;
}

/* Values borrow their text from the records, which stay until the next call. */
static gboolean
rows_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Rows *self = (Rows *) reader;
  const GPtrArray *records = self->table->records;
  guint count = self->sorted != NULL ? self->sorted->len : records != NULL ? records->len : 0;

  mr_batch_clear (batch);
  for (; self->next < count && !mr_batch_is_full (batch); self->next++)
    {
      const MrRecord *record = self->sorted != NULL
                                   ? g_array_index (self->sorted, Ranked, self->next).record
                                   : records->pdata[self->next];

      give (self, batch, record->bytes, record->count);
    }
  while (self->spilled != NULL && batch->n_rows == 0)
    {
      if (!self->spilled->read (self->spilled, self->records, error))
        return FALSE;
      if (self->records->n_rows == 0)
        g_clear_pointer (&self->spilled, mr_reader_free);
      for (guint i = 0; i < self->records->n_rows; i++)
        {
          const MrValue *record = mr_batch_get_row (self->records, i);

          give (self, batch, record[0].text, record[1].integer);
        }
    }
  return TRUE;
}

static void
rows_free (MrReader *reader)
{
  Rows *self = (Rows *) reader;

  g_clear_pointer (&self->sorted, g_array_unref);
  g_clear_pointer (&self->spilled, mr_reader_free);
  g_clear_pointer (&self->records, mr_batch_free);
  g_free (self);
}

MrReader *
mr_net_read (MrNet *self, guint index, MrNetPart part, GError **error)
{
  const Table *table = &self->tables[index];
  MrReader *spilled = NULL;
  Rows *rows;

  if (table->spilled)
    {
      g_autofree char *sql =
          g_strdup_printf ("SELECT r, n FROM net NOT INDEXED WHERE t = %u", index);

      if (!spill (self, error)
          || (spilled = self->scratch->driver->query (self->scratch, sql, NULL, error)) == NULL)
        return NULL;
      /* The target needs the memory now. */
      mr_batch_free (self->memory);
      self->memory = mr_batch_new (0);
    }
  rows = g_new (Rows, 1);
  *rows = (Rows){
    { rows_read, rows_free, part == MR_NET_SEVERED ? table->n_identity : table->width + 1, -1 },
    table,
    part,
    0,
    sort_records (table, part),
    spilled,
    spilled != NULL ? mr_batch_new (2) : NULL,
  };
  return &rows->reader;
}
