#include "editors/mr-component-editor.h"

#include "editors/component/mr-forms.h"
#include "editors/component/mr-item-list.h"

struct _MrComponentEditor
{
  AdwBin parent_instance;

  GtkScrolledWindow *scroller;
  GtkLabel *title, *help, *message;
  GtkBox *form;

  MrDocument *document;
  MrSubject *subject; /* (nullable) */
};

G_DEFINE_FINAL_TYPE (MrComponentEditor, mr_component_editor, ADW_TYPE_BIN)

static guint renamed_signal;

static void
on_renamed (MrComponentEditor *self, const char *old_name, const char *new_name)
{
  g_signal_emit (self, renamed_signal, 0, old_name, new_name);
}

static void
refresh (MrComponentEditor *self)
{
  const MrNode *node = mr_subject_get_node (self->subject);
  const MrComponentSpec *spec =
      node != NULL ? mr_component_kind_get_spec (node->component->kind) : NULL;
  const MrProblem *problem = mr_subject_find_problem (self->subject, MR_PROPERTY_SLOT (NULL));
  g_autofree char *mapping = g_strdup (mr_subject_get_mapping_name (self->subject));

  /* A blank canvas says how to begin, and is no mistake. */
  if (mr_analysis_get_mapping (mr_subject_get_analysis (self->subject))->components->len == 0)
    problem = NULL;
  gtk_label_set_text (self->title, spec != NULL ? _ (spec->title) : mapping);
  gtk_label_set_text (self->help,
                      spec != NULL ? _ (spec->help) : _ ("Select a component to edit it here."));
  gtk_label_set_text (self->message, problem != NULL ? problem->message : "");
  gtk_widget_set_visible (GTK_WIDGET (self->message), problem != NULL);
  gtk_widget_set_css_classes (
      GTK_WIDGET (self->message),
      (const char *[]){ "notice", problem != NULL && problem->warning ? "warning" : "error",
                        NULL });
  if (mr_subject_is_gone (self->subject))
    mr_component_editor_show (self, mapping, NULL);
}

/* Whoever changes the selection expects no edit meanwhile, so what is being typed is left to the
 * subject's timer. */
static void
clear_subject (MrComponentEditor *self)
{
  g_autoptr (MrSubject) subject = g_steal_pointer (&self->subject);

  if (subject == NULL)
    return;
  g_signal_handlers_disconnect_by_func (subject, refresh, self);
}

static gboolean
is_showing (MrComponentEditor *self, const char *mapping, const char *component)
{
  const MrNode *node = self->subject != NULL ? mr_subject_get_node (self->subject) : NULL;

  return self->subject != NULL && !mr_subject_is_gone (self->subject)
         && g_str_equal (mr_subject_get_mapping_name (self->subject), mapping)
         && g_strcmp0 (node != NULL ? node->component->name : NULL, component) == 0;
}

void
mr_component_editor_show (MrComponentEditor *self, const char *mapping, const char *component)
{
  GtkWidget *field;

  if (is_showing (self, mapping, component)
      || (self->subject != NULL && mr_subject_is_renaming (self->subject)))
    return;
  clear_subject (self);
  while ((field = gtk_widget_get_first_child (GTK_WIDGET (self->form))) != NULL)
    gtk_box_remove (self->form, field);

  self->subject = mr_subject_new (self->document, mapping, component);
  gtk_widget_set_visible (GTK_WIDGET (self->scroller), self->subject != NULL);
  if (self->subject == NULL)
    return;
  g_signal_connect_object (self->subject, "renamed", G_CALLBACK (on_renamed), self,
                           G_CONNECT_SWAPPED);
  mr_form_fill (self->form, self->subject);
  mr_subject_watch (self->subject, self, G_CALLBACK (refresh));
  gtk_adjustment_set_value (gtk_scrolled_window_get_vadjustment (self->scroller), 0);
}

void
mr_component_editor_focus_item (MrComponentEditor *self, int item)
{
  GtkWidget *first = gtk_widget_get_first_child (GTK_WIDGET (self->form));

  for (GtkWidget *field = first; field != NULL; field = gtk_widget_get_next_sibling (field))
    if (item >= 0 ? MR_IS_ITEM_LIST (field) && mr_item_list_open (MR_ITEM_LIST (field), item)
                  : MR_IS_FORM_FIELD (field) && mr_form_field_is_faulty (MR_FORM_FIELD (field))
                        && gtk_widget_grab_focus (field))
      return;
  if (first != NULL)
    gtk_widget_grab_focus (first);
}

static gboolean
save_typing (MrComponentEditor *self)
{
  return self->subject != NULL && gtk_widget_get_mapped (GTK_WIDGET (self))
         && !mr_subject_flush (self->subject);
}

/* The window may be closing, which would leave no time for the timer. */
static void
mr_component_editor_unmap (GtkWidget *widget)
{
  MrComponentEditor *self = MR_COMPONENT_EDITOR (widget);

  if (self->subject != NULL)
    mr_subject_flush (self->subject);
  GTK_WIDGET_CLASS (mr_component_editor_parent_class)->unmap (widget);
}

static void
mr_component_editor_dispose (GObject *object)
{
  clear_subject (MR_COMPONENT_EDITOR (object));
  g_clear_object (&MR_COMPONENT_EDITOR (object)->document);
  G_OBJECT_CLASS (mr_component_editor_parent_class)->dispose (object);
}

static void
mr_component_editor_class_init (MrComponentEditorClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->dispose = mr_component_editor_dispose;
  widget_class->unmap = mr_component_editor_unmap;
  renamed_signal = g_signal_new ("component-renamed", MR_TYPE_COMPONENT_EDITOR, G_SIGNAL_RUN_LAST,
                                 0, NULL, NULL, NULL, G_TYPE_NONE, 2, G_TYPE_STRING, G_TYPE_STRING);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/editors/mr-component-editor.ui");
  gtk_widget_class_bind_template_child (widget_class, MrComponentEditor, scroller);
  gtk_widget_class_bind_template_child (widget_class, MrComponentEditor, title);
  gtk_widget_class_bind_template_child (widget_class, MrComponentEditor, help);
  gtk_widget_class_bind_template_child (widget_class, MrComponentEditor, message);
  gtk_widget_class_bind_template_child (widget_class, MrComponentEditor, form);
}

static void
mr_component_editor_init (MrComponentEditor *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

GtkWidget *
mr_component_editor_new (MrDocument *document)
{
  MrComponentEditor *self = g_object_new (MR_TYPE_COMPONENT_EDITOR, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "flush", G_CALLBACK (save_typing), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
