/* What a run's thread leaves for the main thread, which collects it at its own pace. */
#pragma once

#include "panels/mr-pulse.h"

/* Hold @lock to read the rest while the run lasts. */
typedef struct
{
  GMutex lock;
  GString *step;   /* empty between loads */
  gint64 rows;     /* of that step */
  double fraction; /* negative where it is unknown */
  MrCounts counts;
  gboolean loaded;      /* a cycle has committed */
  GHashTable *failures; /* a mapping -> why its last cycle failed */
  GString *notices;
  GPtrArray *widenings; /* pairs of MrProject */
  MrPulse pulse;
} MrJobNews;

MrJobNews *mr_job_news_new (void);
void mr_job_news_free (MrJobNews *self);
MrRunCallbacks mr_job_news_get_callbacks (MrJobNews *self);

/* These take the lock themselves. */
void mr_job_news_add_notice (MrJobNews *self, const char *message);
/* Returns: (transfer full): the pairs since the last call. */
GPtrArray *mr_job_news_take_widenings (MrJobNews *self);

/* Appends @paragraph, unless it is empty, as valid text after a blank line. */
void mr_string_add_paragraph (GString *text, const char *paragraph);
