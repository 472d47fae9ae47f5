/* The leaves of FROM: datastores, reusable mappings, WITH queries and subqueries. */
#include "model/import/mr-import.h"

static MrRelation *
relation_new (MrImport *import, MrDraft *draft, MrNames *names)
{
  MrRelation *self = mr_import_new (import, MrRelation);

  *self = (MrRelation){ draft, names, mr_import_list (import), FALSE };
  return names != NULL ? self : NULL;
}

static const char *
get_alias (const MrFrom *from)
{
  return from->alias.text != NULL ? from->alias.text : from->table;
}

MrNames *
mr_import_alias (MrImport *self, const MrNames *names, const MrFrom *from, const char *name)
{
  MrNames *aliased = mr_names_new (self);

  for (guint i = 0; i < names->columns->len; i++)
    {
      const MrScopeColumn *column = &g_array_index (names->columns, MrScopeColumn, i);
      guint n = aliased->columns->len;

      if (!column->shadowed)
        mr_names_add (aliased, name,
                      n < from->columns->len ? g_array_index (from->columns, MrWord, n).text
                                             : column->name,
                      names->pins->pdata[i]);
    }
  if (from->columns->len > aliased->columns->len)
    {
      const MrWord *word = &g_array_index (from->columns, MrWord, aliased->columns->len);

      return mr_import_fail (self, word->span, MR_ERROR_INVALID,
                             _ ("There are more names than columns. Remove “%s”."), word->text);
    }
  return aliased;
}

static MrRelation *
relate_leaf (MrDraft *draft, const MrFrom *from)
{
  MrNames *names = mr_names_new (draft->import);

  mr_draft_choose_name (draft, get_alias (from));
  for (guint i = 0; i < draft->pins->len; i++)
    mr_names_add (names, NULL, ((MrPin *) draft->pins->pdata[i])->name, draft->pins->pdata[i]);
  return relation_new (draft->import, draft,
                       mr_import_alias (draft->import, names, from, draft->name));
}

static MrRelation *
draw_source (MrImport *import, const MrFrom *from, const MrDatastore *datastore)
{
  MrDraft *draft = mr_draft_new (import, MR_COMPONENT_SOURCE,
                                 mr_datastore_get_short_name (datastore), NULL, from->span);

  draft->datastore = datastore;
  mr_draft_set (draft, "datastore", datastore->object.name);
  for (guint i = 0; i < datastore->columns->len; i++)
    mr_draft_add_pin (draft, mr_column_get_name (datastore->columns->pdata[i]));
  return relate_leaf (draft, from);
}

static MrRelation *
draw_reuse (MrImport *import, const MrFrom *from, const MrMapping *mapping)
{
  g_autoptr (MrAnalysis) analysis = mr_analysis_new (import->project, mapping);
  g_autoptr (GPtrArray) inputs = mr_analysis_list_inputs (analysis);
  g_autoptr (GError) error = NULL;
  MrDraft *draft =
      mr_draft_new (import, MR_COMPONENT_REUSE, mapping->object.name, NULL, from->span);
  const GArray *columns;

  if (!mr_analysis_check (analysis, &error))
    return mr_import_fail_with (import, from->span, error);
  if (inputs->len > 0)
    return mr_import_fail (
        import, from->span, MR_ERROR_INVALID,
        _ ("Mapping “%s” has inputs, which SQL cannot give it. Add it in the designer."),
        mapping->object.name);
  columns = mr_analysis_get_output (analysis)->columns;
  mr_draft_set (draft, "mapping", mapping->object.name);
  for (guint i = 0; i < columns->len; i++)
    mr_draft_add_pin (draft, g_array_index (columns, MrScopeColumn, i).name);
  return relate_leaf (draft, from);
}

/* Returns: whether the columns of @with may already be in rows that these will be joined to. */
static gboolean
note_use (MrQuery *query, MrWith *with)
{
  gboolean seen = FALSE;

  with->used = TRUE;
  for (; query != NULL; query = query->level->use != MR_USE_TABLE ? query->level->outer : NULL)
    {
      seen |= g_ptr_array_find (query->withs_used, with, NULL);
      g_ptr_array_add (query->withs_used, with);
    }
  return seen;
}

static MrRelation *
draw_with (MrQuery *self, const MrFrom *from, MrWith *with)
{
  MrImport *import = self->import;
  MrDraft *copy;
  MrNames *names;

  if (with->draft == NULL)
    return mr_import_fail (
        import, from->span, MR_ERROR_INVALID,
        _ ("“%s” can read itself only after its last UNION. Put the first rows before that."),
        with->name);
  names = mr_import_alias (import, with->names, from, get_alias (from));
  if (with->draft->kind == MR_COMPONENT_PREVIOUS && from->alias.text != NULL)
    mr_draft_choose_name (with->draft, from->alias.text);
  if (names == NULL || !note_use (self, with))
    return relation_new (import, with->draft, names);

  /* A second use needs columns of its own, to be told from the first. */
  copy = mr_draft_new (import, MR_COMPONENT_EXPRESSION, NULL, with->draft, from->span);
  mr_draft_choose_name (copy, get_alias (from));
  for (guint i = 0; i < names->pins->len; i++)
    names->pins->pdata[i] = mr_draft_add_column (
        copy, MR_ITEM_COLUMN, g_array_index (names->columns, MrScopeColumn, i).name,
        mr_phrase_of_pin (import, names->pins->pdata[i]));
  return relation_new (import, copy, names);
}

static MrRelation *
fail_unknown_table (MrQuery *self, const MrFrom *from)
{
  const GPtrArray *datastores = mr_project_list (self->import->project, MR_OBJECT_DATASTORE);
  const GPtrArray *mappings = mr_project_list (self->import->project, MR_OBJECT_MAPPING);
  g_autoptr (GPtrArray) names = g_ptr_array_new ();
  g_autofree char *suggestion = NULL;

  for (const MrWith *with = self->with; with != NULL; with = with->previous)
    g_ptr_array_add (names, (gpointer) with->name);
  for (guint i = 0; i < datastores->len; i++)
    g_ptr_array_add (names, (gpointer) mr_datastore_get_short_name (datastores->pdata[i]));
  for (guint i = 0; i < mappings->len; i++)
    if (mr_mapping_is_reusable (mappings->pdata[i]))
      g_ptr_array_add (names, (gpointer) mr_object_get_name (mappings->pdata[i]));
  suggestion = mr_name_suggest (names, NULL, from->table);
  return mr_import_fail (
      self->import, from->span, MR_ERROR_NOT_FOUND,
      _ ("There is no table “%s”.%s Write CONNECTION.TABLE, once “reverse” has read it in."),
      from->table, suggestion);
}

static MrRelation *
draw_bare_name (MrQuery *self, const MrFrom *from)
{
  MrImport *import = self->import;
  const GPtrArray *datastores = mr_project_list (import->project, MR_OBJECT_DATASTORE);
  const MrMapping *mapping =
      mr_project_find (import->project, MR_OBJECT_MAPPING, from->table, NULL);
  const MrDatastore *found = NULL;

  for (MrWith *with = self->with; with != NULL; with = with->previous)
    if (mr_name_equal (with->name, from->table))
      return draw_with (self, from, with);
  /* A datastore can always be named with its connection, and a mapping in no other way. */
  if (mapping != NULL && mr_mapping_is_reusable (mapping))
    return draw_reuse (import, from, mapping);
  for (guint i = 0; i < datastores->len; i++)
    {
      const MrDatastore *datastore = datastores->pdata[i];

      if (!mr_name_equal (mr_datastore_get_short_name (datastore), from->table))
        continue;
      if (found != NULL)
        return mr_import_fail (import, from->span, MR_ERROR_INVALID,
                               _ ("Table “%s” is ambiguous: write %s or %s."), from->table,
                               found->object.name, datastore->object.name);
      found = datastore;
    }
  return found != NULL ? draw_source (import, from, found) : fail_unknown_table (self, from);
}

static MrRelation *
draw_named (MrQuery *self, const MrFrom *from)
{
  MrImport *import = self->import;
  g_autoptr (GError) error = NULL;
  const MrDatastore *datastore;

  if (from->connection == NULL)
    return draw_bare_name (self, from);
  datastore =
      mr_project_find (import->project, MR_OBJECT_DATASTORE,
                       mr_import_printf (import, "%s.%s", from->connection, from->table), &error);
  return datastore != NULL ? draw_source (import, from, datastore)
                           : mr_import_fail_with (import, from->span, error);
}

static MrRelation *
draw_lateral (MrQuery *self, const MrFrom *from)
{
  MrQuery *query = mr_query_open (self, from->select, MR_USE_LATERAL);
  MrNames *names = mr_names_new (self->import);
  MrRelation *relation;

  if (query == NULL || !mr_query_rename (query, from->columns))
    return NULL;
  for (guint i = 0; i < query->results->len; i++)
    {
      MrResult *result = query->results->pdata[i];

      mr_names_add (names, from->alias.text, result->name, mr_query_pin_result (query, result));
    }
  relation = relation_new (self->import, query->flow, names);
  relation->conditions = query->level->conditions;
  relation->lateral = TRUE;
  return relation;
}

static gboolean
sees_columns (const MrQuery *query)
{
  while (query != NULL && query->names->columns->len == 0)
    query = query->level->outer;
  return query != NULL;
}

static MrRelation *
draw_subquery (MrQuery *self, const MrFrom *from)
{
  MrQuery *query;
  MrNames *names;

  if (sees_columns (self))
    {
      const GPtrArray *refs = mr_query_find_refs (self, from->select);

      if (refs == NULL || refs->len > 0)
        return refs != NULL ? draw_lateral (self, from) : NULL;
    }
  query =
      mr_import_select (mr_level_new (self->import, self, MR_USE_TABLE), self->with, from->select);
  if (query == NULL || !mr_query_rename (query, from->columns))
    return NULL;
  names = mr_query_make_table (query, from->alias.text);
  return relation_new (self->import, query->flow, names);
}

MrRelation *
mr_query_draw_table (MrQuery *self, const MrFrom *from, MrNames *before)
{
  if (from->kind == MR_FROM_TABLE)
    return draw_named (self, from);
  self->names = from->lateral ? before : mr_names_new (self->import);
  return draw_subquery (self, from);
}
