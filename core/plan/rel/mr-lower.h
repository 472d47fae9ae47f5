/* From analysed components to relational operators. */
#pragma once

#include "model/mr-analysis.h"
#include "plan/rel/mr-rel.h"

/* Lowers the nodes of one analysis, each of them once. */
typedef struct _MrLowering MrLowering;

MrLowering *mr_lowering_new (MrPool *pool);
/* Returns: the rows at @node, which must be valid, with exactly its columns. For a split, @branch
 * names the output, or is NULL for its input. A target's rows are not yet fitted to its types. */
MrRel *mr_lower (MrLowering *self, const MrNode *node, const char *branch);
/* Fails if a virtual source could not be written out, so that what was lowered must not be used. */
gboolean mr_lowering_check (const MrLowering *self, GError **error);
/* Makes @rel, which has the columns of @node, stand for it. */
void mr_lowering_replace (MrLowering *self, const MrNode *node, MrRel *rel);
