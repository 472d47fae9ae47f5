#include "drivers/parquet/mr-duckdb.h"

#include "base/mr-library.h"

#define ENTRY(type, name, arguments) { "duckdb_" #name, G_STRUCT_OFFSET (MrDuckCalls, name) },

static const char *const settings[][2] = {
  { "autoinstall_known_extensions", "false" },
  { "autoload_known_extensions", "false" },
  { "threads", "1" },
  { "memory_limit", "1GB" },
};

static const MrDuckCalls *
load (GError **error)
{
  static const MrLibraryEntry entries[] = { MR_DUCK_CALLS (ENTRY) };
  static MrDuckCalls calls;
  static gboolean loaded;
  static GMutex lock;
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&lock);
  const char *chosen = g_getenv ("MILLRACE_DUCKDB");
  g_autofree char *problem =
      loaded ? NULL
             : mr_library_load (chosen != NULL && *chosen != '\0' ? chosen : "libduckdb.so",
                                entries, G_N_ELEMENTS (entries), &calls);

  if ((loaded = problem == NULL))
    return &calls;
  return mr_fail_null (error, MR_ERROR_IO,
                       _ ("Parquet needs DuckDB’s library, which cannot be loaded: %s. Install "
                          "libduckdb, as from conda-forge, and set MILLRACE_DUCKDB to the path of "
                          "libduckdb.so."),
                       problem);
}

gboolean
mr_duck_fail (const char *message, GError **error)
{
  g_autofree char *line = message != NULL
                              ? g_utf8_make_valid (message, (gssize) strcspn (message, "\n"))
                              : g_strdup ("?");

  return mr_fail (error, MR_ERROR_IO, _ ("DuckDB says: %s"), line);
}

gboolean
mr_duck_open (MrDuck *self, const char *path, GError **error)
{
  const MrDuckCalls *calls = self->calls = load (error);
  gpointer config = NULL;
  char *problem = NULL;
  gboolean done;

  if (calls == NULL)
    return FALSE;
  done = calls->create_config (&config) == 0;
  for (gsize i = 0; done && i < G_N_ELEMENTS (settings); i++)
    done = calls->set_config (config, settings[i][0], settings[i][1]) == 0;
  done = (done && calls->open_ext (path, &self->database, config, &problem) == 0
          && calls->connect (self->database, &self->connection) == 0)
         || mr_duck_fail (problem, error);
  calls->destroy_config (&config);
  calls->free (problem);
  return done;
}

static void
end_statement (MrDuck *self)
{
  self->calls->destroy_result (&self->result);
  self->calls->destroy_prepare (&self->statement);
}

void
mr_duck_clear (MrDuck *self)
{
  if (self->calls == NULL)
    return;
  end_statement (self);
  self->calls->disconnect (&self->connection);
  self->calls->close (&self->database);
}

gboolean
mr_duck_run (MrDuck *self, const char *sql, gboolean streams, GError **error)
{
  const MrDuckCalls *calls = self->calls;

  end_statement (self);
  if (calls->prepare (self->connection, sql, &self->statement) != 0)
    return mr_duck_fail (calls->prepare_error (self->statement), error);
  return (streams ? calls->execute_prepared_streaming : calls->execute_prepared) (self->statement,
                                                                                  &self->result)
             == 0
         || mr_duck_fail (calls->result_error (&self->result), error);
}
