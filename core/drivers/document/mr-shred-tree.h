/* The paths of some datastores, joined into the one tree that a shredder walks. Recursion is an
 * edge that leads back up. */
#pragma once

#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-document-value.h"

typedef struct _MrShredNode MrShredNode;

typedef enum
{
  MR_FILL_VALUE,
  MR_FILL_TAG,
  MR_FILL_ID,
  MR_FILL_ID_OF,
  MR_FILL_POSITION,
  MR_FILL_NAME,
} MrFill;

typedef struct
{
  GPtrArray *fields;    /* MrShredField */
  GPtrArray *generated; /* those of them that no node fills */
  GPtrArray *outer;     /* those that a node around the row fills */
  GPtrArray *required;
  guint index;
  char *name;
  MrShredNode *node;
  GArray *watches; /* (nullable): see mr-expectation.h */
} MrShredTable;

typedef struct
{
  MrShredTable *table;
  guint index;
  MrColumn *column;
  MrFill fill;
  MrValueRule rule;
  MrShredNode *node;  /* MR_FILL_ID_OF */
  MrShredNode *owner; /* (nullable): the node around the row, for all of whose rows it holds */
  char *fallback;     /* (nullable): the schema's default */
} MrShredField;

typedef struct
{
  MrPathStep step;
  MrShredNode *node;
} MrShredEdge;

struct _MrShredNode
{
  GArray *edges;
  GPtrArray *tables;    /* those that have a row for each such node */
  GPtrArray *enclosed;  /* those with a column whose owner it is; each has at least a row in it */
  GPtrArray *fields;    /* those that take its value */
  GPtrArray *defaulted; /* those that take an attribute of it, which has a default */
  gboolean is_single;   /* a column's path leads through it */
  gboolean is_whole;    /* it is taken as JSON text */
  gboolean
      is_guarded; /* if it has only children that no path names, the document is another kind */

  /* (nullable): the names that are no news among its children. Each leads to itself, or to the
   * node of that name that every row is expected to have. */
  GHashTable *familiar;
  char *newcomer; /* (nullable): the first other name in @newcomer_document */
  gint64 newcomer_document;
  gint64 strayed;   /* the last document that had its name in another place */
  gint64 announced; /* the last document that had it, if only as null or as an empty list */

  /* The shredder's. Those from @count on hold for the document numbered @document. */
  guint next_edge;
  gint64 parent, position; /* of the latest such node */
  gint64 document;
  gint64 count;
  gint64 innermost; /* the number of the open one, or 0 */
  gboolean met_known, met_unknown;
};

typedef struct
{
  MrShredNode *top;
  GPtrArray *nodes;
  GPtrArray *guarded;
  GPtrArray *tables;
} MrShredTree;

void mr_shred_tree_init (MrShredTree *self);
void mr_shred_tree_clear (MrShredTree *self);
/* See mr_shredder_add_table(). */
gboolean mr_shred_tree_add (MrShredTree *self, MrDocumentFormat format, GTimeZone *zone,
                            const MrDatastore *table, const GPtrArray *columns, gboolean tagged,
                            GError **error);
