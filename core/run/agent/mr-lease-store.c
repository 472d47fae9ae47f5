#include "run/agent/mr-lease-store.h"

#include "run/agent/mr-process-lock.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-own-table.h"

#include <errno.h>
#include <glib/gstdio.h>

#define NUMBER "%" G_GINT64_FORMAT

static const MrOwnTable agents = {
  "mr_agent",
  "id",
  { { "id", MR_KIND_TEXT }, { "host", MR_KIND_TEXT }, { "beat", MR_KIND_INTEGER } },
};

/* Two agents may add the same name at once. The row with the lowest tag is then the lease. */
static const MrOwnTable leases = {
  "mr_lease",
  "tag",
  { { "tag", MR_KIND_TEXT },
    { "job", MR_KIND_TEXT },
    { "agent", MR_KIND_TEXT },
    { "epoch", MR_KIND_INTEGER },
    { "schedule", MR_KIND_INTEGER },
    { "served", MR_KIND_INTEGER },
    { "running", MR_KIND_INTEGER },
    { "stopped", MR_KIND_INTEGER } },
};

/* No clock of another machine is ever read. */
typedef struct
{
  gint64 beat;
  gint64 since; /* on this one's monotonic clock */
} Sighting;

struct _MrLeaseStore
{
  const MrLeasePlace *place;
  const char *agent;
  MrSession *session;
  MrProcessLock *life; /* (nullable) */
  char *agents, *leases;
  GHashTable *parameters;
  GHashTable *living; /* id -> Sighting */
  gint64 worked;      /* when a beat was last written, on the monotonic clock */
};

MrLeasePlace *
mr_lease_place_new (const MrProject *project, const char *connection, const char *context,
                    const char *state, GError **error)
{
  g_autoptr (MrLocation) target = NULL;
  g_autoptr (GTimeZone) zone = g_time_zone_new_utc ();
  g_autofree char *identity = NULL;
  MrLeasePlace *self;

  if (connection != NULL
      && (target = mr_location_new (project, connection, context, error)) == NULL)
    return NULL;
  self = g_new0 (MrLeasePlace, 1);
  identity = target != NULL ? mr_sessions_identify (target) : NULL;
  if (target == NULL || !target->driver->is_path)
    self->folder = g_build_filename (state, "leases", NULL);
  else if (target->driver->syntax == NULL)
    self->folder = g_build_filename (identity, ".millrace-agents", NULL);
  else
    {
      g_autofree char *folder = g_path_get_dirname (identity);
      g_autofree char *name = g_path_get_basename (identity);

      self->folder = g_strdup_printf ("%s/.%s-agents", folder, name);
      /* Making it would send the load to a wrong path, or to where a disk should be mounted. */
      if (!g_file_test (folder, G_FILE_TEST_IS_DIR))
        {
          mr_lease_place_free (self);
          return mr_fail_null (
              error, MR_ERROR_NOT_FOUND,
              _ ("The folder “%s” does not exist. Make it, or correct the URL of connection “%s”."),
              folder, connection);
        }
    }
  self->is_local = target == NULL || target->driver->evict == NULL;
  if (self->is_local)
    {
      self->key = g_build_filename (self->folder, "leases.db", NULL);
      self->location =
          mr_location_new_embedded (connection != NULL ? connection : "leases", self->key, zone);
      return self;
    }
  self->key = g_strconcat (target->driver->technology, ":", target->address, NULL);
  self->location = g_steal_pointer (&target);
  return self;
}

void
mr_lease_place_free (MrLeasePlace *self)
{
  mr_location_free (self->location);
  g_free (self->folder);
  g_free (self->key);
  g_free (self);
}

static void
bind (MrLeaseStore *self, const char *name, const char *text)
{
  MrValue value = mr_value_text (text);

  g_hash_table_insert (self->parameters, (char *) name, mr_value_dup (&value));
}

/* An earlier connection of this agent may have been cut without the server noticing. */
static gboolean
show_life (MrLeaseStore *self, GError **error)
{
  MrSession *session = self->session;
  g_autofree char *name = g_strconcat ("agent ", self->agent, NULL);

  if (!self->place->is_local)
    return session->driver->evict (session, error) && session->driver->lock (session, name, error);
  self->life = mr_process_lock_seize (self->place->folder, self->agent, error);
  return self->life != NULL && mr_session_run (session, error, "PRAGMA synchronous = NORMAL");
}

static gboolean
create_tables (MrSession *session, GError **error)
{
  g_autoptr (MrBatch) any_agent = mr_own_table_select (&agents, session, "1 = 0", NULL);
  g_autoptr (MrBatch) any_lease = mr_own_table_select (&leases, session, "1 = 0", NULL);

  return (any_agent != NULL && any_lease != NULL)
         || (session->driver->begin (session, error)
             && mr_own_table_create (&agents, session, error)
             && mr_own_table_create (&leases, session, error)
             && session->driver->commit (session, error));
}

MrLeaseStore *
mr_lease_store_open (const MrLeasePlace *place, const char *agent, GCancellable *cancellable,
                     GError **error)
{
  g_autoptr (MrLocation) location = mr_location_copy (place->location);
  MrLeaseStore *self;
  MrSession *session;

  if (place->is_local && g_mkdir_with_parents (place->folder, 0777) != 0)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot make the folder “%s” for leases: %s."),
                         place->folder, g_strerror (errno));
  location->tag = g_strdup (agent);
  session = location->driver->open (location, MR_ACCESS_WRITE, cancellable, error);
  if (session == NULL)
    return NULL;
  self = g_new0 (MrLeaseStore, 1);
  self->place = place;
  self->agent = agent;
  self->session = session;
  self->agents = mr_own_table_dup_name (&agents, session);
  self->leases = mr_own_table_dup_name (&leases, session);
  self->living = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  session->parameters = self->parameters =
      g_hash_table_new_full (g_str_hash, g_str_equal, NULL, g_free);
  session->patience = place->is_local ? G_TIME_SPAN_SECOND : 0;
  bind (self, "mr_agent", agent);
  if (show_life (self, error) && create_tables (session, error))
    return self;
  mr_lease_store_free (self);
  return NULL;
}

void
mr_lease_store_free (MrLeaseStore *self)
{
  mr_session_close (self->session);
  g_clear_pointer (&self->life, mr_process_lock_free);
  g_hash_table_unref (self->parameters);
  g_hash_table_unref (self->living);
  g_free (self->agents);
  g_free (self->leases);
  g_free (self);
}

G_GNUC_PRINTF (4, 5)
static gboolean
change (MrLeaseStore *self, gint64 *out_rows, GError **error, const char *format, ...)
{
  g_autofree char *sql = NULL;
  va_list arguments;

  va_start (arguments, format);
  sql = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return self->session->driver->execute (self->session, sql, out_rows, error);
}

gboolean
mr_lease_store_beat (MrLeaseStore *self, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autofree char *host = NULL;
  gint64 n_rows = 0;

  if (!change (self, &n_rows, &failure, "UPDATE %s SET beat = beat + 1 WHERE id = :mr_agent",
               self->agents))
    {
      /* An agent may be paused in the middle of its beat. Reading finds that out. */
      if (self->place->is_local && failure->code == MR_ERROR_BUSY)
        return TRUE;
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  self->worked = g_get_monotonic_time ();
  if (n_rows > 0)
    return TRUE;
  host = g_strdup_printf ("%s, process %d", g_get_host_name (), (int) getpid ());
  bind (self, "mr_text", host);
  return change (self, NULL, error, "INSERT INTO %s VALUES (:mr_agent, :mr_text, 0)", self->agents);
}

static char *
dup_text (const MrValue *value)
{
  return value->kind == MR_KIND_TEXT ? g_strndup (value->text, value->length) : g_strdup ("");
}

GHashTable *
mr_lease_store_list (MrLeaseStore *self, GError **error)
{
  g_autoptr (MrBatch) rows = mr_own_table_select (&leases, self->session, NULL, error);
  GHashTable *all;

  if (rows == NULL)
    return NULL;
  all = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      g_autofree char *tag = dup_text (&row[0]);
      g_autofree char *name = dup_text (&row[1]);
      g_autofree char *agent = dup_text (&row[2]);
      const MrLease *twin = g_hash_table_lookup (all, name);
      MrLease lease = { .epoch = row[3].integer,
                        .memo = { row[4].integer, row[5].integer, row[6].integer,
                                  row[7].integer } };

      /* A tag goes into the names of files and locks. */
      if (!g_uuid_string_is_valid (tag) || (twin != NULL && strcmp (twin->tag, tag) < 0))
        continue;
      g_strlcpy (lease.tag, tag, sizeof lease.tag);
      g_strlcpy (lease.agent, agent, sizeof lease.agent);
      g_hash_table_insert (all, g_steal_pointer (&name), g_memdup2 (&lease, sizeof lease));
    }
  return all;
}

static gboolean
ask_alive (MrLeaseStore *self, const char *id, gboolean *out_alive, GError **error)
{
  g_autofree char *name = g_strconcat ("agent ", id, NULL);

  if (!self->place->is_local)
    return self->session->driver->is_locked (self->session, name, out_alive, error);
  *out_alive = mr_process_lock_is_held (self->place->folder, id);
  return TRUE;
}

/* Only its end frees the write lock of a file that a paused process holds. */
static gboolean
forget (MrLeaseStore *self, const char *id, gboolean alive, gint64 patience, GError **error)
{
  MrProcessLock *lock = NULL;

  if (self->place->is_local && (!alive || g_get_monotonic_time () - self->worked > patience / 2))
    lock = mr_process_lock_seize (self->place->folder, id, NULL);
  g_clear_pointer (&lock, mr_process_lock_free);
  bind (self, "mr_text", id);
  return change (self, NULL, error, "DELETE FROM %s WHERE id = :mr_text", self->agents);
}

GHashTable *
mr_lease_store_list_living (MrLeaseStore *self, gint64 patience, GError **error)
{
  gint64 now = g_get_monotonic_time ();
  g_autoptr (MrBatch) rows = mr_own_table_select (&agents, self->session, NULL, error);
  g_autoptr (GHashTable) before = self->living;

  self->living = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      g_autofree char *id = dup_text (&row[0]);
      const Sighting *last = g_hash_table_lookup (before, id);
      Sighting seen = last != NULL && last->beat == row[2].integer
                          ? *last
                          : (Sighting){ row[2].integer, g_get_monotonic_time () };
      gboolean alive;

      if (g_str_equal (id, self->agent) || !g_uuid_string_is_valid (id))
        continue;
      if (!ask_alive (self, id, &alive, error))
        return NULL;
      if (alive && now - seen.since < patience)
        g_hash_table_insert (self->living, g_steal_pointer (&id), g_memdup2 (&seen, sizeof seen));
      else if (!forget (self, id, alive, patience, error))
        return NULL;
    }
  return rows != NULL ? self->living : NULL;
}

gboolean
mr_lease_store_add (MrLeaseStore *self, const char *name, GError **error)
{
  g_autofree char *tag = g_uuid_string_random ();

  bind (self, "mr_tag", tag);
  bind (self, "mr_text", name);
  return change (self, NULL, error, "INSERT INTO %s VALUES (:mr_tag, :mr_text, '', 0, 0, 0, 0, 0)",
                 self->leases);
}

gboolean
mr_lease_store_swap (MrLeaseStore *self, const MrLease *lease, gint64 epoch, gboolean *out_done,
                     GError **error)
{
  const MrMemo *memo = &lease->memo;
  gint64 n_rows = 0;
  gboolean done;

  bind (self, "mr_tag", lease->tag);
  bind (self, "mr_text", lease->agent);
  done = change (self, &n_rows, error,
                 "UPDATE %s SET agent = :mr_text, epoch = " NUMBER ", schedule = " NUMBER
                 ", served = " NUMBER ", running = " NUMBER ", stopped = " NUMBER
                 " WHERE tag = :mr_tag AND epoch = " NUMBER,
                 self->leases, lease->epoch, memo->schedule, memo->served, memo->running,
                 memo->stopped, epoch);
  *out_done = n_rows > 0;
  return done;
}

gboolean
mr_lease_store_resign (MrLeaseStore *self, GError **error)
{
  return change (self, NULL, error, "DELETE FROM %s WHERE id = :mr_agent", self->agents);
}

gboolean
mr_lease_confirm (MrSession *session, const char *tag, gint64 epoch, GError **error)
{
  g_autofree char *text = mr_dialect_quote_text (session->driver->syntax->get_dialect (), tag);
  g_autofree char *condition = g_strdup_printf ("tag = %s AND epoch = " NUMBER, text, epoch);
  g_autoptr (MrBatch) rows = mr_own_table_select (&leases, session, condition, error);

  return rows != NULL
         && (rows->n_rows > 0
             || mr_fail (error, MR_ERROR_CONFLICT,
                         _ ("Another agent has taken this load over, so this one leaves it.")));
}
