/* The command line. GOption would take values such as -5 or "-1 year" for options, and suggests
 * nothing for a mistyped one. */
#include "mr-cli.h"

#include "base/mr-names.h"
#include "mr-terminal.h"

typedef struct
{
  MrCli *cli;
  const char *format;
  GPtrArray *options; /* MrOption */
} Parser;

static void
describe_option (GString *out, const char *name, const char *value_name, const char *help)
{
  g_autofree char *left = g_strjoin (" ", name, value_name, NULL);

  g_string_append_printf (out, "  %-23s %s\n", left, help);
}

void
mr_cli_describe_common_options (GString *out)
{
  describe_option (out, "-r, --repository", "REPO",
                   _ ("A repository or exported folder (default: the *.millrace here)"));
  describe_option (out, "--format", "F", _ ("Print results as table (the default), csv or json"));
  describe_option (out, "-h, --help", NULL, _ ("Show this help"));
}

static void
print_help (const MrCommand *command, const MrOption *options)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_auto (GStrv) examples = g_strsplit (command->examples, "\n", -1);

  g_string_append_printf (out, "%s millrace %s %s\n\n%s.\n", _ ("Usage:"), command->name,
                          command->synopsis, _ (command->summary));
  if (command->details != NULL)
    g_string_append_printf (out, "\n%s\n", _ (command->details));

  g_string_append_printf (out, "\n%s\n", _ ("Options:"));
  for (; options != NULL && options->name != NULL; options++)
    {
      g_autofree char *name = g_strconcat ("--", options->name, NULL);

      describe_option (out, name, options->value_name, _ (options->help));
    }
  mr_cli_describe_common_options (out);

  g_string_append_printf (out, "\n%s\n", _ ("Examples:"));
  for (guint i = 0; examples[i] != NULL; i++)
    g_string_append_printf (out, "  millrace %s %s\n", command->name, examples[i]);
  mr_terminal_print (out->str);
}

static gboolean
is_option (const char *word)
{
  return word[0] == '-'
         && (word[1] == '-' ? g_ascii_isalpha (word[2])
                            : g_ascii_isalpha (word[1]) && strchr (word, ' ') == NULL);
}

static const char *
get_option_name (gconstpointer option)
{
  return ((const MrOption *) option)->name;
}

static const MrOption *
find_option (Parser *parser, const char *spelling, GError **error)
{
  const char *name = spelling + (spelling[1] == '-' ? 2 : 0);
  g_autofree char *suggestion = NULL;
  int index;

  if (g_str_equal (spelling, "-r"))
    name = "repository";
  else if (g_str_equal (spelling, "-h"))
    name = "help";

  index = mr_name_find (parser->options, get_option_name, name);
  if (index >= 0)
    return parser->options->pdata[index];

  suggestion = mr_name_suggest (parser->options, get_option_name, name);
  return mr_fail_null (error, MR_ERROR_USAGE, _ ("Unknown option “%s”.%s"), spelling, suggestion);
}

static gboolean
take_option (Parser *parser, GError **error)
{
  const char *word = *parser->cli->words++;
  const char *equals = strchr (word, '=');
  const char *value = equals != NULL ? equals + 1 : NULL;
  g_autofree char *spelling = g_strndup (word, strcspn (word, "="));
  const MrOption *option = find_option (parser, spelling, error);

  if (option == NULL)
    return FALSE;
  if (option->flag != NULL)
    {
      *option->flag = TRUE;
      return value == NULL || mr_fail (error, MR_ERROR_USAGE, _ ("%s takes no value."), spelling);
    }

  if (value == NULL && *parser->cli->words == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("%s needs a value."), spelling);
  if (value == NULL)
    value = *parser->cli->words++;

  if (option->values != NULL)
    g_ptr_array_add (option->values, (gpointer) value);
  else if (*option->value != NULL && !g_str_equal (*option->value, value))
    return mr_fail (error, MR_ERROR_USAGE, _ ("%s is given twice. Keep one."), spelling);
  else
    *option->value = value;
  return TRUE;
}

/* Before the command, this stops at the first word that is not an option. */
static gboolean
take_words (Parser *parser, GError **error)
{
  MrCli *cli = parser->cli;
  gboolean options_ended = FALSE;

  while (*cli->words != NULL)
    {
      if (!options_ended && is_option (*cli->words))
        {
          if (!take_option (parser, error))
            return FALSE;
          continue;
        }
      if (cli->command == NULL)
        break;

      if (!options_ended && g_str_equal (*cli->words, "--"))
        options_ended = TRUE;
      else
        g_ptr_array_add (cli->arguments, *cli->words);
      cli->words++;
    }
  return TRUE;
}

static gboolean
parse (MrCli *self, const MrOption *own, GError **error)
{
  g_autoptr (GPtrArray) options = g_ptr_array_new ();
  Parser parser = { .cli = self, .options = options };
  MrOption common[] = {
    { "repository", .value = &self->repository },
    { "format", .value = &parser.format },
    { "help", .flag = &self->helped },
  };

  /* Its own come first, so that a command can have other formats. */
  for (; own != NULL && own->name != NULL; own++)
    g_ptr_array_add (options, (gpointer) own);
  for (gsize i = 0; i < G_N_ELEMENTS (common); i++)
    g_ptr_array_add (options, &common[i]);

  return take_words (&parser, error)
         && (parser.format == NULL || mr_format_parse (parser.format, &self->format, error));
}

gboolean
mr_cli_parse_leading (MrCli *self, gboolean *out_version, GError **error)
{
  const MrOption options[] = { { "version", .flag = out_version }, { NULL } };

  return parse (self, options, error);
}

gboolean
mr_cli_parse (MrCli *self, const MrOption *options, GError **error)
{
  const MrCommand *command = self->command;

  if (!parse (self, options, error))
    return FALSE;
  if (self->helped)
    {
      print_help (command, options);
      return FALSE;
    }

  if (self->arguments->len < command->min_arguments)
    return mr_fail (error, MR_ERROR_USAGE, _ ("An argument is missing."));
  if (self->arguments->len > command->max_arguments)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("The argument “%s” is one too many. Quote text that has spaces or a *."),
                    mr_cli_get_argument (self, command->max_arguments));
  return TRUE;
}

gboolean
mr_cli_blame_usage (GError **error)
{
  (*error)->domain = MR_ERROR;
  (*error)->code = MR_ERROR_USAGE;
  return FALSE;
}

gboolean
mr_cli_parse_count (const char *option, const char *text, guint *out_count, GError **error)
{
  guint64 count;

  if (text == NULL)
    return TRUE;
  if (!g_ascii_string_to_unsigned (text, 10, 0, G_MAXINT, &count, NULL))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("%s takes a whole number from 0 to %d, and not “%s”."), option, G_MAXINT,
                    text);
  *out_count = (guint) count;
  return TRUE;
}

gboolean
mr_cli_parse_strategy (const char *text, MrStrategy *out_strategy, GError **error)
{
  if (text != NULL && !mr_strategy_parse (text, out_strategy, error))
    return mr_cli_blame_usage (error);
  return text == NULL || *out_strategy != MR_STRATEGY_VIRTUAL
         || mr_fail (error, MR_ERROR_USAGE,
                     _ ("A load cannot be virtual. Use “millrace set NAME strategy virtual”."));
}
