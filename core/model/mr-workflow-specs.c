/* The properties of each kind of step. */
#include "model/mr-workflow.h"

#define COMMON_SPECS                                                                               \
  { .name = "after",                                                                               \
    .kind = MR_PROPERTY_NAMES,                                                                     \
    .title = N_ ("After"),                                                                         \
    .help = N_ ("The steps that must end well first. Unset, it starts at once.") },                \
      { .name = "when",                                                                            \
        .kind = MR_PROPERTY_EXPRESSION,                                                            \
        .title = N_ ("Condition"),                                                                 \
        .help = N_ ("Unless this is true, the step is skipped and those after it go on.") },       \
      { .name = "retries",                                                                         \
        .kind = MR_PROPERTY_COUNT,                                                                 \
        .most = 100,                                                                               \
        .fallback = "0",                                                                           \
        .title = N_ ("Retries"),                                                                   \
        .help = N_ ("How often it is tried again after a failure.") },                             \
      { .name = "back-off",                                                                        \
        .kind = MR_PROPERTY_DURATION,                                                              \
        .fallback = "10s",                                                                         \
        .title = N_ ("Back-off"),                                                                  \
        .help = N_ ("The pause before the first retry. It doubles with each further one.") },      \
      { .name = "timeout",                                                                         \
        .kind = MR_PROPERTY_DURATION,                                                              \
        .title = N_ ("Time-out"),                                                                  \
        .help = N_ ("A try that lasts longer is stopped, and counts as a failure.") },             \
      { .name = "failure",                                                                         \
        .kind = MR_PROPERTY_CHOICE,                                                                \
        .fallback = "stop",                                                                        \
        .choices = (const char *const[]){ "stop", "continue", NULL },                              \
        .title = N_ ("If it fails"),                                                               \
        .help = N_ ("Whether the workflow fails, or the steps after it go on.") },                 \
      { .name = "catches",                                                                         \
        .kind = MR_PROPERTY_NAMES,                                                                 \
        .title = N_ ("Catches"),                                                                   \
        .help = N_ ("Makes it an exception step, which runs only if one of these steps fails. * "  \
                    "stands for any.") },                                                          \
      { .name = "resolves",                                                                        \
        .kind = MR_PROPERTY_BOOLEAN,                                                               \
        .fallback = "false",                                                                       \
        .title = N_ ("Resolves the failure"),                                                      \
        .help = N_ ("Once this exception step has ended well, what it caught counts as done.") },  \
      { .name = "error-into",                                                                      \
        .kind = MR_PROPERTY_VARIABLE,                                                              \
        .title = N_ ("Variable for the error"),                                                    \
        .help = N_ ("The text variable that gets the message of the failure that was caught.") },  \
      MR_DESCRIPTION_SPEC

#define LOAD_SPECS                                                                                 \
  { .name = "strategy",                                                                            \
    .kind = MR_PROPERTY_CHOICE,                                                                    \
    .choices = (const char *const[]){ "batch", "mini", "micro", "realtime", NULL },                \
    .title = N_ ("Strategy"),                                                                      \
    .help = N_ ("Unset, it is the mapping’s own. A real-time load ends once it has caught up.") }, \
  {                                                                                                \
    .name = "full", .kind = MR_PROPERTY_BOOLEAN, .fallback = "false",                              \
    .title = N_ ("Read in full"),                                                                  \
    .help = N_ ("The sources are read in full, whatever the strategy.")                            \
  }

static const MrPropertySpec mapping_specs[] = {
  { .name = "mapping",
    .kind = MR_PROPERTY_MAPPING,
    .title = N_ ("Mapping"),
    .help = N_ ("The mapping that is run.") },
  LOAD_SPECS,
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec group_specs[] = {
  { .name = "group", .title = N_ ("Load group"), .help = N_ ("The load group that is run.") },
  LOAD_SPECS,
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec sql_specs[] = {
  { .name = "connection",
    .kind = MR_PROPERTY_CONNECTION,
    .title = N_ ("Connection"),
    .help = N_ ("The database in which the statements run.") },
  { .name = "sql",
    .kind = MR_PROPERTY_SQL,
    .title = N_ ("SQL"),
    .help = N_ ("Statements in that database’s own dialect. They can use var('name').") },
  { .name = "transaction",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "true",
    .title = N_ ("In one transaction"),
    .help = N_ ("Turn it off for statements that allow none, such as VACUUM.") },
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec variable_specs[] = {
  { .name = "variable",
    .kind = MR_PROPERTY_VARIABLE,
    .title = N_ ("Variable"),
    .help = N_ ("It keeps its new value for the rest of the run.") },
  { .name = "value",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Value"),
    .help = N_ ("An expression. Unset, the variable’s own query gives the value.") },
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec workflow_specs[] = {
  { .name = "workflow",
    .kind = MR_PROPERTY_WORKFLOW,
    .title = N_ ("Workflow"),
    .help = N_ ("The workflow that is run, with the same variables.") },
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec action_specs[] = {
  { .name = "action",
    .kind = MR_PROPERTY_ACTION,
    .title = N_ ("Action"),
    .help = N_ ("The action that is invoked.") },
  { .name = "parameters",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Parameters"),
    .help =
        N_ ("The row that it gets, as after SELECT: var('why') AS error, current_date AS day.") },
  COMMON_SPECS,
  { 0 },
};

static const MrPropertySpec fail_specs[] = {
  { .name = "message",
    .title = N_ ("Message"),
    .help = N_ ("What the step fails with, if its condition is true.") },
  COMMON_SPECS,
  { 0 },
};

const MrWorkSpec *
mr_work_kind_get_spec (MrWorkKind kind)
{
  static const MrWorkSpec specs[MR_N_WORK_KINDS] = {
    [MR_WORK_MAPPING] = { "mapping", N_ ("Run a Mapping"), mapping_specs },
    [MR_WORK_GROUP] = { "group", N_ ("Run a Load Group"), group_specs },
    [MR_WORK_SQL] = { "sql", N_ ("Run SQL"), sql_specs },
    [MR_WORK_VARIABLE] = { "variable", N_ ("Set a Variable"), variable_specs },
    [MR_WORK_WORKFLOW] = { "workflow", N_ ("Run a Workflow"), workflow_specs },
    [MR_WORK_ACTION] = { "action", N_ ("Invoke an Action"), action_specs },
    [MR_WORK_FAIL] = { "fail", N_ ("Fail"), fail_specs },
  };

  return &specs[kind];
}
