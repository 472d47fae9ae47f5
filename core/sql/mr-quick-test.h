/* The plainest conditions, evaluated on a row in memory: logic over comparisons of columns and
 * constants whose order is exact. Anything else is for a database. */
#pragma once

#include "sql/mr-expr.h"

typedef struct _MrQuickTest MrQuickTest;

/* @columns (MrExpr) are those of the rows. Borrows the constants of @condition, which is checked.
 * Returns: (transfer full) (nullable): NULL if it is not that plain. */
MrQuickTest *mr_quick_test_new (const MrExpr *condition, const GPtrArray *columns);
void mr_quick_test_free (MrQuickTest *self);
/* FALSE also where it is NULL. */
gboolean mr_quick_test_is_true (const MrQuickTest *self, const MrValue *row);
