#include "panels/mr-job-news.h"

/* A run that lasts for days keeps only its first notices. */
#define MOST_NOTICE_BYTES 16384

void
mr_string_add_paragraph (GString *text, const char *paragraph)
{
  g_autofree char *valid = g_utf8_make_valid (paragraph, -1);

  g_string_append_printf (text, "%s%s", text->len > 0 && *valid != '\0' ? "\n\n" : "", valid);
}

static gint64
get_second (void)
{
  return g_get_real_time () / G_USEC_PER_SEC;
}

static void
hear_progress (const MrProgress *progress, gpointer data)
{
  MrJobNews *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_string_assign (self->step, progress->step != NULL ? progress->step : "");
  self->rows = progress->rows;
  self->fraction = progress->fraction >= 0 && progress->n_steps > 0
                       ? (progress->step_index + progress->fraction) / progress->n_steps
                       : -1;
}

void
mr_job_news_add_notice (MrJobNews *self, const char *message)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  if (self->notices->len < MOST_NOTICE_BYTES && strstr (self->notices->str, message) == NULL)
    mr_string_add_paragraph (self->notices, message);
}

static void
hear_notice (const char *message, gpointer data)
{
  mr_job_news_add_notice (data, message);
}

static void
hear_cycle (const MrCycleNews *news, gpointer data)
{
  MrJobNews *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  self->loaded = TRUE;
  self->counts.inserted += news->counts.inserted;
  self->counts.updated += news->counts.updated;
  self->counts.deleted += news->counts.deleted;
  self->counts.rejected += news->counts.rejected;
  g_hash_table_remove (self->failures, news->mapping);
  mr_pulse_add_cycle (&self->pulse, get_second (), news);
}

static void
hear_report (const MrReport *report, gpointer data)
{
  MrJobNews *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_string_truncate (self->step, 0);
  self->fraction = -1;
  if (report->status != MR_STATUS_FAILED || report->error == NULL)
    return;
  g_hash_table_insert (self->failures, g_strdup (report->mapping), g_strdup (report->error));
  mr_pulse_add_failure (&self->pulse, get_second ());
}

static void
hear_widening (const MrProject *before, const MrProject *after, gpointer data)
{
  MrJobNews *self = data;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);

  g_ptr_array_add (self->widenings, mr_project_ref (before));
  g_ptr_array_add (self->widenings, mr_project_ref (after));
}

MrRunCallbacks
mr_job_news_get_callbacks (MrJobNews *self)
{
  return (MrRunCallbacks){ .progress = hear_progress,
                           .notice = hear_notice,
                           .report = hear_report,
                           .widened = hear_widening,
                           .cycle = hear_cycle,
                           .data = self };
}

GPtrArray *
mr_job_news_take_widenings (MrJobNews *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->lock);
  GPtrArray *pairs = self->widenings;

  self->widenings = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_project_unref);
  return pairs;
}

MrJobNews *
mr_job_news_new (void)
{
  MrJobNews *self = g_new0 (MrJobNews, 1);

  g_mutex_init (&self->lock);
  self->step = g_string_new (NULL);
  self->fraction = -1;
  self->failures = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  self->notices = g_string_new (NULL);
  self->widenings = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_project_unref);
  return self;
}

void
mr_job_news_free (MrJobNews *self)
{
  g_mutex_clear (&self->lock);
  g_string_free (self->step, TRUE);
  g_hash_table_unref (self->failures);
  g_string_free (self->notices, TRUE);
  g_ptr_array_unref (self->widenings);
  g_free (self);
}
