/* Ready SQL for finding the ranges of rows in which a source differs from its replica, by counts
 * and checksums. The source alone computes hashes, and the replica keeps them, so the two databases
 * need no function in common. */
#include "plan/delta/mr-state.h"

/* Neighbouring integer keys share a range, as they tend to change together. */
#define RANGE_WIDTH "128"
/* Two remainders of a hash add up without overflow, and between them miss next to nothing. */
#define SUMS "sum(%s(mr_hash %% 1073741789)), sum(%s(mr_hash %% 1073741783))"
/* Ranges wrap around after a prime number of them, so that no pattern of keys crowds a few. */
#define CHOOSE_COUNT                                                                               \
  "SELECT CASE WHEN n < 32000 THEN 251 WHEN n < 130000 THEN 1021 WHEN n < 1000000 THEN 8191\n"     \
  "  ELSE 65521 END FROM (SELECT count(*) AS n FROM %s) AS kept"

static const char *
write_range (MrPool *pool, const MrFeed *feed, const char *first, const char *hash)
{
  if (!mr_feed_is_numbered (feed))
    return mr_pool_printf (pool, "%s %% :mr_1", hash);
  return mr_pool_printf (pool, "(%s - %s %% " RANGE_WIDTH ") %% :mr_1", first, first);
}

static const char *
write_differs (MrPool *pool, const char *range, const char *query)
{
  return mr_pool_printf (pool, "%s IN (%s)", range, query);
}

static const char *
name_kept (MrPlanner *planner, const MrFeed *feed, guint index)
{
  return mr_planner_quote (planner, planner->plan->engine,
                           mr_column_get_name (feed->replica->columns->pdata[index]));
}

static const char *
add_source_side (MrPlanner *planner, const MrFeed *feed, GVariantBuilder *ranges)
{
  MrPool *pool = planner->pool;
  const MrSyntax *syntax = feed->place->driver->syntax;
  GPtrArray *values = mr_pool_list (pool);
  const char *hash, *range;

  for (guint i = 0; i < feed->columns->len; i++)
    g_ptr_array_add (values, (char *) mr_feed_read_column (planner, feed, feed->columns->pdata[i]));
  hash = mr_pool_text (pool, syntax->hash_row (feed->columns, values));
  range = write_range (pool, feed, values->pdata[0], hash);
  mr_globals_add (ranges, "hash", hash);
  mr_globals_add (ranges, "range", range);
  mr_globals_add (ranges, "sums", mr_pool_printf (pool, "mr_range, count(*), " SUMS, "", ""));
  return range;
}

/* Touched rows are taken away afterwards, as no engine is quick to look for what is not there. */
static void
add_replica_side (MrPlanner *planner, const MrFeed *feed, const MrTable *touched,
                  const char *differing, GVariantBuilder *ranges)
{
  MrPool *pool = planner->pool;
  const char *table = feed->replica->name;
  const char *hash = mr_pool_printf (pool, "r.%s", name_kept (planner, feed, feed->columns->len));
  const char *range =
      write_range (pool, feed, mr_pool_printf (pool, "r.%s", name_kept (planner, feed, 0)), hash);
  GPtrArray *names = mr_pool_list (pool), *matches = mr_pool_list (pool);
  const char *sums = "", *rows = "", *list;

  for (guint i = 0; i <= feed->columns->len; i++)
    {
      const char *name = name_kept (planner, feed, i);

      g_ptr_array_add (names, (char *) mr_pool_printf (pool, "r.%s", name));
      if (i < feed->n_identity)
        g_ptr_array_add (matches, (char *) mr_pool_printf (pool, "r.%s = c.%s", name, name));
    }
  list = mr_pool_join (pool, names, ", ");
  if (touched != NULL)
    {
      const char *from = mr_pool_printf (pool, "%s AS c JOIN %s AS r ON %s", touched->name, table,
                                         mr_pool_join (pool, matches, " AND "));

      sums = mr_pool_printf (pool, "\n  UNION ALL SELECT %s, %s, -1 FROM %s", range, hash, from);
      rows = mr_pool_printf (pool, "\nEXCEPT SELECT %s FROM %s", list, from);
    }
  mr_globals_add (ranges, "count", mr_pool_printf (pool, CHOOSE_COUNT, table));
  mr_globals_add (ranges, "kept_sums",
                  mr_pool_printf (pool,
                                  "SELECT mr_range, sum(n), " SUMS " FROM (\n"
                                  "  SELECT %s AS mr_range, %s AS mr_hash, 1 AS n FROM %s AS r%s"
                                  ") AS kept\nGROUP BY mr_range HAVING sum(n) > 0",
                                  "n * ", "n * ", range, hash, table, sums));
  mr_globals_add (ranges, "kept_rows",
                  mr_pool_printf (pool, "SELECT %s FROM %s AS r\nWHERE %s%s", list, table,
                                  write_differs (pool, range, differing), rows));
}

GVariant *
mr_feed_describe_ranges (MrPlanner *planner, const MrFeed *feed, const MrTable *touched)
{
  static const char *const names[] = { "mr_range", "mr_rows", "mr_sum_1", "mr_sum_2", "mr_count" };
  MrPool *pool = planner->pool;
  GVariantBuilder ranges = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);
  GPtrArray *columns = mr_pool_list (pool);
  const char *differing;
  MrTable *table;

  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    g_ptr_array_add (columns, mr_pool_column (pool, names[i], mr_type_of (MR_KIND_INTEGER), FALSE));
  table = mr_planner_add_scratch (planner, "ranges", columns);
  differing = mr_pool_printf (pool, "SELECT DISTINCT mr_range FROM %s", table->name);
  mr_globals_add (&ranges, "table", table->name);
  mr_globals_add (&ranges, "differing", differing);
  mr_globals_add (&ranges, "differs",
                  write_differs (pool, add_source_side (planner, feed, &ranges),
                                 feed->place->driver->syntax->listed));
  add_replica_side (planner, feed, touched, differing, &ranges);
  return g_variant_builder_end (&ranges);
}
