/* Shows what a worker reads: a line of status with Stop and Refresh, above the content, or above a
 * message in its place. It reads only while it is on the screen.
 *
 * Signal: read (), whose handler calls mr_reading_start() or mr_reading_show_message().
 * Property: content, which is set once. */
#pragma once

#include "common/mr-ui.h"
#include "common/mr-worker.h"

#define MR_TYPE_READING (mr_reading_get_type ())
G_DECLARE_FINAL_TYPE (MrReading, mr_reading, MR, READING, GtkBox)

/* Takes @content. */
GtkWidget *mr_reading_new (GtkWidget *content);
void mr_reading_set_title (MrReading *self, const char *title);
/* Returns: (transfer none): the box for more buttons beside the status. */
GtkBox *mr_reading_get_tools (MrReading *self);

/* Drops the read under way. A new one starts once nothing has been outdated for @delay ms. */
void mr_reading_outdate (MrReading *self, guint delay);
/* The `done` of @work, whose owner is @self, calls one of the two below. */
void mr_reading_start (MrReading *self, const MrWork *work, gpointer data);
void mr_reading_show_content (MrReading *self, const char *status);
void mr_reading_show_message (MrReading *self, const char *message, gboolean failed);
