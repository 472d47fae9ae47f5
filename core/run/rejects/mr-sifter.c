/* A reject is a record in a bag: its texts and then its line, each ending in NUL. The rejects that
 * are kept already go in with a negative count, so those that stay cancel out. */
#include "run/rejects/mr-sifter.h"

#include "base/mr-row-bag.h"

#define N_TEXTS (MR_REJECT_LINE - MR_REJECT_RULE + 1)
/* Past so many unreadable rows in a cycle, some are taken to be new. */
#define MOST_MET 100000
#define BUDGET (MR_ROW_BAG_BUDGET / 4)

/* What is gathered for one target. */
typedef struct
{
  MrRowBag *bag;  /* (nullable) */
  gboolean whole; /* the failing rows of the whole result are in it, and not just changes */
  gint64 n_failed, n_unreadable;
} Heap;

struct _MrSifter
{
  MrRejectSink sink;
  const MrPlan *plan;
  GCancellable *cancellable;
  GMutex mutex;
  guint n_heaps;
  Heap *heaps;        /* by target */
  GPtrArray *met;     /* by target: the ids of files' unreadable rows, until they are found kept */
  GHashTable *begun;  /* "datastore\npart", for those that were read afresh in this cycle */
  GHashTable *listed; /* the same for those that exist, and the name of each datastore listed */
};

/* @texts are by MrRejectColumn, from the rule on. NULL is stored as no text. */
static gboolean
add_record (MrSifter *self, Heap *heap, const char *const *texts, gint64 count, GError **error)
{
  g_autofree MrRecord *record = NULL;
  gsize length = 0;
  char *at;

  for (guint i = 0; i < N_TEXTS; i++)
    length += (texts[i] != NULL ? strlen (texts[i]) : 0) + 1;
  record = g_malloc0 (sizeof *record + length + 8);
  at = (char *) record->bytes;
  for (guint i = 0; i < N_TEXTS; i++)
    at = g_stpcpy (at, texts[i] != NULL ? texts[i] : "") + 1;
  record->count = count;
  mr_record_seal (record, length, length);
  if (heap->bag == NULL)
    heap->bag = mr_row_bag_new (BUDGET, self->cancellable);
  return mr_row_bag_add (heap->bag, record, error);
}

static gboolean
takes (const MrCheck *check, const char *datastore)
{
  return check != NULL
         && g_ptr_array_find_with_equal_func (check->sources, datastore, g_str_equal, NULL);
}

/* A row stays the same reject on another line, and whichever rules it breaks. */
static gint64
identify (const char *texts, gsize length)
{
  g_autoptr (GChecksum) checksum = g_checksum_new (G_CHECKSUM_MD5);
  guint8 digest[16];
  gsize size = sizeof digest;
  guint64 id = 0;

  g_checksum_update (checksum, (const guchar *) texts, (gssize) length);
  g_checksum_get_digest (checksum, digest, &size);
  for (guint i = 0; i < sizeof id; i++)
    id = id << 8 | digest[i];
  return (gint64) (id >> 1);
}

static void
note_met (GHashTable *met, const MrReject *reject)
{
  g_autoptr (GString) texts = g_string_new (NULL);
  gint64 id;

  if (*reject->part == '\0' || g_hash_table_size (met) > MOST_MET)
    return;
  g_string_printf (texts, "%s%c%s%c%s", reject->values, 0, reject->datastore, 0, reject->part);
  id = g_hash_table_size (met) < MOST_MET ? identify (texts->str, texts->len + 1) : -1;
  g_hash_table_add (met, g_memdup2 (&id, sizeof id));
}

static gboolean
sink_add (MrRejectSink *sink, const MrReject *reject, GError **error)
{
  MrSifter *self = (MrSifter *) sink;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  g_autofree char *reason = g_utf8_make_valid (reject->reason, -1);
  g_autofree char *line = g_strdup_printf ("%" G_GINT64_FORMAT, reject->line);
  const char *texts[N_TEXTS] = { MR_RULE_UNREADABLE, reason,       reject->values,
                                 reject->datastore,  reject->part, line };

  for (guint i = 0; i < self->n_heaps; i++)
    if (takes (((MrTarget *) self->plan->targets->pdata[i])->check, reject->datastore))
      {
        self->heaps[i].n_unreadable++;
        note_met (self->met->pdata[i], reject);
        if (!add_record (self, &self->heaps[i], texts, 1, error))
          return FALSE;
      }
  return TRUE;
}

static char *
dup_part_key (const char *datastore, const char *part)
{
  return g_strconcat (datastore, "\n", part, NULL);
}

static gboolean
sink_begin_part (MrRejectSink *sink, const char *datastore, const char *part)
{
  MrSifter *self = (MrSifter *) sink;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  return g_hash_table_add (self->begun, dup_part_key (datastore, part));
}

static void
sink_list_parts (MrRejectSink *sink, const char *datastore, const GPtrArray *parts)
{
  MrSifter *self = (MrSifter *) sink;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);

  g_hash_table_add (self->listed, g_strdup (datastore));
  for (guint i = 0; i < parts->len; i++)
    g_hash_table_add (self->listed, dup_part_key (datastore, parts->pdata[i]));
}

MrSifter *
mr_sifter_new (const MrPlan *plan, GCancellable *cancellable)
{
  gboolean checks = FALSE;
  MrSifter *self;

  for (guint i = 0; i < plan->targets->len; i++)
    checks |= ((MrTarget *) plan->targets->pdata[i])->check != NULL;
  if (!checks)
    return NULL;
  self = g_new0 (MrSifter, 1);
  self->sink = (MrRejectSink){ sink_add, sink_begin_part, sink_list_parts };
  self->plan = plan;
  self->cancellable = cancellable;
  g_mutex_init (&self->mutex);
  self->n_heaps = plan->targets->len;
  self->heaps = g_new0 (Heap, self->n_heaps);
  self->met = g_ptr_array_new_with_free_func ((GDestroyNotify) g_hash_table_unref);
  while (self->met->len < self->n_heaps)
    g_ptr_array_add (self->met, g_hash_table_new_full (g_int64_hash, g_int64_equal, g_free, NULL));
  self->begun = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  self->listed = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return self;
}

void
mr_sifter_free (MrSifter *self)
{
  for (guint i = 0; i < self->n_heaps; i++)
    g_clear_pointer (&self->heaps[i].bag, mr_row_bag_free);
  g_free (self->heaps);
  g_ptr_array_unref (self->met);
  g_hash_table_unref (self->begun);
  g_hash_table_unref (self->listed);
  g_mutex_clear (&self->mutex);
  g_free (self);
}

MrRejectSink *
mr_sifter_get_sink (MrSifter *self)
{
  return &self->sink;
}

static guint
get_verdict_index (const MrCheck *check)
{
  return check->names->len + check->guarded->len;
}

static void
explain (const MrCheck *check, const MrValue *verdict, GString *rules, GString *reasons)
{
  g_autofree char *marks = mr_value_to_string (verdict);
  g_autoptr (GPtrArray) named = g_ptr_array_new ();

  for (char *at = marks; *at != '\0'; at++)
    {
      guint64 test = g_ascii_strtoull (at, &at, 10);
      char *rule = check->rules->pdata[test];

      g_string_append_printf (reasons, "%s%s", reasons->len > 0 ? "; " : "",
                              (char *) check->reasons->pdata[test]);
      if (g_ptr_array_find_with_equal_func (named, rule, g_str_equal, NULL))
        continue;
      g_ptr_array_add (named, rule);
      g_string_append_printf (rules, "%s%s", rules->len > 0 ? ", " : "", rule);
    }
}

static gboolean
add_failing (MrSifter *self, const MrCheck *check, const MrValue *row, gint64 count, GError **error)
{
  g_autoptr (GString) rules = g_string_new (NULL), reasons = g_string_new (NULL);
  g_autoptr (GString) values = g_string_new (NULL);
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&self->mutex);
  Heap *heap = &self->heaps[check->target->index];

  explain (check, &row[get_verdict_index (check)], rules, reasons);
  for (guint i = 0, next = 0; i < check->names->len; i++)
    {
      const MrValue *misfit =
          next < check->guarded->len && g_array_index (check->guarded, guint, next) == i
              ? &row[check->names->len + next++]
              : NULL;

      mr_reject_values_add (values, check->names->pdata[i],
                            misfit != NULL && misfit->kind != MR_KIND_NULL ? misfit : &row[i]);
    }
  heap->n_failed += MAX (count, 0);
  return add_record (self, heap, (const char *[N_TEXTS]){ rules->str, reasons->str, values->str },
                     count, error);
}

typedef struct
{
  MrReader reader;
  MrSifter *sifter;
  const MrCheck *check;
  MrReader *judged;
  MrBatch *batch;
  gboolean gathers; /* a result that is read twice gives its rejects once */
} Diverter;

static gboolean
diverter_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Diverter *self = (Diverter *) reader;
  guint verdict = get_verdict_index (self->check);
  MrArena *spare;

  mr_batch_clear (batch);
  do
    {
      if (!self->judged->read (self->judged, self->batch, error))
        return FALSE;
      for (guint i = 0; i < self->batch->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (self->batch, i);

          if (row[verdict].kind == MR_KIND_NULL)
            memcpy (mr_batch_add_row (batch), row, reader->n_columns * sizeof *row);
          else if (self->gathers && !add_failing (self->sifter, self->check, row, 1, error))
            return FALSE;
        }
    }
  while (batch->n_rows == 0 && self->batch->n_rows > 0);
  /* The text goes along with the rows. */
  spare = batch->arena;
  batch->arena = self->batch->arena;
  self->batch->arena = spare;
  reader->progress = self->judged->progress;
  return TRUE;
}

static void
diverter_free (MrReader *reader)
{
  Diverter *self = (Diverter *) reader;

  mr_reader_free (self->judged);
  mr_batch_free (self->batch);
  g_free (self);
}

MrReader *
mr_sifter_divert (MrSifter *self, const MrCheck *check, MrReader *judged)
{
  Heap *heap = &self->heaps[check->target->index];
  Diverter *diverter = g_new (Diverter, 1);

  *diverter = (Diverter){ { diverter_read, diverter_free, check->names->len, judged->progress },
                          self,
                          check,
                          judged,
                          mr_batch_new (judged->n_columns),
                          !heap->whole };
  heap->whole = TRUE;
  return &diverter->reader;
}

typedef struct
{
  MrReader reader;
  MrRowBag *bag; /* (nullable) */
  MrValue *run, *time;
} Taker;

static gboolean
taker_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Taker *self = (Taker *) reader;

  mr_batch_clear (batch);
  while (self->bag != NULL && !mr_batch_is_full (batch))
    {
      MrValue row[MR_N_REJECT_COLUMNS] = { 0 };
      const MrRecord *record;
      const char *start, *at;

      if (!mr_row_bag_next (self->bag, &record, error))
        return FALSE;
      if (record == NULL)
        {
          g_clear_pointer (&self->bag, mr_row_bag_free);
          break;
        }
      at = (const char *) record->bytes;
      for (guint i = MR_REJECT_RULE; i < MR_REJECT_LINE; i++, at += strlen (at) + 1)
        row[i] = mr_value_text (*at != '\0' || i == MR_REJECT_ORIGINAL ? at : NULL);
      start = row[MR_REJECT_ORIGINAL].text;
      row[MR_REJECT_ID] = mr_value_integer (identify (start, (gsize) (at - start)));
      if (*at != '\0')
        row[MR_REJECT_LINE] = mr_value_integer (g_ascii_strtoll (at, NULL, 10));
      row[MR_REJECT_COPIES] = mr_value_integer (record->count);
      row[MR_REJECT_RUN] = *self->run;
      row[MR_REJECT_TIME] = *self->time;
      row[MR_REJECT_DISCARDED] = (MrValue){ .kind = MR_KIND_BOOLEAN };
      mr_batch_copy_row (batch, row);
    }
  return TRUE;
}

static void
taker_free (MrReader *reader)
{
  Taker *self = (Taker *) reader;

  g_clear_pointer (&self->bag, mr_row_bag_free);
  g_free (self->run);
  g_free (self->time);
  g_free (self);
}

MrReader *
mr_sifter_take (MrSifter *self, const MrCheck *check, gint64 run, const MrValue *time)
{
  Heap *heap = &self->heaps[check->target->index];
  Taker *taker = g_new (Taker, 1);
  MrValue id = run > 0 ? mr_value_integer (run) : mr_value_text (NULL);

  *taker = (Taker){ { taker_read, taker_free, MR_N_REJECT_COLUMNS, -1 },
                    heap->bag,
                    mr_value_dup (&id),
                    mr_value_dup (time) };
  *heap = (Heap){ 0 };
  return &taker->reader;
}

static gboolean
sift (MrSifter *self, const MrStep *step, MrSessions *sessions, MrStepResult *result,
      GError **error)
{
  const MrCheck *check = step->target->check;
  Heap *heap = &self->heaps[step->target->index];
  g_autoptr (MrReader) reader = NULL;
  g_autoptr (MrBatch) batch = NULL;

  if (!heap->whole)
    {
      if ((reader = mr_sessions_read (sessions, step->read, NULL, error)) == NULL)
        return FALSE;
      batch = mr_batch_new (reader->n_columns);
      heap->whole = step->pass == MR_PASS_FULL;
    }
  while (reader != NULL)
    {
      if (!reader->read (reader, batch, error))
        return FALSE;
      if (batch->n_rows == 0)
        break;
      for (guint i = 0; i < batch->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (batch, i);

          if (row[get_verdict_index (check)].kind != MR_KIND_NULL
              && !add_failing (self, check, row,
                               heap->whole ? 1 : row[batch->n_columns - 1].integer, error))
            return FALSE;
        }
    }
  result->rows = result->read = heap->n_failed;
  return TRUE;
}

/* Whether this cycle has seen all that a kept reject could be among. */
static gboolean
is_outdated (const MrSifter *self, const MrCheck *check, gboolean full, const char *source,
             const char *part)
{
  g_autofree char *key = source != NULL ? dup_part_key (source, part) : NULL;

  if (source == NULL || !takes (check, source))
    return full;
  return g_hash_table_contains (self->begun, key)
         || (g_hash_table_contains (self->listed, source)
             && !g_hash_table_contains (self->listed, key));
}

static gboolean
subtract_row (MrSifter *self, const MrCheck *check, gboolean full, const MrValue *row,
              GError **error)
{
  g_autoptr (GPtrArray) texts = g_ptr_array_new_with_free_func (g_free);

  for (guint i = MR_REJECT_RULE; i < MR_REJECT_LINE; i++)
    g_ptr_array_add (texts, mr_value_to_string (&row[i]));
  g_ptr_array_add (texts, NULL);
  g_hash_table_remove (self->met->pdata[check->target->index], &row[MR_REJECT_ID].integer);
  return !is_outdated (self, check, full, texts->pdata[MR_REJECT_SOURCE - MR_REJECT_RULE],
                       texts->pdata[MR_REJECT_PART - MR_REJECT_RULE])
         || add_record (self, &self->heaps[check->target->index], (const char **) texts->pdata,
                        -row[MR_REJECT_COPIES].integer, error);
}

static gboolean
subtract_kept (MrSifter *self, const MrCheck *check, gboolean full, MrSession *session,
               GError **error)
{
  g_autoptr (GArray) fields = mr_reject_fields_new ();
  g_autofree char *sql = mr_reject_select (check, full ? NULL : "source IS NOT NULL");
  g_autoptr (MrReader) reader = session->driver->query (session, sql, fields, error);
  g_autoptr (MrBatch) batch = mr_batch_new (MR_N_REJECT_COLUMNS);

  while (reader != NULL && reader->read (reader, batch, error))
    {
      if (batch->n_rows == 0)
        return TRUE;
      for (guint i = 0; i < batch->n_rows; i++)
        if (!subtract_row (self, check, full, mr_batch_get_row (batch, i), error))
          return FALSE;
    }
  return FALSE;
}

gboolean
mr_sifter_met_new (const MrSifter *self, const MrCheck *check)
{
  return g_hash_table_size (self->met->pdata[check->target->index]) > 0;
}

gboolean
mr_sifter_find_waiting (const MrSifter *self, const MrCheck *check, MrSession *session,
                        gboolean *out_any, GError **error)
{
  GHashTable *met = self->met->pdata[check->target->index];
  g_autoptr (GArray) fields = mr_reject_fields_new ();
  g_autofree char *sql = mr_reject_select (check, "part IS NOT NULL");
  g_autoptr (MrReader) reader = session->driver->query (session, sql, fields, error);
  g_autoptr (MrBatch) batch = mr_batch_new (MR_N_REJECT_COLUMNS);
  gint64 n_waiting = g_hash_table_size (met);

  do
    {
      if (reader == NULL || !reader->read (reader, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        {
          const MrValue *row = mr_batch_get_row (batch, i);
          g_autofree char *source = mr_value_to_string (&row[MR_REJECT_SOURCE]);
          g_autofree char *part = mr_value_to_string (&row[MR_REJECT_PART]);

          if (row[MR_REJECT_DISCARDED].integer)
            n_waiting -= g_hash_table_contains (met, &row[MR_REJECT_ID].integer);
          else
            n_waiting += !is_outdated (self, check, TRUE, source, part);
        }
    }
  while (batch->n_rows > 0);
  *out_any = n_waiting > 0;
  return TRUE;
}

static gboolean
write_all (MrReader *reader, MrSession *session, const MrTable *table, gint64 *n_rows,
           GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (reader->n_columns);
  g_autoptr (MrWriter) writer =
      session->driver->write (session, table->datastore, table->role, table->columns, error);

  while (writer != NULL && reader->read (reader, batch, error))
    {
      if (batch->n_rows == 0)
        return writer->finish (writer, error);
      if (!writer->write (writer, batch, error))
        return FALSE;
      *n_rows += batch->n_rows;
    }
  return FALSE;
}

gboolean
mr_sifter_run_step (const MrStep *step, MrSessions *sessions, gint64 run, MrStepResult *result,
                    GError **error)
{
  MrSifter *self = mr_sessions_get_sifter (sessions);
  const MrCheck *check = step->target->check;
  const Heap *heap = &self->heaps[step->target->index];
  MrSession *session = mr_sessions_get (sessions, step->place, error);
  gboolean full = step->pass == MR_PASS_FULL;
  g_autoptr (MrReader) reader = NULL;

  *result = (MrStepResult){ 0 };
  if (session == NULL)
    return FALSE;
  if (step->kind == MR_STEP_SIFT)
    return sift (self, step, sessions, result, error);
  result->read = heap->n_unreadable;
  result->rejected = heap->n_failed + heap->n_unreadable;
  if (heap->n_unreadable > 0 && check->reads_files)
    mr_sessions_notice (sessions,
                        _ ("“%s” leaves out rows that cannot be read, and so does any total in it: "
                           "%lld. “millrace rejects %s” lists those that are not discarded."),
                        step->target->datastore->object.name, (long long) heap->n_unreadable,
                        step->target->mapping->object.name);
  /* A rehearsal in a cluster has not made the table of rejects. */
  if (session->rehearses && session->driver->cluster != NULL)
    return TRUE;
  if ((full || g_hash_table_size (self->listed) + g_hash_table_size (self->begun) > 0)
      && !subtract_kept (self, check, full, session, error))
    return FALSE;
  if (heap->bag == NULL)
    return TRUE;
  reader =
      mr_sifter_take (self, check, run, mr_sessions_get_parameter (sessions, MR_PARAMETER_NOW));
  return write_all (reader, session, step->fills, &result->rows, error);
}
