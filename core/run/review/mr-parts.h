/* An object as a tree of parts that can be told apart. The tree is that of its canonical XML, so
 * comparing and merging cover whatever is stored, and the specs supply the words. */
#pragma once

#include "model/mr-project.h"
#include "store/mr-xml.h"

/* One element with a name, or all the unnamed ones of a kind, such as the terms of an order. */
typedef struct
{
  char *key;
  GPtrArray *elements; /* MrElement */
} MrPart;

typedef struct
{
  GPtrArray *list; /* MrPart, in order */
  GHashTable *by_key;
} MrParts;

/* The children of @parent, which may be NULL. */
MrParts *mr_parts_new (const MrElement *parent);
void mr_parts_free (MrParts *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrParts, mr_parts_free)
/* Returns: (nullable): the part of @self that stands for @part of another version. */
const MrPart *mr_parts_find (const MrParts *self, const MrPart *part);
/* Whether the parts that both have come in one order. With @element, only those of that name. */
gboolean mr_parts_agree_on_order (const MrParts *a, const MrParts *b, const char *element);

const MrElement *mr_part_get_first (const MrPart *self);
/* Either may be NULL. */
gboolean mr_part_equal (const MrPart *a, const MrPart *b);
/* Returns: (transfer full) (nullable): what it holds, for people; NULL for a NULL @self. */
char *mr_part_summarize (const MrPart *self);

/* Returns: (nullable): what tells @self from its siblings. */
const char *mr_element_get_identity (const MrElement *self);
/* The text of one that has no children, and otherwise "". */
const char *mr_element_get_value (const MrElement *self);
/* Whether they are equal in all but the attribute @except, which may be NULL. */
gboolean mr_element_equal (const MrElement *a, const MrElement *b, const char *except);
/* Returns: (transfer container): the names of the attributes of either, each once. */
GPtrArray *mr_elements_list_attributes (const MrElement *a, const MrElement *b);
char *mr_element_summarize (const MrElement *self);
void mr_element_write (const MrElement *self, GString *xml, int depth);

/* Where a walk down an object has got to. */
typedef struct _MrWhere MrWhere;
struct _MrWhere
{
  const MrWhere *parent; /* NULL at the root */
  const MrObject *object;
  const MrElement *element;
};

/* Returns: (nullable): the spec of the attribute or child @name; with NULL, of the element's text.
 */
const MrPropertySpec *mr_where_find_spec (const MrWhere *self, const char *name);
/* These return (transfer full) words such as: the column “total” of the aggregate “sums”. */
char *mr_where_describe (const MrWhere *self);
/* The same for its attribute or content @name; with NULL, for its text. */
char *mr_where_describe_property (const MrWhere *self, const char *name);

/* Returns: (transfer full): the tree of any object but a module, which may be no XML at all. */
MrXmlTree *mr_object_to_tree (gconstpointer object, const MrElement **out_root);
