#include "mr-cli.h"

#include "km/mr-module.h"
#include "mr-terminal.h"
#include "run/capture/mr-journals.h"
#include "run/query/mr-virtual-run.h"
#include "run/target/mr-relay.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>

#define MAX_FILE_MB 16

const char *
mr_cli_get_argument (const MrCli *self, guint index)
{
  return index < self->arguments->len ? self->arguments->pdata[index] : NULL;
}

const char *const *
mr_cli_get_names (const MrCli *self)
{
  return self->arguments->len > 0 ? (const char *const *) self->arguments->pdata : NULL;
}

gboolean
mr_cli_open (MrCli *self, const char *const *names, GError **error)
{
  self->workspace = mr_workspace_open_for (self->repository, names, error);
  if (self->workspace == NULL)
    return FALSE;
  self->project = mr_project_ref (mr_workspace_get_project (self->workspace));
  return TRUE;
}

gboolean
mr_cli_begin_edit (MrCli *self, GError **error)
{
  if (!mr_cli_open (self, NULL, error))
    return FALSE;
  self->edit = mr_edit_new (self->project, self->command->name);
  return TRUE;
}

gboolean
mr_cli_check_modules (MrCli *self, GError **error)
{
  const MrProject *base = mr_edit_get_base (self->edit), *draft = mr_edit_get_draft (self->edit);
  g_autoptr (GArray) changes = mr_project_diff (base, draft);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrChange *change = &g_array_index (changes, MrChange, i);

      /* What was wrong already may take several edits to mend. */
      if (change->after == NULL || change->after->kind != MR_OBJECT_MAPPING
          || (change->before != NULL
              && !mr_mapping_check_modules (base, (const MrMapping *) change->before, NULL)))
        continue;
      if (!mr_mapping_check_modules (draft, (const MrMapping *) change->after, error))
        {
          g_prefix_error (error, _ ("Mapping “%s”: "), change->after->name);
          return FALSE;
        }
    }
  return mr_virtual_check_change (base, draft, error);
}

static void
show_progress (const MrProgress *progress, gpointer data)
{
  mr_terminal_show_progress (progress);
}

static void
show_notice (const char *message, gpointer data)
{
  mr_terminal_say ("%s", message);
}

void
mr_cli_tell_abandoned (MrCli *self)
{
  mr_journals_tell_abandoned (self->project, mr_workspace_get_project (self->workspace),
                              &(MrRunCallbacks){ .notice = show_notice });
}

gboolean
mr_cli_save (MrCli *self, GError **error)
{
  if (!mr_workspace_apply (self->workspace, self->edit, error))
    return FALSE;
  mr_virtual_retire_switched (mr_edit_get_base (self->edit), mr_edit_get_draft (self->edit),
                              &(MrRunOptions){ .callbacks.notice = show_notice }, NULL);
  mr_relay_tell_stranded (mr_edit_get_base (self->edit), mr_edit_get_draft (self->edit),
                          &(MrRunCallbacks){ .notice = show_notice }, NULL);
  return TRUE;
}

gboolean
mr_cli_fill_run_options (MrCli *self, MrRunOptions *options, GError **error)
{
  for (guint i = 0; i < self->settings->len; i++)
    {
      const char *setting = self->settings->pdata[i];
      const char *equals = strchr (setting, '=');

      if (equals == NULL || equals == setting)
        return mr_fail (error, MR_ERROR_USAGE, _ ("--set takes VAR=VALUE, and not “%s”."), setting);
      g_hash_table_insert (self->variables, g_strndup (setting, (gsize) (equals - setting)),
                           (gpointer) (equals + 1));
    }

  options->context = self->context;
  options->variables = self->variables;
  options->callbacks.progress = show_progress;
  options->callbacks.notice = show_notice;
  return TRUE;
}

char *
mr_cli_read_file (const char *path, GError **error)
{
  const gsize limit = (gsize) MAX_FILE_MB << 20;
  FILE *file = g_str_equal (path, "-") ? stdin : fopen (path, "re");
  g_autofree char *text = NULL;
  gsize length;
  int failure;

  if (file == NULL)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot read “%s”: %s."), path, g_strerror (errno));

  text = g_malloc (limit + 1);
  length = fread (text, 1, limit + 1, file);
  failure = ferror (file) ? errno : 0;
  fclose (file);

  if (failure != 0)
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot read “%s”: %s."), path,
                         g_strerror (failure));
  if (length > limit)
    return mr_fail_null (error, MR_ERROR_LIMIT, _ ("“%s” is larger than the limit of %d MB."), path,
                         MAX_FILE_MB);
  if (!g_utf8_validate_len (text, length, NULL))
    return mr_fail_null (error, MR_ERROR_SYNTAX, _ ("“%s” is not UTF-8 text. Save it as UTF-8."),
                         path);

  text[length] = '\0';
  return g_strdup (g_str_has_prefix (text, "\xef\xbb\xbf") ? text + 3 : text);
}

static sigset_t
get_stop_signals (void)
{
  sigset_t signals;

  sigemptyset (&signals);
  sigaddset (&signals, SIGINT);
  sigaddset (&signals, SIGTERM);
  return signals;
}

/* A thread, because cancelling takes locks, which a signal handler must not. */
static gpointer
wait_for_signals (gpointer cancellable)
{
  sigset_t signals = get_stop_signals ();
  gint64 first;
  int number;

  sigwait (&signals, &number);
  first = g_get_monotonic_time ();
  g_cancellable_cancel (cancellable);

  /* Asking again ends the process, and the databases roll back by themselves. Tools that signal
   * both a process and its group are not asking again. */
  while (sigtimedwait (&signals, NULL, &(struct timespec){ .tv_nsec = 200000000 }) < 0
         || g_get_monotonic_time () - first < G_TIME_SPAN_SECOND)
    mr_terminal_abandon_blocked_write ();
  _Exit (EXIT_FAILURE);
}

GCancellable *
mr_cli_get_cancellable (void)
{
  static GCancellable *cancellable;

  if (cancellable == NULL)
    {
      sigset_t signals = get_stop_signals ();

      cancellable = g_cancellable_new ();
      pthread_sigmask (SIG_BLOCK, &signals, NULL);
      g_thread_unref (g_thread_new ("signals", wait_for_signals, cancellable));
    }
  return cancellable;
}
