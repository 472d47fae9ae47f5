#include "drivers/document/mr-xsd-source.h"

#include "drivers/document/mr-xsd-files.h"
#include "drivers/mr-file-mark.h"

G_LOCK_DEFINE_STATIC (pins);
static GSList *pins; /* GHashTable, the latest first */
static guint n_changes;

void
mr_xsd_sources_pin (GHashTable *sources)
{
  G_LOCK (pins);
  pins = g_slist_prepend (pins, g_hash_table_ref (sources));
  n_changes++;
  G_UNLOCK (pins);
}

void
mr_xsd_sources_unpin (GHashTable *sources)
{
  G_LOCK (pins);
  pins = g_slist_remove (pins, sources);
  n_changes++;
  G_UNLOCK (pins);
  g_hash_table_unref (sources);
}

static void
pack_source (gpointer path, gpointer source, gpointer builder)
{
  g_variant_builder_add (builder, "(^ay@ay)", path,
                         g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, source, TRUE));
}

GVariant *
mr_xsd_sources_pack (void)
{
  GVariantBuilder builder = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ayay)"));

  G_LOCK (pins);
  if (pins != NULL)
    g_hash_table_foreach (pins->data, pack_source, &builder);
  G_UNLOCK (pins);
  return g_variant_builder_end (&builder);
}

void
mr_xsd_sources_unpack (GVariant *packed)
{
  static GHashTable *received;
  g_autoptr (GHashTable) sources =
      g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);

  for (gsize i = 0; i < g_variant_n_children (packed); i++)
    {
      g_autoptr (GVariant) source = NULL;
      char *path;

      g_variant_get_child (packed, i, "(^ay@ay)", &path, &source);
      g_hash_table_insert (sources, path, g_variant_get_data_as_bytes (source));
    }
  mr_xsd_sources_pin (sources);
  g_clear_pointer (&received, mr_xsd_sources_unpin);
  received = sources;
}

static GBytes *
dup_pinned (const char *path, guint *out_changes)
{
  GBytes *source = NULL;

  G_LOCK (pins);
  for (const GSList *l = pins; source == NULL && l != NULL; l = l->next)
    source = g_hash_table_lookup (l->data, path);
  if (source != NULL)
    g_bytes_ref (source);
  *out_changes = n_changes;
  G_UNLOCK (pins);
  return source;
}

GBytes *
mr_xsd_source_dup_pinned (const char *path)
{
  return dup_pinned (path, &(guint){ 0 });
}

gboolean
mr_xsd_source_exists (const char *path)
{
  g_autoptr (GBytes) source = mr_xsd_source_dup_pinned (path);

  return source != NULL || g_file_test (path, G_FILE_TEST_EXISTS);
}

char *
mr_xsd_source_dup_mark (const char *path, gboolean patient)
{
  guint changes;
  g_autoptr (GBytes) source = dup_pinned (path, &changes);

  return source != NULL ? g_strdup_printf ("pin %u", changes) : mr_file_mark_new (path, patient);
}

gboolean
mr_xsd_sources_gather (const char *path, GHashTable *sources, GError **error)
{
  g_autoptr (GPtrArray) files = NULL;
  xmlSchema *compiled;

  mr_xml_library_init ();
  if ((files = mr_xsd_files_load (path, &compiled, sources, error)) != NULL)
    xmlSchemaFree (compiled);
  return files != NULL;
}
