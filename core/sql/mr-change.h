/* An INSERT, UPDATE or DELETE, taken apart. Its expressions stay text, for a SELECT to evaluate. */
#pragma once

#include "base/mr-error.h"

typedef enum
{
  MR_CHANGE_INSERT,
  MR_CHANGE_UPDATE,
  MR_CHANGE_DELETE,
} MrChangeKind;

typedef struct
{
  MrChangeKind kind;
  char *connection; /* (nullable) */
  char *table;
  char *alias;        /* (nullable) */
  GPtrArray *columns; /* the names of those that get values. An INSERT may name none. */
  char *values;       /* INSERT: a query. UPDATE: an expression for each column, between commas. */
  char *from;         /* (nullable): the tables after FROM or USING */
  char *condition;    /* (nullable) */
} MrChangeStatement;

MrChangeStatement *mr_change_statement_new (MrChangeKind kind);
/* @sql may have :parameters. */
MrChangeStatement *mr_change_statement_parse (const char *sql, GError **error);
void mr_change_statement_free (MrChangeStatement *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrChangeStatement, mr_change_statement_free)
