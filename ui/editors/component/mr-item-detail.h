/* The fields of one item. */
#pragma once

#include "edit/mr-edit-recipe.h"
#include "editors/component/mr-expression-field.h"

#define MR_TYPE_ITEM_DETAIL (mr_item_detail_get_type ())
G_DECLARE_FINAL_TYPE (MrItemDetail, mr_item_detail, MR, ITEM_DETAIL, GtkBox)

typedef enum
{
  MR_ITEMS_TICK = 1 << 0,    /* columns of the input can be ticked */
  MR_ITEMS_RECIPES = 1 << 1, /* items can be made from @recipes */
  MR_ITEMS_MAP = 1 << 2,     /* they can be mapped by name */
} MrItemsFlags;

/* How the items of a role look. The texts are untranslated. */
typedef struct
{
  MrItemRole role;
  MrWriting writing;
  const char *title;
  const char *text_title;
  const char *add_label;
  const char *empty_text;
  MrItemsFlags flags;
  const char *pick_label; /* for ticks or recipes */
  MrRecipeUse recipes;
  const char *new_text; /* (nullable) */
} MrItemsSpec;

/* Its buttons activate the actions item.up, item.down and item.remove. */
GtkWidget *mr_item_detail_new (MrSubject *subject, const MrItemsSpec *spec, int index);
/* Focuses the button of @action, or with NULL the main field. */
void mr_item_detail_focus (MrItemDetail *self, const char *action);
