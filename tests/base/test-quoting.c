#include "base/mr-quoting.h"

#define SIZED(text) text, sizeof (text) - 1

static void
test_quoted (void)
{
  static const char *const cases[][2] = {
    { "", "''" },
    { "long, and plain", "'long, and plain'" },
    { "it's", "'it''s'" },
    { "''\"'", "'''''\"'''" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);

      mr_append_quoted (out, cases[i][0], strlen (cases[i][0]), '\'');
      g_assert_cmpstr (out->str, ==, cases[i][1]);
    }
}

static void
test_json (void)
{
  static const struct
  {
    const char *text;
    gsize length;
    const char *mended, *visible;
  } cases[] = {
    { SIZED ("£\"\\/"), "\"£\\\"\\\\/\"" },
    { SIZED ("\b\t\n\f\r\033\0."), "\"\\b\\t\\n\\f\\r\\u001b\\u0000.\"" },
    { SIZED ("a\377\n\302"), "\"a\357\277\275\\n\357\277\275\"" },
    { SIZED ("\177\302\233m"), "\"\177\302\233m\"", "\"\\u007f\\u009bm\"" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GString) out = g_string_new (NULL);

      mr_json_append_mended (out, cases[i].text, cases[i].length);
      g_assert_cmpstr (out->str, ==, cases[i].mended);
      mr_json_append_visible (g_string_truncate (out, 0), cases[i].text, cases[i].length);
      g_assert_cmpstr (out->str, ==, cases[i].visible != NULL ? cases[i].visible : cases[i].mended);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/quoting/doubled", test_quoted);
  g_test_add_func ("/quoting/json", test_json);
  return g_test_run ();
}
