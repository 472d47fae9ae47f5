/* Times steps in the window of a repository. It needs a display.
 *
 * Usage: bench-pages wall|cpu REPOSITORY [LABEL VERB ARGUMENT AWAITED]...
 *
 * A step lasts until a frame has drawn a label that holds the text AWAITED. For each that has a
 * LABEL, it prints the milliseconds of that, and of the longest time for which the main loop was
 * busy, then or soon after. */
#include "shell/mr-workbench.h"

#include <stdio.h>
#include <time.h>

#define AFTERMATH (500 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE G_TIME_SPAN_MINUTE

static gboolean by_cpu, painted;
static gint64 woke, longest;

static gint64
read_clock (clockid_t cpu_clock)
{
  struct timespec now;

  clock_gettime (by_cpu ? cpu_clock : CLOCK_MONOTONIC, &now);
  return now.tv_sec * G_USEC_PER_SEC + now.tv_nsec / 1000;
}

static int
timed_poll (GPollFD *descriptors, guint count, int timeout)
{
  int ready;

  longest = MAX (longest, read_clock (CLOCK_THREAD_CPUTIME_ID) - woke);
  ready = g_poll (descriptors, count, timeout < 0 ? 50 : MIN (timeout, 50));
  woke = read_clock (CLOCK_THREAD_CPUTIME_ID);
  return ready;
}

static void
note_frame (void)
{
  painted = TRUE;
}

static gboolean
has_text (GtkWidget *widget, const char *text)
{
  return GTK_IS_LABEL (widget) && strstr (gtk_label_get_text (GTK_LABEL (widget)), text) != NULL;
}

static gboolean
has_view (GtkWidget *widget, const char *name)
{
  return GTK_IS_STACK (widget) && gtk_stack_get_child_by_name (GTK_STACK (widget), name) != NULL;
}

static gboolean
is_editor (GtkWidget *widget, const char *unused)
{
  return GTK_IS_TEXT_VIEW (widget);
}

static gboolean
counts_problems (GtkWidget *widget, const char *unused)
{
  const char *tooltip = gtk_widget_get_tooltip_text (widget);

  return tooltip != NULL && strstr (tooltip, "errors: ") != NULL;
}

/* Returns: (nullable): the first on the screen. */
static gpointer
find (GtkWidget *widget, gboolean (*fits) (GtkWidget *, const char *), const char *text)
{
  GtkWidget *found = fits (widget, text) ? widget : NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    if (gtk_widget_get_mapped (child))
      found = find (child, fits, text);
  return found;
}

static void
act (GtkWidget *window, MrDocument *document, const char *verb, const char *argument)
{
  if (g_str_equal (verb, "action"))
    gtk_widget_activate_action (window, argument, NULL);
  else if (g_str_equal (verb, "review"))
    gtk_widget_activate_action (window, "doc.review", "s", argument);
  else if (g_str_equal (verb, "view"))
    gtk_stack_set_visible_child_name (find (window, has_view, argument), argument);
  else if (g_str_equal (verb, "press"))
    g_signal_emit_by_name (
        gtk_widget_get_ancestor (find (window, has_text, argument), GTK_TYPE_BUTTON), "clicked");
  else if (g_str_equal (verb, "type"))
    gtk_text_buffer_set_text (gtk_text_view_get_buffer (find (window, is_editor, NULL)), argument,
                              -1);
  for (MrObjectKind kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    if (g_str_equal (verb, mr_object_kind_get_name (kind)))
      mr_document_show (document, kind, argument, NULL, -1);
}

static void
await_text (GtkWidget *window, const char *text)
{
  gint64 deadline = g_get_monotonic_time () + PATIENCE;

  do
    {
      for (painted = FALSE; !painted; g_main_context_iteration (NULL, TRUE))
        if (g_get_monotonic_time () > deadline)
          g_error ("“%s” was not shown.", text);
    }
  while (find (window, has_text, text) == NULL);
}

static void
time_step (GtkWidget *window, MrDocument *document, char **step)
{
  gint64 began = read_clock (CLOCK_PROCESS_CPUTIME_ID), took;

  longest = 0;
  act (window, document, step[1], step[2]);
  gtk_widget_queue_draw (window);
  await_text (window, step[3]);
  took = read_clock (CLOCK_PROCESS_CPUTIME_ID) - began;
  for (gint64 end = g_get_monotonic_time () + AFTERMATH; g_get_monotonic_time () < end;)
    g_main_context_iteration (NULL, TRUE);
  if (*step[0] != '\0')
    printf ("%s\t%.2f\n%s: longest stall\t%.2f\n", step[0], (double) took / 1000, step[0],
            (double) longest / 1000);
}

int
main (int argc, char **argv)
{
  g_autoptr (MrDocument) document = NULL;
  GtkWidget *window, *workbench;

  g_assert_cmpint (argc % 4, ==, 3);
  by_cpu = g_str_equal (argv[1], "cpu");
  mr_ui_init ();
  document = mr_document_new (mr_workspace_open (argv[2], NULL));
  workbench = mr_workbench_new (document);
  window = g_object_new (ADW_TYPE_WINDOW, "content", workbench, "default-width", 1400,
                         "default-height", 860, NULL);
  gtk_widget_insert_action_group (window, "doc",
                                  mr_workbench_get_actions (MR_WORKBENCH (workbench)));
  gtk_window_present (GTK_WINDOW (window));
  g_signal_connect (gtk_widget_get_frame_clock (window), "after-paint", note_frame, NULL);
  g_main_context_set_poll_func (NULL, timed_poll);
  /* The check for problems, which starts with the window, is no part of any step. */
  while (find (window, counts_problems, NULL) == NULL)
    g_main_context_iteration (NULL, TRUE);
  time_step (window, document, (char *[]){ "", "", "", "" });
  for (int i = 3; i < argc; i += 4)
    time_step (window, document, argv + i);
  gtk_window_destroy (GTK_WINDOW (window));
  return 0;
}
