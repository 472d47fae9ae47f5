#include "operations/mr-schedule-editor.h"

#include "common/mr-property-rows.h"
#include "common/mr-worker.h"
#include "model/mr-schedule.h"
#include "run/agent/mr-forecast.h"
#include "run/mr-state-folder.h"
#include "warehouse/mr-errand.h"

struct _MrScheduleEditor
{
  AdwBin parent_instance;
  MrPage *page;
  MrPropertyRows *rows;
  GtkLabel *summary, *times;
  GCancellable *request;
};

G_DEFINE_FINAL_TYPE (MrScheduleEditor, mr_schedule_editor, ADW_TYPE_BIN)

static gpointer
forecast (gpointer data, GCancellable *cancellable, GError **error)
{
  const MrErrand *request = data;

  return mr_forecast_new (request->project, request->name, request->options.context, request->data,
                          error);
}

static void
show_forecast (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrScheduleEditor *self = owner;
  const MrForecast *next = result;
  g_autofree char *times =
      next != NULL && next->times != NULL ? g_strjoinv ("\n", next->times) : NULL;

  mr_label_update (self->summary, next != NULL ? next->summary : error->message);
  mr_widget_set_style (self->summary, "error", next == NULL);
  mr_widget_set_style (self->summary, "dim-label", next != NULL);
  mr_label_update (self->times, times != NULL ? times : "");
  gtk_widget_set_visible (GTK_WIDGET (self->times), times != NULL);
}

void
mr_schedule_editor_show (MrScheduleEditor *self)
{
  static const MrWork work = { forecast, show_forecast, mr_errand_free,
                               (GDestroyNotify) mr_forecast_free };
  MrDocument *document = mr_page_get_document (self->page);
  const MrObject *object = mr_page_get_object (self->page);

  if (object == NULL || !gtk_widget_get_mapped (GTK_WIDGET (self)))
    return;
  mr_property_rows_set_values (self->rows, object->properties);
  mr_worker_run_latest (self, &self->request, &work,
                        mr_errand_carry (mr_errand_new (document, object->name, NULL),
                                         mr_state_folder_dup (mr_document_get_path (document)),
                                         g_free));
}

gboolean
mr_schedule_editor_has (const MrPropertySpec *spec)
{
  return g_strv_contains (mr_schedule_properties, spec->name);
}

static gboolean
is_listed (const MrPropertySpec *spec, gpointer unused)
{
  return mr_schedule_editor_has (spec);
}

static void
mr_schedule_editor_dispose (GObject *object)
{
  mr_worker_cancel (&MR_SCHEDULE_EDITOR (object)->request);
  G_OBJECT_CLASS (mr_schedule_editor_parent_class)->dispose (object);
}

static void
mr_schedule_editor_class_init (MrScheduleEditorClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_schedule_editor_dispose;
}

static void
mr_schedule_editor_init (MrScheduleEditor *self)
{
  g_signal_connect_after (self, "map", G_CALLBACK (mr_schedule_editor_show), NULL);
}

static GtkLabel *
add_label (MrScheduleEditor *self)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "wrap", TRUE, "wrap-mode", PANGO_WRAP_WORD_CHAR,
                                   "max-width-chars", 1, "xalign", 0.0, "margin-top", 9, NULL);

  adw_preferences_group_add (ADW_PREFERENCES_GROUP (self->rows), label);
  return GTK_LABEL (label);
}

GtkWidget *
mr_schedule_editor_new (MrPage *page)
{
  MrScheduleEditor *self = g_object_new (MR_TYPE_SCHEDULE_EDITOR, NULL);

  self->page = page;
  self->rows = MR_PROPERTY_ROWS (
      mr_property_rows_new (mr_page_get_document (page), mr_property_edit_page, page));
  mr_property_rows_set_specs (self->rows, mr_object_kind_get_specs (mr_page_get_kind (page)),
                              is_listed);
  adw_preferences_group_set_title (ADW_PREFERENCES_GROUP (self->rows), _ ("Schedule"));
  self->summary = add_label (self);
  self->times = add_label (self);
  gtk_widget_add_css_class (GTK_WIDGET (self->times), "numeric");
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->rows));
  return GTK_WIDGET (self);
}
