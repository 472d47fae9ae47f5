/* Values in JSON, with every digit and byte kept. */
#pragma once

#include "base/mr-error.h"
#include "base/mr-value.h"

/* Booleans and finite numbers are bare, and all else is a string. */
void mr_json_append_value (GString *out, const MrValue *value);

/* Hears of each plain value, as NULL or as text, and with a NULL @value of the end of each object.
 * @depth counts the objects and arrays around it, or up to it. @key is NULL outside an object. */
typedef gboolean (*MrJsonVisitFunc) (guint depth, const char *key, const MrValue *value,
                                     gpointer data, GError **error);

/* Fails with MR_ERROR_SYNTAX where @text is not JSON, or is nested deeper than @max_depth. */
gboolean mr_json_scan (const char *text, gsize length, guint max_depth, MrJsonVisitFunc visit,
                       gpointer data, GError **error);
