#include "run/review/mr-line-diff.h"

#include <string.h>

#define CONTEXT 2
/* A stretch that would need a larger table counts as replaced whole. */
#define MAX_CELLS (16 << 20)

/* Each line keeps its line break. */
static GPtrArray *
split (const char *text)
{
  GPtrArray *lines = g_ptr_array_new_with_free_func (g_free);

  while (text != NULL && *text != '\0')
    {
      gsize length = strcspn (text, "\n");

      length += text[length] == '\n';
      g_ptr_array_add (lines, g_strndup (text, length));
      text += length;
    }
  return lines;
}

/* Pairs @n lines of @a with @m of @b, both from @start, by their longest common subsequence. */
static void
match_middle (const GPtrArray *a, const GPtrArray *b, guint start, gsize n, gsize m, int *partners)
{
  g_autofree guint16 *longest = g_new0 (guint16, (n + 1) * (m + 1));
  gsize i = 0, j = 0;

#define AT(i, j) longest[(i) * (m + 1) + (j)]
  for (gsize x = n; x-- > 0;)
    for (gsize y = m; y-- > 0;)
      AT (x, y) = strcmp (a->pdata[start + x], b->pdata[start + y]) == 0
                      ? AT (x + 1, y + 1) + 1
                      : MAX (AT (x + 1, y), AT (x, y + 1));
  while (i < n && j < m)
    if (strcmp (a->pdata[start + i], b->pdata[start + j]) == 0)
      partners[start + i++] = (int) (start + j++);
    else if (AT (i + 1, j) >= AT (i, j + 1))
      i++;
    else
      j++;
#undef AT
}

/* Returns: (transfer full): for each line of @a, its index in @b or -1; then the length of @b. */
static int *
match (const GPtrArray *a, const GPtrArray *b)
{
  int *partners = g_new (int, a->len + 1);
  guint start = 0, n = a->len, m = b->len;

  for (guint i = 0; i <= a->len; i++)
    partners[i] = i < a->len ? -1 : (int) b->len;
  for (; start < MIN (n, m) && strcmp (a->pdata[start], b->pdata[start]) == 0; start++)
    partners[start] = (int) start;
  while (start < MIN (n, m) && strcmp (a->pdata[n - 1], b->pdata[m - 1]) == 0)
    partners[--n] = (int) --m;
  if ((gsize) (n - start + 1) * (m - start + 1) <= MAX_CELLS)
    match_middle (a, b, start, n - start, m - start, partners);
  return partners;
}

typedef struct
{
  const GPtrArray *lines;
  guint start, end;
} Stretch;

static void
append (GString *out, const char *prefix, Stretch stretch)
{
  for (guint i = stretch.start; i < stretch.end; i++)
    {
      g_string_append (g_string_append (out, prefix != NULL ? prefix : ""),
                       stretch.lines->pdata[i]);
      if (prefix != NULL && out->str[out->len - 1] != '\n')
        g_string_append_c (out, '\n');
    }
}

static gboolean
is_same (Stretch a, Stretch b)
{
  if (a.end - a.start != b.end - b.start)
    return FALSE;
  for (guint i = 0; i < a.end - a.start; i++)
    if (strcmp (a.lines->pdata[a.start + i], b.lines->pdata[b.start + i]) != 0)
      return FALSE;
  return TRUE;
}

/* Moves both stretches on to the next place where their texts differ, if there is one. */
static gboolean
next_hunk (const int *partners, Stretch *a, Stretch *b)
{
  while (a->end < a->lines->len && partners[a->end] == (int) b->end)
    {
      a->end++;
      b->end++;
    }
  a->start = a->end;
  b->start = b->end;
  while (partners[a->end] < 0)
    a->end++;
  b->end = (guint) partners[a->end];
  return a->start < a->end || b->start < b->end;
}

char *
mr_lines_diff (const char *before, const char *after)
{
  g_autoptr (GPtrArray) a = split (before);
  g_autoptr (GPtrArray) b = split (after);
  g_autofree int *partners = match (a, b);
  GString *out = g_string_new (NULL);
  Stretch gone = { a }, come = { b };
  guint shown = 0;

  while (next_hunk (partners, &gone, &come))
    {
      guint trail = out->len > 0 ? CONTEXT : 0;

      if (gone.start > shown + trail + CONTEXT)
        {
          append (out, " ", (Stretch){ a, shown, shown + trail });
          g_string_append (out, "@@\n");
          shown = gone.start - CONTEXT;
        }
      append (out, " ", (Stretch){ a, shown, gone.start });
      append (out, "-", gone);
      append (out, "+", come);
      shown = gone.end;
    }
  if (out->len > 0)
    append (out, " ", (Stretch){ a, shown, MIN (shown + CONTEXT, a->len) });
  return g_string_free (out, out->len == 0);
}

char *
mr_lines_mark_conflicts (const char *ours, const char *theirs)
{
  g_autoptr (GPtrArray) a = split (ours);
  g_autoptr (GPtrArray) b = split (theirs);
  g_autofree int *partners = match (a, b);
  GString *out = g_string_new (NULL);
  Stretch our = { a }, their = { b };
  guint shown = 0;

  while (next_hunk (partners, &our, &their))
    {
      append (out, "", (Stretch){ a, shown, our.start });
      append (g_string_append (out, "<<<<<<< ours\n"), "", our);
      append (g_string_append (out, "=======\n"), "", their);
      g_string_append (out, ">>>>>>> theirs\n");
      shown = our.end;
    }
  append (out, NULL, (Stretch){ a, shown, a->len });
  return g_string_free (out, FALSE);
}

char *
mr_lines_merge (const char *base, const char *ours, const char *theirs, gboolean prefer_theirs,
                gboolean *out_clashed)
{
  g_autoptr (GPtrArray) o = split (base);
  g_autoptr (GPtrArray) a = split (ours);
  g_autoptr (GPtrArray) b = split (theirs);
  g_autofree int *in_ours = match (o, a);
  g_autofree int *in_theirs = match (o, b);
  GString *out = g_string_new (NULL);
  Stretch was = { o }, our = { a }, their = { b };

  *out_clashed = FALSE;
  /* What lies between two lines that all three have is taken from one side, whole. */
  for (; was.end <= o->len; was.end++)
    {
      if (in_ours[was.end] < 0 || in_theirs[was.end] < 0)
        continue;
      our.end = (guint) in_ours[was.end];
      their.end = (guint) in_theirs[was.end];
      if (is_same (was, our))
        append (out, NULL, their);
      else if (is_same (was, their) || is_same (our, their))
        append (out, NULL, our);
      else
        {
          *out_clashed = TRUE;
          append (out, NULL, prefer_theirs ? their : our);
        }
      append (out, NULL, (Stretch){ o, was.end, MIN (was.end + 1, o->len) });
      was.start = was.end + 1;
      our.start = our.end + 1;
      their.start = their.end + 1;
    }
  return g_string_free (out, FALSE);
}
