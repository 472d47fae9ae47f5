/* One request to a service, from when it is let in to the end of its reply. A thread of its own
 * makes the reply; only the gate's thread touches the message, and calls these functions. */
#pragma once

#include "run/http/mr-gate.h"
#include "run/http/mr-mishaps.h"
#include "run/service/mr-service-answer.h"

typedef struct _MrExchange MrExchange;

/* The exchanges of one service, which outlast changes of the design. */
typedef struct
{
  GThreadPool *threads; /* of mr_exchange_work() */
  MrMishaps *mishaps;
  GQueue running, waiting;
} MrExchangeLine;

/* Starts it, lets it wait briefly for its turn, or refuses it. It frees itself. */
void mr_exchange_begin (MrExchangeLine *line, MrServiceSet *set, const MrService *service,
                        SoupServerMessage *message, MrReplyFormat format);
void mr_exchange_work (gpointer exchange, gpointer unused);
/* Stops them all. They have ended once the line is empty. */
void mr_exchange_line_cancel (MrExchangeLine *self);

void mr_message_set_header (SoupServerMessage *message, const char *name, const char *value);
/* Takes @text. */
void mr_message_reply (SoupServerMessage *message, guint status, MrReplyFormat format,
                       GString *text);
void mr_message_refuse (SoupServerMessage *message, guint status, const char *why);
