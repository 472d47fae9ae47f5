#include "editors/component/mr-entry-row.h"

/* More than fits a line; laying out all of a long expression would be slow. */
#define LINE_CHARACTERS 200

struct _MrEntryRow
{
  GtkListBoxRow parent_instance;

  GtkCheckButton *tick;
  GtkLabel *title, *note, *detail;
  GtkWidget *key, *fault;
};

G_DEFINE_FINAL_TYPE (MrEntryRow, mr_entry_row, GTK_TYPE_LIST_BOX_ROW)

static void
free_entry (gpointer data)
{
  MrEntry *entry = data;

  g_free (entry->title);
  g_free (entry->note);
  g_free (entry->detail);
  g_free (entry);
}

GPtrArray *
mr_entries_new (void)
{
  return g_ptr_array_new_with_free_func (free_entry);
}

MrEntry *
mr_entries_add (GPtrArray *entries, int id, const char *title, const char *detail)
{
  MrEntry *entry = g_new0 (MrEntry, 1);

  entry->id = id;
  entry->title = g_strdup (title);
  entry->detail = g_strdup (detail);
  g_ptr_array_add (entries, entry);
  return entry;
}

static void
mr_entry_row_class_init (MrEntryRowClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/component/mr-entry-row.ui");
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, tick);
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, title);
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, note);
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, detail);
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, key);
  gtk_widget_class_bind_template_child (widget_class, MrEntryRow, fault);
}

static void
mr_entry_row_init (MrEntryRow *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}

static void
show_line (GtkLabel *label, const char *text, gboolean code)
{
  g_autofree char *line =
      text != NULL ? g_utf8_substring (text, 0, MIN (g_utf8_strlen (text, -1), LINE_CHARACTERS))
                   : g_strdup ("");

  g_strdelimit (line, "\r\n", ' ');
  if (!g_str_equal (line, gtk_label_get_text (label)))
    gtk_label_set_text (label, line);
  gtk_widget_set_visible (GTK_WIDGET (label), text != NULL);
  if (code)
    gtk_widget_add_css_class (GTK_WIDGET (label), "monospace");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (label), "monospace");
}

void
mr_entry_row_show (MrEntryRow *self, const MrEntry *entry, gboolean open)
{
  show_line (self->title, entry->title, entry->code && entry->detail == NULL);
  show_line (self->detail, open ? NULL : entry->detail, entry->code);
  show_line (self->note, entry->note, FALSE);
  gtk_check_button_set_active (self->tick, entry->ticked);
  gtk_widget_set_visible (GTK_WIDGET (self->tick), entry->tickable);
  gtk_widget_set_visible (self->key, entry->key);
  gtk_widget_set_visible (self->fault, entry->faulty);
  mr_widget_set_label (self, entry->title);
  mr_widget_set_label (self->tick, entry->title);
  if (entry->tickable)
    gtk_accessible_update_state (GTK_ACCESSIBLE (self), GTK_ACCESSIBLE_STATE_CHECKED, entry->ticked,
                                 -1);
  if (open)
    gtk_widget_add_css_class (GTK_WIDGET (self), "open");
  else
    gtk_widget_remove_css_class (GTK_WIDGET (self), "open");
}
