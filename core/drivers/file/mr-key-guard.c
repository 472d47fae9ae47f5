#include "drivers/file/mr-key-guard.h"

#include "base/mr-decimal.h"
#include "base/mr-names.h"
#include "base/mr-quoting.h"
#include "base/mr-row-bag.h"

#define SHOWN_BYTES 200
#define MAX_RUNS (1U << 18)

typedef struct
{
  gint64 first, last;
} Run;

struct _MrKeyGuard
{
  char *datastore;
  char *key;
  GArray *indexes;
  MrRowBag *bag;
  GString *record; /* an MrRecord, whose key is the values as SQL would list them */
  GArray *runs;    /* Run, in order: integer keys that were the highest so far, and are in no bag */
};

MrKeyGuard *
mr_key_guard_new (const MrDatastore *table, const GPtrArray *columns, GCancellable *cancellable)
{
  g_auto (GStrv) key = mr_datastore_dup_key (table);
  g_autoptr (GArray) indexes = g_array_new (FALSE, FALSE, sizeof (int));
  MrKeyGuard *self;

  for (char **name = key; *name != NULL; name++)
    {
      int index = mr_name_find (columns, mr_column_get_name, *name);

      if (index < 0)
        return NULL;
      g_array_append_val (indexes, index);
    }
  if (indexes->len == 0)
    return NULL;

  self = g_new (MrKeyGuard, 1);
  *self =
      (MrKeyGuard){ g_strdup (table->object.name), g_strjoinv (", ", key),
                    g_steal_pointer (&indexes),    mr_row_bag_new (MR_ROW_BAG_BUDGET, cancellable),
                    g_string_new (NULL),           g_array_new (FALSE, FALSE, sizeof (Run)) };
  return self;
}

void
mr_key_guard_free (MrKeyGuard *self)
{
  g_free (self->datastore);
  g_free (self->key);
  g_array_unref (self->indexes);
  mr_row_bag_free (self->bag);
  g_string_free (self->record, TRUE);
  g_array_unref (self->runs);
  g_free (self);
}

static void
append_literal (GString *out, MrValue value)
{
  if (value.kind == MR_KIND_DECIMAL)
    value = mr_value_decimal (mr_decimal_normalize (mr_decimal_from_value (&value)));
  else if (value.kind == MR_KIND_FLOAT)
    value.real += 0.0;

  if (value.kind == MR_KIND_NULL)
    g_string_append (out, "NULL");
  else if (!mr_kind_is_spelled (value.kind))
    mr_value_append (&value, out);
  else
    mr_append_quoted (out, value.text, value.length, '\'');
}

/* Returns: whether @key is above all earlier ones, and was noted. It then needs no hashing. */
static gboolean
extend_runs (GArray *runs, gint64 key)
{
  Run *top = runs->len > 0 ? &g_array_index (runs, Run, runs->len - 1) : NULL;

  if (runs->len == MAX_RUNS || (top != NULL && key <= top->last))
    return FALSE;
  if (top != NULL && key - 1 == top->last)
    top->last = key;
  else
    g_array_append_vals (runs, &(Run){ key, key }, 1);
  return TRUE;
}

static int
compare_runs (gconstpointer a, gconstpointer b)
{
  const Run *one = a, *other = b;

  return (one->first > other->last) - (one->last < other->first);
}

gboolean
mr_key_guard_add (MrKeyGuard *self, const MrBatch *batch, GError **error)
{
  for (guint row = 0; row < batch->n_rows; row++)
    {
      const MrValue *values = mr_batch_get_row (batch, row);
      const MrValue *first = &values[g_array_index (self->indexes, int, 0)];
      gboolean is_integer = self->indexes->len == 1 && first->kind == MR_KIND_INTEGER;
      MrRecord *record;
      gsize length;

      if (is_integer && extend_runs (self->runs, first->integer))
        continue;
      g_string_set_size (self->record, sizeof (MrRecord));
      for (guint i = 0; i < self->indexes->len; i++)
        {
          if (i > 0)
            g_string_append (self->record, ", ");
          append_literal (self->record, values[g_array_index (self->indexes, int, i)]);
        }
      length = self->record->len - sizeof (MrRecord);
      g_string_set_size (self->record, self->record->len + 7);

      record = (MrRecord *) (gpointer) self->record->str;
      mr_record_seal (record, length, length);
      record->count = 1;
      if (is_integer
          && g_array_binary_search (self->runs, &(Run){ first->integer, first->integer },
                                    compare_runs, NULL))
        record->count++;
      if (!mr_row_bag_add (self->bag, record, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_key_guard_finish (MrKeyGuard *self, GError **error)
{
  g_autofree char *values = NULL;
  const MrRecord *record;

  do
    if (!mr_row_bag_next (self->bag, &record, error))
      return FALSE;
  while (record != NULL && record->count == 1);
  if (record == NULL)
    return TRUE;

  values = g_utf8_make_valid ((const char *) record->bytes, MIN (record->key_length, SHOWN_BYTES));
  return mr_fail (error, MR_ERROR_DUPLICATE,
                  _ ("Datastore “%s” would hold several rows with the key (%s) = (%s). Remove the "
                     "duplicates, or choose a key that tells the rows apart."),
                  self->datastore, self->key, values);
}
