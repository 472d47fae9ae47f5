/* Which files the datastores of a folder have, and whether any of them has changed. */
#pragma once

#include "drivers/mr-driver.h"

typedef struct
{
  gint64 id; /* follows from its path within the folder */
  char *path;
  char *mark; /* is the same later only if the file is */
} MrListedFile;

/* Returns: (transfer full): an array of MrListedFile that have only @paths, which it empties. */
GArray *mr_listed_files_new (GPtrArray *paths);

typedef struct _MrFileWatch MrFileWatch;

/* Returns: (transfer full): the paths of the files of @table, in name order. Each starts with
 * @folder. */
typedef GPtrArray *(*MrFileFinder) (const char *folder, const MrDatastore *table, GError **error);

MrFileWatch *mr_file_watch_new (const char *folder, MrFileFinder find);
void mr_file_watch_free (MrFileWatch *self);

/* Returns: (transfer full): an array of MrListedFile, in name order. From now on, a
 * change to that list raises the version. */
GArray *mr_file_watch_list (MrFileWatch *self, const MrDatastore *table, GError **error);
/* Quick enough to poll. */
gint64 mr_file_watch_get_version (MrFileWatch *self);
