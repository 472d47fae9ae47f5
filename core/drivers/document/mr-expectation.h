/* A node that a document lacks is NULL, and so would be one that its sender has renamed or dropped.
 * To tell them apart, a datastore keeps what the samples showed, in two properties:
 *   expected  the paths that every row had, and, with a “?” after them, those that rows often had;
 *             “#rows” stands for the rows themselves, in their parents
 *   beside    the names around its values that belong to none of its columns */
#pragma once

#include "drivers/document/mr-shape.h"
#include "drivers/document/mr-shred-tree.h"

/* Sets those properties of @table, which has the nodes @row within those of @parent (nullable).
 * With @known, which it was before, it expects no more than that did. */
void mr_expectation_record (MrDatastore *table, const MrDatastore *known, MrDocumentFormat format,
                            MrShape *row, MrShape *parent);

/* Has the nodes of @own, which reads @table, look out for names that the samples did not have. */
void mr_expectation_watch (MrShredTable *own, const MrDatastore *table, MrDocumentFormat format,
                           MrShredNode *top);
/* A watched @node has a child @name that no path leads to. */
void mr_expectation_note (MrShredNode *node, const MrNodeName *name, gint64 document);
/* At the end of a document: fails with MR_ERROR_DRIFT if it lacks too much. A message is too small
 * to show anything but that a node which was always there has a new name or place. */
gboolean mr_expectation_check (const MrShredTable *own, gint64 document, gboolean is_message,
                               GError **error);
