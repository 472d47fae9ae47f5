/* Asking for files and folders. */
#pragma once

#include "common/mr-ui.h"

/* @files is a list of GFile, each with a path. */
typedef void (*MrChosenFunc) (gpointer parent, GSList *files);

/* Returns: (transfer none): a chooser to set up further and then show. It frees itself. */
GtkFileChooser *mr_chooser_new (gpointer parent, const char *title, GtkFileChooserAction action,
                                const char *accept, MrChosenFunc chosen);
/* Starts in @folder, unless that is NULL. */
void mr_chooser_show (GtkFileChooser *self, const char *folder);

/* Returns: (transfer full): the folder of @path for people to read, with ~ for the home. */
char *mr_path_dup_display_folder (const char *path);
