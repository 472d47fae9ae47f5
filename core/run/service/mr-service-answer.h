/* Answering one request to a service. Calls block, and any number of threads may make them. */
#pragma once

#include "run/service/mr-service-format.h"
#include "run/service/mr-service-set.h"
#include "sql/mr-change.h"

typedef struct _MrReply MrReply;
struct _MrReply
{
  MrReplyFormat format;
  const char *path; /* for the link to the next page */
  /* Sends all of @text, which is not the end, and empties it. A short reply never calls it. */
  gboolean (*flush) (MrReply *self, GError **error);
  GString *text;
  char *as_of; /* (nullable): set before the first flush, if the data is stale */
  char *next;  /* (nullable): set at the end */
};

/* The end of the reply is left in its @text. After a failure that is text which spoils it. */
gboolean mr_service_read (const MrServiceSet *set, const MrService *service, const char *arguments,
                          MrReply *reply, GCancellable *cancellable, GError **error);
/* Changes one row. @arguments give its key, and @body its values as a JSON object. The caller keeps
 * the time limit. Returns: how many rows were changed, or -1. */
gint64 mr_service_write (const MrServiceSet *set, const MrService *service, MrChangeKind kind,
                         const char *arguments, GBytes *body, GCancellable *cancellable,
                         GError **error);
/* Returns: (transfer full): what a client may be told of @failure, which quotes no stored value. */
char *mr_service_dup_excuse (const MrServiceSet *set, const MrService *service,
                             const GError *failure, gboolean writes);
/* Sets the error of a write that was cancelled at the time limit. */
void mr_service_fail_late (const MrServiceSet *set, const MrService *service, GError **error);
