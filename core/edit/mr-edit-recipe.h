/* Expressions made by picking instead of typing: a recipe, and a column to put in it.
 *
 * Each @node is from an analysis of the edit's base, and a @slot is an index into its scope. */
#pragma once

#include "edit/mr-edit-canvas.h"
#include "model/mr-analysis.h"

/* A slot that stands for the rows themselves, as in count(*). */
#define MR_ALL_ROWS (-1)

typedef enum
{
  MR_RECIPES_SUMMARY,
  MR_RECIPES_WINDOW,
  MR_RECIPES_ORDER,
  MR_RECIPES_CONDITION,
  MR_RECIPES_RULE,
} MrRecipeUse;

typedef struct
{
  const char *title; /* untranslated */
  /* {column} is the column, {key} the order of the input's key, and {} where to type on. */
  const char *text;
  const char *name;    /* (nullable): of the item, with {column} */
  guint kinds;         /* 1 << MrKind, for each that it takes; 0: any */
  const char *of_rows; /* (nullable): the text for MR_ALL_ROWS */
} MrRecipe;

/* Returns: the recipes, up to one without a title. */
const MrRecipe *mr_recipes_get (MrRecipeUse use);
gboolean mr_recipe_takes (const MrRecipe *self, const MrNode *node, int slot);
/* Returns: (transfer full). @out_back (nullable): the characters after the place to type on. */
char *mr_recipe_format (const MrRecipe *self, const MrNode *node, int slot, guint *out_back);
/* Returns: the index of the new item, or -1. */
int mr_edit_add_recipe (MrEdit *self, const char *mapping, const MrNode *node, MrItemRole role,
                        const MrRecipe *recipe, int slot, GError **error);

/* Returns: (transfer full): for each slot, whether an item in @role is just that column. */
gboolean *mr_node_dup_picked (const MrNode *node, MrItemRole role);
/* Adds an item that is just that column, or removes those that are. */
gboolean mr_edit_pick_column (MrEdit *self, const char *mapping, const MrNode *node,
                              MrItemRole role, guint slot, gboolean picked, GError **error);

/* Returns: the index among the node's columns of the one that its @item gives, or -1. */
int mr_node_get_item_column (const MrNode *node, guint item);
gboolean mr_node_has_key_column (const MrNode *node, guint column);
/* Puts @column into the key that a target has now, declared or derived, or takes it out. */
gboolean mr_edit_mark_key (MrEdit *self, const char *mapping, const MrNode *node, guint column,
                           gboolean in_key, GError **error);

/* Returns: (transfer full): a condition that asks for both; @condition may be blank. */
char *mr_condition_extend (const char *condition, const char *addition);

/* Whether mr_edit_redraw() could take back the SELECT that shows @mapping. */
gboolean mr_mapping_check_redrawable (const MrMapping *mapping, GError **error);
/* mr_edit_map() into the target that the mapping has. */
gboolean mr_edit_redraw (MrEdit *self, const char *mapping, const char *sql, GError **error);
