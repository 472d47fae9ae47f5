#include "drivers/document/mr-document.h"

#include "drivers/document/mr-json-parser.h"
#include "drivers/document/mr-xml-parser.h"

MrDocumentParser *
mr_document_parser_new (MrDocumentFormat format, MrXsd *schema, MrDocumentSink *sink)
{
  return format == MR_DOCUMENT_XML ? mr_xml_parser_new (schema, sink)
                                   : mr_json_parser_new (format == MR_DOCUMENT_JSON_LINES, sink);
}

gboolean
mr_document_fail_deep (GError **error)
{
  return mr_fail (error, MR_ERROR_LIMIT,
                  _ ("the nesting is deeper than the limit of %d levels. Flatten the document."),
                  MR_DOCUMENT_MAX_DEPTH);
}

gboolean
mr_document_fail_long (GError **error)
{
  return mr_fail (error, MR_ERROR_LIMIT,
                  _ ("a value is longer than the limit of %d MB. Shorten it, or leave it out."),
                  MR_DOCUMENT_MAX_VALUE / 1000000);
}
