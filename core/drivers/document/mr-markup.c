#include "drivers/document/mr-markup.h"

#include <math.h>

MrToken
mr_markup_spell (MrMarkup *self, const MrOutline *node, const MrValue *value)
{
  const MrColumn *column = self->columns->pdata[node->column];
  GString *text = g_string_truncate (self->spelled, 0);

  if (value->kind == MR_KIND_TEXT || value->kind == MR_KIND_JSON)
    return (MrToken){ MR_TOKEN_TEXT, value->text, value->length };
  if (value->kind == MR_KIND_BYTES
      && g_strcmp0 (column->format, mr_form_get_name (MR_FORM_HEX)) == 0)
    for (guint32 i = 0; i < value->length; i++)
      g_string_append_printf (text, "%02X", (guchar) value->text[i]);
  else if (value->kind == MR_KIND_BYTES)
    {
      g_autofree char *encoded = g_base64_encode ((const guchar *) value->text, value->length);

      g_string_append (text, encoded);
    }
  else if (value->kind == MR_KIND_FLOAT && isinf (value->real) && self->format == MR_DOCUMENT_XML)
    g_string_append (text, value->real > 0 ? "INF" : "-INF");
  else
    mr_value_append (value, text);
  if (value->kind == MR_KIND_TIMESTAMP || value->kind == MR_KIND_TIMESTAMPTZ)
    text->str[strlen ("2031-04-02")] = 'T';
  return (MrToken){ MR_TOKEN_TEXT, text->str, text->len };
}

gboolean
mr_markup_fail (const MrColumn *column, const MrValue *value, const char *cause, GError **error)
{
  g_autofree char *shown = mr_value_describe (value);

  return mr_fail (error, MR_ERROR_MISFIT, _ ("in column “%s”, %s %s"), column->name, shown, cause);
}

void
mr_markup_break_line (MrMarkup *self, guint indent)
{
  g_string_append_c (self->out, '\n');
  for (guint i = 0; i < indent; i++)
    g_string_append_len (self->out, "  ", 2);
}
