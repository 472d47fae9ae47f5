#include "shell/mr-tabs.h"

#include "km/mr-module.h"
#include "operations/mr-agent-panel.h"
#include "panels/mr-history-panel.h"
#include "panels/mr-journals-panel.h"
#include "query/mr-query-panel.h"
#include "query/mr-usage-panel.h"
#include "review/mr-review-panel.h"
#include "shell/mr-pages.h"
#include "shell/mr-start-page.h"

struct _MrTabs
{
  GtkBox parent_instance;
  GtkWidget *bar, *stack, *start;
  AdwTabView *view;
  MrDocument *document;
  GtkWidget *query, *usage, *history, *journals, *review, *agent; /* (nullable), weak */
};

static guint switched;

G_DEFINE_FINAL_TYPE (MrTabs, mr_tabs, GTK_TYPE_BOX)

static void
page_selected (MrTabs *self)
{
  AdwTabPage *front = adw_tab_view_get_selected_page (self->view);

  gtk_widget_set_visible (self->bar, front != NULL);
  gtk_stack_set_visible_child (GTK_STACK (self->stack),
                               front != NULL ? GTK_WIDGET (self->view) : self->start);
  /* A page that changed while it was behind is laid out only now, which its ancestors must expect.
   */
  if (front != NULL)
    gtk_widget_queue_resize (adw_tab_page_get_child (front));
  /* AdwTabView leaves the pages behind for screen readers to find. */
  for (int i = 0; i < adw_tab_view_get_n_pages (self->view); i++)
    {
      AdwTabPage *tab = adw_tab_view_get_nth_page (self->view, i);

      gtk_accessible_update_state (GTK_ACCESSIBLE (adw_tab_page_get_child (tab)),
                                   GTK_ACCESSIBLE_STATE_HIDDEN, tab != front, -1);
    }
  g_signal_emit (self, switched, 0);
}

static AdwTabPage *
add_tab (MrTabs *self, GtkWidget *child, const char *icon_name)
{
  g_autoptr (GIcon) icon = g_themed_icon_new (icon_name);
  AdwTabPage *tab = adw_tab_view_append (self->view, child);

  adw_tab_page_set_icon (tab, icon);
  mr_widget_label_parts (self->bar, GTK_TYPE_BUTTON, _ ("Close Tab"));
  return tab;
}

static AdwTabPage *
find_tab (MrTabs *self, MrObjectKind kind, const char *name)
{
  for (int i = 0; i < adw_tab_view_get_n_pages (self->view); i++)
    {
      AdwTabPage *tab = adw_tab_view_get_nth_page (self->view, i);
      gpointer page = adw_tab_page_get_child (tab);

      if (MR_IS_PAGE (page) && mr_page_get_kind (page) == kind
          && g_str_equal (mr_page_get_name (page), name))
        return tab;
    }
  return NULL;
}

/* Returns: (transfer full) (nullable): @name as the project or the built-in module spells it. */
static char *
resolve (MrTabs *self, MrObjectKind kind, const char *name, GError **error)
{
  const MrProject *project = mr_document_get_project (self->document);
  const MrObject *object =
      mr_project_find (project, kind, name, kind == MR_OBJECT_MODULE ? NULL : error);
  g_autoptr (MrModule) module = NULL;

  if (object != NULL)
    return g_strdup (object->name);
  if (kind == MR_OBJECT_MODULE)
    module = mr_module_find (project, name, error);
  return module != NULL ? g_strdup (module->path) : NULL;
}

static void
show_object (MrTabs *self, MrObjectKind kind, const char *typed, const char *component, int item)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *name = resolve (self, kind, typed, &error);
  AdwTabPage *tab;

  if (name == NULL)
    {
      mr_document_notify (self->document, error->message);
      return;
    }
  tab = find_tab (self, kind, name);
  if (tab == NULL)
    {
      MrPage *page = mr_pages_new (self->document, kind, name);

      if (page == NULL)
        return;
      tab = add_tab (self, GTK_WIDGET (page), mr_object_kind_get_icon (kind));
      g_object_bind_property (page, "object-name", tab, "title", G_BINDING_SYNC_CREATE);
    }
  adw_tab_view_set_selected_page (self->view, tab);
  if (component != NULL || item >= 0)
    mr_page_reveal (MR_PAGE (adw_tab_page_get_child (tab)), component, item);
}

static void
object_removed (MrTabs *self, MrObjectKind kind, const char *name)
{
  AdwTabPage *tab = find_tab (self, kind, name);

  if (tab != NULL)
    adw_tab_view_close_page (self->view, tab);
}

static void
mr_tabs_dispose (GObject *object)
{
  MrTabs *self = MR_TABS (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->view, self);
  g_clear_weak_pointer (&self->history);
  g_clear_weak_pointer (&self->journals);
  g_clear_weak_pointer (&self->query);
  g_clear_weak_pointer (&self->usage);
  g_clear_weak_pointer (&self->agent);
  g_clear_weak_pointer (&self->review);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_tabs_parent_class)->dispose (object);
}

static void
mr_tabs_class_init (MrTabsClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_tabs_dispose;
  switched = g_signal_new ("switched", MR_TYPE_TABS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                           G_TYPE_NONE, 0);
  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/shell/mr-tabs.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTabs, bar);
  gtk_widget_class_bind_template_child (widget_class, MrTabs, stack);
  gtk_widget_class_bind_template_child (widget_class, MrTabs, start);
  gtk_widget_class_bind_template_child (widget_class, MrTabs, view);
  gtk_widget_class_bind_template_callback (widget_class, page_selected);
}

static void
mr_tabs_init (MrTabs *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_tabs_new (MrDocument *document)
{
  MrTabs *self = g_object_new (MR_TYPE_TABS, NULL);

  self->document = g_object_ref (document);
  adw_bin_set_child (ADW_BIN (self->start), mr_start_page_new (document));
  g_signal_connect_object (document, "show", G_CALLBACK (show_object), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "removed", G_CALLBACK (object_removed), self,
                           G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

MrPage *
mr_tabs_get_page (MrTabs *self)
{
  AdwTabPage *tab = adw_tab_view_get_selected_page (self->view);
  gpointer page = tab != NULL ? adw_tab_page_get_child (tab) : NULL;

  return MR_IS_PAGE (page) ? page : NULL;
}

/* Shows the one tab that holds *@panel. */
static void
show_panel (MrTabs *self, GtkWidget **panel, GtkWidget *(*create) (MrDocument *document),
            const char *title, const char *icon_name)
{
  if (*panel == NULL || gtk_widget_get_parent (*panel) == NULL)
    {
      g_set_weak_pointer (panel, create (self->document));
      adw_tab_page_set_title (add_tab (self, *panel, icon_name), title);
    }
  adw_tab_view_set_selected_page (self->view, adw_tab_view_get_page (self->view, *panel));
}

void
mr_tabs_show_history (MrTabs *self)
{
  show_panel (self, &self->history, mr_history_panel_new, _ ("History"),
              "document-open-recent-symbolic");
}

void
mr_tabs_show_journals (MrTabs *self)
{
  show_panel (self, &self->journals, mr_journals_panel_new, _ ("Journals"),
              "accessories-dictionary-symbolic");
}

void
mr_tabs_show_agent (MrTabs *self)
{
  show_panel (self, &self->agent, mr_agent_panel_new, _ ("Agent"), "mr-agent-symbolic");
}

void
mr_tabs_show_review (MrTabs *self, const char *view)
{
  show_panel (self, &self->review, mr_review_panel_new, _ ("Review"), "view-dual-symbolic");
  mr_review_panel_show (self->review, view);
}

void
mr_tabs_show_query (MrTabs *self)
{
  show_panel (self, &self->query, mr_query_panel_new, _ ("Query"), "utilities-terminal-symbolic");
  gtk_widget_grab_focus (self->query);
}

void
mr_tabs_show_usage (MrTabs *self)
{
  show_panel (self, &self->usage, mr_usage_panel_new, _ ("Usage"), "view-list-symbolic");
}

void
mr_tabs_close_current (MrTabs *self)
{
  AdwTabPage *tab = adw_tab_view_get_selected_page (self->view);

  if (tab != NULL)
    adw_tab_view_close_page (self->view, tab);
}
