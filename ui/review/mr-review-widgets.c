#include "review/mr-review-widgets.h"

#include "common/mr-drop-down.h"
#include "common/mr-rows-grid.h"

/* A label lays out all of its text at once. */
#define MAX_LINES 1000
#define MAX_LINE_CHARACTERS 2000
#define GRID_ROW_HEIGHT 28
#define GRID_ROWS 10

GtkWidget *
mr_text_new (const char *text, const char *style)
{
  g_autofree char *valid = g_utf8_make_valid (text, -1);
  GtkWidget *label = g_object_new (GTK_TYPE_LABEL, "label", valid, "xalign", 0.0, "wrap", TRUE,
                                   "wrap-mode", PANGO_WRAP_WORD_CHAR, NULL);

  if (style != NULL)
    gtk_widget_add_css_class (label, style);
  return label;
}

static void
tint (PangoAttrList *list, gboolean gained, gsize start, gsize end)
{
  PangoAttribute *attributes[] = {
    gained ? pango_attr_background_new (0x2600, 0xa200, 0x6900)
           : pango_attr_background_new (0xe000, 0x1b00, 0x2400),
    pango_attr_background_alpha_new (0x3000),
  };

  for (gsize i = 0; i < G_N_ELEMENTS (attributes); i++)
    {
      attributes[i]->start_index = (guint) start;
      attributes[i]->end_index = (guint) end;
      pango_attr_list_insert (list, attributes[i]);
    }
}

GtkWidget *
mr_lines_new (const char *lines)
{
  g_autofree char *valid = g_utf8_make_valid (lines, -1);
  g_auto (GStrv) each = g_strsplit (g_strchomp (valid), "\n", MAX_LINES + 1);
  g_autoptr (GString) text = g_string_new (NULL);
  g_autoptr (PangoAttrList) list = pango_attr_list_new ();
  GtkWidget *label;

  for (guint i = 0; each[i] != NULL; i++)
    {
      gsize start = g_string_append (text, i > 0 ? "\n" : "")->len;

      if (i == MAX_LINES || g_utf8_strlen (each[i], -1) > MAX_LINE_CHARACTERS)
        {
          g_string_append_len (
              text, each[i],
              i == MAX_LINES ? 0
                             : g_utf8_offset_to_pointer (each[i], MAX_LINE_CHARACTERS) - each[i]);
          g_string_append (text, "…");
        }
      else
        g_string_append (text, each[i]);
      if (*each[i] == '+' || *each[i] == '-')
        tint (list, *each[i] == '+', start, text->len);
    }
  pango_attr_list_insert (list, pango_attr_insert_hyphens_new (FALSE));
  label = mr_text_new (text->str, "review-lines");
  gtk_label_set_attributes (GTK_LABEL (label), list);
  return label;
}

GtkWidget *
mr_text_grid_new (const GPtrArray *header, const GPtrArray *rows)
{
  MrRowsGrid *grid = g_object_new (MR_TYPE_ROWS_GRID, "height-request",
                                   (int) (MIN (rows->len, GRID_ROWS) + 2) * GRID_ROW_HEIGHT, NULL);
  g_autoptr (GArray) fields = mr_fields_new ();
  g_autoptr (MrBatch) batch = mr_batch_new (header->len);
  g_autofree MrValue *values = g_new (MrValue, header->len);

  for (guint i = 0; i < header->len; i++)
    mr_fields_add (fields, header->pdata[i], mr_type_of (MR_KIND_NULL));
  for (guint row = 0; row < rows->len; row++)
    {
      for (guint i = 0; i < header->len; i++)
        values[i] = mr_value_text (((const GPtrArray *) rows->pdata[row])->pdata[i]);
      mr_batch_copy_row (batch, values);
    }
  mr_rows_grid_set_rows (grid, &(MrRows){ fields, batch });
  return g_object_new (GTK_TYPE_FRAME, "child", grid, "vexpand", FALSE, NULL);
}

GtkBox *
mr_box_new (GtkOrientation orientation, int spacing, const char *style)
{
  GtkWidget *box = gtk_box_new (orientation, spacing);

  if (style != NULL)
    gtk_widget_add_css_class (box, style);
  return GTK_BOX (box);
}

gpointer
mr_box_add (GtkBox *box, gpointer child)
{
  gtk_box_append (box, child);
  return child;
}

GtkWidget *
mr_box_add_button (GtkBox *box, const char *label, const char *subject, GCallback clicked,
                   gpointer owner)
{
  GtkWidget *button = g_object_new (GTK_TYPE_BUTTON, "label", label, "valign", GTK_ALIGN_CENTER,
                                    "halign", GTK_ALIGN_START, NULL);
  g_autofree char *name = g_strjoin (": ", label, subject, NULL);

  gtk_accessible_reset_relation (GTK_ACCESSIBLE (button), GTK_ACCESSIBLE_RELATION_LABELLED_BY);
  mr_widget_set_label (button, name);
  g_signal_connect_object (button, "clicked", clicked, owner, 0);
  return mr_box_add (box, button);
}

void
mr_box_empty (GtkBox *box)
{
  while (gtk_widget_get_first_child (GTK_WIDGET (box)) != NULL)
    gtk_box_remove (box, gtk_widget_get_first_child (GTK_WIDGET (box)));
}

static void
set_up_choice (GtkListItemFactory *factory, GtkListItem *item, gpointer width)
{
  gtk_list_item_set_child (item, g_object_new (GTK_TYPE_LABEL, "xalign", 0.0, "ellipsize",
                                               PANGO_ELLIPSIZE_END, "max-width-chars",
                                               GPOINTER_TO_INT (width), NULL));
}

static void
bind_choice (GtkListItemFactory *factory, GtkListItem *item)
{
  gtk_label_set_text (GTK_LABEL (gtk_list_item_get_child (item)),
                      gtk_string_object_get_string (gtk_list_item_get_item (item)));
}

static GtkListItemFactory *
choice_factory_new (int width)
{
  GtkListItemFactory *factory = gtk_signal_list_item_factory_new ();

  g_signal_connect (factory, "setup", G_CALLBACK (set_up_choice), GINT_TO_POINTER (width));
  g_signal_connect (factory, "bind", G_CALLBACK (bind_choice), NULL);
  return factory;
}

void
mr_choice_set_up (GtkDropDown *self, const char *label, GCallback chosen, gpointer owner)
{
  g_autoptr (GtkListItemFactory) brief = choice_factory_new (28), full = choice_factory_new (70);
  g_autoptr (GtkExpression) text =
      gtk_property_expression_new (GTK_TYPE_STRING_OBJECT, NULL, "string");

  gtk_drop_down_set_expression (self, text);
  gtk_drop_down_set_factory (self, brief);
  gtk_drop_down_set_list_factory (self, full);
  mr_widget_set_label (self, label);
  mr_widget_label_parts (self, GTK_TYPE_TOGGLE_BUTTON, label);
  g_signal_connect_object (self, "notify::selected", chosen, owner, G_CONNECT_SWAPPED);
}

void
mr_choice_set (GtkDropDown *self, const char *const *labels, guint chosen)
{
  const char *const *shown = g_object_get_data (G_OBJECT (self), "labels");

  if (shown == NULL || !g_strv_equal (shown, labels))
    {
      g_autoptr (GtkStringList) list = gtk_string_list_new (labels);

      g_object_set_data_full (G_OBJECT (self), "labels", g_strdupv ((GStrv) labels),
                              (GDestroyNotify) g_strfreev);
      mr_drop_down_set_names (self, list);
    }
  gtk_drop_down_set_selected (self, chosen);
}
