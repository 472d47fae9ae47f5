#include "shell/mr-keys.h"

#define UNDO_KEYS "<Ctrl>z"
#define REDO_KEYS "<Ctrl><Shift>z|<Ctrl>y"

static const struct
{
  const char *keys, *action;
} shortcuts[] = {
  { "<Ctrl><Shift>n", "win.new" },
  { "<Ctrl>o", "win.open" },
  { "<Ctrl>question", "win.shortcuts" },
  { "<Ctrl>q", "app.quit" },
  { "<Ctrl>s", "win.save" },
  { "<Ctrl>n", "doc.new-mapping" },
  { "<Ctrl><Alt>n", "doc.new-from-sql" },
  { "<Ctrl>i", "doc.add-files" },
  { "<Ctrl><Shift>i", "doc.new-connection" },
  { "<Ctrl><Shift>e", "doc.export" },
  { "<Ctrl>k|<Ctrl>f", "doc.search" },
  { "<Ctrl>h", "doc.history" },
  { "<Ctrl><Shift>k", "doc.query" },
  { "<Ctrl>w", "doc.close-tab" },
  { "F6", "doc.focus-page" },
  { "F7", "doc.check" },
  { "F8", "doc.problems" },
  { "F9", "doc.sidebar" },
};

/* Shortcuts are captured, since GtkPaned has its own use for F6 and F8. */
static GtkShortcutController *
add_controller (GtkWindow *window)
{
  GtkEventController *controller = gtk_shortcut_controller_new ();

  gtk_event_controller_set_propagation_phase (controller, GTK_PHASE_CAPTURE);
  gtk_widget_add_controller (GTK_WIDGET (window), controller);
  return GTK_SHORTCUT_CONTROLLER (controller);
}

static void
add_shortcut (GtkShortcutController *controller, const char *keys, GtkShortcutAction *action)
{
  gtk_shortcut_controller_add_shortcut (
      controller, gtk_shortcut_new (gtk_shortcut_trigger_parse_string (keys), action));
}

void
mr_keys_add (GtkWindow *window)
{
  GtkShortcutController *controller = add_controller (window);

  for (gsize i = 0; i < G_N_ELEMENTS (shortcuts); i++)
    add_shortcut (controller, shortcuts[i].keys, gtk_named_action_new (shortcuts[i].action));
}

/* An entry does not tell whether it has anything to undo, so the window notes whether the one with
 * the focus has changed since it got the focus, and since the last edit was saved. */
static void
note_typing (GObject *window)
{
  g_object_set_data (window, "typed", GINT_TO_POINTER (TRUE));
}

/* GTK counts the text that the program put into an entry as typed, and would undo that too. */
static void
forget_typing (GObject *window)
{
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (window));

  g_object_set_data (window, "typed", NULL);
  if (GTK_IS_TEXT (focus) && gtk_editable_get_enable_undo (GTK_EDITABLE (focus)))
    {
      gtk_editable_set_enable_undo (GTK_EDITABLE (focus), FALSE);
      gtk_editable_set_enable_undo (GTK_EDITABLE (focus), TRUE);
    }
}

static void
follow_focus (GtkWindow *window, GParamSpec *spec, GSignalGroup *entry_signals)
{
  GtkWidget *focus = gtk_window_get_focus (window);

  g_signal_group_set_target (entry_signals, GTK_IS_TEXT (focus) ? focus : NULL);
  forget_typing (G_OBJECT (window));
}

static gboolean
take_step (GtkWidget *window, GVariant *unused, gpointer direction)
{
  GtkWidget *focus = gtk_window_get_focus (GTK_WINDOW (window));
  GtkTextBuffer *text =
      GTK_IS_TEXT_VIEW (focus) ? gtk_text_view_get_buffer (GTK_TEXT_VIEW (focus)) : NULL;
  gboolean undo = GPOINTER_TO_INT (direction) == MR_UNDO;

  if (g_object_get_data (G_OBJECT (window), "typed") != NULL
      || (text != NULL
          && (undo ? gtk_text_buffer_get_can_undo (text) : gtk_text_buffer_get_can_redo (text))))
    return FALSE;
  return gtk_widget_activate_action (window, undo ? "doc.undo" : "doc.redo", NULL);
}

void
mr_keys_add_undo (GtkWindow *window, MrDocument *document)
{
  GtkShortcutController *controller = add_controller (window);
  GSignalGroup *entry_signals = g_signal_group_new (GTK_TYPE_TEXT);

  g_signal_group_connect_swapped (entry_signals, "changed", G_CALLBACK (note_typing), window);
  g_signal_connect_data (window, "notify::focus-widget", G_CALLBACK (follow_focus), entry_signals,
                         (GClosureNotify) (GCallback) g_object_unref, 0);
  g_signal_connect_object (document, "changed", G_CALLBACK (forget_typing), window,
                           G_CONNECT_SWAPPED | G_CONNECT_AFTER);
  add_shortcut (controller, UNDO_KEYS,
                gtk_callback_action_new (take_step, GINT_TO_POINTER (MR_UNDO), NULL));
  add_shortcut (controller, REDO_KEYS,
                gtk_callback_action_new (take_step, GINT_TO_POINTER (MR_REDO), NULL));
}
