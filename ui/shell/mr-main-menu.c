#include "shell/mr-main-menu.h"

#include "mr-config.h"

void
mr_main_menu_put (AdwBin *place)
{
  g_autoptr (GtkBuilder) builder =
      gtk_builder_new_from_resource (MR_RESOURCES "/shell/mr-menus.ui");

  adw_bin_set_child (place, GTK_WIDGET (gtk_builder_get_object (builder, "main_button")));
}

void
mr_main_menu_show_shortcuts (GtkWindow *parent)
{
  g_autoptr (GtkBuilder) builder =
      gtk_builder_new_from_resource (MR_RESOURCES "/shell/mr-shortcuts.ui");
  GtkWindow *window = GTK_WINDOW (gtk_builder_get_object (builder, "shortcuts"));

  gtk_window_set_transient_for (window, parent);
  gtk_window_present (window);
}

void
mr_main_menu_show_about (GtkWindow *parent)
{
  adw_show_about_window (parent, "application-name", "Millrace", "application-icon", MR_APP_ID,
                         "version", MR_VERSION, "developer-name", _ ("The Millrace contributors"),
                         "license-type", GTK_LICENSE_MIT_X11, "comments",
                         _ ("Draw, preview and run loads between databases and files."), NULL);
}
