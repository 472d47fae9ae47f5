#include "common/mr-filling.h"

#define SCREENFUL 30

typedef struct
{
  guint next;
  MrFillFunc fill;
  gpointer data;
  GDestroyNotify free_data;
} Filling;

static void
filling_free (gpointer data)
{
  Filling *self = data;

  if (self->free_data != NULL)
    self->free_data (self->data);
  g_free (self);
}

static gboolean
fill_more (GtkWidget *widget, GdkFrameClock *clock, gpointer data)
{
  Filling *self = data;

  for (guint i = 0; i < SCREENFUL; i++)
    if (!self->fill (widget, self->next++, self->data))
      return G_SOURCE_REMOVE;
  return G_SOURCE_CONTINUE;
}

void
mr_filling_start (gpointer widget, guint first, MrFillFunc fill, gpointer data,
                  GDestroyNotify free_data)
{
  Filling *self = g_new (Filling, 1);

  *self = (Filling){ first, fill, data, free_data };
  mr_filling_stop (widget);
  if (fill_more (widget, NULL, self))
    g_object_set_data (
        widget, "filling-tick",
        GUINT_TO_POINTER (gtk_widget_add_tick_callback (widget, fill_more, self, filling_free)));
  else
    filling_free (self);
}

/* GTK uses no id twice, and ignores one that has ended. */
void
mr_filling_stop (gpointer widget)
{
  gtk_widget_remove_tick_callback (widget,
                                   GPOINTER_TO_UINT (g_object_steal_data (widget, "filling-tick")));
}
