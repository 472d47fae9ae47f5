/* Three-way merges of design objects, by component, column and property. It does no I/O. */
#pragma once

#include "base/mr-error.h"
#include "model/mr-project.h"

typedef enum
{
  MR_SIDE_OURS,
  MR_SIDE_THEIRS,
} MrMergeSide;

/* Something that both sides changed, and not alike. */
typedef struct
{
  MrObjectKind kind;
  char *name;
  char *sentence;
  char *values[2]; /* (nullable), by MrMergeSide: what each has; NULL where it has nothing */
} MrConflict;

/* Returns: (transfer full): an empty list of MrConflict. */
GPtrArray *mr_conflicts_new (void);
/* Takes @sentence. */
void mr_conflicts_add (GPtrArray *conflicts, gconstpointer object, char *sentence, const char *ours,
                       const char *theirs);

/* Any version may be NULL, for an object that is not there. Where the sides conflict, the result is
 * as @winner has it, and @conflicts is told. Places are merged too, and are never a conflict.
 *
 * A result with a link to nothing, or with an error in @project (nullable), that neither side has
 * is a conflict as a whole. Returns: (transfer full) (nullable) */
gpointer mr_merge_objects (gconstpointer base, gconstpointer ours, gconstpointer theirs,
                           MrMergeSide winner, const MrProject *project, GPtrArray *conflicts);

/* Adds an MrConflict to @moves for each node that the two sides have put in different places. */
void mr_merge_list_moves (gconstpointer base, gconstpointer ours, gconstpointer theirs,
                          GPtrArray *moves);

/* Merges three versions of the export's file @path, such as design/mappings/sales.xml. An empty
 * @base is a file that both sides added. @notes gets a string for each node that both have moved,
 * which stays where we put it. Returns: (transfer full): the text, with markers for @conflicts. */
char *mr_merge_files (const char *path, const char *base, const char *ours, const char *theirs,
                      const MrProject *project, GPtrArray *conflicts, GPtrArray *notes,
                      GError **error);
/* Whether @path is that of an object or of a layout, in an export that may be anywhere. */
gboolean mr_merge_classify (const char *path, MrObjectKind *out_kind, gboolean *out_is_layout);
