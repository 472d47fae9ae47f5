#include "query/mr-answer-view.h"

#include "base/mr-duration.h"
#include "common/mr-format.h"
#include "common/mr-rows-grid.h"
#include "query/mr-chart-view.h"
#include "query/mr-explanation.h"

struct _MrAnswerView
{
  GtkBox parent_instance;

  GtkWidget *switcher, *body, *spinner, *icon, *cut_bar, *age_bar, *count;
  GtkLabel *status, *work, *message, *cut, *age;
  GtkStack *stack, *views;
  MrRowsGrid *grid;
  MrChartView *chart;
  GtkViewport *explanation;

  MrQueryAnswer *answer; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MrAnswerView, mr_answer_view, GTK_TYPE_BOX)

/* It is made only when it is looked at. */
static void
explain (MrAnswerView *self)
{
  if (self->answer != NULL && gtk_viewport_get_child (self->explanation) == NULL
      && g_strcmp0 (gtk_stack_get_visible_child_name (self->views), "explanation") == 0)
    gtk_viewport_set_child (self->explanation, mr_explanation_new (self->answer));
}

static char *
describe (const MrQueryAnswer *answer)
{
  g_autofree char *duration = mr_duration_describe (answer->duration);
  g_autofree char *rows = NULL, *text = NULL;

  if (answer->rows == NULL)
    return g_strdup (_ ("Not run"));
  rows = mr_rows_describe (answer->n_rows >= 0 ? answer->n_rows : answer->rows->rows->n_rows);
  text = g_strdup_printf (answer->n_rows >= 0 ? _ ("%s in %s") : _ ("Stopped after %s, in %s"),
                          rows, duration);
  return answer->source != NULL ? g_strdup_printf (_ ("%s, from %s"), text, answer->source)
                                : g_steal_pointer (&text);
}

static void
show_cut (MrAnswerView *self, const MrQueryAnswer *answer)
{
  g_autofree char *shown = mr_count_describe (answer->rows->rows->n_rows);
  g_autofree char *all = mr_count_describe (MAX (answer->n_rows, 0));
  g_autofree char *text =
      answer->n_rows >= 0
          ? g_strdup_printf (_ ("Only the first %s of %s rows are shown. Export gives them all."),
                             shown, all)
          : g_strdup_printf (_ ("Only the first %s rows are shown. Export gives them all."), shown);

  gtk_label_set_text (self->cut, text);
  gtk_widget_set_visible (self->count, answer->n_rows < 0);
}

static void
take_answer (MrAnswerView *self, MrQueryAnswer *answer)
{
  g_autoptr (MrQueryAnswer) earlier = self->answer;
  const MrRows *rows = answer != NULL ? answer->rows : NULL;
  const char *age = answer != NULL ? answer->age : NULL;
  g_autofree char *status = answer != NULL ? describe (answer) : g_strdup ("");

  self->answer = answer;
  mr_rows_grid_set_rows (self->grid, rows);
  mr_chart_view_show (self->chart, rows);
  gtk_viewport_set_child (self->explanation, NULL);
  gtk_label_set_text (self->status, status);
  gtk_label_set_text (self->age, age != NULL ? age : "");
  gtk_label_set_text (self->cut, "");
  gtk_widget_set_visible (self->age_bar, age != NULL);
  gtk_widget_set_visible (self->cut_bar, rows != NULL && rows->more);
  if (rows != NULL && rows->more)
    show_cut (self, answer);
  gtk_widget_set_sensitive (self->switcher, rows != NULL);
  gtk_stack_set_visible_child_name (self->stack, answer != NULL ? "answer" : "message");
}

void
mr_answer_view_show (MrAnswerView *self, MrQueryAnswer *answer)
{
  gboolean was_plan = self->answer != NULL && self->answer->rows == NULL;

  take_answer (self, answer);
  if (answer->rows == NULL || was_plan)
    gtk_stack_set_visible_child_name (self->views, answer->rows == NULL ? "explanation" : "rows");
  explain (self);
}

void
mr_answer_view_tell (MrAnswerView *self, const char *message, gboolean failed)
{
  g_autofree char *text = g_utf8_make_valid (message, -1);

  take_answer (self, NULL);
  gtk_label_set_text (self->message, text);
  gtk_widget_set_visible (self->icon, failed);
}

void
mr_answer_view_set_busy (MrAnswerView *self, const char *status)
{
  gtk_label_set_text (self->work, status != NULL ? status : "");
  gtk_widget_set_visible (GTK_WIDGET (self->status), status == NULL);
  gtk_widget_set_visible (self->spinner, status != NULL);
  gtk_widget_set_opacity (self->body, status != NULL ? 0.4 : 1);
}

static void
mr_answer_view_dispose (GObject *object)
{
  g_autoptr (MrQueryAnswer) answer = g_steal_pointer (&MR_ANSWER_VIEW (object)->answer);

  if (answer != NULL)
    mr_chart_view_show (MR_ANSWER_VIEW (object)->chart, NULL);
  G_OBJECT_CLASS (mr_answer_view_parent_class)->dispose (object);
}

static void
mr_answer_view_class_init (MrAnswerViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_answer_view_dispose;
  g_type_ensure (MR_TYPE_ROWS_GRID);
  g_type_ensure (MR_TYPE_CHART_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/query/mr-answer-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, switcher);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, body);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, icon);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, cut_bar);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, age_bar);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, count);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, status);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, work);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, message);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, cut);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, age);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, stack);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, views);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, grid);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, chart);
  gtk_widget_class_bind_template_child (widget_class, MrAnswerView, explanation);
  gtk_widget_class_bind_template_callback (widget_class, explain);
}

static void
mr_answer_view_init (MrAnswerView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
