/* A GtkColumnView makes a widget for every column of some 200 rows, which takes seconds for a wide
 * table. So it holds only the columns in sight, between two blank ones as wide as the rest. */
#include "common/mr-rows-grid.h"

#include "common/mr-invoke-dialog.h"
#include "run/alerts/mr-row.h"

#define CELL_PADDING 24
#define WIDEST_CHARACTERS 40
#define SHOWN_BYTES 600
#define OVERSCAN 100
/* For the same reason a screenful of rows is drawn first, and the others follow after these ms. */
#define FIRST_ROWS 30
#define OTHER_ROWS_DELAY 150

struct _MrRowsGrid
{
  AdwBin parent_instance;

  GtkColumnView *view;
  GtkAdjustment *scroll;
  GtkMultiSelection *selection;
  GtkPopover *menu;
  GtkColumnViewColumn *before, *after;

  GListStore *items;
  MrBatch *rows;
  GPtrArray *names;
  GArray *fields;     /* MrField, which borrow @names */
  GPtrArray *columns; /* GtkColumnViewColumn */
  guint first, end;   /* those that the view holds */
  guint update_source;
  guint rows_source;
  const MrValue *pointed; /* (nullable): the value that the menu is about */
};

G_DEFINE_FINAL_TYPE (MrRowsGrid, mr_rows_grid, ADW_TYPE_BIN)

/* Returns: (transfer full): the start of @value, on one line. */
static char *
dup_display (const MrValue *value)
{
  g_autoptr (GString) text = g_string_new (NULL);
  MrValue start = *value;

  if (value->kind == MR_KIND_NULL)
    return g_strdup ("NULL");
  start.length = MIN (value->length, SHOWN_BYTES);
  mr_value_append (&start, text);
  if (mr_kind_is_spelled (value->kind) && start.length < value->length)
    g_string_append (text, "…");
  g_string_replace (text, "\r", "", 0);
  g_string_replace (text, "\n", "↵", 0);
  return g_utf8_make_valid (text->str, (gssize) text->len);
}

/* Setting a cell's tooltip instead would ask the display where the pointer is, for each cell. */
static gboolean
show_long_text (GtkInscription *cell, int x, int y, gboolean by_keyboard, GtkTooltip *tooltip)
{
  const char *text = gtk_inscription_get_text (cell);

  gtk_tooltip_set_text (tooltip, text);
  return text != NULL && strlen (text) > WIDEST_CHARACTERS;
}

static void
set_up_cell (MrRowsGrid *self, GtkListItem *item)
{
  GtkWidget *cell =
      g_object_new (GTK_TYPE_INSCRIPTION, "text-overflow", GTK_INSCRIPTION_OVERFLOW_ELLIPSIZE_END,
                    "has-tooltip", TRUE, NULL);

  g_signal_connect (cell, "query-tooltip", G_CALLBACK (show_long_text), NULL);
  gtk_list_item_set_child (item, cell);
}

static void
bind_cell (MrRowsGrid *self, GtkListItem *item, GObject *factory)
{
  guint column = GPOINTER_TO_UINT (g_object_get_data (factory, "column"));
  MrValue *value = &mr_batch_get_row (self->rows, gtk_list_item_get_position (item))[column];
  GtkWidget *cell = gtk_list_item_get_child (item);
  g_autofree char *text = dup_display (value);
  gboolean number = g_object_get_data (factory, "number") != NULL;

  gtk_inscription_set_text (GTK_INSCRIPTION (cell), text);
  gtk_inscription_set_xalign (GTK_INSCRIPTION (cell), number ? 1 : 0);
  mr_widget_set_label (cell, text);
  gtk_widget_set_css_classes (
      cell, (const char *[]){ value->kind == MR_KIND_NULL ? "null" : NULL, NULL });
  g_object_set_data (G_OBJECT (cell), "value", value);
}

/* A column's title is plain text, so its two lines are styled on the label that shows it. */
static void
style_titles (GtkWidget *widget)
{
  const char *text = GTK_IS_LABEL (widget) ? gtk_label_get_text (GTK_LABEL (widget)) : "";
  const char *type = strrchr (text, '\n');

  if (type != NULL && gtk_label_get_attributes (GTK_LABEL (widget)) == NULL)
    {
      g_autoptr (PangoAttrList) list = pango_attr_list_new ();
      PangoAttribute *looks[] = { pango_attr_weight_new (PANGO_WEIGHT_NORMAL),
                                  pango_attr_foreground_alpha_new (G_MAXUINT16 / 3 * 2) };

      for (gsize i = 0; i < G_N_ELEMENTS (looks); i++)
        {
          looks[i]->start_index = (guint) (type - text);
          pango_attr_list_insert (list, looks[i]);
        }
      gtk_label_set_attributes (GTK_LABEL (widget), list);
    }
  for (widget = gtk_widget_get_first_child (widget); widget != NULL;
       widget = gtk_widget_get_next_sibling (widget))
    style_titles (widget);
}

static int
get_width (MrRowsGrid *self, guint from, guint to)
{
  int width = 0;

  for (guint i = from; i < to; i++)
    width += gtk_column_view_column_get_fixed_width (self->columns->pdata[i]);
  return width;
}

static void
set_blank (GtkColumnViewColumn *blank, int width)
{
  gtk_column_view_column_set_fixed_width (blank, width);
  gtk_column_view_column_set_visible (blank, width > 0);
}

static void
hold_columns (MrRowsGrid *self, guint first, guint end)
{
  for (guint i = self->first; i < self->end; i++)
    if (i < first || i >= end)
      gtk_column_view_remove_column (self->view, self->columns->pdata[i]);
  for (guint i = first; i < end; i++)
    if (i < self->first || i >= self->end)
      gtk_column_view_insert_column (self->view, 1 + i - first, self->columns->pdata[i]);
  self->first = first;
  self->end = end;
  set_blank (self->before, get_width (self, 0, first));
  set_blank (self->after, get_width (self, end, self->columns->len));
  style_titles (gtk_widget_get_first_child (GTK_WIDGET (self->view)));
}

static gboolean
update_columns (gpointer data)
{
  MrRowsGrid *self = data;
  double left = gtk_adjustment_get_value (self->scroll);
  double right = left + gtk_adjustment_get_page_size (self->scroll);
  guint first = 0, end = 0;

  self->update_source = 0;
  for (int x = 0; end < self->columns->len && x < right + OVERSCAN; end++)
    {
      x += get_width (self, end, end + 1);
      if (x < left - OVERSCAN)
        first = end + 1;
    }
  hold_columns (self, first, end);
  return G_SOURCE_REMOVE;
}

/* The adjustment also changes while the view is being allocated, when its columns must not. */
static void
queue_update (MrRowsGrid *self)
{
  if (self->update_source == 0 && self->columns != NULL)
    self->update_source = g_idle_add_full (G_PRIORITY_HIGH_IDLE, update_columns, self, NULL);
}

static glong
count_characters (MrRowsGrid *self, guint column)
{
  glong most = 0;

  for (guint row = 0; row < self->rows->n_rows && most < WIDEST_CHARACTERS; row++)
    {
      g_autofree char *text = dup_display (&mr_batch_get_row (self->rows, row)[column]);

      most = MAX (most, g_utf8_strlen (text, -1));
    }
  return most;
}

static void
add_column (MrRowsGrid *self, const MrField *field, int digit_width)
{
  guint index = self->columns->len;
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();
  g_autofree char *type =
      field->type.kind != MR_KIND_NULL ? mr_type_to_string (field->type) : g_strdup ("");
  g_autofree char *title = g_strjoin ("\n", field->name, *type != '\0' ? type : NULL, NULL);
  GtkColumnViewColumn *column = gtk_column_view_column_new (title, factory);
  glong characters = count_characters (self, index);

  g_object_set_data (G_OBJECT (factory), "column", GUINT_TO_POINTER (index));
  g_object_set_data (G_OBJECT (factory), "number",
                     GINT_TO_POINTER (mr_kind_is_number (field->type.kind)));
  g_signal_connect_swapped (factory, "setup", G_CALLBACK (set_up_cell), self);
  g_signal_connect_swapped (factory, "bind", G_CALLBACK (bind_cell), self);

  characters = MAX (characters, MAX (g_utf8_strlen (field->name, -1), (glong) strlen (type) - 2));
  gtk_column_view_column_set_fixed_width (
      column, (int) MIN (characters, WIDEST_CHARACTERS) * digit_width + CELL_PADDING);
  gtk_column_view_column_set_resizable (column, TRUE);
  g_ptr_array_add (self->columns, column);
  g_ptr_array_add (self->names, g_strdup (field->name));
  g_array_append_val (self->fields, *field);
  g_array_index (self->fields, MrField, index).name = self->names->pdata[index];
}

static void
show_rows (MrRowsGrid *self, guint end)
{
  g_autoptr (GPtrArray) items = g_ptr_array_new_with_free_func (g_object_unref);
  guint shown = g_list_model_get_n_items (G_LIST_MODEL (self->items));

  while (shown + items->len < end)
    g_ptr_array_add (items, g_object_new (G_TYPE_OBJECT, NULL));
  g_list_store_splice (self->items, shown, 0, items->pdata, items->len);
}

static gboolean
show_other_rows (gpointer data)
{
  MrRowsGrid *self = data;

  self->rows_source = 0;
  show_rows (self, self->rows->n_rows);
  return G_SOURCE_REMOVE;
}

static void
clear (MrRowsGrid *self)
{
  g_clear_handle_id (&self->rows_source, g_source_remove);
  self->pointed = NULL;
  g_list_store_remove_all (self->items);
  hold_columns (self, 0, 0);
  g_ptr_array_set_size (self->columns, 0);
  g_ptr_array_set_size (self->names, 0);
  g_array_set_size (self->fields, 0);
  g_clear_pointer (&self->rows, mr_batch_free);
}

void
mr_rows_grid_set_rows (MrRowsGrid *self, const MrRows *rows)
{
  g_autoptr (PangoLayout) digit = gtk_widget_create_pango_layout (GTK_WIDGET (self), "0");
  int digit_width;

  clear (self);
  if (rows == NULL)
    return;
  self->rows = mr_batch_new (rows->rows->n_columns);
  for (guint i = 0; i < rows->rows->n_rows; i++)
    mr_batch_copy_row (self->rows, mr_batch_get_row (rows->rows, i));
  pango_layout_get_pixel_size (digit, &digit_width, NULL);
  for (guint i = 0; i < rows->fields->len; i++)
    add_column (self, &g_array_index (rows->fields, MrField, i), digit_width);
  show_rows (self, MIN (self->rows->n_rows, FIRST_ROWS));
  if (self->rows->n_rows > FIRST_ROWS)
    self->rows_source = g_timeout_add (OTHER_ROWS_DELAY, show_other_rows, self);
  g_clear_handle_id (&self->update_source, g_source_remove);
  update_columns (self);
}

GtkSelectionModel *
mr_rows_grid_get_selection (MrRowsGrid *self)
{
  return GTK_SELECTION_MODEL (self->selection);
}

/* Tab-separated, as spreadsheets paste it. NULL is nothing, and an empty text is two quotes. */
static void
append_field (GString *out, const MrValue *value, gboolean last)
{
  g_autoptr (GString) text = g_string_new (NULL);
  gboolean quoted;

  mr_value_append (value, text);
  quoted =
      value->kind != MR_KIND_NULL && (text->len == 0 || strpbrk (text->str, "\t\r\n\"") != NULL);
  g_string_replace (text, "\"", "\"\"", 0);
  g_string_append_printf (out, quoted ? "\"%s\"%c" : "%s%c", text->str, last ? '\n' : '\t');
}

static void
copy_rows (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrRowsGrid *self = MR_ROWS_GRID (widget);
  gboolean all = g_str_equal (action, "grid.copy-all");
  g_autoptr (GString) text = g_string_new (NULL);
  guint width = self->names->len;

  for (guint i = 0; all && i < width; i++)
    {
      MrValue name = mr_value_text (self->names->pdata[i]);

      append_field (text, &name, i + 1 == width);
    }
  for (guint row = 0; width > 0 && row < self->rows->n_rows; row++)
    if (all || gtk_selection_model_is_selected (GTK_SELECTION_MODEL (self->selection), row))
      for (guint i = 0; i < width; i++)
        append_field (text, &mr_batch_get_row (self->rows, row)[i], i + 1 == width);
  if (text->len > 0)
    gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), text->str);
}

static void
copy_value (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const MrValue *value = MR_ROWS_GRID (widget)->pointed;
  g_autofree char *text = value != NULL ? mr_value_to_string (value) : NULL;

  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), text != NULL ? text : "");
}

/* Returns: (nullable): the values of the selected row, unless there are several. */
static const MrValue *
get_only_row (MrRowsGrid *self)
{
  g_autoptr (GtkBitset) rows =
      gtk_selection_model_get_selection (GTK_SELECTION_MODEL (self->selection));

  return gtk_bitset_get_size (rows) == 1
             ? mr_batch_get_row (self->rows, gtk_bitset_get_minimum (rows))
             : NULL;
}

static void
invoke_action (GtkWidget *widget, const char *action, GVariant *parameter)
{
  const MrValue *values = get_only_row (MR_ROWS_GRID (widget));
  g_autoptr (GVariant) row =
      values != NULL ? mr_row_new (MR_ROWS_GRID (widget)->fields, values) : NULL;

  if (row != NULL)
    mr_invoke_dialog_present (widget, row, NULL);
}

static void
open_menu (MrRowsGrid *self, const MrValue *value, int x, int y)
{
  self->pointed = value;
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "grid.copy-value", value != NULL);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "grid.invoke",
                                 get_only_row (self) != NULL
                                     && mr_widget_can_invoke (GTK_WIDGET (self)));
  gtk_popover_set_pointing_to (self->menu, &(GdkRectangle){ x, y, 1, 1 });
  gtk_popover_popup (self->menu);
}

static void
open_menu_at_pointer (MrRowsGrid *self, int n_presses, double x, double y)
{
  GtkWidget *cell = gtk_widget_pick (GTK_WIDGET (self), x, y, GTK_PICK_DEFAULT);
  const MrValue *value;

  if (cell != NULL && gtk_widget_get_first_child (cell) != NULL)
    cell = gtk_widget_get_first_child (cell);
  value = cell != NULL ? g_object_get_data (G_OBJECT (cell), "value") : NULL;
  if (value != NULL)
    {
      GtkSelectionModel *selection = GTK_SELECTION_MODEL (self->selection);
      guint row = (guint) ((value - self->rows->values) / self->rows->n_columns);

      if (!gtk_selection_model_is_selected (selection, row))
        gtk_selection_model_select_item (selection, row, TRUE);
    }
  open_menu (self, value, (int) x, (int) y);
}

static gboolean
open_menu_by_key (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  open_menu (MR_ROWS_GRID (widget), NULL, CELL_PADDING, CELL_PADDING);
  return TRUE;
}

static gboolean
scroll_sideways (GtkWidget *widget, GVariant *direction, gpointer data)
{
  GtkAdjustment *scroll = MR_ROWS_GRID (widget)->scroll;

  gtk_adjustment_set_value (scroll, gtk_adjustment_get_value (scroll)
                                        + g_variant_get_int32 (direction)
                                              * gtk_adjustment_get_page_size (scroll) / 4);
  return TRUE;
}

static void
mr_rows_grid_dispose (GObject *object)
{
  MrRowsGrid *self = MR_ROWS_GRID (object);

  if (self->columns != NULL)
    {
      clear (self);
      gtk_widget_unparent (GTK_WIDGET (self->menu));
    }
  g_clear_handle_id (&self->update_source, g_source_remove);
  g_clear_pointer (&self->columns, g_ptr_array_unref);
  g_clear_pointer (&self->names, g_ptr_array_unref);
  g_clear_pointer (&self->fields, g_array_unref);
  g_clear_object (&self->items);
  G_OBJECT_CLASS (mr_rows_grid_parent_class)->dispose (object);
}

static void
mr_rows_grid_class_init (MrRowsGridClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_rows_grid_dispose;
  gtk_widget_class_install_action (widget_class, "grid.copy", NULL, copy_rows);
  gtk_widget_class_install_action (widget_class, "grid.copy-all", NULL, copy_rows);
  gtk_widget_class_install_action (widget_class, "grid.copy-value", NULL, copy_value);
  gtk_widget_class_install_action (widget_class, "grid.invoke", NULL, invoke_action);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_c, GDK_CONTROL_MASK, "grid.copy",
                                       NULL);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Menu, 0, open_menu_by_key, NULL);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_F10, GDK_SHIFT_MASK, open_menu_by_key, NULL);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Left, GDK_SHIFT_MASK, scroll_sideways, "i",
                                -1);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Right, GDK_SHIFT_MASK, scroll_sideways, "i",
                                1);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-rows-grid.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, view);
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, scroll);
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, selection);
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, menu);
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, before);
  gtk_widget_class_bind_template_child (widget_class, MrRowsGrid, after);
  gtk_widget_class_bind_template_callback (widget_class, queue_update);
  gtk_widget_class_bind_template_callback (widget_class, open_menu_at_pointer);
}

static void
mr_rows_grid_init (MrRowsGrid *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_widget_set_parent (GTK_WIDGET (self->menu), GTK_WIDGET (self));
  self->items = g_list_store_new (G_TYPE_OBJECT);
  self->fields = g_array_new (FALSE, FALSE, sizeof (MrField));
  self->names = g_ptr_array_new_with_free_func (g_free);
  self->columns = g_ptr_array_new_with_free_func (g_object_unref);
  gtk_multi_selection_set_model (self->selection, G_LIST_MODEL (self->items));
}
