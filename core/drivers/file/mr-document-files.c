#include "drivers/file/mr-document-files.h"

#include "drivers/document/mr-xsd.h"
#include "drivers/file/mr-input.h"

gboolean
mr_document_files_prepare (const char *home, const MrDatastore *table, const GPtrArray *paths,
                           MrDocumentFormat *out_format, MrXsd **out_schema, GError **error)
{
  const char *first = paths->len > 0 ? paths->pdata[0] : mr_datastore_get_resource (table);

  *out_format = mr_file_format_for (table, first)->document;
  for (guint i = 1; i < paths->len; i++)
    {
      const MrFileFormat *other = mr_file_format_for (table, paths->pdata[i]);

      if (other->open_sheet != NULL || other->document != *out_format)
        return mr_fail (
            error, MR_ERROR_INVALID,
            _ ("The file “%s” is not of the same format as the others of datastore “%s”. "
               "Narrow the resource."),
            (char *) paths->pdata[i], table->object.name);
    }
  if (*out_format != MR_DOCUMENT_XML && mr_object_get (table, "schema") != NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Datastore “%s” has an XML schema, but “%s” is JSON. Leave the schema out."),
                    table->object.name, first);
  return mr_xsd_open_for (home, table, out_schema, error);
}

gboolean
mr_document_source_open (MrDocumentSource *self, const char *path, GError **error)
{
  gboolean decoded = self->options->encoding != NULL;

  self->path = path;
  self->input =
      decoded ? mr_input_open (path, self->options, error) : mr_input_open_bytes (path, error);
  if (self->input == NULL)
    return FALSE;
  self->stamp = mr_input_get_stamp (self->input);
  self->flags = decoded ? MR_PARSE_DECODED : MR_PARSE_PLAIN;
  if (self->schema != NULL && !decoded && mr_xsd_recalls_valid (self->schema, self->stamp))
    self->flags |= MR_PARSE_VALIDATED;
  if (mr_datastore_rejects_bad_rows (self->options->datastore)
      && mr_file_format_for (self->options->datastore, path)->document == MR_DOCUMENT_JSON_LINES)
    self->screen = mr_line_screen_new (self->on_bad_line, self->data);
  return TRUE;
}

gssize
mr_document_source_read (MrDocumentSource *self, gboolean *out_last, GError **error)
{
  gsize length = 0;
  gssize got = 1;
  const GString *passed;

  while (got > 0 && sizeof self->buffer - length >= MR_INPUT_MIN_READ)
    {
      got = mr_input_read (self->input, self->buffer + length, sizeof self->buffer - length, error);
      length += (gsize) MAX (got, 0);
    }
  *out_last = got == 0;
  self->piece = self->buffer;
  if (got < 0 || self->screen == NULL)
    return got < 0 ? -1 : (gssize) length;
  passed = mr_line_screen_feed (self->screen, self->buffer, length, *out_last, error);
  if (passed == NULL)
    return -1;
  self->piece = passed->str;
  return (gssize) passed->len;
}

gboolean
mr_document_source_close (MrDocumentSource *self, gboolean well, GError **error)
{
  if (well && self->schema != NULL && self->flags == MR_PARSE_PLAIN
      && mr_input_is_settled (self->input))
    mr_xsd_remember_valid (self->schema, self->stamp);
  g_clear_pointer (&self->input, mr_input_free);
  g_clear_pointer (&self->screen, mr_line_screen_free);
  if (!well)
    g_prefix_error (error, _ ("File “%s”, "), self->path);
  return well;
}
