/* Producing in order. A message counts as sent only after its delivery report. */
#include "drivers/kafka/mr-kafka-link.h"
#include "drivers/queue/mr-change-message.h"

#define POLL_MS 100

/* Without the gapless guarantee, messages would overtake one that the broker refuses. How large a
 * message may be is left to the broker. */
static const char *const settings[] = {
  "enable.idempotence",
  "true",
  "enable.gapless.guarantee",
  "true",
  "partitioner",
  "murmur2_random",
  "allow.auto.create.topics",
  "false",
  "message.max.bytes",
  "1000000000",
  NULL,
};

void
mr_kafka_note_delivery (rd_kafka_t *client, const rd_kafka_message_t *message, void *data)
{
  *(rd_kafka_resp_err_t *) message->_private = message->err;
}

/* A producer would wait for a missing topic, or have the cluster make it. */
static gboolean
open_producer (MrKafka *self, const char *topic, GError **error)
{
  const rd_kafka_metadata_t *found;

  if (self->producer != NULL)
    return TRUE;
  if ((found = mr_kafka_describe (self, topic, error)) == NULL)
    return FALSE;
  rd_kafka_metadata_destroy (found);
  g_clear_pointer (&self->client, rd_kafka_destroy);
  self->producer = mr_kafka_new_client (self, RD_KAFKA_PRODUCER, settings, error);
  return self->producer != NULL;
}

static rd_kafka_resp_err_t
produce (MrKafka *self, const char *topic, const MrMessage *message, rd_kafka_resp_err_t *report)
{
  const char *type = message->body != NULL ? mr_message_get_media_type (message) : NULL;

  *report = RD_KAFKA_RESP_ERR__IN_PROGRESS;
  return rd_kafka_producev (
      self->producer, RD_KAFKA_V_TOPIC (topic), RD_KAFKA_V_KEY (message->key, message->key_length),
      RD_KAFKA_V_VALUE ((void *) message->body, message->body_length),
      RD_KAFKA_V_HEADER ("message-id", message->id, (ssize_t) message->id_length),
      RD_KAFKA_V_HEADER ("content-type", type, -1), RD_KAFKA_V_OPAQUE (report), RD_KAFKA_V_END);
}

static rd_kafka_resp_err_t
await_reports (MrKafka *self)
{
  gint64 deadline = g_get_monotonic_time () + MR_CONFIRM_SECONDS * G_TIME_SPAN_SECOND;
  rd_kafka_resp_err_t code;

  do
    code = rd_kafka_flush (self->producer, POLL_MS);
  while (code != RD_KAFKA_RESP_ERR_NO_ERROR && !self->down && !self->refused
         && g_get_monotonic_time () < deadline
         && !g_cancellable_is_cancelled (self->session.cancellable));
  return code != RD_KAFKA_RESP_ERR_NO_ERROR && self->down ? RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN
                                                          : code;
}

static gboolean
fail (MrKafka *self, rd_kafka_resp_err_t code, const char *topic, GError **error)
{
  /* It refers to the caller's messages, and to the place for their reports. */
  rd_kafka_purge (self->producer, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  g_clear_pointer (&self->producer, rd_kafka_destroy);
  if (code == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || code == RD_KAFKA_RESP_ERR_INVALID_RECORD
      || code == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The topic “%s” of connection “%s” refuses a message: %s. Check its "
                       "settings, such as max.message.bytes."),
                    topic, self->session.location->connection, rd_kafka_err2str (code));
  return mr_kafka_fail (self, code, topic, error);
}

gboolean
mr_kafka_publish (MrSession *session, const MrDatastore *table, const MrMessage *messages,
                  guint count, guint *out_confirmed, GError **error)
{
  MrKafka *self = (MrKafka *) session;
  const char *topic = mr_datastore_get_resource (table);
  g_autofree rd_kafka_resp_err_t *reports = g_new (rd_kafka_resp_err_t, count);
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  guint n_sent = 0;

  *out_confirmed = 0;
  if (!open_producer (self, topic, error))
    return FALSE;
  for (; n_sent < count && code == RD_KAFKA_RESP_ERR_NO_ERROR; n_sent++)
    code = produce (self, topic, &messages[n_sent], &reports[n_sent]);
  /* A refusal ends the producer at once, and only the reports tell why. */
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR || code == RD_KAFKA_RESP_ERR__FATAL)
    code = await_reports (self);
  while (*out_confirmed < n_sent && reports[*out_confirmed] == RD_KAFKA_RESP_ERR_NO_ERROR)
    ++*out_confirmed;
  /* The library's own codes are negative, and may only tell of the purge after a refusal. */
  for (guint i = *out_confirmed; i < n_sent && code <= RD_KAFKA_RESP_ERR_NO_ERROR; i++)
    if (reports[i] > 0 || code == RD_KAFKA_RESP_ERR_NO_ERROR)
      code = reports[i];
  return *out_confirmed == count || fail (self, code, topic, error);
}
