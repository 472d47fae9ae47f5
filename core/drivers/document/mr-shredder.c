#include "drivers/document/mr-shredder.h"

#include "drivers/document/mr-expectation.h"
#include "drivers/document/mr-shred-rows.h"

typedef struct
{
  MrShredNode *node;
  gint64 serial; /* tells it from every other node that was ever opened */
  gint64 outer;  /* what the node's @innermost was */
  gint64 position;
  gboolean is_attribute;
} Frame;

struct _MrShredder
{
  MrDocumentSink sink;
  MrDocumentParser *parser;
  MrDocumentFormat format;
  GTimeZone *zone;
  MrShredTree tree;
  GPtrArray *rows; /* an MrShredRows for each table */
  GArray *latest;  /* for each table, the serial that was the latest at its last row */

  gint64 document, serial;
  GString *key; /* the document's name, and the mark that comes before a number */
  gint64 tag;
  gboolean is_message;
  MrBatch *const *batches;
  char *stranger;     /* (nullable): the first name that no path has, in a guarded node */
  GPtrArray *doubles; /* the MrShredEdge whose names this document has in another letter case */

  guint skipped; /* the open nodes that no path leads to */
  guint depth;
  Frame frames[MR_DOCUMENT_MAX_DEPTH + 4];
};

static inline MrShredRows *
get_rows (const MrShredder *self, const MrShredTable *table)
{
  return self->rows->pdata[table->index];
}

static inline gboolean
fill (MrShredder *self, const MrShredField *field, const MrToken *token, GError **error)
{
  return mr_shred_rows_fill (get_rows (self, field->table), field, token, error);
}

static gboolean
fill_text (MrShredder *self, const MrShredField *field, const char *text, GError **error)
{
  return fill (self, field, &(MrToken){ MR_TOKEN_TEXT, text, strlen (text) }, error);
}

static gboolean
fill_number (MrShredder *self, const MrShredField *field, gboolean as_key, gint64 number,
             GError **error)
{
  MrValue value = mr_value_integer (number);
  gsize length = self->key->len;
  MrScratch scratch;
  gboolean well;

  if (!as_key && field->rule.type.kind == MR_KIND_INTEGER)
    return mr_shred_rows_put (get_rows (self, field->table), field, &value, error);
  g_string_append (self->key, mr_value_spell (&value, &scratch).text);
  well = fill_text (self, field, self->key->str + (as_key ? 0 : length), error);
  g_string_truncate (self->key, length);
  return well;
}

static gboolean
generate (MrShredder *self, const MrShredField *field, const MrShredNode *node,
          const MrNodeName *name, GError **error)
{
  switch (field->fill)
    {
    case MR_FILL_TAG:
      return fill_number (self, field, FALSE, self->tag, error);
    case MR_FILL_ID:
      return fill_number (self, field, TRUE, node->count, error);
    case MR_FILL_ID_OF:
      return field->node->document != self->document || field->node->innermost == 0
             || fill_number (self, field, TRUE, field->node->innermost, error);
    case MR_FILL_POSITION:
      return fill_number (self, field, FALSE, node->position, error);
    default:
      return name == NULL || g_str_equal (name->local, MR_DOCUMENT_ITEM)
             || fill_text (self, field, name->local, error);
    }
}

/* @node is NULL for the row that stands in where an owner has none. */
static gboolean
open_row (MrShredder *self, const MrShredTable *table, const MrShredNode *node,
          const MrNodeName *name, GError **error)
{
  mr_shred_rows_open (get_rows (self, table));
  g_array_index (self->latest, gint64, table->index) = self->serial;
  for (guint i = 0; i < table->generated->len; i++)
    {
      const MrShredField *field = table->generated->pdata[i];

      if ((node != NULL || field->fill == MR_FILL_TAG || field->fill == MR_FILL_ID_OF)
          && !generate (self, field, node, name, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
close_row (MrShredder *self, const MrShredTable *table, GError **error)
{
  return mr_shred_rows_close (get_rows (self, table), self->batches[table->index], error);
}

static gboolean
close_owner (MrShredder *self, const Frame *frame, const MrShredTable *table, GError **error)
{
  if (g_array_index (self->latest, gint64, table->index) < frame->serial
      && !(open_row (self, table, NULL, NULL, error) && close_row (self, table, error)))
    return FALSE;
  return mr_shred_rows_close_owner (get_rows (self, table), frame->node,
                                    self->batches[table->index], error);
}

/* Nodes mostly come in the order of the columns, so the search starts where the last one ended. */
static inline MrShredNode *
find_child (MrShredNode *node, const MrNodeName *name)
{
  guint n_edges = node->edges->len;

  for (guint n = 0, i = node->next_edge; n < n_edges; n++, i++)
    {
      const MrShredEdge *edge;

      if (i >= n_edges)
        i = 0;
      edge = &g_array_index (node->edges, MrShredEdge, i);
      if (mr_path_step_matches (&edge->step, name))
        {
          node->next_edge = i;
          return edge->node;
        }
    }
  return NULL;
}

static void
note_stranger (MrShredder *self, MrShredNode *parent, const MrNodeName *name)
{
  if (!parent->is_guarded || parent->met_unknown || name->is_attribute)
    return;
  parent->met_unknown = TRUE;
  if (self->stranger == NULL && g_str_equal (name->local, MR_DOCUMENT_ITEM))
    self->stranger = g_strdup ("[…]");
  else if (self->stranger == NULL)
    self->stranger = g_utf8_make_valid (name->local, (gssize) MIN (strlen (name->local), 80));
}

static void
note_double (MrShredder *self, const MrShredNode *parent, const MrNodeName *name)
{
  for (guint i = 0; i < parent->edges->len; i++)
    {
      MrShredEdge *edge = &g_array_index (parent->edges, MrShredEdge, i);

      if ((*edge->step.local | 0x20) == (*name->local | 0x20)
          && edge->node->document != self->document && edge->step.is_attribute == name->is_attribute
          && g_ascii_strcasecmp (edge->step.local, name->local) == 0
          && strcmp (edge->step.local, name->local) != 0
          && !g_ptr_array_find (self->doubles, edge, NULL))
        g_ptr_array_add (self->doubles, edge);
    }
}

/* Its values would all be NULL. */
static gboolean
check_double (const MrShredder *self, const MrShredEdge *edge, GError **error)
{
  return edge->node->document == self->document
         || mr_fail (error, MR_ERROR_DRIFT,
                     _ ("the document has “%s” only in another letter case. Mend it, or run "
                        "“millrace reverse”."),
                     edge->step.local);
}

static gboolean
check_guard (const MrShredder *self, const MrShredNode *node, GError **error)
{
  /* Unlike XML, JSON has a way to write a list without items. */
  if (self->format == MR_DOCUMENT_JSON && node->document == self->document && !node->met_known
      && !node->met_unknown && node->tables->len == 0)
    return mr_fail (error, MR_ERROR_DRIFT,
                    _ ("the document lacks the list that “%s” reads. One without records still has "
                       "“[]” there."),
                    ((MrShredTable *) self->tree.tables->pdata[0])->name);
  return node->document != self->document || node->met_known || !node->met_unknown
         || mr_fail (
             error, MR_ERROR_DRIFT,
             _ ("the document has “%s”, and nothing of what “%s” reads. Move it away, or run "
                "“millrace reverse”."),
             self->stranger, ((MrShredTable *) self->tree.tables->pdata[0])->name);
}

static gboolean
shredder_open (MrDocumentSink *sink, const MrNodeName *name, GError **error)
{
  MrShredder *self = (MrShredder *) sink;
  const Frame *parent = &self->frames[self->depth];
  MrShredNode *node = self->tree.top;

  if (self->skipped > 0)
    return ++self->skipped > 0;
  if (name != NULL && (node = find_child (parent->node, name)) == NULL)
    {
      note_stranger (self, parent->node, name);
      note_double (self, parent->node, name);
      if (parent->node->familiar != NULL)
        mr_expectation_note (parent->node, name, self->document);
      self->skipped = 1;
      return TRUE;
    }
  if (name != NULL)
    parent->node->met_known = TRUE;
  if (node->document != self->document)
    {
      node->document = self->document;
      node->count = node->innermost = 0;
      node->met_known = node->met_unknown = FALSE;
    }
  node->position = node->parent == parent->serial ? node->position + 1 : 1;
  if (node->is_single && node->position > 1 && node->is_whole && self->format != MR_DOCUMENT_XML)
    return mr_fail (error, MR_ERROR_REFUSED, _ ("an object has the key “%s” twice. Remove one."),
                    name->local);
  if (node->is_single && node->position > 1)
    return mr_shred_fail_repeated (name->local, error);

  node->count++;
  for (guint i = 0; i < node->tables->len; i++)
    if (!open_row (self, node->tables->pdata[i], node, name, error))
      return FALSE;
  self->frames[++self->depth] = (Frame){ node, ++self->serial, node->innermost, node->position,
                                         name != NULL && name->is_attribute };
  node->innermost = node->count;
  return TRUE;
}

static gboolean
shredder_close (MrDocumentSink *sink, const MrToken *value, GError **error)
{
  MrShredder *self = (MrShredder *) sink;
  const Frame *frame = &self->frames[self->depth];
  MrShredNode *node = frame->node;

  if (self->skipped > 0)
    return self->skipped-- > 0;
  /* A JSON record that is a bare value, where objects are expected. */
  if (value != NULL && node == self->tree.top && node->fields->len == 0)
    note_stranger (self, node, &(MrNodeName){ _ ("a bare value") });
  for (guint i = 0; value != NULL && i < node->fields->len; i++)
    {
      const MrShredField *field = node->fields->pdata[i];
      gboolean defaulted = field->fallback != NULL && value->length == 0
                           && value->kind == MR_TOKEN_TEXT && !frame->is_attribute;

      if (!(defaulted ? fill_text (self, field, field->fallback, error)
                      : fill (self, field, value, error)))
        return FALSE;
    }
  for (guint i = 0; i < node->defaulted->len; i++)
    {
      const MrShredField *field = node->defaulted->pdata[i];

      if (!mr_shred_rows_is_filled (get_rows (self, field->table), field)
          && !fill_text (self, field, field->fallback, error))
        return FALSE;
    }
  for (guint i = 0; i < node->tables->len; i++)
    if (!close_row (self, node->tables->pdata[i], error))
      return FALSE;
  for (guint i = 0; i < node->enclosed->len; i++)
    if (!close_owner (self, frame, node->enclosed->pdata[i], error))
      return FALSE;

  self->depth--;
  node->innermost = frame->outer;
  node->parent = self->frames[self->depth].serial;
  node->position = frame->position;
  return TRUE;
}

static gboolean
shredder_announce (MrDocumentSink *sink, const MrNodeName *name, MrTokenKind kind)
{
  MrShredder *self = (MrShredder *) sink;
  MrShredNode *parent = self->frames[self->depth].node;
  MrShredNode *node = self->skipped == 0 ? find_child (parent, name) : NULL;

  if (self->skipped == 0 && (node == NULL || (kind == MR_TOKEN_NULL && node->tables->len > 0)))
    note_stranger (self, parent, name);
  else if (node != NULL)
    parent->met_known = TRUE;
  if (node != NULL)
    node->announced = self->document;
  else if (self->skipped == 0 && parent->familiar != NULL)
    mr_expectation_note (parent, name, self->document);
  /* An object in the place of a plain value is taken whole, to be shown as a misfit. */
  return node != NULL
         && (node->is_whole
             || (kind == MR_TOKEN_OBJECT && node->fields->len > 0 && node->edges->len == 0));
}

MrShredder *
mr_shredder_new (MrDocumentFormat format, MrXsd *schema, GTimeZone *zone)
{
  MrShredder *self = g_new0 (MrShredder, 1);

  self->sink = (MrDocumentSink){ shredder_open, shredder_close, shredder_announce };
  self->parser = mr_document_parser_new (format, schema, &self->sink);
  self->format = format;
  self->zone = zone != NULL ? g_time_zone_ref (zone) : NULL;
  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_shred_rows_free);
  self->latest = g_array_new (FALSE, TRUE, sizeof (gint64));
  self->key = g_string_new (NULL);
  self->doubles = g_ptr_array_new ();
  mr_shred_tree_init (&self->tree);
  return self;
}

void
mr_shredder_free (MrShredder *self)
{
  g_ptr_array_unref (self->rows);
  g_array_unref (self->latest);
  mr_shred_tree_clear (&self->tree);
  mr_document_parser_free (self->parser);
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_string_free (self->key, TRUE);
  g_free (self->stranger);
  g_ptr_array_unref (self->doubles);
  g_free (self);
}

gboolean
mr_shredder_add_table (MrShredder *self, const MrDatastore *table, const GPtrArray *columns,
                       gboolean tagged, GError **error)
{
  if (!mr_shred_tree_add (&self->tree, self->format, self->zone, table, columns, tagged, error))
    return FALSE;
  g_ptr_array_add (self->rows, mr_shred_rows_new (self->tree.tables->pdata[self->rows->len]));
  g_array_set_size (self->latest, self->rows->len);
  return TRUE;
}

void
mr_shredder_divert (MrShredder *self, MrBadRowFunc func, gpointer data)
{
  for (guint i = 0; i < self->rows->len; i++)
    mr_shred_rows_divert (self->rows->pdata[i], self->parser, func, data);
}

void
mr_shredder_begin (MrShredder *self, const char *name, gint64 tag, MrParseFlags flags)
{
  for (guint i = 0; i < self->rows->len; i++)
    mr_shred_rows_reset (self->rows->pdata[i]);
  g_string_append_c (g_string_assign (self->key, name), '#');
  g_clear_pointer (&self->stranger, g_free);
  g_ptr_array_set_size (self->doubles, 0);
  self->tag = tag;
  self->is_message = FALSE;
  self->document++;
  self->depth = self->skipped = 0;
  self->frames[0] = (Frame){ .serial = ++self->serial };
  self->parser->begin (self->parser, flags);
}

gboolean
mr_shredder_feed (MrShredder *self, const char *bytes, gsize length, gboolean last,
                  MrBatch *const *batches, GError **error)
{
  gboolean well = TRUE;

  self->batches = batches;
  if (!self->parser->feed (self->parser, bytes, length, last, error))
    return FALSE;
  for (guint i = 0; last && well && i < self->tree.guarded->len; i++)
    well = check_guard (self, self->tree.guarded->pdata[i], error);
  for (guint i = 0; last && well && i < self->doubles->len; i++)
    well = check_double (self, self->doubles->pdata[i], error);
  for (guint i = 0; last && well && i < self->tree.tables->len; i++)
    well =
        mr_expectation_check (self->tree.tables->pdata[i], self->document, self->is_message, error);
  if (!well)
    g_prefix_error (error, _ ("line %lld: "), 1LL);
  return well;
}

gboolean
mr_shredder_shred (MrShredder *self, const char *name, gint64 tag, const char *bytes, gsize length,
                   MrBatch *const *batches, GError **error)
{
  guint n_tables = self->tree.tables->len;
  g_autofree guint *n_rows = g_new (guint, n_tables);

  for (guint i = 0; i < n_tables; i++)
    n_rows[i] = batches[i]->n_rows;
  mr_shredder_begin (self, name, tag, MR_PARSE_PLAIN);
  self->is_message = TRUE;
  if (mr_shredder_feed (self, bytes, length, TRUE, batches, error))
    return TRUE;
  for (guint i = 0; i < n_tables; i++)
    batches[i]->n_rows = n_rows[i];
  return FALSE;
}
