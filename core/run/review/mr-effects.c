/* Plans both versions of each mapping that a change can reach. */
#include "model/mr-dependency.h"
#include "model/mr-virtual.h"
#include "run/mr-selection.h"
#include "run/query/mr-virtual-run.h"
#include "run/review/mr-line-diff.h"
#include "run/review/mr-review.h"
#include "run/target/mr-group.h"

/* One version of one mapping, planned. */
typedef struct
{
  GString *sql;
  char *fingerprint; /* (nullable): that of its state, if it keeps any */
  char *failure;     /* (nullable) */
} Planned;

static void
planned_free (gpointer data)
{
  Planned *self = data;

  g_string_free (self->sql, TRUE);
  g_free (self->fingerprint);
  g_free (self->failure);
  g_free (self);
}

static void
effect_free (gpointer data)
{
  MrEffect *self = data;

  g_free (self->mapping);
  g_free (self->former);
  g_free (self->sql);
  g_free (self->failure);
  g_free (self);
}

/* Steps have no numbers here, or one more step would change all that follow. */
static void
add_step (GString *sql, const MrStep *step)
{
  g_autofree char *place = mr_step_describe_place (step);
  g_autofree char *when = mr_step_describe_when (step);
  g_autofree char *text = mr_step_describe_sql (step);

  g_string_append_printf (sql, "-- %s [%s; %s]\n%s\n", step->name, place, when, text);
}

/* The steps that a load group shares are shown with its first mapping. */
static void
note_load (GHashTable *planned, const GPtrArray *load, const MrPlan *plan, MrSessions *sessions,
           const GError *failure)
{
  g_autofree char *design =
      plan != NULL && plan->state != NULL ? mr_group_hash_design (plan, sessions) : NULL;

  for (guint i = 0; i < load->len; i++)
    {
      Planned *one = g_new0 (Planned, 1);

      one->sql = g_string_new (NULL);
      one->fingerprint = design != NULL
                             ? g_strjoin (" ", design, plan->state, plan->engine->identity, NULL)
                             : NULL;
      one->failure = failure != NULL ? g_strdup (failure->message) : NULL;
      g_hash_table_insert (planned, (char *) mr_object_get_name (load->pdata[i]), one);
    }
  for (guint i = 0; plan != NULL && i < plan->steps->len; i++)
    {
      const MrStep *step = plan->steps->pdata[i];
      Planned *owner = step->mapping != NULL ? g_hash_table_lookup (planned, step->mapping) : NULL;

      if (owner == NULL)
        owner = g_hash_table_lookup (planned, mr_object_get_name (load->pdata[0]));
      add_step (owner->sql, step);
    }
}

/* Returns: (transfer full): a mapping's name -> Planned, for @mappings and their load groups. */
static GHashTable *
plan_all (const MrProject *project, const GPtrArray *mappings, const MrRunOptions *options)
{
  GHashTable *planned = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, planned_free);
  g_autoptr (GError) error = NULL;
  g_autoptr (MrSessions) sessions = mr_sessions_new (project, options, NULL, &error);
  g_autoptr (GPtrArray) stored =
      mr_mappings_drop_virtual (g_ptr_array_copy ((GPtrArray *) mappings, NULL, NULL));
  g_autoptr (GPtrArray) loads =
      sessions != NULL
          ? mr_split_into_loads (project, stored, options->context, MR_STRATEGY_UNSET, &error)
          : NULL;

  if (loads == NULL)
    note_load (planned, mappings, NULL, NULL, error);
  for (guint i = 0; loads != NULL && i < mappings->len; i++)
    if (mr_mapping_is_virtual (mappings->pdata[i]))
      {
        g_ptr_array_add (loads, g_ptr_array_new ());
        g_ptr_array_add (loads->pdata[loads->len - 1], mappings->pdata[i]);
      }
  for (guint i = 0; loads != NULL && i < loads->len; i++)
    {
      MrPlanOptions plan_options = mr_sessions_get_plan_options (sessions);
      g_autoptr (GError) failure = NULL;
      const MrMapping *first = ((GPtrArray *) loads->pdata[i])->pdata[0];
      g_autoptr (MrPlan) plan =
          mr_mapping_is_virtual (first)
              ? mr_virtual_plan (project, first, &plan_options, &failure)
              : mr_plan_new (project, loads->pdata[i], &plan_options, &failure);

      note_load (planned, loads->pdata[i], plan, sessions, failure);
    }
  return planned;
}

typedef struct
{
  GHashTable *changed; /* the objects of both versions that differ */
  gboolean everything; /* something has changed that any mapping may use without naming it */
} Reach;

static gboolean
has_changed (const Reach *self, const MrProject *project, const GPtrArray *datastores)
{
  for (guint i = 0; i < datastores->len; i++)
    if (g_hash_table_contains (self->changed,
                               mr_project_get (project, MR_OBJECT_DATASTORE, datastores->pdata[i])))
      return TRUE;
  return FALSE;
}

static gboolean
is_reached (const Reach *self, const MrProject *project, const MrMapping *mapping)
{
  g_autoptr (GPtrArray) sources = NULL;
  g_autoptr (GPtrArray) targets = NULL;

  if (self->everything || g_hash_table_contains (self->changed, mapping))
    return TRUE;
  sources = mr_mapping_list_sources (project, mapping);
  targets = mr_mapping_list_targets (project, mapping);
  return has_changed (self, project, sources) || has_changed (self, project, targets);
}

static void
mark_changed (Reach *self, const MrReview *review, const MrComparison *comparison)
{
  const MrObject *versions[] = {
    mr_project_get (review->before, comparison->kind,
                    comparison->former != NULL ? comparison->former : comparison->name),
    comparison->after,
  };

  self->everything |= comparison->kind < MR_OBJECT_DATASTORE;
  for (gsize i = 0; i < G_N_ELEMENTS (versions); i++)
    if (versions[i] != NULL)
      {
        g_hash_table_add (self->changed, (gpointer) versions[i]);
        self->everything |= comparison->kind == MR_OBJECT_MAPPING
                            && (mr_mapping_is_reusable ((const MrMapping *) versions[i])
                                || mr_mapping_is_virtual ((const MrMapping *) versions[i]));
        self->everything |= comparison->kind == MR_OBJECT_DATASTORE
                            && mr_project_get_virtual (review->after, comparison->name) != NULL;
      }
}

/* The versions of one mapping. Either may be NULL. */
typedef struct
{
  const MrMapping *versions[2];
  gboolean changed, reached;
} Pair;

static const MrMapping *
unless_reusable (const MrMapping *mapping)
{
  return mapping != NULL && !mr_mapping_is_reusable (mapping) ? mapping : NULL;
}

static GArray *
list_pairs (const MrReview *self)
{
  const GPtrArray *mappings = mr_project_list (self->after, MR_OBJECT_MAPPING);
  g_autoptr (GHashTable) by_name = g_hash_table_new (g_str_hash, g_str_equal);
  GArray *pairs = g_array_new (FALSE, FALSE, sizeof (Pair));

  for (guint i = 0; i < self->comparisons->len; i++)
    if (((MrComparison *) self->comparisons->pdata[i])->kind == MR_OBJECT_MAPPING)
      g_hash_table_insert (by_name, ((MrComparison *) self->comparisons->pdata[i])->name,
                           self->comparisons->pdata[i]);
  for (guint i = 0; i < mappings->len; i++)
    {
      const char *name = mr_object_get_name (mappings->pdata[i]);
      const MrComparison *comparison = g_hash_table_lookup (by_name, name);
      const MrMapping *was = mr_project_get (
          self->before, MR_OBJECT_MAPPING,
          comparison != NULL && comparison->former != NULL ? comparison->former : name);
      Pair pair = { { unless_reusable (was), unless_reusable (mappings->pdata[i]) },
                    comparison != NULL };

      g_array_append_val (pairs, pair);
    }
  for (guint i = 0; i < self->comparisons->len; i++)
    {
      const MrComparison *comparison = self->comparisons->pdata[i];
      Pair pair = { .changed = TRUE };

      if (comparison->kind != MR_OBJECT_MAPPING || comparison->after != NULL)
        continue;
      pair.versions[0] =
          unless_reusable (mr_project_get (self->before, MR_OBJECT_MAPPING, comparison->name));
      g_array_append_val (pairs, pair);
    }
  return pairs;
}

/* Returns: (transfer full) (nullable): what the mappings that share state with @mapping have. */
static char *
dup_group (const MrMapping *mapping)
{
  const char *group = mapping != NULL ? mr_object_get (mapping, "group") : NULL;

  return group != NULL ? g_utf8_casefold (group, -1) : NULL;
}

static void
mark_reached (const MrReview *self, GArray *pairs)
{
  const MrProject *projects[] = { self->before, self->after };
  g_autoptr (GHashTable) changed = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) groups = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) following = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Reach reach = { changed };

  for (guint i = 0; i < self->comparisons->len; i++)
    mark_changed (&reach, self, self->comparisons->pdata[i]);
  for (guint i = 0; self->comparisons->len > 0 && i < 2 * pairs->len; i++)
    {
      Pair *pair = &g_array_index (pairs, Pair, i / 2);
      const MrMapping *mapping = pair->versions[i % 2];
      g_autofree char *group = dup_group (mapping);

      pair->reached |= mapping != NULL && is_reached (&reach, projects[i % 2], mapping);
      if (group != NULL && mr_mapping_get_strategy (mapping) != MR_STRATEGY_BATCH)
        g_hash_table_add (following, g_strdup (group));
      if (group != NULL && pair->reached)
        g_hash_table_add (groups, g_steal_pointer (&group));
    }
  /* A load group that follows changes has one state, so all its members reload together. */
  for (guint i = 0; i < 2 * pairs->len; i++)
    {
      Pair *pair = &g_array_index (pairs, Pair, i / 2);
      g_autofree char *group = dup_group (pair->versions[i % 2]);

      pair->reached |= group != NULL && g_hash_table_contains (groups, group)
                       && g_hash_table_contains (following, group);
    }
}

static MrReload
judge_reload (const Planned *before, const Planned *after)
{
  if (after == NULL)
    return MR_RELOAD_STOPPED;
  if (after->failure != NULL)
    return MR_RELOAD_UNKNOWN;
  if (before == NULL)
    return MR_RELOAD_FIRST;
  if (after->fingerprint == NULL)
    return MR_RELOAD_BATCH;
  if (before->failure != NULL)
    return MR_RELOAD_UNKNOWN;
  return g_strcmp0 (before->fingerprint, after->fingerprint) == 0 ? MR_RELOAD_NONE : MR_RELOAD_FULL;
}

static void
add_effect (GPtrArray *effects, const Pair *pair, GHashTable *const *planned)
{
  const char *former = pair->versions[0] != NULL ? pair->versions[0]->object.name : NULL;
  const char *name = pair->versions[1] != NULL ? pair->versions[1]->object.name : NULL;
  const Planned *before = former != NULL ? g_hash_table_lookup (planned[0], former) : NULL;
  const Planned *after = name != NULL ? g_hash_table_lookup (planned[1], name) : NULL;
  MrEffect *effect = g_new0 (MrEffect, 1);

  effect->mapping = g_strdup (name != NULL ? name : former);
  effect->former = g_strdup (former);
  effect->reload = judge_reload (before, after);
  if (after != NULL && after->failure == NULL && mr_mapping_is_virtual (pair->versions[1]))
    effect->reload = MR_RELOAD_VIRTUAL;
  if (after != NULL && after->failure == NULL)
    effect->sql = mr_lines_diff (before != NULL ? before->sql->str : NULL, after->sql->str);
  effect->failure = after != NULL ? g_strdup (after->failure) : NULL;
  if (pair->changed || effect->sql != NULL || effect->reload == MR_RELOAD_FULL
      || (effect->failure != NULL && before != NULL && before->failure == NULL))
    g_ptr_array_add (effects, effect);
  else
    effect_free (effect);
}

typedef struct
{
  const MrProject *project;
  const GArray *pairs;
  guint index; /* into the versions of each */
  const MrRunOptions *options;
} Side;

static gpointer
plan_side (gpointer data)
{
  const Side *self = data;
  g_autoptr (GPtrArray) mappings = g_ptr_array_new ();

  for (guint i = 0; i < self->pairs->len; i++)
    {
      const Pair *pair = &g_array_index (self->pairs, Pair, i);

      if (pair->reached && pair->versions[self->index] != NULL)
        g_ptr_array_add (mappings, (gpointer) pair->versions[self->index]);
    }
  return plan_all (self->project, mappings, self->options);
}

GPtrArray *
mr_review_list_effects (const MrReview *self, const MrRunOptions *options)
{
  GPtrArray *effects = g_ptr_array_new_with_free_func (effect_free);
  g_autoptr (GArray) pairs = list_pairs (self);
  Side sides[] = { { self->before, pairs, 0, options }, { self->after, pairs, 1, options } };
  GHashTable *planned[2];
  GThread *thread;

  mark_reached (self, pairs);
  /* Planning is most of a review's work, and changes nothing that the two sides share. */
  thread = g_thread_new ("review", plan_side, &sides[0]);
  planned[1] = plan_side (&sides[1]);
  planned[0] = g_thread_join (thread);
  for (guint i = 0; i < pairs->len; i++)
    if (g_array_index (pairs, Pair, i).reached)
      add_effect (effects, &g_array_index (pairs, Pair, i), planned);
  g_hash_table_unref (planned[0]);
  g_hash_table_unref (planned[1]);
  return effects;
}

const char *
mr_reload_describe (MrReload reload)
{
  static const char *const sentences[] = {
    [MR_RELOAD_NONE] = N_ ("No reload: the next run goes on from where the last one ended."),
    [MR_RELOAD_BATCH] = N_ ("No extra reload: each run reads its sources in full anyway."),
    [MR_RELOAD_FIRST] = N_ ("Its first run loads the targets in full."),
    [MR_RELOAD_FULL] = N_ ("A reload follows: the next run is a full sync."),
    [MR_RELOAD_STOPPED] = N_ ("It no longer runs. Its tables stay as they are."),
    [MR_RELOAD_VIRTUAL] = N_ ("No reload: it stores nothing, so the next query shows the change."),
    [MR_RELOAD_UNKNOWN] =
        N_ ("Whether a reload follows is not known, as one version cannot be planned."),
  };

  return _ (sentences[reload]);
}
