#include "run/agent/mr-job-status.h"

#include "base/mr-quoting.h"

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
  MEMBER ("rejected", rejected),
  MEMBER ("rejected_total", counts.rejected),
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
  self->lag = self->rejected = -1;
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

MrJobStatus *
mr_job_status_copy (const MrJobStatus *self)
{
  MrJobStatus *copy = g_memdup2 (self, sizeof *self);

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    G_STRUCT_MEMBER (char *, copy, texts[i].offset) =
        g_strdup (G_STRUCT_MEMBER (char *, self, texts[i].offset));
  copy->mappings = g_strdupv (self->mappings);
  return copy;
}

GVariant *
mr_job_status_pack (const MrJobStatus *self)
{
  const char *words[G_N_ELEMENTS (texts)];
  gint64 figures[G_N_ELEMENTS (numbers)];

  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    words[i] = G_STRUCT_MEMBER (char *, self, texts[i].offset);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    figures[i] = G_STRUCT_MEMBER (gint64, self, numbers[i].offset);
  return g_variant_new ("(u^as@as@ax)", self->state, self->mappings,
                        g_variant_new_strv (words, G_N_ELEMENTS (words)),
                        g_variant_new_fixed_array (G_VARIANT_TYPE_INT64, figures,
                                                   G_N_ELEMENTS (figures), sizeof *figures));
}

MrJobStatus *
mr_job_status_unpack (GVariant *packed)
{
  MrJobStatus *self = g_new0 (MrJobStatus, 1);
  g_autofree const char **words = NULL;
  g_autoptr (GVariant) array = NULL;
  const gint64 *figures;
  gsize n_words, n_figures;
  guint32 state;

  g_variant_get (packed, "(u^as^a&s@ax)", &state, &self->mappings, &words, &array);
  self->state = MIN (state, MR_JOB_STOPPED);
  n_words = g_strv_length ((GStrv) words);
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    G_STRUCT_MEMBER (char *, self, texts[i].offset) = g_strdup (i < n_words ? words[i] : "");
  figures = g_variant_get_fixed_array (array, &n_figures, sizeof *figures);
  for (gsize i = 0; i < MIN (n_figures, G_N_ELEMENTS (numbers)); i++)
    G_STRUCT_MEMBER (gint64, self, numbers[i].offset) = figures[i];
  return self;
}

void
mr_job_status_append_json (const MrJobStatus *self, GString *out)
{
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    {
      g_string_append_printf (out, "%c\"%s\":", i == 0 ? '{' : ',', texts[i].key);
      mr_json_append_text (out, G_STRUCT_MEMBER (char *, self, texts[i].offset));
    }
  g_string_append (out, ",\"mappings\":[");
  for (guint i = 0; self->mappings[i] != NULL; i++)
    mr_json_append_text (g_string_append (out, i > 0 ? "," : ""), self->mappings[i]);
  g_string_append_printf (out, "],\"state\":\"%s\"", state_names[self->state]);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_string_append_printf (out, ",\"%s\":%" G_GINT64_FORMAT, numbers[i].key,
                            G_STRUCT_MEMBER (gint64, self, numbers[i].offset));
  g_string_append_c (out, '}');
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
