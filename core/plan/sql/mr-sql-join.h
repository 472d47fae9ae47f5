/* What the writers of joins and of the other operators need of each other. */
#pragma once

#include "plan/sql/mr-sql-block.h"

MrBlock *mr_block_new_join (MrStatement *statement, MrRel *rel);

/* mr-sql-writer.c */

/* Returns: @rel as a block that neither groups, sorts nor cuts its rows. */
MrBlock *mr_block_new_simple (MrStatement *statement, MrRel *rel);
/* The same, as it comes. */
MrBlock *mr_block_new_for (MrStatement *statement, MrRel *rel);
/* Returns: @expr, over atoms, in a form that can stand beside any operator. */
const char *mr_statement_print_operand (MrStatement *statement, const MrExpr *expr);
