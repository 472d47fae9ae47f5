/* Where the agents of one target database settle who runs what: the tables mr_agent and mr_lease.
 *
 * A server has them itself. For a file they are in a small database beside it, as a load holds the
 * only write lock of the file for as long as it takes. Each statement commits by itself, so that an
 * agent that is paused holds nothing there. Calls block. */
#pragma once

#include "drivers/mr-location.h"

/* What outlasts an agent. */
typedef struct
{
  gint64 schedule; /* a hash of the one that @served belongs to */
  gint64 served;   /* its runs up to this moment are made or given up */
  gint64 running;  /* 1 from when a run is due until it has ended */
  gint64 stopped;  /* 1 if an operator said so */
} MrMemo;

#define MR_ID_SIZE 37

typedef struct
{
  char tag[MR_ID_SIZE];   /* a UUID that the lease keeps, and its holder's sessions carry */
  char agent[MR_ID_SIZE]; /* or "" */
  gint64 epoch;           /* goes up with each new holder */
  MrMemo memo;
} MrLease;

/* Which store it is. It owns its members. */
typedef struct
{
  MrLocation *location;
  char *folder; /* of the lock files of this machine */
  char *key;    /* equal for the same store */
  gboolean is_local;
} MrLeasePlace;

/* With a NULL @connection, or one that can hold no tables and is no file, the store is in @state.
 */
MrLeasePlace *mr_lease_place_new (const MrProject *project, const char *connection,
                                  const char *context, const char *state, GError **error);
void mr_lease_place_free (MrLeasePlace *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLeasePlace, mr_lease_place_free)

typedef struct _MrLeaseStore MrLeaseStore;

/* Makes the tables, and shows that @agent lives, until this is freed or its process dies. Borrows
 * its arguments. */
MrLeaseStore *mr_lease_store_open (const MrLeasePlace *place, const char *agent,
                                   GCancellable *cancellable, GError **error);
void mr_lease_store_free (MrLeaseStore *self);

gboolean mr_lease_store_beat (MrLeaseStore *self, GError **error);
/* Returns: (transfer full): the name of each lease -> MrLease. */
GHashTable *mr_lease_store_list (MrLeaseStore *self, GError **error);
/* Forgets the other agents that have died, or whose beat has stood still for @patience while this
 * one watched. Returns: (transfer none): a table with the id of each that is left as a key. */
GHashTable *mr_lease_store_list_living (MrLeaseStore *self, gint64 patience, GError **error);
/* Adds a lease that nobody holds. */
gboolean mr_lease_store_add (MrLeaseStore *self, const char *name, GError **error);
/* Makes the lease with the tag of @lease equal to it, if that is still at @epoch. */
gboolean mr_lease_store_swap (MrLeaseStore *self, const MrLease *lease, gint64 epoch,
                              gboolean *out_done, GError **error);
/* Frees all the leases of this agent. */
gboolean mr_lease_store_resign (MrLeaseStore *self, GError **error);

/* Fails with MR_ERROR_CONFLICT unless the lease with @tag is still at @epoch. @session leads to its
 * store. */
gboolean mr_lease_confirm (MrSession *session, const char *tag, gint64 epoch, GError **error);
