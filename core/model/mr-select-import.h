/* A SELECT in, a drawn mapping out. */
#pragma once

#include "model/mr-project.h"
#include "sql/mr-expr.h"

/* Returns: (transfer full): a mapping named @name, with one target, into the datastore @into, which
 * need not exist. With a NULL @into it ends in an output instead, as a reusable mapping does. An
 * error shows the line of @sql and the place in it. The same SQL always gives the same names. */
MrMapping *mr_mapping_from_select (const MrProject *project, const char *name, const char *sql,
                                   const char *into, GError **error);
/* The same with an error that is only the cause, which lies at @out_where unless that is empty. */
MrMapping *mr_mapping_draw_select (const MrProject *project, const char *name, const char *sql,
                                   const char *into, MrSpan *out_where, GError **error);
