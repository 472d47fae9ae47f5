/* The kinds of component, to drag onto a canvas or to activate. */
#pragma once

#include "common/mr-ui.h"

#define MR_TYPE_PALETTE (mr_palette_get_type ())
G_DECLARE_FINAL_TYPE (MrPalette, mr_palette, MR, PALETTE, AdwBin)
