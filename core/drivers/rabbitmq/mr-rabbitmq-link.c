#include "drivers/rabbitmq/mr-rabbitmq-link.h"

#include "base/mr-secret.h"
#include "drivers/mr-authorities.h"
#include "drivers/mr-keep-alive.h"
#include "drivers/mr-location.h"

#include <signal.h>
#include <sys/socket.h>

#define DEFAULT_PREFETCH 4000
#define TLS_PORT 5671
#define REPLY_SECONDS 30
#define LONGEST_TIMEOUT 86400
#define SYSTEM_AUTHORITIES "/etc/ssl/certs/ca-certificates.crt"

typedef struct
{
  GUri *uri;
  gboolean tls;
  gboolean trusts_network;
  char *authorities, *certificate, *key;
  guint64 timeout, prefetch;
} Dial;

static void
dial_clear (Dial *self)
{
  g_clear_pointer (&self->uri, g_uri_unref);
  g_free (self->authorities);
  g_free (self->certificate);
  g_free (self->key);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Dial, dial_clear)

static gboolean
set_option (Dial *self, const MrLocation *location, const char *name, const char *value,
            GError **error)
{
  char **path = g_str_equal (name, "cacertfile") ? &self->authorities
                : g_str_equal (name, "certfile") ? &self->certificate
                : g_str_equal (name, "keyfile")  ? &self->key
                                                 : NULL;
  gboolean is_prefetch = g_str_equal (name, "prefetch");
  guint64 most = is_prefetch ? G_MAXUINT16 : LONGEST_TIMEOUT;

  if (g_str_equal (name, "tls"))
    return (self->trusts_network = !self->tls && g_str_equal (value, "0"))
           || mr_fail (
               error, MR_ERROR_INVALID,
               _ ("The option “tls” of connection “%s” can only be 0, after amqp:. For TLS, "
                  "start the URL with amqps: instead."),
               location->connection);
  if (path != NULL && !self->tls)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The option “%s” of connection “%s” is for TLS. Start the URL with amqps:."),
                    name, location->connection);
  if (path != NULL)
    {
      g_free (*path);
      *path = g_canonicalize_filename (value, location->home);
      return TRUE;
    }
  if (!is_prefetch && !g_str_equal (name, "connect_timeout"))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” has the unknown option “%s”. Use one of %s."),
                    location->connection, name,
                    "cacertfile, certfile, keyfile, connect_timeout, prefetch, tls");
  return g_ascii_string_to_unsigned (value, 10, 1, most,
                                     is_prefetch ? &self->prefetch : &self->timeout, NULL)
         || mr_fail (error, MR_ERROR_INVALID,
                     _ ("The option “%s” of connection “%s” must be a number from 1 to %u."), name,
                     location->connection, (guint) most);
}

static gboolean
read_url (Dial *self, const MrLocation *location, GError **error)
{
  g_autofree char *url = g_strconcat ("amqp:", location->address, NULL);
  g_autoptr (GHashTable) options = NULL;
  GHashTableIter iter;
  gpointer name, value;

  self->tls = g_str_equal (location->driver->technology, "amqps");
  self->uri = g_uri_parse (url, G_URI_FLAGS_ENCODED_QUERY, NULL);
  if (self->uri != NULL && g_uri_get_host (self->uri) != NULL
      && *g_uri_get_host (self->uri) != '\0')
    options = g_uri_parse_params (
        g_uri_get_query (self->uri) != NULL ? g_uri_get_query (self->uri) : "", -1, "&", 0, NULL);
  if (options == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The URL of connection “%s” is malformed. Write it as "
                       "amqp://user@host:port/vhost?option=value."),
                    location->connection);
  for (g_hash_table_iter_init (&iter, options); g_hash_table_iter_next (&iter, &name, &value);)
    if (!set_option (self, location, name, value, error))
      return FALSE;
  return self->tls || self->trusts_network || location->password == NULL
         || mr_host_is_loopback (g_uri_get_host (self->uri))
         || mr_fail (
             error, MR_ERROR_REFUSED,
             _ ("Connection “%s” would send its password over the network as it is. Start the "
                "URL with amqps:, or on a network that you trust add the option tls=0."),
             location->connection);
}

static void
drop (MrRabbitmq *self)
{
  g_clear_pointer (&self->state, amqp_destroy_connection);
  self->has_channel = FALSE;
}

/* Closing in due form would wait for the broker, and read all that it has sent meanwhile. */
void
mr_rabbitmq_disconnect (MrRabbitmq *self)
{
  if (self->state != NULL && !self->has_channel)
    amqp_connection_close (self->state, AMQP_REPLY_SUCCESS);
  else if (self->state != NULL)
    amqp_send_method (self->state, 0, AMQP_CONNECTION_CLOSE_METHOD,
                      &(amqp_connection_close_t){ AMQP_REPLY_SUCCESS });
  drop (self);
}

gboolean
mr_rabbitmq_fail (MrRabbitmq *self, int status, GError **error)
{
  const char *connection = self->session.location->connection;

  drop (self);
  if (status == AMQP_STATUS_SSL_PEER_VERIFY_FAILED || status == AMQP_STATUS_SSL_CONNECTION_FAILED
      || status == AMQP_STATUS_SSL_HOSTNAME_VERIFY_FAILED)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Connection “%s” cannot be secured: %s. Check the port, and that "
                       "“cacertfile” vouches for a certificate with the broker’s name."),
                    connection, amqp_error_string2 (status));
  return mr_fail (error, MR_ERROR_TRANSIENT,
                  _ ("The broker of connection “%s” cannot be reached: %s. Check that it is "
                     "running, and the connection’s URL."),
                  connection, amqp_error_string2 (status));
}

gboolean
mr_rabbitmq_fail_closed (MrRabbitmq *self, const amqp_method_t *method, const char *queue,
                         GError **error)
{
  const MrLocation *location = self->session.location;
  const amqp_channel_close_t *channel = method->decoded;
  const amqp_connection_close_t *connection = method->decoded;
  gboolean of_channel = method->id == AMQP_CHANNEL_CLOSE_METHOD;
  g_autofree char *raw = NULL;
  g_autofree char *text = NULL;
  amqp_bytes_t said;
  int code;

  if (!of_channel && method->id != AMQP_CONNECTION_CLOSE_METHOD)
    return mr_rabbitmq_fail (self, AMQP_STATUS_WRONG_METHOD, error);
  code = of_channel ? channel->reply_code : connection->reply_code;
  said = of_channel ? channel->reply_text : connection->reply_text;
  raw = g_strndup (said.bytes, said.len);
  text = mr_secret_scrub (raw, location->password);
  self->has_channel = FALSE;
  if (!of_channel
      || amqp_send_method (self->state, MR_RABBITMQ_CHANNEL, AMQP_CHANNEL_CLOSE_OK_METHOD,
                           &(amqp_channel_close_ok_t){ 0 })
             != AMQP_STATUS_OK)
    drop (self);
  /* The same code is given for a queue whose node is down. */
  if (code == AMQP_NOT_FOUND && queue != NULL && strstr (raw, "no queue") != NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Connection “%s” has no queue “%s”. Declare it in the broker, or check the "
                       "virtual host in the URL."),
                    location->connection, queue);
  if (code == AMQP_NOT_IMPLEMENTED && queue != NULL && strstr (raw, "global qos") != NULL)
    return mr_fail (error, MR_ERROR_CONSTRAINT,
                    _ ("The messages that wait in “%s” are left out, as a quorum queue drops those "
                       "that are looked at too often. Run a load to see them."),
                    queue);
  if (code == AMQP_PRECONDITION_FAILED && queue != NULL && strstr (raw, "stream_queue") != NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” of connection “%s” is a stream, which cannot be read as a queue. Bind "
                       "a classic or quorum queue to the same exchange."),
                    queue, location->connection);
  if (code == AMQP_PRECONDITION_FAILED && strstr (raw, "message size") != NULL)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The broker of connection “%s” refuses a message: %s. Raise its "
                       "max_message_size."),
                    location->connection, text);
  if (code == AMQP_ACCESS_REFUSED && strstr (raw, "exclusive use") != NULL)
    return mr_fail (error, MR_ERROR_BUSY, _ ("Connection “%s”: %s."), location->connection, text);
  if (code == AMQP_ACCESS_REFUSED && !of_channel)
    mr_location_tell_refusal (location);
  if (code == AMQP_ACCESS_REFUSED || code == AMQP_NOT_ALLOWED || code == AMQP_RESOURCE_LOCKED)
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("The broker of connection “%s” refuses: %s. Check the user, the password "
                       "and their rights."),
                    location->connection, text);
  return mr_fail (error, MR_ERROR_TRANSIENT, _ ("The broker has closed connection “%s”: %s."),
                  location->connection, text);
}

static gboolean
check_reply (MrRabbitmq *self, amqp_rpc_reply_t reply, const char *queue, GError **error)
{
  if (reply.reply_type == AMQP_RESPONSE_SERVER_EXCEPTION)
    return mr_rabbitmq_fail_closed (self, &reply.reply, queue, error);
  return reply.reply_type == AMQP_RESPONSE_NORMAL
         || mr_rabbitmq_fail (self, reply.library_error, error);
}

gboolean
mr_rabbitmq_check (MrRabbitmq *self, const char *queue, GError **error)
{
  return check_reply (self, amqp_get_rpc_reply (self->state), queue, error);
}

static amqp_socket_t *
make_socket (MrRabbitmq *self, const Dial *dial, GError **error)
{
  const char *system = g_getenv ("SSL_CERT_FILE");
  const char *authorities = dial->authorities != NULL ? dial->authorities
                            : system != NULL          ? system
                                                      : SYSTEM_AUTHORITIES;
  const char *unread = NULL;
  amqp_socket_t *socket;

  if (!dial->tls)
    return amqp_tcp_socket_new (self->state);
  socket = amqp_ssl_socket_new (self->state);
  if (socket == NULL || amqp_ssl_socket_set_cacert (socket, authorities) != AMQP_STATUS_OK)
    unread = authorities;
  else if (dial->certificate != NULL
           && amqp_ssl_socket_set_key (socket, dial->certificate,
                                       dial->key != NULL ? dial->key : dial->certificate)
                  != AMQP_STATUS_OK)
    unread = dial->certificate;
  if (unread != NULL)
    {
      drop (self);
      return mr_fail_null (error, MR_ERROR_INVALID,
                           _ ("Connection “%s” cannot use the certificate “%s”. It must be in PEM "
                              "form, and its key must have no passphrase."),
                           self->session.location->connection, unread);
    }
  amqp_ssl_socket_set_verify_peer (socket, TRUE);
  amqp_ssl_socket_set_verify_hostname (socket, TRUE);
  return socket;
}

static gboolean
log_in (MrRabbitmq *self, const Dial *dial, GError **error)
{
  const char *password = self->session.location->password;
  const char *user = g_uri_get_userinfo (dial->uri);
  const char *path = g_uri_get_path (dial->uri);
  /* Without this, a consumer is not told that its queue was deleted. */
  amqp_table_entry_t capability = { amqp_cstring_bytes ("consumer_cancel_notify"),
                                    { AMQP_FIELD_KIND_BOOLEAN, .value.boolean = TRUE } };
  amqp_table_entry_t properties[] = {
    { amqp_cstring_bytes ("connection_name"),
      { AMQP_FIELD_KIND_UTF8, .value.bytes = amqp_cstring_bytes ("millrace") } },
    { amqp_cstring_bytes ("capabilities"),
      { AMQP_FIELD_KIND_TABLE, .value.table = { 1, &capability } } },
  };

  if (user == NULL)
    user = "guest";
  if (password == NULL)
    password = g_str_equal (user, "guest") ? "guest" : "";
  return check_reply (
      self,
      amqp_login_with_properties (self->state, strlen (path) > 1 ? path + 1 : "/", 0,
                                  AMQP_DEFAULT_FRAME_SIZE, 0,
                                  &(amqp_table_t){ G_N_ELEMENTS (properties), properties },
                                  AMQP_SASL_METHOD_PLAIN, user, password),
      NULL, error);
}

static gboolean
dial_up (MrRabbitmq *self, GError **error)
{
  g_auto (Dial) dial = { .timeout = MR_CONNECT_SECONDS, .prefetch = DEFAULT_PREFETCH };
  struct timeval timeout = { 0 };
  amqp_socket_t *socket;
  int port, status;

  if (!read_url (&dial, self->session.location, error))
    return FALSE;
  /* OpenSSL would end the process by writing to a broker that has gone. */
  if (dial.tls)
    signal (SIGPIPE, SIG_IGN);
  self->prefetch = (guint) dial.prefetch;
  self->state = amqp_new_connection ();
  if ((socket = make_socket (self, &dial, error)) == NULL)
    return FALSE;
  timeout.tv_sec = (time_t) dial.timeout;
  port = g_uri_get_port (dial.uri);
  status = amqp_socket_open_noblock (socket, g_uri_get_host (dial.uri),
                                     port > 0   ? port
                                     : dial.tls ? TLS_PORT
                                                : AMQP_PROTOCOL_PORT,
                                     &timeout);
  if (status != AMQP_STATUS_OK)
    return mr_rabbitmq_fail (self, status, error);
  /* Heartbeats would lapse during a long load, so it is the kernel that probes. */
  mr_keep_alive (amqp_get_sockfd (self->state));
  amqp_set_handshake_timeout (self->state, &timeout);
  amqp_set_rpc_timeout (self->state, &(struct timeval){ REPLY_SECONDS });
  return log_in (self, &dial, error);
}

gboolean
mr_rabbitmq_connect (MrRabbitmq *self, GError **error)
{
  if (!mr_check_cancelled (self->session.cancellable, error))
    return FALSE;
  if (self->has_channel)
    return TRUE;
  if (self->state == NULL && !dial_up (self, error))
    return FALSE;
  amqp_channel_open (self->state, MR_RABBITMQ_CHANNEL);
  self->has_channel = mr_rabbitmq_check (self, NULL, error);
  return self->has_channel;
}

gint64
mr_rabbitmq_count (MrRabbitmq *self, const char *queue, guint *out_consumers, GError **error)
{
  const amqp_queue_declare_ok_t *found;

  if (strlen (queue) > G_MAXUINT8)
    return mr_fail (error, MR_ERROR_LIMIT, _ ("A queue’s name has 255 bytes at most.")) - 1;
  if (!mr_rabbitmq_connect (self, error))
    return -1;
  amqp_maybe_release_buffers (self->state);
  found = amqp_queue_declare (self->state, MR_RABBITMQ_CHANNEL, amqp_cstring_bytes (queue), TRUE,
                              FALSE, FALSE, FALSE, (amqp_table_t){ 0 });
  if (!mr_rabbitmq_check (self, queue, error))
    return -1;
  if (out_consumers != NULL)
    *out_consumers = found->consumer_count;
  return found->message_count;
}
