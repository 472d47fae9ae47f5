/* A mapping test: rows that are given, changes to them, and the rows expected after each. */
#pragma once

#include "model/mr-project.h"

typedef enum
{
  MR_ROWS_GIVEN,  /* only at the start */
  MR_ROWS_INSERT, /* this and the next two, only in a step */
  MR_ROWS_UPDATE, /* finds rows by the columns of @key, or else of the datastore's key */
  MR_ROWS_DELETE, /* finds rows by all the columns named */
  MR_ROWS_EXPECT, /* all that the target holds, as a bag */
  MR_ROWS_REJECTS, /* all its rejects. Beside their own columns, they have “rule” and “reason”. */
  MR_N_ROW_ROLES,
} MrRowRole;

/* Rows for one table. What is expected may name none: it is then the mapping's only result. */
typedef struct
{
  MrRowRole role;
  char *datastore; /* (nullable) */
  char *input;     /* (nullable): instead, an input component of a reusable mapping */
  GStrv columns;
  GStrv key;       /* mostly empty */
  GPtrArray *rows; /* each a GPtrArray with a string, or NULL, for each column */
} MrRowSet;

/* Changes in their order, then one cycle, then the comparisons. */
typedef struct
{
  char *name;      /* (nullable) */
  char *clock;     /* (nullable): unset, it is a minute after the step before */
  GPtrArray *sets; /* MrRowSet */
} MrTestStep;

/* Properties: mapping, clock, strategies. */
typedef struct
{
  MrObject object;
  GHashTable *variables; /* name -> text */
  GPtrArray *steps;      /* MrTestStep. The first is the start, without name or clock. */
} MrMappingTest;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrMappingTest, mr_object_unref)

extern const MrPropertySpec mr_mapping_test_specs[];

/* For mr-object.c. */
void mr_mapping_test_init (MrMappingTest *self);
void mr_mapping_test_copy_into (const MrMappingTest *self, MrMappingTest *copy);
void mr_mapping_test_clear (MrMappingTest *self);

/* Each returns (transfer none) the new last one, and copies its arguments, which may be NULL. */
MrTestStep *mr_mapping_test_add_step (MrMappingTest *self, const char *name, const char *clock);
MrRowSet *mr_test_step_add_set (MrTestStep *self, MrRowRole role, const char *datastore,
                                const char *const *columns);
/* Returns: (transfer container): every MrRowSet, step after step. */
GPtrArray *mr_mapping_test_list_sets (const MrMappingTest *self);
/* Returns: (transfer container): each MrMappingTest of the mapping @name. */
GPtrArray *mr_project_list_tests (const MrProject *project, const char *name);

/* The XML element. */
const char *mr_row_role_get_name (MrRowRole role);

/* A row as one line:  1, 'it''s', '', NULL, E'two\nlines'  Both return (transfer full). */
char *mr_cells_format (const GPtrArray *cells);
GPtrArray *mr_cells_parse (const char *text, GError **error);
