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
get_filter (GtkListView *list)
{
  GListModel *matches =
      gtk_single_selection_get_model (GTK_SINGLE_SELECTION (gtk_list_view_get_model (list)));

  return GTK_STRING_FILTER (gtk_filter_list_model_get_filter (GTK_FILTER_LIST_MODEL (matches)));
}

static void
take_first (GtkEditable *search, GtkListView *list)
{
  GtkSelectionModel *matches = gtk_list_view_get_model (list);

  /* The entry passes its text on only after a pause. */
  gtk_string_filter_set_search (get_filter (list), gtk_editable_get_text (search));
  if (*gtk_editable_get_text (search) == '\0'
      || g_list_model_get_n_items (G_LIST_MODEL (matches)) == 0)
    return;
  gtk_selection_model_select_item (matches, 0, TRUE);
  gtk_widget_activate_action (GTK_WIDGET (list), "list.activate-item", "u", 0);
}

void
mr_drop_down_set_names (GtkDropDown *self, GtkStringList *names)
{
  GtkListView *list = find_part (GTK_WIDGET (self), GTK_TYPE_LIST_VIEW);
  GtkWidget *search = find_part (GTK_WIDGET (self), GTK_TYPE_SEARCH_ENTRY);

  gtk_drop_down_set_model (self, G_LIST_MODEL (names));
  gtk_drop_down_set_enable_search (self,
                                   g_list_model_get_n_items (G_LIST_MODEL (names)) > SHORT_LIST);
  gtk_string_filter_set_match_mode (get_filter (list), GTK_STRING_FILTER_MATCH_MODE_SUBSTRING);
  g_signal_handlers_disconnect_by_func (search, take_first, list);
  g_signal_connect_object (search, "activate", G_CALLBACK (take_first), list, 0);
}
