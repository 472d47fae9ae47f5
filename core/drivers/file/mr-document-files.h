/* XML and JSON files: the driver's calls for them, on top of drivers/document. */
#pragma once

#include "drivers/document/mr-line-screen.h"
#include "drivers/document/mr-shredder.h"
#include "drivers/file/mr-file-format.h"

/* Finds the format of @paths, which must agree, and the schema (nullable) that goes with them. */
gboolean mr_document_files_prepare (const char *home, const MrDatastore *table,
                                    const GPtrArray *paths, MrDocumentFormat *out_format,
                                    MrXsd **out_schema, GError **error);

/* Feeds one file after another to something that parses them, a piece at a time. */
typedef struct
{
  const MrFileOptions *options;
  MrXsd *schema; /* (nullable) */
  const char *path;
  struct _MrInput *input; /* NULL between files */
  guint64 stamp;
  MrParseFlags flags;
  MrBadLineFunc on_bad_line; /* (nullable): for a datastore that rejects its bad rows */
  gpointer data;
  MrLineScreen *screen; /* (nullable) */
  const char *piece;    /* what was read last */
  char buffer[65536];
} MrDocumentSource;

gboolean mr_document_source_open (MrDocumentSource *self, const char *path, GError **error);
/* Returns: the length of the next @piece, or -1. */
gssize mr_document_source_read (MrDocumentSource *self, gboolean *out_last, GError **error);
/* Closes the file. If it was not read @well, its name is put before the message. Returns: @well. */
gboolean mr_document_source_close (MrDocumentSource *self, gboolean well, GError **error);

/* mr-document-catalog.c. @paths are the files of @known. */
GPtrArray *mr_document_describe_family (MrSession *session, const MrDatastore *known,
                                        const GPtrArray *others, const GPtrArray *paths,
                                        GError **error);
MrDatastore *mr_document_describe (MrSession *session, const MrDatastore *known,
                                   const GPtrArray *paths, GError **error);
MrDatastore *mr_document_describe_target (MrSession *session, const MrDatastore *known,
                                          const GPtrArray *paths, GError **error);
MrDatastore *mr_document_widen (MrSession *session, const MrDatastore *known,
                                const GPtrArray *paths, GError **error);

/* mr-document-reader.c. The files that several datastores are read from, as they were when the
 * first of them was, so that parents and children agree. */
typedef struct
{
  GArray *files;   /* MrListedFile */
  guint64 *stamps; /* for each: 0 until it is read */
} MrDocumentSet;

/* Takes @files. Free the result with mr_document_set_unref(). */
MrDocumentSet *mr_document_set_new (GArray *files);
void mr_document_set_unref (MrDocumentSet *self);
/* Reads the files of @set whose ids are in @wanted (NULL: all). With @tagged, the first of @columns
 * gets that id. */
MrReader *mr_document_reader_new (MrSession *session, const MrDatastore *table,
                                  const GPtrArray *columns, MrDocumentSet *set, GHashTable *wanted,
                                  gboolean tagged, GError **error);

/* mr-document-writer.c */
MrWriter *mr_document_writer_new (MrSession *session, MrOutput *output, const char *path,
                                  const MrDatastore *table, const GPtrArray *columns,
                                  GError **error);
