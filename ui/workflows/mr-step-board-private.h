/* What the files of the board share. Steps are known by their index, and -1 is none. */
#pragma once

#include "workflows/mr-step-board.h"
#include "workflows/mr-step-box.h"

typedef struct
{
  int from, to;
  MrLink link;
} MrArrow;

#define MR_NO_ARROW ((MrArrow){ -1, -1, MR_LINK_AFTER })

struct _MrStepBoard
{
  GtkWidget parent_instance;

  MrPage *page;
  MrWorkflow *stored;
  MrWorkflow *shown; /* a copy in which each step has a place, and which a drag changes */
  GPtrArray *boxes;  /* an MrStepBox for each step */
  GArray *arrows;    /* MrArrow */
  double zoom;
  int left, top; /* the corner of the drawing, unzoomed */

  int selected;
  MrArrow chosen; /* the selected link */
  MrArrow wire;   /* one that is being drawn */
  graphene_point_t pointer;
  int moving, start_x, start_y;
};

MrWorkflowStep *mr_step_board_get_step (MrStepBoard *self, int index);
/* Returns: the step that @widget (nullable) is part of. */
int mr_step_board_locate (MrStepBoard *self, GtkWidget *widget);
MrArrow mr_step_board_pick_arrow (MrStepBoard *self, graphene_point_t point);
void mr_step_board_choose (MrStepBoard *self, int step, MrArrow arrow);
void mr_step_board_input_init (MrStepBoard *self);
