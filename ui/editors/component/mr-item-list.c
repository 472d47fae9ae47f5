#include "editors/component/mr-item-list.h"

#include "editors/component/mr-choices.h"
#include "editors/component/mr-picker.h"

struct _MrItemList
{
  MrFormField parent_instance;

  const MrItemsSpec *spec;
  MrEntryList *list;
  GtkWidget *add;
  MrItemDetail *detail; /* (nullable) */
  int open;
};

G_DEFINE_FINAL_TYPE (MrItemList, mr_item_list, MR_TYPE_FORM_FIELD)

static MrSubject *
get_subject (gpointer self)
{
  return mr_form_field_get_subject (self);
}

static const MrNode *
get_node (gpointer self)
{
  return mr_subject_get_node (get_subject (self));
}

static const char *
get_mapping (gpointer self)
{
  return mr_subject_get_mapping_name (get_subject (self));
}

static gboolean
commit (MrItemList *self, MrEdit *edit, const GError *error)
{
  return mr_document_commit (mr_subject_get_document (get_subject (self)), edit, error);
}

/* Returns: the nearest item of this list from @index on in steps of @step, or -1. */
static int
find_own (MrItemList *self, int index, int step)
{
  const MrItem *item;

  while ((item = mr_subject_get_item (get_subject (self), index)) != NULL
         && item->role != self->spec->role)
    index += step;
  return item != NULL ? index : -1;
}

static gboolean
is_own (MrItemList *self, int index)
{
  return index >= 0 && find_own (self, index, 1) == index;
}

static void
enable_moves (MrItemList *self)
{
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "item.up",
                                 find_own (self, self->open - 1, -1) >= 0);
  gtk_widget_action_set_enabled (GTK_WIDGET (self), "item.down",
                                 find_own (self, self->open + 1, 1) >= 0);
}

/* -1 closes the open one. */
static void
set_open (MrItemList *self, int index)
{
  self->open = index;
  self->detail = index >= 0
                     ? MR_ITEM_DETAIL (mr_item_detail_new (get_subject (self), self->spec, index))
                     : NULL;
  mr_entry_list_open (self->list, index, GTK_WIDGET (self->detail));
  enable_moves (self);
}

static void
mr_item_list_refresh (MrFormField *field)
{
  MrItemList *self = MR_ITEM_LIST (field);
  GPtrArray *entries = mr_entries_new ();

  for (int i = find_own (self, 0, 1); i >= 0; i = find_own (self, i + 1, 1))
    {
      const MrItem *item = mr_subject_get_item (get_subject (self), i);
      const char *blank = item->role == MR_ITEM_BRANCH ? _ ("All other rows") : _ ("Empty");
      const char *text = *item->text != '\0' ? item->text : blank;

      if (item->name == NULL)
        mr_entries_add (entries, i, text, NULL)->code = text != blank;
      else if (self->spec->writing >= MR_WRITES_TYPE)
        mr_entries_add (entries, i, item->name, NULL);
      else
        mr_entries_add (entries, i, item->name, text)->code = text != blank;
    }
  if (self->detail != NULL && !is_own (self, self->open))
    set_open (self, -1);
  mr_entry_list_set_entries (self->list, entries);
  enable_moves (self);
}

static void
on_prepare (MrItemList *self, MrEntry *entry)
{
  const MrNode *node = get_node (self);
  int column = is_own (self, entry->id) ? mr_node_get_item_column (node, (guint) entry->id) : -1;

  entry->faulty =
      mr_subject_find_problem (get_subject (self), (MrSlot){ MR_SLOT_TEXT, entry->id }) != NULL;
  if (column < 0 || entry->note != NULL)
    return;
  if (g_array_index (node->columns, MrScopeColumn, column).type.kind != MR_KIND_NULL)
    entry->note = mr_type_to_string (g_array_index (node->columns, MrScopeColumn, column).type);
  entry->key =
      node->component->kind == MR_COMPONENT_TARGET && mr_node_has_key_column (node, (guint) column);
}

gboolean
mr_item_list_open (MrItemList *self, int index)
{
  mr_subject_flush (get_subject (self));
  if (!is_own (self, index))
    return FALSE;
  set_open (self, index);
  mr_item_detail_focus (self->detail, NULL);
  return TRUE;
}

static void
on_activated (MrItemList *self, const MrEntry *entry)
{
  if (entry->id == self->open)
    set_open (self, -1);
  else
    mr_item_list_open (self, entry->id);
}

static void
on_add (MrItemList *self)
{
  g_autoptr (MrEdit) edit = mr_subject_edit (get_subject (self), _ (self->spec->add_label));
  g_autoptr (GError) error = NULL;
  int index = mr_edit_add_item (edit, get_mapping (self), get_node (self)->component->name,
                                self->spec->role, NULL, self->spec->new_text, &error);

  if (commit (self, edit, error))
    mr_item_list_open (self, index);
}

static void
on_map (MrItemList *self)
{
  g_autoptr (MrEdit) edit = mr_subject_edit (get_subject (self), _ ("Map by Name"));
  g_autoptr (GError) error = NULL;

  mr_edit_auto_map (edit, get_mapping (self), get_node (self)->component->name, &error);
  commit (self, edit, error);
}

static void
move_item (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrItemList *self = MR_ITEM_LIST (widget);
  g_autoptr (MrEdit) edit = mr_subject_edit (get_subject (self), _ ("Reorder"));
  g_autoptr (GError) error = NULL;
  int step = g_str_equal (action, "item.up") ? -1 : 1;
  int to = find_own (self, self->open + step, step);

  mr_edit_move_item (edit, get_mapping (self), get_node (self)->component->name, (guint) self->open,
                     (guint) to, &error);
  if (!commit (self, edit, error))
    return;
  set_open (self, to);
  mr_item_detail_focus (self->detail, action);
}

static void
remove_item (GtkWidget *widget, const char *action, GVariant *parameter)
{
  MrItemList *self = MR_ITEM_LIST (widget);
  g_autoptr (MrEdit) edit = mr_subject_edit (get_subject (self), _ ("Remove"));
  g_autoptr (GError) error = NULL;
  int index = self->open;

  mr_edit_remove_item (edit, get_mapping (self), get_node (self)->component->name, (guint) index,
                       &error);
  set_open (self, -1);
  commit (self, edit, error);
  if (!mr_entry_list_focus (self->list, index))
    gtk_widget_grab_focus (self->add);
}

static GPtrArray *
list_columns (gpointer data, const MrRecipe *recipe)
{
  MrItemList *self = data;
  const MrNode *node = get_node (self);
  g_autofree gboolean *picked = NULL;
  GPtrArray *entries;

  if (recipe != NULL)
    return mr_choose_slots (node, recipe);
  entries = mr_choose_columns (node->scope);
  picked = mr_node_dup_picked (node, self->spec->role);
  for (guint i = 0; i < entries->len; i++)
    {
      MrEntry *entry = entries->pdata[i];

      entry->tickable = TRUE;
      entry->ticked = picked[i];
    }
  return entries;
}

static void
pick_column (gpointer data, const MrRecipe *recipe, const MrEntry *entry)
{
  MrItemList *self = data;
  g_autoptr (MrEdit) edit = mr_subject_edit (get_subject (self), _ (self->spec->pick_label));
  g_autoptr (GError) error = NULL;
  const MrNode *node = get_node (self);

  if (entry->id >= (int) node->scope->len)
    return;
  if (recipe != NULL)
    mr_edit_add_recipe (edit, get_mapping (self), node, self->spec->role, recipe, entry->id,
                        &error);
  else
    mr_edit_pick_column (edit, get_mapping (self), node, self->spec->role, (guint) entry->id,
                         !entry->ticked, &error);
  set_open (self, -1);
  commit (self, edit, error);
}

static void
mr_item_list_class_init (MrItemListClass *klass)
{
  GtkWidgetClass *widget_class = GTK_WIDGET_CLASS (klass);

  MR_FORM_FIELD_CLASS (klass)->refresh = mr_item_list_refresh;
  gtk_widget_class_install_action (widget_class, "item.up", NULL, move_item);
  gtk_widget_class_install_action (widget_class, "item.down", NULL, move_item);
  gtk_widget_class_install_action (widget_class, "item.remove", NULL, remove_item);
}

static void
mr_item_list_init (MrItemList *self)
{
  self->open = -1;
}

static GtkWidget *
add_button (MrItemList *self, const char *icon, const char *label, GCallback clicked)
{
  GtkWidget *button =
      g_object_new (GTK_TYPE_BUTTON, "icon-name", icon, "tooltip-text", label, NULL);

  mr_widget_set_label (button, label);
  g_signal_connect_object (button, "clicked", clicked, self, G_CONNECT_SWAPPED);
  mr_form_field_add_tool (MR_FORM_FIELD (self), button);
  return button;
}

static void
add_picker (MrItemList *self)
{
  static const MrPickerFuncs funcs = { list_columns, pick_column };
  gboolean ticks = (self->spec->flags & MR_ITEMS_TICK) != 0;
  GtkWidget *button =
      mr_picker_button_new (_ (self->spec->pick_label), &funcs,
                            ticks ? NULL : mr_recipes_get (self->spec->recipes), self);

  g_object_set (button, "child", gtk_label_new (ticks ? _ ("Choose") : _ ("Add")),
                "always-show-arrow", TRUE, NULL);
  mr_form_field_add_tool (MR_FORM_FIELD (self), button);
}

GtkWidget *
mr_item_list_new (MrSubject *subject, const MrItemsSpec *spec)
{
  MrItemList *self =
      mr_form_field_new (MR_TYPE_ITEM_LIST, subject, MR_PROPERTY_SLOT (NULL), _ (spec->title));

  self->spec = spec;
  self->list = MR_ENTRY_LIST (mr_entry_list_new (_ (spec->title), _ (spec->empty_text)));
  g_signal_connect_object (self->list, "activated", G_CALLBACK (on_activated), self,
                           G_CONNECT_SWAPPED);
  g_signal_connect_object (self->list, "prepare", G_CALLBACK (on_prepare), self, G_CONNECT_SWAPPED);
  if ((spec->flags & (MR_ITEMS_TICK | MR_ITEMS_RECIPES)) != 0)
    add_picker (self);
  if ((spec->flags & MR_ITEMS_MAP) != 0)
    add_button (self, "insert-link-symbolic", _ ("Map by Name"), G_CALLBACK (on_map));
  self->add = add_button (
      self, (spec->flags & MR_ITEMS_RECIPES) != 0 ? "document-edit-symbolic" : "list-add-symbolic",
      _ (spec->add_label), G_CALLBACK (on_add));
  return mr_form_field_start (MR_FORM_FIELD (self), GTK_WIDGET (self->list));
}
