#include "warehouse/mr-quality-view.h"

#include "common/mr-property-rows.h"
#include "model/mr-dependency.h"
#include "panels/mr-reading.h"
#include "run/audit/mr-quality.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-rating-card.h"

#define CHARTED_RATINGS 200

struct _MrQualityView
{
  AdwBin parent_instance;

  GtkWidget *content, *empty, *rate_button;
  GtkBox *column, *cards;

  MrPage *page;
  MrReading *reading;
  MrPropertyRows *goal;
};

G_DEFINE_FINAL_TYPE (MrQualityView, mr_quality_view, ADW_TYPE_BIN)

static const MrMapping *
get_mapping (const MrErrand *errand)
{
  return mr_project_get (errand->project, MR_OBJECT_MAPPING, errand->name);
}

/* Returns: (transfer full): the name of each target -> its MrRating, newest first. */
static GHashTable *
gather (const MrErrand *errand, gboolean afresh, GCancellable *cancellable, GError **error)
{
  g_autoptr (GHashTable) found =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (errand->project, get_mapping (errand));
  g_autoptr (MrHistory) history = NULL;
  g_autoptr (GPtrArray) rated = NULL;

  if (errand->options.history != NULL
      && (history = mr_history_open (errand->options.history, error)) == NULL)
    return NULL;
  if (afresh
      && (rated = mr_quality_rate (errand->project, get_mapping (errand), history, &errand->options,
                                   cancellable, error))
             == NULL)
    return NULL;
  for (guint i = 0; history == NULL && rated != NULL && i < rated->len; i++)
    {
      const MrQuality *quality = rated->pdata[i];

      g_hash_table_insert (
          found, g_strdup (quality->target),
          g_array_append_val (g_array_new (FALSE, FALSE, sizeof (MrRating)), quality->rating));
    }
  for (guint i = 0; history != NULL && i < targets->len; i++)
    {
      GArray *ratings = mr_history_list_ratings (history, errand->name, targets->pdata[i],
                                                 errand->options.context, CHARTED_RATINGS, error);

      if (ratings == NULL)
        return NULL;
      g_hash_table_insert (found, g_strdup (targets->pdata[i]), ratings);
    }
  return g_steal_pointer (&found);
}

static gpointer
recall (gpointer errand, GCancellable *cancellable, GError **error)
{
  return gather (errand, FALSE, cancellable, error);
}

static gpointer
rate (gpointer errand, GCancellable *cancellable, GError **error)
{
  return gather (errand, TRUE, cancellable, error);
}

static void
show_ratings (gpointer reading, gpointer found, const GError *error, gpointer data)
{
  const MrErrand *errand = data;
  MrQualityView *self = errand->widget;
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (errand->project, get_mapping (errand));
  GtkWidget *old;

  if (found == NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  while ((old = gtk_widget_get_first_child (GTK_WIDGET (self->cards))) != NULL)
    gtk_box_remove (self->cards, old);
  for (guint i = 0; i < targets->len; i++)
    {
      const GArray *ratings = g_hash_table_lookup (found, targets->pdata[i]);

      if (ratings != NULL && ratings->len > 0)
        gtk_box_append (self->cards, mr_rating_card_new (mr_page_get_document (self->page),
                                                         targets->pdata[i], ratings));
    }
  gtk_widget_set_visible (self->empty,
                          gtk_widget_get_first_child (GTK_WIDGET (self->cards)) == NULL);
  mr_reading_show_content (reading, _ ("With a freshness goal, each run is rated."));
}

static void
start (MrQualityView *self, gboolean afresh)
{
  MrWork work = { afresh ? rate : recall, show_ratings, mr_errand_free,
                  (GDestroyNotify) g_hash_table_unref };

  if (mr_page_get_object (self->page) != NULL)
    mr_reading_start (
        self->reading, &work,
        mr_errand_new (mr_page_get_document (self->page), mr_page_get_name (self->page), self));
}

static void
read_ratings (MrQualityView *self)
{
  start (self, FALSE);
}

static void
rate_now (MrQualityView *self)
{
  start (self, TRUE);
}

static void
outdate (MrQualityView *self)
{
  mr_reading_outdate (self->reading, 0);
}

static void
refresh (MrQualityView *self)
{
  const MrObject *mapping = mr_page_get_object (self->page);

  if (mapping != NULL)
    mr_property_rows_set_values (self->goal, mapping->properties);
}

static void
mr_quality_view_class_init (MrQualityViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-quality-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrQualityView, content);
  gtk_widget_class_bind_template_child (widget_class, MrQualityView, empty);
  gtk_widget_class_bind_template_child (widget_class, MrQualityView, rate_button);
  gtk_widget_class_bind_template_child (widget_class, MrQualityView, column);
  gtk_widget_class_bind_template_child (widget_class, MrQualityView, cards);
  gtk_widget_class_bind_template_callback (widget_class, rate_now);
}

static void
mr_quality_view_init (MrQualityView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->reading = MR_READING (mr_reading_new (self->content));
  gtk_box_append (mr_reading_get_tools (self->reading), self->rate_button);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_ratings), self);
  g_signal_connect_after (self, "unmap", G_CALLBACK (outdate), NULL);
}

GtkWidget *
mr_quality_view_new (MrPage *page)
{
  MrQualityView *self = g_object_new (MR_TYPE_QUALITY_VIEW, NULL);
  MrDocument *document = mr_page_get_document (page);
  const MrPropertySpec *spec =
      mr_property_spec_find (mr_object_kind_get_specs (MR_OBJECT_MAPPING), "freshness", NULL);

  self->page = page;
  self->goal = MR_PROPERTY_ROWS (mr_property_rows_new (document, mr_property_edit_page, page));
  mr_property_rows_add (self->goal, spec, NULL);
  adw_preferences_group_set_description (
      ADW_PREFERENCES_GROUP (self->goal),
      _ ("How old the data in the targets may get, such as 15m or 1d."));
  gtk_box_append (self->column, GTK_WIDGET (self->goal));
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (outdate), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "activity", G_CALLBACK (outdate), self, G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
