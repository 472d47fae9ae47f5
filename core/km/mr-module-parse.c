#include "km/mr-module-private.h"

#include "base/mr-names.h"
#include "km/mr-parsing.h"
#include "km/mr-sandbox.h"

/* libxml2 counts lines in 16 bits. */
#define MAX_LINES 65000
#define MAX_BYTES (1 << 20)

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const part_names[] = {
  "sql",       "on-conflict", "read",      "except", "into",      "fail-if", "message",
  "resync-if", "position",    "watermark", "bind",   "bind-list", NULL,
};
G_STATIC_ASSERT (G_N_ELEMENTS (part_names) == MR_N_PARTS + 1);

static gboolean
add_code (MrParsing *parser, const xmlNode *node, MrCodeKind kind, const char *source,
          guint *out_slot)
{
  *out_slot = ++parser->n_slots;
  return mr_program_add (parser->module->code->program, kind, *out_slot, source,
                         (guint) xmlGetLineNo (node), &parser->fault);
}

static gboolean
parse_code (MrParsing *parser, const xmlNode *node, MrCodeKind kind, guint *out_slot)
{
  g_autofree char *source = NULL;

  return mr_parsing_check_attributes (parser, node, NAMES (NULL))
         && (source = mr_parsing_dup_text (parser, node)) != NULL
         && add_code (parser, node, kind, source, out_slot);
}

static gboolean
parse_part (MrParsing *parser, const xmlNode *node, int index, gpointer data)
{
  MrStepCode *step = data;

  return parse_code (parser, node, MR_CODE_TEMPLATE, &step->parts[index]);
}

static gboolean
parts_fit (const MrStepCode *step)
{
  guint parts = 0;

  for (guint i = 0; i < MR_N_PARTS; i++)
    parts |= step->parts[i] != 0 ? 1U << i : 0;

  return (parts & ~(1U << MR_PART_ON_CONFLICT)) == 1U << MR_PART_SQL
         || (parts & ~(1U << MR_PART_EXCEPT)) == (1U << MR_PART_READ | 1U << MR_PART_INTO)
         || parts == (1U << MR_PART_FAIL_IF | 1U << MR_PART_MESSAGE)
         || parts == (1U << MR_PART_RESYNC_IF | 1U << MR_PART_MESSAGE)
         || parts == 1U << MR_PART_POSITION || parts == 1U << MR_PART_WATERMARK
         || parts == 1U << MR_PART_BIND || parts == 1U << MR_PART_BIND_LIST;
}

static gboolean
parse_step (MrParsing *parser, const xmlNode *node)
{
  /* In the order of their enumerations. */
  static const char *const sides[] = { "target", "source", NULL };
  static const char *const whens[] = { "cycle",       "set-up", "first",   "later",
                                       "tear-down",   "check",  "install", "subscribe",
                                       "acknowledge", "listen", "prepare", "turn",
                                       NULL };
  static const char *const passes[] = { "any", "full", "changes", NULL };
  static const char *const countings[] = { "nothing", "inserted", "updated", "deleted", NULL };
  MrStepCode step = { .line = (guint) xmlGetLineNo (node) };
  const char *condition = mr_parsing_get_attribute (parser, node, "if");
  int side, when, pass, counts;

  if ((parser->step = mr_parsing_require_attribute (parser, node, "name")) == NULL
      || !mr_parsing_check_attributes (
          parser, node, NAMES ("name", "on", "when", "pass", "counts", "if", "given"))
      || (pass = mr_parsing_choose_attribute (parser, node, "pass", passes)) < 0
      || (side = mr_parsing_choose_attribute (parser, node, "on", sides)) < 0
      || (when = mr_parsing_choose_attribute (parser, node, "when", whens)) < 0
      || (counts = mr_parsing_choose_attribute (parser, node, "counts", countings)) < 0)
    return FALSE;
  if (condition != NULL
      && (mr_parsing_require_attribute (parser, node, "if") == NULL
          || !add_code (parser, node, MR_CODE_CONDITION, condition, &step.condition)))
    return FALSE;
  if (!mr_parsing_visit_children (parser, node, part_names, G_MAXUINT, parse_part, &step))
    return FALSE;
  if (!parts_fit (&step))
    return mr_parsing_complain (
        parser, node, "%s",
        _ ("A step holds <sql>, with or without <on-conflict>; or <read> and <into>, "
           "with or without <except>; or <fail-if> or <resync-if>, and <message>; or "
           "<position>, <watermark>, <bind> or <bind-list>."));

  step.step = (MrModuleStep){ (char *) parser->step, side, when, counts, pass };
  step.step.given = mr_parsing_get_attribute (parser, node, "given");
  g_array_append_val (parser->module->code->steps, step);
  parser->step = NULL;
  return TRUE;
}

static gboolean
parse_default (MrParsing *parser, const xmlNode *node, MrPropertySpec *spec)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *normal = NULL;
  const char *value = mr_parsing_get_attribute (parser, node, "default");

  if (value == NULL && spec->kind == MR_PROPERTY_BOOLEAN)
    value = "false";
  if (value == NULL)
    return TRUE;

  normal = mr_property_spec_normalize (spec, value, &error);
  if (normal == NULL)
    return mr_parsing_complain (parser, node, "%s", error->message);
  spec->fallback = mr_parsing_keep (parser, normal);
  return TRUE;
}

static gboolean
parse_option (MrParsing *parser, const xmlNode *node)
{
  static const char *const types[] = { "text", "boolean", "count", "choice", NULL };
  static const char *const picks[] = { "nothing", "time", "flag", "values", NULL };
  G_STATIC_ASSERT (MR_PROPERTY_TEXT == 0 && MR_PROPERTY_CHOICE == 3);
  GArray *options = parser->module->code->options;
  const char *choices = mr_parsing_get_attribute (parser, node, "choices");
  g_autofree char *help = NULL;
  const char *title = mr_parsing_get_attribute (parser, node, "title");
  MrPropertySpec spec = { 0 };
  int type, pick;

  if (!mr_parsing_check_attributes (parser, node,
                                    NAMES ("name", "title", "type", "default", "choices", "picks"))
      || (spec.name = mr_parsing_require_attribute (parser, node, "name")) == NULL
      || (type = mr_parsing_choose_attribute (parser, node, "type", types)) < 0
      || (pick = mr_parsing_choose_attribute (parser, node, "picks", picks)) < 0
      || (help = mr_parsing_dup_prose (parser, node)) == NULL)
    return FALSE;

  for (guint i = 0; i < options->len; i++)
    if (mr_name_equal (g_array_index (options, MrPropertySpec, i).name, spec.name))
      return mr_parsing_complain (parser, node, _ ("The option “%s” is declared twice."),
                                  spec.name);

  spec.kind = (MrPropertyKind) type;
  spec.title = title != NULL ? title : spec.name;
  spec.help = mr_parsing_keep (parser, help);
  spec.choices = mr_parsing_keep_all (parser, mr_split_words (choices, " ,"));
  if ((spec.kind == MR_PROPERTY_CHOICE) != (spec.choices[0] != NULL))
    return mr_parsing_complain (parser, node, "%s",
                                _ ("Give “choices” and the type “choice” together."));
  if (spec.kind != MR_PROPERTY_CHOICE)
    spec.choices = NULL;
  if (!parse_default (parser, node, &spec))
    return FALSE;

  g_array_append_val (options, spec);
  g_array_append_vals (parser->module->code->picks, &(MrOptionPick){ (MrOptionPick) pick }, 1);
  return TRUE;
}

/* Reads the attribute @name, which names an option if it is there. */
static gboolean
refer_to_option (MrParsing *parser, const xmlNode *node, const char *name, const char **out_option)
{
  const MrPropertySpec *options = (MrPropertySpec *) (gpointer) parser->module->code->options->data;

  *out_option = mr_parsing_get_attribute (parser, node, name);
  return *out_option == NULL || mr_property_spec_find (options, *out_option, NULL) != NULL
         || mr_parsing_complain (parser, node, _ ("Declare the option “%s” before it is used."),
                                 *out_option);
}

static gboolean
parse_type (MrParsing *parser, const xmlNode *node, const char *text, MrType *out_type)
{
  g_autoptr (GError) error = NULL;

  return text != NULL
         && (mr_type_parse (text, out_type, &error)
             || mr_parsing_complain (parser, node, "%s", error->message));
}

static gboolean
check_column (MrParsing *parser, const xmlNode *node, const MrModuleColumn *column)
{
  const GArray *earlier = parser->module->code->columns;

  if ((column->value != NULL) + column->is_mark + (column->sequence != NULL) > 1)
    return mr_parsing_complain (parser, node, "%s",
                                _ ("Give only one of “value”, “current” and “sequence”."));
  if ((column->is_mark && column->type.kind != MR_KIND_BOOLEAN)
      || (column->sequence != NULL && column->type.kind != MR_KIND_INTEGER))
    return mr_parsing_complain (parser, node, "%s",
                                _ ("“current” is for a boolean, and “sequence” for an integer."));
  if (column->sequence == NULL && (column->is_key || column->unknown != NULL))
    return mr_parsing_complain (parser, node, "%s",
                                _ ("“key” and “unknown” go only with “sequence”."));
  for (guint i = 0; i < earlier->len; i++)
    {
      const MrModuleColumn *other = &g_array_index (earlier, MrModuleColumn, i);

      if (g_str_equal (other->name, column->name) || (other->is_mark && column->is_mark)
          || (other->sequence != NULL && column->sequence != NULL))
        return mr_parsing_complain (
            parser, node,
            _ ("The columns “%s” and “%s” have one name, or both have “current” or "
               "“sequence”. Keep one."),
            other->name, column->name);
    }
  return TRUE;
}

static gboolean
parse_column (MrParsing *parser, const xmlNode *node)
{
  MrModuleColumn column = { .value = mr_parsing_get_attribute (parser, node, "value") };
  int current, update, key;

  if (!mr_parsing_check_attributes (parser, node,
                                    NAMES ("name", "type", "option", "if", "value", "update",
                                           "current", "sequence", "unknown", "key"))
      || (column.name = mr_parsing_require_attribute (parser, node, "name")) == NULL
      || !parse_type (parser, node, mr_parsing_require_attribute (parser, node, "type"),
                      &column.type)
      || !refer_to_option (parser, node, "option", &column.option)
      || !refer_to_option (parser, node, "if", &column.condition)
      || !refer_to_option (parser, node, "sequence", &column.sequence)
      || !refer_to_option (parser, node, "unknown", &column.unknown)
      || (current = mr_parsing_choose_attribute (parser, node, "current", NAMES ("false", "true")))
             < 0
      || (update = mr_parsing_choose_attribute (parser, node, "update", NAMES ("true", "false")))
             < 0
      || (key = mr_parsing_choose_attribute (parser, node, "key", NAMES ("false", "true"))) < 0)
    return FALSE;
  column.is_mark = mr_parsing_get_attribute (parser, node, "current") != NULL;
  column.current = current == 1;
  column.updates = column.value != NULL && update == 0;
  column.is_key = key == 1;
  if (!check_column (parser, node, &column))
    return FALSE;
  g_array_append_val (parser->module->code->columns, column);
  return TRUE;
}

static gboolean
parse_work (MrParsing *parser, const xmlNode *node)
{
  GStrv columns = mr_split_words (mr_parsing_get_attribute (parser, node, "columns"), ";");
  MrModuleWork work = { .columns = mr_parsing_keep_all (parser, columns) };
  MrType type;

  if (!mr_parsing_check_attributes (parser, node, NAMES ("name", "columns"))
      || (work.name = mr_parsing_require_attribute (parser, node, "name")) == NULL)
    return FALSE;
  for (guint i = 0; columns[i] != NULL; i++)
    if (!parse_type (parser, node, g_strstrip (columns[i]) + strcspn (g_strstrip (columns[i]), " "),
                     &type))
      return FALSE;
  g_array_append_val (parser->module->code->work, work);
  return TRUE;
}

static gboolean
parse_side (MrParsing *parser, const xmlNode *node)
{
  return mr_parsing_check_attributes (parser, node, NAMES ("every", "view"))
         && mr_parsing_require_attribute (parser, node, "every") != NULL
         && refer_to_option (parser, node, "every", &parser->module->side.every)
         && refer_to_option (parser, node, "view", &parser->module->side.view);
}

static gboolean
parse_follows (MrParsing *parser, const xmlNode *node)
{
  int follows = mr_parsing_choose_attribute (parser, node, "follows",
                                             NAMES ("all", "updates", "inserts", "versions"));

  parser->module->keeps_versions = follows == 3;
  parser->module->deletes = follows == 0 || follows == 3;
  parser->module->updates = follows != 2;
  return follows >= 0;
}

enum
{
  CHILD_DESCRIPTION,
  CHILD_LUA,
  CHILD_OPTION,
  CHILD_COLUMN,
  CHILD_WORK,
  CHILD_SIDE,
  CHILD_STEP,
};

static gboolean
parse_module_child (MrParsing *parser, const xmlNode *node, int index, gpointer data)
{
  MrModule *module = parser->module;
  guint unused;

  switch (index)
    {
    case CHILD_DESCRIPTION:
      g_free (module->description);
      module->description = mr_parsing_dup_prose (parser, node);
      return module->description != NULL
             && mr_parsing_check_attributes (parser, node, NAMES (NULL));
    case CHILD_LUA:
      if (module->code->steps->len > 0)
        return mr_parsing_complain (parser, node, "%s",
                                    _ ("Move <lua> above the steps, which use it."));
      return parse_code (parser, node, MR_CODE_STATEMENTS, &unused);
    case CHILD_OPTION:
      return parse_option (parser, node);
    case CHILD_COLUMN:
      return parse_column (parser, node);
    case CHILD_WORK:
      return parse_work (parser, node);
    case CHILD_SIDE:
      return parse_side (parser, node);
    default:
      return parse_step (parser, node);
    }
}

static gboolean
parse_root (MrParsing *parser, const xmlNode *node)
{
  MrModule *module = parser->module;
  int kind;

  if (mr_parsing_choose (parser, node, _ ("element"), (const char *) node->name, NAMES ("module"))
          < 0
      || (module->name = g_strdup (mr_parsing_require_attribute (parser, node, "name"))) == NULL
      || !mr_parsing_check_attributes (
          parser, node,
          NAMES ("name", "kind", "technologies", "follows", "time", "strategies", "needs", "keeps"))
      || mr_parsing_choose_attribute (parser, node, "needs",
                                      NAMES ("identity", "flag", "table", "log", "keyed-table"))
             < 0
      || mr_parsing_choose_attribute (parser, node, "keeps", NAMES ("hash", "nothing")) < 0
      || !parse_follows (parser, node)
      || mr_parsing_require_attribute (parser, node, "kind") == NULL
      || (kind = mr_parsing_choose_attribute (parser, node, "kind", mr_module_kind_names)) < 0
      || !mr_parsing_visit_children (
          parser, node, NAMES ("description", "lua", "option", "column", "work", "side", "step"),
          1U << CHILD_DESCRIPTION | 1U << CHILD_LUA | 1U << CHILD_SIDE, parse_module_child, NULL)
      || !refer_to_option (parser, node, "time", &module->time_option))
    return FALSE;

  module->kind = (MrModuleKind) kind;
  module->strategies = mr_split_words (mr_parsing_get_attribute (parser, node, "strategies"), " ,");
  module->keeps_hash = g_strcmp0 (mr_parsing_get_attribute (parser, node, "keeps"), "hash") == 0;
  module->keeps_nothing =
      g_strcmp0 (mr_parsing_get_attribute (parser, node, "keeps"), "nothing") == 0;
  module->needs_table = g_strcmp0 (mr_parsing_get_attribute (parser, node, "needs"), "table") == 0;
  module->needs_log = g_strcmp0 (mr_parsing_get_attribute (parser, node, "needs"), "log") == 0;
  module->needs_identity = mr_parsing_get_attribute (parser, node, "needs") != NULL
                           && !module->needs_table && !module->needs_log;
  module->needs_table |=
      g_strcmp0 (mr_parsing_get_attribute (parser, node, "needs"), "keyed-table") == 0;
  module->needs_flag = g_strcmp0 (mr_parsing_get_attribute (parser, node, "needs"), "flag") == 0;
  for (guint i = 0; module->strategies[i] != NULL; i++)
    if (mr_parsing_choose (parser, node, _ ("strategy"), module->strategies[i],
                           NAMES ("mini", "micro", "realtime"))
        < 0)
      return FALSE;
  module->technologies =
      mr_split_words (mr_parsing_get_attribute (parser, node, "technologies"), " ,");
  module->options = (MrPropertySpec *) (gpointer) module->code->options->data;
  module->columns = (MrModuleColumn *) (gpointer) module->code->columns->data;
  module->work = (MrModuleWork *) (gpointer) module->code->work->data;
  mr_program_finish (module->code->program);
  return mr_sandbox_check_syntax (module->code->program, 0, 0, &parser->fault);
}

static gboolean
check_size (const char *source, GError **error)
{
  gsize bytes = 0, lines = 0;

  for (; source[bytes] != '\0' && bytes <= MAX_BYTES; bytes++)
    lines += source[bytes] == '\n';
  if (bytes <= MAX_BYTES && lines <= MAX_LINES)
    return TRUE;
  return mr_fail (error, MR_ERROR_LIMIT, _ ("A module can have at most %d bytes in %d lines."),
                  MAX_BYTES, MAX_LINES);
}

MrModule *
mr_module_parse (const char *source, GError **error)
{
  g_autoptr (MrModule) module = NULL;
  MrParsing parser = { 0 };

  if (!check_size (source, error))
    return NULL;

  parser.module = module = mr_module_new (source);
  if (mr_parsing_read (&parser, source, parse_root))
    return g_steal_pointer (&module);
  mr_module_fail (module, parser.step, &parser.fault, error);
  return NULL;
}
