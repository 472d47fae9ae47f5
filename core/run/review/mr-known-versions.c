#include "run/review/mr-known-versions.h"

#include "run/release/mr-releases.h"
#include "run/review/mr-git.h"
#include "run/review/mr-last-export.h"
#include "run/review/mr-link.h"
#include "run/review/mr-schema-marks.h"
#include "run/review/mr-version.h"

#define MAX_COMMITS 100

static void
version_free (gpointer data)
{
  MrKnownVersion *self = data;

  g_free (self->id);
  g_free (self->folder);
  g_free (self->label);
  g_free (self);
}

/* Takes @label. */
static void
add (GPtrArray *versions, MrVersionKind kind, const char *id, const char *folder, char *label)
{
  MrKnownVersion version = { kind, g_strdup (id), g_strdup (folder), label };

  g_ptr_array_add (versions, g_memdup2 (&version, sizeof version));
}

static void
add_folder (GPtrArray *versions, const char *folder, gboolean linked)
{
  g_autofree char *name = g_filename_display_basename (folder);

  add (versions, MR_VERSION_FOLDER, folder, NULL,
       g_strdup_printf (linked ? _ ("Linked folder (%s)") : _ ("Last export (%s)"), name));
}

/* A folder outside git, or a machine without it, simply has none. */
static void
add_commits (GPtrArray *versions, const char *folder)
{
  g_auto (GStrv) commits = folder != NULL ? mr_git_list_commits (folder, MAX_COMMITS, NULL) : NULL;

  for (guint i = 0; commits != NULL && commits[i] != NULL; i++)
    {
      g_autofree char *hash = g_strndup (commits[i], strcspn (commits[i], " "));

      add (versions, MR_VERSION_COMMIT, hash, folder, g_strdup (commits[i]));
    }
}

GPtrArray *
mr_known_versions_list (const char *path, const MrProject *project)
{
  GPtrArray *versions = g_ptr_array_new_with_free_func (version_free);
  g_autofree char *linked = mr_link_dup_folder (path);
  g_autofree char *exported = mr_last_export_dup_folder (path);
  g_autoptr (GPtrArray) releases = mr_releases_list (mr_project_get_folder (project), NULL);

  add (versions, MR_VERSION_PRESENT, "", NULL, g_strdup (_ ("The design now")));
  if (exported != NULL && g_strcmp0 (exported, linked) != 0)
    add_folder (versions, exported, FALSE);
  add_commits (versions, linked != NULL ? linked : mr_export_exists (path) ? path : exported);
  /* It is kept in step, so it seldom differs. */
  if (linked != NULL)
    add_folder (versions, linked, TRUE);
  for (guint i = 0; i < releases->len; i++)
    {
      const MrReleaseEntry *entry = releases->pdata[i];

      add (versions, MR_VERSION_RELEASE, entry->path, NULL,
           g_strdup_printf (_ ("Release %s of %s"), entry->version, entry->name));
    }
  return versions;
}

guint
mr_known_versions_find (const GPtrArray *versions, const char *id, guint fallback)
{
  for (guint i = 0; i < versions->len; i++)
    if (g_strcmp0 (((const MrKnownVersion *) versions->pdata[i])->id, id) == 0)
      return i;
  return fallback;
}

/* For a release, *@released gets the name of what it runs. */
static MrProject *
load (const MrProject *present, const MrKnownVersion *version, char **released,
      GHashTable **out_marks, GError **error)
{
  g_autoptr (MrRelease) release = NULL;

  if (version->kind == MR_VERSION_PRESENT)
    {
      *out_marks = mr_schema_marks_new (present, NULL);
      return mr_project_ref (present);
    }
  if (version->kind == MR_VERSION_COMMIT)
    return mr_version_load_revision (version->id, version->folder, out_marks, error);
  if (version->kind == MR_VERSION_FOLDER)
    return mr_version_load (version->id, NULL, out_marks, error);
  if ((release = mr_release_open (version->id, error)) == NULL)
    return NULL;
  *released = g_strdup (release->name);
  *out_marks = mr_schema_marks_new_frozen (release->project, release->schemas);
  return mr_project_ref (release->project);
}

static gboolean
narrow (MrProject **project, const char *name, GError **error)
{
  g_autoptr (MrProject) whole = *project;
  g_autofree char *spelling = NULL;

  *project = mr_release_gather (whole, name, &spelling, error);
  return *project != NULL;
}

MrReview *
mr_known_versions_compare (const MrProject *present, const MrKnownVersion *before,
                           const MrKnownVersion *after, const MrRunOptions *options, GError **error)
{
  g_autofree char *old_name = NULL, *new_name = NULL;
  g_autoptr (GHashTable) old_marks = NULL, new_marks = NULL;
  g_autoptr (MrProject) earlier = load (present, before, &old_name, &old_marks, error);
  g_autoptr (MrProject) later =
      earlier != NULL ? load (present, after, &new_name, &new_marks, error) : NULL;

  if (later == NULL || (old_name != NULL && new_name == NULL && !narrow (&later, old_name, error))
      || (old_name == NULL && new_name != NULL && !narrow (&earlier, new_name, error)))
    return NULL;
  return mr_review_new (earlier, before->label, later, after->label,
                        (GHashTable *[]){ old_marks, new_marks }, options, error);
}
