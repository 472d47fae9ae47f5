#include "drivers/mr-reject.h"

#include "base/mr-quoting.h"

#include <math.h>

static void
append_text (GString *values, const char *text, gsize length)
{
  g_autoptr (GString) valid = g_string_new (NULL);
  const char *end = text + MIN (length, MR_REJECT_MAX_VALUE);
  const char *stop;

  for (; !g_utf8_validate_len (text, (gsize) (end - text), &stop); text = stop + 1)
    {
      g_string_append_len (valid, text, stop - text);
      g_string_append_printf (valid, "\\x%02x", (guint8) *stop);
    }
  g_string_append_len (valid, text, end - text);
  g_string_append (valid, length > MR_REJECT_MAX_VALUE ? "…" : "");
  mr_json_append_string (values, valid->str, valid->len);
}

void
mr_reject_values_add (GString *values, const char *name, const MrValue *value)
{
  g_autoptr (GString) text = g_string_new (NULL);

  if (values->len > 0)
    g_string_truncate (values, values->len - 1);
  g_string_append (values, values->len > 0 ? ", " : "{");
  append_text (values, name, strlen (name));
  g_string_append (values, ": ");
  mr_value_append (value, text);
  /* Engines differ in the zeros that end a decimal, and a reject is known by its text. */
  while (value->kind == MR_KIND_DECIMAL && strchr (text->str, '.') != NULL
         && strchr ("0.", text->str[text->len - 1]) != NULL)
    g_string_truncate (text, text->len - 1);
  if (mr_kind_is_spelled (value->kind) || (value->kind == MR_KIND_FLOAT && !isfinite (value->real)))
    append_text (values, text->str, text->len);
  else
    g_string_append (values, value->kind == MR_KIND_NULL ? "null" : text->str);
  g_string_append_c (values, '}');
}
