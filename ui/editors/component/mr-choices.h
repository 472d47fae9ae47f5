/* What pickers offer. Each returns (transfer full) MrEntry, whose title is the value. */
#pragma once

#include "edit/mr-edit-recipe.h"
#include "editors/component/mr-entry-row.h"
#include "editors/component/mr-subject.h"

/* The id of an entry that stands for no value. */
#define MR_CHOICE_NONE (-2)

typedef GPtrArray *(*MrChoicesFunc) (MrSubject *subject);

GPtrArray *mr_choose_datastores (MrSubject *subject);
GPtrArray *mr_choose_connections (MrSubject *subject);
GPtrArray *mr_choose_reusable_mappings (MrSubject *subject);
GPtrArray *mr_choose_integrate_modules (MrSubject *subject);
GPtrArray *mr_choose_outputs (MrSubject *subject);
GPtrArray *mr_choose_recursions (MrSubject *subject);
GPtrArray *mr_choose_strategies (MrSubject *subject);
GPtrArray *mr_choose_types (MrSubject *subject);
/* Among the subject's own columns: dates and timestamps, and booleans. */
GPtrArray *mr_choose_times (MrSubject *subject);
GPtrArray *mr_choose_flags (MrSubject *subject);

/* The MrScopeColumn in @columns, with their indexes as ids. */
GPtrArray *mr_choose_columns (const GArray *columns);
/* The slots of the scope that @recipe takes. */
GPtrArray *mr_choose_slots (const MrNode *node, const MrRecipe *recipe);
