#include "sql/mr-interval-parts.h"

#include "base/mr-calendar.h"

#include <math.h>

#define MAX_DEPTH 4

static gboolean take_apart (const MrIntervalSpeller *self, const MrExpr *expr, const char *path,
                            MrIntervalParts *out);

static const char *
get_path (MrTemplates *t, const char *path, guint index)
{
  return mr_templates_fill (t, "{1}.{2}", path, mr_templates_number (t, index + 1), NULL);
}

static void
add_part (MrTemplates *t, MrIntervalParts *parts, int part, const char *sign, const char *amount)
{
  if (amount != NULL)
    parts->of[part] = mr_templates_fill (
        t, "({1} {2} {3})", parts->of[part] != NULL ? parts->of[part] : "0", sign, amount, NULL);
}

static const char *
spell_integer (const MrIntervalSpeller *self, gint64 number)
{
  return mr_templates_fill (self->t, self->integer, mr_templates_number (self->t, number), NULL);
}

/* Returns: (nullable): a float that is known to be whole, as an integer. */
static const char *
spell_whole (const MrIntervalSpeller *self, const MrExpr *real, const char *path)
{
  const MrValue *value = mr_expr_get_constant (real);

  if (value != NULL && value->real == trunc (value->real) && fabs (value->real) < G_MAXINT32)
    return spell_integer (self, (gint64) value->real);
  return mr_expr_is_call (real, "cast") && mr_call_arg (real, 0)->type.kind == MR_KIND_INTEGER
             ? get_path (self->t, path, 0)
             : NULL;
}

static gboolean
take_product_apart (const MrIntervalSpeller *self, const MrExpr *call, const char *path,
                    MrIntervalParts *out)
{
  guint at = mr_call_arg (call, 0)->type.kind == MR_KIND_INTERVAL ? 0 : 1;
  const char *factor =
      spell_whole (self, mr_call_arg (call, 1 - at), get_path (self->t, path, 1 - at));

  if (factor == NULL || mr_call_arg (call, at)->kind != MR_EXPR_LITERAL
      || !take_apart (self, mr_call_arg (call, at), get_path (self->t, path, at), out))
    return FALSE;
  for (int i = 0; i < MR_N_PARTS; i++)
    if (out->of[i] != NULL)
      add_part (self->t, out, i, "*", factor);
  return TRUE;
}

static gboolean
take_made_apart (const MrIntervalSpeller *self, const MrExpr *call, const char *path,
                 MrIntervalParts *out)
{
  static const struct
  {
    int part;
    const char *unit;
  } fields[] = { { MR_PART_MONTHS, "12" },
                 { MR_PART_MONTHS, "1" },
                 { MR_PART_DAYS, "7" },
                 { MR_PART_DAYS, "1" },
                 { MR_PART_MICROSECONDS, "3600000000" },
                 { MR_PART_MICROSECONDS, "60000000" },
                 { MR_PART_MICROSECONDS, "1000000" } };

  out->of[MR_PART_MICROSECONDS] = "0";
  for (guint i = 0; i < call->args->len; i++)
    {
      const char *amount = get_path (self->t, path, i);

      if (mr_call_arg (call, i)->type.kind == MR_KIND_FLOAT)
        amount = spell_whole (self, mr_call_arg (call, i), amount);
      if (amount == NULL)
        return FALSE;
      if (!mr_call_is_within (call, i, 0, 0))
        add_part (self->t, out, fields[i].part, "+",
                  mr_templates_fill (self->t, "{1} * {2}", amount, fields[i].unit, NULL));
    }
  return TRUE;
}

static gboolean
take_sum_apart (const MrIntervalSpeller *self, const MrExpr *call, const char *path,
                MrIntervalParts *out)
{
  for (guint i = 0; i < call->args->len; i++)
    {
      gboolean minus = i + 1 == call->args->len && !mr_expr_is_call (call, "+");
      MrIntervalParts term;

      if (!take_apart (self, mr_call_arg (call, i), get_path (self->t, path, i), &term))
        return FALSE;
      for (int part = 0; part < MR_N_PARTS; part++)
        add_part (self->t, out, part, minus ? "-" : "+", term.of[part]);
      out->fine |= term.fine;
    }
  return TRUE;
}

/* @path is the placeholder of @expr. */
static gboolean
take_apart (const MrIntervalSpeller *self, const MrExpr *expr, const char *path,
            MrIntervalParts *out)
{
  const MrValue *value = mr_expr_get_constant (expr);
  MrInterval interval;

  *out = (MrIntervalParts){ 0 };
  if (strlen (path) > 2 * (gsize) (MAX_DEPTH + 1))
    return FALSE;
  if (value != NULL && mr_interval_parse (value->text, value->length, &interval))
    {
      out->of[MR_PART_MONTHS] = interval.months != 0 ? spell_integer (self, interval.months) : NULL;
      out->of[MR_PART_DAYS] = interval.days != 0 ? spell_integer (self, interval.days) : NULL;
      if (interval.microseconds != 0 || (interval.months == 0 && interval.days == 0))
        out->of[MR_PART_MICROSECONDS] = spell_integer (self, interval.microseconds);
      out->fine = interval.microseconds % 1000 != 0;
      return TRUE;
    }
  if (mr_expr_is_call (expr, "age")
      || (mr_expr_is_call (expr, "-") && mr_call_arg (expr, 0)->type.kind != MR_KIND_INTERVAL))
    {
      out->fine = TRUE;
      return self->take_difference_apart (self->t, expr, get_path (self->t, path, 0),
                                          get_path (self->t, path, 1), out);
    }
  if (mr_expr_is_call (expr, "*"))
    return take_product_apart (self, expr, path, out);
  if (mr_expr_is_call (expr, "make_interval"))
    return take_made_apart (self, expr, path, out);
  return (mr_expr_is_call (expr, "+") || mr_expr_is_call (expr, "-")
          || mr_expr_is_call (expr, "neg"))
         && take_sum_apart (self, expr, path, out);
}

gboolean
mr_interval_take_apart (const MrIntervalSpeller *self, const MrExpr *call, guint index,
                        MrIntervalParts *out)
{
  return take_apart (
      self, mr_call_arg (call, index),
      mr_templates_fill (self->t, "%{1}", mr_templates_number (self->t, index + 1), NULL), out);
}
