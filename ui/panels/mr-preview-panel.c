#include "panels/mr-preview-panel.h"

#include "base/mr-names.h"
#include "common/mr-format.h"
#include "common/mr-rows-grid.h"
#include "panels/mr-reading.h"
#include "panels/mr-remedy-button.h"
#include "review/mr-review-actions.h"
#include "run/events/mr-queues.h"
#include "store/mr-object-xml.h"

#define FIRST_LIMIT 100
#define LAST_LIMIT 10000
/* Milliseconds: enough to pass over the components on the way, and over the next key stroke. */
#define SELECTION_DELAY 40
#define EDIT_DELAY 300

struct _MrPreviewPanel
{
  AdwBin parent_instance;

  MrReading *reading;
  MrRowsGrid *grid;
  MrRemedyButton *remedy;
  GtkWidget *more_button, *test_button;

  MrDocument *document;
  MrProject *seen;
  MrObjectKind kind;
  char *name, *component;
  guint limit;
};

G_DEFINE_FINAL_TYPE (MrPreviewPanel, mr_preview_panel, ADW_TYPE_BIN)

typedef struct
{
  MrPreviewPanel *panel;
  MrProject *project;
  const MrObject *subject;
  char *component;
  guint limit;
  MrRunOptions options;
  gint64 waiting; /* the events in a queue, or -1 */
} Request;

static void
request_free (gpointer data)
{
  Request *self = data;

  mr_project_unref (self->project);
  g_free (self->component);
  g_free (self);
}

static gpointer
fetch (gpointer data, GCancellable *cancellable, GError **error)
{
  Request *self = data;

  if (self->subject->kind != MR_OBJECT_DATASTORE)
    return mr_preview (self->project, (const MrMapping *) self->subject, self->component,
                       self->limit, &self->options, cancellable, error);
  /* First, as a broker does not count the messages that a preview has in hand. */
  self->waiting = mr_queue_count_waiting (self->project, (const MrDatastore *) self->subject,
                                          &self->options, cancellable);
  return mr_preview_datastore (self->project, self->subject->name, self->limit, &self->options,
                               cancellable, error);
}

static void
show_rows (gpointer reading, gpointer result, const GError *error, gpointer data)
{
  MrPreviewPanel *self = ((Request *) data)->panel;
  const MrRows *rows = result;
  gint64 waiting = ((Request *) data)->waiting;
  g_autofree char *depth = mr_count_describe (waiting);
  g_autofree char *count = NULL;
  g_autoptr (GString) status = g_string_new (NULL);

  mr_rows_grid_set_rows (self->grid, rows);
  /* A datastore's own page has its settings beside the rows. */
  if (rows == NULL && self->kind == MR_OBJECT_MAPPING)
    mr_remedy_button_offer (self->remedy, self->document, error->message);
  if (rows == NULL)
    {
      mr_reading_show_message (reading, error->message, TRUE);
      return;
    }
  count = mr_rows_describe (rows->rows->n_rows);
  g_string_printf (status, rows->more ? _ ("First %s") : "%s", count);
  if (waiting >= 0)
    g_string_append_printf (status, _ (" · %s waiting in the source"), depth);
  mr_reading_show_content (reading, status->str);
  gtk_widget_set_visible (self->more_button, rows->more && self->limit < LAST_LIMIT);
}

static gboolean
has_result (const MrMapping *mapping)
{
  for (guint i = 0; i < mapping->components->len; i++)
    if (((const MrComponent *) mapping->components->pdata[i])->kind == MR_COMPONENT_TARGET)
      return TRUE;
  return mr_mapping_is_reusable (mapping);
}

static void
read_rows (MrPreviewPanel *self)
{
  static const MrWork work = { fetch, show_rows, request_free, (GDestroyNotify) mr_rows_free };
  const MrProject *project = mr_document_get_project (self->document);
  gconstpointer subject =
      self->name != NULL ? mr_project_get (project, self->kind, self->name) : NULL;
  Request *request;

  gtk_widget_hide (self->more_button);
  gtk_widget_set_visible (self->test_button, subject != NULL && self->kind == MR_OBJECT_MAPPING
                                                 && has_result (subject)
                                                 && !mr_document_is_read_only (self->document));
  gtk_widget_hide (GTK_WIDGET (self->remedy));
  if (subject == NULL
      || (self->kind == MR_OBJECT_MAPPING && self->component == NULL && !has_result (subject)))
    {
      mr_reading_show_message (self->reading, _ ("Select a component to see its rows."), FALSE);
      return;
    }
  request = g_new (Request, 1);
  *request = (Request){ self,        mr_project_ref (project),
                        subject,     g_strdup (self->component),
                        self->limit, mr_document_get_run_options (self->document),
                        -1 };
  mr_reading_start (self->reading, &work, request);
}

static void
read_more (MrPreviewPanel *self)
{
  self->limit *= 10;
  mr_reading_outdate (self->reading, 0);
}

static void
make_test (MrPreviewPanel *self)
{
  mr_test_ask (GTK_WIDGET (self), self->document, self->name);
}

/* Moving a component changes no row, and no mapping changes a datastore's. */
static gboolean
can_change_rows (MrPreviewPanel *self, const MrChange *change)
{
  const MrObject *object = change->after != NULL ? change->after : change->before;
  g_autofree char *before = NULL, *after = NULL;

  if (object->kind != MR_OBJECT_MAPPING)
    return TRUE;
  if (self->kind != MR_OBJECT_MAPPING)
    return FALSE;
  before = change->before != NULL ? mr_object_to_xml (change->before) : NULL;
  after = change->after != NULL ? mr_object_to_xml (change->after) : NULL;
  return g_strcmp0 (before, after) != 0;
}

static void
outdate (MrPreviewPanel *self)
{
  mr_reading_outdate (self->reading, EDIT_DELAY);
}

static void
follow_changes (MrPreviewPanel *self)
{
  g_autoptr (MrProject) before = self->seen;
  g_autoptr (GArray) changes = NULL;

  self->seen = mr_project_ref (mr_document_get_project (self->document));
  changes = mr_project_diff (before, self->seen);
  for (guint i = 0; i < changes->len; i++)
    if (can_change_rows (self, &g_array_index (changes, MrChange, i)))
      {
        outdate (self);
        return;
      }
}

static void
follow_runs (MrPreviewPanel *self)
{
  if (self->kind == MR_OBJECT_DATASTORE)
    outdate (self);
}

static void
show_subject (MrPreviewPanel *self, MrObjectKind kind, const char *name, const char *component)
{
  if (kind == self->kind && g_strcmp0 (name, self->name) == 0
      && g_strcmp0 (component, self->component) == 0)
    return;
  self->kind = kind;
  self->limit = FIRST_LIMIT;
  mr_set_string (&self->name, name);
  mr_set_string (&self->component, component);
  mr_reading_set_title (self->reading, component);
  mr_reading_outdate (self->reading, SELECTION_DELAY);
}

void
mr_preview_panel_show (MrPreviewPanel *self, const char *mapping, const char *component)
{
  show_subject (self, MR_OBJECT_MAPPING, mapping, component);
}

void
mr_preview_panel_show_datastore (MrPreviewPanel *self, const char *datastore)
{
  show_subject (self, MR_OBJECT_DATASTORE, datastore, NULL);
}

static void
mr_preview_panel_dispose (GObject *object)
{
  MrPreviewPanel *self = MR_PREVIEW_PANEL (object);

  g_clear_object (&self->document);
  g_clear_pointer (&self->seen, mr_project_unref);
  g_clear_pointer (&self->name, g_free);
  g_clear_pointer (&self->component, g_free);
  G_OBJECT_CLASS (mr_preview_panel_parent_class)->dispose (object);
}

static void
mr_preview_panel_class_init (MrPreviewPanelClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_preview_panel_dispose;
}

static void
mr_preview_panel_init (MrPreviewPanel *self)
{
  self->grid = g_object_new (MR_TYPE_ROWS_GRID, NULL);
  self->reading = MR_READING (mr_reading_new (GTK_WIDGET (self->grid)));
  self->more_button = g_object_new (GTK_TYPE_BUTTON, "label", _ ("More Rows"), "has-frame", FALSE,
                                    "visible", FALSE, NULL);
  self->test_button = g_object_new (GTK_TYPE_BUTTON, "label", _ ("Make Test…"), "has-frame", FALSE,
                                    "visible", FALSE, NULL);
  self->remedy = g_object_new (MR_TYPE_REMEDY_BUTTON, NULL);
  gtk_box_append (mr_reading_get_tools (self->reading), GTK_WIDGET (self->remedy));
  gtk_box_append (mr_reading_get_tools (self->reading), self->more_button);
  gtk_box_append (mr_reading_get_tools (self->reading), self->test_button);
  g_signal_connect_swapped (self->test_button, "clicked", G_CALLBACK (make_test), self);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->reading));
  g_signal_connect_swapped (self->reading, "read", G_CALLBACK (read_rows), self);
  g_signal_connect_swapped (self->more_button, "clicked", G_CALLBACK (read_more), self);
}

GtkWidget *
mr_preview_panel_new (MrDocument *document)
{
  MrPreviewPanel *self = g_object_new (MR_TYPE_PREVIEW_PANEL, NULL);

  self->document = g_object_ref (document);
  self->seen = mr_project_ref (mr_document_get_project (document));
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_changes), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "notify::context", G_CALLBACK (outdate), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (document, "activity", G_CALLBACK (follow_runs), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
