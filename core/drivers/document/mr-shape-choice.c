#include "drivers/document/mr-shape-choice.h"

#define MAX_NODES 600

/* Returns: whether the tree at @shape has at most *@budget nodes. It is expanded no further. */
static gboolean
fits (MrShape *shape, int *budget)
{
  const GPtrArray *children = mr_shape_get_children (shape);

  if (shape->schema != NULL && --*budget < 0)
    return FALSE;
  for (guint i = 0; i < children->len; i++)
    if (!fits (children->pdata[i], budget))
      return FALSE;
  return TRUE;
}

static void
want_below (MrShape *shape, gboolean only_seen)
{
  shape->wanted = TRUE;
  for (guint i = 0; !shape->is_whole && i < shape->children->len; i++)
    if (!only_seen || ((MrShape *) shape->children->pdata[i])->seen)
      want_below (shape->children->pdata[i], only_seen);
}

static void
want_above (MrShape *shape)
{
  for (; shape != NULL; shape = shape->parent)
    shape->wanted = TRUE;
}

static gboolean
want_tree (MrShape *shape, GPtrArray *warnings, GError **error)
{
  g_autofree char *path = mr_shape_dup_path (shape, NULL);
  gboolean small = fits (shape, &(int){ MAX_NODES });

  if (!small && !shape->seen)
    return mr_fail (error, MR_ERROR_LIMIT,
                    _ ("The schema allows more than %d elements and attributes in “%s”, and no "
                       "document shows which are used. Pick some with --path; --paths lists them."),
                    MAX_NODES, path);
  if (!small && warnings != NULL)
    g_ptr_array_add (
        warnings, g_strdup_printf (
                      _ ("The schema allows more than %d elements and attributes in “%s”, so only "
                         "those that the documents use are read in. Pick others with --path; "
                         "--paths lists them."),
                      MAX_NODES, path));
  want_above (shape);
  want_below (shape, !small);
  return TRUE;
}

static gboolean
want_path (MrShape *top, const char *path, GPtrArray *warnings, GError **error)
{
  gboolean shallow = g_str_has_suffix (path, "/*");
  g_autofree char *plain = g_strndup (path, strlen (path) - shallow);
  g_autoptr (GPtrArray) recursions = g_ptr_array_new ();
  MrShape *shape = mr_shape_require (top, plain, recursions, error);

  if (shape == NULL)
    return FALSE;
  for (guint i = 0; i < recursions->len; i++)
    want_above (recursions->pdata[i]);
  want_above (shape);
  if (!shallow)
    return (recursions->len > 0
            && shape == ((MrShape *) recursions->pdata[recursions->len - 1])->outer)
           || want_tree (shape, warnings, error);
  for (guint i = 0; i < mr_shape_get_children (shape)->len; i++)
    {
      MrShape *child = shape->children->pdata[i];

      child->wanted |= child->has_value && !child->repeats && child->outer == NULL;
    }
  return TRUE;
}

gboolean
mr_shape_choose (MrShape *top, const char *const *paths, GPtrArray *warnings, GError **error)
{
  const GPtrArray *roots = mr_shape_get_children (top);

  for (guint i = 0; paths[i] != NULL; i++)
    if (!want_path (top, paths[i], warnings, error))
      return FALSE;
  if (*paths == NULL && top->schema == NULL)
    want_below (top, TRUE);
  for (guint i = 0; *paths == NULL && top->schema != NULL && i < roots->len; i++)
    {
      MrShape *root = roots->pdata[i];

      if ((top->seen ? root->seen : root->required) && !want_tree (root, warnings, error))
        return FALSE;
    }
  return TRUE;
}
