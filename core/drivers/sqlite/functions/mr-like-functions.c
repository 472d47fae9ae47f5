/* LIKE and ILIKE, and the patterns of SIMILAR TO. */
#include "drivers/sqlite/functions/mr-call.h"
#include "sql/mr-similar.h"

static inline gunichar
next_char (const char **text)
{
  gunichar c = (guchar) * *text < 0x80 ? (guchar) * *text : g_utf8_get_char (*text);

  *text = g_utf8_next_char (*text);
  return c;
}

/* Returns 0 for none. */
static gunichar
get_escape (MrCall *call, const char *escape)
{
  if (*escape != '\0' && *g_utf8_next_char (escape) != '\0')
    mr_call_fail (call, _ ("The ESCAPE of a pattern must be one character, or empty."));
  return g_utf8_get_char (escape);
}

/* Only the last % is ever tried again, so the time is at most the product of the lengths. */
static gboolean
match_like (MrCall *call, const char *text, const char *pattern, gunichar escape, gboolean fold)
{
  const char *retry_text = NULL, *retry_pattern = NULL;

  while (*text != '\0')
    {
      gunichar wanted = *pattern != '\0' ? next_char (&pattern) : 0, given;
      gboolean escaped = escape != 0 && wanted == escape;

      if (escaped && *pattern == '\0')
        {
          mr_call_fail (call, _ ("A LIKE pattern must not end with its escape character."));
          return FALSE;
        }
      if (escaped)
        wanted = next_char (&pattern);
      else if (wanted == '%')
        {
          retry_text = text;
          retry_pattern = pattern;
          continue;
        }
      given = next_char (&text);
      if (given == wanted || (wanted == '_' && !escaped)
          || (fold && mr_change_case (given, FALSE) == mr_change_case (wanted, FALSE)))
        continue;
      if (retry_text == NULL)
        return FALSE;
      text = retry_text = g_utf8_next_char (retry_text);
      pattern = retry_pattern;
    }
  return pattern[escape != '%' ? strspn (pattern, "%") : 0] == '\0';
}

static void
run_like (MrCall *call)
{
  gunichar escape = get_escape (call, mr_call_text_or (call, 2, "\\"));

  mr_call_return_integer (call, match_like (call, mr_call_text (call, 0), mr_call_text (call, 1),
                                            escape, call->variant));
}

char *
mr_call_translate_similar (MrCall *call, const char *pattern, const char *escape)
{
  char *regex = mr_similar_translate (pattern, get_escape (call, escape));

  if (regex == NULL)
    mr_call_fail (call, _ ("A SIMILAR pattern may mark only one part."));
  return regex != NULL ? regex : g_strdup ("");
}

const MrScalar mr_scalars_like[] = {
  { "mr_like", 2, run_like, FALSE },
  { "mr_ilike", 2, run_like, TRUE },
  { NULL },
};
