#include "panels/mr-question.h"

AdwMessageDialog *
mr_question_new (GtkWidget *parent, const char *heading, const char *body, const char *accept,
                 gboolean destructive)
{
  AdwMessageDialog *self = ADW_MESSAGE_DIALOG (
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (parent)), heading, body));

  mr_widget_set_label (self, heading);
  adw_message_dialog_add_responses (self, "cancel", _ ("_Cancel"), "accept", accept, NULL);
  adw_message_dialog_set_response_appearance (
      self, "accept", destructive ? ADW_RESPONSE_DESTRUCTIVE : ADW_RESPONSE_SUGGESTED);
  adw_message_dialog_set_default_response (self, destructive ? "cancel" : "accept");
  adw_message_dialog_set_close_response (self, "cancel");
  return self;
}
