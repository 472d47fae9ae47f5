#include "canvas/mr-canvas-parts.h"

#define DESCRIPTION_KEY "mr-description"

void
mr_canvas_part_set_class (gpointer widget, const char *name, gboolean on)
{
  if (on == gtk_widget_has_css_class (widget, name))
    return;
  if (on)
    gtk_widget_add_css_class (widget, name);
  else
    gtk_widget_remove_css_class (widget, name);
}

void
mr_canvas_part_describe (gpointer widget, const char *description)
{
  if (g_strcmp0 (g_object_get_data (widget, DESCRIPTION_KEY), description) == 0)
    return;
  g_object_set_data_full (widget, DESCRIPTION_KEY, g_strdup (description), g_free);
  mr_canvas_part_announce (widget, NULL);
}

void
mr_canvas_part_announce (gpointer widget, const char *news)
{
  const char *text = news != NULL ? news : g_object_get_data (widget, DESCRIPTION_KEY);

  gtk_accessible_update_property (widget, GTK_ACCESSIBLE_PROPERTY_DESCRIPTION,
                                  text != NULL ? text : "", -1);
}

char *
mr_component_kind_dup_icon (MrComponentKind kind)
{
  return g_strdup_printf ("mr-component-%s-symbolic", mr_component_kind_get_spec (kind)->name);
}

const char *
mr_component_kind_get_family (MrComponentKind kind)
{
  switch (kind)
    {
    case MR_COMPONENT_SOURCE:
    case MR_COMPONENT_INPUT:
    case MR_COMPONENT_NATIVE:
    case MR_COMPONENT_VALUES:
    case MR_COMPONENT_PREVIOUS:
      return "reads";
    case MR_COMPONENT_TARGET:
    case MR_COMPONENT_OUTPUT:
      return "writes";
    case MR_COMPONENT_JOIN:
    case MR_COMPONENT_LOOKUP:
    case MR_COMPONENT_SET:
    case MR_COMPONENT_REUSE:
    case MR_COMPONENT_RECURSIVE:
      return "combines";
    case MR_COMPONENT_FILTER:
    case MR_COMPONENT_DISTINCT:
    case MR_COMPONENT_SORT:
    case MR_COMPONENT_SPLIT:
      return "chooses";
    default:
      return "computes";
    }
}

MrComponentKind
mr_component_kind_get_nth (guint position)
{
  static const MrComponentKind first[] = {
    MR_COMPONENT_SOURCE,     MR_COMPONENT_TARGET,    MR_COMPONENT_FILTER, MR_COMPONENT_JOIN,
    MR_COMPONENT_EXPRESSION, MR_COMPONENT_AGGREGATE, MR_COMPONENT_LOOKUP,
  };

  /* Those are the first of the enumeration too, in another order. */
  G_STATIC_ASSERT (G_N_ELEMENTS (first) == MR_COMPONENT_DISTINCT);
  return position < G_N_ELEMENTS (first) ? first[position] : (MrComponentKind) position;
}

const MrMarkLook *
mr_mark_get_look (MrMark mark)
{
  static const MrMarkLook looks[] = {
    [MR_MARK_ADDED] = { N_ ("Added"), "list-add-symbolic", "added" },
    [MR_MARK_REMOVED] = { N_ ("Removed"), "list-remove-symbolic", "removed" },
    [MR_MARK_CHANGED] = { N_ ("Changed"), "document-edit-symbolic", "changed" },
  };

  return mark != MR_MARK_NONE ? &looks[mark] : NULL;
}
