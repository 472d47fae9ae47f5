/* What the files of the lineage share. */
#pragma once

#include "model/mr-lineage.h"

/* What has a bearing on one column or on the rows of a node, at the sources: a GHashTable from
 * MrLineageField to its MrUse. Those of columns are shared, and never changed once they are. */
typedef GHashTable MrBearing;

/* The bearings of one node. */
typedef struct
{
  MrBearing *rows;
  GPtrArray *columns;  /* MrBearing */
  GPtrArray *formulas; /* (nullable elements): borrowed from the mappings */
} MrNodeReach;

typedef struct
{
  /* Gives the field of a source, a variable or native SQL; NULL leaves it out. */
  MrLineageField *(*get_field) (MrFieldKind kind, const char *owner, const char *column,
                                gpointer data);
  /* (nullable): told of each native node, with its field. */
  void (*meet_native) (const MrNode *node, MrLineageField *field, gpointer data);
  gpointer data;

  /* (nullable): a component to follow, as if @probe came in there. */
  const MrComponent *probed;
  const char *probed_column;
  MrLineageField *probe;
} MrCharting;

MrBearing *mr_bearing_new (void);
void mr_bearing_add (MrBearing *self, MrLineageField *field, guint uses);
/* Adds all of @other, as it is put to the one @use. */
void mr_bearing_merge (MrBearing *self, MrBearing *other, MrUse use);

MrNodeReach *mr_node_reach_new (void);
void mr_node_reach_free (gpointer data);
/* Returns: (transfer none): the bearing of a new last column. */
MrBearing *mr_node_reach_add_column (MrNodeReach *self, const char *formula);
void mr_node_reach_share_column (MrNodeReach *self, const MrNodeReach *other, guint column);
/* Returns: (transfer none): a copy of a column's bearing that has taken its place, to be changed.
 */
MrBearing *mr_node_reach_unshare_column (MrNodeReach *self, guint column);

/* Returns: (transfer full): MrNode -> MrNodeReach, for all nodes of @analysis. */
GHashTable *mr_charting_run (const MrCharting *self, const MrAnalysis *analysis);

struct _MrLineage
{
  MrProject *project;
  GStringChunk *texts;
  GHashTable *fields;   /* a set, which owns them */
  GHashTable *tables;   /* datastore -> its columns, an array of MrLineageField */
  GHashTable *analyses; /* by the mapping's name */
  GHashTable *rules;    /* MrDatastore -> the MrAnalysis of its rules, or NULL if they are faulty */
  GPtrArray *wholes;
  GPtrArray *incomplete;
};

/* Returns: (nullable) */
MrLineageField *mr_lineage_look_up (const MrLineage *self, MrFieldKind kind, const char *owner,
                                    const char *column);
