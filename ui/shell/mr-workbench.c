#include "shell/mr-workbench.h"

#include "common/mr-chooser.h"
#include "common/mr-state.h"
#include "review/mr-link-view.h"
#include "shell/mr-document-actions.h"
#include "shell/mr-main-menu.h"
#include "shell/mr-navigator.h"
#include "shell/mr-problems-panel.h"
#include "shell/mr-tabs.h"

#define NAVIGATOR_WIDTH 240

struct _MrWorkbench
{
  GtkBox parent_instance;
  AdwWindowTitle *title;
  AdwBin *menu;
  GtkPaned *across, *down;
  GtkWidget *undo, *redo, *read_only, *context_button, *context_name;
  GtkWidget *problems_button, *problems_icon, *problems_count;
  GtkWidget *navigator, *tabs, *problems;
  MrDocument *document;
  GActionMap *actions;
  GStrv contexts; /* those in the menu */
};

G_DEFINE_FINAL_TYPE (MrWorkbench, mr_workbench, GTK_TYPE_BOX)

static GSimpleAction *
get_action (MrWorkbench *self, const char *name)
{
  return G_SIMPLE_ACTION (g_action_map_lookup_action (self->actions, name));
}

/* Returns: (transfer full): what the next step that way does, or NULL. */
static char *
describe_step (MrWorkbench *self, MrUndoDirection direction)
{
  const char *label = mr_document_get_undo_label (self->document, direction);

  if (label == NULL)
    return NULL;
  return g_strdup_printf (direction == MR_UNDO ? _ ("Undo: %s") : _ ("Redo: %s"), label);
}

static void
show_step (MrWorkbench *self, MrUndoDirection direction, GtkWidget *button, const char *action)
{
  g_autofree char *step = describe_step (self, direction);

  g_simple_action_set_enabled (get_action (self, action), step != NULL);
  gtk_widget_set_tooltip_text (button, step);
}

static void
list_contexts (MrWorkbench *self)
{
  g_autofree const char **contexts =
      mr_project_list_contexts (mr_document_get_project (self->document));
  g_autoptr (GMenu) menu = g_menu_new (), choices = g_menu_new (), more = g_menu_new ();

  if (self->contexts != NULL && g_strv_equal (contexts, (const char *const *) self->contexts))
    return;
  g_strfreev (self->contexts);
  self->contexts = g_strdupv ((GStrv) contexts);
  for (guint i = 0; contexts[i] != NULL; i++)
    {
      g_autoptr (GString) label = g_string_new (contexts[i]);
      g_autoptr (GMenuItem) item = NULL;

      /* A single underscore would mark a mnemonic. */
      g_string_replace (label, "_", "__", 0);
      item = g_menu_item_new (label->str, NULL);
      g_menu_item_set_action_and_target (item, "doc.context", "s", contexts[i]);
      g_menu_append_item (choices, item);
    }
  g_menu_append (more, _ ("_Manage Contexts…"), "doc.contexts");
  g_menu_append_section (menu, NULL, G_MENU_MODEL (choices));
  g_menu_append_section (menu, NULL, G_MENU_MODEL (more));
  gtk_menu_button_set_menu_model (GTK_MENU_BUTTON (self->context_button), G_MENU_MODEL (menu));
}

static void
show_context (MrWorkbench *self)
{
  const char *context = mr_document_get_context (self->document);

  g_simple_action_set_state (get_action (self, "context"), g_variant_new_string (context));
  gtk_label_set_text (GTK_LABEL (self->context_name), context);
  /* Runs go to another place than usual, which must be hard to miss. */
  gtk_widget_set_css_classes (
      self->context_button,
      (const char *[]){ g_str_equal (context, MR_DEFAULT_CONTEXT) ? "flat" : "other-context",
                        NULL });
}

static void
refresh (MrWorkbench *self)
{
  show_step (self, MR_UNDO, self->undo, "undo");
  show_step (self, MR_REDO, self->redo, "redo");
  list_contexts (self);
}

static void
count_problems (MrWorkbench *self)
{
  guint errors = mr_problems_panel_count (MR_PROBLEMS_PANEL (self->problems), FALSE);
  guint warnings = mr_problems_panel_count (MR_PROBLEMS_PANEL (self->problems), TRUE);
  g_autofree char *count = g_strdup_printf ("%u", errors + warnings);
  g_autofree char *summary =
      g_strdup_printf (_ ("Problems (errors: %u, warnings: %u)"), errors, warnings);

  gtk_image_set_from_icon_name (GTK_IMAGE (self->problems_icon),
                                errors > 0     ? "dialog-error-symbolic"
                                : warnings > 0 ? "dialog-warning-symbolic"
                                               : "object-select-symbolic");
  gtk_widget_set_css_classes (self->problems_icon, (const char *[]){ errors > 0     ? "error"
                                                                     : warnings > 0 ? "warning"
                                                                                    : NULL,
                                                                     NULL });
  gtk_label_set_text (GTK_LABEL (self->problems_count), count);
  gtk_widget_set_visible (self->problems_count, errors + warnings > 0);
  gtk_widget_set_tooltip_text (self->problems_button, summary);
  mr_widget_set_label (self->problems_button, summary);
}

static void
page_switched (MrWorkbench *self)
{
  mr_navigator_set_page (MR_NAVIGATOR (self->navigator), mr_tabs_get_page (MR_TABS (self->tabs)));
}

/* A step that changes nothing on the page in front is announced, or it would go unseen. */
static void
take_step (GSimpleAction *action, GVariant *unused, gpointer data)
{
  MrWorkbench *self = data;
  MrUndoDirection direction = action == get_action (self, "undo") ? MR_UNDO : MR_REDO;
  g_autoptr (MrProject) kept = mr_project_ref (mr_document_get_project (self->document));
  g_autofree char *step = describe_step (self, direction);
  g_autoptr (GError) error = NULL;
  MrPage *page = mr_tabs_get_page (MR_TABS (self->tabs));
  gconstpointer shown = page != NULL ? mr_page_get_object (page) : NULL;

  if (!mr_document_undo (self->document, direction, &error))
    mr_document_notify (self->document, error->message);
  else if (page == NULL || page != mr_tabs_get_page (MR_TABS (self->tabs))
           || shown == mr_page_get_object (page))
    mr_document_notify (self->document, step);
  refresh (self);
}

static void
choose_context (GSimpleAction *action, GVariant *name, gpointer self)
{
  mr_document_set_context (MR_WORKBENCH (self)->document, g_variant_get_string (name, NULL));
}

static void
search (GSimpleAction *action, GVariant *unused, gpointer self)
{
  gtk_widget_show (MR_WORKBENCH (self)->navigator);
  mr_navigator_focus_search (MR_NAVIGATOR (MR_WORKBENCH (self)->navigator));
}

static void
focus_page (GSimpleAction *action, GVariant *unused, gpointer self)
{
  MrPage *page = mr_tabs_get_page (MR_TABS (MR_WORKBENCH (self)->tabs));

  if (page == NULL || !gtk_widget_grab_focus (GTK_WIDGET (page)))
    gtk_widget_child_focus (page != NULL ? GTK_WIDGET (page) : MR_WORKBENCH (self)->tabs,
                            GTK_DIR_TAB_FORWARD);
}

static void
check (GSimpleAction *action, GVariant *unused, gpointer self)
{
  gtk_widget_show (MR_WORKBENCH (self)->problems);
  mr_problems_panel_check (MR_PROBLEMS_PANEL (MR_WORKBENCH (self)->problems));
}

static void
show_history (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_tabs_show_history (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
show_journals (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_tabs_show_journals (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
show_agent (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_tabs_show_agent (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
show_review (GSimpleAction *action, GVariant *view, gpointer self)
{
  mr_tabs_show_review (MR_TABS (MR_WORKBENCH (self)->tabs), g_variant_get_string (view, NULL));
}

static void
show_query (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_tabs_show_query (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
show_usage (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_tabs_show_usage (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
close_tab (GSimpleAction *action, GVariant *unused, gpointer self)
{
  mr_document_flush (MR_WORKBENCH (self)->document);
  mr_tabs_close_current (MR_TABS (MR_WORKBENCH (self)->tabs));
}

static void
add_toggle (MrWorkbench *self, const char *name, GtkWidget *widget)
{
  g_autoptr (GPropertyAction) action = g_property_action_new (name, widget, "visible");

  g_action_map_add_action (self->actions, G_ACTION (action));
}

static void
add_actions (MrWorkbench *self)
{
  static const GActionEntry entries[] = {
    { "undo", take_step },
    { "redo", take_step },
    { "search", search },
    { "focus-page", focus_page },
    { "check", check },
    { "history", show_history },
    { "journals", show_journals },
    { "agent", show_agent },
    { "review", show_review, "s" },
    { "query", show_query },
    { "usage", show_usage },
    { "close-tab", close_tab },
    { "context", NULL, "s", "''", choose_context },
  };

  self->actions = G_ACTION_MAP (g_simple_action_group_new ());
  g_action_map_add_action_entries (self->actions, entries, G_N_ELEMENTS (entries), self);
  add_toggle (self, "sidebar", self->navigator);
  add_toggle (self, "problems", self->problems);
  mr_document_actions_add (self->actions, GTK_WIDGET (self), self->document);
  g_simple_action_set_enabled (get_action (self, "usage"),
                               mr_document_get_history_path (self->document) != NULL);
  g_simple_action_set_enabled (get_action (self, "history"),
                               mr_document_get_history_path (self->document) != NULL);
}

static void
mr_workbench_dispose (GObject *object)
{
  MrWorkbench *self = MR_WORKBENCH (object);

  g_clear_object (&self->actions);
  g_clear_object (&self->document);
  g_clear_pointer (&self->contexts, g_strfreev);
  G_OBJECT_CLASS (mr_workbench_parent_class)->dispose (object);
}

static void
mr_workbench_class_init (MrWorkbenchClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_workbench_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/shell/mr-workbench.ui");
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, title);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, menu);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, across);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, down);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, undo);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, redo);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, read_only);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, context_button);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, context_name);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, problems_button);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, problems_icon);
  gtk_widget_class_bind_template_child (widget_class, MrWorkbench, problems_count);
}

static void
mr_workbench_init (MrWorkbench *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_main_menu_put (self->menu);
}

GtkWidget *
mr_workbench_new (MrDocument *document)
{
  MrWorkbench *self = g_object_new (MR_TYPE_WORKBENCH, NULL);
  g_autofree char *name = g_filename_display_basename (mr_document_get_path (document));
  g_autofree char *folder = mr_path_dup_display_folder (mr_document_get_path (document));

  self->document = g_object_ref (document);
  self->navigator = mr_navigator_pane_new (document);
  self->tabs = mr_tabs_new (document);
  self->problems = mr_problems_panel_new (document);
  gtk_widget_hide (self->problems);
  gtk_paned_set_start_child (self->across, self->navigator);
  gtk_paned_set_start_child (self->down, self->tabs);
  gtk_paned_set_end_child (self->down, self->problems);
  gtk_paned_set_position (self->across, mr_state_get_int ("navigator-width", NAVIGATOR_WIDTH));
  gtk_widget_set_visible (self->read_only, mr_document_is_read_only (document));
  gtk_box_insert_child_after (GTK_BOX (self), mr_link_bar_new (document), self->read_only);
  adw_window_title_set_title (self->title, name);
  adw_window_title_set_subtitle (self->title, folder);
  add_actions (self);

  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (show_context), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->problems, "changed", G_CALLBACK (count_problems), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->tabs, "switched", G_CALLBACK (page_switched), self,
                           G_CONNECT_SWAPPED);
  refresh (self);
  show_context (self);
  return GTK_WIDGET (self);
}

GActionGroup *
mr_workbench_get_actions (MrWorkbench *self)
{
  return G_ACTION_GROUP (self->actions);
}

void
mr_workbench_save_state (MrWorkbench *self)
{
  mr_state_set_int ("navigator-width", gtk_paned_get_position (self->across));
}
