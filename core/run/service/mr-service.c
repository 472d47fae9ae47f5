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

/* A target that is shared would show rows that nobody chose to publish. */
static const MrDatastore *
find_shown (const MrProject *project, const MrMapping *mapping, GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (project, mapping);

  if (targets->len != 1)
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("A service shows exactly one target. Publish a virtual mapping that "
                            "reads the one that you mean."));
  for (guint i = 0; i < all->len; i++)
    {
      g_autoptr (GPtrArray) others = mr_mapping_list_targets (project, all->pdata[i]);

      if (all->pdata[i] != mapping
          && g_ptr_array_find_with_equal_func (others, targets->pdata[0], g_str_equal, NULL))
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("Its service would also show the rows of “%s”, which has the same "
                                "target. Publish a virtual mapping that reads the rows that you "
                                "mean."),
                             mr_object_get_name (all->pdata[i]));
    }
  return mr_project_find (project, MR_OBJECT_DATASTORE, targets->pdata[0], error);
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
mr_service_new (const MrProject *project, const MrMapping *mapping, GError **error)
{
  g_autoptr (MrService) self = g_new0 (MrService, 1);
  g_auto (GStrv) key = NULL;

  self->name = mr_object_get (mapping, "service");
  self->mapping = mapping;
  self->key = g_ptr_array_new ();
  if (!read_settings (self, error) || (self->shown = find_shown (project, mapping, error)) == NULL)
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
mr_service_check (const MrProject *project, const MrMapping *mapping, GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);
  g_autoptr (MrService) service = NULL;

  if (!mr_mapping_is_published (mapping))
    return TRUE;
  if ((service = mr_service_new (project, mapping, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    if (all->pdata[i] != mapping
        && g_strcmp0 (mr_object_get (all->pdata[i], "service"), service->name) == 0)
      return mr_fail (error, MR_ERROR_EXISTS,
                      _ ("The mapping “%s” is also published as “%s”. Give each service a name of "
                         "its own."),
                      mr_object_get_name (all->pdata[i]), service->name);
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
