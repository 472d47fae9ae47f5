/* One call of a SQL function. After a failure the readers give harmless values and the first error
 * replaces any result, so a function can read all its arguments before it looks. */
#pragma once

#include "base/mr-calendar.h"
#include "drivers/sqlite/mr-sqlite-value.h"

typedef struct
{
  sqlite3_context *context;
  sqlite3_value **args;
  int n_args;
  int variant;
  const char *name;
  GTimeZone *zone;
  GError *error;
} MrCall;

typedef enum
{
  MR_CALL_STRICT = 0, /* any NULL argument gives NULL; an aggregate skips the row */
  MR_CALL_TAKES_NULL = 1 << 0,
  MR_CALL_VOLATILE = 1 << 1,
} MrCallFlags;

/* Tables of both end with a row without a name. */
typedef struct
{
  const char *name;
  int min_args;
  void (*run) (MrCall *call);
  int variant;
  MrCallFlags flags;
} MrScalar;

/* The state starts as zeros. */
typedef struct
{
  gsize size;
  /* @sign is 1, or -1 to take out the oldest row as a window moves on. */
  void (*step) (MrCall *call, gpointer state, int sign);
  void (*clear) (gpointer state);
} MrAccumulator;

typedef struct
{
  const char *name;
  int min_args;
  const MrAccumulator *accumulator;
  void (*result) (MrCall *call, gpointer state);
  int variant;
  MrCallFlags flags;
} MrAggregate;

extern const MrScalar mr_scalars_bytes[], mr_scalars_cast[], mr_scalars_decimal[],
    mr_scalars_interval[], mr_scalars_json[], mr_scalars_like[], mr_scalars_math[],
    mr_scalars_number_format[], mr_scalars_regexp[], mr_scalars_text[], mr_scalars_time[],
    mr_scalars_time_field[], mr_scalars_time_format[], mr_scalars_time_parse[];
extern const MrAggregate mr_aggregates_ordered[], mr_aggregates_statistics[], mr_aggregates_sum[];

void mr_call_fail (MrCall *call, const char *format, ...) G_GNUC_PRINTF (2, 3);
void mr_call_fail_misfit (MrCall *call, int index, MrKind kind);
void mr_call_fail_range (MrCall *call, MrKind kind);
void mr_call_fail_zero (MrCall *call);
/* Fails if a function that repeats, pads or joins text would make that many @bytes. */
gboolean mr_call_check_size (MrCall *call, MrInt128 bytes);
/* The same for one that joins all its arguments. */
gboolean mr_call_check_arguments (MrCall *call);

static inline gboolean
mr_call_is_null (const MrCall *call, int index)
{
  return sqlite3_value_type (call->args[index]) == SQLITE_NULL;
}

static inline gint64
mr_call_integer (const MrCall *call, int index)
{
  return sqlite3_value_int64 (call->args[index]);
}

static inline gint64
mr_call_integer_or (const MrCall *call, int index, gint64 fallback)
{
  return index < call->n_args ? mr_call_integer (call, index) : fallback;
}

static inline double
mr_call_real (const MrCall *call, int index)
{
  return sqlite3_value_double (call->args[index]);
}

/* Valid UTF-8, with a NUL after it and none within. */
const char *mr_call_text (MrCall *call, int index);
const char *mr_call_text_or (MrCall *call, int index, const char *fallback);
/* Text or bytes, unchecked. */
MrValue mr_call_bytes (const MrCall *call, int index);
MrDecimal mr_call_decimal (MrCall *call, int index);
/* The microseconds of a date, time, timestamp or timestamptz. */
gint64 mr_call_moment (MrCall *call, int index, MrKind kind);
MrInterval mr_call_interval (MrCall *call, int index);
/* A type, as mr_type_to_string() writes it. */
MrType mr_call_type (MrCall *call, int index);
/* Appends @value, read from the first argument, as a cast to text gives it. */
void mr_call_append_value (MrCall *call, const MrValue *value, GString *out);
/* Borrowed until the call ends. The zone of the context if there is no such argument. */
GTimeZone *mr_call_zone (MrCall *call, int index);

/* @length may be -1. */
void mr_call_return_text (MrCall *call, const char *text, gssize length);
/* Takes @text. */
void mr_call_return_string (MrCall *call, GString *text);
void mr_call_return_bytes (MrCall *call, gconstpointer bytes, gsize length);
void mr_call_return_integer (MrCall *call, MrInt128 integer);
/* Fails on NaN, which SQLite would turn into NULL. */
void mr_call_return_real (MrCall *call, double real);
/* Rounds to 15 significant digits. */
void mr_call_return_inexact (MrCall *call, MrDecimal decimal);
void mr_call_return_inexact_real (MrCall *call, double real);
void mr_call_return_quotient (MrCall *call, MrDecimal dividend, MrDecimal divisor);
void mr_call_return_moment (MrCall *call, MrInt128 usec, MrKind kind);
void mr_call_return_interval (MrCall *call, MrInt128 months, MrInt128 days, MrInt128 usec);
MrInterval mr_call_scale_interval (MrCall *call, MrInterval interval, double factor,
                                   double divisor);
void mr_call_return_scaled_interval (MrCall *call, MrInterval interval, double factor,
                                     double divisor);

/* Orders two raw values of one type, neither of them NULL. */
int mr_raw_compare (const MrValue *a, const MrValue *b);
/* Reads the result of mr_interval_key(). */
MrInterval mr_interval_from_key (const MrValue *key);
/* The ISO week of a day. */
int mr_days_get_iso_week (gint32 days, int *out_year);
/* From 0 for Sunday. */
int mr_days_get_weekday (gint32 days);
/* Appends an offset in seconds as +05 or +05:30. */
void mr_append_zone_offset (gint64 seconds, GString *out);
/* Appends @key, a JSON scalar, as the key of an object. */
void mr_call_append_json_key (MrCall *call, const MrValue *key, GString *out);
/* Returns: (transfer full) (nullable): a SIMILAR TO pattern as a regular expression. */
char *mr_call_translate_similar (MrCall *call, const char *pattern, const char *escape);

/* Like mr_decimal_from_double(), but a number too small for 15 digits is rounded to 38 places. */
gboolean mr_decimal_near_double (double real, MrDecimal *out);
gunichar mr_change_case (gunichar c, gboolean upper);
