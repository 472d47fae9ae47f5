/* Carrying a link or a column from one part to another, by pointer or by keyboard. What a drop
 * would do is found by trying it in an edit that is thrown away. */
#include "base/mr-error.h"
#include "canvas/mr-canvas-private.h"

static const char *
get_owner (gpointer part)
{
  return mr_canvas_node_get_name (mr_canvas_node_of (part));
}

static char *
drop_column (MrCanvas *self, MrEdit *edit, char **out_changed, GError **error)
{
  gpointer over = self->wire.over;

  return mr_edit_drop_column (
      edit, self->mapping, get_owner (self->wire.from),
      mr_canvas_row_get_column (MR_CANVAS_ROW (self->wire.from))->name, get_owner (over),
      MR_IS_CANVAS_ROW (over) ? mr_canvas_row_get_column (over)->name : NULL, out_changed, error);
}

static gboolean
is_port (gpointer part, gboolean output)
{
  return MR_IS_CANVAS_PORT (part) && mr_canvas_port_is_output (part) == output;
}

/* A link can be drawn from either end, and a whole node stands for the port that suits. */
static char *
drop_link (MrCanvas *self, MrEdit *edit, char **out_changed, GError **error)
{
  gboolean forwards = is_port (self->wire.from, TRUE);
  gpointer start = forwards ? self->wire.from : self->wire.over;
  gpointer end = forwards ? self->wire.over : self->wire.from;
  const GPtrArray *outputs = mr_canvas_node_get_ports (mr_canvas_node_of (start), TRUE);
  const char *output;

  if (outputs->len == 0)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("“%s” has no output. Link to its input instead."), get_owner (start));
  output = mr_canvas_get_output (is_port (start, TRUE) ? start : outputs->pdata[0]);
  if (!mr_edit_attach (edit, self->mapping, output, get_owner (end),
                       is_port (end, FALSE) ? (int) mr_canvas_port_get_index (end) : -1, error))
    return NULL;
  *out_changed = g_strdup (get_owner (end));
  return g_strdup_printf (_ ("Link “%s” to “%s”"), output, get_owner (end));
}

static char *
drop (MrCanvas *self, MrEdit *edit, char **out_changed, GError **error)
{
  return (MR_IS_CANVAS_ROW (self->wire.from) ? drop_column : drop_link) (self, edit, out_changed,
                                                                         error);
}

static const char *
get_advice (const MrWire *wire)
{
  if (wire->by_keyboard)
    return _ ("Go to the other end with Tab and the arrow keys, and press Enter. Escape cancels.");
  if (MR_IS_CANVAS_ROW (wire->from))
    return _ ("Drop on a column of another table to join, or on a target, expression or aggregate");
  if (is_port (wire->from, TRUE))
    return _ ("Drop on a component to link it, or on free space to add one");
  return _ ("Drop on the component that is to feed this one");
}

static void
set_over (MrCanvas *self, GtkWidget *part)
{
  if (self->wire.over != NULL)
    {
      gtk_widget_remove_css_class (self->wire.over, "aimed");
      mr_canvas_part_announce (self->wire.over, NULL);
    }
  self->wire.over = part;
  self->wire.refused = FALSE;
  gtk_widget_queue_draw (GTK_WIDGET (self));
}

void
mr_canvas_wire_begin (MrCanvas *self, GtkWidget *from, gboolean by_keyboard)
{
  self->wire = (MrWire){ .from = from, .by_keyboard = by_keyboard };
  mr_canvas_set_hint (self, get_advice (&self->wire));
  mr_canvas_part_announce (from, self->hint);
}

static void
foretell (MrCanvas *self)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, "");
  g_autoptr (GError) error = NULL;
  g_autofree char *changed = NULL;
  g_autofree char *outcome = drop (self, edit, &changed, &error);

  self->wire.refused = outcome == NULL;
  mr_canvas_set_hint (self, outcome != NULL ? outcome : error->message);
  mr_canvas_part_set_class (self->wire.over, "aimed", outcome != NULL);
  mr_canvas_part_announce (self->wire.over, self->hint);
}

void
mr_canvas_wire_hover (MrCanvas *self, GtkWidget *part)
{
  MrCanvasNode *node = mr_canvas_node_of (part);

  if (node == mr_canvas_node_of (self->wire.from))
    part = NULL;
  else if (part != NULL && G_OBJECT_TYPE (part) != G_OBJECT_TYPE (self->wire.from))
    part = GTK_WIDGET (node);
  if (part == self->wire.over)
    return;

  set_over (self, part);
  if (part != NULL)
    foretell (self);
  else
    mr_canvas_set_hint (self, get_advice (&self->wire));
}

void
mr_canvas_wire_finish (MrCanvas *self)
{
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *changed = NULL;

  if (self->wire.over != NULL)
    {
      edit = mr_canvas_begin (self,
                              MR_IS_CANVAS_ROW (self->wire.from) ? _ ("Drop Column") : _ ("Link"));
      g_free (drop (self, edit, &changed, &error));
    }
  mr_canvas_wire_cancel (self);
  if (edit != NULL && mr_canvas_commit (self, edit, error))
    mr_canvas_reveal (self, changed);
}

void
mr_canvas_wire_cancel (MrCanvas *self)
{
  if (self->wire.from == NULL)
    return;
  mr_canvas_part_announce (self->wire.from, NULL);
  set_over (self, NULL);
  self->wire.from = NULL;
  mr_canvas_set_hint (self, NULL);
}
