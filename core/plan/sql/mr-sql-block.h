/* One SELECT in the making, and the statement that it is a part of. Private to the SQL writer. */
#pragma once

#include "plan/sql/mr-sql-writer.h"

/* What an index can do with a piece of SQL. */
typedef enum
{
  MR_ATOM_COMPUTED, /* nothing */
  MR_ATOM_COLUMN,   /* it is a column of rows that the database holds while it works */
  MR_ATOM_TYPED,    /* the same, and declared as every column of its type is */
} MrAtomKind;

typedef struct
{
  MrPool *pool;
  const MrSyntax *syntax;
  MrPrinter printer;
  GPtrArray *atoms;         /* by an atom's slot */
  GHashTable *names;        /* the aliases and WITH names in use, case folded */
  GPtrArray *definitions;   /* the text of each WITH query */
  GHashTable *recursions;   /* what pairs a recursion with its previous round -> MrBlock */
  const char *repeated_row; /* the WITH name of the syntax's, once it is defined */
} MrStatement;

/* Its expressions are over atoms: columns that stand for a piece of SQL. */
typedef struct
{
  MrStatement *statement;
  const char *name;
  MrSlots *columns;
  GString *from;
  const char *table, *alias; /* of the first table that it reads, if that is a stored one */
  guint n_tables;
  GPtrArray *checks; /* conditions that go before all others */
  GPtrArray *where;
  GPtrArray *groups; /* NULL unless it aggregates */
  GPtrArray *having;
  GArray *order;
  gint64 limit, offset;
  gboolean windowed;
  gboolean nested;    /* a condition holds a subquery */
  gboolean recursive; /* it reads a previous round, which SQL allows in no subquery */
} MrBlock;

MrStatement *mr_statement_new (MrPool *pool, const MrSyntax *syntax);
MrExpr *mr_statement_atom (MrStatement *self, const char *sql, const MrExpr *like, MrAtomKind kind);
MrExpr *mr_statement_condition (MrStatement *self, const char *sql);
/* Returns: an atom that is printed as @sql, but as @atom where a condition only compares it. */
MrExpr *mr_statement_widen (MrStatement *self, MrExpr *atom, const char *sql);
MrAtomKind mr_statement_get_atom_kind (const MrStatement *self, const MrExpr *expr);
const char *mr_statement_quote (MrStatement *self, const char *name);
/* Returns: a quoted name like @name that the statement has not used. */
const char *mr_statement_alias (MrStatement *self, const char *name);
/* Adds `@name AS (@query)` to the WITH list. @names (may be NULL) are those of its columns. */
void mr_statement_define (MrStatement *self, const char *name, const GPtrArray *names,
                          const char *query, gboolean materialized);
/* Returns: @query after the WITH list. */
const char *mr_statement_finish (MrStatement *self, const char *query);

MrBlock *mr_block_new (MrStatement *statement, const char *name);
/* A block that reads the WITH query @name, which has @columns under @names. */
MrBlock *mr_block_new_from (MrStatement *statement, const char *name, const char *quoted,
                            const GPtrArray *columns, const GPtrArray *names, MrAtomKind kind);
/* Whether it only reads, joins and filters. */
gboolean mr_block_is_simple (const MrBlock *self);
gboolean mr_block_is_cut (const MrBlock *self);
MrExpr *mr_block_bind (const MrBlock *self, MrExpr *expr);
/* Returns: all of @conjuncts, as SQL. */
const char *mr_block_print_conditions (const MrBlock *self, const GPtrArray *conjuncts,
                                       const char *separator);
/* Returns: the SELECT of @columns, under @names (may be NULL). */
const char *mr_block_print (const MrBlock *self, const GPtrArray *columns, const GPtrArray *names);
/* Returns: a simple block that reads @columns from @self as a WITH query. */
MrBlock *mr_block_wrap (const MrBlock *self, const GPtrArray *columns, gboolean materialized);
