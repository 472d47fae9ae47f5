/* Reading datastores in. The calls that take a GCancellable block, and need only a project, so the
 * designer makes them on a worker thread; mr_reverse_merge() does no I/O. @context may be NULL. */
#pragma once

#include "base/mr-error.h"
#include "edit/mr-edit.h"

/* Returns: (transfer full): an MrDatastore for each table, view or file that the glob @pattern
 * (NULL: any) matches: the project's own where it has one, otherwise one without columns. */
GPtrArray *mr_reverse_browse (const MrProject *project, const char *connection, const char *context,
                              const char *pattern, GCancellable *cancellable, GError **error);

/* What was read, ready to merge. */
typedef struct
{
  MrConnection *connection; /* (nullable): a connection to add first */
  GPtrArray *datastores;    /* MrDatastore, as the driver described them */
  GPtrArray *gone;          /* names of datastores whose table or file is no longer there */
  GPtrArray *failures;      /* messages, each naming a table or file that could not be read */
  GPtrArray
      *warnings; /* messages about doubts that stopped nothing, such as dates that read two ways */
} MrReversal;

void mr_reversal_free (MrReversal *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrReversal, mr_reversal_free)

/* Describes @chosen (MrDatastore of @connection, as from mr_reverse_browse()). */
MrReversal *mr_reverse_describe (const MrProject *project, const char *connection,
                                 const char *context, const GPtrArray *chosen,
                                 GCancellable *cancellable, GError **error);
/* The `reverse` command: describes all that @pattern matches, which must be something. @as
 * (nullable) names the one table that it matches, or makes one datastore of a glob of files. */
MrReversal *mr_reverse_read (const MrProject *project, const char *connection, const char *context,
                             const char *pattern, const char *as, GCancellable *cancellable,
                             GError **error);

/* What the user may add to a pattern. Each is (nullable). */
typedef struct
{
  const char *as;
  const char *schema;       /* an XSD file, named from the repository's folder */
  const char *const *paths; /* the parts of the documents to take, such as /Invoice/ID */
  const char *encoding;
  const char *bad_rows; /* the property of that name */
} MrReverseChoices;

MrReversal *mr_reverse_read_with (const MrProject *project, const char *connection,
                                  const char *context, const char *pattern,
                                  const MrReverseChoices *choices, GCancellable *cancellable,
                                  GError **error);
/* For a dropped database, delimited file or folder: a connection, unless one leads there already,
 * and its datastores. */
MrReversal *mr_reverse_read_path (const MrProject *project, const char *path,
                                  GCancellable *cancellable, GError **error);

/* Returns: (transfer full): the absolute @path as a URL should hold it. A place at or below the
 * repository's folder is named from there, so that the two can move together. */
char *mr_reverse_dup_address (const MrProject *project, const char *path);
/* Returns: (transfer full): a free name for a connection that leads to @address. */
char *mr_reverse_propose_name (const MrProject *project, const char *technology,
                               const char *address);

typedef enum
{
  MR_REVERSED_ADDED,
  MR_REVERSED_CHANGED,
  MR_REVERSED_UNCHANGED,
  MR_REVERSED_GONE, /* its datastore is kept, for the user to remove */
} MrReversedState;

typedef struct
{
  char *datastore;
  MrReversedState state;
  char *detail; /* "new column email; qty is now decimal(10,2)", or "" */
} MrReversed;

/* "added", "changed", "unchanged", "gone": untranslated. */
const char *mr_reversed_state_get_name (MrReversedState state);

/* Puts @reversal into the draft, keeping all that the user declared. Its failures are for the
 * caller to show. Returns: (transfer full): an MrReversed for each datastore. */
GPtrArray *mr_reverse_merge (MrEdit *edit, const MrReversal *reversal, GError **error);
/* Returns: (transfer full): an error message for each mapping that reads a datastore of @results
 * which @edit has changed, and that it has left with errors. */
GPtrArray *mr_reverse_list_broken (MrEdit *edit, const GPtrArray *results);
