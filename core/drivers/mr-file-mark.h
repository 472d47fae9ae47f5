/* Telling that a file has not changed, without reading it. */
#pragma once

#include <glib.h>

/* Returns: (transfer full) (nullable): text that is the same later only if the file at @path is:
 * its size, times and inode. A file that changed within the present tick of the clock could change
 * again unseen, so it gives NULL, as does one that is missing. With @patient, a tick of a few
 * milliseconds is waited out. */
char *mr_file_mark_new (const char *path, gboolean patient);
