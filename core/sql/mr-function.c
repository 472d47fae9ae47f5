#include "base/mr-names.h"
#include "sql/mr-function-table.h"

typedef struct
{
  const char *name, *other;
} NamePair;

static const MrFunctionCategory categories[] = {
  { N_ ("Conditions and choices"), mr_functions_logic },
  { N_ ("Arithmetic"), mr_functions_arithmetic },
  { N_ ("Numbers"), mr_functions_number },
  { N_ ("Text"), mr_functions_text },
  { N_ ("Patterns"), mr_functions_pattern },
  { N_ ("Dates and times"), mr_functions_time },
  { N_ ("Formats"), mr_functions_format },
  { N_ ("Hashes and bytes"), mr_functions_bytes },
  { N_ ("JSON"), mr_functions_json },
  { N_ ("Aggregates"), mr_functions_aggregate },
  { N_ ("Window functions"), mr_functions_window },
  { NULL },
};

static const NamePair aliases[] = {
  { "ceiling", "ceil" },
  { "char_length", "length" },
  { "character_length", "length" },
  { "current_timestamp", "now" },
  { "every", "bool_and" },
  { "jsonb_agg", "json_agg" },
  { "jsonb_array_length", "json_array_length" },
  { "jsonb_build_array", "json_build_array" },
  { "jsonb_build_object", "json_build_object" },
  { "jsonb_extract_path", "json_extract_path" },
  { "jsonb_extract_path_text", "json_extract_path_text" },
  { "jsonb_object_agg", "json_object_agg" },
  { "jsonb_typeof", "json_typeof" },
  { "log10", "log" },
  { "pow", "power" },
  { "statement_timestamp", "now" },
  { "stddev", "stddev_samp" },
  { "strpos", "position" },
  { "to_jsonb", "to_json" },
  { "transaction_timestamp", "now" },
  { "variance", "var_samp" },
};

/* What people know from other databases, and how PostgreSQL says it. */
static const NamePair habits[] = {
  { "add_months", "d + n * interval '1 month'" },
  { "any_value", "min(a)" },
  { "array_agg", "json_agg(a)" },
  { "charindex", "position(part IN text)" },
  { "count_if", "count(*) FILTER (WHERE condition)" },
  { "countif", "count(*) FILTER (WHERE condition)" },
  { "curdate", "current_date" },
  { "date_add", "d + interval '1 day'" },
  { "date_diff", "later::date - earlier::date" },
  { "date_format", "to_char(d, 'YYYY-MM-DD')" },
  { "date_sub", "d - interval '1 day'" },
  { "dateadd", "d + interval '1 day'" },
  { "datediff", "later::date - earlier::date" },
  { "datepart", "extract(year FROM d)" },
  { "datetime", "a::timestamp" },
  { "day", "extract(day FROM d)" },
  { "dayofweek", "extract(dow FROM d)" },
  { "from_unixtime", "to_timestamp(seconds)" },
  { "getdate", "now()" },
  { "group_concat", "string_agg(text, ',')" },
  { "hex", "encode(bytes, 'hex')" },
  { "hour", "extract(hour FROM t)" },
  { "if", "CASE WHEN condition THEN a ELSE b END" },
  { "iff", "CASE WHEN condition THEN a ELSE b END" },
  { "ifnull", "coalesce(a, b)" },
  { "iif", "CASE WHEN condition THEN a ELSE b END" },
  { "instr", "position(part IN text)" },
  { "isnull", "coalesce(a, b)" },
  { "json_extract", "json #>> '{a,b}'" },
  { "json_group_array", "json_agg(a)" },
  { "json_value", "json #>> '{a,b}'" },
  { "julianday", "later::date - earlier::date" },
  { "last_day", "(date_trunc('month', d) + interval '1 month - 1 day')::date" },
  { "lcase", "lower(text)" },
  { "len", "length(text)" },
  { "listagg", "string_agg(text, ',')" },
  { "locate", "position(part IN text)" },
  { "median", "percentile_cont(0.5) WITHIN GROUP (ORDER BY x)" },
  { "month", "extract(month FROM d)" },
  { "nvl", "coalesce(a, b)" },
  { "nvl2", "CASE WHEN a IS NOT NULL THEN b ELSE c END" },
  { "printf", "format('%s', a)" },
  { "regexp_extract", "regexp_substr(text, regex)" },
  { "regexp_match", "regexp_substr(text, regex)" },
  { "regexp_matches", "regexp_substr(text, regex)" },
  { "safe_divide", "a / nullif(b, 0)" },
  { "str_to_date", "to_date(text, 'YYYY-MM-DD')" },
  { "strftime", "to_char(d, 'YYYY-MM-DD')" },
  { "timestampdiff", "extract(epoch FROM later - earlier)" },
  { "total", "coalesce(sum(x), 0)" },
  { "truncate", "trunc(x, places)" },
  { "ucase", "upper(text)" },
  { "unix_timestamp", "extract(epoch FROM t)" },
  { "unixepoch", "extract(epoch FROM t)" },
  { "year", "extract(year FROM d)" },
};

static const char *const volatile_names[] = {
  "clock_timestamp", "currval",          "gen_random_uuid",
  "newid",           "nextval",          "rand",
  "random",          "setseed",          "uuid",
  "timeofday",       "uuid_generate_v4", NULL,
};

/* In the order of MrKind. */
static const char kind_letters[] = " binftydhszujv";

const MrFunctionCategory *
mr_function_get_categories (void)
{
  return categories;
}

static gpointer
build_index (gpointer unused)
{
  GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);

  for (const MrFunctionCategory *category = categories; category->title != NULL; category++)
    for (const MrFunction *row = category->functions; row->name != NULL; row++)
      if (!g_hash_table_contains (index, row->name))
        g_hash_table_insert (index, (gpointer) row->name, (gpointer) row);
  for (gsize i = 0; i < G_N_ELEMENTS (aliases); i++)
    g_hash_table_insert (index, (gpointer) aliases[i].name,
                         g_hash_table_lookup (index, aliases[i].other));
  return index;
}

const MrFunction *
mr_function_find (const char *name)
{
  static GOnce once = G_ONCE_INIT;

  return g_hash_table_lookup (g_once (&once, build_index, NULL), name);
}

const MrFunction *
mr_function_next (const MrFunction *self)
{
  return g_strcmp0 (self[1].name, self->name) == 0 ? self + 1 : NULL;
}

GPtrArray *
mr_function_list_names (void)
{
  GPtrArray *names = g_ptr_array_new ();

  for (const MrFunctionCategory *category = categories; category->title != NULL; category++)
    for (const MrFunction *row = category->functions; row->name != NULL; row++)
      if (row->help != NULL && !(row->flags & MR_FUNCTION_OPERATOR))
        g_ptr_array_add (names, (gpointer) row->name);
  for (gsize i = 0; i < G_N_ELEMENTS (aliases); i++)
    g_ptr_array_add (names, (gpointer) aliases[i].name);
  return names;
}

GPtrArray *
mr_function_list_aliases (const MrFunction *self)
{
  GPtrArray *names = g_ptr_array_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (aliases); i++)
    if (g_str_equal (aliases[i].other, self->name))
      g_ptr_array_add (names, (gpointer) aliases[i].name);
  return names;
}

char *
mr_function_explain_missing (const char *name)
{
  g_autoptr (GPtrArray) names = NULL;
  g_autofree char *suggestion = NULL;

  if (g_strv_contains (volatile_names, name))
    return g_strdup_printf (
        _ ("Function “%s” gives a new value each time, so two loads of the same "
           "rows would differ. Derive the value from the row, as in "
           "md5(id::text), or use now()."),
        name);
  for (gsize i = 0; i < G_N_ELEMENTS (habits); i++)
    if (g_str_equal (habits[i].name, name))
      return g_strdup_printf (
          _ ("There is no function “%s”. Expressions follow PostgreSQL: write %s."), name,
          habits[i].other);
  if (!g_ascii_isalpha (name[0]))
    return g_strdup_printf (_ ("There is no operator or function “%s”."), name);

  names = mr_function_list_names ();
  suggestion = mr_name_suggest (names, NULL, name);
  return g_strdup_printf (_ ("There is no function “%s”.%s"), name, suggestion);
}

gboolean
mr_function_takes (const MrFunction *self, guint n_args)
{
  const char *text = self->signature;
  gsize needed = strcspn (text, "?+:");
  gsize optional = text[needed] == '?' ? strcspn (text + needed + 1, "+:") : 0;

  return n_args >= needed && (n_args <= needed + optional || strchr (text, '+') != NULL);
}

char
mr_function_get_parameter (const MrFunction *self, guint index)
{
  char letter = '*';

  for (const char *p = self->signature; *p != ':' && *p != '+'; p++)
    {
      if (*p == '?')
        continue;
      letter = *p;
      if (index-- == 0)
        break;
    }
  return letter;
}

char
mr_function_get_result (const MrFunction *self)
{
  return self->signature[strlen (self->signature) - 1];
}

MrKind
mr_kind_from_letter (char letter)
{
  const char *found = strchr (kind_letters, letter);

  return found != NULL ? (MrKind) (found - kind_letters) : MR_KIND_NULL;
}

static const char *
name_letter (char letter)
{
  MrKind kind = mr_kind_from_letter (letter);

  return kind != MR_KIND_NULL ? mr_kind_get_name (kind) : "any";
}

char *
mr_function_format_signature (const MrFunction *self)
{
  GString *out = g_string_new ("(");

  for (const char *p = self->signature; *p != ':'; p++)
    {
      if (*p == '?')
        g_string_append_c (out, '[');
      else if (*p == '+')
        g_string_append (out, "…");
      else
        g_string_append_printf (out, "%s%s", out->len > 2 ? ", " : "", name_letter (*p));
    }
  g_string_append_printf (out, "%s) → %s", strchr (self->signature, '?') != NULL ? "]" : "",
                          name_letter (mr_function_get_result (self)));
  return g_string_free (out, FALSE);
}

gint64
mr_recursion_get_limit (void)
{
  const char *chosen = g_getenv ("MILLRACE_RECURSION_ROWS");

  return chosen != NULL ? g_ascii_strtoll (chosen, NULL, 10) : 50000000;
}

char *
mr_recursion_explain_limit (const char *name)
{
  return g_strdup_printf (
      "The recursion “%s” has passed the limit of %lld rows, and may never end. "
      "Look for a cycle in the data, add a condition that stops it, or raise "
      "MILLRACE_RECURSION_ROWS.",
      name, (long long) mr_recursion_get_limit ());
}
