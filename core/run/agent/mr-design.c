#include "run/agent/mr-design.h"

#include "drivers/document/mr-xsd-source.h"
#include "run/agent/mr-channel.h"
#include "store/mr-object-xml.h"

#include <sys/stat.h>

/* An export has a folder for each kind, and in it at most one for each connection. */
#define DEPTH 3

struct _MrDesign
{
  MrWorkspace *workspace;
  guint64 read, seen; /* the marks of the files when they were read, and at the last look */
};

/* Returns: a number that changes with any file of an export, or when a repository is replaced. */
static guint64
take_mark (const char *path, guint depth)
{
  g_autoptr (GDir) dir = NULL;
  struct stat status;
  guint64 mark;
  const char *name;

  if (stat (path, &status) != 0)
    return 0;
  mark = status.st_ino + g_str_hash (path);
  if (!S_ISDIR (status.st_mode) && depth > 0)
    return mark * 1000003 + (guint64) status.st_ctim.tv_sec * G_USEC_PER_SEC * 1000
           + (guint64) status.st_ctim.tv_nsec + (guint64) status.st_size;
  dir = depth < DEPTH ? g_dir_open (path, 0, NULL) : NULL;
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *child = g_build_filename (path, name, NULL);

      if (*name != '.'
          && (g_str_has_suffix (name, ".xml") || g_file_test (child, G_FILE_TEST_IS_DIR)))
        mark += take_mark (child, depth + 1);
    }
  return mark;
}

MrDesign *
mr_design_open (const char *path, GError **error)
{
  g_autofree char *absolute = path != NULL ? g_canonicalize_filename (path, NULL) : NULL;
  guint64 mark = path != NULL ? take_mark (absolute, 0) : 0;
  MrWorkspace *workspace = mr_workspace_open (path, error);

  if (workspace == NULL)
    return NULL;
  if (path == NULL)
    mark = take_mark (mr_workspace_get_path (workspace), 0);
  return g_memdup2 (&(MrDesign){ workspace, mark, mark }, sizeof (MrDesign));
}

void
mr_design_free (MrDesign *self)
{
  mr_workspace_free (self->workspace);
  g_free (self);
}

const MrWorkspace *
mr_design_get_workspace (const MrDesign *self)
{
  return self->workspace;
}

gboolean
mr_design_refresh (MrDesign *self, GError **error)
{
  const char *path = mr_workspace_get_path (self->workspace);
  guint64 before = self->seen;
  g_autoptr (MrWorkspace) fresh = NULL;

  self->seen = take_mark (path, 0);
  if (self->seen == self->read)
    {
      g_autoptr (GArray) changes = mr_workspace_refresh (self->workspace, error);

      return changes != NULL && changes->len > 0;
    }
  if (self->seen != before)
    return FALSE;
  fresh = mr_workspace_open (path, error);
  if (fresh != NULL && take_mark (path, 0) != self->seen)
    return FALSE;
  self->read = self->seen;
  if (fresh == NULL)
    return FALSE;
  mr_workspace_free (self->workspace);
  self->workspace = g_steal_pointer (&fresh);
  return TRUE;
}

GVariant *
mr_design_pack (const MrProject *project)
{
  GVariantBuilder objects = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(usay)"));

  for (guint kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    for (guint i = 0; i < mr_project_list (project, kind)->len; i++)
      {
        const MrObject *object = mr_project_list (project, kind)->pdata[i];
        g_autofree char *xml = mr_object_to_xml (object);

        g_variant_builder_add (&objects, "(us^ay)", kind, object->name, xml);
      }
  return g_variant_ref_sink (
      mr_body_new ("vvv", "folder", g_variant_new_bytestring (mr_project_get_folder (project)),
                   "objects", g_variant_builder_end (&objects), "schemas", mr_xsd_sources_pack ()));
}

MrProject *
mr_design_unpack (GVariant *body, const MrProject *before)
{
  g_autoptr (GVariantIter) objects = NULL;
  g_autoptr (GVariant) schemas =
      g_variant_lookup_value (body, "schemas", G_VARIANT_TYPE ("a(ayay)"));
  const char *folder = ".", *name, *xml;
  MrProject *project;
  guint kind;

  if (schemas != NULL)
    mr_xsd_sources_unpack (schemas);
  g_variant_lookup (body, "folder", "^&ay", &folder);
  project = mr_project_new (folder);
  if (!g_variant_lookup (body, "objects", "a(usay)", &objects))
    return project;
  while (g_variant_iter_next (objects, "(u&s^&ay)", &kind, &name, &xml))
    {
      gconstpointer old = before != NULL ? mr_project_get (before, kind, name) : NULL;
      g_autofree char *old_xml = old != NULL ? mr_object_to_xml (old) : NULL;
      gpointer object = g_strcmp0 (old_xml, xml) == 0
                            ? mr_object_ref (old)
                            : mr_object_from_xml (kind, name, name, xml, strlen (xml), NULL);

      if (object != NULL)
        mr_project_put (project, object);
    }
  return project;
}
