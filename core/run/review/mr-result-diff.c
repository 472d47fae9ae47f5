/* Streams the results of both versions of a mapping past each other. */
#include "base/mr-names.h"
#include "base/mr-row-bag.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "run/inspect/mr-inspect.h"
#include "run/load/mr-row-diff.h"
#include "run/review/mr-review.h"

#define SHOWN_KEYS 10
#define MAX_SHOWN_CHARACTERS 200

/* One version's rows for a target, in the columns of both versions. A column that they type
 * differently comes as text, and one that this version lacks as NULL. */
typedef struct
{
  MrReader reader;
  MrSessions *sessions;
  MrPlan *plan;
  MrReader *rows; /* (nullable): this version has no such target */
  MrBatch *batch;
  GArray *picks; /* Pick */
  gint64 count;
} Stream;

typedef struct
{
  int index; /* among its own columns, or -1 */
  gboolean as_text;
} Pick;

static MrValue
spell (const MrValue *value, MrBatch *batch)
{
  g_autofree char *text = mr_value_to_string (value);
  MrValue spelled = mr_value_text (text);

  /* 1.50 is 1.5, and 2.0 is 2. */
  while (value->kind == MR_KIND_DECIMAL && memchr (text, '.', spelled.length) != NULL
         && strchr ("0.", text[spelled.length - 1]) != NULL)
    spelled.length--;
  mr_batch_keep (batch, &spelled);
  return spelled;
}

static gboolean
stream_read (MrReader *reader, MrBatch *batch, GError **error)
{
  Stream *self = (Stream *) reader;

  mr_batch_clear (batch);
  if (self->rows == NULL)
    return TRUE;
  if (!self->rows->read (self->rows, self->batch, error))
    return FALSE;
  self->count += self->batch->n_rows;
  for (guint r = 0; r < self->batch->n_rows; r++)
    {
      const MrValue *row = mr_batch_get_row (self->batch, r);
      MrValue *cells = mr_batch_add_row (batch);

      for (guint c = 0; c < self->picks->len; c++)
        {
          Pick pick = g_array_index (self->picks, Pick, c);

          cells[c] = pick.index < 0 ? mr_value_text (NULL)
                     : pick.as_text ? spell (&row[pick.index], batch)
                                    : row[pick.index];
          if (!pick.as_text)
            mr_batch_keep (batch, &cells[c]);
        }
    }
  return TRUE;
}

/* The stream itself outlives the comparison, which frees its readers early. */
static void
stream_close (MrReader *reader)
{
  g_clear_pointer (&((Stream *) reader)->rows, mr_reader_free);
}

static void
stream_clear (Stream *self)
{
  stream_close (&self->reader);
  g_clear_pointer (&self->batch, mr_batch_free);
  g_clear_pointer (&self->picks, g_array_unref);
  g_clear_pointer (&self->sessions, mr_sessions_free);
  g_clear_pointer (&self->plan, mr_plan_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Stream, stream_clear)

/* @target may be NULL. */
static gboolean
stream_open (Stream *self, const MrProject *project, const MrMapping *mapping,
             const MrComponent *target, const MrRunOptions *options, GCancellable *cancellable,
             GError **error)
{
  MrPlanOptions plan_options;

  self->reader = (MrReader){ stream_read, stream_close, .progress = -1 };
  self->picks = g_array_new (FALSE, FALSE, sizeof (Pick));
  if (target == NULL)
    return TRUE;
  if ((self->sessions = mr_sessions_new (project, options, cancellable, error)) == NULL)
    return FALSE;
  plan_options = mr_sessions_get_plan_options (self->sessions);
  self->plan = mr_plan_new_for_rows (project, mapping, target->name, 0, &plan_options, error);
  if (self->plan == NULL
      || (self->rows = mr_inspect_stream (project, self->plan, self->sessions, error)) == NULL)
    return FALSE;
  self->batch = mr_batch_new (self->rows->n_columns);
  return TRUE;
}

static const MrField *
find_field (const Stream *self, const char *name, int *out_index)
{
  const GArray *fields = self->plan != NULL ? self->plan->rows->fields : NULL;

  for (*out_index = fields != NULL ? (int) fields->len - 1 : -1; *out_index >= 0; (*out_index)--)
    if (mr_name_equal (g_array_index (fields, MrField, *out_index).name, name))
      return &g_array_index (fields, MrField, *out_index);
  return NULL;
}

static void
align (Stream *now, Stream *was, const Stream *from, GPtrArray *columns)
{
  for (guint i = 0; from->plan != NULL && i < from->plan->rows->fields->len; i++)
    {
      const char *name = g_array_index (from->plan->rows->fields, MrField, i).name;
      Pick new_pick, old_pick;
      const MrField *new_field = find_field (now, name, &new_pick.index);
      const MrField *old_field = find_field (was, name, &old_pick.index);

      if (from == was && new_field != NULL)
        continue;
      new_pick.as_text = old_pick.as_text =
          new_field != NULL && old_field != NULL && new_field->type.kind != old_field->type.kind;
      g_array_append_val (now->picks, new_pick);
      g_array_append_val (was->picks, old_pick);
      g_ptr_array_add (columns, g_strdup (name));
    }
  now->reader.n_columns = was->reader.n_columns = columns->len;
}

/* A key that loses one row and gains another has changed. */
typedef struct
{
  MrResultDiff *result;
  const GArray *key; /* (nullable): int, among the new version's columns */
  MrRowBag *keys;
  GString *record;
  GHashTable *shown; /* a key -> its first row in the sample */
  gint64 gained, lost;
} Tally;

static void
add_to_sample (Tally *self, const MrValue *row, gint64 count)
{
  g_autoptr (GBytes) key =
      g_bytes_new (self->record->str + sizeof (MrRecord), self->record->len - sizeof (MrRecord));
  GPtrArray *sample = self->result->sample;
  GPtrArray *partner = g_hash_table_lookup (self->shown, key);
  gboolean pairs =
      partner != NULL && g_str_equal (partner->pdata[0], count > 0 ? "removed" : "added");
  guint at = sample->len;
  GPtrArray *cells;

  if (!pairs && (partner != NULL || g_hash_table_size (self->shown) == SHOWN_KEYS))
    return;
  cells = g_ptr_array_new_with_free_func (g_free);
  g_ptr_array_add (cells, g_strdup (!pairs      ? (count > 0 ? "added" : "removed")
                                    : count > 0 ? "after"
                                                : "before"));
  for (guint i = 0; i < self->result->columns->len; i++)
    {
      g_autofree char *text = mr_value_to_string (&row[i]);
      char *valid = text != NULL ? g_utf8_make_valid (text, -1) : NULL;

      if (valid != NULL && g_utf8_strlen (valid, -1) > MAX_SHOWN_CHARACTERS)
        g_strlcpy (g_utf8_offset_to_pointer (valid, MAX_SHOWN_CHARACTERS - 3), "…", sizeof "…");
      g_ptr_array_add (cells, valid);
    }
  if (pairs)
    {
      mr_set_string ((char **) &partner->pdata[0], count > 0 ? "before" : "after");
      g_ptr_array_find (sample, partner, &at);
      at += count > 0;
    }
  else
    g_hash_table_insert (self->shown, g_steal_pointer (&key), cells);
  g_ptr_array_insert (sample, (int) at, cells);
}

static gboolean
count_row (Tally *self, const MrValue *row, GError **error)
{
  guint width = self->result->columns->len;
  gint64 count = row[width].integer;
  gsize length;

  *(count > 0 ? &self->gained : &self->lost) += ABS (count);
  g_string_set_size (self->record, sizeof (MrRecord));
  for (guint i = 0; i < (self->key != NULL ? self->key->len : width); i++)
    {
      const MrValue *value =
          &row[self->key != NULL ? (guint) g_array_index (self->key, int, i) : i];
      gsize start = self->record->len;

      mr_value_append (value, self->record);
      g_string_append_printf (self->record, "%c%zu;", value->kind == MR_KIND_NULL ? '?' : ':',
                              self->record->len - start);
    }
  add_to_sample (self, row, count);
  if (self->key == NULL)
    return TRUE;
  length = self->record->len - sizeof (MrRecord);
  g_string_set_size (self->record, self->record->len + 7);
  ((MrRecord *) (gpointer) self->record->str)->count = count;
  mr_record_seal ((MrRecord *) (gpointer) self->record->str, length, length);
  return mr_row_bag_add (self->keys, (MrRecord *) (gpointer) self->record->str, error);
}

static gboolean
count_rows (Tally *self, MrReader *differences, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (differences->n_columns);
  const MrRecord *record = NULL;
  gint64 added = 0;

  do
    {
      if (!differences->read (differences, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        if (!count_row (self, mr_batch_get_row (batch, i), error))
          return FALSE;
    }
  while (batch->n_rows > 0);
  do
    {
      if (!mr_row_bag_next (self->keys, &record, error))
        return FALSE;
      added += record != NULL ? MAX (record->count, 0) : 0;
    }
  while (record != NULL);
  self->result->changed = self->key != NULL ? self->gained - added : 0;
  self->result->added = self->gained - self->result->changed;
  self->result->removed = self->lost - self->result->changed;
  return TRUE;
}

static gboolean
compare_streams (MrResultDiff *result, Stream *now, Stream *was, const GArray *key,
                 GCancellable *cancellable, GError **error)
{
  g_autoptr (GString) record = g_string_new (NULL);
  g_autoptr (GHashTable) shown =
      g_hash_table_new_full (g_bytes_hash, g_bytes_equal, (GDestroyNotify) g_bytes_unref, NULL);
  Tally tally = { result, key, mr_row_bag_new (MR_ROW_BAG_BUDGET, cancellable), record, shown };
  g_autoptr (MrReader) differences = NULL;
  gboolean done;

  align (now, was, now, result->columns);
  align (now, was, was, result->columns);
  differences = mr_row_diff_new (&now->reader, &was->reader, cancellable);
  done = count_rows (&tally, differences, error);
  mr_row_bag_free (tally.keys);
  result->rows = now->count;
  return done;
}

static void
result_free (gpointer data)
{
  MrResultDiff *self = data;

  g_free (self->mapping);
  g_free (self->datastore);
  g_ptr_array_unref (self->columns);
  g_ptr_array_unref (self->sample);
  g_ptr_array_unref (self->stale);
  g_free (self->failure);
  g_free (self);
}

/* Returns: (nullable): the target of @mapping that @target was, by its datastore or else its name.
 */
static const MrComponent *
find_former_target (const MrMapping *mapping, const MrComponent *target)
{
  const MrComponent *found = NULL;
  guint best = 0;

  for (guint i = 0; mapping != NULL && i < mapping->components->len; i++)
    {
      const MrComponent *other = mapping->components->pdata[i];
      guint score = other->kind != MR_COMPONENT_TARGET
                        ? 0
                        : 2U
                                  * (g_strcmp0 (mr_component_get (other, "datastore"),
                                                mr_component_get (target, "datastore"))
                                     == 0)
                              + g_str_equal (other->name, target->name);

      if (score > best)
        {
          best = score;
          found = other;
        }
    }
  return found;
}

/* Returns: (transfer full): the stored sources of @mapping that are among @reached. */
static GPtrArray *
list_stale (const MrProject *project, const MrMapping *mapping, GHashTable *reached)
{
  GPtrArray *sources = mr_mapping_list_sources (project, mapping);

  for (guint i = sources->len; i-- > 0;)
    if (!g_hash_table_contains (reached, sources->pdata[i]))
      g_ptr_array_remove_index (sources, i);
  return sources;
}

/* Returns: (transfer full) */
static MrResultDiff *
result_new (const MrProject *before, const MrMapping *former, const MrProject *after,
            const MrMapping *mapping, const MrComponent *target, const MrRunOptions *options,
            GCancellable *cancellable)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (after, mapping);
  MrResultDiff *result = g_new0 (MrResultDiff, 1);
  g_autoptr (GError) error = NULL;
  g_auto (Stream) now = { 0 };
  g_auto (Stream) was = { 0 };

  result->mapping = g_strdup (mapping->object.name);
  result->datastore = g_strdup (mr_component_get (target, "datastore"));
  result->columns = g_ptr_array_new_with_free_func (g_free);
  result->sample = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  if (stream_open (&now, after, mapping, target, options, cancellable, &error)
      && stream_open (&was, before, former, find_former_target (former, target), options,
                      cancellable, &error)
      && compare_streams (result, &now, &was, mr_analysis_find_node (analysis, target->name)->key,
                          cancellable, &error))
    return result;
  result->failure = g_strdup (error->message);
  g_ptr_array_set_size (result->sample, 0);
  return result;
}

static gboolean
add_results (MrReview *self, const MrProject *before, const MrProject *after,
             const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  const GPtrArray *mappings = mr_project_list (after, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) effects = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) reached = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; i < self->effects->len; i++)
    g_hash_table_insert (effects, ((MrEffect *) self->effects->pdata[i])->mapping,
                         self->effects->pdata[i]);
  for (guint i = 0; i < self->impacts->len; i++)
    g_hash_table_add (reached, ((MrImpact *) self->impacts->pdata[i])->datastore);
  g_clear_pointer (&self->results, g_ptr_array_unref);
  self->results = g_ptr_array_new_with_free_func (result_free);

  for (guint i = 0; i < mappings->len; i++)
    {
      const MrMapping *mapping = mappings->pdata[i];
      const MrEffect *effect = g_hash_table_lookup (effects, mapping->object.name);
      const char *former = effect != NULL ? effect->former : mapping->object.name;

      for (guint c = 0; c < mapping->components->len; c++)
        {
          const MrComponent *target = mapping->components->pdata[c];
          const char *name =
              target->kind == MR_COMPONENT_TARGET ? mr_component_get (target, "datastore") : NULL;
          const MrObject *datastore =
              name != NULL ? mr_project_find (after, MR_OBJECT_DATASTORE, name, NULL) : NULL;

          if (datastore != NULL && g_hash_table_contains (reached, datastore->name))
            {
              MrResultDiff *result = result_new (
                  before,
                  former != NULL ? mr_project_get (before, MR_OBJECT_MAPPING, former) : NULL, after,
                  mapping, target, options, cancellable);

              result->stale = list_stale (after, mapping, reached);
              g_ptr_array_add (self->results, result);
            }
          if (!mr_check_cancelled (cancellable, error))
            return FALSE;
        }
    }
  return TRUE;
}

gboolean
mr_review_add_results (MrReview *self, const MrRunOptions *options, GCancellable *cancellable,
                       GError **error)
{
  MrProject *versions[2];
  gboolean done;

  mr_review_unfold_upstream (self, versions);
  done = add_results (self, versions[0], versions[1], options, cancellable, error);
  mr_project_unref (versions[0]);
  mr_project_unref (versions[1]);
  return done;
}
