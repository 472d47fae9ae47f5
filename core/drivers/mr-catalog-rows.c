#include "drivers/mr-catalog-rows.h"

GStrv
mr_catalog_rows_dup_group (const GPtrArray *rows, guint start, guint index)
{
  g_autoptr (GStrvBuilder) cells = g_strv_builder_new ();

  for (guint i = start;
       i < rows->len && g_str_equal (((GStrv) rows->pdata[i])[0], ((GStrv) rows->pdata[start])[0]);
       i++)
    g_strv_builder_add (cells, ((GStrv) rows->pdata[i])[index]);
  return g_strv_builder_end (cells);
}
