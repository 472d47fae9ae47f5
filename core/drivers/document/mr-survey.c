#include "drivers/document/mr-survey.h"

#include "drivers/document/mr-xsd.h"

#define MAX_NODES 100000
/* A JSON object with so many keys, or with so many that each hold more, has data for its keys. */
#define MAX_KEYS 1000
#define MAX_COMPOUND_KEYS 100

typedef struct
{
  MrShape *shape;
  gint64 serial;
} Frame;

struct _MrSurvey
{
  MrDocumentSink sink;
  MrDocumentParser *parser;
  MrDocumentFormat format;
  MrXsd *schema;
  MrShape *top;
  GHashTable *wholes; /* paths */
  guint n_nodes;

  gint64 serial;
  guint skipped;
  guint depth;
  Frame frames[MR_DOCUMENT_MAX_DEPTH + 4];
};

static gboolean
is_item (const MrShape *shape)
{
  return shape->parent != NULL && g_str_equal (shape->step.local, MR_DOCUMENT_ITEM);
}

/* Only a member of an object can be taken whole. */
static void
make_whole (MrShape *shape)
{
  while (is_item (shape))
    shape = shape->parent;
  if (shape->parent == NULL)
    return;
  shape->is_whole = shape->has_value = TRUE;
  shape->repeats = FALSE;
}

/* Returns: (nullable): NULL past the limit. */
static MrShape *
enter (MrSurvey *self, MrShape *parent, const MrNodeName *name)
{
  MrShape *child = mr_shape_find_child (
      parent, &(MrPathStep){ (char *) name->local, (char *) name->space, name->is_attribute });

  if (child == NULL)
    {
      g_autofree char *path = NULL;

      if (++self->n_nodes > MAX_NODES || parent->children->len > 2 * MR_DOCUMENT_MAX_COLUMNS)
        return NULL;
      child = mr_shape_add_child (parent, name);
      child->repeats = is_item (child);
      if (g_hash_table_size (self->wholes) > 0
          && g_hash_table_contains (self->wholes, path = mr_shape_dup_path (child, NULL)))
        make_whole (child);
      if (self->format != MR_DOCUMENT_XML && parent->children->len > MAX_KEYS)
        make_whole (parent);
    }
  child->seen = TRUE;
  child->gap = MAX (child->gap, parent->count - child->latest - 1);
  child->latest = parent->count;
  return child;
}

static void
note_twins (MrShape *shape, gint64 parent)
{
  const GPtrArray *siblings = shape->parent->children;

  for (guint i = 0; !shape->clashes && i < siblings->len; i++)
    {
      MrShape *other = siblings->pdata[i];

      if (other->last_parent == parent && other != shape
          && g_str_equal (other->step.local, shape->step.local)
          && other->step.is_attribute == shape->step.is_attribute)
        shape->clashes = other->clashes = TRUE;
    }
}

static gboolean
survey_open (MrDocumentSink *sink, const MrNodeName *name, GError **error)
{
  MrSurvey *self = (MrSurvey *) sink;
  MrShape *shape = self->top;

  if (name == NULL)
    self->depth = self->skipped = 0;
  else if (self->skipped > 0 || self->frames[self->depth].shape->is_whole)
    return ++self->skipped > 0;
  else if ((shape = enter (self, self->frames[self->depth].shape, name)) == NULL)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("the documents use more different names than can be columns. Put data in "
                       "values, not in names."));
  else if (shape->schema == NULL)
    {
      gint64 parent = self->frames[self->depth].serial;

      shape->repeats |= shape->last_parent == parent && !shape->is_whole;
      if (self->format == MR_DOCUMENT_XML)
        note_twins (shape, parent);
      shape->last_parent = parent;
    }
  mr_shape_resolve (shape)->seen = TRUE;
  mr_shape_resolve (shape)->count++;
  self->frames[++self->depth] = (Frame){ mr_shape_resolve (shape), ++self->serial };
  return TRUE;
}

static gboolean
survey_close (MrDocumentSink *sink, const MrToken *value, GError **error)
{
  MrSurvey *self = (MrSurvey *) sink;
  MrShape *shape;

  if (self->skipped > 0)
    return self->skipped-- > 0;
  shape = self->frames[self->depth--].shape;
  if (value != NULL)
    mr_value_tally_add (&shape->tally, value, shape->type.kind);
  return TRUE;
}

static gboolean
survey_announce (MrDocumentSink *sink, const MrNodeName *name, MrTokenKind kind)
{
  MrSurvey *self = (MrSurvey *) sink;
  MrShape *parent = self->frames[self->depth].shape;
  MrShape *shape = self->skipped == 0 && !parent->is_whole ? enter (self, parent, name) : NULL;

  if (shape != NULL && !shape->is_whole)
    {
      shape->repeats |= kind == MR_TOKEN_ARRAY;
      shape->was_object |= kind == MR_TOKEN_OBJECT;
    }
  return FALSE;
}

static void
note_wholes (MrSurvey *self, const MrDatastore *table)
{
  for (guint i = 0; i < table->columns->len; i++)
    {
      const MrColumn *column = table->columns->pdata[i];
      g_autoptr (GArray) steps = NULL;
      GString *path;

      if (column->type.kind != MR_KIND_JSON
          || (steps = mr_document_parse_column (column, self->format, NULL, NULL)) == NULL)
        continue;
      path = g_string_new (
          mr_column_is_outer (column) ? "/" : mr_document_get_row_path (table, self->format));
      for (guint s = 0; s < steps->len; s++)
        mr_document_path_append (path, &g_array_index (steps, MrPathStep, s));
      g_hash_table_add (self->wholes, g_string_free (path, FALSE));
    }
}

MrSurvey *
mr_survey_new (MrDocumentFormat format, MrXsd *schema, const GPtrArray *known)
{
  MrSurvey *self = g_new0 (MrSurvey, 1);

  self->sink = (MrDocumentSink){ survey_open, survey_close, survey_announce };
  self->format = format;
  self->schema = schema != NULL ? mr_xsd_ref (schema) : NULL;
  self->parser = mr_document_parser_new (format, schema, &self->sink);
  self->top = mr_shape_new (schema);
  self->wholes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; known != NULL && format != MR_DOCUMENT_XML && i < known->len; i++)
    note_wholes (self, known->pdata[i]);
  return self;
}

void
mr_survey_free (MrSurvey *self)
{
  mr_document_parser_free (self->parser);
  mr_shape_free (self->top);
  g_clear_pointer (&self->schema, mr_xsd_unref);
  g_hash_table_unref (self->wholes);
  g_free (self);
}

MrDocumentParser *
mr_survey_get_parser (MrSurvey *self)
{
  return self->parser;
}

/* Returns: (nullable): the child of @shape that is the same as @other, a child of another node. */
static MrShape *
find_like (MrShape *shape, const MrShape *other)
{
  return mr_shape_find_child (shape, &(MrPathStep){ other->step.local,
                                                    other->clashes ? other->step.space : NULL,
                                                    other->step.is_attribute });
}

/* Adds to @into what is known of @children, the former ones of another node, and frees them. */
static void
absorb (MrShape *into, GPtrArray *children)
{
  g_ptr_array_set_free_func (children, NULL);
  for (guint i = 0; i < children->len; i++)
    {
      MrShape *child = children->pdata[i];
      MrShape *like = find_like (into, child);

      if (like == NULL)
        {
          child->parent = into;
          g_ptr_array_add (into->children, child);
          continue;
        }
      mr_shape_resolve (like)->is_merged = into->is_merged = TRUE;
      like->was_object |= child->was_object;
      like->repeats |= child->repeats && !like->is_whole;
      mr_value_tally_merge (&mr_shape_resolve (like)->tally, &child->tally);
      absorb (mr_shape_resolve (like), g_ptr_array_ref (child->children));
      mr_shape_free (child);
    }
  g_ptr_array_unref (children);
}

static GPtrArray *
take_children (MrShape *shape)
{
  GPtrArray *children = shape->children;

  shape->children = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_shape_free);
  return children;
}

/* Names that differ only in their namespace, and never occur together, are versions of one. */
static void
join_versions (MrShape *shape)
{
  if (shape->schema == NULL)
    absorb (shape, take_children (shape));
  for (guint i = 0; i < shape->children->len; i++)
    join_versions (shape->children->pdata[i]);
}

static gboolean
holds_recursion (const MrShape *shape)
{
  for (guint i = 0; i < shape->children->len; i++)
    if (holds_recursion (shape->children->pdata[i]))
      return TRUE;
  return shape->outer != NULL;
}

/* Whether @inner has the name of @outer, and mostly what that has in it. */
static gboolean
is_recursion (const MrSurvey *self, const MrShape *inner, MrShape *outer)
{
  guint n_shared = 0;

  if (outer->schema != NULL || inner->step.is_attribute || inner->is_whole || is_item (inner)
      || !g_str_equal (inner->step.local, outer->step.local))
    return FALSE;
  if (inner->children->len == 0)
    return self->format != MR_DOCUMENT_XML && inner->tally.kinds == 0 && !inner->tally.has_blank;
  for (guint i = 0; i < inner->children->len; i++)
    n_shared += find_like (outer, inner->children->pdata[i]) != NULL;
  /* A recursion that moved would no longer lie within the node that it leads to. */
  return n_shared * 2 >= inner->children->len && !holds_recursion (inner);
}

/* Folds one recursion, so that documents may nest deeper than the samples did. */
static gboolean
fold_first (const MrSurvey *self, MrShape *shape)
{
  if (shape->outer != NULL || shape->is_whole)
    return FALSE;
  for (MrShape *above = shape->parent;
       shape->schema == NULL && above != NULL && above->parent != NULL; above = above->parent)
    if (is_recursion (self, shape, above))
      {
        shape->outer = above;
        above->is_merged = TRUE;
        mr_value_tally_merge (&above->tally, &shape->tally);
        absorb (above, take_children (shape));
        return TRUE;
      }
  for (guint i = 0; i < shape->children->len; i++)
    if (fold_first (self, shape->children->pdata[i]))
      return TRUE;
  return FALSE;
}

/* One <item> in <items> is the first of many. */
static gboolean
is_in_list (const MrShape *shape)
{
  const char *list = shape->parent->step.local;

  return list != NULL && !shape->step.is_attribute && g_str_has_prefix (list, shape->step.local)
         && g_strv_contains ((const char *[]){ "s", "es", "List", NULL },
                             list + strlen (shape->step.local));
}

static void
conclude (const MrSurvey *self, MrShape *shape)
{
  guint n_compound = 0;

  for (guint i = 0; i < shape->children->len; i++)
    {
      MrShape *child = shape->children->pdata[i];

      conclude (self, child);
      n_compound += child->children->len > 0 || child->repeats;
    }
  if (shape->schema != NULL)
    return;
  if (self->format != MR_DOCUMENT_XML && n_compound > MAX_COMPOUND_KEYS)
    make_whole (shape);
  if (self->format == MR_DOCUMENT_XML && shape->parent != NULL)
    shape->repeats |= is_in_list (shape);
  shape->has_value |=
      shape->tally.kinds != 0
      || (shape->parent != NULL && shape->outer == NULL && shape->children->len == 0);
}

/* Only a json column holds both a plain value and an object, or an object that is always empty.
 * That may yet prove to be the end of a recursion, until those are @folded. */
static void
keep_objects_whole (MrShape *shape, gboolean folded)
{
  gboolean has_members = FALSE;

  for (guint i = 0; i < shape->children->len; i++)
    {
      has_members |= !is_item (shape->children->pdata[i]);
      keep_objects_whole (shape->children->pdata[i], folded);
    }
  if (shape->outer == NULL
      && (has_members ? shape->tally.kinds != 0
                      : shape->was_object && (folded || shape->tally.kinds != 0)))
    make_whole (shape);
}

MrShape *
mr_survey_finish (MrSurvey *self)
{
  if (self->format == MR_DOCUMENT_XML)
    join_versions (self->top);
  else
    keep_objects_whole (self->top, FALSE);
  while (fold_first (self, self->top))
    continue;
  if (self->format != MR_DOCUMENT_XML)
    keep_objects_whole (self->top, TRUE);
  conclude (self, self->top);
  return self->top;
}
