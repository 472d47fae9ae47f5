/* What a statement in the binary log may have done to tables. In doubt, it may have done anything.
 */
#pragma once

#include "drivers/mariadb/binlog/mr-binlog-event.h"

typedef enum
{
  MR_STATEMENT_UNKNOWN, /* through triggers, views and routines, it may write any table */
  MR_STATEMENT_HARMLESS,
  MR_STATEMENT_COMMIT,
  MR_STATEMENT_ROLLBACK,
  MR_STATEMENT_SAVEPOINT,
  MR_STATEMENT_ROLLBACK_TO,
  MR_STATEMENT_TRUNCATE,
  MR_STATEMENT_DEFINE, /* makes, alters, renames or drops */
} MrStatementKind;

typedef struct
{
  MrStatementKind kind;
  /* A savepoint; or a database and a table for each object, where a NULL table stands for all. */
  GPtrArray *names;
} MrBinlogStatement;

void mr_binlog_statement_parse (MrBinlogStatement *self, const MrBinlogQuery *query);
void mr_binlog_statement_clear (MrBinlogStatement *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrBinlogStatement, mr_binlog_statement_clear)

/* Whether it names that table: for certain with @exactly, or else perhaps, under any server's
 * rules for letter case and any client's character set. */
gboolean mr_binlog_statement_names (const MrBinlogStatement *self, const char *database,
                                    const char *table, gboolean exactly);
