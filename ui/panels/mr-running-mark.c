#include "panels/mr-running-mark.h"

#include "base/mr-names.h"
#include "panels/mr-job.h"
#include "panels/mr-status-icon.h"

struct _MrRunningMark
{
  AdwBin parent_instance;

  MrDocument *document;
  char *name;
  MrJob *job; /* (nullable): while it runs */
};

G_DEFINE_FINAL_TYPE (MrRunningMark, mr_running_mark, ADW_TYPE_BIN)

static void
show_status (MrRunningMark *self)
{
  if (adw_bin_get_child (ADW_BIN (self)) == NULL)
    adw_bin_set_child (ADW_BIN (self), gtk_image_new ());
  mr_image_show_status (GTK_IMAGE (adw_bin_get_child (ADW_BIN (self))),
                        mr_job_get_state (self->job)->failing ? MR_STATUS_FAILED
                                                              : MR_STATUS_RUNNING);
}

static void
refresh (MrRunningMark *self)
{
  MrJob *job = self->name != NULL ? mr_job_find (self->document, self->name) : NULL;

  if (self->job != NULL)
    g_signal_handlers_disconnect_by_data (self->job, self);
  self->job = mr_job_is_running (job) ? job : NULL;
  gtk_widget_set_visible (GTK_WIDGET (self), self->job != NULL);
  if (self->job == NULL)
    return;
  g_signal_connect_object (job, "changed", G_CALLBACK (show_status), self, G_CONNECT_SWAPPED);
  show_status (self);
}

void
mr_running_mark_set_mapping (MrRunningMark *self, const char *name)
{
  mr_set_string (&self->name, name);
  refresh (self);
}

static void
mr_running_mark_dispose (GObject *object)
{
  g_clear_object (&MR_RUNNING_MARK (object)->document);
  g_clear_pointer (&MR_RUNNING_MARK (object)->name, g_free);
  G_OBJECT_CLASS (mr_running_mark_parent_class)->dispose (object);
}

static void
mr_running_mark_class_init (MrRunningMarkClass *klass)
{
  G_OBJECT_CLASS (klass)->dispose = mr_running_mark_dispose;
}

static void
mr_running_mark_init (MrRunningMark *self)
{
  gtk_widget_hide (GTK_WIDGET (self));
}

GtkWidget *
mr_running_mark_new (MrDocument *document)
{
  MrRunningMark *self = g_object_new (MR_TYPE_RUNNING_MARK, NULL);

  self->document = g_object_ref (document);
  g_signal_connect_object (document, "activity", G_CALLBACK (refresh), self, G_CONNECT_SWAPPED);
  return GTK_WIDGET (self);
}
