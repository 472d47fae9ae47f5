#include "mr-commands.h"

#include "model/mr-dependency.h"
#include "run/audit/mr-quality.h"
#include "run/mr-selection.h"

#define COLUMNS                                                                                    \
  "mapping target rated rows rejected age integrity completeness efficiency rating trend"

static void
add_percentage (MrListing *listing, double share, gboolean known)
{
  MrValue value = { .kind = known ? MR_KIND_DECIMAL : MR_KIND_NULL,
                    .scale = 1,
                    .digits = mr_share_to_thousandths (share) };

  mr_listing_add_value (listing, &value);
}

/* @ratings are newest first. */
static void
add_rating (MrListing *listing, const char *mapping, const char *target, const MrRating *ratings,
            guint n_ratings)
{
  MrScores scores = mr_rating_get_scores (ratings);
  double shares[] = { scores.integrity, scores.completeness, scores.efficiency, scores.overall };
  double trend;
  gboolean has_trend = mr_ratings_get_trend (ratings, n_ratings, &trend);

  mr_listing_add_text (listing, mapping);
  mr_listing_add_text (listing, target);
  mr_listing_add_time (listing, ratings->time);
  mr_listing_add_integer (listing, ratings->rows);
  mr_listing_add_integer (listing, ratings->rejected);
  if (ratings->age >= 0)
    mr_listing_add_duration (listing, ratings->age);
  else
    mr_listing_add_text (listing, NULL);
  for (gsize i = 0; i < G_N_ELEMENTS (shares); i++)
    add_percentage (listing, shares[i], shares[i] >= 0);
  add_percentage (listing, trend, has_trend);
}

static gboolean
add_recorded (MrCli *cli, MrListing *listing, MrHistory *history, const char *mapping,
              const char *target, guint limit, GError **error)
{
  g_autoptr (GArray) ratings = mr_history_list_ratings (
      history, mapping, target, cli->context != NULL ? cli->context : MR_DEFAULT_CONTEXT,
      limit > 0 ? MIN (limit, MR_HISTORY_RATINGS_PER_TARGET) + MR_TREND_RATINGS : 0, error);

  for (guint i = 0; ratings != NULL && i < ratings->len && (limit == 0 || i < limit); i++)
    add_rating (listing, mapping, target, &g_array_index (ratings, MrRating, i), ratings->len - i);
  return ratings != NULL;
}

static gboolean
add_past (MrCli *cli, MrListing *listing, MrHistory *history, const MrMapping *mapping, guint limit,
          GError **error)
{
  g_autoptr (GPtrArray) targets = mr_mapping_list_targets (cli->project, mapping);

  if (history == NULL)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The exported folder “%s” keeps no history. Name a repository with -r."),
                    mr_workspace_get_path (cli->workspace));
  for (guint i = 0; i < targets->len; i++)
    if (!add_recorded (cli, listing, history, mapping->object.name, targets->pdata[i], limit,
                       error))
      return FALSE;
  return TRUE;
}

static gboolean
add_present (MrCli *cli, MrListing *listing, MrHistory *history, const MrMapping *mapping,
             const MrRunOptions *options, GError **error)
{
  g_autoptr (GPtrArray) rated =
      mr_quality_rate (cli->project, mapping, history, options, mr_cli_get_cancellable (), error);

  for (guint i = 0; rated != NULL && i < rated->len; i++)
    {
      const MrQuality *quality = rated->pdata[i];

      if (history == NULL)
        add_rating (listing, mapping->object.name, quality->target, &quality->rating, 1);
      else if (!add_recorded (cli, listing, history, mapping->object.name, quality->target, 1,
                              error))
        return FALSE;
    }
  return rated != NULL;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *limit_text = NULL, *path;
  gboolean past = FALSE;
  const MrOption options[] = {
    { "history", NULL, N_ ("Show the recorded ratings instead, newest first"), &past },
    { "limit", "N", N_ ("Show N of them for each target (default 20); 0 shows all"),
      .value = &limit_text },
    MR_OPTION_CONTEXT (cli),
    MR_OPTION_SET (cli),
    { NULL },
  };
  MrRunOptions run_options = { 0 };
  g_autoptr (MrHistory) history = NULL;
  g_autoptr (GPtrArray) mappings = NULL;
  g_autoptr (MrListing) listing = NULL;
  guint limit = 20;

  if (!mr_cli_parse (cli, options, error)
      || !mr_cli_parse_count ("--limit", limit_text, &limit, error)
      || !mr_cli_fill_run_options (cli, &run_options, error)
      || !mr_cli_open (cli, mr_cli_get_names (cli), error)
      || (mappings = mr_select_mappings (cli->project, mr_cli_get_names (cli), FALSE, error))
             == NULL)
    return FALSE;
  path = mr_workspace_get_history_path (cli->workspace);
  if (path != NULL && (history = mr_history_open (path, error)) == NULL)
    return FALSE;
  listing = mr_listing_new (cli->format, COLUMNS);
  for (guint i = 0; i < mappings->len; i++)
    if (!(past ? add_past (cli, listing, history, mappings->pdata[i], limit, error)
               : add_present (cli, listing, history, mappings->pdata[i], &run_options, error)))
      return FALSE;
  mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_quality = {
  .name = "quality",
  .synopsis = "[NAME...] [--history]",
  .summary = N_ ("Rate the targets of mappings, and show the trend"),
  .details =
      N_ ("Integrity, completeness and efficiency are percentages, and the rating is their mean.\n"
          "A mapping that has a freshness goal is also rated after each run."),
  .examples = "sales\n"
              "sales --history --limit 5",
  .min_arguments = 0,
  .max_arguments = G_MAXUINT,
  .run = run,
};
