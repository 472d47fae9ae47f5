/* One message, decoded. All text that it gives is valid UTF-8, and lasts as long as it does. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-datastore.h"

typedef struct _MrMessage MrMessage;

typedef struct
{
  const char *role; /* from, to, cc, bcc or reply-to */
  const char *name; /* (nullable) */
  const char *address;
} MrParty;

typedef struct
{
  const char *name; /* (nullable) */
  const char *type;
} MrAttachment;

/* Borrows @bytes. Bytes that are no message are MR_ERROR_DAMAGED, with the end of a sentence. */
MrMessage *mr_message_new (GByteArray *bytes, GError **error);
void mr_message_free (MrMessage *self);

/* Each of these returns NULL for what the message lacks. Ids have no angle brackets. */
const char *mr_message_get_header (MrMessage *self, const char *name);
const char *mr_message_get_subject (MrMessage *self);
const char *mr_message_get_id (MrMessage *self);
/* The first id in the header @name. */
const char *mr_message_get_reference (MrMessage *self, const char *name);
/* The plain text of the body, or else the text of its HTML. @table has the encoding of parts that
 * name none. An error has the end of a sentence. */
gboolean mr_message_get_text (MrMessage *self, const MrDatastore *table, const char **out_text,
                              GError **error);

gboolean mr_message_get_time (MrMessage *self, gint64 *out_seconds);
/* Returns: (transfer none): MrParty, with the members of groups. Addresses are in lower case. */
const GArray *mr_message_get_parties (MrMessage *self);
/* Returns: (transfer none): MrAttachment. */
const GArray *mr_message_get_attachments (MrMessage *self);
/* Takes @text, which may be NULL. Returns: it, mended if it is not UTF-8. */
const char *mr_message_keep (MrMessage *self, char *text);
