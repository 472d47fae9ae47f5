#include "query/mr-explanation.h"

#include "base/mr-duration.h"
#include "common/mr-code-view.h"
#include "common/mr-format.h"

/* Highlighting is slow to set up, so those after these start folded. */
#define MOST_UNFOLDED 12

static GtkWidget *
label_new (const char *text, const char *style)
{
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", text, "xalign", 0.0, "wrap", TRUE,
                                   "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

  gtk_widget_add_css_class (label, style);
  return label;
}

static char *
describe_rows (const MrQueryPart *part)
{
  g_autofree char *estimate = mr_count_describe ((gint64) CLAMP (part->estimate + 0.5, 0, 1e18));
  g_autofree char *actual = mr_count_describe (MAX (part->rows, 0));
  g_autofree char *duration = mr_duration_describe (part->duration);
  GString *out = g_string_new (NULL);

  if (part->estimate >= 0)
    g_string_append_printf (out, _ ("Estimated rows: %s."), estimate);
  else
    g_string_append (out, _ ("No estimate."));
  if (part->rows >= 0)
    g_string_append_printf (g_string_append_c (out, ' '), _ ("Actual rows: %s, in %s."), actual,
                            duration);
  if (part->n_queries > 0)
    g_string_append_printf (g_string_append_c (out, ' '), _ ("Keys sent: %u. Statements: %u."),
                            part->n_keys, part->n_queries);
  return g_string_free (out, FALSE);
}

static void
unfold (GtkExpander *fold)
{
  GtkWidget *view;

  if (gtk_expander_get_child (fold) != NULL)
    return;
  view = mr_code_view_new (MR_CODE_SQL, FALSE);
  mr_code_view_set_text (MR_CODE_VIEW (view), g_object_get_data (G_OBJECT (fold), "sql"));
  mr_widget_set_label (view, _ ("SQL of the Statement"));
  gtk_expander_set_child (fold, view);
}

static GtkWidget *
card_new (const MrQueryPart *part, guint number)
{
  g_autofree char *title = g_strdup_printf (
      "%u. %s%s%s", number, part->connection != NULL ? part->connection : _ ("embedded SQLite"),
      part->into != NULL ? " → " : "", part->into != NULL ? part->into : "");
  g_autofree char *rows = describe_rows (part);
  GtkWidget *card = gtk_box_new (GTK_ORIENTATION_VERTICAL, 0);
  GtkWidget *head = gtk_box_new (GTK_ORIENTATION_HORIZONTAL, 12);
  GtkWidget *fold = g_object_new (GTK_TYPE_EXPANDER, "label-widget", head, "margin-start", 9,
                                  "margin-end", 9, "margin-top", 8, "margin-bottom", 8, NULL);

  gtk_box_append (GTK_BOX (head), label_new (title, "heading"));
  gtk_box_append (GTK_BOX (head), label_new (rows, "dim-label"));
  mr_widget_set_label (fold, title);
  g_object_set_data_full (G_OBJECT (fold), "sql", g_utf8_make_valid (part->sql, -1), g_free);
  g_signal_connect (fold, "notify::expanded", G_CALLBACK (unfold), NULL);
  gtk_expander_set_expanded (GTK_EXPANDER (fold), number <= MOST_UNFOLDED);
  gtk_widget_set_css_classes (card, (const char *[]){ "card", "step-card", NULL });
  gtk_box_append (GTK_BOX (card), fold);
  return card;
}

GtkWidget *
mr_explanation_new (const MrQueryAnswer *answer)
{
  GtkBox *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing", 9,
                              "margin-start", 12, "margin-end", 12, "margin-top", 12,
                              "margin-bottom", 12, NULL);

  if (answer->parts->len == 0)
    gtk_box_append (box, label_new (_ ("No source was asked."), "body"));
  for (guint i = 0; i < answer->notes->len; i++)
    gtk_box_append (box, label_new (answer->notes->pdata[i], "body"));
  for (guint i = 0; i < answer->parts->len; i++)
    gtk_box_append (box, card_new (&g_array_index (answer->parts, MrQueryPart, i), i + 1));
  return GTK_WIDGET (box);
}
