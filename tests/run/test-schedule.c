#include "base/mr-hours.h"
#include "mr-test-files.h"
#include "run/agent/mr-timetable.h"
#include "run/mr-turnstile.h"

#define HOUR G_TIME_SPAN_HOUR

static gint64
at (const char *text)
{
  g_autofree char *whole = g_strconcat (text, ":00Z", NULL);
  g_autoptr (GDateTime) time = g_date_time_new_from_iso8601 (whole, NULL);

  return g_date_time_to_unix (time) * G_USEC_PER_SEC;
}

/* Oslo's clocks go from 02:00 to 03:00 on 30 March 2031, and from 03:00 to 02:00 on 26 October.
 * Both happen at 01:00 UTC. */
static GTimeZone *
oslo_new (void)
{
  return g_time_zone_new_identifier ("CET-1CEST,M3.5.0,M10.5.0/3");
}

static void
test_cron_next (void)
{
  static const char *const cases[][3] = {
    { "*/15 * * * *", "2031-01-01T00:00", "2031-01-01T00:15" },
    { "30 2 * * mon-fri", "2031-01-03T01:30", "2031-01-06T01:30" },
    { "0 12 * * sat-sun", "2031-01-04T11:00", "2031-01-05T11:00" },
    { "0 12 13 * 5", "2031-01-11T00:00", "2031-01-13T11:00" },
    { "0 12 */2 * 5", "2031-01-04T00:00", "2031-01-17T11:00" },
    { "0 12 L FEB *", "2031-03-01T00:00", "2032-02-29T11:00" },
    { "0 12 29 2 *", "2096-03-01T00:00", "2104-02-29T11:00" },
    { "@monthly", "2031-06-10T00:00", "2031-06-30T22:00" },
    { "30 2 * * *", "2031-03-29T01:30", "2031-03-30T01:00" },
    { "30 2 * * *", "2031-03-30T01:00", "2031-03-31T00:30" },
    { "30 2 * * *", "2031-10-25T00:30", "2031-10-26T00:30" },
    { "30 2 * * *", "2031-10-26T00:30", "2031-10-27T01:30" },
    { "30 2 * * *", "2031-10-26T01:10", "2031-10-27T01:30" },
    { "30 * * * *", "2031-10-26T00:30", "2031-10-26T01:30" },
    { "30 * * * *", "2031-03-30T00:30", "2031-03-30T01:30" },
  };
  g_autoptr (GTimeZone) zone = oslo_new ();

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      MrCron cron;

      g_test_message ("%s after %s", cases[i][0], cases[i][1]);
      g_assert_true (mr_cron_parse (cases[i][0], &cron, NULL));
      g_assert_cmpint (mr_cron_next (&cron, zone, at (cases[i][1])), ==, at (cases[i][2]));
    }
}

static void
test_cron_refusals (void)
{
  static const char *const lines[] = {
    "",
    "* * * * * *",
    "60 * * * *",
    "5-1 * * * *",
    "*/0 * * * *",
    "1, * * * *",
    "* * 0 * *",
    "* * 31 4,6 *",
    "* * * * mond",
    "@reboot",
    "\xff * * * *",
    "1- * * * *",
    "4294967296 * * * *",
  };

  for (gsize i = 0; i < G_N_ELEMENTS (lines); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_false (mr_cron_parse (lines[i], &(MrCron){ 0 }, &error));
      g_assert_true (g_utf8_validate (error->message, -1, NULL));
    }
}

/* Whatever is taken must come due. */
static void
test_cron_damaged (void)
{
  static const char letters[] = "0123456789*/,-L \xff";
  g_autoptr (GTimeZone) zone = oslo_new ();
  g_autoptr (GRand) chance = g_rand_new_with_seed (1);
  gint64 now = at ("2031-03-29T12:00");

  for (int i = 0; i < 2000; i++)
    {
      char line[] = "1-30/7 2,14 29-31 2-11 */3";
      MrCron cron;

      for (int n = 0; n < 2; n++)
        line[g_rand_int_range (chance, 0, sizeof line - 1)] =
            letters[g_rand_int_range (chance, 0, sizeof letters)];
      if (mr_cron_parse (line, &cron, NULL))
        g_assert_cmpint (mr_cron_next (&cron, zone, now), >, now);
    }
}

static void
test_windows (void)
{
  static const char *const cases[][3] = {
    { "22:00-06:00", "2031-01-01T04:59", "2031-01-01T04:59" },
    { "22:00-06:00", "2031-01-01T05:00", "2031-01-01T21:00" },
    { "fri 22:00-6:00", "2031-01-04T04:00", "2031-01-04T04:00" },
    { "mon-fri 18:00-24:00, SUN", "2031-01-04T04:00", "2031-01-04T23:00" },
    { "02:15-04:00", "2031-03-30T00:00", "2031-03-30T01:00" },
  };
  static const char *const wrong[] = { "", "mon,", "8-9", "08:00-08:00", "24:01-01:00", "mon-" };
  g_autoptr (GTimeZone) zone = oslo_new ();
  MrHours hours;

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_assert_true (mr_hours_parse (cases[i][0], &hours, NULL));
      g_assert_cmpint (mr_hours_next_open (&hours, zone, at (cases[i][1])), ==, at (cases[i][2]));
    }
  for (gsize i = 0; i < G_N_ELEMENTS (wrong); i++)
    g_assert_false (mr_hours_parse (wrong[i], &hours, NULL));
}

static void
test_timetable (void)
{
  MrSchedule schedule = { .every = HOUR, .skips_missed = TRUE, .text = (char *) "every 1h" };
  gint64 start = at ("2031-01-01T00:07");
  MrMemo memo = { 0 };

  g_assert_cmpint (mr_timetable_adopt (&memo, &schedule, start), ==, start);
  g_assert_false (mr_timetable_serve (&memo, &schedule, start + G_TIME_SPAN_SECOND));
  g_assert_cmpint (memo.running, ==, 1);
  memo.running = 0;
  g_assert_true (mr_timetable_serve (&memo, &schedule, start + 5 * HOUR / 2));
  g_assert_cmpint (memo.running, ==, 0);
  g_assert_cmpint (mr_timetable_adopt (&memo, &schedule, start + 5 * HOUR / 2), ==,
                   start + 3 * HOUR);
  /* The last of those that are due is on time. */
  g_assert_true (mr_timetable_serve (&memo, &schedule, start + 9 * HOUR + G_TIME_SPAN_SECOND));
  g_assert_cmpint (memo.running, ==, 1);
  /* The clock is set back. */
  g_assert_cmpint (mr_timetable_adopt (&memo, &schedule, start), ==, start);
}

static void
test_turnstile (void)
{
  g_autoptr (MrTestFolder) folder = mr_test_folder_new ();
  g_autofree char *state = g_build_filename (folder, "state", NULL);
  MrTurnstile *bulk = mr_turnstile_new (state, NULL, "dw", FALSE);
  MrTurnstile *second = mr_turnstile_new (state, NULL, "dw", FALSE);
  MrTurnstile *urgent = mr_turnstile_new (state, NULL, "dw", TRUE);

  g_assert_true (mr_turnstile_try_enter (bulk, 2));
  g_assert_false (mr_turnstile_try_enter (second, 2));
  g_assert_true (mr_turnstile_try_enter (urgent, 2));
  mr_turnstile_free (urgent);
  g_assert_true (mr_turnstile_try_enter (second, 2));
  mr_turnstile_free (second);
  mr_turnstile_free (bulk);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/cron/next", test_cron_next);
  g_test_add_func ("/cron/refusals", test_cron_refusals);
  g_test_add_func ("/cron/damaged", test_cron_damaged);
  g_test_add_func ("/schedule/windows", test_windows);
  g_test_add_func ("/schedule/timetable", test_timetable);
  g_test_add_func ("/schedule/turnstile", test_turnstile);
  return g_test_run ();
}
