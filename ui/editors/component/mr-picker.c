#include "editors/component/mr-picker.h"

#define RECIPES_PER_LINE 3

typedef struct
{
  const MrPickerFuncs *funcs;
  const MrRecipe *recipes;
  gpointer owner;
  char label[];
} Source;

struct _MrPicker
{
  GtkPopover parent_instance;

  const Source *source; /* the button's */
  const MrRecipe *recipe;
  MrEntryList *list;
};

G_DEFINE_FINAL_TYPE (MrPicker, mr_picker, GTK_TYPE_POPOVER)

static void
fill (MrPicker *self)
{
  mr_entry_list_set_entries (self->list,
                             self->source->funcs->list (self->source->owner, self->recipe));
}

static void
on_activated (MrPicker *self, const MrEntry *entry)
{
  g_autoptr (GObject) owner = g_object_ref (self->source->owner);

  if (!entry->tickable)
    gtk_popover_popdown (GTK_POPOVER (self));
  self->source->funcs->pick (owner, self->recipe, entry);
  if (entry->tickable)
    fill (self);
}

static void
on_recipe (MrPicker *self, GtkButton *button)
{
  self->recipe = g_object_get_data (G_OBJECT (button), "recipe");
  fill (self);
}

static GtkWidget *
make_recipe_buttons (MrPicker *self)
{
  GtkWidget *grid = g_object_new (GTK_TYPE_GRID, "column-spacing", 3, "row-spacing", 3,
                                  "column-homogeneous", TRUE, NULL);
  GtkWidget *first = NULL;

  for (int i = 0; self->source->recipes[i].title != NULL; i++)
    {
      const MrRecipe *recipe = &self->source->recipes[i];
      GtkWidget *button =
          g_object_new (GTK_TYPE_TOGGLE_BUTTON, "label", _ (recipe->title), "group", first,
                        "active", i == 0, "has-frame", FALSE, "focus-on-click", FALSE, NULL);

      first = i == 0 ? button : first;
      g_object_set_data (G_OBJECT (button), "recipe", (gpointer) recipe);
      g_signal_connect_swapped (button, "clicked", G_CALLBACK (on_recipe), self);
      gtk_grid_attach (GTK_GRID (grid), button, i % RECIPES_PER_LINE, i / RECIPES_PER_LINE, 1, 1);
    }
  gtk_widget_add_css_class (grid, "recipes");
  return grid;
}

static void
mr_picker_show (GtkWidget *widget)
{
  GTK_WIDGET_CLASS (mr_picker_parent_class)->show (widget);
  mr_entry_list_focus (MR_PICKER (widget)->list, G_MININT);
}

static void
mr_picker_class_init (MrPickerClass *klass)
{
  GTK_WIDGET_CLASS (klass)->show = mr_picker_show;
}

static void
mr_picker_init (MrPicker *self)
{
  gtk_widget_add_css_class (GTK_WIDGET (self), "picker");
}

/* Each drop-down starts afresh, and a form that is only looked at makes none. */
static void
make_popover (GtkMenuButton *button, gpointer data)
{
  MrPicker *self = g_object_new (MR_TYPE_PICKER, NULL);
  GtkWidget *box = g_object_new (GTK_TYPE_BOX, "orientation", GTK_ORIENTATION_VERTICAL, "spacing",
                                 6, "width-request", 300, NULL);

  self->source = data;
  self->recipe = self->source->recipes;
  self->list = MR_ENTRY_LIST (
      mr_entry_list_new (self->source->label, _ ("There is nothing to choose from.")));
  mr_entry_list_set_floating (self->list);
  g_signal_connect_object (self->list, "activated", G_CALLBACK (on_activated), self,
                           G_CONNECT_SWAPPED);
  if (self->recipe != NULL)
    gtk_box_append (GTK_BOX (box), make_recipe_buttons (self));
  gtk_box_append (GTK_BOX (box), GTK_WIDGET (self->list));
  gtk_popover_set_child (GTK_POPOVER (self), box);
  fill (self);
  gtk_menu_button_set_popover (button, GTK_WIDGET (self));
}

GtkWidget *
mr_picker_button_new (const char *label, const MrPickerFuncs *funcs, const MrRecipe *recipes,
                      gpointer owner)
{
  GtkWidget *button = gtk_menu_button_new ();
  Source *source = g_malloc (sizeof *source + strlen (label) + 1);

  *source = (Source){ funcs, recipes, owner };
  memcpy (source->label, label, strlen (label) + 1);
  gtk_menu_button_set_create_popup_func (GTK_MENU_BUTTON (button), make_popover, source, g_free);
  gtk_widget_set_tooltip_text (button, label);
  mr_widget_set_label (button, label);
  return button;
}
