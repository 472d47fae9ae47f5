/* The socket and thread of the API. libsoup would wait for ever for any number of clients, so the
 * gate accepts them itself, and limits both. */
#pragma once

#include "mr-libsoup.h"
#include "run/http/mr-api.h"

#define MR_GATE_MAX_CONNECTIONS 64
#define MR_GATE_SECONDS 10 /* for the whole life of one, unless it is held */

typedef struct _MrGate MrGate;

typedef void (*MrGateFunc) (SoupServer *server, gpointer data);

/* On the gate's thread, @set_up adds handlers to the server of each connection, and @wind_up is
 * called before it closes. */
MrGate *mr_gate_open (const MrApiOptions *options, MrGateFunc set_up, GDestroyNotify wind_up,
                      gpointer data, GError **error);
void mr_gate_free (MrGate *self);
const char *mr_gate_get_url (const MrGate *self);

/* One connection. */
typedef struct _MrGuest MrGuest;

/* Exempts the connection of @message from both limits. Returns: (transfer full). */
MrGuest *mr_guest_hold (SoupServerMessage *message);
/* Takes @self, whose time starts afresh. */
void mr_guest_release (MrGuest *self);
GSocket *mr_guest_get_socket (const MrGuest *self);
