/* All that the canvas draws itself: the grid, the links and the rubber band.
 *
 * Each curve is a render node of its own, kept for as long as it stays the same. A renderer then
 * repaints only around what moved, and uploads nothing twice. */
#include "canvas/mr-canvas-private.h"

#include <math.h>

#define GRID_SPACING 20
#define MIN_GRID_SPACING 14
#define HIT_SAMPLES 48
/* Past this many, the column links of a selection say nothing that its node links do not. */
#define MAX_FLOWS 120

/* Compared and hashed as bytes, so it is made of floats only. */
typedef struct
{
  MrCurve curve;
  graphene_rect_t area; /* the part of it that is in view */
  GdkRGBA color;
  float width;
  float bend;
  float dash;
} Stroke;

typedef struct
{
  MrCanvas *canvas;
  GtkSnapshot *snapshot;
  graphene_rect_t view;
  GHashTable *strokes; /* those of this frame */
  GdkRGBA plain, accent, error;
} Painter;

GHashTable *
mr_canvas_strokes_new (void)
{
  return g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref,
                                (GDestroyNotify) gsk_render_node_unref);
}

/* How far a curve runs level out of its ends. One that goes backwards swings wider. */
static float
get_bend (MrCanvas *self, MrCurve curve)
{
  float dx = curve.end.x - curve.start.x;
  float zoom = (float) self->zoom;

  return dx >= 0 ? MAX (dx / 2, MIN (fabsf (curve.end.y - curve.start.y) / 2, 40 * zoom))
                 : MIN (40 * zoom - dx / 3, 160 * zoom);
}

static graphene_point_t
get_point (MrCurve curve, float bend, float t)
{
  float u = 1 - t;
  float blend = 3 * u * t * t + t * t * t;

  return GRAPHENE_POINT_INIT (curve.start.x + (curve.end.x - curve.start.x) * blend
                                  + 3 * u * t * (u - t) * bend,
                              curve.start.y + (curve.end.y - curve.start.y) * blend);
}

static GskRenderNode *
render_stroke (const Stroke *stroke)
{
  GskRenderNode *node = gsk_cairo_node_new (&stroke->area);
  cairo_t *cr = gsk_cairo_node_get_draw_context (node);
  MrCurve curve = stroke->curve;

  gdk_cairo_set_source_rgba (cr, &stroke->color);
  cairo_set_line_width (cr, stroke->width);
  cairo_set_dash (cr, (double[]){ stroke->dash }, stroke->dash > 0, 0);
  cairo_move_to (cr, curve.start.x, curve.start.y);
  cairo_curve_to (cr, curve.start.x + stroke->bend, curve.start.y, curve.end.x - stroke->bend,
                  curve.end.y, curve.end.x, curve.end.y);
  cairo_stroke (cr);
  cairo_destroy (cr);
  return node;
}

static void
paint_curve (Painter *painter, MrCurve curve, GdkRGBA color, float width, gboolean dashed)
{
  MrCanvas *self = painter->canvas;
  Stroke stroke = { .curve = curve,
                    .color = color,
                    .width = MAX (width * (float) self->zoom, width / 2),
                    .bend = get_bend (self, curve),
                    .dash = dashed ? 5 : 0 };
  float swing = curve.end.x - curve.start.x < 2 * stroke.bend ? stroke.bend / 2 : 0;
  g_autoptr (GBytes) key = NULL;
  GskRenderNode *node;

  graphene_rect_init (&stroke.area, curve.start.x, curve.start.y, curve.end.x - curve.start.x,
                      curve.end.y - curve.start.y);
  graphene_rect_inset (&stroke.area, -swing - stroke.width, -stroke.width);
  graphene_rect_round_extents (&stroke.area, &stroke.area);
  if (!graphene_rect_intersection (&stroke.area, &painter->view, &stroke.area))
    return;

  key = g_bytes_new (&stroke, sizeof stroke);
  if (g_hash_table_contains (painter->strokes, key))
    return;
  node = g_hash_table_lookup (self->strokes, key);
  node = node != NULL ? gsk_render_node_ref (node) : render_stroke (&stroke);
  gtk_snapshot_append_node (painter->snapshot, node);
  g_hash_table_insert (painter->strokes, g_steal_pointer (&key), node);
}

/* Returns: the middle of a port, or of that edge of a row's or a node's card. */
static graphene_point_t
get_anchor (MrCanvas *self, gpointer part, gboolean leaving)
{
  graphene_rect_t own = { 0 };
  graphene_rect_t card = { 0 };

  if (!gtk_widget_compute_bounds (part, GTK_WIDGET (self), &own)
      || !gtk_widget_compute_bounds (GTK_WIDGET (mr_canvas_node_of (part)), GTK_WIDGET (self),
                                     &card))
    return own.origin;
  return GRAPHENE_POINT_INIT (card.origin.x + (leaving ? card.size.width : 0),
                              own.origin.y + own.size.height / 2);
}

static MrCurve
get_curve (MrCanvas *self, gpointer from, gpointer to)
{
  return (MrCurve){ get_anchor (self, from, TRUE), get_anchor (self, to, FALSE) };
}

static float
measure_distance (graphene_point_t point, graphene_point_t a, graphene_point_t b)
{
  float dx = b.x - a.x;
  float dy = b.y - a.y;
  float along = ((point.x - a.x) * dx + (point.y - a.y) * dy) / MAX (dx * dx + dy * dy, 1e-6F);

  along = CLAMP (along, 0, 1);
  return hypotf (a.x + along * dx - point.x, a.y + along * dy - point.y);
}

MrCanvasPort *
mr_canvas_pick_link (MrCanvas *self, graphene_point_t point, double reach)
{
  MrCanvasPort *nearest = NULL;

  for (guint i = 0; i < self->links->len; i++)
    {
      const MrCanvasLink *link = &g_array_index (self->links, MrCanvasLink, i);
      MrCurve curve = get_curve (self, link->from, link->to);
      float bend = get_bend (self, curve);

      for (int step = 0; step < HIT_SAMPLES; step++)
        {
          float distance =
              measure_distance (point, get_point (curve, bend, (float) step / HIT_SAMPLES),
                                get_point (curve, bend, (float) (step + 1) / HIT_SAMPLES));

          if (distance < reach)
            nearest = link->to;
          reach = MIN (reach, distance);
        }
    }
  return nearest;
}

static GdkRGBA
fade (GdkRGBA color, float alpha)
{
  color.alpha *= alpha;
  return color;
}

static void
paint_links (Painter *painter)
{
  MrCanvas *self = painter->canvas;

  for (guint i = 0; i < self->links->len; i++)
    {
      const MrCanvasLink *link = &g_array_index (self->links, MrCanvasLink, i);
      gboolean chosen = link->to == self->link || link->to == self->aim;

      paint_curve (painter, get_curve (self, link->from, link->to),
                   chosen ? painter->accent
                          : fade (painter->plain, self->path != NULL ? 0.2F : 0.45F),
                   chosen ? 4 : 2, FALSE);
    }
}

/* Returns: (nullable): the row of @column, unless it is hidden. */
static gpointer
find_row (MrCanvas *self, const MrCardColumn *column)
{
  gpointer row =
      column != NULL
          ? mr_canvas_node_get_rows (g_hash_table_lookup (self->by_card, column->card->node))
                ->pdata[column->index]
          : NULL;

  return row != NULL && gtk_widget_get_visible (row) ? row : NULL;
}

/* A flow goes from row to row, by the ports of the nodes that it only passes through. */
static void
paint_flow (Painter *painter, const MrFlow *flow, GdkRGBA color, float width)
{
  MrCanvas *self = painter->canvas;
  g_autoptr (GArray) hops = mr_flow_list_hops (flow);

  for (guint i = 0; i < hops->len; i++)
    {
      MrHop hop = g_array_index (hops, MrHop, i);
      MrCanvasNode *node = g_hash_table_lookup (self->by_card, hop.node);
      const MrCanvasLink *link =
          mr_canvas_find_link (self, mr_canvas_node_get_ports (node, FALSE)->pdata[hop.port]);
      gpointer from = i + 1 == hops->len ? find_row (self, flow->from) : NULL;
      gpointer to = i == 0 ? find_row (self, flow->to) : NULL;

      if (link != NULL)
        paint_curve (painter,
                     get_curve (self, from != NULL ? from : link->from, to != NULL ? to : link->to),
                     color, width, FALSE);
    }
}

/* Returns: (transfer container): the flows into and out of the selected nodes. */
static GPtrArray *
list_selected_flows (MrCanvas *self)
{
  GPtrArray *flows = g_ptr_array_new ();

  for (guint i = 0; i < self->selection->len && flows->len <= MAX_FLOWS; i++)
    {
      const MrCard *card = mr_canvas_node_get_card (self->selection->pdata[i]);

      g_ptr_array_extend (flows, card->flows, NULL, NULL);
      for (guint j = 0; j < card->columns->len; j++)
        g_ptr_array_extend (flows, ((const MrCardColumn *) card->columns->pdata[j])->readers, NULL,
                            NULL);
    }
  return flows;
}

static void
paint_flows (Painter *painter)
{
  MrCanvas *self = painter->canvas;
  g_autoptr (GPtrArray) flows =
      self->path != NULL ? g_ptr_array_ref (self->path) : list_selected_flows (self);

  if (self->path == NULL && flows->len > MAX_FLOWS)
    return;
  for (guint i = 0; i < flows->len; i++)
    paint_flow (painter, flows->pdata[i], fade (painter->accent, self->path != NULL ? 1 : 0.55F),
                self->path != NULL ? 2.5F : 1.25F);
}

static void
paint_wire (Painter *painter)
{
  MrCanvas *self = painter->canvas;
  const MrWire *wire = &self->wire;
  gboolean backwards =
      MR_IS_CANVAS_PORT (wire->from) && !mr_canvas_port_is_output (MR_CANVAS_PORT (wire->from));
  gboolean snapped = wire->over != NULL
                     && (wire->by_keyboard || (!wire->refused && !MR_IS_CANVAS_NODE (wire->over)));
  graphene_point_t start = get_anchor (self, wire->from, !backwards);
  graphene_point_t end = snapped ? get_anchor (self, wire->over, backwards) : self->gesture.pointer;

  if (snapped || !wire->by_keyboard)
    paint_curve (painter, backwards ? (MrCurve){ end, start } : (MrCurve){ start, end },
                 wire->refused ? painter->error : painter->accent, 2.5F,
                 wire->over == NULL || wire->refused);
}

graphene_rect_t
mr_canvas_get_band (MrCanvas *self)
{
  graphene_point_t start = mr_canvas_from_model (self, self->gesture.anchor);
  graphene_rect_t band;

  graphene_rect_init (&band, start.x, start.y, self->gesture.pointer.x - start.x,
                      self->gesture.pointer.y - start.y);
  return band;
}

static void
paint_band (Painter *painter)
{
  graphene_rect_t band = mr_canvas_get_band (painter->canvas);
  GdkRGBA edge = painter->accent;
  GdkRGBA fill = fade (edge, 0.15F);
  GskRoundedRect outline;

  graphene_rect_round_extents (&band, &band);
  gtk_snapshot_append_color (painter->snapshot, &fill, &band);
  gtk_snapshot_append_border (painter->snapshot,
                              gsk_rounded_rect_init_from_rect (&outline, &band, 0),
                              (float[]){ 1, 1, 1, 1 }, (GdkRGBA[]){ edge, edge, edge, edge });
}

static gboolean
is_same_grid (GskRenderNode *grid, const graphene_rect_t *view, const graphene_rect_t *tile,
              const GdkRGBA *color)
{
  graphene_rect_t bounds;

  gsk_render_node_get_bounds (grid, &bounds);
  return graphene_rect_equal (&bounds, view)
         && graphene_rect_equal (gsk_repeat_node_get_child_bounds (grid), tile)
         && gdk_rgba_equal (gsk_color_node_get_color (gsk_repeat_node_get_child (grid)), color);
}

static void
paint_grid (Painter *painter)
{
  MrCanvas *self = painter->canvas;
  GdkRGBA color = fade (painter->plain, 0.13F);
  double spacing =
      round (GRID_SPACING * self->zoom * ceil (MIN_GRID_SPACING / (GRID_SPACING * self->zoom)));
  graphene_rect_t tile = GRAPHENE_RECT_INIT (fmod (-round (self->left), spacing),
                                             fmod (-round (self->top), spacing), spacing, spacing);

  if (self->grid == NULL || !is_same_grid (self->grid, &painter->view, &tile, &color))
    {
      GskRenderNode *dot =
          gsk_color_node_new (&color, &GRAPHENE_RECT_INIT (tile.origin.x, tile.origin.y, 2, 2));

      g_clear_pointer (&self->grid, gsk_render_node_unref);
      self->grid = gsk_repeat_node_new (&painter->view, dot, &tile);
      gsk_render_node_unref (dot);
    }
  gtk_snapshot_append_node (painter->snapshot, self->grid);
}

static void
paint_nodes (Painter *painter)
{
  GtkWidget *widget = GTK_WIDGET (painter->canvas);
  graphene_rect_t near, bounds;

  /* Ports and shadows reach a little beyond a node. */
  graphene_rect_inset_r (&painter->view, -GRID_SPACING, -GRID_SPACING, &near);
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (MR_IS_CANVAS_NODE (child) && gtk_widget_compute_bounds (child, widget, &bounds)
        && graphene_rect_intersection (&bounds, &near, NULL))
      gtk_widget_snapshot_child (widget, child, painter->snapshot);
}

void
mr_canvas_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MrCanvas *self = MR_CANVAS (widget);
  GtkStyleContext *style = gtk_widget_get_style_context (widget);
  Painter painter = { self, snapshot,
                      GRAPHENE_RECT_INIT (0, 0, gtk_widget_get_width (widget),
                                          gtk_widget_get_height (widget)),
                      mr_canvas_strokes_new () };

  gtk_style_context_get_color (style, &painter.plain);
  gtk_style_context_lookup_color (style, "accent_color", &painter.accent);
  gtk_style_context_lookup_color (style, "error_color", &painter.error);

  if (self->nodes->len > 0)
    paint_grid (&painter);
  paint_links (&painter);
  paint_flows (&painter);
  paint_nodes (&painter);
  if (self->wire.from != NULL)
    paint_wire (&painter);
  if (self->gesture.kind == MR_GESTURE_BAND && self->gesture.started)
    paint_band (&painter);

  g_hash_table_unref (self->strokes);
  self->strokes = painter.strokes;
}
