#include "common/mr-state.h"

#define GROUP "designer"
#define DRAFTS "drafts"
#define MAX_RECENT 8

static char *
dup_path (void)
{
  return g_build_filename (g_get_user_state_dir (), "millrace", "designer.ini", NULL);
}

/* It is read anew each time, because other designers may be running. */
static GKeyFile *
load (void)
{
  g_autofree char *path = dup_path ();
  GKeyFile *state = g_key_file_new ();

  g_key_file_load_from_file (state, path, G_KEY_FILE_NONE, NULL);
  return state;
}

static void
save (GKeyFile *state)
{
  g_autofree char *path = dup_path ();
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *text = g_key_file_to_data (state, NULL, NULL);

  g_mkdir_with_parents (folder, 0700);
  g_file_set_contents_full (path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, NULL);
}

int
mr_state_get_int (const char *key, int fallback)
{
  g_autoptr (GKeyFile) state = load ();
  g_autoptr (GError) error = NULL;
  int value = g_key_file_get_integer (state, GROUP, key, &error);

  return error == NULL ? CLAMP (value, 0, G_MAXINT16) : fallback;
}

void
mr_state_set_int (const char *key, int value)
{
  g_autoptr (GKeyFile) state = load ();

  if (mr_state_get_int (key, -1) == value)
    return;
  g_key_file_set_integer (state, GROUP, key, value);
  save (state);
}

static char *
dup_draft_key (const char *path, const char *mapping)
{
  g_autofree char *both = g_strconcat (path, "\n", mapping, NULL);

  return g_compute_checksum_for_string (G_CHECKSUM_SHA256, both, -1);
}

char *
mr_state_dup_draft (const char *path, const char *mapping)
{
  g_autoptr (GKeyFile) state = load ();
  g_autofree char *key = dup_draft_key (path, mapping);

  return g_key_file_get_string (state, DRAFTS, key, NULL);
}

void
mr_state_set_draft (const char *path, const char *mapping, const char *sql)
{
  g_autoptr (GKeyFile) state = load ();
  g_autofree char *key = dup_draft_key (path, mapping);

  if (sql != NULL)
    g_key_file_set_string (state, DRAFTS, key, sql);
  if (sql != NULL || g_key_file_remove_key (state, DRAFTS, key, NULL))
    save (state);
}

/* Paths are kept as URIs, since a key file holds only UTF-8. */
GStrv
mr_state_list_recent (void)
{
  g_autoptr (GKeyFile) state = load ();
  g_autoptr (GStrvBuilder) paths = g_strv_builder_new ();
  g_auto (GStrv) uris = g_key_file_get_string_list (state, GROUP, "recent", NULL, NULL);

  for (guint i = 0; uris != NULL && uris[i] != NULL; i++)
    {
      g_autofree char *path = g_filename_from_uri (uris[i], NULL, NULL);

      if (path != NULL)
        g_strv_builder_add (paths, path);
    }
  return g_strv_builder_end (paths);
}

static void
set_recent (const char *path, gboolean keep)
{
  g_autoptr (GKeyFile) state = load ();
  g_autoptr (GPtrArray) uris = g_ptr_array_new_with_free_func (g_free);
  g_auto (GStrv) paths = mr_state_list_recent ();

  if (keep)
    g_ptr_array_add (uris, g_filename_to_uri (path, NULL, NULL));
  for (guint i = 0; paths[i] != NULL && uris->len < MAX_RECENT; i++)
    if (!g_str_equal (paths[i], path))
      g_ptr_array_add (uris, g_filename_to_uri (paths[i], NULL, NULL));
  if (uris->len > 0)
    g_key_file_set_string_list (state, GROUP, "recent", (const char **) uris->pdata, uris->len);
  else
    g_key_file_remove_key (state, GROUP, "recent", NULL);
  save (state);
}

void
mr_state_add_recent (const char *path)
{
  set_recent (path, TRUE);
}

void
mr_state_forget_recent (const char *path)
{
  set_recent (path, FALSE);
}
