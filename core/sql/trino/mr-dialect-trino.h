/* Trino's spelling of expressions.
 *
 * The working form is boolean, bigint, decimal, double, varchar (json too), varbinary, date,
 * time(6), timestamp(6), timestamp(6) with time zone and uuid. Columns must be printed in that
 * form. A decimal has at most the places of its type, or MR_TRINO_FREE_SCALE where those are free.
 * No expression gives an interval. The session has the context's time zone. */
#pragma once

#include "sql/mr-dialect.h"

#define MR_TRINO_FREE_SCALE 24

const MrDialect *mr_dialect_trino (void);

/* Returns: (transfer full): the working form of @type, as Trino declares it. */
char *mr_trino_name_type (MrType type);
/* Appends @value as a literal of its kind. */
void mr_trino_append_value (const MrValue *value, GString *out);
