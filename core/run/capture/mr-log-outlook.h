/* Whether a server's log can be read, asked of a connection rather than of a mapping. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

typedef struct
{
  guint n_tables; /* the datastores that have a log; without any, the rest is NULL */
  char *obstacle; /* (nullable): the first, with the setting or GRANT that is missing */
  char *warning;  /* (nullable) */
  char *script;   /* for an administrator, after which all those tables can be captured */
} MrLogOutlook;

/* Examines the datastores that were read in from @connection. It blocks, and changes nothing. */
MrLogOutlook *mr_log_outlook_new (const MrProject *project, const char *connection,
                                  const char *context, GCancellable *cancellable, GError **error);
void mr_log_outlook_free (MrLogOutlook *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrLogOutlook, mr_log_outlook_free)
