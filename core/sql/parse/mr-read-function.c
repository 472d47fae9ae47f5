/* Function calls, with the clauses of aggregates and windows. */
#include "sql/parse/mr-parser.h"

/* The bits of WindowDef.frame_options. */
enum
{
  FRAME_GIVEN = 0x1,
  FRAME_ROWS = 0x4,
  FRAME_GROUPS = 0x8,
  /* Each of these is for the start. The bit above it is for the end. */
  FRAME_UNBOUNDED_PRECEDING = 0x20,
  FRAME_UNBOUNDED_FOLLOWING = 0x80,
  FRAME_PRECEDING = 0x800,
  FRAME_FOLLOWING = 0x2000,
  FRAME_EXCLUDE_CURRENT_ROW = 0x8000,
  FRAME_EXCLUDE_GROUP = 0x10000,
  FRAME_EXCLUDE_TIES = 0x20000,
};

static MrBound
read_bound (int options)
{
  if (options & FRAME_UNBOUNDED_PRECEDING)
    return MR_BOUND_UNBOUNDED_PRECEDING;
  if (options & FRAME_UNBOUNDED_FOLLOWING)
    return MR_BOUND_UNBOUNDED_FOLLOWING;
  if (options & FRAME_PRECEDING)
    return MR_BOUND_PRECEDING;
  return options & FRAME_FOLLOWING ? MR_BOUND_FOLLOWING : MR_BOUND_CURRENT_ROW;
}

static gboolean
read_frame (MrParser *self, const PgQuery__WindowDef *node, MrWindow *window)
{
  int options = node->frame_options;

  if (!(options & FRAME_GIVEN))
    return TRUE;
  if (options & (FRAME_ROWS | FRAME_GROUPS))
    window->mode = options & FRAME_ROWS ? MR_FRAME_ROWS : MR_FRAME_GROUPS;
  window->start = read_bound (options);
  window->end = read_bound (options >> 1);
  if (options & FRAME_EXCLUDE_CURRENT_ROW)
    window->exclusion = MR_EXCLUDE_CURRENT_ROW;
  else if (options & (FRAME_EXCLUDE_GROUP | FRAME_EXCLUDE_TIES))
    window->exclusion = options & FRAME_EXCLUDE_GROUP ? MR_EXCLUDE_GROUP : MR_EXCLUDE_TIES;
  if (node->start_offset != NULL)
    window->start_offset = mr_read_expr (self, node->start_offset);
  if (node->end_offset != NULL)
    window->end_offset = mr_read_expr (self, node->end_offset);
  return self->error == NULL;
}

static gboolean read_window (MrParser *self, const PgQuery__WindowDef *node, MrWindow *window);

/* Fills @window from the WINDOW clause. While a definition is read, only those before it count. */
static const PgQuery__WindowDef *
read_named_window (MrParser *self, const char *name, MrSpan use, MrWindow *window)
{
  const PgQuery__SelectStmt *statement = self->statement;

  for (gsize i = 0; statement != NULL && i < MIN (statement->n_window_clause, MR_PARSE_MAX_DEPTH);
       i++)
    {
      const PgQuery__WindowDef *definition = statement->window_clause[i]->window_def;
      PgQuery__SelectStmt earlier = *statement;
      gboolean read;

      if (!g_str_equal (definition->name, name))
        continue;
      window->named = TRUE;
      earlier.n_window_clause = i;
      self->statement = &earlier;
      read = read_window (self, definition, window);
      self->statement = statement;
      return read ? definition : NULL;
    }
  return mr_parser_fail (self, use, MR_ERROR_INVALID,
                         _ ("There is no window “%s”. Write it out in brackets after OVER."), name);
}

static gboolean
read_window (MrParser *self, const PgQuery__WindowDef *node, MrWindow *window)
{
  int index = mr_token_at (self, node->location);
  gboolean bare = mr_token (self, index)->type != '(';
  MrSpan use = mr_token (self, bare ? index : index + 1)->span;

  if (bare)
    return read_named_window (self, node->name, use, window) != NULL;
  if (node->refname[0] != '\0')
    {
      const PgQuery__WindowDef *base = read_named_window (self, node->refname, use, window);

      if (base == NULL)
        return FALSE;
      if (node->n_partition_clause > 0 || (base->frame_options & FRAME_GIVEN)
          || (node->n_order_clause > 0 && window->order->len > 0))
        {
          mr_parser_fail (self, use, MR_ERROR_INVALID,
                          _ ("Window “%s” can only be given an order or a frame that it lacks. "
                             "Write the whole window out instead."),
                          node->refname);
          return FALSE;
        }
    }
  return mr_read_exprs (self, node->partition_clause, node->n_partition_clause, window->partition)
         && mr_read_order (self, node->order_clause, node->n_order_clause, window->order)
         && read_frame (self, node, window);
}

/* Widens @call over the next pair of brackets. */
static void
cover_brackets (MrParser *self, MrExpr *call)
{
  int open = mr_token_find (self, mr_token_after (self, call->span.end), '(');

  call->span = mr_span_join (call->span, mr_token (self, mr_token (self, open)->partner)->span);
}

static gboolean
read_clauses (MrParser *self, const PgQuery__FuncCall *node, MrExpr *call)
{
  call->distinct = node->agg_distinct;
  if (node->agg_within_group)
    cover_brackets (self, call);
  if (node->n_agg_order > 0)
    {
      call->order = mr_order_new ();
      mr_read_order (self, node->agg_order, node->n_agg_order, call->order);
    }
  if (node->agg_filter != NULL)
    {
      cover_brackets (self, call);
      call->filter = mr_read_expr (self, node->agg_filter);
    }
  if (node->over != NULL)
    {
      const MrToken *start = mr_token (self, mr_token_at (self, node->over->location));

      call->over = mr_window_new ();
      call->over->span = mr_span_join (start->span, mr_token (self, start->partner)->span);
      call->span = mr_span_join (call->span, call->over->span);
      read_window (self, node->over, call->over);
    }
  return self->error == NULL;
}

static char *
dup_function_name (const PgQuery__FuncCall *node)
{
  const char *name = mr_read_last_name (node->funcname, node->n_funcname);
  const char *schema = node->funcname[0]->string->sval;

  if (node->n_funcname == 1 || g_str_equal (schema, "pg_catalog"))
    return g_ascii_strdown (name, -1);
  return g_strconcat (schema, ".", name, NULL);
}

/* make_interval() takes its parts by name too, and those that are left out are 0. */
static MrExpr *
read_interval_parts (MrParser *self, MrExpr *call, const PgQuery__FuncCall *node)
{
  static const char *const names[] = {
    "years", "months", "weeks", "days", "hours", "mins", "secs"
  };
  const PgQuery__Node *parts[G_N_ELEMENTS (names)] = { NULL };

  for (gsize i = 0; i < node->n_args; i++)
    {
      const PgQuery__Node *arg = node->args[i];
      gsize place = i;

      if (arg->node_case == MR_PG_NODE (NAMED_ARG_EXPR))
        {
          place = 0;
          while (place < G_N_ELEMENTS (names)
                 && !g_str_equal (names[place], arg->named_arg_expr->name))
            place++;
          arg = arg->named_arg_expr->arg;
        }
      if (place >= G_N_ELEMENTS (names) || parts[place] != NULL)
        {
          mr_parser_fail (self, call->span, MR_ERROR_INVALID,
                          _ ("The parts of an interval are years, months, weeks, days, hours, mins "
                             "and secs. Give each at most once."));
          mr_expr_unref (call);
          return NULL;
        }
      parts[place] = arg;
    }
  for (gsize i = 0; call != NULL && i < G_N_ELEMENTS (parts); i++)
    if (parts[i] != NULL)
      call = mr_read_arg (self, call, parts[i]);
    else
      g_ptr_array_add (call->args, mr_expr_new_integer (0));
  return call;
}

MrExpr *
mr_read_function (MrParser *self, const PgQuery__FuncCall *node)
{
  g_autofree char *name = dup_function_name (node);
  g_autoptr (MrExpr) call = mr_read_new_call (self, name, node->location);

  if (node->func_variadic || (node->agg_star && !g_str_equal (name, "count")))
    return mr_parser_fail (self, call->span, MR_ERROR_INVALID,
                           _ ("Function “%s” takes no * or VARIADIC. List its arguments."), name);
  /* Special syntax, such as AT TIME ZONE, may have no brackets; its arguments give its extent. */
  if (node->funcformat != PG_QUERY__COERCION_FORM__COERCE_SQL_SYNTAX)
    cover_brackets (self, call);
  if (g_str_equal (name, "make_interval") && node->n_args > 0
      && node->args[node->n_args - 1]->node_case == MR_PG_NODE (NAMED_ARG_EXPR))
    call = read_interval_parts (self, g_steal_pointer (&call), node);
  else
    call = mr_read_args (self, g_steal_pointer (&call), node->args, node->n_args);
  if (call == NULL || !read_clauses (self, node, call))
    return NULL;
  return g_steal_pointer (&call);
}
