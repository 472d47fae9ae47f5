/* The scratch databases of one mapping test, and a design that leads there. Private to testing/. */
#pragma once

#include "run/inspect/mr-stage.h"
#include "run/testing/mr-tests.h"

typedef struct
{
  const MrMappingTest *test;
  MrRunOptions options;
  gint64 clock;
  GTimeZone *zone;
  MrStage *stage;
  MrProject *project;       /* in which the mapping stores its rows… */
  MrProject *unstored;      /* (nullable): …and in which it is virtual */
  const MrMapping *mapping; /* of @project */
  GPtrArray *targets;       /* names */
  GPtrArray *tables;        /* the MrDatastore that are there from the start */
  GHashTable *sessions;     /* by connection */
} MrFixture;

/* Clear @self after a failure too. */
gboolean mr_fixture_init (MrFixture *self, const MrProject *design, const MrMappingTest *test,
                          GCancellable *cancellable, GError **error);
void mr_fixture_clear (MrFixture *self);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrFixture, mr_fixture_clear)

/* Sets the clock and makes the changes of a step. The first starts afresh. */
gboolean mr_fixture_enter_step (MrFixture *self, guint index, GError **error);
/* Returns: (transfer none) */
const MrDatastore *mr_fixture_find_table (const MrFixture *self, const MrRowSet *set,
                                          GError **error);
MrSession *mr_fixture_get_session (MrFixture *self, const MrDatastore *table, GError **error);

const MrMapping *mr_mapping_test_find_mapping (const MrProject *project, const MrMappingTest *test,
                                               GError **error);

/* mr-row-match.c */

/* Returns: (transfer full): the text of @n values, as a row of an MrRowSet. */
GPtrArray *mr_cells_new (const MrValue *values, guint n);
/* Fills in the columns and the rows of @failure, from what @set expects and what there is.
 * @kept (nullable) gets the expected rows that are there. */
gboolean mr_fixture_compare (MrFixture *self, const MrRowSet *set, MrTestFailure *failure,
                             GPtrArray *kept, GError **error);
