/* What the planner and the runner both know of the watch on a target. */
#pragma once

#include "model/mr-datastore.h"

/* Its name, from its group's id and its index. Under a scope, the table's pass follows. */
#define MR_WATCH_NAME "mr_%s_watch_%u"

/* Returns: (transfer full): the pass of all loads that share @table by scope. Each keeps to its own
 * rows, so none disturbs another. Any other watch has its group's id as its pass. */
static inline char *
mr_watch_dup_shared_pass (const MrDatastore *table)
{
  g_autofree char *resource = g_utf8_strdown (mr_datastore_get_resource (table), -1);
  char *pass = g_compute_checksum_for_string (G_CHECKSUM_SHA256, resource, -1);

  pass[12] = '\0';
  return pass;
}
