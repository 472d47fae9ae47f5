#include "shell/mr-navigator.h"

#include "shell/mr-navigator-row.h"
#include "shell/mr-object-dialogs.h"

struct _MrNavigator
{
  GtkWidget parent_instance;
  GtkWidget *search, *nothing, *list, *menu;
  MrDocument *document;
  MrOutline *outline;
  GtkSingleSelection *selection;
  MrPage *page; /* (nullable), weak */
};

G_DEFINE_FINAL_TYPE (MrNavigator, mr_navigator, GTK_TYPE_WIDGET)

static MrOutlineItem *
get_selected (MrNavigator *self)
{
  return gtk_single_selection_get_selected_item (self->selection);
}

static void
update_actions (MrNavigator *self)
{
  GtkWidget *widget = GTK_WIDGET (self);
  const MrOutlineItem *item = get_selected (self);
  gboolean object = item != NULL && item->role == MR_OUTLINE_OBJECT;
  gboolean editable = object && !mr_document_is_read_only (self->document);

  gtk_widget_action_set_enabled (widget, "navigator.open", object);
  gtk_widget_action_set_enabled (widget, "navigator.duplicate", editable);
  gtk_widget_action_set_enabled (widget, "navigator.rename", editable && !item->built_in);
  gtk_widget_action_set_enabled (widget, "navigator.remove", editable && !item->built_in);
  gtk_widget_action_set_enabled (widget, "navigator.add",
                                 editable && (item->reusable || item->kind == MR_OBJECT_DATASTORE)
                                     && self->page != NULL && mr_page_can_accept (self->page));
}

static void
select_row (MrNavigator *self, guint position)
{
  gtk_single_selection_set_selected (self->selection, position);
  if (position != GTK_INVALID_LIST_POSITION)
    gtk_widget_activate_action (self->list, "list.scroll-to-item", "u", position);
}

/* Returns: (nullable): the widget of the selected row, if that is near the view. */
static GtkWidget *
find_selected_widget (MrNavigator *self)
{
  GtkWidget *row = gtk_widget_get_first_child (self->list);

  while (row != NULL && !(gtk_widget_get_state_flags (row) & GTK_STATE_FLAG_SELECTED))
    row = gtk_widget_get_next_sibling (row);
  return row;
}

static void
focus_row (MrNavigator *self, guint position)
{
  select_row (self, position);
  if (find_selected_widget (self) != NULL)
    gtk_widget_grab_focus (find_selected_widget (self));
}

static void
update (MrNavigator *self)
{
  mr_outline_update (self->outline, mr_document_get_project (self->document),
                     gtk_editable_get_text (GTK_EDITABLE (self->search)));
  gtk_widget_set_visible (self->nothing,
                          g_list_model_get_n_items (G_LIST_MODEL (self->selection)) == 0);
  update_actions (self);
}

static void
search_changed (MrNavigator *self)
{
  update (self);
  if (*gtk_editable_get_text (GTK_EDITABLE (self->search)) != '\0')
    select_row (self, mr_outline_get_first_match (self->outline));
  else
    mr_navigator_set_page (self, self->page);
}

static void
stop_search (MrNavigator *self)
{
  gtk_editable_set_text (GTK_EDITABLE (self->search), "");
}

static void
expand_selected (MrNavigator *self, gboolean expanded)
{
  mr_outline_set_expanded (self->outline, get_selected (self), expanded);
  update (self);
}

static void
open_selected (MrNavigator *self)
{
  g_autoptr (MrOutlineItem) item = NULL;

  if (!g_set_object (&item, get_selected (self)))
    return;
  if (item->role == MR_OUTLINE_OBJECT)
    mr_document_show (self->document, item->kind, item->name, NULL, -1);
  else
    expand_selected (self, !item->expanded);
}

static void
activate_row (MrNavigator *self, guint position)
{
  focus_row (self, position);
  open_selected (self);
}

static void
show_menu (MrNavigator *self)
{
  GtkWidget *row = find_selected_widget (self);
  graphene_rect_t box;

  if (row == NULL || get_selected (self)->role != MR_OUTLINE_OBJECT
      || !gtk_widget_compute_bounds (row, GTK_WIDGET (self), &box))
    return;
  gtk_popover_set_pointing_to (
      GTK_POPOVER (self->menu),
      &(GdkRectangle){ box.origin.x, box.origin.y, box.size.width, box.size.height });
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

static void
act_at_position (GtkWidget *widget, const char *action, GVariant *position)
{
  MrNavigator *self = MR_NAVIGATOR (widget);

  focus_row (self, g_variant_get_uint32 (position));
  if (g_str_equal (action, "navigator.toggle"))
    expand_selected (self, !get_selected (self)->expanded);
  else
    show_menu (self);
}

static void
act_on_selected (GtkWidget *widget, const char *action, GVariant *unused)
{
  MrNavigator *self = MR_NAVIGATOR (widget);
  g_autoptr (MrOutlineItem) item = g_object_ref (get_selected (self));

  if (g_str_equal (action, "navigator.open"))
    open_selected (self);
  else if (g_str_equal (action, "navigator.rename"))
    mr_object_ask_rename (widget, self->document, item->kind, item->name);
  else if (g_str_equal (action, "navigator.duplicate"))
    mr_object_ask_duplicate (widget, self->document, item->kind, item->name);
  else if (g_str_equal (action, "navigator.remove"))
    mr_object_ask_remove (widget, self->document, item->kind, item->name);
  else if (self->page != NULL)
    mr_page_accept (
        self->page,
        &(MrDrag){ item->reusable ? MR_COMPONENT_REUSE : MR_COMPONENT_SOURCE, item->name });
}

static gboolean
add_by_key (MrNavigator *self, guint key, GdkModifierType state)
{
  if ((key != GDK_KEY_Return && key != GDK_KEY_KP_Enter) || !(state & GDK_CONTROL_MASK))
    return FALSE;
  gtk_widget_activate_action (GTK_WIDGET (self), "navigator.add", NULL);
  return TRUE;
}

static gboolean
search_key_pressed (MrNavigator *self, guint key, guint code, GdkModifierType state)
{
  if (key != GDK_KEY_Down)
    return add_by_key (self, key, state);
  if (g_list_model_get_n_items (G_LIST_MODEL (self->selection)) > 0)
    focus_row (self, get_selected (self) != NULL
                         ? gtk_single_selection_get_selected (self->selection)
                         : 0);
  return TRUE;
}

static void
focus_parent (MrNavigator *self, guint depth)
{
  for (guint i = gtk_single_selection_get_selected (self->selection); i > 0; i--)
    {
      g_autoptr (MrOutlineItem) item =
          g_list_model_get_item (G_LIST_MODEL (self->selection), i - 1);

      if (item->depth < depth)
        {
          focus_row (self, i - 1);
          return;
        }
    }
}

static gboolean
list_key_pressed (MrNavigator *self, guint key, guint code, GdkModifierType state)
{
  const MrOutlineItem *item = get_selected (self);

  if (item == NULL)
    return FALSE;
  if (key == GDK_KEY_Menu || (key == GDK_KEY_F10 && (state & GDK_SHIFT_MASK)))
    show_menu (self);
  else if (key == GDK_KEY_Left && (item->children == 0 || !item->expanded))
    focus_parent (self, item->depth);
  else if (key == GDK_KEY_Left || key == GDK_KEY_Right)
    expand_selected (self, key == GDK_KEY_Right);
  else
    return add_by_key (self, key, state);
  return TRUE;
}

static void
mr_navigator_dispose (GObject *object)
{
  MrNavigator *self = MR_NAVIGATOR (object);

  if (self->selection != NULL)
    g_signal_handlers_disconnect_by_data (self->selection, self);
  while (gtk_widget_get_first_child (GTK_WIDGET (self)) != NULL)
    gtk_widget_unparent (gtk_widget_get_first_child (GTK_WIDGET (self)));
  g_clear_weak_pointer (&self->page);
  g_clear_object (&self->selection);
  g_clear_pointer (&self->outline, mr_outline_free);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_navigator_parent_class)->dispose (object);
}

static void
mr_navigator_class_init (MrNavigatorClass *klass)
{
  static const char *const actions[] = { "navigator.open", "navigator.add", "navigator.rename",
                                         "navigator.duplicate", "navigator.remove" };
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_navigator_dispose;
  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/shell/mr-navigator.ui");
  gtk_widget_class_bind_template_child (widget_class, MrNavigator, search);
  gtk_widget_class_bind_template_child (widget_class, MrNavigator, nothing);
  gtk_widget_class_bind_template_child (widget_class, MrNavigator, list);
  gtk_widget_class_bind_template_child (widget_class, MrNavigator, menu);
  gtk_widget_class_bind_template_callback (widget_class, search_changed);
  gtk_widget_class_bind_template_callback (widget_class, stop_search);
  gtk_widget_class_bind_template_callback (widget_class, open_selected);
  gtk_widget_class_bind_template_callback (widget_class, activate_row);
  gtk_widget_class_bind_template_callback (widget_class, search_key_pressed);
  gtk_widget_class_bind_template_callback (widget_class, list_key_pressed);

  for (gsize i = 0; i < G_N_ELEMENTS (actions); i++)
    gtk_widget_class_install_action (widget_class, actions[i], NULL, act_on_selected);
  gtk_widget_class_install_action (widget_class, "navigator.toggle", "u", act_at_position);
  gtk_widget_class_install_action (widget_class, "navigator.menu-at", "u", act_at_position);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_F2, 0, "navigator.rename", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Delete, 0, "navigator.remove", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_d, GDK_CONTROL_MASK,
                                       "navigator.duplicate", NULL);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Return, GDK_CONTROL_MASK,
                                       "navigator.add", NULL);
}

static void
mr_navigator_init (MrNavigator *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->outline = mr_outline_new ();
  self->selection = gtk_single_selection_new (g_object_ref (mr_outline_get_items (self->outline)));
  gtk_single_selection_set_autoselect (self->selection, FALSE);
  gtk_list_view_set_model (GTK_LIST_VIEW (self->list), GTK_SELECTION_MODEL (self->selection));
  g_signal_connect_swapped (self->selection, "notify::selected-item", G_CALLBACK (update_actions),
                            self);
}

GtkWidget *
mr_navigator_pane_new (MrDocument *document)
{
  MrNavigator *self = g_object_new (MR_TYPE_NAVIGATOR, NULL);
  g_autoptr (GtkListItemFactory) factory = mr_navigator_row_factory_new (document);

  self->document = g_object_ref (document);
  gtk_list_view_set_factory (GTK_LIST_VIEW (self->list), factory);
  g_signal_connect_object (document, "changed", G_CALLBACK (update), self, G_CONNECT_SWAPPED);
  update (self);
  return GTK_WIDGET (self);
}

void
mr_navigator_focus_search (MrNavigator *self)
{
  gtk_widget_grab_focus (self->search);
  gtk_editable_select_region (GTK_EDITABLE (self->search), 0, -1);
}

void
mr_navigator_set_page (MrNavigator *self, MrPage *page)
{
  g_set_weak_pointer (&self->page, page);
  select_row (self, page != NULL ? mr_outline_locate (self->outline, mr_page_get_kind (page),
                                                      mr_page_get_name (page))
                                 : GTK_INVALID_LIST_POSITION);
  update_actions (self);
}
