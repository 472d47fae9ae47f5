#include "run/agent/mr-job-status.h"

typedef struct
{
  const char *key;
  glong offset;
} Member;

#define MEMBER(key, member)                                                                        \
  {                                                                                                \
    key, G_STRUCT_OFFSET (MrJobStatus, member)                                                     \
  }

static const Member texts[] = {
  MEMBER ("name", name),   MEMBER ("strategy", strategy), MEMBER ("schedule", schedule),
  MEMBER ("error", error), MEMBER ("note", note),
};

static const Member numbers[] = {
  MEMBER ("since", since),
  MEMBER ("next", next),
  MEMBER ("succeeded", succeeded),
  MEMBER ("lag", lag),
  MEMBER ("duration", duration),
  MEMBER ("rate", rate),
  MEMBER ("cycles", cycles),
  MEMBER ("failures", failures),
  MEMBER ("restarts", restarts),
  MEMBER ("read", counts.read),
  MEMBER ("inserted", counts.inserted),
  MEMBER ("updated", counts.updated),
  MEMBER ("deleted", counts.deleted),
  MEMBER ("rejected", counts.rejected),
  MEMBER ("run", run),
  MEMBER ("worker", worker),
};

static const char *const state_names[] = {
  [MR_JOB_STANDBY] = "standby", [MR_JOB_SCHEDULED] = "scheduled", [MR_JOB_WAITING] = "waiting",
  [MR_JOB_RUNNING] = "running", [MR_JOB_IDLE] = "idle",           [MR_JOB_FAILING] = "failing",
  [MR_JOB_STOPPED] = "stopped",
};

const char *
mr_job_state_get_name (MrJobState state)
{
  return state_names[state];
}

MrJobStatus *
mr_job_status_new (const char *name)
{
  MrJobStatus *self = g_new0 (MrJobStatus, 1);

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    G_STRUCT_MEMBER (char *, self, texts[i].offset) = g_strdup (i == 0 ? name : "");
  self->mappings = g_new0 (char *, 1);
  self->lag = -1;
  return self;
}

void
mr_job_status_free (MrJobStatus *self)
{
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (G_STRUCT_MEMBER (char *, self, texts[i].offset));
  g_strfreev (self->mappings);
  g_free (self);
}

GVariant *
mr_job_status_to_variant (const MrJobStatus *self)
{
  GVariantBuilder all = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE_VARDICT);

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_variant_builder_add (&all, "{sv}", texts[i].key,
                           g_variant_new_string (G_STRUCT_MEMBER (char *, self, texts[i].offset)));
  g_variant_builder_add (&all, "{sv}", "mappings",
                         g_variant_new_strv ((const char *const *) self->mappings, -1));
  g_variant_builder_add (&all, "{sv}", "state", g_variant_new_string (state_names[self->state]));
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_variant_builder_add (&all, "{sv}", numbers[i].key,
                           g_variant_new_int64 (G_STRUCT_MEMBER (gint64, self, numbers[i].offset)));
  return g_variant_builder_end (&all);
}

MrJobStatus *
mr_job_status_from_variant (GVariant *variant)
{
  MrJobStatus *self = mr_job_status_new ("");
  g_autoptr (GVariantDict) members = g_variant_dict_new (variant);
  const char *text;
  GStrv mappings;

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    if (g_variant_dict_lookup (members, texts[i].key, "&s", &text))
      {
        g_free (G_STRUCT_MEMBER (char *, self, texts[i].offset));
        G_STRUCT_MEMBER (char *, self, texts[i].offset) = g_strdup (text);
      }
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_variant_dict_lookup (members, numbers[i].key, "x",
                           G_STRUCT_MEMBER_P (self, numbers[i].offset));
  if (g_variant_dict_lookup (members, "mappings", "^as", &mappings))
    {
      g_strfreev (self->mappings);
      self->mappings = mappings;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (state_names); i++)
    if (g_variant_dict_lookup (members, "state", "&s", &text) && g_str_equal (text, state_names[i]))
      self->state = (MrJobState) i;
  return self;
}
