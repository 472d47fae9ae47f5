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
} MrExportBlock;

typedef struct
{
  const char *name;
  GPtrArray *columns; /* names */
  gboolean *used;
  GPtrArray *parts;      /* MrExportBlock */
  const char *operation; /* between the parts, if there are several */
} MrExportTable;

/* One statement. It owns every string, block and table. */
typedef struct
{
  GStringChunk *strings;
  GPtrArray *blocks, *tables;
  GPtrArray *defined; /* MrExportTable, each after those that it reads */
  GHashTable *aliases, *table_names;
  gboolean recursive;
} MrExport;

static inline MrCell *
mr_cell_at (const GArray *cells, guint index)
{
  return &g_array_index (cells, MrCell, index);
}

/* mr-statement.c */
MrExport *mr_export_new (void);
void mr_export_free (MrExport *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrExport, mr_export_free)
const char *mr_export_printf (MrExport *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
/* @list, which may be NULL, then @separator and @item. */
const char *mr_export_extend (MrExport *self, const char *list, const char *separator,
                              const char *item);
const char *mr_export_quote (MrExport *self, const char *text);
const char *mr_export_name (MrExport *self, const char *name);
const char *mr_export_cast (MrExport *self, const char *sql, MrKind kind);
MrExportBlock *mr_export_add_block (MrExport *self);
/* A table with no parts yet, and the names of @cells made unique. */
MrExportTable *mr_export_add_table (MrExport *self, const char *name, const GArray *cells);
/* Returns: a block that reads @from under a new alias. @columns holds names. With @list_columns,
 * the alias gives them to @from. */
MrExportBlock *mr_export_read (MrExport *self, const char *from, const char *alias,
                               const GPtrArray *columns, gboolean list_columns);
MrExportBlock *mr_export_read_table (MrExport *self, MrExportTable *table);
MrExportTable *mr_export_define (MrExport *self, MrExportBlock *block, const char *name);
/* Returns: a new block that reads the rows of @block. */
MrExportBlock *mr_export_close (MrExport *self, MrExportBlock *block, const char *name);
/* Returns: (transfer full): the text, with @block as the main SELECT. */
char *mr_export_finish (MrExport *self, MrExportBlock *block, const char *name);
/* Returns: the cell's SQL, noting that it is read. */
const char *mr_cell_use (const MrCell *cell);

/* mr-splice.c: an author's text, with each column replaced by the SQL of its cell. */
typedef struct
{
  MrExport *statement;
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
MrExportBlock *mr_export_write_leaf (MrExport *statement, const MrNode *node);
MrExportBlock *mr_export_write_filter (MrExport *statement, const MrNode *node,
                                       MrExportBlock *block);
MrExportBlock *mr_export_write_branch (MrExport *statement, const MrNode *node,
                                       MrExportBlock *block, guint branch);
MrExportBlock *mr_export_write_projection (MrExport *statement, const MrNode *node,
                                           MrExportBlock *block);
MrExportBlock *mr_export_write_target (MrExport *statement, const MrNode *node,
                                       MrExportBlock *block);
MrExportBlock *mr_export_write_aggregate (MrExport *statement, const MrNode *node,
                                          MrExportBlock *block);
MrExportBlock *mr_export_write_distinct (MrExport *statement, const MrNode *node,
                                         MrExportBlock *block);
MrExportBlock *mr_export_write_sort (MrExport *statement, const MrNode *node, MrExportBlock *block);
MrExportTable *mr_export_write_unpivot (MrExport *statement, const MrNode *node,
                                        MrExportBlock *block);

/* mr-join-clauses.c */
MrExportBlock *mr_export_write_join (MrExport *statement, const MrNode *node, MrExportBlock *left,
                                     MrExportBlock *right);

/* Returns: a block that reads @block, under the name of the input at @port. */
static inline MrExportBlock *
mr_close_input (MrExport *statement, const MrNode *node, guint port, MrExportBlock *block)
{
  g_autofree char *name = g_strdup (node->component->inputs->pdata[port]);

  return mr_export_close (statement, block, g_strdelimit (name, ".", '_'));
}
