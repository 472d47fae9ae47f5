#include "run/mr-query.h"

#include "model/mr-analysis.h"
#include "model/mr-select-import.h"
#include "sql/mr-parse.h"

gboolean
mr_query_check (const MrProject *project, const char *name, const char *sql, GError **error)
{
  g_autoptr (MrMapping) mapping = mr_mapping_from_select (project, name, sql, NULL, error);
  g_autoptr (MrAnalysis) analysis = mapping != NULL ? mr_analysis_new (project, mapping) : NULL;

  return analysis != NULL && mr_analysis_check (analysis, error);
}

MrRows *
mr_query (const MrProject *project, const char *name, const char *sql, guint limit,
          const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_autoptr (MrMapping) mapping = mr_mapping_from_select (project, name, sql, NULL, error);
  MrRunOptions quiet = *options;

  quiet.callbacks.progress = NULL;
  return mapping != NULL ? mr_preview (project, mapping, NULL, limit, &quiet, cancellable, error)
                         : NULL;
}

char *
mr_query_format_datastore (const MrDatastore *datastore)
{
  g_autofree char *connection = mr_datastore_dup_connection (datastore);

  return mr_format_column (connection, mr_datastore_get_short_name (datastore));
}
