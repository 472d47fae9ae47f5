/* The base of a tab, which shows one object. It follows the object's renames, with a notification
 * of the property `object-name`, and the window closes it when the object is removed. */
#pragma once

#include "common/mr-document.h"
#include "common/mr-drag.h"

#define MR_TYPE_PAGE (mr_page_get_type ())
G_DECLARE_DERIVABLE_TYPE (MrPage, mr_page, MR, PAGE, AdwBin)

/* Each is optional. */
struct _MrPageClass
{
  AdwBinClass parent_class;

  /* Called by mr_page_new(), and after each change of the document or of its context; never once
   * the object is gone, unless it is a module, which may be a built-in one. */
  void (*refresh) (MrPage *self);
  /* Brings @component (nullable) and its @item (or -1) into view. */
  void (*reveal) (MrPage *self, const char *component, int item);
  /* The keyboard's way to drop @drag on the page. */
  void (*accept) (MrPage *self, const MrDrag *drag);
};

/* Makes a page of the subclass @type. The construct properties `document`, `kind` and `object-name`
 * are set by the time that `constructed` runs. */
gpointer mr_page_new (GType type, MrDocument *document, MrObjectKind kind, const char *name);

MrDocument *mr_page_get_document (MrPage *self);
MrObjectKind mr_page_get_kind (MrPage *self);
const char *mr_page_get_name (MrPage *self);
/* Returns: (transfer none) (nullable): the object in the current project. */
gconstpointer mr_page_get_object (MrPage *self);

void mr_page_reveal (MrPage *self, const char *component, int item);
gboolean mr_page_can_accept (MrPage *self);
void mr_page_accept (MrPage *self, const MrDrag *drag);
