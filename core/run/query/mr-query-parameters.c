/* The :parameters of a query. Each becomes a variable that only this query has, so that the planner
 * pushes it down, and the drivers bind it, as they do any other. */
#include "base/mr-names.h"
#include "drivers/mr-location.h"
#include "drivers/mr-sql-scan.h"
#include "model/mr-select-import.h"
#include "run/query/mr-query-private.h"
#include "sql/mr-parse.h"

#define MAX_PARAMETERS 1000

MrProject *
mr_parameters_declare (const MrProject *project, const GArray *parameters, GPtrArray *variables,
                       GError **error)
{
  g_autoptr (MrProject) declared = NULL;

  if (parameters == NULL || parameters->len == 0)
    return mr_project_ref (project);
  if (parameters->len > MAX_PARAMETERS)
    return mr_fail_null (error, MR_ERROR_LIMIT, _ ("A query can have %d parameters at most."),
                         MAX_PARAMETERS);
  declared = mr_project_copy (project);
  for (guint i = 0; i < parameters->len; i++)
    {
      const MrField *parameter = &g_array_index (parameters, MrField, i);
      g_autofree char *type = mr_type_to_string (parameter->type);
      g_autoptr (GString) name = g_string_new (parameter->name);
      MrObject *variable;

      if (!mr_object_check_name (MR_OBJECT_VARIABLE, parameter->name, NULL))
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("“%s” cannot name a parameter. Use letters, digits and "
                                "underscores."),
                             parameter->name);
      /* It must not stand in for a variable that a virtual mapping reads. */
      do
        g_string_prepend (name, "p_");
      while (mr_project_find (declared, MR_OBJECT_VARIABLE, name->str, NULL) != NULL);
      variable = mr_object_new (MR_OBJECT_VARIABLE, name->str);
      mr_properties_set (variable->properties, "type", type);
      mr_project_put (declared, variable);
      g_ptr_array_add (variables, g_strdup (name->str));
    }
  return g_steal_pointer (&declared);
}

static int
find_parameter (const GArray *parameters, const char *name)
{
  for (guint i = 0; i < parameters->len; i++)
    if (mr_name_equal (g_array_index (parameters, MrField, i).name, name))
      return (int) i;
  return -1;
}

/* Where a parameter is in the text that is parsed, and how long it was as typed. */
typedef struct
{
  int start, length, typed;
} Spot;

typedef struct
{
  const GArray *parameters;
  const GPtrArray *variables; /* an item that is NULL stands for a NULL of no type */
  GArray *spots;
  const MrValue *values; /* (nullable) */
  GArray *counts;        /* (nullable) */
} Rewriting;

/* Whether a number of rows comes after @sql. A word in a comment does not count. */
static gboolean
wants_count (const GString *sql)
{
  static const char *const words[] = { "limit", "offset", "first", "next", NULL };
  gsize end = sql->len, start, line;
  g_autofree char *word = NULL;

  while (end > 0 && g_ascii_isspace (sql->str[end - 1]))
    end--;
  for (start = end; start > 0 && g_ascii_isalpha (sql->str[start - 1]);)
    start--;
  word = g_ascii_strdown (sql->str + start, (gssize) (end - start));
  if (!g_strv_contains (words, word))
    return FALSE;
  for (line = start; line > 0 && sql->str[line - 1] != '\n';)
    line--;
  return strchr (sql->str + end, '\n') == NULL
         || g_strstr_len (sql->str + line, (gssize) (start - line), "--") == NULL;
}

/* A plan depends on its limits, so each number has one of its own. */
static gboolean
append_count (const Rewriting *self, guint index, GString *out, GError **error)
{
  const MrField *parameter = &g_array_index (self->parameters, MrField, index);
  const MrValue *value = self->values != NULL ? &self->values[index] : NULL;

  if (parameter->type.kind != MR_KIND_INTEGER
      || (value != NULL && value->kind != MR_KIND_NULL
          && (value->kind != MR_KIND_INTEGER || value->integer < 0)))
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("The parameter “%s” counts rows. Give it a whole number, 0 or more."),
                    parameter->name);
  if (value == NULL && self->counts != NULL)
    g_array_append_val (self->counts, index);
  if (value != NULL && value->kind == MR_KIND_NULL)
    g_string_append (out, " NULL");
  else
    g_string_append_printf (out, " %" G_GINT64_FORMAT " ", value != NULL ? value->integer : 1);
  return TRUE;
}

static gboolean
call_variable (const char *name, GString *out, gpointer data, GError **error)
{
  Rewriting *self = data;
  int index = find_parameter (self->parameters, name);
  Spot spot = { (int) out->len, 0, (int) strlen (name) + 1 };

  if (index < 0)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The parameter “%s” has no value. Give it one, as with --param %s=VALUE."),
                    name, name);
  if (self->variables->pdata[index] == NULL)
    g_string_append (out, " NULL");
  else if (!wants_count (out))
    g_string_append_printf (out, " var('%s')", (char *) self->variables->pdata[index]);
  else if (!append_count (self, (guint) index, out, error))
    return FALSE;
  spot.length = (int) out->len - spot.start;
  g_array_append_val (self->spots, spot);
  return TRUE;
}

/* Returns: the offset in the typed text of @offset, which is the end of a span if @is_end. */
static int
trace_back (const GArray *spots, int offset, gboolean is_end)
{
  int shift = 0;

  for (guint i = 0; i < spots->len && g_array_index (spots, Spot, i).start < offset; i++)
    {
      const Spot *spot = &g_array_index (spots, Spot, i);

      if (offset < spot->start + spot->length)
        return spot->start - shift + (is_end ? spot->typed : 0);
      shift += spot->length - spot->typed;
    }
  return offset - shift;
}

gpointer
mr_query_fail_at (const char *sql, MrSpan where, const GError *cause, GError **error)
{
  g_autofree char *excerpt = NULL;
  guint line = 1;

  if (where.start == where.end)
    return mr_fail_null (error, (MrError) cause->code, "%s", cause->message);
  for (int i = 0; i < where.start; i++)
    line += sql[i] == '\n';
  excerpt = mr_format_excerpt (sql, where);
  mr_fail_null (error, (MrError) cause->code, _ ("Line %u of the query: %s\n%s"), line,
                cause->message, excerpt);
  mr_error_set_place (error, (MrTextPlace){ line, where.start, where.end });
  return NULL;
}

MrMapping *
mr_parameters_import (const MrProject *declared, const char *sql, const GArray *parameters,
                      const GPtrArray *variables, const MrValue *values, GArray *counts,
                      GError **error)
{
  g_autoptr (GArray) spots = g_array_new (FALSE, FALSE, sizeof (Spot));
  g_autofree char *text = mr_sql_replace_parameters (
      sql, MR_SQL_POSTGRESQL, call_variable,
      &(Rewriting){ parameters, variables, spots, values, counts }, error);
  g_autoptr (GError) failure = NULL;
  MrMapping *mapping;
  MrSpan where;

  if (text == NULL)
    return NULL;
  mapping = mr_mapping_draw_select (declared, "query", text, NULL, &where, &failure);
  if (mapping != NULL)
    return mapping;
  if (where.start != where.end)
    where = (MrSpan){ trace_back (spots, where.start, FALSE), trace_back (spots, where.end, TRUE) };
  return mr_query_fail_at (sql, where, failure, error);
}

static gboolean
note_name (const char *name, GString *out, gpointer names, GError **error)
{
  if (!g_ptr_array_find_with_equal_func (names, name, (GEqualFunc) mr_name_equal, NULL))
    g_ptr_array_add (names, g_strdup (name));
  return TRUE;
}

GStrv
mr_query_list_parameters (const char *sql)
{
  GPtrArray *names = g_ptr_array_new ();

  g_free (mr_sql_replace_parameters (sql, MR_SQL_POSTGRESQL, note_name, names, NULL));
  g_ptr_array_add (names, NULL);
  return (GStrv) g_ptr_array_free (names, FALSE);
}

void
mr_query_arguments_free (MrQueryArguments *self)
{
  g_array_unref (self->fields);
  g_clear_pointer (&self->values, mr_batch_free);
  g_free (self);
}

/* Whether @sql can be typed with @fields, of which those without a kind are still open. */
static gboolean
checks_with (const MrProject *project, const char *sql, const GArray *fields)
{
  g_autoptr (GPtrArray) variables = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (MrProject) declared = mr_parameters_declare (project, fields, variables, NULL);
  g_autoptr (MrMapping) mapping = NULL;

  for (guint i = 0; i < variables->len; i++)
    if (g_array_index (fields, MrField, i).type.kind == MR_KIND_NULL)
      g_clear_pointer (&variables->pdata[i], g_free);
  if (declared != NULL)
    mapping = mr_parameters_import (declared, sql, fields, variables, NULL, NULL, NULL);
  return mapping != NULL;
}

static MrType
type_for (MrKind kind, const char *text)
{
  const char *point = text != NULL ? strchr (text, '.') : NULL;
  g_autofree char *name = g_strdup_printf (
      "decimal(38,%d)", point != NULL ? (int) MIN (strspn (point + 1, "0123456789"), 38) : 0);
  MrType type = mr_type_of (kind);

  if (kind == MR_KIND_DECIMAL)
    mr_type_parse (name, &type, NULL);
  return type;
}

/* Where the value fits no type that its use allows, it gets one of those, for the error to name. */
static void
guess_type (const MrProject *project, const char *sql, GArray *fields, MrField *field,
            const char *text, GTimeZone *zone)
{
  /* The narrower come first, so that it is the value that is converted, and not a column. */
  static const MrKind kinds[] = {
    MR_KIND_TEXT,    MR_KIND_INTEGER, MR_KIND_DECIMAL,   MR_KIND_FLOAT,
    MR_KIND_BOOLEAN, MR_KIND_DATE,    MR_KIND_TIMESTAMP, MR_KIND_TIMESTAMPTZ,
    MR_KIND_TIME,    MR_KIND_UUID,    MR_KIND_JSON,      MR_KIND_BYTES,
  };

  for (int fitting = TRUE; fitting >= FALSE; fitting--)
    for (gsize i = 0; i < G_N_ELEMENTS (kinds); i++)
      {
        MrScratch scratch;
        MrValue value;

        field->type = type_for (kinds[i], text);
        if (fitting
                == (text == NULL
                    || mr_value_parse (field->type, text, strlen (text), zone, &scratch, &value,
                                       NULL))
            && checks_with (project, sql, fields))
          return;
      }
  field->type = mr_type_of (MR_KIND_TEXT);
}

static gboolean
add_setting (MrQueryArguments *self, const char *setting, GStrv used, GError **error)
{
  g_autofree char *name = g_strndup (setting, strcspn (setting, "="));
  char *colon = strchr (name, ':');
  MrType type = mr_type_of (MR_KIND_NULL);
  gboolean is_used = FALSE;

  if (colon != NULL)
    *colon = '\0';
  for (guint i = 0; used[i] != NULL; i++)
    is_used |= mr_name_equal (used[i], name);
  if (!is_used)
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("The query has no parameter “%s”. Write :%s where its value belongs."), name,
                    name);
  if (find_parameter (self->fields, name) >= 0)
    return mr_fail (error, MR_ERROR_EXISTS, _ ("The parameter “%s” has two values. Give it one."),
                    name);
  if (colon != NULL && !mr_type_parse (colon + 1, &type, error))
    {
      g_prefix_error (error, _ ("Parameter “%s”: "), name);
      return FALSE;
    }
  mr_fields_add (self->fields, name, type);
  return TRUE;
}

MrQueryArguments *
mr_query_arguments_parse (MrQueryEngine *engine, const char *sql, const char *const *settings,
                          GError **error)
{
  g_autoptr (MrQueryArguments) self = g_new0 (MrQueryArguments, 1);
  g_autoptr (GTimeZone) zone = mr_context_dup_zone (engine->project, engine->run.context, error);
  g_auto (GStrv) used = mr_query_list_parameters (sql);
  MrValue *values;

  self->fields = mr_fields_new ();
  if (zone == NULL)
    return NULL;
  for (guint i = 0; settings[i] != NULL; i++)
    if (!add_setting (self, settings[i], used, error))
      return NULL;
  self->values = mr_batch_new (self->fields->len);
  values = mr_batch_add_row (self->values);
  for (guint i = 0; settings[i] != NULL; i++)
    {
      MrField *field = &g_array_index (self->fields, MrField, i);
      const char *equals = strchr (settings[i], '=');
      const char *text = equals != NULL ? equals + 1 : NULL;
      MrScratch scratch;

      if (field->type.kind == MR_KIND_NULL)
        guess_type (engine->project, sql, self->fields, field, text, zone);
      values[i] = (MrValue){ .kind = MR_KIND_NULL };
      if (text != NULL
          && !mr_value_parse (field->type, text, strlen (text), zone, &scratch, &values[i], error))
        {
          g_prefix_error (error, _ ("Parameter “%s”: "), field->name);
          return NULL;
        }
      mr_batch_keep (self->values, &values[i]);
    }
  return g_steal_pointer (&self);
}
