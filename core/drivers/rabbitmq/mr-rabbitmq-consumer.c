/* Frames are read one by one and no reply is awaited, as the library would meanwhile gather all
 * deliveries in memory. What has not been asked for stays in the socket and the broker. */
#include "drivers/rabbitmq/mr-rabbitmq-link.h"

#define TAG "millrace"
#define LOOK_EVERY (50 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE (60 * G_TIME_SPAN_SECOND)
/* The first answer that a queue is empty may overtake its last deliveries. */
#define EMPTY_ANSWERS 2

typedef struct
{
  MrConsumer consumer;
  MrRabbitmq *link;
  const char *queue;
  guint prefetch, n_open; /* the deliveries that may be, and that are, unacknowledged */
  guint64 tag;            /* of the last delivery */
  guint n_empty;          /* answers in a row that the queue is empty */
  gboolean asking, stale; /* a count is awaited; it is older than the last delivery */
  gboolean stopping, stopped;
  GString *id, *body;
  guint64 left; /* bytes of the message that are still to be read */
  gsize given;  /* the length of the last piece, at the start of @body */
} Consumer;

static gboolean
send_method (Consumer *self, amqp_method_number_t method, void *arguments, GError **error)
{
  int status = amqp_send_method (self->link->state, MR_RABBITMQ_CHANNEL, method, arguments);

  return status == AMQP_STATUS_OK || mr_rabbitmq_fail (self->link, status, error);
}

static MrNext
read_frame (Consumer *self, gboolean wait, amqp_frame_t *frame, GError **error)
{
  gint64 deadline = 0;

  amqp_maybe_release_buffers (self->link->state);
  for (;;)
    {
      int status =
          amqp_simple_wait_frame_noblock (self->link->state, frame, &(struct timeval){ 0 });

      if (status == AMQP_STATUS_OK)
        return MR_NEXT_EVENT;
      if (status == AMQP_STATUS_TIMEOUT && !wait)
        return MR_NEXT_NONE;
      if (deadline == 0)
        deadline = g_get_monotonic_time () + PATIENCE;
      if (status != AMQP_STATUS_TIMEOUT || g_get_monotonic_time () > deadline)
        return mr_rabbitmq_fail (self->link, status, error);
      if (!mr_event_wait (self->consumer.descriptor, LOOK_EVERY, self->link->session.cancellable,
                          error))
        return MR_NEXT_FAILED;
    }
}

static gboolean
read_content (Consumer *self, guint8 type, amqp_frame_t *frame, GError **error)
{
  if (read_frame (self, TRUE, frame, error) != MR_NEXT_EVENT)
    return FALSE;
  if (frame->frame_type == AMQP_FRAME_METHOD)
    return mr_rabbitmq_fail_closed (self->link, &frame->payload.method, self->queue, error);
  return frame->frame_type == type
         || mr_rabbitmq_fail (self->link, AMQP_STATUS_BAD_AMQP_DATA, error);
}

static MrNext
read_piece (Consumer *self, MrEvent *event, GError **error)
{
  amqp_frame_t frame;

  g_string_erase (self->body, 0, (gssize) self->given);
  while (self->left > 0 && self->body->len < MR_EVENT_PIECE)
    {
      if (!read_content (self, AMQP_FRAME_BODY, &frame, error))
        return MR_NEXT_FAILED;
      if (frame.payload.body_fragment.len > self->left)
        return mr_rabbitmq_fail (self->link, AMQP_STATUS_BAD_AMQP_DATA, error);
      g_string_append_len (self->body, frame.payload.body_fragment.bytes,
                           (gssize) frame.payload.body_fragment.len);
      self->left -= frame.payload.body_fragment.len;
    }
  event->body = self->body->str;
  event->length = self->given = MIN (self->body->len, MR_EVENT_PIECE);
  return MR_NEXT_EVENT;
}

static MrNext
read_message (Consumer *self, const amqp_basic_deliver_t *delivery, MrEvent *event, GError **error)
{
  const amqp_basic_properties_t *properties;
  amqp_frame_t frame;

  *event = (MrEvent){ .offset = -1, .redelivered = delivery->redelivered };
  self->tag = delivery->delivery_tag;
  self->n_open++;
  self->n_empty = 0;
  self->stale = TRUE;
  if (!read_content (self, AMQP_FRAME_HEADER, &frame, error))
    return MR_NEXT_FAILED;
  properties = frame.payload.properties.decoded;
  if ((properties->_flags & AMQP_BASIC_MESSAGE_ID_FLAG) != 0 && properties->message_id.len > 0)
    event->id = g_string_append_len (g_string_truncate (self->id, 0), properties->message_id.bytes,
                                     (gssize) properties->message_id.len)
                    ->str;
  self->left = frame.payload.properties.body_size;
  event->size = (gint64) self->left;
  return read_piece (self, event, error);
}

static gboolean
ask_count (Consumer *self, GError **error)
{
  self->asking = TRUE;
  self->stale = FALSE;
  return send_method (
      self, AMQP_QUEUE_DECLARE_METHOD,
      &(amqp_queue_declare_t){ .queue = amqp_cstring_bytes (self->queue), .passive = TRUE }, error);
}

static gboolean
take_answer (Consumer *self, const amqp_method_t *method, GError **error)
{
  if (method->id == AMQP_BASIC_CANCEL_OK_METHOD)
    return self->stopped = TRUE;
  if (method->id == AMQP_BASIC_CANCEL_METHOD)
    return mr_fail (
        error, MR_ERROR_TRANSIENT,
        _ ("The queue “%s” of connection “%s” was deleted, or has moved to another node."),
        self->queue, self->link->session.location->connection);
  if (method->id != AMQP_QUEUE_DECLARE_OK_METHOD)
    return mr_rabbitmq_fail_closed (self->link, method, self->queue, error);
  self->asking = FALSE;
  if (self->stale)
    return TRUE;
  if (self->stopped || ((amqp_queue_declare_ok_t *) method->decoded)->message_count == 0)
    self->n_empty++;
  else
    return mr_event_wait (self->consumer.descriptor, LOOK_EVERY, self->link->session.cancellable,
                          error);
  return TRUE;
}

static MrNext
consumer_next (MrConsumer *consumer, gboolean thorough, MrEvent *event, GError **error)
{
  Consumer *self = (Consumer *) consumer;
  amqp_frame_t frame;

  if (self->left > 0 || self->body->len > self->given)
    return read_piece (self, event, error);
  if (self->n_open >= self->prefetch)
    return MR_NEXT_FULL;
  for (self->n_empty = 0; self->n_empty < EMPTY_ANSWERS;)
    {
      MrNext next = read_frame (self, thorough && (self->asking || self->stopping != self->stopped),
                                &frame, error);

      if (next == MR_NEXT_FAILED || (next == MR_NEXT_NONE && !thorough))
        return next;
      if (next == MR_NEXT_EVENT && frame.frame_type != AMQP_FRAME_METHOD)
        continue;
      if (next == MR_NEXT_EVENT && frame.payload.method.id == AMQP_BASIC_DELIVER_METHOD)
        return read_message (self, frame.payload.method.decoded, event, error);
      if (next == MR_NEXT_NONE ? !ask_count (self, error)
                               : !take_answer (self, &frame.payload.method, error))
        return MR_NEXT_FAILED;
    }
  return MR_NEXT_NONE;
}

static gboolean
consumer_acknowledge (MrConsumer *consumer, GError **error)
{
  Consumer *self = (Consumer *) consumer;

  if (self->n_open == 0)
    return TRUE;
  self->n_open = 0;
  return send_method (self, AMQP_BASIC_ACK_METHOD, &(amqp_basic_ack_t){ self->tag, TRUE }, error);
}

static gboolean
consumer_stop (MrConsumer *consumer, GError **error)
{
  Consumer *self = (Consumer *) consumer;

  self->stopping = TRUE;
  return send_method (self, AMQP_BASIC_CANCEL_METHOD,
                      &(amqp_basic_cancel_t){ amqp_cstring_bytes (TAG) }, error);
}

/* Once the broker has answered, it has the messages back, and they keep their places. */
static void
hand_back (Consumer *self)
{
  gboolean closing = send_method (self, AMQP_CHANNEL_CLOSE_METHOD,
                                  &(amqp_channel_close_t){ AMQP_REPLY_SUCCESS }, NULL);
  amqp_frame_t frame;

  while (closing && read_frame (self, TRUE, &frame, NULL) == MR_NEXT_EVENT)
    if (frame.frame_type == AMQP_FRAME_METHOD
        && frame.payload.method.id == AMQP_CHANNEL_CLOSE_OK_METHOD)
      {
        self->link->has_channel = FALSE;
        return;
      }
  mr_rabbitmq_disconnect (self->link);
}

static void
consumer_free (MrConsumer *consumer)
{
  Consumer *self = (Consumer *) consumer;

  if (self->link->has_channel && (!self->stopped || self->n_open > 0 || self->asking))
    hand_back (self);
  g_string_free (self->id, TRUE);
  g_string_free (self->body, TRUE);
  g_free (self);
}

MrConsumer *
mr_rabbitmq_consume (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  MrRabbitmq *link = (MrRabbitmq *) session;
  const char *queue = mr_datastore_get_resource (options->head);
  /* This is the default, but a stream refuses it, rather than pass over all that it holds. */
  amqp_table_entry_t priority = { amqp_cstring_bytes ("x-priority"),
                                  { AMQP_FIELD_KIND_I32, .value.i32 = 0 } };
  guint n_consumers, prefetch;
  Consumer *self;

  if (mr_rabbitmq_count (link, queue, &n_consumers, error) < 0)
    return NULL;
  /* Not every kind of queue heeds a claim to be the only one. */
  if (n_consumers > 0)
    return mr_fail_null (error, MR_ERROR_BUSY,
                         _ ("The queue “%s” of connection “%s” has another consumer."), queue,
                         session->location->connection);
  prefetch = options->peek > 0 ? MIN (options->peek, G_MAXUINT16) : link->prefetch;
  amqp_basic_qos (link->state, MR_RABBITMQ_CHANNEL, 0, (guint16) prefetch, FALSE);
  if (!mr_rabbitmq_check (link, queue, error))
    return NULL;
  /* A quorum queue counts each delivery towards a limit, and then drops the message. Only that it
   * refuses a prefetch for the whole channel tells it apart beforehand. */
  if (options->peek > 0 && !options->insists)
    amqp_basic_qos (link->state, MR_RABBITMQ_CHANNEL, 0, (guint16) prefetch, TRUE);
  if (!mr_rabbitmq_check (link, queue, error))
    return NULL;
  amqp_basic_consume (link->state, MR_RABBITMQ_CHANNEL, amqp_cstring_bytes (queue),
                      amqp_cstring_bytes (TAG), FALSE, FALSE, TRUE, (amqp_table_t){ 1, &priority });
  if (!mr_rabbitmq_check (link, queue, error))
    return NULL;
  self = g_new (Consumer, 1);
  *self = (Consumer){ { consumer_next, consumer_acknowledge, consumer_stop, consumer_free,
                        amqp_get_sockfd (link->state) },
                      link,
                      queue,
                      prefetch,
                      .id = g_string_new (NULL),
                      .body = g_string_new (NULL) };
  return &self->consumer;
}
