/* Two datastores are seldom at one position while their source is written. So the target is read
 * between two readings of the other side, each taken once that side has caught up with the moment
 * of the reading before. A group whose totals are the same in those two had them at the target's
 * position too, and can be judged. */
#include "run/audit/mr-reconcile.h"

#include "run/audit/mr-catch-up.h"
#include "run/audit/mr-totals.h"

#define MAX_ROUNDS 4
/* A total may change and change back between two readings, so one round proves nothing. */
#define STRIKES 2

typedef struct
{
  const MrProject *project;
  MrCatchUp how;
  const MrRunOptions *options;
  GCancellable *cancellable;
  MrTotalsQuery *queries[2]; /* by side, as is… */
  MrTotals *latest[2];
  GHashTable *open;   /* each group that has not yet been equal -> its strikes */
  const char *behind; /* (nullable): the load that did not catch up */
} Audit;

static void
audit_clear (Audit *self)
{
  for (MrSide side = 0; side <= MR_SIDE_AGAINST; side++)
    {
      g_clear_pointer (&self->queries[side], mr_totals_query_free);
      g_clear_pointer (&self->latest[side], mr_totals_free);
    }
  g_clear_pointer (&self->open, g_hash_table_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Audit, audit_clear)

const char *
mr_verdict_get_name (MrVerdict verdict)
{
  static const char *const names[] = { "equal", "pending", "different" };

  return names[verdict];
}

static gboolean
is_number (MrKind kind)
{
  return kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL || kind == MR_KIND_FLOAT;
}

static gboolean
prepare (Audit *self, const MrObject *control, GError **error)
{
  const MrTotalsQuery *left, *right;

  for (MrSide side = 0; side <= MR_SIDE_AGAINST; side++)
    if ((self->queries[side] = mr_totals_query_new (self->project, control, side, error)) == NULL)
      return FALSE;
  left = self->queries[MR_SIDE_TARGET];
  right = self->queries[MR_SIDE_AGAINST];
  if (left->n_groups != right->n_groups || left->labels->len != right->labels->len)
    return mr_fail (error, MR_ERROR_INVALID,
                    _ ("Its two sides differ in their number of totals or groups. Give each the "
                       "same, in the same order."));
  for (guint i = 0; i < left->kinds->len; i++)
    {
      MrKind a = g_array_index (left->kinds, MrKind, i),
             b = g_array_index (right->kinds, MrKind, i);

      if (a != b && !(is_number (a) && is_number (b)))
        return mr_fail (error, MR_ERROR_INVALID,
                        _ ("It would compare %s in “%s” with %s in “%s”. Cast one of them."),
                        mr_kind_get_name (a), left->datastore->object.name, mr_kind_get_name (b),
                        right->datastore->object.name);
    }
  return TRUE;
}

gboolean
mr_control_check (const MrProject *project, const MrObject *control, GError **error)
{
  g_auto (Audit) self = { project };

  return prepare (&self, control, error);
}

static gboolean
read_side (Audit *self, MrSide side, GError **error)
{
  g_clear_pointer (&self->latest[side], mr_totals_free);
  self->latest[side] =
      mr_totals_read (self->project, self->queries[side], self->options, self->cancellable, error);
  return self->latest[side] != NULL;
}

static gboolean
catch_up_and_read (Audit *self, MrSide side, GError **error)
{
  return (self->behind != NULL
          || mr_catch_up (self->project, self->queries[side]->datastore->object.name, self->how,
                          self->options, self->cancellable, &self->behind, error))
         && read_side (self, side, error);
}

static gboolean
agree (const Audit *self, const MrTotals *a, const MrTotals *b, const char *group)
{
  const MrValue *left = g_hash_table_lookup (a->groups, group);
  const MrValue *right = g_hash_table_lookup (b->groups, group);

  for (guint i = 0; left != NULL && right != NULL && i < self->queries[0]->labels->len; i++)
    if (!mr_total_equal (&left[i], &right[i]))
      return FALSE;
  return (left == NULL) == (right == NULL);
}

static gboolean
all_agree (const Audit *self, const MrTotals *a, const MrTotals *b)
{
  GHashTableIter iter;
  gpointer group;

  for (g_hash_table_iter_init (&iter, a->groups); g_hash_table_iter_next (&iter, &group, NULL);)
    if (!agree (self, a, b, group))
      return FALSE;
  return g_hash_table_size (a->groups) == g_hash_table_size (b->groups);
}

/* Returns: how many groups there are. */
static guint
open_differing (Audit *self)
{
  guint n_groups = 0;
  GHashTableIter iter;
  gpointer group;

  for (MrSide side = 0; side <= MR_SIDE_AGAINST; side++)
    for (g_hash_table_iter_init (&iter, self->latest[side]->groups);
         g_hash_table_iter_next (&iter, &group, NULL);)
      {
        n_groups +=
            side == MR_SIDE_TARGET || !g_hash_table_contains (self->latest[0]->groups, group);
        if (!agree (self, self->latest[0], self->latest[1], group))
          g_hash_table_insert (self->open, g_strdup (group), NULL);
      }
  return n_groups;
}

/* Returns: whether another round could settle more. */
static gboolean
judge (Audit *self, const MrTotals *earlier)
{
  const MrTotals *target = self->latest[MR_SIDE_TARGET], *later = self->latest[MR_SIDE_AGAINST];
  gboolean unsettled = FALSE;
  GHashTableIter iter;
  gpointer group, held;

  for (g_hash_table_iter_init (&iter, self->open); g_hash_table_iter_next (&iter, &group, &held);)
    {
      guint strikes = GPOINTER_TO_UINT (held);

      if (agree (self, target, earlier, group) || agree (self, target, later, group))
        {
          g_hash_table_iter_remove (&iter);
          continue;
        }
      strikes += self->behind == NULL && agree (self, earlier, later, group);
      g_hash_table_iter_replace (&iter, GUINT_TO_POINTER (strikes));
      unsettled |= strikes < STRIKES;
    }
  return unsettled && self->behind == NULL;
}

static gboolean
settle (Audit *self, guint *n_groups, GError **error)
{
  gboolean goes_on = g_hash_table_size (self->open) > 0;

  if (goes_on && !catch_up_and_read (self, MR_SIDE_AGAINST, error))
    return FALSE;
  for (guint round = 0; goes_on && round < MAX_ROUNDS; round++)
    {
      g_autoptr (MrTotals) earlier = g_steal_pointer (&self->latest[MR_SIDE_AGAINST]);

      if (!catch_up_and_read (self, MR_SIDE_TARGET, error))
        return FALSE;
      if (all_agree (self, self->latest[MR_SIDE_TARGET], earlier))
        {
          self->latest[MR_SIDE_AGAINST] = g_steal_pointer (&earlier);
          g_hash_table_remove_all (self->open);
          *n_groups = g_hash_table_size (self->latest[MR_SIDE_TARGET]->groups);
          break;
        }
      if (!catch_up_and_read (self, MR_SIDE_AGAINST, error))
        return FALSE;
      /* Catching up may have parted groups that were equal. */
      if (round == 0)
        *n_groups = open_differing (self);
      goes_on = judge (self, earlier);
    }
  return TRUE;
}

static void
total_free (gpointer data)
{
  MrTotal *self = data;

  g_free (self->group);
  g_free (self->total);
  g_free (self->target);
  g_free (self->against);
  g_free (self);
}

void
mr_reconciliation_free (MrReconciliation *self)
{
  g_ptr_array_unref (self->totals);
  g_free (self->reason);
  g_free (self);
}

static char *
describe_group (const MrValue *totals, guint n_groups)
{
  GString *text = g_string_new (NULL);

  for (const MrValue *value = totals - n_groups; value < totals; value++)
    {
      g_autofree char *shown = mr_value_describe (value);

      g_string_append_printf (text, "%s%s", text->len > 0 ? ", " : "", shown);
    }
  return g_string_free (text, n_groups == 0);
}

static void
add_totals (const Audit *self, const char *group, MrVerdict verdict, GPtrArray *totals)
{
  const MrTotalsQuery *query = self->queries[MR_SIDE_TARGET];
  const MrValue *left = g_hash_table_lookup (self->latest[MR_SIDE_TARGET]->groups, group);
  const MrValue *right = g_hash_table_lookup (self->latest[MR_SIDE_AGAINST]->groups, group);

  /* Sides that were equal at another moment than their last readings show the target's figures. */
  if (verdict == MR_VERDICT_EQUAL)
    right = left;
  for (guint i = 0; i < query->labels->len; i++)
    {
      MrTotal total = { describe_group (left != NULL ? left : right, query->n_groups),
                        g_strdup (query->labels->pdata[i]),
                        left != NULL ? mr_value_dup (&left[i]) : NULL,
                        right != NULL ? mr_value_dup (&right[i]) : NULL };

      total.verdict = mr_total_equal (total.target, total.against) ? MR_VERDICT_EQUAL : verdict;
      g_ptr_array_add (totals, g_memdup2 (&total, sizeof total));
    }
}

static void
conclude (const Audit *self, MrReconciliation *result)
{
  g_autoptr (GList) groups =
      g_list_sort (g_hash_table_get_keys (self->open), (GCompareFunc) strcmp);

  for (MrVerdict verdict = MR_VERDICT_DIFFERENT; verdict > MR_VERDICT_EQUAL; verdict--)
    for (GList *l = groups; l != NULL; l = l->next)
      {
        gboolean differs = GPOINTER_TO_UINT (g_hash_table_lookup (self->open, l->data)) >= STRIKES;

        if (differs != (verdict == MR_VERDICT_DIFFERENT))
          continue;
        if (result->n_different + result->n_pending < MR_CONTROL_SHOWN_GROUPS)
          add_totals (self, l->data, verdict, result->totals);
        ++*(differs ? &result->n_different : &result->n_pending);
        result->verdict = MAX (result->verdict, verdict);
      }
  if (groups == NULL && self->queries[0]->n_groups == 0)
    add_totals (self, "", MR_VERDICT_EQUAL, result->totals);
  if (result->n_pending > 0)
    result->reason = self->behind != NULL
                         ? g_strdup_printf (_ ("“%s” has changes waiting"), self->behind)
                         : g_strdup_printf (_ ("the totals of “%s” keep changing"),
                                            self->queries[1]->datastore->object.name);
}

MrReconciliation *
mr_reconcile (const MrProject *project, const MrObject *control, MrCatchUp how,
              const MrRunOptions *options, GCancellable *cancellable, GError **error)
{
  g_auto (Audit) self = { project, how, options, cancellable,
                          .open = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_autoptr (MrReconciliation) result = g_new0 (MrReconciliation, 1);
  gboolean done = prepare (&self, control, error) && read_side (&self, MR_SIDE_AGAINST, error)
                  && read_side (&self, MR_SIDE_TARGET, error);

  result->totals = g_ptr_array_new_with_free_func (total_free);
  if (done)
    result->n_groups = open_differing (&self);
  if (!done || !settle (&self, &result->n_groups, error))
    {
      g_prefix_error (error, _ ("Control “%s”: "), control->name);
      return NULL;
    }
  conclude (&self, result);
  return g_steal_pointer (&result);
}
