#include "drivers/file/mr-file.h"

#include "drivers/file/mr-document-files.h"
#include "drivers/file/mr-file-catalog.h"
#include "drivers/file/mr-file-format.h"
#include "drivers/file/mr-file-measure.h"
#include "drivers/file/mr-file-reader.h"
#include "drivers/file/mr-file-rejects.h"
#include "drivers/file/mr-file-settings.h"
#include "drivers/file/mr-folder.h"
#include "drivers/file/mr-key-guard.h"
#include "drivers/mr-location.h"

typedef struct
{
  MrSession session;
  MrAccess access;
  GPtrArray *finished; /* MrOutput, waiting for the commit */
  MrFileWatch *watch;
  gboolean watching;  /* someone asks for its versions */
  GHashTable *listed; /* a datastore's name -> the MrListedFile that are about to be read */
  gboolean steady;    /* a snapshot or a transaction is open */
  GHashTable *sets;   /* meanwhile, a resource -> its MrDocumentSet */
} FileSession;

/* Adds to a format's writer what all formats share: the key, and the wait for the commit. */
typedef struct
{
  MrWriter writer;
  FileSession *session;
  MrDatastore *table;
  GPtrArray *columns;
  MrFileOptions options;
  MrKeyGuard *guard; /* (nullable) */
  MrOutput *output;
  MrWriter *format;
} FileWriter;

static gboolean
file_writer_write (MrWriter *writer, const MrBatch *batch, GError **error)
{
  FileWriter *self = (FileWriter *) writer;

  return mr_check_cancelled (self->session->session.cancellable, error)
         && (self->guard == NULL || mr_key_guard_add (self->guard, batch, error))
         && self->format->write (self->format, batch, error);
}

static gboolean
file_writer_finish (MrWriter *writer, GError **error)
{
  FileWriter *self = (FileWriter *) writer;

  if ((self->guard != NULL && !mr_key_guard_finish (self->guard, error))
      || !self->format->finish (self->format, error) || !mr_output_finish (self->output, error))
    return FALSE;
  g_ptr_array_add (self->session->finished, g_steal_pointer (&self->output));
  return TRUE;
}

static void
file_writer_free (MrWriter *writer)
{
  FileWriter *self = (FileWriter *) writer;

  g_clear_pointer (&self->format, mr_writer_free);
  g_clear_pointer (&self->output, mr_output_free);
  g_clear_pointer (&self->guard, mr_key_guard_free);
  g_ptr_array_unref (self->columns);
  mr_object_unref (self->table);
  g_free (self);
}

static MrWriter *
file_write (MrSession *session, const MrDatastore *table, MrTableRole role,
            const GPtrArray *columns, GError **error)
{
  FileWriter *self = g_new0 (FileWriter, 1);
  g_autoptr (MrWriter) writer = &self->writer;
  g_autofree char *path = NULL;
  const MrFileFormat *format;

  *writer = (MrWriter){ file_writer_write, file_writer_finish, file_writer_free };
  self->session = (FileSession *) session;
  self->table = mr_object_copy (table);
  self->columns = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_column_free);
  for (guint i = 0; i < columns->len; i++)
    g_ptr_array_add (self->columns, mr_column_copy (columns->pdata[i]));

  if (self->session->access != MR_ACCESS_WRITE || role != MR_TABLE_USER)
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("Cannot write “%s”: connection “%s” is open for reading, and a folder "
                            "holds no work tables."),
                         table->object.name, session->location->connection);

  if (!mr_file_options_init (&self->options, self->table, error)
      || (path = mr_folder_find_target (session->location->address, table, error)) == NULL
      || (self->output = mr_output_new (path, error)) == NULL)
    return NULL;
  self->guard = mr_key_guard_new (table, columns, session->cancellable);
  format = mr_file_format_for (table, path);
  self->format =
      format->new_writer != NULL
          ? format->new_writer (self->output, path, self->columns, &self->options, error)
          : mr_document_writer_new (session, self->output, path, self->table, self->columns, error);
  return self->format != NULL ? g_steal_pointer (&writer) : NULL;
}

static MrSession *
file_open (const MrLocation *location, MrAccess access, GCancellable *cancellable, GError **error)
{
  FileSession *self;

  if (!g_file_test (location->address, G_FILE_TEST_EXISTS))
    {
      if (access == MR_ACCESS_READ)
        return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                             _ ("The folder “%s” of connection “%s” does not exist. Check the "
                                "connection’s URL."),
                             location->address, location->connection);
    }
  else if (!g_file_test (location->address, G_FILE_TEST_IS_DIR))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Connection “%s” leads to “%s”, which is not a folder. Connect to the "
                            "folder that holds the file."),
                         location->connection, location->address);

  self = g_new0 (FileSession, 1);
  self->session.driver = &mr_file_driver;
  self->session.location = mr_location_copy (location);
  g_set_object (&self->session.cancellable, cancellable);
  self->access = access;
  self->finished = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_output_free);
  self->watch = mr_file_watch_new (location->address, mr_folder_find_sources);
  self->listed =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  self->sets = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                      (GDestroyNotify) mr_document_set_unref);
  return &self->session;
}

static GPtrArray *
file_list (MrSession *session, const char *pattern, GError **error)
{
  return mr_folder_list (session->location, pattern, error);
}

static gboolean
is_document (const MrDatastore *table, const char *path)
{
  return mr_file_format_for (table, path)->open_sheet == NULL;
}

/* Returns: (nullable): the paths of @table, if they are documents. Otherwise it is for the code for
 * sheets to read them, or to say why not. */
static GPtrArray *
find_documents (MrSession *session, const MrDatastore *table)
{
  const MrFileFormat *format = mr_file_format_for_path (mr_datastore_get_resource (table));
  g_autoptr (GPtrArray) paths = NULL;

  if (format == NULL || is_document (table, mr_datastore_get_resource (table)))
    paths = mr_folder_find_sources (session->location->address, table, NULL);
  return paths != NULL && is_document (table, paths->pdata[0]) ? g_steal_pointer (&paths) : NULL;
}

static MrDatastore *
file_describe (MrSession *session, const MrDatastore *known, gboolean examine, GError **error)
{
  g_autoptr (GPtrArray) paths = find_documents (session, known);
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  g_autoptr (GPtrArray) family = NULL;

  if (paths == NULL)
    return mr_file_describe (session, known, examine, error);
  if (!examine)
    return mr_document_describe (session, known, paths, error);
  family = mr_document_describe_family (session, known, none, paths, error);
  return family != NULL ? mr_object_ref (family->pdata[0]) : NULL;
}

static MrDatastore *
file_describe_target (MrSession *session, const MrDatastore *known, GError **error)
{
  g_autoptr (GPtrArray) paths = find_documents (session, known);
  g_autoptr (MrDatastore) blank = mr_object_copy (known);

  g_ptr_array_set_size (blank->columns, 0);
  return paths != NULL ? mr_document_describe_target (session, known, paths, error)
                       : mr_file_describe (session, blank, FALSE, error);
}

static GPtrArray *
file_describe_family (MrSession *session, const MrDatastore *known, const GPtrArray *others,
                      GError **error)
{
  g_autoptr (GPtrArray) paths = find_documents (session, known);
  MrDatastore *described;
  GPtrArray *family;

  /* A schema is enough to start from, before the first file has come. */
  if (paths == NULL && known->columns->len == 0 && mr_object_get (known, "schema") != NULL
      && is_document (known, mr_datastore_get_resource (known)))
    paths = g_ptr_array_new ();
  if (paths != NULL)
    return mr_document_describe_family (session, known, others, paths, error);
  if ((described = mr_file_describe (session, known, TRUE, error)) == NULL)
    return NULL;
  mr_properties_set (described->object.properties, "schema", NULL);
  mr_properties_set (described->object.properties, "pick", NULL);
  family = g_ptr_array_new_with_free_func (mr_object_unref);
  g_ptr_array_add (family, described);
  return family;
}

static MrDatastore *
file_widen (MrSession *session, const MrDatastore *known, GError **error)
{
  g_autoptr (GPtrArray) paths = find_documents (session, known);

  return paths != NULL ? mr_document_widen (session, known, paths, error)
                       : mr_file_widen (session, known, error);
}

static MrDocumentSet *
get_set (const FileSession *self, const MrDatastore *table)
{
  return self->steady ? g_hash_table_lookup (self->sets, mr_datastore_get_resource (table)) : NULL;
}

static MrDocumentSet *
put_set (FileSession *self, const MrDatastore *table, GArray *files)
{
  MrDocumentSet *set = mr_document_set_new (files);

  g_hash_table_insert (self->sets, g_strdup (mr_datastore_get_resource (table)), set);
  return set;
}

/* Returns: (transfer full): the files of @table with their ids and marks. */
static GArray *
list_marked (FileSession *self, const MrDatastore *table, GError **error)
{
  const MrDocumentSet *set = get_set (self, table);
  GArray *files;

  if (set != NULL && g_array_index (set->files, MrListedFile, 0).mark != NULL)
    return g_array_ref (set->files);
  files = mr_file_watch_list (self->watch, table, error);
  if (files != NULL && is_document (table, g_array_index (files, MrListedFile, 0).path))
    put_set (self, table, g_array_ref (files));
  return files;
}

static MrReader *
file_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns, GError **error)
{
  FileSession *self = (FileSession *) session;
  g_autoptr (GArray) files = NULL;
  g_autoptr (GPtrArray) paths = NULL;
  MrDocumentSet *set;

  if (self->watching && (files = list_marked (self, table, error)) == NULL)
    return NULL;
  set = get_set (self, table);
  if (set == NULL && (paths = find_documents (session, table)) != NULL)
    set = put_set (self, table, mr_listed_files_new (paths));
  return set != NULL ? mr_document_reader_new (session, table, columns, set, NULL, FALSE, error)
                     : mr_file_reader_new (session, table, columns, error);
}

static MrReader *
file_list_parts (MrSession *session, const MrDatastore *table, GError **error)
{
  FileSession *self = (FileSession *) session;
  GArray *files = list_marked (self, table, error);

  if (files == NULL)
    return NULL;
  g_hash_table_insert (self->listed, g_strdup (table->object.name), files);
  mr_file_rejects_list (session, table, files);
  return mr_file_list_reader_new (files);
}

static MrReader *
file_read_parts (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                 const MrBatch *parts, GError **error)
{
  FileSession *self = (FileSession *) session;
  GArray *listed = g_hash_table_lookup (self->listed, table->object.name);
  g_autoptr (GArray) files =
      listed != NULL ? g_array_ref (listed) : list_marked (self, table, error);
  g_autoptr (GArray) picked = g_array_new (FALSE, FALSE, sizeof (MrListedFile));
  g_autoptr (GHashTable) wanted = g_hash_table_new (g_int64_hash, g_int64_equal);
  MrDocumentSet *set = get_set (self, table);

  if (files == NULL)
    return NULL;
  g_hash_table_remove (self->listed, table->object.name);
  for (guint i = 0; parts != NULL && i < parts->n_rows; i++)
    g_hash_table_add (wanted, &mr_batch_get_row (parts, i)->integer);
  if (is_document (table, g_array_index (files, MrListedFile, 0).path))
    {
      if (set == NULL || set->files != files)
        set = put_set (self, table, g_array_ref (files));
      return mr_document_reader_new (session, table, columns, set, parts != NULL ? wanted : NULL,
                                     TRUE, error);
    }
  for (guint i = 0; i < files->len; i++)
    if (parts == NULL || g_hash_table_contains (wanted, &g_array_index (files, MrListedFile, i).id))
      g_array_append_val (picked, g_array_index (files, MrListedFile, i));
  return mr_file_reader_new_for (session, table, columns, picked, error);
}

static gboolean
file_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  FileSession *self = (FileSession *) session;

  self->watching = TRUE;
  *out_versions = (MrVersions){ 0, mr_file_watch_get_version (self->watch) };
  return TRUE;
}

/* Files cannot be held still, but all datastores of one glob can be read from the same ones. */
static gboolean
file_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  FileSession *self = (FileSession *) session;

  self->steady = TRUE;
  g_hash_table_remove_all (self->sets);
  return mr_check_cancelled (session->cancellable, error);
}

/* A file is replaced in one step, so writers have nothing to wait for. */
static gboolean
file_begin (MrSession *session, GError **error)
{
  return file_snapshot (session, NULL, error);
}

/* The latest goes first, so that a folder is empty by the turn of the file that made it. */
static void
file_rollback (MrSession *session)
{
  GPtrArray *finished = ((FileSession *) session)->finished;

  ((FileSession *) session)->steady = FALSE;
  g_hash_table_remove_all (((FileSession *) session)->sets);
  while (finished->len > 0)
    g_ptr_array_remove_index (finished, finished->len - 1);
}

static gboolean
file_commit (MrSession *session, GError **error)
{
  GPtrArray *finished = ((FileSession *) session)->finished;
  gboolean ok = mr_check_cancelled (session->cancellable, error);

  for (guint i = 0; ok && i < finished->len; i++)
    ok = mr_output_prepare (finished->pdata[i], error);
  for (guint i = 0; ok && i < finished->len; i++)
    ok = mr_output_publish (finished->pdata[i], error);
  file_rollback (session);
  return ok;
}

static void
file_close (MrSession *session)
{
  file_rollback (session);
  g_ptr_array_unref (((FileSession *) session)->finished);
  mr_file_watch_free (((FileSession *) session)->watch);
  g_hash_table_unref (((FileSession *) session)->listed);
  g_hash_table_unref (((FileSession *) session)->sets);
  mr_location_free (session->location);
  g_clear_object (&session->cancellable);
  g_free (session);
}

const MrDriver mr_file_driver = {
  .technology = "file",
  .title = N_ ("Folder of files"),
  .is_path = TRUE,
  .infers_types = TRUE,
  .open = file_open,
  .adapt_property = mr_file_adapt_property,
  .close = file_close,
  .list = file_list,
  .describe = file_describe,
  .describe_target = file_describe_target,
  .describe_family = file_describe_family,
  .widen = file_widen,
  .measure = mr_file_measure,
  .read = file_read,
  .write = file_write,
  .begin = file_begin,
  .commit = file_commit,
  .rollback = file_rollback,
  .snapshot = file_snapshot,
  .get_versions = file_get_versions,
  .list_parts = file_list_parts,
  .read_parts = file_read_parts,
};
