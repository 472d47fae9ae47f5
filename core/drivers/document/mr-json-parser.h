/* JSON and JSON Lines. A record is each value at the top, or each item if that is an array. */
#pragma once

#include "drivers/document/mr-document.h"

MrDocumentParser *mr_json_parser_new (gboolean by_lines, MrDocumentSink *sink);
/* Appends @text, which is UTF-8, as a JSON string. */
void mr_json_append_string (GString *out, const char *text, gsize length);
