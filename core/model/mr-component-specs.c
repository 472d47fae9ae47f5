/* The inputs, properties and items of each kind of component. */
#include "model/mr-mapping.h"

static const MrPropertySpec plain_specs[] = {
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec source_specs[] = {
  { .name = "datastore",
    .kind = MR_PROPERTY_DATASTORE,
    .title = N_ ("Datastore"),
    .help = N_ ("The table, view or file to read.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec target_specs[] = {
  { .name = "datastore",
    .kind = MR_PROPERTY_DATASTORE,
    .title = N_ ("Datastore"),
    .help = N_ ("The table or file to fill. It is created if it does not exist.") },
  { .name = "key",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Key"),
    .help = N_ ("The columns by which new rows are matched with loaded ones. Unset, it is the "
                "datastore’s key, or is worked out from the mapping.") },
  { .name = "module",
    .kind = MR_PROPERTY_MODULE,
    .fallback = "sync",
    .title = N_ ("Integrate module"),
    .help = N_ ("How rows are written: sync mirrors the result, merge never deletes, append "
                "only adds, and scd2 keeps history.") },
  { .name = "scope",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Scope"),
    .help = N_ ("A condition on the target’s columns that marks the rows of this mapping, where "
                "several mappings fill one table.") },
  { .name = "dated-by",
    .kind = MR_PROPERTY_TEXT,
    .title = N_ ("Dated by"),
    .help = N_ ("The date or timestamp column of the target that says how old a row is.") },
  { .name = "retention",
    .kind = MR_PROPERTY_TEXT,
    .title = N_ ("Retention"),
    .help = N_ ("Rows older than this, such as “30 days”, leave the target.") },
  { .name = "since",
    .kind = MR_PROPERTY_TEXT,
    .title = N_ ("Since"),
    .help = N_ ("Runs load the rows from this day on, and leave earlier ones to a backfill.") },
  { .name = "audit",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Audit columns"),
    .help = N_ ("Each row says which run last wrote it, when, and from which sources.") },
  { .name = "before",
    .kind = MR_PROPERTY_SQL,
    .title = N_ ("Before the load"),
    .help = N_ ("Statements in the target database’s own SQL, run before rows are written.") },
  { .name = "after",
    .kind = MR_PROPERTY_SQL,
    .title = N_ ("After the load"),
    .help = N_ ("Statements in the target database’s own SQL, run once rows are written.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec filter_specs[] = {
  { .name = "condition",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Condition"),
    .help = N_ ("Rows are kept where this is true, and dropped where it is false or NULL.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec expression_specs[] = {
  { .name = "keep",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Keep input columns"),
    .help = N_ ("Whether the input’s columns come out too, before the computed ones.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec join_specs[] = {
  { .name = "type",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "inner",
    .choices =
        (const char *const[]){ "inner", "left", "right", "full", "cross", "semi", "anti", NULL },
    .title = N_ ("Type"),
    .help = N_ ("Inner keeps pairs only. Left, right and full also keep the rows of those sides "
                "that have no match. Cross pairs every row with every row. Semi keeps the left "
                "rows that have a match, and anti those that have none.") },
  { .name = "condition",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Condition"),
    .help = N_ ("What makes a left row and a right row a pair.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec lookup_specs[] = {
  { .name = "condition",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Condition"),
    .help = N_ ("What makes a row of the table a match. Unset, every row matches.") },
  { .name = "at",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("As of"),
    .help = N_ ("For a table that keeps history, the time at which the match must have been valid, "
                "such as that of a sale.") },
  { .name = "multiple",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "error",
    .choices = (const char *const[]){ "error", "first", NULL },
    .title = N_ ("Several matches"),
    .help = N_ ("Whether several matches stop the run (error), or the first in the given order is "
                "taken (first).") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec aggregate_specs[] = {
  { .name = "having",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Keep groups where"),
    .help = N_ ("A condition that a group must meet, such as count(*) > 1.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec set_specs[] = {
  { .name = "operation",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "union all",
    .choices = (const char *const[]){ "union all", "union", "intersect", "intersect all", "except",
                                      "except all", NULL },
    .title = N_ ("Operation"),
    .help = N_ ("Union takes the rows of every input, intersect those in all of them, and except "
                "those only in the first. With “all”, repeated rows are kept.") },
  { .name = "match",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "position",
    .choices = (const char *const[]){ "position", "name", NULL },
    .title = N_ ("Match columns by"),
    .help = N_ ("Whether the columns of the inputs go together by position or by name.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec sort_specs[] = {
  { .name = "limit",
    .kind = MR_PROPERTY_COUNT,
    .title = N_ ("Limit"),
    .help = N_ ("The most rows to keep. Unset, all are kept.") },
  { .name = "offset",
    .kind = MR_PROPERTY_COUNT,
    .title = N_ ("Offset"),
    .help = N_ ("How many rows to pass over first.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec split_specs[] = {
  { .name = "match",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "first",
    .choices = (const char *const[]){ "first", "all", NULL },
    .title = N_ ("A row goes to"),
    .help = N_ (
        "Whether a row goes to the first branch whose condition it meets, or to all of them.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec pivot_specs[] = {
  { .name = "on",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Spread on"),
    .help = N_ ("The expression whose value says which column a row goes to.") },
  { .name = "value",
    .kind = MR_PROPERTY_EXPRESSION,
    .title = N_ ("Value"),
    .help = N_ ("The aggregate that fills each column, such as sum(amount).") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec unpivot_specs[] = {
  { .name = "name-column",
    .fallback = "name",
    .title = N_ ("Label column"),
    .help = N_ ("The name of the new column that holds the labels.") },
  { .name = "value-column",
    .fallback = "value",
    .title = N_ ("Value column"),
    .help = N_ ("The name of the new column that holds the values.") },
  { .name = "keep-nulls",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Keep missing values"),
    .help = N_ ("Whether a NULL value makes a row too.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec reuse_specs[] = {
  { .name = "mapping",
    .kind = MR_PROPERTY_MAPPING,
    .title = N_ ("Mapping"),
    .help = N_ ("The reusable mapping: one that ends in an output.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec native_specs[] = {
  { .name = "connection",
    .kind = MR_PROPERTY_CONNECTION,
    .title = N_ ("Connection"),
    .help = N_ ("The database that runs the query.") },
  { .name = "sql",
    .title = N_ ("SQL"),
    .help = N_ ("One SELECT in that database’s dialect. It is sent as it is.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec recursive_specs[] = {
  { .name = "operation",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "union all",
    .choices = (const char *const[]){ "union all", "union", NULL },
    .title = N_ ("Operation"),
    .help = N_ ("Union all keeps every row. Union drops rows seen before, which also ends loops in "
                "the data.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec previous_specs[] = {
  { .name = "of",
    .kind = MR_PROPERTY_COMPONENT,
    .title = N_ ("Recursive component"),
    .help = N_ ("The recursive component whose step this begins.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const char *const no_ports[] = { NULL };
static const char *const one_ports[] = { "input", NULL };
static const char *const join_ports[] = { "left", "right", NULL };
static const char *const lookup_ports[] = { "input", "table", NULL };
static const char *const recursive_ports[] = { "seed", "step", NULL };

#define ROLE(role) (1U << MR_ITEM_##role)

static const MrComponentSpec kinds[MR_N_COMPONENT_KINDS] = {
  { .kind = MR_COMPONENT_SOURCE,
    .name = "source",
    .title = N_ ("Source"),
    .help = N_ ("Reads the rows of a table, view or file."),
    .ports = no_ports,
    .properties = source_specs },
  { .kind = MR_COMPONENT_TARGET,
    .name = "target",
    .title = N_ ("Target"),
    .help = N_ ("Says what a table or file holds once the mapping has run."),
    .ports = one_ports,
    .properties = target_specs,
    .roles = ROLE (COLUMN) | ROLE (ORDER) | ROLE (OPTION) },
  { .kind = MR_COMPONENT_FILTER,
    .name = "filter",
    .title = N_ ("Filter"),
    .help = N_ ("Keeps the rows that meet a condition."),
    .ports = one_ports,
    .properties = filter_specs,
    .body = "condition" },
  { .kind = MR_COMPONENT_EXPRESSION,
    .name = "expression",
    .title = N_ ("Expression"),
    .help = N_ ("Computes, picks and renames columns."),
    .ports = one_ports,
    .properties = expression_specs,
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_JOIN,
    .name = "join",
    .title = N_ ("Join"),
    .help = N_ ("Pairs the rows of two inputs that match."),
    .ports = join_ports,
    .properties = join_specs,
    .body = "condition" },
  { .kind = MR_COMPONENT_LOOKUP,
    .name = "lookup",
    .title = N_ ("Lookup"),
    .help = N_ ("Adds to each row the columns of its one match in a table."),
    .ports = lookup_ports,
    .properties = lookup_specs,
    .body = "condition",
    .roles = ROLE (ORDER) },
  { .kind = MR_COMPONENT_AGGREGATE,
    .name = "aggregate",
    .title = N_ ("Aggregate"),
    .help = N_ ("Makes one row for each group, with sums, counts and the like."),
    .ports = one_ports,
    .properties = aggregate_specs,
    .roles = ROLE (GROUP) | ROLE (COLUMN) },
  { .kind = MR_COMPONENT_DISTINCT,
    .name = "distinct",
    .title = N_ ("Distinct"),
    .help = N_ ("Drops repeated rows, or keeps the first row of each group."),
    .ports = one_ports,
    .properties = plain_specs,
    .roles = ROLE (GROUP) | ROLE (COLUMN) | ROLE (ORDER) },
  { .kind = MR_COMPONENT_SET,
    .name = "set",
    .title = N_ ("Set"),
    .help = N_ ("Stacks the rows of several inputs, or keeps those that they share or lack."),
    .ports = no_ports,
    .variadic = TRUE,
    .properties = set_specs },
  { .kind = MR_COMPONENT_WINDOW,
    .name = "window",
    .title = N_ ("Window"),
    .help = N_ ("Adds ranks, running totals and values from neighbouring rows."),
    .ports = one_ports,
    .properties = plain_specs,
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_SORT,
    .name = "sort",
    .title = N_ ("Sort and Limit"),
    .help = N_ ("Orders the rows, and can keep only the first few."),
    .ports = one_ports,
    .properties = sort_specs,
    .roles = ROLE (ORDER) },
  { .kind = MR_COMPONENT_SPLIT,
    .name = "split",
    .title = N_ ("Split"),
    .help = N_ ("Sends rows down different branches, by condition."),
    .ports = one_ports,
    .properties = split_specs,
    .roles = ROLE (BRANCH) },
  { .kind = MR_COMPONENT_PIVOT,
    .name = "pivot",
    .title = N_ ("Pivot"),
    .help = N_ ("Turns the values of a column into columns."),
    .ports = one_ports,
    .properties = pivot_specs,
    .roles = ROLE (GROUP) | ROLE (COLUMN) },
  { .kind = MR_COMPONENT_UNPIVOT,
    .name = "unpivot",
    .title = N_ ("Unpivot"),
    .help = N_ ("Turns several columns into rows of a label and a value."),
    .ports = one_ports,
    .properties = unpivot_specs,
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_REUSE,
    .name = "reuse",
    .title = N_ ("Reusable Mapping"),
    .help = N_ ("Runs a reusable mapping as one step of this one."),
    .ports = no_ports,
    .variadic = TRUE,
    .properties = reuse_specs },
  { .kind = MR_COMPONENT_INPUT,
    .name = "input",
    .title = N_ ("Input"),
    .help = N_ ("Stands for the rows that are handed to a reusable mapping."),
    .ports = no_ports,
    .properties = plain_specs,
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_OUTPUT,
    .name = "output",
    .title = N_ ("Output"),
    .help = N_ ("Gives the result of a reusable mapping."),
    .ports = one_ports,
    .properties = plain_specs,
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_NATIVE,
    .name = "native",
    .title = N_ ("Native SQL"),
    .help = N_ ("Reads a query written in a database’s own SQL."),
    .ports = no_ports,
    .properties = native_specs,
    .body = "sql",
    .roles = ROLE (COLUMN) },
  { .kind = MR_COMPONENT_VALUES,
    .name = "values",
    .title = N_ ("Values"),
    .help = N_ ("Gives a few rows that are typed in."),
    .ports = no_ports,
    .properties = plain_specs,
    .roles = ROLE (COLUMN) | ROLE (ROW) },
  { .kind = MR_COMPONENT_RECURSIVE,
    .name = "recursive",
    .title = N_ ("Recursive"),
    .help = N_ ("Repeats a step on its own result, as when walking down a hierarchy."),
    .ports = recursive_ports,
    .properties = recursive_specs },
  { .kind = MR_COMPONENT_PREVIOUS,
    .name = "previous",
    .title = N_ ("Previous Round"),
    .help = N_ ("Gives the rows that a recursive component made in its last round."),
    .ports = no_ports,
    .properties = previous_specs },
};

const MrComponentSpec *
mr_component_kind_get_spec (MrComponentKind kind)
{
  return &kinds[kind];
}

const char *
mr_item_role_get_name (MrItemRole role)
{
  static const char *const names[MR_N_ITEM_ROLES] = { "group",  "column", "order",
                                                      "branch", "row",    "option" };

  return names[role];
}
