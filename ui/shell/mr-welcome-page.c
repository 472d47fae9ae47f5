#include "shell/mr-welcome-page.h"

#include "common/mr-chooser.h"
#include "common/mr-state.h"
#include "shell/mr-main-menu.h"

struct _MrWelcomePage
{
  GtkBox parent_instance;
  AdwBin *menu;
  GtkLabel *error;
  GtkWidget *spinner, *status, *recent_group, *recent;
};

G_DEFINE_FINAL_TYPE (MrWelcomePage, mr_welcome_page, GTK_TYPE_BOX)

static void
set_action (GtkWidget *widget, const char *action, const char *path)
{
  gtk_actionable_set_action_target (GTK_ACTIONABLE (widget), "^ay", path);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (widget), action);
}

static GtkWidget *
recent_row_new (const char *path)
{
  g_autofree char *name = g_filename_display_basename (path);
  g_autofree char *folder = mr_path_dup_display_folder (path);
  g_autofree char *label = g_strdup_printf (_ ("Forget “%s”"), name);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "activatable", TRUE,
                                 "title-lines", 1, "subtitle-lines", 1, NULL);
  GtkWidget *forget =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "window-close-symbolic", "has-frame", FALSE,
                    "valign", GTK_ALIGN_CENTER, "tooltip-text", label, NULL);

  g_object_set (row, "title", name, "subtitle", folder, NULL);
  mr_widget_set_label (forget, label);
  set_action (row, "win.open-path", path);
  set_action (forget, "welcome.forget", path);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), forget);
  return row;
}

static void
list_recent (MrWelcomePage *self)
{
  g_auto (GStrv) paths = mr_state_list_recent ();

  while (gtk_widget_get_first_child (self->recent) != NULL)
    gtk_list_box_remove (GTK_LIST_BOX (self->recent), gtk_widget_get_first_child (self->recent));
  for (guint i = 0; paths[i] != NULL; i++)
    gtk_list_box_append (GTK_LIST_BOX (self->recent), recent_row_new (paths[i]));
  gtk_widget_set_visible (self->recent_group, paths[0] != NULL);
}

static void
forget (GtkWidget *widget, const char *action, GVariant *path)
{
  mr_state_forget_recent (g_variant_get_bytestring (path));
  list_recent (MR_WELCOME_PAGE (widget));
}

static void
mr_welcome_page_class_init (MrWelcomePageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/shell/mr-welcome-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, menu);
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, error);
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, spinner);
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, status);
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, recent_group);
  gtk_widget_class_bind_template_child (widget_class, MrWelcomePage, recent);
  gtk_widget_class_install_action (widget_class, "welcome.forget", "ay", forget);
}

static void
mr_welcome_page_init (MrWelcomePage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_main_menu_put (self->menu);
  list_recent (self);
}

void
mr_welcome_page_set_state (MrWelcomePage *self, gboolean busy, const GError *error)
{
  gtk_widget_set_visible (self->spinner, busy);
  gtk_widget_set_visible (self->status, !busy);
  mr_label_show_error (self->error, error);
}
