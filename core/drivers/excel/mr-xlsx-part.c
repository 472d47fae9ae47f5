#include "drivers/excel/mr-xlsx-part.h"

#include <libxml/parser.h>

#define CHUNK_BYTES 16384
/* Real sheets shrink to about a tenth. */
#define MAX_RATIO 200
#define BYTES_OF_ANY_RATIO (32 << 20)
#define MAX_DEPTH 64

/* How libxml2 lays out each attribute. */
enum
{
  ATTRIBUTE_NAME,
  ATTRIBUTE_VALUE = 3,
  ATTRIBUTE_END,
  ATTRIBUTE_STRIDE,
};

struct _MrXlsxPart
{
  const char *path;
  char *name;
  const MrXlsxHandler *handler;
  gpointer data;
  zip_file_t *file;
  guint64 size, n_read;
  xmlParserCtxt *parser;
  guint depth;
  const xmlChar **attributes;
  gsize n_attributes;
  GString *attribute, *text;
  GError *failure;
  gboolean done;
};

void
mr_xlsx_part_fail (MrXlsxPart *self, MrError code, const char *format, ...)
{
  va_list arguments;

  if (self->failure != NULL)
    return;
  va_start (arguments, format);
  self->failure = g_error_new_valist (MR_ERROR, code, format, arguments);
  va_end (arguments);
  g_prefix_error (&self->failure, _ ("File “%s”: "), self->path);
}

static void
fail_damaged (MrXlsxPart *self, const char *cause)
{
  g_autofree char *line = g_strchomp (g_strdup (cause));

  mr_xlsx_part_fail (self, MR_ERROR_DAMAGED,
                     _ ("its part “%s” is damaged (%s). Save the workbook again."), self->name,
                     line);
}

const char *
mr_xlsx_part_get (MrXlsxPart *self, const char *attribute)
{
  for (gsize i = 0; i < self->n_attributes; i++)
    {
      const char **fields = (const char **) self->attributes + i * ATTRIBUTE_STRIDE;

      if (g_str_equal (fields[ATTRIBUTE_NAME], attribute))
        return g_string_append_len (g_string_truncate (self->attribute, 0), fields[ATTRIBUTE_VALUE],
                                    fields[ATTRIBUTE_END] - fields[ATTRIBUTE_VALUE])
            ->str;
    }
  return NULL;
}

static void
on_start (void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
          int n_namespaces, const xmlChar **namespaces, int n_attributes, int n_defaulted,
          const xmlChar **attributes)
{
  MrXlsxPart *self = data;

  if (++self->depth > MAX_DEPTH)
    mr_xlsx_part_fail (self, MR_ERROR_LIMIT,
                       _ ("it nests more than %d elements, which is the limit."), MAX_DEPTH);
  self->attributes = attributes;
  self->n_attributes = (gsize) n_attributes;
  g_string_truncate (self->text, 0);
  if (self->failure == NULL && self->handler->start != NULL)
    self->handler->start (self, (const char *) name, self->data);
}

static void
on_end (void *data, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
  MrXlsxPart *self = data;

  self->depth--;
  if (self->failure == NULL && self->handler->end != NULL)
    self->handler->end (self, (const char *) name, self->text, self->data);
}

static void
on_text (void *data, const xmlChar *text, int length)
{
  MrXlsxPart *self = data;

  if (self->text->len + (gsize) length > MR_XLSX_MAX_TEXT_BYTES)
    mr_xlsx_part_fail (self, MR_ERROR_LIMIT,
                       _ ("a value is longer than %d MiB, which is the limit."),
                       MR_XLSX_MAX_TEXT_BYTES >> 20);
  else
    g_string_append_len (self->text, (const char *) text, length);
}

/* No workbook has one, and without one there are no entities to expand or to fetch. */
static void
on_doctype (void *data, const xmlChar *name, const xmlChar *external, const xmlChar *system)
{
  MrXlsxPart *self = data;

  fail_damaged (self, _ ("it has a DOCTYPE"));
  xmlStopParser (self->parser);
}

static void
on_error (void *data, xmlError *error)
{
  if (error->level == XML_ERR_FATAL)
    fail_damaged (data, error->message);
}

MrXlsxPart *
mr_xlsx_part_open (zip_t *archive, const char *path, const char *name, const MrXlsxHandler *handler,
                   gpointer data, GError **error)
{
  xmlSAXHandler sax = { .initialized = XML_SAX2_MAGIC,
                        .startElementNs = on_start,
                        .endElementNs = on_end,
                        .characters = on_text,
                        .cdataBlock = on_text,
                        .ignorableWhitespace = on_text,
                        .internalSubset = on_doctype,
                        .serror = on_error };
  g_autoptr (MrXlsxPart) self = g_new (MrXlsxPart, 1);
  zip_stat_t facts;

  *self = (MrXlsxPart){ path,
                        g_strdup (name),
                        handler,
                        data,
                        .attribute = g_string_new (NULL),
                        .text = g_string_new (NULL) };
  if (zip_stat (archive, name, ZIP_FL_NOCASE, &facts) != 0
      || (self->file = zip_fopen_index (archive, facts.index, 0)) == NULL)
    fail_damaged (self, zip_strerror (archive));
  else if (facts.size > BYTES_OF_ANY_RATIO && facts.size / MAX_RATIO > facts.comp_size)
    mr_xlsx_part_fail (self, MR_ERROR_LIMIT,
                       _ ("its part “%s” unpacks to over %d times its size, which is the limit."),
                       name, MAX_RATIO);
  if (self->failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&self->failure));
      return NULL;
    }
  self->size = facts.size;
  self->parser = xmlCreatePushParserCtxt (&sax, self, NULL, 0, NULL);
  xmlCtxtUseOptions (self->parser, XML_PARSE_NONET | XML_PARSE_NOENT);
  return g_steal_pointer (&self);
}

void
mr_xlsx_part_free (MrXlsxPart *self)
{
  g_clear_pointer (&self->file, zip_fclose);
  g_clear_pointer (&self->parser, xmlFreeParserCtxt);
  g_clear_error (&self->failure);
  g_string_free (self->attribute, TRUE);
  g_string_free (self->text, TRUE);
  g_free (self->name);
  g_free (self);
}

gboolean
mr_xlsx_part_step (MrXlsxPart *self, GError **error)
{
  char chunk[CHUNK_BYTES];
  zip_int64_t length = zip_fread (self->file, chunk, sizeof chunk);

  self->done = length <= 0;
  if (length < 0)
    fail_damaged (self, zip_file_strerror (self->file));
  else if ((self->n_read += (guint64) length) > self->size)
    fail_damaged (self, _ ("it is longer than it says"));
  /* A byte that cannot be decoded stops the parser, which still calls the part well-formed. */
  else if ((xmlParseChunk (self->parser, chunk, (int) length, self->done) != 0
            && !self->parser->wellFormed)
           || (self->done && self->depth > 0))
    fail_damaged (self, _ ("it is not XML"));
  if (self->failure == NULL)
    return TRUE;
  g_propagate_error (error, g_error_copy (self->failure));
  return FALSE;
}

gboolean
mr_xlsx_part_is_done (const MrXlsxPart *self)
{
  return self->done;
}

double
mr_xlsx_part_get_progress (const MrXlsxPart *self)
{
  return (double) self->n_read / (double) MAX (self->size, 1);
}

gboolean
mr_xlsx_part_parse (zip_t *archive, const char *path, const char *name,
                    const MrXlsxHandler *handler, gpointer data, GError **error)
{
  g_autoptr (MrXlsxPart) self = mr_xlsx_part_open (archive, path, name, handler, data, error);

  while (self != NULL && !self->done)
    if (!mr_xlsx_part_step (self, error))
      return FALSE;
  return self != NULL;
}
