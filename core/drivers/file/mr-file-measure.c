#include "drivers/file/mr-file-measure.h"

#include "drivers/file/mr-folder.h"

#include <glib/gstdio.h>

#define BYTES_PER_VALUE 8
#define COMPRESSION 4

gboolean
mr_file_measure (MrSession *session, const GPtrArray *tables, GError **error)
{
  for (guint t = 0; t < tables->len; t++)
    {
      MrStatistics *statistics = tables->pdata[t];
      g_autoptr (GPtrArray) paths =
          mr_folder_find_sources (session->location->address, statistics->table, error);
      double bytes = 0;
      GStatBuf status;

      if (paths == NULL)
        return FALSE;
      for (guint i = 0; i < paths->len; i++)
        if (g_stat (paths->pdata[i], &status) == 0)
          bytes +=
              (double) status.st_size * (mr_path_is_compressed (paths->pdata[i]) ? COMPRESSION : 1);
      statistics->rows = bytes / BYTES_PER_VALUE / MAX (statistics->table->columns->len, 1);
    }
  return TRUE;
}
