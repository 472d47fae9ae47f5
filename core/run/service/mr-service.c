#include "run/service/mr-service.h"

#include "base/mr-duration.h"
#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "run/query/mr-query.h"
#include "run/service/mr-service-token.h"

gboolean
mr_mapping_is_published (const MrMapping *mapping)
{
  const char *name = mr_object_get (mapping, "service");

  return name != NULL && *name != '\0';
}

GHashTable *
mr_claims_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                (GDestroyNotify) g_ptr_array_unref);
}

void
mr_claims_add (GHashTable *claims, const char *text, const MrMapping *mapping)
{
  if (!g_hash_table_contains (claims, text))
    g_hash_table_insert (claims, g_strdup (text), g_ptr_array_new ());
  g_ptr_array_add (g_hash_table_lookup (claims, text), (gpointer) mapping);
}

const MrMapping *
mr_claims_find_rival (GHashTable *claims, const char *text, const MrMapping *mapping)
{
  const GPtrArray *all = g_hash_table_lookup (claims, text);

  for (guint i = 0; all != NULL && i < all->len; i++)
    if (all->pdata[i] != mapping)
      return all->pdata[i];
  return NULL;
}

MrServiceIndex *
mr_service_index_new (const MrProject *project)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  MrServiceIndex *self = g_new (MrServiceIndex, 1);

  *self = (MrServiceIndex){ project, mr_claims_new (), mr_claims_new () };
  for (guint i = 0; i < all->len; i++)
    {
      const MrMapping *mapping = all->pdata[i];
      g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

      for (guint t = 0; t < targets->len; t++)
        mr_claims_add (self->targets, targets->pdata[t], mapping);
      if (mr_mapping_is_published (mapping))
        mr_claims_add (self->names, mr_object_get (mapping, "service"), mapping);
    }
  return self;
}

void
mr_service_index_free (MrServiceIndex *self)
{
  g_hash_table_unref (self->targets);
  g_hash_table_unref (self->names);
  g_free (self);
}

/* A target that is shared would show rows that nobody chose to publish. */
static const MrDatastore *
find_shown (const MrServiceIndex *index, const MrMapping *mapping, GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (index->project, mapping);
  const MrMapping *rival;

  if (targets->len != 1)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("A service shows exactly one target. Publish a virtual mapping that "
                            "reads the one that you mean."));
  if ((rival = mr_claims_find_rival (index->targets, targets->pdata[0], mapping)) != NULL)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Its service would also show the rows of “%s”, which has the same "
                            "target. Publish a virtual mapping that reads the rows that you "
                            "mean."),
                         rival->object.name);
  return mr_project_find (index->project, MR_OBJECT_DATASTORE, targets->pdata[0], error);
}

static gboolean
read_settings (MrService *self, GError **error)
{
  const MrProperties *properties = self->mapping->object.properties;
  const char *age = mr_properties_get (properties, "service-max-age");

  if (!mr_service_name_is_valid (self->name))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The name of its service goes into a URL and an environment variable. Use "
                       "up to 64 small ASCII letters, digits and underscores."));
  /* Whether each change can pass is for write-through to say, but all would fail without these. */
  self->writes = mr_properties_get_boolean (properties, "service-writes")
                 && mr_properties_get_boolean (properties, "write-through")
                 && mr_mapping_is_virtual (self->mapping);
  self->max_rows =
      (guint) g_ascii_strtoull (mr_properties_get (properties, "service-rows"), NULL, 10);
  self->max_requests =
      (guint) g_ascii_strtoull (mr_properties_get (properties, "service-requests"), NULL, 10);
  return mr_duration_parse (mr_properties_get (properties, "service-timeout"), &self->time_limit,
                            error)
         && (age == NULL || mr_duration_parse (age, &self->max_age, error));
}

MrService *
mr_service_new (const MrServiceIndex *index, const MrMapping *mapping, GError **error)
{
  g_autoptr (MrService) self = g_new0 (MrService, 1);
  g_auto (GStrv) key = NULL;

  self->name = mr_object_get (mapping, "service");
  self->mapping = mapping;
  self->key = g_ptr_array_new ();
  if (!read_settings (self, error) || (self->shown = find_shown (index, mapping, error)) == NULL)
    return NULL;
  self->table = mr_query_format_datastore (self->shown);
  key = mr_datastore_dup_key (self->shown);
  for (guint i = 0; key[i] != NULL; i++)
    {
      const MrColumn *column = mr_service_find_column (self, key[i], error);

      if (column == NULL)
        return NULL;
      g_ptr_array_add (self->key, (gpointer) column);
    }
  return g_steal_pointer (&self);
}

void
mr_service_free (MrService *self)
{
  g_ptr_array_unref (self->key);
  g_free (self->table);
  g_free (self);
}

gboolean
mr_service_check (const MrServiceIndex *index, const MrMapping *mapping, GError **error)
{
  g_autoptr (MrService) service = NULL;
  const MrMapping *rival;

  if (!mr_mapping_is_published (mapping))
    return TRUE;
  if ((service = mr_service_new (index, mapping, error)) == NULL)
    return FALSE;
  if ((rival = mr_claims_find_rival (index->names, service->name, mapping)) != NULL)
    return mr_fail (error, MR_ERROR_EXISTS,
                    _ ("The mapping “%s” is also published as “%s”. Give each service a name of "
                       "its own."),
                    rival->object.name, service->name);
  return TRUE;
}

const MrColumn *
mr_service_find_column (const MrService *self, const char *name, GError **error)
{
  const MrColumn *column = mr_datastore_find_column (self->shown, name);
  g_autofree char *hint = NULL;

  if (column != NULL)
    return column;
  hint = strlen (name) < 256 ? mr_name_suggest (self->shown->columns, mr_column_get_name, name)
                             : g_strdup ("");
  return mr_fail_null (error, MR_ERROR_USAGE, _ ("The service has no column “%s”.%s"), name, hint);
}
