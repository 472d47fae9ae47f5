/* The paths that datastores and columns hold. docs/xml-json.md gives their syntax. */
#pragma once

#include "drivers/document/mr-document.h"
#include "model/mr-datastore.h"

/* The paths of generated columns. */
#define MR_PATH_ID "#id"
#define MR_PATH_ID_OF "#id:" /* and the path of an enclosing row */
#define MR_PATH_POSITION "#position"
#define MR_PATH_NAME "#name"

typedef struct
{
  char *local;
  char *space; /* NULL: any namespace */
  gboolean is_attribute;
} MrPathStep;

/* Returns: (transfer full): the MrPathStep of @text; none for "/" and ".". With @out_default, a
 * value may follow an "=". */
GArray *mr_document_path_parse (const char *text, char **out_default, GError **error);
/* Returns: how many of their first steps @a and @b share. */
guint mr_document_path_count_shared (const GArray *a, const GArray *b);
/* Appends one step, after a slash unless @path is empty or ends in one. */
void mr_document_path_append (GString *path, const MrPathStep *step);
void mr_document_path_append_default (GString *path, const char *value);

/* The path of the rows of @table, which a target need not set. */
const char *mr_document_get_row_path (const MrDatastore *table, MrDocumentFormat format);
/* Like mr_document_path_parse(). A column without a path is the node that has its name. */
GArray *mr_document_parse_column (const MrColumn *column, MrDocumentFormat format,
                                  char **out_default, GError **error);
/* Returns: (transfer full): the column's name for which an element was named @local. */
char *mr_document_dup_plain_name (const char *local);

static inline gboolean
mr_column_is_generated (const MrColumn *self)
{
  return self->path != NULL && *self->path == '#';
}

/* Whether its path starts from the top, so that it takes a value from around the row. */
static inline gboolean
mr_column_is_outer (const MrColumn *self)
{
  return self->path != NULL && *self->path == '/';
}

static inline gboolean
mr_path_step_equal (const MrPathStep *a, const MrPathStep *b)
{
  return g_str_equal (a->local, b->local) && a->is_attribute == b->is_attribute
         && g_strcmp0 (a->space, b->space) == 0;
}

static inline gboolean
mr_path_step_matches (const MrPathStep *self, const MrNodeName *name)
{
  return *self->local == *name->local && self->is_attribute == name->is_attribute
         && strcmp (self->local, name->local) == 0
         && (self->space == NULL || strcmp (self->space, name->space) == 0);
}
