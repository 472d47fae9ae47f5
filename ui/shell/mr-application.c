#include "shell/mr-application.h"

#include "common/mr-state.h"
#include "mr-config.h"
#include "shell/mr-main-window.h"

#define EXIT_USAGE 2

struct _MrApplication
{
  AdwApplication parent_instance;
  GStrv arguments; /* (nullable): FILE [MAPPING] */
};

static const struct
{
  const char *name;
  AdwColorScheme scheme;
} styles[] = {
  { "system", ADW_COLOR_SCHEME_DEFAULT },
  { "light", ADW_COLOR_SCHEME_FORCE_LIGHT },
  { "dark", ADW_COLOR_SCHEME_FORCE_DARK },
};

G_DEFINE_FINAL_TYPE (MrApplication, mr_application, ADW_TYPE_APPLICATION)

static void
choose_style (GSimpleAction *action, GVariant *name, gpointer self)
{
  for (guint i = 0; i < G_N_ELEMENTS (styles); i++)
    if (g_str_equal (styles[i].name, g_variant_get_string (name, NULL)))
      {
        adw_style_manager_set_color_scheme (adw_style_manager_get_default (), styles[i].scheme);
        g_simple_action_set_state (action, name);
        mr_state_set_int ("style", i);
      }
}

static void
quit (GSimpleAction *action, GVariant *unused, gpointer self)
{
  g_autoptr (GList) windows = g_list_copy (gtk_application_get_windows (self));

  for (GList *window = windows; window != NULL; window = window->next)
    gtk_window_close (window->data);
}

static int
mr_application_handle_local_options (GApplication *application, GVariantDict *options)
{
  MrApplication *self = MR_APPLICATION (application);

  if (g_variant_dict_contains (options, "version"))
    {
      g_print ("millrace-designer %s\n", MR_VERSION);
      return EXIT_SUCCESS;
    }
  if (g_variant_dict_lookup (options, G_OPTION_REMAINING, "^aay", &self->arguments)
      && g_strv_length (self->arguments) > 2)
    {
      g_printerr ("%s\n", _ ("Name one repository, and at most one mapping in it."));
      return EXIT_USAGE;
    }
  return -1;
}

static void
mr_application_startup (GApplication *application)
{
  static const GActionEntry actions[] = {
    { "quit", quit },
    { "style", NULL, "s", "'system'", choose_style },
  };
  guint style = mr_state_get_int ("style", 0) % G_N_ELEMENTS (styles);

  G_APPLICATION_CLASS (mr_application_parent_class)->startup (application);
  mr_ui_init ();
  gtk_window_set_default_icon_name (MR_APP_ID);
  g_action_map_add_action_entries (G_ACTION_MAP (application), actions, G_N_ELEMENTS (actions),
                                   application);
  g_action_group_change_action_state (G_ACTION_GROUP (application), "style",
                                      g_variant_new_string (styles[style].name));
}

static void
mr_application_activate (GApplication *application)
{
  g_auto (GStrv) arguments = g_steal_pointer (&MR_APPLICATION (application)->arguments);
  MrMainWindow *window = mr_main_window_new (GTK_APPLICATION (application));

  if (arguments != NULL && arguments[0] != NULL)
    mr_main_window_open (window, arguments[0], arguments[1]);
  gtk_window_present (GTK_WINDOW (window));
}

static void
mr_application_class_init (MrApplicationClass *klass)
{
  G_APPLICATION_CLASS (klass)->handle_local_options = mr_application_handle_local_options;
  G_APPLICATION_CLASS (klass)->startup = mr_application_startup;
  G_APPLICATION_CLASS (klass)->activate = mr_application_activate;
}

static void
mr_application_init (MrApplication *self)
{
  static const GOptionEntry options[] = {
    { "version", 0, 0, G_OPTION_ARG_NONE, NULL, N_ ("Show the version") },
    { G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_FILENAME_ARRAY, NULL, NULL,
      N_ ("[REPOSITORY [MAPPING]]") },
    { 0 },
  };

  g_set_application_name ("Millrace");
  g_application_add_main_option_entries (G_APPLICATION (self), options);
  g_application_set_option_context_summary (
      G_APPLICATION (self),
      _ ("Draw, preview and run mappings. REPOSITORY may also be an exported folder."));
}

/* Each launch is a process of its own, as it needs its own environment for the ${VARIABLE}s in
 * URLs. */
MrApplication *
mr_application_new (void)
{
  return g_object_new (MR_TYPE_APPLICATION, "application-id", MR_APP_ID, "flags",
                       G_APPLICATION_NON_UNIQUE, NULL);
}
