/* Join and lookup. */
#include "model/analysis/mr-analysis-private.h"

static MrPadding
get_padding (const char *type)
{
  if (g_str_equal (type, "left"))
    return MR_PAD_RIGHT;
  if (g_str_equal (type, "right"))
    return MR_PAD_LEFT;
  return g_str_equal (type, "full") ? MR_PAD_BOTH : MR_PAD_NONE;
}

void
mr_analyse_join (MrWork *self)
{
  const char *type = mr_work_get (self, "type");
  gboolean left_only = g_str_equal (type, "semi") || g_str_equal (type, "anti");
  MrPadding padding = get_padding (type);
  MrPlace place = mr_work_at_property (self, "condition");

  mr_work_pass_input (self, 0, (padding & MR_PAD_LEFT) != 0);
  if (!left_only)
    mr_work_pass_input (self, 1, (padding & MR_PAD_RIGHT) != 0);

  if (!g_str_equal (type, "cross"))
    self->node.condition = mr_work_read_condition (self, place, (MrReading){ 0 });
  else if (!mr_is_blank (place.text))
    mr_work_fail (self, place, MR_ERROR_INVALID,
                  _ ("A cross join pairs all rows, so it takes no condition. Remove it, or make "
                     "the join an inner one."));
  if (!self->node.valid)
    return;

  if (left_only)
    self->facts = mr_facts_copy (mr_work_get_input (self, 0)->facts);
  else
    self->facts =
        mr_facts_join (mr_work_get_input (self, 0)->facts, mr_work_get_input (self, 1)->facts,
                       padding, self->node.condition, self->node.scope);
}

/* Whether a lone row of the input would still be alone after the join. */
static gboolean
matches_once (const MrWork *self)
{
  g_autoptr (MrFacts) row = mr_facts_new (mr_work_get_input (self, 0)->node.columns->len);
  g_autoptr (MrFacts) joined = NULL;
  g_autoptr (GArray) key = NULL;

  mr_facts_add_leading_key (row, 0);
  joined = mr_facts_join (row, mr_work_get_input (self, 1)->facts, MR_PAD_RIGHT,
                          self->node.condition, self->node.scope);
  key = mr_facts_dup_key (joined);
  return key != NULL && key->len == 0;
}

void
mr_analyse_lookup (MrWork *self)
{
  MrPlace place = mr_work_at_property (self, "condition");
  g_autoptr (MrFacts) match = NULL;

  mr_work_pass_input (self, 0, FALSE);
  mr_work_pass_input (self, 1, TRUE);
  if (!mr_is_blank (place.text))
    self->node.condition = mr_work_read_condition (self, place, (MrReading){ 0 });
  mr_analyse_as_of (self);
  mr_work_read_order (self);
  if (!self->node.valid)
    return;

  self->node.matches_once = matches_once (self);

  /* Each row meets at most one, as if the table had no more. */
  match = mr_facts_new (mr_work_get_input (self, 1)->node.columns->len);
  mr_facts_add_leading_key (match, 0);
  self->facts = mr_facts_join (mr_work_get_input (self, 0)->facts, match, MR_PAD_RIGHT, NULL,
                               self->node.scope);
}
