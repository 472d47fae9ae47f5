/* Where a database has schemas, a datastore's resource names its table as TABLE, which is in the
 * connection's default schema, or as SCHEMA.TABLE. A part that holds a dot is in double quotes. So
 * shop.sales.orders needs no property, and a resource tells one table from all others. */
#pragma once

#include "sql/mr-dialect.h"

/* Returns: (transfer full): the table. @out_schema, which may be NULL, gets (transfer full) the
 * schema, or NULL for the default one. */
char *mr_resource_split (const char *resource, char **out_schema);
/* Returns: (transfer full): the resource of @table. @schema is NULL for the default one. */
char *mr_resource_join (const char *schema, const char *table);
/* Returns: (transfer full): @resource as SQL: "table" or "schema"."table". */
char *mr_resource_quote (const MrDialect *dialect, const char *resource);
/* Whether the glob @pattern (NULL: any) matches, in any letter case. One without a schema matches
 * only in the default schema, which @is_default says that @schema is. */
gboolean mr_resource_matches (const char *pattern, const char *schema, gboolean is_default,
                              const char *table);
/* Whether one @name fits @pattern, with its * and ?, in any letter case. */
gboolean mr_pattern_matches (const char *pattern, const char *name);
