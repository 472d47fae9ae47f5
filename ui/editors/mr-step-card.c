#include "editors/mr-step-card.h"

#include "common/mr-code-view.h"

struct _MrStepCard
{
  GtkBox parent_instance;

  GtkLabel *title, *place, *when;
  MrCodeView *view;
};

G_DEFINE_FINAL_TYPE (MrStepCard, mr_step_card, GTK_TYPE_BOX)

static void
mr_step_card_class_init (MrStepCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  g_type_ensure (MR_TYPE_CODE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-step-card.ui");
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, title);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, place);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, when);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, view);
}

static void
mr_step_card_init (MrStepCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_source_buffer_set_highlight_matching_brackets (
      GTK_SOURCE_BUFFER (gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view))), FALSE);
}

void
mr_step_card_show (MrStepCard *self, const MrStep *step, guint number)
{
  g_autofree char *title = g_strdup_printf ("%u. %s", number, step->name);
  g_autofree char *place = mr_step_describe_place (step);
  g_autofree char *when = mr_step_describe_when (step);
  g_autofree char *sql = mr_step_describe_sql (step);

  gtk_label_set_text (self->title, title);
  gtk_label_set_text (self->place, place);
  gtk_label_set_text (self->when, when);
  mr_code_view_set_text (self->view, sql);
  mr_widget_set_label (self->view, step->name);
}
