#include "warehouse/mr-cross-reference-view.h"

#include "common/mr-format.h"
#include "panels/mr-reading.h"
#include "run/rejects/mr-cross-reference.h"
#include "warehouse/mr-errand.h"

#define PAGE_ROWS 25
/* The lines of the grid. */
#define NEW_LINE 1
#define FIRST_LINE 3

struct _MrCrossReferenceView
{
  GtkBox parent_instance;

  GtkEditable *search;
  GtkWidget *previous_button, *next_button, *content;
  GtkLabel *error;
  GtkGrid *grid;

  MrPage *page;
  MrReading *reading;
  MrDatastore *shown; /* whose columns the grid has */
  GStrv key;
  guint n_lines, offset;
};

G_DEFINE_FINAL_TYPE (MrCrossReferenceView, mr_cross_reference_view, GTK_TYPE_BOX)

typedef struct
{
  MrRowEdit edit;
  GtkEditable *cell; /* (nullable): the one that changed */
} Change;

typedef struct
{
  char *text;
  guint offset;
} Request;

static void
change_free (gpointer data)
{
  Change *self = data;

  g_strfreev ((GStrv) self->edit.cells);
  g_clear_object (&self->cell);
  g_free (self);
}

static void
request_free (gpointer self)
{
  g_free (((Request *) self)->text);
  g_free (self);
}

static const char *
get_name (MrCrossReferenceView *self, guint column)
{
  return mr_column_get_name (self->shown->columns->pdata[column]);
}

static gboolean
is_key (MrCrossReferenceView *self, guint column)
{
  return g_strv_contains ((const char *const *) self->key, get_name (self, column));
}

static GtkEditable *
get_cell (MrCrossReferenceView *self, guint column, int line)
{
  return GTK_EDITABLE (gtk_grid_get_child_at (self->grid, (int) column, line));
}

static int
get_line (MrCrossReferenceView *self, GtkWidget *child)
{
  int line;

  gtk_grid_query_child (self->grid, child, NULL, &line, NULL, NULL);
  return line;
}

static void
remember (GtkEditable *cell, const char *text)
{
  g_object_set_data_full (G_OBJECT (cell), "stored", g_strdup (text), g_free);
}

static gpointer
write_change (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  mr_cross_reference_edit (errand->project, errand->name, &((Change *) errand->data)->edit, 1,
                           &errand->options, cancellable, error);
  return NULL;
}

static void
show_change (gpointer document, gpointer result, const GError *error, gpointer data)
{
  MrCrossReferenceView *self = ((MrErrand *) data)->widget;
  const Change *change = ((MrErrand *) data)->data;

  if (error != NULL && (self == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self))))
    mr_document_notify (document, error->message);
  if (self == NULL)
    return;
  mr_label_show_error (self->error, error);
  if (change->cell != NULL && error != NULL)
    {
      remember (change->cell, NULL);
      gtk_widget_add_css_class (GTK_WIDGET (change->cell), "error");
    }
  else if (change->cell == NULL && error == NULL)
    {
      for (guint i = 0; change->edit.is_new && i < self->shown->columns->len; i++)
        gtk_editable_set_text (get_cell (self, i, NEW_LINE), "");
      gtk_widget_grab_focus (GTK_WIDGET (get_cell (self, 0, NEW_LINE)));
      mr_reading_outdate (self->reading, 0);
    }
}

/* Returns: (transfer full): a change with the key of @line and its @cell (nullable), or with all
 * that is filled in for the new row. */
static MrErrand *
errand_new (MrCrossReferenceView *self, int line, GtkEditable *cell)
{
  g_autoptr (GStrvBuilder) cells = g_strv_builder_new ();
  Change *change = g_new0 (Change, 1);

  for (guint i = 0; i < self->shown->columns->len; i++)
    {
      GtkEditable *each = get_cell (self, i, line);
      g_autofree char *text =
          g_strconcat (get_name (self, i), "=", gtk_editable_get_text (each), NULL);

      if (line == NEW_LINE ? *gtk_editable_get_text (each) != '\0'
                           : each == cell || is_key (self, i))
        g_strv_builder_add (cells, text);
    }
  change->edit =
      (MrRowEdit){ (const char *const *) g_strv_builder_end (cells),
                   .removes = line != NEW_LINE && cell == NULL, .is_new = line == NEW_LINE };
  g_set_object (&change->cell, cell);
  return mr_errand_carry (
      mr_errand_new (mr_page_get_document (self->page), self->shown->object.name, self), change,
      change_free);
}

/* The document owns the work, so that closing the tab loses no change. */
static void
start (MrCrossReferenceView *self, MrErrand *errand)
{
  static const MrWork work = { write_change, show_change, mr_errand_free };
  MrDocument *document = mr_page_get_document (self->page);

  mr_worker_run (document, &work, mr_errand_hold (errand, document), NULL);
}

static void
add_row (MrCrossReferenceView *self)
{
  start (self, errand_new (self, NEW_LINE, NULL));
}

static void
save_cell (MrCrossReferenceView *self, GtkEditable *cell)
{
  if (gtk_widget_get_parent (GTK_WIDGET (cell)) == NULL
      || g_strcmp0 (gtk_editable_get_text (cell), g_object_get_data (G_OBJECT (cell), "stored"))
             == 0)
    return;
  remember (cell, gtk_editable_get_text (cell));
  gtk_widget_remove_css_class (GTK_WIDGET (cell), "error");
  start (self, errand_new (self, get_line (self, GTK_WIDGET (cell)), cell));
}

static void
leave_cell (MrCrossReferenceView *self, GtkEventController *focus)
{
  save_cell (self, GTK_EDITABLE (gtk_event_controller_get_widget (focus)));
}

static void
remove_row (MrCrossReferenceView *self, const char *response, GObject *dialog)
{
  start (self, g_object_steal_data (dialog, "errand"));
}

static void
ask_removal (MrCrossReferenceView *self, GtkWidget *button)
{
  MrErrand *errand = errand_new (self, get_line (self, button), NULL);
  g_autofree char *key = g_strjoinv (", ", (GStrv) ((Change *) errand->data)->edit.cells);
  AdwMessageDialog *dialog = ADW_MESSAGE_DIALOG (adw_message_dialog_new (
      GTK_WINDOW (gtk_widget_get_root (button)), _ ("Remove the Row?"), NULL));

  mr_widget_set_label (dialog, _ ("Remove the Row?"));
  adw_message_dialog_format_body (
      dialog, _ ("The row with %s is deleted from its table. This cannot be undone."), key);
  adw_message_dialog_add_responses (dialog, "cancel", _ ("_Cancel"), "remove", _ ("_Remove"), NULL);
  adw_message_dialog_set_close_response (dialog, "cancel");
  adw_message_dialog_set_response_appearance (dialog, "remove", ADW_RESPONSE_DESTRUCTIVE);
  g_object_set_data_full (G_OBJECT (dialog), "errand", errand, mr_errand_free);
  g_signal_connect_object (dialog, "response::remove", G_CALLBACK (remove_row), self,
                           G_CONNECT_SWAPPED);
  gtk_window_present (GTK_WINDOW (dialog));
}

/* Takes @label. */
static GtkWidget *
add_cell (MrCrossReferenceView *self, guint column, int line, char *label)
{
  GtkWidget *cell = g_object_new (GTK_TYPE_ENTRY, "width-chars", 10, "max-width-chars", 24, NULL);

  mr_widget_set_label (cell, label);
  g_free (label);
  gtk_grid_attach (self->grid, cell, (int) column, line, 1, 1);
  return cell;
}

static void
add_button (MrCrossReferenceView *self, int line, const char *icon, const char *label,
            GCallback act)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", label,
                                    "has-frame", line == NEW_LINE, NULL);

  mr_widget_set_label (button, label);
  g_signal_connect_swapped (button, "clicked", act, self);
  gtk_grid_attach (self->grid, button, (int) self->shown->columns->len, line, 1, 1);
}

static void
add_line (MrCrossReferenceView *self, const MrValue *row)
{
  int line = FIRST_LINE + (int) self->n_lines++;
  guint number = self->offset + self->n_lines;
  g_autofree char *label = g_strdup_printf (_ ("Remove Row %u"), number);

  for (guint i = 0; i < self->shown->columns->len; i++)
    {
      GtkWidget *cell = add_cell (self, i, line,
                                  g_strdup_printf (_ ("%s of row %u"), get_name (self, i), number));
      g_autofree char *text = mr_value_to_string (&row[i]);
      GtkEventController *focus = gtk_event_controller_focus_new ();

      g_object_set (cell, "text", text != NULL ? text : "", "placeholder-text",
                    text == NULL ? "NULL" : NULL, "editable", !is_key (self, i), "has-frame",
                    !is_key (self, i), "margin-start", is_key (self, i) ? 9 : 0, NULL);
      remember (GTK_EDITABLE (cell), gtk_editable_get_text (GTK_EDITABLE (cell)));
      g_signal_connect_swapped (cell, "activate", G_CALLBACK (save_cell), self);
      g_signal_connect_object (focus, "leave", G_CALLBACK (leave_cell), self, G_CONNECT_SWAPPED);
      gtk_widget_add_controller (cell, focus);
    }
  add_button (self, line, "user-trash-symbolic", label, G_CALLBACK (ask_removal));
}

/* A cell saves itself as the focus leaves it, for which its line must still be whole. */
static void
clear_lines (MrCrossReferenceView *self)
{
  GtkWidget *focused = gtk_widget_get_focus_child (GTK_WIDGET (self->grid));

  if (focused != NULL && get_line (self, focused) >= FIRST_LINE)
    gtk_widget_grab_focus (GTK_WIDGET (self->search));
  for (; self->n_lines > 0; self->n_lines--)
    gtk_grid_remove_row (self->grid, FIRST_LINE);
}

static gpointer
fetch (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;
  const Request *request = errand->data;

  return mr_cross_reference_list (errand->project, errand->name, request->text, request->offset,
                                  PAGE_ROWS, &errand->options, cancellable, error);
}

static void
show_rows (gpointer reading, gpointer result, const GError *error, gpointer errand)
{
  MrCrossReferenceView *self = ((MrErrand *) errand)->widget;
  const MrRows *rows = result;
  g_autofree char *status = NULL;

  clear_lines (self);
  if (rows == NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  for (guint i = 0; i < rows->rows->n_rows; i++)
    add_line (self, mr_batch_get_row (rows->rows, i));
  gtk_widget_set_sensitive (self->previous_button, self->offset > 0);
  gtk_widget_set_sensitive (self->next_button, rows->more);
  status =
      self->n_lines > 0 && (self->offset > 0 || rows->more)
          ? g_strdup_printf (_ ("Rows %u to %u"), self->offset + 1, self->offset + self->n_lines)
          : mr_rows_describe (self->n_lines);
  mr_reading_show_content (reading, status);
}

static void
read_rows (MrCrossReferenceView *self)
{
  static const MrWork work = { fetch, show_rows, mr_errand_free, (GDestroyNotify) mr_rows_free };
  Request *request = g_new (Request, 1);

  *request = (Request){ g_strdup (gtk_editable_get_text (self->search)), self->offset };
  mr_reading_start (self->reading, &work,
                    mr_errand_carry (mr_errand_new (mr_page_get_document (self->page),
                                                    self->shown->object.name, self),
                                     request, request_free));
}

static void
search_rows (MrCrossReferenceView *self)
{
  self->offset = 0;
  mr_reading_outdate (self->reading, 0);
}

static void
turn_page (MrCrossReferenceView *self, GtkWidget *button)
{
  self->offset = button == self->next_button ? self->offset + PAGE_ROWS
                                             : MAX (self->offset, PAGE_ROWS) - PAGE_ROWS;
  mr_reading_outdate (self->reading, 0);
}

static void
follow_context (MrCrossReferenceView *self)
{
  clear_lines (self);
  search_rows (self);
}

static void
add_head (MrCrossReferenceView *self)
{
  for (guint i = 0; i < self->shown->columns->len; i++)
    {
      g_autofree char *type =
          mr_type_to_string (((MrColumn *) self->shown->columns->pdata[i])->type);
      g_autofree char *title =
          g_strdup_printf (is_key (self, i) ? _ ("%s (key)") : "%s", get_name (self, i));
      GtkWidget *label =
          g_object_new (GTK_TYPE_LABEL, "label", title, "xalign", 0.0, "margin-start", 9, NULL);
      GtkWidget *cell =
          add_cell (self, i, NEW_LINE, g_strdup_printf (_ ("%s of a new row"), get_name (self, i)));

      gtk_widget_add_css_class (label, "heading");
      gtk_grid_attach (self->grid, label, (int) i, 0, 1, 1);
      gtk_entry_set_placeholder_text (GTK_ENTRY (cell), type);
      g_signal_connect_swapped (cell, "activate", G_CALLBACK (add_row), self);
    }
  add_button (self, NEW_LINE, "list-add-symbolic", _ ("Add Row"), G_CALLBACK (add_row));
  gtk_grid_attach (self->grid,
                   g_object_new (GTK_TYPE_SEPARATOR, "margin-top", 4, "margin-bottom", 4, NULL), 0,
                   NEW_LINE + 1, (int) self->shown->columns->len + 1, 1);
}

static void
refresh (MrCrossReferenceView *self)
{
  const MrDatastore *datastore = mr_page_get_object (self->page);
  GtkWidget *old;

  if (datastore == NULL || datastore == self->shown)
    return;
  clear_lines (self);
  while ((old = gtk_widget_get_first_child (GTK_WIDGET (self->grid))) != NULL)
    gtk_grid_remove (self->grid, old);
  g_clear_pointer (&self->shown, mr_object_unref);
  g_strfreev (self->key);
  self->shown = mr_object_ref (datastore);
  self->key = mr_datastore_dup_key (datastore);
  add_head (self);
  search_rows (self);
}

static void
mr_cross_reference_view_finalize (GObject *object)
{
  g_clear_pointer (&MR_CROSS_REFERENCE_VIEW (object)->shown, mr_object_unref);
  g_strfreev (MR_CROSS_REFERENCE_VIEW (object)->key);
  G_OBJECT_CLASS (mr_cross_reference_view_parent_class)->finalize (object);
}

static void
mr_cross_reference_view_class_init (MrCrossReferenceViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_cross_reference_view_finalize;
  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES
                                               "/warehouse/mr-cross-reference-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, search);
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, previous_button);
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, next_button);
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, content);
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, error);
  gtk_widget_class_bind_template_child (widget_class, MrCrossReferenceView, grid);
  gtk_widget_class_bind_template_callback (widget_class, search_rows);
  gtk_widget_class_bind_template_callback (widget_class, turn_page);
}

static void
mr_cross_reference_view_init (MrCrossReferenceView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->reading = MR_READING (mr_reading_new (self->content));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_rows), self);
}

GtkWidget *
mr_cross_reference_view_new (MrPage *page)
{
  MrCrossReferenceView *self = g_object_new (MR_TYPE_CROSS_REFERENCE_VIEW, NULL);
  MrDocument *document = mr_page_get_document (page);

  self->page = page;
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (follow_context), self,
                           G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
