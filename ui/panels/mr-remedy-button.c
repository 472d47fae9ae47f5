#include "panels/mr-remedy-button.h"

#include "base/mr-names.h"

/* Commands read the same in every language. */
static const struct
{
  const char *command;
  MrObjectKind kind; /* of the object that it names */
  const char *label;
} remedies[] = {
  { "millrace reverse ", MR_OBJECT_CONNECTION, N_ ("Read the Tables of “%s”…") },
  { "millrace set ", MR_OBJECT_DATASTORE, N_ ("Open the Settings of “%s”") },
  { "millrace variable ", MR_OBJECT_VARIABLE, N_ ("Set “%s”…") },
};

struct _MrRemedyButton
{
  GtkButton parent_instance;

  MrDocument *document; /* (nullable) */
  MrObjectKind kind;
  char *name;
};

G_DEFINE_FINAL_TYPE (MrRemedyButton, mr_remedy_button, GTK_TYPE_BUTTON)

/* Returns: (nullable): the longest name that @text starts with, as names may hold spaces. */
static const char *
find_name (const GPtrArray *objects, const char *text)
{
  const char *found = NULL;

  for (guint i = 0; i < objects->len; i++)
    {
      const char *name = mr_object_get_name (objects->pdata[i]);

      if (g_str_has_prefix (text, name) && !g_ascii_isalnum (text[strlen (name)])
          && (found == NULL || strlen (name) > strlen (found)))
        found = name;
    }
  return found;
}

void
mr_remedy_button_offer (MrRemedyButton *self, MrDocument *document, const char *message)
{
  const MrProject *project = mr_document_get_project (document);

  for (gsize i = 0; message != NULL && i < G_N_ELEMENTS (remedies); i++)
    {
      const char *command = strstr (message, remedies[i].command);
      const char *name = command != NULL ? find_name (mr_project_list (project, remedies[i].kind),
                                                      command + strlen (remedies[i].command))
                                         : NULL;
      g_autofree char *label = NULL;

      if (name == NULL)
        continue;
      label = g_strdup_printf (_ (remedies[i].label), name);
      g_set_object (&self->document, document);
      self->kind = remedies[i].kind;
      mr_set_string (&self->name, name);
      gtk_button_set_label (GTK_BUTTON (self), label);
      gtk_widget_show (GTK_WIDGET (self));
      return;
    }
  gtk_widget_hide (GTK_WIDGET (self));
}

static void
mr_remedy_button_clicked (GtkButton *button)
{
  MrRemedyButton *self = MR_REMEDY_BUTTON (button);
  GtkWidget *popover = gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_POPOVER);

  if (popover != NULL)
    gtk_popover_popdown (GTK_POPOVER (popover));
  mr_document_show (self->document, self->kind, self->name, NULL, -1);
}

static void
mr_remedy_button_dispose (GObject *object)
{
  g_clear_object (&MR_REMEDY_BUTTON (object)->document);
  g_clear_pointer (&MR_REMEDY_BUTTON (object)->name, g_free);
  G_OBJECT_CLASS (mr_remedy_button_parent_class)->dispose (object);
}

static void
mr_remedy_button_class_init (MrRemedyButtonClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_remedy_button_dispose;
  GTK_BUTTON_CLASS (klass)->clicked = mr_remedy_button_clicked;
}

static void
mr_remedy_button_init (MrRemedyButton *self)
{
  g_object_set (self, "visible", FALSE, "halign", GTK_ALIGN_START, "valign", GTK_ALIGN_CENTER,
                NULL);
}
