/* Automatic layout of a mapping: layers from left to right, with few crossings. */
#pragma once

#include "model/mr-analysis.h"

typedef struct
{
  int width, height;
} MrSize;

typedef MrSize (*MrMeasureFunc) (const MrNode *node, gpointer data);

typedef enum
{
  MR_LAYOUT_ALL,
  MR_LAYOUT_UNPLACED, /* the others stay where they are, and are not overlapped */
} MrLayoutMode;

/* Sets x and y, the top left corner, and placed, in the components of @mapping, which must not be
 * shared yet. A NULL @measure estimates. The same mapping always gets the same layout. */
void mr_mapping_lay_out (MrMapping *mapping, const MrProject *project, MrLayoutMode mode,
                         MrMeasureFunc measure, gpointer data);

typedef struct
{
  int x, y;
} MrLayoutPoint;

typedef struct
{
  MrSize size;
  int x, y;
} MrLayoutPlace;

typedef struct
{
  guint from, to;
  GArray *lanes; /* (nullable): MrLayoutPoint, where it enters each layer that it only passes */
} MrLayoutLink;

/* The same for any graph, cycles included. Sets x and y in @places, and (transfer full) the lanes
 * of @links, an array of MrLayoutLink. */
void mr_graph_lay_out (MrLayoutPlace *places, guint n_places, GArray *links);
