#include "run/http/mr-exchange.h"

#include "base/mr-quoting.h"

#include <glib-unix.h>
#include <poll.h>

#define MAX_WAITING 128
#define WAIT_MILLISECONDS 1000
#define STATUS_TOO_MANY_REQUESTS 429

struct _MrExchange
{
  MrReply reply;
  MrExchangeLine *line;
  MrServiceSet *set;
  const MrService *service;
  GMainContext *context;
  GCancellable *cancellable;
  GUri *uri;
  GBytes *body; /* only for a write */
  MrChangeKind kind;

  /* The gate's thread has these. */
  SoupServerMessage *message;
  MrGuest *guest;
  GSource *watch, *timer; /* (nullable) */
  gboolean streaming;
  gboolean gone; /* libsoup is done with the message */

  /* The working thread has these, until it hands the exchange back. */
  GError *failure;
  char *excuse; /* what the client is told of that */
  gint64 changed;
  gboolean flushed;

  GMutex mutex;
  GCond taken;
  GBytes *piece;    /* (nullable): on its way to the gate's thread */
  gboolean sending; /* the last piece has not been written yet */
  int late;         /* atomic */
};

void
mr_message_set_header (SoupServerMessage *message, const char *name, const char *value)
{
  soup_message_headers_replace (soup_server_message_get_response_headers (message), name, value);
}

static void
set_head (SoupServerMessage *message, guint status, MrReplyFormat format)
{
  soup_server_message_set_status (message, status,
                                  status == STATUS_TOO_MANY_REQUESTS ? "Too Many Requests" : NULL);
  mr_message_set_header (message, "Content-Type",
                         format == MR_REPLY_CSV ? "text/csv; charset=utf-8; header=present"
                                                : mr_reply_format_get_type (format));
  mr_message_set_header (message, "Cache-Control", "no-store");
  mr_message_set_header (message, "X-Content-Type-Options", "nosniff");
}

/* Takes @bytes. */
static void
append_body (SoupServerMessage *message, GBytes *bytes)
{
  if (g_bytes_get_size (bytes) > 0)
    soup_message_body_append_bytes (soup_server_message_get_response_body (message), bytes);
  g_bytes_unref (bytes);
}

void
mr_message_reply (SoupServerMessage *message, guint status, MrReplyFormat format, GString *text)
{
  set_head (message, status, format);
  append_body (message, g_string_free_to_bytes (text));
}

void
mr_message_refuse (SoupServerMessage *message, guint status, const char *why)
{
  GString *text = g_string_new ("{\"error\":");

  mr_json_append_text (text, why);
  mr_message_reply (message, status, MR_REPLY_JSON, g_string_append (text, "}\n"));
}

/* Takes @source. Returns: (transfer full): the same. */
static GSource *
attach (MrExchange *self, GSource *source, GSourceFunc func)
{
  g_source_set_priority (source, G_PRIORITY_DEFAULT);
  g_source_set_callback (source, func, self, NULL);
  g_source_attach (source, self->context);
  return source;
}

static void
drop_source (GSource *source)
{
  g_source_destroy (source);
  g_source_unref (source);
}

static void
note_sent (MrExchange *self)
{
  g_mutex_lock (&self->mutex);
  self->sending = FALSE;
  g_cond_signal (&self->taken);
  g_mutex_unlock (&self->mutex);
}

static void
abandon (MrExchange *self)
{
  g_cancellable_cancel (self->cancellable);
  note_sent (self);
}

static void
on_gone (MrExchange *self)
{
  self->gone = TRUE;
  abandon (self);
}

/* libsoup does not look at the socket of a message that is paused. */
static gboolean
on_hang_up (int fd, GIOCondition condition, gpointer data)
{
  abandon (data);
  return G_SOURCE_REMOVE;
}

static void
set_facts (MrExchange *self)
{
  if (self->reply.as_of != NULL)
    mr_message_set_header (self->message, "Millrace-As-Of", self->reply.as_of);
}

static gboolean
send_piece (gpointer data)
{
  MrExchange *self = data;
  GBytes *piece = g_steal_pointer (&self->piece);

  if (self->gone || g_cancellable_is_cancelled (self->cancellable))
    {
      g_bytes_unref (piece);
      note_sent (self);
      return G_SOURCE_REMOVE;
    }
  if (!self->streaming)
    {
      self->streaming = TRUE;
      set_head (self->message, SOUP_STATUS_OK, self->reply.format);
      set_facts (self);
      soup_message_headers_set_encoding (soup_server_message_get_response_headers (self->message),
                                         soup_server_message_get_http_version (self->message)
                                                 == SOUP_HTTP_1_0
                                             ? SOUP_ENCODING_EOF
                                             : SOUP_ENCODING_CHUNKED);
      soup_message_body_set_accumulate (soup_server_message_get_response_body (self->message),
                                        FALSE);
      g_signal_connect_swapped (self->message, "wrote-chunk", G_CALLBACK (note_sent), self);
    }
  append_body (self->message, piece);
  soup_server_message_unpause (self->message);
  return G_SOURCE_REMOVE;
}

/* A client that does not read would keep a snapshot open in the sources, so it is given up. */
static gboolean
await_sent (MrExchange *self, GError **error)
{
  gint64 deadline = g_get_monotonic_time () + self->service->time_limit;
  gboolean stuck;

  g_mutex_lock (&self->mutex);
  while (self->sending && g_cond_wait_until (&self->taken, &self->mutex, deadline))
    ;
  stuck = self->sending;
  g_mutex_unlock (&self->mutex);
  if (stuck)
    g_cancellable_cancel (self->cancellable);
  return mr_check_cancelled (self->cancellable, error);
}

static gboolean
flush (MrReply *reply, GError **error)
{
  MrExchange *self = (MrExchange *) reply;

  if (!mr_check_cancelled (self->cancellable, error) || !await_sent (self, error))
    return FALSE;
  g_mutex_lock (&self->mutex);
  self->sending = self->flushed = TRUE;
  g_mutex_unlock (&self->mutex);
  self->piece = g_bytes_new (reply->text->str, reply->text->len);
  g_string_truncate (reply->text, 0);
  g_source_unref (attach (self, g_idle_source_new (), send_piece));
  return TRUE;
}

static guint
choose_status (const MrExchange *self)
{
  gboolean writes = self->body != NULL;

  switch (self->failure->domain == MR_ERROR ? self->failure->code : MR_ERROR_FAILED)
    {
    case MR_ERROR_USAGE:
      return SOUP_STATUS_BAD_REQUEST;
    case MR_ERROR_MISFIT:
    case MR_ERROR_INVALID:
      return writes ? SOUP_STATUS_UNPROCESSABLE_ENTITY : SOUP_STATUS_INTERNAL_SERVER_ERROR;
    case MR_ERROR_REFUSED:
      return SOUP_STATUS_UNPROCESSABLE_ENTITY;
    case MR_ERROR_DUPLICATE:
    case MR_ERROR_CONSTRAINT:
    case MR_ERROR_CONFLICT:
    case MR_ERROR_DEADLOCK:
      return SOUP_STATUS_CONFLICT;
    case MR_ERROR_LIMIT:
      return SOUP_STATUS_GATEWAY_TIMEOUT;
    case MR_ERROR_TRANSIENT:
    case MR_ERROR_BUSY:
    case MR_ERROR_NOT_FOUND:
    case MR_ERROR_UNLOADED:
    case MR_ERROR_CANCELLED:
      return SOUP_STATUS_SERVICE_UNAVAILABLE;
    default:
      return SOUP_STATUS_INTERNAL_SERVER_ERROR;
    }
}

static void
reply_at_once (MrExchange *self)
{
  GString *text = g_steal_pointer (&self->reply.text);
  g_autofree char *link = NULL;

  if (self->failure != NULL || (self->body != NULL && self->changed == 0))
    {
      g_string_free (text, TRUE);
      if (self->failure != NULL)
        mr_message_refuse (self->message, choose_status (self), self->excuse);
      else
        mr_message_refuse (self->message, SOUP_STATUS_NOT_FOUND,
                           _ ("The service has no such row, so nothing was changed."));
      return;
    }
  if (self->body != NULL)
    {
      g_string_printf (text, "{\"changed\":%" G_GINT64_FORMAT "}\n", self->changed);
      mr_message_reply (self->message,
                        self->kind == MR_CHANGE_INSERT ? SOUP_STATUS_CREATED : SOUP_STATUS_OK,
                        MR_REPLY_JSON, text);
      return;
    }
  if (self->reply.next != NULL)
    {
      link = g_strdup_printf ("<%s>; rel=\"next\"", self->reply.next);
      mr_message_set_header (self->message, "Link", link);
    }
  set_facts (self);
  mr_message_reply (self->message, SOUP_STATUS_OK, self->reply.format, text);
}

/* Hands the message back to libsoup. */
static void
end (MrExchange *self)
{
  g_clear_pointer (&self->watch, drop_source);
  g_clear_pointer (&self->timer, drop_source);
  g_signal_handlers_disconnect_by_data (self->message, self);
  if (!self->gone)
    soup_server_message_unpause (self->message);
  mr_guest_release (self->guest);
  g_object_unref (self->message);
  g_object_unref (self->cancellable);
  g_clear_pointer (&self->body, g_bytes_unref);
  g_uri_unref (self->uri);
  g_clear_error (&self->failure);
  g_free (self->excuse);
  if (self->reply.text != NULL)
    g_string_free (self->reply.text, TRUE);
  g_free (self->reply.as_of);
  g_free (self->reply.next);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->taken);
  mr_service_set_unref (self->set);
  g_free (self);
}

static gboolean
on_late (gpointer data)
{
  MrExchange *self = data;

  g_atomic_int_set (&self->late, TRUE);
  g_cancellable_cancel (self->cancellable);
  return G_SOURCE_REMOVE;
}

static void
start (MrExchange *self)
{
  g_clear_pointer (&self->timer, drop_source);
  if (self->body != NULL)
    self->timer = attach (
        self,
        g_timeout_source_new ((guint) MIN (self->service->time_limit / 1000, (gint64) G_MAXINT)),
        on_late);
  g_queue_push_tail (&self->line->running, self);
  g_thread_pool_push (self->line->threads, self, NULL);
}

static gboolean
finish (gpointer data)
{
  MrExchange *self = data;
  MrExchangeLine *line = self->line;
  const MrExchange *next;

  /* Without its last chunk, a reply is an error to every HTTP client. */
  if (self->streaming && self->failure != NULL)
    g_socket_shutdown (mr_guest_get_socket (self->guest), TRUE, TRUE, NULL);
  if (self->streaming)
    soup_message_body_complete (soup_server_message_get_response_body (self->message));
  else
    reply_at_once (self);
  g_queue_remove (&line->running, self);
  end (self);
  while ((next = g_queue_peek_head (&line->waiting)) != NULL
         && line->running.length < next->service->max_requests)
    start (g_queue_pop_head (&line->waiting));
  return G_SOURCE_REMOVE;
}

/* A client's own mistake, or its leaving, is nothing for the log. */
static void
account_for_failure (MrExchange *self)
{
  const GError *failure = self->failure;

  self->excuse = mr_service_dup_excuse (self->set, self->service, failure, self->body != NULL);
  if (!g_error_matches (failure, MR_ERROR, MR_ERROR_CANCELLED)
      && (choose_status (self) >= SOUP_STATUS_INTERNAL_SERVER_ERROR
          || !g_str_equal (self->excuse, failure->message)))
    mr_mishaps_add (self->line->mishaps, self->service->name, failure->message);
}

void
mr_exchange_work (gpointer exchange, gpointer unused)
{
  MrExchange *self = exchange;
  const char *arguments = g_uri_get_query (self->uri);
  /* The gate may close as soon as it has the exchange back. */
  G_GNUC_UNUSED g_autoptr (GMainContext) context = g_main_context_ref (self->context);

  if (self->body != NULL)
    self->changed = mr_service_write (self->set, self->service, self->kind, arguments, self->body,
                                      self->cancellable, &self->failure);
  else
    mr_service_read (self->set, self->service, arguments, &self->reply, self->cancellable,
                     &self->failure);
  if (self->failure != NULL && g_atomic_int_get (&self->late))
    {
      g_clear_error (&self->failure);
      mr_service_fail_late (self->set, self->service, &self->failure);
    }
  if (self->flushed)
    {
      GError **error = self->failure == NULL ? &self->failure : NULL;

      if (self->reply.text->len == 0 || flush (&self->reply, error))
        await_sent (self, error);
    }
  if (self->failure != NULL)
    account_for_failure (self);
  /* Sources of one priority run in the order of their making, so this comes after each piece. */
  g_source_unref (attach (self, g_idle_source_new (), finish));
}

static void
turn_away (MrExchange *self)
{
  g_autofree char *why =
      g_strdup_printf (_ ("The service is busy: it takes %u requests at once. Try again."),
                       self->service->max_requests);

  mr_mishaps_add (self->line->mishaps, self->service->name, why);
  mr_message_set_header (self->message, "Retry-After", "1");
  mr_message_refuse (self->message, STATUS_TOO_MANY_REQUESTS, why);
  g_queue_remove (&self->line->waiting, self);
  end (self);
}

static gboolean
on_waited (gpointer data)
{
  turn_away (data);
  return G_SOURCE_REMOVE;
}

void
mr_exchange_begin (MrExchangeLine *line, MrServiceSet *set, const MrService *service,
                   SoupServerMessage *message, MrReplyFormat format)
{
  const char *method = soup_server_message_get_method (message);
  MrExchange *self = g_new0 (MrExchange, 1);

  self->uri = g_uri_ref (soup_server_message_get_uri (message));
  self->reply = (MrReply){ format, g_uri_get_path (self->uri), flush, g_string_new (NULL) };
  self->line = line;
  self->set = mr_service_set_ref (set);
  self->service = service;
  self->context = g_main_context_get_thread_default ();
  self->cancellable = g_cancellable_new ();
  self->message = g_object_ref (message);
  self->guest = mr_guest_hold (message);
  g_mutex_init (&self->mutex);
  g_cond_init (&self->taken);
  if (!g_str_equal (method, "GET"))
    {
      self->body = soup_message_body_flatten (soup_server_message_get_request_body (message));
      self->kind = g_str_equal (method, "POST")    ? MR_CHANGE_INSERT
                   : g_str_equal (method, "PATCH") ? MR_CHANGE_UPDATE
                                                   : MR_CHANGE_DELETE;
    }
  g_signal_connect_swapped (message, "finished", G_CALLBACK (on_gone), self);
  g_signal_connect_swapped (message, "disconnected", G_CALLBACK (on_gone), self);
  self->watch = attach (self,
                        g_unix_fd_source_new (g_socket_get_fd (mr_guest_get_socket (self->guest)),
                                              (GIOCondition) POLLRDHUP),
                        G_SOURCE_FUNC (on_hang_up));
  soup_server_message_pause (message);
  if (line->running.length < service->max_requests)
    start (self);
  else if (line->waiting.length >= MAX_WAITING)
    turn_away (self);
  else
    {
      g_queue_push_tail (&line->waiting, self);
      self->timer = attach (self, g_timeout_source_new (WAIT_MILLISECONDS), on_waited);
    }
}

void
mr_exchange_line_cancel (MrExchangeLine *self)
{
  while (self->waiting.length > 0)
    turn_away (g_queue_peek_head (&self->waiting));
  for (GList *link = self->running.head; link != NULL; link = link->next)
    abandon (link->data);
}
