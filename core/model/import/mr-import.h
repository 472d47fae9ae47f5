/* What the parts of the importer share; README.md has the outline. Every object here belongs to the
 * MrImport. Its first failure is kept, and a function that returns NULL or FALSE has recorded one.
 */
#pragma once

#include "base/mr-error.h"
#include "base/mr-names.h"
#include "model/mr-analysis.h"
#include "sql/mr-parse.h"
#include "sql/mr-select.h"

typedef struct _MrDraft MrDraft;
typedef struct _MrQuery MrQuery;
typedef struct _MrWith MrWith;

typedef struct
{
  const MrProject *project;
  const char *sql;
  GArray *owned;
  GStringChunk *strings;
  GPtrArray *drafts;      /* each after its inputs */
  GPtrArray *pins;        /* by id */
  GHashTable *outer_refs; /* MrSelect -> the column nodes in it that name outer columns */
  gsize n_columns;        /* that come out of all drafts together */
  guint depth;
  GError *error;
  MrSpan where;
} MrImport;

/* mr-import.c */

gpointer mr_import_keep (MrImport *self, gpointer object, GDestroyNotify destroy);
#define mr_import_new(self, Type) ((Type *) mr_import_keep (self, g_new0 (Type, 1), g_free))
GPtrArray *mr_import_list (MrImport *self);
GHashTable *mr_import_table (MrImport *self);
GArray *mr_import_array (MrImport *self, guint element_size);
const char *mr_import_printf (MrImport *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
gpointer mr_import_fail (MrImport *self, MrSpan where, MrError code, const char *format, ...)
    G_GNUC_PRINTF (4, 5);
gpointer mr_import_fail_with (MrImport *self, MrSpan where, const GError *error);

/* mr-phrase.c */

/* A column of the graph. It stays the same pin through every draft that passes it on. */
typedef struct
{
  MrDraft *owner;
  const char *name;
  const char *folded; /* one pointer for all names that differ only in letter case */
  int id;
} MrPin;

/* Generated @text, or a @pin, or else the SQL at @origin. */
typedef struct
{
  const char *text;
  MrPin *pin;
  const MrExpr *typed; /* (nullable): how the author wrote @pin */
  MrSpan origin;
} MrPiece;

/* Where a phrase can stand without brackets. */
typedef enum
{
  MR_STANDS_ALONE,
  MR_STANDS_BESIDE_AND,
  MR_STANDS_ANYWHERE,
} MrStanding;

typedef struct
{
  GArray *pieces; /* MrPiece */
  MrStanding standing;
} MrPhrase;

/* In @format, %s takes a string, and %a, %c and %o a phrase: as it is, as a conjunct or as an
 * operand. */
MrPhrase *mr_phrase_new (MrImport *import, MrStanding standing, const char *format, ...);
void mr_phrase_append (MrImport *import, MrPhrase *self, const char *format, ...);
MrPhrase *mr_phrase_of_pin (MrImport *import, MrPin *pin);
/* With no phrases, these give TRUE and nothing. */
MrPhrase *mr_phrase_and (MrImport *import, const GPtrArray *phrases);
MrPhrase *mr_phrase_list (MrImport *import, const GPtrArray *phrases);
/* Returns: (nullable): the pin that is all of the phrase. */
MrPin *mr_phrase_get_pin (const MrPhrase *self);
/* Adds the pins that @pins lacks. */
void mr_phrase_list_pins (const MrPhrase *self, GPtrArray *pins);
/* Returns: the name of its first pin, or else @fallback. */
const char *mr_phrase_get_topic (const MrPhrase *self, const char *fallback);

/* mr-draft.c */

/* A property if that is set, or else an item, named after @pin if that is set. */
typedef struct
{
  const char *property;
  MrItemRole role;
  MrPin *pin;
  MrPhrase *phrase;
  GArray *places; /* once printed: where each piece starts in the text */
} MrEntry;

struct _MrDraft
{
  MrImport *import;
  MrComponentKind kind;
  const char *name;
  gboolean chosen;   /* the author gave the name, so it goes before generated ones */
  const char *topic; /* what its rows are about, for naming others */
  MrSpan span;
  GPtrArray *inputs;
  GPtrArray *pins;
  GArray *entries;     /* MrEntry */
  GHashTable *numbers; /* an own column's folded name -> the last number put after it */

  gboolean shared;    /* its pins are those of a WITH query */
  MrDraft *before;    /* the rows before this draft brought a subquery to them */
  MrDraft *recursion; /* previous */
  const MrDatastore *datastore;
  gboolean reached;
};

/* @input may be NULL. The draft has no pins yet. */
MrDraft *mr_draft_new (MrImport *import, MrComponentKind kind, const char *name, MrDraft *input,
                       MrSpan span);
/* A draft with the pins of @input; an expression is told to keep them. */
MrDraft *mr_draft_new_passing (MrComponentKind kind, const char *name, MrDraft *input, MrSpan span);
MrDraft *mr_draft_new_filter (MrDraft *input, MrPhrase *condition, MrSpan span);
/* @type is that of a join, or for a lookup "first" or "error". With no @conditions, an inner join
 * is a cross join. */
MrDraft *mr_draft_new_join (const char *type, MrDraft *left, MrDraft *right,
                            const GPtrArray *conditions, MrSpan span);
/* A set or recursive draft, with the column names of the first of @inputs. */
MrDraft *mr_draft_new_stack (MrComponentKind kind, const char *operation, const GPtrArray *inputs,
                             MrSpan span);
MrDraft *mr_draft_new_single_row (MrImport *import, MrSpan span);
void mr_draft_choose_name (MrDraft *self, const char *name);
void mr_draft_set (MrDraft *self, const char *property, const char *value);
void mr_draft_set_phrase (MrDraft *self, const char *property, MrPhrase *phrase);
MrPin *mr_draft_add_pin (MrDraft *self, const char *name);
/* Adds an item that makes a column, named @name or as near to it as is free. */
MrPin *mr_draft_add_column (MrDraft *self, MrItemRole role, const char *name, MrPhrase *phrase);
void mr_draft_add_item (MrDraft *self, MrItemRole role, MrPhrase *phrase);
void mr_pin_rename (MrPin *self, const char *name);
gboolean mr_draft_has (const MrDraft *self, const MrPin *pin);
/* Returns: how many of @pins come out of it. */
guint mr_draft_count (const MrDraft *self, const GPtrArray *pins);

/* mr-emit.c */

/* Returns: (transfer full) (nullable): @end and all that it reads, checked. */
MrMapping *mr_import_emit (MrImport *self, MrDraft *end, const char *name);

/* mr-binding.c */

/* The columns that SQL can name. One that USING merged away is shadowed. */
typedef struct
{
  GArray *columns; /* MrScopeColumn */
  GPtrArray *pins;
} MrNames;

typedef enum
{
  MR_USE_TABLE, /* all of its rows, whatever the outer query does */
  MR_USE_LATERAL,
  MR_USE_SCALAR,
  MR_USE_EXISTS,
  MR_USE_QUANTIFIED,
} MrUse;

typedef enum
{
  MR_CORRELATION_NONE,
  MR_CORRELATION_ROWWISE,
  MR_CORRELATION_KEYED,
  MR_CORRELATION_DOMAIN,
} MrCorrelation;

/* How a subquery stands to the query around it. */
typedef struct
{
  MrImport *import;
  MrQuery *outer; /* (nullable) */
  MrUse use;
  GPtrArray *refs; /* the column nodes that were found in outer queries */

  MrCorrelation correlation;
  GPtrArray *pulled;     /* the conjuncts of WHERE that go to the join with the outer rows */
  GPtrArray *inner_keys; /* keyed: the inner operand of each of those */
  MrDraft *domain;
  GPtrArray *outer_pins; /* what each pin of @domain stands for */
  gboolean total;        /* one row of aggregates, whose phrases are right even without a match */

  GPtrArray *conditions; /* phrases for that join */
  GPtrArray *partners;   /* the outer phrase that each key must match */
  GPtrArray *first_by;   /* (nullable): order phrases, by which a lookup takes the first match */
} MrLevel;

/* One column of a result. */
typedef struct
{
  MrExpr *expr;
  const char *name;
  gboolean named;
  MrSpan span;
  MrPhrase *phrase;
} MrResult;

/* One SELECT as it is drawn. In the end, @results and @keys are phrases over @flow. */
struct _MrQuery
{
  MrImport *import;
  MrLevel *level;
  MrWith *with;
  const MrSelect *select;

  MrDraft *flow; /* the rows so far */
  MrNames *names;
  GPtrArray *open_joins; /* those of commas, which conjuncts of WHERE may join on */
  GPtrArray *withs_used;
  GHashTable *moved;    /* MrPin -> the pin that has its values by now */
  GHashTable *computed; /* MrExpr -> the phrase that gives its value by now */

  GPtrArray *results;     /* MrResult */
  GPtrArray *keys;        /* phrases that tell which outer row a row is for */
  GPtrArray *distinct_on; /* MrExpr */
  GArray *order;          /* MrOrder */
};

MrLevel *mr_level_new (MrImport *import, MrQuery *outer, MrUse use);
MrQuery *mr_query_new (MrLevel *level, MrWith *with, const MrSelect *select);
MrNames *mr_names_new (MrImport *import);
void mr_names_add (MrNames *self, const char *qualifier, const char *name, MrPin *pin);
/* Fails if a table's name is in both. */
MrNames *mr_names_join (MrImport *import, const MrNames *a, const MrNames *b, MrSpan where);
/* Whether a bare @name is among them. */
gboolean mr_names_have (const MrNames *self, const char *name);
MrPin *mr_query_resolve (MrQuery *self, MrExpr *column);
MrPin *mr_query_follow (const MrQuery *self, MrPin *pin);
/* Sets the slot of each column in @expr, which may be NULL, to the id of its pin. */
gboolean mr_query_bind (MrQuery *self, MrExpr *expr);
/* Adds a result for each column that a star with @qualifier, which may be NULL, stands for. */
gboolean mr_query_add_star (MrQuery *self, const char *qualifier, MrSpan span);
void mr_query_add_result (MrQuery *self, MrExpr *expr, const char *name, gboolean named,
                          MrSpan span);
/* Binds a term of ORDER BY, DISTINCT ON or GROUP BY, which may be a result's name or number.
 * Returns: the result's own node, if it is one or equals one. */
MrExpr *mr_query_bind_term (MrQuery *self, MrExpr *term, gboolean inputs_first);

/* mr-compose.c */

typedef enum
{
  MR_HOLDS_COLUMN = 1 << 0,
  MR_HOLDS_AGGREGATE = 1 << 1,
  MR_HOLDS_WINDOW = 1 << 2,
  MR_HOLDS_SUBQUERY = 1 << 3,
  MR_HOLDS_GROUPING = 1 << 4,
} MrHolds;

/* What the node itself is; what is anywhere in @expr, which may be NULL; and in a select list with
 * its HAVING, ORDER BY and DISTINCT ON. */
MrHolds mr_import_classify (const MrExpr *expr);
MrHolds mr_import_survey (MrExpr *expr);
MrHolds mr_import_survey_select (const MrSelect *select);
gboolean mr_import_is_grouped (const MrSelect *select);
/* Returns: the operands of the ANDs at the top of @condition, which may be NULL. */
GPtrArray *mr_import_split (MrImport *self, MrExpr *condition);
/* Returns: a bound @expr as it was typed, but for what has been computed. */
MrPhrase *mr_query_compose (MrQuery *self, MrExpr *expr);
GPtrArray *mr_query_compose_all (MrQuery *self, const GPtrArray *exprs);
GPtrArray *mr_query_compose_order (MrQuery *self, const GArray *order);
/* Appends OVER's opening bracket, PARTITION BY the keys and @partition, and ORDER BY. */
void mr_query_open_window (MrQuery *self, MrPhrase *out, const GPtrArray *partition,
                           const GArray *order);

/* mr-statement.c */

/* A WITH query, and the ones before it. */
struct _MrWith
{
  MrWith *previous;
  const char *name;
  MrDraft *draft; /* NULL while it cannot be read yet */
  MrNames *names;
  gboolean used;
};

MrQuery *mr_import_select (MrLevel *level, MrWith *with, const MrSelect *select);
/* Gives the first results the names in @words, an array of MrWord. */
gboolean mr_query_rename (MrQuery *self, const GArray *words);
/* Makes the flow hold the results as columns of one draft named @name. */
MrNames *mr_query_make_table (MrQuery *self, const char *name);
/* Makes the flow hold the results, then the keys, and nothing else. */
MrDraft *mr_query_project (MrQuery *self, const char *name);

/* mr-query.c */

gboolean mr_query_draw_plain (MrQuery *self);
/* For a query whose results are in its flow already: ORDER BY and LIMIT. */
gboolean mr_query_draw_tail (MrQuery *self);
/* Returns: the results, then the other terms of DISTINCT ON and ORDER BY. */
GPtrArray *mr_query_list_wanted (MrQuery *self);
/* Returns: a name for a column that holds @expr. */
const char *mr_query_name_for (MrQuery *self, MrExpr *expr);

/* mr-from.c, mr-table.c, mr-series.c, mr-aggregation.c */

/* One item of FROM. It must be joined to the rows before it on @conditions. */
typedef struct
{
  MrDraft *draft;
  MrNames *names;
  GPtrArray *conditions;
  gboolean lateral;
} MrRelation;

gboolean mr_query_draw_from (MrQuery *self);
/* A table or subquery. A lateral one sees @before, in the query's flow. */
MrRelation *mr_query_draw_table (MrQuery *self, const MrFrom *from, MrNames *before);
/* Returns: the unshadowed @names under the alias and column names of @from, or else @name. */
MrNames *mr_import_alias (MrImport *self, const MrNames *names, const MrFrom *from,
                          const char *name);
gboolean mr_query_draw_series (MrQuery *self);
gboolean mr_query_draw_aggregation (MrQuery *query);

/* mr-correlation.c, mr-subquery.c */

/* Returns: (nullable): the column nodes in @select that name columns of @self or beyond. */
GPtrArray *mr_query_find_refs (MrQuery *self, const MrSelect *select);
/* Draws a subquery. Its level's conditions then join it to the flow of @self. */
MrQuery *mr_query_open (MrQuery *self, const MrSelect *select, MrUse use);
/* Returns: a pin of the query's flow with the value of @result. */
MrPin *mr_query_pin_result (MrQuery *self, MrResult *result);
/* Computes each subquery in a bound @expr that is not computed yet. */
gboolean mr_query_attach (MrQuery *self, MrExpr *expr);
/* Keeps the rows that pass all @conjuncts, which are bound and among those of @whole. */
gboolean mr_query_filter (MrQuery *self, MrExpr *whole, const GPtrArray *conjuncts);
