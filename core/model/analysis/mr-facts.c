#include "model/analysis/mr-facts.h"

/* Forgetting a key is always safe, and a chain of joins could otherwise double them each time. */
#define MAX_KEYS 8

/* Columns of one class tell each other's value in every row. Constants make up class 0. */
#define CONSTANTS 0

struct _MrFacts
{
  guint n_columns;
  guint n_classes;
  guint *classes;  /* by column */
  GPtrArray *keys; /* arrays of int, which never change */
};

MrFacts *
mr_facts_new (guint n_columns)
{
  MrFacts *self = g_new0 (MrFacts, 1);

  self->n_columns = n_columns;
  self->n_classes = n_columns + 1;
  self->classes = g_new (guint, n_columns + 1);
  self->keys = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  for (guint i = 0; i < n_columns; i++)
    self->classes[i] = i + 1;
  return self;
}

MrFacts *
mr_facts_copy (const MrFacts *self)
{
  MrFacts *copy = mr_facts_new (self->n_columns);

  copy->n_classes = self->n_classes;
  memcpy (copy->classes, self->classes, self->n_columns * sizeof (guint));
  for (guint i = 0; i < self->keys->len; i++)
    g_ptr_array_add (copy->keys, g_array_ref (self->keys->pdata[i]));
  return copy;
}

void
mr_facts_free (MrFacts *self)
{
  g_free (self->classes);
  g_ptr_array_unref (self->keys);
  g_free (self);
}

gboolean
mr_facts_keeps_apart (MrType from, MrType to)
{
  return from.kind == to.kind || (from.kind == MR_KIND_INTEGER && to.kind == MR_KIND_DECIMAL)
         || (to.kind == MR_KIND_TEXT && from.kind != MR_KIND_TIMESTAMPTZ
             && mr_type_holds (to, from));
}

int
mr_facts_get_origin (const MrExpr *expr)
{
  while (mr_expr_is_call (expr, "cast"))
    {
      const MrExpr *value = expr->args->pdata[0];

      if (!mr_type_holds (expr->type, value->type)
          || !mr_facts_keeps_apart (value->type, expr->type))
        return MR_ORIGIN_COMPUTED;
      expr = value;
    }

  /* A variable is no constant: a target outlives the run, and the next one may set it otherwise. */
  if (expr->kind == MR_EXPR_LITERAL)
    return MR_ORIGIN_CONSTANT;
  return expr->kind == MR_EXPR_COLUMN ? expr->slot : MR_ORIGIN_COMPUTED;
}

static guint
class_at (const MrFacts *self, const GArray *key, guint index)
{
  return self->classes[g_array_index (key, int, index)];
}

/* Whether the columns of @key tell those of @other. */
static gboolean
covers (const MrFacts *self, const GArray *key, const GArray *other)
{
  g_autofree gboolean *known = g_new0 (gboolean, self->n_classes);

  known[CONSTANTS] = TRUE;
  for (guint i = 0; i < key->len; i++)
    known[class_at (self, key, i)] = TRUE;
  for (guint i = 0; i < other->len; i++)
    if (!known[class_at (self, other, i)])
      return FALSE;
  return TRUE;
}

void
mr_facts_add_key (MrFacts *self, const GArray *key)
{
  g_autofree gboolean *seen = g_new0 (gboolean, self->n_classes);
  g_autoptr (GArray) reduced = g_array_new (FALSE, FALSE, sizeof (int));

  seen[CONSTANTS] = TRUE;
  for (guint i = 0; i < key->len; i++)
    {
      if (!seen[class_at (self, key, i)])
        g_array_append_val (reduced, g_array_index (key, int, i));
      seen[class_at (self, key, i)] = TRUE;
    }

  for (guint i = 0; i < self->keys->len; i++)
    if (covers (self, reduced, self->keys->pdata[i]))
      return;
  for (guint i = self->keys->len; i > 0; i--)
    if (covers (self, self->keys->pdata[i - 1], reduced))
      g_ptr_array_remove_index (self->keys, i - 1);
  if (self->keys->len < MAX_KEYS)
    g_ptr_array_add (self->keys, g_steal_pointer (&reduced));
}

void
mr_facts_add_leading_key (MrFacts *self, guint n_columns)
{
  g_autoptr (GArray) key = g_array_new (FALSE, FALSE, sizeof (int));

  for (int i = 0; i < (int) n_columns; i++)
    g_array_append_val (key, i);
  mr_facts_add_key (self, key);
}

/* Adds every key afresh, with @column unless that is negative. */
static void
renew_keys (MrFacts *self, int column)
{
  g_autoptr (GPtrArray) keys = self->keys;

  self->keys = g_ptr_array_new_with_free_func ((GDestroyNotify) g_array_unref);
  for (guint i = 0; i < keys->len; i++)
    {
      g_autoptr (GArray) key = g_array_copy (keys->pdata[i]);

      if (column >= 0)
        g_array_append_val (key, column);
      mr_facts_add_key (self, key);
    }
}

void
mr_facts_multiply (MrFacts *self, int column)
{
  renew_keys (self, column);
}

static void
merge (MrFacts *self, int origin, int other)
{
  guint a, b;

  if (origin == MR_ORIGIN_COMPUTED || other == MR_ORIGIN_COMPUTED)
    return;

  a = origin >= 0 ? self->classes[origin] : CONSTANTS;
  b = other >= 0 ? self->classes[other] : CONSTANTS;
  for (guint i = 0; i < self->n_columns; i++)
    if (self->classes[i] == MAX (a, b))
      self->classes[i] = MIN (a, b);
}

static gboolean
is_exact_number (MrKind kind)
{
  return kind == MR_KIND_INTEGER || kind == MR_KIND_DECIMAL;
}

/* Whether @expr is an equality under which each side tells the other. Many integers equal one
 * float, and a day equals 24 hours. */
static gboolean
is_equality (const MrExpr *expr)
{
  MrKind a, b;

  if (!mr_expr_is_call (expr, "=") && !mr_expr_is_call (expr, "is not distinct from"))
    return FALSE;

  a = ((const MrExpr *) expr->args->pdata[0])->type.kind;
  b = ((const MrExpr *) expr->args->pdata[1])->type.kind;
  if (a != b)
    return is_exact_number (a) && is_exact_number (b);
  return a != MR_KIND_INTERVAL && a != MR_KIND_JSON && a != MR_KIND_NULL;
}

static GPtrArray *
list_conjuncts (MrExpr *condition)
{
  GPtrArray *conjuncts = mr_exprs_new ();

  if (condition != NULL)
    mr_expr_split_and (condition, conjuncts);
  return conjuncts;
}

void
mr_facts_assume (MrFacts *self, MrExpr *condition)
{
  g_autoptr (GPtrArray) conjuncts = list_conjuncts (condition);

  for (guint i = 0; i < conjuncts->len; i++)
    {
      const MrExpr *expr = conjuncts->pdata[i];

      if (is_equality (expr))
        merge (self, mr_facts_get_origin (expr->args->pdata[0]),
               mr_facts_get_origin (expr->args->pdata[1]));
      else if (mr_expr_is_call (expr, "is null"))
        merge (self, mr_facts_get_origin (expr->args->pdata[0]), MR_ORIGIN_CONSTANT);
    }
  renew_keys (self, -1);
}

MrFacts *
mr_facts_project (const MrFacts *self, const GArray *origins)
{
  MrFacts *result = mr_facts_new (origins->len);
  /* One more than the first new column that copies each old column, and each old class. */
  g_autofree guint *copies = g_new0 (guint, self->n_columns + 1);
  g_autofree guint *stand_ins = g_new0 (guint, self->n_classes);

  for (guint i = 0; i < origins->len; i++)
    {
      int origin = g_array_index (origins, int, i);

      if (origin == MR_ORIGIN_CONSTANT || (origin >= 0 && self->classes[origin] == CONSTANTS))
        result->classes[i] = CONSTANTS;
      else if (origin >= 0)
        {
          if (copies[origin] == 0)
            copies[origin] = i + 1;
          if (stand_ins[self->classes[origin]] == 0)
            stand_ins[self->classes[origin]] = i + 1;
          result->classes[i] = stand_ins[self->classes[origin]];
        }
    }

  for (guint k = 0; k < self->keys->len; k++)
    {
      const GArray *old = self->keys->pdata[k];
      g_autoptr (GArray) key = g_array_new (FALSE, FALSE, sizeof (int));

      for (guint i = 0; i < old->len; i++)
        {
          guint copy = copies[g_array_index (old, int, i)];
          int column = (int) (copy > 0 ? copy : stand_ins[class_at (self, old, i)]) - 1;

          if (column >= 0)
            g_array_append_val (key, column);
        }
      if (key->len == old->len)
        mr_facts_add_key (result, key);
    }
  return result;
}

/* One side of a join. */
typedef struct
{
  const MrFacts *facts;
  int offset;      /* of its columns in the scope */
  gboolean *bound; /* by class: one row of the other side allows only one value */
  gboolean found;
} Side;

static gboolean
has_slot (const Side *side, int slot)
{
  return slot >= side->offset && slot < side->offset + (int) side->facts->n_columns;
}

static gboolean
find_free_value (MrExpr *expr, gpointer data)
{
  Side *side = data;

  side->found |= expr->kind == MR_EXPR_PARAMETER
                 || (expr->kind == MR_EXPR_COLUMN && has_slot (side, expr->slot));
  return !side->found;
}

static void
bind_columns (Side *side, MrExpr *condition)
{
  g_autoptr (GPtrArray) conjuncts = list_conjuncts (condition);

  for (guint i = 0; i < conjuncts->len; i++)
    {
      const MrExpr *expr = conjuncts->pdata[i];

      for (guint arg = 0; arg < 2 && is_equality (expr); arg++)
        {
          int slot = mr_facts_get_origin (expr->args->pdata[arg]);

          side->found = FALSE;
          mr_expr_walk (expr->args->pdata[1 - arg], find_free_value, side);
          if (has_slot (side, slot) && !side->found)
            side->bound[side->facts->classes[slot - side->offset]] = TRUE;
        }
    }
}

static void
append_unbound (GArray *key, const Side *side, const GArray *from, gboolean all)
{
  for (guint i = 0; i < from->len; i++)
    {
      int slot = side->offset + g_array_index (from, int, i);

      if (all || !side->bound[class_at (side->facts, from, i)])
        g_array_append_val (key, slot);
    }
}

static gboolean
has_required_column (const GArray *key, const GArray *scope)
{
  for (guint i = 0; i < key->len; i++)
    if (!g_array_index (scope, MrScopeColumn, g_array_index (key, int, i)).nullable)
      return TRUE;
  return FALSE;
}

/* A row of @outer, and what is left free of a key of @inner, tell a row of the join. In a full
 * join, two rows padded on opposite sides would collide if both their keys could be all NULL. */
static void
add_join_keys (MrFacts *self, const Side *outer, const Side *inner, gboolean full,
               const GArray *scope)
{
  for (guint i = 0; i < outer->facts->keys->len; i++)
    for (guint j = 0; j < inner->facts->keys->len; j++)
      {
        g_autoptr (GArray) key = g_array_new (FALSE, FALSE, sizeof (int));

        append_unbound (key, outer, outer->facts->keys->pdata[i], TRUE);
        append_unbound (key, inner, inner->facts->keys->pdata[j], full);
        if (!full || has_required_column (key, scope))
          mr_facts_add_key (self, key);
      }
}

/* A constant on a padded side is sometimes NULL, so there it only equals itself. */
static void
add_classes (MrFacts *self, const Side *side, gboolean padded)
{
  for (guint i = 0; i < side->facts->n_columns; i++)
    {
      guint *class = &self->classes[side->offset + (int) i];

      if (side->facts->classes[i] != CONSTANTS)
        *class = self->n_classes + side->facts->classes[i];
      else if (!padded)
        *class = CONSTANTS;
    }
  self->n_classes += side->facts->n_classes;
}

/* Numbers the classes from 1 again, so that their count never outgrows the columns. */
static void
compact_classes (MrFacts *self)
{
  g_autofree guint *numbers = g_new0 (guint, self->n_classes);

  self->n_classes = 1;
  for (guint i = 0; i < self->n_columns; i++)
    {
      if (self->classes[i] != CONSTANTS && numbers[self->classes[i]] == 0)
        numbers[self->classes[i]] = self->n_classes++;
      self->classes[i] = numbers[self->classes[i]];
    }
}

MrFacts *
mr_facts_join (const MrFacts *left, const MrFacts *right, MrPadding padding, MrExpr *condition,
               const GArray *scope)
{
  MrFacts *self = mr_facts_new (left->n_columns + right->n_columns);
  g_autofree gboolean *left_bound = g_new0 (gboolean, left->n_classes);
  g_autofree gboolean *right_bound = g_new0 (gboolean, right->n_classes);
  Side first = { left, 0, left_bound, FALSE };
  Side second = { right, (int) left->n_columns, right_bound, FALSE };

  add_classes (self, &first, (padding & MR_PAD_LEFT) != 0);
  add_classes (self, &second, (padding & MR_PAD_RIGHT) != 0);
  compact_classes (self);
  if (padding == MR_PAD_NONE)
    mr_facts_assume (self, condition);

  bind_columns (&first, condition);
  bind_columns (&second, condition);
  if (padding != MR_PAD_LEFT)
    add_join_keys (self, &first, &second, padding == MR_PAD_BOTH, scope);
  if ((padding & MR_PAD_RIGHT) == 0)
    add_join_keys (self, &second, &first, FALSE, scope);
  return self;
}

GArray *
mr_facts_dup_key (const MrFacts *self)
{
  return self->keys->len > 0 ? g_array_ref (self->keys->pdata[0]) : NULL;
}
