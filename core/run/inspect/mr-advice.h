/* Advice about capture, which is given once for a connection however many tables it concerns. */
#pragma once

#include "model/mr-analysis.h"

typedef enum
{
  MR_ADVICE_PINNED,      /* triggers name a column; the table's label includes that */
  MR_ADVICE_QUERIED,     /* tables are compared by query, for want of triggers */
  MR_ADVICE_NO_TRIGGERS, /* an error: they were demanded */
  MR_ADVICE_TRIGGERED,   /* triggers stand in for the log */
  MR_ADVICE_UNLOGGED,    /* something else does */
  MR_ADVICE_NO_LOG,      /* an error: it was demanded */
} MrAdviceKind;

typedef struct _MrAdvice MrAdvice;

/* Adds each MrProblem to @problems, which it borrows. They are worded by mr_advice_finish(), which
 * frees it. */
MrAdvice *mr_advice_new (GPtrArray *problems);
/* @table is a name in quotation marks, and @remedy is sentences or statements. */
void mr_advice_add (MrAdvice *self, MrAdviceKind kind, const char *mapping, const char *connection,
                    const char *table, const char *remedy);
void mr_advice_finish (MrAdvice *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrAdvice, mr_advice_finish)
