#include "editors/mr-sql-dialog.h"

#include "base/mr-names.h"
#include "editors/mr-connection-dialog.h"
#include "editors/mr-select-editor.h"
#include "model/mr-proposal.h"

#define MR_TYPE_SQL_DIALOG (mr_sql_dialog_get_type ())
G_DECLARE_FINAL_TYPE (MrSqlDialog, mr_sql_dialog, MR, SQL_DIALOG, AdwWindow)

struct _MrSqlDialog
{
  AdwWindow parent_instance;

  GtkEditable *name, *table;
  GtkDropDown *connection;
  GtkStringList *connections; /* and last, the choice of no target */
  MrSelectEditor *editor;

  MrDocument *document;
};

G_DEFINE_FINAL_TYPE (MrSqlDialog, mr_sql_dialog, ADW_TYPE_WINDOW)

/* Returns: (transfer full): what is typed in @entry, or else what it suggests. */
static char *
dup_value (GtkEditable *entry)
{
  g_autofree char *text = g_strstrip (g_strdup (gtk_editable_get_text (entry)));

  return g_strdup (*text != '\0' ? text : gtk_entry_get_placeholder_text (GTK_ENTRY (entry)));
}

static const char *
get_connection (MrSqlDialog *self)
{
  guint selected = gtk_drop_down_get_selected (self->connection);

  return selected + 1 < g_list_model_get_n_items (G_LIST_MODEL (self->connections))
             ? gtk_string_list_get_string (self->connections, selected)
             : NULL;
}

static gboolean
draw (gpointer data, MrEdit *edit, const char *sql, GError **error)
{
  MrSqlDialog *self = data;
  const char *connection = get_connection (self);
  g_autofree char *name = dup_value (self->name);
  g_autofree char *table = dup_value (self->table);
  g_autofree char *into = connection != NULL ? g_strconcat (connection, ".", table, NULL) : NULL;

  /* Adding it first refuses a name that is taken, where drawing would replace that mapping. */
  return mr_edit_add (edit, mr_mapping_new (name), error)
         && mr_edit_map (edit, name, sql, into, NULL, error);
}

static void
on_changed (MrSqlDialog *self)
{
  g_autofree char *name = dup_value (self->name);

  gtk_entry_set_placeholder_text (GTK_ENTRY (self->table), name);
  gtk_widget_set_sensitive (GTK_WIDGET (self->table), get_connection (self) != NULL);
  mr_select_editor_check (self->editor);
}

static void
create (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrSqlDialog *self = MR_SQL_DIALOG (widget);
  g_autoptr (MrDocument) document = g_object_ref (self->document);
  g_autofree char *name = dup_value (self->name);

  if (!mr_select_editor_apply (self->editor, _ ("New Mapping from SQL")))
    return;
  gtk_window_destroy (GTK_WINDOW (self));
  mr_document_show (document, MR_OBJECT_MAPPING, name, NULL, -1);
}

static void
add_connection (MrSqlDialog *self)
{
  mr_connection_dialog_present (GTK_WIDGET (self), self->document);
}

/* A connection that is added meanwhile is meant as the target. */
static void
follow_connections (MrSqlDialog *self, MrDocument *document)
{
  const GPtrArray *all = mr_project_list (mr_document_get_project (document), MR_OBJECT_CONNECTION);

  for (guint i = 0;
       i < all->len && all->len >= g_list_model_get_n_items (G_LIST_MODEL (self->connections)); i++)
    {
      const char *added[] = { mr_object_get_name (all->pdata[i]), NULL };

      if (g_str_equal (*added, gtk_string_list_get_string (self->connections, i)))
        continue;
      gtk_string_list_splice (self->connections, i, 0, added);
      gtk_drop_down_set_selected (self->connection, i);
    }
}

/* Escape also dismisses completions, so it must not take a typed SELECT with it. */
static gboolean
close_if_empty (GtkWidget *widget, GVariant *arguments, gpointer data)
{
  g_autofree char *sql =
      mr_code_view_dup_text (mr_select_editor_get_view (MR_SQL_DIALOG (widget)->editor));

  if (*sql == '\0')
    gtk_window_close (GTK_WINDOW (widget));
  return TRUE;
}

static void
mr_sql_dialog_dispose (GObject *object)
{
  MrSqlDialog *self = MR_SQL_DIALOG (object);

  if (self->document != NULL)
    g_signal_handlers_disconnect_by_data (self->document, self);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_sql_dialog_parent_class)->dispose (object);
}

static void
mr_sql_dialog_class_init (MrSqlDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_sql_dialog_dispose;
  gtk_widget_class_install_action (widget_class, "sql.apply", NULL, create);
  gtk_widget_class_add_binding (widget_class, GDK_KEY_Escape, 0, close_if_empty, NULL);
  g_type_ensure (MR_TYPE_SELECT_EDITOR);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-sql-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrSqlDialog, name);
  gtk_widget_class_bind_template_child (widget_class, MrSqlDialog, table);
  gtk_widget_class_bind_template_child (widget_class, MrSqlDialog, connection);
  gtk_widget_class_bind_template_child (widget_class, MrSqlDialog, connections);
  gtk_widget_class_bind_template_child (widget_class, MrSqlDialog, editor);
  gtk_widget_class_bind_template_callback (widget_class, add_connection);
}

static void
mr_sql_dialog_init (MrSqlDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  mr_widget_label_parts (self->connection, GTK_TYPE_TOGGLE_BUTTON, _ ("Into connection"));
}

static void
list_connections (MrSqlDialog *self, const MrProject *project)
{
  const GPtrArray *connections = mr_project_list (project, MR_OBJECT_CONNECTION);
  const MrConnection *likely = mr_propose_target_connection (project);

  for (guint i = 0; i < connections->len; i++)
    {
      gtk_string_list_append (self->connections, mr_object_get_name (connections->pdata[i]));
      if (likely == connections->pdata[i])
        gtk_drop_down_set_selected (self->connection, i);
    }
  gtk_string_list_append (self->connections, _ ("No target (reusable)"));
}

void
mr_sql_dialog_present (GtkWidget *parent, MrDocument *document)
{
  MrSqlDialog *self =
      g_object_new (MR_TYPE_SQL_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);
  const MrProject *project = mr_document_get_project (document);
  g_autofree char *name = mr_name_make_unique (mr_project_list (project, MR_OBJECT_MAPPING),
                                               mr_object_get_name, "mapping");

  self->document = g_object_ref (document);
  mr_select_editor_start (self->editor, document, draw, self);
  gtk_entry_set_placeholder_text (GTK_ENTRY (self->name), name);
  list_connections (self, project);
  on_changed (self);
  g_signal_connect_object (self->name, "changed", G_CALLBACK (on_changed), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (self->table, "changed", G_CALLBACK (on_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->connection, "notify::selected", G_CALLBACK (on_changed), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_connections), self,
                           G_CONNECT_SWAPPED);
  gtk_widget_grab_focus (GTK_WIDGET (self->name));
  gtk_window_present (GTK_WINDOW (self));
}
