/* Times the page of a mapping of 50 nodes and 1,000 columns: opening it, and the frames of a drag.
 * With a repository and a datastore as arguments, it times that one's page until it shows rows.
 * It needs a display, and prints a label, a tab and milliseconds for each figure. */
#include "canvas/mr-canvas-private.h"
#include "editors/mr-datastore-page.h"
#include "editors/mr-mapping-page.h"
#include "mr-test-files.h"

#include <stdio.h>

/* A lane is a source, a filter, an expression, a sort and a target. */
#define LANES 10
#define WIDE 40
#define COMPUTED 20
#define FRAMES 60

typedef struct
{
  double layout_and_snapshot, whole; /* milliseconds */
} Frame;

static gint64 frame_began, snapshot_ended, frame_ended;

/* The window's only child, so that the end of its snapshot is where rendering starts. */
#define MR_TYPE_PROBE (mr_probe_get_type ())
G_DECLARE_FINAL_TYPE (MrProbe, mr_probe, MR, PROBE, AdwBin)

struct _MrProbe
{
  AdwBin parent_instance;
};

G_DEFINE_FINAL_TYPE (MrProbe, mr_probe, ADW_TYPE_BIN)

static void
mr_probe_snapshot (GtkWidget *widget, GtkSnapshot *snapshot)
{
  GTK_WIDGET_CLASS (mr_probe_parent_class)->snapshot (widget, snapshot);
  snapshot_ended = g_get_monotonic_time ();
}

static void
mr_probe_class_init (MrProbeClass *klass)
{
  GTK_WIDGET_CLASS (klass)->snapshot = mr_probe_snapshot;
}

static void
mr_probe_init (MrProbe *self)
{
}

static void
begin_frame (void)
{
  if (snapshot_ended == 0)
    frame_began = g_get_monotonic_time ();
}

static void
end_frame (void)
{
  if (snapshot_ended != 0 && frame_ended == 0)
    frame_ended = g_get_monotonic_time ();
}

static Frame
wait_for_frame (void)
{
  snapshot_ended = frame_ended = 0;
  while (frame_ended == 0)
    g_main_context_iteration (NULL, TRUE);
  return (Frame){ (double) (snapshot_ended - frame_began) / 1000,
                  (double) (frame_ended - frame_began) / 1000 };
}

static MrComponent *
add_after (MrMapping *mapping, MrComponentKind kind, const MrComponent *input)
{
  MrComponent *component = mr_mapping_add (mapping, kind, NULL);

  mr_component_set_input (component, 0, input->name);
  return component;
}

static void
add_lane (MrEdit *edit, MrMapping *mapping, int lane)
{
  g_autofree char *table = g_strdup_printf ("table_%d", lane);
  g_autofree char *into = g_strdup_printf ("db.copy_%d", lane);
  MrDatastore *datastore = mr_datastore_new ("db", table);
  MrComponent *source = mr_mapping_add (mapping, MR_COMPONENT_SOURCE, table);
  MrComponent *filter = add_after (mapping, MR_COMPONENT_FILTER, source);
  MrComponent *expression = add_after (mapping, MR_COMPONENT_EXPRESSION, filter);
  MrComponent *sort = add_after (mapping, MR_COMPONENT_SORT, expression);
  MrComponent *target = add_after (mapping, MR_COMPONENT_TARGET, sort);

  for (int i = 0; i < WIDE; i++)
    {
      g_autofree char *name = g_strdup_printf ("amount_%d", i);
      g_autofree char *doubled = g_strdup_printf ("doubled_%d", i);
      g_autofree char *formula = g_strdup_printf ("%s * 2", name);

      mr_datastore_add_column (datastore, name, mr_type_of (MR_KIND_INTEGER));
      if (i < COMPUTED)
        mr_component_add_item (expression, MR_ITEM_COLUMN, doubled, formula);
      mr_component_add_item (target, MR_ITEM_COLUMN, name, i < COMPUTED ? doubled : name);
    }
  mr_properties_set (source->properties, "datastore", datastore->object.name);
  mr_properties_set (filter->properties, "condition", "amount_0 > 0");
  mr_properties_set (expression->properties, "keep", "true");
  mr_component_add_item (sort, MR_ITEM_ORDER, NULL, "amount_1");
  mr_properties_set (target->properties, "datastore", into);
  g_assert_true (mr_edit_put (edit, datastore, NULL));
}

/* Every node has a place, so that none starts collapsed. */
static MrDocument *
create_document (const char *path)
{
  MrWorkspace *workspace = mr_workspace_create (path, NULL);
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), "");
  MrMapping *mapping = mr_mapping_new ("wide");

  g_assert_true (mr_edit_connect (edit, "db", "sqlite:absent.db", NULL, NULL));
  for (int lane = 0; lane < LANES; lane++)
    add_lane (edit, mapping, lane);
  for (int i = 0; i < (int) mapping->components->len; i++)
    {
      MrComponent *component = mapping->components->pdata[i];

      component->placed = TRUE;
      component->x = i % 25 * MR_CARD_PITCH;
      component->y = i / 25 * (WIDE + 6) * MR_CANVAS_ROW_HEIGHT;
    }
  g_assert_true (mr_edit_put (edit, mapping, NULL) && mr_workspace_apply (workspace, edit, NULL));
  return mr_document_new (workspace);
}

static MrCanvas *
find_canvas (GtkWidget *widget)
{
  MrCanvas *found = MR_IS_CANVAS (widget) ? MR_CANVAS (widget) : NULL;

  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL && found == NULL;
       child = gtk_widget_get_next_sibling (child))
    found = find_canvas (child);
  return found;
}

static int
compare_doubles (const void *a, const void *b)
{
  return (*(const double *) a > *(const double *) b) - (*(const double *) a < *(const double *) b);
}

static void
time_drag (MrCanvas *canvas, const char *what)
{
  double own[FRAMES], whole[FRAMES];

  wait_for_frame ();
  for (int i = 0; i < FRAMES; i++)
    {
      int step = i < FRAMES / 2 ? MR_CANVAS_GRID : -MR_CANVAS_GRID;
      Frame frame;

      mr_canvas_shift_selection (canvas, step, step);
      frame = wait_for_frame ();
      own[i] = frame.layout_and_snapshot;
      whole[i] = frame.whole;
    }
  qsort (own, FRAMES, sizeof *own, compare_doubles);
  qsort (whole, FRAMES, sizeof *whole, compare_doubles);
  printf ("drag %s: layout and snapshot\t%.2f\n", what, own[FRAMES / 2]);
  printf ("drag %s: with rendering\t%.2f\n", what, whole[FRAMES / 2]);
}

static void
report (const char *what, gint64 began)
{
  wait_for_frame ();
  printf ("%s\t%.2f\n", what, (double) (frame_ended - began) / 1000);
}

static gboolean
shows_rows (GtkWidget *widget)
{
  if (GTK_IS_LABEL (widget) && g_str_has_prefix (gtk_label_get_text (GTK_LABEL (widget)), "First "))
    return TRUE;
  for (GtkWidget *child = gtk_widget_get_first_child (widget); child != NULL;
       child = gtk_widget_get_next_sibling (child))
    if (shows_rows (child))
      return TRUE;
  return FALSE;
}

static void
time_preview (MrDocument *document, GtkWidget *probe, const char *datastore)
{
  gint64 began = g_get_monotonic_time ();

  adw_bin_set_child (ADW_BIN (probe), GTK_WIDGET (mr_datastore_page_new (document, datastore)));
  while (!shows_rows (probe))
    {
      g_assert_cmpint (g_get_monotonic_time () - began, <, G_TIME_SPAN_MINUTE);
      g_main_context_iteration (NULL, TRUE);
    }
  gtk_widget_queue_draw (probe);
  report ("page opened, rows drawn", began);
}

static void
time_canvas (MrDocument *document, GtkWidget *probe)
{
  gint64 began = g_get_monotonic_time ();
  MrCanvas *canvas;

  adw_bin_set_child (ADW_BIN (probe), GTK_WIDGET (mr_mapping_page_new (document, "wide")));
  report ("open", began);

  canvas = find_canvas (probe);
  mr_canvas_zoom_to (canvas, 1, NULL);
  mr_canvas_reveal (canvas, "expression");
  time_drag (canvas, "one node, at 100%");
  mr_canvas_fit (canvas);
  time_drag (canvas, "one node, all in view");

  began = g_get_monotonic_time ();
  mr_canvas_shift_selection (canvas, MR_CANVAS_GRID, 0);
  mr_canvas_commit_move (canvas, NULL);
  report ("drop, saved and redrawn", began);

  g_action_group_activate_action (mr_canvas_get_actions (canvas), "select-all", NULL);
  time_drag (canvas, "all nodes, all in view");
}

int
main (int argc, char **argv)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *path = g_build_filename (folder, "bench.millrace", NULL);
  g_autoptr (MrDocument) document = NULL;
  GtkWidget *window, *probe;

  mr_ui_init ();
  document =
      argc == 3 ? mr_document_new (mr_workspace_open (argv[1], NULL)) : create_document (path);
  probe = g_object_new (MR_TYPE_PROBE, "child", gtk_label_new ("Millrace"), NULL);
  window = g_object_new (GTK_TYPE_WINDOW, "child", probe, "default-width", 1400, "default-height",
                         860, NULL);
  gtk_window_present (GTK_WINDOW (window));
  g_signal_connect (gtk_widget_get_frame_clock (window), "before-paint", begin_frame, NULL);
  g_signal_connect (gtk_widget_get_frame_clock (window), "after-paint", end_frame, NULL);
  wait_for_frame ();

  if (argc == 3)
    time_preview (document, probe, argv[2]);
  else
    time_canvas (document, probe);
  gtk_window_destroy (GTK_WINDOW (window));
  return 0;
}
