#include "run/http/mr-gate.h"

#include <fcntl.h>
#include <gio/gnetworking.h>

#define GUEST_KEY "mr-guest"
#define HELD G_MAXINT64

struct _MrGuest
{
  GSocket *socket;
  SoupServer *server; /* until it is dismissed */
  gint64 expiry;
};

struct _MrGate
{
  MrGateFunc set_up;
  GDestroyNotify wind_up;
  gpointer data;
  char *url;
  GSocket *socket;
  GTlsCertificate *certificate; /* (nullable) */
  GMainContext *context;
  GThread *thread;
  int closing;        /* atomic */
  GMainContext *idle; /* which never runs */
  GPtrArray *guests;
};

static void
guest_clear (gpointer data)
{
  g_object_unref (((MrGuest *) data)->socket);
}

static void
guest_unref (gpointer guest)
{
  g_rc_box_release_full (guest, guest_clear);
}

static gint64
get_expiry (void)
{
  return g_get_monotonic_time () + MR_GATE_SECONDS * G_TIME_SPAN_SECOND;
}

MrGuest *
mr_guest_hold (SoupServerMessage *message)
{
  GSocketAddress *remote = soup_server_message_get_remote_address (message);
  MrGuest *self = g_object_get_data (G_OBJECT (remote), GUEST_KEY);

  self->expiry = HELD;
  return g_rc_box_acquire (self);
}

void
mr_guest_release (MrGuest *self)
{
  self->expiry = get_expiry ();
  guest_unref (self);
}

GSocket *
mr_guest_get_socket (const MrGuest *self)
{
  return self->socket;
}

static void
dismiss (gpointer data)
{
  MrGuest *guest = data;

  g_socket_shutdown (guest->socket, TRUE, TRUE, NULL);
  soup_server_disconnect (guest->server);
  g_clear_object (&guest->server);
  guest_unref (guest);
}

static gboolean
sweep (gpointer data)
{
  MrGate *self = data;
  gint64 now = g_get_monotonic_time ();

  for (guint i = self->guests->len; i-- > 0;)
    {
      const MrGuest *guest = self->guests->pdata[i];

      if (guest->expiry <= now || g_socket_is_closed (guest->socket))
        g_ptr_array_remove_index (self->guests, i);
    }
  return G_SOURCE_CONTINUE;
}

/* The oldest goes, or a few idle clients could shut out all others. */
static void
make_room (MrGate *self)
{
  MrGuest *oldest = NULL;
  guint n_idle = 0;

  sweep (self);
  for (guint i = 0; i < self->guests->len; i++)
    {
      MrGuest *guest = self->guests->pdata[i];

      n_idle += guest->expiry != HELD;
      if (oldest == NULL || guest->expiry < oldest->expiry)
        oldest = guest;
    }
  if (n_idle >= MR_GATE_MAX_CONNECTIONS)
    g_ptr_array_remove (self->guests, oldest);
}

/* Each connection has a server of its own, as libsoup 3.2 never frees one that its client closes
 * between requests. It also keeps connections alive only while it has a listener, so it gets one
 * that is closed and never asked. */
static SoupServer *
make_server (MrGate *self)
{
  SoupServer *server = soup_server_new ("server-header", "millrace", NULL);
  int fd = fcntl (g_socket_get_fd (self->socket), F_DUPFD_CLOEXEC, 0);
  g_autoptr (GSocket) copy = fd >= 0 ? g_socket_new_from_fd (fd, NULL) : NULL;

  if (copy != NULL)
    {
      g_main_context_push_thread_default (self->idle);
      soup_server_listen_socket (server, copy, 0, NULL);
      g_main_context_pop_thread_default (self->idle);
      g_socket_close (copy, NULL);
    }
  self->set_up (server, self->data);
  return server;
}

static gboolean
admit (GSocket *listener, GIOCondition condition, gpointer data)
{
  MrGate *self = data;
  g_autoptr (GSocket) socket = g_socket_accept (listener, NULL, NULL);
  g_autoptr (GSocketAddress) local = NULL;
  g_autoptr (GSocketAddress) remote = NULL;
  g_autoptr (GIOStream) plain = NULL;
  g_autoptr (GIOStream) stream = NULL;
  MrGuest *guest;

  if (socket == NULL)
    {
      /* Out of descriptors, the listener stays readable. */
      g_usleep (10 * G_TIME_SPAN_MILLISECOND);
      return G_SOURCE_CONTINUE;
    }
  local = g_socket_get_local_address (socket, NULL);
  remote = g_socket_get_remote_address (socket, NULL);
  plain = G_IO_STREAM (g_socket_connection_factory_create_connection (socket));
  stream = self->certificate != NULL ? g_tls_server_connection_new (plain, self->certificate, NULL)
                                     : g_object_ref (plain);
  if (local == NULL || remote == NULL || stream == NULL)
    return G_SOURCE_CONTINUE;

  /* Headers and body are written apart, and the second must not wait for an acknowledgement. */
  g_socket_set_option (socket, IPPROTO_TCP, TCP_NODELAY, TRUE, NULL);
  make_room (self);
  guest = g_rc_box_new (MrGuest);
  *guest = (MrGuest){ g_object_ref (socket), make_server (self), get_expiry () };
  g_ptr_array_add (self->guests, guest);
  /* The address is all that leads from a message back to its connection. */
  g_object_set_data_full (G_OBJECT (remote), GUEST_KEY, g_rc_box_acquire (guest), guest_unref);
  soup_server_accept_iostream (guest->server, stream, local, remote, NULL);
  return G_SOURCE_CONTINUE;
}

static gpointer
serve (gpointer data)
{
  MrGate *self = data;
  g_autoptr (GSource) arrivals = g_socket_create_source (self->socket, G_IO_IN, NULL);
  g_autoptr (GSource) timer = g_timeout_source_new_seconds (1);

  g_main_context_push_thread_default (self->context);
  self->guests = g_ptr_array_new_with_free_func (dismiss);
  self->idle = g_main_context_new ();
  g_source_set_callback (arrivals, G_SOURCE_FUNC (admit), self, NULL);
  g_source_attach (arrivals, self->context);
  g_source_set_callback (timer, sweep, self, NULL);
  g_source_attach (timer, self->context);

  while (!g_atomic_int_get (&self->closing))
    g_main_context_iteration (self->context, TRUE);

  g_source_destroy (arrivals);
  g_source_destroy (timer);
  self->wind_up (self->data);
  while (g_main_context_iteration (self->context, FALSE))
    ;
  g_ptr_array_unref (self->guests);
  while (g_main_context_iteration (self->context, FALSE))
    ;
  g_main_context_unref (self->idle);
  g_main_context_pop_thread_default (self->context);
  return NULL;
}

static GSocketAddress *
parse_address (const char *text, GError **error)
{
  const char *colon = strrchr (text, ':');
  g_autofree char *host = g_strndup (text, colon != NULL ? (gsize) (colon - text) : 0);
  GSocketAddress *address = NULL;
  guint64 port;

  g_strstrip (g_strdelimit (host, "[]", ' '));
  if (g_ascii_string_to_unsigned (colon != NULL ? colon + 1 : text, 10, 0, G_MAXUINT16, &port,
                                  NULL))
    address = g_inet_socket_address_new_from_string (
        *host == '\0' || g_str_equal (host, "localhost") ? "127.0.0.1" : host, (guint) port);
  if (address == NULL)
    mr_fail (error, MR_ERROR_USAGE,
             _ ("Cannot listen on “%s”. Give a port, or an IP address and a port, such as "
                "127.0.0.1:8470."),
             text);
  return address;
}

static gboolean
listen_on (MrGate *self, GSocketAddress *address, GError **error)
{
  g_autoptr (GSocketAddress) bound = NULL;
  g_autofree char *place = NULL;

  self->socket = g_socket_new (g_socket_address_get_family (address), G_SOCKET_TYPE_STREAM,
                               G_SOCKET_PROTOCOL_TCP, error);
  if (self->socket == NULL)
    return FALSE;
  g_socket_set_blocking (self->socket, FALSE);
  g_socket_set_listen_backlog (self->socket, 2 * MR_GATE_MAX_CONNECTIONS);
  if (!g_socket_bind (self->socket, address, TRUE, error) || !g_socket_listen (self->socket, error)
      || (bound = g_socket_get_local_address (self->socket, error)) == NULL)
    return FALSE;
  place = g_socket_connectable_to_string (G_SOCKET_CONNECTABLE (bound));
  self->url = g_strconcat (self->certificate != NULL ? "https://" : "http://", place, NULL);
  return TRUE;
}

static gboolean
prepare (MrGate *self, const MrApiOptions *options, GError **error)
{
  g_autoptr (GSocketAddress) address = parse_address (options->address, error);
  g_autoptr (GError) cause = NULL;

  if (address == NULL || !mr_library_require (MR_LIBSOUP, "HTTP", error))
    return FALSE;
  if (options->certificate == NULL
      && !g_inet_address_get_is_loopback (
          g_inet_socket_address_get_address (G_INET_SOCKET_ADDRESS (address))))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("“%s” is not on loopback, so the API needs TLS there. Give --certificate "
                       "and --key."),
                    options->address);
  if (options->certificate != NULL)
    self->certificate = g_tls_certificate_new_from_files (
        options->certificate, options->key != NULL ? options->key : options->certificate, &cause);
  if (cause != NULL)
    return mr_fail (error, MR_ERROR_IO, _ ("Cannot use the certificate “%s” and its key: %s."),
                    options->certificate, cause->message);
  return listen_on (self, address, &cause)
         || mr_fail (error, MR_ERROR_IO, _ ("Cannot listen on “%s”: %s. Choose another address."),
                     options->address, cause->message);
}

MrGate *
mr_gate_open (const MrApiOptions *options, MrGateFunc set_up, GDestroyNotify wind_up, gpointer data,
              GError **error)
{
  MrGate *self = g_new (MrGate, 1);

  *self = (MrGate){
    .set_up = set_up, .wind_up = wind_up, .data = data, .context = g_main_context_new ()
  };
  if (!prepare (self, options, error))
    {
      mr_gate_free (self);
      return NULL;
    }
  self->thread = g_thread_new ("api", serve, self);
  return self;
}

void
mr_gate_free (MrGate *self)
{
  g_atomic_int_set (&self->closing, TRUE);
  g_main_context_wakeup (self->context);
  g_clear_pointer (&self->thread, g_thread_join);
  g_main_context_unref (self->context);
  g_clear_object (&self->socket);
  g_clear_object (&self->certificate);
  g_free (self->url);
  g_free (self);
}

const char *
mr_gate_get_url (const MrGate *self)
{
  return self->url;
}
