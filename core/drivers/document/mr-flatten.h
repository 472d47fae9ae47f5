/* From the shape of documents to datastores: one for the document, and one for each node that
 * repeats or recurs. Together they are a family, and the first is its head. */
#pragma once

#include "drivers/document/mr-shape.h"

/* Returns: (transfer container): the family of @member, head first, as found among @others
 * (MrDatastore) by their references. @member stands in for any that has its name. */
GPtrArray *mr_family_find (const MrDatastore *member, const GPtrArray *others);

/* Returns: (transfer full): the family for @top, parents first. The head is a copy of the first of
 * @known, whose "pick" is followed; the others are used again where their paths match. No new name
 * is that of one of @others. A string may be added to @warnings (nullable). */
GPtrArray *mr_flatten (MrShape *top, MrDocumentFormat format, const GPtrArray *known,
                       const GPtrArray *others, GPtrArray *warnings, GError **error);
