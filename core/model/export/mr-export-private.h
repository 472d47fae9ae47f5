/* What the files that show a mapping as SQL share.
 *
 * A block is one SELECT in the making. Each component adds its clause to its input's block where
 * SQL's order of evaluation allows that. Elsewhere the block is closed into a table, which is a
 * CTE, and a new block reads from that. */
#pragma once

#include "base/mr-names.h"
#include "model/mr-analysis.h"
#include "sql/mr-parse.h"

/* Stands for a new line in a clause until its indentation is known. No UTF-8 text holds it, whereas
 * a line break may lie within a literal. */
#define MR_BREAK "\xff"
#define MR_AND MR_BREAK "  AND "

/* The last clause that a block has reached. */
typedef enum
{
  MR_STAGE_ROWS,
  MR_STAGE_GROUPED,
  MR_STAGE_WINDOWED,
  MR_STAGE_DISTINCT,
  MR_STAGE_ORDERED,
} MrStage;

/* A column of a block. */
typedef struct
{
  const char *name;
  const char *sql;
  gboolean *used;      /* (nullable): where its table notes that it is read */
  gboolean computed;   /* more than a name, so not written into other expressions… */
  gboolean shared;     /* …unless it comes straight from an aggregate component */
  gboolean compound;   /* it needs brackets beside an operator */
  gboolean literal;    /* where it stands decides its type, or makes it a position */
  gboolean aggregated; /* it holds an aggregate */
  gboolean written;    /* by the mapping's author, so shown even if nothing reads it */
} MrCell;

typedef struct
{
  MrStage stage;
  GArray *cells; /* MrCell */
  const char *from;
  gboolean joined;
  gboolean in_round;     /* it reads the previous round of a recursion */
  gboolean all_distinct; /* SELECT DISTINCT: dropping a column would drop rows */
  gboolean one_group;    /* aggregated without GROUP BY */
  const char *where, *group, *having, *distinct_on, *order, *limit, *offset;
} MrShownBlock;

typedef struct
{
  const char *name;
  GPtrArray *columns; /* names */
  gboolean *used;
  GPtrArray *parts;      /* MrShownBlock */
  const char *operation; /* between the parts, if there are several */
} MrShownTable;

/* One statement. It owns every string, block and table. */
typedef struct
{
  GStringChunk *strings;
  GPtrArray *blocks, *tables;
  GPtrArray *defined; /* MrShownTable, each after those that it reads */
  GHashTable *aliases, *table_names;
  gboolean recursive;
} MrShown;

static inline MrCell *
mr_cell_at (const GArray *cells, guint index)
{
  return &g_array_index (cells, MrCell, index);
}

/* mr-statement.c */
MrShown *mr_shown_new (void);
void mr_shown_free (MrShown *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrShown, mr_shown_free)
const char *mr_shown_printf (MrShown *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* @list, which may be NULL, then @separator and @item. */
const char *mr_shown_extend (MrShown *self, const char *list, const char *separator,
                             const char *item);
const char *mr_shown_quote (MrShown *self, const char *text);
const char *mr_shown_name (MrShown *self, const char *name);
const char *mr_shown_cast (MrShown *self, const char *sql, MrKind kind);
MrShownBlock *mr_shown_add_block (MrShown *self);
/* A table with no parts yet, and the names of @cells made unique. */
MrShownTable *mr_shown_add_table (MrShown *self, const char *name, const GArray *cells);
/* Returns: a block that reads @from under a new alias. @columns holds names. With @list_columns,
 * the alias gives them to @from. */
MrShownBlock *mr_shown_read (MrShown *self, const char *from, const char *alias,
                             const GPtrArray *columns, gboolean list_columns);
MrShownBlock *mr_shown_read_table (MrShown *self, MrShownTable *table);
MrShownTable *mr_shown_define (MrShown *self, MrShownBlock *block, const char *name);
/* Returns: a new block that reads the rows of @block. */
MrShownBlock *mr_shown_close (MrShown *self, MrShownBlock *block, const char *name);
/* Returns: (transfer full): the text, with @block as the main SELECT. */
char *mr_shown_finish (MrShown *self, MrShownBlock *block, const char *name);
/* Returns: the cell's SQL, noting that it is read. */
const char *mr_cell_use (const MrCell *cell);

/* mr-splice.c: an author's text, with each column replaced by the SQL of its cell. */
typedef struct
{
  MrShown *statement;
  const MrNode *node;
  const GArray *cells; /* by slot */
  const GArray *own;   /* (nullable): the cells of the node's own columns so far */
  const char *filter;  /* (nullable): a condition to put on each aggregate */
} MrSplice;

/* @checked, which may be NULL, is what the analysis made of @text. */
MrCell mr_splice_cell (const MrSplice *self, const char *text, MrExpr *checked);
/* The same, to stand beside any operator, or beside AND. */
const char *mr_splice_operand (const MrSplice *self, const char *text);
const char *mr_splice_conjunct (const MrSplice *self, const char *text, MrExpr *checked);
/* Returns: (nullable): the node's order items. */
const char *mr_splice_order (const MrSplice *self);
/* Whether the columns in @expr, which may be NULL, can be written out in it. */
gboolean mr_splice_can_write (const GArray *cells, MrExpr *expr);

/* mr-clauses.c: these give the block of @node, given those of its inputs. */
MrShownBlock *mr_shown_write_leaf (MrShown *statement, const MrNode *node);
MrShownBlock *mr_shown_write_filter (MrShown *statement, const MrNode *node, MrShownBlock *block);
MrShownBlock *mr_shown_write_branch (MrShown *statement, const MrNode *node, MrShownBlock *block,
                                     guint branch);
MrShownBlock *mr_shown_write_projection (MrShown *statement, const MrNode *node,
                                         MrShownBlock *block);
MrShownBlock *mr_shown_write_target (MrShown *statement, const MrNode *node, MrShownBlock *block);
MrShownBlock *mr_shown_write_aggregate (MrShown *statement, const MrNode *node,
                                        MrShownBlock *block);
MrShownBlock *mr_shown_write_distinct (MrShown *statement, const MrNode *node, MrShownBlock *block);
MrShownBlock *mr_shown_write_sort (MrShown *statement, const MrNode *node, MrShownBlock *block);
MrShownTable *mr_shown_write_unpivot (MrShown *statement, const MrNode *node, MrShownBlock *block);

/* mr-join-clauses.c */
MrShownBlock *mr_shown_write_join (MrShown *statement, const MrNode *node, MrShownBlock *left,
                                   MrShownBlock *right);

/* Returns: a block that reads @block, under the name of the input at @port. */
static inline MrShownBlock *
mr_close_input (MrShown *statement, const MrNode *node, guint port, MrShownBlock *block)
{
  g_autofree char *name = g_strdup (node->component->inputs->pdata[port]);

  return mr_shown_close (statement, block, g_strdelimit (name, ".", '_'));
}
