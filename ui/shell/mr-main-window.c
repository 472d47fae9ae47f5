#include "shell/mr-main-window.h"

#include "common/mr-chooser.h"
#include "common/mr-state.h"
#include "common/mr-worker.h"
#include "editors/mr-dropped-files.h"
#include "run/mr-example.h"
#include "shell/mr-keys.h"
#include "shell/mr-main-menu.h"
#include "shell/mr-welcome-page.h"
#include "shell/mr-workbench.h"

#define SUFFIX ".millrace"
#define DEFAULT_WIDTH 1360
#define DEFAULT_HEIGHT 840

struct _MrMainWindow
{
  AdwApplicationWindow parent_instance;
  AdwToastOverlay *toasts;
  AdwToast *toast;        /* (nullable), weak */
  MrWelcomePage *welcome; /* until there is a document */
  MrWorkbench *workbench; /* afterwards */
  MrDocument *document;
  GCancellable *opening;
  GSList *dropped; /* GFile: data that waits for a new repository */
  gboolean closing;
};

typedef enum
{
  OPEN,
  CREATE,
  EXAMPLE,
} Way;

typedef struct
{
  Way way;
  char *path;
  char *object; /* (nullable) */
  GSList *files;
  MrWorkspace *workspace;
} Opening;

G_DEFINE_FINAL_TYPE (MrMainWindow, mr_main_window, ADW_TYPE_APPLICATION_WINDOW)

static void
opening_free (gpointer data)
{
  Opening *opening = data;

  g_clear_pointer (&opening->workspace, mr_workspace_free);
  g_clear_slist (&opening->files, g_object_unref);
  g_free (opening->path);
  g_free (opening->object);
  g_free (opening);
}

/* A toast's own title is markup, and is cut short. Longer text stays for longer. */
static void
show_message (MrMainWindow *self, const char *text)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);

  if (self->toast != NULL)
    adw_toast_dismiss (self->toast);
  g_set_weak_pointer (&self->toast, adw_toast_new (""));
  adw_toast_set_custom_title (self->toast, g_object_new (GTK_TYPE_LABEL, "label", valid, "wrap",
                                                         TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                                         "max-width-chars", 90, NULL));
  adw_toast_set_timeout (self->toast, 3 + strlen (valid) / 15);
  adw_toast_overlay_add_toast (self->toasts, self->toast);
  for (GtkWidget *child = gtk_widget_get_first_child (GTK_WIDGET (self->toasts)); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (child != adw_toast_overlay_get_child (self->toasts))
      mr_widget_label_parts (child, GTK_TYPE_BUTTON, _ ("Dismiss"));
}

static void
set_document (MrMainWindow *self, MrWorkspace *workspace)
{
  g_autofree char *name = g_filename_display_basename (mr_workspace_get_path (workspace));
  g_autofree char *title = g_strdup_printf ("%s – Millrace", name);

  self->document = mr_document_new (workspace);
  self->workbench = MR_WORKBENCH (mr_workbench_new (self->document));
  self->welcome = NULL;
  g_signal_connect_object (self->document, "message", G_CALLBACK (show_message), self,
                           G_CONNECT_SWAPPED);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "doc",
                                  mr_workbench_get_actions (self->workbench));
  adw_toast_overlay_set_child (self->toasts, GTK_WIDGET (self->workbench));
  gtk_window_set_title (GTK_WINDOW (self), title);
  mr_widget_set_label (self, title);
  mr_keys_add_undo (GTK_WINDOW (self), self->document);
  mr_state_add_recent (mr_document_get_path (self->document));
}

static void
show_object (MrMainWindow *self, const char *name)
{
  const MrProject *project = mr_document_get_project (self->document);
  MrPath path = { .object = mr_project_find (project, MR_OBJECT_MAPPING, name, NULL), .item = -1 };
  g_autoptr (GError) error = NULL;

  if (path.object != NULL || mr_path_resolve (project, name, &path, &error))
    mr_document_show (self->document, path.object->kind, path.object->name,
                      path.component != NULL ? path.component->name : NULL, path.item);
  else
    show_message (self, error->message);
}

static gpointer
open_workspace (gpointer data, GCancellable *cancellable, GError **error)
{
  Opening *opening = data;

  if (opening->way == EXAMPLE)
    opening->workspace = mr_example_open (opening->path, cancellable, error);
  else if (opening->way == CREATE)
    opening->workspace = mr_workspace_create (opening->path, error);
  else
    opening->workspace = mr_workspace_open (opening->path, error);
  return NULL;
}

static void
opened (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrMainWindow *self = owner;
  Opening *opening = data;

  if (error != NULL)
    {
      mr_welcome_page_set_state (self->welcome, FALSE, error);
      return;
    }
  set_document (self, g_steal_pointer (&opening->workspace));
  if (opening->object != NULL)
    show_object (self, opening->object);
  if (opening->files != NULL)
    mr_add_dropped_files (GTK_WIDGET (self), self->document, opening->files);
}

/* A window holds one repository for life, so a second gets a window of its own. */
static void
start_opening (MrMainWindow *self, Way way, const char *path, const char *object)
{
  Opening *opening = g_new0 (Opening, 1);

  opening->way = way;
  opening->path = g_strdup (path);
  opening->object = g_strdup (object);
  opening->files = way == CREATE ? g_steal_pointer (&self->dropped) : NULL;
  if (self->document != NULL)
    {
      self = mr_main_window_new (gtk_window_get_application (GTK_WINDOW (self)));
      gtk_window_present (GTK_WINDOW (self));
    }
  mr_welcome_page_set_state (self->welcome, TRUE, NULL);
  mr_worker_run_latest (self, &self->opening, &(MrWork){ open_workspace, opened, opening_free },
                        opening);
}

static void
new_chosen (gpointer self, GSList *files)
{
  const char *typed = g_file_peek_path (files->data);
  g_autofree char *path = g_strconcat (typed, g_str_has_suffix (typed, SUFFIX) ? "" : SUFFIX, NULL);

  start_opening (self, CREATE, path, NULL);
}

/* @data (GFile; nullable) is added to the new repository, which is suggested beside it. */
static void
ask_for_new (MrMainWindow *self, GSList *data)
{
  GtkFileChooser *chooser = mr_chooser_new (
      self, _ ("New Repository"), GTK_FILE_CHOOSER_ACTION_SAVE, _ ("C_reate"), new_chosen);
  g_autofree char *folder =
      data != NULL ? g_path_get_dirname (g_file_peek_path (data->data)) : NULL;

  g_clear_slist (&self->dropped, g_object_unref);
  for (; data != NULL; data = data->next)
    self->dropped = g_slist_append (self->dropped, g_object_ref (data->data));
  gtk_file_chooser_set_current_name (chooser, "design" SUFFIX);
  mr_chooser_show (chooser, folder);
}

static void
act_new (GSimpleAction *action, GVariant *unused, gpointer self)
{
  ask_for_new (self, NULL);
}

static void
open_chosen (gpointer self, GSList *files)
{
  start_opening (self, OPEN, g_file_peek_path (files->data), NULL);
}

static void
add_filter (GtkFileChooser *chooser, const char *name, const char *pattern)
{
  g_autoptr (GtkFileFilter) filter = gtk_file_filter_new ();

  gtk_file_filter_set_name (filter, name);
  gtk_file_filter_add_pattern (filter, pattern);
  gtk_file_chooser_add_filter (chooser, filter);
}

static void
act_open (GSimpleAction *action, GVariant *unused, gpointer self)
{
  GtkFileChooser *chooser = mr_chooser_new (self, _ ("Open Repository"),
                                            GTK_FILE_CHOOSER_ACTION_OPEN, _ ("_Open"), open_chosen);

  add_filter (chooser, _ ("Millrace Repositories"), "*" SUFFIX);
  add_filter (chooser, _ ("All Files"), "*");
  mr_chooser_show (chooser, NULL);
}

static void
act_open_folder (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_chooser_show (mr_chooser_new (self, _ ("Open Exported Folder"),
                                   GTK_FILE_CHOOSER_ACTION_SELECT_FOLDER, _ ("_Open"), open_chosen),
                   NULL);
}

static void
act_open_path (GSimpleAction *action, GVariant *path, gpointer self)
{
  start_opening (self, OPEN, g_variant_get_bytestring (path), NULL);
}

static void
act_example (GSimpleAction *action, GVariant *unused, gpointer self)
{
  g_autofree char *folder = g_build_filename (g_get_user_data_dir (), "millrace", "example", NULL);

  start_opening (self, EXAMPLE, folder, MR_EXAMPLE_MAPPING);
}

static void
act_save (GSimpleAction *action, GVariant *unused, gpointer self)
{
  gtk_window_set_focus (self, NULL);
  show_message (self, _ ("Every change is saved as you make it."));
}

static void
act_shortcuts (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_main_menu_show_shortcuts (self);
}

static void
act_about (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_main_menu_show_about (self);
}

static gboolean
files_dropped (MrMainWindow *self, const GValue *value)
{
  GSList *files = g_value_get_boxed (value);
  g_autoptr (GSList) data = NULL;

  for (GSList *file = files; file != NULL; file = file->next)
    {
      const char *path = g_file_peek_path (file->data);

      if (path == NULL)
        show_message (self, _ ("Only files on this computer can be added. Copy them here first."));
      else if (g_str_has_suffix (path, SUFFIX) || mr_export_exists (path))
        start_opening (self, OPEN, path, NULL);
      else
        data = g_slist_append (data, file->data);
    }
  if (data != NULL && self->document != NULL)
    mr_add_dropped_files (GTK_WIDGET (self), self->document, data);
  else if (data != NULL)
    ask_for_new (self, data);
  return TRUE;
}

static gboolean
finish_closing (gpointer window)
{
  MrMainWindow *self = window;
  int width, height;

  gtk_window_get_default_size (window, &width, &height);
  mr_state_set_int ("width", width);
  mr_state_set_int ("height", height);
  mr_state_set_int ("maximized", gtk_window_is_maximized (window));
  if (self->workbench != NULL)
    mr_workbench_save_state (self->workbench);
  gtk_window_destroy (window);
  return G_SOURCE_REMOVE;
}

/* An entry saves what was typed just after it loses the focus, so the window waits for that. */
static void
start_closing (MrMainWindow *self)
{
  self->closing = TRUE;
  gtk_window_set_focus (GTK_WINDOW (self), NULL);
  g_idle_add_full (G_PRIORITY_DEFAULT_IDLE, finish_closing, g_object_ref (self), g_object_unref);
}

static void
ask_to_stop (MrMainWindow *self)
{
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (self), _ ("Stop Running?"),
      _ ("Closing the window stops the run. Its targets keep what was last committed.")));

  adw_message_dialog_add_responses (dialog, "close", _ ("_Keep Running"), "stop",
                                    _ ("_Stop and Close"), NULL);
  adw_message_dialog_set_response_appearance (dialog, "stop", ADW_RESPONSE_DESTRUCTIVE);
  g_signal_connect_object (dialog, "response::stop", G_CALLBACK (start_closing), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

static gboolean
mr_main_window_close_request (GtkWindow *window)
{
  MrMainWindow *self = MR_MAIN_WINDOW (window);

  if (self->closing)
    return TRUE;
  if (self->document != NULL && mr_document_is_busy (self->document))
    ask_to_stop (self);
  else
    start_closing (self);
  return TRUE;
}

static void
mr_main_window_dispose (GObject *object)
{
  MrMainWindow *self = MR_MAIN_WINDOW (object);

  mr_worker_cancel (&self->opening);
  g_clear_weak_pointer (&self->toast);
  g_clear_slist (&self->dropped, g_object_unref);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "doc", NULL);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_main_window_parent_class)->dispose (object);
}

static void
mr_main_window_class_init (MrMainWindowClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_main_window_dispose;
  GTK_WINDOW_CLASS (klass)->close_request = mr_main_window_close_request;
}

static void
mr_main_window_init (MrMainWindow *self)
{
  static const GActionEntry actions[] = {
    { "new", act_new },
    { "open", act_open },
    { "open-folder", act_open_folder },
    { "open-path", act_open_path, "ay" },
    { "example", act_example },
    { "save", act_save },
    { "shortcuts", act_shortcuts },
    { "about", act_about },
  };
  GtkDropTarget *drop = gtk_drop_target_new (GDK_TYPE_FILE_LIST, GDK_ACTION_COPY);
  GtkWindow *window = GTK_WINDOW (self);

  g_action_map_add_action_entries (G_ACTION_MAP (self), actions, G_N_ELEMENTS (actions), self);
  mr_keys_add (window);
  self->toasts = ADW_TOAST_OVERLAY (adw_toast_overlay_new ());
  self->welcome = g_object_new (MR_TYPE_WELCOME_PAGE, NULL);
  adw_toast_overlay_set_child (self->toasts, GTK_WIDGET (self->welcome));
  adw_application_window_set_content (ADW_APPLICATION_WINDOW (self), GTK_WIDGET (self->toasts));
  g_signal_connect_swapped (drop, "drop", G_CALLBACK (files_dropped), self);
  gtk_widget_add_controller (GTK_WIDGET (self->toasts), GTK_EVENT_CONTROLLER (drop));

  gtk_window_set_title (window, "Millrace");
  mr_widget_set_label (self, "Millrace");
  gtk_window_set_default_size (window, mr_state_get_int ("width", DEFAULT_WIDTH),
                               mr_state_get_int ("height", DEFAULT_HEIGHT));
  if (mr_state_get_int ("maximized", FALSE))
    gtk_window_maximize (window);
}

MrMainWindow *
mr_main_window_new (GtkApplication *application)
{
  return g_object_new (MR_TYPE_MAIN_WINDOW, "application", application, NULL);
}

void
mr_main_window_open (MrMainWindow *self, const char *path, const char *object)
{
  start_opening (self, OPEN, path, object);
}
