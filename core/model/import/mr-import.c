/* The way in: the life of an import, and the target that ends its graph. */
#include "model/import/mr-import.h"

#include "model/mr-select-import.h"

typedef struct
{
  gpointer object;
  GDestroyNotify destroy;
} Owned;

static void
import_clear (MrImport *self)
{
  for (guint i = 0; i < self->owned->len; i++)
    g_array_index (self->owned, Owned, i).destroy (g_array_index (self->owned, Owned, i).object);
  g_array_unref (self->owned);
  g_string_chunk_free (self->strings);
  g_hash_table_unref (self->outer_refs);
  g_clear_error (&self->error);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (MrImport, import_clear)

gpointer
mr_import_keep (MrImport *self, gpointer object, GDestroyNotify destroy)
{
  Owned owned = { object, destroy };

  g_array_append_val (self->owned, owned);
  return object;
}

GPtrArray *
mr_import_list (MrImport *self)
{
  return mr_import_keep (self, g_ptr_array_new (), (GDestroyNotify) g_ptr_array_unref);
}

GHashTable *
mr_import_table (MrImport *self)
{
  return mr_import_keep (self, g_hash_table_new (NULL, NULL), (GDestroyNotify) g_hash_table_unref);
}

GArray *
mr_import_array (MrImport *self, guint element_size)
{
  return mr_import_keep (self, g_array_new (FALSE, FALSE, element_size),
                         (GDestroyNotify) g_array_unref);
}

const char *
mr_import_printf (MrImport *self, const char *format, ...)
{
  g_autofree char *text = NULL;
  va_list args;

  va_start (args, format);
  text = g_strdup_vprintf (format, args);
  va_end (args);
  return g_string_chunk_insert_const (self->strings, text);
}

gpointer
mr_import_fail (MrImport *self, MrSpan where, MrError code, const char *format, ...)
{
  va_list args;

  if (self->error != NULL)
    return NULL;
  va_start (args, format);
  self->error = g_error_new_valist (MR_ERROR, code, format, args);
  va_end (args);
  self->where = where;
  return NULL;
}

gpointer
mr_import_fail_with (MrImport *self, MrSpan where, const GError *error)
{
  return mr_import_fail (self, where, (MrError) error->code, "%s", error->message);
}

/* Aliases are settled first, so that a column without one gives way to them. */
static gboolean
settle_names (MrQuery *query)
{
  MrImport *import = query->import;
  MrDraft *taken = mr_draft_new (import, MR_COMPONENT_OUTPUT, NULL, NULL, query->select->span);

  for (int named = TRUE; named >= FALSE; named--)
    for (guint i = 0; i < query->results->len; i++)
      {
        MrResult *result = query->results->pdata[i];
        const char *name;

        if (result->named != named)
          continue;
        name = mr_draft_add_column (taken, MR_ITEM_COLUMN, result->name, result->phrase)->name;
        if (named && !g_str_equal (name, result->name))
          {
            mr_import_fail (import, result->span, MR_ERROR_EXISTS,
                            _ ("Two columns are named “%s”. Rename one of them."), result->name);
            return FALSE;
          }
        result->name = name;
      }
  return TRUE;
}

static MrDraft *
draw_end (MrQuery *query, const char *into)
{
  MrImport *import = query->import;
  const char *dot = into != NULL ? strchr (into, '.') : NULL;
  const MrObject *known =
      into != NULL ? mr_project_find (import->project, MR_OBJECT_DATASTORE, into, NULL) : NULL;
  MrDraft *end = mr_draft_new (import, into != NULL ? MR_COMPONENT_TARGET : MR_COMPONENT_OUTPUT,
                               dot != NULL ? dot + 1 : "output", query->flow, query->select->span);

  if (query->results->len == 0)
    return mr_import_fail (import, query->select->span, MR_ERROR_INVALID,
                           _ ("The SELECT has no columns. List some."));
  if (!settle_names (query))
    return NULL;
  if (into != NULL)
    mr_draft_set (end, "datastore", known != NULL ? known->name : into);
  for (guint i = 0; i < query->results->len; i++)
    {
      const MrResult *result = query->results->pdata[i];

      mr_draft_add_column (end, MR_ITEM_COLUMN, result->name, result->phrase);
    }
  return end;
}

static MrMapping *
draw (MrImport *self, const char *name, const char *into)
{
  g_autoptr (MrSelect) select = mr_parse_select (self->sql, &self->where, &self->error);
  MrQuery *query = select != NULL
                       ? mr_import_select (mr_level_new (self, NULL, MR_USE_TABLE), NULL, select)
                       : NULL;
  MrDraft *end = query != NULL ? draw_end (query, into) : NULL;

  return end != NULL && self->error == NULL ? mr_import_emit (self, end, name) : NULL;
}

MrMapping *
mr_mapping_draw_select (const MrProject *project, const char *name, const char *sql,
                        const char *into, MrSpan *out_where, GError **error)
{
  g_auto (MrImport) import = { .project = project,
                               .sql = sql,
                               .owned = g_array_new (FALSE, FALSE, sizeof (Owned)),
                               .strings = g_string_chunk_new (1024),
                               .outer_refs = g_hash_table_new (NULL, NULL) };
  MrMapping *mapping;

  import.drafts = mr_import_list (&import);
  import.pins = mr_import_list (&import);
  mapping = draw (&import, name, into);
  *out_where = import.where;
  if (mapping == NULL)
    g_propagate_error (error, g_steal_pointer (&import.error));
  return mapping;
}

MrMapping *
mr_mapping_from_select (const MrProject *project, const char *name, const char *sql,
                        const char *into, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autofree char *excerpt = NULL;
  MrSpan where;
  MrMapping *mapping = mr_mapping_draw_select (project, name, sql, into, &where, &cause);
  int line = 1;

  if (mapping != NULL)
    return mapping;
  if (where.start == where.end)
    return mr_fail_null (error, (MrError) cause->code, _ ("Mapping “%s”: %s"), name,
                         cause->message);
  for (int i = 0; i < where.start; i++)
    line += sql[i] == '\n';
  excerpt = mr_format_excerpt (sql, where);
  mr_fail_null (error, (MrError) cause->code, _ ("Mapping “%s”, line %d of the SQL: %s\n%s"), name,
                line, cause->message, excerpt);
  mr_error_set_place (error, (MrTextPlace){ (guint) line, where.start, where.end });
  return NULL;
}
