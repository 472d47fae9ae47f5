/* What the files of the MariaDB dialect share. Operands and results are templates. A function that
 * spells a call returns NULL if that is not its own, or has no equal in MariaDB. */
#pragma once

#include "base/mr-error.h"
#include "sql/mr-dialect-private.h"

/* The places of a decimal whose scale is free. */
#define MR_MARIADB_FREE_SCALE 30
/* The case tables of the binary collation lack most of Unicode. */
#define MR_MARIADB_UNICODE " COLLATE utf8mb4_uca1400_as_cs"
#define MR_MARIADB_BYTEWISE " COLLATE utf8mb4_nopad_bin"

/* @value, but an error with the constant @message where @wrong holds. */
const char *mr_mariadb_guard (MrTemplates *t, const char *wrong, const char *message,
                              const char *value);
/* A number that raises @message, an SQL expression, once it is evaluated. */
const char *mr_mariadb_spell_failure (MrTemplates *t, const char *message);
/* Whether no argument of @call is NULL. */
const char *mr_mariadb_spell_given (MrTemplates *t, const MrExpr *call);
/* Returns: (transfer full): @type as CAST names it. */
char *mr_mariadb_name_type (MrType type);

/* The places that MariaDB keeps of a decimal. */
int mr_mariadb_count_places (const MrExpr *expr);
/* The decimal result of @call, rounded or held to 38 digits as its type asks. */
const char *mr_mariadb_spell_limited (MrTemplates *t, const MrExpr *call, const char *number);
const char *mr_mariadb_spell_quotient (MrTemplates *t, const char *dividend, const char *divisor);
/* A float as text, by a @format of the fmt library. */
const char *mr_mariadb_spell_printed (MrTemplates *t, const char *format, const char *real);
/* A float as a decimal of 15 digits. */
const char *mr_mariadb_spell_shortened (MrTemplates *t, const char *real);

/* With @utc, the time zone of the context is UTC. */
const char *mr_mariadb_spell_conversion (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_mariadb_spell_time (MrTemplates *t, const MrExpr *call, gboolean utc);
const char *mr_mariadb_spell_number (MrTemplates *t, const MrExpr *call);
const char *mr_mariadb_spell_text (MrTemplates *t, const MrExpr *call);
const char *mr_mariadb_spell_pattern (MrTemplates *t, const MrExpr *call);
const char *mr_mariadb_spell_aggregate (MrTemplates *t, const MrExpr *call);
/* Returns: (transfer full) (nullable): @call, a choice among aggregates, made to evaluate only the
 * branch that it takes; NULL if it does so already. */
MrExpr *mr_mariadb_make_lazy (const MrExpr *call);
/* The days of @offset, an interval in the frame of dates, or -1 if it is not whole days. */
int mr_mariadb_count_days (const MrExpr *offset);
