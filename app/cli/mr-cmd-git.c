#include "mr-commands.h"

#include "mr-terminal.h"
#include "run/review/mr-git.h"

/* The plain name outlasts upgrades, so it is used wherever it leads to this very program. */
static char *
dup_program (void)
{
  g_autofree char *own = g_file_read_link ("/proc/self/exe", NULL);
  g_autofree char *found = g_find_program_in_path ("millrace");
  g_autofree char *resolved = found != NULL ? realpath (found, NULL) : NULL;

  return own == NULL || g_strcmp0 (own, resolved) == 0 ? g_strdup ("millrace")
                                                       : g_steal_pointer (&own);
}

static gboolean
set_up (const char *folder, GError **error)
{
  g_autofree char *program = dup_program ();

  if (!mr_git_set_up (folder, program, error))
    return FALSE;
  mr_terminal_say (_ ("git now compares and merges “%s” through Millrace. Commit its "
                      ".gitattributes, and run this once in each clone."),
                   folder);
  return TRUE;
}

static gboolean
describe (const char *path, const char *old_file, const char *new_file, GError **error)
{
  g_autofree char *text = mr_git_describe (path, old_file, new_file, error);

  if (text != NULL)
    mr_terminal_print_text (text);
  return text != NULL;
}

static gboolean
merge (const char *const *words, GError **error)
{
  g_autoptr (GPtrArray) conflicts = mr_conflicts_new ();
  g_autoptr (GPtrArray) notes = g_ptr_array_new_with_free_func (g_free);

  if (!mr_git_merge (words[0], words[1], words[2], words[3], conflicts, notes, error))
    return FALSE;
  for (guint i = 0; i < notes->len; i++)
    mr_terminal_say ("%s: %s", words[0], (char *) notes->pdata[i]);
  for (guint i = 0; i < conflicts->len; i++)
    mr_terminal_say (_ ("%s: conflict: %s"), words[0],
                     ((MrConflict *) conflicts->pdata[i])->sentence);
  return conflicts->len == 0;
}

static gboolean
run (MrCli *cli, GError **error)
{
  const char *const *words;
  guint count;

  if (!mr_cli_parse (cli, NULL, error))
    return FALSE;
  words = mr_cli_get_names (cli);
  count = cli->arguments->len - 1;
  if (g_str_equal (words[0], "setup") && count == 1)
    return set_up (words[1], error);
  if (g_str_equal (words[0], "merge") && count == 4)
    return merge (words + 1, error);
  /* git gives a path, and a file, id and mode for each version; for a rename, two more. */
  if (g_str_equal (words[0], "diff") && count >= 7)
    return describe (words[1], words[2], words[5], error);
  if (g_str_equal (words[0], "diff") && count == 1)
    {
      mr_terminal_say (_ ("%s: It has conflicts that are not resolved yet."), words[1]);
      return TRUE;
    }
  return mr_fail (error, MR_ERROR_USAGE,
                  _ ("Say “setup FOLDER”. Only git calls “diff” and “merge”."));
}

const MrCommand mr_command_git = {
  .name = "git",
  .synopsis = "setup FOLDER",
  .summary = N_ ("Make git compare an export in words, and merge it by column"),
  .details = N_ ("git then calls “millrace git diff” and “millrace git merge” by itself."),
  .examples = "setup design/",
  .min_arguments = 2,
  .max_arguments = 10,
  .run = run,
};
