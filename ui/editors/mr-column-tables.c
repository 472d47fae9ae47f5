#include "editors/mr-column-tables.h"

#include "base/mr-names.h"
#include "common/mr-filling.h"
#include "common/mr-format.h"
#include "common/mr-histogram.h"

enum
{
  AT_NAME,
  AT_TYPE,
  AT_REQUIRED,
  AT_KEY,
  AT_PATH,
  AT_DESCRIPTION,
  AT_REFERENCE,
  N_CELLS,
};

/* What the grid of columns carries. Asking a GtkGrid for a cell would walk all of them. */
typedef struct
{
  MrPage *page;
  guint n_columns;
  gboolean with_paths, showing;
  GArray *lines; /* each the N_CELLS widgets of a column */
} Table;

static void
table_free (gpointer data)
{
  g_array_unref (((Table *) data)->lines);
  g_free (data);
}

static Table *
get_table (gpointer grid)
{
  return g_object_get_data (grid, "table");
}

/* Takes @text. */
static GtkWidget *
put_text (GtkGrid *grid, int x, int y, char *text, double align)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", align, "max-width-chars", 48,
                    "ellipsize", align > 0 ? PANGO_ELLIPSIZE_NONE : PANGO_ELLIPSIZE_END, NULL);

  gtk_grid_attach (grid, label, x, y, 1, 1);
  g_free (text);
  return label;
}

static void
start_table (GtkGrid *grid, const char *const *headings)
{
  GtkWidget *old;

  while ((old = gtk_widget_get_last_child (GTK_WIDGET (grid))) != NULL)
    gtk_grid_remove (grid, old);
  for (int i = 0; headings[i] != NULL; i++)
    gtk_widget_add_css_class (put_text (grid, i, 0, g_strdup (headings[i]), 0), "heading");
}

void
mr_grid_show_profile (GtkGrid *grid, const MrProfile *profile)
{
  start_table (grid, (const char *[]){ _ ("Column"), _ ("NULLs"), _ ("Distinct"), _ ("Values"),
                                       _ ("Range"), NULL });
  for (int y = 1; y <= (int) profile->n_columns; y++)
    {
      const MrColumnProfile *column = &profile->columns[y - 1];
      GtkWidget *histogram = g_object_new (MR_TYPE_HISTOGRAM, NULL);

      mr_histogram_set_column (MR_HISTOGRAM (histogram), column);
      put_text (grid, 0, y, g_strdup (column->name), 0);
      put_text (grid, 1, y, mr_count_describe (column->nulls), 1);
      put_text (grid, 2, y, mr_count_describe (column->distinct), 1);
      gtk_grid_attach (grid, histogram, 3, y, 1, 1);
      put_text (grid, 4, y, mr_profile_describe_range (column->min, column->max), 0);
    }
}

static char *
dup_toggled_key (const MrDatastore *datastore, const char *column, gboolean wanted)
{
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);
  g_autofree const char **names = g_new0 (const char *, g_strv_length (key) + 2);
  guint n = 0;

  for (guint i = 0; key[i] != NULL; i++)
    if (!mr_name_equal (key[i], column))
      names[n++] = key[i];
  names[n] = wanted ? column : NULL;
  return mr_name_list_format (names);
}

/* Returns: (transfer full): what the entry at @x shows. */
static char *
dup_cell_text (const MrColumn *column, int x)
{
  const char *text = x == AT_PATH ? column->path : column->description;

  return x == AT_TYPE ? mr_type_to_string (column->type) : g_strdup (text != NULL ? text : "");
}

static void
save_cell (GtkWidget *cell)
{
  MrPage *page = MR_PAGE (gtk_widget_get_ancestor (cell, MR_TYPE_PAGE));
  GtkGrid *grid = GTK_GRID (gtk_widget_get_parent (cell));
  const MrDatastore *datastore = page != NULL ? mr_page_get_object (page) : NULL;
  gboolean active =
      GTK_IS_CHECK_BUTTON (cell) && gtk_check_button_get_active (GTK_CHECK_BUTTON (cell));
  g_autoptr (MrEdit) edit = NULL;
  g_autoptr (GError) error = NULL;
  g_autofree char *text = NULL;
  const MrColumn *column;
  int x, y;

  if (datastore == NULL || get_table (grid)->showing)
    return;
  gtk_grid_query_child (grid, cell, &x, &y, NULL, NULL);
  column = datastore->columns->pdata[y - 1];
  edit = mr_document_edit (mr_page_get_document (page), _ ("Change Column"));
  text =
      x == AT_KEY ? dup_toggled_key (datastore, column->name, active) : dup_cell_text (column, x);
  if (x == AT_KEY)
    mr_edit_set_property (edit, MR_OBJECT_DATASTORE, datastore->object.name, "key", text, &error);
  else if (x == AT_REQUIRED)
    mr_edit_set_column (edit, datastore->object.name, column->name, "required",
                        active ? "true" : "false", &error);
  else if (g_str_equal (text, gtk_editable_get_text (GTK_EDITABLE (cell))))
    return;
  else
    mr_edit_set_column (edit, datastore->object.name, column->name,
                        g_object_get_data (G_OBJECT (cell), "property"),
                        gtk_editable_get_text (GTK_EDITABLE (cell)), &error);
  if (!mr_document_commit (mr_page_get_document (page), edit, error))
    mr_grid_show_columns (grid, page, get_table (grid)->with_paths);
}

static GtkWidget *
put_entry (GtkGrid *grid, int x, int y, const char *property, int width, const char *help)
{
  GtkWidget *entry = g_object_new (GTK_TYPE_ENTRY, "width-chars", width, "max-width-chars", width,
                                   "hexpand", x != AT_TYPE, "tooltip-text", help, NULL);
  GtkEventController *focus = gtk_event_controller_focus_new ();

  g_object_set_data (G_OBJECT (entry), "property", (gpointer) property);
  g_signal_connect (entry, "activate", G_CALLBACK (save_cell), NULL);
  g_signal_connect_swapped (focus, "leave", G_CALLBACK (save_cell), entry);
  gtk_widget_add_controller (entry, focus);
  gtk_grid_attach (grid, entry, x, y, 1, 1);
  return entry;
}

static void
put_line (GtkGrid *grid, int y, GtkWidget **cells)
{
  cells[AT_NAME] = put_text (grid, AT_NAME, y, NULL, 0);
  cells[AT_TYPE] =
      put_entry (grid, AT_TYPE, y, "type", 14,
                 _ ("Such as integer, decimal(10,2), float, text, boolean, date or timestamp"));
  cells[AT_PATH] =
      put_entry (grid, AT_PATH, y, "path", 20,
                 _ ("Where the value is, from the row, such as price/@currency. Empty, it is the "
                    "column’s name."));
  cells[AT_DESCRIPTION] = put_entry (grid, AT_DESCRIPTION, y, "description", 12, NULL);
  for (int x = AT_REQUIRED; x <= AT_KEY; x++)
    {
      cells[x] = g_object_new (GTK_TYPE_CHECK_BUTTON, "halign", GTK_ALIGN_CENTER, NULL);
      g_signal_connect (cells[x], "toggled", G_CALLBACK (save_cell), NULL);
      gtk_grid_attach (grid, cells[x], x, y, 1, 1);
    }
  cells[AT_REFERENCE] = put_text (grid, AT_REFERENCE, y, NULL, 0);
}

static gpointer
name_cell (GtkWidget *cell, const char *format, const MrColumn *column)
{
  g_autofree char *name = g_strdup_printf (format, column->name);

  mr_widget_set_label (cell, name);
  return cell;
}

static void
fill_entry (GtkWidget **cells, int x, const char *format, const MrColumn *column)
{
  g_autofree char *text = dup_cell_text (column, x);
  GtkEditable *entry = name_cell (cells[x], format, column);

  if (!g_str_equal (gtk_editable_get_text (entry), text))
    gtk_editable_set_text (entry, text);
}

static char *
dup_references (const MrDatastore *datastore, const MrColumn *column)
{
  GString *text = g_string_new (NULL);

  for (guint i = 0; i < datastore->references->len; i++)
    {
      const MrReference *reference = datastore->references->pdata[i];

      for (guint c = 0; reference->columns[c] != NULL && reference->referenced[c] != NULL; c++)
        if (mr_name_equal (reference->columns[c], column->name))
          g_string_append_printf (text, "%s%s.%s", text->len > 0 ? ", " : "", reference->datastore,
                                  reference->referenced[c]);
    }
  return g_string_free (text, FALSE);
}

static void
show_line (Table *table, const MrDatastore *datastore, guint index)
{
  GtkWidget **cells = (GtkWidget **) table->lines->data + (gsize) index * N_CELLS;
  const MrColumn *column = datastore->columns->pdata[index];
  g_autofree char *references = dup_references (datastore, column);
  g_auto (GStrv) key = mr_datastore_dup_key (datastore);

  table->showing = TRUE;
  mr_label_update (GTK_LABEL (cells[AT_NAME]), column->name);
  fill_entry (cells, AT_TYPE, _ ("Type of %s"), column);
  fill_entry (cells, AT_PATH, _ ("Path of %s"), column);
  fill_entry (cells, AT_DESCRIPTION, _ ("Description of %s"), column);
  gtk_check_button_set_active (name_cell (cells[AT_REQUIRED], _ ("%s is required"), column),
                               column->required);
  gtk_check_button_set_active (name_cell (cells[AT_KEY], _ ("%s is in the key"), column),
                               g_strv_contains ((const char *const *) key, column->name));
  mr_label_update (GTK_LABEL (cells[AT_REFERENCE]), references);
  gtk_widget_set_visible (cells[AT_PATH], table->with_paths);
  table->showing = FALSE;
}

static gboolean
add_line (gpointer grid, guint index, gpointer data)
{
  Table *table = data;
  const MrDatastore *datastore = mr_page_get_object (table->page);
  GtkWidget *cells[N_CELLS];

  if (datastore == NULL || index >= MIN (datastore->columns->len, table->n_columns))
    return FALSE;
  put_line (grid, (int) index + 1, cells);
  g_array_append_vals (table->lines, cells, 1);
  show_line (table, datastore, index);
  return TRUE;
}

/* The widgets stay while the number of columns does, so that an edit keeps the focus. */
void
mr_grid_show_columns (GtkGrid *grid, MrPage *page, gboolean with_paths)
{
  const MrDatastore *datastore = mr_page_get_object (page);
  Table *table = get_table (grid);

  if (table == NULL)
    {
      table = g_new (Table, 1);
      *table = (Table){ page, G_MAXUINT,
                        .lines = g_array_new (FALSE, FALSE, N_CELLS * sizeof (GtkWidget *)) };
      g_object_set_data_full (G_OBJECT (grid), "table", table, table_free);
    }
  if (table->n_columns != datastore->columns->len)
    {
      table->showing = TRUE;
      start_table (grid, (const char *[]){ _ ("Column"), _ ("Type"), _ ("Required"), _ ("Key"),
                                           _ ("Path"), _ ("Description"), _ ("Refers To"), NULL });
      g_array_set_size (table->lines, 0);
      table->showing = FALSE;
    }
  table->n_columns = datastore->columns->len;
  table->with_paths = with_paths;
  gtk_widget_set_visible (gtk_grid_get_child_at (grid, AT_PATH, 0), with_paths);
  gtk_widget_set_visible (gtk_grid_get_child_at (grid, AT_REFERENCE, 0),
                          datastore->references->len > 0);
  for (guint i = 0; i < table->lines->len; i++)
    show_line (table, datastore, i);
  mr_filling_start (grid, table->lines->len, add_line, table, NULL);
}
