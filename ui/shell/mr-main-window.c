#include "shell/mr-main-window.h"

#include "shell/mr-pages.h"

struct _MrMainWindow
{
  AdwApplicationWindow parent_instance;
  AdwToastOverlay *toasts;
  MrDocument *document;
};

G_DEFINE_FINAL_TYPE (MrMainWindow, mr_main_window, ADW_TYPE_APPLICATION_WINDOW)

static void
show_message (MrMainWindow *self, const char *text)
{
  g_autofree char *markup = g_markup_escape_text (text, -1);

  adw_toast_overlay_add_toast (self->toasts, adw_toast_new (markup));
}

static void
show_object (MrMainWindow *self, MrObjectKind kind, const char *name)
{
  adw_toast_overlay_set_child (self->toasts,
                               GTK_WIDGET (mr_pages_new (self->document, kind, name)));
}

static void
mr_main_window_dispose (GObject *object)
{
  g_clear_object (&MR_MAIN_WINDOW (object)->document);
  G_OBJECT_CLASS (mr_main_window_parent_class)->dispose (object);
}

static void
mr_main_window_class_init (MrMainWindowClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_main_window_dispose;
}

static void
mr_main_window_init (MrMainWindow *self)
{
  self->toasts = ADW_TOAST_OVERLAY (adw_toast_overlay_new ());
  adw_application_window_set_content (ADW_APPLICATION_WINDOW (self), GTK_WIDGET (self->toasts));
  gtk_window_set_default_size (GTK_WINDOW (self), 1180, 800);
}

MrMainWindow *
mr_main_window_new (GtkApplication *application)
{
  return g_object_new (MR_TYPE_MAIN_WINDOW, "application", application, NULL);
}

void
mr_main_window_open (MrMainWindow *self, const char *path, const char *object)
{
  g_autoptr (GError) error = NULL;
  MrWorkspace *workspace = mr_workspace_open (path, &error);
  MrPath found;

  if (workspace != NULL)
    {
      self->document = mr_document_new (workspace);
      g_signal_connect_object (self->document, "message", G_CALLBACK (show_message), self,
                               G_CONNECT_SWAPPED);
      g_signal_connect_object (self->document, "show", G_CALLBACK (show_object), self,
                               G_CONNECT_SWAPPED);
      if (object != NULL
          && mr_path_resolve (mr_document_get_project (self->document), object, &found, &error))
        show_object (self, found.object->kind, found.object->name);
    }
  if (error != NULL)
    show_message (self, error->message);
}
