/* Read-only tables with fixed columns, whose rows come from a tree of files. */
#pragma once

#include "drivers/file/mr-file-watch.h"

#define MR_COLLECTION_MAX_COLUMNS 32

typedef struct
{
  const char *name;
  MrKind kind;
  gboolean required;
} MrCollectionColumn;

/* The rows of one file. An implementation embeds this as its first member. */
typedef struct _MrScan MrScan;
struct _MrScan
{
  /* Fills the used columns of @row, which comes as NULLs. The values last until the next call.
   * After the last row it sets @out_ended instead. */
  gboolean (*next) (MrScan *self, MrValue *row, gboolean *out_ended, GError **error);
  void (*free) (MrScan *self);
};

/* What is to be read. It outlives the scan. */
typedef struct
{
  const MrSession *session;
  const MrDatastore *table;
  const char *path;
  guint32 used; /* 1 << the index of each column that is wanted */
} MrScanOrder;

typedef struct
{
  const char *name;
  const MrCollectionColumn *columns; /* up to one without a name */
  const char *key;
  MrScan *(*scan) (const MrScanOrder *order, GError **error);
} MrCollectionTable;

typedef struct
{
  const MrDriver *driver;
  /* Returns: (nullable): the kind of table that @datastore is. */
  const MrCollectionTable *(*find_table) (const MrDatastore *datastore, GError **error);
  MrFileFinder find_files;
} MrCollection;

MrSession *mr_collection_open (const MrCollection *collection, const MrLocation *location,
                               MrAccess access, GCancellable *cancellable, GError **error);
void mr_collection_close (MrSession *session);
MrDatastore *mr_collection_describe (MrSession *session, const MrDatastore *known, gboolean examine,
                                     GError **error);
MrReader *mr_collection_read (MrSession *session, const MrDatastore *table,
                              const GPtrArray *columns, GError **error);
MrReader *mr_collection_list_parts (MrSession *session, const MrDatastore *table, GError **error);
MrReader *mr_collection_read_parts (MrSession *session, const MrDatastore *table,
                                    const GPtrArray *columns, const MrBatch *parts, GError **error);
gboolean mr_collection_get_versions (MrSession *session, MrVersions *out_versions, GError **error);
gboolean mr_collection_snapshot (MrSession *session, const GPtrArray *tables, GError **error);
gboolean mr_collection_go_on (MrSession *session, GError **error);
void mr_collection_rollback (MrSession *session);
const MrPropertySpec *mr_collection_adapt_property (const MrDatastore *datastore,
                                                    const MrPropertySpec *spec);

/* What its MrDriver needs besides open(), list() and adapt_property(). It is never opened for
 * writing. */
#define MR_COLLECTION_CALLS                                                                        \
  .is_path = TRUE, .close = mr_collection_close, .describe = mr_collection_describe,               \
  .read = mr_collection_read, .list_parts = mr_collection_list_parts,                              \
  .read_parts = mr_collection_read_parts, .get_versions = mr_collection_get_versions,              \
  .snapshot = mr_collection_snapshot, .begin = mr_collection_go_on, .commit = mr_collection_go_on, \
  .rollback = mr_collection_rollback

/* For an MrFileFinder. Takes @paths and sorts them. They become text, so each must be UTF-8. */
GPtrArray *mr_collection_finish_paths (GPtrArray *paths, GError **error);

/* Streams @columns of @files (MrListedFile), or of those whose ids are the first column of @parts.
 * If @numbered, the first of @columns gets that id. */
MrReader *mr_collection_reader_new (MrSession *session, const MrCollectionTable *kind,
                                    const MrDatastore *table, const GPtrArray *columns,
                                    GArray *files, const MrBatch *parts, gboolean numbered,
                                    GError **error);

/* Returns: the time, spelled in @scratch, or NULL if it lies outside the years 1 to 9999. */
MrValue mr_collection_make_time (gint64 seconds, gint64 microseconds, MrScratch *scratch);
