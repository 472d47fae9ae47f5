/* XML, validated as it streams by. It opens no file and no address that a document names. */
#pragma once

#include "drivers/document/mr-document.h"

/* @schema is (nullable). */
MrDocumentParser *mr_xml_parser_new (MrXsd *schema, MrDocumentSink *sink);
