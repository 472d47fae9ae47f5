/* How a reader hands over a row or message that it cannot read, instead of failing. It does so only
 * for a datastore of which mr_datastore_rejects_bad_rows() is true. */
#pragma once

#include "base/mr-value.h"

/* Each value of a reject is cut at this many bytes, and then ends in an ellipsis. */
#define MR_REJECT_MAX_VALUE (1 << 20)

/* The names of the rules that need no declaring. */
#define MR_RULE_UNREADABLE "unreadable"
#define MR_RULE_NOT_NULL "not null"
#define MR_RULE_TYPE "type"

typedef struct
{
  const char *datastore; /* the source's full name */
  const char *part;      /* its file, or a message's partition; "" if it has no parts */
  gint64 line;           /* or the message's offset; 0 if there is none */
  const char *reason;
  const char *values; /* a JSON object, as mr_reject_values_add() makes it */
} MrReject;

/* The `rejects` of a session. Any thread may call it. What it is given is stored with the rows of
 * each target that reads the datastore, in their commit. A reject stays until its part is read
 * afresh or is gone, so a source of events calls only add(). */
typedef struct _MrRejectSink MrRejectSink;
struct _MrRejectSink
{
  gboolean (*add) (MrRejectSink *self, const MrReject *reject, GError **error);
  /* @part is about to be read from its start. Returns: FALSE if it was already in this cycle, and
   * its rejects are not wanted again. */
  gboolean (*begin_part) (MrRejectSink *self, const char *datastore, const char *part);
  /* @parts, which are strings, are all that @datastore has now. */
  void (*list_parts) (MrRejectSink *self, const char *datastore, const GPtrArray *parts);
};

/* Adds a member to the JSON object in @values, which starts out empty. Bytes that are not UTF-8
 * become \xNN. */
void mr_reject_values_add (GString *values, const char *name, const MrValue *value);
