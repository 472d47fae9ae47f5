#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/review/mr-link.h"

static const char *const sides[] = { [MR_SIDE_OURS] = "repository", [MR_SIDE_THEIRS] = "folder" };

static void
add_row (MrListing *listing, MrObjectKind kind, const char *name, const char *change,
         const char *side, const char *detail)
{
  mr_listing_add_text (listing, mr_object_kind_get_name (kind));
  mr_listing_add_text (listing, name);
  mr_listing_add_text (listing, change);
  mr_listing_add_text (listing, side);
  mr_listing_add_text (listing, detail);
}

static void
show (const MrCli *cli, const MrSync *sync, MrMergeSide winner)
{
  g_autoptr (MrListing) listing = mr_listing_new (cli->format, "kind name change in detail");

  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    for (guint i = 0; i < sync->changes[side]->len; i++)
      {
        const MrChange *change = &g_array_index (sync->changes[side], MrChange, i);
        const MrObject *object = change->after != NULL ? change->after : change->before;

        add_row (listing, object->kind, object->name,
                 change->after == NULL    ? "removed"
                 : change->before == NULL ? "added"
                                          : "changed",
                 sides[side], NULL);
      }
  for (guint i = 0; i < sync->conflicts->len; i++)
    {
      const MrConflict *conflict = sync->conflicts->pdata[i];

      add_row (listing, conflict->kind, conflict->name, "conflict", "both", conflict->sentence);
    }
  for (guint i = 0; i < sync->moves->len; i++)
    {
      const MrConflict *move = sync->moves->pdata[i];

      add_row (listing, move->kind, move->name, "moved", sides[!winner], move->sentence);
    }
  mr_listing_print (listing);
  for (guint i = 0; i < 2 * sync->conflicts->len; i++)
    {
      const MrConflict *conflict = sync->conflicts->pdata[i / 2];

      if (conflict->values[i % 2] != NULL)
        mr_terminal_say (i % 2 == MR_SIDE_OURS ? _ ("%s: The repository has: %s")
                                               : _ ("%s: The folder has: %s"),
                         conflict->name, conflict->values[i % 2]);
    }
  if (sync->conflicts->len > 0)
    mr_terminal_say (_ ("Each side keeps its own version of what conflicts. Settle it with “--keep "
                        "repository” or “--keep folder”."));
}

static gboolean
run (MrCli *cli, GError **error)
{
  g_autoptr (GPtrArray) only = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  MrSyncOptions sync_options = { 0 };
  const char *keep = NULL;
  gboolean unlink = FALSE;
  const MrOption options[] = {
    { "keep", "SIDE", N_ ("Settle conflicts for the repository or for the folder"),
      .value = &keep },
    { "only", "OBJECT", N_ ("Settle only those of this object; may be repeated"), .values = only },
    { "dry-run", NULL, N_ ("List what would happen, and write nothing"),
      .flag = &sync_options.dry_run },
    { "unlink", NULL, N_ ("End the link, and change neither side"), .flag = &unlink },
    { NULL },
  };
  g_autoptr (MrSync) sync = NULL;

  if (!mr_cli_parse (cli, options, error))
    return FALSE;
  sync_options.folder = mr_cli_get_argument (cli, 0);
  sync_options.settles = keep != NULL;
  sync_options.winner =
      g_strcmp0 (keep, sides[MR_SIDE_THEIRS]) == 0 ? MR_SIDE_THEIRS : MR_SIDE_OURS;
  sync_options.only = only->len > 0 ? (const char *const *) only->pdata : NULL;
  if ((keep != NULL || only->len > 0) && g_strcmp0 (keep, sides[sync_options.winner]) != 0)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Say “--keep repository” or “--keep folder”."));
  if (unlink && (keep != NULL || sync_options.dry_run || sync_options.folder != NULL))
    return mr_fail (error, MR_ERROR_USAGE, _ ("--unlink goes with nothing else."));
  if (!mr_cli_open (cli, NULL, error))
    return FALSE;
  if (unlink)
    return mr_link_remove (mr_workspace_get_path (cli->workspace), error);
  if ((sync = mr_link_sync (cli->workspace, &sync_options, error)) == NULL)
    return FALSE;
  show (cli, sync, sync_options.winner);
  return sync->conflicts->len == 0;
}

const MrCommand mr_command_sync = {
  .name = "sync",
  .synopsis = "[FOLDER] [--keep SIDE]",
  .summary = N_ ("Keep the repository and an export folder in step, both ways"),
  .details = N_ ("FOLDER is remembered. Conflicts are listed, and make the exit status 1."),
  .examples = "design/\n"
              "--keep folder --only sales",
  .max_arguments = 1,
  .run = run,
};
