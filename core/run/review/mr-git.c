#include "run/review/mr-git.h"

#include "run/review/mr-line-diff.h"
#include "run/review/mr-review.h"
#include "store/mr-export.h"
#include "store/mr-xml.h"

#define ATTRIBUTES "*.xml diff=millrace merge=millrace\n"
#define ARGUMENTS(...) ((const char *const[]){ __VA_ARGS__, NULL })

/* Returns: (transfer full): its output, with a NUL after the end. @input may be NULL. */
static GString *
run_git (const char *folder, const char *const *arguments, GBytes *input, GError **error)
{
  g_autoptr (GStrvBuilder) builder = g_strv_builder_new ();
  g_autoptr (GBytes) nothing = g_bytes_new_static ("", 0);
  g_autoptr (GSubprocess) git = NULL;
  g_autoptr (GBytes) output = NULL;
  g_autoptr (GBytes) messages = NULL;
  g_autoptr (GError) cause = NULL;
  g_autofree char *message = NULL;
  g_auto (GStrv) words = NULL;

  g_strv_builder_add_many (builder, "git", "-C", folder, NULL);
  g_strv_builder_addv (builder, (const char **) arguments);
  words = g_strv_builder_end (builder);
  git = g_subprocess_newv ((const char *const *) words,
                           G_SUBPROCESS_FLAGS_STDIN_PIPE | G_SUBPROCESS_FLAGS_STDOUT_PIPE
                               | G_SUBPROCESS_FLAGS_STDERR_PIPE,
                           &cause);
  if (git == NULL
      || !g_subprocess_communicate (git, input != NULL ? input : nothing, NULL, &output, &messages,
                                    &cause))
    return mr_fail_null (error, MR_ERROR_IO, _ ("Cannot run git: %s. Check that it is installed."),
                         cause->message);
  if (g_subprocess_get_successful (git))
    return g_string_new_len (g_bytes_get_data (output, NULL), (gssize) g_bytes_get_size (output));
  message = g_bytes_get_size (messages) > 0 ? g_utf8_make_valid (
                g_bytes_get_data (messages, NULL), (gssize) g_bytes_get_size (messages))
                                            : g_strdup ("");
  return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("git says: %s"), g_strchomp (message));
}

/* Adds to @paths those in the listing of ls-tree that belong to an export, and to @wanted their
 * ids. */
static gboolean
pick_blobs (const GString *listing, const char *tree, GPtrArray *paths, GString *wanted,
            GError **error)
{
  for (const char *entry = listing->str; entry < listing->str + listing->len;
       entry += strlen (entry) + 1)
    {
      /* The mode, the type, the id and the size; then a tab and the path. */
      const char *path = entry + strcspn (entry, "\t") + 1;
      const char *id = entry + strlen ("100644 blob ");
      MrObjectKind kind;
      gboolean is_layout;

      if (!g_str_equal (path, MR_EXPORT_ROOT_FILE) && !mr_export_classify (path, &kind, &is_layout))
        continue;
      if (!g_str_has_prefix (entry, "100")
          || g_ascii_strtoull (id + strcspn (id, " "), NULL, 10) > MR_XML_MAX_SIZE)
        return mr_fail (error, MR_ERROR_LIMIT,
                        _ ("“%s” in “%s” is not a plain file of up to %d MiB."), path, tree,
                        MR_XML_MAX_SIZE >> 20);
      g_ptr_array_add (paths, (char *) path);
      g_string_append_printf (wanted, "%.*s\n", (int) strcspn (id, " "), id);
    }
  return TRUE;
}

static GHashTable *
read_tree (const char *folder, const char *tree, GError **error)
{
  g_autoptr (GString) listing =
      run_git (folder, ARGUMENTS ("ls-tree", "-r", "-l", "-z", "--full-tree", tree), NULL, error);
  g_autoptr (GHashTable) files = mr_export_files_new ();
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  g_autoptr (GString) wanted = g_string_new (NULL);
  g_autoptr (GBytes) input = NULL;
  g_autoptr (GString) blobs = NULL;
  gsize at = 0;

  if (listing == NULL || !pick_blobs (listing, tree, paths, wanted, error))
    return NULL;
  input = g_bytes_new (wanted->str, wanted->len);
  if ((blobs = run_git (folder, ARGUMENTS ("cat-file", "--batch=%(objectsize)", "--buffer"), input,
                        error))
      == NULL)
    return NULL;
  for (guint i = 0; i < paths->len; i++)
    {
      char *end = NULL;
      gsize size = g_ascii_strtoull (blobs->str + at, &end, 10);

      at = (gsize) (end - blobs->str) + 1;
      if (*end != '\n' || size >= blobs->len - at)
        return mr_fail_null (error, MR_ERROR_DAMAGED,
                             _ ("git lacks “%s” of “%s”. Fetch that revision in full."),
                             (char *) paths->pdata[i], tree);
      mr_export_files_add (files, paths->pdata[i], blobs->str + at, size);
      at += size + 1;
    }
  return g_steal_pointer (&files);
}

/* Returns: (transfer full): the path of the one export in @revision, from the top of the tree. */
static char *
find_export (const char *revision, GError **error)
{
  g_autoptr (GString) listing = run_git (
      ".", ARGUMENTS ("ls-tree", "-r", "-z", "--name-only", "--full-tree", revision), NULL, error);
  g_autofree char *found = NULL;

  if (listing == NULL)
    return NULL;
  for (const char *path = listing->str; path < listing->str + listing->len;
       path += strlen (path) + 1)
    {
      const char *slash = strrchr (path, '/');

      if (!g_str_equal (slash != NULL ? slash + 1 : path, MR_EXPORT_ROOT_FILE))
        continue;
      if (found != NULL)
        return mr_fail_null (error, MR_ERROR_INVALID,
                             _ ("It holds several exports. Name one, as in “%s:%s”."), revision,
                             found);
      found = g_strndup (path, slash != NULL ? (gsize) (slash - path) : 0);
    }
  if (found == NULL)
    return mr_fail_null (error, MR_ERROR_NOT_FOUND, _ ("It holds no export. Commit one first."));
  return g_steal_pointer (&found);
}

/* A colon within braces is that of a time, as in main@{10:00}. */
static const char *
find_colon (const char *revision)
{
  const char *brace = strrchr (revision, '}');

  return strchr (brace != NULL ? brace : revision, ':');
}

GBytes *
mr_git_read_file (const char *revision, const char *path)
{
  const char *colon = find_colon (revision);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *name = g_path_get_basename (path);
  g_autofree char *blob = g_strdup_printf (
      "%.*s:./%s", (int) (colon != NULL ? (gsize) (colon - revision) : strlen (revision)), revision,
      name);
  GString *text = run_git (folder, ARGUMENTS ("cat-file", "--filters", blob), NULL, NULL);

  return text != NULL ? g_string_free_to_bytes (text) : NULL;
}

GHashTable *
mr_git_read_export (const char *revision, const char *folder, char **out_folder, GError **error)
{
  const char *colon = find_colon (revision);
  g_autoptr (GString) top = NULL;
  g_autofree char *path = NULL;
  g_autofree char *tree = NULL;

  if (*revision == '-' || *revision == '\0' || *revision == ':')
    return mr_fail_null (error, MR_ERROR_INVALID, _ ("No revision has such a name."));
  if (colon == NULL && folder != NULL)
    {
      tree = g_strconcat (revision, ":./", NULL);
      *out_folder = g_strdup (folder);
      return read_tree (folder, tree, error);
    }
  if ((top = run_git (".", ARGUMENTS ("rev-parse", "--show-toplevel"), NULL, error)) == NULL
      || (path = colon != NULL ? g_strdup (colon + 1) : find_export (revision, error)) == NULL)
    return NULL;
  tree = colon != NULL ? g_strdup (revision) : g_strconcat (revision, ":", path, NULL);
  *out_folder =
      g_canonicalize_filename (path, g_str_has_prefix (path, "./") || g_str_has_prefix (path, "../")
                                         ? NULL
                                         : g_strchomp (top->str));
  return read_tree (".", tree, error);
}

GStrv
mr_git_list_commits (const char *folder, guint limit, GError **error)
{
  g_autofree char *count = g_strdup_printf ("--max-count=%u", limit);
  g_autoptr (GString) log =
      run_git (folder, ARGUMENTS ("log", count, "--no-show-signature", "--format=%h %s", "--", "."),
               NULL, error);
  g_autofree char *text = log != NULL ? g_utf8_make_valid (log->str, -1) : NULL;

  return text != NULL ? g_strsplit (g_strchomp (text), "\n", -1) : NULL;
}

static gboolean
configure (const char *folder, const char *key, const char *program, const char *arguments,
           GError **error)
{
  /* git hands these to a shell. */
  g_autofree char *quoted = g_shell_quote (program);
  g_autofree char *command = g_strjoin (" ", quoted, arguments, NULL);
  g_autoptr (GString) output =
      run_git (folder, ARGUMENTS ("config", "--local", key, command), NULL, error);

  return output != NULL;
}

gboolean
mr_git_set_up (const char *folder, const char *program, GError **error)
{
  g_autofree char *path = g_build_filename (folder, ".gitattributes", NULL);
  g_autofree char *present = NULL;
  g_autofree char *text = NULL;

  if (!mr_export_exists (folder))
    return mr_fail (error, MR_ERROR_NOT_FOUND,
                    _ ("“%s” is not an export. Name a folder that “millrace export” wrote."),
                    folder);
  if (!configure (folder, "diff.millrace.command", program, "git diff --", error)
      || !configure (folder, "merge.millrace.driver", program, "git merge -- %P %O %A %B", error)
      || (g_file_test (path, G_FILE_TEST_EXISTS)
          && !g_file_get_contents (path, &present, NULL, error)))
    return FALSE;
  if (present != NULL && strstr (present, ATTRIBUTES) != NULL)
    return TRUE;
  text = present == NULL ? g_strdup (ATTRIBUTES)
                         : g_strconcat (present, g_str_has_suffix (present, "\n") ? "" : "\n",
                                        ATTRIBUTES, NULL);
  return g_file_set_contents (path, text, -1, error);
}

static char *
read_text (const char *file, const char *path, GError **error)
{
  g_autofree char *text = NULL;
  gsize length;

  if (!g_file_get_contents (file, &text, &length, error))
    return NULL;
  if (length != strlen (text))
    return mr_fail_null (error, MR_ERROR_DAMAGED,
                         _ ("“%s” is not text. Restore an earlier version."), path);
  return g_steal_pointer (&text);
}

char *
mr_git_describe (const char *path, const char *old_file, const char *new_file, GError **error)
{
  g_autofree char *old_text = read_text (old_file, path, error);
  g_autofree char *new_text = old_text != NULL ? read_text (new_file, path, error) : NULL;
  g_autoptr (MrObject) before = NULL;
  g_autoptr (MrObject) after = NULL;
  g_autoptr (MrComparison) comparison = NULL;
  g_autofree char *lines = NULL;
  MrObjectKind kind;
  gboolean is_layout = FALSE;

  if (new_text == NULL)
    return NULL;
  if (mr_merge_classify (path, &kind, &is_layout) && !is_layout
      && (*old_text == '\0'
          || (before = mr_export_parse_object (kind, path, old_text, strlen (old_text), NULL))
                 != NULL)
      && (*new_text == '\0'
          || (after = mr_export_parse_object (kind, path, new_text, strlen (new_text), NULL))
                 != NULL))
    {
      comparison = mr_compare_objects (before, after);
      return comparison != NULL ? mr_comparison_to_text (comparison) : g_strdup ("");
    }
  lines = is_layout ? NULL : mr_lines_diff (old_text, new_text);
  return lines != NULL ? g_strdup_printf ("%s:\n%s", path, lines) : g_strdup ("");
}

/* The working tree is still ours while git merges, which is near enough to tell whether two sound
 * versions of a mapping make an unsound one. */
static MrProject *
read_surroundings (const char *path)
{
  g_autofree char *kind_folder = g_path_get_dirname (path);
  g_autofree char *folder = g_path_get_dirname (kind_folder);
  MrObjectKind kind;
  gboolean is_layout;

  return mr_merge_classify (path, &kind, &is_layout) && kind == MR_OBJECT_MAPPING && !is_layout
             ? mr_project_from_export (folder, NULL)
             : NULL;
}

gboolean
mr_git_merge (const char *path, const char *base_file, const char *our_file, const char *their_file,
              GPtrArray *conflicts, GPtrArray *notes, GError **error)
{
  g_autofree char *base = read_text (base_file, path, error);
  g_autofree char *ours = base != NULL ? read_text (our_file, path, error) : NULL;
  g_autofree char *theirs = ours != NULL ? read_text (their_file, path, error) : NULL;
  g_autoptr (MrProject) project = NULL;
  g_autofree char *merged = NULL;

  if (theirs == NULL)
    return FALSE;
  project = read_surroundings (path);
  if ((merged = mr_merge_files (path, base, ours, theirs, project, conflicts, notes, error))
      != NULL)
    return g_file_set_contents (our_file, merged, -1, error);
  merged = mr_lines_mark_conflicts (ours, theirs);
  g_file_set_contents (our_file, merged, -1, NULL);
  return FALSE;
}
