/* Commands that draw the usual parts of a star schema. */
#pragma once

#include "edit/mr-edit.h"

#define MR_CALENDAR_MAX_DAYS 400000

/* Draws the mapping @name, which fills @into with a row for each day from @first to @last, both as
 * 2031-04-02. Its fiscal year starts with the month @fiscal_start, from 1 to 12. */
gboolean mr_edit_calendar (MrEdit *self, const char *name, const char *into, const char *first,
                           const char *last, int fiscal_start, GError **error);

/* Makes the dimension that @mapping fills hold an inferred member for each key that the datastore
 * @facts has in @columns, a list in the order of the key, and that the mapping's own rows lack. */
gboolean mr_edit_infer (MrEdit *self, const char *mapping, const char *facts, const char *columns,
                        GError **error);
