#include "km/mr-module-private.h"

#include "base/mr-names.h"
#include "km/mr-sandbox.h"

#include <libxml/parser.h>

/* libxml2 counts lines in 16 bits. */
#define MAX_LINES 65000
#define MAX_BYTES (1 << 20)

#define NAMES(...) ((const char *const[]){ __VA_ARGS__, NULL })

static const char *const part_names[] = {
  "sql",       "on-conflict", "read",      "except", "into",      "fail-if", "message",
  "resync-if", "position",    "watermark", "bind",   "bind-list", NULL,
};
G_STATIC_ASSERT (G_N_ELEMENTS (part_names) == MR_N_PARTS + 1);

typedef struct
{
  MrModule *module;
  const char *step;
  guint n_slots;
  MrFault fault;
} Parser;

static gboolean complain (Parser *parser, const xmlNode *node, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

static gboolean
complain (Parser *parser, const xmlNode *node, const char *format, ...)
{
  va_list arguments;

  va_start (arguments, format);
  parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) MAX (xmlGetLineNo (node), 1),
                             g_strdup_vprintf (format, arguments) };
  va_end (arguments);
  return FALSE;
}

/* Returns: the index of @name, which is a @what, in @names; or -1 after a complaint. */
static int
choose (Parser *parser, const xmlNode *node, const char *what, const char *name,
        const char *const *names)
{
  g_autofree char *allowed = NULL;

  for (int i = 0; names[i] != NULL; i++)
    if (g_str_equal (names[i], name))
      return i;

  allowed = g_strjoinv (", ", (char **) names);
  complain (parser, node, _ ("Unknown %s “%s”. Use one of: %s."), what, name, allowed);
  return -1;
}

/* Takes @strings. Returns: them, for as long as the module lives. */
static const char *const *
keep_all (Parser *parser, GStrv strings)
{
  g_ptr_array_add (parser->module->code->strings, strings);
  return (const char *const *) strings;
}

static const char *
keep (Parser *parser, const char *text)
{
  return keep_all (parser, g_strdupv ((char *[]){ (char *) text, NULL }))[0];
}

/* Returns: (nullable): the attribute, for as long as the module lives. */
static const char *
get_attribute (Parser *parser, const xmlNode *node, const char *name)
{
  xmlChar *value = xmlGetNoNsProp (node, (const xmlChar *) name);
  const char *kept = keep (parser, (const char *) value);

  xmlFree (value);
  return kept;
}

static const char *
require_attribute (Parser *parser, const xmlNode *node, const char *name)
{
  const char *value = get_attribute (parser, node, name);

  if (value != NULL && *value != '\0')
    return value;
  complain (parser, node, _ ("<%s> needs the attribute “%s”."), (const char *) node->name, name);
  return NULL;
}

/* Returns: the index of the attribute's value in @names, 0 without it, or -1. */
static int
choose_attribute (Parser *parser, const xmlNode *node, const char *name, const char *const *names)
{
  const char *value = get_attribute (parser, node, name);

  return value != NULL ? choose (parser, node, _ ("value"), value, names) : 0;
}

static gboolean
check_attributes (Parser *parser, const xmlNode *node, const char *const *names)
{
  if (names[0] == NULL && node->properties != NULL)
    return complain (parser, node, _ ("<%s> takes no attributes."), (const char *) node->name);

  for (const xmlAttr *attribute = node->properties; attribute != NULL; attribute = attribute->next)
    if (choose (parser, node, _ ("attribute"), (const char *) attribute->name, names) < 0)
      return FALSE;
  return TRUE;
}

/* Returns: (transfer full) (nullable): the text of an element that may hold nothing else. */
static char *
dup_text (Parser *parser, const xmlNode *node)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    {
      if (child->type != XML_TEXT_NODE && child->type != XML_CDATA_SECTION_NODE)
        {
          complain (parser, child, _ ("<%s> holds only text. Wrap it in <![CDATA[ and ]]>."),
                    (const char *) node->name);
          return NULL;
        }
      g_string_append (text, (const char *) child->content);
    }
  return g_string_free (g_steal_pointer (&text), FALSE);
}

/* Returns: (transfer full): the parts of @text between any of @separators, none of them empty. */
static GStrv
split_words (const char *text, const char *separators)
{
  g_auto (GStrv) parts = g_strsplit_set (text != NULL ? text : "", separators, -1);
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();

  for (guint i = 0; parts[i] != NULL; i++)
    if (*parts[i] != '\0')
      g_strv_builder_add (words, parts[i]);
  return g_strv_builder_end (words);
}

/* The same as dup_text(), as one line. */
static char *
dup_prose (Parser *parser, const xmlNode *node)
{
  g_autofree char *text = dup_text (parser, node);
  g_auto (GStrv) words = split_words (text, " \t\n");

  return text != NULL ? g_strjoinv (" ", words) : NULL;
}

typedef gboolean (*ChildFunc) (Parser *parser, const xmlNode *child, int index, gpointer data);

/* Calls @func on each child element, which must have one of @names. Those of @once (1 << index)
 * may not repeat. */
static gboolean
parse_children (Parser *parser, const xmlNode *node, const char *const *names, guint once,
                ChildFunc func, gpointer data)
{
  guint seen = 0;

  for (const xmlNode *child = node->children; child != NULL; child = child->next)
    {
      int index;

      if (child->type == XML_COMMENT_NODE || xmlIsBlankNode (child))
        continue;
      if (child->type != XML_ELEMENT_NODE)
        return complain (parser, node, _ ("<%s> holds text outside its elements."),
                         (const char *) node->name);

      index = choose (parser, child, _ ("element"), (const char *) child->name, names);
      if (index < 0)
        return FALSE;
      if (seen & once & (1U << index))
        return complain (parser, child, _ ("<%s> is given twice. Keep one."), names[index]);
      seen |= 1U << index;
      if (!func (parser, child, index, data))
        return FALSE;
    }
  return TRUE;
}

static gboolean
add_code (Parser *parser, const xmlNode *node, MrCodeKind kind, const char *source, guint *out_slot)
{
  *out_slot = ++parser->n_slots;
  return mr_program_add (parser->module->code->program, kind, *out_slot, source,
                         (guint) xmlGetLineNo (node), &parser->fault);
}

static gboolean
parse_code (Parser *parser, const xmlNode *node, MrCodeKind kind, guint *out_slot)
{
  g_autofree char *source = NULL;

  return check_attributes (parser, node, NAMES (NULL)) && (source = dup_text (parser, node)) != NULL
         && add_code (parser, node, kind, source, out_slot);
}

static gboolean
parse_part (Parser *parser, const xmlNode *node, int index, gpointer data)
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
parse_step (Parser *parser, const xmlNode *node)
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
  const char *condition = get_attribute (parser, node, "if");
  int side, when, pass, counts;

  if ((parser->step = require_attribute (parser, node, "name")) == NULL
      || !check_attributes (parser, node,
                            NAMES ("name", "on", "when", "pass", "counts", "if", "given"))
      || (pass = choose_attribute (parser, node, "pass", passes)) < 0
      || (side = choose_attribute (parser, node, "on", sides)) < 0
      || (when = choose_attribute (parser, node, "when", whens)) < 0
      || (counts = choose_attribute (parser, node, "counts", countings)) < 0)
    return FALSE;
  if (condition != NULL
      && (require_attribute (parser, node, "if") == NULL
          || !add_code (parser, node, MR_CODE_CONDITION, condition, &step.condition)))
    return FALSE;
  if (!parse_children (parser, node, part_names, G_MAXUINT, parse_part, &step))
    return FALSE;
  if (!parts_fit (&step))
    return complain (parser, node, "%s",
                     _ ("A step holds <sql>, with or without <on-conflict>; or <read> and <into>, "
                        "with or without <except>; or <fail-if> or <resync-if>, and <message>; or "
                        "<position>, <watermark>, <bind> or <bind-list>."));

  step.step = (MrModuleStep){ (char *) parser->step, side, when, counts, pass };
  step.step.given = get_attribute (parser, node, "given");
  g_array_append_val (parser->module->code->steps, step);
  parser->step = NULL;
  return TRUE;
}

static gboolean
parse_default (Parser *parser, const xmlNode *node, MrPropertySpec *spec)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *normal = NULL;
  const char *value = get_attribute (parser, node, "default");

  if (value == NULL && spec->kind == MR_PROPERTY_BOOLEAN)
    value = "false";
  if (value == NULL)
    return TRUE;

  normal = mr_property_spec_normalize (spec, value, &error);
  if (normal == NULL)
    return complain (parser, node, "%s", error->message);
  spec->fallback = keep (parser, normal);
  return TRUE;
}

static gboolean
parse_option (Parser *parser, const xmlNode *node)
{
  static const char *const types[] = { "text", "boolean", "count", "choice", NULL };
  static const char *const picks[] = { "nothing", "time", "flag", "values", NULL };
  G_STATIC_ASSERT (MR_PROPERTY_TEXT == 0 && MR_PROPERTY_CHOICE == 3);
  GArray *options = parser->module->code->options;
  const char *choices = get_attribute (parser, node, "choices");
  g_autofree char *help = NULL;
  const char *title = get_attribute (parser, node, "title");
  MrPropertySpec spec = { 0 };
  int type, pick;

  if (!check_attributes (parser, node,
                         NAMES ("name", "title", "type", "default", "choices", "picks"))
      || (spec.name = require_attribute (parser, node, "name")) == NULL
      || (type = choose_attribute (parser, node, "type", types)) < 0
      || (pick = choose_attribute (parser, node, "picks", picks)) < 0
      || (help = dup_prose (parser, node)) == NULL)
    return FALSE;

  for (guint i = 0; i < options->len; i++)
    if (mr_name_equal (g_array_index (options, MrPropertySpec, i).name, spec.name))
      return complain (parser, node, _ ("The option “%s” is declared twice."), spec.name);

  spec.kind = (MrPropertyKind) type;
  spec.title = title != NULL ? title : spec.name;
  spec.help = keep (parser, help);
  spec.choices = keep_all (parser, split_words (choices, " ,"));
  if ((spec.kind == MR_PROPERTY_CHOICE) != (spec.choices[0] != NULL))
    return complain (parser, node, "%s", _ ("Give “choices” and the type “choice” together."));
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
refer_to_option (Parser *parser, const xmlNode *node, const char *name, const char **out_option)
{
  const MrPropertySpec *options = (MrPropertySpec *) (gpointer) parser->module->code->options->data;

  *out_option = get_attribute (parser, node, name);
  return *out_option == NULL || mr_property_spec_find (options, *out_option, NULL) != NULL
         || complain (parser, node, _ ("Declare the option “%s” before it is used."), *out_option);
}

static gboolean
parse_type (Parser *parser, const xmlNode *node, const char *text, MrType *out_type)
{
  g_autoptr (GError) error = NULL;

  return text != NULL
         && (mr_type_parse (text, out_type, &error)
             || complain (parser, node, "%s", error->message));
}

static gboolean
check_column (Parser *parser, const xmlNode *node, const MrModuleColumn *column)
{
  const GArray *earlier = parser->module->code->columns;

  if ((column->value != NULL) + column->is_mark + (column->sequence != NULL) > 1)
    return complain (parser, node, "%s", _ ("Give only one of “value”, “current” and “sequence”."));
  if ((column->is_mark && column->type.kind != MR_KIND_BOOLEAN)
      || (column->sequence != NULL && column->type.kind != MR_KIND_INTEGER))
    return complain (parser, node, "%s",
                     _ ("“current” is for a boolean, and “sequence” for an integer."));
  if (column->sequence == NULL && (column->is_key || column->unknown != NULL))
    return complain (parser, node, "%s", _ ("“key” and “unknown” go only with “sequence”."));
  for (guint i = 0; i < earlier->len; i++)
    {
      const MrModuleColumn *other = &g_array_index (earlier, MrModuleColumn, i);

      if (g_str_equal (other->name, column->name) || (other->is_mark && column->is_mark)
          || (other->sequence != NULL && column->sequence != NULL))
        return complain (parser, node,
                         _ ("The columns “%s” and “%s” have one name, or both have “current” or "
                            "“sequence”. Keep one."),
                         other->name, column->name);
    }
  return TRUE;
}

static gboolean
parse_column (Parser *parser, const xmlNode *node)
{
  MrModuleColumn column = { .value = get_attribute (parser, node, "value") };
  int current, update, key;

  if (!check_attributes (parser, node,
                         NAMES ("name", "type", "option", "if", "value", "update", "current",
                                "sequence", "unknown", "key"))
      || (column.name = require_attribute (parser, node, "name")) == NULL
      || !parse_type (parser, node, require_attribute (parser, node, "type"), &column.type)
      || !refer_to_option (parser, node, "option", &column.option)
      || !refer_to_option (parser, node, "if", &column.condition)
      || !refer_to_option (parser, node, "sequence", &column.sequence)
      || !refer_to_option (parser, node, "unknown", &column.unknown)
      || (current = choose_attribute (parser, node, "current", NAMES ("false", "true"))) < 0
      || (update = choose_attribute (parser, node, "update", NAMES ("true", "false"))) < 0
      || (key = choose_attribute (parser, node, "key", NAMES ("false", "true"))) < 0)
    return FALSE;
  column.is_mark = get_attribute (parser, node, "current") != NULL;
  column.current = current == 1;
  column.updates = column.value != NULL && update == 0;
  column.is_key = key == 1;
  if (!check_column (parser, node, &column))
    return FALSE;
  g_array_append_val (parser->module->code->columns, column);
  return TRUE;
}

static gboolean
parse_work (Parser *parser, const xmlNode *node)
{
  GStrv columns = split_words (get_attribute (parser, node, "columns"), ";");
  MrModuleWork work = { .columns = keep_all (parser, columns) };
  MrType type;

  if (!check_attributes (parser, node, NAMES ("name", "columns"))
      || (work.name = require_attribute (parser, node, "name")) == NULL)
    return FALSE;
  for (guint i = 0; columns[i] != NULL; i++)
    if (!parse_type (parser, node, g_strstrip (columns[i]) + strcspn (g_strstrip (columns[i]), " "),
                     &type))
      return FALSE;
  g_array_append_val (parser->module->code->work, work);
  return TRUE;
}

static gboolean
parse_side (Parser *parser, const xmlNode *node)
{
  return check_attributes (parser, node, NAMES ("every", "view"))
         && require_attribute (parser, node, "every") != NULL
         && refer_to_option (parser, node, "every", &parser->module->side.every)
         && refer_to_option (parser, node, "view", &parser->module->side.view);
}

static gboolean
parse_follows (Parser *parser, const xmlNode *node)
{
  int follows =
      choose_attribute (parser, node, "follows", NAMES ("all", "updates", "inserts", "versions"));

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
parse_module_child (Parser *parser, const xmlNode *node, int index, gpointer data)
{
  MrModule *module = parser->module;
  guint unused;

  switch (index)
    {
    case CHILD_DESCRIPTION:
      g_free (module->description);
      module->description = dup_prose (parser, node);
      return module->description != NULL && check_attributes (parser, node, NAMES (NULL));
    case CHILD_LUA:
      if (module->code->steps->len > 0)
        return complain (parser, node, "%s", _ ("Move <lua> above the steps, which use it."));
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
parse_root (Parser *parser, const xmlNode *node)
{
  MrModule *module = parser->module;
  int kind;

  if (choose (parser, node, _ ("element"), (const char *) node->name, NAMES ("module")) < 0
      || (module->name = g_strdup (require_attribute (parser, node, "name"))) == NULL
      || !check_attributes (
          parser, node,
          NAMES ("name", "kind", "technologies", "follows", "time", "strategies", "needs", "keeps"))
      || choose_attribute (parser, node, "needs",
                           NAMES ("identity", "flag", "table", "log", "keyed-table"))
             < 0
      || choose_attribute (parser, node, "keeps", NAMES ("hash", "nothing")) < 0
      || !parse_follows (parser, node) || require_attribute (parser, node, "kind") == NULL
      || (kind = choose_attribute (parser, node, "kind", mr_module_kind_names)) < 0
      || !parse_children (
          parser, node, NAMES ("description", "lua", "option", "column", "work", "side", "step"),
          1U << CHILD_DESCRIPTION | 1U << CHILD_LUA | 1U << CHILD_SIDE, parse_module_child, NULL)
      || !refer_to_option (parser, node, "time", &module->time_option))
    return FALSE;

  module->kind = (MrModuleKind) kind;
  module->strategies = split_words (get_attribute (parser, node, "strategies"), " ,");
  module->keeps_hash = g_strcmp0 (get_attribute (parser, node, "keeps"), "hash") == 0;
  module->keeps_nothing = g_strcmp0 (get_attribute (parser, node, "keeps"), "nothing") == 0;
  module->needs_table = g_strcmp0 (get_attribute (parser, node, "needs"), "table") == 0;
  module->needs_log = g_strcmp0 (get_attribute (parser, node, "needs"), "log") == 0;
  module->needs_identity =
      get_attribute (parser, node, "needs") != NULL && !module->needs_table && !module->needs_log;
  module->needs_table |= g_strcmp0 (get_attribute (parser, node, "needs"), "keyed-table") == 0;
  module->needs_flag = g_strcmp0 (get_attribute (parser, node, "needs"), "flag") == 0;
  for (guint i = 0; module->strategies[i] != NULL; i++)
    if (choose (parser, node, _ ("strategy"), module->strategies[i],
                NAMES ("mini", "micro", "realtime"))
        < 0)
      return FALSE;
  module->technologies = split_words (get_attribute (parser, node, "technologies"), " ,");
  module->options = (MrPropertySpec *) (gpointer) module->code->options->data;
  module->columns = (MrModuleColumn *) (gpointer) module->code->columns->data;
  module->work = (MrModuleWork *) (gpointer) module->code->work->data;
  mr_program_finish (module->code->program);
  return mr_sandbox_check_syntax (module->code->program, 0, 0, &parser->fault);
}

static void
note_first_error (void *data, xmlError *error)
{
  Parser *parser = ((xmlParserCtxt *) data)->_private;

  if (parser->fault.message == NULL && error->level >= XML_ERR_ERROR)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) MAX (error->line, 1),
                               g_strchomp (g_utf8_make_valid (error->message, -1)) };
}

/* Without a DTD there are no entities to expand or to fetch. */
static void
refuse_doctype (void *data, const xmlChar *name, const xmlChar *public, const xmlChar *system)
{
  xmlParserCtxt *context = data;
  Parser *parser = context->_private;

  if (parser->fault.message == NULL)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, (guint) context->input->line,
                               g_strdup (_ ("A module has no DOCTYPE. Remove it.")) };
  xmlStopParser (context);
}

static gboolean
parse_document (Parser *parser, const char *source)
{
  static gsize ready;
  xmlParserCtxt *context;
  xmlDoc *document;
  gboolean parsed;

  if (g_once_init_enter (&ready))
    {
      xmlInitParser ();
      g_once_init_leave (&ready, 1);
    }

  context = xmlNewParserCtxt ();
  context->_private = parser;
  context->sax->serror = note_first_error;
  context->sax->internalSubset = refuse_doctype;
  document = xmlCtxtReadMemory (context, source, (int) strlen (source), NULL, "UTF-8",
                                XML_PARSE_NONET | XML_PARSE_IGNORE_ENC);
  if (document == NULL && parser->fault.message == NULL)
    parser->fault = (MrFault){ MR_ERROR_SYNTAX, 1, g_strdup (_ ("The text is not XML.")) };

  parsed = parser->fault.message == NULL && parse_root (parser, xmlDocGetRootElement (document));
  xmlFreeDoc (document);
  xmlFreeParserCtxt (context);
  return parsed;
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
  Parser parser = { 0 };

  if (!check_size (source, error))
    return NULL;

  parser.module = module = mr_module_new (source);
  if (parse_document (&parser, source))
    return g_steal_pointer (&module);
  mr_module_fail (module, parser.step, &parser.fault, error);
  return NULL;
}
