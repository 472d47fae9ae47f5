#include "mr-commands.h"

#include "base/mr-names.h"
#include "model/mr-schedule.h"
#include "mr-terminal.h"
#include "mr-workflow-listing.h"
#include "run/mr-state-folder.h"
#include "run/release/mr-release.h"

typedef struct
{
  MrCli *cli;
  const MrRunOptions *options;
  MrListing *listing;
  gboolean balance;
  gboolean reported;
  char *first_error, *last_error; /* of those shown */
} Watcher;

static void
add_report (const MrReport *report, gpointer data)
{
  Watcher *watcher = data;

  watcher->reported = TRUE;
  mr_listing_add_text (watcher->listing, report->mapping);
  mr_listing_add_text (watcher->listing, mr_status_get_name (report->status));
  (watcher->balance ? mr_listing_add_balance : mr_listing_add_counts) (watcher->listing, report);

  /* The members of a load group fail together, for one reason. */
  if (report->error != NULL && g_strcmp0 (report->error, watcher->last_error) != 0)
    mr_terminal_say ("millrace: %s", report->error);
  mr_set_string (&watcher->last_error, report->error);
  if (watcher->first_error == NULL)
    watcher->first_error = g_strdup (report->error);

  if (watcher->options->every != 0
      || (report->strategy == MR_STRATEGY_REALTIME && !watcher->options->until_idle))
    mr_listing_flush (watcher->listing);
  if (mr_terminal_get_failure () != 0)
    g_cancellable_cancel (mr_cli_get_cancellable ());
}

static void
add_steps (const MrReport *report, gpointer data)
{
  Watcher *watcher = data;

  if (!report->is_workflow)
    return;
  watcher->reported = report->steps->len > 0;
  mr_listing_add_outcomes (watcher->listing, report);
  if (watcher->options->every != 0)
    mr_listing_flush (watcher->listing);
  if (mr_terminal_get_failure () != 0)
    g_cancellable_cancel (mr_cli_get_cancellable ());
}

static void
save_widened (const MrProject *before, const MrProject *after, gpointer data)
{
  Watcher *watcher = data;
  MrWorkspace *workspace = watcher->cli->workspace;
  g_autoptr (GError) error = NULL;

  if (!watcher->options->dry_run && !mr_workspace_is_read_only (workspace)
      && !mr_workspace_apply_projects (workspace, before, after, NULL, &error))
    mr_terminal_say (_ ("The changes to the sources’ datastores were not saved: %s"),
                     error->message);
}

static gboolean
run_mappings (MrCli *cli, MrRunOptions *options, gboolean balance, GError **error)
{
  gboolean is_workflow =
      cli->arguments->len > 0
      && mr_project_find_workflow (cli->project, mr_cli_get_argument (cli, 0)) != NULL;
  g_autoptr (MrListing) listing =
      mr_listing_new (cli->format, is_workflow ? MR_LISTING_OUTCOMES
                                   : balance   ? "mapping status " MR_LISTING_BALANCE
                                               : "mapping status " MR_LISTING_COUNTS);
  Watcher watcher = { cli, options, listing, balance };
  g_autofree char *state = mr_state_folder_dup (mr_workspace_get_path (cli->workspace));
  gboolean done;

  options->state = state;
  options->history = mr_workspace_get_history_path (cli->workspace);
  options->callbacks.report = is_workflow ? add_steps : add_report;
  options->callbacks.widened = save_widened;
  options->callbacks.data = &watcher;
  done = mr_run (cli->project, mr_cli_get_names (cli), options, mr_cli_get_cancellable (), error);

  if (done || watcher.reported)
    mr_listing_print (listing);
  if (done && options->dry_run)
    mr_terminal_say (_ ("This was a dry run: nothing was written."));
  if (!done && watcher.first_error != NULL
      && strstr ((*error)->message, watcher.first_error) != NULL)
    g_clear_error (error);

  g_free (watcher.first_error);
  g_free (watcher.last_error);
  return done;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *strategy = NULL, *every = NULL;
  gboolean resume = FALSE, all = FALSE, balance = FALSE, released;
  MrRunOptions run_options = { 0 };
  const MrOption options[] = {
    { "all", NULL, N_ ("Run every mapping"), &all },
    { "strategy", "S", N_ ("Use this strategy instead of each mapping's own"), .value = &strategy },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { "every", "TIME", N_ ("Repeat until stopped, as in 5s, 1h or auto"), .value = &every },
    { "until-idle", NULL, N_ ("End a real-time run once it has caught up"),
      &run_options.until_idle },
    { "now", NULL, N_ ("Do not wait for a time window"), &run_options.now },
    { "resume", NULL, N_ ("Go on with a workflow from where it failed or was stopped"), &resume },
    { "full", NULL, N_ ("Read the sources in full, whatever the strategy"), &run_options.full },
    { "dry-run", NULL, N_ ("Count the changes, and write nothing"), &run_options.dry_run },
    { "balance", NULL, N_ ("Report where the captured rows went"), &balance },
    { "adopt", NULL, N_ ("Take over a target that Millrace did not make"), &run_options.adopt },
    { "allow-deletes", NULL, N_ ("Let a file delete over half of a large target"),
      &run_options.allow_deletes },
    { NULL },
  };

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_strategy (strategy, &run_options.strategy, error)
      || !mr_cli_fill_run_options (cli, &run_options, error))
    return FALSE;
  run_options.resume = resume ? MR_RESUME_ALWAYS : MR_RESUME_NEVER;
  released = !all && cli->arguments->len == 0 && cli->repository != NULL
             && mr_release_is_file (cli->repository);
  if (all == (cli->arguments->len > 0) && !released)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Either name what to run, or give --all."));
  if (every != NULL && !mr_every_parse (every, &run_options.every, error))
    return mr_cli_blame_usage (error);

  if (!mr_cli_open (cli, mr_cli_get_names (cli), error))
    return FALSE;
  if (released)
    g_ptr_array_add (cli->arguments, (gpointer) mr_workspace_get_released (cli->workspace));
  return run_mappings (cli, &run_options, balance, error);
}

const MrCommand mr_command_run = {
  .name = "run",
  .synopsis = "NAME...|--all",
  .summary = N_ ("Run mappings, load groups or a workflow"),
  .details = N_ (
      "Each runs after those that fill its sources. A run that fails or is stopped with Ctrl-C\n"
      "leaves its target as it was."),
  .examples = "sales\n"
              "--all --context production\n"
              "sales --set since=2031-01-01 --dry-run\n"
              "nightly --resume\n"
              "sales --strategy micro --every 5s\n"
              "sales --strategy realtime --until-idle",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
