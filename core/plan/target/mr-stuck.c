#include "plan/target/mr-stuck.h"

#include "plan/target/mr-judge.h"

gboolean
mr_stuck_matters (const MrTargetPlan *self)
{
  return self->judged != NULL && self->mark != NULL && self->key->len > 0;
}

static MrRel *
join_stuck (const MrTargetPlan *self, MrJoinKind kind, MrRel *rows, const GPtrArray *key,
            MrRel *judged)
{
  MrPool *pool = rows->pool;
  MrExpr *passes = mr_pool_call (pool, "case", mr_judge_passes (pool, judged->columns),
                                 mr_pool_integer (pool, 1), mr_pool_integer (pool, 0), NULL);
  MrRel *keys =
      mr_rel_aggregate (judged, mr_target_plan_pick_key (self, judged->columns),
                        mr_pool_list_of (pool, mr_pool_call (pool, "max", passes, NULL), NULL));
  MrExpr *stuck =
      mr_pool_call (pool, "=", mr_rel_last_column (keys), mr_pool_integer (pool, 0), NULL);

  return mr_rel_join (kind, rows, mr_rel_filter (keys, stuck),
                      mr_pool_same (pool, key, keys->columns));
}

MrRel *
mr_stuck_add_held (const MrTargetPlan *self, MrRel *judged)
{
  MrPool *pool = judged->pool;
  MrRel *held = mr_target_plan_read (self);
  GPtrArray *row = mr_pool_concat (pool, held->columns, NULL);

  held = join_stuck (self, MR_JOIN_SEMI, held, mr_target_plan_pick_key (self, row), judged);
  while (row->len < judged->columns->len)
    g_ptr_array_add (row, mr_pool_null (pool, mr_type_of (MR_KIND_TEXT)));
  return mr_rel_union (mr_pool_list_of (pool, judged, mr_rel_project (held, row, NULL), NULL));
}

MrRel *
mr_stuck_drop (const MrTargetPlan *self, MrRel *rows, const GPtrArray *key, MrRel *judged)
{
  return join_stuck (self, MR_JOIN_ANTI, rows, key, judged);
}
