/* A foreign key along which a database changes rows without a trace in its triggers or its log. */
#pragma once

#include "model/mr-datastore.h"

typedef struct
{
  char *name;
  MrDatastore *parent;   /* as described; the design need not have it */
  GPtrArray *columns;    /* MrColumn of the child… */
  GPtrArray *referenced; /* …and of the parent */
  gboolean follows;      /* new values in the parent are copied to the child */
  /* Capture takes a change to @referenced for the removal of the row, as it does a new identity. */
  gboolean severs;
} MrCascade;

/* Its arrays are empty, and free what is added to them. Takes @parent. */
MrCascade *mr_cascade_new (const char *name, MrDatastore *parent);
void mr_cascade_free (MrCascade *self);
/* Returns: (transfer full): what to call @parent among sources, which no datastore can be called.
 */
char *mr_cascade_dup_parent_name (const MrDatastore *parent);

/* A position of this name says that a cascade has disturbed its load group. */
#define MR_CASCADE_ALARM "disturbed by a cascade"
