/* Casts and fits. MariaDB's own clip, or read as much of a text as they can, and only warn. */
#include "base/mr-calendar.h"
#include "sql/mariadb/mr-mariadb-spelling.h"

#define SPACE "[ \\t-\\r]*"
#define NUMBER "[-+]?(\\d+[.]?\\d*|[.]\\d+)([eE][-+]?\\d+)?"
#define CLOCK "(?:[01]?\\d|2[0-3]):[0-5]\\d(?::[0-5]\\d(?:[.]\\d{0,6})?)?"
/* Its groups are the year, month, day and time. */
#define MOMENT                                                                                     \
  "(?!0000)(\\d{4})(?|-(0?[1-9]|1[0-2])-(0?[1-9]|[1-3]\\d)|(?!00)(\\d\\d)(?!00)(\\d\\d))"          \
  "(?:(?: +| *[Tt])(" CLOCK ")(?:(?<=[.]\\d{6})0*)?)?"
/* The sign, hours and minutes follow as groups. */
#define OFFSET " *(?:(?i:z|utc|gmt)|([-+])(0?\\d|1[0-5])(?::?([0-5]\\d))?)?"

/* A result, and the condition under which it is an error instead, if there is one. */
typedef struct
{
  const char *value, *wrong;
} Converted;

static const char *
either (MrTemplates *t, const char *a, const char *b)
{
  if (a == NULL || b == NULL)
    return a != NULL ? a : b;
  return mr_templates_fill (t, "{1} OR {2}", a, b, NULL);
}

static const char *
cast_as (MrTemplates *t, const char *value, MrType type)
{
  g_autofree char *name = mr_mariadb_name_type (type);

  return mr_templates_fill (t, "CAST({1} AS {2})", value, name, NULL);
}

static const char *
without_zeros (MrTemplates *t, const char *text)
{
  return mr_templates_fill (t, "trim(TRAILING '.' FROM trim(TRAILING '0' FROM {1}))", text, NULL);
}

/* Returns: (nullable): the argument of @call as text. */
static const char *
spell_as_text (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  MrType from = mr_call_arg (call, 0)->type;
  const char *moment = without_zeros (t, "date_format($1, '%%Y-%%m-%%d %%T.%%f')");

  switch (from.kind)
    {
    case MR_KIND_BOOLEAN:
      return "elt(%1 + 1, 'false', 'true')";
    case MR_KIND_INTEGER:
    case MR_KIND_DATE:
      return "concat($1)";
    case MR_KIND_DECIMAL:
      return from.scale == MR_SCALE_ANY
                 ? without_zeros (t, "%1 + 0.0")
                 : mr_templates_fill (t, "concat(round($1, {1}))",
                                      mr_templates_number (t, from.scale), NULL);
    case MR_KIND_FLOAT:
      /* The exponent starts one digit earlier in PostgreSQL. */
      return mr_templates_fill (
          t,
          "replace(regexp_replace({1}, '^(-?\\d)(?=\\d{15})(?|(\\d*?)0*|(\\d+)[.](\\d+))$$', "
          "'\\1.\\2\\3e+15'), '.e', 'e')",
          mr_mariadb_spell_printed (t, "{}", "$1"), NULL);
    case MR_KIND_BYTES:
      return "concat('\\x', lower(hex($1)))";
    case MR_KIND_TIME:
      return without_zeros (t, "time_format($1, '%%H:%%i:%%s.%%f')");
    case MR_KIND_TIMESTAMP:
      return moment;
    case MR_KIND_TIMESTAMPTZ:
      if (mr_expr_is_call (call, "fit"))
        return mr_templates_fill (t, "concat({1}, '+00:00')", moment, NULL);
      return utc ? mr_templates_fill (t, "concat({1}, '+00')", moment, NULL) : NULL;
    default:
      return "%1";
    }
}

static Converted
convert_to_text (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  MrType from = mr_call_arg (call, 0)->type;
  const char *text = spell_as_text (t, call, utc),
             *length = mr_templates_number (t, call->type.length);
  gboolean exact = mr_expr_is_call (call, "fit");

  if (exact && from.kind == MR_KIND_BYTES)
    return (Converted){ text, "%1 IS NOT NULL" };
  if (text == NULL || call->type.length == 0 || mr_type_holds (call->type, from))
    return (Converted){ text };
  if (exact)
    return (Converted){ text, mr_templates_fill (t, "char_length({1}) > {2}", text, length, NULL) };
  return (Converted){ mr_templates_fill (t, "left({1}, {2})", text, length, NULL) };
}

/* @value is an integer, a decimal or the text of one. */
static Converted
convert_to_decimal (MrTemplates *t, const char *value, MrType to, gboolean exact)
{
  int scale = to.scale != MR_SCALE_ANY ? to.scale : MR_MARIADB_FREE_SCALE;
  int whole = to.precision > 0 ? to.precision - scale : MIN (MR_DECIMAL_MAX_DIGITS, 64 - scale);
  g_autofree char *nines = g_strnfill ((gsize) whole, '9');
  const char *rounded = cast_as (t, value, mr_type_decimal (0, scale));
  const char *wrong = mr_templates_fill (t, "truncate(abs({1}), 0) > 0{2}.", rounded, nines, NULL);

  if (exact || to.scale == MR_SCALE_ANY)
    wrong = either (t, wrong, mr_templates_fill (t, "{1} <> {2}", rounded, value, NULL));
  return (Converted){ rounded, wrong };
}

static Converted
convert_number (MrTemplates *t, MrType from, MrType to, gboolean exact)
{
  if (to.kind == MR_KIND_BOOLEAN)
    return (Converted){ "(%1 <> 0)", exact ? "%1 NOT IN (0, 1)" : NULL };
  if (from.kind == MR_KIND_BOOLEAN)
    return (Converted){ "%1" };
  if (to.kind == MR_KIND_INTEGER)
    return (Converted){
      "CAST(round($1) AS SIGNED)",
      either (t, "round($1) < -9223372036854775808 OR round($1) >= 9223372036854775808.",
              exact ? "round($1) <> %1" : NULL)
    };
  if (to.kind == MR_KIND_FLOAT)
    return (Converted){ "CAST($1 AS DOUBLE)",
                        exact && !mr_type_holds (to, from)
                            ? "CAST(CAST($1 AS DOUBLE) AS DECIMAL(65, 30)) <> %1 AND "
                              "(%1 <> truncate($1, 0) OR sformat('{:.0f}', CAST($1 AS DOUBLE)) <> "
                              "concat(truncate($1, 0)))"
                            : NULL };
  if (from.kind == MR_KIND_FLOAT)
    {
      const char *shortened = mr_mariadb_spell_shortened (t, "%1");

      if (to.scale == MR_SCALE_ANY)
        return (Converted){ shortened };
      return convert_to_decimal (
          t, exact ? shortened : mr_mariadb_spell_printed (t, "{:.14e}", "$1"), to, exact);
    }
  if (mr_type_holds (to, from))
    return (Converted){ from.kind == MR_KIND_INTEGER ? "CAST($1 AS DECIMAL(19, 0))" : "%1" };
  return convert_to_decimal (t, "%1", to, exact);
}

/* To MariaDB, \d is a digit of any script. */
static const char *
quote_grammar (MrTemplates *t, const char *grammar)
{
  g_autoptr (GString) pattern = g_string_new (grammar);

  g_string_replace (pattern, "\\d", "[0-9]", 0);
  return mr_templates_fill (t, "'\\A" SPACE "(?:{1})" SPACE "\\z'", pattern->str, NULL);
}

/* A text and a decimal may be compared as floats, so what would be lost is found by a second cast,
 * or in the text where the number is too large or too small for that. */
static Converted
parse_decimal (MrTemplates *t, const char *text, MrType to, gboolean exact)
{
  int scale = to.scale != MR_SCALE_ANY ? to.scale : MR_MARIADB_FREE_SCALE;
  Converted result = convert_to_decimal (t, text, mr_type_decimal (to.precision, scale), FALSE);

  if (exact || to.scale == MR_SCALE_ANY)
    result.wrong = mr_templates_fill (
        t,
        "{1} OR CASE WHEN {2} = 0 THEN %1 REGEXP '^[^eE]*[1-9]' WHEN abs({2}) < 1e26 "
        "THEN {2} <> CAST({3} AS DECIMAL(65, 38)) ELSE %1 REGEXP '[.][0-9]{{4}}0*[1-9][^eE]*$$' "
        "END",
        result.wrong, result.value, text, mr_templates_number (t, scale), NULL);
  return result;
}

static Converted
parse_number (MrTemplates *t, MrType to, gboolean exact)
{
  const char *wrong = mr_templates_fill (
      t, "%1 NOT REGEXP {1}", quote_grammar (t, to.kind == MR_KIND_INTEGER ? "[-+]?\\d+" : NUMBER),
      NULL);
  const char *text = "regexp_substr($1, '\\S+')";
  Converted result = { cast_as (t, text, to) };

  if (to.kind == MR_KIND_INTEGER)
    result.wrong = mr_templates_fill (
        t, "CAST({1} AS DECIMAL(65, 0)) NOT BETWEEN -9223372036854775808 AND 9223372036854775807",
        text, NULL);
  else if (to.kind == MR_KIND_FLOAT)
    result.wrong = mr_templates_fill (
        t, "abs({1}) >= 1.7976931348623157e308 OR {1} = 0 AND %1 REGEXP '^[^eE]*[1-9]'",
        result.value, NULL);
  else
    result = parse_decimal (t, text, to, exact);
  return (Converted){ result.value, either (t, wrong, result.wrong) };
}

static Converted
parse_moment (MrTemplates *t, MrKind to, gboolean exact)
{
  const char *grammar =
      quote_grammar (t, exact && to != MR_KIND_TIMESTAMPTZ ? MOMENT : MOMENT OFFSET);
  const char *moment = mr_templates_fill (
      t, "CAST(rtrim(regexp_replace($1, {1}, '\\1-\\2-\\3 \\4')) AS DATETIME(6))", grammar, NULL);
  const char *wrong;

  if (to == MR_KIND_TIMESTAMPTZ)
    moment = mr_templates_fill (
        t, "({1} - INTERVAL time_to_sec(regexp_replace($1, {2}, '\\50\\6:0\\7:00')) SECOND)",
        moment, grammar, NULL);
  wrong = mr_templates_fill (t, "%1 NOT REGEXP {1} OR %1 IS NOT NULL AND {2} IS NULL", grammar,
                             moment, NULL);
  if (to != MR_KIND_DATE)
    return (Converted){ moment, wrong };
  return (Converted){
    mr_templates_fill (t, "CAST({1} AS DATE)", moment, NULL),
    either (t, wrong,
            exact ? mr_templates_fill (t, "time({1}) <> TIME '00:00:00'", moment, NULL) : NULL)
  };
}

/* A constant is read here, since every instant that is typed as a string is one. */
static Converted
parse_instant (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  g_autoptr (GTimeZone) other = g_time_zone_new_offset (3600);
  const char *text = mr_call_get_text (call, 0);
  gint64 usec, elsewhere;
  MrScratch scratch;

  if (text != NULL && mr_timestamptz_parse (text, strlen (text), NULL, &usec)
      && (utc
          || (mr_timestamptz_parse (text, strlen (text), other, &elsewhere) && elsewhere == usec)))
    {
      mr_timestamp_format (usec, scratch.text);
      return (Converted){ mr_templates_fill (t, "(TIMESTAMP '{1}')", scratch.text, NULL) };
    }
  return utc ? parse_moment (t, MR_KIND_TIMESTAMPTZ, FALSE) : (Converted){ NULL };
}

static Converted
parse (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  gboolean exact = mr_expr_is_call (call, "fit");
  const char *grammar, *value;

  switch (call->type.kind)
    {
    case MR_KIND_INTEGER:
    case MR_KIND_DECIMAL:
    case MR_KIND_FLOAT:
      return parse_number (t, call->type, exact);
    case MR_KIND_DATE:
    case MR_KIND_TIMESTAMP:
      return parse_moment (t, call->type.kind, exact);
    case MR_KIND_TIMESTAMPTZ:
      return parse_instant (t, call, utc);
    case MR_KIND_BOOLEAN:
      grammar = "(?i)t|tr|true?|y|yes?|on|1|f|fal?|false?|no?|off?|0";
      value = "(%1 REGEXP '(?i)[ty1]|on')";
      break;
    case MR_KIND_UUID:
      grammar = "([{])?(?:[0-9a-fA-F]{4}-?){7}[0-9a-fA-F]{4}(?(1)[}])";
      value =
          "regexp_replace(lower(regexp_replace($1, '\\W', '')), '(.{8})(.{4})(.{4})(.{4})(.+)', "
          "'\\1-\\2-\\3-\\4-\\5')";
      break;
    default:
      return (Converted){ NULL };
    }
  return (Converted){ value, mr_templates_fill (t, "%1 NOT REGEXP {1}", quote_grammar (t, grammar),
                                                NULL) };
}

static Converted
convert (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  MrType from = mr_call_arg (call, 0)->type, to = call->type;
  gboolean exact = mr_expr_is_call (call, "fit");

  if (to.kind == MR_KIND_TEXT)
    return convert_to_text (t, call, utc);
  if (from.kind == to.kind && to.kind != MR_KIND_DECIMAL)
    return (Converted){ "%1" };
  if (from.kind == MR_KIND_TEXT)
    return parse (t, call, utc);
  if (from.kind < MR_KIND_TEXT)
    return convert_number (t, from, to, exact);
  if (from.kind > MR_KIND_TIMESTAMPTZ || to.kind > MR_KIND_TIMESTAMPTZ
      || (!utc && (from.kind == MR_KIND_TIMESTAMPTZ || to.kind == MR_KIND_TIMESTAMPTZ)))
    return (Converted){ NULL };
  return (Converted){ cast_as (t, "$1", to),
                      exact && to.kind == MR_KIND_DATE ? "time($1) <> TIME '00:00:00'" : NULL };
}

const char *
mr_mariadb_spell_conversion (MrTemplates *t, const MrExpr *call, gboolean utc)
{
  Converted result = convert (t, call, utc);
  MrKind from = mr_call_arg (call, 0)->type.kind;
  const char *shown =
      from == MR_KIND_BYTES || from == MR_KIND_DECIMAL ? spell_as_text (t, call, utc) : "$1";

  if (result.value == NULL || result.wrong == NULL)
    return result.value;
  return mr_templates_fill (t, "if(if({1}, {2}, 0), NULL, {3})", result.wrong,
                            mr_mariadb_spell_failure (t, mr_templates_misfit (t, call, shown)),
                            result.value, NULL);
}
