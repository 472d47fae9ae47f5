/* Reading a service, a page at a time. What is sent only spares rows: SQLite checks each constraint
 * again, and a limit is just the size of the first page. So any of it can be left unsent. */
#include "mr-remote.h"

#include "base/mr-names.h"
#include "base/mr-quoting.h"
#include "run/http/mr-json-scan.h"
#include "run/service/mr-service-query.h"

#define FIRST_PAGE 1000
#define MAX_PAGE 20000
#define PAGE_BYTES (4 << 20)
#define MAX_URL 30000
#define MAX_CONSTRAINTS 50
#define MAX_LISTED (MR_SERVICE_MAX_VALUES - 100)

typedef struct
{
  sqlite3_vtab_cursor base;
  MrRemote *table;
  GString *arguments; /* those that all pages share */
  char *place;        /* (nullable): those that say where the next page starts */
  guint page_rows;
  guint n_listed;
  MrBatch *page; /* with a cell for each column of the table */
  guint row;
  GString *identity;
  guint64 repeats; /* rows before this one that are the same, in a table without a key */

  /* While a page is parsed. */
  gboolean in_row, is_whole;
  guint last_column;
} Scan;

static const char *
find_filter (int op)
{
  switch (op)
    {
    case SQLITE_INDEX_CONSTRAINT_EQ:
    case SQLITE_INDEX_CONSTRAINT_IS:
      return "eq";
    case SQLITE_INDEX_CONSTRAINT_NE:
      return "ne";
    case SQLITE_INDEX_CONSTRAINT_LT:
      return "lt";
    case SQLITE_INDEX_CONSTRAINT_LE:
      return "le";
    case SQLITE_INDEX_CONSTRAINT_GT:
      return "gt";
    case SQLITE_INDEX_CONSTRAINT_GE:
      return "ge";
    default:
      return NULL;
    }
}

static void
append_names (GString *out, const char *option, GPtrArray *names)
{
  g_autofree char *list = NULL;

  g_ptr_array_add (names, NULL);
  list = mr_name_list_format ((const char *const *) names->pdata);
  g_string_append_uri_escaped (g_string_append (out, option), list, ",", FALSE);
}

static void
choose_columns (const MrRemote *table, const sqlite3_index_info *info, GString *arguments)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();

  for (guint i = 0; i < table->columns->len; i++)
    if (mr_remote_get_column (table, i)->identifies || (info->colUsed >> MIN (i, 63) & 1) != 0)
      g_ptr_array_add (names, mr_remote_get_column (table, i)->name);
  append_names (arguments, "&_columns=", names);
}

/* Wide decimals and NaN are text to SQLite, and sort elsewhere. */
static void
choose_order (const MrRemote *table, sqlite3_index_info *info, GString *arguments)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);

  for (int i = 0; i < info->nOrderBy; i++)
    {
      guint index = (guint) info->aOrderBy[i].iColumn;
      const MrRemoteColumn *column =
          index < table->columns->len ? mr_remote_get_column (table, index) : NULL;

      if (column == NULL || column->type.kind == MR_KIND_INTERVAL
          || (column->type.kind == MR_KIND_DECIMAL
              && (column->type.precision == 0
                  || column->type.precision > MR_DECIMAL_NARROW_DIGITS)))
        return;
      g_ptr_array_add (names,
                       g_strconcat (column->name, info->aOrderBy[i].desc ? ".desc" : ".asc", NULL));
    }
  info->orderByConsumed = names->len > 0;
  if (info->orderByConsumed)
    append_names (arguments, "&_nulls_low=true&_order=", names);
}

/* The plan is the fixed arguments, then a word for each value that SQLite will give: COLUMN:FILTER.
 */
static int
best_index (sqlite3_vtab *base, sqlite3_index_info *info)
{
  const MrRemote *table = (MrRemote *) base;
  g_autoptr (GString) arguments = g_string_new (NULL);
  g_autoptr (GString) words = g_string_new (NULL);
  g_autofree gboolean *equal = g_new0 (gboolean, table->columns->len);
  gboolean keyed = table->has_key;
  double rows = 100000;
  int n_values = 0;

  for (int i = 0; i < MIN (info->nConstraint, MAX_CONSTRAINTS); i++)
    {
      const struct sqlite3_index_constraint *constraint = &info->aConstraint[i];
      guint index = (guint) constraint->iColumn;
      const char *filter = find_filter (constraint->op);
      gboolean is_null = constraint->op == SQLITE_INDEX_CONSTRAINT_ISNULL;

      if (!constraint->usable)
        continue;
      if (constraint->op == SQLITE_INDEX_CONSTRAINT_LIMIT
          || constraint->op == SQLITE_INDEX_CONSTRAINT_OFFSET)
        {
          g_string_append (words, " 0:limit");
          info->aConstraintUsage[i].argvIndex = ++n_values;
        }
      else if (index >= table->columns->len)
        continue;
      else if (is_null || constraint->op == SQLITE_INDEX_CONSTRAINT_ISNOTNULL)
        mr_remote_column_append_filter (mr_remote_get_column (table, index), "null",
                                        is_null ? "true" : "false", is_null ? 4 : 5, arguments);
      else if (filter != NULL
               && sqlite3_stricmp (sqlite3_vtab_collation (info, i), "BINARY") == 0
               /* SQLite does not tell the collation of an inequality. */
               && !(constraint->op == SQLITE_INDEX_CONSTRAINT_NE
                    && g_str_equal (
                        mr_remote_column_get_declared_type (mr_remote_get_column (table, index)),
                        "TEXT")))
        {
          gboolean is_equality = g_str_equal (filter, "eq");

          g_string_append_printf (words, " %u:%s", index,
                                  sqlite3_vtab_in (info, i, 1)                   ? "in"
                                  : constraint->op == SQLITE_INDEX_CONSTRAINT_IS ? "is"
                                                                                 : filter);
          info->aConstraintUsage[i].argvIndex = ++n_values;
          equal[index] |= is_equality;
          rows /= is_equality ? 100 : 3;
        }
    }
  for (guint i = 0; i < table->columns->len; i++)
    keyed &= equal[i] || !mr_remote_get_column (table, i)->identifies;
  choose_columns (table, info, arguments);
  choose_order (table, info, arguments);
  info->estimatedRows = keyed ? 1 : (sqlite3_int64) rows + 1;
  /* A request costs as much as some hundred rows. */
  info->estimatedCost = 300 + (double) info->estimatedRows;
  info->idxStr = sqlite3_mprintf ("%s%s", arguments->str, words->str);
  info->needToFreeIdxStr = TRUE;
  return info->idxStr != NULL ? SQLITE_OK : SQLITE_NOMEM;
}

static int
open_scan (sqlite3_vtab *table, sqlite3_vtab_cursor **out_cursor)
{
  Scan *self = g_new0 (Scan, 1);

  self->table = (MrRemote *) table;
  self->arguments = g_string_new (NULL);
  self->identity = g_string_new (NULL);
  self->page = mr_batch_new (self->table->columns->len);
  *out_cursor = &self->base;
  return SQLITE_OK;
}

static int
close_scan (sqlite3_vtab_cursor *cursor)
{
  Scan *self = (Scan *) cursor;

  g_string_free (self->arguments, TRUE);
  g_string_free (self->identity, TRUE);
  mr_batch_free (self->page);
  g_free (self->place);
  g_free (self);
  return SQLITE_OK;
}

/* Of the link only the place is taken, so that the size of pages can change. */
static char *
dup_place (const MrValue *link)
{
  g_autofree char *text = mr_value_to_string (link);
  const char *after = text != NULL ? strstr (text, "&_after=") : NULL;

  return g_strdup (after != NULL || text == NULL ? after : strstr (text, "&_offset="));
}

static gboolean
keep_value (guint depth, const char *key, const MrValue *value, gpointer data, GError **error)
{
  Scan *self = data;
  guint count = self->table->columns->len;

  if (value == NULL)
    self->in_row = FALSE;
  else if (depth == 1 && g_strcmp0 (key, "next") == 0)
    {
      g_free (self->place);
      self->place = dup_place (value);
      self->is_whole = self->place != NULL || value->kind == MR_KIND_NULL;
    }
  if (depth != 3 || key == NULL || value == NULL)
    return TRUE;
  if (!self->in_row)
    memset (mr_batch_add_row (self->page), 0, count * sizeof (MrValue));
  self->in_row = TRUE;
  for (guint tries = 0; tries < count; tries++)
    {
      MrValue *cell;

      self->last_column = (self->last_column + 1) % count;
      if (!g_str_equal (key, mr_remote_get_column (self->table, self->last_column)->name))
        continue;
      cell = mr_batch_get_row (self->page, self->page->n_rows - 1) + self->last_column;
      *cell = *value;
      mr_batch_keep (self->page, cell);
      return TRUE;
    }
  return mr_fail (error, MR_ERROR_DRIFT, _ ("Its columns have changed. Open the database again."));
}

/* A table has nowhere to show the age of its rows, so it takes none that are stale. */
static gboolean
fetch_page (Scan *self, GError **error)
{
  g_autoptr (GString) answer = g_string_new (NULL);
  g_autofree char *place = g_steal_pointer (&self->place);

  mr_batch_clear (self->page);
  self->row = 0;
  self->in_row = self->is_whole = FALSE;
  for (;;)
    {
      g_autofree char *rest = g_strdup_printf (".json?_fresh=true&_limit=%u%s%s",
                                               MIN (self->page_rows, self->table->max_rows),
                                               self->arguments->str, place != NULL ? place : "");

      if (mr_remote_send (self->table, "GET", rest, NULL, g_string_truncate (answer, 0), error))
        break;
      /* The error does not tell a page that is too large from one that broke off. */
      if (answer->len < PAGE_BYTES || self->page_rows == 1)
        return FALSE;
      g_clear_error (error);
      self->page_rows = MAX (self->page_rows / 16, 1);
    }
  if (answer->len < PAGE_BYTES / 4)
    self->page_rows = MIN (self->page_rows * 4, MAX_PAGE);
  return mr_json_scan (answer->str, answer->len, 3, keep_value, self, error)
         && ((self->is_whole && (self->page->n_rows > 0 || self->place == NULL))
             || mr_fail (error, MR_ERROR_SYNTAX, _ ("Its answer is not that of a data service.")));
}

static void
append_identity (const Scan *self, GString *out)
{
  const MrValue *row = mr_batch_get_row (self->page, self->row);

  for (guint i = 0; i < self->table->columns->len; i++)
    {
      const MrRemoteColumn *column = mr_remote_get_column (self->table, i);

      if (column->identifies && row[i].kind == MR_KIND_NULL)
        mr_remote_column_append_filter (column, "null", "true", strlen ("true"), out);
      else if (column->identifies)
        mr_remote_column_append_filter (column, "eq", row[i].length > 0 ? row[i].text : "",
                                        row[i].length, out);
    }
}

/* Without a key all columns are in the order, so rows that are the same come together. */
static int
arrive (Scan *self)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (GString) identity = NULL;

  if (self->row >= self->page->n_rows && self->place != NULL && !fetch_page (self, &failure))
    return mr_remote_report (self->table, failure);
  if (self->table->has_key || self->row >= self->page->n_rows)
    return SQLITE_OK;
  identity = g_string_new (NULL);
  append_identity (self, identity);
  self->repeats = g_string_equal (identity, self->identity) ? self->repeats + 1 : 0;
  g_string_assign (self->identity, identity->str);
  return SQLITE_OK;
}

static GString *
spell_list (Scan *self, const MrRemoteColumn *column, sqlite3_value *list)
{
  g_autoptr (GString) out = g_string_new (NULL);
  sqlite3_value *item;
  int code;

  for (code = sqlite3_vtab_in_first (list, &item); code == SQLITE_OK;
       code = sqlite3_vtab_in_next (list, &item))
    {
      g_autoptr (GString) text = mr_remote_column_spell_operand (column, item);

      if (sqlite3_value_type (item) == SQLITE_NULL)
        continue;
      if (text == NULL || ++self->n_listed > MAX_LISTED)
        return NULL;
      mr_append_quoted (g_string_append (out, out->len > 0 ? "," : ""), text->str, text->len, '"');
    }
  return code == SQLITE_DONE && out->len > 0 ? g_steal_pointer (&out) : NULL;
}

/* Returns: whether any row can satisfy it. */
static gboolean
add_filter (Scan *self, const MrRemoteColumn *column, const char *filter, sqlite3_value *value)
{
  gboolean is_list = g_str_equal (filter, "in");
  gboolean takes_null = g_str_equal (filter, "is");
  g_autoptr (GString) text =
      is_list ? spell_list (self, column, value) : mr_remote_column_spell_operand (column, value);
  gsize before = self->arguments->len;

  if (text != NULL)
    mr_remote_column_append_filter (column, takes_null ? "eq" : filter, text->str, text->len,
                                    self->arguments);
  if (self->arguments->len > MAX_URL)
    g_string_truncate (self->arguments, before);
  return is_list || takes_null || sqlite3_value_type (value) != SQLITE_NULL;
}

static int
filter_rows (sqlite3_vtab_cursor *cursor, int number, const char *plan, int argc,
             sqlite3_value **argv)
{
  Scan *self = (Scan *) cursor;
  g_auto (GStrv) words = g_strsplit (plan, " ", -1);
  gboolean possible = TRUE;
  gint64 wanted = 0;

  g_string_assign (self->arguments, words[0]);
  g_string_truncate (self->identity, 0);
  mr_batch_clear (self->page);
  self->row = self->n_listed = 0;
  for (int i = 0; i < argc; i++)
    {
      char *colon;
      guint index = (guint) g_ascii_strtoull (words[i + 1], &colon, 10);
      gint64 count;

      if (!g_str_equal (colon + 1, "limit"))
        possible &=
            add_filter (self, mr_remote_get_column (self->table, index), colon + 1, argv[i]);
      else if ((count = sqlite3_value_int64 (argv[i])) > 0)
        wanted += MIN (count, MAX_PAGE);
    }
  self->page_rows = wanted > 0 ? (guint) MIN (wanted, MAX_PAGE) : FIRST_PAGE;
  mr_set_string (&self->place, possible ? "" : NULL);
  return arrive (self);
}

static int
next_row (sqlite3_vtab_cursor *cursor)
{
  ((Scan *) cursor)->row++;
  return arrive ((Scan *) cursor);
}

static int
is_at_end (sqlite3_vtab_cursor *cursor)
{
  return ((Scan *) cursor)->row >= ((Scan *) cursor)->page->n_rows;
}

static int
give_column (sqlite3_vtab_cursor *cursor, sqlite3_context *context, int index)
{
  const Scan *self = (Scan *) cursor;
  GString *identity;

  if ((guint) index < self->table->columns->len)
    {
      /* An update then leaves it out, so a computed column does not stand in its way. */
      if (!sqlite3_vtab_nochange (context))
        mr_remote_column_give (mr_remote_get_column (self->table, (guint) index),
                               mr_batch_get_row (self->page, self->row) + index, context);
      return SQLITE_OK;
    }
  identity = g_string_new (NULL);
  append_identity (self, identity);
  if (!self->table->has_key)
    g_string_append_printf (identity, "#%" G_GUINT64_FORMAT, self->repeats);
  sqlite3_result_text (context, g_string_free (identity, FALSE), -1, g_free);
  return SQLITE_OK;
}

void
mr_remote_fill_module (sqlite3_module *module)
{
  module->xBestIndex = best_index;
  module->xOpen = open_scan;
  module->xClose = close_scan;
  module->xFilter = filter_rows;
  module->xNext = next_row;
  module->xEof = is_at_end;
  module->xColumn = give_column;
}
