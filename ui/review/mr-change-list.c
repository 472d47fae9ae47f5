#include "review/mr-change-list.h"

#include "base/mr-names.h"
#include "common/mr-filling.h"
#include "review/mr-review-widgets.h"
#include "run/review/mr-line-diff.h"

/* Of changes, and again of targets: each row is several widgets. */
#define MAX_ROWS 200

typedef struct
{
  char *name, *text;
  const char *style;    /* (nullable) */
  char *quote;          /* (nullable): the lines that differ */
  char *mapping, *part; /* each (nullable): where it leads */
} Line;

typedef struct
{
  GArray *lines;
  guint room;
  guint left_out;
} Listing;

static void
line_clear (gpointer data)
{
  Line *self = data;

  g_free (self->name);
  g_free (self->text);
  g_free (self->quote);
  g_free (self->mapping);
  g_free (self->part);
}

/* Returns: (nullable): the new line, if its section has room. */
static Line *
add_text (Listing *self, const char *text, const char *style, const char *mapping)
{
  if (self->room == 0)
    {
      self->left_out++;
      return NULL;
    }
  self->room--;
  g_array_append_vals (
      self->lines,
      &(Line){ g_strdup (text), g_strdup (text), style, .mapping = g_strdup (mapping) }, 1);
  return &g_array_index (self->lines, Line, self->lines->len - 1);
}

static gboolean
add_row (gpointer list, guint index, gpointer data)
{
  const GArray *lines = data;
  const Line *line;
  GtkBox *box;
  GObject *row;

  if (index >= lines->len)
    return FALSE;
  line = &g_array_index (lines, Line, index);
  box = mr_box_new (GTK_ORIENTATION_VERTICAL, 2, NULL);
  mr_box_add (box, mr_text_new (line->text, line->style));
  if (line->quote != NULL)
    mr_box_add (box, mr_lines_new (line->quote));
  row = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", box, "activatable", line->mapping != NULL,
                      NULL);
  g_object_set_data_full (row, "mapping", g_strdup (line->mapping), g_free);
  g_object_set_data_full (row, "part", g_strdup (line->part), g_free);
  mr_widget_set_label (row, line->name);
  gtk_list_box_append (list, GTK_WIDGET (row));
  return TRUE;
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
      g_autofree char *text = g_strjoin (" ", signs[one->fate], one->sentence, NULL);
      Line *line = add_text (self, text, NULL, mapping);

      if (line == NULL)
        continue;
      mr_set_string (&line->name, one->sentence);
      line->part = g_strdup (one->part);
      line->quote = one->quotes ? mr_lines_diff (one->before, one->after) : NULL;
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
  GtkWidget *list = g_object_new (GTK_TYPE_LIST_BOX, "selection-mode", GTK_SELECTION_NONE, NULL);
  Listing self = { g_array_new (FALSE, FALSE, sizeof (Line)), MAX_ROWS };

  g_array_set_clear_func (self.lines, line_clear);
  gtk_widget_add_css_class (list, "review-list");
  mr_widget_set_label (list, _ ("What changed"));
  g_object_set_data (G_OBJECT (list), "chosen", (gpointer) chosen);
  g_signal_connect_object (list, "row-activated", G_CALLBACK (activate), owner, 0);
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
  mr_filling_start (list, 0, add_row, self.lines, (GDestroyNotify) g_array_unref);
  return list;
}
