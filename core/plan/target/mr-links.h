/* Foreign keys that users add between the targets of one load. Private to core/plan.
 *
 * Their writes wait until all their changes are known. Rows then leave children first if nothing
 * refers to them, are updated and inserted parents first, and the rest leave children first. */
#pragma once

#include "plan/target/mr-target.h"

typedef struct
{
  MrTargetPlan *child, *parent;
  const MrReference *reference;
  gboolean loose; /* it closes a cycle, so a row may be written before its parent */
} MrLink;

/* mr-links.c */

/* Gives the targets in @groups, a list of MrTargetPlan for each mapping, their @links. Returns: for
 * each set of them that is written together, a list with parents first. */
GPtrArray *mr_links_find (MrPlanner *planner, const GPtrArray *groups);
/* Whether the load can do without the value of @column of the child for a while. Returns:
 * (nullable): the column of the same row that then stands in, or "" for NULL. */
const char *mr_link_find_stand_in (const MrLink *self, guint column);
gboolean mr_links_are_loose (const MrTargetPlan *target);

/* Returns: an MrLink for each key to a parent that must be loaded whole before its child is. */
GPtrArray *mr_links_find_late (MrPlanner *planner, const GPtrArray *groups);

/* mr-link-steps.c */

/* Moves and adapts the steps that write @targets, which is one of those lists. */
void mr_links_arrange (const GPtrArray *targets);
/* Lets the parent's deletes clear the references of @late where the database insists. Only a full
 * comparison of the child then sets them right, as it does after a key has cascaded. */
void mr_link_untie_late (const MrLink *late);
