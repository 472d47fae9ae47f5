/* The rows of all the files of a datastore, typed. */
#pragma once

#include "drivers/file/mr-file-watch.h"

/* The driver's read(). The result shares nothing with its arguments, so any thread can run it. */
MrReader *mr_file_reader_new (MrSession *session, const MrDatastore *table,
                              const GPtrArray *columns, GError **error);
/* The same for @files (MrListedFile), whose ids the first of @columns gets. */
MrReader *mr_file_reader_new_for (MrSession *session, const MrDatastore *table,
                                  const GPtrArray *columns, const GArray *files, GError **error);
/* Streams the id and the mark of each of @files. */
MrReader *mr_file_list_reader_new (GArray *files);
