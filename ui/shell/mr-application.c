#include "shell/mr-application.h"

#include "shell/mr-main-window.h"

struct _MrApplication
{
  AdwApplication parent_instance;
};

G_DEFINE_FINAL_TYPE (MrApplication, mr_application, ADW_TYPE_APPLICATION)

static void
mr_application_startup (GApplication *application)
{
  G_APPLICATION_CLASS (mr_application_parent_class)->startup (application);
  mr_ui_init ();
}

static int
mr_application_command_line (GApplication *application, GApplicationCommandLine *line)
{
  int argc;
  g_auto (GStrv) argv = g_application_command_line_get_arguments (line, &argc);
  MrMainWindow *window = mr_main_window_new (GTK_APPLICATION (application));

  if (argc > 1)
    mr_main_window_open (window, argv[1], argv[2]);
  gtk_window_present (GTK_WINDOW (window));
  return EXIT_SUCCESS;
}

static void
mr_application_class_init (MrApplicationClass *klass)
{
  G_APPLICATION_CLASS (klass)->startup = mr_application_startup;
  G_APPLICATION_CLASS (klass)->command_line = mr_application_command_line;
}

static void
mr_application_init (MrApplication *self)
{
}

MrApplication *
mr_application_new (void)
{
  return g_object_new (MR_TYPE_APPLICATION, "application-id", MR_APP_ID, "flags",
                       G_APPLICATION_NON_UNIQUE | G_APPLICATION_HANDLES_COMMAND_LINE, NULL);
}
