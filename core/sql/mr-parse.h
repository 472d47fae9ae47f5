/* Text to unchecked trees. On failure @out_where, which may be NULL, is the place at fault. */
#pragma once

#include "sql/mr-expr.h"

/* Text past these limits is MR_ERROR_LIMIT. Each bracket, and each operator, join or UNION in a
 * chain of them, is one level; lists, AND, OR and the branches of a CASE add none. */
#define MR_PARSE_MAX_BYTES (4 << 20)
#define MR_PARSE_MAX_DEPTH 1000

/* A node's span leaves out the brackets around it. A "not" that was typed within its operand, as in
 * NOT LIKE, has the span of that operand. The tests of CASE x WHEN y have the span of y.
 * The tree may be shared with other callers. */
MrExpr *mr_parse_expr (const char *text, MrSpan *out_where, GError **error);
/* "a, b + 1". Returns: (transfer full): an array of MrExpr. */
GPtrArray *mr_parse_expr_list (const char *text, MrSpan *out_where, GError **error);
/* "a DESC NULLS LAST, b". Returns: (transfer full): an array of MrOrder. */
GArray *mr_parse_order (const char *text, MrSpan *out_where, GError **error);

/* Whether @text is one name, in quotes or not, or two with a dot between: a plain column. */
gboolean mr_text_is_column (const char *text);

/* Returns: (transfer full): @name as it is typed in an expression, in quotes only if need be. */
char *mr_format_name (const char *name);
/* Returns: (transfer full): the expression @text, in parentheses unless it is a plain column. */
char *mr_format_operand (const char *text);
/* Returns: (transfer full): qualifier.name in the same way. @qualifier may be NULL. */
char *mr_format_column (const char *qualifier, const char *name);

/* Returns: (transfer full): two indented lines for a message: the line of @text that holds @where,
 * and marks below the place. */
char *mr_format_excerpt (const char *text, MrSpan where);
