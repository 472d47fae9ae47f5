/* Text within the quotes of SQL, CSV or JSON. Text may hold a NUL wherever it has a length. */
#pragma once

#include <glib.h>

/* Appends @text between two @quote, with each @quote in it doubled. */
void mr_append_quoted (GString *out, const char *text, gsize length, char quote);
/* Appends two digits, in lower case, for each byte. */
void mr_append_hex (GString *out, const char *bytes, gsize length);

/* Appends @text, which is UTF-8, as a JSON string that is spelled as PostgreSQL spells it. */
void mr_json_append_string (GString *out, const char *text, gsize length);
/* The same for any text: U+FFFD stands for each byte that is not UTF-8. */
void mr_json_append_mended (GString *out, const char *text, gsize length);
void mr_json_append_text (GString *out, const char *text);
/* Mends @text, and also escapes the controls that JSON allows but a terminal obeys. */
void mr_json_append_visible (GString *out, const char *text, gsize length);
