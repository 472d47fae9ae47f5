/* The texts that the cells of a workbook share. All but the first few megabytes wait on disk. */
#pragma once

#include "drivers/excel/mr-xlsx-part.h"

typedef struct _MrXlsxStrings MrXlsxStrings;

/* With no @part, there are none. */
MrXlsxStrings *mr_xlsx_strings_load (zip_t *archive, const char *path, const char *part,
                                     GError **error);
void mr_xlsx_strings_free (MrXlsxStrings *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXlsxStrings, mr_xlsx_strings_free)

/* Returns: whether there is a text at @index. */
gboolean mr_xlsx_strings_append (MrXlsxStrings *self, guint64 index, GString *out);

/* Gathers the runs of one text, shared or in a cell, less the hints on how to pronounce them. */
typedef struct
{
  gboolean in_hint;
  gsize length;
} MrXlsxRuns;

void mr_xlsx_runs_start (MrXlsxRuns *self, const char *element);
void mr_xlsx_runs_end (MrXlsxRuns *self, MrXlsxPart *part, const char *element, const GString *text,
                       GString *out);
