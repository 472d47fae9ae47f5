#include "mr-reject-listing.h"

#include "mr-terminal.h"

#define ROWS_PER_FLUSH 1000

typedef struct
{
  MrListing *listing;
  guint n_columns;
  guint n_rows;
} Printer;

static gboolean
add_reject (const MrValue *row, gpointer data, GError **error)
{
  Printer *self = data;

  /* Many readers of JSON would round an id as a number. */
  mr_listing_take_text (self->listing, mr_value_to_string (&row[0]));
  for (guint i = 1; i < self->n_columns; i++)
    mr_listing_add_value (self->listing, &row[i]);
  if (++self->n_rows % ROWS_PER_FLUSH == 0)
    mr_listing_flush (self->listing);
  return TRUE;
}

MrRejectTaker
mr_reject_listing_new (MrFormat format, guint limit)
{
  g_autoptr (GArray) fields = mr_rejects_fields_new ();
  g_autoptr (GString) names = g_string_new (NULL);
  Printer *self = g_new (Printer, 1);

  for (guint i = 0; i < fields->len; i++)
    g_string_append_printf (names, "%s%s", i > 0 ? " " : "",
                            g_array_index (fields, MrField, i).name);
  *self = (Printer){ mr_listing_new (format, names->str), fields->len };
  return (MrRejectTaker){ add_reject, self, limit };
}

gboolean
mr_reject_listing_finish (MrRejectTaker *taker, gboolean done)
{
  g_autofree Printer *self = g_steal_pointer (&taker->data);

  if (done)
    mr_listing_print (self->listing);
  if (done && taker->more)
    mr_terminal_say (_ ("There are more rows. “--limit 0” shows all."));
  mr_listing_free (self->listing);
  return done;
}
