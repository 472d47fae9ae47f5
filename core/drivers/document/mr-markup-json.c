#include "base/mr-quoting.h"
#include "drivers/document/mr-json-parser.h"
#include "drivers/document/mr-markup.h"

#include <math.h>

static void
json_separate (MrMarkup *self)
{
  if (!self->is_first)
    g_string_append_c (self->out, ',');
  self->is_first = FALSE;
}

static void
json_bracket (MrMarkup *self, char bracket)
{
  g_string_append_c (self->out, bracket);
  self->is_first = bracket == '{' || bracket == '[';
}

static void
json_value (MrMarkup *self, const MrOutline *node, const MrValue *row)
{
  const MrValue *value = mr_outline_get_value (node, row);
  MrToken text = value != NULL ? mr_markup_spell (self, node, value) : (MrToken){ 0, "null", 4 };
  gsize start = self->out->len;

  if (value == NULL || value->kind < MR_KIND_FLOAT || value->kind == MR_KIND_JSON
      || (value->kind == MR_KIND_FLOAT && isfinite (value->real)))
    g_string_append_len (self->out, text.text, (gssize) text.length);
  else
    mr_json_append_string (self->out, text.text, text.length);
  if (value != NULL && value->kind == MR_KIND_JSON && self->format == MR_DOCUMENT_JSON_LINES)
    g_strdelimit (self->out->str + start, "\r\n", ' ');
}

static void
json_members (MrMarkup *self, const MrOutline *node, const MrValue *row)
{
  for (guint i = 0; i < node->children->len && node->children->pdata[i] != node->inner; i++)
    {
      const MrOutline *child = node->children->pdata[i];

      json_separate (self);
      g_string_append (self->out, child->name);
      if (child->column >= 0)
        json_value (self, child, row);
      else
        {
          json_bracket (self, '{');
          json_members (self, child, row);
          json_bracket (self, '}');
        }
    }
}

static void
json_start_list (MrMarkup *self, const MrOutline *node, guint depth)
{
  if (depth > 0)
    {
      json_separate (self);
      g_string_append (self->out, node->name);
    }
  if (node->repeats && (depth > 0 || self->format == MR_DOCUMENT_JSON))
    json_bracket (self, '[');
}

static void
json_end_list (MrMarkup *self, const MrOutline *node, guint depth)
{
  if (node->repeats && (depth > 0 || self->format == MR_DOCUMENT_JSON))
    {
      if (!self->is_first && self->format == MR_DOCUMENT_JSON)
        mr_markup_break_line (self, depth);
      json_bracket (self, ']');
    }
  /* Also after no line at all, since a file of no bytes is taken for a failed export. */
  if (depth == 0)
    g_string_append_c (self->out, '\n');
}

static gboolean
json_start (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row, GError **error)
{
  if (depth == 0 && self->format == MR_DOCUMENT_JSON_LINES)
    g_string_append (self->out, self->is_first ? "" : "\n");
  else if (node->repeats)
    json_separate (self);
  if (node->repeats && self->format == MR_DOCUMENT_JSON)
    mr_markup_break_line (self, depth + 1);
  self->is_first = FALSE;
  if (node->column >= 0)
    json_value (self, node, row);
  else
    {
      json_bracket (self, '{');
      json_members (self, node, row);
    }
  return TRUE;
}

static gboolean
json_end (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row, GError **error)
{
  if (node->column < 0)
    json_bracket (self, '}');
  return TRUE;
}

static void
json_name_nodes (MrOutline *node)
{
  for (guint i = 0; i < node->children->len; i++)
    {
      MrOutline *child = node->children->pdata[i];
      GString *name = g_string_new (NULL);

      mr_json_append_string (name, child->step.local, strlen (child->step.local));
      child->name = g_string_free (g_string_append_c (name, ':'), FALSE);
      json_name_nodes (child);
    }
}

void
mr_markup_init_json (MrMarkup *self, MrOutline *top)
{
  self->start_list = json_start_list;
  self->end_list = json_end_list;
  self->start = json_start;
  self->end = json_end;
  json_name_nodes (top);
}
