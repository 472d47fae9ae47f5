/* What the server and the client of the API agree on. */
#pragma once

#include "run/agent/mr-agent.h"

/* "start", "stop", "restart". */
const char *mr_api_get_verb (MrControl control);
/* Returns: (transfer floating): an a{sv}. */
GVariant *mr_report_to_variant (const MrReport *self);
/* Keys that are missing or of another type are left empty. */
MrReport *mr_report_from_variant (GVariant *variant);
/* Returns: (transfer full): the members @key of @object that are objects themselves. */
GPtrArray *mr_api_list_objects (GVariant *object, const char *key);
/* These return (transfer full) @jobs (MrJobStatus) as JSON, and in Prometheus's text format. */
char *mr_api_format_status (const GPtrArray *jobs);
char *mr_api_format_metrics (const GPtrArray *jobs);
