#include "run/http/mr-api-form.h"

#include "base/mr-names.h"
#include "mr-config.h"
#include "run/agent/mr-channel.h"

#define REPORT(member) G_STRUCT_OFFSET (MrReport, member)
#define JOB(member) G_STRUCT_OFFSET (MrJobStatus, member)

static const struct
{
  const char *key;
  glong offset;
} numbers[] = {
  { "id", REPORT (id) },
  { "started", REPORT (started) },
  { "duration", REPORT (duration) },
  { "read", REPORT (counts.read) },
  { "inserted", REPORT (counts.inserted) },
  { "updated", REPORT (counts.updated) },
  { "deleted", REPORT (counts.deleted) },
  { "rejected", REPORT (counts.rejected) },
  { "captured", REPORT (counts.captured) },
};

const char *
mr_api_get_verb (MrControl control)
{
  return control == MR_CONTROL_START ? "start" : control == MR_CONTROL_STOP ? "stop" : "restart";
}

GVariant *
mr_report_to_variant (const MrReport *self)
{
  GVariantBuilder steps = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("av"));
  g_autoptr (GVariant) texts = g_variant_ref_sink (
      mr_body_new ("sssss", "mapping", self->mapping, "context", self->context, "strategy",
                   self->is_workflow ? "workflow" : mr_strategy_get_name (self->strategy), "status",
                   mr_status_get_name (self->status), "error", self->error));
  GVariantDict all;

  for (guint i = 0; i < self->steps->len; i++)
    {
      const MrStepReport *step = self->steps->pdata[i];

      g_variant_builder_add (&steps, "v",
                             mr_body_new ("sssxxss", "name", step->name, "place", step->place,
                                          "sql", step->sql, "rows", step->rows, "duration",
                                          step->duration, "error", step->error, "outcome",
                                          mr_outcome_get_name (step->outcome)));
    }
  g_variant_dict_init (&all, texts);
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    g_variant_dict_insert (&all, numbers[i].key, "x",
                           G_STRUCT_MEMBER (gint64, self, numbers[i].offset));
  g_variant_dict_insert_value (&all, "steps", g_variant_builder_end (&steps));
  return g_variant_dict_end (&all);
}

GPtrArray *
mr_api_list_objects (GVariant *object, const char *key)
{
  g_autoptr (GVariant) items = g_variant_lookup_value (object, key, G_VARIANT_TYPE ("av"));
  GPtrArray *objects = g_ptr_array_new_with_free_func ((GDestroyNotify) g_variant_unref);

  for (gsize i = 0; items != NULL && i < g_variant_n_children (items); i++)
    {
      g_autoptr (GVariant) item = NULL;

      g_variant_get_child (items, i, "v", &item);
      if (g_variant_is_of_type (item, G_VARIANT_TYPE_VARDICT))
        g_ptr_array_add (objects, g_steal_pointer (&item));
    }
  return objects;
}

static char *
dup_error (GVariant *body)
{
  const char *text = mr_body_get_text (body, "error");

  return *text != '\0' ? g_strdup (text) : NULL;
}

MrReport *
mr_report_from_variant (GVariant *variant)
{
  MrReport *self = mr_report_new (mr_body_get_text (variant, "mapping"));
  g_autoptr (GPtrArray) steps = mr_api_list_objects (variant, "steps");

  mr_set_string (&self->context, mr_body_get_text (variant, "context"));
  self->error = dup_error (variant);
  self->is_workflow = g_str_equal (mr_body_get_text (variant, "strategy"), "workflow");
  mr_strategy_parse (mr_body_get_text (variant, "strategy"), &self->strategy, NULL);
  for (MrStatus status = 0; status <= MR_STATUS_STOPPED; status++)
    if (g_str_equal (mr_body_get_text (variant, "status"), mr_status_get_name (status)))
      self->status = status;
  for (gsize i = 0; i < G_N_ELEMENTS (numbers); i++)
    G_STRUCT_MEMBER (gint64, self, numbers[i].offset) =
        mr_body_get_number (variant, numbers[i].key);
  for (guint i = 0; i < steps->len; i++)
    {
      GVariant *body = steps->pdata[i];
      MrStepReport *step =
          mr_report_add_step (self, mr_body_get_text (body, "name"),
                              mr_body_get_text (body, "place"), mr_body_get_text (body, "sql"));

      step->rows = mr_body_get_number (body, "rows");
      step->duration = mr_body_get_number (body, "duration");
      step->error = dup_error (body);
      for (MrStepOutcome outcome = MR_OUTCOME_NONE; outcome <= MR_OUTCOME_KEPT; outcome++)
        if (g_str_equal (mr_body_get_text (body, "outcome"), mr_outcome_get_name (outcome)))
          step->outcome = outcome;
    }
  return self;
}

char *
mr_api_format_status (const GPtrArray *jobs)
{
  GString *out = g_string_new ("{\"version\":\"" MR_VERSION "\",\"jobs\":[");

  for (guint i = 0; i < jobs->len; i++)
    mr_job_status_append_json (jobs->pdata[i], g_string_append (out, i > 0 ? "," : ""));
  return g_string_free (g_string_append (out, "]}\n"), FALSE);
}

/* Appends a sample up to the end of its first label. That is not "job", which Prometheus sets. */
static void
start_sample (GString *out, const char *metric, const MrJobStatus *job)
{
  g_string_append_printf (out, "millrace_job_%s{name=\"", metric);
  for (const char *p = job->name; *p != '\0'; p++)
    {
      if (*p == '"' || *p == '\\')
        g_string_append_c (out, '\\');
      g_string_append_c (out, *p);
    }
  g_string_append_c (out, '"');
}

static void
start_metric (GString *out, const char *metric, const char *help)
{
  g_string_append_printf (out, "# HELP millrace_job_%s %s\n# TYPE millrace_job_%s %s\n", metric,
                          help, metric, g_str_has_suffix (metric, "_total") ? "counter" : "gauge");
}

char *
mr_api_format_metrics (const GPtrArray *jobs)
{
  static const struct
  {
    const char *name, *help;
    glong offset;
  } metrics[] = {
    { "lag_seconds", "How far its targets are behind.", JOB (lag) },
    { "duration_seconds", "Of its last cycle or run.", JOB (duration) },
    { "success_timestamp_seconds", "When it last ended well, or 0.", JOB (succeeded) },
    { "cycles_total", "Cycles and runs.", JOB (cycles) },
    { "failures_total", "Cycles and runs that failed.", JOB (failures) },
    { "restarts_total", "Workers that it lost.", JOB (restarts) },
    { "rows_read_total", "Rows read.", JOB (counts.read) },
    { "rows_inserted_total", "Rows inserted.", JOB (counts.inserted) },
    { "rows_updated_total", "Rows updated.", JOB (counts.updated) },
    { "rows_deleted_total", "Rows deleted.", JOB (counts.deleted) },
    { "rows_rejected_total", "Rows rejected.", JOB (counts.rejected) },
  };
  GString *out = g_string_new ("# HELP millrace_build_info The version of the agent.\n"
                               "# TYPE millrace_build_info gauge\n"
                               "millrace_build_info{version=\"" MR_VERSION "\"} 1\n");

  start_metric (out, "state", "1 for the state that it is in.");
  for (guint j = 0; j < jobs->len; j++)
    for (MrJobState state = 0; state <= MR_JOB_STOPPED; state++)
      {
        const MrJobStatus *job = jobs->pdata[j];

        start_sample (out, "state", job);
        g_string_append_printf (out, ",state=\"%s\"} %d\n", mr_job_state_get_name (state),
                                job->state == state);
      }
  for (gsize i = 0; i < G_N_ELEMENTS (metrics); i++)
    {
      start_metric (out, metrics[i].name, metrics[i].help);
      for (guint j = 0; j < jobs->len; j++)
        {
          gint64 value = G_STRUCT_MEMBER (gint64, jobs->pdata[j], metrics[i].offset);

          if (value < 0)
            continue;
          start_sample (out, metrics[i].name, jobs->pdata[j]);
          if (g_str_has_suffix (metrics[i].name, "_seconds"))
            g_string_append_printf (out, "} %" G_GINT64_FORMAT ".%06d\n", value / G_USEC_PER_SEC,
                                    (int) (value % G_USEC_PER_SEC));
          else
            g_string_append_printf (out, "} %" G_GINT64_FORMAT "\n", value);
        }
    }
  return g_string_free (out, FALSE);
}
