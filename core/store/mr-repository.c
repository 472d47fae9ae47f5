#include "store/mr-repository.h"

#include "base/mr-error.h"
#include "store/mr-object-xml.h"
#include "store/mr-own-file.h"
#include "store/mr-reach.h"

#include <errno.h>
#include <fcntl.h>
#include <glib/gstdio.h>

#define APPLICATION_ID 0x4D696C6C /* "Mill" */
#define WAIT_MS 10000

/* The state's revision counts saves, and an object's is that of the save that wrote it. A link says
 * by which case-folded names an object is reached: see mr-reach.h. */
static const char schema[] =
    "BEGIN;"
    "CREATE TABLE state (revision INTEGER NOT NULL);"
    "INSERT INTO state VALUES (1);"
    "CREATE TABLE object (kind TEXT NOT NULL, name TEXT NOT NULL, revision INTEGER NOT NULL,"
    " xml TEXT NOT NULL, layout TEXT, PRIMARY KEY (kind, name));"
    "CREATE TABLE link (kind TEXT NOT NULL, name TEXT NOT NULL, link TEXT NOT NULL,"
    " PRIMARY KEY (kind, name, link)) WITHOUT ROWID;"
    "CREATE INDEX link_by_link ON link (link);"
    "PRAGMA application_id = " G_STRINGIFY (APPLICATION_ID) ";"
                                                            "PRAGMA user_version = " G_STRINGIFY (
                                                                MR_FORMAT_VERSION) ";"
                                                                                   "COMMIT";

#define SELECT_OBJECTS "SELECT kind, name, revision, xml, layout FROM object"

struct _MrRepository
{
  MrOwnFile file;
  gint64 revision;       /* of the last complete load, or 0 */
  GHashTable *revisions; /* object key -> gint64 */
};

/* What one load found. It counts only once all of it has been read. */
typedef struct
{
  MrProject *project;
  GHashTable *revisions;
} Load;

static void
load_clear (Load *load)
{
  g_clear_pointer (&load->project, mr_project_unref);
  g_clear_pointer (&load->revisions, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Load, load_clear)

static GHashTable *
revisions_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
}

static char *
dup_key (MrObjectKind kind, const char *name)
{
  return g_strconcat (mr_object_kind_get_name (kind), ":", name, NULL);
}

static gint64
get_revision (GHashTable *revisions, const char *key)
{
  const gint64 *revision = g_hash_table_lookup (revisions, key);

  return revision != NULL ? *revision : 0;
}

static void
set_revision (GHashTable *revisions, const char *key, gint64 revision)
{
  g_hash_table_insert (revisions, g_strdup (key), g_memdup2 (&revision, sizeof revision));
}

static gboolean
fail_damaged (const MrOwnFile *file, const char *cause, GError **error)
{
  return mr_fail (error, MR_ERROR_DAMAGED,
                  _ ("“%s” is damaged, or is not a Millrace repository (%s). Restore it, or import "
                     "an export into a new one."),
                  file->path, cause);
}

static gboolean
fail (const MrOwnFile *file, GError **error)
{
  const char *cause = sqlite3_errmsg (file->db);

  switch (sqlite3_errcode (file->db))
    {
    case SQLITE_BUSY:
      return mr_fail (
          error, MR_ERROR_BUSY,
          _ ("Repository “%s” is locked by another program. Try again when that is done."),
          file->path);
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
    case SQLITE_ERROR:
      return fail_damaged (file, cause, error);
    default:
      return mr_fail (
          error, MR_ERROR_IO,
          _ ("Cannot use repository “%s”: %s. Check its permissions and the free space."),
          file->path, cause);
    }
}

/* *@number is left as it is if there is no row. */
static gboolean
read_number (MrRepository *self, const char *sql, gint64 *number, GError **error)
{
  return mr_own_file_query (&self->file, error, mr_own_row_read_integers, number, sql, "");
}

static MrRepository *
connect_to (const char *path, GError **error)
{
  g_autoptr (MrRepository) self = g_new0 (MrRepository, 1);
  /* An absolute path is never taken for a URI or for :memory:. */
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);

  self->file.path = g_strdup (path);
  self->file.fail = fail;
  self->revisions = revisions_new ();
  if (sqlite3_open_v2 (absolute, &self->file.db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL)
      != SQLITE_OK)
    {
      fail (&self->file, error);
      return NULL;
    }
  sqlite3_busy_timeout (self->file.db, WAIT_MS);
  return g_steal_pointer (&self);
}

MrRepository *
mr_repository_create (const char *path, GError **error)
{
  g_autoptr (MrRepository) self = NULL;
  int fd = g_open (path, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0666);

  if (fd < 0 && errno == EEXIST)
    return mr_fail_null (error, MR_ERROR_EXISTS, _ ("“%s” exists already. Choose another name."),
                         path);
  if (fd < 0)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot create repository “%s”: %s."), path,
                         g_strerror (errno));
  g_close (fd, NULL);

  self = connect_to (path, error);
  if (self != NULL && mr_own_file_execute (&self->file, schema, error))
    return g_steal_pointer (&self);
  g_unlink (path);
  return NULL;
}

MrRepository *
mr_repository_open (const char *path, GError **error)
{
  g_autoptr (MrRepository) self = NULL;
  gint64 id = 0, version = 0;

  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("There is no repository “%s”. Check the path, or make one with “millrace init”."), path);
  self = connect_to (path, error);
  if (self == NULL || !read_number (self, "PRAGMA application_id", &id, error)
      || !read_number (self, "PRAGMA user_version", &version, error))
    return NULL;
  if (id != APPLICATION_ID)
    return mr_fail_null (
        error, MR_ERROR_DAMAGED,
        _ ("“%s” is not a Millrace repository. Name a file that “millrace init” made."), path);
  if (version > MR_FORMAT_VERSION)
    return mr_fail_null (
        error, MR_ERROR_DAMAGED,
        _ ("A newer Millrace wrote repository “%s”, in format %d. Upgrade Millrace to use it."),
        path, (int) version);
  return g_steal_pointer (&self);
}

void
mr_repository_free (MrRepository *self)
{
  g_hash_table_unref (self->revisions);
  mr_own_file_clear (&self->file);
  g_free (self);
}

static gboolean
parse_object (MrRepository *self, MrProject *project, MrObjectKind kind, const char *name,
              const char *xml, const char *layout, GError **error)
{
  g_autofree char *origin = g_strdup_printf (_ ("Repository “%s”, %s “%s”"), self->file.path,
                                             mr_object_kind_get_name (kind), name);
  MrObject *object = mr_object_from_xml (kind, name, origin, xml, strlen (xml), error);

  if (object == NULL)
    return FALSE;
  mr_project_put (project, object);
  if (!g_str_equal (object->name, name))
    return fail_damaged (&self->file, _ ("an object is stored under another’s name"), error);
  return layout == NULL || *layout == '\0'
         || mr_layout_from_xml (project, origin, layout, strlen (layout), error);
}

/* Parses the object of the current row, unless it is loaded at that revision. If it is new to this
 * load, it is added to @found, which may be NULL. */
static gboolean
load_row (MrRepository *self, Load *load, sqlite3_stmt *row, GPtrArray *found, GError **error)
{
  const char *name = mr_own_row_get_text (row, 1);
  gint64 revision = sqlite3_column_int64 (row, 2);
  g_autofree char *key = NULL;
  guint kind = 0;

  while (kind < MR_N_OBJECT_KINDS
         && !g_str_equal (mr_object_kind_get_name (kind), mr_own_row_get_text (row, 0)))
    kind++;
  if (kind == MR_N_OBJECT_KINDS || revision <= 0)
    return fail_damaged (&self->file, _ ("an object is of no known kind"), error);

  key = dup_key (kind, name);
  if (g_hash_table_contains (load->revisions, key))
    return TRUE;
  set_revision (load->revisions, key, revision);
  if (get_revision (self->revisions, key) != revision
      && !parse_object (self, load->project, kind, name, mr_own_row_get_text (row, 3),
                        mr_own_row_get_text (row, 4), error))
    return FALSE;
  if (found != NULL)
    g_ptr_array_add (found, (gpointer) mr_project_get (load->project, kind, name));
  return TRUE;
}

typedef struct
{
  MrRepository *repository;
  Load *load;
  GPtrArray *found;
  int n_rows;
  GError *error; /* of the first row that failed */
} Rows;

static void
read_row (sqlite3_stmt *row, gpointer data)
{
  Rows *rows = data;

  if (rows->error == NULL)
    rows->n_rows += load_row (rows->repository, rows->load, row, rows->found, &rows->error);
}

/* Returns: the number of rows, or -1. */
static int
load_rows (MrRepository *self, Load *load, const char *sql, const char *text, GPtrArray *found,
           GError **error)
{
  Rows rows = { self, load, found };

  if (!mr_own_file_query (&self->file, error, read_row, &rows, sql, text != NULL ? "t" : "", text))
    g_clear_error (&rows.error);
  else if (rows.error != NULL)
    g_propagate_error (error, rows.error);
  else
    return rows.n_rows;
  return -1;
}

static void
drop_removed (Load *load)
{
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = mr_project_list (load->project, kind)->len; i-- > 0;)
      {
        const MrObject *object = mr_project_list (load->project, kind)->pdata[i];
        g_autofree char *key = dup_key (kind, object->name);

        if (!g_hash_table_contains (load->revisions, key))
          mr_project_remove (load->project, kind, object->name);
      }
}

static MrProject *
finish_load (MrRepository *self, Load *load, gint64 revision)
{
  g_hash_table_unref (self->revisions);
  self->revisions = g_steal_pointer (&load->revisions);
  self->revision = revision;
  return g_steal_pointer (&load->project);
}

static MrProject *
load_changes (MrRepository *self, const MrProject *project, GError **error)
{
  g_auto (Load) load = { 0 };
  gint64 revision = 0;

  if (!read_number (self, "SELECT revision FROM state", &revision, error))
    return NULL;
  if (revision == self->revision && revision != 0)
    return mr_project_ref (project);

  load = (Load){ mr_project_copy (project), revisions_new () };
  if (load_rows (self, &load, SELECT_OBJECTS " ORDER BY kind, name", NULL, NULL, error) < 0)
    return NULL;
  drop_removed (&load);
  return finish_load (self, &load, revision);
}

MrProject *
mr_repository_load (MrRepository *self, const MrProject *project, gboolean wait, GError **error)
{
  g_autoptr (GError) cause = NULL;
  MrProject *loaded = NULL;

  sqlite3_busy_timeout (self->file.db, wait ? WAIT_MS : 0);
  if (mr_own_file_execute (&self->file, "BEGIN", &cause))
    loaded = load_changes (self, project, &cause);
  mr_own_file_end (&self->file, FALSE, NULL);
  sqlite3_busy_timeout (self->file.db, WAIT_MS);
  sqlite3_db_release_memory (self->file.db);

  if (!wait && g_error_matches (cause, MR_ERROR, MR_ERROR_BUSY))
    return mr_project_ref (project);
  if (cause != NULL)
    g_propagate_error (error, g_steal_pointer (&cause));
  return loaded;
}

/* Loads what @links reach, and all that that needs; then the mappings upstream, without their
 * groups, as they may close a ring. @out_missed counts the links that reach nothing. */
static gboolean
follow_links (MrRepository *self, Load *load, GPtrArray *links, guint *out_missed, GError **error)
{
  g_autoptr (GHashTable) followed = g_hash_table_new (g_str_hash, g_str_equal);
  guint n_turned = 0;

  for (guint i = 0; i < links->len || mr_reach_turn_upstream (links, &n_turned); i++)
    {
      g_autoptr (GPtrArray) found = g_ptr_array_new ();
      int rows;

      if ((n_turned > 0 && g_str_has_prefix (links->pdata[i], "group:"))
          || !g_hash_table_add (followed, links->pdata[i]))
        continue;
      rows = load_rows (self, load, SELECT_OBJECTS " JOIN link USING (kind, name) WHERE link = ?",
                        links->pdata[i], found, error);
      if (rows < 0)
        return FALSE;
      *out_missed += rows == 0 && !mr_reach_is_optional (links->pdata[i]);
      for (guint j = 0; j < found->len; j++)
        mr_reach_list_links (found->pdata[j], TRUE, links);
    }
  return TRUE;
}

/* @out_enough is FALSE if something is missing, since an error then wants all names to suggest
 * from. */
static gboolean
load_needed (MrRepository *self, Load *load, const char *const *names, gboolean *out_enough,
             GError **error)
{
  g_autoptr (GPtrArray) links = g_ptr_array_new_with_free_func (g_free);
  guint missed = 0;

  for (; *names != NULL; names++)
    {
      gint64 is_group = 0;

      mr_reach_add_link (links, "group", *names);
      if (!mr_own_file_query (&self->file, error, mr_own_row_read_integers, &is_group,
                              "SELECT 1 FROM link WHERE link = ? LIMIT 1", "t",
                              links->pdata[links->len - 1]))
        return FALSE;
      if (!is_group)
        g_ptr_array_remove_index (links, links->len - 1);
      mr_reach_add_link (links, "mapping", *names);
    }
  if (!follow_links (self, load, links, &missed, error))
    return FALSE;
  *out_enough = missed == 0;

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    if (kind != MR_OBJECT_MAPPING && kind != MR_OBJECT_DATASTORE && kind != MR_OBJECT_TEST
        && load_rows (self, load, SELECT_OBJECTS " WHERE kind = ?", mr_object_kind_get_name (kind),
                      NULL, error)
               < 0)
      return FALSE;
  return TRUE;
}

MrProject *
mr_repository_load_for (MrRepository *self, const MrProject *project, const char *const *names,
                        GError **error)
{
  g_auto (Load) load = { mr_project_copy (project), revisions_new () };
  g_autoptr (MrProject) part = NULL;
  gboolean enough = FALSE;

  if (!mr_own_file_execute (&self->file, "BEGIN", error)
      || !mr_own_file_end (&self->file, load_needed (self, &load, names, &enough, error), error))
    return NULL;
  part = finish_load (self, &load, 0);
  return enough && !mr_reach_is_everywhere (part) ? g_steal_pointer (&part)
                                                  : mr_repository_load (self, part, TRUE, error);
}

static gboolean
write_object (MrRepository *self, const MrObject *object, GError **error)
{
  const char *kind = mr_object_kind_get_name (object->kind);
  g_autofree char *xml = mr_object_to_xml (object);
  g_autofree char *layout = mr_object_layout_to_xml (object);
  g_autoptr (MrProject) scratch = mr_project_new ("");
  g_autoptr (GPtrArray) links = g_ptr_array_new_with_free_func (g_free);

  /* One object that cannot be read back would lock the user out of all the others. */
  if (!parse_object (self, scratch, object->kind, object->name, xml, layout, error))
    {
      g_prefix_error (error, "%s ", _ ("The change cannot be saved."));
      return FALSE;
    }
  if (!mr_own_file_query (&self->file, error, NULL, NULL,
                          "INSERT INTO object SELECT ?, ?, revision, ?, ? FROM state", "tttt", kind,
                          object->name, xml, layout))
    return FALSE;

  mr_reach_list_links (object, FALSE, links);
  for (guint i = 0; i < links->len; i++)
    if (!mr_own_file_query (&self->file, error, NULL, NULL,
                            "INSERT OR IGNORE INTO link VALUES (?, ?, ?)", "ttt", kind,
                            object->name, links->pdata[i]))
      return FALSE;
  return TRUE;
}

static gboolean
write_change (MrRepository *self, const MrChange *change, GError **error)
{
  const MrObject *object = change->after != NULL ? change->after : change->before;
  const char *kind = mr_object_kind_get_name (object->kind);
  g_autofree char *key = dup_key (object->kind, object->name);
  gint64 stored = 0;

  if (!mr_own_file_query (&self->file, error, mr_own_row_read_integers, &stored,
                          "SELECT revision FROM object WHERE kind = ? AND name = ?", "tt", kind,
                          object->name))
    return FALSE;
  if (stored != get_revision (self->revisions, key))
    return mr_fail (error, MR_ERROR_CONFLICT,
                    _ ("Another program has changed the %s “%s” meanwhile, so nothing was saved. "
                       "Look at it, and try again."),
                    _ (kind), object->name);
  return mr_own_file_query (&self->file, error, NULL, NULL,
                            "DELETE FROM object WHERE kind = ? AND name = ?", "tt", kind,
                            object->name)
         && mr_own_file_query (&self->file, error, NULL, NULL,
                               "DELETE FROM link WHERE kind = ? AND name = ?", "tt", kind,
                               object->name)
         && (change->after == NULL || write_object (self, object, error));
}

gboolean
mr_repository_save (MrRepository *self, const GArray *changes, GError **error)
{
  gint64 revision = 0;
  gboolean well;

  if (!mr_own_file_execute (&self->file, "BEGIN IMMEDIATE", error))
    return FALSE;
  well = read_number (self, "UPDATE state SET revision = revision + 1 RETURNING revision",
                      &revision, error)
         && (revision > 0 || fail_damaged (&self->file, _ ("it has no revision"), error));
  for (guint i = 0; well && i < changes->len; i++)
    well = write_change (self, &g_array_index (changes, MrChange, i), error);
  if (!mr_own_file_end (&self->file, well, error))
    return FALSE;

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrObject *object = change->after != NULL ? change->after : change->before;
      g_autofree char *key = dup_key (object->kind, object->name);

      set_revision (self->revisions, key, change->after != NULL ? revision : 0);
    }
  if (self->revision != 0 && self->revision == revision - 1)
    self->revision = revision;
  return TRUE;
}
