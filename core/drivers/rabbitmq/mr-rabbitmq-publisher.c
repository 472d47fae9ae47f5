/* Publishing with confirms. A message that reaches no queue is confirmed too, after its return. */
#include "drivers/queue/mr-change-message.h"
#include "drivers/rabbitmq/mr-rabbitmq-link.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

typedef struct
{
  MrRabbitmq *link;
  const char *exchange, *routing_key;
  const MrMessage *messages;
  guint64 first_tag;
  gboolean *acknowledged;
  guint n_confirmed; /* from the first on, without a gap */
  guint n_good;      /* those before the first that was returned or refused */
  gboolean returned; /* rather than refused */
} Window;

static gboolean
open_channel (MrRabbitmq *self, GError **error)
{
  if (self->has_channel)
    return TRUE;
  if (!mr_rabbitmq_connect (self, error))
    return FALSE;
#ifdef TCP_USER_TIMEOUT
  /* A broker that is short of memory stops reading, and the library would write for ever. */
  setsockopt (amqp_get_sockfd (self->state), IPPROTO_TCP, TCP_USER_TIMEOUT,
              &(guint){ MR_CONFIRM_SECONDS * 1000 }, sizeof (guint));
#endif
  self->n_published = 0;
  amqp_confirm_select (self->state, MR_RABBITMQ_CHANNEL);
  return mr_rabbitmq_check (self, NULL, error);
}

static gboolean
send_all (Window *self, GError **error)
{
  for (guint i = 0; i < self->n_good; i++)
    {
      const MrMessage *message = &self->messages[i];
      amqp_basic_properties_t properties = {
        AMQP_BASIC_CONTENT_TYPE_FLAG | AMQP_BASIC_DELIVERY_MODE_FLAG | AMQP_BASIC_MESSAGE_ID_FLAG,
        .content_type = amqp_cstring_bytes (mr_message_get_media_type (message)),
        .delivery_mode = AMQP_DELIVERY_PERSISTENT,
        .message_id = { message->id_length, (void *) message->id },
      };
      int status = amqp_basic_publish (
          self->link->state, MR_RABBITMQ_CHANNEL, amqp_cstring_bytes (self->exchange),
          amqp_cstring_bytes (self->routing_key), TRUE, FALSE, &properties,
          (amqp_bytes_t){ message->body_length, (void *) message->body });

      if (status != AMQP_STATUS_OK)
        return mr_rabbitmq_fail (self->link, status, error);
      self->link->n_published++;
    }
  return TRUE;
}

static void
settle (Window *self, guint64 tag, gboolean multiple, gboolean well)
{
  for (guint64 i = multiple ? self->n_confirmed : tag - self->first_tag;
       i < self->n_good && self->first_tag + i <= tag; i++)
    if (well)
      self->acknowledged[i] = TRUE;
    else if (!self->acknowledged[i])
      {
        self->n_good = (guint) i;
        self->returned = FALSE;
      }
  while (self->n_confirmed < self->n_good && self->acknowledged[self->n_confirmed])
    self->n_confirmed++;
}

static gboolean
take_return (Window *self, GError **error)
{
  amqp_message_t message;
  amqp_rpc_reply_t reply = amqp_read_message (self->link->state, MR_RABBITMQ_CHANNEL, &message, 0);

  if (reply.reply_type != AMQP_RESPONSE_NORMAL)
    return mr_rabbitmq_fail (self->link, AMQP_STATUS_CONNECTION_CLOSED, error);
  for (guint i = self->n_confirmed; i < self->n_good; i++)
    if ((message.properties._flags & AMQP_BASIC_MESSAGE_ID_FLAG) != 0
        && message.properties.message_id.len == self->messages[i].id_length
        && memcmp (message.properties.message_id.bytes, self->messages[i].id,
                   self->messages[i].id_length)
               == 0)
      {
        self->n_good = i;
        self->returned = TRUE;
      }
  amqp_destroy_message (&message);
  return TRUE;
}

static gboolean
take_answer (Window *self, const amqp_method_t *method, GError **error)
{
  const amqp_basic_ack_t *ack = method->decoded;
  const amqp_basic_nack_t *nack = method->decoded;
  const amqp_channel_close_t *closing = method->decoded;

  if (method->id == AMQP_BASIC_RETURN_METHOD)
    return take_return (self, error);
  if (method->id == AMQP_BASIC_ACK_METHOD)
    settle (self, ack->delivery_tag, ack->multiple, TRUE);
  else if (method->id == AMQP_BASIC_NACK_METHOD)
    settle (self, nack->delivery_tag, nack->multiple, FALSE);
  else if (method->id == AMQP_CHANNEL_CLOSE_METHOD && closing->reply_code == AMQP_NOT_FOUND)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no exchange “%s”. Declare it in the broker."),
                    self->link->session.location->connection, self->exchange);
  else
    return mr_rabbitmq_fail_closed (self->link, method, NULL, error);
  return TRUE;
}

static gboolean
await_confirms (Window *self, GError **error)
{
  while (self->n_confirmed < self->n_good)
    {
      amqp_frame_t frame;
      int status;

      amqp_maybe_release_buffers (self->link->state);
      status = amqp_simple_wait_frame_noblock (self->link->state, &frame,
                                               &(struct timeval){ MR_CONFIRM_SECONDS });
      if (status == AMQP_STATUS_TIMEOUT)
        return mr_fail (error, MR_ERROR_TRANSIENT,
                        _ ("The broker of connection “%s” has confirmed nothing for %d seconds. "
                           "Check its memory and disk alarms."),
                        self->link->session.location->connection, MR_CONFIRM_SECONDS);
      if (status != AMQP_STATUS_OK)
        return mr_rabbitmq_fail (self->link, status, error);
      if (frame.frame_type == AMQP_FRAME_METHOD
          && !take_answer (self, &frame.payload.method, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
fail_undelivered (const Window *self, GError **error)
{
  const char *connection = self->link->session.location->connection;

  if (!self->returned)
    return mr_fail (error, MR_ERROR_TRANSIENT,
                    _ ("The broker of connection “%s” refuses a message for “%s”. Check whether "
                       "its queue is full."),
                    connection, self->routing_key);
  if (*self->exchange == '\0')
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” returned a message, as it has no queue “%s”. Declare that "
                       "as a durable queue."),
                    connection, self->routing_key);
  return mr_fail (error, MR_ERROR_NOT_FOUND,
                  _ ("Connection “%s” returned a message, as the exchange “%s” routes “%s” to no "
                     "queue. Bind a durable queue to it."),
                  connection, self->exchange, self->routing_key);
}

/* The library's calls cannot be interrupted in any other way. */
static void
hang_up (GCancellable *cancellable, gpointer descriptor)
{
  shutdown (GPOINTER_TO_INT (descriptor), SHUT_RDWR);
}

gboolean
mr_rabbitmq_publish (MrSession *session, const MrDatastore *table, const MrMessage *messages,
                     guint count, guint *out_confirmed, GError **error)
{
  MrRabbitmq *link = (MrRabbitmq *) session;
  const char *exchange = mr_object_get (table, "exchange");
  g_autofree gboolean *acknowledged = g_new0 (gboolean, count);
  Window self = { link,     exchange != NULL ? exchange : "", mr_datastore_get_resource (table),
                  messages, .acknowledged = acknowledged,     .n_good = count };
  gulong handler = 0;
  gboolean answered;
  int descriptor;

  *out_confirmed = 0;
  if (MAX (strlen (self.exchange), strlen (self.routing_key)) > G_MAXUINT8)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The name of a queue or an exchange has 255 bytes at most."));
  if (!open_channel (link, error))
    return FALSE;
  self.first_tag = link->n_published + 1;
  /* A copy, as a failure closes the library's own, whose number another file may then get. */
  descriptor = fcntl (amqp_get_sockfd (link->state), F_DUPFD_CLOEXEC, 0);
  if (session->cancellable != NULL)
    handler = g_cancellable_connect (session->cancellable, G_CALLBACK (hang_up),
                                     GINT_TO_POINTER (descriptor), NULL);
  answered = send_all (&self, error) && await_confirms (&self, error);
  g_cancellable_disconnect (session->cancellable, handler);
  close (descriptor);
  *out_confirmed = self.n_confirmed;
  return answered && (self.n_good == count || fail_undelivered (&self, error));
}
