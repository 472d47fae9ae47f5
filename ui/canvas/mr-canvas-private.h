/* What the files of the canvas share. "Model" coordinates are the mapping's own, unzoomed. */
#pragma once

#include "canvas/mr-canvas-node.h"
#include "canvas/mr-canvas-parts.h"
#include "canvas/mr-canvas.h"
#include "edit/mr-edit-gesture.h"

/* Nodes come to rest on multiples of this. */
#define MR_CANVAS_GRID 10
/* Stored places beyond this are shown at it, so that no sum of coordinates overflows. */
#define MR_CANVAS_EXTENT 1000000

typedef struct
{
  graphene_point_t start, end;
} MrCurve;

typedef struct
{
  MrCanvasPort *from, *to;
} MrCanvasLink;

typedef enum
{
  MR_GESTURE_NONE,
  MR_GESTURE_MOVE,
  MR_GESTURE_WIRE,
  MR_GESTURE_BAND,
  MR_GESTURE_PAN,
} MrGestureKind;

typedef struct
{
  MrGestureKind kind;
  gboolean started;         /* the pointer has gone far enough for a drag */
  gboolean extends;         /* Shift or Ctrl is held */
  graphene_point_t anchor;  /* where it began, in the model */
  graphene_point_t pointer; /* where it is, in the widget */
  GtkWidget *part;          /* what was pressed */
  int dx, dy;               /* how far the selection has been moved */
  guint tick;
} MrGesture;

/* A link, or a column, on its way from one part to another. */
typedef struct
{
  GtkWidget *from; /* (nullable): a port or a row */
  GtkWidget *over; /* (nullable): a port, a row or a node */
  gboolean refused;
  gboolean by_keyboard;
} MrWire;

/* A component that waits for the user to choose what it is. */
typedef struct
{
  MrComponentKind kind;
  char *subject;
  GStrv after;
  char *before;
  MrSpot spot; /* borrows the two above */
} MrRequest;

typedef enum
{
  MR_FIT_NONE,
  MR_FIT_LEGIBLY,
  MR_FIT_ALL,
} MrFit;

struct _MrCanvas
{
  GtkWidget parent_instance;

  MrDocument *document; /* NULL if it is fixed */
  char *mapping;
  MrDiagram *diagram;
  GPtrArray *nodes;    /* MrCanvasNode, in the order of the cards */
  GHashTable *by_card; /* MrNode -> MrCanvasNode */
  GArray *links;       /* MrCanvasLink */
  gboolean unplaced;   /* some nodes wait for a place, which needs their sizes */
  gboolean grown;      /* the user has added a node since the last layout */

  GPtrArray *selection; /* MrCanvasNode, in the order of choosing */
  gboolean holding;     /* the selection stays while the focus moves */
  MrCanvasRow *column;  /* (nullable): the selected column */
  GPtrArray *path;      /* (nullable): MrFlow, its path */
  GPtrArray *lit;       /* the rows and nodes on that path */
  MrCanvasPort *link;   /* (nullable): where the selected link ends */
  MrCanvasPort *aim;    /* (nullable): where the link under a dragged component ends */

  double zoom;
  double left, top; /* the scroll offset, in pixels of the widget */
  GtkAdjustment *adjustments[2];
  MrFit fit;           /* holds through changes of size, until the user does something */
  GtkWidget *revealed; /* (nullable): what the next allocation scrolls to */
  GHashTable *strokes; /* what the last frame drew */
  GskRenderNode *grid;
  graphene_point_t pointer;
  gboolean has_pointer;

  MrGesture gesture;
  MrWire wire;
  MrRequest request;
  char *hint;
  GSimpleActionGroup *actions;
  GtkWidget *menu;
};

/* mr-canvas.c */

MrCanvasNode *mr_canvas_find_node (MrCanvas *self, const char *name);
void mr_canvas_place_nodes (MrCanvas *self);
/* An MrMeasureFunc, whose data is the canvas. */
MrSize mr_canvas_measure_node (const MrNode *node, gpointer data);
/* Returns: (nullable): the link that ends at @port, or the first that starts there. */
const MrCanvasLink *mr_canvas_find_link (MrCanvas *self, MrCanvasPort *port);
/* The name to link from. */
const char *mr_canvas_get_output (MrCanvasPort *port);
void mr_canvas_set_hint (MrCanvas *self, const char *hint);

/* mr-canvas-view.c */

void mr_canvas_view_init (MrCanvas *self);
void mr_canvas_queue_layout (MrCanvas *self);
void mr_canvas_set_adjustment (MrCanvas *self, GtkOrientation orientation,
                               GtkAdjustment *adjustment);
void mr_canvas_size_allocate (GtkWidget *widget, int width, int height, int baseline);
graphene_point_t mr_canvas_to_model (MrCanvas *self, graphene_point_t point);
graphene_point_t mr_canvas_from_model (MrCanvas *self, graphene_point_t point);
void mr_canvas_scroll_by (MrCanvas *self, double dx, double dy);
/* @about (nullable: the centre) stays where it is. */
void mr_canvas_zoom_to (MrCanvas *self, double zoom, const graphene_point_t *about);
void mr_canvas_fit (MrCanvas *self);
void mr_canvas_scroll_to (MrCanvas *self, gpointer part);
/* Returns: (nullable): the port, row, button or node at @point. */
GtkWidget *mr_canvas_pick (MrCanvas *self, graphene_point_t point);
int mr_canvas_snap (double coordinate);

/* mr-canvas-paint.c */

GHashTable *mr_canvas_strokes_new (void);
void mr_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot);
/* Returns: (nullable): the port at which the link under @point ends. */
MrCanvasPort *mr_canvas_pick_link (MrCanvas *self, graphene_point_t point, double reach);
graphene_rect_t mr_canvas_get_band (MrCanvas *self);

/* mr-canvas-selection.c. Changes take effect with mr_canvas_selection_changed(). */

void mr_canvas_clear_selection (MrCanvas *self);
void mr_canvas_set_selected (MrCanvas *self, MrCanvasNode *node, gboolean selected);
void mr_canvas_selection_changed (MrCanvas *self);
/* Each does all of that at once. @part (nullable) is a node, a row or a port. */
void mr_canvas_select (MrCanvas *self, gpointer part);
void mr_canvas_select_link (MrCanvas *self, MrCanvasPort *end);
void mr_canvas_select_names (MrCanvas *self, const char *const *names);
void mr_canvas_activate (MrCanvas *self, gpointer part);

/* mr-canvas-edit.c */

/* Returns: (transfer full): an edit in which every node has the place where it is shown. */
MrEdit *mr_canvas_begin (MrCanvas *self, const char *label);
/* Places what is new, and applies @edit unless there is an @error to show. */
gboolean mr_canvas_commit (MrCanvas *self, MrEdit *edit, const GError *error);
/* Saves the places at which the selected nodes are shown. */
void mr_canvas_commit_move (MrCanvas *self, const char *merge_key);
void mr_canvas_actions_init (MrCanvas *self);
void mr_canvas_update_actions (MrCanvas *self);

/* mr-canvas-insert.c */

void mr_canvas_insert_init (MrCanvas *self);
void mr_canvas_clear_request (MrCanvas *self);
/* Says where the next component goes: after the selection, or after @port (nullable) alone, and at
 * @point (nullable). */
void mr_canvas_prepare_request (MrCanvas *self, MrCanvasPort *port, const graphene_point_t *point);
void mr_canvas_fulfil_request (MrCanvas *self, MrComponentKind kind);
/* Answers the menu of a datastore that was dropped on a node. */
void mr_canvas_use_datastore (MrCanvas *self, MrComponentKind kind);

/* mr-canvas-wire.c */

void mr_canvas_wire_begin (MrCanvas *self, GtkWidget *from, gboolean by_keyboard);
void mr_canvas_wire_hover (MrCanvas *self, GtkWidget *part);
void mr_canvas_wire_finish (MrCanvas *self);
void mr_canvas_wire_cancel (MrCanvas *self);

/* mr-canvas-pointer.c */

void mr_canvas_pointer_init (MrCanvas *self);
/* Ends a drag or a wire, and puts back what it moved. */
void mr_canvas_cancel_gesture (MrCanvas *self);
void mr_canvas_shift_selection (MrCanvas *self, int dx, int dy);

/* mr-canvas-keys.c */

void mr_canvas_keys_init (MrCanvas *self);
void mr_canvas_add_shortcuts (GtkWidgetClass *widget_class);
gboolean mr_canvas_focus (GtkWidget *widget, GtkDirectionType direction);
/* Returns: (nullable): the node, row or port that has the focus. */
GtkWidget *mr_canvas_get_focused (MrCanvas *self);

/* mr-canvas-menu.c */

/* The menu for the selection, or for the background if there is none. */
void mr_canvas_pop_up_context (MrCanvas *self, graphene_point_t point);
void mr_canvas_pop_up_components (MrCanvas *self, graphene_point_t point);
void mr_canvas_pop_up_datastore (MrCanvas *self, graphene_point_t point);
