#include "mr-reject-listing.h"

#include "mr-terminal.h"

#define ROWS_PER_FLUSH 1000

MrRejectListing
mr_reject_listing_new (MrFormat format)
{
  g_autoptr (GArray) fields = mr_rejects_fields_new ();
  g_autoptr (GString) names = g_string_new (NULL);

  for (guint i = 0; i < fields->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? " " : "",
                            g_array_index (fields, MrField, i).name);
  return (MrRejectListing){ mr_listing_new (format, names->str), fields->len };
}

gboolean
mr_reject_listing_add (const MrValue *row, gpointer data, GError **error)
{
  MrRejectListing *self = data;

  /* Many readers of JSON would round an id as a number. */
  mr_listing_take_text (self->listing, mr_value_to_string (&row[0]));
  for (guint i = 1; i < self->n_columns; i++)
    mr_listing_add_value (self->listing, &row[i]);
  if (++self->n_rows % ROWS_PER_FLUSH == 0)
    mr_listing_flush (self->listing);
  return TRUE;
}

gboolean
mr_reject_listing_finish (MrRejectListing *self, gboolean done)
{
  if (done)
    mr_listing_print (self->listing);
  if (done && self->more)
    mr_terminal_say (_ ("There are more rows. “--limit 0” shows all."));
  g_clear_pointer (&self->listing, mr_listing_free);
  return done;
}
