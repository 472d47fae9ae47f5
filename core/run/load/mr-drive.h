/* Reading a flow by the keys of the other side of its join. */
#pragma once

#include "plan/optimizer/mr-optimization.h"

typedef struct
{
  guint n_keys;    /* values that were sent */
  guint n_queries; /* that they took */
  gboolean whole;  /* there were too many, so the flow's own query was sent */
} MrDriveOutcome;

/* Reads the keys of @flow from @engine, now. The tables that its drive comes @after must be filled.
 * Only read() uses @source, and nothing else, so that may be called on another thread.
 * @out_outcome may be NULL. Returns: (transfer full): the rows. */
MrReader *mr_drive_reader_new (const MrFlow *flow, MrSession *engine, MrSession *source,
                               MrDriveOutcome *out_outcome, GError **error);
