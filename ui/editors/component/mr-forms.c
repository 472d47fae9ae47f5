#include "editors/component/mr-forms.h"

#include "editors/component/mr-column-list.h"
#include "editors/component/mr-form-section.h"
#include "editors/component/mr-item-list.h"
#include "editors/component/mr-kept-columns.h"
#include "editors/component/mr-module-fields.h"
#include "editors/component/mr-pick-field.h"
#include "editors/component/mr-port-list.h"
#include "editors/component/mr-switch-field.h"
#include "editors/component/mr-text-field.h"

static const MrWording join_types[] = {
  { "inner", N_ ("Matching rows only (inner)"),
    N_ ("Pairs of rows that match. A row without a match is dropped.") },
  { "left", N_ ("All left rows (left)"),
    N_ ("Every row of {0}, with its matches in {1} if it has any.") },
  { "right", N_ ("All right rows (right)"),
    N_ ("Every row of {1}, with its matches in {0} if it has any.") },
  { "full", N_ ("All rows of both (full)"),
    N_ ("Every row of both inputs, paired where they match.") },
  { "semi", N_ ("Left rows with a match (semi)"),
    N_ ("The rows of {0} that have a match in {1}, each once.") },
  { "anti", N_ ("Left rows without a match (anti)"),
    N_ ("The rows of {0} that have no match in {1}.") },
  { "cross", N_ ("Every combination (cross)"),
    N_ ("Each row of {0} with each row of {1}. It takes no condition.") },
  { 0 },
};

static const MrWording lookup_multiples[] = {
  { "error", N_ ("Stop the run"), N_ ("A row with several matches in {1} is an error.") },
  { "first", N_ ("Take the first"), N_ ("The order below says which match is the first.") },
  { 0 },
};

static const MrWording bad_rows[] = {
  { "fail", N_ ("Stop the run"),
    N_ ("A value that is missing or does not fit its column fails the load.") },
  { "reject", N_ ("Reject the row"),
    N_ ("A row with a value that is missing or does not fit its column is a reject.") },
  { 0 },
};

static const MrWording set_operations[] = {
  { "union all", N_ ("Stack all rows (union all)"),
    N_ ("The rows of every input, repeats included.") },
  { "union", N_ ("Stack distinct rows (union)"), N_ ("The rows of every input, each once.") },
  { "intersect", N_ ("Shared rows (intersect)"), N_ ("The rows that every input has, each once.") },
  { "intersect all", N_ ("Shared rows with repeats"),
    N_ ("Each row as often as the input that has it least.") },
  { "except", N_ ("Rows only in the first (except)"),
    N_ ("The rows of {0} that no other input has, each once.") },
  { "except all", N_ ("Subtract row by row"),
    N_ ("Each row of another input takes one like it out of {0}.") },
  { 0 },
};

static const MrWording set_matches[] = {
  { "position", N_ ("Position"),
    N_ ("The first columns go together, then the second ones, and so on.") },
  { "name", N_ ("Name"), N_ ("Columns of one name go together, in whatever order they come.") },
  { 0 },
};

static const MrWording split_matches[] = {
  { "first", N_ ("The first branch that fits"),
    N_ ("The branches are tried in order, so no row goes two ways.") },
  { "all", N_ ("Every branch that fits"),
    N_ ("A row is copied to each branch whose condition it meets.") },
  { 0 },
};

static const MrWording recursive_operations[] = {
  { "union all", N_ ("Keep every row (union all)"), N_ ("Repeats until a round gives no rows.") },
  { "union", N_ ("Keep new rows only (union)"),
    N_ ("Drops rows seen before, which also ends loops in the data.") },
  { 0 },
};

#define COLUMNS(list_title, empty, more_flags)                                                     \
  {                                                                                                \
    .role = MR_ITEM_COLUMN, .title = (list_title), .text_title = N_ ("Expression"),                \
    .add_label = N_ ("Add Column"), .empty_text = (empty), .flags = MR_ITEMS_TICK | (more_flags),  \
    .pick_label = N_ ("Choose Columns")                                                            \
  }
#define GROUPS(list_title, empty)                                                                  \
  {                                                                                                \
    .role = MR_ITEM_GROUP, .title = (list_title), .text_title = N_ ("Expression"),                 \
    .add_label = N_ ("Add Computed Group"), .empty_text = (empty), .flags = MR_ITEMS_TICK,         \
    .pick_label = N_ ("Choose Groups")                                                             \
  }
#define ORDER(list_title, empty)                                                                   \
  {                                                                                                \
    .role = MR_ITEM_ORDER, .title = (list_title), .text_title = N_ ("Order by"),                   \
    .add_label = N_ ("Write an Order"), .empty_text = (empty), .flags = MR_ITEMS_RECIPES,          \
    .pick_label = N_ ("Add Order"), .recipes = MR_RECIPES_ORDER                                    \
  }

static const MrItemsSpec mapped_columns = COLUMNS (
    N_ ("Columns"), N_ ("Choose columns of the input, or map them all by name."), MR_ITEMS_MAP);
static const MrItemsSpec computed_columns =
    COLUMNS (N_ ("Columns"), N_ ("Choose columns of the input, or add one to compute."), 0);
static const MrItemsSpec distinct_columns =
    COLUMNS (N_ ("Distinct values of"), N_ ("With none chosen, whole rows are compared."), 0);
static const MrItemsSpec unpivot_columns = COLUMNS (
    N_ ("Turn into rows"), N_ ("Each chosen column makes a row, with its name as the label."), 0);
static const MrItemsSpec groups =
    GROUPS (N_ ("Group by"), N_ ("With none chosen, all rows are one group."));
static const MrItemsSpec distinct_groups =
    GROUPS (N_ ("Or first row per"),
            N_ ("Choose columns here instead to keep one whole row for each of their values."));
static const MrItemsSpec winner_order =
    ORDER (N_ ("Winner"),
           N_ ("Two rows with one key stop the run, unless an order here says which wins."));
static const MrItemsSpec first_order =
    ORDER (N_ ("Which is first"), N_ ("An order here says which of several rows is taken."));
static const MrItemsSpec sort_order = ORDER (N_ ("Order"), N_ ("Add a column to sort by."));

static const MrItemsSpec summaries = {
  .role = MR_ITEM_COLUMN,
  .writing = MR_WRITES_SUMMARY,
  .title = N_ ("Summaries"),
  .text_title = N_ ("Expression"),
  .add_label = N_ ("Write a Summary"),
  .empty_text = N_ ("Add a sum, count or average for each group."),
  .flags = MR_ITEMS_RECIPES,
  .pick_label = N_ ("Add Summary"),
  .recipes = MR_RECIPES_SUMMARY,
};
static const MrItemsSpec window_columns = {
  .role = MR_ITEM_COLUMN,
  .writing = MR_WRITES_WINDOW,
  .title = N_ ("New columns"),
  .text_title = N_ ("Expression"),
  .add_label = N_ ("Write a Column"),
  .empty_text = N_ ("Add a rank, a running total or a value from the row before."),
  .flags = MR_ITEMS_RECIPES,
  .pick_label = N_ ("Add Window Column"),
  .recipes = MR_RECIPES_WINDOW,
};
static const MrItemsSpec branches = {
  .role = MR_ITEM_BRANCH,
  .writing = MR_WRITES_CONDITION,
  .title = N_ ("Branches"),
  .text_title = N_ ("Condition"),
  .add_label = N_ ("Add Branch"),
  .empty_text = N_ ("Add a branch for each way. One without a condition takes the rest."),
};
static const MrItemsSpec pivot_columns = {
  .role = MR_ITEM_COLUMN,
  .writing = MR_WRITES_CONSTANT,
  .title = N_ ("New columns"),
  .text_title = N_ ("For the value"),
  .add_label = N_ ("Add Column"),
  .empty_text = N_ ("Add a column for each value to spread, such as 'open' or 2031."),
};
static const MrItemsSpec declared_columns = {
  .role = MR_ITEM_COLUMN,
  .writing = MR_WRITES_TYPE,
  .title = N_ ("Columns"),
  .text_title = N_ ("Type"),
  .add_label = N_ ("Add Column"),
  .empty_text = N_ ("Add the name and type of each column."),
  .new_text = "text",
};
static const MrItemsSpec named_columns = {
  .role = MR_ITEM_COLUMN,
  .writing = MR_WRITES_NOTHING,
  .title = N_ ("Columns"),
  .add_label = N_ ("Add Column"),
  .empty_text = N_ ("Name each column."),
};
static const MrItemsSpec rows = {
  .role = MR_ITEM_ROW,
  .writing = MR_WRITES_CONSTANT,
  .title = N_ ("Rows"),
  .text_title = N_ ("Values"),
  .add_label = N_ ("Add Row"),
  .empty_text = N_ ("A row is one value for each column, such as 1, 'North'."),
};

/* One field. A property that has nothing else here gets the control of its kind. */
typedef struct _Part Part;
struct _Part
{
  const char *property;
  MrWriting writing;
  const MrWording *wordings;
  MrChoicesFunc choices;
  const char *placeholder; /* with @choices: it can be typed too */
  const MrItemsSpec *items;
  GtkWidget *(*create) (MrSubject *subject);
  const char *title;  /* of one of these two: */
  const char *action; /* a button */
  const Part *parts;  /* a section, of MAX_PARTS */
};

#define MAX_PARTS 12

static const Part time_parts[MAX_PARTS] = {
  { "dated-by", .choices = mr_choose_times },
  { "retention", .placeholder = N_ ("For ever") },
  { "since", .placeholder = N_ ("YYYY-MM-DD") },
  { .title = N_ ("Backfill…"), .action = "mapping.backfill" },
};
static const Part audit_parts[MAX_PARTS] = {
  { MR_DATASTORE_PREFIX "bad-rows", .wordings = bad_rows },
  { MR_DATASTORE_PREFIX "reject-limit", .placeholder = N_ ("No limit") },
  { "audit" },
};
static const Part procedure_parts[MAX_PARTS] = {
  { "before", MR_WRITES_NATIVE },
  { "after", MR_WRITES_NATIVE },
};
static const Part dimension_parts[MAX_PARTS] = {
  { .title = N_ ("Infer Members From Facts…"), .action = "mapping.infer" },
};

static const Part forms[MR_N_COMPONENT_KINDS][MAX_PARTS] = {
  [MR_COMPONENT_SOURCE] = { { "datastore", .choices = mr_choose_datastores }, { .create = mr_column_list_new }, },
  [MR_COMPONENT_TARGET] = { { "datastore", .choices = mr_choose_datastores, .placeholder = N_ ("connection.table") },
                            { .items = &mapped_columns },
                            { .create = mr_kept_columns_new },
                            { "key", .placeholder = N_ ("Automatic") },
                            { "module", .choices = mr_choose_integrate_modules },
                            { .create = mr_module_fields_new },
                            { .items = &winner_order },
                            { "scope", MR_WRITES_SCOPE },
                            { .title = N_ ("Rejects and audit"), .parts = audit_parts },
                            { .title = N_ ("Retention and backfill"), .parts = time_parts },
                            { .title = N_ ("Procedures"), .parts = procedure_parts },
                            { .title = N_ ("Early facts"), .parts = dimension_parts }, },
  [MR_COMPONENT_FILTER] = { { "condition", MR_WRITES_CONDITION } },
  [MR_COMPONENT_EXPRESSION] = { { .items = &computed_columns }, { "keep" } },
  [MR_COMPONENT_JOIN] = { { "type", .wordings = join_types }, { "condition", MR_WRITES_MATCH } },
  [MR_COMPONENT_LOOKUP] = { { "condition", MR_WRITES_MATCH }, { "at" }, { "multiple", .wordings = lookup_multiples }, { .items = &first_order }, },
  [MR_COMPONENT_AGGREGATE] = { { .items = &groups }, { .items = &summaries }, { "having", MR_WRITES_SUMMARY }, },
  [MR_COMPONENT_DISTINCT] = { { .items = &distinct_columns }, { .items = &distinct_groups }, { .items = &first_order }, },
  [MR_COMPONENT_SET] = { { "operation", .wordings = set_operations }, { "match", .wordings = set_matches }, { .create = mr_column_list_new }, },
  [MR_COMPONENT_WINDOW] = { { .items = &window_columns } },
  [MR_COMPONENT_SORT] = { { .items = &sort_order }, { "limit", .placeholder = N_ ("All rows") }, { "offset", .placeholder = N_ ("None") }, },
  [MR_COMPONENT_SPLIT] = { { .items = &branches }, { "match", .wordings = split_matches } },
  [MR_COMPONENT_PIVOT] = { { .items = &groups }, { "on" }, { "value", MR_WRITES_SUMMARY }, { .items = &pivot_columns }, },
  [MR_COMPONENT_UNPIVOT] = { { .items = &unpivot_columns }, { "name-column" }, { "value-column" }, { "keep-nulls" }, },
  [MR_COMPONENT_REUSE] = { { "mapping", .choices = mr_choose_reusable_mappings }, { .create = mr_column_list_new }, },
  [MR_COMPONENT_INPUT] = { { .items = &declared_columns } },
  [MR_COMPONENT_OUTPUT] = { { .items = &mapped_columns } },
  [MR_COMPONENT_NATIVE] = { { "connection", .choices = mr_choose_connections }, { "sql", MR_WRITES_NATIVE }, { .items = &declared_columns }, },
  [MR_COMPONENT_VALUES] = { { .items = &named_columns }, { .items = &rows } },
  [MR_COMPONENT_RECURSIVE] = { { "operation", .wordings = recursive_operations }, { .create = mr_column_list_new }, },
  [MR_COMPONENT_PREVIOUS] = { { "of", .choices = mr_choose_recursions }, { .create = mr_column_list_new } },
};

static GtkWidget *
make_property_field (MrSubject *subject, const Part *part)
{
  MrPropertyKind kind = mr_subject_get_spec (subject, part->property)->kind;
  MrSlot slot = MR_PROPERTY_SLOT (part->property);

  if (part->wordings != NULL)
    return mr_pick_field_new_worded (subject, part->property, part->wordings);
  if (part->choices != NULL && part->placeholder == NULL)
    return mr_pick_field_new (subject, slot, NULL, part->choices);
  if (kind == MR_PROPERTY_EXPRESSION || part->writing == MR_WRITES_NATIVE)
    return mr_expression_field_new (subject, slot, NULL, part->writing);
  if (kind == MR_PROPERTY_BOOLEAN)
    return mr_switch_field_new (subject, slot, NULL);
  return mr_text_field_new (subject, slot, NULL, part->choices,
                            part->placeholder != NULL ? _ (part->placeholder) : NULL);
}

static gboolean
is_any_set (MrSubject *subject, const Part *parts)
{
  for (const Part *part = parts; part < parts + MAX_PARTS && part->property != NULL; part++)
    {
      g_autofree char *value = mr_subject_dup_value (subject, MR_PROPERTY_SLOT (part->property));

      if (*value != '\0'
          && g_strcmp0 (value, mr_subject_get_spec (subject, part->property)->fallback) != 0)
        return TRUE;
    }
  return FALSE;
}

static void
add_parts (GtkBox *form, MrSubject *subject, gconstpointer data)
{
  const Part *parts = data;

  for (const Part *part = parts; part < parts + MAX_PARTS; part++)
    if (part->property != NULL)
      gtk_box_append (form, make_property_field (subject, part));
    else if (part->items != NULL)
      gtk_box_append (form, mr_item_list_new (subject, part->items));
    else if (part->create != NULL)
      gtk_box_append (form, part->create (subject));
    else if (part->action != NULL)
      gtk_box_append (form, g_object_new (GTK_TYPE_BUTTON, "label", _ (part->title), "action-name",
                                          part->action, NULL));
    else if (part->parts != NULL)
      gtk_box_append (form, mr_form_section_new (subject, _ (part->title),
                                                 is_any_set (subject, part->parts), add_parts,
                                                 part->parts));
}

static void
add_component_fields (GtkBox *form, MrSubject *subject, const Part *parts)
{
  gtk_box_append (
      form, mr_text_field_new (subject, (MrSlot){ MR_SLOT_NAME, -1 }, _ ("Name"), NULL, NULL));
  add_parts (form, subject, parts);
  gtk_box_append (form, mr_port_list_new (subject));
}

void
mr_form_fill (GtkBox *form, MrSubject *subject)
{
  const MrNode *node = mr_subject_get_node (subject);

  if (node != NULL)
    add_component_fields (form, subject, forms[node->component->kind]);
  gtk_box_append (
      form, make_property_field (subject,
                                 &(Part){ "description", .placeholder = N_ ("What this is for") }));
  if (node != NULL)
    return;
  gtk_box_append (
      form, mr_pick_field_new (subject, MR_PROPERTY_SLOT ("strategy"), NULL, mr_choose_strategies));
  gtk_box_append (form, make_property_field (
                            subject, &(Part){ "group", .placeholder = N_ ("Loaded on its own") }));
}
