/* Tells an OpenLineage consumer of the runs of mappings. Nothing here can fail a load. */
#pragma once

#include "run/mr-run.h"

typedef struct _MrHerald MrHerald;

/* Borrows @options. Returns: (nullable): NULL if no events are wanted. The calls below take that.
 */
MrHerald *mr_herald_new (const MrProject *project, const MrRunOptions *options);
/* Ends the real-time runs, and waits briefly for what is on its way. */
void mr_herald_free (MrHerald *self);

/* The reports of a real-time load follow each other within one run, until one of them fails. */
void mr_herald_begin (MrHerald *self, const MrReport *report);
void mr_herald_finish (MrHerald *self, const MrReport *report);
