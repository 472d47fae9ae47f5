#include "mr-commands.h"

#include "base/mr-duration.h"
#include "mr-terminal.h"
#include "plan/optimizer/mr-optimization.h"
#include "run/query/mr-navigator.h"
#include "run/query/mr-write-through.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#define DEFAULT_TIME_LIMIT "10m"
/* So many rows are held back, so that a short result that fails prints nothing at all, and so that
 * a table has its widths from more than its first batch. */
#define HELD_ROWS 5000
#define HELD_BATCHES 16

/* A reader that has left shows only at the next write, which a slow query may not reach for long.
 */
static gpointer
watch_output (gpointer cancellable)
{
  struct pollfd output = { STDOUT_FILENO, 0, 0 };

  while (poll (&output, 1, -1) < 0 && errno == EINTR)
    ;
  if ((output.revents & (POLLERR | POLLHUP)) != 0)
    g_cancellable_cancel (cancellable);
  return NULL;
}

static gboolean
has_reader_left (void)
{
  struct pollfd output = { STDOUT_FILENO, 0, 0 };

  return poll (&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
}

/* Ends what was printed in a way that no reader takes for a whole result: JSON lacks its closing
 * bracket, and CSV ends within a quoted field. */
static void
mark_incomplete (MrFormat format)
{
  if (format == MR_FORMAT_JSON)
    mr_terminal_print (",\n");
  else if (format == MR_FORMAT_CSV)
    mr_terminal_print ("\"");
  mr_terminal_print (_ ("INCOMPLETE: the query failed before its last row."));
  mr_terminal_print ("\n");
}

static gboolean
print_rows (MrCursor *cursor, MrFormat format, GError **error)
{
  const GArray *fields = mr_cursor_get_fields (cursor);
  g_autoptr (MrBatch) batch = mr_batch_new (fields->len);
  g_autoptr (MrListing) listing =
      mr_listing_new_for_rows (format, &(MrRows){ (GArray *) fields, batch });
  gboolean begun = FALSE;

  for (guint n_batches = 1; mr_terminal_get_failure () == 0; n_batches++)
    {
      if (!mr_cursor_read (cursor, batch, error))
        {
          if (begun)
            mark_incomplete (format);
          return FALSE;
        }
      if (batch->n_rows == 0)
        {
          mr_listing_print (listing);
          return TRUE;
        }
      begun |= mr_cursor_get_stats (cursor)->rows >= HELD_ROWS || n_batches >= HELD_BATCHES;
      mr_listing_add_batch (listing, batch);
      if (begun)
        mr_listing_flush (listing);
    }
  return FALSE;
}

static gboolean
skip_rows (MrCursor *cursor, GError **error)
{
  g_autoptr (MrBatch) batch = mr_batch_new (mr_cursor_get_fields (cursor)->len);

  do
    if (!mr_cursor_read (cursor, batch, error))
      return FALSE;
  while (batch->n_rows > 0);
  return TRUE;
}

static void
describe_part (GString *out, guint number, const MrQueryPart *part)
{
  g_autofree char *duration = mr_duration_describe (part->duration);

  g_string_append_printf (out, "%s-- %u. %s", out->len > 0 ? "\n" : "", number,
                          part->connection != NULL ? part->connection : _ ("embedded SQLite"));
  if (part->into != NULL)
    g_string_append_printf (out, " → %s", part->into);
  g_string_append (out, "\n-- ");
  if (part->estimate >= 0)
    g_string_append_printf (out, _ ("Estimated rows: %.0f."), part->estimate);
  else
    g_string_append (out, _ ("No estimate."));
  if (part->rows >= 0)
    {
      g_string_append_c (out, ' ');
      g_string_append_printf (out, _ ("Actual rows: %lld, in %s."), (long long) part->rows,
                              duration);
    }
  if (part->n_queries > 0)
    {
      g_string_append (out, "\n-- ");
      g_string_append_printf (out, _ ("Keys sent: %u. Statements: %u."), part->n_keys,
                              part->n_queries);
    }
  g_string_append_printf (out, "\n%s;\n", part->sql);
}

static void
print_script (const MrQueryStats *stats, const MrPlan *plan)
{
  const GArray *parts = stats->parts;
  g_autofree char *age = mr_query_stats_describe_age (stats);
  g_autofree char *optimizations = mr_optimizations_to_string (plan->optimizations);
  g_autoptr (GString) out = g_string_new (NULL);

  if (age != NULL)
    g_string_append_printf (out, "-- %s\n", age);
  for (guint i = 0; stats->verdicts != NULL && stats->verdicts[i] != NULL; i++)
    g_string_append_printf (out, "-- %s\n", stats->verdicts[i]);
  if (*optimizations != '\0' && parts->len > 0)
    g_string_append_printf (out, "-- %s %s\n", _ ("Optimisations:"), optimizations);
  for (guint i = 0; i < plan->notes->len; i++)
    g_string_append_printf (out, "-- %s\n", (char *) plan->notes->pdata[i]);
  for (guint i = 0; i < parts->len; i++)
    describe_part (out, i + 1, &g_array_index (parts, MrQueryPart, i));
  mr_terminal_print_text (out->str);
}

static void
print_parts (const MrCursor *cursor, MrFormat format)
{
  const GArray *parts = mr_cursor_get_stats (cursor)->parts;
  g_autoptr (MrListing) listing =
      mr_listing_new (format, "step connection into estimated actual duration keys sql");

  if (format == MR_FORMAT_TABLE)
    {
      print_script (mr_cursor_get_stats (cursor), mr_cursor_get_plan (cursor));
      return;
    }
  for (guint i = 0; i < parts->len; i++)
    {
      const MrQueryPart *part = &g_array_index (parts, MrQueryPart, i);

      mr_listing_add_integer (listing, i + 1);
      mr_listing_add_text (listing, part->connection);
      mr_listing_add_text (listing, part->into);
      if (part->estimate >= 0)
        mr_listing_add_integer (listing, (gint64) MIN (part->estimate + 0.5, 1e18));
      else
        mr_listing_add_text (listing, NULL);
      if (part->rows >= 0)
        {
          mr_listing_add_integer (listing, part->rows);
          mr_listing_add_duration (listing, part->duration);
        }
      else
        {
          mr_listing_add_text (listing, NULL);
          mr_listing_add_text (listing, NULL);
        }
      mr_listing_add_integer (listing, part->n_keys);
      mr_listing_add_text (listing, part->sql);
    }
  mr_listing_print (listing);
}

/* With @verdicts, also what a listing of statements has no place for. */
static void
tell_route (const MrQueryStats *stats, gboolean verdicts)
{
  g_autofree char *age = mr_query_stats_describe_age (stats);

  for (guint i = 0; verdicts && stats->verdicts != NULL && stats->verdicts[i] != NULL; i++)
    mr_terminal_say ("%s", stats->verdicts[i]);
  if (age != NULL)
    mr_terminal_say ("%s", age);
}

static char *
dup_sql (MrCli *cli, const char *file, GError **error)
{
  const char *typed = mr_cli_get_argument (cli, 0);

  if ((typed == NULL) == (file == NULL))
    return mr_fail_null (error, MR_ERROR_USAGE,
                         _ ("Give one SELECT: as an argument, with --sql-file, or with - on "
                            "standard input."));
  if (file != NULL || g_str_equal (typed, "-"))
    return mr_cli_read_file (file != NULL ? file : typed, error);
  return g_strdup (typed);
}

static gboolean
execute (MrCli *cli, MrQueryEngine *engine, MrPrepared *prepared, const MrQueryRequest *request,
         GError **error)
{
  gboolean explain = request->estimates;
  GCancellable *cancellable = mr_cli_get_cancellable ();
  g_autoptr (MrCursor) cursor = NULL;
  gboolean done;

  g_thread_unref (g_thread_new ("output", watch_output, cancellable));
  cursor = mr_query_engine_open (engine, prepared, request, cancellable, error);
  if (cursor != NULL && (!explain || cli->format != MR_FORMAT_TABLE))
    tell_route (mr_cursor_get_stats (cursor), explain);
  done = cursor != NULL
         && (explain ? skip_rows (cursor, error) : print_rows (cursor, cli->format, error));
  if (done && explain)
    print_parts (cursor, cli->format);
  if (g_error_matches (*error, MR_ERROR, MR_ERROR_CANCELLED) && has_reader_left ())
    g_clear_error (error);
  return done;
}

static gboolean
write_through (MrCli *cli, MrQueryEngine *engine, const char *sql, const GPtrArray *settings,
               MrQueryRequest *request, GError **error)
{
  g_autoptr (MrWrite) write = mr_write_new (engine, sql, error);
  g_autoptr (MrQueryArguments) arguments =
      write != NULL ? mr_query_arguments_parse (engine, mr_write_get_query (write),
                                                (const char *const *) settings->pdata, error)
                    : NULL;
  g_autoptr (MrListing) listing = mr_listing_new (cli->format, "table inserted updated deleted");
  gint64 n_rows;

  if (arguments == NULL)
    return FALSE;
  if (request->estimates)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("--explain is for a SELECT. Try a change with --dry-run."));
  request->values = arguments->values->values;
  n_rows = mr_write_execute (write, arguments->fields, request, mr_cli_get_cancellable (), error);
  if (n_rows < 0)
    return FALSE;
  mr_listing_add_text (listing, mr_write_get_table (write)->object.name);
  for (int kind = MR_CHANGE_INSERT; kind <= MR_CHANGE_DELETE; kind++)
    mr_listing_add_integer (listing, kind == (int) mr_write_get_kind (write) ? n_rows : 0);
  mr_listing_print (listing);
  if (request->dry_run)
    mr_terminal_say ("%s", _ ("This was a dry run: the change was rolled back."));
  return TRUE;
}

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) settings = g_ptr_array_new ();
  const char *file = NULL, *timeout = NULL, *max_age = NULL, *without = NULL, *cluster = NULL;
  MrQueryRequest request = { 0 };
  gboolean live = FALSE;
  const MrOption options[] = {
    { "sql-file", "FILE", N_ ("Read the SELECT from this file"), .value = &file },
    { "param", "NAME=VALUE", N_ ("Bind :NAME to this value; NAME:TYPE=VALUE also gives its type"),
      .values = settings },
    { "timeout", "TIME", N_ ("Fail after this long (default 10m); 0 waits for ever"),
      .value = &timeout },
    { "max-age", "TIME",
      N_ ("Accept stored data of up to this age; 0 accepts only what is current"),
      .value = &max_age },
    { "live", NULL, N_ ("Ask the sources, and use no aggregate or cached result"), .flag = &live },
    { "explain", NULL, N_ ("Show each statement and its rows, in place of the result"),
      .flag = &request.estimates },
    { "dry-run", NULL, N_ ("Show the statements without running them"), .flag = &request.dry_run },
    { "engine", "CONNECTION", N_ ("Join the sources in this Trino cluster"), .value = &cluster },
    { "without", "NAMES", N_ ("Switch off these optimisations, or all"), .value = &without },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  MrQueryOptions query_options = { 0 };
  g_autofree char *sql = NULL;
  g_autoptr (MrNavigator) navigator = NULL;
  g_autoptr (MrQueryEngine) engine = NULL;
  g_autoptr (MrQueryArguments) arguments = NULL;
  g_autoptr (MrPrepared) prepared = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  if (g_strcmp0 (timeout, "0") != 0
      && !mr_duration_parse (timeout != NULL ? timeout : DEFAULT_TIME_LIMIT, &request.time_limit,
                             error))
    return mr_cli_blame_usage (error);
  query_options.cluster = cluster;
  if (g_strcmp0 (max_age, "0") == 0)
    request.max_age = -1;
  else if (max_age != NULL && !mr_duration_parse (max_age, &request.max_age, error))
    return mr_cli_blame_usage (error);
  if (without != NULL && !mr_optimizations_parse (without, &query_options.without, error))
    return mr_cli_blame_usage (error);
  if ((sql = dup_sql (cli, file, error)) == NULL
      || !mr_cli_fill_run_options (cli, &run_options, error) || !mr_cli_open (cli, NULL, error))
    return FALSE;

  g_ptr_array_add (settings, NULL);
  /* A change must find the rows as they are. */
  if (!mr_write_is_statement (sql))
    {
      navigator = mr_navigator_new (mr_workspace_get_history_path (cli->workspace),
                                    live ? MR_NAVIGATE_USAGE : MR_NAVIGATE_ALL);
      mr_navigator_attach (navigator, &query_options);
    }
  engine = mr_query_engine_new (cli->project, &run_options, &query_options);
  if (mr_write_is_statement (sql))
    return write_through (cli, engine, sql, settings, &request, error);
  arguments = mr_query_arguments_parse (engine, sql, (const char *const *) settings->pdata, error);
  if (arguments == NULL
      || (prepared = mr_query_engine_prepare (engine, sql, arguments->fields, error)) == NULL)
    return FALSE;
  request.values = arguments->values->values;
  request.estimates |= request.dry_run;
  return execute (cli, engine, prepared, &request, error);
}

const MrCommand mr_command_query = {
  .name = "query",
  .synopsis = "SQL|-|--sql-file FILE [--param NAME=VALUE]... [--explain]",
  .summary = N_ ("Run one SELECT over any connections, or write through a virtual mapping"),
  .examples = "'SELECT count(*) FROM shop.orders o JOIN files.regions r USING (region)'\n"
              "'SELECT * FROM shop.orders WHERE id = :id' --param id=7 --format json\n"
              "--sql-file report.sql --explain",
  .max_arguments = 1,
  .run = run,
};
