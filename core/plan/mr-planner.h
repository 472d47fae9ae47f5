/* The state of one planning, and the parts of the planner. Private to core/plan. */
#pragma once

#include "model/mr-analysis.h"
#include "plan/mr-plan.h"
#include "plan/sql/mr-sql-writer.h"

typedef struct
{
  MrPool *pool;
  MrPlan *plan;
  const MrProject *project;
  const MrPlanOptions *options;
  const MrMapping *mapping; /* the one being planned */
  MrTarget *target;         /* (nullable): likewise */
  const MrTarget *sketched; /* (nullable): one whose queries are only numbered, not written */
  GHashTable *places;       /* connection -> MrPlace */
  GHashTable *staged;       /* what a work table holds -> that MrTable, for this mapping */
  GPtrArray *flows;         /* MrFlow that a module's steps may name… */
  GHashTable *offered;      /* …which move here, under their SQL, when one does */
  GHashTable *noted;        /* the plan's notes */
  GStringChunk *quoted;     /* names, which repeat */
  guint n_work_tables, n_sketches;
  GHashTable *estimates; /* MrRel -> MrEstimate */

  GHashTable *feeds;   /* by name */
  GPtrArray *teardown; /* statements */
  guint n_states;
} MrPlanner;

/* mr-planner.c */

MrPlanner *mr_planner_new (const MrProject *project, const MrPlanOptions *options);
/* Returns: the analysis of @mapping, which becomes the one being planned. */
MrAnalysis *mr_planner_enter (MrPlanner *self, const MrMapping *mapping);
/* Names the mapping in @error. Returns: NULL. */
gpointer mr_planner_blame (MrPlanner *self, GError **error);
MrPlace *mr_planner_get_place (MrPlanner *self, const char *connection, GError **error);
MrPlace *mr_planner_get_place_of (MrPlanner *self, const MrDatastore *datastore, GError **error);
/* Returns: the place that runs SQL for @place, or for no connection if that is NULL. */
MrPlace *mr_planner_get_engine (MrPlanner *self, MrPlace *place);
MrStep *mr_planner_add_step (MrPlanner *self, MrStepKind kind, const char *name, MrPlace *place);
MrStep *mr_planner_add_sql (MrPlanner *self, const char *name, MrPlace *place, const char *sql);
MrStep *mr_planner_add_transfer (MrPlanner *self, const char *name, MrFlow *read, MrTable *into);
/* Whether @name occurs in the SQL of @step. */
gboolean mr_step_mentions (const MrStep *step, const char *name);
MrTable *mr_planner_add_table (MrPlanner *self, MrPlace *place, const MrDatastore *datastore,
                               MrTableRole role);
/* Returns: the shape of a table of Millrace's own, for rows of @columns (MrExpr). */
MrDatastore *mr_planner_new_shape (MrPlanner *self, const MrPlace *place, const char *resource,
                                   const GPtrArray *columns);
/* Returns: a new work table for rows of @columns (MrExpr). */
MrTable *mr_planner_add_work_table (MrPlanner *self, MrPlace *place, const char *name,
                                    const GPtrArray *columns);
const char *mr_planner_quote (MrPlanner *self, const MrPlace *place, const char *name);
/* Returns: the statement that creates @table. */
const char *mr_planner_create_table (MrPlanner *self, const MrTable *table);
/* Returns: a node that reads the columns of @table that steps fill. */
MrRel *mr_planner_read_table (MrPlanner *self, const MrTable *table, const char *name);

/* mr-placement.c */

/* Notes what @rel reads, and makes the places of that known. Call it before those below. */
gboolean mr_planner_note_reads (MrPlanner *self, MrRel *rel, GError **error);
/* Returns: @rel as @engine can run it, after steps that bring there what lies elsewhere. */
MrRel *mr_planner_gather (MrPlanner *self, MrRel *rel, MrPlace *engine, GError **error);
/* Returns: (nullable): the rows of @rel under @names, if one place can give them by itself. */
MrFlow *mr_planner_flow_direct (MrPlanner *self, MrRel *rel, const GPtrArray *names,
                                MrPlace *engine);
/* The same in any case, with @engine doing what no source can. */
MrFlow *mr_planner_flow (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *engine,
                         GError **error);
MrFlow *mr_planner_flow_in (MrPlanner *self, MrRel *rel, const GPtrArray *names, MrPlace *place);
MrFlow *mr_planner_flow_of_file (MrPlanner *self, MrPlace *place, const MrDatastore *file,
                                 GPtrArray *columns);
/* Returns: a node with the columns of @rel that reads a work table in @engine, after the steps of
 * the load module that fill it from @flow. */
MrRel *mr_planner_stage (MrPlanner *self, MrRel *rel, MrFlow *flow, MrPlace *engine,
                         GError **error);

/* mr-plan-inside.c */

/* Returns: (nullable): a statement that does the transfer of @step, less the rows of @except (may
 * be NULL), if all of it lies within one server. */
const char *mr_planner_write_inside (MrPlanner *self, const MrStep *step, const MrFlow *except);

/* mr-module-steps.c */

const MrModule *mr_planner_find_module (MrPlanner *self, const char *name, MrModuleKind kind,
                                        const MrPlace *place, GError **error);
/* Adds the steps of @module. @source and @target are where its two sides run. */
gboolean mr_planner_add_module (MrPlanner *self, const MrModule *module, GVariant *globals,
                                GHashTable *options, MrPlace *source, MrPlace *target,
                                GError **error);
/* The same for those whose MrStepWhen has its bit in @whens. */
gboolean mr_planner_add_module_part (MrPlanner *self, const MrModule *module, guint whens,
                                     GVariant *globals, GHashTable *options, MrPlace *source,
                                     MrPlace *target, GError **error);
/* Adds @text under @key to a builder of a{sv}, unless it is NULL. */
void mr_globals_add (GVariantBuilder *builder, const char *key, const char *text);
void mr_globals_add_flag (GVariantBuilder *builder, const char *key, gboolean value);
