/* The intervals of mr-calendar.h. */
#include "base/mr-calendar.h"
#include "base/mr-decimal.h"

#define MAX_TEXT 255
#define DAYS_PER_MONTH 30

typedef struct
{
  const char *names; /* each between spaces */
  int months;
  int days;
  gint64 microseconds;
} Unit;

enum
{
  YEAR,
  MONTH,
  WEEK,
  DAY,
  HOUR,
  MINUTE,
  SECOND
};

static const Unit units[] = {
  [YEAR] = { " y yr yrs year years ", 12, 0, 0 },
  [MONTH] = { " mon mons month months ", 1, 0, 0 },
  [WEEK] = { " w week weeks ", 0, 7, 0 },
  [DAY] = { " d day days ", 0, 1, 0 },
  [HOUR] = { " h hr hrs hour hours ", 0, 0, MR_USEC_PER_HOUR },
  [MINUTE] = { " m min mins minute minutes ", 0, 0, MR_USEC_PER_MINUTE },
  [SECOND] = { " s sec secs second seconds ", 0, 0, MR_USEC_PER_SECOND },
  { " ms msec msecs millisecond milliseconds ", 0, 0, 1000 },
  { " us usec usecs microsecond microseconds ", 0, 0, 1 },
  { " dec decs decade decades ", 120, 0, 0 },
  { " c cent century centuries ", 1200, 0, 0 },
  { " mil mils millennium millennia ", 12000, 0, 0 },
};

/* Wide enough that only the end result needs a check of its range. */
typedef struct
{
  MrInt128 months, days, microseconds;
  guint seen; /* a bit for each unit */
} Sum;

/* A fraction of a month goes on into days, and one of a day into the time. */
static gboolean
add_amount (Sum *sum, MrDecimal amount, int index)
{
  const Unit *unit = &units[index];
  MrInt128 one, rest;

  if ((sum->seen & (1U << index)) != 0 || !mr_decimal_round (amount, 9, MR_ROUND_NEAREST, &amount)
      || mr_decimal_count_digits (amount) - amount.scale > 19)
    return FALSE;
  sum->seen |= 1U << index;
  one = mr_decimal_power (amount.scale);

  rest = amount.digits * unit->months;
  if (unit->months > 1)
    {
      sum->months += (rest + (rest < 0 ? -one : one) / 2) / one;
      return TRUE;
    }
  sum->months += rest / one;
  rest = rest % one * DAYS_PER_MONTH + amount.digits * unit->days;
  sum->days += rest / one;
  rest = rest % one * MR_USEC_PER_DAY + amount.digits * unit->microseconds;
  sum->microseconds += (rest + (rest < 0 ? -one : one) / 2) / one;
  return TRUE;
}

static gboolean
take_amount (const char **p, MrDecimal *out)
{
  const char *start = *p;

  *p += **p == '-' || **p == '+';
  *p += strspn (*p, G_CSET_DIGITS ".");
  return mr_decimal_parse (start, (gsize) (*p - start), out);
}

/* Takes a later part of 1:02:03 or 1-2, which follows the sign of the first. */
static gboolean
take_part (const char **p, Sum *sum, int unit, int limit, gboolean negative)
{
  MrDecimal amount;

  (*p)++;
  if (!g_ascii_isdigit (**p) || !take_amount (p, &amount)
      || mr_decimal_compare (amount, (MrDecimal){ limit, 0 }) >= 0
      || (unit != SECOND && amount.scale > 0))
    return FALSE;
  if (negative)
    amount.digits = -amount.digits;
  return add_amount (sum, amount, unit);
}

static int
take_unit (const char **p)
{
  int length = (int) strspn (*p, G_CSET_a_2_z);
  char word[MAX_TEXT + 3];

  g_snprintf (word, sizeof word, " %.*s ", length, *p);
  *p += length;
  for (int i = 0; i < (int) G_N_ELEMENTS (units); i++)
    if (strstr (units[i].names, word) != NULL)
      return i;
  return -1;
}

static gboolean
take_field (const char **p, Sum *sum)
{
  gboolean negative = **p == '-';
  MrDecimal amount;
  int unit;

  if (!take_amount (p, &amount))
    return FALSE;
  if (**p == ':')
    return add_amount (sum, amount, HOUR) && take_part (p, sum, MINUTE, 60, negative)
           && (**p != ':' || take_part (p, sum, SECOND, 60, negative));
  if (**p == '-')
    return add_amount (sum, amount, YEAR) && take_part (p, sum, MONTH, 12, negative) && **p != '-';

  *p += strspn (*p, " ");
  if (**p == '\0')
    unit = SECOND;
  else if ((*p)[strspn (*p, "+-" G_CSET_DIGITS)] == ':')
    unit = DAY;
  else
    unit = take_unit (p);
  return unit >= 0 && add_amount (sum, amount, unit);
}

static gboolean
parse_words (const char *p, Sum *sum)
{
  for (p += strspn (p, "@ "); *p != '\0'; p += strspn (p, ", "))
    {
      if (g_str_equal (p, "ago"))
        {
          *sum = (Sum){ -sum->months, -sum->days, -sum->microseconds, sum->seen };
          break;
        }
      if (!take_field (&p, sum))
        return FALSE;
    }
  return TRUE;
}

static gboolean
parse_iso (const char *p, Sum *sum)
{
  const char *letters = "ymwd";
  int first = YEAR;

  for (; *p != '\0'; p++)
    {
      const char *letter;
      MrDecimal amount;

      if (*p == 't')
        {
          letters = "hms";
          first = HOUR;
          continue;
        }
      if (!take_amount (&p, &amount) || *p == '\0')
        return FALSE;
      letter = strchr (letters, *p);
      if (letter == NULL || !add_amount (sum, amount, first + (int) (letter - letters)))
        return FALSE;
    }
  return TRUE;
}

gboolean
mr_interval_parse (const char *text, gsize length, MrInterval *out)
{
  char lower[MAX_TEXT + 1] = "";
  Sum sum = { 0 };

  if (length > MAX_TEXT || memchr (text, '\0', length) != NULL)
    return FALSE;
  for (gsize i = 0; i < length; i++)
    lower[i] = g_ascii_tolower (text[i]);
  if (!(lower[0] == 'p' ? parse_iso (lower + 1, &sum) : parse_words (lower, &sum)))
    return FALSE;
  *out = (MrInterval){ (gint32) sum.months, (gint32) sum.days, (gint64) sum.microseconds };
  return sum.seen != 0 && out->months == sum.months && out->days == sum.days
         && out->microseconds == sum.microseconds;
}

gsize
mr_interval_format (MrInterval self, char *buffer)
{
  static const char *const names[] = { "year", "mon", "day" };
  const int parts[] = { self.months / 12, self.months % 12, self.days };
  guint64 time = self.microseconds < 0 ? -(guint64) self.microseconds : (guint64) self.microseconds;
  const char *plus = ""; /* a positive part shows its sign after a negative one */
  const char *end = buffer + sizeof (MrScratch);
  MrScratch clock;
  char *p = buffer;

  for (gsize i = 0; i < G_N_ELEMENTS (parts); i++)
    {
      if (parts[i] == 0)
        continue;
      p += g_snprintf (p, (gulong) (end - p), "%s%s%d %s%s", p > buffer ? " " : "",
                       parts[i] > 0 ? plus : "", parts[i], names[i], parts[i] != 1 ? "s" : "");
      plus = parts[i] < 0 ? "+" : "";
    }
  if (time != 0 || p == buffer)
    {
      mr_time_format ((gint64) (time % MR_USEC_PER_HOUR), clock.text);
      p += g_snprintf (p, (gulong) (end - p), "%s%s%02" G_GUINT64_FORMAT "%s",
                       p > buffer ? " " : "", self.microseconds < 0 ? "-" : plus,
                       (guint64) (time / MR_USEC_PER_HOUR), clock.text + 2);
    }
  return (gsize) (p - buffer);
}

static MrInt128
get_span (MrInterval self)
{
  return ((MrInt128) self.months * DAYS_PER_MONTH + self.days) * MR_USEC_PER_DAY
         + self.microseconds;
}

int
mr_interval_compare (MrInterval a, MrInterval b)
{
  return (get_span (a) > get_span (b)) - (get_span (a) < get_span (b));
}
