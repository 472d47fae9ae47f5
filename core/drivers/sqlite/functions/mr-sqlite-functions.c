#include "drivers/sqlite/functions/mr-sqlite-functions.h"

#include "drivers/sqlite/functions/mr-call.h"

#define PURE (SQLITE_UTF8 | SQLITE_INNOCUOUS | SQLITE_DETERMINISTIC)

typedef struct
{
  gconstpointer function;
  GTimeZone *zone;
} Binding;

static const MrScalar *const scalar_tables[] = {
  mr_scalars_bytes,       mr_scalars_cast,       mr_scalars_decimal, mr_scalars_interval,
  mr_scalars_json,        mr_scalars_like,       mr_scalars_math,    mr_scalars_number_format,
  mr_scalars_regexp,      mr_scalars_text,       mr_scalars_time,    mr_scalars_time_field,
  mr_scalars_time_format, mr_scalars_time_parse,
};

static const MrAggregate *const aggregate_tables[] = {
  mr_aggregates_ordered,
  mr_aggregates_statistics,
  mr_aggregates_sum,
};

static inline gboolean
should_run (MrCall *call, int min_args, MrCallFlags flags)
{
  if (G_UNLIKELY (call->n_args < min_args))
    {
      mr_call_fail (call, _ ("Function %s has too few arguments."), call->name);
      return FALSE;
    }
  for (int i = 0; i < call->n_args && !(flags & MR_CALL_TAKES_NULL); i++)
    if (mr_call_is_null (call, i))
      return FALSE;
  return TRUE;
}

static inline void
finish (MrCall *call)
{
  if (G_LIKELY (call->error == NULL))
    return;
  mr_sqlite_raise (call->context, call->error);
  g_error_free (call->error);
}

static void
run_scalar (sqlite3_context *context, int n_args, sqlite3_value **args)
{
  const Binding *binding = sqlite3_user_data (context);
  const MrScalar *scalar = binding->function;
  MrCall call = { context, args, n_args, scalar->variant, scalar->name, binding->zone };

  if (should_run (&call, scalar->min_args, scalar->flags))
    scalar->run (&call);
  finish (&call);
}

/* @sign is that of a step, or 0 for the result. */
static inline void
run_aggregate (sqlite3_context *context, int n_args, sqlite3_value **args, int sign, gboolean last)
{
  const Binding *binding = sqlite3_user_data (context);
  const MrAggregate *aggregate = binding->function;
  const MrAccumulator *accumulator = aggregate->accumulator;
  MrCall call = { context, args, n_args, aggregate->variant, aggregate->name, binding->zone };
  gpointer state = sqlite3_aggregate_context (context, (int) accumulator->size);

  if (state == NULL)
    {
      sqlite3_result_error_nomem (context);
      return;
    }
  if (sign == 0)
    aggregate->result (&call, state);
  else if (should_run (&call, aggregate->min_args, aggregate->flags))
    accumulator->step (&call, state, sign);
  if (last && accumulator->clear != NULL)
    accumulator->clear (state);
  finish (&call);
}

static void
run_step (sqlite3_context *context, int n_args, sqlite3_value **args)
{
  run_aggregate (context, n_args, args, 1, FALSE);
}

static void
run_inverse (sqlite3_context *context, int n_args, sqlite3_value **args)
{
  run_aggregate (context, n_args, args, -1, FALSE);
}

static void
run_value (sqlite3_context *context)
{
  run_aggregate (context, 0, NULL, 0, FALSE);
}

static void
run_final (sqlite3_context *context)
{
  run_aggregate (context, 0, NULL, 0, TRUE);
}

static Binding *
new_binding (gconstpointer function, GTimeZone *zone)
{
  Binding *binding = g_new (Binding, 1);

  *binding = (Binding){ function, zone != NULL ? g_time_zone_ref (zone) : NULL };
  return binding;
}

static void
free_binding (gpointer data)
{
  Binding *binding = data;

  g_clear_pointer (&binding->zone, g_time_zone_unref);
  g_free (binding);
}

void
mr_sqlite_register_functions (sqlite3 *db, GTimeZone *zone)
{
  if (zone != NULL && g_str_equal (g_time_zone_get_identifier (zone), "UTC"))
    zone = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (scalar_tables); i++)
    for (const MrScalar *row = scalar_tables[i]; row->name != NULL; row++)
      sqlite3_create_function_v2 (
          db, row->name, -1, row->flags & MR_CALL_VOLATILE ? PURE & ~SQLITE_DETERMINISTIC : PURE,
          new_binding (row, zone), run_scalar, NULL, NULL, free_binding);
  for (gsize i = 0; i < G_N_ELEMENTS (aggregate_tables); i++)
    for (const MrAggregate *row = aggregate_tables[i]; row->name != NULL; row++)
      sqlite3_create_window_function (db, row->name, -1, PURE, new_binding (row, zone), run_step,
                                      run_final, run_value, run_inverse, free_binding);
}
