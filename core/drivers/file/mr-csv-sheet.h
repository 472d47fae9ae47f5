/* A delimited file as a sheet. */
#pragma once

#include "drivers/file/mr-sheet.h"

MrSheet *mr_csv_sheet_open (const char *path, const MrFileOptions *options, GError **error);

/* Rows of bare separators are padding, and a row of NULLs is written with "" or the null property
 * to tell it from them. Returns: whether the datastore has neither way, as all its columns are
 * optional text, so that bare separators have to stand for such a row. */
gboolean mr_csv_bare_row_is_data (const MrFileOptions *options);
/* Whether, in a file for a spreadsheet, an apostrophe goes before the text in @cell. */
gboolean mr_csv_needs_apostrophe (MrCell cell);
