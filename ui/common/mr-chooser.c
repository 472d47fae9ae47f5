#include "common/mr-chooser.h"

static void
respond (GtkFileChooser *self, int response, GtkWidget *parent)
{
  MrChosenFunc chosen = (MrChosenFunc) g_object_get_data (G_OBJECT (self), "chosen");
  g_autoptr (GListModel) model = gtk_file_chooser_get_files (self);
  g_autoslist (GFile) files = NULL;

  for (guint i = g_list_model_get_n_items (model); i > 0; i--)
    {
      g_autoptr (GFile) file = g_list_model_get_item (model, i - 1);

      if (g_file_peek_path (file) != NULL)
        files = g_slist_prepend (files, g_steal_pointer (&file));
    }
  if (response == GTK_RESPONSE_ACCEPT && files != NULL)
    chosen (parent, files);
  g_object_set_data (G_OBJECT (parent), "chooser", NULL);
}

GtkFileChooser *
mr_chooser_new (gpointer parent, const char *title, GtkFileChooserAction action, const char *accept,
                MrChosenFunc chosen)
{
  GtkFileChooserNative *self = gtk_file_chooser_native_new (
      title, GTK_WINDOW (gtk_widget_get_root (parent)), action, accept, NULL);

  gtk_native_dialog_set_modal (GTK_NATIVE_DIALOG (self), TRUE);
  g_object_set_data (G_OBJECT (self), "chosen", (gpointer) chosen);
  g_object_set_data_full (parent, "chooser", self, g_object_unref);
  g_signal_connect_object (self, "response", G_CALLBACK (respond), parent, 0);
  return GTK_FILE_CHOOSER (self);
}

void
mr_chooser_show (GtkFileChooser *self, const char *folder)
{
  g_autoptr (GFile) file = folder != NULL ? g_file_new_for_path (folder) : NULL;

  if (file != NULL)
    gtk_file_chooser_set_current_folder (self, file, NULL);
  gtk_native_dialog_show (GTK_NATIVE_DIALOG (self));
}

char *
mr_path_dup_display_folder (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *home = g_strconcat (g_get_home_dir (), "/", NULL);
  g_autofree char *short_form =
      g_str_has_prefix (path, home) ? g_strconcat ("~", folder + strlen (home) - 1, NULL) : NULL;

  return g_filename_display_name (short_form != NULL ? short_form : folder);
}
