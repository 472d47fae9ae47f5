#include "run/query/mr-query.h"

#include "model/mr-analysis.h"
#include "model/mr-select-import.h"
#include "run/query/mr-query-private.h"
#include "sql/mr-parse.h"

gboolean
mr_query_check (const MrProject *project, const char *name, const char *sql, GError **error)
{
  g_autoptr (GError) cause = NULL;
  MrSpan where;
  g_autoptr (MrMapping) mapping = mr_mapping_draw_select (project, name, sql, NULL, &where, &cause);
  g_autoptr (MrAnalysis) analysis = mapping != NULL ? mr_analysis_new (project, mapping)
                                                    : mr_query_fail_at (sql, where, cause, error);

  return analysis != NULL && mr_analysis_check (analysis, error);
}

MrRows *
mr_query (const MrProject *project, const char *name, const char *sql, guint limit,
          const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrMapping) mapping = mr_mapping_from_select (project, name, sql, NULL, error);
  g_autoptr (MrQueryEngine) engine = mr_query_engine_new (project, options, NULL);
  /* One row more tells whether there are more. */
  g_autoptr (MrPrepared) prepared =
      mapping != NULL
          ? mr_query_engine_prepare_mapping (engine, mapping, NULL, limit + (limit > 0), error)
          : NULL;

  return prepared != NULL
             ? mr_query_engine_fetch (engine, prepared, NULL, limit, cancellable, error)
             : NULL;
}

char *
mr_query_format_datastore (const MrDatastore *datastore)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);

  return mr_format_column (connection, mr_datastore_get_short_name (datastore));
}

MrMapping *
mr_query_new_reader (const char *name, const char *datastore)
{
  MrMapping *mapping = mr_mapping_new (name);

  mr_properties_set (mr_mapping_add (mapping, MR_COMPONENT_SOURCE, MR_QUERY_READER)->properties,
                     "datastore", datastore);
  return mapping;
}

typedef struct
{
  MrReader reader;
  MrQueryEngine *engine;
  MrCursor *cursor;
} Reader;

static gboolean
reader_read (MrReader *reader, MrBatch *batch, GError **error)
{
  return mr_cursor_read (((Reader *) reader)->cursor, batch, error);
}

static void
reader_free (MrReader *reader)
{
  Reader *self = (Reader *) reader;

  g_clear_pointer (&self->cursor, mr_cursor_free);
  mr_query_engine_free (self->engine);
  g_free (self);
}

MrReader *
mr_query_read_datastore (const MrProject *project, const MrDatastore *datastore,
                         const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autofree char *table = mr_query_format_datastore (datastore);
  g_autofree char *sql = g_strconcat ("SELECT * FROM ", table, NULL);
  Reader *self = g_new0 (Reader, 1);
  g_autoptr (MrReader) reader = &self->reader;
  g_autoptr (MrPrepared) prepared = NULL;

  *reader = (MrReader){ reader_read, reader_free, datastore->columns->len, -1 };
  self->engine = mr_query_engine_new (project, options, NULL);
  if ((prepared = mr_query_engine_prepare (self->engine, sql, NULL, error)) != NULL)
    self->cursor = mr_query_engine_open (self->engine, prepared, NULL, cancellable, error);
  return self->cursor != NULL ? g_steal_pointer (&reader) : NULL;
}
