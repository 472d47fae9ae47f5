/* Mappings, a strategy and a context, compiled to steps. Planning does no I/O.
 *
 * A plan owns everything that it points to, and never changes. */
#pragma once

#include "base/mr-calendar.h"
#include "drivers/mr-driver.h"
#include "km/mr-module.h"
#include "plan/mr-pool.h"

/* A database or folder that steps run in. Connections that lead to one file share a place. */
typedef struct
{
  guint index;
  const char *connection;
  const char *identity;
  const MrDriver *driver;
  gboolean embedded; /* the engine that works for the folder @connection, or for no connection */
  gboolean written;
  gboolean reads_native; /* native SQL reads what it likes there */
  const char *cluster;   /* (nullable): the same in all places whose tables it can read */
} MrPlace;

/* The columns of a source that a mapping uses. */
typedef struct
{
  MrPlace *place;
  const char *mapping;
  const MrDatastore *datastore;
  GPtrArray *columns; /* MrColumn */
} MrRead;

typedef enum
{
  MR_LOG_PART_NONE,
  MR_LOG_PART_ROWS, /* the touched rows of a feed, or without an identity its signed rows */
  MR_LOG_PART_NEW,  /* the rows that a feed with a @new_order has gained, which are then not touched
                     */
  MR_LOG_PART_SEVERED, /* the identities that were deleted at some time in the cycle */
} MrLogPart;

typedef struct _MrCheck MrCheck;
typedef struct _MrDrive MrDrive;
typedef struct _MrScreening MrScreening;

/* Rows to stream: a query, or else columns of a file or whole table, which its driver checks. */
typedef struct _MrFlow MrFlow;
struct _MrFlow
{
  MrPlace *place;
  const char *sql; /* for a file, only to be shown */
  GArray *fields;  /* MrField, or NULL for whatever the query gives */
  const MrDatastore *file;
  GPtrArray *columns;   /* MrColumn of @file */
  gboolean from_source; /* its rows count as read */
  gboolean lists_parts; /* it gives the parts of @file, as list_parts() does, instead of rows */
  gboolean by_parts;    /* the first of @columns is the part that a row comes from… */
  MrFlow *parts;        /* (nullable): …which is one of those that this gives */
  MrLogPart log_part;   /* what it takes from the log instead, for which @sql only stands… */
  guint log_feed;       /* …and the index of that feed */
  MrPlace *staging;     /* (nullable): where the events of @file are kept */
  gboolean new_events;  /* it gives only those past its feed's position; one more field is 1 */
  MrFlow *judged;       /* (nullable): these rows and those that fail, to be split on the way… */
  const MrCheck *check; /* …for this */
  const MrScreening *screening; /* (nullable): it judges the rows of another flow in passing */
  const MrDrive *drive;         /* (nullable): only rows with certain keys are needed */
  gint64 estimate;              /* the rows that it is expected to give, or 0 without statistics */
};

/* A table that steps fill. */
typedef struct
{
  MrPlace *place;
  const MrDatastore *datastore;
  MrTableRole role;
  guint index;        /* among the plan's */
  const char *title;  /* what it is for, as an alias */
  const char *name;   /* in SQL */
  GPtrArray *columns; /* the MrColumn that a transfer fills */
  GPtrArray *match;   /* (nullable): a transfer changes the rows that it finds by these instead */
  gboolean lasts;     /* a work table that is not emptied when a cycle commits */
  const char *create; /* (nullable): makes it, which can wait until a transfer has rows for it */
} MrTable;

/* A source whose changes are captured. */
typedef struct
{
  guint index;
  const char *name; /* under which its position is stored */
  MrPlace *place;
  const MrDatastore *datastore;
  gboolean is_native;
  const MrModule *module;
  GPtrArray *steps; /* the MrStep of that module */
  MrTable *replica;
  MrTable *delta;      /* its changes, with a signed count after the replica's columns */
  MrTable *touched;    /* (nullable): rows as they are now, from which those are worked out */
  gboolean is_parent;  /* foreign keys cascade from it to other feeds, so it has… */
  MrTable *severed;    /* …the identities that were removed at some time in the cycle */
  GPtrArray *columns;  /* the MrColumn of the source behind those of the replica */
  guint n_identity;    /* how many of the first of them tell its rows apart */
  gboolean journalled; /* while its position stays, it has no changes */
  gboolean hashed;     /* the replica's last column is the source's hash of @columns */
  MrType mark;         /* of a position that is a stamp, or else an integer */
  /* (nullable): the table of a target that stands in for the replica, which is then never made. */
  const MrTable *mirror;
  gboolean picked;     /* its mapping named the module */
  gboolean subscribes; /* that keeps something in the source */
  gboolean logged;     /* its changes come from the source's log. Only then are there these: */
  MrFlow *held;        /* its rows as they were before the cycle… */
  MrFlow *recall;      /* (nullable): …and the one whose identity is in :mr_1, :mr_2… */
  /* (nullable): new rows go straight into @mirror, with the columns at these indexes (guint). */
  const GArray *new_order;
} MrFeed;

/* What a run found at a target, which the steps must suit. */
typedef struct
{
  MrDatastore *table;   /* as described; NULL if it is missing */
  gboolean adopted;     /* its types and key are the user's, and stay as they are */
  gboolean rekeyed;     /* its rows were not loaded under the present key */
  gboolean same_design; /* its last load had the target's @design */
  GStrv unique_columns;
  GStrv other_scopes;       /* of the other mappings that load it */
  char *former_scope;       /* (nullable): this mapping's at its last run, if that was another */
  GStrv dropped;            /* columns that this mapping filled then, and no longer does */
  MrDatastore *side, *view; /* (nullable): its side table, and the view over both */
} MrTargetFacts;

MrTargetFacts *mr_target_facts_new (void);
void mr_target_facts_free (MrTargetFacts *self);

/* A parameter of @kind, which is bound to the time @span before the cycle's. */
typedef struct
{
  const char *parameter;
  MrKind kind;
  MrInterval span;
} MrCutoff;

/* One target component of one mapping. */
typedef struct
{
  guint index;
  const MrMapping *mapping;
  const char *component;
  MrPlace *place;  /* where the table or file is */
  MrPlace *engine; /* where its SQL runs */
  const MrModule *module;
  const MrDatastore *datastore; /* the columns that the mapping fills, and the key to enforce */
  MrTable *table;               /* what the steps write: the table itself, or a file's stand-in */
  const char *scope;            /* (nullable): as typed */
  const char *key;              /* (nullable): the list of the columns that match rows */
  gboolean keyed;
  gboolean has_own;     /* its module keeps columns that no load could bring back */
  gboolean never_first; /* new rows get values in those, so even a first load takes changes */
  gboolean ordered;     /* a file whose rows are in the mapping's order */
  gboolean from_files;  /* a source is a file, which may have been cut off */
  const char *probe;    /* a query that gives a row unless the table is empty */
  const char *size;     /* one that counts its current rows */
  const char *claim; /* names its share of the table, for the load group that keeps state for it */
  const char *clear; /* a statement that deletes the mapping's rows */
  MrFlow *result, *rows;  /* for comparing: what it should hold, and what it does */
  MrFlow *scan;           /* (nullable): @rows, by a quicker way that is no query */
  const MrCheck *check;   /* (nullable): how its rows may be rejected */
  const char *rejects;    /* (nullable): in SQL, its table of rejects, if it has or had one */
  const MrCutoff *cutoff; /* (nullable): rows before it have expired */
  const char *since;      /* (nullable): the day before which its runs leave rows alone */
  gboolean partial;       /* it loads one period, and the table may hold others */
  /* (nullable), where changes gather in a side table: the record of its last turn… */
  const char *turns;
  gint64 turn_every; /* …the microseconds between turns, or 0… */
  const char *view;  /* …(nullable) the resource of the view over both tables… */
  MrTable *side;     /* …and (nullable) that table, unless this plan passes it by */
  /* (nullable): it is a queue or topic, or follows changes in a cluster. @place then keeps this,
   * and @table stands in for it. */
  const struct _MrOutbox *outbox;
  const char *design; /* (nullable): in a cluster, a hash of what its rows alone do not show */
} MrTarget;

/* Returns: the resource that the side table of @target has, or would have. */
const char *mr_target_name_side (MrPool *pool, const MrTarget *target);

typedef enum
{
  MR_STEP_SQL,      /* runs @sql */
  MR_STEP_TRANSFER, /* streams @read into @into */
  MR_STEP_COMPARE,  /* the same, less the rows of @except, with a signed count as last column */
  MR_STEP_ASSERT,   /* fails with @message if @read gives a row */
  MR_STEP_RESYNC,   /* calls for a full sync, for @message, if @read gives a row */
  MR_STEP_POSITION, /* @read gives the position of @feed */
  MR_STEP_BIND,     /* the first row of @read gives the parameters :mr_1, :mr_2… */
  /* For a table in a plain database: */
  MR_STEP_FILL,    /* streams @read into @into, which is new, and fails unless it reads back so */
  MR_STEP_MEND,    /* makes @into, whose rows are @except, hold those of @read */
  MR_STEP_CONFIRM, /* fails unless it does */
  MR_STEP_UNSEEN,  /* searches for the changes that capture is not told of; @sql is only shown */
  MR_STEP_SIFT,    /* gathers the rejects in @read, unless a transfer has diverted them */
  MR_STEP_REJECT,  /* gives @fills the gathered rejects, less those kept; @sql is only shown */
  MR_STEP_POST,    /* puts a message for each change in @read into @into, an outbox */
} MrStepKind;

typedef struct
{
  MrStepKind kind;
  const char *name;
  const char *module;  /* (nullable): the module that wrote it */
  const char *mapping; /* (nullable) */
  MrTarget *target;    /* (nullable): the target that it works for */
  MrStepWhen when;
  MrStepCounts counts;
  MrPlace *place;
  const char *sql;
  const char *on_conflict;
  GPtrArray *room;      /* (nullable): statements, of which the next runs after each duplicate… */
  const char *loosened; /* …and (nullable) what replaces @sql if it breaks another constraint */
  const char *inside;   /* (nullable): a statement that does its transfer within the database */
  MrFlow *read, *except;
  MrTable *into;
  const char *message;
  MrStepPass pass;
  MrFeed *feed;   /* (nullable): the source that it captures */
  MrTable *fills; /* (nullable): the work table that it adds rows to */
  MrTable *makes; /* (nullable): the one that it creates */
  /* (nullable): MrTable. It runs only if one of each list has rows, except in a full sync. */
  GPtrArray *needs, *also;
  const char *given;     /* (nullable): it runs only if this parameter is neither NULL nor false */
  gboolean binds_list;   /* all its rows give :mr_list, rather than the first :mr_1… */
  GPtrArray *unseen;     /* (nullable): MrUnseen */
  gboolean is_watermark; /* a position that may stay while the source changes */
  gboolean is_procedure; /* the user's own statements */
  gboolean restores;     /* it reads a file target into its stand-in */
  gboolean publishes;    /* it writes a file target, if anything changed */
  gboolean tallies; /* it binds the inserts, updates and deletes that are due in a cluster… */
  gboolean applies; /* …and this commits them, if there are any */
} MrStep;

typedef struct
{
  MrPool *pool;
  MrStrategy strategy;
  GPtrArray *places;  /* MrPlace */
  GPtrArray *reads;   /* MrRead */
  GPtrArray *targets; /* MrTarget */
  GPtrArray *steps;   /* MrStep, in order */
  GPtrArray *notes;   /* strings: what a reader of the plan should know */
  GPtrArray
      *analyses; /* MrAnalysis, one for each mapping; only the first of an outline is never NULL */
  MrFlow *rows;  /* of mr_plan_new_for_rows() */
  gboolean monotone;   /* a part of each source gives a part of @rows */
  gboolean paged;      /* @rows is the page that its options ask for */
  GPtrArray *tables;   /* MrTable */
  guint optimizations; /* MrOptimization: those that it makes use of */
  gboolean weighs;     /* it has choices that statistics decide */

  /* Only where it follows changes. Otherwise each cycle is a batch, whatever the strategy. */
  MrPlace *engine;      /* the target database, which keeps the state */
  GPtrArray *feeds;     /* MrFeed */
  const char *state;    /* the name of that state */
  const char *teardown; /* statements that remove it */
  const char *unwatch;  /* those that end the watch on the targets */
  gboolean timed;       /* the result changes with the clock */
} MrPlan;

/* A part of a backfill. Days are written as YYYY-MM-DD. */
typedef struct _MrChunk
{
  const char *from, *to; /* its first day, and the one after its last */
  const char *range;     /* names the whole backfill */
} MrChunk;

/* A statement's parameters while it captures. */
#define MR_PARAMETER_SUBSCRIBER "mr_subscriber"
#define MR_PARAMETER_LABEL "mr_label"
#define MR_PARAMETER_FROM "mr_from"
#define MR_PARAMETER_TO "mr_to"
#define MR_PARAMETER_MARK "mr_mark"
#define MR_PARAMETER_LIST "mr_list"
/* While it writes a target: the run's id in the history, or NULL. */
#define MR_PARAMETER_RUN "mr_run"

typedef struct
{
  const char *context; /* (nullable) */
  MrStrategy strategy; /* unset: the mappings' own */
  /* (nullable): MrTargetFacts by the targets' index. Without them, tables are taken to be as
   * Millrace would make them. */
  const GPtrArray *facts;
  /* (nullable). Returns: (transfer full) (nullable): the same text for all that lead to one place.
   */
  char *(*identify) (const MrLocation *location);
  GHashTable *sources; /* (nullable): a datastore's name -> MrSourceFacts */
  /* Only its errors, places, reads, targets and feeds are wanted, so steps may be left out. */
  gboolean outline;
  gboolean dry_run;       /* no file will be written, but its rows must be counted */
  const MrChunk *chunk;   /* (nullable): only those days are loaded */
  guint disabled;         /* MrOptimization */
  GHashTable *statistics; /* (nullable): a datastore's name -> MrStatistics */
  const char *engine; /* (nullable): a cluster that does for a query what embedded SQLite would */
  /* (nullable): only that target in a cluster is loaded, and from its outbox. */
  const struct _MrShipment *shipment;
  gboolean full; /* no row may be passed over for its stamp */
  /* (nullable): the rows are a page, as mr_rel_to_page_sql() has it. It starts after these
   * parameters (MrField). */
  const GArray *page;
} MrPlanOptions;

/* Returns: @chosen, or if that is unset the quickest of the strategies of @mappings. */
MrStrategy mr_strategy_for_load (const GPtrArray *mappings, MrStrategy chosen);

/* Plans @mappings (MrMapping), which commit together. */
MrPlan *mr_plan_new (const MrProject *project, const GPtrArray *mappings,
                     const MrPlanOptions *options, GError **error);
/* A plan that only reads: after its steps, each target's @result and @rows can be streamed. */
MrPlan *mr_plan_new_for_comparing (const MrProject *project, const MrMapping *mapping,
                                   const MrPlanOptions *options, GError **error);
/* The same for the first @limit (0: all) rows at @component (NULL: the first target or output). */
MrPlan *mr_plan_new_for_rows (const MrProject *project, const MrMapping *mapping,
                              const char *component, guint limit, const MrPlanOptions *options,
                              GError **error);
/* Returns: (nullable): a target of the plan that is @datastore. */
const MrTarget *mr_plan_find_loader (const MrPlan *self, const MrDatastore *datastore);

typedef struct
{
  gint64 start, count; /* rows, in the order of the key or of the file */
} MrRange;

/* A plan that only reads, and of each source in @ranges (a datastore's name -> MrRange) only those
 * rows. It gives each target's @result; or with @shown, as @rows, the keys in that source's range.
 */
MrPlan *mr_plan_new_for_ranges (const MrProject *project, const MrMapping *mapping,
                                GHashTable *ranges, const char *shown, const MrPlanOptions *options,
                                GError **error);
void mr_plan_free (MrPlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPlan, mr_plan_free)

/* These return (transfer full) text for people: "shop → dw"; "first load"; the SQL of a step. */
char *mr_step_describe_place (const MrStep *self);
char *mr_step_describe_when (const MrStep *self);
char *mr_step_describe_sql (const MrStep *self);
/* Returns: (transfer full): all steps, as a commented SQL script. */
char *mr_plan_to_string (const MrPlan *self);
