/* Rejects on their way to standard output, printed as they come. */
#pragma once

#include "mr-cli.h"
#include "run/rejects/mr-rejects.h"

MrRejectTaker mr_reject_listing_new (MrFormat format, guint limit);
/* Prints the rest if @done, and frees what @taker holds. Returns: @done. */
gboolean mr_reject_listing_finish (MrRejectTaker *taker, gboolean done);
