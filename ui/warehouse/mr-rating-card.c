#include "warehouse/mr-rating-card.h"

#include "base/mr-duration.h"
#include "common/mr-format.h"
#include "common/mr-time-chart.h"
#include "run/audit/mr-rating.h"

struct _MrRatingCard
{
  GtkBox parent_instance;

  GtkLabel *target, *moment, *overall, *integrity, *completeness, *efficiency;
  GtkLabel *overall_note, *integrity_note, *completeness_note, *efficiency_note;
  GtkWidget *rejects_button;
  MrTimeChart *chart;

  MrDocument *document;
};

G_DEFINE_FINAL_TYPE (MrRatingCard, mr_rating_card, GTK_TYPE_BOX)

static char *
describe_thousandths (gint64 share)
{
  /* Translators: a percentage. */
  return g_strdup_printf (_ ("%.*f%%"), share % 10 != 0, (double) share / 10);
}

/* Takes @note. */
static void
show_score (GtkLabel *figure, double share, GtkLabel *caption, char *note)
{
  g_autofree char *text = describe_thousandths (mr_share_to_thousandths (share));

  gtk_label_set_text (figure, share >= 0 ? text : "–");
  gtk_label_set_text (caption, note);
  g_free (note);
}

static char *
describe_trend (const GArray *ratings)
{
  double trend;
  gint64 change;

  if (!mr_ratings_get_trend ((const MrRating *) (gconstpointer) ratings->data, ratings->len,
                             &trend))
    return g_strdup (_ ("No trend yet"));
  change = mr_share_to_thousandths (trend);
  if (change == 0)
    return g_strdup (_ ("Steady"));
  return g_strdup_printf (change > 0 ? _ ("Up by %.1f points") : _ ("Down by %.1f points"),
                          (double) ABS (change) / 10);
}

static char *
describe_part (const char *format, gint64 part, gint64 whole)
{
  g_autofree char *first = mr_count_describe (part), *second = mr_count_describe (whole);

  return g_strdup_printf (format, first, second);
}

static char *
describe_age (const MrRating *rating)
{
  g_autofree char *age = mr_duration_describe (MAX (rating->age, 0));
  g_autofree char *goal = mr_duration_describe (rating->goal);

  if (rating->goal == 0)
    return g_strdup (_ ("No freshness goal"));
  if (rating->age < 0)
    return g_strdup (_ ("The age is unknown"));
  return g_strdup_printf (_ ("%s old, with a goal of %s"), age, goal);
}

static void
show_chart (MrRatingCard *self, const GArray *ratings)
{
  g_autofree MrPoint *points = g_new (MrPoint, ratings->len);
  guint n_points = 0;

  for (guint i = ratings->len; i-- > 0;)
    {
      const MrRating *rating = &g_array_index (ratings, MrRating, i);
      double share = mr_rating_get_scores (rating).overall;

      if (share >= 0)
        points[n_points++] = (MrPoint){ rating->time, mr_share_to_thousandths (share) };
    }
  mr_time_chart_set_quantity (self->chart, _ ("Rating over time"), describe_thousandths);
  mr_time_chart_set_points (self->chart, points, n_points);
  gtk_widget_set_visible (GTK_WIDGET (self->chart), n_points > 1);
}

static void
show_rejects (MrRatingCard *self)
{
  mr_document_show (self->document, MR_OBJECT_DATASTORE, gtk_label_get_text (self->target),
                    "rejects", -1);
}

static void
mr_rating_card_class_init (MrRatingCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (MR_TYPE_TIME_CHART);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-rating-card.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, target);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, moment);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, overall);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, integrity);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, completeness);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, efficiency);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, overall_note);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, integrity_note);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, completeness_note);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, efficiency_note);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, rejects_button);
  gtk_widget_class_bind_template_child (widget_class, MrRatingCard, chart);
  gtk_widget_class_bind_template_callback (widget_class, show_rejects);
}

static void
mr_rating_card_init (MrRatingCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_rating_card_new (MrDocument *document, const char *target, const GArray *ratings)
{
  MrRatingCard *self = g_object_new (MR_TYPE_RATING_CARD, NULL);
  const MrRating *last = &g_array_index (ratings, MrRating, 0);
  MrScores scores = mr_rating_get_scores (last);
  g_autofree char *moment = mr_moment_describe (last->time);

  self->document = document;
  gtk_label_set_text (self->target, target);
  gtk_label_set_text (self->moment, moment);
  gtk_widget_set_visible (self->rejects_button, last->rejected > 0);
  show_score (self->overall, scores.overall, self->overall_note, describe_trend (ratings));
  show_score (
      self->integrity, scores.integrity, self->integrity_note,
      describe_part (_ ("Rows rejected: %s of %s"), last->rejected, last->rows + last->rejected));
  show_score (
      self->completeness, scores.completeness, self->completeness_note,
      describe_part (_ ("Values missing: %s of %s"), last->cells - last->present, last->cells));
  show_score (self->efficiency, scores.efficiency, self->efficiency_note, describe_age (last));
  show_chart (self, ratings);
  return GTK_WIDGET (self);
}
