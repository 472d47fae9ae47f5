/* Carrying out one step of a plan. */
#pragma once

#include "run/load/mr-sessions.h"

typedef struct
{
  gint64 rows; /* that it wrote or changed */
  gint64 read; /* that its flow gave */
  gint64 rejected;
  gboolean loosened; /* its statement gave way to the loosened one */
} MrStepResult;

/* @progress names the step; its rows and fraction are filled in on the way. A transfer stops after
 * about @most rows, unless that is 0. */
gboolean mr_step_run (const MrStep *step, MrSessions *sessions, MrProgress *progress, gint64 most,
                      MrStepResult *result, GError **error);

/* Runs statements or a transfer in @session, rather than in the usual one of their place. */
gboolean mr_step_run_in (const MrStep *step, MrSessions *sessions, MrSession *session,
                         GError **error);

/* Takes @inner, and adds the rows that pass to *@count, on whichever thread reads them. */
MrReader *mr_counting_reader_new (MrReader *inner, gint64 *count);
/* Returns: (transfer full): the first @limit (0: all) rows of @sql. @fields may be NULL. */
MrBatch *mr_session_fetch (MrSession *session, const char *sql, const GArray *fields, guint limit,
                           GError **error);
/* Runs the statements that @format makes. */
gboolean mr_session_run (MrSession *session, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);
