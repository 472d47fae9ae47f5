/* The properties of each kind of object. */
#include "model/mr-object.h"

static const MrPropertySpec plain_specs[] = {
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec context_specs[] = {
  { .name = "timezone",
    .fallback = "UTC",
    .title = N_ ("Time zone"),
    .help = N_ ("The zone of “today”, and of times that name none, such as Europe/Oslo.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec variable_specs[] = {
  { .name = "type",
    .kind = MR_PROPERTY_TYPE,
    .fallback = "text",
    .title = N_ ("Type"),
    .help = N_ ("The type of the variable’s value in expressions.") },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec datastore_specs[] = {
  { .name = "resource",
    .title = N_ ("Table or file"),
    .help = N_ ("The name of the table, after its schema and a dot if need be, or the name of the "
                "file or a pattern such as orders-*.csv. Unset, it is the datastore’s own name.") },
  { .name = "key",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Key"),
    .help = N_ ("The columns whose values tell one row from every other.") },
  { .name = "key-declared",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Key chosen by hand"),
    .help = N_ ("The key stays as it is when the datastore is read in again."),
    .flags = MR_PROPERTY_INTERNAL },
  { .name = "generated",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Made by a mapping"),
    .help = N_ ("The columns and the key follow the mapping that fills it."),
    .flags = MR_PROPERTY_INTERNAL },
  { .name = "view",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("View"),
    .help = N_ ("It can be read but not written.") },
  { .name = "stamp",
    .title = N_ ("Change stamp"),
    .help = N_ ("The column that tells when a row last changed.") },
  { .name = "trust",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "nothing",
    .choices = (const char *const[]){ "nothing", "stamp", "append-only", NULL },
    .title = N_ ("Trust"),
    .help = N_ ("What query capture may count on, to read less: that each update raises the stamp, "
                "or that rows are only ever added.") },
  { .name = "flag",
    .title = N_ ("Changed flag"),
    .help =
        N_ ("The column that the source sets in a row that changes, and flag capture clears.") },
  { .name = "flag-clear",
    .title = N_ ("Clear flag"),
    .help = N_ ("What the flag holds when it is clear. Unset, it is 0.") },
  { .name = "bad-rows",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "fail",
    .choices = (const char *const[]){ "fail", "reject", NULL },
    .title = N_ ("Bad rows"),
    .help = N_ (
        "Whether the load fails, or only the row is rejected, where a row of this file cannot "
        "be read, or a row for this target lacks a required value or does not fit its types.") },
  { .name = "reject-limit",
    .title = N_ ("Reject limit"),
    .help = N_ ("A load of this target fails if it would leave more rejects than this, such as 100 "
                "or 5%. Unset, there is no limit.") },
  { .name = "check",
    .kind = MR_PROPERTY_MODULE,
    .title = N_ ("Check module"),
    .help = N_ ("How the rejects of this target are kept. Unset, it is the module “rules”.") },
  { .name = "cross-reference",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("Cross-reference"),
    .help = N_ ("Its rows are supplied by hand, and can be edited in Millrace.") },
  { .name = "path",
    .title = N_ ("Path of the rows"),
    .help = N_ ("In a workbook, the sheet. In XML or JSON, the element that is one row, such as "
                "/orders/order."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "schema",
    .title = N_ ("XML schema"),
    .help = N_ ("The XSD file that each document must be valid against."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "pick",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Picked paths"),
    .help = N_ ("The parts of an XML or JSON document that are read in. Unset, all are."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "recursion",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Recursion"),
    .help = N_ ("The elements that are read like one that encloses them, each as INNER=OUTER."),
    .flags = MR_PROPERTY_FOR_FILES | MR_PROPERTY_INTERNAL },
  { .name = "separator",
    .title = N_ ("Separator"),
    .help = N_ ("The character between fields, such as a comma or a semicolon."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "quote",
    .title = N_ ("Quote"),
    .help = N_ ("The character around fields that hold separators or line breaks. The word none "
                "turns quoting off."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "header",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "true",
    .title = N_ ("Header"),
    .help = N_ ("Whether the first line holds the names of the columns."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "skip",
    .kind = MR_PROPERTY_COUNT,
    .title = N_ ("Title lines"),
    .help = N_ ("How many lines above the header to pass over."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "notes",
    .kind = MR_PROPERTY_COUNT,
    .title = N_ ("Note rows"),
    .help = N_ ("In a workbook, how many filled rows below the table to pass over."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "spreadsheet",
    .kind = MR_PROPERTY_BOOLEAN,
    .fallback = "false",
    .title = N_ ("For a spreadsheet"),
    .help = N_ ("Whether delimited text is written so that no spreadsheet takes it for a formula."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "encoding",
    .title = N_ ("Encoding"),
    .help = N_ ("The character set of the file, such as windows-1252. Unset, it is UTF-8."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "decimal",
    .kind = MR_PROPERTY_CHOICE,
    .choices = (const char *const[]){ "point", "comma", NULL },
    .title = N_ ("Decimal mark"),
    .help = N_ ("Whether one and a half is written 1.5 (point) or 1,5 (comma)."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "null",
    .title = N_ ("Missing value"),
    .help = N_ ("The text that stands for no value, such as NA."),
    .flags = MR_PROPERTY_FOR_FILES },
  { .name = "date-order",
    .kind = MR_PROPERTY_CHOICE,
    .choices = (const char *const[]){ "dmy", "mdy", "ymd", NULL },
    .title = N_ ("Date order"),
    .help = N_ ("The order of day, month and year in dates such as 03/04/2031."),
    .flags = MR_PROPERTY_FOR_FILES },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const MrPropertySpec mapping_specs[] = {
  { .name = "strategy",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "batch",
    .choices = (const char *const[]){ "batch", "mini", "micro", "realtime", NULL },
    .title = N_ ("Strategy"),
    .help = N_ ("How and when the targets are loaded.") },
  { .name = "capture",
    .kind = MR_PROPERTY_MODULE,
    .title = N_ ("Capture module"),
    .help = N_ ("How rows are read from the sources. Unset, Millrace chooses.") },
  { .name = "load",
    .kind = MR_PROPERTY_MODULE,
    .title = N_ ("Load module"),
    .help = N_ ("How rows move between connections. Unset, Millrace chooses.") },
  { .name = "group",
    .title = N_ ("Load group"),
    .help = N_ ("Mappings of one group are loaded and committed together.") },
  { .name = "two-way",
    .kind = MR_PROPERTY_CHOICE,
    .fallback = "no",
    .choices = (const char *const[]){ "no", "wins", "yields", "newest", NULL },
    .title = N_ ("Two-way"),
    .help = N_ ("Its target is written too, and copied back. For a row that both sides change, "
                "this mapping’s source wins or yields, or the newest stamp wins.") },
  { .name = "formerly",
    .kind = MR_PROPERTY_NAMES,
    .title = N_ ("Former names"),
    .help = N_ ("The names by which its targets may still know this mapping."),
    .flags = MR_PROPERTY_INTERNAL },
  MR_DESCRIPTION_SPEC,
  { 0 },
};

static const struct
{
  const char *name;
  const MrPropertySpec *specs;
} kinds[MR_N_OBJECT_KINDS] = {
  [MR_OBJECT_CONTEXT] = { "context", context_specs },
  [MR_OBJECT_CONNECTION] = { "connection", plain_specs },
  [MR_OBJECT_VARIABLE] = { "variable", variable_specs },
  [MR_OBJECT_MODULE] = { "module", plain_specs },
  [MR_OBJECT_DATASTORE] = { "datastore", datastore_specs },
  [MR_OBJECT_MAPPING] = { "mapping", mapping_specs },
};

const char *
mr_object_kind_get_name (MrObjectKind kind)
{
  return kinds[kind].name;
}

const MrPropertySpec *
mr_object_kind_get_specs (MrObjectKind kind)
{
  return kinds[kind].specs;
}
