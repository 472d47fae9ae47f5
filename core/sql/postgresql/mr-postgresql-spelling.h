/* What the files of the PostgreSQL dialect share. Operands and results are templates. */
#pragma once

#include "sql/mr-dialect-private.h"

const char *mr_postgresql_name_type (MrKind kind);

/* Raises @message where a value of @kind is expected. */
const char *mr_postgresql_spell_failure (MrTemplates *t, const char *message, MrKind kind);
/* A numeric at 15 significant digits. */
const char *mr_postgresql_spell_inexact (MrTemplates *t, const char *number);
const char *mr_postgresql_spell_quotient (MrTemplates *t, const char *dividend,
                                          const char *divisor);
/* The numeric result of @call, rounded or held to 38 digits as its type asks. */
const char *mr_postgresql_spell_limited (MrTemplates *t, const MrExpr *call, const char *number);
/* Every binary digit of a float, as a numeric. */
const char *mr_postgresql_spell_expansion (MrTemplates *t, const char *real);
const char *mr_postgresql_spell_text (MrTemplates *t, MrType type, const char *value);

/* The argument at @index, which is JSON, as the key of an object. */
const char *mr_postgresql_spell_key (MrTemplates *t, const MrExpr *call, guint index);

const char *mr_postgresql_spell_conversion (MrTemplates *t, const MrExpr *call);
const char *mr_postgresql_spell_aggregate (MrTemplates *t, const MrExpr *call);
