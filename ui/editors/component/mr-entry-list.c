#include "editors/component/mr-entry-list.h"

#define PAGE_SIZE 40
/* A longer list gets a search. */
#define SHORT_LIST 12

struct _MrEntryList
{
  GtkBox parent_instance;

  GtkEditable *search;
  GtkScrolledWindow *scroller;
  GtkListBox *list;
  GtkLabel *empty, *range;
  GtkWidget *pager, *back, *forward;

  GPtrArray *entries;
  GPtrArray *matches; /* the entries that the search leaves */
  guint first;        /* among @matches */
  GPtrArray *rows;    /* MrEntryRow, which @list owns */
  GtkWidget *detail;  /* (nullable): a row of @list */
  int open;
  char *empty_text;
  gboolean floating;
};

G_DEFINE_FINAL_TYPE (MrEntryList, mr_entry_list, GTK_TYPE_BOX)

static guint activated_signal, prepare_signal;

static gboolean
is_open (MrEntryList *self, const MrEntry *entry)
{
  return self->detail != NULL && entry->id == self->open;
}

static gboolean
holds (const char *text, const char *wanted)
{
  g_autofree char *folded = text != NULL ? g_utf8_casefold (text, -1) : NULL;

  return folded != NULL && strstr (folded, wanted) != NULL;
}

static void
find_matches (MrEntryList *self)
{
  g_autofree char *wanted = g_utf8_casefold (gtk_editable_get_text (self->search), -1);

  g_ptr_array_set_size (self->matches, 0);
  for (guint i = 0; i < self->entries->len; i++)
    {
      MrEntry *entry = self->entries->pdata[i];

      if (*wanted == '\0' || is_open (self, entry) || holds (entry->title, wanted)
          || holds (entry->detail, wanted))
        g_ptr_array_add (self->matches, entry);
    }
}

static int
find_position (MrEntryList *self, int id)
{
  for (guint i = 0; i < self->matches->len; i++)
    if (((const MrEntry *) self->matches->pdata[i])->id == id)
      return (int) i;
  return -1;
}

/* Sorting puts the detail below its row, and unlike reinserting it keeps the focus. */
static int
get_rank (MrEntryList *self, GtkListBoxRow *row)
{
  guint index = 0;

  if (g_ptr_array_find (self->rows, row, &index))
    return 2 * (int) index;
  return 2 * (find_position (self, self->open) - (int) self->first) + 1;
}

static int
compare_rows (GtkListBoxRow *a, GtkListBoxRow *b, gpointer self)
{
  return get_rank (self, a) - get_rank (self, b);
}

static void
show_pager (MrEntryList *self, guint n_shown)
{
  g_autofree char *range = g_strdup_printf (_ ("%u–%u of %u"), self->first + 1,
                                            self->first + n_shown, self->matches->len);

  gtk_label_set_text (self->range, range);
  gtk_widget_set_visible (self->pager, self->matches->len > PAGE_SIZE);
  gtk_widget_set_sensitive (self->back, self->first > 0);
  gtk_widget_set_sensitive (self->forward, self->first + n_shown < self->matches->len);
  gtk_widget_set_visible (GTK_WIDGET (self->search),
                          self->floating || self->entries->len > SHORT_LIST
                              || *gtk_editable_get_text (self->search) != '\0');
  gtk_label_set_text (self->empty,
                      self->entries->len > 0 ? _ ("Nothing matches.") : self->empty_text);
  gtk_widget_set_visible (GTK_WIDGET (self->empty), n_shown == 0);
  gtk_widget_set_visible (GTK_WIDGET (self->list), n_shown > 0);
  gtk_widget_set_visible (GTK_WIDGET (self->scroller), self->floating && n_shown > 0);
}

static void
show_page (MrEntryList *self)
{
  gboolean open_shown = FALSE;
  guint n_shown;

  while (self->first > 0 && self->first >= self->matches->len)
    self->first -= PAGE_SIZE;
  n_shown = MIN (PAGE_SIZE, self->matches->len - self->first);
  while (self->rows->len > n_shown)
    gtk_list_box_remove (self->list, g_ptr_array_steal_index (self->rows, self->rows->len - 1));

  for (guint i = 0; i < n_shown; i++)
    {
      MrEntry *entry = self->matches->pdata[self->first + i];

      if (i == self->rows->len)
        {
          g_ptr_array_add (
              self->rows,
              g_object_new (MR_TYPE_ENTRY_ROW, "activatable",
                            g_signal_has_handler_pending (self, activated_signal, 0, FALSE), NULL));
          gtk_list_box_append (self->list, self->rows->pdata[i]);
        }
      g_signal_emit (self, prepare_signal, 0, entry);
      mr_entry_row_show (self->rows->pdata[i], entry, is_open (self, entry));
      open_shown |= is_open (self, entry);
    }
  if (self->detail != NULL)
    {
      gtk_widget_set_visible (self->detail, open_shown);
      gtk_list_box_row_changed (GTK_LIST_BOX_ROW (self->detail));
    }
  show_pager (self, n_shown);
}

static void
on_search (MrEntryList *self)
{
  self->first = 0;
  find_matches (self);
  show_page (self);
}

static void
activate_position (MrEntryList *self, guint position)
{
  g_autoptr (GPtrArray) held = g_ptr_array_ref (self->entries);

  if (held->len > 0 && position < self->matches->len)
    g_signal_emit (self, activated_signal, 0, self->matches->pdata[position]);
}

static void
on_search_activated (MrEntryList *self)
{
  activate_position (self, self->first);
}

static void
on_search_stopped (MrEntryList *self)
{
  GtkWidget *popover = gtk_widget_get_ancestor (GTK_WIDGET (self), GTK_TYPE_POPOVER);

  if (popover != NULL)
    gtk_popover_popdown (GTK_POPOVER (popover));
  else
    gtk_editable_set_text (self->search, "");
}

static void
on_row_activated (MrEntryList *self, GtkListBoxRow *row)
{
  guint index;

  if (g_ptr_array_find (self->rows, row, &index))
    activate_position (self, self->first + index);
}

static void
on_turn (MrEntryList *self, GtkWidget *button)
{
  self->first = button == self->back ? self->first - PAGE_SIZE : self->first + PAGE_SIZE;
  show_page (self);
}

static void
mr_entry_list_finalize (GObject *object)
{
  MrEntryList *self = MR_ENTRY_LIST (object);

  g_ptr_array_unref (self->entries);
  g_ptr_array_unref (self->matches);
  g_ptr_array_unref (self->rows);
  g_free (self->empty_text);
  G_OBJECT_CLASS (mr_entry_list_parent_class)->finalize (object);
}

static void
mr_entry_list_class_init (MrEntryListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  G_OBJECT_CLASS (klass)->finalize = mr_entry_list_finalize;
  activated_signal = g_signal_new ("activated", MR_TYPE_ENTRY_LIST, G_SIGNAL_RUN_LAST, 0, NULL,
                                   NULL, NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  prepare_signal = g_signal_new ("prepare", MR_TYPE_ENTRY_LIST, G_SIGNAL_RUN_LAST, 0, NULL, NULL,
                                 NULL, G_TYPE_NONE, 1, G_TYPE_POINTER);
  gtk_widget_class_set_template_from_resource (widget_class,
                                               MR_RESOURCES "/component/mr-entry-list.ui");
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, search);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, scroller);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, list);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, empty);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, range);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, pager);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, back);
  gtk_widget_class_bind_template_child (widget_class, MrEntryList, forward);
  gtk_widget_class_bind_template_callback (widget_class, on_search);
  gtk_widget_class_bind_template_callback (widget_class, on_search_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_search_stopped);
  gtk_widget_class_bind_template_callback (widget_class, on_row_activated);
  gtk_widget_class_bind_template_callback (widget_class, on_turn);
}

static void
mr_entry_list_init (MrEntryList *self)
{
  self->entries = mr_entries_new ();
  self->matches = g_ptr_array_new ();
  self->rows = g_ptr_array_new ();
  gtk_widget_init_template (GTK_WIDGET (self));
  gtk_list_box_set_sort_func (self->list, compare_rows, self, NULL);
}

GtkWidget *
mr_entry_list_new (const char *label, const char *empty_text)
{
  MrEntryList *self = g_object_new (MR_TYPE_ENTRY_LIST, NULL);

  self->empty_text = g_strdup (empty_text);
  mr_widget_set_label (self->list, label);
  return GTK_WIDGET (self);
}

void
mr_entry_list_set_floating (MrEntryList *self)
{
  g_autoptr (GtkWidget) list = g_object_ref (GTK_WIDGET (self->list));

  self->floating = TRUE;
  gtk_box_remove (GTK_BOX (self), list);
  gtk_widget_remove_css_class (list, "boxed-list");
  gtk_scrolled_window_set_child (self->scroller, list);
  gtk_viewport_set_scroll_to_focus (GTK_VIEWPORT (gtk_widget_get_parent (list)), TRUE);
  gtk_widget_show (GTK_WIDGET (self->scroller));
}

void
mr_entry_list_set_entries (MrEntryList *self, GPtrArray *entries)
{
  g_ptr_array_unref (self->entries);
  self->entries = entries;
  find_matches (self);
  show_page (self);
}

void
mr_entry_list_open (MrEntryList *self, int id, GtkWidget *detail)
{
  if (self->detail != NULL)
    gtk_list_box_remove (self->list, g_steal_pointer (&self->detail));
  self->open = id;
  if (detail != NULL)
    self->detail = g_object_new (GTK_TYPE_LIST_BOX_ROW, "child", detail, "activatable", FALSE,
                                 "focusable", FALSE, NULL);
  find_matches (self);
  if (detail != NULL)
    {
      self->first = (guint) MAX (find_position (self, id), 0) / PAGE_SIZE * PAGE_SIZE;
      gtk_list_box_append (self->list, self->detail);
    }
  show_page (self);
}

gboolean
mr_entry_list_focus (MrEntryList *self, int id)
{
  guint index = (guint) find_position (self, id) - self->first;

  if (index >= self->rows->len && gtk_widget_get_visible (GTK_WIDGET (self->search)))
    return gtk_widget_grab_focus (GTK_WIDGET (self->search));
  return self->rows->len > 0
         && gtk_widget_grab_focus (self->rows->pdata[MIN (index, self->rows->len - 1)]);
}
