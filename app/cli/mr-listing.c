#include "mr-listing.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "base/mr-quoting.h"
#include "mr-terminal.h"

#include <math.h>

/* A longer cell is printed whole, but does not widen its column for the others. */
#define MAX_PADDED_WIDTH 60
#define OUTPUT_CHUNK 65536

struct _MrListing
{
  MrFormat format;
  gboolean spells_null;
  GPtrArray *names;
  GArray *columns;  /* Column */
  GPtrArray *cells; /* those not printed yet, spelled for the format */
  GString *lines;   /* likewise, whole rows that need no widths */
  guint64 printed_rows;
  gboolean begun;
  MrListing *facts;
  const char *rows_name;
};

typedef struct
{
  gsize width;
  gboolean numeric;
} Column;

gboolean
mr_format_parse (const char *text, MrFormat *out_format, GError **error)
{
  static const char *const names[] = { "table", "csv", "json" };

  for (guint i = 0; i < G_N_ELEMENTS (names); i++)
    if (g_str_equal (text, names[i]))
      {
        *out_format = (MrFormat) i;
        return TRUE;
      }
  return mr_fail (error, MR_ERROR_USAGE, _ ("Unknown format “%s”. Use table, csv or json."), text);
}

/* Quotes the text from @start on if it must be. Empty text is, which sets it apart from NULL. */
static void
quote_csv (GString *out, gsize start)
{
  gsize length = out->len - start;
  g_autofree char *text = NULL;

  if (length > 0 && strcspn (out->str + start, ",\"\r\n") == length)
    return;
  text = g_memdup2 (out->str + start, length + 1);
  mr_append_quoted (g_string_truncate (out, start), text, length, '"');
}

static gboolean
is_json_literal (const MrValue *value)
{
  if (value->kind == MR_KIND_FLOAT)
    return isfinite (value->real);
  return value->kind == MR_KIND_BOOLEAN || mr_kind_is_number (value->kind);
}

/* @text is room to work in. */
static void
append_value (const MrListing *self, const MrValue *value, GString *text, GString *out)
{
  gsize start = out->len;
  gboolean bare = is_json_literal (value);

  if (bare || self->format == MR_FORMAT_CSV)
    {
      mr_value_append (value, out);
      if (!bare && value->kind != MR_KIND_NULL)
        quote_csv (out, start);
      return;
    }
  mr_value_append (value, g_string_truncate (text, 0));
  if (value->kind == MR_KIND_NULL && self->format == MR_FORMAT_JSON)
    g_string_append (out, "null");
  else if (value->kind == MR_KIND_NULL)
    g_string_append (out, self->spells_null ? "NULL" : "");
  else if (self->format == MR_FORMAT_JSON)
    mr_json_append_visible (out, text->str, text->len);
  else if (self->spells_null && text->len == 4 && g_str_equal (text->str, "NULL"))
    g_string_append (out, "'NULL'");
  else
    mr_text_append_visible (out, text->str, text->len, "");
}

static GString *
spell (const MrListing *self, const MrValue *value)
{
  g_autoptr (GString) text = g_string_new (NULL);
  GString *out = g_string_new (NULL);

  append_value (self, value, text, out);
  return out;
}

static void
free_string (gpointer string)
{
  g_string_free (string, TRUE);
}

MrListing *
mr_listing_new (MrFormat format, const char *columns)
{
  g_auto (GStrv) names = g_strsplit (columns, " ", -1);
  MrListing *self = g_new0 (MrListing, 1);

  self->format = format;
  self->names = g_ptr_array_new_with_free_func (free_string);
  self->columns = g_array_new (FALSE, TRUE, sizeof (Column));
  self->cells = g_ptr_array_new_with_free_func (free_string);
  self->lines = g_string_new (NULL);
  for (guint i = 0; names[i] != NULL; i++)
    mr_listing_add_column (self, names[i]);
  return self;
}

MrListing *
mr_listing_add_column (MrListing *self, const char *name)
{
  MrValue value = mr_value_text (name);

  g_ptr_array_add (self->names, spell (self, &value));
  g_array_set_size (self->columns, self->names->len);
  return self;
}

MrListing *
mr_listing_new_for_rows (MrFormat format, const MrRows *rows)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  MrListing *self = mr_listing_new (format, "");

  /* A join can give two columns one name, and a JSON object would keep only one of them. */
  for (guint i = 0; i < rows->fields->len; i++)
    {
      const char *name = g_array_index (rows->fields, MrField, i).name;

      g_ptr_array_add (names, mr_name_make_unique (names, NULL, name));
      mr_listing_add_column (self, names->pdata[i]);
    }

  self->spells_null = TRUE;
  mr_listing_add_batch (self, rows->rows);
  return self;
}

void
mr_listing_free (MrListing *self)
{
  g_clear_pointer (&self->facts, mr_listing_free);
  g_ptr_array_unref (self->names);
  g_array_unref (self->columns);
  g_ptr_array_unref (self->cells);
  g_string_free (self->lines, TRUE);
  g_free (self);
}

static Column *
get_next_column (MrListing *self)
{
  return &g_array_index (self->columns, Column, self->cells->len % self->columns->len);
}

void
mr_listing_add_value (MrListing *self, const MrValue *value)
{
  get_next_column (self)->numeric |= mr_kind_is_number (value->kind);
  g_ptr_array_add (self->cells, spell (self, value));
}

static void
append_line (MrListing *self, const MrValue *row, GString *text)
{
  gboolean json = self->format == MR_FORMAT_JSON;

  if (json)
    g_string_append (self->lines, self->printed_rows > 0 ? ",\n  {" : "\n  {");
  for (guint i = 0; i < self->columns->len; i++)
    {
      if (i > 0)
        g_string_append_c (self->lines, ',');
      if (i > 0 && json)
        g_string_append_c (self->lines, ' ');
      if (json)
        g_string_append (g_string_append (self->lines, ((GString *) self->names->pdata[i])->str),
                         ": ");
      append_value (self, &row[i], text, self->lines);
    }
  g_string_append_c (self->lines, json ? '}' : '\n');
  self->printed_rows++;
}

void
mr_listing_add_batch (MrListing *self, const MrBatch *batch)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint row = 0; row < batch->n_rows; row++)
    if (self->format != MR_FORMAT_TABLE)
      append_line (self, mr_batch_get_row (batch, row), text);
    else
      for (guint i = 0; i < batch->n_columns; i++)
        mr_listing_add_value (self, mr_batch_get_row (batch, row) + i);
}

void
mr_listing_add_text (MrListing *self, const char *text)
{
  MrValue value = mr_value_text (text);

  mr_listing_add_value (self, &value);
}

void
mr_listing_take_text (MrListing *self, char *text)
{
  mr_listing_add_text (self, text);
  g_free (text);
}

void
mr_listing_add_integer (MrListing *self, gint64 integer)
{
  MrValue value = mr_value_integer (integer);

  mr_listing_add_value (self, &value);
}

void
mr_listing_add_boolean (MrListing *self, gboolean value)
{
  if (self->format == MR_FORMAT_TABLE)
    mr_listing_add_text (self, value ? _ ("yes") : NULL);
  else
    mr_listing_add_value (self, &(MrValue){ .kind = MR_KIND_BOOLEAN, .integer = value != FALSE });
}

void
mr_listing_add_duration (MrListing *self, gint64 duration)
{
  MrValue seconds = { .kind = MR_KIND_DECIMAL, .scale = 3, .digits = duration / 1000 };

  get_next_column (self)->numeric = TRUE;
  if (self->format == MR_FORMAT_TABLE)
    mr_listing_take_text (self, mr_duration_describe (duration));
  else
    mr_listing_add_value (self, &seconds);
}

void
mr_listing_add_time (MrListing *self, gint64 moment)
{
  gboolean local = self->format == MR_FORMAT_TABLE;
  gint64 seconds = moment / G_USEC_PER_SEC;
  g_autoptr (GDateTime) time =
      local ? g_date_time_new_from_unix_local (seconds) : g_date_time_new_from_unix_utc (seconds);

  mr_listing_take_text (self, time != NULL ? g_date_time_format (time, local ? "%F %T" : "%FT%TZ")
                                           : NULL);
}

void
mr_listing_add_counts (MrListing *self, const MrReport *report)
{
  mr_listing_add_integer (self, report->counts.read);
  mr_listing_add_integer (self, report->counts.inserted);
  mr_listing_add_integer (self, report->counts.updated);
  mr_listing_add_integer (self, report->counts.deleted);
  mr_listing_add_integer (self, report->counts.rejected);
  mr_listing_add_duration (self, report->duration);
}

void
mr_listing_add_balance (MrListing *self, const MrReport *report)
{
  MrBalance balance = mr_counts_get_balance (&report->counts);

  mr_listing_add_integer (self, report->counts.captured);
  mr_listing_add_integer (self, balance.applied);
  mr_listing_add_integer (self, balance.filtered);
  mr_listing_add_integer (self, report->counts.rejected);
  mr_listing_add_integer (self, balance.multiplied);
}

void
mr_listing_set_facts (MrListing *self, MrListing *facts, const char *name)
{
  self->facts = facts;
  self->rows_name = name;
}

static void
append_spaces (GString *out, gsize count)
{
  for (gsize i = 0; i < count; i++)
    g_string_append_c (out, ' ');
}

static void
measure (MrListing *self, const GPtrArray *cells)
{
  for (guint i = 0; i < cells->len; i++)
    {
      Column *column = &g_array_index (self->columns, Column, i % self->columns->len);
      gsize width = mr_text_get_width (((GString *) cells->pdata[i])->str);

      column->width = MAX (column->width, MIN (width, MAX_PADDED_WIDTH));
    }
}

static void
append_table_row (const MrListing *self, GString *out, GString *const *cells)
{
  gsize pending = 0; /* spaces, which are written only before something */

  for (guint i = 0; i < self->columns->len; i++)
    {
      const Column *column = &g_array_index (self->columns, Column, i);
      gsize width = mr_text_get_width (cells[i]->str);
      gsize padding = column->width - MIN (width, column->width);

      pending += column->numeric ? padding : 0;
      if (cells[i]->len > 0)
        {
          append_spaces (out, pending);
          g_string_append (out, cells[i]->str);
          pending = 0;
        }
      pending += (column->numeric ? 0 : padding) + 2;
    }
  g_string_append_c (out, '\n');
}

static void
append_csv_row (const MrListing *self, GString *out, GString *const *cells)
{
  for (guint i = 0; i < self->columns->len; i++)
    {
      g_string_append (out, i > 0 ? "," : "");
      g_string_append_len (out, cells[i]->str, (gssize) cells[i]->len);
    }
  g_string_append_c (out, '\n');
}

static void
append_json_members (const MrListing *self, GString *out, GString *const *cells)
{
  for (guint i = 0; i < self->columns->len; i++)
    g_string_append_printf (out, "%s%s: %s", i > 0 ? ", " : "",
                            ((GString *) self->names->pdata[i])->str, cells[i]->str);
}

static void
append_row (MrListing *self, GString *out, GString *const *cells)
{
  if (self->format == MR_FORMAT_TABLE)
    append_table_row (self, out, cells);
  else if (self->format == MR_FORMAT_CSV)
    append_csv_row (self, out, cells);
  else
    {
      g_string_append (out, self->printed_rows > 0 ? ",\n  {" : "\n  {");
      append_json_members (self, out, cells);
      g_string_append_c (out, '}');
    }
  self->printed_rows++;
}

static void
append_table_facts (const MrListing *facts, GString *out)
{
  GString *const *names = (GString *const *) facts->names->pdata;
  GString *const *cells = (GString *const *) facts->cells->pdata;
  gsize width = 0;

  for (guint i = 0; i < facts->cells->len; i++)
    width = MAX (width, mr_text_get_width (names[i]->str));
  for (guint i = 0; i < facts->cells->len; i++)
    if (cells[i]->len > 0)
      {
        g_string_append (out, names[i]->str);
        append_spaces (out, width - mr_text_get_width (names[i]->str) + 2);
        g_string_append_printf (out, "%s\n", cells[i]->str);
      }
}

static void
append_table_head (MrListing *self, GString *out)
{
  if (self->facts != NULL)
    {
      append_table_facts (self->facts, out);
      if (self->cells->len == 0)
        return;
      g_string_append_c (out, '\n');
    }

  append_table_row (self, out, (GString *const *) self->names->pdata);
  for (guint i = 0; i < self->columns->len; i++)
    {
      g_autofree char *rule = g_strnfill (g_array_index (self->columns, Column, i).width, '-');

      g_string_append_printf (out, "%s%s", i > 0 ? "  " : "", rule);
    }
  g_string_append_c (out, '\n');
}

static void
append_head (MrListing *self, GString *out)
{
  if (self->format == MR_FORMAT_TABLE)
    append_table_head (self, out);
  else if (self->format == MR_FORMAT_CSV)
    append_csv_row (self, out, (GString *const *) self->names->pdata);
  else if (self->facts == NULL)
    g_string_append_c (out, '[');
  else
    {
      g_string_append_c (out, '{');
      append_json_members (self->facts, out, (GString *const *) self->facts->cells->pdata);
      g_string_append_printf (out, ", \"%s\": [", self->rows_name);
    }
}

void
mr_listing_flush (MrListing *self)
{
  g_autoptr (GString) out = g_string_new (NULL);

  if (self->format == MR_FORMAT_TABLE)
    {
      measure (self, self->names);
      measure (self, self->cells);
    }
  if (!self->begun)
    append_head (self, out);
  self->begun = TRUE;

  for (guint i = 0; i < self->cells->len; i += self->columns->len)
    {
      append_row (self, out, (GString *const *) self->cells->pdata + i);
      if (out->len >= OUTPUT_CHUNK)
        {
          mr_terminal_write (out->str, out->len);
          g_string_truncate (out, 0);
        }
    }
  mr_terminal_write (out->str, out->len);
  mr_terminal_write (self->lines->str, self->lines->len);
  g_string_truncate (self->lines, 0);
  g_ptr_array_set_size (self->cells, 0);
}

void
mr_listing_print (MrListing *self)
{
  mr_listing_flush (self);
  if (self->format != MR_FORMAT_JSON)
    return;
  mr_terminal_print (self->printed_rows > 0 ? "\n]" : "]");
  mr_terminal_print (self->facts != NULL ? "}\n" : "\n");
}
