/* JSON as GVariant: a{sv} for an object, av for an array, s and x. */
#pragma once

#include "base/mr-error.h"

#define MR_JSON_MAX_DEPTH 32

/* Takes a floating @value, which is made of dictionaries, arrays, strings and gint64. */
void mr_json_append_variant (GString *out, GVariant *value);
/* Returns: (transfer full). An array of strings is an "as". Values of other types come as (). */
GVariant *mr_json_parse (const char *text, GError **error);
