/* An engine that reaches many catalogs, and has no transactions: each statement commits by itself.
 * So a load writes its target in one statement, and what is known of a table is kept on it. */
#pragma once

#include "drivers/mr-driver.h"

struct _MrClusterDriver
{
  /* These three do no I/O. */

  /* Returns: (transfer full) (nullable): text that is the same for two locations only if a session
   * of one can read the tables of the other… */
  char *(*identify) (const MrLocation *location);
  /* …(transfer full) (nullable): under this name. */
  char *(*name_table) (const MrLocation *location, const char *resource);
  /* Whether read_column() for @wanted gives each value of the column @found exactly, or fails. */
  gboolean (*reads) (const MrColumn *wanted, const MrColumn *found);

  /* Returns: (nullable): the note on @table, which was described as a target. It goes when the
   * table does. */
  const char *(*get_note) (MrSession *self, const MrDatastore *table);
  /* @note is one line. It is written by the statement that holds the syntax's mark() of @table, or
   * else at commit. */
  void (*set_note) (MrSession *self, const MrDatastore *table, const char *note);
};
