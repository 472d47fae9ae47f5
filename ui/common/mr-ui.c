#include "common/mr-ui.h"

#include "common/mr-passwords.h"

#include <gtksourceview/gtksource.h>

static void
load_style (GdkDisplay *display, const char *path)
{
  g_autoptr (GtkCssProvider) provider = gtk_css_provider_new ();

  gtk_css_provider_load_from_resource (provider, path);
  gtk_style_context_add_provider_for_display (display, GTK_STYLE_PROVIDER (provider),
                                              GTK_STYLE_PROVIDER_PRIORITY_APPLICATION);
}

static void
load_styles (GdkDisplay *display)
{
  g_auto (GStrv) names = g_resources_enumerate_children (MR_RESOURCES "/css", 0, NULL);

  for (guint i = 0; names != NULL && names[i] != NULL; i++)
    {
      g_autofree char *path = g_strconcat (MR_RESOURCES "/css/", names[i], NULL);

      load_style (display, path);
    }
  if (!gdk_display_is_composited (display))
    load_style (display, MR_RESOURCES "/opaque.css");
}

void
mr_ui_init (void)
{
  adw_init ();
  gtk_source_init ();
  mr_passwords_get_default ();
  load_styles (gdk_display_get_default ());
  gtk_icon_theme_add_resource_path (gtk_icon_theme_get_for_display (gdk_display_get_default ()),
                                    MR_RESOURCES "/icons");
}

void
mr_widget_set_label (gpointer widget, const char *label)
{
  gtk_accessible_update_property (GTK_ACCESSIBLE (widget), GTK_ACCESSIBLE_PROPERTY_LABEL, label,
                                  -1);
}

void
mr_label_update (GtkLabel *label, const char *text)
{
  if (!g_str_equal (gtk_label_get_text (label), text))
    gtk_label_set_text (label, text);
}

void
mr_widget_label_parts (gpointer widget, GType type, const char *label)
{
  if (G_TYPE_CHECK_INSTANCE_TYPE (widget, type))
    mr_widget_set_label (widget, label);
  for (GtkWidget *part = gtk_widget_get_first_child (widget); part != NULL;
       part = gtk_widget_get_next_sibling (part))
    mr_widget_label_parts (part, type, label);
}

void
mr_label_show_error (GtkLabel *label, const GError *error)
{
  g_autofree char *text = g_utf8_make_valid (error != NULL ? error->message : "", -1);

  gtk_label_set_text (label, text);
  gtk_widget_set_visible (GTK_WIDGET (label), error != NULL);
}

gboolean
mr_widget_holds_focus (gpointer widget)
{
  GtkRoot *root = gtk_widget_get_root (widget);
  GtkWidget *focus = root != NULL ? gtk_root_get_focus (root) : NULL;

  return focus != NULL && gtk_widget_is_ancestor (focus, widget);
}

void
mr_widget_set_style (gpointer widget, const char *name, gboolean on)
{
  (on ? gtk_widget_add_css_class : gtk_widget_remove_css_class) (widget, name);
}

void
mr_cairo_set_theme_color (cairo_t *cr, gpointer widget, const char *name, float alpha)
{
  GdkRGBA color = { 0 };

  gtk_style_context_lookup_color (gtk_widget_get_style_context (widget), name, &color);
  color.alpha *= alpha;
  gdk_cairo_set_source_rgba (cr, &color);
}

const char *
mr_object_kind_get_icon (MrObjectKind kind)
{
  static const char *const icons[MR_N_OBJECT_KINDS] = {
    [MR_OBJECT_CONTEXT] = "mr-context-symbolic",
    [MR_OBJECT_CONNECTION] = "mr-connection-symbolic",
    [MR_OBJECT_VARIABLE] = "mr-variable-symbolic",
    [MR_OBJECT_CONTROL] = "mr-component-aggregate-symbolic",
    [MR_OBJECT_MODULE] = "application-x-addon-symbolic",
    [MR_OBJECT_DATASTORE] = "mr-datastore-symbolic",
    [MR_OBJECT_MAPPING] = "mr-mapping-symbolic",
    [MR_OBJECT_WORKFLOW] = "mr-workflow-symbolic",
    [MR_OBJECT_ACTION] = "mr-action-symbolic",
    [MR_OBJECT_TEST] = "applications-science-symbolic",
    [MR_OBJECT_CONDITION] = "mr-condition-symbolic",
  };

  return icons[kind] != NULL ? icons[kind] : "text-x-generic-symbolic";
}

static void
drop_focus (GtkWindow *window)
{
  gtk_window_set_focus (window, NULL);
}

void
mr_window_guard_passwords (gpointer window)
{
  g_signal_connect (window, "unmap", G_CALLBACK (drop_focus), NULL);
}
