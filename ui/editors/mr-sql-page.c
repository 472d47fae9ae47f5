#include "editors/mr-sql-page.h"

#include "base/mr-names.h"
#include "common/mr-state.h"
#include "edit/mr-edit-recipe.h"
#include "editors/mr-select-editor.h"
#include "model/mr-select-export.h"

struct _MrSqlPage
{
  AdwBin parent_instance;

  MrSelectEditor *editor;
  GtkLabel *status;

  MrDocument *document;
  char *mapping;
  char *shown;     /* the mapping's SELECT, before any typing */
  gboolean edited; /* the text differs from that, and is kept until it is applied or reverted */
};

G_DEFINE_FINAL_TYPE (MrSqlPage, mr_sql_page, ADW_TYPE_BIN)

static gboolean
draw (gpointer self, MrEdit *edit, const char *sql, GError **error)
{
  return mr_edit_redraw (edit, MR_SQL_PAGE (self)->mapping, sql, error);
}

static void
on_edited (MrSqlPage *self)
{
  g_autofree char *text = mr_code_view_dup_text (mr_select_editor_get_view (self->editor));

  self->edited = g_strcmp0 (text, self->shown) != 0;
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "sql.apply", self->edited);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "sql.revert", self->edited);
  gtk_label_set_text (self->status,
                      self->edited
                          ? _ ("A draft. Apply the SELECT to redraw the mapping from it.")
                          : _ ("The mapping as a SELECT. Change it here to redraw the mapping."));
}

static void
refresh (MrSqlPage *self)
{
  MrCodeView *view = mr_select_editor_get_view (self->editor);
  g_autoptr (GError) error = NULL;
  g_autoptr (GError) refusal = NULL;
  const MrAnalysis *analysis;

  if (self->mapping == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self))
      || (analysis = mr_document_get_analysis (self->document, self->mapping)) == NULL)
    return;
  if (self->edited)
    {
      mr_select_editor_check (self->editor);
      return;
    }

  g_free (self->shown);
  self->shown = mr_analysis_to_select (analysis, NULL, &error);
  if (self->shown == NULL)
    self->shown = g_strdup ("");
  mr_code_view_set_text (view, self->shown);
  mr_select_editor_show_error (self->editor, error);
  on_edited (self);
  if (!mr_mapping_check_redrawable (mr_analysis_get_mapping (analysis), &refusal))
    gtk_label_set_text (self->status, refusal->message);
  gtk_text_view_set_editable (GTK_TEXT_VIEW (view),
                              refusal == NULL && !mr_document_is_read_only (self->document));
}

static void
keep_draft (MrSqlPage *self)
{
  g_autofree char *text =
      self->edited ? mr_code_view_dup_text (mr_select_editor_get_view (self->editor)) : NULL;

  mr_state_set_draft (mr_document_get_path (self->document), self->mapping, text);
}

/* The tab or the window may have been closed on text that was not applied. */
static void
resume (MrSqlPage *self)
{
  g_autofree char *draft = NULL;

  refresh (self);
  if (self->shown == NULL || self->edited)
    return;
  draft = mr_state_dup_draft (mr_document_get_path (self->document), self->mapping);
  if (draft == NULL)
    return;
  mr_code_view_set_text (mr_select_editor_get_view (self->editor), draft);
  on_edited (self);
  refresh (self);
}

static gboolean
shows_draft (MrSqlPage *self)
{
  return self->edited && gtk_widget_get_mapped (GTK_WIDGET (self));
}

static void
revert (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MR_SQL_PAGE (widget)->edited = FALSE;
  keep_draft (MR_SQL_PAGE (widget));
  refresh (MR_SQL_PAGE (widget));
}

static void
apply (GtkWidget *widget, const char *action, GVariant *parameter)
{
  if (mr_select_editor_apply (MR_SQL_PAGE (widget)->editor, _ ("Redraw from SQL")))
    revert (widget, NULL, NULL);
}

static void
copy (GtkWidget *widget, const char *action, GVariant *parameter)
{
  g_autofree char *text =
      mr_code_view_dup_text (mr_select_editor_get_view (MR_SQL_PAGE (widget)->editor));

  gdk_clipboard_set_text (gtk_widget_get_clipboard (widget), text);
  mr_document_notify (MR_SQL_PAGE (widget)->document, _ ("Copied the SQL"));
}

static void
mr_sql_page_finalize (GObject *object)
{
  MrSqlPage *self = MR_SQL_PAGE (object);

  g_object_unref (self->document);
  g_free (self->mapping);
  g_free (self->shown);
  G_OBJECT_CLASS (mr_sql_page_parent_class)->finalize (object);
}

static void
mr_sql_page_class_init (MrSqlPageClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_sql_page_finalize;
  gtk_widget_class_install_action (widget_class, "sql.apply", NULL, apply);
  gtk_widget_class_install_action (widget_class, "sql.revert", NULL, revert);
  gtk_widget_class_install_action (widget_class, "sql.copy", NULL, copy);
  g_type_ensure (MR_TYPE_SELECT_EDITOR);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-sql-page.ui");
  gtk_widget_class_bind_template_child (widget_class, MrSqlPage, editor);
  gtk_widget_class_bind_template_child (widget_class, MrSqlPage, status);
}

static void
mr_sql_page_init (MrSqlPage *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  g_signal_connect_after (self, "map", G_CALLBACK (resume), NULL);
  g_signal_connect (self, "unmap", G_CALLBACK (keep_draft), NULL);
  g_signal_connect_object (mr_select_editor_get_view (self->editor), "edited",
                           G_CALLBACK (on_edited), self, G_CONNECT_SWAPPED);
}

GtkWidget *
mr_sql_page_new (MrDocument *document)
{
  MrSqlPage *self = g_object_new (MR_TYPE_SQL_PAGE, NULL);

  self->document = g_object_ref (document);
  mr_select_editor_start (self->editor, document, draw, self);
  g_signal_connect_object (document, "flush", G_CALLBACK (shows_draft), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}

void
mr_sql_page_set_mapping (MrSqlPage *self, const char *name)
{
  if (g_strcmp0 (self->mapping, name) == 0)
    return;
  if (self->mapping != NULL)
    mr_state_set_draft (mr_document_get_path (self->document), self->mapping, NULL);
  mr_set_string (&self->mapping, name);
  if (self->edited)
    keep_draft (self);
  resume (self);
}
