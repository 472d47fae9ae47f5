#include "run/target/mr-ferry.h"

#include "drivers/mr-location.h"
#include "plan/target/mr-outbox.h"
#include "run/load/mr-load.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-compaction.h"

/* An attempt ends early where another writer comes first. */
#define MAX_ATTEMPTS 4
/* Is recorded in the place of a snapshot, if others have written beside the cycle. */
#define DISTURBED "disturbed"

typedef struct
{
  const MrFerry *ferry;
  const MrOutbox *outbox;
  gboolean resumes;
  MrSession *keeper, *cluster;
  gint64 loaded,
      relayed;    /* the numbers of the last cycle, and of the last that is known to be there */
  char *snapshot; /* (nullable): the table's after that one */
} Crossing;

static void
crossing_clear (Crossing *self)
{
  g_clear_pointer (&self->keeper, mr_session_close);
  g_clear_pointer (&self->cluster, mr_session_close);
  g_clear_pointer (&self->snapshot, g_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Crossing, crossing_clear)

static MrSession *
open_session (const MrFerry *self, const char *connection, MrAccess access, GError **error)
{
  g_autoptr (MrLocation) location =
      mr_location_new (self->project, connection, self->options.context, error);

  return location != NULL ? location->driver->open (location, access, self->cancellable, error)
                          : NULL;
}

static char *
name_table (const Crossing *self, const char *resource)
{
  return self->keeper->driver->syntax->table_name (resource, MR_TABLE_STATE);
}

static gboolean
read_record (Crossing *self, GError **error)
{
  g_autofree char *table = name_table (self, mr_datastore_get_resource (self->outbox->cycles));
  g_autofree char *sql =
      g_strdup_printf ("SELECT mr_loaded, mr_relayed, mr_snapshot FROM %s", table);
  g_autoptr (MrBatch) row = mr_session_fetch (self->keeper, sql, NULL, 1, error);

  if (row == NULL)
    return FALSE;
  if (row->n_rows == 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("Its record of cycles was emptied. Run the mapping with --full."));
  self->loaded = row->values[0].integer;
  self->relayed = row->values[1].integer;
  g_free (self->snapshot);
  self->snapshot = mr_value_to_string (&row->values[2]);
  return TRUE;
}

/* A cycle that was loaded meanwhile has asked for a whole comparison, and keeps that wish. */
static gboolean
write_record (Crossing *self, const char *snapshot, GError **error)
{
  MrSession *keeper = self->keeper;
  g_autofree char *cycles = name_table (self, mr_datastore_get_resource (self->outbox->cycles));
  g_autofree char *pending = name_table (self, self->outbox->pending);
  g_autofree char *literal =
      mr_dialect_quote_text (keeper->driver->syntax->get_dialect (), snapshot);
  g_autofree char *update =
      g_strdup_printf ("UPDATE %s SET mr_relayed = mr_loaded, mr_snapshot = %s"
                       " WHERE mr_loaded = %" G_GINT64_FORMAT,
                       cycles, literal, self->loaded);
  gint64 n_rows = 0;

  return keeper->driver->begin (keeper, error)
         && keeper->driver->execute (keeper, update, &n_rows, error)
         && (n_rows == 0 || mr_session_run (keeper, error, "DELETE FROM %s", pending))
         && keeper->driver->commit (keeper, error);
}

/* A table that is missing has the snapshot "", as has one that was never written. */
static gboolean
trace (const Crossing *self, const char *since, MrTrace *out, GError **error)
{
  g_autoptr (GError) failure = NULL;

  if (self->cluster->driver->cluster->trace (self->cluster, self->outbox->target, since, out,
                                             &failure))
    return TRUE;
  *out = (MrTrace){ .writes = -1 };
  if (failure->code == MR_ERROR_NOT_FOUND)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static gint64
count_written (const MrCounts *counts)
{
  return counts->inserted + counts->updated + counts->deleted;
}

/* Notes the table's snapshot, if at most @own writes lie between it and @before. */
static gboolean
settle (Crossing *self, const MrLoad *load, const char *before, gint64 own, GError **error)
{
  const MrTargetFacts *facts = load->facts->pdata[0];
  MrTrace written, compacted;

  if (!trace (self, before, &written, error))
    return FALSE;
  if (written.writes < 0 || written.writes > own)
    return write_record (self, DISTURBED, error);
  if (!write_record (self, written.snapshot, error))
    return FALSE;
  if (written.writes == 0
      || !mr_compaction_consider (self->cluster, self->outbox->target, facts->adopted, &written,
                                  load->sessions))
    return TRUE;
  return trace (self, written.snapshot, &compacted, error)
         && (compacted.writes != 0 || write_record (self, compacted.snapshot, error));
}

static gboolean
apply (Crossing *self, gboolean whole, const MrTrace *found, GError **error)
{
  const MrFerry *ferry = self->ferry;
  MrShipment shipment = { self->outbox, whole };
  MrRunOptions options = ferry->options;
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();
  g_autoptr (GPtrArray) reports = g_ptr_array_new ();
  g_autoptr (MrSessions) sessions = NULL;
  MrReport *report;
  MrCounts before;
  gboolean done;
  MrLoad load;
  guint index = 0;

  while (!g_str_equal (mr_object_get_name (ferry->mappings->pdata[index]), self->outbox->mapping))
    index++;
  report = ferry->reports->pdata[index];
  before = report->counts;
  g_ptr_array_add (mappings, ferry->mappings->pdata[index]);
  g_ptr_array_add (reports, report);
  options.strategy = MR_STRATEGY_BATCH;
  options.shipment = &shipment;
  if ((sessions = mr_sessions_new (ferry->project, &options, ferry->cancellable, error)) == NULL)
    return FALSE;
  if (whole && self->snapshot != NULL)
    mr_sessions_notice (
        sessions, _ ("%s: comparing all rows, as “%s” is not as cycle %lld left it."),
        self->outbox->mapping, self->outbox->target->object.name, (long long) self->relayed);
  mr_load_init (&load, ferry->project, mappings, sessions);
  if ((done = mr_load_prepare (&load, error)))
    {
      mr_load_use_reports (&load, reports);
      done = mr_load_run_batch (&load, error);
    }
  if (!done)
    report->counts = before;
  done = done
         && settle (self, &load, whole ? found->snapshot : self->snapshot,
                    self->resumes || *found->snapshot == '\0'
                        || count_written (&report->counts) > count_written (&before),
                    error);
  mr_load_clear (&load);
  return done;
}

static gboolean
attempt (Crossing *self, GError **error)
{
  gboolean whole;
  MrTrace found;

  if (!read_record (self, error) || !trace (self, self->snapshot, &found, error))
    return FALSE;
  /* The one write since may be that of the cycle which was cut off. */
  whole = found.writes < 0 || found.writes > (self->resumes ? 1 : 0);
  /* An outbox that is out of step may be an old copy, whose rows must first be brought up to date.
   */
  if (self->resumes && (whole || self->loaded == self->relayed))
    return TRUE;
  if (whole || self->loaded != self->relayed)
    return apply (self, whole, &found, error);
  return g_str_equal (found.snapshot, self->snapshot) || write_record (self, found.snapshot, error);
}

static gboolean
cross (const MrFerry *ferry, const MrOutbox *outbox, gboolean resumes, GError **error)
{
  g_auto (Crossing) self = { ferry, outbox, resumes };
  g_autofree char *connection = mr_datastore_dup_connection (outbox->target);
  g_autoptr (GError) failure = NULL;

  if ((self.keeper = open_session (ferry, outbox->keeper, MR_ACCESS_WRITE, error)) == NULL
      || !self.keeper->driver->lock (self.keeper, outbox->pending, error)
      || (self.cluster = open_session (ferry, connection, MR_ACCESS_WRITE, error)) == NULL)
    return FALSE;
  for (guint n = 1; !attempt (&self, &failure); n++)
    {
      if (failure->code != MR_ERROR_DEADLOCK || n == MAX_ATTEMPTS)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
      g_clear_error (&failure);
    }
  return TRUE;
}

/* An outbox that cannot be read is left for the cycle to make, or to complain of. */
static gboolean
was_cut_off (const MrFerry *ferry, const MrOutbox *outbox)
{
  g_auto (Crossing) self = { ferry, outbox };

  return (self.keeper = open_session (ferry, outbox->keeper, MR_ACCESS_READ, NULL)) != NULL
         && mr_driver_is_engine (self.keeper->driver) && read_record (&self, NULL)
         && self.loaded != self.relayed && self.snapshot != NULL;
}

static GPtrArray *
list_outboxes (const MrFerry *self)
{
  return mr_outboxes_list_for_clusters (self->project, self->options.context, self->mappings,
                                        self->options.dry_run ? MR_STRATEGY_BATCH
                                                              : self->options.strategy);
}

gboolean
mr_ferry_resume (const MrFerry *self, GError **error)
{
  g_autoptr (GPtrArray) outboxes = list_outboxes (self);

  for (guint i = 0; i < outboxes->len; i++)
    {
      g_autoptr (GError) failure = NULL;

      if (!was_cut_off (self, outboxes->pdata[i])
          || cross (self, outboxes->pdata[i], TRUE, &failure))
        continue;
      /* Any other failure may be one that only newer rows, or a newer design, can cure. */
      if (failure->code == MR_ERROR_TRANSIENT || failure->code == MR_ERROR_DEADLOCK
          || failure->code == MR_ERROR_BUSY || failure->code == MR_ERROR_CANCELLED)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
mr_ferry_carry (const MrFerry *self, GError **error)
{
  g_autoptr (GPtrArray) outboxes = list_outboxes (self);

  for (guint i = 0; i < outboxes->len; i++)
    if (!cross (self, outboxes->pdata[i], FALSE, error))
      return FALSE;
  return TRUE;
}
