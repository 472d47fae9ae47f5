/* Automatic layout of a mapping: layers from left to right, with few crossings. */
#pragma once

#include "model/mr-analysis.h"

typedef struct
{
  int width, height;
} MrSize;

typedef MrSize (*MrMeasureFunc) (const MrNode *node, gpointer data);

/* An MrMeasureFunc that estimates from the number of columns and the length of their names. */
MrSize mr_layout_estimate (const MrNode *node, gpointer data);

typedef enum
{
  MR_LAYOUT_ALL,
  MR_LAYOUT_UNPLACED, /* the others stay where they are, and are not overlapped */
} MrLayoutMode;

/* Sets x and y, the top left corner, and placed, in the components of @mapping, which must not be
 * shared yet. A NULL @measure estimates. The same mapping always gets the same layout. */
void mr_mapping_lay_out (MrMapping *mapping, const MrProject *project, MrLayoutMode mode,
                         MrMeasureFunc measure, gpointer data);
