#include "panels/mr-pulse.h"

MrBeat
mr_pulse_get (const MrPulse *self, gint64 second)
{
  const MrBeat *beat = &self->beats[second % MR_PULSE_SECONDS];

  return beat->second == second ? *beat : (MrBeat){ .second = second };
}

static MrBeat *
claim (MrPulse *self, gint64 second)
{
  MrBeat *beat = &self->beats[second % MR_PULSE_SECONDS];

  *beat = mr_pulse_get (self, second);
  return beat;
}

void
mr_pulse_add_cycle (MrPulse *self, gint64 second, const MrCycleNews *news)
{
  MrBeat *beat = claim (self, second);

  beat->written += news->counts.inserted + news->counts.updated + news->counts.deleted;
  if (news->member > 0)
    return;
  beat->cycles++;
  beat->changes += news->changes;
  beat->lag = MAX (beat->lag, news->lag);
}

void
mr_pulse_add_failure (MrPulse *self, gint64 second)
{
  claim (self, second)->failed = TRUE;
}
