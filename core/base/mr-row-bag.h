/* Signed counts of byte strings, in bounded memory: a hash table that spills to temporary files. */
#pragma once

#include "base/mr-error.h"

#define MR_ROW_BAG_BUDGET ((gsize) 8 << 20)

/* Records are equal if their first @key_length bytes are. The bytes after those come from a record
 * on the side that the count leans to, and are equally many in equal records. */
typedef struct
{
  guint64 hash;
  gint64 count;
  guint32 key_length;
  guint32 size; /* of the whole record, a multiple of 8 */
  guint8 bytes[];
} MrRecord;

/* Sets the hash and the size of @self, which holds @length bytes and has room for 7 more. */
void mr_record_seal (MrRecord *self, gsize key_length, gsize length);

typedef struct _MrRowBag MrRowBag;

MrRowBag *mr_row_bag_new (gsize budget, GCancellable *cancellable);
void mr_row_bag_free (MrRowBag *self);

gboolean mr_row_bag_add (MrRowBag *self, const MrRecord *record, GError **error);
/* Adds @record only if an equal one of the opposite sign is in memory. */
gboolean mr_row_bag_cancel_out (MrRowBag *self, const MrRecord *record);
/* Gives the next record whose count is not zero, valid until the next call, or NULL at the end.
 * Nothing can be added after the first call. */
gboolean mr_row_bag_next (MrRowBag *self, const MrRecord **out_record, GError **error);
