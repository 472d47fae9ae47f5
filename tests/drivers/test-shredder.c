/* Documents in memory: their rows, wherever the pieces end, and the refusal of bad ones. */
#include "drivers/document/mr-flatten.h"
#include "drivers/document/mr-shredder.h"
#include "drivers/document/mr-survey.h"

#define GOOD_XML "<o id='1'><note>a</note><l><q>2</q></l><l><q>3</q></l></o>"
#define GOOD_JSON "{\"id\": 1, \"note\": \"a\", \"l\": [{\"q\": 2}, {\"q\": 3}]}"
#define GOOD_ROWS "m#1|1|a; m#1|m#1|1|2/m#2|m#1|2|3"

/* A parent and a child, as found in the good document. */
typedef struct
{
  MrShredder *shredder;
  MrBatch *batches[2];
} Family;

static void
family_clear (Family *self)
{
  mr_shredder_free (self->shredder);
  mr_batch_free (self->batches[0]);
  mr_batch_free (self->batches[1]);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Family, family_clear)

static Family
family_new (MrDocumentFormat format)
{
  const char *sample = format == MR_DOCUMENT_XML ? GOOD_XML : GOOD_JSON;
  g_autoptr (MrSurvey) survey = mr_survey_new (format, NULL, NULL);
  MrDocumentParser *parser = mr_survey_get_parser (survey);
  g_autoptr (GPtrArray) known = g_ptr_array_new_with_free_func (mr_object_unref);
  g_autoptr (GPtrArray) tables = NULL;
  Family family = { mr_shredder_new (format, NULL, NULL) };

  parser->begin (parser, MR_PARSE_PLAIN);
  g_assert_true (parser->feed (parser, sample, strlen (sample), TRUE, NULL));
  g_ptr_array_add (known, mr_datastore_new ("queue", "o"));
  tables = mr_flatten (mr_survey_finish (survey), format, known, known, NULL, NULL);
  g_assert_cmpuint (tables->len, ==, 2);
  for (guint i = 0; i < 2; i++)
    {
      MrDatastore *table = tables->pdata[i];

      /* The other documents have only the nodes that their case is about. */
      mr_properties_set (table->object.properties, "expected", NULL);
      g_assert_true (mr_shredder_add_table (family.shredder, table, table->columns, FALSE, NULL));
      family.batches[i] = mr_batch_new (table->columns->len);
    }
  return family;
}

/* Takes the rows away. */
static void
assert_rows (Family *self, const char *expected)
{
  g_autoptr (GString) text = g_string_new (NULL);

  for (guint b = 0; b < 2; b++)
    {
      MrBatch *batch = self->batches[b];

      g_string_append (text, b > 0 ? "; " : "");
      for (guint i = 0; i < batch->n_rows * batch->n_columns; i++)
        {
          g_string_append (text, i == 0 ? "" : i % batch->n_columns == 0 ? "/" : "|");
          mr_value_append (&batch->values[i], text);
        }
      mr_batch_clear (batch);
    }
  g_assert_cmpstr (text->str, ==, expected);
}

static gboolean
shred (Family *self, const char *text, GError **error)
{
  return mr_shredder_shred (self->shredder, "m", 0, text, strlen (text), self->batches, error);
}

static MrDocumentFormat
format_of (const char *text)
{
  return strchr (text, '<') != NULL ? MR_DOCUMENT_XML : MR_DOCUMENT_JSON;
}

static void
test_pieces (void)
{
  static const struct
  {
    const char *text, *rows;
  } cases[] = {
    { GOOD_XML, GOOD_ROWS },
    { GOOD_JSON, GOOD_ROWS },
    { "<o id='&#49;'><note>nuts &amp; <![CDATA[<bolts>]]><!-- c --> x</note></o>",
      "m#1|1|nuts & <bolts> x; " },
    { "<o><note>a\r\nb<![CDATA[\r\nc\rd]]>&#13;</note></o>", "m#1||a\nb\nc\nd\r; " },
    { "<?xml version='1.0' encoding='ISO-8859-1'?><o><note>\xe9</note></o>", "m#1||é; " },
    { "\xef\xbb\xbf<!DOCTYPE o SYSTEM 'absent.dtd'><p:o xmlns:p='a b'><l><q> 4 </q></l></p:o>",
      "m#1||; m#1|m#1|1|4" },
    { "\xef\xbb\xbf[{\"l\": {\"q\": 4}, \"note\": \"\\ud83d\\ude00\\\\u\", \"x\": [[{}]]}, "
      "{\"id\": 2}]",
      "m#1||😀\\u/m#2|2|; m#1|m#1|1|4" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      const char *text = cases[i].text;
      g_auto (Family) family = family_new (format_of (text));

      for (gsize cut = 4; cut <= strlen (text); cut++)
        {
          g_autoptr (GError) error = NULL;

          mr_shredder_begin (family.shredder, "m", 0, MR_PARSE_PLAIN);
          if (mr_shredder_feed (family.shredder, text, cut, FALSE, family.batches, &error))
            mr_shredder_feed (family.shredder, text + cut, strlen (text) - cut, TRUE,
                              family.batches, &error);
          g_assert_no_error (error);
          assert_rows (&family, cases[i].rows);
        }
    }
}

/* The bad document leaves no row, and does not harm the ones around it. */
static void
assert_refused (Family *family, MrDocumentFormat format, const char *text, int code,
                const char *saying)
{
  const char *good = format == MR_DOCUMENT_XML ? GOOD_XML : GOOD_JSON;
  g_autoptr (GError) error = NULL;

  g_test_message ("%.60s", g_str_is_ascii (text) ? text : "");
  g_assert_true (shred (family, good, NULL));
  g_assert_false (shred (family, text, &error));
  if (code >= 0)
    g_assert_error (error, MR_ERROR, code);
  g_test_message ("%s", error->message);
  g_assert_nonnull (strstr (error->message, saying));
  g_assert_true (g_utf8_validate (error->message, -1, NULL));
  assert_rows (family, GOOD_ROWS);
  g_assert_true (shred (family, good, NULL));
  assert_rows (family, GOOD_ROWS);
}

static void
test_refusals (void)
{
  static const struct
  {
    const char *text;
    MrError code;
    const char *saying;
  } cases[] = {
    { "<o><l><q>1</q></l>\n<l><q>many</q></l></o>", MR_ERROR_MISFIT, "line 2: in column “q”" },
    { "<o id='007'/>", MR_ERROR_MISFIT, "'007'" },
    { "<o><note/><note/></o>", MR_ERROR_DRIFT, "twice" },
    { "<error/>", MR_ERROR_DRIFT, "“error”" },
    { "<o>\n\n</p>", MR_ERROR_DAMAGED, "line 3" },
    { "<o/><o/>", MR_ERROR_DAMAGED, "malformed" },
    { "<o><x:note/></o>", MR_ERROR_DAMAGED, "malformed" },
    { "<o><note>\xff</note></o>", MR_ERROR_DAMAGED, "UTF-8" },
    { "<?xml version='1.0' encoding='US-ASCII'?><o><note>\xff</note></o>", MR_ERROR_DAMAGED,
      "line 1" },
    { "<!DOCTYPE o SYSTEM 'absent.dtd'><o><note>&nbsp;</note></o>", MR_ERROR_DAMAGED, "nbsp" },
    { "<!DOCTYPE o [<!ENTITY e SYSTEM 'absent.txt'>]><o><note>&e;</note></o>", MR_ERROR_LIMIT,
      "entity “e”" },
    { "<!DOCTYPE o [<!ENTITY % p SYSTEM 'absent.dtd'>%p;]><o/>", MR_ERROR_LIMIT, "entity “p”" },
    { "<!DOCTYPE o [<!ENTITY a 'x'><!ENTITY b '&a;&a;'>]><o id='&b;'/>", MR_ERROR_LIMIT,
      "entity “a”" },
    { "{\"l\": [{\"q\": 1},\n{\"q\": 1.5}]}", MR_ERROR_MISFIT, "line 2" },
    { "{\"id\": 9223372036854775808}", MR_ERROR_MISFIT, "does not fit" },
    { "{\"note\": {\"a\": 1}}", MR_ERROR_MISFIT, "{\"a\": 1}" },
    { "{\"id\": 1, \"id\": 2}", MR_ERROR_DRIFT, "twice" },
    { "{\"id\": [1, 2]}", MR_ERROR_DRIFT, "twice" },
    { "{\"id\": 1,\n}", MR_ERROR_DAMAGED, "line 2" },
    { "{\"id\": 1} \"open", MR_ERROR_DAMAGED, "malformed" },
    { "{\"id\": 1} tr", MR_ERROR_DAMAGED, "malformed" },
    { "{\"note\": \"\\ud83d x\"}", MR_ERROR_DAMAGED, "surrogate" },
    { "{\"note\": \"\\ude00\"}", MR_ERROR_DAMAGED, "surrogate" },
    { "{\"note\": \"\xc0\x80\"}", MR_ERROR_DAMAGED, "UTF-8" },
    { "\"busy\"", MR_ERROR_DRIFT, "nothing of" },
    { " ", MR_ERROR_DAMAGED, "no JSON" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (Family) family = family_new (format_of (cases[i].text));

      assert_refused (&family, format_of (cases[i].text), cases[i].text, (int) cases[i].code,
                      cases[i].saying);
    }
}

static void
test_cut_off (void)
{
  for (const char *const *good = (const char *const[]){ GOOD_XML, GOOD_JSON, NULL }; *good != NULL;
       good++)
    {
      g_auto (Family) family = family_new (format_of (*good));

      for (gsize length = 0; length < strlen (*good); length++)
        {
          g_autofree char *text = g_strndup (*good, length);

          assert_refused (&family, format_of (*good), text, -1, "line 1");
        }
    }
}

static void
test_limits (void)
{
  static const struct
  {
    const char *head, *part;
    guint count;
    const char *saying;
  } cases[] = {
    { "<o>", "<a>", 200, "100 levels" },
    { "", "[", 200, "100 levels" },
    { "<o><note>", "0123456789", 900000, "8 MB" },
    { "<o><note><![CDATA[", "0123456789", 900000, "8 MB" },
    { "<o id='", "0123456789", 900000, "8 MB" },
    { "<o", " a='1'", 100000, "attributes" },
    { "{\"note\": \"", "0123456789", 900000, "8 MB" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_auto (Family) family = family_new (format_of (cases[i].head));
      g_autoptr (GString) text = g_string_new (cases[i].head);

      for (guint n = 0; n < cases[i].count; n++)
        g_string_append (text, cases[i].part);
      assert_refused (&family, format_of (cases[i].head), text->str, MR_ERROR_LIMIT,
                      cases[i].saying);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/shredder/pieces", test_pieces);
  g_test_add_func ("/shredder/refusals", test_refusals);
  g_test_add_func ("/shredder/cut-off", test_cut_off);
  g_test_add_func ("/shredder/limits", test_limits);
  return g_test_run ();
}
