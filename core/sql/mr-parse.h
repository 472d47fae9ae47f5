/* Text to unchecked trees. On failure @out_where, which may be NULL, is the place at fault. */
#pragma once

#include "sql/mr-expr.h"

MrExpr *mr_parse_expr (const char *text, MrSpan *out_where, GError **error);
/* "a, b + 1". Returns: (transfer full): an array of MrExpr. */
GPtrArray *mr_parse_expr_list (const char *text, MrSpan *out_where, GError **error);
/* "a DESC NULLS LAST, b". Returns: (transfer full): an array of MrOrder. */
GArray *mr_parse_order (const char *text, MrSpan *out_where, GError **error);

/* Returns: (transfer full): @name as it is typed in an expression, in quotes only if need be. */
char *mr_format_name (const char *name);
/* Returns: (transfer full): qualifier.name in the same way. @qualifier may be NULL. */
char *mr_format_column (const char *qualifier, const char *name);

/* Returns: (transfer full): two indented lines for a message: the line of @text that holds @where,
 * and marks below the place. */
char *mr_format_excerpt (const char *text, MrSpan where);
