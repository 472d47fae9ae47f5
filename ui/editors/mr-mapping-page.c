#include "editors/mr-mapping-page.h"

#include "base/mr-names.h"
#include "canvas/mr-canvas-pane.h"
#include "common/mr-state.h"
#include "editors/mr-component-editor.h"
#include "editors/mr-how-page.h"
#include "editors/mr-sql-page.h"
#include "operations/mr-when-page.h"
#include "panels/mr-history-panel.h"
#include "panels/mr-live-panel.h"
#include "panels/mr-preview-panel.h"
#include "panels/mr-run-button.h"
#include "warehouse/mr-mapping-actions.h"
#include "warehouse/mr-quality-view.h"

struct _MrMappingPage
{
  MrPage parent_instance;

  GtkStack *views;
  MrCanvasPane *pane;
  GtkWidget *toggles;
  GtkToggleButton *show_editor;
  AdwBin *run_slot, *editor_slot, *preview_slot;
  AdwBin *sql_slot, *how_slot, *when_slot, *live_slot, *runs_slot, *quality_slot;

  char *mapping;   /* what the parts were last given */
  char *component; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MrMappingPage, mr_mapping_page, MR_TYPE_PAGE)

static MrCanvas *
get_canvas (gpointer page)
{
  return mr_canvas_pane_get_canvas (MR_MAPPING_PAGE (page)->pane);
}

/* Returns: the part in @slot, which is made when it is first needed. */
static gpointer
get_part (MrMappingPage *self, AdwBin *slot, GtkWidget *(*create) (MrDocument *document))
{
  if (adw_bin_get_child (slot) == NULL)
    adw_bin_set_child (slot, create (mr_page_get_document (MR_PAGE (self))));
  return adw_bin_get_child (slot);
}

static gboolean
is_wanted (MrMappingPage *self, AdwBin *slot)
{
  return adw_bin_get_child (slot) != NULL
         || gtk_stack_get_visible_child (self->views) == GTK_WIDGET (slot);
}

static void
mark_draft (MrMappingPage *self)
{
  g_autofree char *draft = mr_state_dup_draft (
      mr_document_get_path (mr_page_get_document (MR_PAGE (self))), self->mapping);

  gtk_stack_page_set_needs_attention (gtk_stack_get_page (self->views, GTK_WIDGET (self->sql_slot)),
                                      draft != NULL);
}

static void
show_view (MrMappingPage *self)
{
  if (self->mapping == NULL || gtk_stack_get_visible_child (self->views) == NULL)
    return;
  mark_draft (self);
  gtk_widget_set_sensitive (self->toggles,
                            g_str_equal (gtk_stack_get_visible_child_name (self->views), "design"));
  if (is_wanted (self, self->sql_slot))
    mr_sql_page_set_mapping (get_part (self, self->sql_slot, mr_sql_page_new), self->mapping);
  if (is_wanted (self, self->how_slot))
    mr_how_page_set_mapping (get_part (self, self->how_slot, mr_how_page_new), self->mapping);
  if (is_wanted (self, self->when_slot) && adw_bin_get_child (self->when_slot) == NULL)
    adw_bin_set_child (self->when_slot, mr_when_page_new (MR_PAGE (self)));
  if (is_wanted (self, self->live_slot))
    mr_live_panel_set_mapping (get_part (self, self->live_slot, mr_live_panel_new), self->mapping);
  if (is_wanted (self, self->quality_slot) && adw_bin_get_child (self->quality_slot) == NULL)
    adw_bin_set_child (self->quality_slot, mr_quality_view_new (MR_PAGE (self)));
  if (is_wanted (self, self->runs_slot))
    mr_history_panel_set_mapping (get_part (self, self->runs_slot, mr_history_panel_new),
                                  self->mapping);
}

static void
show_component (MrMappingPage *self)
{
  mr_set_string (&self->component, mr_canvas_get_current (get_canvas (self)));
  mr_component_editor_show (get_part (self, self->editor_slot, mr_component_editor_new),
                            self->mapping, self->component);
  mr_preview_panel_show (get_part (self, self->preview_slot, mr_preview_panel_new), self->mapping,
                         self->component);
}

static void
follow_selection (MrMappingPage *self)
{
  if (g_strcmp0 (self->component, mr_canvas_get_current (get_canvas (self))) != 0)
    show_component (self);
}

static void
edit_item (MrMappingPage *self, int item)
{
  gtk_toggle_button_set_active (self->show_editor, TRUE);
  mr_component_editor_focus_item (get_part (self, self->editor_slot, mr_component_editor_new),
                                  item);
}

static void
mr_mapping_page_refresh (MrPage *page)
{
  MrMappingPage *self = MR_MAPPING_PAGE (page);
  gboolean named = g_strcmp0 (self->mapping, mr_page_get_name (page)) != 0;

  mr_set_string (&self->mapping, mr_page_get_name (page));
  mr_canvas_show (get_canvas (self), mr_page_get_document (page), self->mapping);
  mr_mapping_actions_update (page);
  if (!named)
    return;
  mr_run_button_set_mapping (get_part (self, self->run_slot, mr_run_button_new), self->mapping);
  show_component (self);
  show_view (self);
}

static void
mr_mapping_page_reveal (MrPage *page, const char *component, int item)
{
  if (component == NULL)
    return;
  gtk_stack_set_visible_child_name (MR_MAPPING_PAGE (page)->views, "design");
  mr_canvas_reveal (get_canvas (page), component);
  edit_item (MR_MAPPING_PAGE (page), item);
}

static void
mr_mapping_page_accept (MrPage *page, const MrDrag *drag)
{
  gtk_stack_set_visible_child_name (MR_MAPPING_PAGE (page)->views, "design");
  mr_canvas_add (get_canvas (page), drag);
}

static gboolean
mr_mapping_page_grab_focus (GtkWidget *widget)
{
  return gtk_widget_is_ancestor (GTK_WIDGET (get_canvas (widget)),
                                 gtk_stack_get_visible_child (MR_MAPPING_PAGE (widget)->views))
         && gtk_widget_grab_focus (GTK_WIDGET (get_canvas (widget)));
}

static void
mr_mapping_page_dispose (GObject *object)
{
  g_clear_pointer (&MR_MAPPING_PAGE (object)->mapping, g_free);
  g_clear_pointer (&MR_MAPPING_PAGE (object)->component, g_free);
  G_OBJECT_CLASS (mr_mapping_page_parent_class)->dispose (object);
}

static void
mr_mapping_page_class_init (MrMappingPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_mapping_page_dispose;
  widget_class->grab_focus = mr_mapping_page_grab_focus;
  MR_PAGE_CLASS (klass)->refresh = mr_mapping_page_refresh;
  MR_PAGE_CLASS (klass)->reveal = mr_mapping_page_reveal;
  MR_PAGE_CLASS (klass)->accept = mr_mapping_page_accept;

  mr_mapping_actions_install (widget_class);
  g_type_ensure (MR_TYPE_CANVAS_PANE);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/canvas/mr-mapping-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, views);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, pane);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, toggles);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, show_editor);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, run_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, editor_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, preview_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, sql_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, how_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, when_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, live_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, runs_slot);
  gtk_widget_class_bind_template_child (widget_class, MrMappingPage, quality_slot);
  gtk_widget_class_bind_template_callback (widget_class, show_view);
}

static void
mr_mapping_page_init (MrMappingPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_object (get_canvas (self), "selection-changed", G_CALLBACK (follow_selection),
                           self, G_CONNECT_SWAPPED);
  g_signal_connect_object (get_canvas (self), "activated", G_CALLBACK (edit_item), self,
                           G_CONNECT_SWAPPED);
}

MrPage *
mr_mapping_page_new (MrDocument *document, const char *name)
{
  return mr_page_new (MR_TYPE_MAPPING_PAGE, document, MR_OBJECT_MAPPING, name);
}
