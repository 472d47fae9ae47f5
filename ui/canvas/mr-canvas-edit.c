/* The actions of the canvas, and how an edit is begun and applied. */
#include "canvas/mr-canvas-private.h"
#include "review/mr-lineage-view.h"

#define ZOOM_STEP 1.25
#define PASTE_OFFSET 40

static void
pin (MrEdit *edit, MrCanvas *self, MrCanvasNode *node)
{
  GdkRectangle area = mr_canvas_node_get_area (node);
  const MrCard *card = mr_canvas_node_get_card (node);

  mr_edit_move (edit, self->mapping, card->name, area.x, area.y, NULL);
  mr_edit_collapse (edit, self->mapping, card->name, card->collapsed, NULL);
}

MrEdit *
mr_canvas_begin (MrCanvas *self, const char *label)
{
  MrEdit *edit = mr_document_edit (self->document, label);

  mr_canvas_place_nodes (self);
  for (guint i = 0; i < self->nodes->len; i++)
    if (!mr_canvas_node_get_card (self->nodes->pdata[i])->node->component->placed)
      pin (edit, self, self->nodes->pdata[i]);
  return edit;
}

static void
put_back (MrCanvas *self)
{
  self->unplaced = TRUE;
  mr_canvas_queue_layout (self);
}

gboolean
mr_canvas_commit (MrCanvas *self, MrEdit *edit, const GError *error)
{
  guint count = self->nodes->len;

  self->fit = MR_FIT_NONE;
  if (error == NULL)
    mr_edit_lay_out (edit, self->mapping, MR_LAYOUT_UNPLACED, mr_canvas_measure_node, self, NULL);
  if (mr_document_commit (self->document, edit, error))
    {
      self->grown |= self->nodes->len > count;
      return TRUE;
    }
  put_back (self);
  return FALSE;
}

void
mr_canvas_commit_move (MrCanvas *self, const char *merge_key)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, _ ("Move"));

  mr_edit_set_merge_key (edit, merge_key);
  for (guint i = 0; i < self->selection->len; i++)
    pin (edit, self, self->selection->pdata[i]);
  mr_canvas_commit (self, edit, NULL);
}

/* Returns: (transfer full) */
static GStrv
dup_selected_names (MrCanvas *self)
{
  GStrv names = g_new0 (char *, self->selection->len + 1);

  for (guint i = 0; i < self->selection->len; i++)
    names[i] = g_strdup (mr_canvas_node_get_name (self->selection->pdata[i]));
  return names;
}

static void
remove_nodes (MrCanvas *self, const char *label)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, label);
  g_auto (GStrv) names = dup_selected_names (self);
  g_autoptr (GError) error = NULL;

  for (guint i = 0; names[i] != NULL && error == NULL; i++)
    mr_edit_extract (edit, self->mapping, names[i], &error);
  mr_canvas_commit (self, edit, error);
}

static void
remove_link (MrCanvas *self)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, _ ("Remove Link"));
  g_autoptr (GError) error = NULL;

  mr_edit_unlink (edit, self->mapping, mr_canvas_node_get_name (mr_canvas_node_of (self->link)),
                  mr_canvas_port_get_index (self->link), &error);
  mr_canvas_commit (self, edit, error);
}

static void
remove_column (MrCanvas *self, const MrCardColumn *column)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, _ ("Remove Column"));
  g_autoptr (GError) error = NULL;

  mr_edit_remove_item (edit, self->mapping, column->card->name, (guint) column->item, &error);
  mr_canvas_commit (self, edit, error);
}

static void
delete_selection (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;

  if (self->link != NULL)
    remove_link (self);
  else if (self->column != NULL)
    remove_column (self, mr_canvas_row_get_column (self->column));
  else
    remove_nodes (self, _ ("Delete"));
}

/* With the places at which they are shown, so that a copy keeps its shape. */
static char *
dup_selected_text (MrCanvas *self)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, "");
  g_auto (GStrv) names = dup_selected_names (self);

  return mr_workspace_copy_components (
      mr_project_get (mr_edit_get_draft (edit), MR_OBJECT_MAPPING, self->mapping),
      (const char *const *) names);
}

static void
copy (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autofree char *text = dup_selected_text (data);

  gdk_clipboard_set_text (gtk_widget_get_clipboard (data), text);
}

static void
cut (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  copy (action, parameter, data);
  remove_nodes (data, _ ("Cut"));
}

static gboolean
is_taken (MrCanvas *self, int x, int y)
{
  for (guint i = 0; i < self->nodes->len; i++)
    {
      GdkRectangle area = mr_canvas_node_get_area (self->nodes->pdata[i]);

      if (area.x == x && area.y == y)
        return TRUE;
    }
  return FALSE;
}

/* Pasted components go to the pointer, or else near where they were, but never right on a node. */
static void
move_pasted (MrCanvas *self, MrEdit *edit, GStrv names, gboolean to_pointer)
{
  const MrMapping *mapping = mr_edit_change (edit, MR_OBJECT_MAPPING, self->mapping, NULL);
  const MrComponent *first = mr_mapping_find (mapping, names[0]);
  graphene_point_t at = to_pointer ? mr_canvas_to_model (self, self->pointer)
                                   : GRAPHENE_POINT_INIT (first->x, first->y);
  int x = mr_canvas_snap (CLAMP (at.x, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT));
  int y = mr_canvas_snap (CLAMP (at.y, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT));
  gint64 dx, dy;

  for (; is_taken (self, x, y); y += PASTE_OFFSET)
    x += PASTE_OFFSET;
  dx = (gint64) x - first->x;
  dy = (gint64) y - first->y;
  for (guint i = 0; names[i] != NULL; i++)
    {
      const MrComponent *component = mr_mapping_find (mapping, names[i]);

      if (component->placed)
        mr_edit_move (edit, self->mapping, names[i],
                      (int) CLAMP (component->x + dx, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT),
                      (int) CLAMP (component->y + dy, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT), NULL);
    }
}

static void
paste_text (MrCanvas *self, const char *label, const char *text, gboolean to_pointer)
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, label);
  g_autoptr (GError) error = NULL;
  g_auto (GStrv) names = mr_workspace_paste_components (edit, self->mapping, text, 0, 0, &error);

  if (names != NULL && names[0] != NULL)
    move_pasted (self, edit, names, to_pointer);
  if (mr_canvas_commit (self, edit, error))
    mr_canvas_select_names (self, (const char *const *) names);
}

static void
finish_paste (GObject *clipboard, GAsyncResult *result, gpointer data)
{
  g_autoptr (MrCanvas) self = data;
  g_autofree char *text = gdk_clipboard_read_text_finish (GDK_CLIPBOARD (clipboard), result, NULL);

  if (gtk_widget_get_root (GTK_WIDGET (self)) == NULL)
    return;
  if (text == NULL)
    mr_document_notify (self->document,
                        _ ("There is nothing to paste. Copy some components first."));
  else
    paste_text (self, _ ("Paste"), text,
                self->has_pointer && mr_canvas_pick (self, self->pointer) == NULL);
}

static void
paste (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  gdk_clipboard_read_text_async (gtk_widget_get_clipboard (data), NULL, finish_paste,
                                 g_object_ref (data));
}

static void
duplicate (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  g_autofree char *text = dup_selected_text (data);

  paste_text (data, _ ("Duplicate"), text, FALSE);
}

static void
select_all (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;

  mr_canvas_clear_selection (self);
  for (guint i = 0; i < self->nodes->len; i++)
    mr_canvas_set_selected (self, self->nodes->pdata[i], TRUE);
  mr_canvas_selection_changed (self);
}

static void
fold_nodes (MrCanvas *self, gpointer *nodes, guint count)
{
  gboolean collapsed = !mr_canvas_node_get_card (nodes[0])->collapsed;
  g_autoptr (MrEdit) edit =
      mr_canvas_begin (self, collapsed ? _ ("Hide Unused Columns") : _ ("Show All Columns"));

  for (guint i = 0; i < count; i++)
    mr_edit_collapse (edit, self->mapping, mr_canvas_node_get_name (nodes[i]), collapsed, NULL);
  mr_canvas_commit (self, edit, NULL);
}

static void
fold (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;

  fold_nodes (self, self->selection->pdata, self->selection->len);
}

/* A fixed canvas owns its cards, and has nowhere to save them. */
static void
fold_unsaved (MrCanvas *self, MrCanvasNode *node)
{
  MrCard *card = (MrCard *) mr_canvas_node_get_card (node);

  card->collapsed = !card->collapsed;
  mr_canvas_node_set_card (node, card);
  put_back (self);
}

static void
fold_node (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  gpointer node = mr_canvas_find_node (data, g_variant_get_string (parameter, NULL));

  if (node != NULL && MR_CANVAS (data)->document == NULL)
    fold_unsaved (data, node);
  else if (node != NULL)
    fold_nodes (data, &node, 1);
}

static void
lay_out (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, _ ("Arrange"));
  g_autoptr (GError) error = NULL;

  mr_edit_lay_out (edit, self->mapping, MR_LAYOUT_ALL, mr_canvas_measure_node, self, &error);
  mr_canvas_commit (self, edit, error);
  mr_canvas_fit (self);
}

static void
change_current (MrCanvas *self, const char *label,
                gboolean (*command) (MrEdit *, const char *, const char *, GError **))
{
  g_autoptr (MrEdit) edit = mr_canvas_begin (self, label);
  g_autofree char *name = g_strdup (mr_canvas_get_current (self));
  g_autoptr (GError) error = NULL;

  command (edit, self->mapping, name, &error);
  if (mr_canvas_commit (self, edit, error))
    mr_canvas_reveal (self, name);
}

static void
auto_map (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  change_current (data, _ ("Map by Name"), mr_edit_auto_map);
}

static void
turn_round (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  change_current (data, _ ("Swap Source and Target"), mr_edit_turn_round);
}

static void
edit_current (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;

  mr_canvas_activate (self, self->column != NULL
                                ? (gpointer) self->column
                                : mr_canvas_find_node (self, mr_canvas_get_current (self)));
}

static void
open_subject (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;
  const MrNode *node = mr_canvas_node_get_card (self->selection->pdata[0])->node;
  const MrObject *object = node->reused != NULL ? &mr_analysis_get_mapping (node->reused)->object
                                                : &node->datastore->object;

  mr_document_show (self->document, object->kind, object->name, NULL, -1);
}

static void
show_lineage (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  MrCanvas *self = data;
  const MrNode *node = mr_canvas_node_get_card (self->selection->pdata[0])->node;

  mr_lineage_show (self->document, node->datastore->object.name,
                   self->column != NULL ? mr_canvas_row_get_column (self->column)->name : NULL);
}

static void
add (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_add (data, &(MrDrag){ (MrComponentKind) MIN (g_variant_get_uint32 (parameter),
                                                         MR_N_COMPONENT_KINDS - 1) });
}

static void
fulfil (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_fulfil_request (
      data, (MrComponentKind) MIN (g_variant_get_uint32 (parameter), MR_N_COMPONENT_KINDS - 1));
}

static void
use_datastore (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_use_datastore (
      data, (MrComponentKind) MIN (g_variant_get_uint32 (parameter), MR_N_COMPONENT_KINDS - 1));
}

static void
zoom_in (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_zoom_to (data, mr_canvas_get_zoom (data) * ZOOM_STEP, NULL);
}

static void
zoom_out (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_zoom_to (data, mr_canvas_get_zoom (data) / ZOOM_STEP, NULL);
}

static void
zoom_reset (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_zoom_to (data, 1, NULL);
}

static void
zoom_fit (GSimpleAction *action, GVariant *parameter, gpointer data)
{
  mr_canvas_fit (data);
}

static void
enable (MrCanvas *self, const char *name, gboolean enabled)
{
  g_simple_action_set_enabled (
      G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), name)),
      enabled && self->document != NULL);
}

void
mr_canvas_update_actions (MrCanvas *self)
{
  gboolean any = self->selection->len > 0;
  const MrNode *only =
      self->selection->len == 1 ? mr_canvas_node_get_card (self->selection->pdata[0])->node : NULL;
  MrComponentKind kind = only != NULL ? only->component->kind : MR_N_COMPONENT_KINDS;

  enable (self, "copy", any);
  enable (self, "cut", any);
  enable (self, "duplicate", any);
  enable (self, "fold", any);
  enable (self, "edit", only != NULL);
  enable (self, "open", only != NULL && (only->datastore != NULL || only->reused != NULL));
  enable (self, "lineage", only != NULL && only->datastore != NULL);
  enable (self, "turn-round", kind == MR_COMPONENT_SOURCE || kind == MR_COMPONENT_TARGET);
  enable (self, "auto-map", kind == MR_COMPONENT_TARGET || kind == MR_COMPONENT_OUTPUT);
  enable (self, "lay-out", self->nodes->len > 0);
  enable (self, "delete",
          self->column != NULL ? mr_canvas_row_get_column (self->column)->item >= 0
                               : any || self->link != NULL);
}

void
mr_canvas_actions_init (MrCanvas *self)
{
  static const GActionEntry entries[] = {
    { "add", add, "u" },
    { "auto-map", auto_map },
    { "copy", copy },
    { "cut", cut },
    { "delete", delete_selection },
    { "duplicate", duplicate },
    { "edit", edit_current },
    { "fold", fold },
    { "fold-node", fold_node, "s" },
    { "fulfil", fulfil, "u" },
    { "lay-out", lay_out },
    { "lineage", show_lineage },
    { "open", open_subject },
    { "paste", paste },
    { "select-all", select_all },
    { "turn-round", turn_round },
    { "use-datastore", use_datastore, "u" },
    { "zoom-fit", zoom_fit },
    { "zoom-in", zoom_in },
    { "zoom-out", zoom_out },
    { "zoom-reset", zoom_reset },
  };

  self->actions = g_simple_action_group_new ();
  g_action_map_add_action_entries (G_ACTION_MAP (self->actions), entries, G_N_ELEMENTS (entries),
                                   self);
  gtk_widget_insert_action_group (GTK_WIDGET (self), "canvas", G_ACTION_GROUP (self->actions));
  mr_canvas_update_actions (self);
}
