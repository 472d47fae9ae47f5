#include "edit/mr-edit-canvas.h"
#include "mr-test-files.h"
#include "run/inspect/mr-reverse.h"
#include "run/mr-workspace.h"

#include <sqlite3.h>

typedef struct
{
  MrTestFolder *folder;
  MrWorkspace *workspace;
} Fixture;

/* Runs @command, which may use `edit` and `error`, and saves it. */
#define APPLY(workspace, command)                                                                  \
  G_STMT_START                                                                                     \
  {                                                                                                \
    g_autoptr (MrEdit) edit = mr_edit_new (mr_workspace_get_project (workspace), #command);        \
    g_autoptr (GError) error = NULL;                                                               \
    if (command)                                                                                   \
      mr_workspace_apply (workspace, edit, &error);                                                \
    g_assert_no_error (error);                                                                     \
  }                                                                                                \
  G_STMT_END

static void
execute (Fixture *f, const char *sql)
{
  g_autofree char *path = g_build_filename (f->folder, "shop.db", NULL);
  sqlite3 *db = NULL;

  sqlite3_open (path, &db);
  g_assert_cmpint (sqlite3_exec (db, sql, NULL, NULL, NULL), ==, SQLITE_OK);
  sqlite3_close (db);
}

/* Takes @reversal. Returns: a line for each datastore and failure. */
static char *
save_reversal (Fixture *f, MrReversal *reversal)
{
  g_autoptr (MrReversal) taken = reversal;
  g_autoptr (GPtrArray) reports = NULL;
  GString *text = g_string_new (NULL);

  g_assert_nonnull (taken);
  APPLY (f->workspace, (reports = mr_reverse_merge (edit, taken, &error)) != NULL);
  for (guint i = 0; i < reports->len; i++)
    {
      const MrReversed *each = reports->pdata[i];

      g_string_append_printf (text, "%s %s %s\n", each->datastore,
                              mr_reversed_state_get_name (each->state), each->detail);
    }
  for (guint i = 0; i < taken->failures->len; i++)
    g_string_append (text, taken->failures->pdata[i]);
  return g_string_free (text, FALSE);
}

static void
assert_reverse (Fixture *f, const char *connection, const char *pattern, const char *as,
                const char *expected)
{
  g_autoptr (GError) error = NULL;
  MrReversal *reversal = mr_reverse_read (mr_workspace_get_project (f->workspace), connection, NULL,
                                          pattern, as, NULL, &error);
  g_autofree char *text =
      reversal != NULL ? save_reversal (f, reversal) : g_strdup (error->message);

  mr_assert_contains (text, expected);
}

static gconstpointer
get (MrWorkspace *workspace, MrObjectKind kind, const char *name)
{
  return mr_project_get (mr_workspace_get_project (workspace), kind, name);
}

static gboolean
replicate (MrEdit *edit, const char *from, const char *pattern, const char *into, GError **error)
{
  g_auto (GStrv) names = mr_edit_replicate (edit, from, pattern, into, error);

  return names != NULL;
}

static void
set_up (Fixture *f, gconstpointer data)
{
  g_autofree char *path = NULL;

  f->folder = mr_test_folder_new ();
  path = g_build_filename (f->folder, "w.millrace", NULL);
  f->workspace = mr_workspace_create (path, NULL);
  execute (
      f,
      "CREATE TABLE client (id INTEGER PRIMARY KEY, city TEXT);"
      "CREATE TABLE sale (id INTEGER PRIMARY KEY, buyer INTEGER REFERENCES client, qty INTEGER)");
  APPLY (f->workspace, mr_workspace_connect (edit, "shop", "sqlite:shop.db", NULL, &error)
                           && mr_workspace_connect (edit, "dw", "sqlite:dw.db", NULL, &error));
  assert_reverse (f, "SHOP", NULL, NULL, "shop.client added \nshop.sale added \n");
}

static void
tear_down (Fixture *f, gconstpointer data)
{
  mr_workspace_free (f->workspace);
  mr_test_folder_free (f->folder);
}

static gboolean
type_description (MrEdit *edit, const char *text)
{
  mr_edit_set_merge_key (edit, "typing");
  return mr_edit_set (edit, "shop", "description", text, NULL);
}

static void
test_undo (Fixture *f, gconstpointer data)
{
  APPLY (f->workspace, type_description (edit, "a"));
  APPLY (f->workspace, type_description (edit, "ab"));
  APPLY (f->workspace, mr_edit_set (edit, "shop", "description", "ab", &error));
  g_assert_true (mr_workspace_undo (f->workspace, NULL));
  g_assert_null (mr_object_get (get (f->workspace, MR_OBJECT_CONNECTION, "shop"), "description"));
  g_assert_true (mr_workspace_undo (f->workspace, NULL));
  g_assert_null (get (f->workspace, MR_OBJECT_DATASTORE, "shop.sale"));
  g_assert_true (mr_workspace_redo (f->workspace, NULL));
  g_assert_true (mr_workspace_redo (f->workspace, NULL));
  g_assert_false (mr_workspace_redo (f->workspace, NULL));
  g_assert_cmpstr (mr_object_get (get (f->workspace, MR_OBJECT_CONNECTION, "shop"), "description"),
                   ==, "ab");
}

static void
test_two_processes (Fixture *f, gconstpointer data)
{
  g_autoptr (MrWorkspace) other = mr_workspace_open (mr_workspace_get_path (f->workspace), NULL);
  g_autoptr (MrEdit) stale = mr_edit_new (mr_workspace_get_project (f->workspace), "");
  g_autoptr (GArray) changes = NULL;
  g_autoptr (GError) conflict = NULL;

  APPLY (other, mr_edit_set (edit, "shop.sale", "stamp", "qty", &error)
                    && mr_edit_remove (edit, "shop.client", FALSE, &error));
  g_assert_true (mr_edit_set (stale, "dw", "description", "x", NULL));
  g_assert_true (mr_edit_set (stale, "shop.sale", "key", "qty", NULL));
  g_assert_false (mr_workspace_apply (f->workspace, stale, &conflict));
  g_assert_error (conflict, MR_ERROR, MR_ERROR_CONFLICT);
  g_clear_error (&conflict);

  changes = mr_workspace_refresh (f->workspace, NULL);
  g_assert_cmpuint (changes->len, ==, 2);
  g_assert_null (get (f->workspace, MR_OBJECT_DATASTORE, "shop.client"));
  g_assert_null (mr_object_get (get (f->workspace, MR_OBJECT_CONNECTION, "dw"), "description"));
  g_assert_false (mr_workspace_undo (f->workspace, &conflict));
  g_assert_error (conflict, MR_ERROR, MR_ERROR_CONFLICT);
}

static void
test_open_for (Fixture *f, gconstpointer data)
{
  const char *path = mr_workspace_get_path (f->workspace);
  g_autoptr (MrWorkspace) part = NULL;
  g_autoptr (MrWorkspace) whole = NULL;

  APPLY (f->workspace, mr_edit_connect (edit, "spare", "sqlite:s.db", NULL, &error)
                           && replicate (edit, "shop", "sale", "dw", &error)
                           && replicate (edit, "shop", NULL, "spare", &error));
  whole = mr_workspace_open_for (path, (const char *const[]){ "sael", NULL }, NULL);
  g_assert_cmpuint (mr_project_list (mr_workspace_get_project (whole), MR_OBJECT_MAPPING)->len, ==,
                    3);
  part = mr_workspace_open_for (path, (const char *const[]){ "SALE", NULL }, NULL);
  g_assert_cmpuint (mr_project_list (mr_workspace_get_project (part), MR_OBJECT_MAPPING)->len, ==,
                    1);
  g_assert_cmpuint (mr_project_list (mr_workspace_get_project (part), MR_OBJECT_DATASTORE)->len, ==,
                    2);

  APPLY (part, mr_edit_set (edit, "shop.sale.qty", "type", "float", &error));
  g_assert_cmpint (
      mr_datastore_find_column (get (part, MR_OBJECT_DATASTORE, "spare.sale"), "qty")->type.kind,
      ==, MR_KIND_FLOAT);
}

static void
test_export (Fixture *f, gconstpointer data)
{
  g_autofree char *folder = g_build_filename (f->folder, "design", NULL);
  g_autoptr (MrWorkspace) exported = NULL;
  g_autoptr (GError) refusal = NULL;
  g_autofree char *notice = NULL;
  MrExportCounts counts;

  APPLY (f->workspace, mr_workspace_copy_module (edit, "sync", "mine", &error));
  mr_assert_contains (((const MrUserModule *) get (f->workspace, MR_OBJECT_MODULE, "mine"))->source,
                      "name=\"mine\"");
  g_assert_true (mr_workspace_export (f->workspace, folder, FALSE, NULL, NULL));
  APPLY (f->workspace, mr_edit_rename (edit, "shop", "store", &error));
  g_assert_true (mr_workspace_import (f->workspace, folder, &notice, NULL));
  mr_assert_contains (notice, "never exported");
  g_assert_true (mr_workspace_export (f->workspace, folder, FALSE, &counts, NULL));
  g_assert_cmpuint (counts.written + counts.removed, ==, 0);
  g_assert_true (mr_workspace_undo (f->workspace, NULL));
  g_assert_nonnull (get (f->workspace, MR_OBJECT_DATASTORE, "store.sale"));

  exported = mr_workspace_open (folder, NULL);
  g_assert_null (mr_workspace_get_history_path (exported));
  g_ptr_array_unref (
      mr_reverse_browse (mr_workspace_get_project (exported), "shop", NULL, NULL, NULL, NULL));
  g_assert_false (mr_workspace_import (exported, folder, &notice, NULL));

  mr_test_write (folder, "connections/p.xml",
                 "<connection name='p'><url>x://a:b@c</url></connection>", -1);
  g_assert_false (mr_workspace_import (f->workspace, folder, &notice, &refusal));
  mr_assert_error_has (refusal, "holds a password");
}

static void
test_reverse_again (Fixture *f, gconstpointer data)
{
  const MrDatastore *sale;

  APPLY (f->workspace, mr_edit_set (edit, "shop.sale", "key", "buyer", &error)
                           && mr_edit_set (edit, "shop.sale.qty", "type", "float", &error)
                           && mr_edit_rename (edit, "shop.client", "person", &error)
                           && replicate (edit, "shop", "sale", "dw", &error));
  execute (f, "ALTER TABLE sale ADD note TEXT");
  assert_reverse (f, "shop", NULL, NULL,
                  "shop.person unchanged \nshop.sale changed new column “note”\n");
  sale = get (f->workspace, MR_OBJECT_DATASTORE, "shop.sale");
  g_assert_cmpstr (mr_object_get (sale, "key"), ==, "buyer");
  g_assert_cmpstr (((MrReference *) sale->references->pdata[0])->datastore, ==, "shop.person");

  APPLY (f->workspace, replicate (edit, "shop", "sale", "dw", &error));
  g_assert_nonnull (
      mr_datastore_find_column (get (f->workspace, MR_OBJECT_DATASTORE, "dw.sale"), "note"));
  execute (f, "DROP TABLE sale");
  assert_reverse (f, "shop", NULL, NULL, "shop.sale gone");
  assert_reverse (f, "shop", "z*", NULL, "No table or file");
  assert_reverse (f, "shop", "client", "sale", "stands for “sale” already");
}

static void
test_reverse_files (Fixture *f, gconstpointer data)
{
  g_autofree char *path = g_build_filename (f->folder, "in", "towns.csv", NULL);

  mr_test_write (f->folder, "in/towns.csv", "id,name\n1,Ulm\n", -1);
  mr_test_write (f->folder, "in/day_1.csv", "id,qty\n1,2\n", -1);
  mr_test_write (f->folder, "in/broken.csv", "id,note\n1,\"open\n", -1);
  for (int round = 0; round < 2; round++)
    {
      g_autofree char *text = save_reversal (
          f, mr_reverse_read_path (mr_workspace_get_project (f->workspace), path, NULL, NULL));

      g_assert_cmpstr (text, ==, round == 0 ? "in.towns added \n" : "in.towns unchanged \n");
    }
  g_assert_cmpstr (
      mr_context_lookup (
          ((const MrConnection *) get (f->workspace, MR_OBJECT_CONNECTION, "in"))->urls, NULL),
      ==, "file:in");

  assert_reverse (f, "in", "day_*.csv", "days", "in.days added");
  mr_test_write (f->folder, "in/day_2.csv", "id,qty\n2,many\n", -1);
  assert_reverse (f, "in", NULL, NULL,
                  "in.days changed “qty” is now text\n“in.broken” has no columns");
  g_assert_null (get (f->workspace, MR_OBJECT_DATASTORE, "in.day_2"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add ("/workspace/undo", Fixture, NULL, set_up, test_undo, tear_down);
  g_test_add ("/workspace/two-processes", Fixture, NULL, set_up, test_two_processes, tear_down);
  g_test_add ("/workspace/open-for", Fixture, NULL, set_up, test_open_for, tear_down);
  g_test_add ("/workspace/export", Fixture, NULL, set_up, test_export, tear_down);
  g_test_add ("/workspace/reverse-again", Fixture, NULL, set_up, test_reverse_again, tear_down);
  g_test_add ("/workspace/reverse-files", Fixture, NULL, set_up, test_reverse_files, tear_down);
  return g_test_run ();
}
