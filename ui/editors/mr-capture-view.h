/* How the changes of a server's tables can be captured, what is missing for its log, and the script
 * that an administrator would run. It asks the server only while it is on the screen. */
#pragma once

#include "common/mr-page.h"

#define MR_TYPE_CAPTURE_VIEW (mr_capture_view_get_type ())
G_DECLARE_FINAL_TYPE (MrCaptureView, mr_capture_view, MR, CAPTURE_VIEW, AdwBin)

/* For the connection of the MrPage that it is in. */
void mr_capture_view_outdate (MrCaptureView *self);
