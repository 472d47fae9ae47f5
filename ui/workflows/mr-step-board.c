/* The boxes of the steps, where they lie, and the links that are drawn between them. */
#include "base/mr-names.h"
#include "workflows/mr-step-board-private.h"

#include <math.h>

#define BOX_WIDTH 200
#define BOX_HEIGHT 80
#define MARGIN 30
/* Stored places beyond this are shown at it, so that no sum of coordinates overflows. */
#define EXTENT 1000000
#define MIN_ZOOM 0.2
#define MAX_ZOOM 2.0
#define ARCH 60
#define HIT_SAMPLES 64
#define HIT_REACH 7

static guint selected_signal;

G_DEFINE_FINAL_TYPE (MrStepBoard, mr_step_board, GTK_TYPE_WIDGET)

MrWorkflowStep *
mr_step_board_get_step (MrStepBoard *self, int index)
{
  return self->shown->steps->pdata[index];
}

static int
find_step (MrStepBoard *self, const char *name)
{
  return name != NULL ? MAX (mr_name_find (self->shown->steps, mr_workflow_step_get_name, name), -1)
                      : -1;
}

int
mr_step_board_locate (MrStepBoard *self, GtkWidget *widget)
{
  guint index;

  if (widget != NULL
      && g_ptr_array_find (self->boxes, gtk_widget_get_ancestor (widget, MR_TYPE_STEP_BOX), &index))
    return (int) index;
  return -1;
}

const MrStepReport *
mr_report_find_last_try (const MrReport *report, const char *name)
{
  for (guint i = report != NULL ? report->steps->len : 0; i-- > 0;)
    if (g_str_equal (((MrStepReport *) report->steps->pdata[i])->name, name))
      return report->steps->pdata[i];
  return NULL;
}

const char *
mr_problems_find_for_step (const GPtrArray *problems, const char *workflow, const char *name)
{
  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];

      if (g_strcmp0 (problem->object, workflow) == 0 && g_strcmp0 (problem->component, name) == 0)
        return problem->message;
    }
  return NULL;
}

static void
mark_selection (MrStepBoard *self)
{
  for (int i = 0; i < (int) self->boxes->len; i++)
    mr_widget_set_style (self->boxes->pdata[i], "selected", i == self->selected);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
mr_step_board_choose (MrStepBoard *self, int step, MrArrow arrow)
{
  gboolean changed = step != self->selected;

  self->selected = step;
  self->chosen = arrow;
  mark_selection (self);
  if (changed)
    g_signal_emit (self, selected_signal, 0);
}

const char *
mr_step_board_get_selected (MrStepBoard *self)
{
  return self->selected >= 0 ? mr_step_board_get_step (self, self->selected)->name : NULL;
}

void
mr_step_board_select (MrStepBoard *self, const char *name)
{
  mr_step_board_choose (self, find_step (self, name), MR_NO_ARROW);
  if (self->selected >= 0)
    gtk_widget_grab_focus (self->boxes->pdata[self->selected]);
}

static void
add_arrows (MrStepBoard *self, int to, MrLink link)
{
  g_auto (GStrv) names = mr_workflow_step_dup_links (mr_step_board_get_step (self, to), link);

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      MrArrow arrow = { find_step (self, names[i]), to, link };

      if (arrow.from >= 0)
        g_array_append_val (self->arrows, arrow);
    }
}

static void
take_workflow (MrStepBoard *self, const MrWorkflow *workflow)
{
  g_autofree char *name = g_strdup (mr_step_board_get_selected (self));
  guint count = workflow->steps->len;

  g_clear_pointer (&self->stored, mr_object_unref);
  g_clear_pointer (&self->shown, mr_object_unref);
  self->stored = mr_object_ref (workflow);
  self->shown = mr_object_copy (workflow);
  mr_workflow_lay_out (self->shown, FALSE);
  /* A step that was renamed is still where it was in the list. */
  if (count != self->boxes->len || find_step (self, name) >= 0)
    self->selected = find_step (self, name);
  self->chosen = self->wire = MR_NO_ARROW;
  self->moving = -1;

  while (self->boxes->len > count)
    gtk_widget_unparent (g_ptr_array_steal_index (self->boxes, self->boxes->len - 1));
  while (self->boxes->len < count)
    {
      GtkWidget *box = g_object_new (MR_TYPE_STEP_BOX, NULL);

      gtk_widget_set_parent (box, GTK_WIDGET (self));
      g_ptr_array_add (self->boxes, box);
    }
  g_array_set_size (self->arrows, 0);
  self->left = self->top = -MARGIN;
  for (int i = 0; i < (int) count; i++)
    {
      MrWorkflowStep *step = mr_step_board_get_step (self, i);

      step->x = CLAMP (step->x, -EXTENT, EXTENT);
      step->y = CLAMP (step->y, -EXTENT, EXTENT);
      self->left = MIN (self->left, step->x - MARGIN);
      self->top = MIN (self->top, step->y - MARGIN);
      add_arrows (self, i, MR_LINK_AFTER);
      add_arrows (self, i, MR_LINK_CATCHES);
    }
  mark_selection (self);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

void
mr_step_board_show (MrStepBoard *self, MrPage *page, const MrReport *report,
                    const GPtrArray *problems)
{
  self->page = page;
  if (self->stored != mr_page_get_object (page))
    take_workflow (self, mr_page_get_object (page));
  for (int i = 0; i < (int) self->boxes->len; i++)
    {
      const MrWorkflowStep *step = mr_step_board_get_step (self, i);

      mr_step_box_show (self->boxes->pdata[i], step, mr_report_find_last_try (report, step->name),
                        mr_problems_find_for_step (problems, mr_page_get_name (page), step->name));
    }
}

/* Unzoomed. */
static int
get_extent (MrStepBoard *self, GtkOrientation orientation)
{
  int extent = 0;

  for (int i = 0; i < (int) self->boxes->len; i++)
    {
      const MrWorkflowStep *step = mr_step_board_get_step (self, i);

      extent = MAX (extent, orientation == GTK_ORIENTATION_HORIZONTAL
                                ? step->x - self->left + BOX_WIDTH
                                : step->y - self->top + BOX_HEIGHT);
    }
  return extent + MARGIN;
}

void
mr_step_board_zoom_by (MrStepBoard *self, double factor)
{
  self->zoom = CLAMP (self->zoom * factor, MIN_ZOOM, MAX_ZOOM);
  gtk_widget_queue_resize (GTK_WIDGET (self));
}

void
mr_step_board_fit (MrStepBoard *self)
{
  GtkWidget *view = gtk_widget_get_parent (GTK_WIDGET (self));
  double across =
      (double) gtk_widget_get_width (view) / get_extent (self, GTK_ORIENTATION_HORIZONTAL);
  double down = (double) gtk_widget_get_height (view) / get_extent (self, GTK_ORIENTATION_VERTICAL);

  mr_step_board_zoom_by (self, MIN (1, MIN (across, down)) / self->zoom);
}

static void
mr_step_board_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                       int *natural, int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural =
      (int) (get_extent (MR_STEP_BOARD (widget), orientation) * MR_STEP_BOARD (widget)->zoom);
}

static void
mr_step_board_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  MrStepBoard *self = MR_STEP_BOARD (widget);

  for (int i = 0; i < (int) self->boxes->len; i++)
    {
      const MrWorkflowStep *step = mr_step_board_get_step (self, i);
      graphene_point_t place = { (float) (step->x - self->left), (float) (step->y - self->top) };
      GskTransform *scale = gsk_transform_scale (NULL, (float) self->zoom, (float) self->zoom);
      int tall;

      gtk_widget_measure (self->boxes->pdata[i], GTK_ORIENTATION_VERTICAL, BOX_WIDTH, NULL, &tall,
                          NULL, NULL);
      gtk_widget_allocate (self->boxes->pdata[i], BOX_WIDTH, tall, -1,
                           gsk_transform_translate (scale, &place));
    }
}

static graphene_point_t
get_port (MrStepBoard *self, int step, MrLink link)
{
  graphene_rect_t bounds = { 0 };
  graphene_point_t middle = { 0 };

  if (gtk_widget_compute_bounds (mr_step_box_get_port (self->boxes->pdata[step], link),
                                 GTK_WIDGET (self), &bounds))
    graphene_rect_get_center (&bounds, &middle);
  return middle;
}

/* The four points of a Bézier curve, which ends at the pointer while it leads to no step. */
static void
get_curve (MrStepBoard *self, MrArrow arrow, graphene_point_t *points)
{
  float bend;

  points[0] = points[1] = get_port (self, arrow.from, arrow.link);
  points[2] = points[3] = arrow.to >= 0 ? get_port (self, arrow.to, MR_N_LINKS) : self->pointer;
  bend = MAX (fabsf (points[3].x - points[0].x) / 2, 30 * (float) self->zoom);
  /* A level link past another column would hide behind the step there. */
  if (points[3].x - points[0].x > BOX_WIDTH * self->zoom
      && fabsf (points[3].y - points[0].y) < MARGIN * self->zoom)
    {
      bend = MARGIN * (float) self->zoom;
      points[1].y -= ARCH * (float) self->zoom;
      points[2].y -= ARCH * (float) self->zoom;
    }
  /* Another keeps to its own row until it is nearly there. */
  else if (points[3].x - points[0].x > BOX_WIDTH * self->zoom)
    {
      bend = MARGIN * (float) self->zoom;
      points[1].x = points[3].x;
    }
  points[1].x += bend;
  points[2].x -= bend;
}

MrArrow
mr_step_board_pick_arrow (MrStepBoard *self, graphene_point_t point)
{
  for (guint i = 0; i < self->arrows->len; i++)
    {
      graphene_point_t p[4];

      get_curve (self, g_array_index (self->arrows, MrArrow, i), p);
      for (int sample = 0; sample <= HIT_SAMPLES; sample++)
        {
          float t = (float) sample / HIT_SAMPLES, u = 1 - t;
          float x = u * u * (u * p[0].x + 3 * t * p[1].x) + t * t * (3 * u * p[2].x + t * p[3].x);
          float y = u * u * (u + 3 * t) * p[0].y + t * t * (3 * u + t) * p[3].y;

          if (hypotf (x - point.x, y - point.y) <= HIT_REACH)
            return g_array_index (self->arrows, MrArrow, i);
        }
    }
  return MR_NO_ARROW;
}

static void
draw_arrow (MrStepBoard *self, cairo_t *cr, MrArrow arrow, gboolean lit)
{
  gboolean catches = arrow.link == MR_LINK_CATCHES;
  graphene_point_t p[4];

  get_curve (self, arrow, p);
  mr_cairo_set_theme_color (cr, self,
                            lit       ? "accent_color"
                            : catches ? "error_color"
                                      : "window_fg_color",
                            lit || catches ? 1 : 0.5);
  cairo_set_line_width (cr, (lit ? 3 : 2) * MAX (self->zoom, 0.5));
  cairo_set_dash (cr, (double[]){ 5 }, catches, 0);
  cairo_move_to (cr, p[0].x, p[0].y);
  cairo_curve_to (cr, p[1].x, p[1].y, p[2].x, p[2].y, p[3].x, p[3].y);
  cairo_stroke (cr);
}

static void
mr_step_board_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MrStepBoard *self = MR_STEP_BOARD (widget);
  graphene_rect_t view;
  cairo_t *cr;

  if (!gtk_widget_compute_bounds (gtk_widget_get_parent (widget), widget, &view))
    return;
  cr = gtk_snapshot_append_cairo (snapshot, &view);
  for (guint i = 0; i < self->arrows->len; i++)
    draw_arrow (self, cr, g_array_index (self->arrows, MrArrow, i), FALSE);
  if (self->chosen.from >= 0)
    draw_arrow (self, cr, self->chosen, TRUE);
  if (self->wire.from >= 0)
    draw_arrow (self, cr, self->wire, TRUE);
  cairo_destroy (cr);
  GTK_WIDGET_CLASS (mr_step_board_parent_class)->snapshot (widget, snapshot);
}

static void
mr_step_board_dispose (GObject *object)
{
  MrStepBoard *self = MR_STEP_BOARD (object);

  while (self->boxes->len > 0)
    gtk_widget_unparent (g_ptr_array_steal_index (self->boxes, self->boxes->len - 1));
  G_OBJECT_CLASS (mr_step_board_parent_class)->dispose (object);
}

static void
mr_step_board_finalize (GObject *object)
{
  MrStepBoard *self = MR_STEP_BOARD (object);

  g_clear_pointer (&self->stored, mr_object_unref);
  g_clear_pointer (&self->shown, mr_object_unref);
  g_ptr_array_unref (self->boxes);
  g_array_unref (self->arrows);
  G_OBJECT_CLASS (mr_step_board_parent_class)->finalize (object);
}

static void
mr_step_board_class_init (MrStepBoardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_step_board_dispose;
  G_OBJECT_CLASS (klass)->finalize = mr_step_board_finalize;
  widget_class->measure = mr_step_board_measure;
  widget_class->size_allocate = mr_step_board_size_allocate;
  widget_class->snapshot = mr_step_board_snapshot;
  gtk_widget_class_set_css_name (widget_class, "canvas");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  selected_signal = g_signal_new ("selected", MR_TYPE_STEP_BOARD, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                  NULL, G_TYPE_NONE, 0);
}

static void
mr_step_board_init (MrStepBoard *self)
{
  self->boxes = g_ptr_array_new ();
  self->arrows = g_array_new (FALSE, FALSE, sizeof (MrArrow));
  self->zoom = 1;
  self->selected = self->moving = -1;
  self->chosen = self->wire = MR_NO_ARROW;
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  mr_widget_set_label (self, _ ("Steps"));
  mr_step_board_input_init (self);
}
