#include "mr-terminal.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define BAR_WIDTH 20
#define REDRAW_INTERVAL (100 * G_TIME_SPAN_MILLISECOND)

static int failure;
static gboolean bar_shown;

/* The write of results that is under way. */
static GMutex writer_mutex;
static pthread_t writer;
static gboolean writing;

static gboolean
is_hidden (gunichar character)
{
  /* Those that change the direction of text can make a value read as another. */
  return g_unichar_iscntrl (character) || (character >= 0x2028 && character <= 0x202e)
         || (character >= 0x2066 && character <= 0x2069);
}

void
mr_text_append_visible (GString *out, const char *text, gsize length, const char *kept)
{
  const char *end = text + length;

  while (text < end)
    {
      gunichar character = *text != '\0' ? g_utf8_get_char_validated (text, end - text) : 0;

      if (!g_unichar_validate (character))
        {
          g_string_append_printf (out, "\\x%02x", (guchar) *text++);
          continue;
        }

      if (!is_hidden (character) || (*text != '\0' && strchr (kept, *text) != NULL))
        g_string_append_unichar (out, character);
      else if (character == '\n')
        g_string_append (out, "\\n");
      else if (character == '\r')
        g_string_append (out, "\\r");
      else if (character == '\t')
        g_string_append (out, "\\t");
      else
        g_string_append_printf (out, character < 0x80 ? "\\x%02x" : "\\u%04x", character);
      text = g_utf8_next_char (text);
    }
}

static gsize
get_character_width (const char *text)
{
  gunichar character = g_utf8_get_char (text);

  if (g_unichar_iszerowidth (character))
    return 0;
  return g_unichar_iswide (character) ? 2 : 1;
}

gsize
mr_text_get_width (const char *text)
{
  gsize width = 0;

  for (; *text != '\0'; text = g_utf8_next_char (text))
    width += get_character_width (text);
  return width;
}

void
mr_terminal_hide_progress (void)
{
  if (bar_shown)
    fputs ("\r\033[K", stderr);
  bar_shown = FALSE;
}

static void
note_writing (gboolean begins)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writer_mutex);

  writer = pthread_self ();
  writing = begins;
}

static void
ignore_signal (int number)
{
}

void
mr_terminal_abandon_blocked_write (void)
{
  g_autoptr (GMutexLocker) locker = g_mutex_locker_new (&writer_mutex);
  struct pollfd output = { STDOUT_FILENO, POLLOUT, 0 };

  /* Without SA_RESTART, a signal that is handled ends the write. */
  if (writing && poll (&output, 1, 0) == 0
      && sigaction (SIGURG, &(struct sigaction){ .sa_handler = ignore_signal }, NULL) == 0)
    pthread_kill (writer, SIGURG);
}

void
mr_terminal_write (const char *text, gsize length)
{
  mr_terminal_hide_progress ();
  note_writing (TRUE);
  if (failure == 0 && (fwrite (text, 1, length, stdout) < length || fflush (stdout) == EOF))
    failure = errno;
  note_writing (FALSE);
}

void
mr_terminal_print (const char *text)
{
  mr_terminal_write (text, strlen (text));
}

void
mr_terminal_print_text (const char *text)
{
  g_autoptr (GString) out = g_string_new (NULL);

  if (isatty (STDOUT_FILENO))
    mr_text_append_visible (out, text, strlen (text), "\n\t");
  else
    g_string_append (out, text);
  if (!g_str_has_suffix (out->str, "\n"))
    g_string_append_c (out, '\n');
  mr_terminal_print (out->str);
}

int
mr_terminal_get_failure (void)
{
  return failure;
}

void
mr_terminal_say (const char *format, ...)
{
  g_autoptr (GString) out = g_string_new (NULL);
  g_autofree char *message = NULL;
  va_list arguments;

  va_start (arguments, format);
  message = g_strdup_vprintf (format, arguments);
  va_end (arguments);

  mr_text_append_visible (out, message, strlen (message), "\n\t");
  g_string_append_c (out, '\n');
  mr_terminal_hide_progress ();
  fputs (out->str, stderr);
}

static void
append_bar (GString *line, double fraction)
{
  int filled = (int) (MIN (fraction, 1) * BAR_WIDTH);

  g_string_append_c (line, '[');
  for (int i = 0; i < BAR_WIDTH; i++)
    g_string_append_c (line, i < filled ? '#' : '-');
  g_string_append_printf (line, "] %3d%%  ", (int) (MIN (fraction, 1) * 100));
}

/* A line that wraps could not be erased. */
static void
cut_to_terminal (GString *line)
{
  struct winsize size = { 0 };
  gsize room = ioctl (STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col : 80;
  const char *end = line->str;

  for (gsize width = 0; *end != '\0' && (width += get_character_width (end)) < room;)
    end = g_utf8_next_char (end);
  g_string_truncate (line, (gsize) (end - line->str));
}

void
mr_terminal_show_progress (const MrProgress *progress)
{
  static gint64 last_drawn;
  gint64 now = g_get_monotonic_time ();
  g_autoptr (GString) line = NULL;
  g_autofree char *label = NULL;

  /* The first call only starts the clock, so that a quick run does not flicker. */
  if (last_drawn == 0)
    last_drawn = now;
  if (now - last_drawn < REDRAW_INTERVAL)
    return;
  last_drawn = now;
  if (!isatty (STDERR_FILENO) || g_strcmp0 (g_getenv ("TERM"), "dumb") == 0)
    return;

  line = g_string_new (NULL);
  if (progress->fraction >= 0)
    append_bar (line, progress->fraction);
  label = g_strdup_printf (_ ("%'lld rows  %s, step %u of %u: %s"), (long long) progress->rows,
                           progress->mapping != NULL ? progress->mapping : "",
                           progress->step_index + 1, progress->n_steps, progress->step);
  mr_text_append_visible (line, label, strlen (label), "");
  cut_to_terminal (line);
  fprintf (stderr, "\r%s\033[K", line->str);
  bar_shown = TRUE;
}
