#include "canvas/mr-canvas-row.h"

#include "canvas/mr-canvas-parts.h"
#include "sql/mr-parse.h"

#define PADDING 8
#define MARK_SIZE 12
#define MARK_SPACE 18
#define TYPE_SCALE 0.85
#define TYPE_OPACITY 0.62F

struct _MrCanvasRow
{
  GtkWidget parent_instance;

  const MrCardColumn *column;
};

G_DEFINE_FINAL_TYPE (MrCanvasRow, mr_canvas_row, GTK_TYPE_WIDGET)

static char *
dup_type (const MrCardColumn *column)
{
  return column->type.kind != MR_KIND_NULL ? mr_type_to_string (column->type) : g_strdup ("?");
}

static const char *
get_mark (const MrCardColumn *column)
{
  if (column->mark != MR_MARK_NONE)
    return mr_mark_get_look (column->mark)->icon;
  if (column->faulty)
    return "dialog-error-symbolic";
  if (column->key)
    return "mr-column-key-symbolic";
  if (column->text != NULL && column->sources->len > 0 && !mr_text_is_column (column->text))
    return "mr-component-expression-symbolic";
  return NULL;
}

static void
snapshot_mark (GtkWidget *widget, GtkSnapshot *snapshot, const char *name, const GdkRGBA *color)
{
  /* Three times the size, to stay sharp when zoomed in. */
  g_autoptr (GtkIconPaintable) icon =
      gtk_icon_theme_lookup_icon (gtk_icon_theme_get_for_display (gtk_widget_get_display (widget)),
                                  name, NULL, MARK_SIZE, 3, GTK_TEXT_DIR_LTR, 0);

  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (
      snapshot, &GRAPHENE_POINT_INIT (PADDING, (MR_CANVAS_ROW_HEIGHT - MARK_SIZE) / 2.0F));
  gtk_symbolic_paintable_snapshot_symbolic (GTK_SYMBOLIC_PAINTABLE (icon), snapshot, MARK_SIZE,
                                            MARK_SIZE,
                                            (GdkRGBA[]){ *color, *color, *color, *color }, 4);
  gtk_snapshot_restore (snapshot);
}

/* Puts the baseline of @layout at @baseline. */
static void
snapshot_text (GtkSnapshot *snapshot, PangoLayout *layout, int x, int baseline,
               const GdkRGBA *color)
{
  gtk_snapshot_save (snapshot);
  gtk_snapshot_translate (
      snapshot,
      &GRAPHENE_POINT_INIT (x, baseline - PANGO_PIXELS (pango_layout_get_baseline (layout))));
  gtk_snapshot_append_layout (snapshot, layout, color);
  gtk_snapshot_restore (snapshot);
}

static PangoLayout *
create_type_layout (GtkWidget *widget, const char *type)
{
  g_autoptr (PangoAttrList) attributes = pango_attr_list_new ();
  PangoLayout *layout = gtk_widget_create_pango_layout (widget, type);

  pango_attr_list_insert (attributes, pango_attr_scale_new (TYPE_SCALE));
  pango_layout_set_attributes (layout, attributes);
  return layout;
}

static void
mr_canvas_row_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  const MrCardColumn *column = MR_CANVAS_ROW (widget)->column;
  const char *mark = get_mark (column);
  g_autoptr (PangoLayout) name = gtk_widget_create_pango_layout (widget, column->name);
  g_autoptr (PangoLayout) type = create_type_layout (
      widget, column->mark != MR_MARK_NONE        ? _ (mr_mark_get_look (column->mark)->word)
              : column->unmapped                  ? _ ("not mapped")
              : column->type.kind == MR_KIND_NULL ? "?"
                                                  : mr_kind_get_name (column->type.kind));
  int right = gtk_widget_get_width (widget) - PADDING;
  int type_width, height, baseline;
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
  pango_layout_get_pixel_size (type, &type_width, NULL);
  pango_layout_set_single_paragraph_mode (name, TRUE);
  pango_layout_set_auto_dir (name, FALSE);
  pango_layout_set_ellipsize (name, PANGO_ELLIPSIZE_MIDDLE);
  pango_layout_set_width (name,
                          MAX (right - type_width - 2 * PADDING - MARK_SPACE, 1) * PANGO_SCALE);
  pango_layout_get_pixel_size (name, NULL, &height);
  baseline = (MR_CANVAS_ROW_HEIGHT - height) / 2 + PANGO_PIXELS (pango_layout_get_baseline (name));

  if (mark != NULL)
    snapshot_mark (widget, snapshot, mark, &color);
  snapshot_text (snapshot, name, PADDING + MARK_SPACE, baseline, &color);
  color.alpha *= TYPE_OPACITY;
  snapshot_text (snapshot, type, right - type_width, baseline, &color);
}

static void
mr_canvas_row_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                       int *natural, int *minimum_baseline, int *natural_baseline)
{
  *minimum = *natural = orientation == GTK_ORIENTATION_VERTICAL ? MR_CANVAS_ROW_HEIGHT : 0;
}

static char *
dup_description (const MrCardColumn *column)
{
  g_autofree char *type = dup_type (column);
  GString *out = g_string_new (type);

  if (column->mark != MR_MARK_NONE)
    g_string_append_printf (out, ", %s", _ (mr_mark_get_look (column->mark)->word));
  if (column->key)
    g_string_append_printf (out, ", %s", _ ("key"));
  if (column->unmapped)
    g_string_append_printf (out, ", %s", _ ("not mapped"));
  if (column->faulty)
    g_string_append_printf (out, ", %s", _ ("has an error"));
  if (column->text != NULL && *column->text != '\0')
    g_string_append_printf (out, "\n= %s", column->text);
  return g_string_free (out, FALSE);
}

static gboolean
mr_canvas_row_query_tooltip (GtkWidget *widget, int x, int y, gboolean by_keyboard,
                             GtkTooltip *tooltip)
{
  const MrCardColumn *column = MR_CANVAS_ROW (widget)->column;
  g_autofree char *description = dup_description (column);
  g_autofree char *text = g_strdup_printf ("%s: %s", column->name, description);

  gtk_tooltip_set_text (tooltip, text);
  return TRUE;
}

static void
mr_canvas_row_class_init (MrCanvasRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  widget_class->snapshot = mr_canvas_row_snapshot;
  widget_class->measure = mr_canvas_row_measure;
  widget_class->query_tooltip = mr_canvas_row_query_tooltip;
  gtk_widget_class_set_css_name (widget_class, "canvasrow");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_LIST_ITEM);
}

static void
mr_canvas_row_init (MrCanvasRow *self)
{
  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
}

static gboolean
look_alike (const MrCardColumn *a, const MrCardColumn *b)
{
  return g_str_equal (a->name, b->name) && g_str_equal (a->card->name, b->card->name)
         && mr_type_equal (a->type, b->type) && g_strcmp0 (a->text, b->text) == 0
         && a->key == b->key && a->unmapped == b->unmapped && a->faulty == b->faulty;
}

void
mr_canvas_row_set_column (MrCanvasRow *self, const MrCardColumn *column)
{
  const MrCardColumn *before = self->column;
  g_autofree char *label = NULL;
  g_autofree char *description = NULL;

  self->column = column;
  if (before != NULL && look_alike (before, column))
    return;

  label = g_strdup_printf ("%s.%s", column->card->name, column->name);
  description = dup_description (column);
  mr_widget_set_label (self, label);
  mr_canvas_part_describe (self, description);
  mr_canvas_part_set_class (self, "unmapped", column->unmapped);
  mr_canvas_part_set_class (self, "faulty", column->faulty);
  if (column->mark != MR_MARK_NONE)
    mr_canvas_part_set_class (self, mr_mark_get_look (column->mark)->style, TRUE);
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

const MrCardColumn *
mr_canvas_row_get_column (MrCanvasRow *self)
{
  return self->column;
}
