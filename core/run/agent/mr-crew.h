/* An agent's worker processes, as the agent sees them. */
#pragma once

#include "run/agent/mr-channel.h"

typedef struct _MrCrew MrCrew;
typedef struct _MrHand MrHand;

typedef struct
{
  /* A worker tells of one of its jobs. */
  void (*heard) (const char *job, const char *name, GVariant *body, gpointer data);
  /* The worker of @job is gone, without having ended it. */
  void (*lost) (const char *job, const char *why, gpointer data);
  gpointer data;
} MrCrewCallbacks;

/* @command is the program, followed by its whole argument list. */
MrCrew *mr_crew_new (const char *const *command, MrCrewCallbacks callbacks);
/* Kills any that are left. */
void mr_crew_free (MrCrew *self);

/* Takes @design, from mr_design_pack(), for the jobs that start from now on. */
void mr_crew_set_design (MrCrew *self, GVariant *design);
/* Takes a floating @order. Returns: (transfer none): the worker, which is valid until "ended" is
 * heard or the job is lost. A job that is @alone shares it with no other. */
MrHand *mr_crew_start (MrCrew *self, GVariant *order, gboolean alone, GError **error);
/* Call it once a second. It kills workers that have gone silent. */
void mr_crew_watch (MrCrew *self);
gboolean mr_crew_is_empty (const MrCrew *self);

GPid mr_hand_get_id (const MrHand *self);
void mr_hand_stop (MrHand *self, const char *job);
void mr_hand_kill (MrHand *self, const char *why);
