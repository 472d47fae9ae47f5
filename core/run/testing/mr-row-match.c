/* What a target holds or rejects, against what a test expects. */
#include "base/mr-names.h"
#include "run/load/mr-step-run.h"
#include "run/rejects/mr-rejects.h"
#include "run/testing/mr-fixture.h"

#define RULE 2
#define REASON 3

/* Rows as text, with all the columns that can be named. */
typedef struct
{
  GPtrArray *columns; /* MrColumn */
  GPtrArray *rows;
  MrSession *session; /* which takes rejects apart */
} Found;

static void
found_clear (Found *self)
{
  g_ptr_array_unref (self->columns);
  g_ptr_array_unref (self->rows);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Found, found_clear)

GPtrArray *
mr_cells_new (const MrValue *values, guint n)
{
  GPtrArray *cells = g_ptr_array_new_full (n, g_free);

  for (guint i = 0; i < n; i++)
    g_ptr_array_add (cells, mr_value_to_string (&values[i]));
  return cells;
}

static void
add_batch (Found *self, const MrBatch *batch)
{
  for (guint i = 0; i < batch->n_rows; i++)
    g_ptr_array_add (self->rows, mr_cells_new (mr_batch_get_row (batch, i), batch->n_columns));
}

static gboolean
read_target (MrFixture *fixture, const MrDatastore *table, Found *found, GError **error)
{
  MrSession *session = mr_fixture_get_session (fixture, table, error);
  g_autoptr (MrReader) reader =
      session != NULL ? session->driver->read (session, table, table->columns, error) : NULL;
  g_autoptr (MrBatch) batch =
      reader != NULL ? mr_reader_collect (reader, MR_TEST_MAX_ROWS + 1, error) : NULL;

  if (batch != NULL)
    add_batch (found, batch);
  return batch != NULL;
}

static gboolean
query_target (MrFixture *fixture, const MrDatastore *table, Found *found, GError **error)
{
  g_autoptr (MrRows) rows =
      mr_preview_datastore (fixture->unstored, table->object.name, MR_TEST_MAX_ROWS + 1,
                            &fixture->options, mr_stage_get_cancellable (fixture->stage), error);

  if (rows != NULL)
    add_batch (found, rows->rows);
  return rows != NULL;
}

/* Numbers are taken as they are written, since SQLite would make floats of them. */
static gboolean
take_reject (const MrValue *row, gpointer data, GError **error)
{
  Found *self = data;
  g_autoptr (GHashTable) parameters = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) cells = mr_cells_new (&row[RULE], 2);
  g_autoptr (MrBatch) members = NULL;

  g_hash_table_insert (parameters, (char *) "row", (gpointer) &row[MR_REJECTS_ORIGINAL]);
  self->session->parameters = parameters;
  members = mr_session_fetch (self->session,
                              "SELECT key, CASE WHEN type IN ('text', 'null') THEN atom"
                              " ELSE :row -> fullkey END FROM json_each(:row)",
                              NULL, 0, error);
  self->session->parameters = NULL;
  if (members == NULL)
    return FALSE;
  g_ptr_array_set_size (cells, (int) self->columns->len);
  for (guint i = 0; i < members->n_rows; i++)
    {
      g_autofree char *name = mr_value_to_string (mr_batch_get_row (members, i));

      for (guint c = 2; c < cells->len; c++)
        if (cells->pdata[c] == NULL
            && g_str_equal (mr_column_get_name (self->columns->pdata[c]), name))
          cells->pdata[c] = mr_value_to_string (mr_batch_get_row (members, i) + 1);
    }
  for (gint64 i = 0; i < MAX (row[MR_REJECTS_COPIES].integer, 1); i++)
    g_ptr_array_add (self->rows, g_ptr_array_ref (cells));
  return TRUE;
}

static gboolean
read_rejects (MrFixture *fixture, const MrDatastore *table, Found *found, GError **error)
{
  MrRejectTaker taker = { take_reject, found, MR_TEST_MAX_ROWS + 1 };

  found->session = mr_fixture_get_session (fixture, table, error);
  return found->session != NULL
         && mr_rejects_list (fixture->project, table->object.name, &(MrRejectFilter){ 0 }, &taker,
                             &fixture->options, mr_stage_get_cancellable (fixture->stage), error);
}

static gboolean
fetch (MrFixture *fixture, const MrRowSet *set, Found *found, GError **error)
{
  const MrDatastore *table = mr_fixture_find_table (fixture, set, error);

  if (table == NULL)
    return FALSE;
  if (set->role == MR_ROWS_REJECTS)
    {
      g_ptr_array_add (found->columns, mr_column_new ("rule", mr_type_of (MR_KIND_TEXT)));
      g_ptr_array_add (found->columns, mr_column_new ("reason", mr_type_of (MR_KIND_TEXT)));
    }
  for (guint i = 0; i < table->columns->len; i++)
    g_ptr_array_add (found->columns, mr_column_copy (table->columns->pdata[i]));
  return (set->role == MR_ROWS_REJECTS ? read_rejects
          : fixture->options.strategy == MR_STRATEGY_VIRTUAL
              ? query_target
              : read_target) (fixture, table, found, error)
         && (found->rows->len <= MR_TEST_MAX_ROWS
             || mr_fail (error, MR_ERROR_LIMIT,
                         _ ("The result has over %d rows. Give the test fewer."),
                         MR_TEST_MAX_ROWS));
}

/* Returns: (transfer full) (nullable): one spelling for all that mean the same value. The last
 * digits of a float depend on the order of a sum, which no strategy promises. */
static char *
normalize (const char *cell, MrType type, GTimeZone *zone)
{
  char digits[G_ASCII_DTOSTR_BUF_SIZE];
  MrScratch scratch;
  MrValue value;

  if (cell == NULL
      || !mr_value_parse (mr_type_of (type.kind), cell, strlen (cell), zone, &scratch, &value,
                          NULL))
    return g_strdup (cell);
  if (value.kind == MR_KIND_FLOAT)
    return g_strdup (g_ascii_formatd (digits, sizeof digits, "%.14g", value.real + 0.0));
  for (; value.kind == MR_KIND_DECIMAL && value.scale > 0 && value.digits % 10 == 0; value.scale--)
    value.digits /= 10;
  return mr_value_to_string (&value);
}

static char *
identify (const GPtrArray *cells, const Found *found, const GArray *picks, GTimeZone *zone)
{
  g_autoptr (GPtrArray) normal = g_ptr_array_new_with_free_func (g_free);

  for (guint i = 0; i < cells->len; i++)
    {
      const MrColumn *column = found->columns->pdata[g_array_index (picks, guint, i)];

      g_ptr_array_add (normal, normalize (cells->pdata[i], column->type, zone));
    }
  return mr_cells_format (normal);
}

/* Returns: (transfer full): the places in @found of the columns of @set, or if it names none of all
 * but a reason, whose wording is not the test's concern. */
static GArray *
pick_columns (const MrRowSet *set, const Found *found, GError **error)
{
  g_autoptr (GArray) picks = g_array_new (FALSE, FALSE, sizeof (guint));

  for (guint i = 0; *set->columns == NULL && i < found->columns->len; i++)
    if (set->role != MR_ROWS_REJECTS || i != REASON - RULE)
      g_array_append_val (picks, i);
  for (char **name = set->columns; *name != NULL; name++)
    {
      guint index = 0;
      g_autofree char *suggestion = NULL;
      int loose = mr_name_find (found->columns, mr_column_get_name, *name);

      while (index < found->columns->len
             && !g_str_equal (mr_column_get_name (found->columns->pdata[index]), *name))
        index++;
      if (index == found->columns->len && loose < 0)
        {
          suggestion = mr_name_suggest (found->columns, mr_column_get_name, *name);
          return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("There is no column “%s”.%s"), *name,
                               suggestion);
        }
      index = index < found->columns->len ? index : (guint) loose;
      g_array_append_val (picks, index);
    }
  return g_steal_pointer (&picks);
}

static int
compare_rows (gconstpointer a, gconstpointer b)
{
  g_autofree char *first = mr_cells_format (*(GPtrArray *const *) a);
  g_autofree char *second = mr_cells_format (*(GPtrArray *const *) b);

  return strverscmp (first, second);
}

gboolean
mr_fixture_compare (MrFixture *self, const MrRowSet *set, MrTestFailure *failure, GPtrArray *kept,
                    GError **error)
{
  g_auto (Found) found = { g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free),
                           g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref) };
  g_autoptr (GHashTable) bag =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  g_autoptr (GArray) picks =
      fetch (self, set, &found, error) ? pick_columns (set, &found, error) : NULL;
  GHashTableIter iter;
  gpointer alike;

  if (picks == NULL)
    return FALSE;
  failure->columns = g_new0 (char *, picks->len + 1);
  for (guint c = 0; c < picks->len; c++)
    failure->columns[c] =
        g_strdup (mr_column_get_name (found.columns->pdata[g_array_index (picks, guint, c)]));

  for (guint i = 0; i < found.rows->len; i++)
    {
      GPtrArray *whole = found.rows->pdata[i], *cells = g_ptr_array_new_with_free_func (g_free);
      g_autofree char *key = NULL;

      for (guint c = 0; c < picks->len; c++)
        g_ptr_array_add (cells, g_strdup (whole->pdata[g_array_index (picks, guint, c)]));
      key = identify (cells, &found, picks, self->zone);
      if ((alike = g_hash_table_lookup (bag, key)) == NULL)
        {
          alike = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
          g_hash_table_insert (bag, g_steal_pointer (&key), alike);
        }
      g_ptr_array_add (alike, cells);
    }
  for (guint i = 0; i < set->rows->len; i++)
    {
      g_autofree char *key = identify (set->rows->pdata[i], &found, picks, self->zone);
      GPtrArray *there = g_hash_table_lookup (bag, key);
      gboolean is_there = there != NULL && there->len > 0;

      if (is_there)
        g_ptr_array_remove_index (there, there->len - 1);
      if (!is_there || kept != NULL)
        g_ptr_array_add (is_there ? kept : failure->missing, g_ptr_array_ref (set->rows->pdata[i]));
    }
  for (g_hash_table_iter_init (&iter, bag); g_hash_table_iter_next (&iter, NULL, &alike);)
    for (guint i = 0; i < ((GPtrArray *) alike)->len; i++)
      g_ptr_array_add (failure->extra, g_ptr_array_ref (((GPtrArray *) alike)->pdata[i]));
  g_ptr_array_sort (failure->extra, compare_rows);
  return TRUE;
}
