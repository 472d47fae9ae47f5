#include "run/agent/mr-channel.h"

#include <errno.h>
#include <glib-unix.h>
#include <sys/socket.h>
#include <unistd.h>

#define MESSAGE_TYPE "(sa{sv})"
#define MAX_SIZE ((guint32) MR_CHANNEL_MAX_MB << 20)

/* On the wire, a message follows its size. */
struct _MrChannel
{
  int fd;
  GSource *reading, *writing; /* (nullable) */
  GByteArray *in, *out;
  MrChannelFunc func;
  gpointer data;
};

static GSource *
watch (MrChannel *self, GIOCondition condition, GUnixFDSourceFunc func)
{
  GSource *source = g_unix_fd_source_new (self->fd, condition);

  g_source_set_callback (source, G_SOURCE_FUNC (func), self, NULL);
  g_source_attach (source, g_main_context_get_thread_default ());
  return source;
}

static void
unwatch (GSource **source)
{
  if (*source != NULL)
    g_source_destroy (*source);
  g_clear_pointer (source, g_source_unref);
}

/* Returns: FALSE for a size that no message has. */
static gboolean
deliver (MrChannel *self)
{
  guint32 size = 0;

  while (self->in->len >= sizeof size)
    {
      g_autoptr (GBytes) bytes = NULL;
      g_autoptr (GVariant) message = NULL;
      g_autoptr (GVariant) body = NULL;
      const char *name;

      memcpy (&size, self->in->data, sizeof size);
      if (self->in->len - sizeof size < size)
        break;
      bytes = g_bytes_new (self->in->data + sizeof size, size);
      g_byte_array_remove_range (self->in, 0, size + (guint) sizeof size);
      message = g_variant_new_from_bytes (G_VARIANT_TYPE (MESSAGE_TYPE), bytes, FALSE);
      g_variant_get (g_variant_ref_sink (message), "(&s@a{sv})", &name, &body);
      self->func (self, name, body, self->data);
    }
  return size <= MAX_SIZE;
}

static gboolean
on_readable (int fd, GIOCondition condition, gpointer data)
{
  MrChannel *self = data;
  guint8 buffer[32768];
  ssize_t length = recv (fd, buffer, sizeof buffer, MSG_DONTWAIT);

  if (length < 0 && (errno == EAGAIN || errno == EINTR))
    return G_SOURCE_CONTINUE;
  if (length > 0)
    g_byte_array_append (self->in, buffer, (guint) length);
  if (length > 0 && deliver (self))
    return G_SOURCE_CONTINUE;
  unwatch (&self->reading);
  self->func (self, NULL, NULL, self->data);
  return G_SOURCE_REMOVE;
}

static gboolean
on_writable (int fd, GIOCondition condition, gpointer data)
{
  MrChannel *self = data;
  ssize_t length = send (fd, self->out->data, self->out->len, MSG_DONTWAIT | MSG_NOSIGNAL);

  if (length >= 0 || (errno != EAGAIN && errno != EINTR))
    g_byte_array_remove_range (self->out, 0, length >= 0 ? (guint) length : self->out->len);
  if (self->out->len == 0)
    unwatch (&self->writing);
  else if (self->writing == NULL)
    self->writing = watch (self, G_IO_OUT, on_writable);
  return G_SOURCE_CONTINUE;
}

MrChannel *
mr_channel_new (int fd, MrChannelFunc func, gpointer data)
{
  MrChannel *self = g_new0 (MrChannel, 1);

  *self = (MrChannel){ fd, NULL, NULL, g_byte_array_new (), g_byte_array_new (), func, data };
  self->reading = watch (self, G_IO_IN, on_readable);
  return self;
}

void
mr_channel_free (MrChannel *self)
{
  unwatch (&self->reading);
  unwatch (&self->writing);
  close (self->fd);
  g_byte_array_unref (self->in);
  g_byte_array_unref (self->out);
  g_free (self);
}

void
mr_channel_send (MrChannel *self, const char *name, GVariant *body)
{
  g_autoptr (GVariant) message = g_variant_ref_sink (g_variant_new ("(s@a{sv})", name, body));
  guint32 size = (guint32) g_variant_get_size (message);

  g_byte_array_append (self->out, (const guint8 *) &size, sizeof size);
  g_byte_array_append (self->out, g_variant_get_data (message), size);
  on_writable (self->fd, G_IO_OUT, self);
}

const char *
mr_body_get_text (GVariant *body, const char *key)
{
  const char *text = "";

  g_variant_lookup (body, key, "&s", &text);
  return text;
}

gint64
mr_body_get_number (GVariant *body, const char *key)
{
  gint64 number = 0;

  g_variant_lookup (body, key, "x", &number);
  return number;
}

static GVariant *
wrap_text (const char *text)
{
  return g_variant_new_take_string (g_utf8_make_valid (text != NULL ? text : "", -1));
}

GVariant *
mr_body_new (const char *types, ...)
{
  GVariantBuilder body = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  va_list arguments;

  va_start (arguments, types);
  for (; *types != '\0'; types++)
    {
      const char *key = va_arg (arguments, const char *);

      g_variant_builder_add (&body, "{sv}", key,
                             *types == 's'   ? wrap_text (va_arg (arguments, const char *))
                             : *types == 'x' ? g_variant_new_int64 (va_arg (arguments, gint64))
                                             : va_arg (arguments, GVariant *));
    }
  va_end (arguments);
  return g_variant_builder_end (&body);
}
