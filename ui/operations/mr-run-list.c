#include "operations/mr-run-list.h"

#include "base/mr-duration.h"
#include "common/mr-format.h"
#include "panels/mr-status-icon.h"

struct _MrRunList
{
  AdwBin parent_instance;
  GtkListBox *list;
  GArray *ids;
  gboolean showing;
};

static guint picked;

G_DEFINE_FINAL_TYPE (MrRunList, mr_run_list, ADW_TYPE_BIN)

static GtkListBoxRow *
get_row (MrRunList *self, guint index)
{
  GtkBox *box;

  if (gtk_list_box_get_row_at_index (self->list, (int) index) == NULL)
    {
      box = GTK_BOX (gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 9));
      gtk_box_append (box, gtk_image_new ());
      gtk_box_append (box,
                      g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "hexpand", TRUE, "ellipsize",
                                    PANGO_ELLIPSIZE_END, "max-width-chars", 1, NULL));
      gtk_box_append (box, g_object_new (GTK_TYPE_LABEL, "css-classes",
                                         (const char *[]){ "dim-label", "numeric", NULL }, NULL));
      gtk_list_box_append (self->list, GTK_WIDGET (box));
    }
  return gtk_list_box_get_row_at_index (self->list, (int) index);
}

static void
show_run (GtkListBoxRow *row, const MrReport *run)
{
  GtkWidget *box = gtk_list_box_row_get_child (row), *icon = gtk_widget_get_first_child (box);
  g_autofree char *moment = mr_moment_describe (run->started);
  g_autofree char *title = g_strjoin (" · ", moment, run->mapping, NULL);
  g_autofree char *duration = mr_duration_describe (run->duration);

  mr_image_show_status (GTK_IMAGE (icon), run->status);
  mr_label_update (GTK_LABEL (gtk_widget_get_next_sibling (icon)), title);
  mr_label_update (GTK_LABEL (gtk_widget_get_last_child (box)),
                   run->status != MR_STATUS_RUNNING ? duration : "");
  mr_widget_set_label (row, title);
}

void
mr_run_list_show (MrRunList *self, const GPtrArray *runs, gint64 chosen)
{
  GtkListBoxRow *row, *selected = NULL;

  self->showing = TRUE;
  g_array_set_size (self->ids, 0);
  for (guint i = 0; i < runs->len; i++)
    {
      const MrReport *run = runs->pdata[i];

      row = get_row (self, i);
      show_run (row, run);
      g_array_append_val (self->ids, run->id);
      if (run->id == chosen)
        selected = row;
    }
  while ((row = gtk_list_box_get_row_at_index (self->list, (int) runs->len)) != NULL)
    gtk_list_box_remove (self->list, GTK_WIDGET (row));
  gtk_list_box_select_row (self->list, selected);
  self->showing = FALSE;
}

static void
row_selected (MrRunList *self, GtkListBoxRow *row)
{
  if (row != NULL && !self->showing)
    g_signal_emit (self, picked, 0,
                   g_array_index (self->ids, gint64, gtk_list_box_row_get_index (row)));
}

static void
mr_run_list_finalize (GObject *object)
{
  g_array_unref (MR_RUN_LIST (object)->ids);
  G_OBJECT_CLASS (mr_run_list_parent_class)->finalize (object);
}

static void
mr_run_list_class_init (MrRunListClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_run_list_finalize;
  picked = g_signal_new ("picked", MR_TYPE_RUN_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                         G_TYPE_NONE, 1, G_TYPE_INT64);
}

static void
mr_run_list_init (MrRunList *self)
{
  self->ids = g_array_new (FALSE, FALSE, sizeof (gint64));
  self->list = GTK_LIST_BOX (gtk_list_box_new ());
  gtk_widget_add_css_class (GTK_WIDGET (self->list), "navigation-sidebar");
  gtk_list_box_set_placeholder (self->list,
                                g_object_new (GTK_TYPE_LABEL, "label", _ ("No runs yet"),
                                              "margin-top", 18, "sensitive", FALSE, NULL));
  mr_widget_set_label (self->list, _ ("Runs of the Job"));
  g_signal_connect_swapped (self->list, "row-selected", G_CALLBACK (row_selected), self);
  adw_bin_set_child (ADW_BIN (self), GTK_WIDGET (self->list));
}
