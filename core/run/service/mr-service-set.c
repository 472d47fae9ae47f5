#include "run/service/mr-service-set.h"

#include "drivers/mr-location.h"
#include "run/service/mr-service-token.h"

/* What is worked out once for all services of a design. */
typedef struct
{
  const MrServiceIndex *index;
  GHashTable *tokens;   /* the claims to them */
  GHashTable *was_open; /* the name of a service -> that of its mapping */
  const char *reserved;
} Survey;

static GHashTable *
index_open (const MrServiceSet *before)
{
  GHashTable *names = g_hash_table_new (g_str_hash, g_str_equal);

  for (guint i = 0; before != NULL && i < before->open->len; i++)
    {
      const MrService *former = before->open->pdata[i];

      g_hash_table_insert (names, (char *) former->name, former->mapping->object.name);
    }
  return names;
}

static GHashTable *
index_tokens (const GPtrArray *mappings)
{
  GHashTable *claims = mr_claims_new ();

  for (guint i = 0; i < mappings->len; i++)
    {
      const char *name = mr_object_get (mappings->pdata[i], "service");
      g_auto (GStrv) tokens = name != NULL && mr_service_name_is_valid (name)
                                  ? mr_service_dup_tokens (name, NULL)
                                  : NULL;

      for (guint t = 0; tokens != NULL && tokens[t] != NULL; t++)
        mr_claims_add (claims, tokens[t], mappings->pdata[i]);
    }
  return claims;
}

static gboolean
check_unshared (const Survey *survey, const MrMapping *mapping, GStrv tokens, GError **error)
{
  const MrMapping *rival;

  for (guint t = 0; tokens[t] != NULL; t++)
    if ((rival = mr_claims_find_rival (survey->tokens, tokens[t], mapping)) != NULL)
      return mr_fail (error, MR_ERROR_REFUSED,
                      _ ("The service “%s” has the same token. Give each its own."),
                      mr_object_get (rival, "service"));
  return TRUE;
}

static gboolean
open_service (MrServiceSet *self, const MrMapping *mapping, const Survey *survey, GError **error)
{
  g_autoptr (MrService) service = mr_service_new (survey->index, mapping, error);
  g_auto (GStrv) tokens = service != NULL ? mr_service_dup_tokens (service->name, error) : NULL;
  GArray *digests;

  if (tokens == NULL)
    return FALSE;
  if (g_strv_contains ((const char *const *) tokens, survey->reserved))
    return mr_fail (error, MR_ERROR_REFUSED,
                    _ ("Its token also controls the agent. Give it one of its own."));
  if (g_strcmp0 (g_hash_table_lookup (survey->was_open, service->name), mapping->object.name) != 0
      && (!mr_service_check (survey->index, mapping, error)
          || !check_unshared (survey, mapping, tokens, error)))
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
  g_autoptr (MrServiceIndex) index = mr_service_index_new (project);
  g_autoptr (GHashTable) tokens = index_tokens (mappings), was_open = index_open (before);
  Survey survey = { index, tokens, was_open, reserved };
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

      if (mr_mapping_is_published (mapping) && !open_service (self, mapping, &survey, &failure))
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
