#include "sql/mr-similar.h"

static gunichar
next_char (const char **text)
{
  gunichar c = g_utf8_get_char (*text);

  *text = g_utf8_next_char (*text);
  return c;
}

char *
mr_similar_translate (const char *pattern, gunichar escape)
{
  /* What comes before the marked part takes as little as it can, and that part as much. */
  static const char *const markers[] = { ")((?-U)", ")(?:" };
  g_autoptr (GString) out = g_string_new (MR_SIMILAR_UNGREEDY "^(?:");
  gboolean in_class = FALSE;
  guint n_markers = 0;

  while (*pattern != '\0')
    {
      gunichar c = next_char (&pattern);

      if (c == escape && *pattern == '"' && !in_class)
        {
          if (n_markers == G_N_ELEMENTS (markers))
            return NULL;
          g_string_append (out, markers[n_markers++]);
          pattern++;
        }
      else if (c == escape && *pattern != '\0')
        g_string_append_unichar (g_string_append_c (out, '\\'), next_char (&pattern));
      else if (!in_class && (c == '%' || c == '_' || c == '('))
        g_string_append (out, c == '(' ? "(?:" : (c == '%' ? ".*" : "."));
      else
        {
          if (c == '\\' || (!in_class && (c == '.' || c == '^' || c == '$')))
            g_string_append_c (out, '\\');
          g_string_append_unichar (out, c);
          in_class = c == '[' || (in_class && c != ']');
        }
    }
  return g_strconcat (out->str, ")$", NULL);
}
