#include "shell/mr-contexts-dialog.h"

#include "common/mr-property-rows.h"
#include "shell/mr-object-dialogs.h"

struct _MrContextsDialog
{
  AdwWindow parent_instance;
  AdwPreferencesPage *page;
  GtkWidget *add;
  MrDocument *document;
  GStrv contexts;
  GPtrArray *groups; /* MrPropertyRows, one for each of @contexts */
};

G_DEFINE_FINAL_TYPE (MrContextsDialog, mr_contexts_dialog, ADW_TYPE_WINDOW)

/* The default context has no object until something is set on it. */
static gboolean
edit_context (MrEdit *edit, const char *property, const char *value, gpointer name, GError **error)
{
  return mr_edit_set_context (edit, name, NULL, error)
         && mr_edit_set_property (edit, MR_OBJECT_CONTEXT, name, property, value, error);
}

static void
add_context (MrContextsDialog *self)
{
  mr_object_ask_new (GTK_WIDGET (self), self->document, MR_OBJECT_CONTEXT);
}

static void
act_on_context (GtkWidget *widget, const char *action, GVariant *name)
{
  (g_str_equal (action, "context.rename") ? mr_object_ask_rename : mr_object_ask_remove) (
      widget, MR_CONTEXTS_DIALOG (widget)->document, MR_OBJECT_CONTEXT,
      g_variant_get_string (name, NULL));
}

/* Takes @label. */
static void
add_button (GtkWidget *box, const char *icon, const char *action, const char *name, char *label)
{
  GtkWidget *button = gtk_button_new_from_icon_name (icon);

  gtk_button_set_has_frame (GTK_BUTTON (button), FALSE);
  gtk_actionable_set_action_target (GTK_ACTIONABLE (button), "s", name);
  gtk_actionable_set_action_name (GTK_ACTIONABLE (button), action);
  gtk_widget_set_tooltip_text (button, label);
  mr_widget_set_label (button, label);
  gtk_box_append (GTK_BOX (box), button);
  g_free (label);
}

static void
add_group (MrContextsDialog *self, const char *name)
{
  GtkWidget *group =
      mr_property_rows_new (self->document, edit_context, (gpointer) g_intern_string (name));
  g_autofree char *title = g_markup_escape_text (name, -1);

  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (group), title);
  mr_property_rows_set_specs (MR_PROPERTY_ROWS (group),
                              mr_object_kind_get_specs (MR_OBJECT_CONTEXT), NULL);
  if (!g_str_equal (name, MR_DEFAULT_CONTEXT) && !mr_document_is_read_only (self->document))
    {
      GtkWidget *box = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0);

      add_button (box, "document-edit-symbolic", "context.rename", name,
                  g_strdup_printf (_ ("Rename “%s”"), name));
      add_button (box, "user-trash-symbolic", "context.remove", name,
                  g_strdup_printf (_ ("Remove “%s”"), name));
      adw_preferences_group_set_header_suffix (ADW_PREFERENCES_GROUP (group), box);
    }
  adw_preferences_page_add (self->page, ADW_PREFERENCES_GROUP (group));
  g_ptr_array_add (self->groups, group);
}

static void
refresh (MrContextsDialog *self)
{
  const MrProject *project = mr_document_get_project (self->document);
  g_autofree const char **contexts = mr_project_list_contexts (project);
  g_autoptr (MrObject) blank = mr_object_new (MR_OBJECT_CONTEXT, MR_DEFAULT_CONTEXT);

  if (self->contexts == NULL || !g_strv_equal (contexts, (const char *const *) self->contexts))
    {
      while (self->groups->len > 0)
        adw_preferences_page_remove (self->page, g_ptr_array_steal_index (self->groups, 0));
      g_strfreev (self->contexts);
      self->contexts = g_strdupv ((GStrv) contexts);
      for (guint i = 0; contexts[i] != NULL; i++)
        add_group (self, contexts[i]);
    }
  for (guint i = 0; contexts[i] != NULL; i++)
    {
      const MrObject *context = mr_project_get (project, MR_OBJECT_CONTEXT, contexts[i]);

      mr_property_rows_set_values (self->groups->pdata[i],
                                   (context != NULL ? context : blank)->properties);
    }
}

static gboolean
mr_contexts_dialog_close_request (GtkWindow *window)
{
  MrContextsDialog *self = MR_CONTEXTS_DIALOG (window);

  for (guint i = 0; i < self->groups->len; i++)
    mr_property_rows_flush (self->groups->pdata[i]);
  return GTK_WINDOW_CLASS (mr_contexts_dialog_parent_class)->close_request (window);
}

static void
mr_contexts_dialog_finalize (GObject *object)
{
  MrContextsDialog *self = MR_CONTEXTS_DIALOG (object);

  g_strfreev (self->contexts);
  g_ptr_array_unref (self->groups);
  g_object_unref (self->document);
  G_OBJECT_CLASS (mr_contexts_dialog_parent_class)->finalize (object);
}

static void
mr_contexts_dialog_class_init (MrContextsDialogClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_contexts_dialog_finalize;
  GTK_WINDOW_CLASS (klass)->close_request = mr_contexts_dialog_close_request;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/shell/mr-contexts-dialog.ui");
  gtk_widget_class_bind_template_child (widget_class, MrContextsDialog, page);
  gtk_widget_class_bind_template_child (widget_class, MrContextsDialog, add);
  gtk_widget_class_bind_template_callback (widget_class, add_context);
  gtk_widget_class_install_action (widget_class, "context.rename", "s", act_on_context);
  gtk_widget_class_install_action (widget_class, "context.remove", "s", act_on_context);
  gtk_widget_class_add_binding_action (widget_class, GDK_KEY_Escape, 0, "window.close", NULL);
}

static void
mr_contexts_dialog_init (MrContextsDialog *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->groups = g_ptr_array_new ();
}

void
mr_contexts_dialog_present (GtkWidget *parent, MrDocument *document)
{
  MrContextsDialog *self =
      g_object_new (MR_TYPE_CONTEXTS_DIALOG, "transient-for", gtk_widget_get_root (parent), NULL);

  self->document = g_object_ref (document);
  gtk_widget_set_sensitive (self->add, !mr_document_is_read_only (document));
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  refresh (self);
  gtk_window_present (GTK_WINDOW (self));
}
