/* Keeps a document and its linked folder in step: soon after an edit, and soon after the folder's
 * files change. It belongs to the document. Signal: changed (), after each attempt. */
#pragma once

#include "common/mr-document.h"
#include "run/review/mr-link.h"

#define MR_TYPE_LINKER (mr_linker_get_type ())
G_DECLARE_FINAL_TYPE (MrLinker, mr_linker, MR, LINKER, GObject)

/* Returns: (transfer none): the one of @document, which starts with the first call. */
MrLinker *mr_linker_get (MrDocument *document);

/* Each returns (nullable) what the last attempt found. */
const char *mr_linker_get_folder (MrLinker *self);
const char *mr_linker_get_failure (MrLinker *self);
/* MrConflict; NULL for none. */
const GPtrArray *mr_linker_get_conflicts (MrLinker *self);

/* A NULL @folder ends the link. */
void mr_linker_link (MrLinker *self, const char *folder);
/* Gives the conflicts of @object, which is KIND:NAME, to @winner. */
void mr_linker_settle (MrLinker *self, const char *object, MrMergeSide winner);
