/* A connection to RabbitMQ. Private to this folder. */
#pragma once

#include "drivers/mr-events.h"
#include "mr-librabbitmq.h"

/* The one channel that a link uses. */
#define MR_RABBITMQ_CHANNEL 1

typedef struct
{
  MrSession session;
  amqp_connection_state_t state; /* NULL until it is needed, and after it was lost */
  gboolean has_channel;
  guint prefetch;      /* from the URL */
  guint64 n_published; /* on this channel */
} MrRabbitmq;

/* Connects and opens the channel, unless that is done. */
gboolean mr_rabbitmq_connect (MrRabbitmq *self, GError **error);
/* The broker takes back whatever was not acknowledged or confirmed. */
void mr_rabbitmq_disconnect (MrRabbitmq *self);

/* Each of these makes an error of what the library gave, and disconnects unless the connection can
 * still be used. @queue (nullable) is for the message. */

/* For a status that is not AMQP_STATUS_OK. Returns: FALSE. */
gboolean mr_rabbitmq_fail (MrRabbitmq *self, int status, GError **error);
/* For a channel.close or connection.close from the broker. Returns: FALSE. */
gboolean mr_rabbitmq_fail_closed (MrRabbitmq *self, const amqp_method_t *method, const char *queue,
                                  GError **error);
/* Returns: whether the last call that awaits a reply went well. */
gboolean mr_rabbitmq_check (MrRabbitmq *self, const char *queue, GError **error);

/* Connects. Returns: the messages that are ready in @queue, or -1; MR_ERROR_NOT_FOUND if it is
 * missing. @out_consumers may be NULL. */
gint64 mr_rabbitmq_count (MrRabbitmq *self, const char *queue, guint *out_consumers,
                          GError **error);

/* mr-rabbitmq-publisher.c */
gboolean mr_rabbitmq_publish (MrSession *session, const MrDatastore *table,
                              const MrMessage *messages, guint count, guint *out_confirmed,
                              GError **error);

/* mr-rabbitmq-consumer.c */
MrConsumer *mr_rabbitmq_consume (MrSession *session, const MrConsumerOptions *options,
                                 GError **error);
