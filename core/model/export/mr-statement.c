/* Blocks and tables, and their text. */
#include "model/export/mr-export-private.h"

/* A select list longer than this has one column on each line. */
#define SHORT_LIST 72

static void
free_block (gpointer data)
{
  g_array_unref (((MrShownBlock *) data)->cells);
  g_free (data);
}

static void
free_table (gpointer data)
{
  MrShownTable *table = data;

  g_ptr_array_unref (table->columns);
  g_ptr_array_unref (table->parts);
  g_free (table->used);
  g_free (table);
}

static GHashTable *
name_set_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
}

MrShown *
mr_shown_new (void)
{
  MrShown *self = g_new0 (MrShown, 1);

  self->strings = g_string_chunk_new (4096);
  self->blocks = g_ptr_array_new_with_free_func (free_block);
  self->tables = g_ptr_array_new_with_free_func (free_table);
  self->defined = g_ptr_array_new ();
  self->aliases = name_set_new ();
  self->table_names = name_set_new ();
  return self;
}

void
mr_shown_free (MrShown *self)
{
  g_string_chunk_free (self->strings);
  g_ptr_array_unref (self->blocks);
  g_ptr_array_unref (self->tables);
  g_ptr_array_unref (self->defined);
  g_hash_table_unref (self->aliases);
  g_hash_table_unref (self->table_names);
  g_free (self);
}

const char *
mr_shown_printf (MrShown *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  return g_string_chunk_insert (self->strings, text);
}

const char *
mr_shown_extend (MrShown *self, const char *list, const char *separator, const char *item)
{
  if (list == NULL || item == NULL)
    return list != NULL ? list : item;
  return mr_shown_printf (self, "%s%s%s", list, separator, item);
}

const char *
mr_shown_quote (MrShown *self, const char *text)
{
  g_autoptr (GString) escaped = g_string_new (text);

  g_string_replace (escaped, "'", "''", 0);
  return mr_shown_printf (self, "'%s'", escaped->str);
}

const char *
mr_shown_name (MrShown *self, const char *name)
{
  g_autofree char *formatted = mr_format_name (name);

  return g_string_chunk_insert_const (self->strings, formatted);
}

const char *
mr_shown_cast (MrShown *self, const char *sql, MrKind kind)
{
  return mr_shown_printf (self, "CAST(%s AS %s)", sql,
                          kind == MR_KIND_BYTES ? "bytea" : mr_kind_get_name (kind));
}

/* Returns: @base, or as near to it as is not yet in @taken in any letter case. */
static const char *
take_name (MrShown *self, GHashTable *taken, const char *base)
{
  const char *name = g_string_chunk_insert_const (self->strings, base);

  for (guint number = 2; !g_hash_table_add (taken, g_utf8_casefold (name, -1)); number++)
    name = mr_shown_printf (self, "%s_%u", base, number);
  return name;
}

MrShownBlock *
mr_shown_add_block (MrShown *self)
{
  MrShownBlock *block = g_new0 (MrShownBlock, 1);

  block->cells = g_array_new (FALSE, FALSE, sizeof (MrCell));
  g_ptr_array_add (self->blocks, block);
  return block;
}

MrShownTable *
mr_shown_add_table (MrShown *self, const char *name, const GArray *cells)
{
  g_autoptr (GHashTable) taken = name_set_new ();
  MrShownTable *table = g_new0 (MrShownTable, 1);

  table->name = take_name (self, self->table_names, name);
  table->columns = g_ptr_array_new ();
  table->used = g_new0 (gboolean, cells->len + 1);
  table->parts = g_ptr_array_new ();
  for (guint i = 0; i < cells->len; i++)
    g_ptr_array_add (table->columns,
                     (gpointer) take_name (self, taken, mr_cell_at (cells, i)->name));
  g_ptr_array_add (self->tables, table);
  return table;
}

MrShownBlock *
mr_shown_read (MrShown *self, const char *from, const char *alias, const GPtrArray *columns,
               gboolean list_columns)
{
  MrShownBlock *block = mr_shown_add_block (self);
  g_autoptr (GString) text = g_string_new (from);

  alias = mr_shown_name (self, take_name (self, self->aliases, alias));
  if (!g_str_equal (alias, from))
    g_string_append_printf (text, " AS %s", alias);

  for (guint i = 0; i < columns->len; i++)
    {
      const char *name = mr_shown_name (self, columns->pdata[i]);
      MrCell cell = { .name = columns->pdata[i],
                      .sql = mr_shown_printf (self, "%s.%s", alias, name) };

      g_array_append_val (block->cells, cell);
      if (list_columns)
        g_string_append_printf (text, "%s%s%s", i == 0 ? " (" : ", ", name,
                                i + 1 == columns->len ? ")" : "");
    }
  block->from = g_string_chunk_insert (self->strings, text->str);
  return block;
}

MrShownBlock *
mr_shown_read_table (MrShown *self, MrShownTable *table)
{
  MrShownBlock *block =
      mr_shown_read (self, mr_shown_name (self, table->name), table->name, table->columns, FALSE);

  for (guint i = 0; i < block->cells->len; i++)
    {
      mr_cell_at (block->cells, i)->used = &table->used[i];
      if (table->parts->len > 0)
        mr_cell_at (block->cells, i)->name =
            mr_cell_at (((MrShownBlock *) table->parts->pdata[0])->cells, i)->name;
    }
  return block;
}

const char *
mr_cell_use (const MrCell *cell)
{
  if (cell->used != NULL)
    *cell->used = TRUE;
  return cell->sql;
}

/* Returns: whether the list holds an aggregate. With a NULL @used, it holds every column. */
static gboolean
append_select_list (MrShown *self, const MrShownBlock *block, const GPtrArray *names,
                    const gboolean *used, const char *indent, GString *out)
{
  g_autoptr (GPtrArray) items = g_ptr_array_new ();
  gboolean aggregated = FALSE;
  gsize length = 0;

  for (guint i = 0; i < block->cells->len; i++)
    {
      const MrCell *cell = mr_cell_at (block->cells, i);
      const char *name = mr_shown_name (self, names->pdata[i]);
      const char *item;

      if (used != NULL && !used[i] && !cell->written && !block->all_distinct)
        continue;
      item = mr_cell_use (cell);
      if (cell->computed || !g_str_has_suffix (item, mr_shown_printf (self, ".%s", name)))
        item = mr_shown_printf (self, "%s AS %s", item, name);
      g_ptr_array_add (items, (gpointer) item);
      aggregated |= cell->aggregated;
      length += strlen (item) + 2;
    }
  if (items->len == 0)
    g_ptr_array_add (items, "1 AS one");

  for (guint i = 0; i < items->len; i++)
    {
      if (i > 0)
        g_string_append_c (out, ',');
      if (length > SHORT_LIST)
        g_string_append_printf (out, "\n%s ", indent);
      g_string_append_printf (out, " %s", (const char *) items->pdata[i]);
    }
  return aggregated;
}

static void
append_clause (const char *keyword, const char *text, const char *indent, GString *out)
{
  if (text == NULL)
    return;

  g_string_append_printf (out, "\n%s%s ", indent, keyword);
  for (const char *p = text; *p != '\0'; p++)
    if (*p == MR_BREAK[0])
      g_string_append_printf (out, "\n%s", indent);
    else
      g_string_append_c (out, *p);
}

static void
append_block (MrShown *self, const MrShownBlock *block, const GPtrArray *names,
              const gboolean *used, const char *indent, GString *out)
{
  const char *having = block->having;

  g_string_append (out, block->all_distinct ? "SELECT DISTINCT" : "SELECT");
  if (block->distinct_on != NULL)
    g_string_append_printf (out, " DISTINCT ON (%s)", block->distinct_on);

  /* Without GROUP BY, only an aggregate or a HAVING tells SQL to make one row. */
  if (!append_select_list (self, block, names, used, indent, out) && block->one_group
      && having == NULL)
    having = "count(*) >= 0";

  append_clause ("FROM", block->from, indent, out);
  append_clause ("WHERE", block->where, indent, out);
  append_clause ("GROUP BY", block->group, indent, out);
  append_clause ("HAVING", having, indent, out);
  append_clause ("ORDER BY", block->order, indent, out);
  append_clause ("LIMIT", block->limit, indent, out);
  append_clause ("OFFSET", block->offset, indent, out);
}

MrShownTable *
mr_shown_define (MrShown *self, MrShownBlock *block, const char *name)
{
  MrShownTable *table = mr_shown_add_table (self, name, block->cells);

  g_ptr_array_add (table->parts, block);
  if (!block->in_round)
    g_ptr_array_add (self->defined, table);
  return table;
}

MrShownBlock *
mr_shown_close (MrShown *self, MrShownBlock *block, const char *name)
{
  MrShownTable *table = mr_shown_define (self, block, name);
  g_autoptr (GString) subquery = g_string_new ("(");
  MrShownBlock *reader;

  if (!block->in_round)
    return mr_shown_read_table (self, table);

  /* No other CTE can read a recursive one while it is being defined. */
  append_block (self, block, table->columns, NULL, "    ", subquery);
  reader =
      mr_shown_read (self, g_string_append_c (subquery, ')')->str, name, table->columns, FALSE);
  reader->in_round = TRUE;
  return reader;
}

static const char *
format_table (MrShown *self, const MrShownTable *table)
{
  g_autoptr (GString) out = g_string_new (NULL);
  gboolean stacked = table->operation != NULL;

  for (guint i = 0; i < table->parts->len; i++)
    {
      const MrShownBlock *part = table->parts->pdata[i];
      gboolean bracketed = stacked && part->stage == MR_STAGE_ORDERED;

      if (i > 0)
        g_string_append_printf (out, "\n  %s", table->operation);
      g_string_append (out, bracketed ? "\n  (" : "\n  ");
      append_block (self, part, table->columns, stacked ? NULL : table->used, "  ", out);
      g_string_append (out, bracketed ? ")" : "");
    }
  return mr_shown_printf (self, "%s AS (%s\n)", mr_shown_name (self, table->name), out->str);
}

/* The text is made from the end, so that each table knows which of its columns are read. */
char *
mr_shown_finish (MrShown *self, MrShownBlock *block, const char *name)
{
  g_autoptr (GString) body = g_string_new (NULL);
  g_autoptr (GPtrArray) tables = g_ptr_array_new ();
  GString *out = g_string_new (NULL);

  append_block (self, block, mr_shown_add_table (self, name, block->cells)->columns, NULL, "",
                body);
  for (guint i = self->defined->len; i > 0; i--)
    g_ptr_array_add (tables, (gpointer) format_table (self, self->defined->pdata[i - 1]));

  if (tables->len > 0)
    g_string_append (out, self->recursive ? "WITH RECURSIVE " : "WITH ");
  for (guint i = tables->len; i > 0; i--)
    g_string_append_printf (out, "%s%s\n", (const char *) tables->pdata[i - 1], i > 1 ? "," : "");
  return g_string_free (g_string_append (out, body->str), FALSE);
}
