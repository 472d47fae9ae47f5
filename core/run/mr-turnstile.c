#include "run/mr-turnstile.h"

#include "run/mr-selection.h"
#include "run/mr-waker.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#define URGENT_NAP (2 * G_TIME_SPAN_MILLISECOND)
#define BULK_NAP (20 * G_TIME_SPAN_MILLISECOND)
/* Bulk work that has given way for this long no longer does. */
#define LONGEST_COURTESY (30 * G_TIME_SPAN_SECOND)
/* Rows are paid for in slices, so that others get their turn and a stopped run leaves no debt. */
#define SLICES_PER_SECOND 20
/* Time that was not used counts for this long, so that the work on the rows is part of the wait. */
#define CREDIT (100 * G_TIME_SPAN_MILLISECOND)
/* A debt past this comes from a clock that was set back. */
#define LARGEST_DEBT (5 * G_TIME_SPAN_MINUTE)

/* The bytes that are locked. */
enum
{
  URGENT_EXISTS,
  URGENT_WAITS,
  FIRST_PLACE,
};

/* Until when the rows so far have used up the rate, on the real clock. */
typedef struct
{
  _Atomic gint64 all, urgent;
} Meters;

struct _MrTurnstile
{
  int fd;
  gboolean urgent;
  gint64 place; /* that it holds, or 0 */
  Meters *meters;
  Meters own;
};

static gboolean
set_lock (const MrTurnstile *self, gint64 byte, short type)
{
  struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };

  return fcntl (self->fd, F_OFD_SETLK, &lock) == 0;
}

static gboolean
is_locked (const MrTurnstile *self, gint64 byte)
{
  struct flock lock = { .l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = byte, .l_len = 1 };

  return fcntl (self->fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

MrTurnstile *
mr_turnstile_new (const char *state, const char *context, const char *name, gboolean urgent)
{
  MrTurnstile *self = g_new0 (MrTurnstile, 1);
  g_autofree char *key = g_strconcat (context != NULL ? context : "default", "\n", name, NULL);
  g_autofree char *folded = g_utf8_casefold (key, -1);
  g_autofree char *hash = g_compute_checksum_for_string (G_CHECKSUM_SHA256, folded, -1);
  g_autofree char *folder = state != NULL ? g_build_filename (state, "limits", NULL) : NULL;
  g_autofree char *path = state != NULL ? g_strdup_printf ("%s/%.24s", folder, hash) : NULL;
  void *mapped = MAP_FAILED;

  self->urgent = urgent;
  self->fd = state != NULL && g_mkdir_with_parents (folder, 0777) == 0
                 ? open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0666)
                 : -1;
  /* A page that has no room on the disk would end the process when it is written. */
  if (self->fd >= 0 && posix_fallocate (self->fd, 0, sizeof (Meters)) == 0)
    mapped = mmap (NULL, sizeof (Meters), PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, 0);
  self->meters = mapped != MAP_FAILED ? mapped : &self->own;
  if (urgent && self->fd >= 0)
    set_lock (self, URGENT_EXISTS, F_RDLCK);
  return self;
}

/* No connection has a dot in its name. */
MrTurnstile *
mr_turnstile_new_for_load (const char *state, const char *context, const MrMapping *mapping,
                           gboolean urgent)
{
  g_autofree char *name = g_strconcat ("load.", mr_name_load (mapping), NULL);

  return mr_turnstile_new (state, context, name, urgent);
}

void
mr_turnstile_free (MrTurnstile *self)
{
  if (mr_turnstile_is_shared (self))
    munmap (self->meters, sizeof (Meters));
  if (self->fd >= 0)
    close (self->fd);
  g_free (self);
}

gboolean
mr_turnstile_is_shared (const MrTurnstile *self)
{
  return self->meters != &self->own;
}

static gboolean
take_place (MrTurnstile *self, gint64 n_places, gboolean gives_way)
{
  gint64 first = !self->urgent && n_places > 1 && is_locked (self, URGENT_EXISTS);

  if (gives_way && is_locked (self, URGENT_WAITS))
    return FALSE;
  for (gint64 i = first; i < n_places && self->place == 0; i++)
    if (set_lock (self, FIRST_PLACE + i, F_WRLCK))
      self->place = FIRST_PLACE + i;
  return self->place != 0;
}

gboolean
mr_turnstile_try_enter (MrTurnstile *self, gint64 n_places)
{
  return self->fd < 0 || take_place (self, n_places, !self->urgent);
}

gboolean
mr_turnstile_enter (MrTurnstile *self, gint64 n_places, GCancellable *cancellable, GError **error)
{
  gint64 courteous_until = self->urgent ? 0 : g_get_monotonic_time () + LONGEST_COURTESY;
  gboolean going = TRUE;

  while (going && self->fd >= 0)
    {
      gboolean gives_way = g_get_monotonic_time () < courteous_until;

      if (take_place (self, n_places, gives_way))
        break;
      if (self->urgent)
        set_lock (self, URGENT_WAITS, F_RDLCK);
      going = mr_waker_pause (gives_way ? BULK_NAP : URGENT_NAP, cancellable, error);
    }
  if (self->fd >= 0)
    set_lock (self, URGENT_WAITS, F_UNLCK);
  return going;
}

void
mr_turnstile_leave (MrTurnstile *self)
{
  if (self->place != 0)
    set_lock (self, self->place, F_UNLCK);
  self->place = 0;
}

gboolean
mr_turnstile_keep (MrTurnstile *self)
{
  if (self->fd < 0)
    return TRUE;
  /* Where the file system has no locks, nobody can be waiting. */
  if (!is_locked (self, URGENT_WAITS))
    return set_lock (self, FIRST_PLACE, F_RDLCK) || !is_locked (self, FIRST_PLACE);
  set_lock (self, FIRST_PLACE, F_UNLCK);
  return FALSE;
}

/* Returns: when @cost will have been paid. */
static gint64
charge (_Atomic gint64 *meter, gint64 now, gint64 cost)
{
  gint64 old = atomic_load (meter), paid;

  do
    paid = (old > now + LARGEST_DEBT ? now : MAX (old, now - CREDIT)) + cost;
  while (!atomic_compare_exchange_weak (meter, &old, paid));
  return paid;
}

gboolean
mr_turnstile_pace (MrTurnstile *self, gint64 rate, gint64 n_rows, GCancellable *cancellable,
                   GError **error)
{
  while (n_rows > 0)
    {
      gint64 slice = MIN (n_rows, rate / SLICES_PER_SECOND + 1);
      gint64 cost = slice * G_USEC_PER_SEC / rate;
      gint64 now = g_get_real_time ();
      gint64 paid = charge (&self->meters->all, now, cost);

      if (self->urgent)
        paid = charge (&self->meters->urgent, now, cost);
      if (paid > now && !mr_waker_pause (paid - now, cancellable, error))
        return FALSE;
      n_rows -= slice;
    }
  return TRUE;
}
