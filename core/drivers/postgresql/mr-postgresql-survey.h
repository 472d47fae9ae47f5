/* One query for all that must still hold if a subscriber is to follow the log: its record, the
 * slot, and the definitions of its tables, whose changes the log does not carry. */
#pragma once

#include "drivers/postgresql/mr-postgresql-ask.h"
#include "drivers/postgresql/mr-postgresql-changes.h"

typedef struct
{
  const char *slot;
  guint64 confirmed;   /* where the slot stands */
  const char *applied; /* as in the subscriber's record; "" for none */
  guint64 reached;
  const char *shape;
  gboolean binary; /* each column in use can travel so */
} MrPostgresqlSurvey;

/* Returns: (transfer full) */
char *mr_postgresql_survey_write (const MrLogRequest *request);
/* Fills @out_survey, which borrows from the query's @result, and tells @changes of the tables.
 * Fails with a gap unless they can be followed from its position, where that has a shape. */
gboolean mr_postgresql_survey_read (const PGresult *result, MrPostgresqlChanges *changes,
                                    MrPostgresqlSurvey *out_survey, GError **error);
