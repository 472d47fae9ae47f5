/* A client of a Kafka cluster. Private to this folder. */
#pragma once

#include "drivers/mr-events.h"
#include "mr-librdkafka.h"

typedef struct
{
  MrSession session;
  rd_kafka_t *client;   /* a consumer; NULL until it is needed */
  rd_kafka_t *producer; /* (nullable) */
  int timeout;          /* for an answer, in milliseconds */
  /* What rd_kafka_poll() last told of, on any client of this session. */
  char *trouble; /* (nullable) */
  gboolean refused, down;
} MrKafka;

/* Returns: (transfer full): a client with @settings, which are names and values up to a NULL, and
 * then the URL's. It connects when it is first used. */
rd_kafka_t *mr_kafka_new_client (MrKafka *self, rd_kafka_type_t type, const char *const *settings,
                                 GError **error);
/* Makes @self->client, unless that is done. */
gboolean mr_kafka_connect (MrKafka *self, GError **error);
/* Makes an error of @code. @topic (nullable) is for the message. Returns: FALSE. */
gboolean mr_kafka_fail (MrKafka *self, rd_kafka_resp_err_t code, const char *topic, GError **error);

/* Connects. Returns: (transfer full): what the cluster has on @topic, or with NULL on all. Free it
 * with rd_kafka_metadata_destroy(). A missing topic is MR_ERROR_NOT_FOUND, and is not made. */
const rd_kafka_metadata_t *mr_kafka_describe (MrKafka *self, const char *topic, GError **error);

/* mr-kafka-producer.c */
void mr_kafka_note_delivery (rd_kafka_t *client, const rd_kafka_message_t *message, void *data);
gboolean mr_kafka_publish (MrSession *session, const MrDatastore *table, const MrMessage *messages,
                           guint count, guint *out_confirmed, GError **error);

/* mr-kafka-consumer.c */
MrConsumer *mr_kafka_consume (MrSession *session, const MrConsumerOptions *options, GError **error);
gint64 mr_kafka_count (MrSession *session, const MrConsumerOptions *options, GError **error);
