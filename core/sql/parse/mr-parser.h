/* What the parts of the parser share. libpg_query's tree says only where some nodes start, and
 * folds and cuts names, so spans and names come from the scanner's tokens. */
#pragma once

#include <pg_query.h>
#include <pg_query/pg_query.pb-c.h>

#include "base/mr-error.h"
#include "sql/mr-parse.h"
#include "sql/mr-select.h"

#define MR_TOKEN(name) PG_QUERY__TOKEN__##name
#define MR_PG_NODE(name) PG_QUERY__NODE__NODE_##name

typedef struct
{
  MrSpan span;
  int type;    /* a PgQuery__Token, which for punctuation is its character; 0 past the end */
  int partner; /* a bracket: the index of the other one */
  gboolean reserved;
} MrToken;

/* The first failure is kept. A function that returns NULL or FALSE has recorded one. */
typedef struct
{
  const char *text;
  int shift;      /* the bytes that libpg_query was given before @text */
  GArray *tokens; /* MrToken, without comments */
  PgQuery__ParseResult *tree;
  guint n_nodes;

  MrSelect *select; /* the innermost one being read, or NULL in a lone expression */
  const PgQuery__SelectStmt *statement;

  GError *error;
  MrSpan where;
} MrParser;

void mr_parser_clear (MrParser *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrParser, mr_parser_clear)

/* mr-parser.c */

/* Parses @text, alone or between @opening and a closing bracket. Returns: its one statement. */
const PgQuery__SelectStmt *mr_parser_start (MrParser *self, const char *text, const char *opening);
/* Hands on the failure, if any. Returns: whether there was none. */
gboolean mr_parser_finish (MrParser *self, MrSpan *out_where, GError **error);
gpointer mr_parser_fail (MrParser *self, MrSpan where, MrError code, const char *format, ...)
    G_GNUC_PRINTF (4, 5);

/* mr-tokens.c */

gboolean mr_tokens_read (MrParser *self, const PgQuery__ScanResult *scan);
const MrToken *mr_token (const MrParser *self, int index);
/* Returns: the index of the first token that ends after byte @offset of the text. */
int mr_token_after (const MrParser *self, int offset);
/* The same for a location in the tree. */
int mr_token_at (const MrParser *self, int location);
/* Returns: the index of the first token of @type from @index on. */
int mr_token_find (const MrParser *self, int index, int type);
/* Returns: (transfer full): the name at @index as it was typed. @folded is the tree's form. */
char *mr_token_dup_name (const MrParser *self, int index, const char *folded);
/* Returns: the index of the first token from @index on that spells @folded. */
int mr_token_find_name (const MrParser *self, int index, const char *folded);
/* Returns: the span that covers both. An empty one covers nothing. */
MrSpan mr_span_join (MrSpan a, MrSpan b);
/* Returns: @span, widened until each bracket in it has its partner. */
MrSpan mr_span_balance (const MrParser *self, MrSpan span);

/* mr-spelling.c */

/* Returns: (nullable): the column that is the whole of @text, but for blanks. */
MrExpr *mr_read_plain_column (const char *text);
/* Returns: (transfer full): the @length bytes at @text without their double quotes, if any. */
char *mr_unquote_name (const char *text, gsize length);

/* mr-read-*.c */

MrExpr *mr_read_expr (MrParser *self, const PgQuery__Node *node);
gboolean mr_read_exprs (MrParser *self, PgQuery__Node *const *nodes, gsize n, GPtrArray *exprs);
gboolean mr_read_order (MrParser *self, PgQuery__Node *const *nodes, gsize n, GArray *order);
/* Returns: a call with the span of the token at @location. */
MrExpr *mr_read_new_call (MrParser *self, const char *name, int location);
/* Adds arguments to @call, which it takes, and widens its span over them. */
MrExpr *mr_read_args (MrParser *self, MrExpr *call, PgQuery__Node *const *nodes, gsize n);
MrExpr *mr_read_arg (MrParser *self, MrExpr *call, const PgQuery__Node *node);
/* Takes @expr, which may be NULL, and puts it under a "not" if @negated. */
MrExpr *mr_read_negate (MrExpr *expr, gboolean negated);
/* Returns: the last part of a dotted name. */
const char *mr_read_last_name (PgQuery__Node *const *names, gsize n);

MrExpr *mr_read_operator (MrParser *self, const PgQuery__AExpr *node);
MrExpr *mr_read_constant (MrParser *self, const PgQuery__AConst *node);
MrExpr *mr_read_cast (MrParser *self, const PgQuery__TypeCast *node);
MrExpr *mr_read_function (MrParser *self, const PgQuery__FuncCall *node);
MrSelect *mr_read_select (MrParser *self, const PgQuery__SelectStmt *node);
MrFrom *mr_read_from (MrParser *self, const PgQuery__Node *node, MrSpan *extent);
/* Adds @names, which are typed from token @index on, to an array of MrWord. */
void mr_read_words (MrParser *self, int index, PgQuery__Node *const *names, gsize n, GArray *words);
gboolean mr_read_grouping (MrParser *self, const PgQuery__SelectStmt *node, GPtrArray *sets);
