/* The navigator's rows: a project as a flat list, by what is expanded and what is searched for. */
#pragma once

#include "common/mr-ui.h"
#include "model/mr-project.h"

typedef enum
{
  MR_OUTLINE_SECTION,
  MR_OUTLINE_GROUP, /* a load group */
  MR_OUTLINE_OBJECT,
} MrOutlineRole;

#define MR_TYPE_OUTLINE_ITEM (mr_outline_item_get_type ())
G_DECLARE_FINAL_TYPE (MrOutlineItem, mr_outline_item, MR, OUTLINE_ITEM, GObject)

/* It stays the same object while it stays in the list, and emits `changed` when its looks do. */
struct _MrOutlineItem
{
  GObject parent_instance;
  MrOutlineRole role;
  MrObjectKind kind;
  char *key;
  char *name;
  const char *title; /* within @name */
  guint depth;
  guint children;
  gboolean expanded;
  gboolean built_in; /* a module that the repository does not hold */
  gboolean reusable;
};

typedef struct _MrOutline MrOutline;

MrOutline *mr_outline_new (void);
void mr_outline_free (MrOutline *self);

/* Returns: (transfer none): a live list of MrOutlineItem. */
GListModel *mr_outline_get_items (MrOutline *self);
/* With words in @search, lists only the objects whose names hold them all, and their parents. */
void mr_outline_update (MrOutline *self, const MrProject *project, const char *search);
/* It takes effect at the next update. */
void mr_outline_set_expanded (MrOutline *self, const MrOutlineItem *item, gboolean expanded);
/* Returns: the position of the first object that the search itself matched, or of the object with
 * that @kind and @name; GTK_INVALID_LIST_POSITION if it is not listed. */
guint mr_outline_get_first_match (MrOutline *self);
guint mr_outline_locate (MrOutline *self, MrObjectKind kind, const char *name);
