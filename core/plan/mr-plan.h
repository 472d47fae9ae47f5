/* Mappings, a strategy and a context, compiled to steps. Planning does no I/O. */
#pragma once

#include "drivers/mr-driver.h"
#include "km/mr-module.h"

/* A database or folder that steps run in. Connections that lead to one file share a place. */
typedef struct
{
  char *connection;
  const MrDriver *driver;
  gboolean embedded; /* the engine that works for the folder @connection, or for no connection */
  gboolean written;
  GPtrArray *reads;      /* the MrDatastore that are read there */
  gboolean reads_native; /* native SQL reads what else it likes */
} MrPlace;

/* Rows to stream: a query, or else columns of a datastore. */
typedef struct
{
  MrPlace *place;
  char *sql;
  GArray *fields; /* MrField */
  MrDatastore *datastore;
  GPtrArray *columns; /* MrColumn */
} MrFlow;

/* A table that steps fill. */
typedef struct
{
  MrPlace *place;
  MrDatastore *datastore;
  MrTableRole role;
} MrTable;

typedef struct _MrTarget MrTarget;

typedef enum
{
  MR_STEP_SQL,      /* runs @sql */
  MR_STEP_TRANSFER, /* streams @read into @into */
  MR_STEP_COMPARE,  /* the same, less the rows of @except, with a signed count as last column */
  MR_STEP_ASSERT,   /* fails with @message if @read gives a row */
} MrStepKind;

typedef struct
{
  MrStepKind kind;
  char *name;
  char *module;     /* (nullable): the module that wrote it */
  char *mapping;    /* (nullable) */
  MrTarget *target; /* (nullable): the target that it works for */
  MrStepWhen when;
  MrStepCounts counts;
  MrPlace *place;
  char *sql;
  char *on_conflict;
  MrFlow *read, *except;
  MrTable *into;
  char *message;
} MrStep;

/* One target component of one mapping. */
struct _MrTarget
{
  MrMapping *mapping;
  char *component;
  MrPlace *place;         /* where the table or file is */
  MrDatastore *datastore; /* with the columns that the mapping fills, and its key */
  MrTable *table;         /* what the steps write: the table itself, or a file's stand-in */
  char *scope;            /* (nullable): as typed */
  gboolean from_files;    /* a source is a file, which may have been cut off */
};

typedef struct
{
  MrStrategy strategy;
  GPtrArray *places;  /* MrPlace */
  GPtrArray *tables;  /* MrTable */
  GPtrArray *targets; /* MrTarget */
  GPtrArray *steps;   /* MrStep, in order */
  GPtrArray *notes;   /* strings: what a reader of the plan should know */
} MrPlan;

typedef struct
{
  const char *context; /* (nullable) */
  MrStrategy strategy; /* unset: the mappings' own */
} MrPlanOptions;

/* Plans @mappings (MrMapping), which commit together. */
MrPlan *mr_plan_new (const MrProject *project, const GPtrArray *mappings,
                     const MrPlanOptions *options, GError **error);
void mr_plan_free (MrPlan *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrPlan, mr_plan_free)

/* These return (transfer full) text for people: "shop → dw"; "first load"; the SQL of a step. */
char *mr_step_describe_place (const MrStep *self);
char *mr_step_describe_when (const MrStep *self);
char *mr_step_describe_sql (const MrStep *self);
/* Returns: (transfer full): all steps, as a commented SQL script. */
char *mr_plan_to_string (const MrPlan *self);
