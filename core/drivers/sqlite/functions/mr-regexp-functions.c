/* PostgreSQL's regular expressions, on GRegex. The pattern is always the second argument. */
#include "drivers/sqlite/functions/mr-call.h"

/* What a pattern was compiled with, as only the pattern itself is known to be constant. */
typedef struct
{
  char *options;
  GRegex *regex;
} Compiled;

typedef struct
{
  MrCall *call;
  const char *text;
  gssize length;
  GRegex *regex;
  GMatchInfo *match;
  int next; /* where to search, or past the end */
  int start, end;
} Search;

static void
free_compiled (gpointer data)
{
  Compiled *compiled = data;

  g_free (compiled->options);
  g_regex_unref (compiled->regex);
  g_free (compiled);
}

static void
search_clear (Search *search)
{
  g_clear_pointer (&search->match, g_match_info_unref);
  g_clear_pointer (&search->regex, g_regex_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Search, search_clear)

static const char *
translate_escape (char letter)
{
  switch (letter)
    {
    case 'y':
      return "\\b";
    case 'Y':
      return "\\B";
    case 'm':
      return "\\b(?=\\w)";
    case 'M':
      return "\\b(?<=\\w)";
    case 'Z':
      return "\\z";
    case 'b':
      return "\\x08";
    case 'B':
      return "\\\\";
    case 'v':
      return "\\x0b";
    default:
      return NULL;
    }
}

static char *
translate (const char *pattern)
{
  /* Only a line feed ends a line. */
  GString *out = g_string_new ("(*LF)");

  for (const char *p = pattern; *p != '\0'; p++)
    {
      int digits = p[0] != '\\' ? 0 : (p[1] == 'u') * 4 + (p[1] == 'U') * 8;

      if (p[0] != '\\' || p[1] == '\0')
        g_string_append_c (out, *p);
      else if (digits > 0 && strspn (p + 2, "0123456789abcdefABCDEF") >= (gsize) digits)
        {
          g_string_append_printf (out, "\\x{%.*s}", digits, p + 2);
          p += 1 + digits;
        }
      else if (translate_escape (*++p) != NULL)
        g_string_append (out, translate_escape (*p));
      else
        g_string_append_len (out, p - 1, 2);
    }
  return g_string_free (out, FALSE);
}

static GRegexCompileFlags
read_flags (MrCall *call, const char *letters)
{
  const GRegexCompileFlags lines = G_REGEX_DOTALL | G_REGEX_MULTILINE;
  GRegexCompileFlags flags = G_REGEX_DOTALL | G_REGEX_DOLLAR_ENDONLY;

  for (const char *p = letters; *p != '\0'; p++)
    {
      if (*p == 'i' || *p == 'c')
        flags = (flags & ~G_REGEX_CASELESS) | (*p == 'i' ? G_REGEX_CASELESS : 0);
      else if (*p == 'x' || *p == 't')
        flags = (flags & ~G_REGEX_EXTENDED) | (*p == 'x' ? G_REGEX_EXTENDED : 0);
      else if (strchr ("nmpws", *p) != NULL)
        flags = (flags & ~lines) | (strchr ("ws", *p) != NULL ? G_REGEX_DOTALL : 0)
                | (strchr ("nmw", *p) != NULL ? G_REGEX_MULTILINE : 0);
      else if (*p != 'q' && !(*p == 'g' && call->variant == 'r'))
        mr_call_fail (call, _ ("“%s” holds a flag that %s does not take."), letters,
                      call->name + strlen ("mr_"));
    }
  return flags;
}

static GRegex *
compile (MrCall *call, const char *options)
{
  const char *given = mr_call_text (call, 1);
  gboolean similar = call->variant == 's';
  GRegexCompileFlags flags = read_flags (call, similar ? "" : options);
  g_autofree char *plain = NULL;
  g_autofree char *pattern = NULL;
  g_autoptr (GError) error = NULL;
  GRegex *regex;

  if (similar)
    plain = mr_call_translate_similar (call, given, options);
  else if (strchr (options, 'q') != NULL)
    plain = g_regex_escape_string (given, -1);
  pattern = translate (plain != NULL ? plain : given);
  regex = call->error == NULL ? g_regex_new (pattern, flags, 0, &error) : NULL;
  if (error != NULL)
    mr_call_fail (call, _ ("“%s” is not a valid regular expression:%s."), given,
                  strrchr (error->message, ':') != NULL ? strrchr (error->message, ':') + 1
                                                        : error->message);
  return regex;
}

/* @options are flags, or the escape of a SIMILAR pattern. @start counts characters from 1. */
static Search
search_new (MrCall *call, const char *options, gint64 start)
{
  Compiled *compiled = sqlite3_get_auxdata (call->context, 1);
  Search search = { .call = call, .text = mr_call_text (call, 0) };

  search.length = (gssize) strlen (search.text);
  if (start < 1)
    mr_call_fail (call, _ ("The start of a search must be 1 or more."));
  else if (start > 1)
    search.next = (int) (start - 1 > g_utf8_strlen (search.text, -1)
                             ? search.length + 1
                             : g_utf8_offset_to_pointer (search.text, start - 1) - search.text);
  if (compiled != NULL && g_str_equal (compiled->options, options))
    search.regex = g_regex_ref (compiled->regex);
  else if ((search.regex = compile (call, options)) != NULL)
    {
      compiled = g_new (Compiled, 1);
      *compiled = (Compiled){ g_strdup (options), g_regex_ref (search.regex) };
      sqlite3_set_auxdata (call->context, 1, compiled, free_compiled);
    }
  return search;
}

static gboolean
search_next (Search *search)
{
  g_clear_pointer (&search->match, g_match_info_unref);
  if (search->call->error != NULL || search->next > search->length
      || !g_regex_match_full (search->regex, search->text, search->length, search->next, 0,
                              &search->match, &search->call->error))
    return FALSE;
  g_match_info_fetch_pos (search->match, 0, &search->start, &search->end);
  search->next = search->end > search->start
                     ? search->end
                     : (int) (g_utf8_next_char (search->text + search->end) - search->text);
  return TRUE;
}

static gboolean
get_group (const Search *search, gint64 group, int *out_start, int *out_end)
{
  return group < g_match_info_get_match_count (search->match)
         && g_match_info_fetch_pos (search->match, (int) group, out_start, out_end)
         && *out_start >= 0;
}

/* Leaves the bounds of a group of the nth match in @search. */
static gboolean
search_find (Search *search, gint64 n, gint64 group)
{
  if (n < 1 || group < 0)
    mr_call_fail (search->call, _ ("Matches count from 1, and groups from 0."));
  while (search_next (search))
    if (--n == 0)
      return get_group (search,
                        group == 1 && g_regex_get_capture_count (search->regex) == 0 ? 0 : group,
                        &search->start, &search->end);
  return FALSE;
}

static const char *
get_options (MrCall *call)
{
  return mr_call_text_or (call, 2, call->variant == 's' ? "\\" : "");
}

static void
run_like (MrCall *call)
{
  g_auto (Search) search = search_new (call, get_options (call), 1);

  mr_call_return_integer (call, search_next (&search));
}

static void
run_substring (MrCall *call)
{
  g_auto (Search) search = search_new (call, get_options (call), 1);

  if (search_find (&search, 1, 1))
    mr_call_return_text (call, search.text + search.start, search.end - search.start);
}

static void
run_substr (MrCall *call)
{
  g_auto (Search) search =
      search_new (call, mr_call_text_or (call, 4, ""), mr_call_integer_or (call, 2, 1));

  if (search_find (&search, mr_call_integer_or (call, 3, 1), mr_call_integer_or (call, 5, 0)))
    mr_call_return_text (call, search.text + search.start, search.end - search.start);
}

static void
run_instr (MrCall *call)
{
  g_auto (Search) search =
      search_new (call, mr_call_text_or (call, 5, ""), mr_call_integer_or (call, 2, 1));
  gint64 after = mr_call_integer_or (call, 4, 0);

  if (after != 0 && after != 1)
    mr_call_fail (call, _ ("The fifth argument of regexp_instr must be 0 or 1."));
  else if (search_find (&search, mr_call_integer_or (call, 3, 1), mr_call_integer_or (call, 6, 0)))
    mr_call_return_integer (call,
                            g_utf8_strlen (search.text, after ? search.end : search.start) + 1);
  else
    mr_call_return_integer (call, 0);
}

static void
run_count (MrCall *call)
{
  g_auto (Search) search =
      search_new (call, mr_call_text_or (call, 3, ""), mr_call_integer_or (call, 2, 1));
  gint64 count = 0;

  while (search_next (&search))
    count++;
  mr_call_return_integer (call, count);
}

static void
append_replacement (MrCall *call, const Search *search, const char *replacement, GString *out)
{
  for (const char *p = replacement; *p != '\0' && mr_call_check_size (call, out->len); p++)
    {
      int start, end;

      if (p[0] == '\\' && (p[1] == '&' || (p[1] >= '1' && p[1] <= '9')))
        {
          p++;
          if (get_group (search, *p == '&' ? 0 : *p - '0', &start, &end))
            g_string_append_len (out, search->text + start, end - start);
          continue;
        }
      p += p[0] == '\\' && p[1] == '\\';
      g_string_append_c (out, *p);
    }
}

/* With @n at 0, every match is replaced. */
static void
replace (MrCall *call, const char *flags, gint64 start, gint64 n)
{
  g_auto (Search) search = search_new (call, flags, start);
  const char *replacement = mr_call_text (call, 2);
  GString *out = g_string_new (NULL);
  int copied = 0;

  if (n < 0)
    mr_call_fail (call, _ ("Matches count from 1, and groups from 0."));
  for (gint64 i = 1; (n == 0 || i <= n) && search_next (&search); i++)
    if (n == 0 || i == n)
      {
        g_string_append_len (out, search.text + copied, search.start - copied);
        append_replacement (call, &search, replacement, out);
        copied = search.end;
      }
  mr_call_return_string (call, g_string_append (out, search.text + copied));
}

static void
run_replace (MrCall *call)
{
  const char *flags = mr_call_text_or (call, 3, "");

  replace (call, flags, 1, strchr (flags, 'g') == NULL);
}

static void
run_replace_at (MrCall *call)
{
  replace (call, mr_call_text_or (call, 5, ""), mr_call_integer (call, 3),
           mr_call_integer_or (call, 4, 1));
}

/* The variant is s for a SIMILAR pattern, and r where flag g applies. */
const MrScalar mr_scalars_regexp[] = {
  { "mr_regexp_like", 2, run_like },
  { "mr_similar", 2, run_like, 's' },
  { "mr_substring_regexp", 2, run_substring },
  { "mr_substring_similar", 2, run_substring, 's' },
  { "mr_regexp_substr", 2, run_substr },
  { "mr_regexp_instr", 2, run_instr },
  { "mr_regexp_count", 2, run_count },
  { "mr_regexp_replace", 3, run_replace, 'r' },
  { "mr_regexp_replace_at", 4, run_replace_at, 'r' },
  { NULL },
};
