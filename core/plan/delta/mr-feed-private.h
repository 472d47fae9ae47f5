/* What the planner knows of a feed while it plans it. */
#pragma once

#include "plan/delta/mr-state.h"

typedef struct Feed
{
  MrFeed feed;
  const MrMapping *mapping;   /* the first that reads it */
  const MrSourceFacts *facts; /* (nullable) */
  MrRel *source;              /* reads the replica's columns from the source */
  GPtrArray *columns;         /* the replica's, as MrExpr */
  MrState *replica;
  MrTable *captured; /* (nullable): touched rows as they are now */
  gboolean applied;
  MrStep *replacing;        /* (nullable): updates a replica that has an identity */
  const struct Feed *child; /* (nullable): no mapping reads it, and it is captured as this one is */
  guint n_readers;
  MrRel *mirrored; /* (nullable): its rows, read from the mirror… */
  MrShelf *shelf;  /* …and (nullable) the shelf of that target */
} Feed;

/* mr-feed-choice.c */

/* Returns: (nullable): the column that @property of @datastore names. */
const MrColumn *mr_feed_find_declared (const MrDatastore *datastore, const char *property);
GPtrArray *mr_feed_list_identity (const Feed *self, MrPool *pool);
MrPlace *mr_feed_choose_place (MrPlanner *planner, const Feed *self);
const MrModule *mr_feed_choose_module (MrPlanner *planner, const Feed *self, GError **error);
gboolean mr_feed_needs_hashes (const Feed *self);

/* mr-feed-globals.c */

/* Returns: a floating a{sv}. @flow reads the source. */
GVariant *mr_feed_describe (MrPlanner *planner, Feed *self, MrFlow *flow);
