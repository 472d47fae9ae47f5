/* How far behind the end of the log a stored position is. */
#include "drivers/mariadb/binlog/mr-binlog.h"

#include "drivers/mariadb/binlog/mr-binlog-position.h"
#include "drivers/mariadb/mr-mariadb-session.h"
#include "drivers/mariadb/mr-mariadb-types.h"

/* A reader goes on from a purged file if that held nothing for it to read. */
static gboolean
is_at_start (MrMariadb *self, const MrBinlogPosition *position, const char *first)
{
  g_autofree char *file = mr_mariadb_quote_text (first);
  g_autoptr (GPtrArray) rows = mr_mariadb_fetch (self, NULL, "SELECT BINLOG_GTID_POS(%s, 4)", file);
  g_auto (MrBinlogPosition) start = { 0 };
  guint n_equal = 0;

  if (rows == NULL || !mr_binlog_position_init (&start, ((GStrv) rows->pdata[0])[0], first, 4))
    return FALSE;
  for (guint i = 0; i < start.gtids->len; i++)
    for (guint j = 0; j < position->gtids->len; j++)
      {
        const MrBinlogGtid *a = &g_array_index (start.gtids, MrBinlogGtid, i);
        const MrBinlogGtid *b = &g_array_index (position->gtids, MrBinlogGtid, j);

        n_equal += a->domain == b->domain && a->sequence == b->sequence;
      }
  return n_equal > 0 && n_equal == start.gtids->len;
}

MrLogSubscription *
mr_binlog_measure (MrSession *session, const char *position, GError **error)
{
  MrMariadb *self = (MrMariadb *) session;
  g_auto (MrBinlogPosition) place = { 0 };
  g_autoptr (GPtrArray) server = NULL;
  g_autoptr (GPtrArray) files = NULL;
  MrLogSubscription *found;
  gboolean kept = FALSE;

  if (!mr_binlog_position_parse (&place, position)
      || (server = mr_mariadb_fetch (
              self, error, "SELECT 1 FROM DUAL WHERE @@global.server_id = %u", place.server))
             == NULL
      || server->len == 0 || (files = mr_mariadb_fetch (self, error, "SHOW BINARY LOGS")) == NULL)
    return NULL;
  found = g_new0 (MrLogSubscription, 1);
  found->log = g_strdup ("binlog");
  for (guint i = 0; i < files->len; i++)
    {
      GStrv file = files->pdata[i];
      gint64 size = g_ascii_strtoll (file[1], NULL, 10);

      if (g_str_equal (file[0], place.file))
        {
          kept = size >= place.offset;
          found->backlog += size - place.offset;
        }
      else if (mr_binlog_position_compare (&place, file[0], 0) < 0)
        found->backlog += size;
    }
  found->dropped =
      !kept && (files->len == 0 || !is_at_start (self, &place, ((GStrv) files->pdata[0])[0]));
  if (found->dropped)
    found->backlog = 0;
  return found;
}
