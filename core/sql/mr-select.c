#include "sql/mr-select.h"

static void
word_clear (gpointer data)
{
  g_free (((MrWord *) data)->text);
}

static GArray *
words_new (void)
{
  GArray *words = g_array_new (FALSE, FALSE, sizeof (MrWord));

  g_array_set_clear_func (words, word_clear);
  return words;
}

static void
output_free (gpointer data)
{
  MrOutput *self = data;

  mr_expr_unref (self->expr);
  g_free (self->name.text);
  g_free (self);
}

MrFrom *
mr_from_new (MrFromKind kind)
{
  MrFrom *self = g_new0 (MrFrom, 1);

  self->kind = kind;
  self->columns = words_new ();
  self->using = words_new ();
  return self;
}

void
mr_from_free (MrFrom *self)
{
  g_free (self->alias.text);
  g_array_unref (self->columns);
  g_free (self->connection);
  g_free (self->table);
  g_clear_pointer (&self->select, mr_select_unref);
  g_clear_pointer (&self->left, mr_from_free);
  g_clear_pointer (&self->right, mr_from_free);
  mr_expr_unref (self->condition);
  g_array_unref (self->using);
  g_free (self);
}

MrCte *
mr_cte_new (void)
{
  MrCte *self = g_new0 (MrCte, 1);

  self->columns = words_new ();
  return self;
}

static void
cte_free (gpointer data)
{
  MrCte *self = data;

  g_free (self->name.text);
  g_array_unref (self->columns);
  g_clear_pointer (&self->select, mr_select_unref);
  g_free (self);
}

MrSelect *
mr_select_new (void)
{
  MrSelect *self = g_atomic_rc_box_new0 (MrSelect);

  self->ctes = g_ptr_array_new_with_free_func (cte_free);
  self->distinct_on = mr_exprs_new ();
  self->outputs = g_ptr_array_new_with_free_func (output_free);
  self->from = g_ptr_array_new_with_free_func ((GDestroyNotify) mr_from_free);
  self->grouping_sets = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  self->rows = g_ptr_array_new_with_free_func ((GDestroyNotify) g_ptr_array_unref);
  self->order = mr_order_new ();
  return self;
}

static void
select_clear (gpointer data)
{
  MrSelect *self = data;

  g_ptr_array_unref (self->ctes);
  g_ptr_array_unref (self->distinct_on);
  g_ptr_array_unref (self->outputs);
  g_ptr_array_unref (self->from);
  mr_expr_unref (self->where);
  g_ptr_array_unref (self->grouping_sets);
  mr_expr_unref (self->having);
  g_ptr_array_unref (self->rows);
  g_clear_pointer (&self->left, mr_select_unref);
  g_clear_pointer (&self->right, mr_select_unref);
  g_array_unref (self->order);
  mr_expr_unref (self->limit);
  mr_expr_unref (self->offset);
}

MrSelect *
mr_select_ref (MrSelect *self)
{
  return g_atomic_rc_box_acquire (self);
}

void
mr_select_unref (MrSelect *self)
{
  g_atomic_rc_box_release_full (self, select_clear);
}
