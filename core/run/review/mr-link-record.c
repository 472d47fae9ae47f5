#include "run/review/mr-link-record.h"

#include "run/inspect/mr-export-check.h"
#include "run/review/mr-known-files.h"
#include "run/review/mr-link.h"
#include "store/mr-object-xml.h"

#include <errno.h>
#include <glib/gstdio.h>

/* The folder, and each object's kind, name, XML and layout. */
#define RECORD_TYPE "(aya(ssss))"

char *
mr_link_dup_path (const char *repository)
{
  return g_strconcat (repository, "-link", NULL);
}

GVariant *
mr_link_read_record (const char *repository, char **out_folder)
{
  g_autofree char *path = mr_link_dup_path (repository);
  g_autofree char *home = g_path_get_dirname (repository);
  g_autoptr (GVariant) record = NULL;
  const char *folder;
  GVariant *objects;
  char *data;
  gsize length;

  if (!g_file_get_contents (path, &data, &length, NULL))
    return NULL;
  record = g_variant_ref_sink (
      g_variant_new_from_data (G_VARIANT_TYPE (RECORD_TYPE), data, length, FALSE, g_free, data));
  g_variant_get (record, "(^&ay@a(ssss))", &folder, &objects);
  if (*folder != '\0')
    *out_folder = g_canonicalize_filename (folder, home);
  return objects;
}

char *
mr_link_dup_folder (const char *repository)
{
  char *folder = NULL;
  GVariant *objects = mr_link_read_record (repository, &folder);

  g_clear_pointer (&objects, g_variant_unref);
  return folder;
}

/* The link's base is the last that both sides had alike, which later exports may replace. */
static void
note_base (const char *repository)
{
  g_autofree char *folder = NULL;
  g_autoptr (GVariant) objects = mr_link_read_record (repository, &folder);
  g_autoptr (MrProject) base = mr_link_unpack_base (objects);
  g_autoptr (MrProject) found = folder != NULL ? mr_project_from_export (folder, NULL) : NULL;
  g_autoptr (GArray) changes = found != NULL ? mr_project_diff (base, found) : NULL;
  g_autoptr (GHashTable) files = NULL;

  if (folder == NULL)
    return;
  /* Files that were written by hand are spelled in their own way. */
  files = changes != NULL && changes->len == 0 ? mr_export_read_files (folder, NULL)
                                               : mr_project_to_files (base);
  mr_known_files_note (repository, folder, files);
}

gboolean
mr_link_remove (const char *repository, GError **error)
{
  g_autofree char *path = mr_link_dup_path (repository);

  note_base (repository);
  return g_unlink (path) == 0 || errno == ENOENT
         || mr_fail (error, MR_ERROR_IO, _ ("Cannot use “%s”: %s."), path, g_strerror (errno));
}

/* An object that cannot be read back is left out. It then counts as added on both sides, which can
 * make a conflict but lose nothing. */
MrProject *
mr_link_unpack_base (GVariant *objects)
{
  MrProject *base = mr_project_new ("");

  for (gsize i = 0; objects != NULL && i < g_variant_n_children (objects); i++)
    {
      const char *kind_name, *name, *xml, *layout;
      MrObject *object = NULL;

      g_variant_get_child (objects, i, "(&s&s&s&s)", &kind_name, &name, &xml, &layout);
      for (guint kind = 0; object == NULL && kind < MR_N_OBJECT_KINDS; kind++)
        if (g_str_equal (mr_object_kind_get_name (kind), kind_name))
          object = mr_object_from_xml (kind, name, name, xml, strlen (xml), NULL);
      if (object != NULL)
        mr_project_put (base, object);
      if (object != NULL && *layout != '\0')
        mr_layout_from_xml (base, name, layout, strlen (layout), NULL);
    }
  return base;
}

gboolean
mr_link_write_record (const char *repository, const char *folder, const MrProject *base,
                      GError **error)
{
  g_autofree char *path = mr_link_dup_path (repository);
  g_autofree char *parent = g_path_get_dirname (repository);
  g_autofree char *home = g_strconcat (parent, "/", NULL);
  g_autoptr (GVariant) record = NULL;
  g_autofree char *former = mr_link_dup_folder (repository);
  GVariantBuilder objects;

  if (former != NULL && !g_str_equal (former, folder))
    note_base (repository);
  g_variant_builder_init (&objects, G_VARIANT_TYPE ("a(ssss)"));
  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (base, kind)->len; i++)
      {
        const MrObject *object = mr_project_list (base, kind)->pdata[i];
        g_autofree char *xml = mr_object_to_xml (object);
        g_autofree char *layout = mr_object_layout_to_xml (object);

        g_variant_builder_add (&objects, "(ssss)", mr_object_kind_get_name (kind), object->name,
                               xml, layout != NULL ? layout : "");
      }
  /* A folder beside the repository is still found when both have been moved. */
  record = g_variant_ref_sink (g_variant_new (
      "(^aya(ssss))", folder + (g_str_has_prefix (folder, home) ? strlen (home) : 0), &objects));
  return g_file_set_contents (path, g_variant_get_data (record),
                              (gssize) g_variant_get_size (record), error);
}

static gboolean
is_same_file (const char *path, const char *other_path)
{
  GStatBuf one, other;

  return g_stat (path, &one) == 0 && g_stat (other_path, &other) == 0 && one.st_dev == other.st_dev
         && one.st_ino == other.st_ino;
}

/* Returns: (transfer full) (nullable): the linked folder, if @folder is that by any path. */
static char *
dup_if_linked (const char *repository, const char *folder)
{
  g_autofree char *linked = mr_link_dup_folder (repository);

  return linked != NULL && is_same_file (linked, folder) ? g_steal_pointer (&linked) : NULL;
}

/* With an older base, the next sync would undo an edit that goes back to it. */
gboolean
mr_link_note_alike (const char *repository, const char *folder, const MrProject *project,
                    GError **error)
{
  g_autofree char *linked = dup_if_linked (repository, folder);
  g_autoptr (GHashTable) files = mr_export_read_files (folder, NULL);

  mr_known_files_note (repository, folder, files);
  return linked == NULL || mr_link_write_record (repository, linked, project, error);
}

static gboolean
check_nothing_lost (const char *repository, const MrProject *project, const char *folder,
                    GError **error)
{
  g_autofree char *linked = dup_if_linked (repository, folder);
  g_autoptr (MrSync) sync = NULL;
  const MrChange *change;
  const char *name;

  if (linked == NULL)
    return is_same_file (repository, folder)
           || mr_known_files_check (repository, project, folder, error);
  if (!mr_export_exists (linked))
    return TRUE;
  if ((sync = mr_link_plan (repository, project, &(MrSyncOptions){ 0 }, error)) == NULL)
    return FALSE;
  if (sync->conflicts->len > 0)
    name = ((MrConflict *) sync->conflicts->pdata[0])->name;
  else if (sync->changes[MR_SIDE_OURS]->len > 0)
    {
      change = &g_array_index (sync->changes[MR_SIDE_OURS], MrChange, 0);
      name = (change->before != NULL ? change->before : change->after)->name;
    }
  else
    return TRUE;
  return mr_fail (error, MR_ERROR_CONFLICT,
                  _ ("An export would undo changes in the linked folder “%s”, such as to “%s”. "
                     "Sync to merge them, or write over them with “millrace export --force”."),
                  folder, name);
}

gboolean
mr_link_export (const char *repository, const MrProject *project, const char *folder,
                gboolean force, MrExportCounts *out_counts, GError **error)
{
  return (force || check_nothing_lost (repository, project, folder, error))
         && mr_project_to_export (project, folder, out_counts, error)
         && mr_link_note_alike (repository, folder, project, error);
}
