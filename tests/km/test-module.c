#include "km/mr-module.h"

#include "base/mr-error.h"
#include "mr-test-files.h"

#define HEAD "<module name='m' kind='integrate'>\n"
#define GLOBALS                                                                                    \
  "{'target': <'\"t\"'>, 'keyed': <true>, 'limit': <int64 7>, 'absent': <@ms nothing>,"            \
  " 'names': <['a', 'b']>, 'none': <@as []>, 'poem': <\"'one\\n\\n      two  '\">,"                \
  " 'source': <{'name': <'s'>, 'key': <['a', 'b']>}>,"                                             \
  " 'columns': <[{'name': <'$type'>, 'type': <'text'>}, {'name': <'n'>, 'type': <'int'>}]>}"

static GPtrArray *
render (const char *source, GHashTable *options, GError **error)
{
  g_autoptr (MrModule) module = mr_module_parse (source, error);

  if (module == NULL)
    return NULL;
  return mr_module_render (module, g_variant_new_parsed (GLOBALS), options, error);
}

/* The template starts on line 3. */
static char *
render_template (const char *template, GError **error)
{
  g_autofree char *source = g_strconcat (HEAD "<step name='s'>\n<sql><![CDATA[", template,
                                         "]]></sql></step></module>", NULL);
  g_autoptr (GPtrArray) steps = render (source, NULL, error);

  return steps != NULL ? g_strdup (((MrModuleStep *) steps->pdata[0])->parts[MR_PART_SQL]) : NULL;
}

static void
test_templates (void)
{
  static const struct
  {
    const char *template, *text;
  } cases[] = {
    { "", "" },
    { "DELETE FROM <%= target %> LIMIT <%= limit + 1 %>", "DELETE FROM \"t\" LIMIT 8" },
    { "it's a \\ é", "it's a \\ é" },
    { "\n    a\n\n      b  \n    c\n  ", "a\n  b\nc" },
    { "\n  <% for _, n in ipairs (names) do %>\n    <%= n %>;\n  <% end %>\n", "a;\nb;" },
    { "a\n<% if not keyed then %>\nb\n<% else %>\nc\n<% end %>\n<%= '' %>\nd", "a\nc\nd" },
    { "\n    SELECT <%= poem %>\n    FROM t", "SELECT 'one\n\n      two  '\nFROM t" },
    { "<% -- why %>a<%= 1 -- one %>b", "a1b" },
    { "<%= 0.1 %> <%= keyed %> <%= absent or 'none' %>", "0.1 true none" },
    { "<%= list (names) %>|<%= list (none, 'x') %>|", "a, b||" },
    { "<%= list (names, 't.$item = s.$item', ' AND ') %>", "t.a = s.a AND t.b = s.b" },
    { "<%= list (columns, '$name $type') %>", "$type text, n int" },
    { "<%= list (names, '${item}_x $$item $1 $') %>", "a_x $item $1 $, b_x $item $1 $" },
    { "<%= literal (\"it's\") %><%= literal ('') %>", "'it''s'''" },
    { "<%= ('a.b.c'):replace ('.', '%') %> <%= ('a.b'):find ('.') %>", "a%b%c 2" },
    { "<% for k, v in pairs { z = 1, B = 2, a = 3, 9 } do %><%= k .. v %> <% end %>",
      "19 B2 a3 z1" },
    { "<%= #source.key %> <%= source.other or '-' %>", "2 -" },
    { "<% for k, v in pairs (source) do %><%= k .. #v %> <% end %>", "key2 name1" },
    { "<% local key = source.key source.key = nil %><%= source.key or key[1] %>", "a" },
    { "<% local t = { 'b' } table.insert (t, 'a') table.sort (t) %><%= table.concat (t) %>", "ab" },
    { "<%= string.rep ('', math.maxinteger) %><%= ('%03d'):format (7) %>", "007" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *text = render_template (cases[i].template, &error);

      g_assert_no_error (error);
      g_assert_cmpstr (text, ==, cases[i].text);
    }
}

static void
test_template_errors (void)
{
  static const struct
  {
    const char *template;
    MrError code;
    const char *message;
  } cases[] = {
    { "a\n<%= tagret %>", MR_ERROR_INVALID, "“m”, step “s”, line 4: “tagret” is not defined" },
    { "<%\n\n%>\n<%= columns[1].nmae %>", MR_ERROR_INVALID, "line 6: the value to print is nil" },
    { "<%= names %>", MR_ERROR_INVALID, "is table" },
    { "<%= ('é'):sub (1, 1) %>", MR_ERROR_INVALID, "not UTF-8" },
    { "<%= 'a\\0b' %>", MR_ERROR_INVALID, "not UTF-8" },
    { "<%= option.fast %>", MR_ERROR_INVALID, "no option “fast”" },
    { "<%= list (columns, '$size') %>", MR_ERROR_INVALID, "field “size”" },
    { "<%= list (names, '$name') %>", MR_ERROR_INVALID, "write $item" },
    { "<%= literal (absent) %>", MR_ERROR_INVALID, "string expected" },
    { "<% error {} %>", MR_ERROR_INVALID, "without a message" },
    { "\n<% table.insert (nil, 1) %>", MR_ERROR_INVALID, "line 4: attempt to get length" },
    { "a\n<%= target", MR_ERROR_SYNTAX, "line 4: This tag is never closed" },
    { "\n<% if keyed then %>\n\na<% %>", MR_ERROR_SYNTAX, "(to close 'if' at line 4)" },
    { "\n\n<% end %>", MR_ERROR_SYNTAX, "step “s”, line 5" },
    { "<% string.upper = nil %>", MR_ERROR_INVALID, "cannot be changed" },
    { "<%= ('aaa'):gsub ('a*b', '') %>", MR_ERROR_INVALID, "no string patterns" },
    { "<% while true do end %>", MR_ERROR_LIMIT, "line 3: it ran past the limit" },
    { "<% local s = 'x' while true do s = s .. s end %>", MR_ERROR_LIMIT, "64 MB" },
    { "<% local s = ('x'):rep (9999) while true do %><%= s %><% end %>", MR_ERROR_LIMIT, "16 MB" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *after = NULL;

      g_assert_null (render_template (cases[i].template, &error));
      mr_assert_error_has (error, cases[i].message);
      g_assert_error (error, MR_ERROR, (int) cases[i].code);

      after = render_template ("<%= target:upper () %>", NULL);
      g_assert_cmpstr (after, ==, "\"T\"");
    }
}

static void
test_environment (void)
{
  static const char *const absent[] = {
    "io",     "os",     "load",         "dofile",       "require", "debug",     "pcall",
    "xpcall", "rawset", "setmetatable", "getmetatable", "_G",      "coroutine", "collectgarbage",
    "print",  "left",
  };
  g_autofree char *earlier = render_template ("<% left = 1 list = nil %><%= left %>", NULL);
  g_autofree char *later = render_template ("<%= list (names) %>", NULL);

  g_assert_cmpstr (earlier, ==, "1");
  g_assert_cmpstr (later, ==, "a, b");
  for (gsize i = 0; i < G_N_ELEMENTS (absent); i++)
    {
      g_autoptr (GError) error = NULL;
      g_autofree char *template = g_strdup_printf ("<%%= type (%s) %%>", absent[i]);

      g_assert_null (render_template (template, &error));
      mr_assert_error_has (error, "is not defined");
    }
}

static void
test_refusal (void)
{
  g_autoptr (GError) error = NULL;

  g_assert_null (render_template ("<% fail ('It needs 100% of a key.') %>", &error));
  g_assert_cmpstr (error->message, ==, "It needs 100% of a key.");
}

static void
test_bad_modules (void)
{
  static const struct
  {
    const char *source, *message;
  } cases[] = {
    { "", "Line 1 of the module" },
    { HEAD "\n<step></module>", "Line 3 of the module" },
    { "<!DOCTYPE module [<!ENTITY e 'x'>]><module/>", "no DOCTYPE" },
    { "<mapping/>", "Unknown element “mapping”" },
    { "<module kind='load'/>", "needs the attribute “name”" },
    { "<module name='m'/>", "needs the attribute “kind”" },
    { "<module name='m' kind='lode'/>", "Use one of: capture, load, check, integrate." },
    { HEAD "<stpe/></module>", "“m”, line 2: Unknown element “stpe”" },
    { HEAD "words</module>", "text outside" },
    { HEAD "<step name='s' iff='x'><sql/></step></module>", "Unknown attribute “iff”" },
    { HEAD "<step name='s' when='now'><sql/></step></module>", "Unknown value “now”" },
    { HEAD "<step name='s' if='a =='><sql/></step></module>", "step “s”, line 2" },
    { HEAD "<step name='s'><sql/>\n<sql/></step></module>", "line 3: <sql> is given twice" },
    { HEAD "<step name='s'><read/></step></module>", "A step holds" },
    { HEAD "<step name='s'/></module>", "A step holds" },
    { HEAD "<step name='s'><sql><b/></sql></step></module>", "CDATA" },
    { HEAD "<step name='s'><sql/></step><lua/></module>", "above the steps" },
    { HEAD "<lua>\nlocal = 1</lua></module>", "“m”, line 3" },
    { HEAD "<option name='o'/><option name='O'/></module>", "declared twice" },
    { HEAD "<option name='o' type='choice'/></module>", "together" },
    { HEAD "<option name='o' type='count' default='many'/></module>", "many" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (GError) error = NULL;

      g_assert_null (mr_module_parse (cases[i].source, &error));
      mr_assert_error_has (error, cases[i].message);
    }
}

static const char sample[] =
    "<module name='m' kind='load' technologies='sqlite file'>\n"
    "<description>\n  Two\n  lines.\n</description>\n"
    "<option name='purge' type='boolean'>Empty it\n first.</option>\n"
    "<option name='rows' type='count' default='10'/>\n"
    "<option name='mode' type='choice' choices='keep flag' default='keep'/>\n"
    "<option name='flag'/>\n"
    "<lua>local function twice (n) return n * 2 end</lua>\n"
    "<step name='Purge' if='option.purge' when='set-up' counts='deleted'><sql>x</sql></step>\n"
    "<!-- A comment. -->\n"
    "<step name='Move' on='source'>\n"
    "  <read><![CDATA[<%= twice (option.rows) %> <%= option.flag or option.mode %>]]></read>\n"
    "  <into>t</into>\n"
    "</step></module>";

static void
test_steps (void)
{
  g_autoptr (MrModule) module = mr_module_parse (sample, NULL);
  g_autoptr (GPtrArray) steps = render (sample, NULL, NULL);
  const MrModuleStep *step = steps->pdata[0];

  g_assert_cmpint (module->kind, ==, MR_MODULE_LOAD);
  g_assert_cmpstr (module->description, ==, "Two lines.");
  g_assert_cmpstr (module->options[0].help, ==, "Empty it first.");
  g_assert_null (module->options[4].name);
  g_assert_true (mr_module_suits (module, "file"));
  g_assert_false (mr_module_suits (module, "postgresql"));

  g_assert_cmpuint (steps->len, ==, 1);
  g_assert_cmpstr (step->name, ==, "Move");
  g_assert_cmpint (step->side, ==, MR_ON_SOURCE);
  g_assert_cmpstr (step->parts[MR_PART_READ], ==, "20 keep");
  g_assert_null (step->parts[MR_PART_EXCEPT]);
}

static void
test_options (void)
{
  g_autoptr (GHashTable) options = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) steps = NULL;
  g_autoptr (GError) error = NULL;

  g_hash_table_insert (options, "purge", "true");
  g_hash_table_insert (options, "rows", "21");
  g_hash_table_insert (options, "flag", "gone");
  steps = render (sample, options, NULL);
  g_assert_cmpint (((MrModuleStep *) steps->pdata[0])->when, ==, MR_WHEN_SET_UP);
  g_assert_cmpint (((MrModuleStep *) steps->pdata[0])->counts, ==, MR_COUNTS_DELETED);
  g_assert_cmpstr (((MrModuleStep *) steps->pdata[1])->parts[MR_PART_READ], ==, "42 gone");

  g_hash_table_insert (options, "mode", "drop");
  g_assert_null (render (sample, options, &error));
  mr_assert_error_has (error, "drop");
  g_clear_error (&error);

  g_hash_table_remove (options, "mode");
  g_hash_table_insert (options, "prge", "true");
  g_assert_null (render (sample, options, &error));
  mr_assert_error_has (error, "purge");
}

static void
put_module (MrProject *project, const char *name, const char *source)
{
  MrUserModule *module = mr_object_new (MR_OBJECT_MODULE, name);

  g_free (module->source);
  module->source = g_strdup (source);
  mr_project_put (project, module);
}

static void
test_find (void)
{
  g_autoptr (MrProject) project = mr_project_new ("/");
  g_autoptr (GPtrArray) before = mr_module_list (project);
  g_autoptr (GPtrArray) after = NULL;
  g_autoptr (MrModule) found = NULL;
  g_autoptr (GError) error = NULL;

  put_module (project, "m", sample);
  put_module (project, "broken", "<module");
  after = mr_module_list (project);
  g_assert_cmpuint (after->len, ==, before->len + 1);

  found = mr_module_find (project, "M", NULL);
  g_assert_false (found->built_in);
  g_assert_null (mr_module_find (project, "broken", &error));
  mr_assert_error_has (error, "“broken”");
  g_clear_error (&error);
  g_assert_null (mr_module_find (project, "brokem", &error));
  mr_assert_error_has (error, "Did you mean “broken”?");
}

/* @technology is the folder's name, or NULL for the top one. */
static void
check_built_in (const MrProject *project, const char *technology)
{
  g_autofree char *path = g_test_build_filename (G_TEST_DIST, "../data/modules", technology, NULL);
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  const char *file;

  while (folder != NULL && (file = g_dir_read_name (folder)) != NULL)
    {
      g_autofree char *name = g_strndup (file, strcspn (file, "."));
      g_autofree char *whole = g_build_filename (technology != NULL ? technology : "", name, NULL);
      g_autofree char *source = NULL;
      g_autofree char *place = g_build_filename (path, file, NULL);
      g_autoptr (GError) error = NULL;
      g_autoptr (MrModule) parsed = NULL;
      g_autoptr (MrModule) named = NULL;
      g_autoptr (MrModule) variant = NULL;

      if (!g_file_get_contents (place, &source, NULL, NULL))
        {
          check_built_in (project, file);
          continue;
        }
      /* The others are parts that modules include. */
      if (!g_str_has_suffix (file, ".xml"))
        continue;
      named = mr_module_find (project, name, &error);
      g_assert_no_error (error);
      variant = mr_module_dup_variant (project, named, technology != NULL ? technology : "none");
      g_assert_cmpstr (variant->name, ==, name);
      g_assert_cmpstr (variant->path, ==, whole);
      g_assert_true (variant->built_in);
      parsed = mr_module_parse (variant->source, &error);
      g_assert_no_error (error);
    }
}

static void
test_built_in (void)
{
  g_autoptr (MrProject) project = mr_project_new ("/");

  check_built_in (project, NULL);
}

static gpointer
render_often (gpointer module)
{
  for (int i = 0; i < 1500; i++)
    {
      g_autoptr (GPtrArray) steps =
          mr_module_render (module, g_variant_new ("a{sv}", NULL), NULL, NULL);

      g_assert_cmpstr (((MrModuleStep *) steps->pdata[0])->parts[MR_PART_READ], ==, "20 keep");
    }
  return NULL;
}

static void
test_threads (void)
{
  g_autoptr (MrModule) module = mr_module_parse (sample, NULL);
  GThread *other = g_thread_new ("render", render_often, module);

  render_often (module);
  g_thread_join (other);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/km/templates", test_templates);
  g_test_add_func ("/km/template-errors", test_template_errors);
  g_test_add_func ("/km/environment", test_environment);
  g_test_add_func ("/km/refusal", test_refusal);
  g_test_add_func ("/km/bad-modules", test_bad_modules);
  g_test_add_func ("/km/steps", test_steps);
  g_test_add_func ("/km/options", test_options);
  g_test_add_func ("/km/find", test_find);
  g_test_add_func ("/km/built-in", test_built_in);
  g_test_add_func ("/km/threads", test_threads);
  return g_test_run ();
}
