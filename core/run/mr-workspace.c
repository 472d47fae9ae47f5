#include "run/mr-workspace.h"

#include "base/mr-error.h"
#include "drivers/document/mr-xsd-source.h"
#include "run/inspect/mr-export-check.h"
#include "run/release/mr-release.h"
#include "run/review/mr-known-files.h"
#include "run/review/mr-link-record.h"
#include "run/review/mr-link.h"
#include "store/mr-object-xml.h"
#include "store/mr-repository.h"

#include <unistd.h>

#define SUFFIX ".millrace"

struct _MrWorkspace
{
  char *path;
  char *history_path;
  char *released;           /* (nullable) */
  GHashTable *schemas;      /* (nullable): those of the release, pinned while it is open */
  MrRepository *repository; /* NULL for an exported folder */
  MrProject *project;
  gboolean partial; /* the project may lack objects of the repository */
  MrUndo *undo;
};

static MrWorkspace *
workspace_new (const char *path)
{
  MrWorkspace *self = g_new0 (MrWorkspace, 1);
  g_autofree char *folder = NULL;

  self->path = g_canonicalize_filename (path, NULL);
  folder = g_path_get_dirname (self->path);
  self->project = mr_project_new (folder);
  self->undo = mr_undo_new ();
  return self;
}

/* Takes @project, which is NULL after a failure. */
static gboolean
take_project (MrWorkspace *self, MrProject *project)
{
  if (project == NULL)
    return FALSE;
  mr_project_unref (self->project);
  self->project = project;
  return TRUE;
}

/* Takes @repository, which is NULL after a failure. */
static MrWorkspace *
open_repository (const char *path, MrRepository *repository, const char *const *names,
                 GError **error)
{
  g_autoptr (MrWorkspace) self = workspace_new (path);

  if (repository == NULL)
    return NULL;
  self->repository = repository;
  self->history_path = g_strconcat (self->path, g_str_has_suffix (self->path, SUFFIX) ? "" : SUFFIX,
                                    "-history", NULL);
  self->partial = names != NULL && *names != NULL;
  if (!take_project (self, self->partial
                               ? mr_repository_load_for (repository, self->project, names, error)
                               : mr_repository_load (repository, self->project, TRUE, error)))
    return NULL;
  return g_steal_pointer (&self);
}

static MrWorkspace *
open_release (const char *path, GError **error)
{
  g_autoptr (MrRelease) release = mr_release_open (path, error);
  g_autofree char *folder = g_path_get_dirname (path);
  MrWorkspace *self;

  if (release == NULL)
    return NULL;
  self = workspace_new (path);
  self->released = g_strdup (release->name);
  self->schemas = release->schemas;
  mr_xsd_sources_pin (self->schemas);
  if (access (folder, W_OK) == 0)
    self->history_path = g_strconcat (self->path, "-history", NULL);
  take_project (self, mr_project_ref (release->project));
  return self;
}

static char *
find_repository (GError **error)
{
  g_autoptr (GDir) dir = g_dir_open (".", 0, NULL);
  g_autofree char *found = NULL;
  const char *name;

  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      if (!g_str_has_suffix (name, SUFFIX) || !g_file_test (name, G_FILE_TEST_IS_REGULAR))
        continue;
      if (found != NULL)
        return mr_fail_null (
            error, MR_ERROR_USAGE,
            _ ("This folder holds several repositories, such as “%s” and “%s”. Name one with -r."),
            found, name);
      found = g_strdup (name);
    }
  if (found == NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND,
                         _ ("There is no repository in this folder. Make one with “millrace init "
                            "NAME.millrace”, or name one with -r."));
  return g_steal_pointer (&found);
}

MrWorkspace *
mr_workspace_create (const char *path, GError **error)
{
  g_autoptr (MrWorkspace) self =
      open_repository (path, mr_repository_create (path, error), NULL, error);

  /* By the records of an earlier repository of that name, a sync would empty the folder. */
  if (self == NULL || !mr_link_remove (self->path, error))
    return NULL;
  mr_known_files_forget (self->path);
  return g_steal_pointer (&self);
}

MrWorkspace *
mr_workspace_open (const char *path, GError **error)
{
  return mr_workspace_open_for (path, NULL, error);
}

MrWorkspace *
mr_workspace_open_for (const char *path, const char *const *names, GError **error)
{
  g_autofree char *chosen = path != NULL ? g_strdup (path) : find_repository (error);
  g_autoptr (MrWorkspace) self = NULL;

  if (chosen == NULL)
    return NULL;
  if (mr_release_is_file (chosen))
    return open_release (chosen, error);
  if (!g_file_test (chosen, G_FILE_TEST_IS_DIR))
    return open_repository (chosen, mr_repository_open (chosen, error), names, error);
  self = workspace_new (chosen);
  return take_project (self, mr_export_accept_folder (chosen, error)) ? g_steal_pointer (&self)
                                                                      : NULL;
}

void
mr_workspace_free (MrWorkspace *self)
{
  g_clear_pointer (&self->repository, mr_repository_free);
  mr_project_unref (self->project);
  mr_undo_free (self->undo);
  g_free (self->history_path);
  g_clear_pointer (&self->schemas, mr_xsd_sources_unpin);
  g_free (self->released);
  g_free (self->path);
  g_free (self);
}

const char *
mr_workspace_get_path (const MrWorkspace *self)
{
  return self->path;
}

const char *
mr_workspace_get_history_path (const MrWorkspace *self)
{
  return self->history_path;
}

const char *
mr_workspace_get_released (const MrWorkspace *self)
{
  return self->released;
}

gboolean
mr_workspace_is_read_only (const MrWorkspace *self)
{
  return self->repository == NULL;
}

const MrProject *
mr_workspace_get_project (const MrWorkspace *self)
{
  return self->project;
}

static gboolean
load_all (MrWorkspace *self, GError **error)
{
  if (!take_project (self, mr_repository_load (self->repository, self->project, TRUE, error)))
    return FALSE;
  self->partial = FALSE;
  return TRUE;
}

static gboolean
check_writable (MrWorkspace *self, GError **error)
{
  if (self->released != NULL)
    return mr_fail (
        error, MR_ERROR_REFUSED,
        _ ("“%s” is a release, which never changes. Edit the repository, and release it again."),
        self->path);
  return self->repository != NULL
         || mr_fail (error, MR_ERROR_REFUSED,
                     _ ("“%s” is an exported folder, which is read-only. Import it into a "
                        "repository to change it."),
                     self->path);
}

/* Returns: (transfer full): the current project with the difference between @before and @after. An
 * object that is stored alike stays the same pointer, which is how undo knows it. */
static MrProject *
merge (MrWorkspace *self, const MrProject *before, const MrProject *after, GError **error)
{
  g_autoptr (GArray) changes = mr_project_diff (before, after);
  g_autoptr (MrProject) merged = mr_project_copy (self->project);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);
      const MrObject *object = change->after != NULL ? change->after : change->before;
      gconstpointer current = mr_project_get (merged, object->kind, object->name);

      if (mr_object_equal (current, change->after))
        continue;
      if (!mr_object_equal (current, change->before))
        return mr_fail_null (error, MR_ERROR_CONFLICT,
                             _ ("The %s “%s” has changed meanwhile, so nothing was saved. Look at "
                                "it, and try again."),
                             _ (mr_object_kind_get_name (object->kind)), object->name);
      if (change->after != NULL)
        mr_project_put (merged, mr_object_ref (object));
      else
        mr_project_remove (merged, object->kind, object->name);
    }
  return g_steal_pointer (&merged);
}

static gboolean
save (MrWorkspace *self, const MrProject *project, const char *label, const char *merge_key,
      GError **error)
{
  g_autoptr (GArray) changes = mr_project_diff (self->project, project);

  if (changes->len == 0)
    return TRUE;
  if (!mr_repository_save (self->repository, changes, error))
    return FALSE;
  if (label != NULL)
    mr_undo_push (self->undo, self->project, project, label, merge_key);
  return take_project (self, mr_project_ref (project));
}

/* A change that was made to a part of the project is carried on into the rest. */
static MrProject *
merge_into_whole (MrWorkspace *self, const MrProject *before, const MrProject *after,
                  GError **error)
{
  g_autoptr (MrProject) merged = load_all (self, error) ? merge (self, before, after, error) : NULL;

  if (merged != NULL)
    mr_project_follow_mappings (merged, self->project);
  return g_steal_pointer (&merged);
}

static gboolean
apply (MrWorkspace *self, const MrProject *before, const MrProject *after, const char *label,
       const char *merge_key, GError **error)
{
  g_autoptr (MrProject) kept = mr_project_ref (before);
  g_autoptr (MrProject) merged = NULL;

  if (!check_writable (self, error))
    return FALSE;
  merged = self->partial ? merge_into_whole (self, kept, after, error)
                         : merge (self, kept, after, error);
  return merged != NULL && save (self, merged, label, merge_key, error);
}

gboolean
mr_workspace_apply (MrWorkspace *self, MrEdit *edit, GError **error)
{
  return apply (self, mr_edit_get_base (edit), mr_edit_finish (edit), mr_edit_get_label (edit),
                mr_edit_get_merge_key (edit), error);
}

gboolean
mr_workspace_apply_projects (MrWorkspace *self, const MrProject *before, const MrProject *after,
                             const char *label, GError **error)
{
  return apply (self, before, after, label, NULL, error);
}

const char *
mr_workspace_get_undo_label (const MrWorkspace *self, MrUndoDirection direction)
{
  return mr_undo_get_label (self->undo, direction);
}

static gboolean
take_step (MrWorkspace *self, MrUndoDirection direction, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (MrProject) project = mr_undo_peek (self->undo, direction, self->project, &cause);

  if (project != NULL && save (self, project, NULL, NULL, &cause))
    {
      mr_undo_advance (self->undo, direction);
      return TRUE;
    }
  if (g_error_matches (cause, MR_ERROR, MR_ERROR_CONFLICT))
    mr_undo_drop (self->undo, direction);
  g_propagate_error (error, g_steal_pointer (&cause));
  return FALSE;
}

gboolean
mr_workspace_undo (MrWorkspace *self, GError **error)
{
  return take_step (self, MR_UNDO, error);
}

gboolean
mr_workspace_redo (MrWorkspace *self, GError **error)
{
  return take_step (self, MR_REDO, error);
}

GArray *
mr_workspace_refresh (MrWorkspace *self, GError **error)
{
  g_autoptr (MrProject) before = mr_project_ref (self->project);

  if (self->repository != NULL
      && !take_project (self, mr_repository_load (self->repository, before, FALSE, error)))
    return NULL;
  if (before == self->project)
    return g_array_new (FALSE, FALSE, sizeof (MrChange));
  self->partial = FALSE;
  return mr_project_diff (before, self->project);
}

gboolean
mr_workspace_export (MrWorkspace *self, const char *folder, gboolean force,
                     MrExportCounts *out_counts, GError **error)
{
  return (!self->partial || load_all (self, error))
         && mr_link_export (self->path, self->project, folder, force, out_counts, error);
}

gboolean
mr_workspace_import (MrWorkspace *self, const char *folder, char **out_notice, GError **error)
{
  g_autoptr (MrProject) imported =
      check_writable (self, error) ? mr_export_accept_folder (folder, error) : NULL;
  g_autoptr (GHashTable) files = NULL;

  if (imported == NULL || !load_all (self, error))
    return FALSE;
  mr_project_follow_mappings (imported, self->project);
  files = mr_project_to_files (imported);
  if (!mr_known_files_keep (self->path, self->project, files, out_notice, error)
      || !apply (self, self->project, imported, _ ("Import"), NULL, error))
    return FALSE;
  /* Files that were written by hand are spelled differently here, which is no edit. */
  mr_known_files_note (self->path, NULL, files);
  return mr_link_note_alike (self->path, folder, imported, error);
}
