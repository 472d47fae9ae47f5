#include "run/query/mr-asking.h"

#include "base/mr-names.h"
#include "drivers/mr-sql-scan.h"
#include "plan/optimizer/mr-optimization.h"
#include "run/query/mr-navigator.h"
#include "run/query/mr-virtual-run.h"
#include "run/query/mr-write-through.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>
#include <unistd.h>

MrAsking *
mr_asking_new (const MrProject *project, const MrRunOptions *options, const char *sql)
{
  MrAsking *self = g_atomic_rc_box_new (MrAsking);

  *self = (MrAsking){ mr_project_ref (project), *options, g_strdup (sql),
                      g_ptr_array_new_null_terminated (1, g_free, TRUE) };
  return self;
}

void
mr_asking_bind (MrAsking *self, const char *parameter, const char *value)
{
  g_ptr_array_add (self->settings, g_strjoin ("=", parameter, value, NULL));
}

MrAsking *
mr_asking_ref (MrAsking *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
asking_clear (gpointer data)
{
  MrAsking *self = data;

  mr_project_unref (self->project);
  g_ptr_array_unref (self->settings);
  g_free (self->sql);
  g_free (self->cluster);
}

void
mr_asking_unref (MrAsking *self)
{
  g_atomic_rc_box_release_full (self, asking_clear);
}

/* A statement that has been compiled, and perhaps started. */
typedef struct
{
  MrNavigator *navigator;
  MrQueryEngine *engine;
  MrWrite *write;
  MrQueryArguments *arguments;
  MrPrepared *prepared;
  MrCursor *cursor;
} Attempt;

static void
attempt_clear (Attempt *self)
{
  g_clear_pointer (&self->cursor, mr_cursor_free);
  g_clear_pointer (&self->prepared, mr_prepared_unref);
  g_clear_pointer (&self->arguments, mr_query_arguments_free);
  g_clear_pointer (&self->write, mr_write_free);
  g_clear_pointer (&self->engine, mr_query_engine_free);
  g_clear_pointer (&self->navigator, mr_navigator_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Attempt, attempt_clear)

static gboolean
compile (const MrAsking *self, Attempt *attempt, GError **error)
{
  MrQueryOptions options = { .cluster = self->cluster };
  const char *sql = self->sql;

  if (attempt->navigator != NULL)
    mr_navigator_attach (attempt->navigator, &options);
  attempt->engine = mr_query_engine_new (self->project, &self->options, &options);
  if (mr_write_is_statement (sql))
    {
      if ((attempt->write = mr_write_new (attempt->engine, sql, error)) == NULL)
        return FALSE;
      sql = mr_write_get_query (attempt->write);
    }
  attempt->arguments = mr_query_arguments_parse (
      attempt->engine, sql, (const char *const *) self->settings->pdata, error);
  if (attempt->arguments != NULL)
    attempt->prepared =
        mr_query_engine_prepare (attempt->engine, sql, attempt->arguments->fields, error);
  /* The place is in a SELECT that was never typed. */
  if (attempt->prepared == NULL && attempt->write != NULL)
    mr_error_set_place (error, (MrTextPlace){ 0 });
  return attempt->prepared != NULL;
}

gboolean
mr_asking_check (const MrAsking *self, GError **error)
{
  g_auto (Attempt) attempt = { 0 };

  return compile (self, &attempt, error);
}

static gboolean
check_select (const MrAsking *self, GError **error)
{
  return !mr_write_is_statement (self->sql)
         || mr_fail (error, MR_ERROR_USAGE,
                     _ ("This needs a SELECT. An INSERT, UPDATE or DELETE can only be run."));
}

static gboolean
call_variable (const char *name, GString *out, gpointer variables, GError **error)
{
  g_autofree char *folded = g_utf8_casefold (name, -1);

  g_string_append_printf (out, " var('%s')", (char *) g_hash_table_lookup (variables, folded));
  return TRUE;
}

static gboolean
add_variable (MrEdit *edit, const MrField *field, const MrValue *value, GHashTable *variables,
              GError **error)
{
  char *name = mr_name_make_unique (mr_project_list (mr_edit_get_draft (edit), MR_OBJECT_VARIABLE),
                                    mr_object_get_name, field->name);
  g_autofree char *type = mr_type_to_string (field->type);
  g_autofree char *text = mr_value_to_string (value);

  g_hash_table_insert (variables, g_utf8_casefold (field->name, -1), name);
  if (text == NULL)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The parameter “%s” becomes a variable of the mapping. Give it a value to "
                       "start with."),
                    field->name);
  return mr_edit_add (edit, mr_object_new (MR_OBJECT_VARIABLE, name), error)
         && mr_edit_set_property (edit, MR_OBJECT_VARIABLE, name, "type", type, error)
         && mr_edit_set_property (edit, MR_OBJECT_VARIABLE, name, "value", text, error);
}

gboolean
mr_asking_save (const MrAsking *self, MrEdit *edit, const char *name, const char *into,
                MrStrategy strategy, GError **error)
{
  g_autoptr (GHashTable) variables =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_auto (Attempt) attempt = { 0 };
  g_autofree char *sql = NULL;
  const MrDatastore *taken =
      mr_project_find (mr_edit_get_base (edit), MR_OBJECT_DATASTORE, into, NULL);

  if (!check_select (self, error) || !compile (self, &attempt, error))
    return FALSE;
  /* A virtual mapping would hide that table from all its readers, and a stored one take it over. */
  if (taken != NULL)
    return mr_fail (error, MR_ERROR_EXISTS,
                    _ ("There is a datastore “%s” already. Choose another name or connection."),
                    taken->object.name);
  for (guint i = 0; i < attempt.arguments->fields->len; i++)
    if (!add_variable (edit, &g_array_index (attempt.arguments->fields, MrField, i),
                       &attempt.arguments->values->values[i], variables, error))
      return FALSE;
  sql = mr_sql_replace_parameters (self->sql, MR_SQL_POSTGRESQL, call_variable, variables, error);
  /* Adding it first refuses a name that is taken, where drawing would replace that mapping. */
  return sql != NULL && mr_edit_add (edit, mr_mapping_new (name), error)
         && mr_edit_map (edit, name, sql, into, NULL, error)
         && mr_edit_set_property (edit, MR_OBJECT_MAPPING, name, "strategy",
                                  mr_strategy_get_name (strategy), error)
         && mr_virtual_check_change (mr_edit_get_base (edit), mr_edit_get_draft (edit), error);
}

static gboolean
start (const MrAsking *self, Attempt *attempt, MrQueryRequest request, GCancellable *cancellable,
       GError **error)
{
  attempt->navigator =
      mr_navigator_new (self->options.history, self->live ? MR_NAVIGATE_USAGE : MR_NAVIGATE_ALL);
  if (!check_select (self, error) || !compile (self, attempt, error))
    return FALSE;
  request.values = attempt->arguments->values->values;
  request.max_age = self->max_age;
  attempt->cursor =
      mr_query_engine_open (attempt->engine, attempt->prepared, &request, cancellable, error);
  return attempt->cursor != NULL;
}

void
mr_query_answer_free (MrQueryAnswer *self)
{
  g_clear_pointer (&self->rows, mr_rows_free);
  g_free (self->age);
  g_free (self->source);
  g_ptr_array_unref (self->notes);
  g_array_unref (self->parts);
  g_string_chunk_free (self->strings);
  g_free (self);
}

static const char *
keep_text (MrQueryAnswer *self, const char *text)
{
  return text != NULL ? g_string_chunk_insert (self->strings, text) : NULL;
}

static MrQueryAnswer *
answer_new (const MrCursor *cursor)
{
  const MrQueryStats *stats = mr_cursor_get_stats (cursor);
  const MrPlan *plan = mr_cursor_get_plan (cursor);
  g_autofree char *optimizations = mr_optimizations_to_string (plan->optimizations);
  MrQueryAnswer *self = g_new (MrQueryAnswer, 1);

  *self = (MrQueryAnswer){ .n_rows = stats->complete && !stats->dry_run ? stats->rows : -1,
                           .duration = stats->duration,
                           .age = mr_query_stats_describe_age (stats),
                           .source = g_strdup (stats->answered_by),
                           .notes = g_ptr_array_new_with_free_func (g_free),
                           .parts = g_array_new (FALSE, FALSE, sizeof (MrQueryPart)),
                           .strings = g_string_chunk_new (1024) };
  for (guint i = 0; stats->verdicts != NULL && stats->verdicts[i] != NULL; i++)
    g_ptr_array_add (self->notes, g_strdup (stats->verdicts[i]));
  if (*optimizations != '\0' && stats->parts->len > 0)
    g_ptr_array_add (self->notes, g_strjoin (" ", _ ("Optimisations:"), optimizations, NULL));
  for (guint i = 0; i < plan->notes->len; i++)
    g_ptr_array_add (self->notes, g_strdup (plan->notes->pdata[i]));
  for (guint i = 0; i < stats->parts->len; i++)
    {
      MrQueryPart part = g_array_index (stats->parts, MrQueryPart, i);

      part.connection = keep_text (self, part.connection);
      part.into = keep_text (self, part.into);
      part.sql = keep_text (self, part.sql);
      /* What the last one gave before it was stopped is no count of its rows. */
      if (!stats->complete && i + 1 == stats->parts->len)
        part.rows = -1;
      g_array_append_val (self->parts, part);
    }
  return self;
}

static void
keep_rows (MrRows *kept, const MrBatch *batch, gsize *bytes)
{
  guint most = CLAMP (MR_ANSWER_MAX_VALUES / MAX (batch->n_columns, 1), 1, MR_ANSWER_MAX_ROWS);

  for (guint i = 0; i < batch->n_rows && !kept->more; i++)
    {
      const MrValue *row = mr_batch_get_row (batch, i);

      kept->more = kept->rows->n_rows >= most || *bytes >= MR_ANSWER_MAX_BYTES;
      if (kept->more)
        return;
      mr_batch_copy_row (kept->rows, row);
      for (guint j = 0; j < batch->n_columns; j++)
        *bytes += mr_kind_is_spelled (row[j].kind) ? row[j].length : 0;
    }
}

MrQueryAnswer *
mr_asking_answer (const MrAsking *self, MrAskDepth depth, GCancellable *cancellable, GError **error)
{
  g_auto (Attempt) attempt = { 0 };
  g_autoptr (MrRows) kept = NULL;
  g_autoptr (MrBatch) batch = NULL;
  const GArray *fields;
  MrQueryAnswer *answer;
  gsize bytes = 0;

  if (!start (self, &attempt,
              (MrQueryRequest){ .estimates = TRUE, .dry_run = depth == MR_ASK_PLAN }, cancellable,
              error))
    return NULL;
  if (depth == MR_ASK_PLAN)
    return answer_new (attempt.cursor);
  fields = mr_cursor_get_fields (attempt.cursor);
  batch = mr_batch_new (fields->len);
  kept = g_new (MrRows, 1);
  *kept = (MrRows){ mr_fields_new (), mr_batch_new (fields->len) };
  for (guint i = 0; i < fields->len; i++)
    mr_fields_add (kept->fields, g_array_index (fields, MrField, i).name,
                   g_array_index (fields, MrField, i).type);
  do
    {
      if (!mr_cursor_read (attempt.cursor, batch, error))
        return NULL;
      keep_rows (kept, batch, &bytes);
    }
  while (batch->n_rows > 0 && (!kept->more || depth == MR_ASK_COUNT));
  answer = answer_new (attempt.cursor);
  answer->rows = g_steal_pointer (&kept);
  return answer;
}

static gboolean
fail_export (const char *path, GError **error)
{
  const char *cause = g_strerror (errno);
  g_autofree char *name = g_filename_display_name (path);

  return mr_fail (error, MR_ERROR_IO, _ ("Cannot write “%s”: %s."), name, cause);
}

static gboolean
write_rows (MrCursor *cursor, FILE *file, const char *path, MrReplyFormat format,
            gboolean spreadsheet, GError **error)
{
  const GArray *fields = mr_cursor_get_fields (cursor);
  gint64 as_of = mr_cursor_get_stats (cursor)->as_of;
  g_autoptr (GDateTime) moment = g_date_time_new_from_unix_utc (as_of / G_USEC_PER_SEC);
  g_autofree char *stale = as_of != 0 ? g_date_time_format_iso8601 (moment) : NULL;
  g_autofree const char **names = g_new0 (const char *, fields->len + 1);
  g_autoptr (MrBatch) batch = mr_batch_new (fields->len);
  g_autoptr (GString) out = g_string_new (NULL);
  g_autoptr (MrReplyWriter) writer = NULL;

  for (guint i = 0; i < fields->len; i++)
    names[i] = g_array_index (fields, MrField, i).name;
  writer = mr_reply_writer_new_for_names (format, names, spreadsheet, stale, out);
  do
    {
      if (!mr_cursor_read (cursor, batch, error))
        return FALSE;
      for (guint i = 0; i < batch->n_rows; i++)
        mr_reply_writer_add_row (writer, mr_batch_get_row (batch, i));
      if (batch->n_rows == 0)
        mr_reply_writer_end (writer, NULL);
      if (fwrite (out->str, 1, out->len, file) != out->len)
        return fail_export (path, error);
      g_string_truncate (out, 0);
    }
  while (batch->n_rows > 0);
  return (fflush (file) == 0 && fsync (fileno (file)) == 0) || fail_export (path, error);
}

MrQueryAnswer *
mr_asking_export (const MrAsking *self, const char *path, MrReplyFormat format,
                  gboolean spreadsheet, GCancellable *cancellable, GError **error)
{
  g_auto (Attempt) attempt = { 0 };
  g_autofree char *partial = g_strconcat (path, ".partial-XXXXXX", NULL);
  GStatBuf earlier;
  int mode = g_stat (path, &earlier) == 0 ? (int) (earlier.st_mode & 0777) : 0666;
  int descriptor = g_mkstemp_full (partial, O_WRONLY | O_CLOEXEC, mode);
  FILE *file = descriptor >= 0 ? fdopen (descriptor, "w") : NULL;
  gboolean whole = (file != NULL || fail_export (path, error))
                   && start (self, &attempt, (MrQueryRequest){ 0 }, cancellable, error)
                   && write_rows (attempt.cursor, file, path, format, spreadsheet, error)
                   && (g_rename (partial, path) == 0 || fail_export (path, error));

  if (file != NULL)
    (void) fclose (file);
  else if (descriptor >= 0)
    close (descriptor);
  if (!whole && descriptor >= 0)
    g_unlink (partial);
  return whole ? answer_new (attempt.cursor) : NULL;
}

MrChangeTally *
mr_asking_write (const MrAsking *self, gboolean dry_run, GCancellable *cancellable, GError **error)
{
  /* It has no navigator, since a change must find the rows as they are. */
  g_auto (Attempt) attempt = { 0 };
  MrChangeTally tally;

  g_return_val_if_fail (mr_write_is_statement (self->sql), NULL);

  if (!compile (self, &attempt, error))
    return NULL;
  tally = (MrChangeTally){
    mr_write_get_kind (attempt.write), mr_write_get_table (attempt.write)->object.name,
    mr_write_execute (
        attempt.write, attempt.arguments->fields,
        &(MrQueryRequest){ .values = attempt.arguments->values->values, .dry_run = dry_run },
        cancellable, error)
  };
  return tally.n_rows >= 0 ? g_memdup2 (&tally, sizeof tally) : NULL;
}
