#include "editors/mr-step-card.h"

#include "base/mr-names.h"
#include "common/mr-code-view.h"

struct _MrStepCard
{
  GtkBox parent_instance;

  GtkLabel *title, *place, *when;
  GtkExpander *fold;
  MrCodeView *view; /* (nullable) until it is unfolded */

  char *name, *sql;
};

G_DEFINE_FINAL_TYPE (MrStepCard, mr_step_card, GTK_TYPE_BOX)

/* Highlighting is slow to set up, and most steps of a long plan are never opened. */
static void
show_sql (MrStepCard *self)
{
  if (self->view == NULL && gtk_expander_get_expanded (self->fold))
    {
      self->view = g_object_new (MR_TYPE_CODE_VIEW, "editable", FALSE, "cursor-visible", FALSE,
                                 "left-margin", 12, "right-margin", 12, "bottom-margin", 12, NULL);
      gtk_source_buffer_set_highlight_matching_brackets (
          GTK_SOURCE_BUFFER (gtk_text_view_get_buffer (GTK_TEXT_VIEW (self->view))), FALSE);
      gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->view));
    }
  if (self->view == NULL)
    return;
  gtk_widget_set_visible (GTK_WIDGET (self->view), gtk_expander_get_expanded (self->fold));
  mr_code_view_set_text (self->view, self->sql);
  mr_widget_set_label (self->view, self->name);
}

static void
mr_step_card_finalize (GObject *object)
{
  g_free (MR_STEP_CARD (object)->name);
  g_free (MR_STEP_CARD (object)->sql);
  G_OBJECT_CLASS (mr_step_card_parent_class)->finalize (object);
}

static void
mr_step_card_class_init (MrStepCardClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_step_card_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-step-card.ui");
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, title);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, place);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, when);
  gtk_widget_class_bind_template_child (widget_class, MrStepCard, fold);
  gtk_widget_class_bind_template_callback (widget_class, show_sql);
}

static void
mr_step_card_init (MrStepCard *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

void
mr_step_card_show (MrStepCard *self, const MrStep *step, guint number, gboolean folded)
{
  g_autofree char *title = g_strdup_printf ("%u. %s", number, step->name);
  g_autofree char *place = mr_step_describe_place (step);
  g_autofree char *when = mr_step_describe_when (step);
  g_autofree char *sql = mr_step_describe_sql (step);
  gboolean same = g_strcmp0 (self->name, step->name) == 0;

  gtk_label_set_text (self->title, title);
  gtk_label_set_text (self->place, place);
  gtk_label_set_text (self->when, when);
  mr_widget_set_label (self->fold, title);
  mr_set_string (&self->name, step->name);
  mr_set_string (&self->sql, sql);
  /* A step that is only planned again stays as the user left it. */
  if (!same)
    gtk_expander_set_expanded (self->fold, !folded);
  show_sql (self);
}
