/* What can be typed next in an expression or a SELECT. The text need not parse. */
#pragma once

#include "model/mr-project.h"
#include "sql/mr-function.h"
#include "sql/mr-typing.h"

#define MR_COMPLETION_MAX 200

typedef enum
{
  MR_COMPLETION_COLUMN,
  MR_COMPLETION_DATASTORE,
  MR_COMPLETION_VARIABLE,
  MR_COMPLETION_FUNCTION,
  MR_COMPLETION_KEYWORD,
} MrCompletionKind;

typedef struct
{
  MrCompletionKind kind;
  char *label;
  char *detail;     /* (nullable): a type */
  char *help;       /* (nullable) */
  char *signatures; /* (nullable): a function's types, one way to call it on each line */
  char *text;       /* to put in place of all from the byte @start to the cursor */
  guint start;
  guint back; /* how many characters before the end of @text the cursor then goes */
} MrCompletion;

/* These return (transfer full) at most MR_COMPLETION_MAX MrCompletion for the byte @cursor of
 * @text, best first. */

/* @columns (MrScopeColumn) may be NULL. */
GPtrArray *mr_complete_expression (const MrProject *project, const GArray *columns, MrAllow allow,
                                   const char *text, guint cursor);
/* Offers datastores, and the columns of those that @text names. */
GPtrArray *mr_complete_select (const MrProject *project, const char *text, guint cursor);
/* For the condition of a rule, which may name other datastores. */
GPtrArray *mr_complete_rule (const MrProject *project, const GArray *columns, const char *text,
                             guint cursor);

/* Returns: (transfer full) (nullable): the usage and help of the innermost function whose brackets
 * hold the byte @cursor. */
char *mr_describe_call (const char *text, guint cursor);
