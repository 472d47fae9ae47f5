#include "drivers/kafka/mr-kafka.h"

#include "drivers/kafka/mr-kafka-link.h"
#include "drivers/queue/mr-queue.h"

#include <fnmatch.h>

static MrSession *
kafka_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  return mr_queue_session_new (sizeof (MrKafka), location->driver, location, cancellable);
}

static void
kafka_close (MrSession *session)
{
  g_clear_pointer (&((MrKafka *) session)->client, rd_kafka_destroy);
  g_clear_pointer (&((MrKafka *) session)->producer, rd_kafka_destroy);
  g_free (((MrKafka *) session)->trouble);
  mr_queue_session_free (session);
}

static int
compare_names (gconstpointer a, gconstpointer b)
{
  return strcmp (mr_object_get_name (*(gpointer *) a), mr_object_get_name (*(gpointer *) b));
}

static GPtrArray *
kafka_list (MrSession *session, const char *pattern, GError **error)
{
  const rd_kafka_metadata_t *all = mr_kafka_describe ((MrKafka *) session, NULL, error);
  GPtrArray *found;

  if (all == NULL)
    return NULL;
  found = g_ptr_array_new_with_free_func (mr_object_unref);
  for (int i = 0; i < all->topic_cnt; i++)
    {
      const char *name = all->topics[i].topic;

      if (!g_str_has_prefix (name, "__") && (pattern == NULL || fnmatch (pattern, name, 0) == 0))
        g_ptr_array_add (found, mr_datastore_new (session->location->connection, name));
    }
  rd_kafka_metadata_destroy (all);
  g_ptr_array_sort (found, compare_names);
  return found;
}

static const MrEventDriver events = { mr_kafka_consume, mr_kafka_count, .publish = mr_kafka_publish,
                                      .has_tombstones = TRUE };

const MrDriver mr_kafka_driver = {
  .technology = "kafka",
  .title = N_ ("Kafka"),
  .address = &mr_kafka_form,
  .events = &events,
  .open = kafka_open,
  .close = kafka_close,
  .list = kafka_list,
  MR_QUEUE_CALLS,
};
