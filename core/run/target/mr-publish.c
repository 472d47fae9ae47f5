#include "run/target/mr-publish.h"

#include "base/mr-decimal.h"
#include "drivers/file/mr-key-guard.h"
#include "run/load/mr-row-diff.h"

#include <math.h>

#define SHOWN_COLUMNS 8
/* How many differences are searched for the row that the database made of a missing one. */
#define SEARCHED_ROWS 2000

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrKeyGuard, mr_key_guard_free)

static guint64
hash_bytes (gconstpointer data, gsize length)
{
  guint64 hash = 0xcbf29ce484222325;

  for (gsize i = 0; i < length; i++)
    hash = (hash ^ ((const guint8 *) data)[i]) * 0x100000001b3;
  /* Hashes are added up, and the errors of similar values must not cancel. */
  hash = (hash ^ (hash >> 32)) * 0x9e3779b97f4a7c15;
  return hash ^ (hash >> 29);
}

static guint64
hash_value (const MrValue *value)
{
  MrValue normal;
  double real;

  switch (value->kind)
    {
    case MR_KIND_NULL:
      return 1;
    case MR_KIND_BOOLEAN:
    case MR_KIND_INTEGER:
      return hash_bytes (&value->integer, sizeof value->integer);
    case MR_KIND_DECIMAL:
      normal = mr_value_decimal (mr_decimal_normalize (mr_decimal_from_value (value)));
      return hash_bytes (&normal.digits, sizeof normal.digits) * (2U * normal.scale + 1);
    case MR_KIND_FLOAT:
      real = isnan (value->real) ? NAN : value->real + 0.0;
      return hash_bytes (&real, sizeof real);
    default:
      return hash_bytes (value->text, value->length);
    }
}

/* Adds @sign times the hash of each value to the sum of its column. */
static void
add_to_sums (guint64 *sums, const MrBatch *batch, int sign)
{
  for (guint r = 0; r < batch->n_rows; r++)
    for (guint c = 0; c < batch->n_columns; c++)
      sums[c] += (guint64) sign * hash_value (&mr_batch_get_row (batch, r)[c]);
}

static gboolean
fail_changed (const MrTable *table, const char *column, const char *detail, GError **error)
{
  return mr_fail (error, MR_ERROR_CONSTRAINT,
                  _ ("The column “%s” of “%s” does not keep the values that it is given%s. Give it "
                     "a type that holds them, or cast them to what it holds; and see that no "
                     "trigger or other writer changes them."),
                  column, table->datastore->object.name, detail);
}

static gboolean
check_sums (const MrTable *table, MrSession *session, guint64 *sums, GError **error)
{
  g_autoptr (GPtrArray) columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  g_autoptr (MrBatch) batch = mr_batch_new (table->columns->len);
  g_autoptr (MrReader) reader = NULL;

  for (guint i = 0; i < table->columns->len; i++)
    {
      g_ptr_array_add (columns, mr_column_copy (table->columns->pdata[i]));
      ((MrColumn *) columns->pdata[i])->required = FALSE;
    }
  reader = session->driver->read (session, table->datastore, columns, error);
  do
    {
      if (reader == NULL || !reader->read (reader, batch, error))
        return FALSE;
      add_to_sums (sums, batch, -1);
    }
  while (batch->n_rows > 0);
  for (guint i = 0; i < columns->len; i++)
    if (sums[i] != 0)
      return fail_changed (table, mr_column_get_name (columns->pdata[i]), "", error);
  return TRUE;
}

/* A product seldom says which key it met twice. Takes @failure. Returns: FALSE. */
static gboolean
name_duplicate (MrKeyGuard *guard, GError *failure, GError **error)
{
  if (failure->code == MR_ERROR_DUPLICATE && guard != NULL && !mr_key_guard_finish (guard, error))
    g_error_free (failure);
  else
    g_propagate_error (error, failure);
  return FALSE;
}

gboolean
mr_publish_fill (const MrStep *step, MrSession *session, MrReader *reader, gint64 *out_rows,
                 GError **error)
{
  const MrTable *table = step->into;
  g_autoptr (MrKeyGuard) guard =
      mr_key_guard_new (table->datastore, table->columns, session->cancellable);
  g_autoptr (MrWriter) writer =
      session->driver->write (session, table->datastore, table->role, table->columns, error);
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  g_autofree guint64 *sums = g_new0 (guint64, reader->n_columns);
  GError *failure = NULL;

  do
    {
      if (writer == NULL || !reader->read (reader, batch, error)
          || (guard != NULL && !mr_key_guard_add (guard, batch, error)))
        return FALSE;
      if (!(batch->n_rows > 0 ? writer->write (writer, batch, &failure)
                              : writer->finish (writer, &failure)))
        return name_duplicate (guard, failure, error);
      add_to_sums (sums, batch, 1);
      *out_rows += batch->n_rows;
    }
  while (batch->n_rows > 0);
  return (guard == NULL || mr_key_guard_finish (guard, error))
         && check_sums (table, session, sums, error);
}

/* Gives the first columns of another reader. */
typedef struct
{
  MrReader reader;
  MrReader *inner;
  MrBatch *wide;
} Narrower;

static gboolean
narrower_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Narrower *self = (Narrower *) reader;

  mr_batch_clear (batch);
  if (!self->inner->read (self->inner, self->wide, error))
    return FALSE;
  for (guint i = 0; i < self->wide->n_rows; i++)
    mr_batch_copy_row (batch, mr_batch_get_row (self->wide, i));
  return TRUE;
}

static void
narrower_free (MrReader *reader)
{
  mr_reader_free (((Narrower *) reader)->inner);
  mr_batch_free (((Narrower *) reader)->wide);
  g_free (reader);
}

static MrReader *
read_first_columns (MrSessions *sessions, const MrFlow *flow, guint width, GError **error)
{
  MrReader *inner = mr_sessions_read (sessions, flow, NULL, error);
  Narrower *self;

  if (inner == NULL || inner->n_columns == width)
    return inner;
  self = g_new (Narrower, 1);
  *self = (Narrower){ { narrower_read, narrower_free, width, -1 },
                      inner,
                      mr_batch_new (inner->n_columns) };
  return &self->reader;
}

/* Returns: what the table should hold less what it does, in their first @width columns. */
static MrReader *
compare (const MrStep *step, MrSessions *sessions, guint width, GError **error)
{
  g_autoptr (MrReader) wanted = read_first_columns (sessions, step->read, width, error);
  MrReader *held =
      wanted != NULL ? read_first_columns (sessions, step->except, width, error) : NULL;

  if (held == NULL)
    return NULL;
  return mr_row_diff_new (g_steal_pointer (&wanted), held, mr_sessions_get_cancellable (sessions));
}

/* Deletes the rows that the table should not hold, or with @adding inserts those that it lacks. */
static gboolean
write_difference (const MrStep *step, MrSessions *sessions, gboolean adding, GError **error)
{
  const MrTable *table = step->into;
  guint width = table->columns->len;
  MrSession *session = mr_sessions_get (sessions, step->place, NULL);
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (MrWriter) writer =
      adding
          ? session->driver->write (session, table->datastore, table->role, table->columns, error)
          : session->driver->change (session, table->datastore, none, table->columns, error);
  g_autoptr (MrReader) reader = writer != NULL ? compare (step, sessions, width, error) : NULL;
  g_autoptr (MrBatch) counted = mr_batch_new (width + 1);
  g_autoptr (MrBatch) rows = mr_batch_new (width);

  do
    {
      if (reader == NULL || !reader->read (reader, counted, error))
        return FALSE;
      for (guint i = 0; i < counted->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (counted, i);

          for (gint64 n = adding ? row[width].integer : row[width].integer<0; n> 0; n--)
            {
              mr_batch_copy_row (rows, row);
              if (!mr_batch_is_full (rows))
                continue;
              if (!writer->write (writer, rows, error))
                return FALSE;
              mr_batch_clear (rows);
            }
        }
    }
  while (counted->n_rows > 0);
  return writer->write (writer, rows, error) && writer->finish (writer, error);
}

static char *
describe_row (const MrTable *table, const MrValue *row, guint width)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < MIN (width, SHOWN_COLUMNS); i++)
    {
      g_autofree char *value = mr_value_describe (&row[i]);

      g_string_append_printf (text, "%s%s = %s", i > 0 ? ", " : "",
                              mr_column_get_name (table->columns->pdata[i]), value);
    }
  return g_string_free (text, FALSE);
}

/* Returns: the one column in which @a and @b differ, or -1. */
static int
find_sole_difference (const MrValue *a, const MrValue *b, guint width)
{
  int found = -1;

  for (guint i = 0; i < width; i++)
    if (mr_value_compare (&a[i], &b[i]) != 0)
      {
        if (found >= 0)
          return -1;
        found = (int) i;
      }
  return found;
}

static gboolean
fail_differing (const MrTable *table, const MrBatch *differences, GError **error)
{
  guint width = differences->n_columns - 1;
  const MrValue *first = mr_batch_get_row (differences, 0);
  g_autofree char *row = describe_row (table, first, width);

  for (guint i = 1; i < differences->n_rows; i++)
    {
      const MrValue *other = mr_batch_get_row (differences, i);
      gboolean missing = first[width].integer > 0;
      int column = find_sole_difference (first, other, width);

      if (column >= 0 && missing != (other[width].integer > 0))
        {
          g_autofree char *given = mr_value_describe (&(missing ? first : other)[column]);
          g_autofree char *held = mr_value_describe (&(missing ? other : first)[column]);
          g_autofree char *detail = g_strdup_printf (_ (": %s became %s"), given, held);

          return fail_changed (table, mr_column_get_name (table->columns->pdata[column]), detail,
                               error);
        }
    }
  return mr_fail (error, MR_ERROR_CONSTRAINT,
                  _ ("“%s” does not hold what was written to it, as to the row (%s). See that its "
                     "types hold these values, and that no trigger or other writer changes them."),
                  table->datastore->object.name, row);
}

gboolean
mr_publish_check (const MrStep *step, MrSessions *sessions, GError **error)
{
  /* Users' own columns may change with a row, and that calls for no mending. */
  g_autoptr (MrReader) reader = compare (step, sessions, step->target->table->columns->len, error);
  g_autoptr (MrBatch) differences =
      reader != NULL ? mr_reader_collect (reader, SEARCHED_ROWS, error) : NULL;

  if (differences == NULL || differences->n_rows == 0)
    return differences != NULL;
  if (step->kind == MR_STEP_CONFIRM)
    return fail_differing (step->into, differences, error);
  g_clear_pointer (&reader, mr_reader_free);
  return write_difference (step, sessions, FALSE, error)
         && write_difference (step, sessions, TRUE, error);
}
