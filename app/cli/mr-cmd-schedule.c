#include "mr-commands.h"

#include "base/mr-names.h"
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/agent/mr-duty.h"

/* Returns: (transfer full): @name as a path that can only be something that runs. */
static char *
dup_path (const MrProject *project, const char *name, GError **error)
{
  g_autoptr (GPtrArray) group = mr_project_list_group (project, name);
  const MrMapping *mapping = mr_project_find (project, MR_OBJECT_MAPPING, name, NULL);

  if (mapping == NULL && mr_project_find (project, MR_OBJECT_WORKFLOW, name, NULL) != NULL)
    return g_strconcat ("workflow:", name, NULL);
  if (mapping == NULL && group->len > 0)
    return g_strconcat ("group:", name, NULL);
  if (mapping == NULL)
    return (char *) mr_project_find (project, MR_OBJECT_MAPPING, name, error);
  if (mr_mapping_is_reusable (mapping))
    return mr_fail_null (error, MR_ERROR_INVALID,
                         _ ("Mapping “%s” is a part of others, and loads nothing. Schedule those."),
                         mapping->object.name);
  if (!mr_mapping_require_stored (mapping, error))
    return NULL;
  /* A group commits as one, and so has one schedule. */
  if (mr_object_get (mapping, "group") != NULL)
    return g_strconcat ("group:", mr_object_get (mapping, "group"), NULL);
  return g_strconcat ("mapping:", mapping->object.name, NULL);
}

static gboolean
is_named (const MrDuty *duty, const char *path)
{
  return path == NULL || mr_name_equal (duty->name, strchr (path, ':') + 1);
}

static void
add_duty (MrListing *listing, const MrDuty *duty)
{
  gint64 now = g_get_real_time ();

  mr_listing_add_text (listing, duty->name);
  mr_listing_add_text (listing, duty->strategy);
  mr_listing_add_text (listing, duty->fault != NULL ? NULL
                                : duty->realtime    ? "at each commit"
                                                    : duty->schedule->text);
  if (duty->fault == NULL && duty->schedule->has_cron)
    mr_listing_add_time (
        listing, mr_windows_next_open (duty->windows, mr_schedule_next (duty->schedule, now, now)));
  else
    mr_listing_add_text (listing, NULL);
  mr_listing_add_text (listing, duty->fault);
}

/* @values are those of mr_schedule_properties. An interval and a cron line replace each other. */
static gboolean
change (MrCli *cli, const char *path, const char **values, gboolean off, GError **error)
{
  g_autoptr (GPtrArray) duties = NULL;

  if (values[0] != NULL && values[1] != NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Give either --every or --cron."));
  for (guint i = 0; mr_schedule_properties[i] != NULL; i++)
    {
      gboolean unsets = off || (i < 2 && values[1 - i] != NULL);

      if ((values[i] != NULL || unsets)
          && !mr_edit_set (cli->edit, path, mr_schedule_properties[i],
                           values[i] != NULL ? values[i] : "", error))
        return FALSE;
    }
  duties = mr_list_duties (mr_edit_get_draft (cli->edit), cli->context);
  for (guint i = 0; i < duties->len; i++)
    if (is_named (duties->pdata[i], path) && ((MrDuty *) duties->pdata[i])->fault != NULL)
      return mr_fail (error, MR_ERROR_INVALID, "%s", ((MrDuty *) duties->pdata[i])->fault);
  return mr_cli_save (cli, error);
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *values[6] = { NULL };
  gboolean off = FALSE, changes = FALSE;
  const MrOption options[] = {
    { "every", "TIME", N_ ("Run at an interval, as in 5m, or auto"), .value = &values[0] },
    { "cron", "LINE", N_ ("Run at these times, as in '30 2 * * mon-fri'"), .value = &values[1] },
    { "timezone", "ZONE", N_ ("Read times in this zone, not the context's"), .value = &values[2] },
    { "missed", "once|skip", N_ ("What to do about runs that were missed"), .value = &values[3] },
    { "window", "HOURS", N_ ("Start only then, as in 22:00-06:00"), .value = &values[4] },
    { "timeout", "TIME", N_ ("Stop a run or cycle that takes longer"), .value = &values[5] },
    { "off", NULL, N_ ("Remove the schedule"), &off },
    MR_OPTION_CONTEXT (cli),
    { NULL },
  };
  g_autoptr (MrListing) listing = NULL;
  g_autoptr (GPtrArray) duties = NULL;
  g_autofree char *path = NULL;
  const char *name;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  name = mr_cli_get_argument (cli, 0);
  for (gsize i = 0; i < G_N_ELEMENTS (values); i++)
    changes |= values[i] != NULL || off;
  if (changes && name == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Name what to schedule."));
  if (!mr_cli_begin_edit (cli, error)
      || (name != NULL && (path = dup_path (cli->project, name, error)) == NULL)
      || (changes && !change (cli, path, values, off, error)))
    return FALSE;

  listing = mr_listing_new (cli->format, "job strategy schedule next problem");
  duties = mr_list_duties (mr_workspace_get_project (cli->workspace), cli->context);
  for (guint i = 0; i < duties->len; i++)
    if (is_named (duties->pdata[i], path))
      add_duty (listing, duties->pdata[i]);
  if (!off)
    mr_listing_print (listing);
  return TRUE;
}

const MrCommand mr_command_schedule = {
  .name = "schedule",
  .synopsis = "[NAME [--every TIME|--cron LINE]]",
  .summary = N_ ("Say when the agent runs something, or list the schedules"),
  .details = N_ ("NAME is a mapping, a load group or a workflow. Nothing runs until “millrace "
                 "agent” does."),
  .examples = "sales --every 5m\n"
              "nightly --cron '30 2 * * mon-fri' --timezone Europe/Oslo --missed skip\n"
              "stock --every auto --window 06:00-22:00\n"
              "sales --off",
  .max_arguments = 1,
  .run = run,
};
