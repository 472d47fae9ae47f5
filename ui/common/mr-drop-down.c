#include "common/mr-drop-down.h"

#define SHORT_LIST 12

/* Returns: (nullable) */
static gpointer
find_part (GtkWidget *widget, GType type)
{
  gpointer found = G_TYPE_CHECK_INSTANCE_TYPE (widget, type) ? widget : NULL;

  for (GtkWidget *part = gtk_widget_get_first_child (widget); part != NULL && found == NULL;
       part = gtk_widget_get_next_sibling (part))
    found = find_part (part, type);
  return found;
}

/* Before GTK 4.12 nothing else leads to the filter, which matches only the start of a name. */
static GtkStringFilter *
get_filter (GtkDropDown *self)
{
  GtkListView *list = find_part (GTK_WIDGET (self), GTK_TYPE_LIST_VIEW);
  GListModel *matches =
      gtk_single_selection_get_model (GTK_SINGLE_SELECTION (gtk_list_view_get_model (list)));

  return GTK_STRING_FILTER (gtk_filter_list_model_get_filter (GTK_FILTER_LIST_MODEL (matches)));
}

static guint
find_first (GtkDropDown *self, const char *text)
{
  GListModel *names = gtk_drop_down_get_model (self);
  GtkStringFilter *filter = get_filter (self);

  /* The entry passes its text on only after a pause. */
  gtk_string_filter_set_search (filter, text);
  for (guint i = 0; *text != '\0' && i < g_list_model_get_n_items (names); i++)
    {
      g_autoptr (GObject) name = g_list_model_get_item (names, i);

      if (gtk_filter_match (GTK_FILTER (filter), name))
        return i;
    }
  return GTK_INVALID_LIST_POSITION;
}

static void
take_first (GtkEditable *search, GtkDropDown *self)
{
  guint first = find_first (self, gtk_editable_get_text (search));

  if (first == GTK_INVALID_LIST_POSITION)
    return;
  gtk_popover_popdown (find_part (GTK_WIDGET (self), GTK_TYPE_POPOVER));
  gtk_drop_down_set_selected (self, first);
}

/* On its first opening GTK 4.8 leaves the focus elsewhere, and what is typed would be lost. */
static void
focus_search (GtkWidget *popover, GParamSpec *spec, GtkWidget *search)
{
  if (gtk_widget_get_mapped (search))
    gtk_widget_grab_focus (search);
}

void
mr_drop_down_set_names (GtkDropDown *self, GtkStringList *names)
{
  GtkWidget *search = find_part (GTK_WIDGET (self), GTK_TYPE_SEARCH_ENTRY);

  gtk_drop_down_set_model (self, G_LIST_MODEL (names));
  gtk_drop_down_set_enable_search (self,
                                   g_list_model_get_n_items (G_LIST_MODEL (names)) > SHORT_LIST);
  gtk_string_filter_set_match_mode (get_filter (self), GTK_STRING_FILTER_MATCH_MODE_SUBSTRING);
  if (g_signal_handler_find (search, G_SIGNAL_MATCH_FUNC, 0, 0, NULL, take_first, NULL) != 0)
    return;
  g_signal_connect_object (find_part (GTK_WIDGET (self), GTK_TYPE_POPOVER), "notify::visible",
                           G_CALLBACK (focus_search), search, 0);
  g_signal_connect_object (search, "activate", G_CALLBACK (take_first), self, 0);
}
