#include "drivers/document/mr-markup.h"
#include "drivers/document/mr-xsd.h"

/* Within text, white space would be part of the value. */
#define UNINDENTED G_MAXUINT

/* Returns: FALSE for a character that XML 1.0 cannot hold. */
static gboolean
xml_escape (GString *out, MrToken text, gboolean in_attribute)
{
  const char *plain = text.text;
  const char *end = text.text + text.length;

  for (const char *p = plain; p < end; p++)
    {
      const char *escape = *p == '&'    ? "&amp;"
                           : *p == '<'  ? "&lt;"
                           : *p == '>'  ? "&gt;"
                           : *p == '\r' ? "&#13;"
                                        : NULL;

      if (escape == NULL && in_attribute)
        escape = *p == '"' ? "&quot;" : *p == '\n' ? "&#10;" : *p == '\t' ? "&#9;" : NULL;
      if (escape == NULL && (guchar) *p < ' ' && *p != '\n' && *p != '\t')
        return FALSE;
      if (escape == NULL)
        continue;
      g_string_append (g_string_append_len (out, plain, p - plain), escape);
      plain = p + 1;
    }
  g_string_append_len (out, plain, end - plain);
  return TRUE;
}

static gboolean
xml_value (MrMarkup *self, const MrOutline *node, const MrValue *value, GError **error)
{
  return xml_escape (self->out, mr_markup_spell (self, node, value), node->step.is_attribute)
         || mr_markup_fail (
             self->columns->pdata[node->column], value,
             _ ("has a control character that XML cannot hold. Replace it in the mapping."), error);
}

static void
xml_declare (MrMarkup *self, const char *attribute, const char *space)
{
  g_string_append_printf (self->out, " %s=\"", attribute);
  xml_escape (self->out, (MrToken){ MR_TOKEN_TEXT, space, strlen (space) }, TRUE);
  g_string_append_c (self->out, '"');
}

static gboolean
xml_attribute (MrMarkup *self, const MrOutline *node, const MrValue *value, GError **error)
{
  gboolean is_type = self->schema != NULL && g_str_equal (node->step.local, MR_DOCUMENT_XSI_TYPE);
  g_autofree char *type = is_type ? mr_value_to_string (value) : NULL;
  const char *space = is_type ? mr_xsd_find_type_space (self->schema, type) : NULL;
  gboolean prefixed = space != NULL && *space != '\0';

  if (prefixed)
    xml_declare (self, "xmlns:t", space);
  g_string_append (g_string_append_c (self->out, ' '), node->name);
  g_string_append (self->out, prefixed ? "=\"t:" : "=\"");
  if (!xml_value (self, node, value, error))
    return FALSE;
  g_string_append_c (self->out, '"');
  return TRUE;
}

static gboolean
has_data (const MrOutline *node, const MrValue *row)
{
  for (guint i = 0; i < node->children->len; i++)
    if (has_data (node->children->pdata[i], row))
      return TRUE;
  return mr_outline_get_value (node, row) != NULL;
}

static gboolean
has_elements (const MrOutline *node, const MrValue *row)
{
  for (guint i = 0; i < node->children->len; i++)
    if (!((MrOutline *) node->children->pdata[i])->step.is_attribute
        && has_data (node->children->pdata[i], row))
      return TRUE;
  return FALSE;
}

static gboolean xml_start (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row,
                           GError **error);
static gboolean xml_end (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row,
                         GError **error);

/* Writes the elements that come before the inner one, or else those after it. NULL is left out. */
static gboolean
xml_children (MrMarkup *self, const MrOutline *node, gboolean after, guint depth,
              const MrValue *row, GError **error)
{
  guint below =
      depth == UNINDENTED || mr_outline_get_value (node, row) != NULL ? UNINDENTED : depth + 1;
  gboolean passed = FALSE;

  for (guint i = 0; i < node->children->len; i++)
    {
      const MrOutline *child = node->children->pdata[i];

      if (child == node->inner)
        passed = TRUE;
      else if (passed == after && !child->step.is_attribute
               && (has_data (child, row)
                   || (child->is_required && (child->is_nillable || child->column < 0)))
               && !(xml_start (self, child, below, row, error)
                    && xml_end (self, child, below, row, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
xml_start (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row, GError **error)
{
  const MrValue *value = mr_outline_get_value (node, row);

  if (depth == 0)
    return g_string_append (self->out, "<?xml version=\"1.0\" encoding=\"UTF-8\"?>") != NULL;
  if (depth != UNINDENTED)
    mr_markup_break_line (self, depth - 1);
  g_string_append (g_string_append_c (self->out, '<'), node->name);
  if (depth == 1 && self->usual_space != NULL)
    xml_declare (self, "xmlns", self->usual_space);
  for (guint i = 0; depth == 1 && i < self->spaces->len; i++)
    {
      gboolean is_xsi = g_str_equal (self->spaces->pdata[i], MR_XSI_NAMESPACE);
      g_autofree char *attribute =
          is_xsi ? g_strdup ("xmlns:xsi") : g_strdup_printf ("xmlns:n%u", i + 1);

      xml_declare (self, attribute, self->spaces->pdata[i]);
    }
  for (guint i = 0; i < node->children->len; i++)
    {
      const MrOutline *child = node->children->pdata[i];

      if (child->step.is_attribute && mr_outline_get_value (child, row) != NULL
          && !xml_attribute (self, child, mr_outline_get_value (child, row), error))
        return FALSE;
    }
  /* An empty element would be empty text. */
  if (node->column >= 0 && value == NULL && !has_elements (node, row))
    g_string_append (self->out, " xsi:nil=\"true\"");
  g_string_append_c (self->out, '>');
  self->is_first = TRUE;
  return (value == NULL || xml_value (self, node, value, error))
         && xml_children (self, node, FALSE, depth, row, error);
}

static gboolean
xml_end (MrMarkup *self, const MrOutline *node, guint depth, const MrValue *row, GError **error)
{
  if (depth == 0)
    return g_string_append_c (self->out, '\n') != NULL;
  if (!xml_children (self, node, TRUE, depth, row, error))
    return FALSE;
  if (!self->is_first && depth != UNINDENTED && mr_outline_get_value (node, row) == NULL)
    mr_markup_break_line (self, depth - 1);
  g_string_append_c (g_string_append (g_string_append (self->out, "</"), node->name), '>');
  self->is_first = FALSE;
  return TRUE;
}

static void
xml_pass_list (MrMarkup *self, const MrOutline *node, guint depth)
{
}

static gboolean
is_all_qualified (const MrOutline *node)
{
  for (guint i = 0; i < node->children->len; i++)
    if (!is_all_qualified (node->children->pdata[i]))
      return FALSE;
  return node->step.is_attribute || *node->step.space != '\0';
}

static guint
take_prefix (MrMarkup *self, const char *space)
{
  guint index = self->spaces->len;

  if (!g_ptr_array_find_with_equal_func (self->spaces, space, g_str_equal, &index))
    g_ptr_array_add (self->spaces, (char *) space);
  return index + 1;
}

/* An element whose path names no namespace has its parent's. */
static void
xml_settle_spaces (MrOutline *node, const char *inherited)
{
  if (node->step.space == NULL)
    node->step.space = g_strdup (node->step.is_attribute ? "" : inherited);
  for (guint i = 0; i < node->children->len; i++)
    xml_settle_spaces (node->children->pdata[i], node->step.space);
}

static void
xml_name_nodes (MrMarkup *self, MrOutline *node)
{
  const MrPathStep *step = &node->step;

  if (g_str_equal (step->local, MR_DOCUMENT_XSI_TYPE)
      || (node->column >= 0 && (node->children->len > 0 || node->repeats || node->is_nillable)))
    take_prefix (self, MR_XSI_NAMESPACE);
  if (*step->space == '\0'
      || (!step->is_attribute && g_strcmp0 (step->space, self->usual_space) == 0))
    node->name = g_strdup (step->local);
  else if (g_str_equal (step->space, (const char *) XML_XML_NAMESPACE))
    node->name = g_strconcat ("xml:", step->local, NULL);
  else if (g_str_equal (step->space, MR_XSI_NAMESPACE) && take_prefix (self, step->space) > 0)
    node->name = g_strconcat ("xsi:", step->local, NULL);
  else
    node->name = g_strdup_printf ("n%u:%s", take_prefix (self, step->space), step->local);
  for (guint i = 0; i < node->children->len; i++)
    xml_name_nodes (self, node->children->pdata[i]);
}

void
mr_markup_init_xml (MrMarkup *self, MrOutline *top)
{
  self->start_list = self->end_list = xml_pass_list;
  self->start = xml_start;
  self->end = xml_end;
  xml_settle_spaces (top->inner, "");
  self->usual_space = is_all_qualified (top->inner) ? top->inner->step.space : NULL;
  xml_name_nodes (self, top->inner);
}
