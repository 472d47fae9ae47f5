#include "drivers/file/mr-file-format.h"

#include "drivers/excel/mr-xlsx.h"
#include "drivers/file/mr-csv-sheet.h"
#include "drivers/file/mr-csv-writer.h"
#include "drivers/file/mr-folder.h"
#include "drivers/parquet/mr-parquet.h"

static const MrFileFormat formats[] = {
  { ".csv", .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
  { ".tsv", .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
  /* Text files are often notes. */
  { ".txt", .on_request = TRUE, .open_sheet = mr_csv_sheet_open, .new_writer = mr_csv_writer_new },
  { ".xlsx", .open_sheet = mr_xlsx_sheet_open, .list_tables = mr_xlsx_list_sheets,
    .new_writer = mr_xlsx_writer_new },
  { ".parquet", .open_sheet = mr_parquet_sheet_open, .new_writer = mr_parquet_writer_new },
  { ".xml", .document = MR_DOCUMENT_XML },
  { ".json", .document = MR_DOCUMENT_JSON },
  { ".jsonl", .document = MR_DOCUMENT_JSON_LINES },
  { ".ndjson", .document = MR_DOCUMENT_JSON_LINES },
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

  if ((format == NULL || format->on_request) && mr_object_get (datastore, "schema") != NULL)
    return mr_file_format_for_path ("any.xml");
  return format != NULL ? format : &formats[0];
}
