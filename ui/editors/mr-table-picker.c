#include "editors/mr-table-picker.h"

#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "drivers/mr-resource.h"
#include "editors/mr-reversals.h"
#include "panels/mr-reading.h"

struct _MrTablePicker
{
  GtkBox parent_instance;

  GtkWidget *content;
  GtkFilterListModel *matches;
  GtkStringFilter *filter;
  GtkEditable *search;
  GtkDropDown *schema_list;
  MrReading *reading;

  MrDocument *document;
  char *connection;
  GPtrArray *tables;  /* MrDatastore */
  GHashTable *ticked; /* their names */
  GPtrArray *schemas; /* as listed after the entry for all; "" is the default one */
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MrTablePicker, mr_table_picker, GTK_TYPE_BOX)

GPtrArray *
mr_table_picker_dup_chosen (MrTablePicker *self)
{
  GPtrArray *chosen = g_ptr_array_new_with_free_func (mr_object_unref);

  for (guint i = 0; i < self->tables->len; i++)
    if (g_hash_table_contains (self->ticked, mr_object_get_name (self->tables->pdata[i])))
      g_ptr_array_add (chosen, mr_object_ref (self->tables->pdata[i]));
  return chosen;
}

static void
show_count (MrTablePicker *self)
{
  g_autoptr (GPtrArray) chosen = mr_table_picker_dup_chosen (self);
  g_autofree char *status = g_strdup_printf (_ ("%u of %u chosen"), chosen->len, self->tables->len);

  if (self->tables->len > 0)
    mr_reading_show_content (self->reading, status);
  g_signal_emit (self, changed_signal, 0);
}

static void
tick (MrTablePicker *self, gpointer item, gboolean ticked)
{
  const char *name = mr_object_get_name (g_object_get_data (item, "table"));

  if (ticked)
    g_hash_table_add (self->ticked, g_strdup (name));
  else
    g_hash_table_remove (self->ticked, name);
}

static void
toggle (MrTablePicker *self, GtkCheckButton *check)
{
  gpointer item = g_object_get_data (G_OBJECT (check), "item");

  if (item == NULL)
    return;
  tick (self, item, gtk_check_button_get_active (check));
  show_count (self);
}

static void
bind_row (MrTablePicker *self, GtkListItem *row)
{
  gpointer item = gtk_list_item_get_item (row);
  const MrDatastore *table = g_object_get_data (item, "table");
  const char *name = mr_datastore_get_short_name (table);
  g_autofree char *label =
      g_strdup_printf (table->columns->len > 0 ? _ ("%s (read in)") : "%s", name);
  GtkWidget *check = gtk_check_button_new_with_label (label);

  mr_widget_set_label (check, label);
  gtk_check_button_set_active (GTK_CHECK_BUTTON (check),
                               g_hash_table_contains (self->ticked, table->object.name));
  g_object_set_data_full (G_OBJECT (check), "item", g_object_ref (item), g_object_unref);
  g_signal_connect_swapped (check, "toggled", G_CALLBACK (toggle), self);
  gtk_list_item_set_child (row, check);
  mr_widget_set_label (gtk_widget_get_parent (check), label);
}

static char *
dup_schema (const MrDatastore *table)
{
  char *schema = NULL;

  g_free (mr_resource_split (mr_datastore_get_resource (table), &schema));
  return schema != NULL ? schema : g_strdup ("");
}

/* Returns: (nullable): NULL for all. */
static const char *
get_chosen_schema (MrTablePicker *self)
{
  guint index = gtk_drop_down_get_selected (self->schema_list);

  return index > 0 && index <= self->schemas->len ? self->schemas->pdata[index - 1] : NULL;
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return g_utf8_collate (*(char *const *) a, *(char *const *) b);
}

/* Returns: (nullable) */
static const MrDriver *
get_driver (MrTablePicker *self)
{
  return mr_connection_get_driver (mr_document_get_project (self->document), self->connection,
                                   mr_document_get_context (self->document), NULL);
}

static const char *
describe_emptiness (MrTablePicker *self)
{
  const MrDriver *driver = get_driver (self);

  if (driver != NULL && driver->events != NULL && !driver->is_path)
    return _ ("The broker answers, but lists no queues. Name one to read it in.");
  return _ ("There are no tables or files here.");
}

static void
show_schemas (MrTablePicker *self)
{
  const MrDriver *driver = get_driver (self);
  gboolean has_schemas = driver != NULL && driver->syntax != NULL && !driver->is_path;
  g_autofree char *chosen = g_strdup (get_chosen_schema (self));
  g_autoptr (GtkStringList) titles =
      gtk_string_list_new ((const char *[]){ _ ("All schemas"), NULL });
  guint index;

  g_ptr_array_set_size (self->schemas, 0);
  for (guint i = 0; has_schemas && i < self->tables->len; i++)
    {
      g_autofree char *schema = dup_schema (self->tables->pdata[i]);

      if (!g_ptr_array_find_with_equal_func (self->schemas, schema, g_str_equal, NULL))
        g_ptr_array_add (self->schemas, g_steal_pointer (&schema));
    }
  g_ptr_array_sort (self->schemas, compare_names);
  for (guint i = 0; i < self->schemas->len; i++)
    {
      const char *schema = self->schemas->pdata[i];

      gtk_string_list_append (titles, *schema != '\0' ? schema : _ ("Default schema"));
    }
  gtk_drop_down_set_model (self->schema_list, G_LIST_MODEL (titles));
  if (chosen != NULL && self->schemas->len > 1
      && g_ptr_array_find_with_equal_func (self->schemas, chosen, g_str_equal, &index))
    gtk_drop_down_set_selected (self->schema_list, index + 1);
  gtk_widget_set_visible (GTK_WIDGET (self->schema_list), self->schemas->len > 1);
}

static void
show_tables (MrTablePicker *self)
{
  const char *wanted = get_chosen_schema (self);
  g_autoptr (GListStore) items = g_list_store_new (GTK_TYPE_STRING_OBJECT);

  for (guint i = 0; i < self->tables->len; i++)
    {
      g_autofree char *schema = dup_schema (self->tables->pdata[i]);
      g_autoptr (GtkStringObject) item = NULL;

      if (wanted != NULL && !g_str_equal (schema, wanted))
        continue;
      item = gtk_string_object_new (mr_datastore_get_short_name (self->tables->pdata[i]));
      g_object_set_data_full (G_OBJECT (item), "table", mr_object_ref (self->tables->pdata[i]),
                              mr_object_unref);
      g_list_store_append (items, item);
    }
  gtk_filter_list_model_set_model (self->matches, G_LIST_MODEL (items));
  show_count (self);
}

static void
tick_matches (MrTablePicker *self, gboolean ticked)
{
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (self->matches)); i++)
    {
      g_autoptr (GObject) item = g_list_model_get_item (G_LIST_MODEL (self->matches), i);

      tick (self, item, ticked);
    }
  show_tables (self);
}

static void
tick_all (MrTablePicker *self)
{
  tick_matches (self, TRUE);
}

static void
tick_none (MrTablePicker *self)
{
  tick_matches (self, FALSE);
}

static void
search (MrTablePicker *self)
{
  gtk_string_filter_set_search (self->filter, gtk_editable_get_text (self->search));
}

static void
take_tables (gpointer reading, gpointer tables, const GError *error, gpointer data)
{
  MrTablePicker *self = MR_TABLE_PICKER (gtk_widget_get_parent (reading));
  g_autofree char *message = NULL;

  g_ptr_array_unref (self->tables);
  self->tables = tables != NULL ? g_ptr_array_ref (tables) : g_ptr_array_new ();
  show_schemas (self);
  show_tables (self);
  if (g_error_matches (error, MR_ERROR, MR_ERROR_NOT_FOUND))
    message = g_strdup_printf (
        _ ("If this is a new target, its first run makes it. Otherwise:\n\n%s"), error->message);
  if (self->tables->len == 0)
    mr_reading_show_message (reading,
                             message != NULL ? message
                             : error != NULL ? error->message
                                             : describe_emptiness (self),
                             error != NULL);
}

static void
browse (MrTablePicker *self)
{
  static const MrWork work = { mr_inquiry_browse, take_tables, mr_inquiry_free,
                               (GDestroyNotify) g_ptr_array_unref };

  if (self->connection == NULL)
    mr_reading_show_message (self->reading, _ ("Add a connection first."), FALSE);
  else
    mr_reading_start (self->reading, &work,
                      mr_inquiry_new (mr_document_get_project (self->document), self->connection,
                                      mr_document_get_context (self->document), NULL));
}

void
mr_table_picker_browse (MrTablePicker *self, MrDocument *document, const char *connection)
{
  if (g_strcmp0 (connection, self->connection) != 0)
    {
      g_ptr_array_set_size (self->tables, 0);
      show_tables (self);
    }
  g_set_object (&self->document, document);
  mr_set_string (&self->connection, connection);
  mr_reading_outdate (self->reading, 0);
}

static void
mr_table_picker_finalize (GObject *object)
{
  MrTablePicker *self = MR_TABLE_PICKER (object);

  g_clear_object (&self->document);
  g_free (self->connection);
  g_ptr_array_unref (self->tables);
  g_hash_table_unref (self->ticked);
  g_ptr_array_unref (self->schemas);
  G_OBJECT_CLASS (mr_table_picker_parent_class)->finalize (object);
}

static void
mr_table_picker_class_init (MrTablePickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_table_picker_finalize;
  changed_signal = g_signal_new ("changed", MR_TYPE_TABLE_PICKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-table-picker.ui");
  gtk_widget_class_bind_template_child (widget_class, MrTablePicker, content);
  gtk_widget_class_bind_template_child (widget_class, MrTablePicker, matches);
  gtk_widget_class_bind_template_child (widget_class, MrTablePicker, filter);
  gtk_widget_class_bind_template_child (widget_class, MrTablePicker, search);
  gtk_widget_class_bind_template_child (widget_class, MrTablePicker, schema_list);
  gtk_widget_class_bind_template_callback (widget_class, show_tables);
  gtk_widget_class_bind_template_callback (widget_class, bind_row);
  gtk_widget_class_bind_template_callback (widget_class, tick_all);
  gtk_widget_class_bind_template_callback (widget_class, tick_none);
  gtk_widget_class_bind_template_callback (widget_class, search);
}

static void
mr_table_picker_init (MrTablePicker *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_string_filter_set_expression (
      self->filter, gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string"));
  gtk_expression_unref (gtk_string_filter_get_expression (self->filter));
  self->tables = g_ptr_array_new ();
  self->schemas = g_ptr_array_new_with_free_func (g_free);
  mr_widget_label_parts (self->schema_list, GTK_TYPE_TOGGLE_BUTTON, _ ("Schema"));
  self->ticked = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->reading = MR_READING (mr_reading_new (self->content));
  gtk_box_append (GTK_BOX (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (browse), self);
}
