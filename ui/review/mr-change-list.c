#include "review/mr-change-list.h"

#include "review/mr-review-widgets.h"
#include "run/review/mr-line-diff.h"

/* Of changes, and again of targets: each row is several widgets. */
#define MAX_ROWS 200

typedef struct
{
  GtkListBox *list;
  guint room;
  guint left_out;
} Listing;

/* Returns: (nullable): the box of a new row, which leads to @mapping and @part (both nullable). */
static GtkBox *
add_row (Listing *self, const char *name, const char *mapping, const char *part)
{
  GtkBox *box;
  GObject *row;

  if (self->room == 0)
    {
      self->left_out++;
      return NULL;
    }
  self->room--;
  box = mr_box_new (GTK_ORIENTATION_VERTICAL, 2, NULL);
  row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", mapping != NULL, NULL);
  g_object_set_data_full (row, "mapping", g_strdup (mapping), g_free);
  g_object_set_data_full (row, "part", g_strdup (part), g_free);
  mr_widget_set_label (row, name);
  gtk_list_box_append (self->list, GTK_WIDGET (row));
  return box;
}

static void
add_text (Listing *self, const char *text, const char *style, const char *mapping)
{
  GtkBox *box = add_row (self, text, mapping, NULL);

  if (box != NULL)
    mr_box_add (box, mr_text_new (text, style));
}

static void
end_section (Listing *self)
{
  g_autofree char *more =
      g_strdup_printf (_ ("Lines left out: %u. The saved report has them all."), self->left_out);

  self->room = MAX_ROWS;
  if (self->left_out > 0)
    add_text (self, more, "dim-label", NULL);
  self->left_out = 0;
}

static void
add_comparison (Listing *self, const MrComparison *comparison)
{
  static const char *const signs[] = { "", "+", "−", "~", "~" };
  const char *mapping = comparison->kind == MR_OBJECT_MAPPING ? comparison->name : NULL;

  add_text (self, comparison->name, "heading", mapping);
  for (guint i = 0; i < comparison->alterations->len; i++)
    {
      const MrAlteration *one = comparison->alterations->pdata[i];
      GtkBox *box = add_row (self, one->sentence, mapping, one->part);
      g_autofree char *text = g_strjoin (" ", signs[one->fate], one->sentence, NULL);
      g_autofree char *lines =
          box != NULL && one->quotes ? mr_lines_diff (one->before, one->after) : NULL;

      if (box != NULL)
        mr_box_add (box, mr_text_new (text, NULL));
      if (lines != NULL)
        mr_box_add (box, mr_lines_new (lines));
    }
}

static void
add_comparisons (Listing *self, const MrReview *review, gboolean of_mappings)
{
  for (guint i = 0; i < review->comparisons->len; i++)
    if ((((MrComparison *) review->comparisons->pdata[i])->kind == MR_OBJECT_MAPPING)
        == of_mappings)
      add_comparison (self, review->comparisons->pdata[i]);
}

static void
add_effect (Listing *self, const MrEffect *effect)
{
  g_autofree char *text = g_strdup_printf (
      "%s: %s", effect->mapping,
      effect->failure != NULL ? _ ("It cannot run.") : mr_reload_describe (effect->reload));

  add_text (self, text, NULL, effect->mapping);
}

static void
add_impact (Listing *self, const MrImpact *impact)
{
  g_autofree char *what = mr_impact_describe (impact);
  g_autofree char *text = g_strdup_printf ("%s: %s", impact->datastore, what);

  add_text (self, text, NULL, NULL);
}

static void
activate (GObject *list, GObject *row, gpointer owner)
{
  ((MrChangeChosenFunc) g_object_get_data (list, "chosen")) (
      owner, g_object_get_data (row, "mapping"), g_object_get_data (row, "part"));
}

GtkWidget *
mr_change_list_new (const MrReview *review, MrChangeChosenFunc chosen, gpointer owner)
{
  Listing self = { g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL),
                   MAX_ROWS };

  gtk_widget_add_css_class (GTK_WIDGET (self.list), "review-list");
  mr_widget_set_label (self.list, _ ("What changed"));
  g_object_set_data (G_OBJECT (self.list), "chosen", (gpointer) chosen);
  g_signal_connect_object (self.list, "row-activated", G_CALLBACK (activate), owner, 0);
  add_text (&self, _ ("What changed"), "title-4", NULL);
  add_comparisons (&self, review, TRUE);
  add_comparisons (&self, review, FALSE);
  end_section (&self);
  if (review->impacts->len > 0)
    add_text (&self, _ ("Targets and columns affected"), "title-4", NULL);
  for (guint i = 0; i < review->impacts->len; i++)
    add_impact (&self, review->impacts->pdata[i]);
  end_section (&self);
  if (review->effects->len > 0)
    add_text (&self, _ ("Next runs"), "title-4", NULL);
  for (guint i = 0; i < review->effects->len; i++)
    add_effect (&self, review->effects->pdata[i]);
  end_section (&self);
  return GTK_WIDGET (self.list);
}
