/* Rejects on their way to standard output, printed as they come. */
#pragma once

#include "mr-cli.h"
#include "run/mr-rejects.h"

typedef struct
{
  MrListing *listing;
  guint n_columns;
  gint64 n_rows;
  gboolean more; /* a limit cut them short */
} MrRejectListing;

MrRejectListing mr_reject_listing_new (MrFormat format);
/* An MrRejectFunc. */
gboolean mr_reject_listing_add (const MrValue *row, gpointer self, GError **error);
/* Prints the rest if @done, and frees what it holds. Returns: @done. */
gboolean mr_reject_listing_finish (MrRejectListing *self, gboolean done);
