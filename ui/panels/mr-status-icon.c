#include "panels/mr-status-icon.h"

void
mr_image_show_status (GtkImage *image, MrStatus status)
{
  static const struct
  {
    const char *icon, *style, *title;
  } looks[] = {
    [MR_STATUS_RUNNING] = { "media-playback-start-symbolic", "accent", N_ ("Running") },
    [MR_STATUS_DONE] = { "object-select-symbolic", "success", N_ ("Done") },
    [MR_STATUS_FAILED] = { "dialog-error-symbolic", "error", N_ ("Failed") },
    [MR_STATUS_STOPPED] = { "media-playback-stop-symbolic", "dim-label", N_ ("Stopped") },
  };

  if (g_strcmp0 (gtk_image_get_icon_name (image), looks[status].icon) == 0)
    return;
  gtk_image_set_from_icon_name (image, looks[status].icon);
  gtk_widget_set_css_classes (GTK_WIDGET (image), (const char *[]){ looks[status].style, NULL });
  mr_widget_set_label (image, _ (looks[status].title));
}
