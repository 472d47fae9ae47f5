/* The nodes that the rows of a target are written as: the paths of its columns, joined in a tree.
 */
#pragma once

#include "drivers/document/mr-shape.h"

typedef struct _MrOutline MrOutline;
struct _MrOutline
{
  MrPathStep step;
  GPtrArray *children; /* in the order in which they are written */
  MrOutline *inner;    /* (nullable): the child that leads to the row */
  int column;          /* or -1 */
  gboolean repeats;    /* it is the row, or a column's value holds for all the rows within it */
  gboolean is_required, is_nillable; /* by the schema */
  char *name;                        /* as it is written: with its prefix, or as a JSON string */
};

/* Returns: (transfer full): the top node. @out_levels gets, for each of @columns (MrColumn), the
 * depth of the innermost node that holds both it and the row. @schema is (nullable). */
MrOutline *mr_outline_new (MrDocumentFormat format, MrXsd *schema, const MrDatastore *table,
                           const GPtrArray *columns, guint *out_levels, GError **error);
void mr_outline_free (MrOutline *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrOutline, mr_outline_free)

/* Returns: (nullable): the value of @self in @row (nullable), unless it has none or that is NULL.
 */
static inline const MrValue *
mr_outline_get_value (const MrOutline *self, const MrValue *row)
{
  return row != NULL && self->column >= 0 && row[self->column].kind != MR_KIND_NULL
             ? &row[self->column]
             : NULL;
}
