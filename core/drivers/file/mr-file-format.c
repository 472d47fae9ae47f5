#include "drivers/file/mr-file-format.h"

#include "drivers/file/mr-csv-sheet.h"
#include "drivers/file/mr-csv-writer.h"
#include "drivers/file/mr-folder.h"

static const MrFileFormat formats[] = {
  { ".csv", .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
  { ".tsv", .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
  /* Text files are often notes. */
  { ".txt", .on_request = TRUE, .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
};

const MrFileFormat *
mr_file_format_for_path (const char *path)
{
  for (gsize i = 0; i < G_N_ELEMENTS (formats); i++)
    if (mr_path_has_extension (path, formats[i].extension))
      return &formats[i];
  return NULL;
}

const MrFileFormat *
mr_file_format_for (const MrDatastore *datastore, const char *path)
{
  const MrFileFormat *format = mr_file_format_for_path (path);

  return format != NULL ? format : &formats[0];
}
