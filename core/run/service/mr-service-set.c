#include "run/service/mr-service-set.h"

#include "drivers/mr-location.h"
#include "run/service/mr-service-token.h"

static gboolean
was_open (const MrServiceSet *before, const MrService *service)
{
  for (guint i = 0; before != NULL && i < before->open->len; i++)
    {
      const MrService *former = before->open->pdata[i];

      if (g_str_equal (former->name, service->name)
          && g_str_equal (former->mapping->object.name, service->mapping->object.name))
        return TRUE;
    }
  return FALSE;
}

static gboolean
check_unshared (const MrProject *project, const MrService *service, const char *const *tokens,
                GError **error)
{
  const GPtrArray *all = mr_project_list (project, MR_OBJECT_MAPPING);

  for (guint i = 0; i < all->len; i++)
    if (all->pdata[i] != service->mapping && mr_mapping_is_published (all->pdata[i]))
      {
        const char *name = mr_object_get (all->pdata[i], "service");
        g_auto (GStrv) theirs =
            mr_service_name_is_valid (name) ? mr_service_dup_tokens (name, NULL) : NULL;

        for (guint t = 0; theirs != NULL && theirs[t] != NULL; t++)
          if (g_strv_contains (tokens, theirs[t]))
            return mr_fail (error, MR_ERROR_REFUSED,
                            _ ("The service “%s” has the same token. Give each its own."), name);
      }
  return TRUE;
}

static gboolean
open_service (MrServiceSet *self, const MrMapping *mapping, const char *reserved,
              const MrServiceSet *before, GError **error)
{
  const MrProject *project = mr_query_engine_get_project (self->engine);
  g_autoptr (MrService) service = mr_service_new (project, mapping, error);
  g_auto (GStrv) tokens = service != NULL ? mr_service_dup_tokens (service->name, error) : NULL;
  GArray *digests;

  if (tokens == NULL)
    return FALSE;
  if (g_strv_contains ((const char *const *) tokens, reserved))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Its token also controls the agent. Give it one of its own."));
  if (!was_open (before, service)
      && (!mr_service_check (project, mapping, error)
          || !check_unshared (project, service, (const char *const *) tokens, error)))
    return FALSE;
  digests = g_array_new (FALSE, FALSE, sizeof (MrTokenDigest));
  for (guint i = 0; tokens[i] != NULL; i++)
    {
      MrTokenDigest digest = mr_token_digest (tokens[i]);

      g_array_append_val (digests, digest);
    }
  g_ptr_array_add (self->tokens, digests);
  g_ptr_array_add (self->open, g_steal_pointer (&service));
  return TRUE;
}

MrServiceSet *
mr_service_set_new (const MrProject *project, const char *context, MrNavigator *navigator,
                    const char *reserved, const MrServiceSet *before)
{
  const GPtrArray *mappings = mr_project_list (project, MR_OBJECT_MAPPING);
  MrServiceSet *self = g_atomic_rc_box_new0 (MrServiceSet);
  MrQueryOptions options = { 0 };

  self->context = g_strdup (context);
  /* Without a zone the engine fails each query, and says why. */
  self->zone = mr_context_dup_zone (project, context, NULL);
  mr_navigator_attach (navigator, &options);
  self->engine =
      mr_query_engine_new (project, &(MrRunOptions){ .context = self->context }, &options);
  self->writer = mr_query_engine_new (project, &(MrRunOptions){ .context = self->context }, NULL);
  self->open = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_service_free);
  self->tokens = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  self->problems = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < mappings->len; i++)
    {
      const MrMapping *mapping = mappings->pdata[i];
      g_autoptr (GError) failure = NULL;

      if (mr_mapping_is_published (mapping)
          && !open_service (self, mapping, reserved, before, &failure))
        g_ptr_array_add (self->problems,
                         g_strdup_printf (_ ("The service of mapping “%s” is closed. %s"),
                                          mapping->object.name, failure->message));
    }
  return self;
}

MrServiceSet *
mr_service_set_ref (MrServiceSet *self)
{
  return g_atomic_rc_box_acquire (self);
}

static void
clear (gpointer data)
{
  MrServiceSet *self = data;

  g_ptr_array_unref (self->problems);
  g_ptr_array_unref (self->tokens);
  g_ptr_array_unref (self->open);
  mr_query_engine_free (self->engine);
  mr_query_engine_free (self->writer);
  g_clear_pointer (&self->zone, g_time_zone_unref);
  g_free (self->context);
}

void
mr_service_set_unref (MrServiceSet *self)
{
  g_atomic_rc_box_release_full (self, clear);
}

const MrService *
mr_service_set_unlock (const MrServiceSet *self, const char *name, const char *token)
{
  MrTokenDigest digest = mr_token_digest (token);

  for (guint i = 0; i < self->open->len; i++)
    {
      const MrService *service = self->open->pdata[i];
      const GArray *digests = self->tokens->pdata[i];
      gboolean fits = FALSE;

      if (!g_str_equal (service->name, name))
        continue;
      for (guint t = 0; t < digests->len; t++)
        fits |= mr_token_digest_equal (&digest, &g_array_index (digests, MrTokenDigest, t));
      return fits ? service : NULL;
    }
  return NULL;
}
