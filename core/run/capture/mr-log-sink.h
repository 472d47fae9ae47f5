/* Takes the changes that a log gives in one cycle, makes their rows whole, and nets them. Private
 * to core/run. */
#pragma once

#include "drivers/mr-log.h"
#include "run/capture/mr-net.h"
#include "run/load/mr-sessions.h"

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
MrNetSink *mr_net_sink_new (MrSessions *sessions, const GPtrArray *feeds);
void mr_net_sink_free (MrNetSink *self);

/* Puts in @held the row with the identity of @row, as it is after the changes so far. */
MrNetFinding mr_net_sink_find (MrNetSink *self, guint table, const MrValue *row, GError **error);
/* As mr_net_read(), but a value that still does not fit is MR_ERROR_MISFIT. @order (nullable) has
 * the index of each column to give. */
MrReader *mr_net_sink_read (MrNetSink *self, guint table, MrNetPart part, const GArray *order,
                            GError **error);

/* Returns: the index of the first value of that @kind, or -1. */
static inline int
mr_log_find_kind (const MrValue *row, guint width, guint8 kind)
{
  for (guint i = 0; i < width; i++)
    if (row[i].kind == kind)
      return (int) i;
  return -1;
}
