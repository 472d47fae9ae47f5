#include "run/inspect/mr-sarif.h"

#include "base/mr-quoting.h"
#include "model/mr-analysis.h"
#include "mr-config.h"
#include "store/mr-export.h"
#include "store/mr-xml.h"

static GString *
begin_log (void)
{
  return g_string_new ("{\"$schema\": \"https://json.schemastore.org/sarif-2.1.0.json\", "
                       "\"version\": \"2.1.0\", \"runs\": [{\n"
                       "\"tool\": {\"driver\": {\"name\": \"Millrace\", \"version\": \"" MR_VERSION
                       "\"}},\n"
                       "\"results\": [");
}

static char *
end_log (GString *log)
{
  return g_string_free (g_string_append (log, "\n]}]}"), FALSE);
}

static const char *
name_rule (int code)
{
  switch (code)
    {
    case MR_ERROR_NOT_FOUND:
      return "not-found";
    case MR_ERROR_SYNTAX:
      return "syntax";
    case MR_ERROR_DRIFT:
      return "drift";
    case MR_ERROR_DAMAGED:
      return "damaged";
    default:
      return "invalid";
    }
}

/* A path below the current folder is given relative to it, which is where a checkout starts. */
static char *
dup_uri (const char *path)
{
  g_autoptr (GFile) here = g_file_new_for_path (".");
  g_autoptr (GFile) file = g_file_new_for_path (path);
  g_autofree char *relative = g_file_get_relative_path (here, file);

  return relative != NULL ? g_uri_escape_string (relative, "/", FALSE) : g_file_get_uri (file);
}

static void
add_result (GString *log, int code, gboolean warning, const char *message, const char *path,
            int line)
{
  g_autoptr (GString) text = g_string_new (message);
  g_autofree char *uri = path != NULL ? dup_uri (path) : NULL;

  /* In a message, brackets would make a link and braces a placeholder. */
  g_string_replace (text, "\\", "\\\\", 0);
  g_string_replace (text, "[", "\\[", 0);
  g_string_replace (text, "]", "\\]", 0);
  g_string_replace (text, "{", "{{", 0);
  g_string_replace (text, "}", "}}", 0);
  g_string_append_printf (
      log, "%s\n  {\"ruleId\": \"%s\", \"level\": \"%s\", \"message\": {\"text\": ",
      log->str[log->len - 1] == '[' ? "" : ",", name_rule (code), warning ? "warning" : "error");
  mr_json_append_text (log, text->str);
  g_string_append_c (log, '}');
  if (uri != NULL)
    {
      g_string_append (
          log, ", \"locations\": [{\"physicalLocation\": {\"artifactLocation\": {\"uri\": ");
      mr_json_append_text (log, uri);
      g_string_append_printf (log, "}, \"region\": {\"startLine\": %d}}}]", MAX (line, 1));
    }
  g_string_append_c (log, '}');
}

static gboolean
is_item (const MrElement *element)
{
  for (MrItemRole role = 0; role < MR_N_ITEM_ROLES; role++)
    if (mr_element_is (element, mr_item_role_get_name (role)))
      return TRUE;
  return FALSE;
}

static int
find_line (const MrElement *root, const MrProblem *problem)
{
  const MrElement *part = problem->component != NULL ? root->children : NULL;
  int n_items = 0;

  while (part != NULL && g_strcmp0 (mr_element_get (part, "name"), problem->component) != 0)
    part = part->next;
  if (part == NULL)
    return root->line;
  for (const MrElement *child = part->children; child != NULL; child = child->next)
    if (is_item (child) ? n_items++ == problem->item
                        : g_strcmp0 (child->name, problem->property) == 0)
      return child->line;
  return part->line;
}

static void
free_tree (gpointer tree)
{
  mr_xml_tree_free (tree);
}

/* A file may have any name. Returns: (transfer full): KIND:NAME -> the root element, in @trees. */
static GHashTable *
index_objects (GHashTable *files, GPtrArray *trees)
{
  GHashTable *roots = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GHashTableIter iter;
  gpointer path, bytes;

  for (g_hash_table_iter_init (&iter, files); g_hash_table_iter_next (&iter, &path, &bytes);)
    {
      MrObjectKind kind;
      gboolean is_layout;
      MrXmlTree *tree = mr_export_classify (path, &kind, &is_layout) && !is_layout
                            ? mr_xml_tree_parse (path, g_bytes_get_data (bytes, NULL),
                                                 g_bytes_get_size (bytes), NULL)
                            : NULL;
      const MrElement *root =
          tree != NULL ? mr_xml_tree_get_root (tree, mr_object_kind_get_name (kind), NULL) : NULL;

      if (tree != NULL)
        g_ptr_array_add (trees, tree);
      if (root != NULL)
        g_hash_table_insert (roots,
                             g_strconcat (root->name, ":", mr_element_get (root, "name"), NULL),
                             (gpointer) root);
    }
  return roots;
}

/* A problem does not say what kind its object is, but most are those of mappings. */
static const MrElement *
find_root (GHashTable *roots, const MrProblem *problem)
{
  MrObjectKind first = problem->in_workflow ? MR_OBJECT_WORKFLOW : MR_OBJECT_MAPPING;
  const MrElement *root = NULL;

  for (guint i = 0; root == NULL && i < MR_N_OBJECT_KINDS; i++)
    {
      g_autofree char *key = g_strconcat (mr_object_kind_get_name ((first + i) % MR_N_OBJECT_KINDS),
                                          ":", problem->object, NULL);

      root = g_hash_table_lookup (roots, key);
    }
  return root;
}

char *
mr_problems_to_sarif (const GPtrArray *problems, const MrProject *project, const char *folder)
{
  g_autoptr (GHashTable) read = folder != NULL ? mr_export_read_files (folder, NULL) : NULL;
  g_autoptr (GHashTable) files =
      read != NULL ? g_steal_pointer (&read) : mr_project_to_files (project);
  g_autoptr (GPtrArray) trees = g_ptr_array_new_with_free_func (free_tree);
  g_autoptr (GHashTable) roots = index_objects (files, trees);
  GString *log = begin_log ();

  for (guint i = 0; i < problems->len; i++)
    {
      const MrProblem *problem = problems->pdata[i];
      const MrElement *root = find_root (roots, problem);
      g_autofree char *text = mr_problem_to_string (problem);
      g_autofree char *path = g_build_filename (
          folder != NULL ? folder : ".", root != NULL ? root->origin : MR_EXPORT_ROOT_FILE, NULL);

      add_result (log, problem->code, problem->warning, text, path,
                  root != NULL ? find_line (root, problem) : 1);
    }
  return end_log (log);
}

char *
mr_error_to_sarif (const GError *error, const char *path)
{
  g_autoptr (GRegex) pattern = g_regex_new ("^(.+?\\.xml)(?:, \\S+ |)(\\d*):", 0, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  gboolean placed = g_regex_match (pattern, error->message, 0, &match);
  g_autofree char *file = placed ? g_match_info_fetch (match, 1) : g_strdup (path);
  g_autofree char *line = placed ? g_match_info_fetch (match, 2) : g_strdup ("1");
  GString *log = begin_log ();

  add_result (log, error->code, FALSE, error->message, file,
              (int) g_ascii_strtoll (line, NULL, 10));
  return end_log (log);
}
