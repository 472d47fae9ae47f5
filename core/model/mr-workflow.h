/* A workflow: steps, each of which waits for those that it comes after. Steps that do not wait for
 * each other run in parallel. */
#pragma once

#include "model/mr-project.h"

#define MR_WORKFLOW_MAX_STEPS 2000
#define MR_WORKFLOW_MAX_NESTING 8
/* In “catches”: a failure of any step that no other exception step has resolved. */
#define MR_ANY_STEP "*"

/* Below, the properties of each. All have after, when, retries, back-off, timeout and failure; and
 * catches, resolves and error-into, which are for exception steps. */
typedef enum
{
  MR_WORK_MAPPING,  /* mapping, strategy, full */
  MR_WORK_GROUP,    /* group, strategy, full */
  MR_WORK_SQL,      /* connection, sql, transaction */
  MR_WORK_VARIABLE, /* variable, value (unset: its query) */
  MR_WORK_WORKFLOW, /* workflow */
  MR_WORK_ACTION,   /* action, parameters */
  MR_WORK_FAIL,     /* message */
  MR_N_WORK_KINDS,
} MrWorkKind;

typedef struct
{
  const char *name;
  const char *title;                /* untranslated */
  const MrPropertySpec *properties; /* the first says what the step is about, and must be set */
} MrWorkSpec;

/* The two ways in which a step waits for others. */
typedef enum
{
  MR_LINK_AFTER,   /* for all to end well */
  MR_LINK_CATCHES, /* for any to fail */
  MR_N_LINKS,
} MrLink;

typedef struct
{
  MrWorkKind kind;
  char *name; /* unique in the workflow in any letter case */
  MrProperties *properties;
  gboolean placed; /* whether x and y are set */
  int x, y;
} MrWorkflowStep;

/* Properties: parallel, and those of a schedule. */
typedef struct
{
  MrObject object;
  GPtrArray *steps; /* MrWorkflowStep */
} MrWorkflow;

G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrWorkflow, mr_object_unref)

const MrWorkSpec *mr_work_kind_get_spec (MrWorkKind kind);

MrWorkflowStep *mr_workflow_step_new (MrWorkKind kind, const char *name);
MrWorkflowStep *mr_workflow_step_copy (const MrWorkflowStep *self);
void mr_workflow_step_free (MrWorkflowStep *self);
/* An MrNameFunc. */
const char *mr_workflow_step_get_name (gconstpointer self);
/* Shorthand for mr_properties_get(). */
const char *mr_workflow_step_get (const MrWorkflowStep *self, const char *property);
/* Returns: (nullable): its first property, such as the mapping that it runs. */
const char *mr_workflow_step_get_subject (const MrWorkflowStep *self);
/* Returns: (transfer full): the names of the steps that it waits for in that way. */
GStrv mr_workflow_step_dup_links (const MrWorkflowStep *self, MrLink link);
void mr_workflow_step_set_links (MrWorkflowStep *self, MrLink link, const char *const *names);
gboolean mr_workflow_step_catches_any (const MrWorkflowStep *self);

/* Returns: (nullable): the step, in any letter case. */
MrWorkflowStep *mr_workflow_find (const MrWorkflow *self, const char *name, GError **error);
/* Whether a step of @self may take @name. @except (nullable) does not count as a clash. */
gboolean mr_workflow_check_free (const MrWorkflow *self, const char *name,
                                 const MrWorkflowStep *except, GError **error);

/* A step with its links resolved. */
typedef struct
{
  const MrWorkflowStep *step;
  GPtrArray *links[MR_N_LINKS]; /* MrStepNode */
  guint index;                  /* in the order */
  guint stage;                  /* the longest chain of steps before it */
  gboolean exceptional;         /* it runs only after a failure */
} MrStepNode;

/* Returns: (transfer full): an MrStepNode for each step, after all that it waits for. Fails on a
 * link to nothing, and on a cycle, naming its steps. The nodes borrow from @self. */
GPtrArray *mr_workflow_order (const MrWorkflow *self, GError **error);
/* Fails if @self runs itself, however indirectly, or nests too deep. */
gboolean mr_workflow_check_nesting (const MrWorkflow *self, const MrProject *project,
                                    GError **error);
/* Places the steps, or only those without a place, in a column for each stage. @self must not be
 * shared yet. */
void mr_workflow_lay_out (MrWorkflow *self, gboolean all);
