#include "editors/mr-strategy-card.h"

struct _MrStrategyCard
{
  GtkToggleButton parent_instance;

  GtkLabel *title, *help, *latency, *needs;

  const MrStrategySpec *spec;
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

  self->spec = spec;
  mr_strategy_card_set_refusal (self, NULL);
  gtk_label_set_text (self->title, _ (spec->title));
  gtk_label_set_text (self->needs, _ (spec->needs));
  mr_widget_set_label (self, _ (spec->title));
  return GTK_WIDGET (self);
}

void
mr_strategy_card_set_refusal (MrStrategyCard *self, const char *reason)
{
  gtk_label_set_text (self->help, reason != NULL ? reason : _ (self->spec->help));
  gtk_label_set_text (self->latency, reason != NULL ? "—" : _ (self->spec->latency));
  if (reason != NULL)
    gtk_widget_add_css_class (GTK_WIDGET (self->help), "error");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (self->help), "error");
}
