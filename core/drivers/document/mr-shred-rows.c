#include "drivers/document/mr-shred-rows.h"

/* A row may outlive many batches, so it holds its own text, and each value has the offset of that
 * in place of a pointer. */
typedef struct
{
  GString *text;
  guint8 *filled;
  const MrShredField *misfit; /* (nullable): the first whose value does not fit… */
  gint64 line;                /* …and where that is */
  MrValue values[];
} Row;

struct _MrShredRows
{
  const MrShredTable *table;
  GString *buffer;
  GPtrArray *rows; /* those that wait, those that are open, and spare ones */
  guint n_waiting, n_open;
  gsize waiting_bytes;
  MrValue **around; /* by field: the value that its owner has shown, or NULL */
  MrDocumentParser *parser;
  MrBadRowFunc on_bad; /* (nullable) */
  gpointer data;
};

static void
row_free (gpointer data)
{
  g_string_free (((Row *) data)->text, TRUE);
  g_free (data);
}

MrShredRows *
mr_shred_rows_new (const MrShredTable *table)
{
  MrShredRows *self = g_new (MrShredRows, 1);

  *self = (MrShredRows){ table, g_string_new (NULL), g_ptr_array_new_with_free_func (row_free),
                         .around = g_new0 (MrValue *, table->fields->len) };
  return self;
}

void
mr_shred_rows_divert (MrShredRows *self, MrDocumentParser *parser, MrBadRowFunc func, gpointer data)
{
  self->parser = parser;
  self->on_bad = func;
  self->data = data;
}

void
mr_shred_rows_reset (MrShredRows *self)
{
  self->n_waiting = self->n_open = 0;
  self->waiting_bytes = 0;
  for (guint i = 0; i < self->table->outer->len; i++)
    g_clear_pointer (&self->around[((MrShredField *) self->table->outer->pdata[i])->index], g_free);
}

void
mr_shred_rows_free (MrShredRows *self)
{
  mr_shred_rows_reset (self);
  g_string_free (self->buffer, TRUE);
  g_ptr_array_unref (self->rows);
  g_free (self->around);
  g_free (self);
}

static inline Row *
get_innermost (const MrShredRows *self)
{
  return self->rows->pdata[self->n_waiting + self->n_open - 1];
}

static inline void
row_put (Row *self, guint index, const MrValue *value)
{
  self->filled[index] = TRUE;
  self->values[index] = *value;
  if (!mr_kind_is_spelled (value->kind))
    return;
  self->values[index].integer = (gint64) self->text->len;
  g_string_append_len (self->text, value->text, value->length);
}

static gsize
measure_row (const MrShredRows *self)
{
  return self->table->fields->len * (sizeof (MrValue) + 1);
}

void
mr_shred_rows_open (MrShredRows *self)
{
  Row *row;

  if (self->n_waiting + self->n_open++ == self->rows->len)
    {
      row = g_malloc (sizeof (Row) + measure_row (self));
      row->text = g_string_new (NULL);
      row->filled = (guint8 *) (row->values + self->table->fields->len);
      g_ptr_array_add (self->rows, row);
    }
  row = get_innermost (self);
  row->text->len = 0;
  row->misfit = NULL;
  memset (row->values, 0, measure_row (self));
  for (guint i = 0; i < self->table->outer->len; i++)
    {
      guint index = ((MrShredField *) self->table->outer->pdata[i])->index;

      if (self->around[index] != NULL)
        row_put (row, index, self->around[index]);
    }
}

static gboolean
fail_misfit (const MrShredField *field, const MrToken *token, GError **error)
{
  MrValue value = { .kind = MR_KIND_TEXT, .length = (guint32) token->length, .text = token->text };
  g_autofree char *shown = mr_value_describe (&value);
  g_autofree char *type = mr_type_to_string (field->column->type);

  return mr_fail (
      error, MR_ERROR_MISFIT,
      field->column->declared
          ? _ ("in column “%s” of “%s”, %s does not fit the declared type %s. Mend the "
               "value, or declare another type.")
          : _ ("in column “%s” of “%s”, %s does not fit the type %s. Mend the value, or "
               "run “millrace reverse” to take the types from the documents as they are now."),
      field->column->name, field->table->name, shown, type);
}

gboolean
mr_shred_fail_repeated (const char *name, GError **error)
{
  return mr_fail (
      error, MR_ERROR_DRIFT,
      _ ("“%s” occurs twice where a row has room for one. Run “millrace reverse” to give "
         "it a datastore of its own."),
      name);
}

gboolean
mr_shred_rows_is_filled (const MrShredRows *self, const MrShredField *field)
{
  return field->owner != NULL ? self->around[field->index] != NULL
                              : get_innermost (self)->filled[field->index];
}

static gboolean
check_waiting (const MrShredRows *self, GError **error)
{
  return self->waiting_bytes <= MR_DOCUMENT_MAX_ROW
         || mr_fail (
             error, MR_ERROR_LIMIT,
             _ ("more than the limit of 32 MiB of rows of “%s” wait for a value from around "
                "them. Put that before them, or read it in a datastore of its own."),
             self->table->name);
}

/* The rows that lack it are the last ones, since all others have had their owner close. */
static gboolean
put_in_waiting (MrShredRows *self, guint index, const MrValue *value, GError **error)
{
  for (guint i = self->n_waiting; i-- > 0 && !((Row *) self->rows->pdata[i])->filled[index];)
    {
      self->waiting_bytes += mr_kind_is_spelled (value->kind) ? value->length : 0;
      if (!check_waiting (self, error))
        return FALSE;
      row_put (self->rows->pdata[i], index, value);
    }
  return TRUE;
}

gboolean
mr_shred_rows_put (MrShredRows *self, const MrShredField *field, const MrValue *value,
                   GError **error)
{
  if (mr_shred_rows_is_filled (self, field))
    return mr_shred_fail_repeated (field->column->name, error);
  if (field->owner != NULL)
    {
      self->around[field->index] = mr_value_dup (value);
      return put_in_waiting (self, field->index, value, error);
    }
  row_put (get_innermost (self), field->index, value);
  return get_innermost (self)->text->len <= MR_DOCUMENT_MAX_ROW
         || mr_fail (error, MR_ERROR_LIMIT, _ ("a row of “%s” is longer than the limit of 32 MiB."),
                     self->table->name);
}

gboolean
mr_shred_rows_fill (MrShredRows *self, const MrShredField *field, const MrToken *token,
                    GError **error)
{
  MrScratch scratch;
  MrValue value;

  if (mr_value_rule_read (&field->rule, token, &scratch, self->buffer, &value))
    return mr_shred_rows_put (self, field, &value, error);
  if (self->on_bad == NULL || field->owner != NULL)
    return fail_misfit (field, token, error);
  if (get_innermost (self)->misfit == NULL)
    {
      get_innermost (self)->misfit = field;
      get_innermost (self)->line = self->parser->get_line (self->parser);
    }
  value = (MrValue){ .kind = MR_KIND_TEXT, .length = (guint32) token->length, .text = token->text };
  return mr_shred_rows_put (self, field, &value, error);
}

static void
copy_values (const Row *row, const char *text, MrValue *values, guint count)
{
  for (guint i = 0; i < count; i++)
    {
      values[i] = row->values[i];
      if (mr_kind_is_spelled (values[i].kind))
        values[i].text = text + row->values[i].integer;
    }
}

static gboolean
divert (const MrShredRows *self, const Row *row, const MrShredField *field, GError **error)
{
  const GPtrArray *fields = self->table->fields;
  g_autoptr (GPtrArray) columns = g_ptr_array_new ();
  g_autofree MrValue *values = g_new (MrValue, fields->len);
  g_autofree char *type = mr_type_to_string (field->column->type);
  g_autofree char *reason =
      row->misfit != NULL ? g_strdup_printf ("%s does not read as %s", field->column->name, type)
                          : g_strdup_printf ("%s is empty", field->column->name);

  copy_values (row, row->text->str, values, fields->len);
  for (guint i = 0; i < fields->len; i++)
    g_ptr_array_add (columns, ((MrShredField *) fields->pdata[i])->column);
  return self->on_bad (row->misfit != NULL ? row->line : self->parser->get_line (self->parser),
                       reason, columns, values, self->data, error);
}

static gboolean
hand_over (const MrShredRows *self, const Row *row, MrBatch *batch, GError **error)
{
  const MrShredTable *table = self->table;
  const char *text = "";

  if (row->misfit != NULL)
    return divert (self, row, row->misfit, error);
  for (guint i = 0; i < table->required->len; i++)
    {
      const MrShredField *field = table->required->pdata[i];

      if (row->values[field->index].kind == MR_KIND_NULL && self->on_bad != NULL)
        return divert (self, row, field, error);
      if (row->values[field->index].kind == MR_KIND_NULL)
        return mr_fail (
            error, MR_ERROR_MISFIT,
            _ ("column “%s” of “%s” is required, but has no value. Fill it in, or unset "
               "the column’s property “required”."),
            field->column->name, table->name);
    }
  if (row->text->len > 0)
    text = memcpy (mr_batch_alloc (batch, row->text->len), row->text->str, row->text->len);
  copy_values (row, text, mr_batch_add_row (batch), MIN (table->fields->len, batch->n_columns));
  return TRUE;
}

/* Rows leave in their order, so one that lacks a value holds up those after it. */
static gboolean
release (MrShredRows *self, MrBatch *batch, GError **error)
{
  const Row *last = self->n_waiting > 0 ? self->rows->pdata[self->n_waiting - 1] : NULL;

  for (guint i = 0; last != NULL && i < self->table->outer->len; i++)
    if (!last->filled[((MrShredField *) self->table->outer->pdata[i])->index])
      return check_waiting (self, error);
  for (guint i = 0; i < self->n_waiting; i++)
    if (!hand_over (self, self->rows->pdata[i], batch, error))
      return FALSE;
  self->n_waiting = 0;
  self->waiting_bytes = 0;
  return TRUE;
}

gboolean
mr_shred_rows_close (MrShredRows *self, MrBatch *batch, GError **error)
{
  const Row *row = get_innermost (self);

  self->n_open--;
  if (self->table->outer->len == 0)
    return hand_over (self, row, batch, error);
  self->n_waiting++;
  self->waiting_bytes += measure_row (self) + sizeof (GString) + row->text->allocated_len;
  return release (self, batch, error);
}

gboolean
mr_shred_rows_close_owner (MrShredRows *self, const MrShredNode *owner, MrBatch *batch,
                           GError **error)
{
  for (guint i = 0; i < self->table->outer->len; i++)
    {
      const MrShredField *field = self->table->outer->pdata[i];

      if (field->owner != owner)
        continue;
      g_clear_pointer (&self->around[field->index], g_free);
      if (!put_in_waiting (self, field->index, &(MrValue){ .kind = MR_KIND_NULL }, error))
        return FALSE;
    }
  return release (self, batch, error);
}
