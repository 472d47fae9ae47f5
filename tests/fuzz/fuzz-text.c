/* What users type: modules, cron lines, values and exported objects. */
#include "base/mr-cron.h"
#include "base/mr-duration.h"
#include "fuzz.h"
#include "km/mr-module.h"
#include "store/mr-object-xml.h"

gboolean
fuzz_template (const char *text, gsize size)
{
  g_autoptr (MrModule) module = mr_module_parse (text, NULL);
  g_autoptr (GPtrArray) steps = NULL;

  if (module == NULL)
    return FALSE;
  steps = mr_module_render (
      module,
      g_variant_new_parsed ("{'target': <{'table': <'t'>, 'keyed': <true>, 'n': <int64 3>,"
                            " 'columns': <[{'name': <'a'>}, {'name': <'b'>}]>}>}"),
      NULL, NULL);
  return steps != NULL;
}

/* A line that is accepted comes due, always later, also where the clocks change by half an hour. */
gboolean
fuzz_cron (const char *text, gsize size)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier ("AAA-10:30BBB-11,M10.1.0,M4.1.0");
  gint64 time = (1900000000 + (gint64) (g_str_hash (text) % 100000000)) * G_USEC_PER_SEC;
  gint64 duration;
  MrCron cron;

  if (mr_duration_parse (text, &duration, NULL))
    {
      g_assert_cmpint (duration, >, 0);
      g_free (mr_duration_describe (duration));
      return TRUE;
    }
  if (!mr_cron_parse (text, &cron, NULL))
    return FALSE;
  for (int i = 0; i < 3; i++)
    {
      gint64 next = mr_cron_next (&cron, zone, time);

      g_assert_cmpint (next, >, time);
      g_assert_cmpint (next - time, <, 50 * G_TIME_SPAN_DAY * 366);
      time = next;
    }
  return TRUE;
}

static void
check_value (const MrValue *value, MrType type)
{
  g_autoptr (GString) printed = g_string_new (NULL);
  g_autofree MrValue *kept = mr_value_dup (value);
  g_autoptr (GError) error = NULL;
  MrScratch scratch;
  MrValue other;

  mr_value_append (kept, printed);
  mr_value_parse (type, printed->str, printed->len, NULL, &scratch, &other, &error);
  g_assert_no_error (error);
  g_assert_cmpint (mr_value_compare (kept, &other), ==, 0);
  for (MrKind kind = MR_KIND_BOOLEAN; kind <= MR_KIND_INTERVAL; kind++)
    if (mr_value_fit (kept, mr_type_of (kind), &scratch, &other, NULL))
      fuzz_touch (&other);
}

/* Text is read as each type. What is accepted prints as text that gives the same value. */
gboolean
fuzz_value (const char *text, gsize size)
{
  g_autoptr (GTimeZone) zone = g_time_zone_new_identifier ("AAA7BBB,M3.2.0,M11.1.0");
  g_autofree char *exact = g_memdup2 (text, MAX (size, 1));
  guint n_accepted = 0;
  MrType type;

  for (MrKind kind = MR_KIND_NULL; kind <= MR_KIND_INTERVAL; kind++)
    {
      MrScratch scratch;
      MrValue value;

      type = kind == MR_KIND_NULL ? mr_type_decimal (38, 18) : mr_type_of (kind);
      if (mr_value_parse (type, exact, size, zone, &scratch, &value, NULL))
        {
          check_value (&value, type);
          n_accepted += kind != MR_KIND_TEXT && kind != MR_KIND_BYTES;
        }
    }
  return mr_type_parse (text, &type, NULL) || n_accepted > 0;
}

/* An object that is accepted is written as XML that gives the same bytes again. */
gboolean
fuzz_export (const char *text, gsize size)
{
  for (MrObjectKind kind = 0; kind < MR_N_OBJECT_KINDS; kind++)
    {
      g_autoptr (MrObject) object = kind != MR_OBJECT_MODULE
                                        ? mr_object_from_xml (kind, "m", "m.xml", text, size, NULL)
                                        : NULL;
      g_autoptr (MrObject) again = NULL;
      g_autofree char *written = NULL, *rewritten = NULL;
      g_autoptr (GError) error = NULL;

      if (object == NULL)
        continue;
      written = mr_object_to_xml (object);
      again = mr_object_from_xml (kind, "m", "m.xml", written, strlen (written), &error);
      g_assert_no_error (error);
      rewritten = mr_object_to_xml (again);
      g_assert_cmpstr (written, ==, rewritten);
      return TRUE;
    }
  return FALSE;
}
