/* Casts, fits, failures and choices among values. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-function.h"
#include "sql/mr-typing.h"

#include <math.h>

MrType
mr_call_type (MrCall *call, int index)
{
  const MrType *cached = sqlite3_get_auxdata (call->context, index);
  const char *text;
  MrType type;

  if (cached != NULL)
    return *cached;
  text = mr_call_text (call, index);
  if (call->error != NULL || !mr_type_parse (text, &type, &call->error))
    return mr_type_of (MR_KIND_TEXT);
  sqlite3_set_auxdata (call->context, index, g_memdup2 (&type, sizeof type), g_free);
  return type;
}

void
mr_append_zone_offset (gint64 seconds, GString *out)
{
  int size = (int) ABS (seconds);

  g_string_append_printf (out, "%c%02d", seconds < 0 ? '-' : '+', size / 3600);
  if (size % 3600 != 0)
    g_string_append_printf (out, ":%02d", size / 60 % 60);
  if (size % 60 != 0)
    g_string_append_printf (out, ":%02d", size % 60);
}

void
mr_call_append_value (MrCall *call, const MrValue *value, GString *out)
{
  if (value->kind == MR_KIND_TIMESTAMPTZ)
    {
      gint64 utc = mr_call_moment (call, 0, value->kind),
             local = mr_zone_to_local (call->zone, utc);
      MrScratch scratch;

      if (mr_timestamp_in_range (local))
        g_string_append_len (out, scratch.text, (gssize) mr_timestamp_format (local, scratch.text));
      else
        mr_call_fail_range (call, MR_KIND_TIMESTAMP);
      mr_append_zone_offset ((local - utc) / MR_USEC_PER_SECOND, out);
    }
  else
    mr_value_append (value, out);
}

static void
cast_to_text (MrCall *call, const MrValue *value, MrType to)
{
  GString *out = g_string_new (NULL);

  mr_call_append_value (call, value, out);
  if (to.length > 0 && g_utf8_validate_len (out->str, out->len, NULL)
      && g_utf8_strlen (out->str, -1) > to.length)
    g_string_truncate (out, (gsize) (g_utf8_offset_to_pointer (out->str, to.length) - out->str));
  mr_call_return_string (call, out);
}

static gboolean
is_moment (MrKind kind)
{
  return kind >= MR_KIND_DATE && kind <= MR_KIND_TIMESTAMPTZ;
}

/* With @exact, a time of day must not be dropped. */
static void
convert_moment (MrCall *call, MrKind from, MrKind to, gboolean exact)
{
  gint64 usec = mr_call_moment (call, 0, from), time;

  if (from == MR_KIND_TIMESTAMPTZ)
    usec = mr_zone_to_local (call->zone, usec);
  mr_timestamp_split (usec, &time);
  if (exact && to == MR_KIND_DATE && time != 0)
    mr_call_fail_misfit (call, 0, to);
  else if (to == MR_KIND_INTERVAL)
    mr_call_return_interval (call, 0, 0, usec);
  else if (to == MR_KIND_TIMESTAMPTZ)
    mr_call_return_moment (call, mr_zone_to_utc (call->zone, usec), to);
  else
    mr_call_return_moment (call, to == MR_KIND_TIME ? time : usec, to);
}

/* Text that is cast to a date or timestamp loses what the type has no room for. */
static gboolean
cast_text_to_moment (MrCall *call, const MrValue *given, MrKind to)
{
  const char *text = given->text;
  gsize length = given->length;
  gint64 usec;

  for (; length > 0 && g_ascii_isspace (*text); length--)
    text++;
  while (length > 0 && g_ascii_isspace (text[length - 1]))
    length--;
  if (!mr_timestamptz_parse (text, length, NULL, &usec))
    return FALSE;
  while (length > 0 && !mr_timestamp_parse (text, length, &usec))
    length--;
  if (length == 0)
    return FALSE;
  if (to == MR_KIND_TIME)
    mr_timestamp_split (usec, &usec);
  mr_call_return_moment (call, usec, to);
  return TRUE;
}

/* Rounds a number so that it fits @to if its size allows. */
static void
round_number (MrValue *value, MrType to)
{
  MrDecimal decimal = mr_decimal_from_value (value);

  if (to.kind == MR_KIND_BOOLEAN)
    *value = mr_value_integer (value->integer != 0);
  else if (to.kind == MR_KIND_FLOAT && value->kind != MR_KIND_FLOAT)
    *value = (MrValue){ .kind = MR_KIND_FLOAT, .real = mr_decimal_to_double (decimal) };
  else if (to.kind == MR_KIND_INTEGER && value->kind == MR_KIND_FLOAT)
    value->real = rint (value->real);
  else if (to.kind != MR_KIND_FLOAT && to.scale != MR_SCALE_ANY
           && (value->kind != MR_KIND_FLOAT || mr_decimal_near_double (value->real, &decimal))
           && mr_decimal_round (decimal, to.scale, MR_ROUND_NEAREST, &decimal))
    *value = mr_value_decimal (decimal);
}

static void
return_fitted (MrCall *call, const MrValue *value, MrType to)
{
  MrScratch scratch;
  MrValue result;

  if (value->kind == MR_KIND_TEXT && to.kind != MR_KIND_TEXT
          ? mr_value_parse (to, value->text, value->length, call->zone, &scratch, &result,
                            &call->error)
          : mr_value_fit (value, to, &scratch, &result, &call->error))
    mr_sqlite_result (call->context, &result);
}

static void
cast (MrCall *call, MrValue value, MrType to)
{
  MrScratch scratch;
  gint64 time;

  if (to.kind == MR_KIND_TEXT)
    {
      cast_to_text (call, &value, to);
      return;
    }
  if (value.kind == MR_KIND_INTERVAL && to.kind == MR_KIND_TIME)
    {
      mr_timestamp_split (mr_call_interval (call, 0).microseconds % MR_USEC_PER_DAY, &time);
      mr_call_return_moment (call, time, to.kind);
      return;
    }
  if (value.kind == MR_KIND_TEXT && is_moment (to.kind) && to.kind != MR_KIND_TIMESTAMPTZ
      && cast_text_to_moment (call, &value, to.kind))
    return;
  if (value.kind == MR_KIND_JSON || (value.kind == MR_KIND_TEXT && to.kind == MR_KIND_DECIMAL))
    {
      MrType via = mr_type_of (
          mr_kind_is_number (to.kind) && to.kind != MR_KIND_FLOAT ? MR_KIND_DECIMAL : to.kind);

      if (!mr_value_parse (via, value.text, value.length, NULL, &scratch, &value, &call->error))
        return;
    }
  if (mr_kind_is_number (value.kind))
    round_number (&value, to);
  return_fitted (call, &value, to);
}

/* (value, from, to[, label]) */
static void
run_convert (MrCall *call)
{
  MrType from = mr_call_type (call, 1), to = mr_call_type (call, 2);
  gboolean exact = call->variant;
  MrScratch scratch;
  MrValue value;

  if (call->error != NULL)
    return;
  if (is_moment (from.kind) && (is_moment (to.kind) || to.kind == MR_KIND_INTERVAL))
    convert_moment (call, from.kind, to.kind, exact);
  else if (mr_sqlite_value_get (call->args[0], from, &scratch, &value, &call->error))
    {
      if (exact)
        return_fitted (call, &value, to);
      else
        cast (call, value, to);
    }
  if (call->error != NULL && call->n_args > 3)
    g_prefix_error (&call->error, "%s: ", mr_call_text (call, 3));
}

/* (value, from, to) */
static void
run_can_fit (MrCall *call)
{
  MrType from = mr_call_type (call, 1), to = mr_call_type (call, 2);

  if (call->error != NULL)
    return;
  if (!mr_type_can_fit (from, to))
    {
      mr_call_return_integer (call, FALSE);
      return;
    }
  run_convert (call);
  mr_call_return_integer (call, call->error == NULL);
  g_clear_error (&call->error);
}

static void
run_fail (MrCall *call)
{
  g_autofree char *message = g_utf8_make_valid (
      mr_call_is_null (call, 0) ? _ ("An expression failed.")
                                : (const char *) sqlite3_value_text (call->args[0]),
      -1);

  mr_call_fail (call, "%s", message);
}

typedef struct
{
  gint64 rows, limit;
} Recursion;

/* (value, name): gives the value, and counts it. SQLite keeps the count with the constant name. */
static void
run_recursed (MrCall *call)
{
  Recursion *recursion = sqlite3_get_auxdata (call->context, 1);

  sqlite3_result_value (call->context, call->args[0]);
  if (recursion == NULL)
    {
      recursion = g_new0 (Recursion, 1);
      recursion->limit = mr_recursion_get_limit ();
      sqlite3_set_auxdata (call->context, 1, recursion, g_free);
      return;
    }
  recursion->rows++;
  if (sqlite3_value_type (call->args[0]) == SQLITE_TEXT)
    recursion->rows += sqlite3_value_bytes (call->args[0]) / MR_RECURSION_ROW_BYTES;
  if (recursion->rows >= recursion->limit)
    {
      g_autofree char *message = mr_recursion_explain_limit (mr_call_text (call, 1));

      mr_call_fail (call, "%s", message);
    }
}

static void
run_extreme (MrCall *call)
{
  MrValue best = { .kind = MR_KIND_NULL };

  for (int i = 0; i < call->n_args; i++)
    {
      MrValue value = mr_sqlite_value_get_raw (call->args[i]);

      if (value.kind != MR_KIND_NULL
          && (best.kind == MR_KIND_NULL || mr_raw_compare (&value, &best) * call->variant > 0))
        best = value;
    }
  mr_sqlite_result_raw (call->context, &best);
}

static void
run_count_nulls (MrCall *call)
{
  int count = 0;

  for (int i = 0; i < call->n_args; i++)
    count += mr_call_is_null (call, i) == call->variant;
  mr_call_return_integer (call, count);
}

const MrScalar mr_scalars_cast[] = {
  { "mr_cast", 3, run_convert, FALSE },
  { "mr_fit", 3, run_convert, TRUE },
  { "mr_can_fit", 3, run_can_fit, TRUE },
  /* SQLite may evaluate a deterministic call with a constant message before any row reaches it. */
  { "mr_fail", 1, run_fail, 0, MR_CALL_TAKES_NULL | MR_CALL_VOLATILE },
  { "mr_recursed", 2, run_recursed, 0, MR_CALL_TAKES_NULL | MR_CALL_VOLATILE },
  { "mr_greatest", 1, run_extreme, 1, MR_CALL_TAKES_NULL },
  { "mr_least", 1, run_extreme, -1, MR_CALL_TAKES_NULL },
  { "mr_num_nulls", 1, run_count_nulls, TRUE, MR_CALL_TAKES_NULL },
  { "mr_num_nonnulls", 1, run_count_nulls, FALSE, MR_CALL_TAKES_NULL },
  { NULL },
};
