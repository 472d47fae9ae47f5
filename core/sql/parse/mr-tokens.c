/* The tokens of a text: their brackets, their depth, and the spans and names that they give. */
#include "sql/parse/mr-parser.h"

/* One open bracket or CASE. libpg_query recurses over its tree without a limit, so the height of
 * that tree is bounded from the tokens, before it is built. */
typedef struct
{
  int opener;
  int operators; /* in the current operand of a list, AND or OR */
  int below;     /* the highest bracket within that operand */
  int highest;   /* among the earlier operands */
  int chained;   /* joins and set operations */
  int betweens;  /* that still wait for their AND */
} Level;

static Level *
top (GArray *levels)
{
  return &g_array_index (levels, Level, levels->len - 1);
}

static int
height (const Level *level)
{
  return MAX (level->highest, level->operators + level->below) + level->chained;
}

static void
close_level (GArray *levels)
{
  int inner = height (top (levels));

  g_array_set_size (levels, levels->len - 1);
  top (levels)->below = MAX (top (levels)->below, inner);
  top (levels)->operators++;
}

static void
count_token (Level *level, const PgQuery__ScanToken *token)
{
  int type = (int) token->token;

  if (type == MR_TOKEN (AND) && level->betweens > 0)
    level->betweens--;
  else if (type == MR_TOKEN (JOIN) || type == MR_TOKEN (UNION) || type == MR_TOKEN (INTERSECT)
           || type == MR_TOKEN (EXCEPT))
    level->chained++;
  else if (type == ',' || type == MR_TOKEN (AND) || type == MR_TOKEN (OR) || type == MR_TOKEN (WHEN)
           || type == MR_TOKEN (SELECT) || type == MR_TOKEN (ON))
    {
      level->highest = MAX (level->highest, level->operators + level->below);
      level->operators = level->below = 0;
    }
  else if (type != '.' && type != MR_TOKEN (IDENT) && type != MR_TOKEN (ICONST)
           && type != MR_TOKEN (FCONST) && type != MR_TOKEN (SCONST)
           && token->keyword_kind != PG_QUERY__KEYWORD_KIND__UNRESERVED_KEYWORD)
    {
      level->betweens += type == MR_TOKEN (BETWEEN);
      level->operators++;
    }
}

static gboolean
in_case (const MrParser *self, GArray *levels)
{
  return mr_token (self, top (levels)->opener)->type == MR_TOKEN (CASE);
}

static gboolean
close_bracket (MrParser *self, GArray *levels, int index)
{
  MrToken *tokens = &g_array_index (self->tokens, MrToken, 0);
  int opener;

  while (in_case (self, levels))
    close_level (levels);
  opener = top (levels)->opener;
  if (opener < 0 || (tokens[opener].type == '(') != (tokens[index].type == ')'))
    {
      mr_parser_fail (self, tokens[index].span, MR_ERROR_SYNTAX,
                      _ ("Syntax error: this bracket closes none. Remove it, or open one."));
      return FALSE;
    }
  tokens[opener].partner = index;
  tokens[index].partner = opener;
  close_level (levels);
  return TRUE;
}

static gboolean
add_token (MrParser *self, GArray *levels, const PgQuery__ScanToken *scanned, int limit)
{
  int index = (int) self->tokens->len;
  MrToken token = { { scanned->start, scanned->end },
                    (int) scanned->token,
                    index,
                    scanned->keyword_kind >= PG_QUERY__KEYWORD_KIND__TYPE_FUNC_NAME_KEYWORD };
  int previous = mr_token (self, index - 1)->type;

  /* The scanner gives no true end for U&'…' and U&"…". */
  if (token.type == MR_TOKEN (USCONST) || token.type == MR_TOKEN (UIDENT))
    for (token.span.end = limit; g_ascii_isspace (self->text[token.span.end - 1]);)
      token.span.end--;
  if (scanned->keyword_kind != PG_QUERY__KEYWORD_KIND__NO_KEYWORD && previous == '.')
    token.type = MR_TOKEN (IDENT);
  g_array_append_val (self->tokens, token);

  if (token.type == '(' || token.type == '['
      || (token.type == MR_TOKEN (CASE) && previous != MR_TOKEN (AS)))
    g_array_append_val (levels, ((Level){ .opener = index }));
  else if (token.type == ')' || token.type == ']')
    return close_bracket (self, levels, index);
  else if (token.type == MR_TOKEN (END_P) && in_case (self, levels))
    close_level (levels);
  else if (token.type != MR_TOKEN (IDENT))
    count_token (top (levels), scanned);
  return TRUE;
}

gboolean
mr_tokens_read (MrParser *self, const PgQuery__ScanResult *scan)
{
  g_autoptr (GArray) levels = g_array_new (FALSE, FALSE, sizeof (Level));

  self->tokens = g_array_sized_new (FALSE, FALSE, sizeof (MrToken), (guint) scan->n_tokens);
  g_array_append_val (levels, ((Level){ .opener = -1 }));
  for (gsize i = 0; i < scan->n_tokens && self->error == NULL; i++)
    {
      const PgQuery__ScanToken *token = scan->tokens[i];
      int limit = i + 1 < scan->n_tokens ? scan->tokens[i + 1]->start : (int) strlen (self->text);

      if (token->token == MR_TOKEN (SQL_COMMENT) || token->token == MR_TOKEN (C_COMMENT))
        continue;
      if (add_token (self, levels, token, limit)
          && (int) levels->len + height (top (levels)) > MR_PARSE_MAX_DEPTH)
        mr_parser_fail (self, (MrSpan){ token->start, token->end }, MR_ERROR_LIMIT,
                        _ ("The SQL nests more than %d levels deep. Split it into steps."),
                        MR_PARSE_MAX_DEPTH);
    }
  while (in_case (self, levels))
    close_level (levels);
  if (levels->len > 1)
    mr_parser_fail (self, mr_token (self, top (levels)->opener)->span, MR_ERROR_SYNTAX,
                    _ ("Syntax error: this bracket is never closed. Close it, or remove it."));
  return self->error == NULL;
}

const MrToken *
mr_token (const MrParser *self, int index)
{
  static const MrToken none = { 0 };

  if (index < 0 || index >= (int) self->tokens->len)
    return &none;
  return &g_array_index (self->tokens, MrToken, index);
}

int
mr_token_after (const MrParser *self, int offset)
{
  int low = 0;
  int high = (int) self->tokens->len;

  while (low < high)
    {
      int middle = low + (high - low) / 2;

      if (mr_token (self, middle)->span.end > offset)
        high = middle;
      else
        low = middle + 1;
    }
  return low;
}

int
mr_token_at (const MrParser *self, int location)
{
  return location < 0 ? (int) self->tokens->len : mr_token_after (self, location - self->shift);
}

int
mr_token_find (const MrParser *self, int index, int type)
{
  while (index < (int) self->tokens->len && mr_token (self, index)->type != type)
    index++;
  return index;
}

/* Returns: (nullable): the name at @index, if @folded is PostgreSQL's form of it. */
static char *
dup_name_if (const MrParser *self, int index, const char *folded)
{
  /* PostgreSQL keeps 63 bytes, less a character that the cut would split. */
  const gsize cut = 60;
  MrSpan span = mr_token (self, index)->span;
  g_autofree char *name = mr_unquote_name (self->text + span.start, span.end - span.start);
  gsize length = strlen (folded);

  if (g_ascii_strncasecmp (name, folded, length >= cut ? length : length + 1) != 0)
    return NULL;
  return g_steal_pointer (&name);
}

char *
mr_token_dup_name (const MrParser *self, int index, const char *folded)
{
  char *name = dup_name_if (self, index, folded);

  return name != NULL ? name : g_strdup (folded);
}

int
mr_token_find_name (const MrParser *self, int index, const char *folded)
{
  for (; index < (int) self->tokens->len; index++)
    {
      g_autofree char *name = dup_name_if (self, index, folded);

      if (name != NULL || mr_token (self, index)->type == MR_TOKEN (UIDENT))
        break;
    }
  return index;
}

MrSpan
mr_span_join (MrSpan a, MrSpan b)
{
  if (a.start == a.end)
    return b;
  if (b.start == b.end)
    return a;
  return (MrSpan){ MIN (a.start, b.start), MAX (a.end, b.end) };
}

MrSpan
mr_span_balance (const MrParser *self, MrSpan span)
{
  for (int i = mr_token_after (self, span.start);
       i < (int) self->tokens->len && mr_token (self, i)->span.start < span.end; i++)
    {
      int partner = mr_token (self, i)->partner;

      span = mr_span_join (span, mr_token (self, partner)->span);
      i = MAX (i, partner);
    }
  return span;
}
