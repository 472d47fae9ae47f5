#include "common/mr-histogram.h"

#include "common/mr-format.h"

#define BAR_PITCH 14
#define BAR_GAP 2
#define HEIGHT 28

struct _MrHistogram
{
  GtkWidget parent_instance;

  gint64 counts[MR_PROFILE_BINS];
  GStrv texts; /* one for each bar */
};

G_DEFINE_FINAL_TYPE (MrHistogram, mr_histogram, GTK_TYPE_WIDGET)

void
mr_histogram_set_column (MrHistogram *self, const MrColumnProfile *column)
{
  g_autofree char *summary = NULL;

  g_strfreev (self->texts);
  self->texts = g_new0 (char *, column->n_bins + 1);
  for (guint i = 0; i < column->n_bins; i++)
    {
      const MrBin *bin = &column->bins[i];
      g_autofree char *range = mr_profile_describe_range (bin->low, bin->high);
      g_autofree char *rows = mr_rows_describe (bin->count);

      self->counts[i] = bin->count;
      self->texts[i] = g_strconcat (range, *range != '\0' ? ": " : "", rows, NULL);
    }
  summary = g_strjoinv ("; ", self->texts);
  mr_widget_set_label (self, *summary != '\0' ? summary : _ ("No values"));
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

static guint
count_bars (MrHistogram *self)
{
  return self->texts != NULL ? g_strv_length (self->texts) : 0;
}

static void
mr_histogram_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  MrHistogram *self = MR_HISTOGRAM (widget);
  float bottom = (float) gtk_widget_get_height (widget);
  gint64 most = 1;
  GdkRGBA color;

  gtk_style_context_get_color (gtk_widget_get_style_context (widget), &color);
  for (guint i = 0; i < count_bars (self); i++)
    most = MAX (most, self->counts[i]);
  for (guint i = 0; i < count_bars (self); i++)
    {
      float height = MAX (self->counts[i] > 0 ? 2 : 0, bottom * self->counts[i] / most);

      gtk_snapshot_append_color (
          snapshot, &color,
          &GRAPHENE_RECT_INIT (i * BAR_PITCH, bottom - height, BAR_PITCH - BAR_GAP, height));
    }
}

static gboolean
mr_histogram_query_tooltip (GtkWidget *widget, int x, int y, gboolean keyboard, GtkTooltip *tooltip)
{
  MrHistogram *self = MR_HISTOGRAM (widget);
  guint bar = (guint) x / BAR_PITCH;

  if (bar >= count_bars (self))
    return FALSE;
  gtk_tooltip_set_text (tooltip, self->texts[bar]);
  return TRUE;
}

static void
mr_histogram_finalize (GObject *object)
{
  g_strfreev (MR_HISTOGRAM (object)->texts);
  G_OBJECT_CLASS (mr_histogram_parent_class)->finalize (object);
}

static void
mr_histogram_class_init (MrHistogramClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_histogram_finalize;
  widget_class->snapshot = mr_histogram_snapshot;
  widget_class->query_tooltip = mr_histogram_query_tooltip;
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_IMG);
}

static void
mr_histogram_init (MrHistogram *self)
{
  gtk_widget_set_size_request (GTK_WIDGET (self), MR_PROFILE_BINS * BAR_PITCH, HEIGHT);
  gtk_widget_set_has_tooltip (GTK_WIDGET (self), TRUE);
  gtk_widget_add_css_class (GTK_WIDGET (self), "accent");
}
