/* The property “partitioning” of a table in a cluster. Private to core/plan. */
#pragma once

#include "model/mr-datastore.h"
#include "plan/mr-pool.h"

/* Returns: the fields of @text, such as `month(sold_at), bucket(id, 16), region`, each as Iceberg
 * spells it for a column of @table. The word `none` gives no field. */
GPtrArray *mr_partitioning_parse (MrPool *pool, const MrDatastore *table, const char *text,
                                  GError **error);
