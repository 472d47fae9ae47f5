#include "edge-cases.h"

#include "sql/mr-function.h"

#define MAX_VALUES 32
#define MAX_ARGS 8

/* Each list ends with NULL, which is a value too. */
static const struct
{
  const char *type;
  const char *values[MAX_VALUES];
} edges[] = {
  { "boolean", { "true", "false" } },
  { "integer",
    { "0", "1", "-1", "2", "3", "-2", "12", "31", "64", "2024", "9007199254740993",
      "9223372036854775807", "-9223372036854775808" } },
  { "decimal(10,2)", { "0", "0.5", "-2.5", "1", "7", "99999999.99", "-0.01" } },
  { "decimal(38,18)",
    { "70123456789.000000000000000321", "0.999999999999999499",
      "99999999999999999999.999999999999999999", "-3" } },
  { "decimal(38,0)", { "9223372036854775808", "10000000000000000000000000000000000" } },
  { "decimal", { "0.333333333333333", "-1.5", "100", "0.00000001" } },
  { "float",
    { "0", "0.1", "0.5", "-2.5", "3", "1e-7", "1.0000000000000055", "1234567890123456.8", "1e15",
      "9223372036854775808", "1e100", "1.5e-50", "Infinity" } },
  { "text",
    { "",
      " ",
      "a",
      "A",
      "a ",
      "ab,b,,ab",
      ",",
      "ß İǅſ𐐨ΑΣ",
      "it's \\ 50%_$1#",
      "a\nb",
      "12",
      " -7\t",
      "1.255",
      "1e3",
      "9223372036854775808",
      "1x",
      "Off",
      "t",
      "2024-02-29",
      "2023-02-29",
      "20240301",
      "2024-3-1T7:05:06.5",
      "2024-03-01 23:30:00-05:30",
      "0000-01-01",
      "today",
      "10:30",
      "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}",
      "[1]",
      "NaN" } },
  { "bytes", { "", "\\x00", "\\x61", "\\xff0061" } },
  { "date",
    { "0001-01-01", "1582-10-10", "1969-12-31", "2020-12-31", "2024-02-29", "9999-12-31" } },
  { "time", { "00:00:00", "10:00:00.5", "23:59:59.999999" } },
  { "timestamp",
    { "0001-01-01 00:00:00", "1969-12-31 23:59:59.5", "2021-01-03 10:00:00", "2024-01-31 00:00:00",
      "9999-12-31 23:59:59.999999" } },
  { "timestamptz",
    { "1901-01-01 00:00:00+00", "2024-03-31 00:30:00.25+00", "2040-12-31 23:00:00+00" } },
  { "uuid", { "00000001-0000-1000-8000-ffffffffffff", "a0eebc99-0000-1000-8000-000000000000" } },
  { "json", { "{\"a\": [1, 2], \"12\": null}", "[1.50, \"a\"]", "2.5", "true" } },
  { "interval", { "0", "1 mon", "-1 days", "30 days", "1 year 2 days 03:04:05.6", "-25:00:00" } },
};

static const char *const units[] = {
  "microseconds", "milliseconds", "second",  "minute", "hour",    "day",
  "week",         "month",        "quarter", "year",   "decade",  "century",
  "millennium",   "dow",          "isodow",  "doy",    "isoyear", "epoch",
};

/* The arguments of these are in a language of their own, or have a syntax. They have cases in
 * conformance/. */
static const char *const skipped[] = {
  "fits",         "cast",      "fit",      "case",         "fail",
  "recursed",     "var",       "now",      "current_date", "localtimestamp",
  "localtime",    "date",      "format",   "to_char",      "to_date",
  "to_timestamp", "to_number", "timezone", "similar to",   "~*",
  "!~",           "!~*",       "#>",       "#>>",          "make_timestamptz",
  "width_bucket", "encode",    "decode",   "convert_to",   "convert_from",
  NULL,
};

static MrType
get_type (gsize row)
{
  MrType type;

  g_assert_true (mr_type_parse (edges[row].type, &type, NULL));
  return type;
}

static guint
count_values (gsize row)
{
  return g_strv_length ((char **) edges[row].values) + 1;
}

static MrExpr *
new_constant (gsize row, guint index)
{
  const char *text = edges[row].values[index];
  MrScratch scratch;
  MrValue value;

  if (text == NULL)
    return mr_expr_new_null (get_type (row));
  g_assert_true (
      mr_value_parse (get_type (row), text, strlen (text), NULL, &scratch, &value, NULL));
  return mr_expr_new_literal (&value, get_type (row));
}

static MrExpr *
new_column (gsize row, guint index)
{
  MrExpr *column = mr_expr_new_column ((int) (SAMPLE_EDGE_SLOT + row * MAX_VALUES + index),
                                       get_type (row), TRUE);

  column->name = g_strdup_printf ("c%d", column->slot);
  return column;
}

char *
edge_dup_script (const MrDialect *dialect, char *(*declare) (MrType type))
{
  GString *sql = g_string_new ("CREATE TABLE edge (id integer");
  g_autoptr (GString) values = g_string_new ("1");

  for (gsize row = 0; row < G_N_ELEMENTS (edges); row++)
    for (guint i = 0; i < count_values (row); i++)
      {
        g_autoptr (MrExpr) column = new_column (row, i);
        g_autoptr (MrExpr) constant = new_constant (row, i);
        g_autofree char *type = declare != NULL ? declare (column->type) : g_strdup ("");
        g_autofree char *value = sample_print_in (dialect, constant);

        if (!mr_dialect_supports (dialect, constant))
          continue;
        g_string_append_printf (sql, ", %s %s", column->name, type);
        g_string_append_printf (values, ", %s", value);
      }
  g_string_append_printf (sql, "); INSERT INTO edge VALUES (%s)", values->str);
  return g_string_free (sql, FALSE);
}

static MrExpr *
replace_column (MrExpr *expr, gpointer data)
{
  guint place = (guint) (expr->slot - SAMPLE_EDGE_SLOT);

  return expr->kind == MR_EXPR_COLUMN && expr->slot >= SAMPLE_EDGE_SLOT
             ? new_constant (place / MAX_VALUES, place % MAX_VALUES)
             : NULL;
}

MrExpr *
edge_make_constant (MrExpr *expr)
{
  return mr_expr_rewrite (expr, replace_column, NULL);
}

char *
edge_describe (MrExpr *expr)
{
  g_autofree char *type = mr_type_to_string (expr->type);
  g_autoptr (MrExpr) constant = edge_make_constant (expr);
  GString *out = g_string_new (expr->name);

  for (guint i = 0; i < expr->args->len; i++)
    {
      const MrExpr *given = expr->args->pdata[i], *arg = constant->args->pdata[i];
      g_autofree char *text =
          arg->value != NULL ? mr_value_describe (arg->value) : edge_describe ((MrExpr *) given);

      g_string_append_printf (out, "%s%s%s", i > 0 ? ", " : "(",
                              given->kind == MR_EXPR_COLUMN ? "column " : "", text);
    }
  g_string_append_printf (out, ") %s as %s", expr->function->signature, type);
  return g_string_free (out, FALSE);
}

static guint
pick (GRand *random, gsize count)
{
  return (guint) g_rand_int_range (random, 0, (gint32) count);
}

/* MR_KIND_NULL stands for any. */
static gsize
pick_type (GRand *random, MrKind kind)
{
  for (;;)
    {
      gsize row = pick (random, G_N_ELEMENTS (edges));

      if (kind == MR_KIND_NULL || get_type (row).kind == kind)
        return row;
    }
}

static MrExpr *
pick_operand (GRand *random, gsize row)
{
  return (g_rand_boolean (random) ? new_column : new_constant) (row,
                                                                pick (random, count_values (row)));
}

static MrExpr *
make_call (GRand *random, const MrFunction *function)
{
  MrKind common = get_type (pick_type (random, MR_KIND_NULL)).kind;
  MrExpr *args[MAX_ARGS];
  guint n_args;

  do
    n_args = pick (random, G_N_ELEMENTS (args));
  while (!mr_function_takes (function, n_args)
         || (n_args > 4 && strchr (function->signature, '+') != NULL)
         || ((function->flags & MR_FUNCTION_PAIRS) && n_args % 2 != 0)
         || (((function->flags & MR_FUNCTION_UNIT) || g_str_has_suffix (function->name, "like"))
             && n_args > 2));
  for (guint i = 0; i < n_args; i++)
    {
      char letter = mr_function_get_parameter (function, i);
      MrKind kind = letter == 'A' ? common : mr_kind_from_letter (letter);

      if (i == 0 && (function->flags & MR_FUNCTION_UNIT))
        args[i] = mr_expr_new_text (units[pick (random, G_N_ELEMENTS (units))]);
      else
        args[i] = pick_operand (random, pick_type (random, letter == 'T' ? MR_KIND_DECIMAL : kind));
    }
  return mr_expr_callv (function->name, args, n_args);
}

static gboolean
is_swept (const MrFunction *function)
{
  return !(function->flags & (MR_FUNCTION_AGGREGATE | MR_FUNCTION_WINDOW))
         && !g_strv_contains (skipped, function->name)
         && !g_str_has_prefix (function->name, "regexp_")
         && !((g_str_equal (function->name, "substring") || g_str_equal (function->name, "~"))
              && function->signature[1] == 't');
}

static void
add_conversions (GRand *random, guint count, GPtrArray *cases)
{
  static const char *const more[] = { "text(3)", "decimal(4,1)" };

  for (gsize from = 0; from < G_N_ELEMENTS (edges); from++)
    for (gsize i = 0; i < G_N_ELEMENTS (edges) + G_N_ELEMENTS (more); i++)
      {
        MrType to;

        mr_type_parse (i < G_N_ELEMENTS (more) ? more[i] : edges[i - G_N_ELEMENTS (more)].type, &to,
                       NULL);
        if (!mr_type_can_fit (get_type (from), to) || mr_type_equal (get_type (from), to))
          continue;
        for (guint n = 0; n < count * count_values (from) / 8; n++)
          {
            MrExpr *converted =
                (n % 2 == 0 ? mr_expr_cast : mr_expr_fit) (pick_operand (random, from), to);

            if (converted->kind == MR_EXPR_CALL)
              g_ptr_array_add (cases, converted);
            else
              mr_expr_unref (converted);
          }
      }
}

MrExpr *
edge_nest (GRand *random, const GPtrArray *cases)
{
  for (;;)
    {
      MrExpr *outer = cases->pdata[pick (random, cases->len)],
             *inner = cases->pdata[pick (random, cases->len)];
      guint at = pick (random, MAX (outer->args->len, 1));
      MrExpr *args[MAX_ARGS];

      if (outer->args->len == 0 || ((outer->function->flags & MR_FUNCTION_UNIT) && at == 0)
          || inner->type.kind != ((MrExpr *) outer->args->pdata[at])->type.kind
          || (mr_function_get_result (outer->function) == '*'
              && mr_type_equal (inner->type, outer->type)))
        continue;
      for (guint i = 0; i < outer->args->len; i++)
        args[i] = mr_expr_ref (i == at ? inner : outer->args->pdata[i]);
      if (mr_function_get_result (outer->function) == '*')
        return (mr_expr_is_call (outer, "cast") ? mr_expr_cast : mr_expr_fit) (args[0],
                                                                               outer->type);
      return mr_expr_callv (outer->name, args, outer->args->len);
    }
}

GPtrArray *
edge_make_cases (GRand *random, guint count)
{
  GPtrArray *cases = mr_exprs_new ();

  for (const MrFunctionCategory *category = mr_function_get_categories (); category->title != NULL;
       category++)
    for (const MrFunction *function = category->functions; function->name != NULL; function++)
      for (guint i = 0; i < count && is_swept (function); i++)
        g_ptr_array_add (cases, make_call (random, function));
  add_conversions (random, count, cases);
  return cases;
}
