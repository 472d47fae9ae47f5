#include "store/mr-test-xml.h"

#include "base/mr-names.h"

static void
write_names (GString *xml, const char *attribute, GStrv names)
{
  g_autofree char *list = mr_name_list_format ((const char *const *) names);

  mr_xml_attribute (xml, attribute, *names != NULL ? list : NULL);
}

static void
write_set (GString *xml, int depth, const MrRowSet *set)
{
  gsize mark;

  mr_xml_open (xml, depth, mr_row_role_get_name (set->role));
  mr_xml_attribute (xml, "datastore", set->datastore);
  mr_xml_attribute (xml, "input", set->input);
  write_names (xml, "key", set->key);
  write_names (xml, "columns", set->columns);
  mark = mr_xml_enter (xml);
  for (guint i = 0; i < set->rows->len; i++)
    {
      g_autofree char *line = mr_cells_format (set->rows->pdata[i]);

      mr_xml_open (xml, depth + 1, "row");
      mr_xml_close_text (xml, "row", line);
    }
  mr_xml_leave (xml, depth, mr_row_role_get_name (set->role), mark);
}

void
mr_mapping_test_write (GString *xml, const MrMappingTest *test)
{
  g_autoptr (GList) names =
      g_list_sort (g_hash_table_get_keys (test->variables), (GCompareFunc) strcmp);

  for (GList *l = names; l != NULL; l = l->next)
    {
      mr_xml_open (xml, 1, "set");
      mr_xml_attribute (xml, "variable", l->data);
      mr_xml_close_text (xml, "set", g_hash_table_lookup (test->variables, l->data));
    }
  for (guint s = 0; s < test->steps->len; s++)
    {
      const MrTestStep *step = test->steps->pdata[s];
      gsize mark = 0;

      if (s > 0)
        {
          mr_xml_open (xml, 1, "step");
          mr_xml_attribute (xml, "name", step->name);
          mr_xml_attribute (xml, "clock", step->clock);
          mark = mr_xml_enter (xml);
        }
      for (guint i = 0; i < step->sets->len; i++)
        write_set (xml, s > 0 ? 2 : 1, step->sets->pdata[i]);
      if (s > 0)
        mr_xml_leave (xml, 1, "step", mark);
    }
}

static gboolean
read_row (const MrElement *element, MrRowSet *set, GError **error)
{
  g_autoptr (GError) cause = NULL;
  GPtrArray *cells;

  if (!mr_element_is (element, "row"))
    return mr_element_fail_unknown (element, error);
  if (!mr_element_check (element, MR_HOLDS_TEXT, (const char *const[]){ NULL }, error))
    return FALSE;
  if ((cells = mr_cells_parse (element->text, &cause)) == NULL)
    return mr_element_fail (element, error, "%s", cause->message);
  g_ptr_array_add (set->rows, cells);
  return cells->len == g_strv_length (set->columns)
         || mr_element_fail (element, error,
                             _ ("The row needs one value for each of “columns”: %u, and not %u."),
                             g_strv_length (set->columns), cells->len);
}

static void
read_names (const MrElement *element, const char *attribute, GStrv *names)
{
  const char *list = mr_element_get (element, attribute);

  g_strfreev (*names);
  *names = mr_name_list_parse (list != NULL ? list : "");
}

static gboolean
read_set (const MrElement *element, MrTestStep *step, gboolean is_start, GError **error)
{
  MrRowRole role = 0;
  MrRowSet *set;

  while (role < MR_N_ROW_ROLES && !mr_element_is (element, mr_row_role_get_name (role)))
    role++;
  if (role == MR_N_ROW_ROLES)
    return mr_element_fail_unknown (element, error);
  if (role < MR_ROWS_EXPECT && is_start != (role == MR_ROWS_GIVEN))
    return mr_element_fail (
        element, error,
        _ ("<%s> is out of place. Given rows come before the steps, and changes "
           "go within a <step>."),
        element->name);
  set = mr_test_step_add_set (step, role, mr_element_get (element, "datastore"), NULL);
  set->input = g_strdup (mr_element_get (element, "input"));
  read_names (element, "columns", &set->columns);
  read_names (element, "key", &set->key);
  if (role != MR_ROWS_UPDATE && *set->key != NULL)
    return mr_element_fail_attribute (element, "key", error);
  if (set->input != NULL && (role >= MR_ROWS_EXPECT || set->datastore != NULL))
    return mr_element_fail_attribute (element, "input", error);
  if (role < MR_ROWS_EXPECT && set->input == NULL
      && mr_element_require (element, "datastore", error) == NULL)
    return FALSE;
  for (const MrElement *child = element->children; child != NULL; child = child->next)
    if (!read_row (child, set, error))
      return FALSE;
  return mr_element_check (element, MR_HOLDS_ELEMENTS,
                           MR_ATTRIBUTES ("datastore", "input", "key", "columns"), error);
}

static gboolean
read_variable (const MrElement *element, MrMappingTest *test, GError **error)
{
  const char *name = mr_element_require (element, "variable", error);

  return name != NULL
         && mr_element_check (element, MR_HOLDS_TEXT, MR_ATTRIBUTES ("variable"), error)
         && (g_hash_table_insert (test->variables, g_strdup (name), g_strdup (element->text))
             || mr_element_fail (element, error, _ ("Variable “%s” is set twice. Keep one."),
                                 name));
}

static gboolean
read_step (const MrElement *element, MrMappingTest *test, GError **error)
{
  MrTestStep *step = mr_mapping_test_add_step (test, mr_element_get (element, "name"),
                                               mr_element_get (element, "clock"));

  for (const MrElement *child = element->children; child != NULL; child = child->next)
    if (!read_set (child, step, FALSE, error))
      return FALSE;
  return mr_element_check (element, MR_HOLDS_ELEMENTS, MR_ATTRIBUTES ("name", "clock"), error);
}

static gboolean
read_child (const MrElement *child, MrMappingTest *test, GError **error)
{
  if (mr_element_is (child, "step"))
    return read_step (child, test, error);
  if (test->steps->len > 1)
    return mr_element_fail (child, error, _ ("<%s> comes after a step. Move it up, or into one."),
                            child->name);
  return mr_element_is (child, "set") ? read_variable (child, test, error)
                                      : read_set (child, test->steps->pdata[0], TRUE, error);
}

gboolean
mr_mapping_test_read (const MrElement *root, MrMappingTest *test, GError **error)
{
  for (const MrElement *child = root->children; child != NULL; child = child->next)
    if (!read_child (child, test, error))
      return FALSE;
  return TRUE;
}
