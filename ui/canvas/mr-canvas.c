/* The canvas object, and how its nodes and links follow the mapping. */
#include "base/mr-names.h"
#include "canvas/mr-canvas-private.h"

/* For a component that has no node yet: its header, and room for a condition or a problem. */
#define NEW_NODE_HEIGHT 150

enum
{
  PROP_ZOOM = 1,
  PROP_HINT,
  PROP_HADJUSTMENT,
  PROP_VADJUSTMENT,
  PROP_HSCROLL_POLICY,
  PROP_VSCROLL_POLICY,
};

G_DEFINE_FINAL_TYPE_WITH_CODE (MrCanvas, mr_canvas, GTK_TYPE_WIDGET,
                               G_IMPLEMENT_INTERFACE (GTK_TYPE_SCROLLABLE, NULL))

static const MrMapping *
get_mapping (const MrDiagram *diagram)
{
  return mr_analysis_get_mapping (mr_diagram_get_analysis (diagram));
}

MrCanvasNode *
mr_canvas_find_node (MrCanvas *self, const char *name)
{
  if (self->diagram == NULL || name == NULL)
    return NULL;
  return g_hash_table_lookup (
      self->by_card, mr_analysis_find_node (mr_diagram_get_analysis (self->diagram), name));
}

MrSize
mr_canvas_measure_node (const MrNode *node, gpointer data)
{
  MrCanvasNode *shown = mr_canvas_find_node (data, node->component->name);
  int height = NEW_NODE_HEIGHT;

  if (shown != NULL)
    return (MrSize){ MR_CARD_WIDTH, mr_canvas_node_get_area (shown).height };
  for (guint i = 0; i < node->passes->len; i++)
    height += g_array_index (node->passes, int, i) < 0 ? MR_CANVAS_ROW_HEIGHT : 0;
  return (MrSize){ MR_CARD_WIDTH, height };
}

static void
move_node (MrCanvasNode *node, const MrComponent *component)
{
  mr_canvas_node_move (node, CLAMP (component->x, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT),
                       CLAMP (component->y, -MR_CANVAS_EXTENT, MR_CANVAS_EXTENT));
}

/* The layout is made on a copy: opening a mapping is not a change to it. */
void
mr_canvas_place_nodes (MrCanvas *self)
{
  g_autoptr (MrMapping) copy = NULL;

  if (!self->unplaced)
    return;
  self->unplaced = FALSE;
  copy = mr_object_copy (get_mapping (self->diagram));
  mr_mapping_lay_out (copy, mr_analysis_get_project (mr_diagram_get_analysis (self->diagram)),
                      MR_LAYOUT_UNPLACED, mr_canvas_measure_node, self);
  for (guint i = 0; i < self->nodes->len; i++)
    {
      const MrComponent *component =
          mr_mapping_find (copy, mr_canvas_node_get_name (self->nodes->pdata[i]));

      if (component != NULL)
        move_node (self->nodes->pdata[i], component);
    }
}

/* A component keeps its node through a rename, which leaves it at the same index. */
static MrCanvasNode *
find_old_node (MrCanvas *self, const MrMapping *mapping, const MrCard *card)
{
  const MrComponent *component = card->node->component;
  MrCanvasNode *node = mr_canvas_find_node (self, card->name);
  const GPtrArray *before = self->diagram != NULL ? get_mapping (self->diagram)->components : NULL;
  guint index;

  if (node == NULL && before != NULL && before->len == mapping->components->len
      && g_ptr_array_find (mapping->components, component, &index)
      && mr_mapping_find (mapping, mr_component_get_name (before->pdata[index])) == NULL)
    node = mr_canvas_find_node (self, mr_component_get_name (before->pdata[index]));
  return node != NULL && mr_canvas_node_get_card (node)->node->component->kind == component->kind
             ? node
             : NULL;
}

/* Returns: (transfer container): a node for each card. Those left in @self->by_card are gone. */
static GPtrArray *
follow_cards (MrCanvas *self, const MrDiagram *diagram)
{
  const GPtrArray *cards = mr_diagram_get_cards (diagram);
  GPtrArray *nodes = g_ptr_array_sized_new (cards->len);

  for (guint i = 0; i < cards->len; i++)
    {
      const MrCard *card = cards->pdata[i];
      MrCanvasNode *node = find_old_node (self, get_mapping (diagram), card);

      if (node != NULL)
        g_hash_table_remove (self->by_card, mr_canvas_node_get_card (node)->node);
      else
        node = g_object_new (MR_TYPE_CANVAS_NODE, NULL);
      mr_canvas_node_set_card (node, card);
      if (gtk_widget_get_parent (GTK_WIDGET (node)) == NULL)
        gtk_widget_set_parent (GTK_WIDGET (node), GTK_WIDGET (self));
      move_node (node, card->node->component);
      self->unplaced |= !card->node->component->placed;
      g_ptr_array_add (nodes, node);
    }
  return nodes;
}

static gboolean
drop_node (gpointer key, gpointer node, gpointer data)
{
  mr_canvas_set_selected (data, node, FALSE);
  gtk_widget_unparent (node);
  return TRUE;
}

const char *
mr_canvas_get_output (MrCanvasPort *port)
{
  return mr_canvas_node_get_card (mr_canvas_node_of (port))
      ->outputs->pdata[mr_canvas_port_get_index (port)];
}

static MrCanvasPort *
find_link_start (MrCanvas *self, const MrNode *node, guint port)
{
  MrCanvasNode *from = port < node->inputs->len
                           ? g_hash_table_lookup (self->by_card, node->inputs->pdata[port])
                           : NULL;
  const GPtrArray *outputs = from != NULL ? mr_canvas_node_get_ports (from, TRUE) : NULL;

  if (outputs == NULL || outputs->len == 0)
    return NULL;
  return outputs->pdata[CLAMP (mr_node_get_input_branch (node, port), 0, (int) outputs->len - 1)];
}

static void
follow_links (MrCanvas *self)
{
  g_autoptr (GHashTable) readers = g_hash_table_new_full (NULL, NULL, NULL, g_free);

  g_array_set_size (self->links, 0);
  /* Backwards, so that all readers of an output are known by the time that it is reached. */
  for (guint i = self->nodes->len; i-- > 0;)
    {
      const MrCard *card = mr_canvas_node_get_card (self->nodes->pdata[i]);
      const GPtrArray *inputs = mr_canvas_node_get_ports (self->nodes->pdata[i], FALSE);
      const GPtrArray *outputs = mr_canvas_node_get_ports (self->nodes->pdata[i], TRUE);

      for (guint port = 0; port < outputs->len; port++)
        mr_canvas_port_set_linked (outputs->pdata[port],
                                   g_hash_table_lookup (readers, outputs->pdata[port]));
      for (guint port = inputs->len; port-- > 0;)
        {
          MrCanvasLink link = { find_link_start (self, card->node, port), inputs->pdata[port] };

          mr_canvas_port_set_linked (link.to,
                                     link.from != NULL ? mr_canvas_get_output (link.from) : NULL);
          if (link.from == NULL)
            continue;
          g_array_prepend_val (self->links, link);
          g_hash_table_insert (
              readers, link.from,
              g_strjoin (", ", card->name, g_hash_table_lookup (readers, link.from), NULL));
        }
    }
}

const MrCanvasLink *
mr_canvas_find_link (MrCanvas *self, MrCanvasPort *port)
{
  for (guint i = 0; i < self->links->len; i++)
    if (g_array_index (self->links, MrCanvasLink, i).to == port
        || g_array_index (self->links, MrCanvasLink, i).from == port)
      return &g_array_index (self->links, MrCanvasLink, i);
  return NULL;
}

static void
follow_diagram (MrCanvas *self, MrDiagram *diagram)
{
  GPtrArray *nodes = follow_cards (self, diagram);

  g_hash_table_foreach_remove (self->by_card, drop_node, self);
  g_ptr_array_unref (self->nodes);
  self->nodes = nodes;
  for (guint i = 0; i < nodes->len; i++)
    g_hash_table_insert (self->by_card, (gpointer) mr_canvas_node_get_card (nodes->pdata[i])->node,
                         nodes->pdata[i]);
  g_clear_pointer (&self->diagram, mr_diagram_free);
  self->diagram = diagram;
  follow_links (self);
}

void
mr_canvas_show (MrCanvas *self, MrDocument *document, const char *mapping)
{
  MrAnalysis *analysis = mr_document_get_analysis (document, mapping);
  gboolean had_focus = mr_canvas_get_focused (self) != NULL;

  g_set_object (&self->document, document);
  mr_set_string (&self->mapping, mapping);
  if (analysis == NULL
      || (self->diagram != NULL && analysis == mr_diagram_get_analysis (self->diagram)))
    return;

  mr_canvas_cancel_gesture (self);
  follow_diagram (self, mr_diagram_new (analysis));
  if (self->link != NULL && mr_canvas_find_link (self, self->link) == NULL)
    g_clear_weak_pointer (&self->link);
  if (had_focus && mr_canvas_get_focused (self) == NULL)
    gtk_widget_grab_focus (GTK_WIDGET (self));
  mr_canvas_queue_layout (self);
  mr_canvas_selection_changed (self);
  g_signal_emit_by_name (self, "redrawn");
}

MrCanvas *
mr_canvas_new_fixed (MrDiagram *diagram)
{
  MrCanvas *self = g_object_new (MR_TYPE_CANVAS, NULL);
  g_auto (GStrv) actions = g_action_group_list_actions (mr_canvas_get_actions (self));

  for (guint i = 0; actions[i] != NULL; i++)
    g_simple_action_set_enabled (
        G_SIMPLE_ACTION (g_action_map_lookup_action (G_ACTION_MAP (self->actions), actions[i])),
        g_str_has_prefix (actions[i], "zoom-") || g_str_equal (actions[i], "fold-node"));
  mr_canvas_part_describe (self,
                           _ ("Tab reaches the components, and the arrow keys their columns."));
  follow_diagram (self, diagram);
  mr_canvas_queue_layout (self);
  return self;
}

GActionGroup *
mr_canvas_get_actions (MrCanvas *self)
{
  return G_ACTION_GROUP (self->actions);
}

gboolean
mr_canvas_is_empty (MrCanvas *self)
{
  return self->nodes->len == 0;
}

double
mr_canvas_get_zoom (MrCanvas *self)
{
  return self->zoom;
}

const char *
mr_canvas_get_hint (MrCanvas *self)
{
  return self->hint;
}

void
mr_canvas_set_hint (MrCanvas *self, const char *hint)
{
  if (g_strcmp0 (self->hint, hint) == 0)
    return;
  mr_set_string (&self->hint, hint);
  g_object_notify (G_OBJECT (self), "hint");
}

guint
mr_canvas_get_n_links (MrCanvas *self)
{
  return self->links->len;
}

char *
mr_canvas_describe_link (MrCanvas *self, guint link)
{
  const MrCanvasLink *ends = &g_array_index (self->links, MrCanvasLink, link);
  const MrCard *to = mr_canvas_node_get_card (mr_canvas_node_of (ends->to));

  if (to->inputs->len == 1)
    return g_strdup_printf (_ ("%s to %s"), mr_canvas_get_output (ends->from), to->name);
  return g_strdup_printf (_ ("%s to %s (%s)"), mr_canvas_get_output (ends->from), to->name,
                          (const char *) to->inputs->pdata[mr_canvas_port_get_index (ends->to)]);
}

static void
mr_canvas_dispose (GObject *object)
{
  MrCanvas *self = MR_CANVAS (object);

  mr_canvas_cancel_gesture (self);
  g_clear_pointer (&self->menu, gtk_widget_unparent);
  g_ptr_array_set_size (self->lit, 0);
  g_ptr_array_set_size (self->nodes, 0);
  g_array_set_size (self->links, 0);
  g_hash_table_foreach_remove (self->by_card, drop_node, self);
  g_clear_weak_pointer (&self->column);
  g_clear_weak_pointer (&self->link);
  g_clear_weak_pointer (&self->aim);
  g_clear_weak_pointer (&self->revealed);
  mr_canvas_set_adjustment (self, GTK_ORIENTATION_HORIZONTAL, NULL);
  mr_canvas_set_adjustment (self, GTK_ORIENTATION_VERTICAL, NULL);
  G_OBJECT_CLASS (mr_canvas_parent_class)->dispose (object);
}

static void
mr_canvas_finalize (GObject *object)
{
  MrCanvas *self = MR_CANVAS (object);

  mr_canvas_clear_request (self);
  g_clear_pointer (&self->path, g_ptr_array_unref);
  g_clear_pointer (&self->diagram, mr_diagram_free);
  g_clear_pointer (&self->grid, gsk_render_node_unref);
  g_clear_object (&self->document);
  g_object_unref (self->actions);
  g_ptr_array_unref (self->nodes);
  g_ptr_array_unref (self->selection);
  g_ptr_array_unref (self->lit);
  g_hash_table_unref (self->by_card);
  g_hash_table_unref (self->strokes);
  g_array_unref (self->links);
  g_free (self->mapping);
  g_free (self->hint);
  G_OBJECT_CLASS (mr_canvas_parent_class)->finalize (object);
}

static void
mr_canvas_get_property (GObject *object, guint id, GValue *value, GParamSpec *spec)
{
  MrCanvas *self = MR_CANVAS (object);

  if (id == PROP_ZOOM)
    g_value_set_double (value, self->zoom);
  else if (id == PROP_HINT)
    g_value_set_string (value, self->hint);
  else if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    g_value_set_object (value, self->adjustments[id - PROP_HADJUSTMENT]);
  else
    g_value_set_enum (value, GTK_SCROLL_MINIMUM);
}

static void
mr_canvas_set_property (GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
  if (id == PROP_HADJUSTMENT || id == PROP_VADJUSTMENT)
    mr_canvas_set_adjustment (MR_CANVAS (object), id - PROP_HADJUSTMENT,
                              g_value_get_object (value));
}

static void
mr_canvas_class_init (MrCanvasClass *klass)
{
  GObjectClass *object_class = G_OBJECT_CLASS (klass);
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);
  const GParamFlags flags = G_PARAM_READABLE | G_PARAM_STATIC_STRINGS;

  object_class->dispose = mr_canvas_dispose;
  object_class->finalize = mr_canvas_finalize;
  object_class->get_property = mr_canvas_get_property;
  object_class->set_property = mr_canvas_set_property;
  widget_class->size_allocate = mr_canvas_size_allocate;
  widget_class->snapshot = mr_canvas_snapshot;
  widget_class->focus = mr_canvas_focus;

  g_object_class_install_property (
      object_class, PROP_ZOOM, g_param_spec_double ("zoom", NULL, NULL, 0, G_MAXDOUBLE, 1, flags));
  g_object_class_install_property (object_class, PROP_HINT,
                                   g_param_spec_string ("hint", NULL, NULL, NULL, flags));
  g_object_class_override_property (object_class, PROP_HADJUSTMENT, "hadjustment");
  g_object_class_override_property (object_class, PROP_VADJUSTMENT, "vadjustment");
  g_object_class_override_property (object_class, PROP_HSCROLL_POLICY, "hscroll-policy");
  g_object_class_override_property (object_class, PROP_VSCROLL_POLICY, "vscroll-policy");
  g_signal_new ("selection-changed", MR_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                G_TYPE_NONE, 0);
  g_signal_new ("redrawn", MR_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 0);
  g_signal_new ("activated", MR_TYPE_CANVAS, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL, G_TYPE_NONE, 1,
                G_TYPE_INT);

  gtk_widget_class_set_css_name (widget_class, "canvas");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  mr_canvas_add_shortcuts (widget_class);
}

static void
mr_canvas_init (MrCanvas *self)
{
  self->nodes = g_ptr_array_new ();
  self->by_card = g_hash_table_new (NULL, NULL);
  self->links = g_array_new (FALSE, FALSE, sizeof (MrCanvasLink));
  self->selection = g_ptr_array_new ();
  self->lit = g_ptr_array_new_with_free_func (g_object_unref);
  self->strokes = mr_canvas_strokes_new ();

  gtk_widget_set_focusable (GTK_WIDGET (self), TRUE);
  gtk_widget_set_overflow (GTK_WIDGET (self), GTK_OVERFLOW_HIDDEN);
  mr_widget_set_label (self, _ ("Canvas"));
  mr_canvas_part_describe (self, _ ("Tab reaches the components, and the arrow keys their columns "
                                    "and ports. Enter starts and ends a link."));
  mr_canvas_view_init (self);
  mr_canvas_actions_init (self);
  mr_canvas_pointer_init (self);
  mr_canvas_keys_init (self);
  mr_canvas_insert_init (self);
}
