/* One random trial: tables, one or two mappings, and cycles with changes before each. */
#pragma once

#include "mr-grammar.h"

#define MR_MAX_TABLES 3

typedef struct
{
  const char *connection; /* one, two, dw or files */
  char *name;             /* with the connection */
  char *definition;
  const char *key; /* (nullable): the columns of its primary key */
} MrCaseTable;

typedef struct
{
  MrQuery *query; /* NULL: there is no such mapping */
  guint columns;  /* a bit for each that the target has */
  const char *module;
  gboolean ruled; /* its target has a rule */
} MrCaseMapping;

typedef struct
{
  MrStrategy strategy;
  gboolean stays_open; /* it is a further cycle of the run before, where that can be */
  GPtrArray *changes;  /* statements, which commit together */
} MrCaseCycle;

/* Technologies. The connection two is of the target's. */
typedef struct
{
  const char *source, *target;
  const char *capture; /* (nullable): the module for micro and realtime */
} MrPairing;

typedef struct
{
  MrPairing pairing;
  guint n_tables;
  MrCaseTable tables[MR_MAX_TABLES];
  /* The second may read the first's target, as the table after the last. */
  MrCaseMapping mappings[2];
  gboolean grouped;
  gboolean wal;
  GPtrArray *cycles; /* MrCaseCycle */
} MrCase;

MrCase *mr_case_new (guint32 seed, const MrPairing *pairing);
void mr_case_free (MrCase *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrCase, mr_case_free)

/* Returns: (transfer full) (nullable): what went wrong, starting with its kind and a colon. All
 * that was done is added to @log. */
char *mr_case_try (const MrCase *subject, GString *log);
/* Takes away whatever the kind of @failure does not need. */
void mr_case_shrink (MrCase *self, const char *failure);
