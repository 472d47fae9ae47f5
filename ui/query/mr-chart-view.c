#include "query/mr-chart-view.h"

#include "query/mr-chart.h"

struct _MrChartView
{
  GtkBox parent_instance;

  GtkWidget *tools;
  GtkDropDown *kind, *x, *y;
  GtkLabel *note;
  MrChart *chart;

  const MrRows *rows; /* (nullable) */
  char *columns;      /* (nullable): the names and kinds that the lists were made for */
  GArray *numbers;    /* the column of each choice in @y */
};

G_DEFINE_FINAL_TYPE (MrChartView, mr_chart_view, GTK_TYPE_BOX)

static void
draw (MrChartView *self)
{
  g_autoptr (GString) note = NULL;
  const MrPlot *plot;
  guint n_rows;

  if (self->rows == NULL)
    return;
  plot = mr_chart_show (
      self->chart, self->rows,
      (MrPlotAxes){ gtk_drop_down_get_selected (self->kind), gtk_drop_down_get_selected (self->x),
                    g_array_index (self->numbers, guint, gtk_drop_down_get_selected (self->y)) });
  n_rows = self->rows->rows->n_rows;
  note = g_string_new (n_rows == 0 ? _ ("There are no rows.") : "");
  if (plot->points->len < n_rows)
    g_string_printf (note, _ ("Rows drawn: only %u of %u."), plot->points->len, n_rows);
  if (plot->repeats)
    g_string_append_printf (note, "%s%s", note->len > 0 ? " " : "",
                            _ ("Some rows share a label. To add them up, use GROUP BY."));
  gtk_label_set_text (self->note, note->str);
}

static void
offer_columns (MrChartView *self, const GArray *fields, MrPlotAxes axes)
{
  g_autoptr (GtkStringList) all = gtk_string_list_new (NULL), numbers = gtk_string_list_new (NULL);
  guint chosen = 0;

  g_array_set_size (self->numbers, 0);
  for (guint i = 0; i < fields->len; i++)
    {
      const MrField *field = &g_array_index (fields, MrField, i);

      gtk_string_list_append (all, field->name);
      if (!mr_kind_is_number (field->type.kind))
        continue;
      chosen = i == axes.y ? self->numbers->len : chosen;
      gtk_string_list_append (numbers, field->name);
      g_array_append_val (self->numbers, i);
    }
  gtk_drop_down_set_model (self->x, G_LIST_MODEL (all));
  gtk_drop_down_set_model (self->y, G_LIST_MODEL (numbers));
  gtk_drop_down_set_selected (self->x, axes.x);
  gtk_drop_down_set_selected (self->y, chosen);
  gtk_drop_down_set_selected (self->kind, axes.kind);
}

void
mr_chart_view_show (MrChartView *self, const MrRows *rows)
{
  g_autoptr (GString) columns = g_string_new (NULL);
  MrPlotAxes axes = { 0 };
  gboolean drawable = rows != NULL && mr_plot_propose (rows, &axes);

  self->rows = NULL;
  mr_chart_show (self->chart, NULL, axes);
  gtk_widget_set_visible (self->tools, drawable);
  gtk_label_set_text (self->note, rows != NULL ? _ ("A chart needs a column of numbers.") : "");
  if (!drawable)
    return;
  for (guint i = 0; i < rows->fields->len; i++)
    g_string_append_printf (columns, "%d %s\n", g_array_index (rows->fields, MrField, i).type.kind,
                            g_array_index (rows->fields, MrField, i).name);
  if (g_strcmp0 (self->columns, columns->str) != 0)
    offer_columns (self, rows->fields, axes);
  g_free (self->columns);
  self->columns = g_strdup (columns->str);
  self->rows = rows;
  draw (self);
}

static void
mr_chart_view_dispose (GObject *object)
{
  MrChartView *self = MR_CHART_VIEW (object);

  self->rows = NULL;
  g_clear_pointer (&self->columns, g_free);
  g_clear_pointer (&self->numbers, g_array_unref);
  G_OBJECT_CLASS (mr_chart_view_parent_class)->dispose (object);
}

static void
mr_chart_view_class_init (MrChartViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_chart_view_dispose;
  g_type_ensure (MR_TYPE_CHART);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/query/mr-chart-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrChartView, tools);
  gtk_widget_class_bind_template_child (widget_class, MrChartView, kind);
  gtk_widget_class_bind_template_child (widget_class, MrChartView, x);
  gtk_widget_class_bind_template_child (widget_class, MrChartView, y);
  gtk_widget_class_bind_template_child (widget_class, MrChartView, note);
  gtk_widget_class_bind_template_child (widget_class, MrChartView, chart);
  gtk_widget_class_bind_template_callback (widget_class, draw);
}

static void
mr_chart_view_init (MrChartView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->numbers = g_array_new (FALSE, FALSE, sizeof (guint));
  mr_widget_label_parts (self->kind, GTK_TYPE_TOGGLE_BUTTON, _ ("Kind of Chart"));
  mr_widget_label_parts (self->x, GTK_TYPE_TOGGLE_BUTTON, _ ("Horizontal Axis"));
  mr_widget_label_parts (self->y, GTK_TYPE_TOGGLE_BUTTON, _ ("Vertical Axis"));
}
