/* Takes the changes that a log gives in one cycle, makes their rows whole, and nets them. Private
 * to core/run. */
#pragma once

#include "run/mr-net.h"
#include "run/mr-sessions.h"

typedef struct
{
  MrLogSink sink;
  MrSessions *sessions;
  const GPtrArray *feeds; /* MrFeed, by table */
  MrNet *net;
  MrValue *held, *whole; /* room for a row of any table */
  MrBatch *recalled;     /* (nullable): the text of @held */
} MrNetSink;

/* Borrows its arguments. It reads the rows that the target holds, so that must not change yet. */
MrNetSink *mr_net_sink_new (MrSessions *sessions, const GPtrArray *feeds, const MrLogTable *tables);
void mr_net_sink_free (MrNetSink *self);
