/* A command: a program and a list of arguments, which no shell reads. */
#include "run/alerts/mr-attempt.h"

#include "run/http/mr-operator.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

#define MAX_COMPLAINT 2000

static gboolean
fill_words (MrAttempt *self, GStrv words, GError **error)
{
  gboolean takes_options = TRUE;

  for (char **word = words; *word != NULL; word++)
    {
      g_autofree char *template = *word;
      char *filled = mr_attempt_fill (self, template, MR_FILL_TEXT, error);

      *word = filled != NULL ? filled : g_strdup ("");
      if (filled == NULL)
        return FALSE;
      if (takes_options && *template == '{' && *filled == '-'
          && !g_regex_match_simple ("^-\\d+(\\.\\d+)?\\z", filled, G_REGEX_RAW, 0))
        return mr_fail (error, MR_ERROR_REFUSED,
                        _ ("The value of %s starts with a hyphen, and would be taken for an "
                           "option. Put -- before it."),
                        template);
      takes_options &= !g_str_equal (template, "--");
    }
  return TRUE;
}

/* In a group of its own, it can be ended with all that it started. */
static void
lead_group (gpointer unused)
{
  setpgid (0, 0);
}

/* Input comes from a file, since a pipe would block on a command that does not read it. */
static GSubprocess *
launch (MrAttempt *self, GStrv words, GError **error)
{
  g_autoptr (GSubprocessLauncher) launcher = g_subprocess_launcher_new (
      G_SUBPROCESS_FLAGS_STDOUT_SILENCE | G_SUBPROCESS_FLAGS_STDERR_PIPE);
  g_autofree char *json = mr_attempt_to_json (self);
  g_autoptr (GError) cause = NULL;
  int input = memfd_create ("call", MFD_CLOEXEC);
  GSubprocess *process;

  g_subprocess_launcher_take_stdin_fd (launcher, input);
  if (input < 0 || pwrite (input, json, strlen (json), 0) != (gssize) strlen (json))
    return mr_fail_null (error, MR_ERROR_TRANSIENT, _ ("Cannot prepare its input: %s."),
                         g_strerror (errno));
  g_subprocess_launcher_set_cwd (launcher, mr_project_get_folder (self->project));
  g_subprocess_launcher_setenv (launcher, "MILLRACE_IDEMPOTENCY_KEY", self->call.id, TRUE);
  g_subprocess_launcher_unsetenv (launcher, MR_API_TOKEN_VARIABLE);
  g_subprocess_launcher_set_child_setup (launcher, lead_group, NULL, NULL);
  process = g_subprocess_launcher_spawnv (launcher, (const char *const *) words, &cause);
  if (process == NULL)
    mr_fail (error, MR_ERROR_FAILED, _ ("%s. Check its command."), cause->message);
  return process;
}

/* Keeps the start of what it writes to standard error, until it has ended. A process that it left
 * behind may hold that open for longer. */
static void
hear_out (GSubprocess *process, GString *complaint, GCancellable *cancellable)
{
  GPollableInputStream *stream = G_POLLABLE_INPUT_STREAM (g_subprocess_get_stderr_pipe (process));
  gboolean ended = FALSE;

  while (!g_cancellable_is_cancelled (cancellable))
    {
      g_autoptr (GError) cause = NULL;
      char buffer[16384];
      gssize length =
          g_pollable_input_stream_read_nonblocking (stream, buffer, sizeof buffer, NULL, &cause);

      if (length > 0 && complaint->len < MAX_COMPLAINT)
        g_string_append_len (complaint, buffer, length);
      if (ended || length == 0)
        return;
      ended = g_subprocess_get_identifier (process) == NULL;
      if (length < 0 && !ended)
        g_usleep (5 * G_TIME_SPAN_MILLISECOND);
    }
}

gboolean
mr_attempt_command (MrAttempt *self, GError **error)
{
  g_auto (GStrv) words = mr_action_dup_words (self->action, error);
  g_autoptr (GSubprocess) process = NULL;
  g_autoptr (GString) complaint = g_string_new (NULL);
  g_autofree char *id = NULL;

  if (words == NULL || !fill_words (self, words, error)
      || (process = launch (self, words, error)) == NULL)
    return FALSE;
  id = g_strdup (g_subprocess_get_identifier (process));
  hear_out (process, complaint, self->cancellable);
  if (!g_subprocess_wait (process, self->cancellable, error))
    {
      if (id != NULL && g_subprocess_get_identifier (process) != NULL)
        killpg ((pid_t) g_ascii_strtoll (id, NULL, 10), SIGKILL);
      return FALSE;
    }
  if (g_subprocess_get_successful (process))
    return TRUE;
  if (g_subprocess_get_if_signaled (process))
    return mr_fail (error, MR_ERROR_FAILED, _ ("“%s” was ended by signal %d."), words[0],
                    g_subprocess_get_term_sig (process));

  /* A secret that was cut in two would no longer be recognised. */
  for (guint i = 0; i < self->secrets->len; i++)
    if (*(char *) self->secrets->pdata[i] != '\0')
      g_string_replace (complaint, self->secrets->pdata[i], "…", 0);
  g_string_truncate (complaint, MAX_COMPLAINT);
  return mr_fail (error, MR_ERROR_FAILED, _ ("“%s” ended with status %d. %s"), words[0],
                  g_subprocess_get_exit_status (process), g_strstrip (complaint->str));
}
