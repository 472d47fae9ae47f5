/* Which objects a run needs, so that the repository can load only those. A link is RELATION:NAME,
 * with the name case-folded. Private to core/store. */
#pragma once

#include "model/mr-project.h"

/* Adds nothing for a NULL @name. */
void mr_reach_add_link (GPtrArray *links, const char *relation, const char *name);
/* Adds the links by which @object is reached: its name, and a mapping's group and targets. With
 * @needed, also those that reach what it reads, so that following them all gives what a run needs.
 */
void mr_reach_list_links (const MrObject *object, gboolean needed, GPtrArray *links);
/* Adds the links to what fills the datastores among @links, from @n_turned on, which it advances.
 * Returns: whether there were any. */
gboolean mr_reach_turn_upstream (GPtrArray *links, guint *n_turned);
/* Whether it is no fault that @link reaches nothing. */
gboolean mr_reach_is_optional (const char *link);
/* Whether a run of the part @project may need objects that no link leads to. */
gboolean mr_reach_is_everywhere (const MrProject *project);
