#include "drivers/collection/mr-collection.h"

#include "base/mr-calendar.h"
#include "drivers/collection/mr-walk.h"
#include "drivers/file/mr-file-reader.h"
#include "drivers/mr-location.h"

#include <unistd.h>

typedef struct
{
  MrSession session;
  const MrCollection *collection;
  MrFileWatch *watch;
  gboolean watching;  /* someone asks for its versions */
  GHashTable *listed; /* a datastore's name -> the MrListedFile that are about to be read */
} Session;

MrSession *
mr_collection_open (const MrCollection *collection, const MrLocation *location,
                    MrAccess access_mode, GCancellable *cancellable, GError **error)
{
  Session *self;

  if (access_mode != MR_ACCESS_READ)
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("Connection “%s” can only be read. Load into a database, or into a "
                            "“file:” connection."),
                         location->connection);
  if (access (location->address, R_OK) != 0)
    {
      mr_fail_unreadable (location->address, error);
      g_prefix_error (error, _ ("Connection “%s”: "), location->connection);
      return NULL;
    }

  self = g_new0 (Session, 1);
  self->session.driver = collection->driver;
  self->session.location = mr_location_copy (location);
  g_set_object (&self->session.cancellable, cancellable);
  self->collection = collection;
  self->watch = mr_file_watch_new (location->address, collection->find_files);
  self->listed =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  return &self->session;
}

void
mr_collection_close (MrSession *session)
{
  Session *self = (Session *) session;

  mr_file_watch_free (self->watch);
  g_hash_table_unref (self->listed);
  mr_location_free (session->location);
  g_clear_object (&session->cancellable);
  g_free (self);
}

static int
compare_paths (gconstpointer a, gconstpointer b)
{
  return strcmp (*(char *const *) a, *(char *const *) b);
}

GPtrArray *
mr_collection_finish_paths (GPtrArray *paths, GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    if (!g_utf8_validate (paths->pdata[i], -1, NULL))
      {
        g_autofree char *shown = g_utf8_make_valid (paths->pdata[i], -1);

        g_ptr_array_unref (paths);
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("The name of the file “%s” is not UTF-8. Rename it."), shown);
      }
  g_ptr_array_sort (paths, compare_paths);
  return paths;
}

MrDatastore *
mr_collection_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                        GError **error)
{
  const MrCollection *collection = ((Session *) session)->collection;
  const MrCollectionTable *kind = collection->find_table (known, error);
  g_autoptr (GPtrArray) paths =
      kind != NULL ? collection->find_files (session->location->address, known, error) : NULL;
  MrDatastore *described;

  if (paths == NULL)
    return NULL;
  described = mr_object_copy (known);
  g_ptr_array_set_size (described->columns, 0);
  for (const MrCollectionColumn *each = kind->columns; each->name != NULL; each++)
    {
      const MrColumn *before = mr_datastore_find_column (known, each->name);
      MrColumn *column = mr_datastore_add_column (described, each->name, mr_type_of (each->kind));

      column->required = each->required;
      if (!examine && before != NULL)
        column->type = before->type;
    }
  mr_properties_set (described->object.properties, "key", kind->key);
  mr_properties_set (described->object.properties, "view", "true");
  return described;
}

static GArray *
list_files (Session *self, const MrDatastore *table, gboolean marked, GError **error)
{
  g_autoptr (GPtrArray) paths = NULL;

  if (marked)
    return mr_file_watch_list (self->watch, table, error);
  paths = self->collection->find_files (self->session.location->address, table, error);
  return paths != NULL ? mr_listed_files_new (paths) : NULL;
}

MrReader *
mr_collection_read (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                    GError **error)
{
  Session *self = (Session *) session;
  const MrCollectionTable *kind = self->collection->find_table (table, error);
  g_autoptr (GArray) files = kind != NULL ? list_files (self, table, self->watching, error) : NULL;

  return files != NULL
             ? mr_collection_reader_new (session, kind, table, columns, files, NULL, FALSE, error)
             : NULL;
}

MrReader *
mr_collection_list_parts (MrSession *session, const MrDatastore *table, GError **error)
{
  Session *self = (Session *) session;
  GArray *files = list_files (self, table, TRUE, error);

  if (files == NULL)
    return NULL;
  g_hash_table_insert (self->listed, g_strdup (table->object.name), files);
  return mr_file_list_reader_new (files);
}

MrReader *
mr_collection_read_parts (MrSession *session, const MrDatastore *table, const GPtrArray *columns,
                          const MrBatch *parts, GError **error)
{
  Session *self = (Session *) session;
  const MrCollectionTable *kind = self->collection->find_table (table, error);
  GArray *listed = g_hash_table_lookup (self->listed, table->object.name);
  g_autoptr (GArray) files = NULL;

  if (kind == NULL)
    return NULL;
  files = listed != NULL ? g_array_ref (listed) : list_files (self, table, TRUE, error);
  g_hash_table_remove (self->listed, table->object.name);
  return files != NULL
             ? mr_collection_reader_new (session, kind, table, columns, files, parts, TRUE, error)
             : NULL;
}

gboolean
mr_collection_get_versions (MrSession *session, MrVersions *out_versions, GError **error)
{
  Session *self = (Session *) session;

  self->watching = TRUE;
  *out_versions = (MrVersions){ 0, mr_file_watch_get_version (self->watch) };
  return TRUE;
}

/* Files cannot be held still. One that changes while it is read fails the read. */
gboolean
mr_collection_snapshot (MrSession *session, const GPtrArray *tables, GError **error)
{
  return mr_collection_go_on (session, error);
}

gboolean
mr_collection_go_on (MrSession *session, GError **error)
{
  return mr_check_cancelled (session->cancellable, error);
}

void
mr_collection_rollback (MrSession *session)
{
  g_hash_table_remove_all (((Session *) session)->listed);
}

MrValue
mr_collection_make_time (gint64 seconds, gint64 microseconds, MrScratch *scratch)
{
  gint64 time;

  if (__builtin_mul_overflow (seconds, MR_USEC_PER_SECOND, &time) || !mr_timestamp_in_range (time))
    return mr_value_text (NULL);
  return (MrValue){ .kind = MR_KIND_TIMESTAMPTZ,
                    .length = (guint32) mr_timestamptz_format (time + microseconds, scratch->text),
                    .text = scratch->text };
}

const MrPropertySpec *
mr_collection_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  static const char *const offered[] = { "description", "key", NULL };

  return g_strv_contains (offered, spec->name) ? spec : NULL;
}
