/* One XML part of a workbook's archive, parsed piece by piece. */
#pragma once

#include "base/mr-error.h"
#include "mr-libzip.h"

#define MR_XLSX_MAX_TEXT_BYTES (1 << 20)

typedef struct _MrXlsxPart MrXlsxPart;

/* Names are without their prefixes. Either call may be NULL. */
typedef struct
{
  void (*start) (MrXlsxPart *part, const char *name, gpointer data);
  /* @text is what was gathered since the last start tag. */
  void (*end) (MrXlsxPart *part, const char *name, const GString *text, gpointer data);
} MrXlsxHandler;

/* A part that is missing is MR_ERROR_DAMAGED. @path is the archive's, for messages. */
MrXlsxPart *mr_xlsx_part_open (zip_t *archive, const char *path, const char *name,
                               const MrXlsxHandler *handler, gpointer data, GError **error);
void mr_xlsx_part_free (MrXlsxPart *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrXlsxPart, mr_xlsx_part_free)

/* Parses some more. */
gboolean mr_xlsx_part_step (MrXlsxPart *self, GError **error);
gboolean mr_xlsx_part_is_done (const MrXlsxPart *self);
double mr_xlsx_part_get_progress (const MrXlsxPart *self);
/* Opens and parses all of one. */
gboolean mr_xlsx_part_parse (zip_t *archive, const char *path, const char *name,
                             const MrXlsxHandler *handler, gpointer data, GError **error);

/* For handlers. Returns: (nullable): an attribute of the start tag, valid until the next call. */
const char *mr_xlsx_part_get (MrXlsxPart *self, const char *attribute);
/* Ends the parse. Only the first failure counts. */
void mr_xlsx_part_fail (MrXlsxPart *self, MrError code, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
