/* JSON and JSON Lines. A record is each value at the top, or each item if that is an array. */
#pragma once

#include "drivers/document/mr-document.h"

MrDocumentParser *mr_json_parser_new (gboolean by_lines, MrDocumentSink *sink);
