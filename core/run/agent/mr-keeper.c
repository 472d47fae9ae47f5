#include "run/agent/mr-keeper.h"

#include "base/mr-names.h"

#define BEAT G_TIME_SPAN_SECOND
/* An agent whose beat stands still for this long loses its leases. */
#define LEASE (5 * G_TIME_SPAN_SECOND)
#define FIRST_RETRY (100 * G_TIME_SPAN_MILLISECOND)
#define LAST_RETRY (3 * G_TIME_SPAN_SECOND)

typedef struct
{
  gboolean wanted;
  MrStanding standing;
  MrLease lease; /* if it is held, with the memo as it should be */
} Claim;

struct _MrKeeper
{
  MrLeasePlace *place;
  char *agent;
  MrLeaseStore *store; /* (nullable) */

  GMutex mutex; /* for the rest */
  GCond cond;
  GHashTable *claims; /* name -> Claim; only the keeper's thread removes one */
  char *error;
  gboolean prodded, released;
};

static int n_keepers;

static Claim
get_claim (MrKeeper *self, const char *name)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return *(Claim *) g_hash_table_lookup (self->claims, name);
}

static void
settle (MrKeeper *self, const char *name, MrStanding standing, const MrLease *lease)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Claim *claim = g_hash_table_lookup (self->claims, name);

  claim->standing = standing;
  claim->lease = *lease;
  if (!claim->wanted && standing != MR_STANDING_HELD)
    g_hash_table_remove (self->claims, name);
}

static gboolean
tend (MrKeeper *self, const char *name, const MrLease *stored, GHashTable *living, gboolean leaving,
      GError **error)
{
  Claim claim = get_claim (self, name);
  gboolean own = g_str_equal (stored->agent, self->agent);
  gboolean known = own && claim.standing == MR_STANDING_HELD && claim.lease.epoch == stored->epoch
                   && g_str_equal (claim.lease.tag, stored->tag);
  MrLease lease = known ? claim.lease : *stored;
  gboolean done = FALSE;

  if (known && claim.wanted)
    return memcmp (&lease.memo, &stored->memo, sizeof lease.memo) == 0
           || mr_lease_store_swap (self->store, &lease, stored->epoch, &done, error);
  if (own || (claim.wanted && !leaving && !g_hash_table_contains (living, stored->agent)))
    {
      lease.epoch++;
      g_strlcpy (lease.agent, claim.wanted ? self->agent : "", sizeof lease.agent);
      if (!mr_lease_store_swap (self->store, &lease, stored->epoch, &done, error))
        return FALSE;
    }
  settle (self, name, done && claim.wanted ? MR_STANDING_HELD : MR_STANDING_OTHER, &lease);
  return TRUE;
}

static GStrv
list_claims (MrKeeper *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (self->claims, NULL);

  return g_strdupv ((char **) names);
}

/* Leases are read before agents, and an agent beats before it takes one. So the holder of a lease
 * that is read is never missed among the living. */
static gboolean
make_round (MrKeeper *self, gboolean leaving, gboolean *out_again, GError **error)
{
  g_auto (GStrv) names = list_claims (self);
  g_autoptr (GHashTable) leases = NULL;
  gint64 beaten = g_get_monotonic_time ();
  GHashTable *living;

  if (self->store == NULL
      && (self->store = mr_lease_store_open (self->place, self->agent, NULL, error)) == NULL)
    return FALSE;
  if (!mr_lease_store_beat (self->store, error)
      || (leases = mr_lease_store_list (self->store, error)) == NULL
      || (living = mr_lease_store_list_living (self->store, LEASE, error)) == NULL)
    return FALSE;
  /* Many leases on a slow server must not hold up the next beat. */
  for (guint i = 0; names[i] != NULL && (leaving || g_get_monotonic_time () < beaten + 2 * BEAT);
       i++)
    {
      const MrLease *stored = g_hash_table_lookup (leases, names[i]);

      *out_again |= stored == NULL;
      if (stored == NULL ? !mr_lease_store_add (self->store, names[i], error)
                         : !tend (self, names[i], stored, living, leaving, error))
        return FALSE;
    }
  return !leaving || mr_lease_store_resign (self->store, error);
}

/* Returns: whether it has been released. */
static gboolean
rest (MrKeeper *self, gint64 pause, const GError *failure)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  gint64 until = g_get_monotonic_time () + pause;

  mr_set_string (&self->error, failure != NULL ? failure->message : NULL);
  while (!self->released && (!self->prodded || failure != NULL)
         && g_cond_wait_until (&self->cond, &self->mutex, until))
    continue;
  self->prodded = FALSE;
  return self->released;
}

static gpointer
keep (gpointer data)
{
  MrKeeper *self = data;
  gboolean again = FALSE, released = FALSE;
  gint64 retry = 0;

  while (!released)
    {
      g_autoptr (GError) failure = NULL;

      again = FALSE;
      if (!make_round (self, FALSE, &again, &failure))
        g_clear_pointer (&self->store, mr_lease_store_free);
      retry = failure != NULL ? CLAMP (2 * retry, FIRST_RETRY, LAST_RETRY) : 0;
      /* Of two agents that make the tables at once, one fails once. */
      released = rest (self,
                       retry > 0 ? retry
                       : again   ? 0
                                 : BEAT,
                       retry > FIRST_RETRY ? failure : NULL);
    }
  if (self->store != NULL)
    make_round (self, TRUE, &again, NULL);
  g_clear_pointer (&self->store, mr_lease_store_free);
  mr_lease_place_free (self->place);
  g_hash_table_unref (self->claims);
  g_mutex_clear (&self->mutex);
  g_cond_clear (&self->cond);
  g_free (self->agent);
  g_free (self->error);
  g_free (self);
  g_atomic_int_add (&n_keepers, -1);
  return NULL;
}

MrKeeper *
mr_keeper_new (MrLeasePlace *place)
{
  MrKeeper *self = g_new0 (MrKeeper, 1);

  self->place = place;
  self->agent = g_uuid_string_random ();
  self->claims = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_mutex_init (&self->mutex);
  g_cond_init (&self->cond);
  g_atomic_int_inc (&n_keepers);
  g_thread_unref (g_thread_new ("leases", keep, self));
  return self;
}

static void
prod (MrKeeper *self)
{
  self->prodded = TRUE;
  g_cond_signal (&self->cond);
}

void
mr_keeper_release (MrKeeper *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  self->released = TRUE;
  prod (self);
}

gboolean
mr_keepers_are_busy (void)
{
  return g_atomic_int_get (&n_keepers) > 0;
}

static void
set_wanted (MrKeeper *self, const char *name, gboolean wanted)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  if (!g_hash_table_contains (self->claims, name))
    g_hash_table_insert (self->claims, g_strdup (name), g_new0 (Claim, 1));
  ((Claim *) g_hash_table_lookup (self->claims, name))->wanted = wanted;
  prod (self);
}

void
mr_keeper_want (MrKeeper *self, const char *name)
{
  set_wanted (self, name, TRUE);
}

void
mr_keeper_give_up (MrKeeper *self, const char *name)
{
  set_wanted (self, name, FALSE);
}

static gboolean
is_wanted (gpointer name, gpointer claim, gpointer data)
{
  return ((Claim *) claim)->wanted;
}

gboolean
mr_keeper_is_needed (MrKeeper *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return g_hash_table_find (self->claims, is_wanted, NULL) != NULL;
}

MrStanding
mr_keeper_peek (MrKeeper *self, const char *name, MrLease *out_lease)
{
  Claim claim = get_claim (self, name);

  *out_lease = claim.lease;
  return claim.standing;
}

char *
mr_keeper_dup_error (MrKeeper *self)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return g_strdup (self->error);
}

void
mr_keeper_note (MrKeeper *self, const char *name, gint64 epoch, const MrMemo *memo)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Claim *claim = g_hash_table_lookup (self->claims, name);

  if (claim->lease.epoch == epoch)
    claim->lease.memo = *memo;
  prod (self);
}
