#include "canvas/mr-canvas-node.h"

#include "canvas/mr-canvas-parts.h"

/* A card with no more columns than this is not worth a button to collapse it. */
#define FOLD_FROM 6
/* More than three lines' worth, so that a long condition is not laid out only to be cut. */
#define SUMMARY_CHARACTERS 300

struct _MrCanvasNode
{
  GtkWidget parent_instance;

  GtkWidget *body;
  GtkWidget *header;
  GtkImage *icon;
  GtkLabel *title;
  GtkLabel *subtitle;
  GtkWidget *port_names;
  GtkWidget *row_box;
  GtkWidget *fold;
  GtkLabel *summary;
  GtkWidget *problem_bar;
  GtkImage *problem_icon;
  GtkLabel *problem;

  const MrCard *card;
  GPtrArray *inputs, *outputs;
  GPtrArray *rows;
  int x, y;
};

G_DEFINE_FINAL_TYPE (MrCanvasNode, mr_canvas_node, GTK_TYPE_WIDGET)

static void
mr_canvas_node_measure (GtkWidget *widget, GtkOrientation orientation, int for_size, int *minimum,
                        int *natural, int *minimum_baseline, int *natural_baseline)
{
  if (orientation == GTK_ORIENTATION_HORIZONTAL)
    *natural = MR_CARD_WIDTH;
  else
    gtk_widget_measure (MR_CANVAS_NODE (widget)->body, orientation, MR_CARD_WIDTH, NULL, natural,
                        NULL, NULL);
  *minimum = *natural;
}

/* Ports that have names stand beside them, and any other beside the header. */
static void
allocate_ports (MrCanvasNode *self, const GPtrArray *ports, int x, gboolean named)
{
  GtkWidget *beside = named ? gtk_widget_get_first_child (self->port_names) : self->header;

  for (guint i = 0; i < ports->len && beside != NULL; i++)
    {
      graphene_rect_t bounds;
      int size;

      gtk_widget_measure (ports->pdata[i], GTK_ORIENTATION_HORIZONTAL, -1, &size, NULL, NULL, NULL);
      gtk_widget_measure (ports->pdata[i], GTK_ORIENTATION_VERTICAL, -1, &size, NULL, NULL, NULL);
      if (gtk_widget_compute_bounds (beside, GTK_WIDGET (self), &bounds))
        gtk_widget_size_allocate (
            ports->pdata[i],
            &(GtkAllocation){ x - size / 2,
                              (int) (bounds.origin.y + (bounds.size.height - (float) size) / 2),
                              size, size },
            -1);
      beside = gtk_widget_get_next_sibling (beside);
    }
}

static gboolean
has_named_outputs (const MrCard *card)
{
  return card->node->component->kind == MR_COMPONENT_SPLIT;
}

static void
mr_canvas_node_size_allocate (GtkWidget *widget, int width, int height, int baseline)
{
  MrCanvasNode *self = MR_CANVAS_NODE (widget);

  gtk_widget_allocate (self->body, width, height, -1, NULL);
  allocate_ports (self, self->inputs, 0, self->inputs->len > 1);
  allocate_ports (self, self->outputs, width, has_named_outputs (self->card));
}

static void
mr_canvas_node_dispose (GObject *object)
{
  MrCanvasNode *self = MR_CANVAS_NODE (object);

  g_clear_pointer (&self->inputs, g_ptr_array_unref);
  g_clear_pointer (&self->outputs, g_ptr_array_unref);
  g_clear_pointer (&self->rows, g_ptr_array_unref);
  gtk_widget_dispose_template (GTK_WIDGET (self), MR_TYPE_CANVAS_NODE);
  G_OBJECT_CLASS (mr_canvas_node_parent_class)->dispose (object);
}

static void
mr_canvas_node_class_init (MrCanvasNodeClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_canvas_node_dispose;
  widget_class->measure = mr_canvas_node_measure;
  widget_class->size_allocate = mr_canvas_node_size_allocate;
  gtk_widget_class_set_css_name (widget_class, "canvasnode");
  gtk_widget_class_set_accessible_role (widget_class, GTK_ACCESSIBLE_ROLE_GROUP);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/canvas/mr-canvas-node.ui");
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, body);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, header);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, icon);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, title);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, subtitle);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, port_names);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, row_box);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, fold);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, summary);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, problem_bar);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, problem_icon);
  gtk_widget_class_bind_template_child (widget_class, MrCanvasNode, problem);
}

static void
fold (MrCanvasNode *self)
{
  gtk_widget_activate_action (GTK_WIDGET (self), "canvas.fold-node", "s", self->card->name);
}

static void
mr_canvas_node_init (MrCanvasNode *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->inputs = g_ptr_array_new_with_free_func ((GDestroyNotify) gtk_widget_unparent);
  self->outputs = g_ptr_array_new_with_free_func ((GDestroyNotify) gtk_widget_unparent);
  self->rows = g_ptr_array_new ();
  g_signal_connect_swapped (self->fold, "clicked", G_CALLBACK (fold), self);
}

static void
set_text (GtkLabel *label, const char *text)
{
  if (!g_str_equal (gtk_label_get_text (label), text))
    gtk_label_set_text (label, text);
}

static void
show_kind (MrCanvasNode *self, MrComponentKind kind)
{
  g_autofree char *icon = mr_component_kind_dup_icon (kind);

  gtk_image_set_from_icon_name (self->icon, icon);
  gtk_widget_add_css_class (GTK_WIDGET (self->icon), mr_component_kind_get_family (kind));
}

/* Only a fixed canvas has marks, so they never change. */
static void
show_mark (MrCanvasNode *self, const MrMarkLook *look)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", _ (look->word), "xalign", 0.0, NULL);

  gtk_widget_add_css_class (label, "mark");
  gtk_box_prepend (GTK_BOX (self->body), label);
  mr_canvas_part_set_class (self, look->style, TRUE);
}

static void
show_texts (MrCanvasNode *self, const MrCard *card)
{
  const char *summary = card->summary != NULL ? card->summary : "";
  const char *problem = card->problem != NULL ? card->problem : "";
  g_autofree char *start =
      g_utf8_substring (summary, 0, MIN (g_utf8_strlen (summary, -1), SUMMARY_CHARACTERS));
  g_autofree char *first = g_strndup (problem, strcspn (problem, "\n"));
  g_autofree char *description =
      g_strjoin ("\n", card->mark != MR_MARK_NONE ? _ (mr_mark_get_look (card->mark)->word) : "",
                 card->subtitle, summary, problem, NULL);

  set_text (self->title, card->name);
  set_text (self->subtitle, card->subtitle);
  set_text (self->summary, start);
  set_text (self->problem, first);
  gtk_widget_set_visible (GTK_WIDGET (self->summary), card->summary != NULL);
  gtk_widget_set_visible (self->problem_bar, card->problem != NULL);
  gtk_widget_set_tooltip_text (self->problem_bar, card->problem);
  gtk_image_set_from_icon_name (self->problem_icon, card->failed ? "dialog-error-symbolic"
                                                                 : "dialog-information-symbolic");
  mr_canvas_part_set_class (self, "failed", card->failed);
  mr_widget_set_label (self, card->name);
  mr_canvas_part_describe (self, g_strstrip (description));
  gtk_accessible_update_state (
      GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_INVALID,
      card->failed ? GTK_ACCESSIBLE_INVALID_TRUE : GTK_ACCESSIBLE_INVALID_FALSE, -1);
}

static gboolean
same_texts (const MrCard *a, const MrCard *b)
{
  return g_str_equal (a->name, b->name) && g_str_equal (a->subtitle, b->subtitle)
         && g_strcmp0 (a->summary, b->summary) == 0 && g_strcmp0 (a->problem, b->problem) == 0
         && a->failed == b->failed;
}

static gboolean
same_names (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; i < a->len && i < b->len; i++)
    if (!g_str_equal (a->pdata[i], b->pdata[i]))
      return FALSE;
  return a->len == b->len;
}

static void
show_side (MrCanvasNode *self, const MrCard *card, gboolean outputs)
{
  const GPtrArray *names = outputs ? card->outputs : card->inputs;
  GPtrArray *ports = outputs ? self->outputs : self->inputs;
  gboolean named = outputs ? has_named_outputs (card) : names->len > 1;

  g_ptr_array_set_size (ports, (int) MIN (ports->len, names->len));
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      g_autofree char *label = NULL;

      if (i == ports->len)
        {
          g_ptr_array_add (ports, mr_canvas_port_new (outputs, i));
          gtk_widget_set_parent (ports->pdata[i], GTK_WIDGET (self));
        }
      if (named && outputs)
        name += strlen (card->name) + 1;
      if (named)
        gtk_box_append (GTK_BOX (self->port_names),
                        g_object_new (GTK_TYPE_LABEL, "label", name, "xalign", outputs ? 1.0 : 0.0,
                                      "ellipsize", PANGO_ELLIPSIZE_END, "single-line-mode", TRUE,
                                      NULL));
      if (named)
        label = g_strdup_printf (outputs ? _ ("Output “%s” of %s") : _ ("Input “%s” of %s"), name,
                                 card->name);
      else
        label = g_strdup_printf (outputs ? _ ("Output of %s") : _ ("Input of %s"), card->name);
      mr_widget_set_label (ports->pdata[i], label);
    }
}

static void
show_ports (MrCanvasNode *self, const MrCard *card)
{
  while (gtk_widget_get_first_child (self->port_names) != NULL)
    gtk_box_remove (GTK_BOX (self->port_names), gtk_widget_get_first_child (self->port_names));
  show_side (self, card, FALSE);
  show_side (self, card, TRUE);
  gtk_widget_set_visible (self->port_names, gtk_widget_get_first_child (self->port_names) != NULL);
}

static void
show_fold (MrCanvasNode *self, const MrCard *card, guint n_hidden)
{
  g_autofree char *label =
      n_hidden > 0 ? g_strdup_printf (
          g_dngettext (GETTEXT_PACKAGE, "%u More Column", "%u More Columns", n_hidden), n_hidden)
                   : g_strdup (_ ("Hide Unused Columns"));
  gboolean has_unused = FALSE;

  for (guint i = 0; i < card->columns->len && !has_unused; i++)
    has_unused = !mr_card_column_is_in_use (card->columns->pdata[i]);
  if (!g_str_equal (gtk_button_get_label (GTK_BUTTON (self->fold)), label))
    gtk_button_set_label (GTK_BUTTON (self->fold), label);
  gtk_widget_set_visible (
      self->fold,
      n_hidden > 0 || (has_unused && card->outputs->len > 0 && card->columns->len > FOLD_FROM));
}

static void
show_rows (MrCanvasNode *self, const MrCard *card)
{
  guint n_hidden = 0;

  while (self->rows->len > card->columns->len)
    gtk_box_remove (GTK_BOX (self->row_box),
                    g_ptr_array_steal_index (self->rows, self->rows->len - 1));
  for (guint i = 0; i < card->columns->len; i++)
    {
      gboolean shown = !card->collapsed || mr_card_column_is_in_use (card->columns->pdata[i]);
      gboolean is_new = i == self->rows->len;

      if (is_new)
        g_ptr_array_add (self->rows, g_object_new (MR_TYPE_CANVAS_ROW, NULL));
      mr_canvas_row_set_column (self->rows->pdata[i], card->columns->pdata[i]);
      gtk_widget_set_visible (self->rows->pdata[i], shown);
      if (is_new)
        gtk_box_append (GTK_BOX (self->row_box), self->rows->pdata[i]);
      n_hidden += !shown;
    }
  gtk_widget_set_visible (self->row_box, n_hidden < card->columns->len);
  show_fold (self, card, n_hidden);
}

void
mr_canvas_node_set_card (MrCanvasNode *self, const MrCard *card)
{
  const MrCard *before = self->card;

  self->card = card;
  if (before == NULL)
    show_kind (self, card->node->component->kind);
  if (before == NULL && card->mark != MR_MARK_NONE)
    show_mark (self, mr_mark_get_look (card->mark));
  if (before == NULL || !same_texts (before, card))
    show_texts (self, card);
  if (before == NULL || !g_str_equal (before->name, card->name)
      || !same_names (before->inputs, card->inputs) || !same_names (before->outputs, card->outputs))
    show_ports (self, card);
  show_rows (self, card);
}

const MrCard *
mr_canvas_node_get_card (MrCanvasNode *self)
{
  return self->card;
}

const char *
mr_canvas_node_get_name (MrCanvasNode *self)
{
  return self->card->name;
}

void
mr_canvas_node_move (MrCanvasNode *self, int x, int y)
{
  self->x = x;
  self->y = y;
}

GdkRectangle
mr_canvas_node_get_area (MrCanvasNode *self)
{
  GdkRectangle area = { self->x, self->y };

  gtk_widget_measure (GTK_WIDGET (self), GTK_ORIENTATION_HORIZONTAL, -1, &area.width, NULL, NULL,
                      NULL);
  gtk_widget_measure (GTK_WIDGET (self), GTK_ORIENTATION_VERTICAL, -1, &area.height, NULL, NULL,
                      NULL);
  return area;
}

void
mr_canvas_node_set_selected (MrCanvasNode *self, gboolean selected)
{
  mr_canvas_part_set_class (self, "selected", selected);
  gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_SELECTED, selected, -1);
}

gboolean
mr_canvas_node_is_selected (MrCanvasNode *self)
{
  return gtk_widget_has_css_class (GTK_WIDGET (self), "selected");
}

const GPtrArray *
mr_canvas_node_get_ports (MrCanvasNode *self, gboolean outputs)
{
  return outputs ? self->outputs : self->inputs;
}

const GPtrArray *
mr_canvas_node_get_rows (MrCanvasNode *self)
{
  return self->rows;
}

MrCanvasNode *
mr_canvas_node_of (gpointer part)
{
  return part != NULL ? MR_CANVAS_NODE (gtk_widget_get_ancestor (part, MR_TYPE_CANVAS_NODE)) : NULL;
}
