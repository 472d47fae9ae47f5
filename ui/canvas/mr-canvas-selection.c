/* What is selected: some nodes, one of their columns, or a link. */
#include "canvas/mr-canvas-private.h"

void
mr_canvas_set_selected (MrCanvas *self, MrCanvasNode *node, gboolean selected)
{
  if (selected == mr_canvas_node_is_selected (node))
    return;
  mr_canvas_node_set_selected (node, selected);
  if (selected)
    g_ptr_array_add (self->selection, node);
  else
    g_ptr_array_remove (self->selection, node);
  g_clear_weak_pointer (&self->column);
  g_clear_weak_pointer (&self->link);
}

void
mr_canvas_clear_selection (MrCanvas *self)
{
  while (self->selection->len > 0)
    mr_canvas_set_selected (self, self->selection->pdata[self->selection->len - 1], FALSE);
  g_clear_weak_pointer (&self->link);
  self->holding = FALSE;
}

static void
light (MrCanvas *self, gpointer part)
{
  if (gtk_widget_has_css_class (part, "lit"))
    return;
  gtk_widget_add_css_class (part, "lit");
  g_ptr_array_add (self->lit, g_object_ref (part));
}

static void
light_column (MrCanvas *self, const MrCardColumn *column)
{
  MrCanvasNode *node = g_hash_table_lookup (self->by_card, column->card->node);

  light (self, node);
  light (self, mr_canvas_node_get_rows (node)->pdata[column->index]);
}

static void
light_flow (MrCanvas *self, const MrFlow *flow)
{
  g_autoptr (GArray) hops = mr_flow_list_hops (flow);

  light_column (self, flow->from);
  if (flow->to != NULL)
    light_column (self, flow->to);
  for (guint i = 0; i < hops->len; i++)
    light (self, g_hash_table_lookup (self->by_card, g_array_index (hops, MrHop, i).node));
}

static void
light_path (MrCanvas *self)
{
  for (guint i = 0; i < self->lit->len; i++)
    gtk_widget_remove_css_class (self->lit->pdata[i], "lit");
  g_ptr_array_set_size (self->lit, 0);
  g_clear_pointer (&self->path, g_ptr_array_unref);
  if (self->column == NULL || mr_canvas_node_of (self->column) == NULL)
    return;

  self->path = mr_card_column_list_path (mr_canvas_row_get_column (self->column));
  light (self, self->column);
  for (guint i = 0; i < self->path->len; i++)
    light_flow (self, self->path->pdata[i]);
}

void
mr_canvas_selection_changed (MrCanvas *self)
{
  light_path (self);
  mr_canvas_update_actions (self);
  gtk_widget_queue_draw (GTK_WIDGET (self));
  g_signal_emit_by_name (self, "selection-changed");
}

void
mr_canvas_select (MrCanvas *self, gpointer part)
{
  mr_canvas_clear_selection (self);
  if (part != NULL)
    mr_canvas_set_selected (self, mr_canvas_node_of (part), TRUE);
  if (MR_IS_CANVAS_ROW (part))
    g_set_weak_pointer (&self->column, part);
  if (MR_IS_CANVAS_PORT (part) && !mr_canvas_port_is_output (part)
      && mr_canvas_find_link (self, part) != NULL)
    g_set_weak_pointer (&self->link, part);
  mr_canvas_selection_changed (self);
}

void
mr_canvas_select_link (MrCanvas *self, MrCanvasPort *end)
{
  mr_canvas_clear_selection (self);
  g_set_weak_pointer (&self->link, end);
  gtk_widget_grab_focus (GTK_WIDGET (end));
  mr_canvas_selection_changed (self);
}

void
mr_canvas_select_names (MrCanvas *self, const char *const *names)
{
  MrCanvasNode *first = mr_canvas_find_node (self, names[0]);

  mr_canvas_clear_selection (self);
  for (guint i = 0; names[i] != NULL; i++)
    if (mr_canvas_find_node (self, names[i]) != NULL)
      mr_canvas_set_selected (self, mr_canvas_find_node (self, names[i]), TRUE);
  if (first != NULL)
    {
      gtk_widget_grab_focus (GTK_WIDGET (first));
      mr_canvas_scroll_to (self, first);
    }
  mr_canvas_selection_changed (self);
}

void
mr_canvas_activate (MrCanvas *self, gpointer part)
{
  mr_canvas_select (self, part);
  g_signal_emit_by_name (self, "activated",
                         MR_IS_CANVAS_ROW (part) ? mr_canvas_row_get_column (part)->item : -1);
}

const char *
mr_canvas_get_current (MrCanvas *self)
{
  guint count = self->selection->len;

  return count > 0 ? mr_canvas_node_get_name (self->selection->pdata[count - 1]) : NULL;
}

void
mr_canvas_reveal (MrCanvas *self, const char *component)
{
  mr_canvas_select_names (self, (const char *[]){ component, NULL });
}

void
mr_canvas_reveal_link (MrCanvas *self, guint link)
{
  MrCanvasPort *end = g_array_index (self->links, MrCanvasLink, link).to;

  mr_canvas_select_link (self, end);
  mr_canvas_scroll_to (self, end);
}
