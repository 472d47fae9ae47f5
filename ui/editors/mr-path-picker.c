#include "editors/mr-path-picker.h"

#include "base/mr-names.h"
#include "panels/mr-reading.h"
#include "run/inspect/mr-path-picks.h"

/* A path is typed before it names a file. */
#define TYPING_MS 300

struct _MrPathPicker
{
  AdwBin parent_instance;

  GtkWidget *content;
  GtkNoSelection *selection;
  MrReading *reading;

  MrProject *project;
  char *schema;
  MrSchemaTree *tree; /* (nullable) */
  GPtrArray *picks;
  GPtrArray *checks; /* those of the rows that are bound */
  gboolean showing;  /* they are being set, not clicked */
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MrPathPicker, mr_path_picker, ADW_TYPE_BIN)

static const MrSchemaEntry *
get_entry (gpointer object)
{
  return g_object_get_data (object, "entry");
}

/* Each item keeps the list that its entry is in. */
static GListModel *
list_level (MrPathPicker *self, const char *path)
{
  g_autoptr (GPtrArray) entries = mr_schema_tree_list (self->tree, path, NULL);
  GListStore *items = g_list_store_new (G_TYPE_OBJECT);

  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      g_autoptr (GObject) item = g_object_new (G_TYPE_OBJECT, NULL);

      g_object_set_data (item, "entry", entries->pdata[i]);
      g_object_set_data_full (item, "entries", g_ptr_array_ref (entries),
                              (GDestroyNotify) g_ptr_array_unref);
      g_list_store_append (items, item);
    }
  return G_LIST_MODEL (items);
}

static GListModel *
list_children (gpointer item, gpointer self)
{
  return get_entry (item)->n_children > 0 ? list_level (self, get_entry (item)->path) : NULL;
}

static void
show_check (gpointer check, gpointer data)
{
  MrPathPicker *self = data;
  MrPickState state = mr_path_picks_get_state (self->picks, get_entry (check));

  self->showing = TRUE;
  gtk_check_button_set_active (check, state == MR_PICK_WHOLLY);
  gtk_check_button_set_inconsistent (check, state == MR_PICK_PARTLY);
  self->showing = FALSE;
}

static void
show_picks (MrPathPicker *self)
{
  guint count = self->picks->len;
  g_autofree char *status =
      g_strdup_printf (ngettext ("%u path picked", "%u paths picked", count), count);

  g_ptr_array_foreach (self->checks, show_check, self);
  if (self->tree != NULL)
    mr_reading_show_content (
        self->reading,
        count > 0 ? status : _ ("Tick what you need, or nothing to take what the files hold"));
  g_signal_emit (self, changed_signal, 0);
}

static void
toggle (MrPathPicker *self, GtkCheckButton *check)
{
  if (self->showing || self->tree == NULL)
    return;
  mr_path_picks_set (self->picks, self->tree, get_entry (check),
                     gtk_check_button_get_active (check));
  show_picks (self);
}

static char *
describe_entry (const MrSchemaEntry *entry)
{
  const char *words[4] = { 0 };
  guint n = 0;

  if (entry->recurs)
    words[n++] = _ ("nests in itself");
  else if (entry->repeats)
    words[n++] = _ ("repeats");
  if (entry->required)
    words[n++] = _ ("required");
  words[n] = entry->type;
  return g_strjoinv (" · ", (GStrv) words);
}

static void
bind_row (MrPathPicker *self, GtkListItem *row)
{
  GtkTreeListRow *place = gtk_list_item_get_item (row);
  g_autoptr (GObject) item = gtk_tree_list_row_get_item (place);
  const MrSchemaEntry *entry = get_entry (item);
  g_autofree char *about = describe_entry (entry);
  GtkWidget *check = gtk_check_button_new_with_label (entry->name);
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *expander =
      g_object_new (GTK_TYPE_TREE_EXPANDER, "list-row", place, "child", box, NULL);

  gtk_box_append (GTK_BOX (box), check);
  gtk_box_append (GTK_BOX (box),
                  g_object_new (GTK_TYPE_LABEL, "label", about, "hexpand", TRUE, "xalign", 1.0,
                                "margin-end", 12, "ellipsize", PANGO_ELLIPSIZE_END, "css-classes",
                                (const char *[]){ "dim-label", "caption", NULL }, NULL));
  g_object_set_data (G_OBJECT (check), "entry", (gpointer) entry);
  g_object_set_data_full (G_OBJECT (check), "item", g_object_ref (item), g_object_unref);
  g_object_set_data (G_OBJECT (row), "check", check);
  g_signal_connect_swapped (check, "toggled", G_CALLBACK (toggle), self);
  g_ptr_array_add (self->checks, check);
  show_check (check, self);
  gtk_list_item_set_child (row, expander);
  mr_widget_set_label (check, entry->path);
  mr_widget_set_label (expander, entry->name);
  mr_widget_set_label (gtk_widget_get_parent (expander), entry->name);
}

static void
unbind_row (MrPathPicker *self, GtkListItem *row)
{
  g_ptr_array_remove_fast (self->checks, g_object_get_data (G_OBJECT (row), "check"));
  gtk_list_item_set_child (row, NULL);
}

static void
fold (MrPathPicker *self, guint position)
{
  g_autoptr (GtkTreeListRow) row = g_list_model_get_item (G_LIST_MODEL (self->selection), position);

  gtk_tree_list_row_set_expanded (row, !gtk_tree_list_row_get_expanded (row));
}

/* Opens the root, and the way to each pick. */
static void
unfold_picks (MrPathPicker *self, GtkTreeListModel *rows)
{
  for (guint i = 0; i < g_list_model_get_n_items (G_LIST_MODEL (rows)); i++)
    {
      g_autoptr (GtkTreeListRow) row = gtk_tree_list_model_get_row (rows, i);
      g_autoptr (GObject) item = gtk_tree_list_row_get_item (row);

      if (g_list_model_get_n_items (G_LIST_MODEL (rows)) == 1
          || mr_path_picks_get_state (self->picks, get_entry (item)) == MR_PICK_PARTLY)
        gtk_tree_list_row_set_expanded (row, TRUE);
    }
}

typedef struct
{
  MrProject *project;
  char *schema;
  MrSchemaTree *tree;
} Opening;

static void
opening_free (gpointer data)
{
  Opening *self = data;

  mr_project_unref (self->project);
  g_free (self->schema);
  g_clear_pointer (&self->tree, mr_schema_tree_free);
  g_free (self);
}

static gpointer
compile (gpointer data, GCancellable *cancellable, GError **error)
{
  Opening *self = data;

  self->tree = mr_schema_tree_new (self->project, self->schema, error);
  return NULL;
}

static void
take_tree (gpointer reading, gpointer unused, const GError *error, gpointer data)
{
  MrPathPicker *self = MR_PATH_PICKER (gtk_widget_get_parent (reading));
  g_autoptr (GtkTreeListModel) rows = NULL;

  if (error != NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  self->tree = g_steal_pointer (&((Opening *) data)->tree);
  rows = gtk_tree_list_model_new (list_level (self, "/"), FALSE, FALSE, list_children, self, NULL);
  unfold_picks (self, rows);
  gtk_no_selection_set_model (self->selection, G_LIST_MODEL (rows));
  show_picks (self);
}

static void
close_tree (MrPathPicker *self)
{
  gtk_no_selection_set_model (self->selection, NULL);
  g_clear_pointer (&self->tree, mr_schema_tree_free);
  g_signal_emit (self, changed_signal, 0);
}

static void
read_schema (MrPathPicker *self)
{
  static const MrWork work = { compile, take_tree, opening_free };
  Opening *opening;

  close_tree (self);
  if (*self->schema == '\0')
    {
      mr_reading_show_message (self->reading, _ ("Choose the XSD file to see what it holds."),
                               FALSE);
      return;
    }
  opening = g_new0 (Opening, 1);
  opening->project = mr_project_ref (self->project);
  opening->schema = g_strdup (self->schema);
  mr_reading_start (self->reading, &work, opening);
}

void
mr_path_picker_open (MrPathPicker *self, const MrProject *project, const char *schema)
{
  g_clear_pointer (&self->project, mr_project_unref);
  self->project = mr_project_ref (project);
  mr_set_string (&self->schema, schema);
  close_tree (self);
  mr_reading_outdate (self->reading, TYPING_MS);
}

gboolean
mr_path_picker_is_ready (MrPathPicker *self)
{
  return self->tree != NULL;
}

void
mr_path_picker_set_picks (MrPathPicker *self, const char *const *paths)
{
  g_ptr_array_set_size (self->picks, 0);
  for (guint i = 0; paths[i] != NULL; i++)
    g_ptr_array_add (self->picks, g_strdup (paths[i]));
  show_picks (self);
}

GStrv
mr_path_picker_dup_picks (MrPathPicker *self)
{
  GStrv paths = g_new0 (char *, self->picks->len + 1);

  for (guint i = 0; i < self->picks->len; i++)
    paths[i] = g_strdup (self->picks->pdata[i]);
  return paths;
}

static void
pick_none (MrPathPicker *self)
{
  mr_path_picker_set_picks (self, (const char *[]){ NULL });
}

static void
mr_path_picker_finalize (GObject *object)
{
  MrPathPicker *self = MR_PATH_PICKER (object);

  g_clear_pointer (&self->project, mr_project_unref);
  g_clear_pointer (&self->tree, mr_schema_tree_free);
  g_free (self->schema);
  g_ptr_array_unref (self->picks);
  g_ptr_array_unref (self->checks);
  G_OBJECT_CLASS (mr_path_picker_parent_class)->finalize (object);
}

static void
mr_path_picker_class_init (MrPathPickerClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_path_picker_finalize;
  changed_signal = g_signal_new ("changed", MR_TYPE_PATH_PICKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 0);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-path-picker.ui");
  gtk_widget_class_bind_template_child (widget_class, MrPathPicker, content);
  gtk_widget_class_bind_template_child (widget_class, MrPathPicker, selection);
  gtk_widget_class_bind_template_callback (widget_class, bind_row);
  gtk_widget_class_bind_template_callback (widget_class, unbind_row);
  gtk_widget_class_bind_template_callback (widget_class, fold);
}

static void
mr_path_picker_init (MrPathPicker *self)
{
  GtkWidget *clear =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Select None"), "has-frame", FALSE, NULL);

  gtk_widget_init_template (GTK_WIDGET (self));
  self->schema = g_strdup ("");
  self->picks = g_ptr_array_new_with_free_func (g_free);
  self->checks = g_ptr_array_new ();
  self->reading = MR_READING (mr_reading_new (self->content));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->reading));
  gtk_box_append (mr_reading_get_tools (self->reading), clear);
  g_signal_connect_swapped (clear, "clicked", G_CALLBACK (pick_none), self);
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_schema), self);
}
