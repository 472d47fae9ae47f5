/* A change is laid out as one wide row, which the markup of file targets then spells. */
#include "drivers/queue/mr-change-message.h"

#include "base/mr-names.h"
#include "base/mr-quoting.h"
#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-markup.h"

enum
{
  FIELD_OPERATION,
  FIELD_SEQUENCE,
  FIELD_KEY,
};

struct _MrChangeWriter
{
  MrDatastore *layout; /* the operation, the sequence number, the key, and all values */
  GArray *origins;     /* for each of its columns from the key on, the guint index in a row */
  guint n_key;
  MrValue *fields;
  MrMarkup markup;
  MrOutline *top; /* NULL for CSV */
};

static void
add_field (MrChangeWriter *self, const char *part, const GPtrArray *columns, guint index)
{
  const MrColumn *column = columns->pdata[index];
  g_autofree char *name = g_strconcat (part, "_", column->name, NULL);
  g_autoptr (GArray) steps = mr_document_parse_column (&(MrColumn){ .name = column->name },
                                                       self->markup.format, NULL, NULL);
  GString *path = g_string_new (part);

  mr_document_path_append (path, &g_array_index (steps, MrPathStep, 0));
  mr_datastore_add_column (self->layout, name, column->type)->path = g_string_free (path, FALSE);
  g_array_append_val (self->origins, index);
}

MrChangeWriter *
mr_change_writer_new (const MrDatastore *table, const GPtrArray *columns, const char *const *key,
                      GError **error)
{
  g_autoptr (MrChangeWriter) self = g_new0 (MrChangeWriter, 1);
  const char *format = mr_object_get (table, "format");
  gboolean is_xml = g_strcmp0 (format, "xml") == 0;
  g_autofree guint *levels = NULL;

  self->layout = mr_datastore_new ("message", "change");
  self->origins = g_array_new (FALSE, FALSE, sizeof (guint));
  self->markup = (MrMarkup){ .out = g_string_new (NULL),
                             .spelled = g_string_new (NULL),
                             .format = is_xml ? MR_DOCUMENT_XML : MR_DOCUMENT_JSON_LINES,
                             .columns = self->layout->columns,
                             .spaces = g_ptr_array_new () };
  mr_properties_set (self->layout->object.properties, "path", is_xml ? "/change" : NULL);
  mr_datastore_add_column (self->layout, "op", mr_type_of (MR_KIND_TEXT));
  mr_datastore_add_column (self->layout, "sequence", mr_type_of (MR_KIND_INTEGER));
  for (; key[self->n_key] != NULL; self->n_key++)
    add_field (self, "key", columns,
               (guint) mr_name_find (columns, mr_column_get_name, key[self->n_key]));
  for (guint i = 0; i < columns->len; i++)
    add_field (self, "values", columns, i);
  self->fields = g_new0 (MrValue, self->layout->columns->len);
  if (g_strcmp0 (format, "csv") == 0)
    return g_steal_pointer (&self);

  levels = g_new0 (guint, self->layout->columns->len);
  self->top = mr_outline_new (self->markup.format, NULL, self->layout, self->layout->columns,
                              levels, error);
  if (self->top == NULL)
    return NULL;
  (is_xml ? mr_markup_init_xml : mr_markup_init_json) (&self->markup, self->top);
  return g_steal_pointer (&self);
}

void
mr_change_writer_free (MrChangeWriter *self)
{
  g_clear_pointer (&self->top, mr_outline_free);
  g_ptr_array_unref (self->markup.spaces);
  g_string_free (self->markup.spelled, TRUE);
  g_string_free (self->markup.out, TRUE);
  g_free (self->fields);
  g_array_unref (self->origins);
  mr_object_unref (self->layout);
  g_free (self);
}

static gboolean
write_node (MrChangeWriter *self, const MrOutline *node, guint depth, GError **error)
{
  MrMarkup *markup = &self->markup;

  markup->start_list (markup, node, depth);
  if (!markup->start (markup, node, depth, self->fields, error)
      || (node->inner != NULL && !write_node (self, node->inner, depth + 1, error))
      || !markup->end (markup, node, depth, self->fields, error))
    return FALSE;
  markup->end_list (markup, node, depth);
  return TRUE;
}

/* Text is always quoted, so that an empty one is told from NULL. */
static void
append_csv (GString *out, const MrValue *value, gboolean last)
{
  if (value->kind == MR_KIND_TEXT || value->kind == MR_KIND_JSON)
    mr_append_quoted (out, value->text, value->length, '"');
  else if (value->kind != MR_KIND_NULL)
    mr_value_append (value, out);
  g_string_append_c (out, last ? '\n' : ',');
}

static void
write_csv (MrChangeWriter *self)
{
  const GPtrArray *columns = self->layout->columns;

  for (guint i = 0; i < columns->len; i++)
    {
      MrValue name = mr_value_text (mr_column_get_name (columns->pdata[i]));

      append_csv (self->markup.out, &name, i + 1 == columns->len);
    }
  for (guint i = 0; i < columns->len; i++)
    append_csv (self->markup.out, &self->fields[i], i + 1 == columns->len);
}

const GString *
mr_change_writer_write (MrChangeWriter *self, const char *operation, gint64 sequence,
                        const MrValue *row, GError **error)
{
  self->fields[FIELD_OPERATION] = mr_value_text (operation);
  self->fields[FIELD_SEQUENCE] = mr_value_integer (sequence);
  for (guint i = 0; i < self->origins->len; i++)
    self->fields[FIELD_KEY + i] = row[g_array_index (self->origins, guint, i)];
  g_string_truncate (self->markup.out, 0);
  self->markup.is_first = TRUE;
  if (self->top == NULL)
    write_csv (self);
  else if (!write_node (self, self->top, 0, error))
    return NULL;
  return self->markup.out;
}

const GString *
mr_change_writer_write_key (MrChangeWriter *self, const MrValue *row)
{
  GString *out = g_string_truncate (self->markup.out, 0);
  guint count = self->n_key > 0 ? self->n_key : self->origins->len;
  const MrValue *first = &row[g_array_index (self->origins, guint, 0)];

  if (self->n_key == 1 && first->kind != MR_KIND_NULL)
    {
      mr_value_append (first, out);
      return out;
    }
  for (guint i = 0; i < count; i++)
    {
      const MrValue *value = &row[g_array_index (self->origins, guint, i)];
      GString *text = g_string_truncate (self->markup.spelled, 0);

      g_string_append_c (out, i > 0 ? ',' : '[');
      if (value->kind == MR_KIND_NULL)
        g_string_append (out, "null");
      else if (value->kind < MR_KIND_FLOAT)
        mr_value_append (value, out);
      else
        {
          mr_value_append (value, text);
          mr_json_append_string (out, text->str, text->len);
        }
    }
  g_string_append_c (out, ']');
  if (self->n_key == 0)
    {
      g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, out->str, -1);

      g_string_assign (out, hash);
    }
  return out;
}

const char *
mr_message_get_media_type (const MrMessage *self)
{
  if (self->body_length > 0 && *self->body == '{')
    return "application/json";
  return self->body_length > 0 && *self->body == '<' ? "application/xml" : "text/csv";
}
