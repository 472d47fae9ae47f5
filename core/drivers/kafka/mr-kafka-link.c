#include "drivers/kafka/mr-kafka-link.h"

#include "base/mr-secret.h"
#include "drivers/mr-location.h"

#define LONGEST_TIMEOUT 86400
#define SHORT_WAIT_MS 500

/* Others of the library's settings would lose messages, or run programs that a design names. */
static const char *const options[] = {
  "broker.address.family", "client.id",        "client.rack",
  "connect_timeout",       "isolation.level",  "sasl.mechanism",
  "security.protocol",     "ssl.ca.location",  "ssl.certificate.location",
  "ssl.cipher.suites",     "ssl.crl.location", "ssl.endpoint.identification.algorithm",
  "ssl.key.location",      "ssl.key.password", NULL,
};

static const char *const consumer_settings[] = {
  "enable.auto.commit",
  "false",
  "enable.auto.offset.store",
  "false",
  "enable.partition.eof",
  "true",
  "auto.offset.reset",
  "error",
  "allow.auto.create.topics",
  "false",
  "check.crcs",
  "true",
  "queued.max.messages.kbytes",
  "16384",
  "fetch.max.bytes",
  "4194304",
  "fetch.wait.max.ms",
  "100",
  NULL,
};

static void
note_trouble (rd_kafka_t *client, int code, const char *reason, void *data)
{
  MrKafka *self = data;

  if (code == RD_KAFKA_RESP_ERR__AUTHENTICATION)
    mr_location_tell_refusal (self->session.location);
  self->down |= code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN;
  self->refused |= code == RD_KAFKA_RESP_ERR__AUTHENTICATION || code == RD_KAFKA_RESP_ERR__SSL;
  if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN || !self->refused)
    return;
  g_free (self->trouble);
  self->trouble = mr_secret_scrub (reason, self->session.location->password);
}

static void
ignore_log (const rd_kafka_t *client, int level, const char *facility, const char *text)
{
}

/* The library's message would repeat the value, which may be a passphrase. */
static gboolean
set (MrKafka *self, rd_kafka_conf_t *conf, const char *name, const char *value, GError **error)
{
  char unused[1];

  return rd_kafka_conf_set (conf, name, value, unused, sizeof unused) == RD_KAFKA_CONF_OK
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The option “%s” of connection “%s” has a value that librdkafka refuses."),
                     name, self->session.location->connection);
}

static gboolean
set_option (MrKafka *self, rd_kafka_conf_t *conf, const char *name, const char *value,
            GError **error)
{
  const MrLocation *location = self->session.location;
  g_autofree char *known = g_strjoinv (", ", (char **) options);
  g_autofree char *path = NULL;
  guint64 seconds;

  if (!g_strv_contains (options, name))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” has the unknown option “%s”. Use one of %s."),
                    location->connection, name, known);
  if (g_str_has_suffix (name, ".location"))
    path = g_canonicalize_filename (value, location->home);
  if (!g_str_equal (name, "connect_timeout"))
    return set (self, conf, name, path != NULL ? path : value, error);
  if (!g_ascii_string_to_unsigned (value, 10, 1, LONGEST_TIMEOUT, &seconds, NULL))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The option “%s” of connection “%s” must be a number from 1 to %u."), name,
                    location->connection, LONGEST_TIMEOUT);
  self->timeout = (int) seconds * 1000;
  return TRUE;
}

/* GUri takes no list of hosts. A user, or any option of TLS, turns encryption on. */
static gboolean
read_url (MrKafka *self, rd_kafka_conf_t *conf, GError **error)
{
  const MrLocation *location = self->session.location;
  g_autoptr (GRegex) form =
      g_regex_new ("^//(?:([^/?]*)@)?([^/?@]+)/?(?:\\?(.*))?$", G_REGEX_RAW, 0, NULL);
  g_auto (GStrv) parts = g_regex_split (form, location->address, 0);
  guint n_parts = g_strv_length (parts);
  const char *query = n_parts > 3 ? parts[3] : "";
  g_autoptr (GHashTable) given = g_uri_parse_params (query, -1, "&", 0, NULL);
  g_autofree char *user = n_parts > 2 ? g_uri_unescape_string (parts[1], NULL) : NULL;
  GHashTableIter iter;
  gpointer name, value;

  if (user == NULL || given == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” is malformed. Write it as "
                       "kafka://user@host:port,host:port?option=value."),
                    location->connection);
  if (!set (self, conf, "bootstrap.servers", parts[2], error)
      || !set (self, conf, "security.protocol",
               *user != '\0'                    ? "sasl_ssl"
               : strstr (query, "ssl.") != NULL ? "ssl"
                                                : "plaintext",
               error))
    return FALSE;
  if (*user != '\0'
      && (!set (self, conf, "sasl.mechanism", "PLAIN", error)
          || !set (self, conf, "sasl.username", user, error)
          || !set (self, conf, "sasl.password",
                   location->password != NULL ? location->password : "", error)))
    return FALSE;
  for (g_hash_table_iter_init (&iter, given); g_hash_table_iter_next (&iter, &name, &value);)
    if (!set_option (self, conf, name, value, error))
      return FALSE;
  return TRUE;
}

rd_kafka_t *
mr_kafka_new_client (MrKafka *self, rd_kafka_type_t type, const char *const *settings,
                     GError **error)
{
  rd_kafka_conf_t *conf = rd_kafka_conf_new ();
  gboolean well = set (self, conf, "client.id", "millrace", error)
                  && set (self, conf, "socket.keepalive.enable", "true", error)
                  && set (self, conf, "socket.nagle.disable", "true", error)
                  && set (self, conf, "ssl.endpoint.identification.algorithm", "https", error);
  g_autofree char *reason = NULL;
  char said[512] = "";
  rd_kafka_t *client;

  self->timeout = MR_CONNECT_SECONDS * 1000;
  for (; well && *settings != NULL; settings += 2)
    well = set (self, conf, settings[0], settings[1], error);
  well = well && read_url (self, conf, error);
  rd_kafka_conf_set_opaque (conf, self);
  rd_kafka_conf_set_error_cb (conf, note_trouble);
  rd_kafka_conf_set_log_cb (conf, ignore_log);
  if (type == RD_KAFKA_PRODUCER)
    rd_kafka_conf_set_dr_msg_cb (conf, mr_kafka_note_delivery);
  if (well && (client = rd_kafka_new (type, conf, said, sizeof said)) != NULL)
    return client;
  rd_kafka_conf_destroy (conf);
  reason = mr_secret_scrub (said, self->session.location->password);
  return well ? mr_fail_null (error, MR_ERROR_INVALID, _ ("Connection “%s” cannot be set up: %s."),
                              self->session.location->connection, reason)
              : NULL;
}

gboolean
mr_kafka_connect (MrKafka *self, GError **error)
{
  if (self->client == NULL)
    self->client = mr_kafka_new_client (self, RD_KAFKA_CONSUMER, consumer_settings, error);
  return self->client != NULL;
}

gboolean
mr_kafka_fail (MrKafka *self, rd_kafka_resp_err_t code, const char *topic, GError **error)
{
  const char *connection = self->session.location->connection;

  if (topic != NULL
      && (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART
          || code == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC))
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no topic “%s”. Create it in the cluster."), connection,
                    topic);
  if (topic != NULL
      && (code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION
          || code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED))
    return mr_fail (error, MR_ERROR_DAMAGED,
                    _ ("The topic “%s” of connection “%s” has messages that librdkafka cannot "
                       "read: %s. Check their compression, and the broker’s log."),
                    topic, connection, rd_kafka_err2str (code));
  if (self->refused || code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED
      || code == RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The broker of connection “%s” refuses: %s. Check the user, the password "
                       "and their rights."),
                    connection, self->trouble != NULL ? self->trouble : rd_kafka_err2str (code));
  return mr_fail (error, MR_ERROR_TRANSIENT,
                  _ ("The broker of connection “%s” cannot be reached: %s. Check that it is "
                     "running, and the connection’s URL."),
                  connection, rd_kafka_err2str (code));
}

/* The first waits are short, so that a refusal or a signal need not wait out the time limit. */
static rd_kafka_resp_err_t
ask (MrKafka *self, rd_kafka_topic_t *topic, const rd_kafka_metadata_t **out_found)
{
  gint64 deadline = g_get_monotonic_time () + self->timeout * G_TIME_SPAN_MILLISECOND;
  rd_kafka_resp_err_t code;
  int wait = SHORT_WAIT_MS;

  do
    {
      code = rd_kafka_metadata (self->client, topic == NULL, topic, out_found, wait);
      rd_kafka_poll (self->client, 0);
      wait += SHORT_WAIT_MS;
    }
  while ((code == RD_KAFKA_RESP_ERR__TRANSPORT || code == RD_KAFKA_RESP_ERR__TIMED_OUT)
         && !self->down && !self->refused && g_get_monotonic_time () < deadline
         && !g_cancellable_is_cancelled (self->session.cancellable));
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    self->down = self->refused = FALSE;
  return code;
}

const rd_kafka_metadata_t *
mr_kafka_describe (MrKafka *self, const char *topic, GError **error)
{
  const rd_kafka_metadata_t *found = NULL;
  rd_kafka_topic_t *handle = NULL;
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;

  if (!mr_kafka_connect (self, error))
    return NULL;
  if (topic == NULL || (handle = rd_kafka_topic_new (self->client, topic, NULL)) != NULL)
    code = ask (self, handle, &found);
  g_clear_pointer (&handle, rd_kafka_topic_destroy);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR && topic != NULL)
    code = found->topic_cnt == 1 ? found->topics[0].err : RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC;
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return found;
  g_clear_pointer (&found, rd_kafka_metadata_destroy);
  if (mr_check_cancelled (self->session.cancellable, error))
    mr_kafka_fail (self, code, topic, error);
  return NULL;
}
