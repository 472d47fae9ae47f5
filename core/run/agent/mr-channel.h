/* Messages over a local socket. Each has a name, and an a{sv}. Neither end ever blocks. */
#pragma once

#include <gio/gio.h>

#define MR_CHANNEL_MAX_MB 256

typedef struct _MrChannel MrChannel;

/* @name and @body are NULL once the other end has gone, and only then may it free the channel. */
typedef void (*MrChannelFunc) (MrChannel *channel, const char *name, GVariant *body, gpointer data);

/* Takes @fd. @func is called in the thread-default main context. */
MrChannel *mr_channel_new (int fd, MrChannelFunc func, gpointer data);
void mr_channel_free (MrChannel *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrChannel, mr_channel_free)

/* Takes a floating @body. */
void mr_channel_send (MrChannel *self, const char *name, GVariant *body);

/* Returns: the text under @key in @body, or "". */
const char *mr_body_get_text (GVariant *body, const char *key);
/* Returns: the number under @key, or 0. */
gint64 mr_body_get_number (GVariant *body, const char *key);
/* Returns: (transfer floating): a body from a key and a value for each letter of @types: s for text
 * (nullable, and mended if it is not UTF-8), x for a gint64, v for a GVariant. */
GVariant *mr_body_new (const char *types, ...);
