#include "panels/mr-status-icon.h"

static const struct
{
  const char *icon, *style, *title;
} looks[] = {
  [MR_OUTCOME_NONE] = { "object-select-symbolic", "success", N_ ("Done") },
  [MR_OUTCOME_RETRIED] = { "view-refresh-symbolic", "warning", N_ ("Failed, tried again") },
  [MR_OUTCOME_UNREACHED] = { "action-unavailable-symbolic", "dim-label", N_ ("Not run") },
  [MR_OUTCOME_SKIPPED] = { "media-skip-forward-symbolic", "dim-label", N_ ("Skipped") },
  [MR_OUTCOME_IGNORED] = { "dialog-warning-symbolic", "warning", N_ ("Failed, ignored") },
  [MR_OUTCOME_RESOLVED] = { "dialog-warning-symbolic", "success", N_ ("Failed, resolved") },
  [MR_OUTCOME_KEPT] = { "object-select-symbolic", "dim-label", N_ ("Kept") },
  [MR_OUTCOME_RUNNING] = { "media-playback-start-symbolic", "accent", N_ ("Running") },
  [MR_OUTCOME_DONE] = { "object-select-symbolic", "success", N_ ("Done") },
  [MR_OUTCOME_FAILED] = { "dialog-error-symbolic", "error", N_ ("Failed") },
  [MR_OUTCOME_STOPPED] = { "media-playback-stop-symbolic", "dim-label", N_ ("Stopped") },
};

const char *
mr_outcome_get_title (MrStepOutcome outcome)
{
  return _ (looks[outcome].title);
}

void
mr_image_show_outcome (GtkImage *image, MrStepOutcome outcome)
{
  if (g_strcmp0 (gtk_image_get_icon_name (image), looks[outcome].icon) == 0
      && gtk_widget_has_css_class (GTK_WIDGET (image), looks[outcome].style))
    return;
  gtk_image_set_from_icon_name (image, looks[outcome].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (image), (const char *[]){ looks[outcome].style, NULL });
  mr_widget_set_label (image, mr_outcome_get_title (outcome));
}

void
mr_image_show_status (GtkImage *image, MrStatus status)
{
  static const MrStepOutcome outcomes[] = {
    [MR_STATUS_RUNNING] = MR_OUTCOME_RUNNING,
    [MR_STATUS_DONE] = MR_OUTCOME_DONE,
    [MR_STATUS_FAILED] = MR_OUTCOME_FAILED,
    [MR_STATUS_STOPPED] = MR_OUTCOME_STOPPED,
  };

  mr_image_show_outcome (image, outcomes[status]);
}
