/* What the files of the Trino dialect share. Operands and results are templates. A function that
 * spells a call returns NULL if that is not its own, or has no equal in Trino. */
#pragma once

#include "base/mr-error.h"
#include "sql/mr-dialect-private.h"
#include "sql/trino/mr-dialect-trino.h"

#define MR_TRINO_FREE_DECIMAL "decimal(38, " G_STRINGIFY (MR_TRINO_FREE_SCALE) ")"

/* Raises @message, an SQL expression, once it is evaluated. It can stand for any type. */
const char *mr_trino_spell_failure (MrTemplates *t, const char *message);
/* @value, but an error with the constant @message where @wrong holds. */
const char *mr_trino_guard (MrTemplates *t, const char *wrong, const char *message,
                            const char *value);
/* @body, in which @name stands for @value, which is then written and evaluated only once. */
const char *mr_trino_let (MrTemplates *t, const char *name, const char *value, const char *body);
/* The same with {1}, {2} and {3} for the arguments of @call. */
const char *mr_trino_bind (MrTemplates *t, const MrExpr *call, const char *body);
const char *mr_trino_cast (MrTemplates *t, const char *value, MrType type);

/* The most places that Trino keeps of a number. */
int mr_trino_count_places (const MrExpr *expr);
/* @number, which has @places, as a decimal whose scale is free, or an error. */
const char *mr_trino_spell_free (MrTemplates *t, const char *number, int places);
/* The same, rounded to 15 digits. */
const char *mr_trino_spell_inexact (MrTemplates *t, const char *number, int places);
const char *mr_trino_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor,
                                     int divisor_places);
/* @value, a timestamp or an instant of @kind, as the context's clock shows it. */
const char *mr_trino_spell_local (MrTemplates *t, MrKind kind, const char *value);

/* With @utc, the time zone of the context is UTC. */
const char *mr_trino_spell_conversion (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_trino_spell_number (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_text (MrTemplates *t, const MrExpr *call);
const char *mr_trino_spell_aggregate (MrTemplates *t, const MrExpr *call);
