/* Picks a function's signature as PostgreSQL would, converts the arguments and types the result. */
#include "sql/mr-time-unit.h"
#include "sql/mr-typing-private.h"

#define NO_MATCH G_MAXINT

static MrExpr *
get_arg (const MrExpr *call, guint index)
{
  return g_ptr_array_index (call->args, index);
}

static char
get_parameter (const MrFunction *function, const MrExpr *call, guint index)
{
  if (g_str_equal (function->name, "case"))
    return index % 2 == 0 && index + 1 < call->args->len ? 'b' : 'A';
  return mr_function_get_parameter (function, index);
}

static gboolean
converts_implicitly (MrKind from, MrKind to)
{
  if (mr_kind_is_number (from))
    return mr_kind_is_number (to) && from < to;
  if (from == MR_KIND_DATE || from == MR_KIND_TIMESTAMP)
    return to == MR_KIND_TIMESTAMP || to == MR_KIND_TIMESTAMPTZ;
  return from == MR_KIND_TIME && to == MR_KIND_INTERVAL;
}

static gboolean
is_preferred (MrKind kind)
{
  return kind == MR_KIND_FLOAT || kind == MR_KIND_TIMESTAMPTZ || kind == MR_KIND_INTERVAL;
}

/* Exact matches count most, then conversions to the preferred type of a family. */
static int
get_cost (const MrFunction *function, const MrExpr *call, guint index)
{
  MrKind wanted = mr_kind_from_letter (get_parameter (function, call, index));
  MrKind given = get_arg (call, index)->type.kind;

  if (wanted == MR_KIND_NULL)
    return 5;
  if (given == wanted)
    return 0;
  if (given != MR_KIND_NULL)
    return converts_implicitly (given, wanted) ? 1000 + (is_preferred (wanted) ? 0 : 50) : NO_MATCH;
  if ((function->flags & MR_FUNCTION_OPERATOR) && call->args->len == 2
      && get_arg (call, 1 - index)->type.kind == wanted)
    return 0;
  if (wanted == MR_KIND_TEXT)
    return 1;
  return is_preferred (wanted) ? 2 : 3;
}

static const MrFunction *
pick_signature (const MrFunction *first, const MrExpr *call)
{
  const MrFunction *best = NULL;
  gint64 best_cost = NO_MATCH;

  for (const MrFunction *row = first; row != NULL; row = mr_function_next (row))
    {
      gint64 cost = mr_function_takes (row, call->args->len) ? 0 : NO_MATCH;

      for (guint i = 0; i < call->args->len && cost < NO_MATCH; i++)
        cost += get_cost (row, call, i);
      if (cost < best_cost)
        {
          best = row;
          best_cost = cost;
        }
    }
  return best;
}

static gboolean
fail_no_signature (MrChecker *checker, const MrFunction *first, const MrExpr *call)
{
  g_autoptr (GString) given = g_string_new (NULL);
  g_autoptr (GString) taken = g_string_new (NULL);

  for (guint i = 0; i < call->args->len; i++)
    {
      MrKind kind = get_arg (call, i)->type.kind;

      g_string_append_printf (given, "%s%s", i > 0 ? ", " : "",
                              mr_kind_get_name (kind != MR_KIND_NULL ? kind : MR_KIND_TEXT));
    }
  if (first->flags & MR_FUNCTION_OPERATOR)
    {
      mr_checker_fail (checker, call,
                       _ ("Operator “%s” does not take (%s). Convert a value with a cast, as in "
                          "x::decimal or x::text."),
                       g_str_equal (first->name, "neg") ? "-" : first->name, given->str);
      return FALSE;
    }
  for (const MrFunction *row = first; row != NULL; row = mr_function_next (row))
    {
      g_autofree char *signature = mr_function_format_signature (row);

      g_string_append_printf (taken, "%s%s", row != first ? "; " : "", signature);
    }
  mr_checker_fail (
      checker, call,
      _ ("Function “%s” does not take (%s). It takes %s. Add a cast where a type differs."),
      first->name, given->str, taken->str);
  return FALSE;
}

/* The kind that all A parameters convert to, or MR_KIND_NULL on an error. */
static MrKind
find_common_kind (MrChecker *checker, const MrExpr *call)
{
  MrKind common = MR_KIND_NULL;

  for (guint i = 0; i < call->args->len; i++)
    {
      const MrExpr *arg = get_arg (call, i);
      MrKind kind = arg->type.kind;

      if (get_parameter (call->function, call, i) != 'A' || kind == MR_KIND_NULL || kind == common)
        continue;
      if (common == MR_KIND_NULL || converts_implicitly (common, kind))
        common = kind;
      else if (!converts_implicitly (kind, common))
        {
          mr_checker_fail (
              checker, call->args->len == 2 ? call : arg,
              _ ("Types %s and %s do not go together in “%s”. Convert one with a cast, "
                 "as in x::%s."),
              mr_kind_get_name (common), mr_kind_get_name (kind), call->name,
              mr_kind_get_name (common));
          return MR_KIND_NULL;
        }
    }
  return common != MR_KIND_NULL ? common : MR_KIND_TEXT;
}

static MrExpr *
convert_arg (MrChecker *checker, MrExpr *arg, char letter, MrKind common)
{
  MrKind kind = letter == 'A' ? common : mr_kind_from_letter (letter);

  if (kind != MR_KIND_NULL)
    return mr_checker_convert (checker, arg, kind);
  if (letter == 'O' && arg->type.kind == MR_KIND_BOOLEAN)
    return mr_expr_call ("output", arg, NULL);
  if (letter == 'O' || letter == 'T' || mr_expr_is_untyped (arg))
    arg = mr_checker_convert (checker, arg, MR_KIND_TEXT);
  if (letter == 'J' && arg->type.kind != MR_KIND_JSON)
    return mr_expr_call ("to_json", arg, NULL);
  return arg;
}

static gboolean
convert_args (MrChecker *checker, MrExpr *call)
{
  MrKind common = find_common_kind (checker, call);

  if (common == MR_KIND_NULL)
    return FALSE;
  if (common == MR_KIND_JSON && (call->function->flags & MR_FUNCTION_COMPARES)
      && checker->scope != NULL)
    {
      mr_checker_fail (checker, call,
                       _ ("JSON values cannot be compared. Read a field as text with "
                          "->>, or cast the value to text."));
      return FALSE;
    }
  for (guint i = 0; i < call->args->len; i++)
    {
      MrExpr *old = get_arg (call, i);
      MrExpr *arg =
          convert_arg (checker, mr_expr_ref (old), get_parameter (call->function, call, i), common);

      if (arg == NULL)
        return FALSE;
      call->args->pdata[i] = arg;
      mr_expr_unref (old);
    }
  return TRUE;
}

static MrType
get_common_type (const MrExpr *call)
{
  MrType type = mr_type_of (MR_KIND_NULL);
  gboolean inexact = FALSE;

  for (guint i = 0; i < call->args->len; i++)
    {
      const MrExpr *arg = get_arg (call, i);

      if (get_parameter (call->function, call, i) != 'A')
        continue;
      inexact |= arg->type.inexact;
      /* Only NULL so far, which any type holds. */
      if (arg->kind == MR_EXPR_LITERAL && mr_expr_get_constant (arg) == NULL
          && (type.kind != MR_KIND_NULL || i + 1 < call->args->len))
        continue;
      if (type.kind == MR_KIND_NULL || !mr_type_unify (type, arg->type, &type))
        type = arg->type;
    }
  if (type.kind == MR_KIND_NULL)
    type = get_arg (call, 0)->type;
  type.inexact = inexact;
  return type;
}

static MrType
get_field_type (const MrExpr *call)
{
  const MrValue *name = mr_expr_get_constant (get_arg (call, 0));
  MrTimeUnit unit;

  if (name == NULL || !mr_time_unit_parse (name->text, name->length, &unit, NULL))
    return mr_type_of (MR_KIND_DECIMAL);
  if (unit == MR_UNIT_EPOCH && get_arg (call, 1)->type.kind != MR_KIND_DATE)
    return mr_type_decimal (0, 6);
  if (unit == MR_UNIT_SECOND || unit == MR_UNIT_MILLISECOND)
    return mr_type_decimal (8, unit == MR_UNIT_SECOND ? 6 : 3);
  return mr_type_decimal (MR_DECIMAL_NARROW_DIGITS, 0);
}

static MrType
get_rounded_type (const MrExpr *call)
{
  const MrValue *places;

  if (call->args->len < 2 || get_arg (call, 1)->type.kind != MR_KIND_INTEGER)
    return mr_type_decimal (0, 0);
  places = mr_expr_get_constant (get_arg (call, 1));
  if (places == NULL || places->integer > MR_DECIMAL_MAX_DIGITS)
    return mr_type_of (MR_KIND_DECIMAL);
  return mr_type_decimal (0, (int) MAX (places->integer, 0));
}

static MrType
get_arithmetic_type (const MrExpr *call)
{
  MrType unknown = mr_type_of (MR_KIND_DECIMAL);
  gboolean known = TRUE;
  int scale = 0;

  for (guint i = 0; i < call->args->len; i++)
    {
      MrType type = get_arg (call, i)->type;

      known &= type.scale != MR_SCALE_ANY;
      unknown.inexact |= type.inexact;
      scale =
          call->function->rule == MR_RESULT_PRODUCT ? scale + type.scale : MAX (scale, type.scale);
    }
  return known && scale <= MR_DECIMAL_MAX_DIGITS ? mr_type_decimal (0, scale) : unknown;
}

static MrType
get_result_type (const MrExpr *call)
{
  char letter = mr_function_get_result (call->function);
  MrType type = mr_type_of (mr_kind_from_letter (letter));

  if (letter == 'A')
    return get_common_type (call);
  switch (call->function->rule)
    {
    case MR_RESULT_WIDEST:
    case MR_RESULT_PRODUCT:
      return get_arithmetic_type (call);
    case MR_RESULT_ROUNDED:
      return get_rounded_type (call);
    case MR_RESULT_FIELD:
      return get_field_type (call);
    default:
      type.inexact = call->function->rule == MR_RESULT_INEXACT;
      return type;
    }
}

static gboolean
is_nullable (const MrExpr *call)
{
  MrFunctionFlags flags = call->function->flags;
  gboolean is_case = mr_expr_is_call (call, "case");
  guint n_nullable = 0;

  if (flags & (MR_FUNCTION_NULLABLE | MR_FUNCTION_NEVER_NULL))
    return (flags & MR_FUNCTION_NULLABLE) != 0;
  for (guint i = 0; i < call->args->len; i++)
    if (!is_case || get_parameter (call->function, call, i) == 'A')
      n_nullable += get_arg (call, i)->nullable != FALSE;
  return flags & MR_FUNCTION_NULL_IF_ALL ? n_nullable == call->args->len : n_nullable > 0;
}

static gboolean
check_constants (MrChecker *checker, const MrExpr *call)
{
  const MrValue *name;
  MrTimeUnit unit;

  if ((call->function->flags & MR_FUNCTION_PAIRS) && call->args->len % 2 != 0)
    {
      mr_checker_fail (checker, call, _ ("Function “%s” takes a value after each key."),
                       call->name);
      return FALSE;
    }
  if (!(call->function->flags & MR_FUNCTION_UNIT))
    return TRUE;
  name = mr_expr_get_constant (get_arg (call, 0));
  if (name == NULL || mr_time_unit_parse (name->text, name->length, &unit, &checker->error))
    return TRUE;
  checker->where = get_arg (call, 0)->span;
  return FALSE;
}

static gboolean
resolve (MrChecker *checker, MrExpr *call)
{
  const MrFunction *first = mr_function_find (call->name);

  call->function = pick_signature (first, call);
  if (call->function == NULL)
    return fail_no_signature (checker, first, call);
  if (!g_str_equal (call->name, first->name))
    {
      g_free (call->name);
      call->name = g_strdup (first->name);
    }
  if (!convert_args (checker, call) || !check_constants (checker, call))
    return FALSE;
  call->type = get_result_type (call);
  call->nullable = is_nullable (call);
  return TRUE;
}

MrExpr *
mr_checker_resolve (MrChecker *checker, MrExpr *call)
{
  if (resolve (checker, call))
    return call;
  mr_expr_unref (call);
  return NULL;
}

MrExpr *
mr_expr_new_bare_call (const char *name, MrSpan span)
{
  MrExpr *call = mr_expr_new (MR_EXPR_CALL);

  call->name = g_strdup (name);
  call->span = span;
  if (call->args == NULL)
    call->args = mr_exprs_new ();
  return call;
}

MrExpr *
mr_expr_callv (const char *name, MrExpr *const *args, guint n_args)
{
  MrChecker checker = { 0 };
  MrExpr *call;

  if (n_args < 2 && (g_str_equal (name, "and") || g_str_equal (name, "or")))
    return n_args == 1 ? args[0] : mr_expr_new_boolean (g_str_equal (name, "and"));
  if (mr_function_find (name) == NULL)
    g_error ("generated a call of the unknown function %s", name);

  call = mr_expr_new_bare_call (name, (MrSpan){ 0 });
  for (guint i = 0; i < n_args; i++)
    g_ptr_array_add (call->args, args[i]);
  if (!resolve (&checker, call))
    g_error ("generated a wrong call: %s", checker.error->message);
  return call;
}

MrExpr *
mr_expr_call (const char *name, ...)
{
  g_autoptr (GPtrArray) args = g_ptr_array_new ();
  va_list list;

  va_start (list, name);
  for (MrExpr *arg = va_arg (list, MrExpr *); arg != NULL; arg = va_arg (list, MrExpr *))
    g_ptr_array_add (args, arg);
  va_end (list);
  return mr_expr_callv (name, (MrExpr *const *) args->pdata, args->len);
}
