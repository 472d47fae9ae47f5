#include "km/mr-template.h"

#include "km/mr-sandbox.h"

static guint
count_lines (const char *start, const char *end)
{
  guint count = 0;

  for (const char *p = start; p < end; p++)
    count += *p == '\n';
  return count;
}

/* Each piece gets lines of its own, so that a comment at its end swallows nothing. */
static void
add_code (MrProgram *self, const char *before, const char *start, const char *end, guint line)
{
  g_string_append (self->text, before);
  for (const char *p = start; p <= end; p++)
    {
      if (p < end && *p != '\n')
        {
          g_string_append_c (self->text, *p != '\r' ? *p : ' ');
          continue;
        }
      g_string_append_c (self->text, '\n');
      g_array_append_val (self->lines, line);
      line++;
    }
}

static void
add_line (MrProgram *self, const char *code, guint line)
{
  add_code (self, "", code, code + strlen (code), line);
}

static void
add_text (MrProgram *self, const char *start, const char *end, guint line)
{
  if (start == end)
    return;

  g_string_append (self->text, "__text('");
  for (const char *p = start; p < end; p++)
    {
      if (*p == '\n' || *p == '\r' || *p == '\'' || *p == '\\')
        g_string_append_printf (self->text, "\\%03d", *p);
      else
        g_string_append_c (self->text, *p);
    }
  add_line (self, "');", line);
}

static gboolean
add_template (MrProgram *self, const char *source, guint line, MrFault *fault)
{
  const char *open;

  while ((open = strstr (source, "<%")) != NULL)
    {
      const char *close = strstr (open + 2, "%>");

      add_text (self, source, open, line);
      line += count_lines (source, open);
      if (close == NULL)
        {
          *fault = (MrFault){ MR_ERROR_SYNTAX, line,
                              g_strdup (_ ("This tag is never closed. End it with “%>”.")) };
          return FALSE;
        }

      if (open[2] == '=')
        {
          add_code (self, "__value((", open + 3, close, line);
          add_line (self, "));", line + count_lines (open, close));
        }
      else
        add_code (self, "", open + 2, close, line);
      line += count_lines (open, close);
      source = close + 2;
    }
  add_text (self, source, source + strlen (source), line);
  return TRUE;
}

static gboolean
add_body (MrProgram *self, MrCodeKind kind, const char *source, guint line, MrFault *fault)
{
  if (kind == MR_CODE_TEMPLATE)
    return add_template (self, source, line, fault);

  add_code (self, kind == MR_CODE_CONDITION ? "return " : "", source, source + strlen (source),
            line);
  return TRUE;
}

MrProgram *
mr_program_new (void)
{
  static int last_id;
  MrProgram *self = g_new0 (MrProgram, 1);

  self->text = g_string_new (NULL);
  self->lines = g_array_new (FALSE, FALSE, sizeof (guint));
  self->id = (guint) g_atomic_int_add (&last_id, 1) + 1;
  add_line (self, "local _ENV, __text, __value = ...; local __slots = {};", 1);
  return self;
}

void
mr_program_free (MrProgram *self)
{
  g_string_free (self->text, TRUE);
  g_array_unref (self->lines);
  g_free (self);
}

gboolean
mr_program_add (MrProgram *self, MrCodeKind kind, guint slot, const char *source, guint line,
                MrFault *fault)
{
  guint last_line = line + count_lines (source, source + strlen (source));
  gsize offset;
  guint skipped;

  if (kind != MR_CODE_STATEMENTS)
    {
      g_autofree char *head = g_strdup_printf ("__slots[%u] = function ()", slot);

      add_line (self, head, line);
    }

  offset = self->text->len;
  skipped = self->lines->len;
  /* Checked alone, so that a missing or surplus `end` is blamed on the template that has it. */
  if (!add_body (self, kind, source, line, fault)
      || !mr_sandbox_check_syntax (self, offset, skipped, fault))
    return FALSE;

  add_line (self, kind != MR_CODE_STATEMENTS ? "end;" : ";", last_line);
  return TRUE;
}

void
mr_program_finish (MrProgram *self)
{
  add_line (self, "return __slots", mr_program_map_line (self, self->lines->len));
}

guint
mr_program_map_line (const MrProgram *self, guint64 line)
{
  return g_array_index (self->lines, guint, CLAMP (line, 1, self->lines->len) - 1);
}
