/* Sources of events: queues, topics and drop folders. An event comes once and never changes, so
 * core/run stores each in the target before the source hears of it. */
#pragma once

#include "drivers/mr-driver.h"

/* A longer body comes, and is stored, in pieces of this size. */
#define MR_EVENT_PIECE ((gsize) 1 << 20)

/* It lasts until the next call of its consumer. */
typedef struct
{
  const char *id;   /* (nullable): what its sender calls it */
  const char *part; /* (nullable): its partition, or a file's mark */
  gint64 offset;    /* within that partition, or -1 */
  gint64 size;      /* of the whole body */
  gint64 sum;       /* of the whole body, or 0 to have it worked out from the first piece */
  gboolean redelivered;
  const char *body; /* this piece. Until all are given, next() sets only these two. */
  gsize length;
} MrEvent;

/* An event that is stored under some id. */
typedef struct
{
  char *part;
  gint64 size, sum;
} MrKnownEvent;

typedef struct
{
  const MrDatastore *head; /* the first of the datastores that the events make */
  GHashTable *offsets;     /* (nullable): a partition -> the gint64 offset to start from */
  guint peek;              /* above 0: at most so many are wanted, and none is acknowledged */
  gboolean skips_gaps;     /* start from the oldest where that offset is gone */
  /* (nullable). Returns: (transfer full): each MrKnownEvent with @id, oldest first. */
  GArray *(*recall) (const char *id, gpointer data, GError **error);
  void (*notice) (const char *message, gpointer data); /* (nullable) */
  gpointer data;
  gboolean insists; /* peek even where a source counts that against its events */
} MrConsumerOptions;

typedef enum
{
  MR_NEXT_FAILED,
  MR_NEXT_EVENT,
  MR_NEXT_NONE, /* for now */
  MR_NEXT_FULL, /* more may follow once these are acknowledged */
} MrNext;

/* An implementation embeds this as its first member. After a failure it can only be freed. */
typedef struct _MrConsumer MrConsumer;
struct _MrConsumer
{
  /* Gives the next piece. With @thorough, it waits for all that the source has by now. */
  MrNext (*next) (MrConsumer *self, gboolean thorough, MrEvent *out_event, GError **error);
  /* (nullable). Says that all events so far are stored. */
  gboolean (*acknowledge) (MrConsumer *self, GError **error);
  /* (nullable), where it keeps others from the queue. A thorough next() then gives just what is
   * under way. With nothing left to acknowledge, it ends only once the source knows so. */
  gboolean (*stop) (MrConsumer *self, GError **error);
  /* What was not acknowledged stays in the source. */
  void (*free) (MrConsumer *self);
  int descriptor; /* readable when next() may have more, once that has given none; or -1 */
  /* (nullable). Others have stored events meanwhile: fails unless those given are still right. */
  gboolean (*confirm) (MrConsumer *self, GError **error);
  /* (nullable). Moves @offsets on to where all events so far are stored, which may be past the last
   * of them. It may add entries of its own. Returns: whether it changed any. */
  gboolean (*mark) (MrConsumer *self, GHashTable *offsets);
};

/* How long a broker may take to confirm a message. */
#define MR_CONFIRM_SECONDS 30

/* One that is published. None of its texts need end in a NUL. */
typedef struct
{
  const char *id, *key;
  const char *body; /* NULL for a tombstone */
  gsize id_length, key_length, body_length;
} MrMessage;

struct _MrEventDriver
{
  /* MR_ERROR_BUSY if the queue has another consumer, and MR_ERROR_CONSTRAINT if a peek could harm
   * it. @options->head must outlive the result. */
  MrConsumer *(*consume) (MrSession *self, const MrConsumerOptions *options, GError **error);
  /* Returns: how many events a consumer with @options would find waiting, or -1. */
  gint64 (*count) (MrSession *self, const MrConsumerOptions *options, GError **error);
  gboolean removes;   /* an event that is acknowledged is gone for all */
  gboolean has_files; /* ids are the names of files, which may stay in the source */
  /* (nullable). Sends @messages to @table in order, and waits until the broker has them safe.
   * @out_confirmed counts those, from the first, that it has. The session serves nothing else, and
   * after a failure it can only be closed. */
  gboolean (*publish) (MrSession *self, const MrDatastore *table, const MrMessage *messages,
                       guint count, guint *out_confirmed, GError **error);
  gboolean has_tombstones;
};

static inline void
mr_consumer_free (MrConsumer *self)
{
  self->free (self);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrConsumer, mr_consumer_free)

/* Returns: @sum, carried on over @bytes. Start with 0, and go by whole pieces. */
gint64 mr_event_sum (gint64 sum, const char *bytes, gsize length);
/* Waits up to @timeout microseconds for @descriptor to be readable. Fails only if cancelled. */
gboolean mr_event_wait (int descriptor, gint64 timeout, GCancellable *cancellable, GError **error);

/* The paths of columns that tell of the event rather than of what it holds. */
#define MR_PATH_EVENT "#event"
#define MR_PATH_EVENT_NUMBER MR_PATH_EVENT "-number"
#define MR_PATH_EVENT_ID MR_PATH_EVENT "-id"
#define MR_PATH_EVENT_TIME MR_PATH_EVENT "-time"
/* An integer that grows with each row of a datastore. */
#define MR_PATH_EVENT_ORDER MR_PATH_EVENT "-order"

static inline gboolean
mr_column_is_of_event (const MrColumn *column)
{
  return column->path != NULL && g_str_has_prefix (column->path, MR_PATH_EVENT);
}

/* Whether @column holds the generated key of its row; or that of the row that it lies within. */
gboolean mr_column_is_row_id (const MrColumn *column);
gboolean mr_column_is_parent_id (const MrColumn *column);
/* Returns: (transfer container): the MrColumn of the key, if that is one from the events' data. */
GPtrArray *mr_events_list_key (const MrDatastore *table);
/* Returns: (transfer container): those of @others (MrDatastore) that the same events make as
 * @member, head first. */
GPtrArray *mr_events_pick_family (const MrDatastore *member, const GPtrArray *others);
/* The driver that takes the files of a folder for events. */
const MrDriver *mr_driver_get_drop (void);
