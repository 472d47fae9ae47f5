#include "warehouse/mr-rules-view.h"

#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-rows-grid.h"
#include "edit/mr-edit-rule.h"
#include "panels/mr-reading.h"
#include "run/rejects/mr-reject-sheet.h"
#include "warehouse/mr-condition-editor.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

struct _MrRulesView
{
  AdwBin parent_instance;

  GtkWidget *check_button, *add_button;
  GtkListBox *list;
  AdwBin *result_slot;

  MrPage *page;
  MrDatastore *shown;
  MrReading *reading;
  MrRowsGrid *grid;
};

G_DEFINE_FINAL_TYPE (MrRulesView, mr_rules_view, ADW_TYPE_BIN)

static void
save_rule (MrFormDialog *dialog)
{
  const char *datastore = mr_form_dialog_get_subject (dialog);
  const char *old_name = g_object_get_data (G_OBJECT (dialog), "rule");
  g_autoptr (MrEdit) edit = mr_document_edit (
      mr_form_dialog_get_document (dialog), old_name != NULL ? _ ("Change Rule") : _ ("Add Rule"));
  g_autofree char *name = g_strstrip (g_strdup (mr_form_dialog_get_text (dialog, "name")));
  g_autofree char *condition =
      mr_condition_editor_dup_text (mr_form_dialog_find (dialog, "condition"));
  g_autoptr (GError) error = NULL;

  if (old_name == NULL)
    mr_edit_add_rule (edit, datastore, name, condition, &error);
  else if (mr_edit_rename_rule (edit, datastore, old_name, name, &error))
    mr_edit_set_rule (edit, datastore, name, condition, &error);
  mr_form_dialog_commit (dialog, edit, error);
}

/* @rule is NULL for a new one. */
static void
ask_rule (MrRulesView *self, const MrRule *rule)
{
  static const MrFormSpec spec = { N_ ("Rule"), N_ ("What each row must satisfy."), N_ ("Save"),
                                   save_rule };
  MrDocument *document = mr_page_get_document (self->page);
  MrFormDialog *dialog =
      mr_form_dialog_new (GTK_WIDGET (self), document, mr_page_get_name (self->page), &spec);
  GtkWidget *name =
      mr_form_dialog_add_entry (dialog, "name", _ ("Name"), rule != NULL ? rule->name : NULL);

  if (rule != NULL)
    g_object_set_data_full (G_OBJECT (dialog), "rule", g_strdup (rule->name), g_free);
  mr_form_dialog_add_widget (
      dialog, "condition",
      mr_condition_editor_new (mr_document_get_project (document), mr_page_get_object (self->page),
                               rule != NULL ? rule->condition : NULL, GTK_EDITABLE (name)));
  mr_form_dialog_present (dialog);
}

static void
add_rule (MrRulesView *self)
{
  ask_rule (self, NULL);
}

static void
edit_rule (MrRulesView *self, GtkListBoxRow *row)
{
  ask_rule (self, self->shown->rules->pdata[gtk_list_box_row_get_index (row)]);
}

static void
remove_rule (MrRulesView *self, GtkWidget *button)
{
  MrDocument *document = mr_page_get_document (self->page);
  const char *name = adw_preferences_row_get_title (
      ADW_PREFERENCES_ROW (gtk_widget_get_ancestor (button, ADW_TYPE_PREFERENCES_ROW)));
  g_autofree char *message = g_strdup_printf (_ ("Removed “%s”. Undo brings it back."), name);
  g_autoptr (MrEdit) edit = mr_document_edit (document, _ ("Remove Rule"));
  g_autoptr (GError) error = NULL;

  gtk_widget_grab_focus (self->add_button);
  mr_edit_remove_rule (edit, mr_page_get_name (self->page), name, &error);
  if (mr_document_commit (document, edit, error))
    mr_document_notify (document, message);
}

static GtkWidget *
row_new (MrRulesView *self, const MrRule *rule, gboolean editable)
{
  GtkWidget *row =
      g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, "activatable", editable, NULL);
  g_autofree char *label = g_strdup_printf (_ ("Remove “%s”"), rule->name);
  GtkWidget *condition = g_object_new (GTK_TYPE_LABEL, "label", rule->condition, "ellipsize",
                                       PANGO_ELLIPSIZE_END, "single-line-mode", TRUE, NULL);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", "user-trash-symbolic", "has-frame", FALSE,
                    "valign", GTK_ALIGN_CENTER, "tooltip-text", label, "visible", editable, NULL);

  g_object_set (row, "title", rule->name, "title-lines", 1, NULL);
  gtk_widget_add_css_class (condition, "monospace");
  mr_widget_set_label (button, label);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (remove_rule), self);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), condition);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
  return row;
}

static gpointer
find_rows (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *errand = data;

  return mr_reject_sheet_find (errand->project, errand->name, &errand->options, cancellable, error);
}

static void
show_rows (gpointer reading, gpointer result, const GError *error, gpointer errand)
{
  MrRulesView *self = ((MrErrand *) errand)->widget;
  const MrRejectSheet *sheet = result;
  g_autofree char *count = NULL, *status = NULL;

  if (sheet == NULL || sheet->ids->len == 0)
    {
      mr_reading_show_message (reading, sheet == NULL ? error->message : _ ("Every row passes."),
                               sheet == NULL);
      return;
    }
  count = mr_rows_describe (sheet->copies);
  status =
      g_strdup_printf (sheet->rows->more ? _ ("Failing: more than %s") : _ ("Failing: %s"), count);
  mr_rows_grid_set_rows (self->grid, sheet->rows);
  mr_reading_show_content (reading, status);
}

static void
read_rows (MrRulesView *self)
{
  static const MrWork work = { find_rows, show_rows, mr_errand_free,
                               (GDestroyNotify) mr_reject_sheet_free };

  mr_reading_start (
      self->reading, &work,
      mr_errand_new (mr_page_get_document (self->page), mr_page_get_name (self->page), self));
}

static void
check_table (MrRulesView *self)
{
  gtk_widget_show (GTK_WIDGET (self->result_slot));
  mr_reading_outdate (self->reading, 0);
}

/* A check reads the whole table, so it is made only when it is asked for. */
static void
drop_check (MrRulesView *self)
{
  gtk_widget_hide (GTK_WIDGET (self->result_slot));
}

static void
refresh (MrRulesView *self)
{
  const MrDatastore *datastore = mr_page_get_object (self->page);
  gboolean editable = !mr_document_is_read_only (mr_page_get_document (self->page));
  GtkListBoxRow *old;

  if (datastore == NULL || datastore == self->shown)
    return;
  g_clear_pointer (&self->shown, mr_object_unref);
  self->shown = mr_object_ref (datastore);
  while ((old = gtk_list_box_get_row_at_index (self->list, 0)) != NULL)
    gtk_list_box_remove (self->list, GTK_WIDGET (old));
  for (guint i = 0; i < datastore->rules->len; i++)
    gtk_list_box_append (self->list, row_new (self, datastore->rules->pdata[i], editable));
  gtk_widget_set_sensitive (self->add_button, editable);
  gtk_widget_set_sensitive (self->check_button, datastore->rules->len > 0);
  drop_check (self);
}

static void
mr_rules_view_finalize (GObject *object)
{
  g_clear_pointer (&MR_RULES_VIEW (object)->shown, mr_object_unref);
  G_OBJECT_CLASS (mr_rules_view_parent_class)->finalize (object);
}

static void
mr_rules_view_class_init (MrRulesViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_rules_view_finalize;
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/warehouse/mr-rules-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrRulesView, check_button);
  gtk_widget_class_bind_template_child (widget_class, MrRulesView, add_button);
  gtk_widget_class_bind_template_child (widget_class, MrRulesView, list);
  gtk_widget_class_bind_template_child (widget_class, MrRulesView, result_slot);
  gtk_widget_class_bind_template_callback (widget_class, check_table);
  gtk_widget_class_bind_template_callback (widget_class, add_rule);
  gtk_widget_class_bind_template_callback (widget_class, edit_rule);
}

static void
mr_rules_view_init (MrRulesView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
  self->grid = g_object_new (MR_TYPE_ROWS_GRID, NULL);
  self->reading = MR_READING (mr_reading_new (GTK_WIDGET (self->grid)));
  adw_bin_set_child (self->result_slot, GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_rows), self);
}

GtkWidget *
mr_rules_view_new (MrPage *page)
{
  MrRulesView *self = g_object_new (MR_TYPE_RULES_VIEW, NULL);
  MrDocument *document = mr_page_get_document (page);

  self->page = page;
  g_signal_connect_object (document, "changed", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (drop_check), self,
                           G_CONNECT_SWAPPED);
  refresh (self);
  return GTK_WIDGET (self);
}
