/* The menus of the canvas. */
#include "canvas/mr-canvas-private.h"

static void
add_item (GMenu *menu, const char *label, const char *action, const char *accelerator)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, action);

  if (accelerator != NULL)
    g_menu_item_set_attribute (item, "accel", "s", accelerator);
  g_menu_append_item (menu, item);
}

static void
add_if_enabled (MrCanvas *self, GMenu *menu, const char *label, const char *action,
                const char *accelerator)
{
  if (g_action_group_get_action_enabled (G_ACTION_GROUP (self->actions), strchr (action, '.') + 1))
    add_item (menu, label, action, accelerator);
}

static void
add_kind (GMenu *menu, const char *label, const char *action, MrComponentKind kind)
{
  g_autoptr (GMenuItem) item = g_menu_item_new (label, NULL);

  g_menu_item_set_action_and_target (item, action, "u", kind);
  g_menu_append_item (menu, item);
}

/* Returns: (transfer none) */
static GMenu *
add_section (GMenu *menu)
{
  g_autoptr (GMenu) section = g_menu_new ();

  g_menu_append_section (menu, NULL, G_MENU_MODEL (section));
  return section;
}

static void
add_components (GMenu *menu, gboolean with_input)
{
  for (guint i = 0; i < MR_N_COMPONENT_KINDS; i++)
    {
      const MrComponentSpec *spec = mr_component_kind_get_spec (mr_component_kind_get_nth (i));

      if (!with_input || spec->variadic || spec->ports[0] != NULL)
        add_kind (menu, _ (spec->title), "canvas.fulfil", spec->kind);
    }
}

static void
add_component_submenu (GMenu *menu, const char *label, gboolean with_input)
{
  g_autoptr (GMenu) submenu = g_menu_new ();

  add_components (submenu, with_input);
  g_menu_append_submenu (menu, label, G_MENU_MODEL (submenu));
}

static void
fill_for_nodes (MrCanvas *self, GMenu *menu)
{
  const MrCard *card = mr_canvas_node_get_card (self->selection->pdata[0]);
  MrComponentKind kind = card->node->component->kind;
  GMenu *section = add_section (menu);

  add_if_enabled (self, section, _ ("_Edit"), "canvas.edit", "F2");
  add_if_enabled (self, section,
                  kind == MR_COMPONENT_REUSE ? _ ("_Open Mapping") : _ ("_Open Datastore"),
                  "canvas.open", NULL);
  add_if_enabled (self, section, _ ("Show _Lineage"), "canvas.lineage", NULL);
  add_if_enabled (self, section, _ ("_Map by Name"), "canvas.auto-map", NULL);
  add_if_enabled (self, section,
                  kind == MR_COMPONENT_SOURCE ? _ ("_Use as Target") : _ ("_Use as Source"),
                  "canvas.turn-round", NULL);
  if (card->columns->len > 0)
    add_item (section, card->collapsed ? _ ("S_how All Columns") : _ ("_Hide Unused Columns"),
              "canvas.fold", "<Control>u");

  if (self->request.after[0] != NULL)
    {
      section = add_section (menu);
      add_component_submenu (section, _ ("_Add After"), TRUE);
      add_kind (section, _ ("_New Target From Here…"), "canvas.fulfil", MR_COMPONENT_TARGET);
    }

  section = add_section (menu);
  add_item (section, _ ("Cu_t"), "canvas.cut", "<Control>x");
  add_item (section, _ ("_Copy"), "canvas.copy", "<Control>c");
  add_item (section, _ ("Du_plicate"), "canvas.duplicate", "<Control>d");
  add_if_enabled (self, section, self->column != NULL ? _ ("_Remove Column") : _ ("_Delete"),
                  "canvas.delete", "Delete");
}

static void
fill_for_background (GMenu *menu)
{
  GMenu *section = add_section (menu);

  add_component_submenu (section, _ ("_Add"), FALSE);
  add_item (section, _ ("_Paste"), "canvas.paste", "<Control>v");
  add_item (section, _ ("_Select All"), "canvas.select-all", "<Control>a");
  section = add_section (menu);
  add_item (section, _ ("A_rrange"), "canvas.lay-out", "<Control>l");
  add_item (section, _ ("_Fit to Window"), "canvas.zoom-fit", "<Control>9");
}

static void
pop_up (MrCanvas *self, GMenu *menu, graphene_point_t point)
{
  g_clear_pointer (&self->menu, gtk_widget_unparent);
  self->menu = gtk_popover_menu_new_from_model (G_MENU_MODEL (menu));
  gtk_widget_set_parent (self->menu, GTK_WIDGET (self));
  gtk_widget_set_halign (self->menu, GTK_ALIGN_START);
  mr_widget_set_label (self->menu, _ ("Canvas menu"));
  gtk_popover_set_has_arrow (GTK_POPOVER (self->menu), FALSE);
  gtk_popover_set_pointing_to (GTK_POPOVER (self->menu),
                               &(GdkRectangle){ (int) point.x, (int) point.y, 1, 1 });
  gtk_popover_popup (GTK_POPOVER (self->menu));
}

void
mr_canvas_pop_up_context (MrCanvas *self, graphene_point_t point)
{
  g_autoptr (GMenu) menu = g_menu_new ();

  if (self->document == NULL)
    return;
  mr_canvas_prepare_request (self, self->link,
                             self->link == NULL && self->selection->len == 0 ? &point : NULL);
  if (self->link != NULL)
    {
      add_component_submenu (menu, _ ("_Insert"), TRUE);
      add_item (menu, _ ("_Remove Link"), "canvas.delete", "Delete");
    }
  else if (self->selection->len > 0)
    fill_for_nodes (self, menu);
  else
    fill_for_background (menu);
  pop_up (self, menu, point);
}

void
mr_canvas_pop_up_components (MrCanvas *self, graphene_point_t point)
{
  g_autoptr (GMenu) menu = g_menu_new ();

  add_components (menu, TRUE);
  pop_up (self, menu, point);
}

void
mr_canvas_pop_up_datastore (MrCanvas *self, graphene_point_t point)
{
  g_autoptr (GMenu) menu = g_menu_new ();

  add_kind (menu, _ ("_Join With It"), "canvas.use-datastore", MR_COMPONENT_JOIN);
  add_kind (menu, _ ("_Look Up in It"), "canvas.use-datastore", MR_COMPONENT_LOOKUP);
  add_kind (menu, _ ("Add as _Source"), "canvas.use-datastore", MR_COMPONENT_SOURCE);
  add_kind (menu, _ ("Add as _Target"), "canvas.use-datastore", MR_COMPONENT_TARGET);
  pop_up (self, menu, point);
}
