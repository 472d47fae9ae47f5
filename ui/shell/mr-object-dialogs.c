#include "shell/mr-object-dialogs.h"

#include "base/mr-names.h"
#include "panels/mr-retirement.h"

#define MAX_USERS_SHOWN 8

typedef enum
{
  NEW,
  RENAME,
  DUPLICATE,
  REMOVE,
} Verb;

typedef struct
{
  Verb verb;
  MrDocument *document;
  MrObjectKind kind;
  char *name;   /* (nullable): the object that exists */
  char *prefix; /* "CONNECTION." of a datastore, which is not typed; otherwise "" */
  char *label;
  AdwMessageDialog *dialog;
  GtkEditable *entry;
  GtkLabel *error;
} Question;

static void
question_free (Question *self)
{
  g_object_unref (self->document);
  g_free (self->name);
  g_free (self->prefix);
  g_free (self->label);
  g_free (self);
}

/* Takes @label. The dialog owns the result. */
static Question *
question_new (GtkWidget *parent, MrDocument *document, Verb verb, MrObjectKind kind,
              const char *name, char *label, const char *button)
{
  Question *self = g_new0 (Question, 1);

  self->verb = verb;
  self->document = g_object_ref (document);
  self->kind = kind;
  self->name = g_strdup (name);
  self->prefix =
      kind == MR_OBJECT_DATASTORE ? g_strndup (name, strcspn (name, ".") + 1) : g_strdup ("");
  self->label = label;
  self->dialog = ADW_MESSAGE_DIALOG (
      adw_message_dialog_new (GTK_WINDOW (gtk_widget_get_root (parent)), label, NULL));
  mr_widget_set_label (self->dialog, label);
  adw_message_dialog_add_responses (self->dialog, "cancel", _ ("_Cancel"), "do", button, NULL);
  adw_message_dialog_set_close_response (self->dialog, "cancel");
  adw_message_dialog_set_default_response (self->dialog, verb == REMOVE ? "cancel" : "do");
  adw_message_dialog_set_response_appearance (
      self->dialog, "do", verb == REMOVE ? ADW_RESPONSE_DESTRUCTIVE : ADW_RESPONSE_SUGGESTED);
  g_object_set_data_full (G_OBJECT (self->dialog), "question", self,
                          (GDestroyNotify) question_free);
  return self;
}

static char *
dup_typed_name (Question *self)
{
  g_autofree char *typed = g_strstrip (g_strdup (gtk_editable_get_text (self->entry)));

  return g_strconcat (self->prefix, typed, NULL);
}

static gboolean
make_edit (Question *self, MrEdit *edit, const char *name, GError **error)
{
  if (self->verb == NEW)
    return mr_edit_add (edit, mr_object_new (self->kind, name), error);
  if (self->verb == RENAME)
    return mr_edit_rename_object (edit, self->kind, self->name, name, error);
  if (self->kind == MR_OBJECT_MODULE)
    return mr_workspace_copy_module (edit, self->name, name, error);
  return mr_edit_duplicate (edit, self->kind, self->name, name, error);
}

static void
try_name (Question *self)
{
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, self->label);
  g_autoptr (GError) error = NULL;
  g_autofree char *name = dup_typed_name (self);
  gboolean good = !g_str_equal (name, self->prefix) && make_edit (self, edit, name, &error);

  mr_label_show_error (self->error, error);
  adw_message_dialog_set_response_enabled (self->dialog, "do", good);
}

static void
take_name (Question *self)
{
  GtkWindow *window = gtk_window_get_transient_for (GTK_WINDOW (self->dialog));
  g_autoptr (MrEdit) edit = mr_document_edit (self->document, self->label);
  g_autoptr (GError) error = NULL;
  g_autofree char *name = dup_typed_name (self);

  make_edit (self, edit, name, &error);
  if (!mr_document_commit (self->document, edit, error) || self->verb == RENAME)
    return;
  mr_document_show (self->document, self->kind, name, NULL, -1);
  if (self->kind == MR_OBJECT_MAPPING && window != NULL)
    gtk_widget_activate_action (GTK_WIDGET (window), "doc.focus-page", NULL);
}

static void
ask_name (Question *self, const char *suggestion)
{
  GtkWidget *box = gtk_box_new (GTK_ORIENTATION_VERTICAL, 6);
  const GPtrArray *others = mr_project_list (mr_document_get_project (self->document), self->kind);
  g_autofree char *name = self->verb == RENAME
                              ? g_strdup (suggestion)
                              : mr_name_make_unique (others, mr_object_get_name, suggestion);

  self->entry = g_object_new (GTK_TYPE_ENTRY, "activates-default", TRUE, "text",
                              name + strlen (self->prefix), NULL);
  self->error = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                              "max-width-chars", 30, NULL);
  mr_widget_set_label (self->entry, _ ("Name"));
  gtk_widget_add_css_class (GTK_WIDGET (self->error), "error");
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->entry));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->error));
  adw_message_dialog_set_extra_child (self->dialog, box);
  g_signal_connect_swapped (self->entry, "changed", G_CALLBACK (try_name), self);
  g_signal_connect_swapped (self->dialog, "response::do", G_CALLBACK (take_name), self);
  try_name (self);
  gtk_window_present (GTK_WINDOW (self->dialog));
  gtk_widget_grab_focus (GTK_WIDGET (self->entry));
}

void
mr_object_ask_new (GtkWidget *parent, MrDocument *document, MrObjectKind kind)
{
  static const char *const labels[MR_N_OBJECT_KINDS] = {
    [MR_OBJECT_CONTEXT] = N_ ("New Context"),   [MR_OBJECT_VARIABLE] = N_ ("New Variable"),
    [MR_OBJECT_MAPPING] = N_ ("New Mapping"),   [MR_OBJECT_CONTROL] = N_ ("New Control"),
    [MR_OBJECT_WORKFLOW] = N_ ("New Workflow"), [MR_OBJECT_CONDITION] = N_ ("New Condition"),
    [MR_OBJECT_ACTION] = N_ ("New Action"),
  };
  const char *label = _ (labels[kind]);

  ask_name (question_new (parent, document, NEW, kind, NULL, g_strdup (label), _ ("C_reate")),
            kind == MR_OBJECT_CONTEXT ? "production" : mr_object_kind_get_name (kind));
}

void
mr_object_ask_rename (GtkWidget *parent, MrDocument *document, MrObjectKind kind, const char *name)
{
  ask_name (question_new (parent, document, RENAME, kind, name,
                          g_strdup_printf (_ ("Rename “%s”"), name), _ ("_Rename")),
            name);
}

void
mr_object_ask_duplicate (GtkWidget *parent, MrDocument *document, MrObjectKind kind,
                         const char *name)
{
  g_autofree char *suggestion = g_strconcat (name, "_copy", NULL);

  ask_name (question_new (parent, document, DUPLICATE, kind, name,
                          g_strdup_printf (_ ("Duplicate “%s”"), name), _ ("_Duplicate")),
            suggestion);
}

static void
remove_object (MrDocument *document, MrObjectKind kind, const char *name)
{
  g_autofree char *label = g_strdup_printf (_ ("Remove “%s”"), name);
  g_autofree char *message = g_strdup_printf (_ ("Removed “%s”. Undo brings it back."), name);
  g_autoptr (MrEdit) edit = mr_document_edit (document, label);
  g_autoptr (MrProject) before = mr_project_ref (mr_document_get_project (document));
  const MrMapping *mapping = kind == MR_OBJECT_MAPPING ? mr_project_get (before, kind, name) : NULL;
  g_autoptr (GError) error = NULL;

  mr_edit_remove_object (edit, kind, name, TRUE, &error);
  if (!mr_document_commit (document, edit, error))
    return;
  mr_document_notify (document, message);
  if (mapping != NULL)
    mr_retirement_start (document, before, mapping);
}

static void
remove_anyway (Question *self)
{
  remove_object (self->document, self->kind, self->name);
}

static char *
describe_users (const GPtrArray *users)
{
  GString *text = g_string_new (_ ("These use it, and may not work without it:"));

  g_string_append_c (text, '\n');
  for (guint i = 0; i < MIN (users->len, MAX_USERS_SHOWN); i++)
    {
      const MrObject *user = users->pdata[i];

      g_string_append_printf (text, "\n%s “%s”", _ (mr_object_kind_get_name (user->kind)),
                              user->name);
    }
  if (users->len > MAX_USERS_SHOWN)
    g_string_append_printf (g_string_append_c (text, '\n'), _ ("and %u more"),
                            users->len - MAX_USERS_SHOWN);
  return g_string_free (text, FALSE);
}

void
mr_object_ask_remove (GtkWidget *parent, MrDocument *document, MrObjectKind kind, const char *name)
{
  const MrProject *project = mr_document_get_project (document);
  gconstpointer object = mr_project_get (project, kind, name);
  g_autoptr (GPtrArray) users = object != NULL ? mr_project_list_users (project, object) : NULL;
  g_autofree char *body = NULL;
  Question *self;

  if (users == NULL || users->len == 0)
    {
      remove_object (document, kind, name);
      return;
    }
  body = describe_users (users);
  self = question_new (parent, document, REMOVE, kind, name,
                       g_strdup_printf (_ ("Remove “%s”?"), name), _ ("_Remove Anyway"));
  adw_message_dialog_set_body (self->dialog, body);
  g_signal_connect_swapped (self->dialog, "response::do", G_CALLBACK (remove_anyway), self);
  gtk_window_present (GTK_WINDOW (self->dialog));
}
