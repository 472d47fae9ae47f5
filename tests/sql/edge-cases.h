/* Calls made up from the function table and from values at the edges of each type. */
#pragma once

#include "sample-table.h"

/* Returns: (transfer full): the statements that make the table edge, whose one row has each value
 * that @dialect holds. @declare returns the type of a column; without it they have none. */
char *edge_dup_script (const MrDialect *dialect, char *(*declare) (MrType type));

/* Returns: (transfer full): @count calls of each signature, and about as many casts and fits from
 * each type to each other. An operand is a column of that table, or a constant. */
GPtrArray *edge_make_cases (GRand *random, guint count);
/* Returns: (transfer full): one of @cases, with another for an operand. */
MrExpr *edge_nest (GRand *random, const GPtrArray *cases);
/* Returns: (transfer full): @expr with constants for its columns. */
MrExpr *edge_make_constant (MrExpr *expr);
/* Returns: (transfer full): a case for a message. */
char *edge_describe (MrExpr *expr);
