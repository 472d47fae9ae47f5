/* Random queries, each in two spellings: one for Millrace, and one that SQLite runs as it is.
 *
 * Every relation has the same columns: the integers a and b, the text s, the decimal d, the float
 * f and the date t. So any operator can stand on any other, and shrinking can leave any out. */
#pragma once

#include "edit/mr-edit.h"

#define MR_N_COLUMNS 6
#define MR_COLUMN_NAMES "absdft"

typedef struct _MrQuery MrQuery;

struct _MrQuery
{
  const char *kind;   /* the operator's name; NULL for a table */
  guint table;        /* an index into the names that spelling is given */
  char *text;         /* in both spellings */
  char *drawing;      /* (nullable): the components of an operator that SQL cannot say */
  MrQuery *inputs[2]; /* (nullable) */
};

/* Returns: (transfer full): @text with a random choice made for each [rule] in it. */
char *mr_grammar_expand (GRand *rand, const char *text);

/* A tree of @n_operators over tables below @n_tables. */
MrQuery *mr_query_new_random (GRand *rand, guint n_operators, guint n_tables);
/* Takes @input. The result has one row for each value of a. */
MrQuery *mr_query_new_keyed (GRand *rand, MrQuery *input);
void mr_query_free (MrQuery *self);

/* Returns: (transfer full): a table or a subquery, for a FROM clause in SQLite. */
char *mr_query_spell_plain (const MrQuery *self, const char *const *tables);
/* The same for Millrace. Drawn operators become reusable mappings in @edit, and are added to @log.
 */
char *mr_query_spell (const MrQuery *self, const char *const *tables, MrEdit *edit, GString *log,
                      GError **error);
