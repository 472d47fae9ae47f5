#include "run/mr-example.h"

#include "base/mr-scratch-file.h"
#include "mr-examples.h"
#include "run/inspect/mr-reverse.h"
#include "run/mr-run.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <sqlite3.h>

#define REPOSITORY "shop.millrace"

/* The same design as demo.sh types in, which a test holds them to. */
static const struct
{
  const char *name, *key;
} mappings[] = {
  { "dim_customer", "customer_id" }, { "dim_product", "product_id" },  { "dim_date", "day" },
  { "fact_sales", "order_id,line" }, { "revenue", "region,category" },
};

/* Returns: (transfer none): the text of a resource, which ends in a NUL and is never unloaded. */
static const char *
get_text (const char *name)
{
  g_autofree char *path = g_strconcat ("/org/millrace/examples/shop/", name, NULL);
  g_autoptr (GBytes) bytes = g_resource_lookup_data (mr_examples_get_resource (), path, 0, NULL);

  return g_bytes_get_data (bytes, NULL);
}

static gboolean
fail_folder (const char *folder, GError **error)
{
  return mr_fail (error, MR_ERROR_IO, _ ("Cannot make the example in “%s”: %s."), folder,
                  g_strerror (errno));
}

static gboolean
make_sources (const char *folder, GError **error)
{
  g_autofree char *files = g_build_filename (folder, "files", NULL);
  g_autofree char *countries = g_build_filename (files, "countries.csv", NULL);
  g_autofree char *path = g_build_filename (folder, "shop.db", NULL);
  sqlite3 *database = NULL;
  gboolean made;

  if (g_mkdir (files, 0777) != 0)
    return fail_folder (files, error);
  made = (sqlite3_open (path, &database) == SQLITE_OK
          && sqlite3_exec (database, get_text ("shop.sql"), NULL, NULL, NULL) == SQLITE_OK)
         || mr_fail (error, MR_ERROR_IO, _ ("Cannot make the example in “%s”: %s."), folder,
                     sqlite3_errmsg (database));
  sqlite3_close (database);
  return made && g_file_set_contents (countries, get_text ("countries.csv"), -1, error);
}

static gboolean
add_source (MrEdit *edit, const char *name, const char *url, GCancellable *cancellable,
            GError **error)
{
  g_autoptr (MrReversal) reversal = NULL;
  g_autoptr (GPtrArray) merged = NULL;

  if (mr_workspace_connect (edit, name, url, NULL, error))
    reversal =
        mr_reverse_read (mr_edit_get_draft (edit), name, NULL, NULL, NULL, cancellable, error);
  if (reversal != NULL)
    merged = mr_reverse_merge (edit, reversal, error);
  return merged != NULL;
}

static gboolean
add_mapping (MrWorkspace *workspace, const char *name, const char *key, GError **error)
{
  g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), "");
  g_autofree char *file = g_strdup_printf ("mappings/%s.sql", name);
  g_autofree char *into = g_strconcat ("dw.", name, NULL);

  return mr_edit_map (edit, name, get_text (file), into, &(MrTargetSettings){ .key = key }, error)
         && mr_workspace_apply (workspace, edit, error);
}

static gboolean
make_design (const char *folder, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_build_filename (folder, REPOSITORY, NULL);
  g_autoptr (MrWorkspace) workspace = mr_workspace_create (path, error);
  g_autoptr (MrEdit) edit = NULL;

  if (workspace == NULL)
    return FALSE;
  edit = mr_edit_new (mr_workspace_get_project (workspace), "");
  if (!add_source (edit, "shop", "sqlite:shop.db", cancellable, error)
      || !add_source (edit, "files", "file:files", cancellable, error)
      || !mr_workspace_connect (edit, "dw", "sqlite:dw.db", NULL, error)
      || !mr_edit_set (edit, "files.countries", "key", "code", error)
      || !mr_workspace_apply (workspace, edit, error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (mappings); i++)
    if (!add_mapping (workspace, mappings[i].name, mappings[i].key, error))
      return FALSE;
  return mr_run (mr_workspace_get_project (workspace), NULL,
                 &(MrRunOptions){ .history = mr_workspace_get_history_path (workspace) },
                 cancellable, error);
}

static gboolean
make_example (const char *folder, GCancellable *cancellable, GError **error)
{
  g_autofree char *parent = g_path_get_dirname (folder);
  g_autofree char *draft = g_strconcat (folder, "-XXXXXX", NULL);

  if (g_mkdir_with_parents (parent, 0700) != 0 || g_mkdtemp (draft) == NULL)
    return fail_folder (folder, error);
  if (make_sources (draft, error) && make_design (draft, cancellable, error)
      && (g_rename (draft, folder) == 0 || fail_folder (folder, error)))
    return TRUE;
  mr_scratch_folder_remove (draft);
  return FALSE;
}

MrWorkspace *
mr_example_open (const char *folder, GCancellable *cancellable, GError **error)
{
  g_autofree char *path = g_build_filename (folder, REPOSITORY, NULL);

  if (!g_file_test (folder, G_FILE_TEST_EXISTS) && !make_example (folder, cancellable, error))
    return NULL;
  return mr_workspace_open (path, error);
}
