/* What the files of the Trino dialect share. Operands and results are templates. A function that
 * spells a call returns NULL if that is not its own, or has no equal in Trino. */
#pragma once

#include "base/mr-error.h"
#include "sql/mr-dialect-private.h"
#include "sql/mr-time-unit.h"
#include "sql/trino/mr-dialect-trino.h"

#define MR_TRINO_FREE_DECIMAL "decimal(38, " G_STRINGIFY (MR_TRINO_FREE_SCALE) ")"

/* The context's time zone, where NULL stands for UTC. */
#define MR_TRINO_ZONE(utc) ((utc) ? NULL : "current_timezone()")

/* Raises @message, an SQL expression, once it is evaluated. It can stand for any type. */
const char *mr_trino_spell_failure (MrTemplates *t, const char *message);
/* @value, but an error with the constant @message where @wrong holds. */
const char *mr_trino_guard (MrTemplates *t, const char *wrong, const char *message,
                            const char *value);
/* @body, in which @name stands for @value, which is then written and evaluated only once. @body
 * must not hold an argument, as that may be an aggregate. */
const char *mr_trino_let (MrTemplates *t, const char *name, const char *value, const char *body);
/* Whether @expr costs less to repeat than to name. */
gboolean mr_trino_is_cheap (const MrExpr *expr);
/* As mr_trino_let(), with {1}, {2} and {3} for the arguments of @call. */
const char *mr_trino_bind (MrTemplates *t, const MrExpr *call, const char *body);
const char *mr_trino_cast (MrTemplates *t, const char *value, MrType type);
/* @list, which may be NULL, and one more @item. */
const char *mr_trino_join (MrTemplates *t, const char *list, const char *separator,
                           const char *item);

/* The most places that Trino keeps of a number. */
int mr_trino_count_places (const MrExpr *expr);
/* @number, which has @places, as a decimal whose scale is free, or an error. */
const char *mr_trino_spell_free (MrTemplates *t, const char *number, int places);
/* The same, rounded to 15 digits. */
const char *mr_trino_spell_inexact (MrTemplates *t, const char *number, int places);
const char *mr_trino_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor,
                                     int divisor_places);
/* The same for a valid @text of a number. */
const char *mr_trino_spell_read_free (MrTemplates *t, const char *text);

/* What the product of the floats @a and @b lacks of the exact one. They are written many times. */
const char *mr_trino_spell_error (MrTemplates *t, const char *a, const char *b);
/* A float, rounded to 15 digits: as a text, and as a decimal whose scale is free. */
const char *mr_trino_spell_digits (MrTemplates *t, const char *real);
const char *mr_trino_spell_near (MrTemplates *t, const char *real);
/* A float, which is short, as the nearest integer; a half goes to the even one. */
#define MR_TRINO_NEAREST                                                                           \
  "CAST(if(abs({1} - truncate({1})) = 5e-1, 2 * round({1} / 2), {1}) AS bigint)"
const char *mr_trino_spell_float_text (MrTemplates *t, const char *real);

/* (nullable): @value as PostgreSQL prints it. */
const char *mr_trino_spell_printed (MrTemplates *t, MrType type, const char *value, gboolean utc);
/* (nullable): the value that @text, which is short and trimmed, spells; or else NULL. */
const char *mr_trino_spell_reading (MrTemplates *t, const char *text, MrType type, gboolean fits,
                                    gboolean utc);
/* (nullable): the same for a timestamp, by a format of to_date(). */
const char *mr_trino_spell_reading_by_format (MrTemplates *t, const char *text, const char *format);
/* @key, which is JSON, with the colon after it. */
const char *mr_trino_spell_json_key (MrTemplates *t, const char *key);

/* What the clocks of @zone show at @instant, and the instant at which they show @local. */
const char *mr_trino_spell_clock (MrTemplates *t, const char *instant, const char *zone);
const char *mr_trino_spell_instant (MrTemplates *t, const char *local, const char *zone);
/* @value, a timestamp or an instant of @kind, as the context's clock shows it. */
const char *mr_trino_spell_local (MrTemplates *t, MrKind kind, const char *value);
/* @moment, or an error if it is out of range. */
const char *mr_trino_spell_dated (MrTemplates *t, const char *moment);
/* To the microseconds since 1970, or since midnight for a time; and back. */
const char *mr_trino_spell_ticks (MrTemplates *t, MrKind kind, const char *value);
const char *mr_trino_spell_from_ticks (MrTemplates *t, MrKind kind, const char *ticks);
/* Returns: the microseconds of a constant interval without months, or else a negative number. */
gint64 mr_trino_get_stride (const MrExpr *expr);

/* With @utc, the time zone of the context is UTC. */
const char *mr_trino_spell_conversion (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_number (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_text (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_aggregate (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_real_function (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_pattern (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_format (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_json (MrTemplates *t, const MrExpr *call, gboolean utc);
/* @call has an interval as an argument. */
const char *mr_trino_spell_with_interval (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_interval_field (MrTemplates *t, const MrExpr *call, MrTimeUnit unit);
const char *mr_trino_spell_interval_text (MrTemplates *t, const MrExpr *call);
/* @value is the argument of the aggregate @call, or NULL for the rows that its filter leaves out.
 */
const char *mr_trino_spell_statistic (MrTemplates *t, const MrExpr *call, const char *value);
