/* Rows into SQLite. */
#include "base/mr-names.h"

#include "drivers/mr-quoted-list.h"
#include "drivers/sqlite/mr-sqlite-column.h"
#include "drivers/sqlite/mr-sqlite-session.h"

#include <math.h>

#define ROWS_PER_INSERT 64
#define VALUES_PER_INSERT 4096
/* Up to here, the table is in the cache and the order of its rows costs nothing. */
#define ROWS_BEFORE_SPILL 20000

typedef struct
{
  MrSqliteGuard guard;
  MrKind direct;           /* values of this kind are bound as they stand */
  MrSqliteAmounts amounts; /* decimals that need no check */
} Slot;

typedef struct
{
  MrWriter writer;
  MrSqlite *session;
  MrDatastore *table;
  MrTableRole role;
  GStrv names;
  Slot *slots;
  guint n_columns;
  int rowid; /* the index of the INTEGER PRIMARY KEY, or -1 */
  gboolean has_triggers;
  char *into;  /* INSERT INTO table (columns) */
  char *spill; /* (nullable): the work table that takes rows to be sorted */
  guint group; /* the rows in @many */
  MrSqliteStatement *many;
  MrSqliteStatement *one;
  /* (nullable): @into without the rowid. Where SQLite would pick the very keys that the rows have,
   * letting it do so spares a search of the table for each. */
  char *into_next;
  MrSqliteStatement *next; /* @group rows of that */
  gint64 n_rows;
} Writer;

static const char *
get_schema (const Writer *self)
{
  return self->role == MR_TABLE_WORK ? "temp" : "main";
}

static void
release_statements (Writer *self)
{
  g_clear_pointer (&self->many, mr_sqlite_statement_release);
  g_clear_pointer (&self->one, mr_sqlite_statement_release);
  g_clear_pointer (&self->next, mr_sqlite_statement_release);
}

static void
drop_spill (Writer *self)
{
  g_autofree char *spill = g_steal_pointer (&self->spill);
  g_autofree char *sql = NULL;

  if (spill == NULL)
    return;
  sql = g_strconcat (mr_sqlite_has_open_readers (self->session) ? "DELETE FROM " : "DROP TABLE ",
                     spill, NULL);
  mr_sqlite_tidy (self->session, sql);
}

static void
writer_free (MrWriter *writer)
{
  Writer *self = (Writer *) writer;

  release_statements (self);
  drop_spill (self);
  mr_object_unref (self->table);
  g_strfreev (self->names);
  g_free (self->slots);
  g_free (self->into);
  g_free (self->into_next);
  g_free (self);
}

static MrSqliteStatement *
prepare_insert (Writer *self, guint n_rows, gboolean next, GError **error)
{
  g_autoptr (GString) sql = g_string_new (next ? self->into_next : self->into);

  if (self->spill != NULL)
    g_string_printf (sql, "INSERT OR FAIL INTO %s", self->spill);
  if (self->n_columns == 0)
    g_string_append (sql, " DEFAULT VALUES");
  for (guint row = 0; row < n_rows && self->n_columns > 0; row++)
    {
      g_string_append (sql, row == 0 ? " VALUES (?" : ",(?");
      for (guint i = next ? 2 : 1; i < self->n_columns; i++)
        g_string_append (sql, ",?");
      g_string_append_c (sql, ')');
    }
  return mr_sqlite_prepare (self->session, sql->str, error);
}

/* Whether SQLite's @message, "UNIQUE constraint failed: t.a, t.b", lists the column. */
static gboolean
is_listed (Writer *self, const char *message, const char *column)
{
  g_autofree char *list = g_strconcat (message, ",", NULL);
  g_autofree char *entry =
      g_strconcat (" ", mr_datastore_get_resource (self->table), ".", column, ",", NULL);
  g_autofree char *folded_list = g_ascii_strdown (list, -1);
  g_autofree char *folded_entry = g_ascii_strdown (entry, -1);

  return strstr (folded_list, folded_entry) != NULL;
}

/* Rewrites the constraint error in @failure, which SQLite gave as @message, to name @row. */
static void
name_row (Writer *self, const MrValue *row, const char *message, GError **failure)
{
  g_autofree const char **names = g_new0 (const char *, self->n_columns + 1);
  g_autofree MrValue *values = g_new0 (MrValue, self->n_columns + 1);
  g_autofree char *cells = NULL;
  MrError code = (MrError) (*failure)->code;
  guint count = 0;

  for (guint i = 0; code == MR_ERROR_DUPLICATE && i < self->n_columns; i++)
    if (is_listed (self, message, self->names[i]))
      {
        names[count] = self->names[i];
        values[count++] = row[i];
      }
  g_clear_error (failure);
  if (count > 0)
    {
      cells = mr_sqlite_describe_cells (names, values);
      mr_fail (failure, code,
               _ ("Two rows for “%s” have the same key: %s. Mend the source, choose another key, "
                  "or give the target an order that picks the winner."),
               self->table->object.name, cells);
      return;
    }
  cells = mr_sqlite_describe_cells ((const char *const *) self->names, row);
  mr_fail (
      failure, code,
      _ ("The row with %s breaks a constraint of “%s”: %s. Correct the data, or the constraint."),
      cells, self->table->object.name, message);
}

/* Returns: (transfer full) (nullable): the spilled row at @position in the order of insertion. */
static MrBatch *
fetch_spilled (Writer *self, gint64 position)
{
  g_autofree char *sql = mr_sqlite_format ("SELECT * FROM %s ORDER BY %d LIMIT 1 OFFSET %lld",
                                           self->spill, self->rowid + 1, (long long) position);
  g_autoptr (MrReader) reader = mr_sqlite_query (&self->session->session, sql, NULL, NULL);

  return reader != NULL ? mr_reader_collect (reader, 1, NULL) : NULL;
}

/* Runs an INSERT of the rows at @rows, or with NULL of the spilled ones. OR FAIL keeps the rows
 * before a bad one, so their count tells which it was. */
static gboolean
step (Writer *self, MrSqliteStatement *statement, const MrValue *rows, GError **error)
{
  sqlite3 *db = statement->link->db;
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) spilled = NULL;
  g_autofree char *message = NULL;
  gint64 position;

  if (sqlite3_step (statement->handle) == SQLITE_DONE)
    return sqlite3_reset (statement->handle) == SQLITE_OK;

  mr_sqlite_explain (self->session, db, &failure);
  message = g_strdup (sqlite3_errmsg (db));
  sqlite3_reset (statement->handle);
  position = statement == self->one ? 0 : sqlite3_changes64 (db);
  if (failure->code == MR_ERROR_DUPLICATE || failure->code == MR_ERROR_CONSTRAINT)
    {
      spilled = rows == NULL ? fetch_spilled (self, position) : NULL;
      if (spilled != NULL && spilled->n_rows > 0)
        name_row (self, spilled->values, message, &failure);
      else if (rows != NULL && position < self->group)
        name_row (self, rows + position * self->n_columns, message, &failure);
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
convert (Writer *self, const Slot *slot, const MrValue *value, MrScratch *scratch, MrValue *out_raw,
         GError **error)
{
  if (self->role == MR_TABLE_USER || slot->guard.is_rowid)
    return mr_sqlite_guard_store (&slot->guard, value, scratch, out_raw, error);
  if (mr_sqlite_to_working (value, scratch, out_raw, error))
    return TRUE;
  g_prefix_error (error, _ ("Column “%s”: "), slot->guard.name);
  return FALSE;
}

static inline int
bind_amount (sqlite3_stmt *handle, int index, double amount)
{
  return (double) (gint64) amount == amount ? sqlite3_bind_int64 (handle, index, (gint64) amount)
                                            : sqlite3_bind_double (handle, index, amount);
}

static inline gboolean
bind_cell (Writer *self, sqlite3_stmt *handle, int index, const Slot *slot, const MrValue *value,
           GError **error)
{
  MrScratch scratch;
  MrValue raw;
  int code;

  if (value->kind == MR_KIND_INTEGER && slot->direct == MR_KIND_INTEGER)
    code = sqlite3_bind_int64 (handle, index, value->integer);
  else if (value->kind == MR_KIND_DECIMAL && value->scale == (guint8) slot->guard.type.scale
           && value->digits < slot->amounts.limit && value->digits > -slot->amounts.limit)
    code = bind_amount (handle, index, (double) (gint64) value->digits / slot->amounts.unit);
  else if (value->kind == slot->direct && !(value->kind == MR_KIND_FLOAT && isnan (value->real)))
    code = mr_sqlite_bind_raw (handle, index, value, SQLITE_STATIC);
  else if (convert (self, slot, value, &scratch, &raw, error))
    code = mr_sqlite_bind_raw (handle, index, &raw, SQLITE_TRANSIENT);
  else
    return FALSE;
  return code == SQLITE_OK || mr_sqlite_explain (self->session, sqlite3_db_handle (handle), error);
}

static gboolean
blame_row (Writer *self, const MrValue *row, GError **error)
{
  g_autofree char *cells = mr_sqlite_describe_cells ((const char *const *) self->names, row);

  g_prefix_error (error, _ ("In the row with %s: "), cells);
  return FALSE;
}

static gboolean
insert (Writer *self, MrSqliteStatement **statement, const MrValue *rows, guint n_rows,
        GError **error)
{
  gboolean next = statement == &self->next;
  int left_out = next ? self->rowid : -1;
  int index = 0;

  if (*statement == NULL)
    *statement = prepare_insert (self, n_rows, next, error);
  if (*statement == NULL)
    return FALSE;
  for (guint row = 0; row < n_rows; row++)
    {
      const MrValue *values = rows + (gsize) row * self->n_columns;

      for (int i = 0; i < (int) self->n_columns; i++)
        if (i != left_out
            && !bind_cell (self, (*statement)->handle, ++index, &self->slots[i], &values[i], error))
          return blame_row (self, values, error);
    }
  return step (self, *statement, rows, error);
}

/* Whether the keys of a group of @rows count up from just past *@highest, which is raised to them.
 */
static gboolean
counts_up (const Writer *self, const MrValue *rows, gint64 *highest)
{
  gboolean counts = TRUE;

  for (guint row = 0; row < self->group; row++)
    {
      const MrValue *key = &rows[(gsize) row * self->n_columns + (gsize) self->rowid];
      gint64 number = key->kind == MR_KIND_INTEGER ? key->integer : G_MAXINT64;

      counts = counts && number > *highest && number - 1 == *highest && number < G_MAXINT64;
      *highest = MAX (*highest, number);
    }
  return counts;
}

static gboolean
insert_batch (Writer *self, const MrBatch *batch, GError **error)
{
  gboolean may_count = self->into_next != NULL && self->spill == NULL && self->n_rows > 0;
  gint64 highest = 0;
  guint row = 0;

  if (may_count
      && !mr_sqlite_fetch_number (self->session, &highest, error,
                                  "SELECT max(\"%w\") FROM \"%w\".\"%w\"", self->names[self->rowid],
                                  get_schema (self), mr_datastore_get_resource (self->table)))
    return FALSE;
  for (; self->group > 1 && batch->n_rows - row >= self->group; row += self->group)
    {
      const MrValue *rows = mr_batch_get_row (batch, row);
      gboolean next = may_count && counts_up (self, rows, &highest);

      if (!insert (self, next ? &self->next : &self->many, rows, self->group, error))
        return FALSE;
    }
  for (; row < batch->n_rows; row++)
    if (!insert (self, &self->one, mr_batch_get_row (batch, row), 1, error))
      return FALSE;
  self->n_rows += batch->n_rows;
  return TRUE;
}

/* Whether the keys jump about, so that each row would go to a page that has left the cache. */
static gboolean
is_scattered (Writer *self, const MrBatch *batch)
{
  guint jumps = 0;

  for (guint row = 1; row < batch->n_rows; row++)
    {
      const MrValue *key = &mr_batch_get_row (batch, row)[self->rowid];
      const MrValue *previous = key - self->n_columns;

      jumps += key->kind == MR_KIND_INTEGER && previous->kind == MR_KIND_INTEGER
               && key->integer < previous->integer;
    }
  return jumps > batch->n_rows / 16;
}

/* A new work table would abort the queries that are under way, so it is not made among them. */
static gboolean
spill_if_scattered (Writer *self, const MrBatch *batch, GError **error)
{
  g_autofree char *list = NULL;

  if (self->spill != NULL || self->rowid < 0 || self->has_triggers
      || self->n_rows < ROWS_BEFORE_SPILL || !is_scattered (self, batch)
      || mr_sqlite_has_open_readers (self->session))
    return TRUE;
  release_statements (self);
  list = mr_quote_names ((const char *const *) self->names);
  self->spill = g_strdup_printf ("\"temp\".\"mr_unsorted_%u\"", ++self->session->n_spills);
  return mr_sqlite_run (self->session, error, "CREATE TABLE %s (%s)", self->spill, list);
}

static gboolean
writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  Writer *self = (Writer *) writer;
  MrSqlite *session = self->session;

  if (!mr_check_cancelled (session->session.cancellable, error)
      || !spill_if_scattered (self, batch, error))
    return FALSE;
  if (!sqlite3_get_autocommit (session->link->db))
    return insert_batch (self, batch, error);

  if (!mr_sqlite_run (session, error, "BEGIN"))
    return FALSE;
  if (insert_batch (self, batch, error) && mr_sqlite_run (session, error, "COMMIT"))
    return TRUE;
  mr_sqlite_tidy (session, "ROLLBACK");
  return FALSE;
}

static gboolean
writer_finish (MrWriter *writer, GError **error)
{
  Writer *self = (Writer *) writer;
  g_autoptr (MrSqliteStatement) statement = NULL;
  g_autofree char *sql = NULL;

  release_statements (self);
  if (self->spill == NULL)
    return TRUE;
  sql =
      g_strdup_printf ("%s SELECT * FROM %s ORDER BY %d", self->into, self->spill, self->rowid + 1);
  statement = mr_sqlite_prepare (self->session, sql, error);
  if (statement == NULL || !step (self, statement, NULL, error))
    return FALSE;
  drop_spill (self);
  return TRUE;
}

/* What SQLite does to a value follows from the table as it is, whatever the datastore says. */
static gboolean
fill_slots (Writer *self, const char *schema, const GPtrArray *columns, GError **error)
{
  g_autoptr (GPtrArray) existing = mr_sqlite_list_columns (
      self->session, schema, mr_datastore_get_resource (self->table), error);

  for (guint i = 0; existing != NULL && i < columns->len; i++)
    {
      const MrColumn *column = columns->pdata[i];
      const MrColumn *actual = mr_sqlite_find_column (existing, column->name);
      Slot *slot = &self->slots[i];
      MrKind kind = column->type.kind;

      if (actual == NULL)
        return mr_fail (
            error, MR_ERROR_DRIFT,
            _ ("The table of “%s” has no column “%s”. Add it, or leave it out of the mapping."),
            self->table->object.name, column->name);
      self->names[i] = g_strdup (column->name);
      slot->guard = mr_sqlite_guard_for (self->table, actual);
      slot->guard.name = self->names[i];
      slot->guard.type = column->type;
      slot->guard.is_rowid = mr_sqlite_is_rowid (actual);
      if (slot->guard.is_rowid)
        {
          self->rowid = (int) i;
          slot->direct = MR_KIND_INTEGER;
        }
      else if (kind == MR_KIND_DECIMAL
               && (self->role != MR_TABLE_USER || slot->guard.affinity >= MR_AFFINITY_NUMERIC))
        slot->amounts = mr_sqlite_amounts_of (column->type);
      else if (kind != MR_KIND_BOOLEAN && kind != MR_KIND_DECIMAL
               && (self->role != MR_TABLE_USER || mr_sqlite_guard_is_open (&slot->guard)))
        slot->direct = kind;
    }
  return existing != NULL;
}

/* Returns: (nullable). AUTOINCREMENT also skips the keys of rows that were deleted. */
static char *
format_into_next (const Writer *self, const GPtrArray *columns)
{
  const char *name = mr_datastore_get_resource (self->table);
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  g_autofree char *list = NULL;
  int skips = TRUE;

  if (self->rowid >= 0 && self->group > 1 && columns->len > 1)
    sqlite3_table_column_metadata (self->session->link->db, get_schema (self), name,
                                   self->names[self->rowid], NULL, NULL, NULL, NULL, &skips);
  if (skips)
    return NULL;
  g_ptr_array_extend (others, (GPtrArray *) columns, NULL, NULL);
  g_ptr_array_remove_index (others, (guint) self->rowid);
  list = mr_quote_columns (others);
  return mr_sqlite_format ("INSERT OR FAIL INTO \"%w\".\"%w\" (%s)", get_schema (self), name, list);
}

MrWriter *
mr_sqlite_write (MrSession *session, const MrDatastore *table, MrTableRole role,
                 const GPtrArray *columns, GError **error)
{
  const char *name = mr_datastore_get_resource (table);
  g_autofree char *list = mr_quote_columns (columns);
  Writer *self = g_new0 (Writer, 1);
  g_autoptr (MrWriter) writer = &self->writer;
  const char *schema;
  gint64 triggers = 0;

  self->writer = (MrWriter){ writer_write, writer_finish, writer_free };
  self->session = (MrSqlite *) session;
  self->table = mr_object_copy (table);
  self->role = role;
  self->n_columns = columns->len;
  self->names = g_new0 (char *, columns->len + 1);
  self->slots = g_new0 (Slot, columns->len);
  self->rowid = -1;
  schema = get_schema (self);
  if (!fill_slots (self, schema, columns, error)
      || (role == MR_TABLE_USER
          && !mr_sqlite_fetch_number (
              self->session, &triggers, error,
              "SELECT count(*) FROM %s.sqlite_schema WHERE type = 'trigger' "
              "AND tbl_name = %Q COLLATE NOCASE",
              schema, name)))
    return NULL;

  /* OR FAIL spares SQLite a statement journal, but would override the OR clauses within triggers.
   */
  self->has_triggers = triggers > 0;
  self->group = self->has_triggers || columns->len == 0
                    ? 1
                    : CLAMP (VALUES_PER_INSERT / columns->len, 1, ROWS_PER_INSERT);
  self->into = mr_sqlite_format (columns->len > 0 ? "INSERT%s INTO \"%w\".\"%w\" (%s)"
                                                  : "INSERT%s INTO \"%w\".\"%w\"%s",
                                 self->has_triggers ? "" : " OR FAIL", schema, name, list);
  self->into_next = format_into_next (self, columns);
  return g_steal_pointer (&writer);
}
