/* The expected values are PostgreSQL's, where it neither rounds nor cuts. */
#include "base/mr-batch.h"
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"
#include "base/mr-error.h"
#include "base/mr-names.h"

static MrType
type_of (const char *text)
{
  MrType type;

  g_assert_true (mr_type_parse (text, &type, NULL));
  return type;
}

static void
test_parse (void)
{
  static const struct
  {
    const char *type, *text, *expected;
  } cases[] = {
    { "bool", " Yes", "true" },
    { "bool", "o", NULL },
    { "bigint", "-9223372036854775808", "-9223372036854775808" },
    { "bigint", "9223372036854775808", NULL },
    { "bigint", "18446744073709551617", NULL },
    { "bigint", "1.0", NULL },
    { "bigint", "-", NULL },
    { "numeric(5,2)", "1.5", "1.50" },
    { "numeric(5,2)", "1.230", "1.23" },
    { "numeric(5,2)", "1.234", NULL },
    { "numeric(5,2)", "1000", NULL },
    { "numeric", "-.05", "-0.05" },
    { "numeric", "1.25e3", "1250" },
    { "numeric", "1.50e-1", "0.150" },
    { "numeric", ".", NULL },
    { "numeric", "1e38", NULL },
    { "numeric(38,18)", "70123456789.000000000000000321", "70123456789.000000000000000321" },
    { "float8", "0.1", "0.1" },
    { "float8", "0.30000000000000004", "0.30000000000000004" },
    { "float8", "1e15", "1e+15" },
    { "float8", "0.00001", "1e-05" },
    { "float8", "5e-324", "5e-324" },
    { "float8", "-inf", "-Infinity" },
    { "float8", "nan", "NaN" },
    { "float8", "-0", "-0" },
    { "float8", "1e999", NULL },
    { "varchar(3)", "éèê", "éèê" },
    { "varchar(3)", "abcd", NULL },
    { "bytea", "\\x00FF", "\\x00ff" },
    { "bytea", "a\\001", "\\x6101" },
    { "bytea", "\\x0", NULL },
    { "date", "2024-2-29", "2024-02-29" },
    { "date", "1900-02-29", NULL },
    { "date", "2024-01-01 10:00", NULL },
    { "time", "8:00:00.250", "08:00:00.25" },
    { "time", "08:00:00.1234567", NULL },
    { "time", "12:30 AM", "00:30:00" },
    { "timestamp", "2031-04-02T08:00", "2031-04-02 08:00:00" },
    { "timestamp", "2031-04-02 24:00:00", "2031-04-03 00:00:00" },
    { "timestamp", "1969-12-31 23:59:59.5", "1969-12-31 23:59:59.5" },
    { "timestamp", "2031-04-02 08:00+02", NULL },
    { "timestamptz", "2031-04-02 08:00+05:30", "2031-04-02 02:30:00+00:00" },
    { "timestamptz", "2018-03-11 02:30 America/New_York", "2018-03-11 07:30:00+00:00" },
    { "timestamptz", "2018-11-04 01:30 America/New_York", "2018-11-04 06:30:00+00:00" },
    { "uuid", "{A0EEBC999C0B4EF8BB6D6BB9BD380A11}", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11" },
    { "uuid", "a0ee", NULL },
    { "json", "{\"a\": 1}", "{\"a\": 1}" },
    { "json", "{a}", NULL },
    { "interval", "1.5 months", "1 mon 15 days" },
    { "interval", "90 minutes ago", "-01:30:00" },
    { "interval", "P1Y2M3DT4H5M6.5S", "1 year 2 mons 3 days 04:05:06.5" },
    { "interval", "-1 day 2 hours", "-1 days +02:00:00" },
    { "interval", "3 4:05:06", "3 days 04:05:06" },
    { "interval", "0", "00:00:00" },
    { "interval", "1 fortnight", NULL },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *text = NULL;
      MrScratch scratch;
      MrValue value;

      if (mr_value_parse (type_of (cases[i].type), cases[i].text, strlen (cases[i].text), NULL,
                          &scratch, &value, &error))
        text = mr_value_to_string (&value);
      else
        g_assert_error (error, MR_ERROR, MR_ERROR_MISFIT);
      g_assert_cmpstr (text, ==, cases[i].expected);
    }
}

static gboolean
calculate (MrDecimal a, char operation, MrDecimal b, MrDecimal *out)
{
  switch (operation)
    {
    case '+':
      return mr_decimal_add (a, b, out);
    case '-':
      return mr_decimal_sub (a, b, out);
    case '*':
      return mr_decimal_mul (a, b, out);
    case '/':
      return mr_decimal_div (a, b, 20, out);
    case '%':
      return mr_decimal_mod (a, b, out);
    default:
      return mr_decimal_round (a, (int) b.digits,
                               operation == 'r' ? MR_ROUND_NEAREST : MR_ROUND_FLOOR, out);
    }
}

static void
test_arithmetic (void)
{
  static const char most[] = "99999999999999999999999999999999999999";
  static const struct
  {
    const char *a;
    char operation;
    const char *b, *expected;
  } cases[] = {
    { "0.1", '+', "0.25", "0.35" },
    { most, '+', "1", NULL },
    { most, '+', most, NULL },
    { "1", '-', "1.50", "-0.50" },
    { "0.99", '*', "3.0", "2.970" },
    { most, '*', "2", NULL },
    { most, '*', "1.00", most },
    { "1", '/', "3", "0.33333333333333333333" },
    { "10", '/', "4", "2.50000000000000000000" },
    { "-2", '/', "3", "-0.66666666666666666667" },
    { "1", '/', "0", NULL },
    { most, '/', most, "1.00000000000000000000" },
    { "-7.5", '%', "2", "-1.5" },
    { most, '%', "0.7", "0.3" },
    { "-2.5", 'r', "0", "-3" },
    { "1250", 'r', "-2", "1300" },
    { "-0.01", 'f', "0", "-1" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      char text[MR_DECIMAL_TEXT_SIZE];
      MrDecimal a, b, result;

      g_assert_true (mr_decimal_parse (cases[i].a, strlen (cases[i].a), &a));
      g_assert_true (mr_decimal_parse (cases[i].b, strlen (cases[i].b), &b));
      g_assert_cmpstr (calculate (a, cases[i].operation, b, &result)
                               && mr_decimal_format (result, text) > 0
                           ? text
                           : NULL,
                       ==, cases[i].expected);
    }
}

static void
test_doubles (void)
{
  g_autoptr (GRand) random = g_rand_new_with_seed (1);
  MrDecimal back;

  for (int i = 0; i < 20000; i++)
    {
      MrDecimal decimal = { (MrInt128) g_rand_int_range (random, -9999999, 9999999)
                                * g_rand_int_range (random, 1, 99999999),
                            i % 25 };
      char text[MR_DECIMAL_TEXT_SIZE];

      mr_decimal_format (decimal, text);
      g_assert_cmpfloat (mr_decimal_to_double (decimal), ==, g_ascii_strtod (text, NULL));
      g_assert_true (mr_decimal_from_double (g_ascii_strtod (text, NULL), &back));
      g_assert_cmpint (mr_decimal_compare (decimal, back), ==, 0);
    }
  g_assert_true (mr_decimal_from_double (0.1 + 0.2, &back));
  g_assert_true (back.digits == 3 && back.scale == 1);
}

static void
test_every_day (void)
{
  GDate date = { 0 };

  for (gint32 days = MR_DATE_MIN; days <= MR_DATE_MAX; days++)
    {
      MrCivil civil = mr_civil_from_days (days);

      g_date_set_julian (&date, (guint32) (days - MR_DATE_MIN + 1));
      g_assert_true (civil.year == g_date_get_year (&date)
                     && civil.month == (int) g_date_get_month (&date)
                     && civil.day == g_date_get_day (&date));
      g_assert_cmpint (mr_civil_to_days (civil), ==, days);
    }
}

static void
test_types (void)
{
  static const struct
  {
    const char *a, *b, *both;
    gboolean holds;
  } cases[] = {
    { "decimal(10,2)", "decimal(5,4)", "decimal(12,4)", FALSE },
    { "decimal(*,2)", "integer", "decimal(*,2)", TRUE },
    { "float", "integer", "float", FALSE },
    { "timestamp", "date", "timestamp", TRUE },
    { "text", "text(4)", "text", TRUE },
    { "date", "integer", NULL, FALSE },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      MrType a = type_of (cases[i].a), b = type_of (cases[i].b), both;
      g_autofree char *text = mr_type_unify (a, b, &both) ? mr_type_to_string (both) : NULL;

      g_assert_cmpstr (text, ==, cases[i].both);
      g_assert_cmpint (mr_type_holds (a, b), ==, cases[i].holds);
    }
}

static void
test_names (void)
{
  static const char list[] = "Été,Id,ID,\"a, \"\"b\"\"\",amount";
  g_auto (GStrv) names = mr_name_list_parse (list);
  g_autofree char *again = mr_name_list_format ((const char *const *) names);
  GPtrArray items = { (gpointer *) names, g_strv_length (names) };
  g_autofree char *near = mr_name_suggest (&items, NULL, "amuont");
  g_autofree char *unique = mr_name_make_unique (&items, NULL, "id");

  g_assert_cmpstr (names[3], ==, "a, \"b\"");
  g_assert_cmpstr (again, ==, list);
  g_assert_cmpint (mr_name_find (&items, NULL, "ÉTÉ"), ==, 0);
  g_assert_cmpint (mr_name_find (&items, NULL, "ID"), ==, 2);
  g_assert_cmpint (mr_name_find (&items, NULL, "id"), ==, MR_NAME_AMBIGUOUS);
  g_assert_cmpstr (near, ==, " Did you mean “amount”?");
  g_assert_cmpstr (unique, ==, "id_2");
}

static void
test_batch (void)
{
  g_autoptr (MrBatch) batch = mr_batch_new (1);

  for (guint i = 0; i < 20000; i++)
    {
      g_autofree char *text = g_strnfill (i == 7 ? 100000 : i % 50, 'x');
      MrValue value = mr_value_text (text);

      mr_batch_copy_row (batch, &value);
    }
  g_assert_true (mr_batch_is_full (batch));
  g_assert_cmpmem (mr_batch_get_row (batch, 3)->text, mr_batch_get_row (batch, 3)->length, "xxx",
                   3);
  mr_batch_clear (batch);
  g_assert_false (mr_batch_is_full (batch));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/value/parse", test_parse);
  g_test_add_func ("/decimal/arithmetic", test_arithmetic);
  g_test_add_func ("/decimal/doubles", test_doubles);
  g_test_add_func ("/calendar/every-day", test_every_day);
  g_test_add_func ("/type/unify", test_types);
  g_test_add_func ("/names/all", test_names);
  g_test_add_func ("/batch/grow", test_batch);
  return g_test_run ();
}
