/* The kinds of data file, told apart by their extensions. */
#pragma once

#include "drivers/document/mr-document.h"
#include "drivers/file/mr-file-watch.h"
#include "drivers/file/mr-output.h"
#include "drivers/file/mr-sheet.h"

/* A format either gives each file as a sheet of cells, which the driver then types, or is one of
 * documents and has none of these functions. */
typedef struct
{
  const char *extension; /* with its dot; .gz may follow */
  gboolean on_request;   /* it is listed only for a pattern that asks for it */

  /* (nullable). @options must outlive the result. */
  MrSheet *(*open_sheet) (const char *path, const MrFileOptions *options, GError **error);
  /* (nullable), where a file holds several tables. Returns: (transfer full): their names. Each is
   * listed as FILE_NAME, with that name as its "path" property. */
  GStrv (*list_tables) (const char *path, GError **error);
  /* Writes rows of @columns (MrColumn) to @output, which stands for @path, and does not finish it.
   * All arguments but @path outlive the result. */
  MrWriter *(*new_writer) (MrOutput *output, const char *path, const GPtrArray *columns,
                           const MrFileOptions *options, GError **error);

  MrDocumentFormat document;
} MrFileFormat;

/* Returns: (nullable): the format that the extension of @path stands for. */
const MrFileFormat *mr_file_format_for_path (const char *path);
/* The format in which @datastore has the file at @path, whatever its extension. */
const MrFileFormat *mr_file_format_for (const MrDatastore *datastore, const char *path);
