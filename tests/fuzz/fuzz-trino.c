/* A page of Trino's results. */
#include "drivers/trino/mr-trino-protocol.h"
#include "fuzz.h"

gboolean
fuzz_trino (const char *text, gsize size)
{
  g_autoptr (GString) body = g_string_new_len (text, (gssize) size);
  MrTrinoPage *page = mr_trino_page_parse (body);

  if (page == NULL)
    return FALSE;
  /* Readers step through the cells by whole rows. */
  g_assert_cmpuint (page->types->len > 0 ? page->cells->len % page->types->len : page->cells->len,
                    ==, 0);
  for (guint i = 0; i < page->cells->len; i++)
    fuzz_touch (&g_array_index (page->cells, MrValue, i));
  if (mr_trino_page_get (page, "error.message") != NULL)
    mr_trino_fail_query (&(MrLocation){ .connection = (char *) "lake" }, page, NULL);
  mr_trino_page_free (page);
  return TRUE;
}
