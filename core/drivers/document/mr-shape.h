/* What documents may hold, as a tree of their nodes. A schema's tree can be endless, so it grows
 * only where someone looks; samples add what no schema declares. */
#pragma once

#include "drivers/document/mr-document-path.h"
#include "drivers/document/mr-document-value.h"

typedef struct _MrShape MrShape;
struct _MrShape
{
  MrPathStep step; /* always with its namespace; empty at the top */
  MrShape *parent;
  MrShape *outer; /* (nullable): the enclosing node of which this is a recursion */
  gboolean repeats;
  gboolean required; /* each of its parents has it */
  gboolean has_value;
  gboolean is_whole; /* JSON that is taken as text */

  /* From a schema. */
  MrXsd *schema;           /* (nullable) (unowned) */
  GPtrArray *declarations; /* (nullable): xmlNode */
  gconstpointer identity;  /* its complex type */
  gboolean is_expanded;
  gboolean is_nillable, is_mixed;
  MrType type; /* of the kind MR_KIND_NULL where only samples tell */
  MrForm form;
  const char *fallback; /* (nullable) */

  /* From samples. */
  gboolean seen;
  gboolean was_object; /* in JSON, if only an empty one */
  gboolean clashes;    /* it was seen beside one that differs only in its namespace */
  gint64 last_parent;
  gint64 count;       /* of such nodes */
  gint64 latest, gap; /* the number of the last parent with one; the most in a row without */
  gboolean is_merged; /* it stands for several, so that the gaps of its children are unknown */
  MrValueTally tally;

  gboolean wanted;
  GPtrArray *children; /* see mr_shape_get_children() */
  guint next_child;
};

/* Returns: (transfer full): a top node. @schema (nullable) must outlive it. */
MrShape *mr_shape_new (MrXsd *schema);
void mr_shape_free (MrShape *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (MrShape, mr_shape_free)

/* Returns: (transfer none): a new last child. */
MrShape *mr_shape_add_child (MrShape *self, const MrNodeName *name);
/* Those of a schema have attributes first, and elements in their order. A recursion has none. */
GPtrArray *mr_shape_get_children (MrShape *self);
gboolean mr_shape_has_elements (MrShape *self);
/* Returns: (nullable): the child that @step names. */
MrShape *mr_shape_find_child (MrShape *self, const MrPathStep *step);
/* Returns: (nullable): the node at @steps (MrPathStep) below @self, with recursions followed. */
MrShape *mr_shape_find (MrShape *self, const GArray *steps);
/* The same for a path as text, with an error that suggests a name. Each recursion on the way is
 * added to @passed (nullable). */
MrShape *mr_shape_require (MrShape *self, const char *path, GPtrArray *passed, GError **error);
/* Returns: (transfer full): the path from @base, or with NULL the absolute one. */
char *mr_shape_dup_path (const MrShape *self, const MrShape *base);

static inline MrShape *
mr_shape_resolve (MrShape *self)
{
  return self->outer != NULL ? self->outer : self;
}

/* Returns: how many of its parents in a row lacked it, at most. */
static inline gint64
mr_shape_get_gap (const MrShape *self)
{
  return MAX (self->gap, self->parent->count - self->latest);
}

/* In mr-xsd-shape.c: adds the children that the schema declares. */
void mr_xsd_expand (MrShape *shape);
