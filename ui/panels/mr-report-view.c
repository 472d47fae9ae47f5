#include "panels/mr-report-view.h"

#include "base/mr-duration.h"
#include "common/mr-code-view.h"
#include "common/mr-format.h"
#include "panels/mr-reject-links.h"
#include "panels/mr-status-icon.h"

struct _MrReportView
{
  AdwBin parent_instance;

  GtkLabel *facts, *failure;
  GtkBox *rejects, *steps;
};

G_DEFINE_FINAL_TYPE (MrReportView, mr_report_view, ADW_TYPE_BIN)

/* Highlighting is slow to set up, and most steps are never opened. */
static void
show_sql (GtkExpander *expander)
{
  GtkWidget *view;

  if (gtk_expander_get_child (expander) != NULL)
    return;
  view = mr_code_view_new (MR_CODE_SQL, FALSE);
  mr_code_view_set_text (MR_CODE_VIEW (view), g_object_get_data (G_OBJECT (expander), "sql"));
  gtk_text_view_set_wrap_mode (GTK_TEXT_VIEW (view), GTK_WRAP_WORD_CHAR);
  mr_widget_set_label (view, _ ("SQL of the Step"));
  gtk_expander_set_child (expander, view);
}

static void
add_figure (GtkWidget *line, const char *text, int width)
{
  GtkWidget *label =
      g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 1.0, "width-chars", width, NULL);

  gtk_widget_add_css_class (label, "dim-label");
  gtk_box_append (GTK_BOX (line), label);
}

static GtkWidget *
step_new (const MrStepReport *step)
{
  GtkWidget *expander = gtk_expander_new (NULL);
  GtkWidget *line = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 6);
  GtkWidget *icon = gtk_image_new ();
  g_autofree char *rows = mr_rows_describe (step->rows);
  g_autofree char *duration = mr_duration_describe (step->duration);

  mr_image_show_outcome (GTK_IMAGE (icon), step->outcome == MR_OUTCOME_NONE && step->error != NULL
                                               ? MR_OUTCOME_FAILED
                                               : step->outcome);
  gtk_box_append (GTK_BOX (line), icon);
  gtk_box_append (GTK_BOX (line),
                  g_object_new (GTK_TYPE_LABEL, "label", step->name, "xalign", 0.0, "hexpand", TRUE,
                                "ellipsize", PANGO_ELLIPSIZE_END, NULL));
  add_figure (line, step->place, 0);
  add_figure (line, rows, 10);
  add_figure (line, duration, 6);
  gtk_expander_set_label_widget (GTK_EXPANDER (expander), line);
  mr_widget_set_label (expander, step->name);
  g_object_set_data_full (G_OBJECT (expander), "sql", g_utf8_make_valid (step->sql, -1), g_free);
  g_signal_connect (expander, "notify::expanded", G_CALLBACK (show_sql), NULL);
  gtk_expander_set_expanded (GTK_EXPANDER (expander), step->error != NULL);
  return expander;
}

static gboolean
is_alike (const MrStepReport *a, const MrStepReport *b)
{
  return g_str_equal (a->name, b->name) && g_strcmp0 (a->place, b->place) == 0
         && a->outcome == b->outcome && a->error == NULL && b->error == NULL;
}

/* A first load prepares dozens of tables, so like steps in a row share a line. */
static void
add_steps (MrReportView *self, const GPtrArray *steps)
{
  for (guint first = 0, end; first < steps->len; first = end)
    {
      MrStepReport sum = *(MrStepReport *) steps->pdata[first];
      g_autoptr (GString) sql = g_string_new (sum.sql);
      g_autofree char *name = NULL;

      for (end = first + 1; end < steps->len && is_alike (&sum, steps->pdata[end]); end++)
        {
          const MrStepReport *step = steps->pdata[end];

          sum.rows += step->rows;
          sum.duration += step->duration;
          g_string_append_printf (sql, ";\n\n%s", step->sql);
        }
      if (end - first > 1)
        sum.name = name = g_strdup_printf ("%s × %u", sum.name, end - first);
      sum.sql = sql->str;
      gtk_box_append (self->steps, step_new (&sum));
    }
}

static char *
describe_balance (const MrCounts *counts)
{
  MrBalance balance = mr_counts_get_balance (counts);
  g_autofree char *captured = mr_count_describe (counts->captured);
  g_autofree char *applied = mr_count_describe (balance.applied);
  g_autofree char *rejected = mr_count_describe (counts->rejected);
  g_autofree char *rest = mr_count_describe (MAX (balance.filtered, balance.multiplied));

  if (balance.multiplied > 0)
    return g_strdup_printf (_ ("%s captured + %s multiplied = %s applied + %s rejected"), captured,
                            rest, applied, rejected);
  return g_strdup_printf (_ ("%s captured = %s applied + %s filtered + %s rejected"), captured,
                          applied, rest, rejected);
}

static char *
describe_facts (const MrReport *report)
{
  g_autofree char *read = mr_rows_describe (report->counts.read);
  g_autofree char *balance =
      report->status == MR_STATUS_DONE ? describe_balance (&report->counts) : NULL;
  g_autofree char *facts = NULL;

  if (report->is_workflow)
    return g_strdup_printf (_ ("Workflow · context “%s”"), report->context);
  if (report->status == MR_STATUS_RUNNING)
    return g_strdup (_ ("The steps show here when the run has ended."));
  facts = g_strdup_printf (_ ("Read %s · %s · context “%s”"), read,
                           _ (mr_strategy_get_spec (report->strategy)->title), report->context);
  return g_strjoin ("\n", facts, balance, NULL);
}

static void
offer_rejects (MrReportView *self, MrDocument *document, const MrReport *report)
{
  gconstpointer mapping =
      report != NULL && report->counts.rejected > 0
          ? mr_project_get (mr_document_get_project (document), MR_OBJECT_MAPPING, report->mapping)
          : NULL;
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();

  if (mapping != NULL)
    g_ptr_array_add (mappings, (gpointer) mapping);
  mr_reject_links_fill (self->rejects, document, mappings);
}

void
mr_report_view_show (MrReportView *self, MrDocument *document, const MrReport *report,
                     const GError *error)
{
  g_autofree char *facts = report != NULL ? describe_facts (report) : g_strdup ("");
  GError recorded = { .message = report != NULL ? report->error : NULL };
  GtkWidget *old;

  while ((old = gtk_widget_get_first_child (GTK_WIDGET (self->steps))) != NULL)
    gtk_box_remove (self->steps, old);
  gtk_label_set_text (self->facts, facts);
  offer_rejects (self, document, report);
  mr_label_show_error (self->failure, recorded.message != NULL ? &recorded : error);
  if (report != NULL)
    add_steps (self, report->steps);
}

static void
mr_report_view_class_init (MrReportViewClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  gtk_widget_class_set_template_from_resource (widget_class, MR_RESOURCES "/mr-report-view.ui");
  gtk_widget_class_bind_template_child (widget_class, MrReportView, facts);
  gtk_widget_class_bind_template_child (widget_class, MrReportView, failure);
  gtk_widget_class_bind_template_child (widget_class, MrReportView, steps);
  gtk_widget_class_bind_template_child (widget_class, MrReportView, rejects);
}

static void
mr_report_view_init (MrReportView *self)
{
  gtk_widget_init_template (GTK_WIDGET (self));
}
