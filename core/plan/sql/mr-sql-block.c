#include "plan/sql/mr-sql-block.h"

typedef struct
{
  const char *sql;
  MrAtomKind kind;
  MrExpr *compared; /* (nullable): stands in for it in a comparison */
} Atom;

static void
append_atom (gpointer data, const MrExpr *column, GString *out)
{
  const MrStatement *self = data;

  g_string_append (out, ((Atom *) self->atoms->pdata[column->slot])->sql);
}

static GHashTable *
names_new (MrPool *pool)
{
  return mr_pool_keep (pool, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       (GDestroyNotify) g_hash_table_unref);
}

/* Leaves room for a number, within the shortest limit that a database sets to names. */
static const char *
make_stem (MrPool *pool, const char *name)
{
  const int most = 52;

  if (strlen (name) <= (gsize) most)
    return name;
  return mr_pool_printf (pool, "%.*s", (int) (g_utf8_find_prev_char (name, name + most) - name),
                         name);
}

/* Returns: @name, with a number after it if it is among @taken, which it joins. */
static const char *
claim_name (MrPool *pool, GHashTable *taken, const char *name)
{
  const char *candidate = name;

  for (guint n = 2; !g_hash_table_add (taken, g_utf8_casefold (candidate, -1)); n++)
    candidate = mr_pool_printf (pool, "%s_%u", make_stem (pool, name), n);
  return candidate;
}

GPtrArray *
mr_columns_name_uniquely (MrPool *pool, const GPtrArray *columns)
{
  g_autoptr (GHashTable) taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  GPtrArray *names = mr_pool_list (pool);

  for (guint i = 0; i < columns->len; i++)
    g_ptr_array_add (names,
                     (char *) claim_name (pool, taken, ((MrExpr *) columns->pdata[i])->name));
  return names;
}

MrStatement *
mr_statement_new (MrPool *pool, const MrSyntax *syntax)
{
  MrStatement *self = mr_pool_alloc (pool, sizeof *self);

  self->pool = pool;
  self->syntax = syntax;
  self->printer = (MrPrinter){ mr_pool_localize (pool, syntax->get_dialect ()), append_atom, self };
  self->atoms = mr_pool_list (pool);
  self->names = names_new (pool);
  self->definitions = mr_pool_list (pool);
  self->recursions = mr_slots_new (pool);
  return self;
}

MrExpr *
mr_statement_atom (MrStatement *self, const char *sql, const MrExpr *like, MrAtomKind kind)
{
  Atom *atom = mr_pool_alloc (self->pool, sizeof *atom);

  *atom = (Atom){ sql, kind };
  g_ptr_array_add (self->atoms, atom);
  return mr_pool_expr (self->pool,
                       mr_expr_new_column ((int) self->atoms->len - 1, like->type, like->nullable));
}

MrExpr *
mr_statement_condition (MrStatement *self, const char *sql)
{
  const MrExpr like = { .type = mr_type_of (MR_KIND_BOOLEAN), .nullable = TRUE };

  return mr_statement_atom (self, sql, &like, MR_ATOM_COMPUTED);
}

MrExpr *
mr_statement_widen (MrStatement *self, MrExpr *atom, const char *sql)
{
  MrExpr *wide = mr_statement_atom (self, sql, atom, mr_statement_get_atom_kind (self, atom));

  ((Atom *) self->atoms->pdata[wide->slot])->compared = atom;
  return wide;
}

/* Returns: @conjunct, with the columns that it compares as they stand, so that indexes serve. */
static const MrExpr *
compare_as_stored (const MrStatement *self, const MrExpr *conjunct)
{
  static const char *const comparisons[] = { "=",  "<",  "<=",      ">",
                                             ">=", "in", "between", "is not distinct from",
                                             NULL };
  MrExpr *copy;

  if (self->syntax->widen_column == NULL || conjunct->kind != MR_EXPR_CALL
      || !g_strv_contains (comparisons, conjunct->name))
    return conjunct;
  copy = mr_pool_expr (self->pool, mr_expr_copy (conjunct));
  g_ptr_array_set_size (copy->args, 0);
  for (guint i = 0; i < conjunct->args->len; i++)
    {
      MrExpr *arg = conjunct->args->pdata[i];
      const Atom *atom = arg->kind == MR_EXPR_COLUMN ? self->atoms->pdata[arg->slot] : NULL;

      g_ptr_array_add (copy->args,
                       mr_expr_ref (atom != NULL && atom->compared != NULL ? atom->compared : arg));
    }
  return copy;
}

MrAtomKind
mr_statement_get_atom_kind (const MrStatement *self, const MrExpr *expr)
{
  if (expr->kind != MR_EXPR_COLUMN)
    return MR_ATOM_COMPUTED;
  return ((Atom *) self->atoms->pdata[expr->slot])->kind;
}

const char *
mr_statement_quote (MrStatement *self, const char *name)
{
  return mr_pool_text (self->pool, mr_dialect_quote_name (self->printer.dialect, name));
}

const char *
mr_statement_alias (MrStatement *self, const char *name)
{
  return mr_statement_quote (self,
                             claim_name (self->pool, self->names, make_stem (self->pool, name)));
}

void
mr_statement_define (MrStatement *self, const char *name, const GPtrArray *names, const char *query,
                     gboolean materialized)
{
  GString *text = g_string_append (mr_pool_string (self->pool), name);

  for (guint i = 0; names != NULL && i < names->len; i++)
    g_string_append_printf (text, "%s%s%s", i == 0 ? " (" : ", ",
                            mr_statement_quote (self, names->pdata[i]),
                            i + 1 == names->len ? ")" : "");
  if (materialized && self->syntax->materializer != NULL)
    g_string_append_printf (text, " AS (SELECT * FROM (\n%s\n) AS mr_held%s)", query,
                            self->syntax->materializer);
  else
    g_string_append_printf (text, " AS %s(\n%s\n)", materialized ? "MATERIALIZED " : "", query);
  g_ptr_array_add (self->definitions, text->str);
}

const char *
mr_statement_finish (MrStatement *self, const char *query)
{
  if (self->definitions->len == 0)
    return query;
  return mr_pool_printf (self->pool, "WITH %s%s\n%s",
                         g_hash_table_size (self->recursions) > 0 ? "RECURSIVE " : "",
                         mr_pool_join (self->pool, self->definitions, ", "), query);
}

MrBlock *
mr_block_new (MrStatement *statement, const char *name)
{
  MrPool *pool = statement->pool;
  MrBlock *self = mr_pool_alloc (pool, sizeof *self);

  self->statement = statement;
  self->name = name;
  self->columns = mr_slots_new (pool);
  self->from = mr_pool_string (pool);
  self->n_tables = 1;
  self->checks = mr_pool_list (pool);
  self->where = mr_pool_list (pool);
  self->having = mr_pool_list (pool);
  self->limit = MR_NO_LIMIT;
  return self;
}

MrBlock *
mr_block_new_from (MrStatement *statement, const char *name, const char *quoted,
                   const GPtrArray *columns, const GPtrArray *names, MrAtomKind kind)
{
  MrBlock *self = mr_block_new (statement, name);

  g_string_append (self->from, quoted);
  for (guint i = 0; i < columns->len; i++)
    {
      const char *sql = mr_pool_printf (statement->pool, "%s.%s", quoted,
                                        mr_statement_quote (statement, names->pdata[i]));

      mr_slots_set (self->columns, columns->pdata[i],
                    mr_statement_atom (statement, sql, columns->pdata[i], kind));
    }
  return self;
}

gboolean
mr_block_is_cut (const MrBlock *self)
{
  return self->limit != MR_NO_LIMIT || self->offset > 0;
}

gboolean
mr_block_is_simple (const MrBlock *self)
{
  return self->groups == NULL && !self->windowed && self->order == NULL && !mr_block_is_cut (self);
}

MrExpr *
mr_block_bind (const MrBlock *self, MrExpr *expr)
{
  return mr_pool_substitute (self->statement->pool, expr, self->columns);
}

const char *
mr_block_print_conditions (const MrBlock *self, const GPtrArray *conjuncts, const char *separator)
{
  GString *out = mr_pool_string (self->statement->pool);

  for (guint i = 0; i < conjuncts->len; i++)
    mr_print_conjunct (&self->statement->printer,
                       compare_as_stored (self->statement, conjuncts->pdata[i]),
                       g_string_append (out, i > 0 ? separator : ""));
  return out->str;
}

static void
append_conditions (const MrBlock *self, const char *keyword, const GPtrArray *conjuncts,
                   GString *out)
{
  if (conjuncts->len > 0)
    g_string_append_printf (out, "\n  %s %s", keyword,
                            mr_block_print_conditions (self, conjuncts, "\n    AND "));
}

static void
append_groups (const MrBlock *self, GString *out)
{
  guint n_printed = 0;

  /* A constant tells no groups apart, and a whole number would be taken for a position. */
  for (guint i = 0; i < self->groups->len; i++)
    if (mr_pool_used_columns (self->statement->pool, self->groups->pdata[i])->len > 0)
      mr_print_expr (&self->statement->printer, self->groups->pdata[i],
                     g_string_append (out, n_printed++ == 0 ? "\n  GROUP BY " : ", "));
  if (n_printed == 0 && self->groups->len > 0)
    g_string_append (out, "\n  GROUP BY 1 = 1");
}

const char *
mr_block_print (const MrBlock *self, const GPtrArray *columns, const GPtrArray *names)
{
  MrStatement *statement = self->statement;
  GString *out = g_string_append (mr_pool_string (statement->pool), "  SELECT ");

  if (columns->len == 0)
    g_string_append (out, "1");
  for (guint i = 0; i < columns->len; i++)
    {
      g_string_append (out, i > 0 ? ",\n         " : "");
      mr_print_expr (&statement->printer, mr_slots_get (self->columns, columns->pdata[i]), out);
      if (names != NULL)
        g_string_append_printf (out, " AS %s", mr_statement_quote (statement, names->pdata[i]));
    }
  g_string_append_printf (out, "\n  FROM %s", self->from->str);
  append_conditions (self, "WHERE", mr_pool_concat (statement->pool, self->checks, self->where),
                     out);
  if (self->groups != NULL)
    append_groups (self, out);
  append_conditions (self, "HAVING", self->having, out);
  if (self->order != NULL && self->order->len > 0)
    mr_print_order (&statement->printer, self->order, g_string_append (out, "\n  ORDER BY "));
  if (self->offset > 0 && statement->syntax->offset_first)
    g_string_append_printf (out, "\n  OFFSET %" G_GINT64_FORMAT, self->offset);
  if (statement->syntax->offset_first ? self->limit != MR_NO_LIMIT : mr_block_is_cut (self))
    g_string_append_printf (out, "\n  LIMIT %" G_GINT64_FORMAT, self->limit);
  if (self->offset > 0 && !statement->syntax->offset_first)
    g_string_append_printf (out, " OFFSET %" G_GINT64_FORMAT, self->offset);
  return out->str;
}

MrBlock *
mr_block_wrap (const MrBlock *self, const GPtrArray *columns, gboolean materialized)
{
  MrStatement *statement = self->statement;
  GPtrArray *names = mr_columns_name_uniquely (statement->pool, columns);
  const char *name =
      mr_statement_alias (statement, mr_pool_printf (statement->pool, "mr_%s", self->name));
  gboolean held = materialized || self->groups != NULL || self->windowed || mr_block_is_cut (self);
  MrBlock *outer = mr_block_new_from (statement, self->name, name, columns, names, MR_ATOM_COLUMN);

  mr_statement_define (statement, name, NULL, mr_block_print (self, columns, names), materialized);
  /* The database may merge a simple query into the one that reads it. */
  for (guint i = 0; i < columns->len; i++)
    {
      MrAtomKind kind =
          mr_statement_get_atom_kind (statement, mr_slots_get (self->columns, columns->pdata[i]));
      Atom *atom = statement->atoms->pdata[mr_slots_get (outer->columns, columns->pdata[i])->slot];

      atom->kind = held ? MAX (kind, MR_ATOM_COLUMN) : kind;
    }
  outer->n_tables = held ? 1 : self->n_tables;
  return outer;
}
