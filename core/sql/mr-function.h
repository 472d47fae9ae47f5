/* The table of operators and functions. It feeds the checker, the printer, completion and the
 * manual. */
#pragma once

#include "sql/mr-expr.h"

/* The most arguments of a function. IN, CASE, AND and OR take any number. */
#define MR_FUNCTION_MAX_ARGS 100

typedef enum
{
  /* With none of the first three, a result is NULL exactly when an argument is. */
  MR_FUNCTION_NULLABLE = 1 << 0,
  MR_FUNCTION_NEVER_NULL = 1 << 1,
  MR_FUNCTION_NULL_IF_ALL = 1 << 2,

  MR_FUNCTION_AGGREGATE = 1 << 3,
  MR_FUNCTION_WINDOW = 1 << 4,       /* needs OVER */
  MR_FUNCTION_ORDERED = 1 << 5,      /* the result depends on the order among ties */
  MR_FUNCTION_WITHIN_GROUP = 1 << 6, /* the last parameter is the term of WITHIN GROUP */
  MR_FUNCTION_OPERATOR = 1 << 7,     /* written with syntax of its own, not as name(…) */
  MR_FUNCTION_INTERNAL = 1 << 8,     /* made by the checker or the planner only */
  MR_FUNCTION_COMPARES = 1 << 9,     /* compares its A parameters */
  MR_FUNCTION_PAIRS = 1 << 10,       /* takes keys and values in turn */
  MR_FUNCTION_UNIT = 1 << 11,        /* the first argument names a unit of time */
} MrFunctionFlags;

/* The scale of a decimal result. */
typedef enum
{
  MR_RESULT_PLAIN,
  MR_RESULT_WIDEST,  /* the largest among the arguments */
  MR_RESULT_PRODUCT, /* their sum */
  MR_RESULT_ROUNDED, /* the second argument, or 0 */
  MR_RESULT_INEXACT, /* none: 15 significant digits */
  MR_RESULT_FIELD,   /* that of the field which extract() reads */
} MrResultRule;

/* One signature. The rows of a name are adjacent, and the first one has its help.
 *
 * A signature is "parameters:result", with a letter for each type:
 *   b boolean   i integer   n decimal   f float       t text          y bytes   d date
 *   h time      s timestamp z timestamptz   u uuid    j json          v interval
 *   A  the common type of all A parameters
 *   T  any value, cast to text      O  any value, as PostgreSQL outputs it
 *   J  any value, turned into JSON  *  any value, as it is
 * Parameters after ? are optional, and + repeats the one before it.
 *
 * The spelling is that of SQLite, which has every function, in the notation of mr-template.h. It is
 * NULL where the printer knows the operator by name. Each other dialect has a list of its own. */
struct _MrFunction
{
  const char *name;
  const char *signature;
  const char *spelling;
  MrFunctionFlags flags;
  MrResultRule rule;
  const char *usage; /* "left(text, count)" */
  const char *help;  /* to be translated with _() */
};

typedef struct
{
  const char *title;           /* to be translated with _() */
  const MrFunction *functions; /* up to a row without a name */
} MrFunctionCategory;

/* Returns: the categories, up to one without a title. */
const MrFunctionCategory *mr_function_get_categories (void);

/* Returns: (nullable): the first row of the function with this name or alias. */
const MrFunction *mr_function_find (const char *name);
/* Returns: (nullable): the next row of the same function. */
const MrFunction *mr_function_next (const MrFunction *self);
/* Returns: (transfer container): every name and alias that can be typed as name(…). */
GPtrArray *mr_function_list_names (void);
/* Returns: (transfer container): the other names of a function. */
GPtrArray *mr_function_list_aliases (const MrFunction *self);
/* Returns: (transfer full): why there is no function @name, and what to write instead. */
char *mr_function_explain_missing (const char *name);

gboolean mr_function_takes (const MrFunction *self, guint n_args);
/* The letter of the parameter at @index, which the function must take, and of the result. */
char mr_function_get_parameter (const MrFunction *self, guint index);
char mr_function_get_result (const MrFunction *self);
/* Returns: (transfer full): "(text, integer) → text". */
char *mr_function_format_signature (const MrFunction *self);

/* Returns: the kind of a letter in a signature, or MR_KIND_NULL if it stands for many. */
MrKind mr_kind_from_letter (char letter);

/* "recursed" lets a recursion make so many rows, where so many bytes of a text count as one more.
 */
#define MR_RECURSION_ROW_BYTES 25
gint64 mr_recursion_get_limit (void);
/* Returns: (transfer full): the error of a recursion that has passed it. */
char *mr_recursion_explain_limit (const char *name);
