#include "mr-commands.h"

#include "run/capture/mr-journals.h"

typedef struct
{
  gboolean start, stop, script;
  const char *subscriber, *bound;
  MrRunOptions options;
} Request;

static void
add_row (MrListing *listing, const MrJournal *journal, const MrSubscriber *subscriber)
{
  gboolean active = subscriber != NULL && !subscriber->dropped;

  mr_listing_add_text (listing, journal->connection);
  mr_listing_add_text (listing, journal->table);
  mr_listing_add_integer (listing, journal->entries);
  if (journal->is_log || journal->is_queue)
    mr_listing_add_text (listing, NULL);
  else
    mr_listing_add_integer (listing, journal->bound);
  mr_listing_add_text (listing, subscriber != NULL ? subscriber->label : NULL);
  mr_listing_add_text (listing, active ? "active" : subscriber != NULL ? "dropped" : NULL);
  if (active)
    mr_listing_add_integer (listing, subscriber->backlog);
  else
    mr_listing_add_text (listing, NULL);
  if (active && !journal->is_log)
    mr_listing_add_duration (listing, subscriber->lag);
  else
    mr_listing_add_text (listing, NULL);
  if (subscriber != NULL && subscriber->seen > 0)
    mr_listing_add_time (listing, subscriber->seen);
  else
    mr_listing_add_text (listing, NULL);
  mr_listing_add_text (listing, subscriber != NULL ? subscriber->id : NULL);
  if (journal->is_queue)
    mr_listing_add_integer (listing, journal->waiting);
  else
    mr_listing_add_text (listing, NULL);
}

static gboolean
list (MrCli *cli, const char *connection, const Request *request, GError **error)
{
  g_autoptr (MrListing) listing = mr_listing_new (
      cli->format, "connection table entries bound subscriber status backlog lag seen id waiting");
  g_autoptr (GPtrArray) journals = mr_journals_list (cli->project, connection, &request->options,
                                                     mr_cli_get_cancellable (), error);

  if (journals == NULL)
    return FALSE;
  for (guint j = 0; j < journals->len; j++)
    {
      const MrJournal *journal = journals->pdata[j];

      if (journal->subscribers->len == 0)
        add_row (listing, journal, NULL);
      for (guint i = 0; i < journal->subscribers->len; i++)
        add_row (listing, journal, journal->subscribers->pdata[i]);
    }
  mr_listing_print (listing);
  return TRUE;
}

/* A table that has left the design can still be named. */
static gboolean
stop (MrCli *cli, const char *name, const Request *request, GError **error)
{
  const MrDatastore *datastore = mr_project_find (cli->project, MR_OBJECT_DATASTORE, name, NULL);
  const char *dot = strchr (name, '.');
  g_autofree char *connection = g_strndup (name, strcspn (name, "."));
  const char *table = datastore != NULL ? mr_datastore_get_resource (datastore)
                      : dot != NULL     ? dot + 1
                                        : NULL;

  return mr_journals_stop (cli->project, connection, table, request->subscriber, &request->options,
                           mr_cli_get_cancellable (), error);
}

static gboolean
print_script (MrCli *cli, const Request *request, GError **error)
{
  g_autofree char *script = mr_journals_write_script (
      cli->project, mr_cli_get_names (cli), &request->options, mr_cli_get_cancellable (), error);

  if (script != NULL)
    g_print ("%s", script);
  return script != NULL;
}

static gboolean
check_usage (const MrCli *cli, const Request *request, GError **error)
{
  if (request->start + request->stop + request->script + (request->bound != NULL) > 1)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("Give only one of --start, --stop, --script and --bound."));
  if (request->subscriber != NULL && !request->stop)
    return mr_fail (error, MR_ERROR_USAGE, _ ("--subscriber goes with --stop."));
  if (!request->start && !request->script
      && (cli->arguments->len > 1
          || (cli->arguments->len == 0 && (request->stop || request->bound != NULL))))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Name one connection."));
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  Request request = { 0 };
  const MrOption options[] = {
    { "start", NULL, N_ ("Install capture for these mappings now"), &request.start },
    { "script", NULL, N_ ("Print the SQL that lets these mappings read their servers' logs"),
      &request.script },
    { "stop", NULL, N_ ("Remove capture from this connection or table"), &request.stop },
    { "subscriber", "S", N_ ("With --stop: only for this mapping, group or id"),
      .value = &request.subscriber },
    { "bound", "N", N_ ("Let each journal of this connection keep N entries at most"),
      .value = &request.bound },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  const char *name;
  guint bound = 0;

  if (!mr_cli_parse (cli, options, error) || !check_usage (cli, &request, error)
      || !mr_cli_parse_count ("--bound", request.bound, &bound, error)
      || !mr_cli_fill_run_options (cli, &request.options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;

  name = mr_cli_get_argument (cli, 0);
  if (request.start)
    return mr_journals_start (cli->project, mr_cli_get_names (cli), &request.options,
                              mr_cli_get_cancellable (), error);
  if (request.script)
    return print_script (cli, &request, error);
  if (request.stop)
    return stop (cli, name, &request, error);
  if (request.bound != NULL)
    return mr_journals_set_bound (cli->project, name, bound, &request.options,
                                  mr_cli_get_cancellable (), error);
  return list (cli, name, &request, error);
}

const MrCommand mr_command_journals = {
  .name = "journals",
  .synopsis = "[CONN] | --start|--script [NAME...] | --stop CONN[.TABLE] | CONN --bound N",
  .summary = N_ ("Show, start and stop the capture of changes by triggers or logs"),
  .details = N_ ("Each subscriber is shown with its backlog and lag. Stopping leaves the source as "
                 "it was found; a mapping that runs again starts anew, with a full sync."),
  .examples = "shop\n"
              "--start sales\n"
              "--script sales\n"
              "--stop shop.orders\n"
              "--stop shop --subscriber sales\n"
              "shop --bound 20000000",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
