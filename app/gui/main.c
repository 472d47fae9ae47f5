#include "mr-config.h"
#include "shell/mr-application.h"

#include <glib/gi18n.h>
#include <locale.h>

int
main (int argc, char **argv)
{
  const char *catalogs = g_getenv ("MILLRACE_LOCALEDIR");
  g_autoptr (MrApplication) application = NULL;

  setlocale (LC_ALL, "");
  bindtextdomain (GETTEXT_PACKAGE, catalogs != NULL ? catalogs : MR_LOCALEDIR);
  bind_textdomain_codeset (GETTEXT_PACKAGE, "UTF-8");
  textdomain (GETTEXT_PACKAGE);

  application = mr_application_new ();
  return g_application_run (G_APPLICATION (application), argc, argv);
}
