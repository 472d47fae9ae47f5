#include "run/review/mr-schema-marks.h"

#include "drivers/document/mr-xsd-source.h"
#include "run/review/mr-git.h"
#include "store/mr-export.h"

/* Returns: (transfer full) (nullable). A revision is taken to need the files that are needed now:
 * to need others, one of those must differ. */
static char *
dup_mark (const char *root, const char *revision)
{
  g_autoptr (GHashTable) sources = mr_export_files_new ();
  GHashTableIter iter;
  gpointer path, source;
  guint64 sum = 0;

  if (!mr_xsd_sources_gather (root, sources, NULL) && revision == NULL)
    return NULL;
  if (!g_hash_table_contains (sources, root))
    mr_export_files_add (sources, root, "", 0);
  for (g_hash_table_iter_init (&iter, sources); g_hash_table_iter_next (&iter, &path, &source);)
    {
      g_autoptr (GBytes) former = revision != NULL ? mr_git_read_file (revision, path) : NULL;
      /* A file that git does not keep has no other version. */
      g_autofree char *hash =
          g_compute_checksum_for_bytes (G_CHECKSUM_SHA256, former != NULL ? former : source);

      hash[12] = '\0';
      sum += g_ascii_strtoull (hash, NULL, 16);
    }
  return g_strdup_printf ("%" G_GINT64_MODIFIER "x", sum);
}

GHashTable *
mr_schema_marks_new (const MrProject *project, const char *revision)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  g_autofree char *home = g_canonicalize_filename (mr_project_get_folder (project), NULL);
  GHashTable *marks = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  for (guint i = 0; i < datastores->len; i++)
    {
      const char *schema = mr_object_get (datastores->pdata[i], "schema");
      g_autofree char *root = schema != NULL ? g_canonicalize_filename (schema, home) : NULL;

      if (schema != NULL && !g_hash_table_contains (marks, schema))
        g_hash_table_insert (marks, g_strdup (schema), dup_mark (root, revision));
    }
  return marks;
}

GHashTable *
mr_schema_marks_new_frozen (const MrProject *project, GHashTable *schemas)
{
  GHashTable *marks;

  mr_xsd_sources_pin (schemas);
  marks = mr_schema_marks_new (project, NULL);
  mr_xsd_sources_unpin (schemas);
  return marks;
}

MrProject *
mr_schema_marks_show (const MrProject *project, GHashTable *marks, GHashTable *others)
{
  const GPtrArray *datastores = mr_project_list (project, MR_OBJECT_DATASTORE);
  MrProject *shown = mr_project_copy (project);

  for (guint i = 0; i < datastores->len; i++)
    {
      const char *schema = mr_object_get (datastores->pdata[i], "schema");
      const char *mark = schema != NULL ? g_hash_table_lookup (marks, schema) : NULL;
      const char *other = schema != NULL ? g_hash_table_lookup (others, schema) : NULL;
      g_autofree char *text = NULL;
      MrObject *copy;

      if (mark == NULL || other == NULL || g_str_equal (mark, other))
        continue;
      text = g_strdup_printf (_ ("%s, with the contents %s"), schema, mark);
      copy = mr_object_copy (datastores->pdata[i]);
      mr_properties_set (copy->properties, "schema", text);
      mr_project_put (shown, copy);
    }
  return shown;
}
