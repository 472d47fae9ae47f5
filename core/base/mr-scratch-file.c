#include "base/mr-scratch-file.h"

#include <fcntl.h>
#include <ftw.h>
#include <glib/gstdio.h>

#define OPEN_FOLDERS 8

FILE *
mr_scratch_file_open (void)
{
  g_autofree char *path = g_build_filename (g_get_tmp_dir (), "millrace-XXXXXX", NULL);
  int fd = g_mkstemp_full (path, O_RDWR | O_CLOEXEC, 0600);

  return fd >= 0 && g_unlink (path) == 0 ? fdopen (fd, "w+") : NULL;
}

static int
remove_entry (const char *path, const struct stat *status, int type, struct FTW *place)
{
  if (place->level > 0)
    g_remove (path);
  return 0;
}

void
mr_scratch_folder_empty (const char *folder)
{
  nftw (folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
}

void
mr_scratch_folder_remove (const char *folder)
{
  mr_scratch_folder_empty (folder);
  g_rmdir (folder);
}
