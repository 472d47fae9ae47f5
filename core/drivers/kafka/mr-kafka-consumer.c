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

typedef struct
{
  char name[12];
  gint64 next, goal;
  gboolean at_end;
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
  gint64 counted;  /* when the partitions last were */
  gboolean aiming; /* their goals are not all reached */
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

static const gint64 *
find_offset (const MrConsumerOptions *options, int partition)
{
  g_autofree char *name = g_strdup_printf ("%d", partition);

  return options->offsets != NULL ? g_hash_table_lookup (options->offsets, name) : NULL;
}

gint64
mr_kafka_count (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  const char *topic = mr_datastore_get_resource (options->head);
  int n_partitions = count_partitions ((MrKafka *) session, topic, error);
  gint64 count = 0, low, high;

  for (int i = 0; i < n_partitions; i++)
    {
      const gint64 *offset = find_offset (options, i);

      if (!find_bounds ((MrKafka *) session, topic, i, &low, &high, error))
        return -1;
      count += high - (offset != NULL && *offset <= high ? MAX (*offset, low) : low);
    }
  return n_partitions < 0 ? -1 : count;
}

static gboolean
fail_gap (const Consumer *self, int partition, gint64 offset, gint64 low, gint64 high,
          GError **error)
{
  const char *connection = self->link->session.location->connection;

  if (offset < low)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The topic “%s” of connection “%s” has dropped the offsets %lld to %lld of "
                       "partition %d before they were read. To go on without them, run with "
                       "--allow-deletes."),
                    self->name, connection, (long long) offset, (long long) low - 1, partition);
  return mr_fail (
      error, MR_ERROR_REFUSED,
      _ ("Partition %d of the topic “%s” of connection “%s” ends at offset %lld, but was "
         "read up to %lld, so it was made anew or cut. To read it from its start, run "
         "with --allow-deletes."),
      partition, self->name, connection, (long long) high, (long long) offset);
}

/* Starts to read the partitions that are new. */
static gboolean
add_partitions (Consumer *self, const MrConsumerOptions *options, GError **error)
{
  int count = count_partitions (self->link, self->name, error);

  self->counted = g_get_monotonic_time ();
  for (int i = (int) self->partitions->len; i < count; i++)
    {
      const gint64 *offset = find_offset (options, i);
      Partition partition = { 0 };

      g_snprintf (partition.name, sizeof partition.name, "%d", i);
      if (!find_bounds (self->link, self->name, i, &partition.next, &partition.goal, error))
        return FALSE;
      if (offset != NULL && *offset >= partition.next && *offset <= partition.goal)
        partition.next = *offset;
      else if (offset != NULL && !options->skips_gaps)
        return fail_gap (self, i, *offset, partition.next, partition.goal, error);
      else if (offset != NULL)
        g_hash_table_remove (options->offsets, partition.name);
      if (rd_kafka_consume_start_queue (self->topic, i, partition.next, self->queue) != 0)
        return mr_kafka_fail (self->link, rd_kafka_last_error (), self->name, error);
      g_array_append_val (self->partitions, partition);
    }
  return count >= 0;
}

static gboolean
aim (Consumer *self, GError **error)
{
  gint64 low;

  for (guint i = 0; i < self->partitions->len; i++)
    if (!find_bounds (self->link, self->name, (int) i, &low,
                      &g_array_index (self->partitions, Partition, i).goal, error))
      return FALSE;
  self->aiming = TRUE;
  return TRUE;
}

static gboolean
has_arrived (const Consumer *self, gboolean quiet)
{
  for (guint i = 0; i < self->partitions->len; i++)
    {
      const Partition *partition = &g_array_index (self->partitions, Partition, i);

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
  if ((guint) message->partition >= self->partitions->len
      || (message->err != RD_KAFKA_RESP_ERR_NO_ERROR
          && message->err != RD_KAFKA_RESP_ERR__PARTITION_EOF))
    return mr_kafka_fail (self->link, message->err, self->name, error);
  partition = &g_array_index (self->partitions, Partition, message->partition);
  partition->at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  partition->next = MAX (partition->next, message->offset + !partition->at_end);
  if (partition->at_end)
    return MR_NEXT_NONE;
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
  if ((next = poll_once (self, event, error)) != MR_NEXT_NONE)
    return next;
  started = g_get_monotonic_time ();
  if ((started > self->counted + RECOUNT_EVERY
       && !add_partitions (self, &(MrConsumerOptions){ 0 }, error))
      || (thorough && !self->aiming && !aim (self, error)))
    return MR_NEXT_FAILED;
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
  *self = (Consumer){ { consumer_next, .free = consumer_free, .descriptor = ends[0] },
                      link,
                      mr_datastore_get_resource (options->head),
                      .queue = rd_kafka_queue_new (link->client),
                      .partitions = g_array_new (FALSE, FALSE, sizeof (Partition)),
                      .pipe = { ends[0], ends[1] },
                      .aiming = TRUE };
  consumer = &self->consumer;
  self->topic = rd_kafka_topic_new (link->client, self->name, NULL);
  rd_kafka_queue_io_event_enable (self->queue, ends[1], "!", 1);
  return add_partitions (self, options, error) ? g_steal_pointer (&consumer) : NULL;
}
