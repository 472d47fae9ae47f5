/* The grammar of random queries. In its texts:
 *
 *   [rule]      is a random choice of that rule, and [!rule] the same one throughout an operator
 *   [rule:xy]   lets each @ within it be the alias x or y, rather than x
 *   {one~other} is spelt one way for Millrace, and the other for SQLite
 *   $L, $R      are the inputs, and $D the operator's drawing
 *
 * Fractions are quarters, which floats add exactly, and an order covers all columns. */
#pragma once

#include <glib.h>

typedef struct
{
  const char *name;
  const char *choices; /* with a semicolon between them */
} MrGrammarRule;

typedef struct
{
  const char *kind;
  guint weight;
  const char *text;
  const char *drawing; /* (nullable): for mr_test_mapping_new() */
} MrGrammarOperator;

/* Each ends with an item that has no name. */
extern const MrGrammarRule mr_grammar_rules[];
extern const MrGrammarOperator mr_grammar_operators[];
