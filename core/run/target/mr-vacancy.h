/* Notices that someone has emptied a target, where the watch on it does not see TRUNCATE. Any row
 * that others add afterwards sets the watch off, so it is enough to remember which targets had
 * rows.
 */
#pragma once

#include "run/load/mr-load.h"
#include "run/target/mr-group.h"

/* @positions are those that @load has stored. Sets *@out_reason if it has to sync in full. */
gboolean mr_vacancy_check (const MrLoad *load, GHashTable *positions, char **out_reason,
                           GError **error);
/* Stores which targets have rows, at the end of a cycle. @positions is NULL in a full sync. */
gboolean mr_vacancy_note (const MrLoad *load, const MrGroup *group, GHashTable *positions,
                          GError **error);
/* Whether the target at @index is recorded in @positions as having rows. */
gboolean mr_vacancy_had_rows (GHashTable *positions, guint index);
