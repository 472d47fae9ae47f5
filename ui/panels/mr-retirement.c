#include "panels/mr-retirement.h"

#include "common/mr-worker.h"
#include "panels/mr-job-news.h"
#include "panels/mr-job.h"
#include "run/target/mr-disposal.h"
#include "run/target/mr-relay.h"

typedef struct
{
  MrProject *project;
  const MrMapping *mapping;
  MrJobNews *news;
  MrProject *after; /* NULL until the work starts */
} Retirement;

static void
retirement_clear (gpointer data)
{
  Retirement *self = data;

  mr_project_unref (self->project);
  g_clear_pointer (&self->after, mr_project_unref);
  mr_job_news_free (self->news);
}

static void
retirement_unref (gpointer self)
{
  g_rc_box_release_full (self, retirement_clear);
}

static gpointer
retire (gpointer data, GCancellable *cancellable, GError **error)
{
  const Retirement *self = data;
  const MrRunOptions options = { .callbacks = mr_job_news_get_callbacks (self->news) };

  mr_mapping_retire (self->project, self->mapping, &options, cancellable);
  mr_dispose_of_tables (self->project, self->after, self->mapping, &options, cancellable);
  mr_relay_tell_stranded (self->project, self->after, &options.callbacks, cancellable);
  return NULL;
}

static void
finish (gpointer document, gpointer result, const GError *error, gpointer data)
{
  const Retirement *self = data;

  if (self->news->notices->len > 0)
    mr_document_notify (document, self->news->notices->str);
  mr_document_release (document);
}

static void
try_start (MrDocument *document, Retirement *self)
{
  static const MrWork work = { retire, finish, retirement_unref };
  const char *name = self->mapping->object.name;
  const MrMapping *present =
      mr_project_get (mr_document_get_project (document), MR_OBJECT_MAPPING, name);

  if (mr_job_is_running (mr_job_find (document, name)))
    return;
  g_signal_handlers_disconnect_by_data (document, self);
  /* An undo has brought it back. */
  if (present != NULL && !mr_mapping_is_virtual (present))
    return;
  self->after = mr_project_ref (mr_document_get_project (document));
  mr_document_hold (document);
  mr_worker_run (document, &work, g_rc_box_acquire (self), NULL);
}

static void
drop_handler (gpointer self, GClosure *closure)
{
  retirement_unref (self);
}

void
mr_retirement_start (MrDocument *document, const MrProject *before, const MrMapping *mapping)
{
  Retirement *self = g_rc_box_new (Retirement);

  *self = (Retirement){ mr_project_ref (before), mapping, mr_job_news_new () };
  g_signal_connect_data (document, "activity", G_CALLBACK (try_start), g_rc_box_acquire (self),
                         drop_handler, 0);
  try_start (document, self);
  retirement_unref (self);
}
