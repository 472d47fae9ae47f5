#include "editors/mr-strategy-card.h"

struct _MrStrategyCard
{
  GtkToggleButton parent_instance;

  GtkLabel *title, *help, *latency, *needs;
};

G_DEFINE_FINAL_TYPE (MrStrategyCard, mr_strategy_card, GTK_TYPE_TOGGLE_BUTTON)

static void
mr_strategy_card_class_init (MrStrategyCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-strategy-card.ui");
  gtk_widget_class_bind_template_child (widget_class, MrStrategyCard, title);
  gtk_widget_class_bind_template_child (widget_class, MrStrategyCard, help);
  gtk_widget_class_bind_template_child (widget_class, MrStrategyCard, latency);
  gtk_widget_class_bind_template_child (widget_class, MrStrategyCard, needs);
}

static void
mr_strategy_card_init (MrStrategyCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_strategy_card_new (MrStrategy strategy)
{
  MrStrategyCard *self = g_object_new (MR_TYPE_STRATEGY_CARD, NULL);
  const MrStrategySpec *spec = mr_strategy_get_spec (strategy);

  gtk_label_set_text (self->title, _ (spec->title));
  gtk_label_set_text (self->help, _ (spec->help));
  gtk_label_set_text (self->latency, _ (spec->latency));
  gtk_label_set_text (self->needs, _ (spec->needs));
  mr_widget_set_label (self, _ (spec->title));
  return GTK_WIDGET (self);
}
