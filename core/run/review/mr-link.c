#include "run/review/mr-link.h"

#include "base/mr-names.h"
#include "model/mr-analysis.h"
#include "model/mr-dependency.h"
#include "run/inspect/mr-export-check.h"
#include "run/review/mr-known-files.h"
#include "run/review/mr-link-record.h"
#include "run/review/mr-renames.h"
#include "store/mr-object-xml.h"

typedef struct
{
  const MrSyncOptions *options;
  const MrProject *recorded, *found[2];
  MrProject *base, *sides[2]; /* the same, each with the renames of either side */
  MrProject *next[2];
  GPtrArray *conflicts, *moves;
  GHashTable *chosen; /* the KIND:NAME of objects whose conflicts are settled */
  GHashTable *pinned; /* those of objects that are taken whole, and merged no further */
} Round;

static void
round_clear (Round *self)
{
  g_clear_pointer (&self->base, mr_project_unref);
  g_clear_pointer (&self->sides[MR_SIDE_OURS], mr_project_unref);
  g_clear_pointer (&self->sides[MR_SIDE_THEIRS], mr_project_unref);
  g_clear_pointer (&self->next[MR_SIDE_OURS], mr_project_unref);
  g_clear_pointer (&self->next[MR_SIDE_THEIRS], mr_project_unref);
  g_clear_pointer (&self->conflicts, g_ptr_array_unref);
  g_clear_pointer (&self->moves, g_ptr_array_unref);
  g_clear_pointer (&self->chosen, g_hash_table_unref);
  g_clear_pointer (&self->pinned, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Round, round_clear)

static char *
dup_key (MrObjectKind kind, const char *name)
{
  return g_strconcat (mr_object_kind_get_name (kind), ":", name, NULL);
}

static gboolean
is_settled (const Round *self, const MrObject *object)
{
  g_autofree char *key = dup_key (object->kind, object->name);

  return self->options->settles
         && (self->options->only == NULL || g_hash_table_contains (self->chosen, key));
}

/* The targets that a mapping generates are settled along with it. */
static void
choose (Round *self, const MrProject *project, const MrObject *object)
{
  g_autoptr (GPtrArray) targets =
      object->kind == MR_OBJECT_MAPPING
          ? mr_mapping_list_targets (project, (const MrMapping *) object)
          : NULL;

  g_hash_table_add (self->chosen, dup_key (object->kind, object->name));
  for (guint i = 0; targets != NULL && i < targets->len; i++)
    {
      const MrObject *target = mr_project_get (project, MR_OBJECT_DATASTORE, targets->pdata[i]);

      if (target != NULL && mr_properties_get_boolean (target->properties, "generated"))
        g_hash_table_add (self->chosen, dup_key (target->kind, target->name));
    }
}

static gboolean
choose_named (Round *self, const char *name, GError **error)
{
  gboolean found = FALSE;

  for (guint i = 0; i < 2 * MR_N_OBJECT_KINDS; i++)
    {
      g_autofree char *prefix = dup_key (i / 2, "");
      const MrObject *object =
          mr_project_find (self->sides[i % 2], i / 2,
                           name + (g_str_has_prefix (name, prefix) ? strlen (prefix) : 0), NULL);

      if (object != NULL)
        choose (self, self->sides[i % 2], object);
      found |= object != NULL;
    }
  return found || mr_fail (error, MR_ERROR_NOT_FOUND, _ ("Neither side has an object “%s”."), name);
}

/* Makes @project have @object, which may be NULL, in place of @like. */
static void
put (MrProject *project, const MrObject *like, gconstpointer object)
{
  if (mr_object_equal (mr_project_get (project, like->kind, like->name), object))
    return;
  if (object != NULL)
    mr_project_put (project, mr_object_ref (object));
  else
    mr_project_remove (project, like->kind, like->name);
}

static gconstpointer
find_like (const MrProject *project, const MrObject *like)
{
  return mr_project_get (project, like->kind, like->name);
}

static void
merge_object (Round *self, const MrObject *object)
{
  g_autoptr (GPtrArray) conflicts = mr_conflicts_new ();
  g_autoptr (MrObject) merged = mr_merge_objects (
      find_like (self->base, object), find_like (self->sides[MR_SIDE_OURS], object),
      find_like (self->sides[MR_SIDE_THEIRS], object), self->options->winner, NULL, conflicts);

  if (conflicts->len > 0 && !is_settled (self, object))
    {
      g_ptr_array_extend_and_steal (self->conflicts, g_steal_pointer (&conflicts));
      return;
    }
  mr_merge_list_moves (find_like (self->base, object),
                       find_like (self->sides[MR_SIDE_OURS], object),
                       find_like (self->sides[MR_SIDE_THEIRS], object), self->moves);
  put (self->next[MR_SIDE_OURS], object, merged);
  put (self->next[MR_SIDE_THEIRS], object, merged);
}

static gboolean
is_disputed (const Round *self, const MrObject *object)
{
  return object != NULL
         && !mr_object_equal (find_like (self->sides[MR_SIDE_OURS], object),
                              find_like (self->sides[MR_SIDE_THEIRS], object));
}

/* Makes a conflict of @object, or if that is settled gives both sides the winner's whole version.
 * Returns: whether that is news. */
static gboolean
pin (Round *self, const MrObject *object, const char *cause)
{
  if (!is_disputed (self, object)
      || !g_hash_table_add (self->pinned, dup_key (object->kind, object->name)))
    return FALSE;
  if (!is_settled (self, object))
    mr_conflicts_add (
        self->conflicts, object,
        g_strdup_printf (_ ("the changes of the two sides do not fit together: %s"), cause), NULL,
        NULL);
  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    put (self->next[side], object,
         find_like (self->sides[is_settled (self, object) ? self->options->winner : side], object));
  return TRUE;
}

static const MrObject *
find_either (const Round *self, MrObjectKind kind, const char *name)
{
  const MrObject *ours = kind != MR_N_OBJECT_KINDS
                             ? mr_project_find (self->sides[MR_SIDE_OURS], kind, name, NULL)
                             : NULL;

  return ours != NULL || kind == MR_N_OBJECT_KINDS
             ? ours
             : mr_project_find (self->sides[MR_SIDE_THEIRS], kind, name, NULL);
}

/* One side may have come to use what the other has removed. @known is what dangled already. */
static gboolean
pin_dangling (Round *self, MrMergeSide side, GArray *const *known)
{
  g_autoptr (MrProject) next = mr_project_copy (self->next[side]);
  g_autoptr (GArray) dangling = mr_project_list_dangling (next);
  gboolean any = FALSE;

  for (guint i = 0; i < dangling->len; i++)
    {
      const MrDangling *one = &g_array_index (dangling, MrDangling, i);
      g_autofree char *cause = mr_dangling_describe (one);

      if (mr_dangling_is_among (one, known[MR_SIDE_OURS])
          || mr_dangling_is_among (one, known[MR_SIDE_THEIRS]))
        continue;
      any |= pin (self, one->user, cause);
      any |= pin (self, find_either (self, one->kind, one->name), cause);
    }
  return any;
}

static gboolean
check_mapping (const MrProject *project, const MrObject *like, GError **error)
{
  const MrMapping *mapping = find_like (project, like);
  g_autoptr (MrAnalysis) analysis = mapping != NULL ? mr_analysis_new (project, mapping) : NULL;

  return analysis != NULL && mr_analysis_check (analysis, error);
}

/* One side may have come to use a column that the other has removed from the same mapping. */
static void
pin_unsound (Round *self, const MrObject *object)
{
  const MrObject *merged = find_like (self->next[MR_SIDE_OURS], object);
  g_autoptr (GError) cause = NULL;

  if (object->kind == MR_OBJECT_MAPPING && merged != NULL
      && merged != find_like (self->sides[MR_SIDE_OURS], object)
      && merged != find_like (self->sides[MR_SIDE_THEIRS], object)
      && !check_mapping (self->next[MR_SIDE_OURS], object, &cause)
      && check_mapping (self->sides[MR_SIDE_OURS], object, NULL)
      && check_mapping (self->sides[MR_SIDE_THEIRS], object, NULL))
    pin (self, object, cause->message);
}

static const MrObject *
get_subject (const GArray *changes, guint index)
{
  const MrChange *change = &g_array_index (changes, MrChange, index);

  return change->before != NULL ? change->before : change->after;
}

static void
merge_sides (Round *self, GArray *const *known)
{
  g_autoptr (GArray) pairs =
      mr_project_diff (self->sides[MR_SIDE_OURS], self->sides[MR_SIDE_THEIRS]);
  gboolean again = TRUE;

  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    self->next[side] = mr_project_copy (self->sides[side]);
  for (guint i = 0; i < pairs->len; i++)
    if (is_disputed (self, get_subject (pairs, i)))
      merge_object (self, get_subject (pairs, i));
  for (guint i = 0; i < pairs->len; i++)
    pin_unsound (self, get_subject (pairs, i));
  while (again)
    {
      again = pin_dangling (self, MR_SIDE_OURS, known);
      again |= pin_dangling (self, MR_SIDE_THEIRS, known);
    }
  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    mr_project_follow_mappings (self->next[side], self->sides[side]);
}

/* Returns: (transfer full): the base, with each object that the sides now agree on. */
static MrProject *
advance_base (const Round *self)
{
  MrProject *base = mr_project_copy (self->base);
  g_autoptr (GArray) changes = mr_project_diff (self->base, self->next[MR_SIDE_OURS]);

  for (guint i = 0; i < changes->len; i++)
    {
      const MrObject *object = get_subject (changes, i);
      gconstpointer ours = find_like (self->next[MR_SIDE_OURS], object);

      if (mr_object_equal (ours, find_like (self->next[MR_SIDE_THEIRS], object)))
        put (base, object, ours);
    }
  return base;
}

/* The repository may hold half-drawn work, so only what dangles in the folder alone is refused. */
static gboolean
check_dangling (const Round *self, GArray *const *known, GHashTable *files, const char *folder,
                GError **error)
{
  g_autoptr (GArray) earlier =
      known[MR_SIDE_THEIRS]->len > 0 ? mr_project_list_dangling (self->recorded) : NULL;

  for (guint i = 0; i < known[MR_SIDE_THEIRS]->len; i++)
    {
      const MrDangling *one = &g_array_index (known[MR_SIDE_THEIRS], MrDangling, i);

      if (!mr_dangling_is_among (one, known[MR_SIDE_OURS]) && !mr_dangling_is_among (one, earlier))
        return mr_dangling_fail (one, files, folder, error);
    }
  return TRUE;
}

static gboolean
check_unchanged (GHashTable *files, const char *folder, GError **error)
{
  g_autoptr (GHashTable) now = mr_export_read_files (folder, error);
  gboolean same = now != NULL && g_hash_table_size (now) == g_hash_table_size (files);
  GHashTableIter iter;
  gpointer path, contents;

  for (g_hash_table_iter_init (&iter, files);
       same && g_hash_table_iter_next (&iter, &path, &contents);)
    same = g_hash_table_contains (now, path)
           && g_bytes_equal (contents, g_hash_table_lookup (now, path));
  return same
         || (now != NULL
             && mr_fail (error, MR_ERROR_CONFLICT,
                         _ ("“%s” has changed meanwhile, so it was not written to. Try again."),
                         folder));
}

/* The base goes last. Cut off before that, both sides have made the same changes, which merge. */
gboolean
mr_sync_finish (const MrSync *self, GError **error)
{
  return (self->export == NULL
          || (check_unchanged (self->files, self->folder, error)
              && mr_project_to_export (self->export, self->folder, NULL, error)))
         && (self->base == NULL
             || mr_link_write_record (self->repository, self->folder, self->base, error));
}

static MrSync *
conclude (const Round *self, const char *repository, const char *folder, GHashTable *files)
{
  g_autoptr (MrProject) base = advance_base (self);
  g_autoptr (GArray) advanced = mr_project_diff (self->recorded, base);
  MrSync *sync = g_new0 (MrSync, 1);

  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    sync->changes[side] = mr_project_diff (self->found[side], self->next[side]);
  sync->conflicts = g_ptr_array_ref (self->conflicts);
  sync->moves = g_ptr_array_ref (self->moves);
  sync->before = mr_project_ref (self->found[MR_SIDE_OURS]);
  sync->after = mr_project_ref (self->next[MR_SIDE_OURS]);
  sync->repository = g_strdup (repository);
  sync->folder = g_strdup (folder);
  sync->files = g_hash_table_ref (files);
  if (sync->changes[MR_SIDE_THEIRS]->len > 0 || g_hash_table_size (files) == 0)
    sync->export = mr_project_ref (self->next[MR_SIDE_THEIRS]);
  if (advanced->len > 0 || self->options->folder != NULL)
    sync->base = g_steal_pointer (&base);
  return sync;
}

static MrSync *
plan_with (const char *repository, const MrProject *ours, const MrSyncOptions *options,
           const char *folder, GVariant *recorded, GError **error)
{
  g_autoptr (MrProject) base = NULL;
  g_autoptr (GHashTable) files = mr_export_read_files (folder, error);
  g_autoptr (MrProject) theirs = NULL;
  g_autoptr (GArray) our_dangling = mr_project_list_dangling (ours);
  g_autoptr (GArray) their_dangling = NULL;
  g_auto (Round) round = { options };

  if (files == NULL)
    return NULL;
  /* Before the first sync, the sides were last alike at an export or an import. */
  base = recorded == NULL && g_hash_table_size (files) > 0
             ? mr_known_files_recall (repository, ours, folder, files)
             : mr_link_unpack_base (recorded);
  /* A linked folder that has gone must not look as if every object had been removed. */
  theirs = recorded == NULL && g_hash_table_size (files) == 0
               ? mr_project_new (mr_project_get_folder (ours))
               : mr_export_read_checked (files, folder, mr_project_get_folder (ours), error);
  if (theirs == NULL)
    return NULL;
  their_dangling = mr_project_list_dangling (theirs);
  round = (Round){ options,
                   base,
                   { ours, theirs },
                   mr_project_ref (base),
                   { mr_project_ref (ours), mr_project_ref (theirs) },
                   { NULL, NULL },
                   mr_conflicts_new (),
                   mr_conflicts_new (),
                   g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                   g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  for (MrMergeSide side = MR_SIDE_OURS; side <= MR_SIDE_THEIRS; side++)
    mr_projects_carry_renames (&round.base, round.sides[side], &round.sides[!side]);
  for (guint i = 0; options->only != NULL && options->only[i] != NULL; i++)
    if (!choose_named (&round, options->only[i], error))
      return NULL;
  if (!check_dangling (&round, (GArray *const[]){ our_dangling, their_dangling }, files, folder,
                       error))
    return NULL;
  merge_sides (&round, (GArray *const[]){ our_dangling, their_dangling });

  return conclude (&round, repository, folder, files);
}

MrSync *
mr_link_plan (const char *repository, const MrProject *project, const MrSyncOptions *options,
              GError **error)
{
  g_autofree char *linked = NULL;
  g_autoptr (GVariant) recorded = mr_link_read_record (repository, &linked);
  g_autofree char *folder =
      options->folder != NULL ? g_canonicalize_filename (options->folder, NULL) : g_strdup (linked);

  if (folder == NULL)
    return mr_fail_null (
        error, MR_ERROR_NOT_FOUND,
        _ ("The repository is not linked to a folder. Link it with “millrace sync FOLDER”."));
  if (g_strcmp0 (folder, linked) != 0 || (options->folder != NULL && !mr_export_exists (folder)))
    g_clear_pointer (&recorded, g_variant_unref);
  return plan_with (repository, project, options, folder, recorded, error);
}

MrSync *
mr_link_sync (MrWorkspace *workspace, const MrSyncOptions *options, GError **error)
{
  const char *path = mr_workspace_get_path (workspace);
  g_autoptr (MrSync) sync = NULL;

  if (mr_workspace_is_read_only (workspace))
    return mr_fail_null (error, MR_ERROR_REFUSED,
                         _ ("“%s” is an exported folder itself. Name a repository with -r."), path);
  sync = mr_link_plan (path, mr_workspace_get_project (workspace), options, error);
  if (sync == NULL || options->dry_run)
    return g_steal_pointer (&sync);
  return mr_workspace_apply_projects (workspace, sync->before, sync->after, _ ("Sync"), error)
                 && mr_sync_finish (sync, error)
             ? g_steal_pointer (&sync)
             : NULL;
}

void
mr_sync_free (MrSync *self)
{
  g_array_unref (self->changes[MR_SIDE_OURS]);
  g_array_unref (self->changes[MR_SIDE_THEIRS]);
  g_ptr_array_unref (self->conflicts);
  g_ptr_array_unref (self->moves);
  mr_project_unref (self->before);
  mr_project_unref (self->after);
  g_free (self->repository);
  g_free (self->folder);
  g_hash_table_unref (self->files);
  g_clear_pointer (&self->export, mr_project_unref);
  g_clear_pointer (&self->base, mr_project_unref);
  g_free (self);
}
