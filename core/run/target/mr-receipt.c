#include "run/target/mr-receipt.h"

#include "run/load/mr-step-run.h"
#include "run/target/mr-seal.h"

/* A receipt is kept among the positions, which each cycle reads anyway, and goes with its group. */
#define BATCH_ID "0"
#define UNKNOWN "-"
/* An older time is only too careful, so most cycles need not write one. */
#define BUSY_EVERY G_TIME_SPAN_SECOND
#define IDLE_EVERY (10 * G_TIME_SPAN_SECOND)
/* A longer cycle may have taken only a part of a stream that it cannot keep up with. */
#define CAUGHT_UP (150 * G_TIME_SPAN_MILLISECOND)

const MrValue *
mr_receipt_look_up (gconstpointer sessions, const char *name)
{
  return mr_sessions_get_parameter (sessions, name);
}

static gboolean
add_parts (GChecksum *checksum, const MrFeed *feed, MrSessions *sessions)
{
  MrSession *session = mr_sessions_get (sessions, feed->place, NULL);
  g_autoptr (MrReader) reader =
      session != NULL ? session->driver->list_parts (session, feed->datastore, NULL) : NULL;
  g_autoptr (MrBatch) parts = reader != NULL ? mr_reader_collect (reader, 0, NULL) : NULL;

  for (guint i = 0; parts != NULL && i < parts->n_rows * parts->n_columns; i++)
    {
      g_autofree char *text = mr_value_to_string (&parts->values[i]);

      if (text == NULL)
        return FALSE;
      g_checksum_update (checksum, (const guchar *) text, (gssize) strlen (text) + 1);
    }
  g_checksum_update (checksum, (const guchar *) "\n", 1);
  return parts != NULL;
}

char *
mr_receipt_mark_files (const MrPlan *plan, MrSessions *sessions)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_SHA256);

  for (guint i = 0; i < plan->feeds->len; i++)
    {
      const MrFeed *feed = plan->feeds->pdata[i];

      if (feed->place->driver->events != NULL
          || (feed->place->driver->list_parts != NULL && !add_parts (checksum, feed, sessions)))
        return NULL;
    }
  return g_strdup (g_checksum_get_string (checksum));
}

MrReceipt
mr_receipt_begin (const MrLoad *load)
{
  MrReceipt self = { .strategy = load->plan->strategy, .as_of = g_get_real_time () };
  g_autofree char *files = NULL;
  gboolean wanted = FALSE;

  for (guint i = 0; !wanted && i < load->mappings->len; i++)
    wanted = mr_mapping_is_aggregate (load->mappings->pdata[i]);
  files = wanted ? mr_receipt_mark_files (load->plan, load->sessions) : NULL;
  g_strlcpy (self.files, files != NULL ? files : UNKNOWN, sizeof self.files);
  return self;
}

static char *
dup_name (const MrDatastore *table)
{
  g_autofree char *resource = g_utf8_strdown (mr_datastore_get_resource (table), -1);

  return g_strconcat ("receipt of ", resource, NULL);
}

static gboolean
parse (const char *text, MrReceipt *self)
{
  g_auto (GStrv) words = g_strsplit (text != NULL ? text : "", ",", 0);

  if (g_strv_length (words) != 5 || !mr_strategy_parse (words[3], &self->strategy, NULL))
    return FALSE;
  g_strlcpy (self->signature, words[0], sizeof self->signature);
  g_strlcpy (self->files, words[1], sizeof self->files);
  g_strlcpy (self->seal, words[4], sizeof self->seal);
  return g_ascii_string_to_signed (words[2], 10, 1, G_MAXINT64, &self->as_of, NULL);
}

/* Returns: (transfer full): the id and the text of each receipt under @name. */
static MrBatch *
list (MrSessions *sessions, MrSession *session, const char *name, GError **error)
{
  g_autofree char *table = session->driver->syntax->table_name ("mr_position", MR_TABLE_STATE);
  g_autofree char *sql =
      g_strdup_printf ("SELECT id, reached FROM %s WHERE feed = :mr_feed", table);
  g_autoptr (GArray) fields = mr_fields_new ();

  mr_fields_add (fields, "id", mr_type_of (MR_KIND_TEXT));
  mr_fields_add (fields, "reached", mr_type_of (MR_KIND_TEXT));
  mr_sessions_bind (sessions, "mr_feed", name);
  return mr_session_fetch (session, sql, fields, 0, error);
}

static char *
dup_id (const MrBatch *rows, guint index)
{
  char *id = mr_value_to_string (mr_batch_get_row (rows, index));

  return id != NULL ? g_strcanon (id, "0123456789abcdef", '0') : g_strdup (BATCH_ID);
}

gboolean
mr_receipt_read (MrSessions *sessions, MrSession *session, const MrDatastore *table,
                 MrReceipt *out_receipt, GError **error)
{
  g_autofree char *name = dup_name (table);
  g_autoptr (MrBatch) rows = list (sessions, session, name, error);
  g_autofree char *text = NULL;
  g_autofree char *id = NULL;

  if (rows == NULL)
    return FALSE;
  text = rows->n_rows == 1 ? mr_value_to_string (&rows->values[1]) : NULL;
  if (!parse (text, out_receipt))
    return mr_fail (error, MR_ERROR_NOT_FOUND, _ ("“%s” has no record of a load."),
                    table->object.name);
  id = dup_id (rows, 0);
  g_strlcpy (out_receipt->group, g_str_equal (id, BATCH_ID) ? "" : id, sizeof out_receipt->group);
  return TRUE;
}

/* Each is deleted by its whole key, so that no rows of other loads are locked. */
static gboolean
take_away (MrSessions *sessions, MrSession *session, const char *name, GError **error)
{
  g_autofree char *table = session->driver->syntax->table_name ("mr_position", MR_TABLE_STATE);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) rows = list (sessions, session, name, &failure);

  if (rows == NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      g_autofree char *id = dup_id (rows, i);

      if (!mr_session_run (session, error, "DELETE FROM %s WHERE id = '%s' AND feed = :mr_feed",
                           table, id))
        return FALSE;
    }
  return TRUE;
}

/* Returns: (transfer full) (nullable): the signature, if the table holds just the mapping's rows.
 */
static char *
sign (const MrLoad *load, const MrTarget *target)
{
  MrPlanOptions options = mr_sessions_get_plan_options (load->sessions);

  for (guint i = 0; i < load->plan->reads->len; i++)
    if (((MrRead *) load->plan->reads->pdata[i])->place->driver->events != NULL)
      return NULL;
  if (!mr_mapping_is_aggregate (target->mapping) || target->turns != NULL || target->partial
      || target->outbox != NULL || options.chunk != NULL)
    return NULL;
  return mr_aggregate_sign (load->project, target->mapping, &options, mr_receipt_look_up,
                            load->sessions);
}

static gboolean
may_lag (const MrReceipt *begun, const MrPlan *plan)
{
  gboolean logged = FALSE;

  for (guint i = 0; i < plan->feeds->len; i++)
    logged |= ((MrFeed *) plan->feeds->pdata[i])->logged;
  return logged && plan->strategy == MR_STRATEGY_REALTIME
         && g_get_real_time () - begun->as_of > CAUGHT_UP;
}

static gboolean
leave (const MrReceipt *begun, const MrLoad *load, const MrTarget *target, const MrGroup *group,
       GHashTable *stored, gboolean first, gboolean changed, GError **error)
{
  MrSession *session = mr_sessions_get (load->sessions, target->engine, NULL);
  g_autofree char *name = dup_name (target->datastore);
  MrReceipt former = { 0 };
  gboolean had = stored != NULL && parse (g_hash_table_lookup (stored, name), &former);
  gboolean due = had
                 && (!g_str_equal (former.files, begun->files) || former.strategy != begun->strategy
                     || (changed && first)
                     || (begun->as_of - former.as_of > (changed ? BUSY_EVERY : IDLE_EVERY)
                         && (first || !may_lag (begun, load->plan))));
  g_autofree char *signature = due || first ? sign (load, target) : NULL;
  g_autofree char *seal = NULL;
  g_autofree char *text = NULL;

  if (signature == NULL)
    return (stored != NULL && !(had && first)) || take_away (load->sessions, session, name, error);
  if (!due && g_str_equal (signature, former.signature))
    return TRUE;
  if ((seal = mr_seal_make (load->project, session, target, group != NULL, error)) == NULL)
    return FALSE;
  text = g_strdup_printf ("%s,%s,%" G_GINT64_FORMAT ",%s,%s", signature, begun->files, begun->as_of,
                          mr_strategy_get_name (begun->strategy), seal);
  /* A server has had its tables made in a commit of their own. */
  return (group != NULL || session->driver->syntax->is_remote
          || mr_group_create_tables (session, error))
         && (had || take_away (load->sessions, session, name, error))
         && mr_group_set_position (group != NULL ? group : &(MrGroup){ .id = (char *) BATCH_ID },
                                   load->sessions, session, name, text, error);
}

/* Only aggregates leave receipts, so one question spares most batches one for each target. */
static gboolean
may_hold_any (const MrLoad *load, const MrPlace *engine)
{
  MrSession *session = mr_sessions_get (load->sessions, engine, NULL);
  g_autofree char *table = session->driver->syntax->table_name ("mr_position", MR_TABLE_STATE);
  g_autofree char *sql =
      g_strdup_printf ("SELECT 1 FROM %s WHERE feed LIKE 'receipt of %%'", table);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) row = mr_session_fetch (session, sql, NULL, 1, &failure);

  return row != NULL ? row->n_rows > 0 : failure->code != MR_ERROR_NOT_FOUND;
}

gboolean
mr_receipt_leave (const MrReceipt *begun, const MrLoad *load, const MrGroup *group,
                  GHashTable *stored, gboolean first, gboolean changed, GError **error)
{
  const MrPlace *asked = NULL;
  gboolean any = TRUE;

  for (guint i = 0; !load->options->dry_run && i < load->plan->targets->len; i++)
    {
      const MrTarget *target = load->plan->targets->pdata[i];
      gboolean is_aggregate = mr_mapping_is_aggregate (target->mapping);

      if (target->place != target->engine || target->place->driver->cluster != NULL)
        continue;
      if (stored == NULL && !is_aggregate && asked != target->engine
          && load->plan->targets->len > 1)
        any = may_hold_any (load, asked = target->engine);
      if ((is_aggregate || (stored == NULL ? any : first))
          && !leave (begun, load, target, group, stored, first || stored == NULL, changed, error))
        return FALSE;
    }
  return TRUE;
}
