#pragma once

#include "run/events/mr-replay.h"
#include "run/load/mr-sessions.h"
#include "run/rejects/mr-census.h"
#include "run/rejects/mr-omissions.h"

struct _MrSessions
{
  const MrProject *project;
  const MrRunOptions *options;
  GCancellable *cancellable;
  GTimeZone *zone;
  GHashTable *parameters;
  GHashTable *open;      /* a place's identity -> MrSession */
  GMutex mutex;          /* for that and the next, as a query connects to all its sources at once */
  GHashTable *described; /* a source's name -> MrDatastore, as it is now */
  GHashTable *fingerprints; /* a source's name -> the driver's, from before it was described */
  MrLogSupplier supply;
  gpointer supplier;
  MrReplay *replay;      /* (nullable) */
  MrSifter *sifter;      /* (nullable) */
  MrOmissions omissions; /* in its place */
  MrSuspects *suspects;  /* (nullable): only a loader runs the plans that need them */
};
