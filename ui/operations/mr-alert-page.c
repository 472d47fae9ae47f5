#include "operations/mr-alert-page.h"

#include "common/mr-code-group.h"
#include "common/mr-format.h"
#include "common/mr-invoke-dialog.h"
#include "model/mr-alert.h"
#include "operations/mr-delivery-list.h"
#include "panels/mr-reading.h"
#include "run/agent/mr-agent-client.h"
#include "run/alerts/mr-condition.h"
#include "run/mr-state-folder.h"
#include "warehouse/mr-errand.h"

#define SHOWN_ROWS 50
#define READ_DELAY 300
#define FINDINGS_WIDTH 400

struct _MrAlertPage
{
  MrPage parent_instance;
  MrPropertyRows *rows;
  MrCodeGroup *code;
  GtkLabel *fault;
  MrReading *reading; /* only for a condition, as is @findings */
  GtkListBox *findings;
  int type; /* the MrActionType that there are rows for, or -1 */
};

G_DEFINE_FINAL_TYPE (MrAlertPage, mr_alert_page, MR_TYPE_PAGE)

static gpointer
find (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *request = data;
  g_autoptr (GPtrArray) jobs = mr_agents_list_jobs (request->data, NULL);

  return mr_condition_find (request->project,
                            mr_project_get (request->project, MR_OBJECT_CONDITION, request->name),
                            jobs, &request->options, cancellable, error);
}

static void
invoke (MrAlertPage *self, GObject *button)
{
  mr_invoke_dialog_present (GTK_WIDGET (self), g_object_get_data (button, "row"),
                            mr_object_get (mr_page_get_object (MR_PAGE (self)), "action"));
}

static void
add_finding (MrAlertPage *self, const MrFinding *finding)
{
  g_autofree char *text = mr_row_describe (finding->row);
  GtkWidget *row = g_object_new (ADW_TYPE_ACTION_ROW, "use-markup", FALSE, NULL);
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "label", _ ("Invoke…"), "valign", GTK_ALIGN_CENTER, "visible",
                    mr_widget_can_invoke (GTK_WIDGET (self)), NULL);

  adw_preferences_row_set_title (ADW_PREFERENCES_ROW (row), text);
  g_object_set_data_full (G_OBJECT (button), "row", g_variant_ref (finding->row),
                          (GDestroyNotify) g_variant_unref);
  g_signal_connect_swapped (button, "clicked", G_CALLBACK (invoke), self);
  adw_action_row_add_suffix (ADW_ACTION_ROW (row), button);
  gtk_list_box_append (self->findings, row);
}

static void
show_findings (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrAlertPage *self = ((MrErrand *) data)->widget;
  const GPtrArray *findings = result;
  g_autofree char *count = NULL;
  GtkListBoxRow *row;

  if (findings == NULL || findings->len == 0)
    {
      mr_reading_show_message (
          reading, error != NULL ? error->message : _ ("It is true for no row."), error != NULL);
      return;
    }
  while ((row = gtk_list_box_get_row_at_index (self->findings, 0)) != NULL)
    gtk_list_box_remove (self->findings, GTK_WIDGET (row));
  for (guint i = 0; i < MIN (findings->len, SHOWN_ROWS); i++)
    add_finding (self, findings->pdata[i]);
  count = mr_rows_describe (findings->len);
  mr_reading_show_content (reading, count);
}

static void
read_findings (MrAlertPage *self)
{
  static const MrWork work = { find, show_findings, mr_errand_free,
                               (GDestroyNotify) g_ptr_array_unref };
  MrDocument *document = mr_page_get_document (MR_PAGE (self));
  const MrObject *condition = mr_page_get_object (MR_PAGE (self));

  if (condition == NULL || mr_object_get (condition, "query") == NULL)
    {
      mr_reading_show_message (self->reading, _ ("The rows that its query gives show here."),
                               FALSE);
      return;
    }
  mr_reading_start (self->reading, &work,
                    mr_errand_carry (mr_errand_new (document, condition->name, self),
                                     mr_state_folder_dup (mr_document_get_path (document)),
                                     g_free));
}

static gboolean
is_code (const MrPropertySpec *spec)
{
  return spec->kind == MR_PROPERTY_SQL || g_str_equal (spec->name, "body");
}

static void
make_rows (MrAlertPage *self, const MrObject *object)
{
  mr_property_rows_set_specs (self->rows, NULL, NULL);
  mr_code_group_set_spec (self->code, NULL, MR_CODE_SQL);
  for (const MrPropertySpec *spec = mr_object_kind_get_specs (object->kind); spec->name != NULL;
       spec++)
    {
      if (object->kind == MR_OBJECT_ACTION && !mr_action_uses (object, spec->name))
        continue;
      if (is_code (spec))
        mr_code_group_set_spec (self->code, spec,
                                spec->kind == MR_PROPERTY_SQL ? MR_CODE_SQL : MR_CODE_MODULE);
      else
        mr_property_rows_add (self->rows, spec, NULL);
    }
}

static void
mr_alert_page_refresh (MrPage *page)
{
  MrAlertPage *self = MR_ALERT_PAGE (page);
  const MrObject *object = mr_page_get_object (page);
  const MrProject *project = mr_document_get_project (mr_page_get_document (page));
  int type = object->kind == MR_OBJECT_ACTION ? (int) mr_action_get_type (object) : 0;
  g_autoptr (GError) error = NULL;

  if (type != self->type)
    make_rows (self, object);
  self->type = type;
  mr_property_rows_set_values (self->rows, object->properties);
  mr_code_group_set_values (self->code, object->properties);
  if (self->reading == NULL)
    mr_action_check_complete (object, &error);
  else if (mr_object_get (object, "query") != NULL)
    mr_condition_check (project, object, &error);
  mr_label_show_error (self->fault, error);
  if (self->reading != NULL)
    mr_reading_outdate (self->reading, READ_DELAY);
}

static void
add_findings (MrAlertPage *self, GtkBox *columns)
{
  self->findings = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE,
                                 "show-separators", TRUE, NULL);
  self->reading =
      MR_READING (mr_reading_new (g_object_new (GTK_TYPE_SCROLLED_WINDOW, "hscrollbar-policy",
                                                GTK_POLICY_NEVER, "child", self->findings, NULL)));
  g_object_set (self->reading, "width-request", FINDINGS_WIDTH, "hexpand", FALSE, NULL);
  mr_reading_set_title (self->reading, _ ("True Now For"));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_findings), self);
  gtk_box_append (columns, GTK_WIDGET (self->reading));
}

static void
mr_alert_page_constructed (GObject *object)
{
  MrAlertPage *self = MR_ALERT_PAGE (object);
  MrDocument *document = mr_page_get_document (MR_PAGE (self));
  gboolean is_condition = mr_page_get_kind (MR_PAGE (self)) == MR_OBJECT_CONDITION;
  AdwPreferencesPage *form = g_object_new (ADW_TYPE_PREFERENCES_PAGE, "hexpand", TRUE, NULL);
  GtkBox *columns = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 0));

  G_OBJECT_CLASS (mr_alert_page_parent_class)->constructed (object);
  self->rows = MR_PROPERTY_ROWS (mr_property_rows_new (document, mr_property_edit_page, self));
  self->code = MR_CODE_GROUP (mr_code_group_new (document, mr_property_edit_page, self));
  self->fault = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                              "xalign", 0.0, "margin-top", 6, NULL);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->rows),
                                   is_condition ? _ ("When It Is True") : _ ("What It Does"));
  gtk_widget_add_css_class (GTK_WIDGET (self->fault), is_condition ? "error" : "warning");
  adw_preferences_group_add (is_condition ? (gpointer) self->code : self->rows,
                             GTK_WIDGET (self->fault));
  adw_preferences_page_add (form, is_condition ? (gpointer) self->code : self->rows);
  adw_preferences_page_add (form, is_condition ? (gpointer) self->rows : self->code);
  gtk_box_append (columns, GTK_WIDGET (form));
  gtk_box_append (columns, gtk_separator_new (GTK_ORIENTATION_VERTICAL));
  if (is_condition)
    add_findings (self, columns);
  else
    gtk_box_append (columns, mr_delivery_list_new (MR_PAGE (self)));
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (columns));
}

static void
mr_alert_page_class_init (MrAlertPageClass *klass)
{
  G_OBJECT_CLASS (klass)->constructed = mr_alert_page_constructed;
  MR_PAGE_CLASS (klass)->refresh = mr_alert_page_refresh;
}

static void
mr_alert_page_init (MrAlertPage *self)
{
  self->type = -1;
}

MrPage *
mr_alert_page_new (MrDocument *document, MrObjectKind kind, const char *name)
{
  return mr_page_new (MR_TYPE_ALERT_PAGE, document, kind, name);
}
