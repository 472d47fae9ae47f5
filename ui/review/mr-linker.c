#include "review/mr-linker.h"

#include "base/mr-names.h"
#include "common/mr-worker.h"

/* Milliseconds of quiet, in which a checkout or a burst of edits comes to its end. */
#define QUIET 400
#define WATCH_DEPTH 3

/* One attempt. Attempts never overlap. */
typedef struct
{
  char *link;   /* (nullable): the folder to link */
  char *settle; /* (nullable) */
  MrMergeSide winner;
  gboolean unlinks;

  char *repository;
  MrProject *project;
  MrSync *sync;      /* (nullable) */
  char *folder;      /* (nullable): the one linked in the end */
  GPtrArray *places; /* the folders to watch */
} Attempt;

struct _MrLinker
{
  GObject parent_instance;
  MrDocument *document; /* its owner */
  GQueue waiting;       /* Attempt: what the user has asked for */
  Attempt *current;     /* (nullable), counted */
  gboolean due, applying;
  guint timer;
  GFileMonitor *record;
  GHashTable *monitors; /* path -> GFileMonitor */

  char *folder, *failure;
  GPtrArray *conflicts;
};

static guint changed_signal;

G_DEFINE_FINAL_TYPE (MrLinker, mr_linker, G_TYPE_OBJECT)

static void proceed (MrLinker *self);

static void
attempt_clear (gpointer data)
{
  Attempt *self = data;

  g_free (self->link);
  g_free (self->settle);
  g_free (self->repository);
  g_free (self->folder);
  g_clear_pointer (&self->project, mr_project_unref);
  g_clear_pointer (&self->sync, mr_sync_free);
  g_clear_pointer (&self->places, g_ptr_array_unref);
}

static void
attempt_release (gpointer data)
{
  g_rc_box_release_full (data, attempt_clear);
}

static void
become_due (gpointer data)
{
  MrLinker *self = data;

  self->timer = 0;
  self->due = TRUE;
  proceed (self);
}

static void
postpone (MrLinker *self)
{
  g_clear_handle_id (&self->timer, g_source_remove);
  self->timer = g_timeout_add_once (QUIET, become_due, self);
}

static void
follow_edit (MrLinker *self)
{
  if (!self->applying && (self->folder != NULL || self->current != NULL))
    postpone (self);
}

static void
list_places (GPtrArray *places, const char *folder, guint depth)
{
  g_autoptr (GDir) dir = depth > 0 ? g_dir_open (folder, 0, NULL) : NULL;
  const char *name;

  g_ptr_array_add (places, g_strdup (folder));
  while (dir != NULL && (name = g_dir_read_name (dir)) != NULL)
    {
      g_autofree char *path = g_build_filename (folder, name, NULL);

      if (*name != '.' && !g_str_has_suffix (name, ".xml")
          && g_file_test (path, G_FILE_TEST_IS_DIR))
        list_places (places, path, depth - 1);
    }
}

static void
survey (Attempt *self)
{
  g_free (self->folder);
  g_clear_pointer (&self->places, g_ptr_array_unref);
  self->folder = mr_link_dup_folder (self->repository);
  self->places = g_ptr_array_new_with_free_func (g_free);
  if (self->folder != NULL)
    list_places (self->places, self->folder, WATCH_DEPTH);
}

static GFileMonitor *
monitor_new (MrLinker *self, const char *path, gboolean is_folder)
{
  g_autoptr (GFile) file = g_file_new_for_path (path);
  GFileMonitor *monitor =
      (is_folder ? g_file_monitor_directory : g_file_monitor_file) (file, 0, NULL, NULL);

  if (monitor != NULL)
    g_signal_connect_object (monitor, "changed", G_CALLBACK (postpone), self, G_CONNECT_SWAPPED);
  return monitor;
}

static void
watch (MrLinker *self, const GPtrArray *places)
{
  g_autoptr (GHashTable) earlier = self->monitors;

  self->monitors = g_hash_table_new_similar (earlier);
  for (guint i = 0; i < places->len; i++)
    {
      GFileMonitor *known = g_hash_table_lookup (earlier, places->pdata[i]);
      GFileMonitor *monitor =
          known != NULL ? g_object_ref (known) : monitor_new (self, places->pdata[i], TRUE);

      if (monitor != NULL)
        g_hash_table_insert (self->monitors, g_strdup (places->pdata[i]), monitor);
      /* It may have changed between being read and being watched. */
      if (known == NULL && monitor != NULL)
        postpone (self);
    }
}

static void
conclude (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrLinker *self = owner;
  const Attempt *attempt = data;
  gboolean asked = attempt->link != NULL || attempt->settle != NULL || attempt->unlinks;

  if (asked && error != NULL)
    {
      mr_document_notify (self->document, error->message);
      postpone (self);
    }
  else
    {
      mr_set_string (&self->failure, error != NULL ? error->message : NULL);
      g_clear_pointer (&self->conflicts, g_ptr_array_unref);
    }
  if (error == NULL && attempt->sync != NULL && attempt->sync->conflicts->len > 0)
    self->conflicts = g_ptr_array_ref (attempt->sync->conflicts);
  mr_set_string (&self->folder, attempt->folder);
  watch (self, attempt->places);
  g_clear_pointer (&self->current, attempt_release);
  g_signal_emit (self, changed_signal, 0);
  proceed (self);
}

static gpointer
finish (gpointer data, GCancellable *cancellable, GError **error)
{
  mr_sync_finish (((Attempt *) data)->sync, error);
  survey (data);
  return NULL;
}

static gpointer
plan (gpointer data, GCancellable *cancellable, GError **error)
{
  Attempt *self = data;
  const char *only[] = { self->settle, NULL };
  MrSyncOptions options = { .folder = self->link,
                            .settles = self->settle != NULL,
                            .winner = self->winner,
                            .only = self->settle != NULL ? only : NULL };

  if (self->unlinks)
    mr_link_remove (self->repository, error);
  survey (self);
  if (!self->unlinks && (self->folder != NULL || self->link != NULL))
    self->sync = mr_link_plan (self->repository, self->project, &options, error);
  return NULL;
}

static void start (MrLinker *self);

/* A place is no reason to stop for a conflict, but the side that lost it is told. */
static void
announce (MrLinker *self, const Attempt *attempt)
{
  const GPtrArray *moves = attempt->sync->moves;
  guint count = attempt->sync->changes[MR_SIDE_OURS]->len;
  g_autoptr (GString) message = g_string_new (NULL);

  if (moves->len > 0)
    g_string_printf (message,
                     attempt->winner == MR_SIDE_OURS
                         ? _ ("Both sides moved nodes of “%s”. The repository’s places are kept.")
                         : _ ("Both sides moved nodes of “%s”. The folder’s places are kept."),
                     ((const MrConflict *) moves->pdata[0])->name);
  if (count > 0)
    g_string_append_printf (g_string_append (message, moves->len > 0 ? " " : ""),
                            g_dngettext (GETTEXT_PACKAGE, "%u object came from the linked folder.",
                                         "%u objects came from the linked folder.", count),
                            count);
  if (message->len > 0)
    mr_document_notify (self->document, message->str);
}

static void
apply (gpointer owner, gpointer result, const GError *error, gpointer data)
{
  MrLinker *self = owner;
  Attempt *attempt = data;
  const MrSync *sync = attempt->sync;
  g_autoptr (GError) failure = NULL;

  if (sync == NULL)
    {
      conclude (self, NULL, error, attempt);
      return;
    }
  if (sync->before != mr_document_get_project (self->document))
    {
      start (self);
      return;
    }
  self->applying = TRUE;
  if (sync->changes[MR_SIDE_OURS]->len > 0)
    mr_document_apply_projects (self->document, sync->before, sync->after, _ ("Sync"), &failure);
  self->applying = FALSE;
  if (failure != NULL)
    {
      conclude (self, NULL, failure, attempt);
      return;
    }
  announce (self, attempt);
  mr_worker_run (self, &(MrWork){ finish, conclude, attempt_release }, g_rc_box_acquire (attempt),
                 NULL);
}

/* Plans the current attempt, or plans it again if the user has made an edit meanwhile. */
static void
start (MrLinker *self)
{
  Attempt *attempt = self->current;

  g_clear_pointer (&attempt->sync, mr_sync_free);
  g_clear_pointer (&attempt->project, mr_project_unref);
  attempt->project = mr_project_ref (mr_document_get_project (self->document));
  mr_set_string (&attempt->repository, mr_document_get_path (self->document));
  mr_worker_run (self, &(MrWork){ plan, apply, attempt_release }, g_rc_box_acquire (attempt), NULL);
}

static void
proceed (MrLinker *self)
{
  if (self->current != NULL || (!self->due && g_queue_is_empty (&self->waiting)))
    return;
  self->due = FALSE;
  self->current = g_queue_pop_head (&self->waiting);
  if (self->current == NULL)
    self->current = g_rc_box_new0 (Attempt);
  start (self);
}

static void
ask (MrLinker *self, Attempt attempt)
{
  g_queue_push_tail (&self->waiting, g_rc_box_dup (sizeof attempt, &attempt));
  proceed (self);
}

void
mr_linker_link (MrLinker *self, const char *folder)
{
  ask (self, (Attempt){ .link = g_strdup (folder), .unlinks = folder == NULL });
}

void
mr_linker_settle (MrLinker *self, const char *object, MrMergeSide winner)
{
  ask (self, (Attempt){ .settle = g_strdup (object), .winner = winner });
}

const char *
mr_linker_get_folder (MrLinker *self)
{
  return self->folder;
}

const char *
mr_linker_get_failure (MrLinker *self)
{
  return self->failure;
}

const GPtrArray *
mr_linker_get_conflicts (MrLinker *self)
{
  return self->conflicts;
}

static void
mr_linker_finalize (GObject *object)
{
  MrLinker *self = MR_LINKER (object);

  g_clear_handle_id (&self->timer, g_source_remove);
  g_queue_clear_full (&self->waiting, attempt_release);
  g_clear_pointer (&self->current, attempt_release);
  g_clear_pointer (&self->conflicts, g_ptr_array_unref);
  g_clear_object (&self->record);
  g_hash_table_unref (self->monitors);
  g_free (self->folder);
  g_free (self->failure);
  G_OBJECT_CLASS (mr_linker_parent_class)->finalize (object);
}

static void
mr_linker_class_init (MrLinkerClass *klass)
{
  G_OBJECT_CLASS (klass)->finalize = mr_linker_finalize;
  changed_signal = g_signal_new ("changed", MR_TYPE_LINKER, G_SIGNAL_RUN_LAST, 0, NULL, NULL, NULL,
                                 G_TYPE_NONE, 0);
}

static void
mr_linker_init (MrLinker *self)
{
  self->monitors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_object_unref);
}

MrLinker *
mr_linker_get (MrDocument *document)
{
  MrLinker *self = g_object_get_data (G_OBJECT (document), "linker");
  g_autofree char *record = NULL;

  if (self != NULL)
    return self;
  self = g_object_new (MR_TYPE_LINKER, NULL);
  self->document = document;
  g_object_set_data_full (G_OBJECT (document), "linker", self, g_object_unref);
  if (mr_document_is_read_only (document))
    return self;
  /* The runner can make and end the link too. */
  record = mr_link_dup_path (mr_document_get_path (document));
  self->record = monitor_new (self, record, FALSE);
  g_signal_connect_object (document, "changed", G_CALLBACK (follow_edit), self, G_CONNECT_SWAPPED);
  if (g_file_test (record, G_FILE_TEST_EXISTS))
    become_due (self);
  return self;
}
