/* What the commands of the runner share. A command parses, calls core and prints. */
#pragma once

#include "mr-listing.h"
#include "run/mr-run.h"
#include "run/mr-workspace.h"

typedef struct _MrCli MrCli;

typedef struct
{
  const char *name;
  const char *synopsis;
  const char *summary; /* untranslated, as is @details */
  const char *details; /* (nullable) */
  const char *examples;
  guint min_arguments, max_arguments;
  /* FALSE without an error is a failure that the command has shown by itself. */
  gboolean (*run) (MrCli *cli, GError **error);
} MrCommand;

/* Tables of these end in one without a name. Each has one of the three places. */
typedef struct
{
  const char *name;
  const char *value_name; /* NULL for a flag */
  const char *help;       /* untranslated */
  gboolean *flag;
  const char **value;
  GPtrArray *values; /* for an option that may be repeated */
} MrOption;

struct _MrCli
{
  char **words; /* of the command line, those not parsed yet */
  const MrCommand *command;
  GPtrArray *arguments; /* ending in a NULL that is not counted */
  const char *repository;
  MrFormat format;
  gboolean helped; /* help was printed in place of running the command */

  const char *context;
  GPtrArray *settings; /* VAR=VALUE */
  GHashTable *variables;

  MrWorkspace *workspace;
  MrProject *project; /* as it was when opened */
  MrEdit *edit;
};

#define MR_OPTION_CONTEXT(cli)                                                                     \
  {                                                                                                \
    "context", "C", N_ ("Use the URLs and variables of this context"), .value = &(cli)->context    \
  }
#define MR_OPTION_SET(cli)                                                                         \
  {                                                                                                \
    "set", "VAR=VALUE", N_ ("Give a variable this value, this time only"),                         \
        .values = (cli)->settings                                                                  \
  }

/* mr-cli-options.c */

/* Takes the options that come before the command. */
gboolean mr_cli_parse_leading (MrCli *self, gboolean *out_version, GError **error);
/* Takes the rest of the command line. @options may be NULL. For --help, returns FALSE. */
gboolean mr_cli_parse (MrCli *self, const MrOption *options, GError **error);
/* Appends the help on the options that every command takes. */
void mr_cli_describe_common_options (GString *out);
/* Each leaves its result alone for a NULL @text. */
gboolean mr_cli_parse_count (const char *option, const char *text, guint *out_count,
                             GError **error);
gboolean mr_cli_parse_strategy (const char *text, MrStrategy *out_strategy, GError **error);
/* Makes *@error one of usage. Returns FALSE. */
gboolean mr_cli_blame_usage (GError **error);

/* mr-cli.c */

/* Returns: (nullable): argument @index. */
const char *mr_cli_get_argument (const MrCli *self, guint index);
/* Returns: (nullable): all arguments, or NULL if there are none. */
const char *const *mr_cli_get_names (const MrCli *self);
/* Opens the repository, with at least what it takes to run @names (NULL: all of it). */
gboolean mr_cli_open (MrCli *self, const char *const *names, GError **error);
/* Opens the repository and starts an edit, which mr_cli_save() applies. */
gboolean mr_cli_begin_edit (MrCli *self, GError **error);
gboolean mr_cli_save (MrCli *self, GError **error);
/* After a change to the repository: warns of subscriptions that it has left without a mapping. */
void mr_cli_tell_abandoned (MrCli *self);
/* Fills in the context, the variables, and callbacks that show progress and notices. */
gboolean mr_cli_fill_run_options (MrCli *self, MrRunOptions *options, GError **error);
/* Returns: (transfer full): the UTF-8 text of the file @path, or of standard input for "-". */
char *mr_cli_read_file (const char *path, GError **error);
/* From the first call on, SIGINT and SIGTERM cancel the result instead of ending the process. */
GCancellable *mr_cli_get_cancellable (void);
/* Refuses an edit that picks a module or option that there is not, or breaks a virtual mapping. */
gboolean mr_cli_check_modules (MrCli *self, GError **error);
