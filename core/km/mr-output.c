#include "km/mr-output.h"

void
mr_output_init (MrOutput *self)
{
  *self = (MrOutput){
    .text = g_string_new (NULL),
    .starts = g_array_new (FALSE, FALSE, sizeof (gsize)),
    .indent = G_MAXSIZE,
  };
}

void
mr_output_clear (MrOutput *self)
{
  g_string_free (self->text, TRUE);
  g_array_unref (self->starts);
}

static gboolean
line_is_blank (const MrOutput *self)
{
  return self->content_end == self->line_start;
}

void
mr_output_add_value (MrOutput *self, const char *text, gsize length)
{
  if (length == 0)
    return;

  if (line_is_blank (self))
    {
      self->indent = MIN (self->indent, self->text->len - self->line_start);
      g_array_append_val (self->starts, self->line_start);
    }
  g_string_append_len (self->text, text, (gssize) length);
  self->content_end = self->text->len;
}

static void
end_line (MrOutput *self)
{
  g_string_truncate (self->text, self->content_end);
  if (!line_is_blank (self))
    g_string_append_c (self->text, '\n');
  self->line_start = self->content_end = self->text->len;
}

void
mr_output_add_text (MrOutput *self, const char *text, gsize length)
{
  const char *end = text + length;

  while (text < end)
    {
      gsize blank = strspn (text, " \t");
      gsize word = strcspn (text + blank, " \t\n");

      g_string_append_len (self->text, text, (gssize) blank);
      mr_output_add_value (self, text + blank, word);
      text += blank + word;
      if (*text == '\n')
        {
          end_line (self);
          text++;
        }
    }
}

char *
mr_output_take (MrOutput *self)
{
  char *result = g_malloc (self->text->len + 1);
  char *out = result;
  gsize end;

  end_line (self);
  end = self->text->len;
  for (guint i = 0; i < self->starts->len; i++)
    {
      gsize from = g_array_index (self->starts, gsize, i) + self->indent;
      gsize to = i + 1 < self->starts->len ? g_array_index (self->starts, gsize, i + 1) : end - 1;

      out = mempcpy (out, self->text->str + from, to - from);
    }
  *out = '\0';

  g_string_truncate (self->text, 0);
  g_array_set_size (self->starts, 0);
  self->line_start = self->content_end = 0;
  self->indent = G_MAXSIZE;
  return result;
}
