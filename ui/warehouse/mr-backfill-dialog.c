#include "warehouse/mr-backfill-dialog.h"

#include "base/mr-calendar.h"
#include "common/mr-worker.h"
#include "panels/mr-job.h"
#include "run/load/mr-backfill.h"
#include "warehouse/mr-errand.h"
#include "warehouse/mr-form-dialog.h"

#define TICK_MS 100

typedef struct
{
  char *from, *to, *chunk;
  gboolean restart;
  guint timer;

  GMutex lock;   /* for the rest, which the worker writes */
  char *reached; /* (nullable): the day after the last chunk */
  MrCounts counts;
} Task;

static void
task_free (gpointer data)
{
  Task *self = data;

  g_clear_handle_id (&self->timer, g_source_remove);
  g_mutex_clear (&self->lock);
  g_free (self->from);
  g_free (self->to);
  g_free (self->chunk);
  g_free (self->reached);
  g_free (self);
}

static void
note_chunk (const MrChunk *chunk, const MrReport *report, gpointer data)
{
  Task *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_free (self->reached);
  self->reached = g_strdup (chunk->to);
  self->counts.inserted += report->counts.inserted;
  self->counts.updated += report->counts.updated;
  self->counts.deleted += report->counts.deleted;
  self->counts.rejected += report->counts.rejected;
}

static gpointer
load (gpointer data, GCancellable *cancellable, GError **error)
{
  MrErrand *errand = data;
  Task *task = errand->data;
  MrBackfill backfill = { task->from, *task->to != '\0' ? task->to : NULL,
                          *task->chunk != '\0' ? task->chunk : NULL, task->restart, note_chunk };

  errand->options.callbacks.data = task;
  mr_backfill (errand->project, errand->name, &backfill, &errand->options, cancellable, error);
  return NULL;
}

static double
get_fraction (const Task *self)
{
  gint32 from, to, reached;

  if (self->reached == NULL || !mr_date_parse (self->from, strlen (self->from), &from)
      || !mr_date_parse (self->to, strlen (self->to), &to)
      || !mr_date_parse (self->reached, strlen (self->reached), &reached))
    return -1;
  return (double) (reached - from) / MAX (to - from, 1);
}

static char *
describe_progress (const Task *self)
{
  g_autofree char *counts = mr_counts_describe (&self->counts);

  return self->reached != NULL ? g_strdup_printf (_ ("Loaded up to %s: %s"), self->reached, counts)
                               : NULL;
}

static gboolean
tick (gpointer data)
{
  const MrErrand *errand = data;
  Task *task = errand->data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&task->lock);
  g_autofree char *status = describe_progress (task);

  if (errand->widget != NULL)
    mr_form_dialog_show_progress (errand->widget, status != NULL ? status : _ ("Loading…"),
                                  get_fraction (task));
  return G_SOURCE_CONTINUE;
}

static void
show_end (gpointer dialog, gpointer result, const GError *error, gpointer errand)
{
  g_autofree char *status = describe_progress (((MrErrand *) errand)->data);

  mr_form_dialog_show_result (
      dialog, status != NULL || error != NULL ? status : _ ("These days are loaded already."),
      error);
}

static void
start (MrFormDialog *dialog)
{
  static const MrWork work = { load, show_end, mr_errand_free };
  MrDocument *document = mr_form_dialog_get_document (dialog);
  MrErrand *errand = mr_errand_new (document, mr_form_dialog_get_subject (dialog), dialog);
  Task *task = g_new0 (Task, 1);

  g_mutex_init (&task->lock);
  task->from = g_strdup (mr_form_dialog_get_text (dialog, "from"));
  task->to = g_strdup (mr_form_dialog_get_text (dialog, "to"));
  task->chunk = g_strdup (mr_form_dialog_get_text (dialog, "chunk"));
  task->restart = gtk_switch_get_active (mr_form_dialog_find (dialog, "restart"));
  task->timer = g_timeout_add (TICK_MS, tick, errand);
  tick (mr_errand_carry (errand, task, task_free));
  mr_worker_run (dialog, &work, mr_errand_hold (errand, document), NULL);
}

void
mr_backfill_dialog_present (GtkWidget *parent, MrDocument *document, const char *mapping,
                            const char *since)
{
  static const MrFormSpec spec = { N_ ("Backfill"),
                                   N_ ("Loads past days in chunks, oldest first. After a stop, the "
                                       "same days carry on where they left off."),
                                   N_ ("Load"), start };
  MrFormDialog *dialog = mr_form_dialog_new (parent, document, mapping, &spec);

  mr_form_dialog_add_entry (dialog, "from", _ ("First day, as YYYY-MM-DD"), NULL);
  mr_form_dialog_add_entry (dialog, "to", _ ("The day after the last"), since);
  mr_form_dialog_add_entry (dialog, "chunk", _ ("Days or months in a chunk"), "7 days");
  mr_form_dialog_add_switch (dialog, "restart", _ ("Load the chunks that are done too"));
  mr_form_dialog_present (dialog);
}
