/* Constants and casts. */
#include "sql/parse/mr-parser.h"

/* Digits alone are an integer if they fit; a number too large or too fine for a decimal is a float
 * only where it has an exponent. */
static MrExpr *
read_number (MrParser *self, const char *text, MrSpan span)
{
  g_autoptr (GError) error = NULL;
  gsize length = strlen (text);
  MrScratch scratch;
  MrValue value;
  gint64 integer;

  if (g_ascii_string_to_signed (text, 10, G_MININT64, G_MAXINT64, &integer, NULL))
    return mr_expr_new_integer (integer);
  if (mr_value_parse (mr_type_of (MR_KIND_DECIMAL), text, length, NULL, &scratch, &value, &error))
    return mr_expr_new_literal (&value, mr_type_decimal (0, value.scale));
  if (strpbrk (text, "eE") != NULL
      && mr_value_parse (mr_type_of (MR_KIND_FLOAT), text, length, NULL, &scratch, &value, NULL))
    return mr_expr_new_literal (&value, mr_type_of (MR_KIND_FLOAT));
  return mr_parser_fail (self, span, MR_ERROR_MISFIT, "%s", error->message);
}

/* The parser folds signs, and the brackets between them, into a number. */
static MrSpan
find_constant_span (const MrParser *self, int location)
{
  int first = mr_token_at (self, location);
  int last = first;

  while (mr_token (self, last)->type == '-' || mr_token (self, last)->type == '(')
    last++;
  return mr_span_balance (self,
                          mr_span_join (mr_token (self, first)->span, mr_token (self, last)->span));
}

MrExpr *
mr_read_constant (MrParser *self, const PgQuery__AConst *node)
{
  MrSpan span = find_constant_span (self, node->location);
  MrExpr *literal;

  if (node->isnull)
    literal = mr_expr_new_null (mr_type_of (MR_KIND_NULL));
  else if (node->val_case == PG_QUERY__A__CONST__VAL_IVAL)
    literal = mr_expr_new_integer (node->ival->ival);
  else if (node->val_case == PG_QUERY__A__CONST__VAL_FVAL)
    literal = read_number (self, node->fval->fval, span);
  else if (node->val_case == PG_QUERY__A__CONST__VAL_BOOLVAL)
    literal = mr_expr_new_boolean (node->boolval->boolval);
  else if (node->val_case == PG_QUERY__A__CONST__VAL_SVAL)
    {
      literal = mr_expr_new_text (node->sval->sval);
      literal->type = mr_type_of (MR_KIND_NULL);
    }
  else
    return mr_parser_fail (self, span, MR_ERROR_INVALID,
                           _ ("Bit strings are not supported. Write bytes as '\\x1f'::bytea."));
  if (literal != NULL)
    literal->span = span;
  return literal;
}

static const char *
get_interval_unit (int token)
{
  static const struct
  {
    int token;
    const char *unit;
  } units[] = {
    { MR_TOKEN (YEAR_P), "year" },     { MR_TOKEN (MONTH_P), "month" },
    { MR_TOKEN (DAY_P), "day" },       { MR_TOKEN (HOUR_P), "hour" },
    { MR_TOKEN (MINUTE_P), "minute" }, { MR_TOKEN (SECOND_P), "second" },
  };

  for (gsize i = 0; i < G_N_ELEMENTS (units); i++)
    if (units[i].token == token)
      return units[i].unit;
  return NULL;
}

/* Returns: the index of the last token of a type such as timestamp(3) with time zone. */
static int
find_type_end (const MrParser *self, int index)
{
  for (;;)
    {
      int next = mr_token (self, index + 1)->type;

      if (next == '(' || next == '[')
        index = mr_token (self, index + 1)->partner;
      else if (next == '.')
        index += 2;
      else if (next == MR_TOKEN (PRECISION) || next == MR_TOKEN (VARYING)
               || mr_token (self, index)->type == MR_TOKEN (NATIONAL))
        index++;
      else if ((next == MR_TOKEN (WITH) || next == MR_TOKEN (WITHOUT))
               && mr_token (self, index + 2)->type == MR_TOKEN (TIME))
        index += 3;
      else
        return index;
    }
}

/* INTERVAL '3' DAY is the interval '3 day'. */
static gboolean
apply_interval_unit (MrParser *self, MrExpr *cast)
{
  MrExpr *literal = cast->args->pdata[0];
  int index = mr_token_after (self, cast->span.end);
  const char *unit = get_interval_unit (mr_token (self, index)->type);
  int next = mr_token (self, index + 1)->type;
  g_autofree char *text = NULL;
  MrValue value;

  if (unit == NULL || next == MR_TOKEN (TO) || next == '(' || literal->kind != MR_EXPR_LITERAL
      || literal->value->kind != MR_KIND_TEXT
      || !g_ascii_string_to_signed (literal->value->text, 10, G_MININT64, G_MAXINT64, NULL, NULL))
    {
      mr_parser_fail (self, cast->span, MR_ERROR_INVALID,
                      _ ("This form of interval is not supported. Put the units in the text, as in "
                         "interval '1 day 2 hours'."));
      return FALSE;
    }
  text = g_strconcat (literal->value->text, " ", unit, NULL);
  value = mr_value_text (text);
  g_free (literal->value);
  literal->value = mr_value_dup (&value);
  cast->span = mr_span_join (cast->span, mr_token (self, index)->span);
  return TRUE;
}

static gboolean
read_type (MrParser *self, const PgQuery__TypeName *node, MrSpan span, MrType *out_type)
{
  const char *name = mr_read_last_name (node->names, node->n_names);
  g_autoptr (GString) text = g_string_new (g_str_equal (name, "bpchar") ? "varchar" : name);
  g_autoptr (GError) error = NULL;
  gsize n_modifiers = g_str_equal (name, "interval") ? 0 : node->n_typmods;

  for (gsize i = 0; i < n_modifiers; i++)
    {
      const PgQuery__Node *modifier = node->typmods[i];

      g_string_append_c (text, i == 0 ? '(' : ',');
      if (modifier->node_case == MR_PG_NODE (A_CONST)
          && modifier->a_const->val_case == PG_QUERY__A__CONST__VAL_IVAL)
        g_string_append_printf (text, "%d", modifier->a_const->ival->ival);
      else
        g_string_append_c (text, '?');
    }
  g_string_append (text, n_modifiers > 0 ? ")" : "");
  g_string_append (text, node->n_array_bounds > 0 ? "[]" : "");
  if (mr_type_parse (text->str, out_type, &error))
    return TRUE;
  mr_parser_fail (self, span, MR_ERROR_INVALID, "%s", error->message);
  return FALSE;
}

MrExpr *
mr_read_cast (MrParser *self, const PgQuery__TypeCast *node)
{
  const PgQuery__TypeName *type = node->type_name;
  g_autoptr (MrExpr) cast = mr_read_new_call (self, "cast", node->location);
  int first = mr_token_at (self, type->location);
  MrSpan span = mr_span_join (mr_token (self, first)->span,
                              mr_token (self, find_type_end (self, first))->span);

  if (!read_type (self, type, span, &cast->type))
    return NULL;
  cast->span = mr_span_join (cast->span, span);
  cast = mr_read_args (self, g_steal_pointer (&cast), &node->arg, 1);
  if (cast == NULL
      || (cast->type.kind == MR_KIND_INTERVAL && type->n_typmods > 0
          && !apply_interval_unit (self, cast)))
    return NULL;
  return g_steal_pointer (&cast);
}
