/* How a dialect spells a call. A template is the name of a function that takes the same arguments,
 * or SQL that can stand beside any operator, with these placeholders:
 *   $1  an argument      %1  the same, as an operand    $*  all arguments
 *   %1.2  the second argument of the first
 *   #1  its type, as a string (#0: that of the result)
 *   $k  all arguments, in a form that sorts rightly; $( and $) enclose what must be turned back
 *   $f  a decimal +, - or * in brackets, with those below it that need no rounding
 *   $D  DISTINCT         $O  ORDER BY                   $o  both, as further arguments
 *   $F  the condition of FILTER    $W  OVER             $@  FILTER and OVER, if not at the end
 *   $R  OVER, without the frame    $P  OVER, with the partition only
 *   $$, %% and ##  the character itself */
#pragma once

#include "sql/mr-function.h"

/* For an operator that standard SQL spells with the same meaning. */
#define MR_TEMPLATE_COMMON ""

/* These enclose a message for mr_dialect_find_failure(). It is never translated: a design is known
 * by its SQL, which must be the same in every language. */
#define MR_FAILURE_START "[mr["
#define MR_FAILURE_END "]mr]"

/* Whether the operator of @call is one that standard SQL spells: logic, comparisons and CASE. */
gboolean mr_call_is_standard (const MrExpr *call);

/* A row of a dialect's list, which ends with a row without a name. */
typedef struct
{
  const char *name;
  const char *signature; /* as in the function table, or NULL for any */
  const char *template;
} MrTemplateRow;

/* Returns: (nullable): the template of the first row that matches. */
const char *mr_template_find (const MrTemplateRow *list, const MrExpr *call);

/* Owns the templates that are put together for a call. */
typedef GStringChunk MrTemplates;
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrTemplates, g_string_chunk_free)

MrTemplates *mr_templates_new (void);
/* Returns: @pattern with each {1} to {9} replaced by one of the strings, which end with NULL. */
const char *mr_templates_fill (MrTemplates *self, const char *pattern, ...) G_GNUC_NULL_TERMINATED;
const char *mr_templates_number (MrTemplates *self, gint64 number);
/* Returns: @text as a string literal in a template. */
const char *mr_templates_quote (MrTemplates *self, const char *text);
/* Returns: @pattern for each argument from @first on, with {1} for the argument. */
const char *mr_templates_join (MrTemplates *self, const MrExpr *call, guint first,
                               const char *pattern, const char *separator);
/* Returns: an SQL expression for the message that @text, which is one too, does not fit. */
const char *mr_templates_misfit (MrTemplates *self, const MrExpr *fit, const char *text);

static inline const MrExpr *
mr_call_arg (const MrExpr *call, guint index)
{
  return g_ptr_array_index (call->args, index);
}

/* Returns: (nullable): the argument at @index, if there is one and it is a constant text. */
static inline const char *
mr_call_get_text (const MrExpr *call, guint index)
{
  const MrValue *value =
      index < call->args->len ? mr_expr_get_constant (mr_call_arg (call, index)) : NULL;

  return value != NULL && value->kind == MR_KIND_TEXT ? value->text : NULL;
}

/* Whether the argument at @index is a constant integer from @least to @most. */
static inline gboolean
mr_call_is_within (const MrExpr *call, guint index, gint64 least, gint64 most)
{
  const MrValue *value = mr_expr_get_constant (mr_call_arg (call, index));

  return value != NULL && value->kind == MR_KIND_INTEGER && value->integer >= least
         && value->integer <= most;
}

/* Whether @expr is a decimal +, - or *. */
gboolean mr_expr_is_formula (const MrExpr *expr);
/* Whether $f prints an operand of @formula as a part of it. */
gboolean mr_formula_takes_in (const MrExpr *formula, guint index);
/* Whether the result of @call is rounded to 15 digits only because an argument was. */
gboolean mr_call_inherits_rounding (const MrExpr *call);
/* The most digits before the point that a number can have, were it not limited to 38. */
int mr_expr_count_whole_digits (const MrExpr *expr);
/* Whether @expr is so short that a template may repeat it. */
gboolean mr_expr_is_short (const MrExpr *expr);
