/* What the user should hear of during a run. */
#pragma once

#include "run/mr-run.h"

void mr_notice (const MrRunOptions *options, const char *format, ...) G_GNUC_PRINTF (2, 3);
