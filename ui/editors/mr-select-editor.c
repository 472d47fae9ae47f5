#include "editors/mr-select-editor.h"

#include "editors/mr-completer.h"

#define TYPING_PAUSE_MS 400

struct _MrSelectEditor
{
  GtkBox parent_instance;

  MrCodeView *view;
  GtkLabel *message;

  MrDocument *document;
  MrDrawFunc draw;
  gpointer owner;
  guint timer;
};

G_DEFINE_FINAL_TYPE (MrSelectEditor, mr_select_editor, GTK_TYPE_BOX)

void
mr_select_editor_show_error (MrSelectEditor *self, const GError *error)
{
  MrTextPlace place = error != NULL ? mr_error_get_place (error) : (MrTextPlace){ 0 };

  g_clear_handle_id (&self->timer, g_source_remove);
  mr_label_show_error (self->message, error);
  mr_code_view_clear_fault (self->view);
  if (error != NULL && place.end > place.start)
    {
      /* The underline takes the place of the excerpt. */
      g_autofree char *line =
          g_utf8_make_valid (error->message, (gssize) strcspn (error->message, "\n"));

      gtk_label_set_text (self->message, line);
      mr_code_view_mark_fault (self->view, (MrSpan){ place.start, place.end });
    }
}

static gboolean
on_pause (gpointer data)
{
  MrSelectEditor *self = data;
  g_autoptr (MrEdit) trial = mr_document_edit (self->document, "");
  g_autofree char *sql = mr_code_view_dup_text (self->view);
  g_autoptr (GError) error = NULL;

  self->timer = 0;
  if (*sql != '\0')
    self->draw (self->owner, trial, sql, &error);
  mr_select_editor_show_error (self, error);
  return G_SOURCE_REMOVE;
}

void
mr_select_editor_check (MrSelectEditor *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add (TYPING_PAUSE_MS, on_pause, self);
}

gboolean
mr_select_editor_apply (MrSelectEditor *self, const char *label)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, label);
  g_autofree char *sql = mr_code_view_dup_text (self->view);
  g_autoptr (GError) error = NULL;
  gboolean applied = self->draw (self->owner, edit, sql, &error)
                     && mr_document_apply (self->document, edit, &error);

  mr_select_editor_show_error (self, error);
  if (!applied)
    mr_code_view_go_to_fault (self->view);
  return applied;
}

static GPtrArray *
complete (gpointer self, const char *text, guint cursor)
{
  return mr_complete_select (mr_document_get_project (MR_SELECT_EDITOR (self)->document), text,
                             cursor);
}

void
mr_select_editor_start (MrSelectEditor *self, MrDocument *document, MrDrawFunc draw, gpointer owner)
{
  self->document = g_object_ref (document);
  self->draw = draw;
  self->owner = owner;
  mr_completer_attach (self->view, complete, self);
}

MrCodeView *
mr_select_editor_get_view (MrSelectEditor *self)
{
  return self->view;
}

static void
mr_select_editor_dispose (GObject *object)
{
  MrSelectEditor *self = MR_SELECT_EDITOR (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_clear_object (&self->document);
  G_OBJECT_CLASS (mr_select_editor_parent_class)->dispose (object);
}

static void
mr_select_editor_class_init (MrSelectEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_select_editor_dispose;
  g_type_ensure (MR_TYPE_CODE_VIEW);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-select-editor.ui");
  gtk_widget_class_bind_template_child (widget_class, MrSelectEditor, view);
  gtk_widget_class_bind_template_child (widget_class, MrSelectEditor, message);
  gtk_widget_class_bind_template_callback (widget_class, mr_select_editor_check);
}

static void
mr_select_editor_init (MrSelectEditor *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
