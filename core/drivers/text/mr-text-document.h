/* The title and the text of one document. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-datastore.h"

#define MR_TEXT_MAX_BYTES (64 << 20)
/* A longer first line is a paragraph. */
#define MR_TEXT_MAX_TITLE 200

typedef struct
{
  char *title; /* (nullable) */
  char *text;
} MrTextDocument;

/* Returns: (nullable): "text", "markdown" or "html", by the extension of @path. */
const char *mr_text_find_format (const char *path);

/* Fills @self from the file at @path, which has @size bytes and belongs to @table. */
gboolean mr_text_document_read (MrTextDocument *self, const MrDatastore *table, const char *path,
                                gint64 size, GError **error);
void mr_text_document_clear (MrTextDocument *self);
