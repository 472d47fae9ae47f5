#include "review/mr-mapping-change.h"

#include "canvas/mr-canvas.h"
#include "review/mr-review-widgets.h"

struct _MrMappingChange
{
  GtkBox parent_instance;
  GtkStack *views;
  GtkBox *words, *versions, *sql, *rows;
  GtkStackPage *rows_page;
  MrCanvas *canvases[2]; /* each (nullable): before, after */
};

G_DEFINE_FINAL_TYPE (MrMappingChange, mr_mapping_change, GTK_TYPE_BOX)

static const MrEffect *
find_effect (const MrReview *review, const char *mapping)
{
  for (guint i = 0; i < review->effects->len; i++)
    if (g_str_equal (((const MrEffect *) review->effects->pdata[i])->mapping, mapping))
      return review->effects->pdata[i];
  return NULL;
}

static void
add_zoom_button (GtkBox *bar, const char *icon, const char *label, const char *action)
{
  mr_widget_set_label (
      mr_box_add (bar, g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", label,
                                     "action-name", action, "has-frame", FALSE, NULL)),
      label);
}

/* Returns: (nullable): NULL if that version lacks the mapping. */
static GtkWidget *
draw_version (MrMappingChange *self, const MrReview *review, const char *name, gboolean is_new)
{
  const MrComparison *comparison =
      mr_comparisons_find (review->comparisons, MR_OBJECT_MAPPING, name);
  const MrProject *project = is_new ? review->after : review->before;
  const MrMapping *mapping = mr_project_get (
      project, MR_OBJECT_MAPPING,
      !is_new && comparison != NULL && comparison->former != NULL ? comparison->former : name);
  g_autofree char *title =
      g_strdup_printf (is_new ? _ ("After: %s") : _ ("Before: %s"), review->labels[is_new]);
  g_autoptr (MrAnalysis) analysis = NULL;
  GtkBox *box, *bar;
  MrDiagram *diagram;
  MrCanvas *canvas;

  if (mapping == NULL)
    return NULL;
  analysis = mr_analysis_new (project, mapping);
  diagram = mr_diagram_new (analysis);
  if (comparison != NULL)
    mr_comparison_mark (comparison, diagram, !is_new);
  canvas = self->canvases[is_new] = mr_canvas_new_fixed (diagram);
  mr_widget_set_label (canvas, is_new ? _ ("After") : _ ("Before"));

  box = mr_box_new (GTK_ORIENTATION_VERTICAL, 0, NULL);
  bar = mr_box_add (box, mr_box_new (GTK_ORIENTATION_HORIZONTAL, 0, NULL));
  gtk_widget_insert_action_group (GTK_WIDGET (bar), "canvas", mr_canvas_get_actions (canvas));
  mr_box_add (bar, g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "hexpand", TRUE,
                                 "margin-start", 12, "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  add_zoom_button (bar, "zoom-out-symbolic", _ ("Zoom Out"), "canvas.zoom-out");
  add_zoom_button (bar, "zoom-in-symbolic", _ ("Zoom In"), "canvas.zoom-in");
  add_zoom_button (bar, "zoom-fit-best-symbolic", _ ("Zoom to Fit"), "canvas.zoom-fit");
  mr_box_add (box, g_object_new (GTK_TYPE_SCROLLED_WINDOW, "child", canvas, "vexpand", TRUE, NULL));
  return GTK_WIDGET (box);
}

static void
add_sql (GtkBox *column, const MrEffect *effect)
{
  if (effect != NULL && effect->sql != NULL)
    /* With the focus, a label would select all of its text. */
    g_object_set (mr_box_add (column, mr_lines_new (effect->sql)), "selectable", TRUE, "can-focus",
                  FALSE, NULL);
  else if (effect == NULL || (effect->failure == NULL && effect->reload != MR_RELOAD_STOPPED))
    mr_box_add (column, mr_text_new (_ ("The generated SQL is the same."), NULL));
  else
    mr_box_add (column, mr_text_new (_ ("There is no SQL to compare."), NULL));
}

static void
add_result (GtkBox *column, const MrResultDiff *result)
{
  g_autoptr (GPtrArray) header = g_ptr_array_new ();
  g_autofree char *text = mr_result_diff_describe (result);

  mr_box_add (column, mr_text_new (result->datastore, "heading"));
  mr_box_add (column, mr_text_new (text, NULL));
  g_ptr_array_add (header, (char *) _ ("row"));
  g_ptr_array_extend (header, result->columns, NULL, NULL);
  if (result->sample->len > 0)
    mr_box_add (column, mr_text_grid_new (header, result->sample));
}

static void
add_results (MrMappingChange *self, const GPtrArray *results, const char *mapping)
{
  GtkBox *column = self->rows;

  gtk_stack_page_set_visible (self->rows_page, TRUE);
  for (guint i = 0; i < results->len; i++)
    if (g_str_equal (((const MrResultDiff *) results->pdata[i])->mapping, mapping))
      add_result (column, results->pdata[i]);
  if (gtk_widget_get_first_child (GTK_WIDGET (column)) == NULL)
    mr_box_add (column, mr_text_new (_ ("It gives the same rows."), NULL));
  gtk_stack_set_visible_child_name (self->views, "rows");
}

static GtkWidget *
describe_next_run (const MrEffect *effect)
{
  g_autofree char *failure = effect != NULL && effect->failure != NULL
                                 ? g_strdup_printf (_ ("It cannot run: %s"), effect->failure)
                                 : NULL;

  if (failure != NULL)
    return mr_text_new (failure, "error");
  if (effect == NULL)
    return mr_text_new (_ ("Its runs stay as they are."), NULL);
  return mr_text_new (mr_reload_describe (effect->reload),
                      effect->reload == MR_RELOAD_FULL ? "warning" : NULL);
}

static void
mr_mapping_change_class_init (MrMappingChangeClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/review/mr-mapping-change.ui");
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, words);
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, views);
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, versions);
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, sql);
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, rows);
  gtk_widget_class_bind_template_child (widget_class, MrMappingChange, rows_page);
}

static void
mr_mapping_change_init (MrMappingChange *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_mapping_change_new (const MrReview *review, const char *mapping)
{
  MrMappingChange *self = g_object_new (MR_TYPE_MAPPING_CHANGE, NULL);
  const MrEffect *effect = find_effect (review, mapping);

  mr_box_add (self->words, mr_text_new (mapping, "heading"));
  mr_box_add (self->words, describe_next_run (effect));
  for (gboolean is_new = FALSE; is_new <= TRUE; is_new++)
    {
      GtkWidget *version = draw_version (self, review, mapping, is_new);

      if (version != NULL)
        gtk_box_append (self->versions, version);
    }
  add_sql (self->sql, effect);
  if (review->results != NULL)
    add_results (self, review->results, mapping);
  return GTK_WIDGET (self);
}

void
mr_mapping_change_reveal (MrMappingChange *self, const char *component)
{
  gtk_stack_set_visible_child_name (self->views, "canvas");
  for (gsize i = 0; i < G_N_ELEMENTS (self->canvases); i++)
    if (self->canvases[i] != NULL)
      mr_canvas_reveal (self->canvases[i], component);
}
