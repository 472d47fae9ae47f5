/* The text of one file: decompressed, and in valid UTF-8. */
#pragma once

#include "drivers/file/mr-file-options.h"

/* The least room that a read needs. */
#define MR_INPUT_MIN_READ 16

typedef struct _MrInput MrInput;

/* A file of zero bytes is an error. @options must outlive the result. */
MrInput *mr_input_open (const char *path, const MrFileOptions *options, GError **error);
/* The same for a format that declares its own encoding: the bytes are passed on as they are. */
MrInput *mr_input_open_bytes (const char *path, GError **error);
void mr_input_free (MrInput *self);

/* Returns: how many bytes of whole characters were put in @buffer, 0 at the end, or -1. All the
 * text before a fault comes first, so that the caller can put the file and the line before the
 * message. A file that was written to meanwhile fails instead of ending. */
gssize mr_input_read (MrInput *self, char *buffer, gsize size, GError **error);
double mr_input_get_progress (const MrInput *self);

/* Returns: a number for this version of this file, which is not 0. */
guint64 mr_input_get_stamp (const MrInput *self);
/* Whether the file was old enough when it was opened that any change would give another stamp. */
gboolean mr_input_is_settled (const MrInput *self);
