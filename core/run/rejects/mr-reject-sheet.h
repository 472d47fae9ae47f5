/* Rejects for people: a screenful with each value in a column of its own, or all of them in a file.
 * Calls block. */
#pragma once

#include "run/rejects/mr-rejects.h"

#define MR_REJECT_SHEET_ROWS 1000

typedef struct
{
  /* The rules, the values as text, the reason, and whichever of the other columns say something. */
  MrRows *rows;
  GArray *ids;   /* gint64, for each of @rows */
  gint64 copies; /* the rows that those stand for */
} MrRejectSheet;

void mr_reject_sheet_free (MrRejectSheet *self);

/* The first that mr_rejects_list() gives for @datastore. */
MrRejectSheet *mr_reject_sheet_list (const MrProject *project, const char *datastore,
                                     const MrRejectFilter *filter, const MrRunOptions *options,
                                     GCancellable *cancellable, GError **error);
/* The first that mr_rejects_find_in_table() gives. */
MrRejectSheet *mr_reject_sheet_find (const MrProject *project, const char *datastore,
                                     const MrRunOptions *options, GCancellable *cancellable,
                                     GError **error);

/* Returns: (transfer full): the names by which rejects of @datastore can be narrowed. */
GStrv mr_rejects_list_rules (const MrDatastore *datastore);
/* Writes all that match as CSV for a spreadsheet, whole or not at all. Returns: how many rows they
 * stand for, or -1. */
gint64 mr_rejects_export (const MrProject *project, const char *name, const MrRejectFilter *filter,
                          const char *path, const MrRunOptions *options, GCancellable *cancellable,
                          GError **error);
