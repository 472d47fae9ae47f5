/* What the design says of a target that is a queue or a topic. A database keeps two tables for it:
 * the rows that it has been told of, which are loaded as any target's are, and the messages that it
 * has not confirmed yet. */
#pragma once

#include "drivers/mr-events.h"
#include "model/mr-project.h"

/* The columns of the messages. They are numbered without gaps. The last that was confirmed stays,
 * with only its number and time, so that the numbers carry on. */
enum
{
  MR_OUTBOX_NUMBER,
  MR_OUTBOX_TIME, /* in microseconds since 1970 */
  MR_OUTBOX_ID,
  MR_OUTBOX_KEY,
  MR_OUTBOX_BODY,
  MR_OUTBOX_N_COLUMNS,
};

typedef struct _MrOutbox
{
  MrDatastore *target;
  char *mapping; /* (nullable) */
  char *keeper;  /* the database's connection */
  char *rows;    /* the resource of the rows there */
  MrDatastore *messages;
} MrOutbox;

/* Returns: (nullable): the outbox of @target, if that is in a broker. */
MrOutbox *mr_outbox_new (const MrProject *project, const char *context, const MrDatastore *target);
void mr_outbox_free (MrOutbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrOutbox, mr_outbox_free)

/* Returns: (transfer full): the MrOutbox of each such target of @mappings (MrMapping). */
GPtrArray *mr_outboxes_list (const MrProject *project, const char *context,
                             const GPtrArray *mappings);
