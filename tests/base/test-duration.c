#include "base/mr-duration.h"

static void
test_parse (void)
{
  static const struct
  {
    const char *text;
    gint64 milliseconds; /* 0: refused */
  } cases[] = {
    { "500ms", 500 },
    { "5s", 5000 },
    { "1h30m", 5400000 },
    { "366d", 31622400000 },
    { "" },
    { "5" },
    { "s" },
    { "0s" },
    { "-1s" },
    { "1.5s" },
    { "5 s" },
    { "5sec" },
    { "366d1ms" },
    { "99999999999999999999999d" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      gint64 duration = 0;

      g_assert_cmpint (mr_duration_parse (cases[i].text, &duration, NULL), ==,
                       cases[i].milliseconds != 0);
      g_assert_cmpint (duration, ==, cases[i].milliseconds * 1000);
    }
}

static void
test_describe (void)
{
  static const struct
  {
    gint64 milliseconds;
    const char *text;
  } cases[] = {
    { 12, "12 ms" },
    { 3450, "3.4 s" },
    { 125000, "2 min 05 s" },
    { 5400000, "1 h 30 min" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *text = mr_duration_describe (cases[i].milliseconds * 1000);

      g_assert_cmpstr (text, ==, cases[i].text);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/duration/parse", test_parse);
  g_test_add_func ("/duration/describe", test_describe);
  return g_test_run ();
}
