#include "drivers/rabbitmq/mr-rabbitmq.h"

#include "drivers/queue/mr-queue.h"
#include "drivers/rabbitmq/mr-rabbitmq-link.h"

static MrSession *
rabbitmq_open (const MrLocation *location, MrAccess access, GCancellable *cancellable,
               GError **error)
{
  return mr_queue_session_new (sizeof (MrRabbitmq), location->driver, location, cancellable);
}

static void
rabbitmq_close (MrSession *session)
{
  mr_rabbitmq_disconnect ((MrRabbitmq *) session);
  mr_queue_session_free (session);
}

/* The protocol has no way to list queues, so only one that is named can be found. */
static GPtrArray *
rabbitmq_list (MrSession *session, const char *pattern, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (mr_object_unref);
  gboolean named = pattern != NULL && *pattern != '\0' && strpbrk (pattern, "*?[") == NULL;

  if (named ? mr_rabbitmq_count ((MrRabbitmq *) session, pattern, NULL, error) < 0
            : !mr_rabbitmq_connect ((MrRabbitmq *) session, error))
    return NULL;
  if (named)
    g_ptr_array_add (found, mr_datastore_new (session->location->connection, pattern));
  return g_steal_pointer (&found);
}

static gint64
rabbitmq_count (MrSession *session, const MrConsumerOptions *options, GError **error)
{
  return mr_rabbitmq_count ((MrRabbitmq *) session, mr_datastore_get_resource (options->head), NULL,
                            error);
}

static const MrEventDriver events = { mr_rabbitmq_consume, rabbitmq_count, .removes = TRUE,
                                      .publish = mr_rabbitmq_publish };

#define RABBITMQ_CALLS                                                                             \
  .events = &events, .open = rabbitmq_open, .close = rabbitmq_close, .list = rabbitmq_list,        \
  MR_QUEUE_CALLS

const MrDriver mr_rabbitmq_driver = { "amqp", .title = N_ ("RabbitMQ"),
                                      .address = &mr_rabbitmq_form, RABBITMQ_CALLS };
const MrDriver mr_rabbitmq_tls_driver = { "amqps", .title = N_ ("RabbitMQ over TLS"),
                                          .address = &mr_rabbitmq_tls_form, RABBITMQ_CALLS };
