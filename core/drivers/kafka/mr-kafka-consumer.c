/* Each partition is read from an offset that the caller keeps. There is no consumer group, so
 * nothing is committed in the cluster, and a slow load loses no partition to another member. */
#include "drivers/kafka/mr-kafka-link.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <unistd.h>

#define ID_HEADER "message-id"
#define LOOK_EVERY (50 * G_TIME_SPAN_MILLISECOND)
#define RECOUNT_EVERY (30 * G_TIME_SPAN_SECOND)
/* An open transaction keeps the end of a partition from being read. */
#define QUIET (500 * G_TIME_SPAN_MILLISECOND)

/* What the caller's offsets have on a partition, under its number with these endings: where to go
 * on, and the offset and the sum of the last message, by which a topic is known to be the same. */
enum
{
  MARK_NEXT,
  MARK_LAST,
  MARK_SUM,
  N_MARKS,
};

static const char *const endings[N_MARKS] = { "", "last", "sum" };

typedef struct
{
  char name[12];
  gint64 low, next, goal;
  gint64 last, sum; /* the sum is 0 until there is a last message */
  gboolean at_end;
  gboolean checking;
} Partition;

typedef struct
{
  MrConsumer consumer;
  MrKafka *link;
  const char *name;
  rd_kafka_topic_t *topic;
  rd_kafka_queue_t *queue;
  GArray *partitions;
  int pipe[2];
  gint64 counted;     /* when the partitions last were */
  gboolean aiming;    /* their goals are not all reached */
  gboolean has_begun; /* this or an earlier consumer has found the topic's partitions */
  rd_kafka_message_t *message;
  gsize given; /* bytes of that */
  char *id;
} Consumer;

static int
count_partitions (MrKafka *link, const char *topic, GError **error)
{
  const rd_kafka_metadata_t *found = mr_kafka_describe (link, topic, error);
  int count = found != NULL ? found->topics[0].partition_cnt : -1;

  g_clear_pointer (&found, rd_kafka_metadata_destroy);
  return count;
}

static gboolean
find_bounds (MrKafka *link, const char *topic, int partition, gint64 *low, gint64 *high,
             GError **error)
{
  rd_kafka_resp_err_t code =
      rd_kafka_query_watermark_offsets (link->client, topic, partition, low, high, link->timeout);

  return code == RD_KAFKA_RESP_ERR_NO_ERROR || mr_kafka_fail (link, code, topic, error);
}

static char *
name_mark (int partition, int mark)
{
  return g_strdup_printf ("%d%s", partition, endings[mark]);
}

static const gint64 *
find_mark (GHashTable *offsets, int partition, int mark)
{
  g_autofree char *name = name_mark (partition, mark);

  return offsets != NULL ? g_hash_table_lookup (offsets, name) : NULL;
}

static void
set_mark (GHashTable *offsets, int partition, int mark, gint64 value)
{
  g_hash_table_insert (offsets, name_mark (partition, mark), g_memdup2 (&value, sizeof value));
}

gint64
mr_kafka_count (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  const char *topic = mr_datastore_get_resource (options->head);
  int n_partitions = count_partitions ((MrKafka *) session, topic, error);
  gint64 count = 0, low, high;

  for (int i = 0; i < n_partitions; i++)
    {
      const gint64 *offset = find_mark (options->offsets, i, MARK_NEXT);

      if (!find_bounds ((MrKafka *) session, topic, i, &low, &high, error))
        return -1;
      count += high - (offset != NULL && *offset <= high ? MAX (*offset, low) : low);
    }
  return n_partitions < 0 ? -1 : count;
}

static Partition *
get_partition (const Consumer *self, int number)
{
  return &g_array_index (self->partitions, Partition, number);
}

static gboolean
start_reading (Consumer *self, int number, gint64 offset, GError **error)
{
  return rd_kafka_consume_start_queue (self->topic, number, offset, self->queue) == 0
         || mr_kafka_fail (self->link, rd_kafka_last_error (), self->name, error);
}

/* For a partition that does not go on from where it was read to. */
static gboolean
start_over (Consumer *self, const MrConsumerOptions *options, int number, GError **error)
{
  const char *connection = self->link->session.location->connection;
  Partition *partition = get_partition (self, number);

  if (!options->skips_gaps && partition->next < partition->low)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The topic “%s” of connection “%s” has dropped the offsets %lld to %lld of "
                       "partition %d before they were read. To go on without them, run with "
                       "--allow-deletes."),
                    self->name, connection, (long long) partition->next,
                    (long long) partition->low - 1, number);
  if (!options->skips_gaps)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Partition %d of the topic “%s” of connection “%s” is not what was read up "
                       "to offset %lld, so it was made anew or cut. To read it from its start, run "
                       "with --allow-deletes."),
                    number, self->name, connection, (long long) partition->next);
  for (int mark = 0; options->offsets != NULL && mark < N_MARKS; mark++)
    {
      g_autofree char *name = name_mark (number, mark);

      g_hash_table_remove (options->offsets, name);
    }
  partition->next = partition->low;
  partition->sum = 0;
  return TRUE;
}

static gboolean
add_partition (Consumer *self, const MrConsumerOptions *options, int number, GError **error)
{
  const gint64 *next = find_mark (options->offsets, number, MARK_NEXT);
  const gint64 *last = find_mark (options->offsets, number, MARK_LAST);
  const gint64 *sum = find_mark (options->offsets, number, MARK_SUM);
  Partition partition = { .last = last != NULL ? *last : 0, .sum = sum != NULL ? *sum : 0 };

  g_snprintf (partition.name, sizeof partition.name, "%d", number);
  if (!find_bounds (self->link, self->name, number, &partition.low, &partition.goal, error))
    return FALSE;
  /* One that was added since the topic was first read must be there from its start. */
  partition.next = next != NULL ? *next : self->has_begun ? 0 : partition.low;
  g_array_append_val (self->partitions, partition);
  return (partition.next >= partition.low && partition.next <= partition.goal)
         || start_over (self, options, number, error);
}

static gint64
sum_up (const rd_kafka_message_t *message)
{
  return mr_event_sum (rd_kafka_message_timestamp (message, NULL), message->payload,
                       MIN (message->len, MR_EVENT_PIECE));
}

static gboolean
check_message (const Consumer *self, GError **error)
{
  const rd_kafka_message_t *message = self->message;

  return ((guint) message->partition < self->partitions->len
          && (message->err == RD_KAFKA_RESP_ERR_NO_ERROR
              || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF))
         || mr_kafka_fail (self->link, message->err, self->name, error);
}

/* A topic that was made anew may have grown past the old offsets, so the last message of each
 * partition from @first on is read again. Compaction may have removed it, but changes none. */
static gboolean
check_lasts (Consumer *self, const MrConsumerOptions *options, int first, GError **error)
{
  guint n_awaited = 0;

  for (int i = first; i < (int) self->partitions->len; i++)
    {
      Partition *partition = get_partition (self, i);

      partition->checking = partition->sum != 0 && partition->last >= partition->low;
      if (partition->checking && !start_reading (self, i, partition->last, error))
        return FALSE;
      n_awaited += partition->checking;
    }
  while (n_awaited > 0)
    {
      const rd_kafka_message_t *message;
      Partition *partition;

      g_clear_pointer (&self->message, rd_kafka_message_destroy);
      message = self->message = rd_kafka_consume_queue (self->queue, self->link->timeout);
      if (message == NULL)
        return mr_kafka_fail (self->link, RD_KAFKA_RESP_ERR__TIMED_OUT, NULL, error);
      if (!check_message (self, error))
        return FALSE;
      if (!(partition = get_partition (self, message->partition))->checking)
        continue;
      partition->checking = FALSE;
      n_awaited--;
      rd_kafka_consume_stop (self->topic, message->partition);
      if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR && message->offset < partition->next
          && (message->offset != partition->last || sum_up (message) != partition->sum)
          && !start_over (self, options, message->partition, error))
        return FALSE;
    }
  g_clear_pointer (&self->message, rd_kafka_message_destroy);
  return TRUE;
}

/* Starts to read the partitions that are new. */
static gboolean
add_partitions (Consumer *self, const MrConsumerOptions *options, GError **error)
{
  int first = (int) self->partitions->len, count = count_partitions (self->link, self->name, error);

  self->counted = g_get_monotonic_time ();
  for (int i = first; i < count; i++)
    if (!add_partition (self, options, i, error))
      return FALSE;
  if (count < 0 || !check_lasts (self, options, first, error))
    return FALSE;
  for (int i = first; i < count; i++)
    if (!start_reading (self, i, get_partition (self, i)->next, error))
      return FALSE;
  self->has_begun = TRUE;
  return TRUE;
}

static gboolean
aim (Consumer *self, GError **error)
{
  for (int i = 0; i < (int) self->partitions->len; i++)
    if (!find_bounds (self->link, self->name, i, &get_partition (self, i)->low,
                      &get_partition (self, i)->goal, error))
      return FALSE;
  self->aiming = TRUE;
  return add_partitions (self, &(MrConsumerOptions){ 0 }, error);
}

static gboolean
has_arrived (const Consumer *self, gboolean quiet)
{
  for (guint i = 0; i < self->partitions->len; i++)
    {
      const Partition *partition = get_partition (self, (int) i);

      if (partition->next < partition->goal && !(quiet && partition->at_end))
        return FALSE;
    }
  return TRUE;
}

static MrNext
give_piece (Consumer *self, MrEvent *event)
{
  event->body = self->message->len > 0 ? (const char *) self->message->payload + self->given : "";
  event->length = MIN (self->message->len - self->given, MR_EVENT_PIECE);
  self->given += event->length;
  return MR_NEXT_EVENT;
}

static MrNext
take (Consumer *self, MrEvent *event, GError **error)
{
  const rd_kafka_message_t *message = self->message;
  rd_kafka_headers_t *headers;
  Partition *partition;
  const void *id;
  size_t length;

  self->given = message->err != RD_KAFKA_RESP_ERR_NO_ERROR ? message->len : 0;
  if (!check_message (self, error))
    return MR_NEXT_FAILED;
  partition = get_partition (self, message->partition);
  partition->at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  partition->next = MAX (partition->next, message->offset + !partition->at_end);
  if (partition->at_end)
    return MR_NEXT_NONE;
  partition->last = message->offset;
  partition->sum = sum_up (message);
  g_clear_pointer (&self->id, g_free);
  if (rd_kafka_message_headers (message, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR
      && rd_kafka_header_get_last (headers, ID_HEADER, &id, &length) == RD_KAFKA_RESP_ERR_NO_ERROR
      && length > 0)
    self->id = g_strndup (id, length);
  *event = (MrEvent){ self->id, partition->name, message->offset, (gint64) message->len };
  return give_piece (self, event);
}

static MrNext
poll_once (Consumer *self, MrEvent *event, GError **error)
{
  gboolean drained = FALSE;
  char signs[64];

  for (;;)
    {
      MrNext next;

      g_clear_pointer (&self->message, rd_kafka_message_destroy);
      self->message = rd_kafka_consume_queue (self->queue, 0);
      if (self->message != NULL && (next = take (self, event, error)) != MR_NEXT_NONE)
        return next;
      if (self->message == NULL && drained)
        break;
      /* What came while the pipe was emptied has left no sign there. */
      drained = self->message == NULL;
      while (drained && read (self->pipe[0], signs, sizeof signs) > 0)
        continue;
    }
  rd_kafka_poll (self->link->client, 0);
  if (self->link->down)
    return mr_kafka_fail (self->link, RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN, NULL, error);
  return MR_NEXT_NONE;
}

static MrNext
consumer_next (MrConsumer *consumer, gboolean thorough, MrEvent *event, GError **error)
{
  Consumer *self = (Consumer *) consumer;
  gint64 started;
  MrNext next;

  if (self->message != NULL && self->given < self->message->len)
    return give_piece (self, event);
  if (g_get_monotonic_time () > self->counted + RECOUNT_EVERY
      && !add_partitions (self, &(MrConsumerOptions){ 0 }, error))
    return MR_NEXT_FAILED;
  if ((next = poll_once (self, event, error)) != MR_NEXT_NONE)
    return next;
  if (thorough && !self->aiming && !aim (self, error))
    return MR_NEXT_FAILED;
  started = g_get_monotonic_time ();
  while (thorough && !has_arrived (self, g_get_monotonic_time () > started + QUIET))
    {
      if (g_get_monotonic_time () > started + self->link->timeout * G_TIME_SPAN_MILLISECOND)
        return mr_kafka_fail (self->link, RD_KAFKA_RESP_ERR__TIMED_OUT, NULL, error);
      if (!mr_event_wait (self->pipe[0], LOOK_EVERY, self->link->session.cancellable, error))
        return MR_NEXT_FAILED;
      if ((next = poll_once (self, event, error)) != MR_NEXT_NONE)
        return next;
    }
  self->aiming = FALSE;
  return MR_NEXT_NONE;
}

/* An empty partition gets an offset too, or what expired there unread would not be missed. And the
 * offset goes past the markers of transactions, whose expiry is no loss. */
static gboolean
consumer_mark (MrConsumer *consumer, GHashTable *offsets)
{
  const Consumer *self = (Consumer *) consumer;
  gboolean changed = FALSE;

  for (int i = 0; i < (int) self->partitions->len; i++)
    {
      const Partition *partition = get_partition (self, i);
      const gint64 *stored = find_mark (offsets, i, MARK_NEXT);

      if (stored != NULL && *stored > partition->next)
        continue;
      changed |= stored == NULL || *stored < partition->next;
      set_mark (offsets, i, MARK_NEXT, partition->next);
      set_mark (offsets, i, MARK_LAST, partition->last);
      set_mark (offsets, i, MARK_SUM, partition->sum);
    }
  return changed;
}

static void
consumer_free (MrConsumer *consumer)
{
  Consumer *self = (Consumer *) consumer;

  g_clear_pointer (&self->message, rd_kafka_message_destroy);
  rd_kafka_queue_io_event_enable (self->queue, -1, NULL, 0);
  for (guint i = 0; i < self->partitions->len; i++)
    rd_kafka_consume_stop (self->topic, (int) i);
  rd_kafka_queue_destroy (self->queue);
  g_clear_pointer (&self->topic, rd_kafka_topic_destroy);
  g_array_unref (self->partitions);
  close (self->pipe[0]);
  close (self->pipe[1]);
  g_free (self->id);
  g_free (self);
}

MrConsumer *
mr_kafka_consume (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  MrKafka *link = (MrKafka *) session;
  g_autoptr (MrConsumer) consumer = NULL;
  Consumer *self;
  int ends[2];

  if (!mr_kafka_connect (link, error))
    return NULL;
  if (pipe2 (ends, O_CLOEXEC | O_NONBLOCK) != 0)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Connection “%s” cannot be set up: %s."),
                         session->location->connection, g_strerror (errno));
  self = g_new (Consumer, 1);
  *self = (Consumer){ { consumer_next, .free = consumer_free, .descriptor = ends[0],
                        .mark = consumer_mark },
                      link,
                      mr_datastore_get_resource (options->head),
                      .queue = rd_kafka_queue_new (link->client),
                      .partitions = g_array_new (FALSE, FALSE, sizeof (Partition)),
                      .pipe = { ends[0], ends[1] },
                      .aiming = TRUE,
                      .has_begun = find_mark (options->offsets, 0, MARK_NEXT) != NULL };
  consumer = &self->consumer;
  self->topic = rd_kafka_topic_new (link->client, self->name, NULL);
  rd_kafka_queue_io_event_enable (self->queue, ends[1], "!", 1);
  return add_partitions (self, options, error) ? g_steal_pointer (&consumer) : NULL;
}
