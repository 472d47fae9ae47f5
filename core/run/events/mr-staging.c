#include "run/events/mr-staging.h"

#include "base/mr-calendar.h"
#include "run/load/mr-step-run.h"
#include "run/target/mr-group.h"

#define POSITION "entry "
#define LONGEST_STEM 32
#define PURGE_AT_ONCE 50000

static const MrOwnTable queue_table = {
  "mr_queue",
  "id",
  { { "id", MR_KIND_TEXT },
    { "name", MR_KIND_TEXT },
    { "first_entry", MR_KIND_INTEGER },
    { "last_entry", MR_KIND_INTEGER },
    { "settled", MR_KIND_INTEGER },
    { "batch", MR_KIND_INTEGER },
    { "held", MR_KIND_BOOLEAN },
    { "offsets", MR_KIND_TEXT } },
};

static const MrOwnTable entry_table = {
  NULL,
  "number",
  { { "number", MR_KIND_INTEGER },
    { "queue", MR_KIND_TEXT },
    { "batch", MR_KIND_INTEGER },
    { "received", MR_KIND_TIMESTAMPTZ },
    { "id", MR_KIND_TEXT },
    { "part", MR_KIND_TEXT },
    { "part_offset", MR_KIND_INTEGER },
    { "size", MR_KIND_INTEGER },
    { "print", MR_KIND_INTEGER },
    { "doubtful", MR_KIND_BOOLEAN },
    { "body_sum", MR_KIND_INTEGER },
    { "body", MR_KIND_BYTES } },
};

/* Ids and offsets are letters and digits, so both go into statements as they are. */
MrStaging *
mr_staging_new (MrSession *session, const char *name)
{
  MrStaging *self = g_new0 (MrStaging, 1);
  g_autofree char *stem = g_ascii_strdown (name, (gssize) MIN (strlen (name), LONGEST_STEM));

  self->session = session;
  self->name = g_strdup (name);
  self->id = g_compute_checksum_for_string (G_CHECKSUM_SHA256, name, -1);
  self->id[10] = '\0';
  self->entries = entry_table;
  self->entries.name = g_strdup_printf (
      "mr_events_%s_%s", g_strcanon (stem, G_CSET_a_2_z G_CSET_DIGITS, '_'), self->id);
  self->table = mr_own_table_dup_name (&self->entries, session);
  self->first = 1;
  self->offsets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  return self;
}

void
mr_staging_free (MrStaging *self)
{
  g_free (self->name);
  g_free (self->id);
  g_free ((char *) self->entries.name);
  g_free (self->table);
  g_hash_table_unref (self->offsets);
  g_free (self);
}

static void
parse_offsets (MrStaging *self, const MrValue *value)
{
  g_autofree char *text = mr_value_to_string (value);
  g_auto (GStrv) words = g_strsplit_set (text != NULL ? text : "", "= ", -1);

  g_hash_table_remove_all (self->offsets);
  for (guint i = 0; words[i] != NULL && words[i + 1] != NULL; i += 2)
    g_hash_table_insert (
        self->offsets, g_strcanon (g_strdup (words[i]), G_CSET_a_2_z G_CSET_DIGITS, '0'),
        g_memdup2 (&(gint64){ g_ascii_strtoll (words[i + 1], NULL, 10) }, sizeof (gint64)));
}

gboolean
mr_staging_look (MrStaging *self, GError **error)
{
  g_autofree char *condition = g_strdup_printf ("id = '%s'", self->id);
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) rows = mr_own_table_select (&queue_table, self->session, condition, &failure);

  if (rows == NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  self->exists = rows != NULL && rows->n_rows > 0;
  if (!self->exists)
    return TRUE;
  self->first = rows->values[2].integer;
  self->last = rows->values[3].integer;
  self->settled = rows->values[4].integer;
  self->batch = rows->values[5].integer;
  self->held = rows->values[6].integer != 0;
  parse_offsets (self, &rows->values[7]);
  return TRUE;
}

static gboolean
begin (MrSession *session, GError **error)
{
  session->sees_latest = TRUE;
  return session->driver->begin (session, error);
}

static gboolean
create_once (MrStaging *self, GError **error)
{
  MrSession *session = self->session;
  const MrValue row[] = { mr_value_text (self->id),    mr_value_text (self->name),
                          mr_value_integer (1),        mr_value_integer (0),
                          mr_value_integer (0),        mr_value_integer (0),
                          { .kind = MR_KIND_BOOLEAN }, mr_value_text ("") };
  g_autoptr (MrBatch) rows = mr_batch_new (G_N_ELEMENTS (row));

  mr_batch_copy_row (rows, row);
  if (begin (session, error) && mr_own_table_create (&queue_table, session, error)
      && mr_own_table_create (&self->entries, session, error)
      && mr_own_table_index (&self->entries, session, "print", error)
      && mr_staging_look (self, error)
      && (self->exists || mr_own_table_insert (&queue_table, session, rows, error))
      && session->driver->commit (session, error))
    return mr_staging_look (self, error);
  session->driver->rollback (session);
  return FALSE;
}

/* Of two runners that try at once one fails, and then finds it there. */
gboolean
mr_staging_create (MrStaging *self, GError **error)
{
  return create_once (self, NULL) || create_once (self, error);
}

gboolean
mr_staging_begin (MrStaging *self, GError **error)
{
  g_autofree char *table = mr_own_table_dup_name (&queue_table, self->session);

  return begin (self->session, error)
         && (!self->session->driver->syntax->is_remote
             || mr_session_run (self->session, error, "UPDATE %s SET batch = batch WHERE id = '%s'",
                                table, self->id))
         && mr_staging_look (self, error)
         && (self->exists
             || mr_fail (error, MR_ERROR_DRIFT, _ ("The journal “%s” has been removed from “%s”."),
                         self->name, self->session->location->connection));
}

gboolean
mr_staging_commit (MrStaging *self, GError **error)
{
  g_autofree char *table = mr_own_table_dup_name (&queue_table, self->session);
  g_autoptr (GString) offsets = g_string_new (NULL);
  GHashTableIter iter;
  gpointer part, offset;

  for (g_hash_table_iter_init (&iter, self->offsets);
       g_hash_table_iter_next (&iter, &part, &offset);)
    g_string_append_printf (offsets, "%s%s=%lld", offsets->len > 0 ? " " : "", (char *) part,
                            (long long) *(gint64 *) offset);
  return mr_session_run (self->session, error,
                         "UPDATE %s SET first_entry = %lld, last_entry = %lld, settled = %lld, "
                         "batch = %lld, held = %s, offsets = '%s' WHERE id = '%s'",
                         table, (long long) self->first, (long long) self->last,
                         (long long) self->settled, (long long) self->batch,
                         self->held ? "true" : "false", offsets->str, self->id)
         && self->session->driver->commit (self->session, error);
}

/* @columns are indexes of entries' columns, up to a negative one. */
G_GNUC_PRINTF (4, 5)
static MrReader *
select_entries (MrStaging *self, const int *columns, GError **error, const char *format, ...)
{
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (GString) sql = g_string_new (NULL);
  va_list arguments;

  for (; *columns >= 0; columns++)
    {
      const char *name = entry_table.columns[*columns].name;

      g_string_append_printf (sql, "%s%s", sql->len > 0 ? ", " : "SELECT ", name);
      mr_fields_add (fields, name, mr_type_of (entry_table.columns[*columns].kind));
    }
  g_string_append_printf (sql, " FROM %s WHERE ", self->table);
  va_start (arguments, format);
  g_string_append_vprintf (sql, format, arguments);
  va_end (arguments);
  return self->session->driver->query (self->session, sql->str, fields, error);
}

/* Takes @reader, which may be NULL. */
static MrBatch *
collect (MrReader *reader, GError **error)
{
  g_autoptr (MrReader) owned = reader;

  return reader != NULL ? mr_reader_collect (owned, 0, error) : NULL;
}

MrReader *
mr_staging_read (MrStaging *self, gint64 from, gint64 to, GError **error)
{
  return select_entries (self,
                         (const int[]){ MR_ENTRY_NUMBER, MR_ENTRY_RECEIVED, MR_ENTRY_ID,
                                        MR_ENTRY_SIZE, MR_ENTRY_BODY, MR_ENTRY_DOUBTFUL, -1 },
                         error, "number > %lld AND number <= %lld ORDER BY number",
                         (long long) from, (long long) to);
}

MrBatch *
mr_staging_find (MrStaging *self, const char *prints, GError **error)
{
  return collect (
      select_entries (self,
                      (const int[]){ MR_ENTRY_ID, MR_ENTRY_SUM, MR_ENTRY_PART, MR_ENTRY_SIZE, -1 },
                      error, "print IN (%s) ORDER BY number + 0", prints),
      error);
}

static void
known_event_clear (gpointer data)
{
  g_free (((MrKnownEvent *) data)->part);
}

GArray *
mr_staging_recall (MrStaging *self, const char *id, GError **error)
{
  g_autofree char *print = g_strdup_printf ("%lld", (long long) mr_event_sum (0, id, strlen (id)));
  g_autoptr (MrBatch) rows = self->exists ? mr_staging_find (self, print, error) : mr_batch_new (1);
  MrValue wanted = mr_value_text (id);
  GArray *known;

  if (rows == NULL)
    return NULL;
  known = g_array_new (FALSE, FALSE, sizeof (MrKnownEvent));
  g_array_set_clear_func (known, known_event_clear);
  for (guint i = 0; i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);

      if (mr_value_compare (row, &wanted) == 0)
        g_array_append_vals (
            known, &(MrKnownEvent){ mr_value_to_string (&row[2]), row[3].integer, row[1].integer },
            1);
    }
  return known;
}

MrBatch *
mr_staging_count_equals (MrStaging *self, const char *prints, gint64 horizon, GError **error)
{
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autofree char *sql = g_strdup_printf (
      "SELECT print, count(CASE WHEN number <= %lld THEN 1 END) - count(CASE WHEN number > %lld "
      "THEN doubtful END) FROM %s WHERE print IN (%s) GROUP BY print",
      (long long) horizon, (long long) horizon, self->table, prints);

  mr_fields_add (fields, "print", mr_type_of (MR_KIND_INTEGER));
  mr_fields_add (fields, "count", mr_type_of (MR_KIND_INTEGER));
  return collect (self->session->driver->query (self->session, sql, fields, error), error);
}

MrValue *
mr_staging_dup_time (MrStaging *self, gint64 number, GError **error)
{
  g_autoptr (MrBatch) row = collect (select_entries (self, (const int[]){ MR_ENTRY_RECEIVED, -1 },
                                                     error, "number = %lld", (long long) number),
                                     error);

  return row != NULL && row->n_rows > 0 ? mr_value_dup (row->values) : NULL;
}

char *
mr_staging_dup_position (const MrStaging *self, gint64 number)
{
  return g_strdup_printf (POSITION "%lld of %s", (long long) number, self->name);
}

/* Returns: (nullable): the journal that @position is in. */
static const char *
split_position (const char *position, gint64 *out_number)
{
  char *end;

  if (position == NULL || !g_str_has_prefix (position, POSITION))
    return NULL;
  *out_number = g_ascii_strtoll (position + strlen (POSITION), &end, 10);
  return g_str_has_prefix (end, " of ") ? end + strlen (" of ") : NULL;
}

gint64
mr_staging_parse_position (const MrStaging *self, const char *position)
{
  gint64 number = -1;

  return g_strcmp0 (split_position (position, &number), self->name) == 0 ? number : -1;
}

static void
mark_clear (gpointer data)
{
  MrStagingMark *self = data;

  g_free (self->group);
  g_free (self->feed);
  g_free (self->journal);
}

GArray *
mr_staging_list_marks (MrStaging *self, GError **error)
{
  g_autoptr (GError) failure = NULL;
  g_autoptr (MrBatch) rows = mr_group_list_positions (self->session, &failure);
  GArray *marks;

  if (rows == NULL && failure->code != MR_ERROR_NOT_FOUND)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return NULL;
    }
  marks = g_array_new (FALSE, FALSE, sizeof (MrStagingMark));
  g_array_set_clear_func (marks, mark_clear);
  for (guint i = 0; rows != NULL && i < rows->n_rows; i++)
    {
      const MrValue *row = mr_batch_get_row (rows, i);
      g_autofree char *position = mr_value_to_string (&row[2]);
      gint64 reached = 0;
      const char *journal = split_position (position, &reached);

      if (journal != NULL)
        g_array_append_vals (marks,
                             &(MrStagingMark){ mr_value_to_string (&row[0]),
                                               mr_value_to_string (&row[1]), g_strdup (journal),
                                               reached },
                             1);
    }
  return marks;
}

/* Entries are in the order of their times. Returns: the last up to @high that is older than
 * @cutoff, or -1 on failure. */
static gint64
find_expired (MrStaging *self, gint64 high, gint64 cutoff, GError **error)
{
  MrScratch scratch;
  MrValue limit = { .kind = MR_KIND_TIMESTAMPTZ, .text = scratch.text };
  gint64 low = self->first - 1;

  limit.length = (guint32) mr_timestamptz_format (cutoff, scratch.text);
  for (gint64 probe = self->first; low < high; probe = low + (high - low + 1) / 2)
    {
      g_autoptr (GError) failure = NULL;
      g_autofree MrValue *time = mr_staging_dup_time (self, probe, &failure);

      if (failure != NULL)
        {
          g_propagate_error (error, g_steal_pointer (&failure));
          return -1;
        }
      if (time == NULL || mr_value_compare (time, &limit) < 0)
        low = probe;
      else
        high = probe - 1;
    }
  return low;
}

gboolean
mr_staging_purge (MrStaging *self, gint64 retention, gboolean keeps_ids, GError **error)
{
  g_autoptr (GArray) marks =
      mr_staging_look (self, error) ? mr_staging_list_marks (self, error) : NULL;
  gint64 high = self->settled;
  gboolean any = FALSE;

  for (guint i = 0; marks != NULL && i < marks->len; i++)
    if (g_str_equal (g_array_index (marks, MrStagingMark, i).journal, self->name))
      {
        high = MIN (high, g_array_index (marks, MrStagingMark, i).reached);
        any = TRUE;
      }
  if (!any)
    return marks != NULL;
  if ((high = find_expired (self, high, g_get_real_time () - retention, error)) < 0)
    return FALSE;
  while (self->first <= high)
    {
      gint64 from;

      if (!mr_staging_begin (self, error))
        return FALSE;
      from = self->first;
      self->first = MAX (from, MIN (high + 1, from + PURGE_AT_ONCE));
      if (!mr_session_run (self->session, error,
                           keeps_ids
                               ? "UPDATE %s SET body = NULL WHERE number >= %lld AND number < %lld"
                               : "DELETE FROM %s WHERE number >= %lld AND number < %lld",
                           self->table, (long long) from, (long long) self->first)
          || !mr_staging_commit (self, error))
        return FALSE;
    }
  return TRUE;
}
