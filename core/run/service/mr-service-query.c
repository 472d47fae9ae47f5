#include "run/service/mr-service-query.h"

#include "base/mr-names.h"
#include "run/http/mr-json-scan.h"
#include "sql/mr-parse.h"

/* A longer place in the order would not fit in a URL. */
#define MAX_AFTER 2048
#define MAX_FILTERS 100
#define MAX_SEEK_COLUMNS 16
#define MAX_SEPARATE_COLUMNS 6

typedef struct
{
  const MrColumn *column;
  gboolean descends;
  guint slot; /* among the selected columns */
} Term;

enum
{
  FILTER_EQ,
  FILTER_IN = 7,
  FILTER_NOT_IN,
  FILTER_NULL,
};

static const MrFilterSpec filters[] = {
  [FILTER_EQ] = { "eq", "=", "equals this" },
  { "ne", "<>", "is neither this nor NULL" },
  { "lt", "<", "is less than this" },
  { "le", "<=", "is at most this" },
  { "gt", ">", "is greater than this" },
  { "ge", ">=", "is at least this" },
  { "like", "LIKE", "matches this pattern, with % and _" },
  [FILTER_IN] = { "in", "IN", "is in this list, which is written as a line of CSV" },
  [FILTER_NOT_IN] = { "notin", "NOT IN", "is neither in this list nor NULL" },
  [FILTER_NULL] = { "null", NULL, "is NULL (true), or is not (false)" },
  { NULL },
};

const MrFilterSpec *
mr_filter_get_specs (void)
{
  return filters;
}

/* JSON has neither equality nor an order, but its text has. */
static void
append_operand (GString *out, const MrColumn *column)
{
  g_autofree char *name = mr_format_column ("t", column->name);

  g_string_append_printf (out, column->type.kind == MR_KIND_JSON ? "CAST(%s AS text)" : "%s", name);
}

static gboolean
bind_value (MrServiceQuery *self, const MrColumn *column, const char *text, gsize length,
            GError **error)
{
  MrType type = mr_type_of (column->type.kind == MR_KIND_JSON ? MR_KIND_TEXT : column->type.kind);
  g_autoptr (GError) cause = NULL;
  MrScratch scratch;
  MrValue value;
  char name[16];

  if (self->parameters->len >= MR_SERVICE_MAX_VALUES)
    return mr_fail (error, MR_ERROR_USAGE, _ ("A request can have %d values at most."),
                    MR_SERVICE_MAX_VALUES);
  if (!mr_value_parse (type, text, length, self->zone, &scratch, &value, &cause))
    return mr_fail (error, MR_ERROR_USAGE, _ ("Column “%s”: %s"), column->name, cause->message);
  if (value.kind == MR_KIND_DECIMAL)
    {
      MrValue fitted;

      /* In the column's own type, a source can use its index. */
      if (column->type.precision > 0
          && mr_value_fit (&value, column->type, &scratch, &fitted, NULL))
        {
          value = fitted;
          type = column->type;
        }
      else
        type = mr_type_decimal (MR_DECIMAL_MAX_DIGITS, value.scale);
    }
  g_snprintf (name, sizeof name, "p%u", self->parameters->len);
  mr_fields_add (self->parameters, name, type);
  mr_batch_copy_row (self->values, &value);
  return TRUE;
}

/* Unlike a list of names, it keeps spaces and empty items. */
static gboolean
add_list (MrServiceQuery *self, const MrColumn *column, const char *list, GError **error)
{
  g_autoptr (GString) item = g_string_new (NULL);

  for (const char *p = list;; p++)
    {
      gboolean quoted = *p == '"';

      g_string_truncate (item, 0);
      for (p += quoted; *p != '\0' && (quoted || *p != ','); p++)
        if (quoted && *p == '"' && p[1] != '"')
          quoted = FALSE;
        else
          g_string_append_c (item, quoted && *p == '"' ? *++p : *p);
      if (quoted)
        return mr_fail (error, MR_ERROR_USAGE, _ ("The list for “%s” ends within quotes."),
                        column->name);
      if (!bind_value (self, column, item->str, item->len, error))
        return FALSE;
      g_string_append_printf (self->condition, ":p%u%c", self->parameters->len - 1,
                              *p == ',' ? ',' : ')');
      if (*p == '\0')
        return TRUE;
    }
}

static gboolean
parse_flag (const char *name, const char *text, gboolean *out_flag, GError **error)
{
  *out_flag = g_str_equal (text, "true");
  return *out_flag || g_str_equal (text, "false")
         || mr_fail (error, MR_ERROR_USAGE, _ ("“%s” takes true or false."), name);
}

/* Returns: (nullable): the column that @name has before a last “.@suffix”. */
static const MrColumn *
find_before (const MrServiceQuery *self, const char *name, const char *suffix)
{
  const char *dot = strrchr (name, '.');
  g_autofree char *stem = NULL;

  if (dot == NULL || !g_str_equal (dot + 1, suffix))
    return NULL;
  stem = g_strndup (name, (gsize) (dot - name));
  return mr_datastore_find_column (self->service->shown, stem);
}

/* A source finds this fault only at a row that matches up to there, be it one that is hidden. */
static gboolean
ends_in_escape (const char *pattern)
{
  for (; *pattern != '\0'; pattern++)
    if (*pattern == '\\' && *++pattern == '\0')
      return TRUE;
  return FALSE;
}

static gboolean
add_filter (MrServiceQuery *self, const char *name, const char *text, GError **error)
{
  const MrColumn *column = NULL;
  gboolean is_null;
  guint kind = 0;

  while (filters[kind].name != NULL
         && (column = find_before (self, name, filters[kind].name)) == NULL)
    kind++;
  if (column == NULL && (column = mr_service_find_column (self->service, name, error)) == NULL)
    return FALSE;
  if (filters[kind].name == NULL)
    kind = FILTER_EQ;
  if (self->n_filters++ >= MAX_FILTERS)
    return mr_fail (error, MR_ERROR_USAGE, _ ("A request can have %d filters at most."),
                    MAX_FILTERS);
  append_operand (g_string_append (self->condition, self->condition->len > 0 ? " AND " : ""),
                  column);
  if (kind == FILTER_NULL)
    {
      if (!parse_flag (name, text, &is_null, error))
        return FALSE;
      g_string_append (self->condition, is_null ? " IS NULL" : " IS NOT NULL");
      return TRUE;
    }
  if (g_str_equal (filters[kind].name, "like") && column->type.kind != MR_KIND_TEXT)
    return mr_fail (error, MR_ERROR_USAGE, _ ("Column “%s” is not text, so it takes no pattern."),
                    column->name);
  if (g_str_equal (filters[kind].name, "like") && ends_in_escape (text))
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("The pattern for “%s” ends in a lone backslash. Double it."), column->name);
  g_string_append_printf (self->condition, " %s ", filters[kind].sql);
  if (kind == FILTER_IN || kind == FILTER_NOT_IN)
    {
      g_string_append_c (self->condition, '(');
      return add_list (self, column, text, error);
    }
  if (kind == FILTER_EQ)
    g_ptr_array_add (self->equal, (gpointer) column);
  g_string_append_printf (self->condition, ":p%u", self->parameters->len);
  return bind_value (self, column, text, strlen (text), error);
}

static void
add_term (MrServiceQuery *self, const MrColumn *column, gboolean descends)
{
  for (guint i = 0; i < self->order->len; i++)
    if (g_array_index (self->order, Term, i).column == column)
      return;
  g_array_append_vals (self->order, &(Term){ column, descends }, 1);
}

static gboolean
add_names (MrServiceQuery *self, const char *list, gboolean orders, GError **error)
{
  g_auto (GStrv) names = mr_name_list_parse (list);

  if (names[0] == NULL)
    return mr_fail (error, MR_ERROR_USAGE, _ ("A list of columns is empty. Name one at least."));
  for (guint i = 0; names[i] != NULL; i++)
    {
      const MrColumn *column = orders ? find_before (self, names[i], "desc") : NULL;
      gboolean descends = column != NULL;

      if (column == NULL && orders)
        column = find_before (self, names[i], "asc");
      if (column == NULL
          && (column = mr_service_find_column (self->service, names[i], error)) == NULL)
        return FALSE;
      if (orders)
        add_term (self, column, descends);
      else if (!g_ptr_array_find (self->columns, column, NULL))
        g_ptr_array_add (self->columns, (gpointer) column);
    }
  return TRUE;
}

static gboolean
parse_count (const char *name, const char *text, guint least, guint64 most, guint64 *out_count,
             GError **error)
{
  return g_ascii_string_to_unsigned (text, 10, least, most, out_count, NULL)
         || mr_fail (error, MR_ERROR_USAGE, _ ("“%s” takes a number from %u to %llu."), name, least,
                     (unsigned long long) most);
}

static gboolean
add_argument (MrServiceQuery *self, const char *name, const char *text, GError **error)
{
  static const char *const options[] = {
    "_columns", "_order", "_nulls_low",   "_limit", "_offset",
    "_after",   "_fresh", "_spreadsheet", NULL,
  };
  guint64 limit;

  if (!g_str_equal (name, "_offset") && !g_str_equal (name, "_after"))
    {
      g_string_append_uri_escaped (self->kept, name, NULL, FALSE);
      g_string_append_uri_escaped (g_string_append_c (self->kept, '='), text, NULL, FALSE);
      g_string_append_c (self->kept, '&');
    }
  if (!g_strv_contains (options, name))
    return add_filter (self, name, text, error);
  self->has_options = TRUE;
  if (g_str_equal (name, "_columns") || g_str_equal (name, "_order"))
    return add_names (self, text, g_str_equal (name, "_order"), error);
  if (g_str_equal (name, "_offset"))
    return parse_count (name, text, 0, G_MAXINT64 / 2, &self->offset, error);
  if (g_str_equal (name, "_after"))
    {
      mr_set_string (&self->after, text);
      return TRUE;
    }
  if (!g_str_equal (name, "_limit"))
    return parse_flag (name, text,
                       g_str_equal (name, "_fresh")         ? &self->fresh
                       : g_str_equal (name, "_spreadsheet") ? &self->spreadsheet
                                                            : &self->nulls_low,
                       error);
  if (!parse_count (name, text, 1, self->service->max_rows, &limit, error))
    return FALSE;
  self->limit = (guint) limit;
  self->has_limit = TRUE;
  return TRUE;
}

/* Whether a row's values tell exactly where it is in the order. A quotient is rounded on its way.
 */
static gboolean
can_seek (const MrServiceQuery *self)
{
  for (guint i = 0; i < self->order->len; i++)
    {
      MrType type = g_array_index (self->order, Term, i).column->type;

      if (type.kind == MR_KIND_DECIMAL && type.scale == MR_SCALE_ANY)
        return FALSE;
    }
  return self->service->key->len > 0 && self->order->len <= MAX_SEEK_COLUMNS;
}

static gboolean
has_nulls_last (const MrServiceQuery *self, const Term *term)
{
  return term->descends == self->nulls_low;
}

static gboolean
keep_place (guint depth, const char *key, const MrValue *value, gpointer place, GError **error)
{
  if (value != NULL && depth == 1)
    mr_batch_copy_row (place, value);
  return TRUE;
}

/* Whether it is ordered by the key alone, which is likely to have an index. */
static gboolean
follows_key (const MrServiceQuery *self)
{
  return self->order->len == self->service->key->len && self->order->len <= MAX_SEPARATE_COLUMNS;
}

/* Adds the ranges of the rows that meet @ties and come after @value in @term. Then narrows @ties to
 * those that have @value. */
static gboolean
add_ranges (MrServiceQuery *self, const Term *term, const MrValue *value, GString *ties,
            GError **error)
{
  g_autoptr (GString) name = g_string_new (NULL);
  guint number = self->parameters->len;
  gboolean is_first = ties->len == 0, nulls_follow = has_nulls_last (self, term);
  char beyond = term->descends ? '<' : '>';

  append_operand (name, term->column);
  g_string_append_printf (ties, "%s%s", is_first ? "" : " AND ", name->str);
  if (value->kind == MR_KIND_NULL)
    {
      if (!nulls_follow)
        g_ptr_array_add (self->ranges, g_strconcat (ties->str, " IS NOT NULL", NULL));
      g_string_append (ties, " IS NULL");
      return TRUE;
    }
  g_ptr_array_add (self->ranges, g_strdup_printf ("%s %c :p%u", ties->str, beyond, number));
  if (nulls_follow && !term->column->required)
    g_ptr_array_add (self->ranges, g_strconcat (ties->str, " IS NULL", NULL));
  /* It follows from the ranges, but an index can serve it where they are joined by OR. */
  else if (is_first && self->order->len > 1 && !follows_key (self))
    g_string_append_printf (self->condition, "%s%s %c= :p%u",
                            self->condition->len > 0 ? " AND " : "", name->str, beyond, number);
  g_string_append_printf (ties, " = :p%u", number);
  return bind_value (self, term->column, value->text, value->length, error);
}

static gboolean
add_seek (MrServiceQuery *self, GError **error)
{
  g_autofree char *base64 =
      g_strdelimit (g_strdelimit (g_strdup (self->after), "-", '+'), "_", '/');
  g_autoptr (MrBatch) place = mr_batch_new (1);
  g_autoptr (GString) ties = g_string_new (NULL);
  guint n_earlier = self->parameters->len;
  gsize length;
  g_autofree char *json = (char *) g_base64_decode (base64, &length);

  if (!can_seek (self) || !mr_json_scan (json, length, 1, keep_place, place, NULL)
      || place->n_rows != self->order->len)
    return mr_fail (error, MR_ERROR_USAGE,
                    _ ("“_after” is not from a reply with this order. Start at the first page."));
  for (guint i = 0; i < self->order->len; i++)
    if (!add_ranges (self, &g_array_index (self->order, Term, i), &place->values[i], ties, error))
      return FALSE;
  self->any_order &= self->parameters->len - n_earlier == self->order->len;
  if (self->ranges->len == 0)
    g_ptr_array_add (self->ranges, g_strdup ("false"));
  return TRUE;
}

/* The key, or else all columns, break the ties, so that pages neither overlap nor leave gaps. */
static gboolean
complete (MrServiceQuery *self, GError **error)
{
  const MrService *service = self->service;
  const GPtrArray *rest = service->key->len > 0 ? service->key : service->shown->columns;

  if (self->columns->len == 0)
    g_ptr_array_extend (self->columns, service->shown->columns, NULL, NULL);
  self->n_shown = self->columns->len;
  self->any_order = self->order->len == 0;
  for (guint i = 0; i < rest->len; i++)
    add_term (self, rest->pdata[i], FALSE);
  for (guint i = 0; can_seek (self) && i < self->order->len; i++)
    {
      Term *term = &g_array_index (self->order, Term, i);

      if (g_ptr_array_find (self->columns, term->column, &term->slot))
        continue;
      term->slot = self->columns->len;
      g_ptr_array_add (self->columns, (gpointer) term->column);
    }
  return self->after == NULL || add_seek (self, error);
}

MrServiceQuery *
mr_service_query_new (const MrService *service, const char *arguments, GTimeZone *zone,
                      GError **error)
{
  g_autoptr (MrServiceQuery) self = g_new (MrServiceQuery, 1);
  g_autoptr (GError) failure = NULL;
  GUriParamsIter iter;

  *self = (MrServiceQuery){ .service = service,
                            .zone = zone,
                            .columns = g_ptr_array_new (),
                            .order = g_array_new (FALSE, FALSE, sizeof (Term)),
                            .condition = g_string_new (NULL),
                            .ranges = g_ptr_array_new_null_terminated (1, g_free, TRUE),
                            .parameters = mr_fields_new (),
                            .values = mr_batch_new (1),
                            .equal = g_ptr_array_new (),
                            .limit = service->max_rows,
                            .kept = g_string_new (NULL) };
  g_uri_params_iter_init (&iter, arguments != NULL ? arguments : "", -1, "&",
                          G_URI_PARAMS_WWW_FORM);
  for (;;)
    {
      g_autofree char *name = NULL;
      g_autofree char *text = NULL;

      if (!g_uri_params_iter_next (&iter, &name, &text, &failure))
        break;
      if (!add_argument (self, name, text, error))
        return NULL;
    }
  if (failure != NULL)
    return mr_fail_null (error, MR_ERROR_USAGE,
                         _ ("The arguments must be NAME=VALUE, joined by &, in percent-encoded "
                            "UTF-8."));
  return complete (self, error) ? g_steal_pointer (&self) : NULL;
}

void
mr_service_query_free (MrServiceQuery *self)
{
  g_ptr_array_unref (self->columns);
  g_array_unref (self->order);
  g_string_free (self->condition, TRUE);
  g_ptr_array_unref (self->ranges);
  g_array_unref (self->parameters);
  mr_batch_free (self->values);
  g_ptr_array_unref (self->equal);
  g_string_free (self->kept, TRUE);
  g_free (self->after);
  g_free (self);
}

gboolean
mr_service_query_is_keyed (const MrServiceQuery *self)
{
  const GPtrArray *key = self->service->key;

  for (guint i = 0; i < key->len; i++)
    if (!g_ptr_array_find (self->equal, key->pdata[i], NULL))
      return FALSE;
  return key->len > 0;
}

/* Up to the word FROM. */
static void
append_select (const MrServiceQuery *self, GString *sql)
{
  g_string_append (sql, "SELECT ");
  for (guint i = 0; i < self->columns->len; i++)
    {
      g_autofree char *name = mr_format_column ("t", mr_column_get_name (self->columns->pdata[i]));

      g_string_append (g_string_append (sql, i > 0 ? ", " : ""), name);
    }
  g_string_append (sql, " FROM ");
}

static void
append_rows (const MrServiceQuery *self, const char *range, GString *sql)
{
  gboolean filtered = self->condition->len > 0;

  append_select (self, sql);
  g_string_append_printf (sql, "%s AS t%s%s", self->service->table, filtered ? " WHERE " : "",
                          self->condition->str);
  if (*range != '\0')
    g_string_append_printf (sql, " %s (%s)", filtered ? "AND" : "WHERE", range);
}

static void
append_page (const MrServiceQuery *self, GString *sql)
{
  for (guint i = 0; i < self->order->len; i++)
    {
      const Term *term = &g_array_index (self->order, Term, i);

      append_operand (g_string_append (sql, i > 0 ? ", " : " ORDER BY "), term->column);
      g_string_append (sql, term->descends ? " DESC" : "");
      if (self->nulls_low && !term->column->required)
        g_string_append (sql, has_nulls_last (self, term) ? " NULLS LAST" : " NULLS FIRST");
    }
  g_string_append_printf (sql, " LIMIT %u", self->limit + 1);
}

/* Under OR, an index is searched by its first column only. Each page would then pass over all
 * earlier rows that tie there, so each range gets a SELECT of its own. */
static void
append_ranges_apart (const MrServiceQuery *self, GString *sql)
{
  append_select (self, sql);
  for (guint i = 0; i < self->ranges->len; i++)
    {
      append_rows (self, self->ranges->pdata[i],
                   g_string_append (sql, i > 0 ? ") UNION ALL (" : "(("));
      append_page (self, sql);
    }
  g_string_append (sql, ")) AS t");
}

static char *
dup_sql (const MrServiceQuery *self, gboolean seeks)
{
  g_autofree char *any_range = g_strjoinv (" OR ", (char **) self->ranges->pdata);
  GString *sql = g_string_new (NULL);

  if (seeks && self->ranges->len > 1 && follows_key (self) && self->offset == 0)
    append_ranges_apart (self, sql);
  else
    append_rows (self, seeks ? any_range : "", sql);
  if (!mr_service_query_is_keyed (self) || self->offset > 0)
    append_page (self, sql);
  if (self->offset > 0)
    g_string_append_printf (sql, " OFFSET %" G_GUINT64_FORMAT, self->offset);
  return g_string_free (sql, FALSE);
}

MrPrepared *
mr_service_query_prepare (const MrServiceQuery *self, MrQueryEngine *engine, GError **error)
{
  g_autofree char *sql = dup_sql (self, TRUE);
  MrPrepared *page = NULL;

  if (self->any_order && follows_key (self) && !mr_service_query_is_keyed (self))
    {
      g_autofree char *all = dup_sql (self, FALSE);

      page = mr_query_engine_prepare_page (engine, all, self->parameters,
                                           self->after != NULL ? self->order->len : 0);
    }
  return page != NULL ? page : mr_query_engine_prepare (engine, sql, self->parameters, error);
}

char *
mr_service_query_dup_next (const MrServiceQuery *self, const MrValue *last)
{
  g_autoptr (GString) json = g_string_new (NULL);
  GString *next = g_string_new (self->kept->str);

  for (guint i = 0; can_seek (self) && i < self->order->len; i++)
    mr_json_append_value (g_string_append_c (json, i > 0 ? ',' : '['),
                          &last[g_array_index (self->order, Term, i).slot]);
  if (json->len > 0 && g_string_append_c (json, ']')->len <= MAX_AFTER)
    {
      g_autofree char *after = g_base64_encode ((guchar *) json->str, json->len);

      g_string_append (next, "_after=");
      g_string_append_uri_escaped (next, g_strdelimit (g_strdelimit (after, "+", '-'), "/", '_'),
                                   NULL, FALSE);
      return g_string_free (next, FALSE);
    }
  if (self->after != NULL)
    {
      g_string_append_uri_escaped (g_string_append (next, "_after="), self->after, NULL, FALSE);
      g_string_append_c (next, '&');
    }
  g_string_append_printf (next, "_offset=%" G_GUINT64_FORMAT, self->offset + self->limit);
  return g_string_free (next, FALSE);
}
