/* The journal in which a target database keeps the events of one source: a table of numbered
 * entries without gaps, and a row of mr_queue. An event of several pieces has as many entries, and
 * goes by the number of the first. Private to core/run. */
#pragma once

#include "drivers/mr-events.h"
#include "run/target/mr-own-table.h"

/* The columns of an entry. Those from the id to the sum are NULL after an event's first. */
enum
{
  MR_ENTRY_NUMBER,
  MR_ENTRY_QUEUE,
  MR_ENTRY_BATCH,
  MR_ENTRY_RECEIVED,
  MR_ENTRY_ID,
  MR_ENTRY_PART,
  MR_ENTRY_OFFSET,
  MR_ENTRY_SIZE,
  MR_ENTRY_PRINT,    /* by which an event is looked up */
  MR_ENTRY_DOUBTFUL, /* true or NULL: it may be an earlier event again */
  MR_ENTRY_SUM,
  MR_ENTRY_BODY,
  MR_N_ENTRY_COLUMNS,
};

typedef struct
{
  MrSession *session; /* borrowed */
  char *name, *id;
  MrOwnTable entries;
  char *table; /* in SQL */

  /* As last read. */
  gboolean exists;
  gint64 first, last; /* the entries that are kept */
  gint64 settled;     /* the source surely knows that those up to here are stored */
  gint64 batch;
  gboolean held;       /* a runner is consuming, or ended without letting go */
  GHashTable *offsets; /* a partition -> the gint64 offset to go on from; see MrConsumer.mark */
} MrStaging;

MrStaging *mr_staging_new (MrSession *session, const char *name);
void mr_staging_free (MrStaging *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrStaging, mr_staging_free)

/* Reads the state. A journal that is missing is empty. */
gboolean mr_staging_look (MrStaging *self, GError **error);
/* In a transaction of its own. */
gboolean mr_staging_create (MrStaging *self, GError **error);
/* Starts a transaction that excludes other writers of this journal, and reads the state… */
gboolean mr_staging_begin (MrStaging *self, GError **error);
/* …and writes that back, and commits. */
gboolean mr_staging_commit (MrStaging *self, GError **error);

/* Streams the number, time, id, size, body and doubt of the entries after @from, up to @to. */
MrReader *mr_staging_read (MrStaging *self, gint64 from, gint64 to, GError **error);
/* Returns: (transfer full): the id, sum, part and size of the entries with one of @prints, which
 * are integers between commas. */
MrBatch *mr_staging_find (MrStaging *self, const char *prints, GError **error);
/* The recall() of MrConsumerOptions, for @self. */
GArray *mr_staging_recall (MrStaging *self, const char *id, GError **error);
/* Returns: (transfer full): each of @prints that is stored, and how many entries up to @horizon
 * have it, less the doubtful ones after that. */
MrBatch *mr_staging_count_equals (MrStaging *self, const char *prints, gint64 horizon,
                                  GError **error);
/* Returns: (transfer full) (nullable): when the entry @number came. */
MrValue *mr_staging_dup_time (MrStaging *self, gint64 number, GError **error);

/* How far a load group has read. */
typedef struct
{
  char *group, *feed, *journal;
  gint64 reached;
} MrStagingMark;

/* Returns: (transfer full): the position that a load group stores for having read up to @number… */
char *mr_staging_dup_position (const MrStaging *self, gint64 number);
/* …and that number again, or -1 if @position (nullable) is not in this journal. */
gint64 mr_staging_parse_position (const MrStaging *self, const char *position);
/* Returns: (transfer full): each MrStagingMark in the database, for any journal. */
GArray *mr_staging_list_marks (MrStaging *self, GError **error);
/* Removes the events that all have read and that are older than @retention. With @keeps_ids, only
 * their bodies go. */
gboolean mr_staging_purge (MrStaging *self, gint64 retention, gboolean keeps_ids, GError **error);
