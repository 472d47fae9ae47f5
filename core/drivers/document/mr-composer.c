#include "drivers/document/mr-composer.h"

#include "drivers/document/mr-markup.h"
#include "drivers/document/mr-shredder.h"

struct _MrComposer
{
  MrMarkup markup;
  MrOutline *top;
  GPtrArray *spine; /* the nodes from the top to the row */
  guint *levels;
  guint n_open; /* nodes of the spine */
  gboolean started;

  /* How a row is written depends on the next, so the last one waits. */
  MrBatch *unread; /* the rows that have not been read back */
  MrBatch *spare;
  gboolean has_waiting;
  guint waiting_level; /* where it parts from the one before */

  MrShredder *shredder;
  MrBatch *read;
};

static const MrOutline *
get_node (const MrComposer *self, guint depth)
{
  return self->spine->pdata[depth];
}

static gboolean
are_same (const MrValue *a, const MrValue *b)
{
  return (a->kind == MR_KIND_NULL) == (b->kind == MR_KIND_NULL) && mr_value_compare (a, b) == 0;
}

guint
mr_composer_get_level (const MrComposer *self, guint index)
{
  return self->levels[index];
}

guint
mr_composer_compare (const MrComposer *self, const MrValue *previous, const MrValue *row)
{
  guint level = self->spine->len - 1;

  for (guint i = 0; i < self->markup.columns->len; i++)
    if (self->levels[i] < level && !are_same (&previous[i], &row[i]))
      level = self->levels[i];
  return level;
}

/* Starts the nodes from @from to @to, and the list within the last, which may stay empty. */
static gboolean
open_nodes (MrComposer *self, guint from, guint to, const MrValue *row, GError **error)
{
  MrMarkup *markup = &self->markup;

  for (self->n_open = from; self->n_open <= to; self->n_open++)
    {
      const MrOutline *node = get_node (self, self->n_open);

      if (!markup->start (markup, node, self->n_open, row, error))
        return FALSE;
      if (node->inner != NULL)
        markup->start_list (markup, node->inner, self->n_open + 1);
    }
  return TRUE;
}

static gboolean
close_nodes (MrComposer *self, guint down_to, const MrValue *row, GError **error)
{
  MrMarkup *markup = &self->markup;

  while (self->n_open > down_to)
    {
      const MrOutline *node = get_node (self, --self->n_open);

      if (node->inner != NULL)
        markup->end_list (markup, node->inner, self->n_open + 1);
      if (!markup->end (markup, node, self->n_open, row, error))
        return FALSE;
    }
  return TRUE;
}

/* Returns: the depth of the last node, from @depth on, that only wraps a list. */
static guint
skip_wrappers (const MrComposer *self, guint depth)
{
  while (!get_node (self, depth + 1)->repeats
         && (self->markup.schema == NULL || depth == 0 || get_node (self, depth + 1)->is_required))
    depth++;
  return depth;
}

/* A parent whose only row has nothing of its own, as from a left join, gets an empty list. */
static gboolean
write_row (MrComposer *self, const MrValue *row, guint level, guint next_level, GError **error)
{
  guint last = self->spine->len - 1;
  guint needed = MAX (level, next_level);

  for (guint i = 0; i < self->markup.columns->len; i++)
    if (row[i].kind != MR_KIND_NULL)
      needed = MAX (needed, self->levels[i]);
  while (!get_node (self, needed)->repeats)
    needed++;
  return open_nodes (self, level, needed < last ? skip_wrappers (self, needed) : last, row, error)
         && close_nodes (self, next_level, row, error);
}

static gboolean
add_row (MrComposer *self, const MrValue *row, GError **error)
{
  guint level = 0;

  if (self->has_waiting)
    {
      const MrValue *waiting = mr_batch_get_row (self->unread, self->unread->n_rows - 1);

      level = mr_composer_compare (self, waiting, row);
      if (self->markup.format == MR_DOCUMENT_XML && level == 1)
        return mr_fail (error, MR_ERROR_MISFIT,
                        _ ("a second row needs a second “%s”, but a document has one root. Set a "
                           "path such as /orders/order."),
                        self->top->inner->step.local);
      if (!write_row (self, waiting, self->waiting_level, level, error))
        return FALSE;
    }
  mr_batch_copy_row (self->unread, row);
  self->has_waiting = TRUE;
  self->waiting_level = level;
  return TRUE;
}

static gboolean
end_document (MrComposer *self, GError **error)
{
  gboolean well = TRUE;

  if (self->has_waiting)
    well = write_row (self, mr_batch_get_row (self->unread, self->unread->n_rows - 1),
                      self->waiting_level, 0, error);
  else if (self->markup.format == MR_DOCUMENT_XML && self->top->inner->repeats)
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("there is no row for “%s”, and a document must have its root."),
                    self->top->inner->step.local);
  else if (!self->top->repeats)
    well = open_nodes (self, 0, skip_wrappers (self, 0), NULL, error)
           && close_nodes (self, 0, NULL, error);
  self->markup.end_list (&self->markup, self->top, 0);
  return well;
}

static gboolean
compare_rows (const MrComposer *self, const MrValue *written, const MrValue *read, GError **error)
{
  for (guint i = 0; i < self->markup.columns->len; i++)
    if (written[i].kind != MR_KIND_JSON && !are_same (&written[i], &read[i]))
      return mr_markup_fail (self->markup.columns->pdata[i], &written[i],
                             _ ("would read back as another value, because of white space or a "
                                "default. Change it in the mapping."),
                             error);
  return TRUE;
}

static gboolean
read_back (MrComposer *self, gboolean last, GError **error)
{
  const GString *text = self->markup.out;
  MrBatch *rest = self->spare;

  mr_batch_clear (self->read);
  if ((text->len > 0 || last)
      && !mr_shredder_feed (self->shredder, text->str, text->len, last, &self->read, error))
    return FALSE;
  if (self->read->n_rows > self->unread->n_rows
      || (last && self->read->n_rows < self->unread->n_rows))
    return mr_fail (error, MR_ERROR_MISFIT,
                    _ ("the document would read back as other rows. Set other paths."));
  if (self->read->n_rows == 0)
    return TRUE;

  mr_batch_clear (rest);
  for (guint i = 0; i < self->unread->n_rows; i++)
    if (i >= self->read->n_rows)
      mr_batch_copy_row (rest, mr_batch_get_row (self->unread, i));
    else if (!compare_rows (self, mr_batch_get_row (self->unread, i),
                            mr_batch_get_row (self->read, i), error))
      return FALSE;
  self->spare = self->unread;
  self->unread = rest;
  return TRUE;
}

const GString *
mr_composer_write (MrComposer *self, const MrBatch *batch, GError **error)
{
  g_string_truncate (self->markup.out, 0);
  if (!self->started)
    self->markup.start_list (&self->markup, self->top, 0);
  self->started = TRUE;
  for (guint i = 0; batch != NULL && i < batch->n_rows; i++)
    if (!add_row (self, mr_batch_get_row (batch, i), error))
      return NULL;
  return (batch != NULL || end_document (self, error)) && read_back (self, batch == NULL, error)
             ? self->markup.out
             : NULL;
}

/* What is read back is typed by the columns as they are, whatever samples once showed. */
static gboolean
start_reading (MrComposer *self, const MrDatastore *table, GError **error)
{
  g_autoptr (MrDatastore) copy = mr_object_copy (table);

  g_ptr_array_set_size (copy->columns, 0);
  for (guint i = 0; i < self->markup.columns->len; i++)
    {
      g_ptr_array_add (copy->columns, mr_column_copy (self->markup.columns->pdata[i]));
      ((MrColumn *) copy->columns->pdata[i])->declared = TRUE;
    }
  self->shredder = mr_shredder_new (self->markup.format, self->markup.schema, NULL);
  if (!mr_shredder_add_table (self->shredder, copy, copy->columns, FALSE, error))
    return FALSE;
  mr_shredder_begin (self->shredder, "", 0, MR_PARSE_PLAIN);
  return TRUE;
}

MrComposer *
mr_composer_new (MrDocumentFormat format, MrXsd *schema, const MrDatastore *table,
                 const GPtrArray *columns, GError **error)
{
  g_autoptr (MrComposer) self = g_new0 (MrComposer, 1);

  self->markup = (MrMarkup){ .out = g_string_new (NULL),
                             .spelled = g_string_new (NULL),
                             .format = format,
                             .schema = schema,
                             .columns = columns,
                             .spaces = g_ptr_array_new (),
                             .is_first = TRUE };
  self->spine = g_ptr_array_new ();
  self->levels = g_new0 (guint, columns->len);
  self->unread = mr_batch_new (columns->len);
  self->spare = mr_batch_new (columns->len);
  self->read = mr_batch_new (columns->len);
  self->top = mr_outline_new (format, schema, table, columns, self->levels, error);
  if (self->top == NULL || !start_reading (self, table, error))
    return NULL;
  for (MrOutline *node = self->top; node != NULL; node = node->inner)
    g_ptr_array_add (self->spine, node);
  (format == MR_DOCUMENT_XML ? mr_markup_init_xml : mr_markup_init_json) (&self->markup, self->top);
  return g_steal_pointer (&self);
}

void
mr_composer_free (MrComposer *self)
{
  g_clear_pointer (&self->shredder, mr_shredder_free);
  g_clear_pointer (&self->top, mr_outline_free);
  mr_batch_free (self->read);
  mr_batch_free (self->spare);
  mr_batch_free (self->unread);
  g_free (self->levels);
  g_ptr_array_unref (self->spine);
  g_ptr_array_unref (self->markup.spaces);
  g_string_free (self->markup.spelled, TRUE);
  g_string_free (self->markup.out, TRUE);
  g_free (self);
}
