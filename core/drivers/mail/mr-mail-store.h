/* Where messages lie: mbox files, Maildirs and .eml files. Nothing here decodes them. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-datastore.h"

#define MR_MAIL_MAX_BYTES (128 << 20)

/* An MrFileFinder: the files with messages at or below @root. It fails where there is no mailbox,
 * but a mailbox may be empty. */
GPtrArray *mr_mail_find_files (const char *root, const MrDatastore *table, GError **error);

typedef struct
{
  char *folder;
  char *id;          /* within the folder */
  char *flags;       /* (nullable): Maildir's letters; NULL where the headers hold them */
  GByteArray *bytes; /* the message, or only its headers */
  gint64 size;
  guint number; /* within its file */
} MrStoredMessage;

typedef struct _MrMailFile MrMailFile;

/* Unless @whole, only the headers of its messages are kept. Unless @sized too, the body of a file
 * with one message is not even read. */
MrMailFile *mr_mail_file_open (const char *root, const char *path, gboolean whole, gboolean sized,
                               GError **error);
void mr_mail_file_free (MrMailFile *self);
/* Sets @out_message to the next one, which lasts until the next call, or to NULL. */
gboolean mr_mail_file_next (MrMailFile *self, const MrStoredMessage **out_message, GError **error);
