#include "drivers/file/mr-file-settings.h"

#include "drivers/file/mr-file-format.h"

typedef enum
{
  DELIMITED = 1 << 0,
  WORKBOOK = 1 << 1,
  XML = 1 << 2,
  JSON = 1 << 3,
  SHEETS = DELIMITED | WORKBOOK,
  FOLDER = 1 << 4, /* whatever its files hold */
  DROP_FOLDER = 1 << 5,
  QUEUE = 1 << 6,
} Kinds;

/* Any other property is for all. */
static const struct
{
  const char *property;
  Kinds kinds;
} uses[] = {
  { "path", WORKBOOK | XML | JSON },
  { "schema", XML },
  { "pick", XML | JSON },
  { "expected", XML | JSON },
  { "separator", DELIMITED },
  { "quote", DELIMITED },
  { "spreadsheet", DELIMITED },
  { "header", SHEETS },
  { "skip", SHEETS },
  { "notes", WORKBOOK },
  { "total-rows", SHEETS },
  { "repeated-headers", SHEETS },
  { "bad-rows", SHEETS | XML | JSON | DROP_FOLDER | QUEUE },
  { "encoding", DELIMITED | XML | JSON },
  { "decimal", SHEETS },
  { "null", SHEETS },
  { "date-order", SHEETS },
  { "stamp", FOLDER },
  { "trust", FOLDER },
  { "drop-folder", FOLDER },
  { "archive", DROP_FOLDER },
  { "quiet", DROP_FOLDER },
  { "same-name", DROP_FOLDER },
  { "format", QUEUE },
  { "message-limit", QUEUE },
  { "doubtful", QUEUE },
  { "outbox", QUEUE },
  { "outbox-limit", QUEUE },
  { "exchange", QUEUE },
  { "tombstones", QUEUE },
  { "view", 0 },
  { "flag", 0 },
  { "flag-clear", 0 },
};

static const MrPropertySpec sheet_spec = {
  .name = "path",
  .title = N_ ("Sheet"),
  .help = N_ ("The name of the workbook’s sheet."),
  .flags = MR_PROPERTY_FOR_FILES,
};

static const MrPropertySpec queue_spec = {
  .name = "resource",
  .title = N_ ("Queue or topic"),
  .help = N_ ("Its name in the broker. Unset, it is the datastore’s own name."),
};

static Kinds
find_kinds (const MrDatastore *datastore)
{
  const MrFileFormat *format =
      mr_file_format_for (datastore, mr_datastore_get_resource (datastore));

  if (format->open_sheet == NULL)
    return format->document == MR_DOCUMENT_XML ? XML : JSON;
  if (format == mr_file_format_for_path ("any.parquet"))
    return FOLDER;
  if (format->list_tables != NULL)
    return WORKBOOK;
  /* A resource may leave out its extension, and only the folder could then tell. */
  return mr_object_get (datastore, "path") != NULL ? WORKBOOK | XML | JSON : DELIMITED;
}

static const MrPropertySpec *
adapt (const MrPropertySpec *spec, Kinds kinds)
{
  for (gsize i = 0; i < G_N_ELEMENTS (uses); i++)
    if (g_str_equal (uses[i].property, spec->name))
      return (uses[i].kinds & kinds) != 0 ? spec : NULL;
  return (spec->flags & MR_PROPERTY_FOR_EVENTS) == 0 || (kinds & (DROP_FOLDER | QUEUE)) != 0 ? spec
                                                                                             : NULL;
}

const MrPropertySpec *
mr_file_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  gboolean drops = mr_properties_get_boolean (datastore->object.properties, "drop-folder");
  Kinds kinds = find_kinds (datastore);

  if (kinds == WORKBOOK && g_str_equal (spec->name, sheet_spec.name))
    return &sheet_spec;
  if (g_str_equal (spec->name, "bad-rows")
      && mr_properties_get_boolean (datastore->object.properties, "generated"))
    return spec;
  return adapt (spec, kinds | FOLDER | (drops ? DROP_FOLDER : 0));
}

const MrPropertySpec *
mr_message_adapt_property (const MrDatastore *datastore, const MrPropertySpec *spec)
{
  const char *format = mr_object_get (datastore, "format");

  if (g_str_equal (spec->name, queue_spec.name))
    return &queue_spec;
  return adapt (spec, QUEUE
                          | (g_strcmp0 (format, "csv") == 0    ? DELIMITED
                             : g_strcmp0 (format, "json") == 0 ? JSON
                                                               : XML));
}
