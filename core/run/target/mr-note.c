#include "run/target/mr-note.h"

#define ROWS G_VARIANT_TYPE ("aams")

char *
mr_note_format (const MrBatch *rows)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (ROWS);
  g_autoptr (GVariant) all = NULL;

  for (guint r = 0; r < rows->n_rows; r++)
    {
      g_variant_builder_open (&builder, g_variant_type_element (ROWS));
      for (guint i = 0; i < rows->n_columns; i++)
        {
          g_autofree char *text = mr_value_to_string (&mr_batch_get_row (rows, r)[i]);

          g_variant_builder_add (&builder, "ms", text);
        }
      g_variant_builder_close (&builder);
    }
  all = g_variant_ref_sink (g_variant_builder_end (&builder));
  return g_variant_print (all, FALSE);
}

static gboolean
add_row (const MrOwnTable *table, GVariant *given, MrBatch *rows)
{
  MrValue *row = mr_batch_add_row (rows);

  if (g_variant_n_children (given) != rows->n_columns)
    return FALSE;
  for (guint i = 0; i < rows->n_columns; i++)
    {
      const char *text;
      MrScratch scratch;

      g_variant_get_child (given, i, "m&s", &text);
      row[i] = mr_value_text (NULL);
      if (text != NULL
          && !mr_value_parse (mr_type_of (table->columns[i].kind), text, strlen (text), NULL,
                              &scratch, &row[i], NULL))
        return FALSE;
      mr_batch_keep (rows, &row[i]);
    }
  return TRUE;
}

MrBatch *
mr_note_parse (const MrOwnTable *table, const char *note)
{
  g_autoptr (GVariant) all = note != NULL ? g_variant_parse (ROWS, note, NULL, NULL, NULL) : NULL;
  guint width = 0;
  MrBatch *rows;

  while (table->columns[width].name != NULL)
    width++;
  rows = mr_batch_new (width);
  for (gsize r = 0; all != NULL && r < g_variant_n_children (all); r++)
    {
      g_autoptr (GVariant) given = g_variant_get_child_value (all, r);

      if (add_row (table, given, rows))
        continue;
      mr_batch_clear (rows);
      break;
    }
  return rows;
}
