#include "run/alerts/mr-row.h"

#include "base/mr-names.h"
#include "base/mr-quoting.h"

#define MAX_DESCRIPTION 300

static void
add_cell (GVariantBuilder *cells, MrRowCell cell)
{
  g_variant_builder_add (cells, "(syms)", cell.name, cell.kind, cell.text);
}

GVariant *
mr_row_new (const GArray *fields, const MrValue *values)
{
  GVariantBuilder cells = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (MR_ROW_TYPE));
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint i = 0; i < fields->len; i++)
    {
      g_autofree char *valid = NULL;

      mr_value_append (&values[i], g_string_truncate (text, 0));
      if (values[i].kind != MR_KIND_NULL)
        valid = g_utf8_make_valid (text->str, (gssize) text->len);
      add_cell (&cells,
                (MrRowCell){ g_array_index (fields, MrField, i).name, values[i].kind, valid });
    }
  return g_variant_ref_sink (g_variant_builder_end (&cells));
}

GVariant *
mr_row_from_pairs (const char *const *names, const char *const *texts)
{
  GVariantBuilder cells = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (MR_ROW_TYPE));

  for (guint i = 0; names[i] != NULL; i++)
    add_cell (&cells, (MrRowCell){ names[i], MR_KIND_TEXT, texts[i] });
  return g_variant_ref_sink (g_variant_builder_end (&cells));
}

gboolean
mr_row_get (GVariant *self, gsize index, MrRowCell *out_cell)
{
  /* Strings can be borrowed only from the serialised form. */
  g_variant_get_data (self);
  if (index >= g_variant_n_children (self))
    return FALSE;
  g_variant_get_child (self, index, "(&sym&s)", &out_cell->name, &out_cell->kind, &out_cell->text);
  return TRUE;
}

gboolean
mr_row_find (GVariant *self, const char *name, MrRowCell *out_cell, GError **error)
{
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;
  int index;

  for (gsize i = 0; mr_row_get (self, i, out_cell); i++)
    g_ptr_array_add (names, (gpointer) out_cell->name);
  index = mr_name_find (names, NULL, name);
  if (index >= 0)
    return mr_row_get (self, (gsize) index, out_cell);
  suggestion = mr_name_suggest (names, NULL, name);
  mr_fail (error, MR_ERROR_INVALID, _ ("The row has no column or parameter “%s”.%s"), name,
           suggestion);
  return FALSE;
}

GVariant *
mr_row_pick (GVariant *self, const char *names, GError **error)
{
  g_auto (GVariantBuilder) cells = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE (MR_ROW_TYPE));
  g_auto (GStrv) items = names != NULL ? mr_name_list_parse (names) : NULL;

  if (items == NULL)
    return g_variant_ref (self);
  for (char **item = items; *item != NULL; item++)
    {
      char *column = strchr (*item, '=');
      MrRowCell cell;

      if (column != NULL)
        *column++ = '\0';
      if (!mr_row_find (self, column != NULL ? g_strstrip (column) : *item, &cell, error))
        return NULL;
      cell.name = g_strstrip (*item);
      add_cell (&cells, cell);
    }
  return g_variant_ref_sink (g_variant_builder_end (&cells));
}

void
mr_row_cell_append_json (const MrRowCell *self, GString *out)
{
  /* NaN and Infinity are no numbers in JSON. */
  if (self->text == NULL)
    g_string_append (out, "null");
  else if (self->kind == MR_KIND_BOOLEAN
           || (mr_kind_is_number (self->kind) && strpbrk (self->text, "NI") == NULL))
    g_string_append (out, self->text);
  else
    mr_json_append_text (out, self->text);
}

void
mr_row_append_json (GVariant *self, GString *out)
{
  MrRowCell cell;

  g_string_append_c (out, '{');
  for (gsize i = 0; mr_row_get (self, i, &cell); i++)
    {
      mr_json_append_text (g_string_append (out, i > 0 ? "," : ""), cell.name);
      mr_row_cell_append_json (&cell, g_string_append_c (out, ':'));
    }
  g_string_append_c (out, '}');
}

char *
mr_row_describe (GVariant *self)
{
  GString *out = g_string_new (NULL);
  MrRowCell cell;

  for (gsize i = 0; mr_row_get (self, i, &cell); i++)
    g_string_append_printf (out, "%s%s = %s", i > 0 ? ", " : "", cell.name,
                            cell.text != NULL ? cell.text : "NULL");
  if (g_utf8_strlen (out->str, -1) > MAX_DESCRIPTION)
    {
      g_string_truncate (out,
                         (gsize) (g_utf8_offset_to_pointer (out->str, MAX_DESCRIPTION) - out->str));
      g_string_append (out, "…");
    }
  return g_strdelimit (g_string_free (out, FALSE), "\r\n\t", ' ');
}
