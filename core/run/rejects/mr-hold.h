/* A row that cannot be read looks just like one that has left its file, so it must not cause a
 * delete. Private to core/run. */
#pragma once

#include "run/load/mr-load.h"
#include "run/target/mr-group.h"

gboolean mr_hold_is_holder (const MrStep *step);
/* Whether the holder of @target must run. */
gboolean mr_hold_is_due (const MrLoad *load, const MrTarget *target, gboolean *out_due,
                         GError **error);
/* It has run, and kept @n_rows from being deleted. */
void mr_hold_tell (MrLoad *load, const MrTarget *target, gint64 n_rows);
/* For a target without a holder: refuses its @n_deleted rows if one may be newly unreadable. */
gboolean mr_hold_guard (const MrLoad *load, const MrTarget *target, gint64 n_deleted,
                        GError **error);

/* Replicas lack the rows that were held, so only a full sync can settle what becomes of them. */
gboolean mr_hold_note (const MrLoad *load, const MrGroup *group, GError **error);
/* Sets *@out_reason, unless it is set, if the stored @positions have that note. */
void mr_hold_check (GHashTable *positions, char **out_reason);
