/* When an agent would next run a mapping or a workflow. */
#pragma once

#include "model/mr-project.h"

typedef struct
{
  char *summary; /* a sentence or two */
  GStrv times;   /* the next few, in the zone of the schedule */
} MrForecast;

void mr_forecast_free (MrForecast *self);

/* Fails on a schedule that an agent would refuse. It asks the agents in @state, whose beat an
 * interval keeps, and so it blocks. */
MrForecast *mr_forecast_new (const MrProject *project, const char *name, const char *context,
                             const char *state, GError **error);
