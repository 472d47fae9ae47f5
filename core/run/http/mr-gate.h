/* The socket and thread of the API. libsoup would wait for ever for any number of clients, so the
 * gate accepts them itself, and limits both. */
#pragma once

#include "drivers/mr-soup.h"
#include "run/http/mr-api.h"

#define MR_GATE_MAX_CONNECTIONS 64
#define MR_GATE_SECONDS 10 /* for the whole life of one */

typedef struct _MrGate MrGate;

/* Called once, on the gate's thread, to add handlers. */
typedef void (*MrGateFunc) (SoupServer *server, gpointer data);

MrGate *mr_gate_open (const MrApiOptions *options, MrGateFunc set_up, gpointer data,
                      GError **error);
void mr_gate_free (MrGate *self);
const char *mr_gate_get_url (const MrGate *self);
