/* An export may have been edited or merged by hand, so it is held to the rules of the commands. */
#pragma once

#include "store/mr-export.h"

/* A name that leads nowhere. It borrows from the project. */
typedef struct
{
  const MrObject *user;
  const char *part;  /* (nullable): the component or step that holds the name */
  MrObjectKind kind; /* of what is missing; MR_N_OBJECT_KINDS for a component or step */
  const char *noun;  /* untranslated */
  char *name;
} MrDangling;

/* Returns: (transfer full): an array of MrDangling. Foreign keys only propose joins, and names in
 * expressions are the analysis's concern, so neither counts. */
GArray *mr_project_list_dangling (const MrProject *project);
/* The same for the links among the components or steps of one object. */
GArray *mr_object_list_dangling (gconstpointer object);
/* Whether @list has the same user, and the same missing name. */
gboolean mr_dangling_is_among (const MrDangling *self, const GArray *list);
/* Returns: (transfer full): the cause and the remedy. */
char *mr_dangling_describe (const MrDangling *self);
/* Fails with those, at its file and line among the @files of the export @origin. */
gboolean mr_dangling_fail (const MrDangling *self, GHashTable *files, const char *origin,
                           GError **error);

/* mr_project_from_files(), with each object checked, and targets made for hand-written mappings. */
MrProject *mr_export_read_checked (GHashTable *files, const char *origin, const char *home,
                                   GError **error);
/* These also refuse a dangling reference. */
MrProject *mr_export_accept (GHashTable *files, const char *origin, const char *home,
                             GError **error);
MrProject *mr_export_accept_folder (const char *folder, GError **error);
