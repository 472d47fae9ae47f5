#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/review/mr-last-export.h"
#include "run/review/mr-link.h"
#include "run/review/mr-review.h"
#include "run/review/mr-schema-marks.h"
#include "run/review/mr-version.h"

#define JSON (MR_PAGE_HTML + 1)

static gboolean
parse_format (const MrCli *cli, const char *text, guint *out_format, GError **error)
{
  static const char *const names[] = { "text", "markdown", "html", "json" };

  if (text == NULL)
    text = (const char *const[]){ "text", "csv", "json" }[cli->format];
  for (*out_format = 0; *out_format < G_N_ELEMENTS (names); (*out_format)++)
    if (g_str_equal (text, names[*out_format]))
      return TRUE;
  return mr_fail (error, MR_ERROR_USAGE,
                  _ ("Unknown format “%s”. Use text, markdown, html or json."), text);
}

/* Returns: (transfer full) (nullable): the export that a bare revision is taken to mean. */
static char *
dup_folder (const MrCli *cli)
{
  char *linked;

  for (guint i = 0; i < cli->arguments->len; i++)
    if (mr_export_exists (mr_cli_get_argument (cli, i)))
      return g_strdup (mr_cli_get_argument (cli, i));
  if (cli->repository != NULL && mr_export_exists (cli->repository))
    return g_strdup (cli->repository);
  if (cli->workspace == NULL)
    return NULL;
  linked = mr_link_dup_folder (mr_workspace_get_path (cli->workspace));
  return linked != NULL ? linked
                        : mr_last_export_dup_folder (mr_workspace_get_path (cli->workspace));
}

static MrReview *
make_review (MrCli *cli, const MrRunOptions *options, GError **error)
{
  const char *old_name = mr_cli_get_argument (cli, 0);
  const char *new_name = cli->arguments->len > 1 ? mr_cli_get_argument (cli, 1) : NULL;
  g_autofree char *folder = NULL;
  g_autofree char *own_name = NULL;
  g_autoptr (MrProject) before = NULL;
  g_autoptr (MrProject) after = NULL;
  g_autoptr (GHashTable) old_marks = NULL, new_marks = NULL;

  if (new_name == NULL && !mr_cli_open (cli, NULL, error))
    return NULL;
  folder = dup_folder (cli);
  if (old_name == NULL && (old_name = folder) == NULL)
    return mr_fail_null (error, MR_ERROR_USAGE,
                         _ ("Name a version to compare with, or export or link a folder first."));
  if ((before = mr_version_load (old_name, folder, &old_marks, error)) == NULL
      || (after = new_name != NULL ? mr_version_load (new_name, folder, &new_marks, error)
                                   : mr_project_ref (cli->project))
             == NULL)
    return NULL;
  if (new_name == NULL)
    new_name = own_name = g_path_get_basename (mr_workspace_get_path (cli->workspace));
  if (new_marks == NULL)
    new_marks = mr_schema_marks_new (after, NULL);
  return mr_review_new (before, old_name, after, new_name, (GHashTable *[]){ old_marks, new_marks },
                        options, error);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *format_name = NULL;
  gboolean data = FALSE;
  const MrOption options[] = {
    { "format", "F", N_ ("Write the report as text (the default), markdown, html or json"),
      .value = &format_name },
    { "data", NULL, N_ ("Read the sources, and add the rows that would change"), .flag = &data },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (MrReview) review = NULL;
  g_autofree char *report = NULL;
  guint format;

  if (!mr_cli_parse (cli, options, error) || !parse_format (cli, format_name, &format, error)
      || !mr_cli_fill_run_options (cli, &run_options, error)
      || (review = make_review (cli, &run_options, error)) == NULL
      || (data && !mr_review_add_results (review, &run_options, mr_cli_get_cancellable (), error)))
    return FALSE;
  report = format == JSON ? mr_review_to_json (review) : mr_review_to_page (review, format);
  if (review->comparisons->len > 0 || format != MR_PAGE_TEXT)
    mr_terminal_print_text (report);
  return review->comparisons->len == 0;
}

const MrCommand mr_command_diff = {
  .name = "diff",
  .synopsis = "[OLD [NEW]] [--data]",
  .summary = N_ ("Report what has changed between two designs, and what follows from it"),
  .details = N_ ("Each is a repository, an exported folder or a git revision. NEW defaults to the\n"
                 "repository, and OLD to its linked folder or last export.\n"
                 "The exit status is 1 if they differ."),
  .examples = "design/\n"
              "main HEAD --format markdown\n"
              "v1.2:etl/design design/ --data --format html",
  .max_arguments = 2,
  .run = run,
};
