#include "base/mr-scratch-file.h"

#include <glib/gstdio.h>

FILE *
mr_scratch_file_open (void)
{
  g_autofree char *path = NULL;
  int fd = g_file_open_tmp ("millrace-XXXXXX", &path, NULL);

  return fd >= 0 && g_unlink (path) == 0 ? fdopen (fd, "w+") : NULL;
}
