/* What a form edits: one component of a mapping, or the mapping itself. */
#pragma once

#include "common/mr-document.h"
#include "km/mr-module.h"

/* With these, a target's properties include its module's options and those of its datastore. */
#define MR_OPTION_PREFIX "option."
#define MR_DATASTORE_PREFIX "datastore."

typedef enum
{
  MR_SLOT_PROPERTY,
  MR_SLOT_PORT, /* the input at @index */
  MR_SLOT_NAME, /* of the item at @index, or with -1 of the component */
  MR_SLOT_TEXT, /* of the item at @index */
  MR_SLOT_TYPE, /* the type chosen for the target column of the item at @index */
  MR_SLOT_KEY,  /* whether that column is in the key */
} MrSlotKind;

/* One value of a subject, always as text. */
typedef struct
{
  MrSlotKind kind;
  int index;
  const char *property; /* static */
} MrSlot;

#define MR_PROPERTY_SLOT(name) ((MrSlot){ MR_SLOT_PROPERTY, -1, (name) })

#define MR_TYPE_SUBJECT (mr_subject_get_type ())
G_DECLARE_FINAL_TYPE (MrSubject, mr_subject, MR, SUBJECT, GObject)

/* Returns: (nullable): NULL if there is no such thing. Its signal "renamed" (old, new) follows a
 * rename through it. */
MrSubject *mr_subject_new (MrDocument *document, const char *mapping, const char *component);
/* Calls @refresh with the GObject @watcher now and after each change, while both live. */
void mr_subject_watch (MrSubject *self, gpointer watcher, GCallback refresh);

/* Once the subject is gone, these give what it last was. All are valid until the next change. */
gboolean mr_subject_is_gone (MrSubject *self);
gboolean mr_subject_is_renaming (MrSubject *self);
MrDocument *mr_subject_get_document (MrSubject *self);
const MrAnalysis *mr_subject_get_analysis (MrSubject *self);
const char *mr_subject_get_mapping_name (MrSubject *self);
/* Returns: (nullable): NULL for the mapping itself. */
const MrNode *mr_subject_get_node (MrSubject *self);
/* Returns: (nullable): the integrate module of a target. */
MrModule *mr_subject_get_module (MrSubject *self);
const MrItem *mr_subject_get_item (MrSubject *self, int index);
const MrPropertySpec *mr_subject_get_spec (MrSubject *self, const char *property);
/* Returns: (nullable): the first problem there. A NULL property finds those of the whole. */
const MrProblem *mr_subject_find_problem (MrSubject *self, MrSlot slot);

/* Returns: (transfer full): "" where it is unset. What is typed but not saved yet counts. */
char *mr_subject_dup_value (MrSubject *self, MrSlot slot);
gboolean mr_subject_set_value (MrSubject *self, MrSlot slot, const char *value, GError **error);
/* The same in a moment, as one step to undo with what was typed there before. */
void mr_subject_type_value (MrSubject *self, MrSlot slot, const char *value);
/* Saves what was typed. */
gboolean mr_subject_flush (MrSubject *self);
/* Returns: (transfer full): an edit that starts from all that was typed. Get the node after it. */
MrEdit *mr_subject_edit (MrSubject *self, const char *label);
