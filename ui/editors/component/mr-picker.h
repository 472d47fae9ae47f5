/* A button that drops down a searchable list to pick from. */
#pragma once

#include "edit/mr-edit-recipe.h"
#include "editors/component/mr-entry-list.h"

/* @recipe is the chosen one, or NULL if the picker has none. */
typedef struct
{
  /* Returns: (transfer full): MrEntry. The list stays open after a tickable one is picked. */
  GPtrArray *(*list) (gpointer owner, const MrRecipe *recipe);
  void (*pick) (gpointer owner, const MrRecipe *recipe, const MrEntry *entry);
} MrPickerFuncs;

#define MR_TYPE_PICKER (mr_picker_get_type ())
G_DECLARE_FINAL_TYPE (MrPicker, mr_picker, MR, PICKER, GtkPopover)

/* Returns: a GtkMenuButton named @label, which must lie within the widget @owner. @recipes, which
 * may be NULL, are offered above the list. */
GtkWidget *mr_picker_button_new (const char *label, const MrPickerFuncs *funcs,
                                 const MrRecipe *recipes, gpointer owner);
