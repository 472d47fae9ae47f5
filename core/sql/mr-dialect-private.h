/* What a dialect gives the printer, and what it can use of it. */
#pragma once

#include "sql/mr-dialect.h"
#include "sql/mr-function.h"
#include "sql/mr-template.h"

/* How tightly an operator binds. */
typedef enum
{
  MR_LEVEL_ANY,
  MR_LEVEL_OR,
  MR_LEVEL_AND,
  MR_LEVEL_NOT,
  MR_LEVEL_COMPARE,
  MR_LEVEL_ADD,
  MR_LEVEL_MULTIPLY,
  MR_LEVEL_CONCAT,
  MR_LEVEL_PRIMARY,
} MrLevel;

/* The functions that turn a value into one that the database sorts rightly, and back. */
typedef struct
{
  const char *compare; /* gives equal keys for equal values */
  const char *encode, *decode;
  const char *suffix;   /* follows the value, where there are no such functions */
  gboolean only_orders; /* equality needs no key */
} MrSortKey;

struct _MrDialect
{
  const char *name;
  char name_quote;
  const char *same, *different; /* the operators IS NOT DISTINCT FROM and IS DISTINCT FROM */
  const char *true_text, *false_text;
  gboolean nulls_are_lowest; /* and there is no NULLS FIRST */
  const MrDialect *in_utc;   /* or NULL: the same, with what it can do only in that time zone */

  void (*append_text) (const char *text, gsize length, GString *out);
  /* A literal other than NULL or a boolean. */
  void (*append_literal) (const MrValue *value, MrLevel level, GString *out);
  /* Optional: prints @sql, which is NULL or a parameter, so that it has @type. */
  void (*append_typed) (const char *sql, MrType type, GString *out);
  /* With @spell: whether the dialect has values like that of @expr. */
  gboolean (*holds) (const MrExpr *expr);
  /* Returns the template of a call, MR_TEMPLATE_COMMON, or NULL if it is not supported. Without
   * this, the spelling is that of the function table. */
  const char *(*spell) (const MrDialect *dialect, MrTemplates *templates, const MrExpr *call);
  /* Optional: prints a call in a way of the dialect's own, or returns FALSE. */
  gboolean (*append_call) (const MrPrinter *printer, const MrExpr *call, MrLevel level,
                           GString *out);
  /* Returns NULL where the values of @expr sort rightly as they are. */
  const MrSortKey *(*get_sort_key) (const MrExpr *expr);
  /* The term in ORDER BY, or else @offset, of a RANGE frame that has an offset. */
  void (*append_range_part) (const MrPrinter *printer, const MrWindow *window, const MrExpr *offset,
                             GString *out);
};

/* A string literal of standard SQL. */
void mr_print_quoted (const char *text, gsize length, GString *out);
/* Prints @expr, in brackets if it binds less tightly than @level. */
void mr_print_at (const MrPrinter *printer, const MrExpr *expr, MrLevel level, GString *out);
/* Prints a call by a template. */
void mr_print_template (const MrPrinter *printer, const MrExpr *call, const char *spelling,
                        GString *out);
/* Prints @exprs with an associative operator, in groups that keep the database's tree shallow. */
void mr_print_chain (const MrPrinter *printer, const GPtrArray *exprs, const char *separator,
                     MrLevel own, MrLevel level, GString *out);
/* Adds the operands of nested calls like @expr to @operands, without references. */
void mr_print_flatten (const MrExpr *expr, GPtrArray *operands);
/* Prints a comparison, BETWEEN or IN, with @prefix before each operand. */
void mr_print_comparison (const MrPrinter *printer, const MrExpr *call, const char *prefix,
                          gboolean negated, GString *out);
/* The ORDER BY of an aggregate. */
void mr_print_order_within (const MrPrinter *printer, const GArray *order, GString *out);
void mr_print_window (const MrPrinter *printer, const MrWindow *window, GString *out);
/* Prints @expr, within @function if that is not NULL. */
void mr_print_within (const MrPrinter *printer, const char *function, const MrExpr *expr,
                      GString *out);

/* Returns: (nullable): the key by which the arguments of @call are compared. */
const MrSortKey *mr_print_find_sort_key (const MrPrinter *printer, const MrExpr *call);
/* Prints @expr in the form that it is compared in, by @key if that is not NULL. */
void mr_print_compared (const MrPrinter *printer, const MrSortKey *key, const MrExpr *expr,
                        GString *out);

static inline void
mr_print_bracket (gboolean needed, char bracket, GString *out)
{
  if (needed)
    g_string_append_c (out, bracket);
}
