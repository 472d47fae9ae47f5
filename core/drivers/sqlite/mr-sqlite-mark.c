/* Telling that a database has not changed, from one process to the next. */
#include "drivers/mr-file-mark.h"
#include "drivers/sqlite/mr-sqlite-session.h"

/* The index of a write-ahead log starts with two copies of a header of 32-bit words. */
#define INDEX_REGION 32768
#define HEADER_WORDS 12
#define LAST_FRAME 4
#define AFTER_SALTS 10

/* A commit shows some time after its last write to the log, so the log's own times prove nothing.
 * The index is read through SQLite, as closing another descriptor of it would drop its locks. */
static gboolean
append_log (sqlite3 *db, GString *mark)
{
  sqlite3_file *file = NULL;
  volatile void *region = NULL;
  guint32 words[2 * HEADER_WORDS];

  sqlite3_file_control (db, "main", SQLITE_FCNTL_FILE_POINTER, (void *) &file);
  if (file == NULL || file->pMethods->xShmMap (file, 0, INDEX_REGION, FALSE, &region) != SQLITE_OK
      || region == NULL)
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (words); i++)
    words[i] = ((volatile guint32 *) region)[i];
  for (gsize i = LAST_FRAME; words[LAST_FRAME] > 0 && i < AFTER_SALTS; i++)
    g_string_append_printf (mark, "%x ", words[i]);
  return memcmp (words, words + HEADER_WORDS, sizeof words / 2) == 0;
}

char *
mr_sqlite_dup_mark (MrSession *session)
{
  MrSqlite *self = (MrSqlite *) session;
  sqlite3 *db = self->link->db;
  g_autoptr (GString) mark = g_string_new (NULL);
  g_autofree char *file = NULL;
  gint64 logged;
  int moved = 0;

  /* The log goes first: what leaves it meanwhile has then reached the file. */
  if (!mr_sqlite_fetch_number (self, &logged, NULL,
                               "SELECT journal_mode = 'wal' FROM pragma_journal_mode")
      || (logged != 0 && !append_log (db, mark))
      || (file = mr_file_mark_new (sqlite3_db_filename (db, "main"), FALSE)) == NULL)
    return NULL;
  sqlite3_file_control (db, "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved == 0 ? g_strconcat (mark->str, file, NULL) : NULL;
}
