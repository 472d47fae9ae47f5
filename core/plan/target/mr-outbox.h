/* What the design says of a target that is a queue or a topic. A database keeps two tables for it:
 * the rows that it has been told of, which are loaded as any target's are, and the messages that it
 * has not confirmed yet. A table in a cluster that follows changes is kept much alike. */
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
  char *mapping;         /* (nullable) */
  char *keeper;          /* the database's connection */
  char *rows;            /* the resource of the rows there */
  MrDatastore *messages; /* NULL for a table in a cluster, which has these two instead: */
  /* One row: mr_loaded numbers the last cycle, and mr_relayed the last that the table is known to
   * have. mr_snapshot is the table's after that one, or NULL if all rows must be compared. */
  MrDatastore *cycles;
  char *pending; /* the resource of the rows of the cycle that waits */
} MrOutbox;

/* What is to be carried from an outbox into its cluster. */
typedef struct _MrShipment
{
  const MrOutbox *outbox;
  gboolean whole; /* all rows, rather than those of one cycle */
} MrShipment;

/* Returns: (nullable): the first target of @mapping that is in a cluster. */
const MrDatastore *mr_mapping_find_cluster_target (const MrProject *project, const char *context,
                                                   const MrMapping *mapping);

/* Returns: (nullable): the outbox of @target, if that is in a broker. */
MrOutbox *mr_outbox_new (const MrProject *project, const char *context, const MrDatastore *target);
/* Returns: (nullable): the one through which @mapping loads @target under @strategy, if that is in
 * a cluster and follows changes there. */
MrOutbox *mr_outbox_new_for_cluster (const MrProject *project, const char *context,
                                     const MrMapping *mapping, const MrDatastore *target,
                                     MrStrategy strategy);
void mr_outbox_free (MrOutbox *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrOutbox, mr_outbox_free)

/* Returns: (transfer full): the MrOutbox of each such target of @mappings (MrMapping). */
GPtrArray *mr_outboxes_list (const MrProject *project, const char *context,
                             const GPtrArray *mappings);
/* The same for those in clusters. */
GPtrArray *mr_outboxes_list_for_clusters (const MrProject *project, const char *context,
                                          const GPtrArray *mappings, MrStrategy strategy);
