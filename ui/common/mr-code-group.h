/* A property of several lines, such as SQL. It is saved by its button, by Ctrl+Enter and when the
 * focus moves on, but never in a pause of typing: an agent would run half a statement. A text that
 * is refused stays, with the reason below it. */
#pragma once

#include "common/mr-code-view.h"
#include "common/mr-property-rows.h"

#define MR_TYPE_CODE_GROUP (mr_code_group_get_type ())
G_DECLARE_FINAL_TYPE (MrCodeGroup, mr_code_group, MR, CODE_GROUP, AdwPreferencesGroup)

GtkWidget *mr_code_group_new (MrDocument *document, MrPropertyEditFunc edit, gpointer data);
/* Starts afresh on @spec. With NULL it is hidden. */
void mr_code_group_set_spec (MrCodeGroup *self, const MrPropertySpec *spec,
                             MrCodeLanguage language);
/* Leaves what is being typed alone, unless the value has changed. */
void mr_code_group_set_values (MrCodeGroup *self, const MrProperties *properties);
/* Saves what is being typed. */
void mr_code_group_flush (MrCodeGroup *self);
